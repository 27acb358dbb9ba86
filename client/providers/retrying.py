"""The one retry layer, for single calls and for batches."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from voirdire.client.providers.faults import CallError

# For an endpoint that has never answered.
FEW_ATTEMPTS = 3
ATTEMPTS = 6
# A rate limit says nothing about the request, and nor do faults while other calls are answered.
PATIENT_ATTEMPTS = 12
FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0

T = TypeVar("T")


async def retried(
    call: Callable[[], Awaitable[T]], gives_up: Callable[[CallError, int], bool]
) -> T:
    """`gives_up` is told the last error and the attempts made."""
    # tenacity joins only after a failure: it would take half the CPU time of a good call.
    try:
        return await call()
    except CallError as error:
        first = [error]

    async def again() -> T:
        if first:
            raise first.pop()
        return await call()

    result: T = await AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, CallError) and error.transient),
        wait=_wait,
        stop=lambda state: gives_up(_error(state), state.attempt_number),
        reraise=True,
    )(again)
    return result


def _error(state: RetryCallState) -> CallError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, CallError)
    return error


def _wait(state: RetryCallState) -> float:
    backoff = min(FIRST_WAIT * 2.0 ** (state.attempt_number - 1), LONGEST_WAIT)
    # Jitter, so that calls refused together do not return together.
    return max(_error(state).retry_after, backoff / 2) * random.uniform(1, 1.5)
