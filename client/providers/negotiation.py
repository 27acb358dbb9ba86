"""What an endpoint has refused, and how later calls avoid it.

Tables of supported parameters are wrong in both directions, so the endpoint's own errors decide.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from voirdire.client.providers.faults import CallError
from voirdire.client.providers.wire import Json, token_limit
from voirdire.errors import InputError
from voirdire.reading.reasoning import cut_off_while_reasoning
from voirdire.types import Adaptation, Adaptations, Reply, Request

# The token limit for a model that has reasoned past a default one.
REASONING_ROOM = 16384

# An over-long prompt also names `max_tokens`, and must change nothing.
_WRONG_LIMIT_NAME = re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens")
_ABOUT_N = re.compile(r"['\"`]n['\"`]|\bn ?(?:must|>|=|is|should|cannot)|n_cmpl|candidate_?count")
_NAMES = {
    "logprobs": r"log_?probs?|log probabilit",
    "response_format": r"response_format|json_schema",
    "continue_final_message": "continue_final_message",
    "add_generation_prompt": "add_generation_prompt",
    "tools": r"\btools\b|\btool.(choice|use|call)|function.call",
    "seed": r"\bseed\b",
    "temperature": r"\btemperature\b",
    "top_p": r"\btop_p\b",
    "stop": r"['\"`]stop['\"`]|stop_sequences",
}
_FEW_LOGPROBS = 5


@dataclass
class Negotiation:
    # The settings that the user chose, which are never dropped or changed.
    required: frozenset[str]
    refused: set[str] = field(default_factory=set)
    # No token limit is sent below this. None until the model has been cut off in its reasoning.
    room: int | None = None
    # The token limits under which a reply has got past its reasoning, or was accepted at all.
    sufficed: set[int] = field(default_factory=set)

    def apply(self, wanted: Json) -> tuple[Json, Adaptations]:
        """The body to send, and how it departs from the one wanted."""
        if not (self.refused or self.room):
            return wanted, ()
        body = dict(wanted)
        made = []
        if self.room and self.room > body["max_tokens"]:
            body["max_tokens"] = self.room
            note = f"The model reasoned past its token limit, which was raised to {self.room:,}."
            made.append(Adaptation(note, "max_tokens"))
        if "max_tokens" in self.refused:
            body["max_completion_tokens"] = body.pop("max_tokens")
            note = "The token limit was sent as `max_completion_tokens`, as the model asked."
            made.append(Adaptation(note, "max_tokens"))
        for name in _NAMES:
            if name in self.refused and name in body:
                del body[name]
                note = f"The model refused `{name}`, so it was not sent."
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
        if error.status not in (400, 422):
            return False
        # Validation errors may quote the prompt, whose words name no parameter.
        text = error.message
        for message in sent["messages"]:
            if len(content := message["content"] or "") > 1:
                text = text.replace(repr(content)[1:-1], "").replace(content, "")
        text = text.lower()
        if "max_tokens" in sent and _WRONG_LIMIT_NAME.search(text):
            self.refused.add("max_tokens")
            return True
        raised = token_limit(sent) > request.decoding.max_tokens
        if raised and (error.too_long or re.search(r"max_\w*tokens", text)):
            return self._less_room(token_limit(sent))
        if error.too_long or ("n" in sent and _ABOUT_N.search(text)):
            return False
        named = [name for name in _NAMES if name in sent and re.search(_NAMES[name], text)]
        if named == ["logprobs"] and sent["top_logprobs"] > _FEW_LOGPROBS:
            named = ["top_logprobs"]
        optional = [name for name in named if name not in self.required]
        if named and not optional:
            flag = "--" + named[0].replace("_", "-")
            raise InputError(f"The model refuses `{flag}`. Leave it out. It said: {error.quoted}")
        self.refused.update(optional)
        return bool(optional)

    def outgrown(self, sent: Json, replies: Sequence[Reply], room: int = REASONING_ROOM) -> bool:
        """Note whether the model needs room to reason. True if the call should be made again.

        It is, only where that limit has never been enough: asking again for just the longest
        replies would favour short ones. Otherwise the cut reply is counted as truncated.
        """
        limit, cut = token_limit(sent), sum(map(cut_off_while_reasoning, replies))
        if cut < len(replies) or limit == self.room:
            self.sufficed.add(limit)
        if not cut or "max_tokens" in self.required:
            return False
        self.room = self.room or room
        return limit < self.room and limit not in self.sufficed

    def _less_room(self, limit: int) -> bool:
        """The raised limit may be more than the model or the server's context allows."""
        if limit in self.sufficed:
            return False  # It is this prompt that is too long.
        self.room = min(self.room or limit, limit // 2)
        return True
