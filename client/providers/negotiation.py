"""What an endpoint has refused, and how later calls avoid it.

Tables of supported parameters are wrong in both directions, so the endpoint's own errors decide.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from voirdire.client.providers.faults import CallError
from voirdire.client.providers.responses import LACKING, RESPONSES
from voirdire.client.providers.wire import Json, token_limit
from voirdire.errors import InputError
from voirdire.reading.reasoning import closes_unopened, cut_off_while_reasoning, reasons_first
from voirdire.types import Adaptation, Adaptations, Reply, Request

# The token limit for a model that has reasoned past a default one.
REASONING_ROOM = 16384
# Every vendor's model can write this many.
_SURELY_ACCEPTED = 4096

# An over-long prompt also names `max_tokens`, and must change nothing.
_WRONG_LIMIT_NAME = re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens")
_ABOUT_N = re.compile(r"['\"`]n['\"`]|\bn ?(?:must|>|=|is|should|cannot)|n_cmpl|candidate_?count")
_NAMES = {
    "logprobs": r"log_?probs?|log probabilit",
    "response_format": r"response_format|json_schema",
    "continue_final_message": "continue_final_message",
    "add_generation_prompt": "add_generation_prompt",
    "seed": r"\bseed\b",
    "temperature": r"\btemperature\b",
    "top_p": r"\btop_p\b",
    "stop": r"['\"`]stop['\"`]|stop_sequences",
}
_FEW_LOGPROBS = 5
_TOOLS = re.compile(r"\btools\b|\btool.(choice|use|call)|function.call")
_USE_RESPONSES = re.compile(r"v1/responses|responses api|responses endpoint")
_CONTEXT = re.compile(r"context (?:length|window|size)\D{1,12}(\d+)")
_PROMPT = re.compile(r"(?<!least )\b(\d+) (?:tokens )?(?:from the input|in the mess|input tokens)")
# A reply with less room than this would say nothing.
_LEAST_ROOM = 64
_EFFORT = "reasoning_effort"


@dataclass
class Negotiation:
    # The settings that the user chose, which are never dropped or changed.
    required: frozenset[str]
    refused: set[str] = field(default_factory=set)
    # No token limit is sent below this. None until the model has been cut off in its reasoning.
    room: int | None = None
    # None is sent above this. None until the model has refused a default one as too high.
    most: int | None = None
    # The token limits under which a reply has got past its reasoning, or was accepted at all.
    sufficed: set[int] = field(default_factory=set)

    # What the user adds to each body, and the `--max-tokens` that no reply may pass.
    extras: Json = field(default_factory=dict)
    ceiling: int | None = None
    # The calls that need the Responses API: `all`, those with `tools`, or none.
    responses: str = ""
    # Whether the model is known to give logprobs at effort `none` alone.
    logprobs_need_no_effort: bool = False
    # Whether the chat template opens `<think>`, so that a cut reply holds no tag. None if unknown.
    opens_thinking: bool | None = None
    # The parameters that have been in an answered call.
    accepted: set[str] = field(default_factory=set)
    # By a request's seed, until it is answered: the limit that fits beside its prompt.
    fitted: dict[int, int] = field(default_factory=dict)

    def resume(self, earlier: "Negotiation") -> None:
        """Take over what an earlier sitting learned."""
        self.refused |= earlier.refused
        self.sufficed |= earlier.sufficed
        self.fitted |= earlier.fitted
        self.room = earlier.room
        self.most = earlier.most
        self.responses = earlier.responses or self.responses
        self.opens_thinking = earlier.opens_thinking

    def apply(self, wanted: Json) -> tuple[Json, Adaptations]:
        """The body to send, and how it departs from the one wanted."""
        body = wanted | self.extras
        if not (self.refused or self.room or self.most or self.responses or self.fitted):
            return body, ()
        made = []
        refused = self.refused
        if self.responses == "all" or self.responses in body:
            if "stop" in body and "stop" in self.required:
                raise InputError("This model needs the Responses API, which has no `--stop`.")
            body[RESPONSES] = True
            refused = refused | {*LACKING}
            made.append(Adaptation("Calls went to the Responses API, as the model requires."))
        if self.room and self.room > body["max_tokens"]:
            body["max_tokens"] = self.room
            note = f"The model reasoned past its token limit, which was raised to {self.room:,}."
            made.append(Adaptation(note, "max_tokens"))
        if self.most and self.most < body["max_tokens"]:
            body["max_tokens"] = self.most
            note = f"The model refused its token limit, which was lowered to {self.most:,}."
            made.append(Adaptation(note, "max_tokens"))
        if wanted["seed"] in self.fitted:
            body["max_tokens"] = self.fitted[wanted["seed"]]
            note = "The token limit was lowered where the server's context had no room for it."
            made.append(Adaptation(note, "max_tokens"))
        if "max_tokens" in refused:
            body["max_completion_tokens"] = body.pop("max_tokens")
            note = "The token limit was sent as `max_completion_tokens`, as the model asked."
            made.append(Adaptation(note, "max_tokens"))
        for name in (*_NAMES, *self.extras):
            if name in refused and name in body:
                del body[name]
                note = f"The model refused `{name}`, so it was not sent."
                if name == "logprobs" and self.logprobs_need_no_effort:
                    note += " It gives them only with `--reasoning-effort none`."
                made.append(Adaptation(note, name, "refused"))
        if "logprobs" not in body:
            body.pop("top_logprobs", None)
        elif "top_logprobs" in self.refused and body["top_logprobs"] > _FEW_LOGPROBS:
            note = (
                f"The model refused {body['top_logprobs']} top logprobs, "
                f"so {_FEW_LOGPROBS} were asked for."
            )
            made.append(Adaptation(note, "top_logprobs"))
            body["top_logprobs"] = _FEW_LOGPROBS
        return body, tuple(made)

    def learn(self, request: Request, sent: Json, error: CallError) -> bool:
        """Note what an error objects to. True if another body is worth sending."""
        if error.status not in (400, 403, 404, 422):
            return False
        # Validation errors may quote the prompt, whose words name no parameter.
        text = error.message
        for message in sent["messages"]:
            if len(content := message["content"] or "") > 1:
                text = text.replace(repr(content)[1:-1], "").replace(content, "")
        text = text.lower()
        if _USE_RESPONSES.search(text) and RESPONSES not in sent:
            self.responses = "tools" if "tools" in sent and _TOOLS.search(text) else "all"
            return True
        if error.status in (403, 404):
            return self._drop(sent, ["logprobs"], text) or self._insist_on_tools(sent, error, text)
        if "max_tokens" in sent and _WRONG_LIMIT_NAME.search(text):
            self.refused.add("max_tokens")
            return True
        limit = token_limit(sent)
        if re.search(r"max_tokens.{0,3} must be greater than.{0,12}budget", text):
            return self._grow(REASONING_ROOM) > limit
        raised = limit > request.decoding.max_tokens
        if raised and (error.too_long or re.search(r"max_\w*tokens", text)):
            return self._less_room(limit) or self._fit(request, limit, text)
        if error.too_long:
            return self._fit(request, limit, text)
        if limit > _SURELY_ACCEPTED and not self.ceiling and re.search(r"max_\w*tokens", text):
            # Models' own limits are mostly powers of two.
            self.most = min(self.most or limit, 1 << (limit - 1).bit_length() - 1)
            return True
        if "n" in sent and _ABOUT_N.search(text):
            return False
        if sent.get("top_logprobs", 0) > _FEW_LOGPROBS and self._named(sent, text) == ["logprobs"]:
            self.refused.add("top_logprobs")
            return True
        if self._drop(sent, _NAMES, text):
            return True
        self._insist_on_tools(sent, error, text)
        if self._drop(sent, self.extras.keys() - self.accepted, text):
            return True
        if named := [name for name in self._named(sent, text) if name not in self.accepted]:
            name = named[0]
            flag = name if name in _NAMES or name == _EFFORT else "extra_body"
            raise InputError(
                f"The model refuses `--{flag.replace('_', '-')}`. Change it or leave it out. "
                f"It said: {error.quoted}"
            )
        return False

    def answered(self, sent: Json, replies: Sequence[Reply]) -> list[Reply]:
        """Note what replies show. Reasoning cut off with no tag is moved out of the text."""
        self.accepted.update(sent.keys() & {"tools", *self.extras})
        if not self.opens_thinking:
            if any(closes_unopened(reply.text) for reply in replies):
                self.opens_thinking = True
            elif any(reply.finish != "truncated" or reasons_first(reply) for reply in replies):
                self.opens_thinking = False
        # A turn that is continued has its reasoning behind it.
        if not self.opens_thinking or "continue_final_message" in sent:
            return list(replies)
        return [replace(r, text="", reasoning=r.text) if _untagged(r) else r for r in replies]

    def outgrown(self, sent: Json, replies: Sequence[Reply], room: int = REASONING_ROOM) -> bool:
        """Note whether the model needs room to reason. True if the call should be made again.

        It is, only where that limit has never been enough: asking again for just the longest
        replies would favour short ones. Otherwise the cut reply is counted as truncated.
        """
        limit, cut = token_limit(sent), sum(map(cut_off_while_reasoning, replies))
        if cut < len(replies) or limit == self.room:
            self.sufficed.add(limit)
        return bool(cut) and limit < self._grow(room) and limit not in self.sufficed

    def in_doubt(self, replies: Sequence[Reply]) -> bool:
        """Whether only a longer reply can show if these were cut off in their reasoning."""
        return self.opens_thinking is None and not self.ceiling and all(map(_untagged, replies))

    def _grow(self, room: int) -> int:
        """A rating has a short limit of its own, which may grow to the user's."""
        self.room = self.room or self.ceiling or room
        return self.room

    def _named(self, sent: Json, text: str) -> list[str]:
        patterns = {name: rf"\b{re.escape(name.lower())}\b" for name in self.extras} | _NAMES
        if _EFFORT in patterns:
            patterns[_EFFORT] = r"reasoning.effort"
        return [name for name in patterns if name in sent and re.search(patterns[name], text)]

    def _drop(self, sent: Json, among: Collection[str], text: str) -> bool:
        optional = {n for n in self._named(sent, text) if n in among} - self.required
        if "logprobs" in optional and re.search(r"effort.{0,30}none", text):
            self.logprobs_need_no_effort = True
        self.refused |= optional
        return bool(optional)

    def _insist_on_tools(self, sent: Json, error: CallError, text: str) -> bool:
        """A call is never sent again without its tools."""
        if "tools" in (sent.keys() & self.required) - self.accepted and _TOOLS.search(text):
            raise InputError(f"The model refuses `--tools`. It said: {error.quoted}")
        return False

    def _fit(self, request: Request, limit: int, text: str) -> bool:
        """Lower a default limit to what the context leaves, where the error blames the limit."""
        if limit == self.ceiling or not re.search(r"completion|max_\w*tokens|output tokens", text):
            return False
        context, prompt = _CONTEXT.search(text), _PROMPT.search(text)
        if not context:
            return False
        left = int(context[1]) - int(prompt[1]) - 1 if prompt else limit
        if left >= limit:
            left = min(limit, int(context[1])) // 2
        if left >= _LEAST_ROOM:
            self.fitted[request.seed] = left
        return left >= _LEAST_ROOM

    def _less_room(self, limit: int) -> bool:
        """The raised limit may be more than the model or the server's context allows."""
        if limit in self.sufficed:
            return False  # It is this prompt that is too long.
        self.room = min(self.room or limit, limit // 2)
        return True


def _untagged(reply: Reply) -> bool:
    return reply.finish == "truncated" and bool(reply.text) and not reasons_first(reply)
