"""What an endpoint's error means: try again, give up on this request, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from voirdire.errors import InputError, ProviderError
from voirdire.types import Failure, Reply, storable
from voirdire.wording import quoted

LONGEST_RETRY_AFTER = 300.0

_QUOTA = re.compile(
    r"insufficient_quota|credit balance|usage limits?\b|spend(ing)? (cap|limit)|billing_hard_limit"
)
_FILTERED = re.compile(r"content_filter|content_policy|contentpolicyviolation")
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|invalid.api.key")
_UNKNOWN_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model")
# Servers send this with 400, 413, 429 and 500 alike.
_TOO_LONG = re.compile(
    r"context.(length|window|size)|maximum context|(prompt|input) is too long|request.too.large"
    r"|maximum model length|input token count"
)
# Gemini says in the body how long to wait.
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


@dataclass
class CallError(Exception):
    """A call that brought no reply. `status` is None when no usable response arrived."""

    message: str
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    unreachable: bool = False
    # False where the client library itself refused the request.
    sent: bool = True

    def __str__(self) -> str:
        """For a traceback: the message as it is now, with keys hidden, and not as it came."""
        return self.brief

    @property
    def brief(self) -> str:
        text = " ".join(storable(self.message).split())[:400]
        return f"HTTP {self.status}: {text}" if self.status else text

    @property
    def quoted(self) -> str:
        return quoted(self.brief, 1000)

    @property
    def too_long(self) -> bool:
        # llama.cpp says this when requests in flight have filled the cache that they share.
        crowded = "context size has been exceeded" in self.message.lower()
        return bool(_TOO_LONG.search(self.message.lower())) and not crowded

    @property
    def transient(self) -> bool:
        status = self.status
        return not self.too_long and (not status or status in (404, 408, 409, 429) or status >= 500)

    @property
    def overloaded(self) -> bool:
        # litellm turns Anthropic's 529 into a 500.
        busy = self.status in (429, 503, 529) or "overloaded" in self.message.lower()
        return busy and not self.too_long

    @property
    def maybe_billed(self) -> bool:
        """Unless the request was turned away at the door, the model may well have run."""
        broke = self.status in (None, 408, 499) or (self.status or 0) >= 500
        # A gateway that blames the load for its timeout has still passed the request on.
        turned_away = self.overloaded and self.status in (500, 503, 529)
        ran = (broke and not turned_away) or bool(_FILTERED.search(self.message.lower()))
        return ran and self.sent

    @property
    def retry_after(self) -> float:
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time()
        return float(delay[1]) if (delay := _RETRY_DELAY.search(self.message)) else 0.0

    def outcome(self) -> Reply | Failure:
        """What is recorded once the request is given up."""
        if self.transient:
            return Failure("unavailable", self.brief)
        if _FILTERED.search(self.message.lower()):
            return Reply(self.brief, "refused")
        return Failure("rejected", self.brief)

    def raise_if_fatal(self, where: str, *, answered: bool) -> None:
        """Once calls have been `answered`, a 403 or 404 is about one request, or will pass."""
        status, text, said = self.status, self.message.lower(), f"It said: {self.quoted}"
        if status == 402 or (status in (400, 403, 429) and _QUOTA.search(text)):
            raise ProviderError(f"The quota at {where} is used up. {said}")
        if self.retry_after > LONGEST_RETRY_AFTER:
            raise ProviderError(f"{where} asks for a wait of over five minutes. {said}")
        fresh = status and not answered
        if status == 401 or (fresh and (status == 403 or _BAD_KEY.search(text))):
            raise InputError(
                f"{where} refused the API key, or needs one. A vendor's is read from a "
                "variable such as "
                "`OPENAI_API_KEY`. With `--base-url`, a key is sent only if "
                f"`--api-key-env` names its variable. {said}"
            )
        if fresh and (status in (301, 302, 307, 308, 404, 405) or _UNKNOWN_MODEL.search(text)):
            raise InputError(
                f"{where} does not know this model or path. Check `--model`; a `--base-url` "
                f"usually ends in `/v1`, and redirects are not followed. {said}"
            )
