"""What an endpoint has refused, and how later calls avoid it.

Tables of supported parameters are wrong in both directions, so the endpoint's own errors decide.
"""

import re
from collections.abc import Collection

from voirdire.errors import InputError
from voirdire.judge.providers.wire import Json

# An over-long prompt also names `max_tokens`, and must change nothing.
_WRONG_LIMIT_NAME = re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens")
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


class Negotiation:
    def __init__(self, required: Collection[str]) -> None:
        """`required` are the settings that the user chose, which are never dropped."""
        self._required = required
        self._refused: set[str] = set()

    def apply(self, wanted: Json) -> tuple[Json, tuple[str, ...]]:
        """The body to send, and how it departs from the one wanted."""
        body, notes = dict(wanted), []
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = body.pop("max_tokens")
        for name in _NAMES:
            if name in self._refused and name in body:
                del body[name]
                notes.append(f"The model refused `{name}`, so it was not sent.")
        if "logprobs" not in body:
            body.pop("top_logprobs", None)
        elif "top_logprobs" in self._refused and body["top_logprobs"] > _FEW_LOGPROBS:
            notes.append(
                f"The model refused {body['top_logprobs']} top logprobs, "
                f"so {_FEW_LOGPROBS} were asked for."
            )
            body["top_logprobs"] = _FEW_LOGPROBS
        return body, tuple(notes)

    def learn(self, sent: Json, error: str) -> bool:
        """Note what an error objects to. True if another body is worth sending."""
        # Validation errors may quote the prompt, whose words name no parameter.
        for message in sent["messages"]:
            error = error.replace(repr(message["content"] or "")[1:-1], "")
        error = error.lower()
        named = [name for name in _NAMES if name in sent and re.search(_NAMES[name], error)]
        if "max_tokens" in sent and _WRONG_LIMIT_NAME.search(error):
            named = ["max_tokens"]
        elif named == ["logprobs"] and sent["top_logprobs"] > _FEW_LOGPROBS:
            named = ["top_logprobs"]
        optional = [name for name in named if name not in self._required or name == "max_tokens"]
        if named and not optional:
            flag = "--" + named[0].replace("_", "-")
            raise InputError(f"The model refuses `{flag}`. Leave it out. It said: {error}")
        self._refused.update(optional)
        return bool(optional)
