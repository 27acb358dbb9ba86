"""What every hosted route needs around its transport: retries, timeouts, and fatal errors."""

import asyncio
import random
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from voirdire.errors import InputError, ProviderError
from voirdire.judge.providers.credentials import Secrets
from voirdire.judge.providers.negotiation import Negotiation
from voirdire.judge.providers.wire import CallError, Json, Transport, read_reply, request_body
from voirdire.judge.types import Failure, Reply, Request, storable

ATTEMPTS = 6
# A rate limit says nothing about the request, so it gets more patience.
RATE_LIMIT_ATTEMPTS = 12
FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 300.0
# This many calls in a row, each out of attempts, is an outage.
OUTAGE = 8

_QUOTA = re.compile(r"insufficient_quota|credit balance|usage limits?\b|spend(ing)? (cap|limit)")
_FILTERED = re.compile(r"content_filter|content_policy|contentpolicyviolation")
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|invalid.api.key")
_UNKNOWN_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model")


class HostedModel:
    def __init__(
        self,
        transport: Transport,
        where: str,
        secrets: Secrets,
        required: Collection[str],
        timeout: float,
    ) -> None:
        self._transport, self._where, self._secrets = transport, where, secrets
        self._negotiation = Negotiation(required)
        self._timeout = timeout
        self._first_call = asyncio.Lock()
        self._tried = self._reached = self._answered = False
        self._fatal: InputError | ProviderError | None = None
        self._failures_in_a_row = 0

    async def complete(self, request: Request) -> Reply | Failure:
        if not self._tried:
            # The first call goes alone, so a wrong key or model name costs one request.
            async with self._first_call:
                if not self._tried:
                    outcome = await self._complete(request)
                    self._tried = True
                    return outcome
        return await self._complete(request)

    async def close(self) -> None:
        await self._transport.close()

    async def _complete(self, request: Request) -> Reply | Failure:
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_transient), wait=_wait, stop=self._gives_up, reraise=True
        )
        try:
            reply: Reply = await retrying(self._attempt, request)
        except CallError as error:
            return self._failure(error)
        except (InputError, ProviderError) as error:
            self._fatal = error
            raise
        self._answered, self._failures_in_a_row = True, 0
        return self._secrets.hide_in(reply)

    async def _attempt(self, request: Request) -> Reply:
        while True:
            if self._fatal:
                raise self._fatal
            body, adaptations = self._negotiation.apply(request_body(request))
            try:
                reply = read_reply(await self._send(body), request)
            except CallError as error:
                error.message = self._secrets.hide(error.message)
                self._raise_if_fatal(error)
                if error.status in (400, 422) and self._negotiation.learn(body, error.message):
                    continue
                self._reached |= not error.unreachable
                raise
            self._reached = True
            return replace(reply, adaptations=adaptations) if adaptations else reply

    async def _send(self, body: Json) -> object:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._transport.send(body)
        except TimeoutError:
            raise CallError(f"No reply within {self._timeout:g} seconds.") from None

    def _gives_up(self, state: RetryCallState) -> bool:
        if not self._reached:
            return state.attempt_number >= 3
        limited = _error(state).status == 429
        return state.attempt_number >= (RATE_LIMIT_ATTEMPTS if limited else ATTEMPTS)

    def _raise_if_fatal(self, error: CallError) -> None:
        status, text, said = error.status, error.message.lower(), f"It said: {_brief(error)}"
        if status == 402 or (status in (400, 403, 429) and _QUOTA.search(text)):
            raise ProviderError(f"The quota at {self._where} is used up. {said}")
        if _retry_after(error) > LONGEST_RETRY_AFTER:
            raise ProviderError(f"{self._where} asks for a wait of over five minutes. {said}")
        # Once calls have worked, a 403 or 404 is about one request, or a passing fault.
        fresh = not self._answered
        if status == 401 or (fresh and (status == 403 or (status and _BAD_KEY.search(text)))):
            raise InputError(
                f"{self._where} refused the API key, or needs one. With `--base-url`, a key is "
                f"sent only if `--api-key-env` names its variable. {said}"
            )
        if fresh and status and (status in (404, 405) or _UNKNOWN_MODEL.search(text)):
            raise InputError(
                f"{self._where} does not know this model or path. Check `--model`; "
                f"a `--base-url` usually ends in `/v1`. {said}"
            )

    def _failure(self, error: CallError) -> Reply | Failure:
        if not _is_transient(error):
            if _FILTERED.search(error.message.lower()):
                return Reply(_brief(error), "refused")
            return Failure("rejected", _brief(error))
        self._failures_in_a_row += 1
        if not self._reached:
            self._fatal = ProviderError(f"Cannot reach {self._where}: {_brief(error)}")
        elif self._failures_in_a_row >= OUTAGE:
            self._fatal = ProviderError(f"{self._where} keeps failing: {_brief(error)}")
        if self._fatal:
            raise self._fatal
        return Failure("unavailable", _brief(error))


def _brief(error: CallError) -> str:
    text = " ".join(storable(error.message).split())[:400]
    return f"HTTP {error.status}: {text}" if error.status else text


def _is_transient(error: BaseException) -> bool:
    if not isinstance(error, CallError):
        return False
    return error.status is None or error.status in (404, 408, 409, 429) or error.status >= 500


def _error(state: RetryCallState) -> CallError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, CallError)
    return error


def _wait(state: RetryCallState) -> float:
    backoff = min(FIRST_WAIT * 2.0 ** (state.attempt_number - 1), LONGEST_WAIT)
    # Jitter, so that calls refused together do not return together.
    return max(_retry_after(_error(state)), backoff / 2) * random.uniform(1, 1.5)


def _retry_after(error: CallError) -> float:
    with suppress(KeyError, ValueError):
        return float(error.headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(error.headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(error.headers["retry-after"]).timestamp() - time.time()
    return 0.0
