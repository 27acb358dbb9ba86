"""When the next request may go: under the user's rates, and as fast as the endpoint allows.

Until a request is pushed back, nothing is held up. Then the number in flight is halved, and it
grows again with each reply, as in TCP.
"""

import asyncio
import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

MINUTE = 60.0
# A single 429 may be bad luck. This many in a row mean that every call would get one.
_PAUSE_AFTER = 2
_LEAST_GROWTH = 0.1


class Rates(NamedTuple):
    """The most in a minute."""

    requests: float | None = None
    tokens: int | None = None


@dataclass(slots=True)
class Turn:
    started: float
    tokens: int


class Pacer:
    def __init__(self, rates: Rates) -> None:
        self._rates = rates
        self._limit, self._flying = math.inf, 0
        self._not_before = self._lowered = -math.inf
        self._pushed_back = 0
        self._recent: deque[Turn] = deque()
        self._queue, self._changed = asyncio.Lock(), asyncio.Event()

    async def enter(self, tokens: int) -> Turn:
        """`tokens` is the most that the request may use."""
        async with self._queue:
            while (delay := self._delay(tokens)) > 0:
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), min(delay, MINUTE))
        turn = Turn(time.monotonic(), tokens)
        self._flying += 1
        if self._rates.requests:
            self._not_before = turn.started + MINUTE / self._rates.requests
        if self._rates.tokens:
            self._recent.append(turn)
        return turn

    def answered(self, turn: Turn, tokens: int) -> None:
        turn.tokens, self._pushed_back = tokens or turn.tokens, 0
        self._limit += max(1 / self._limit, _LEAST_GROWTH)

    def pushed_back(self, turn: Turn, retry_after: float) -> None:
        now = time.monotonic()
        # Requests that left before the last cut say nothing about the new limit.
        if turn.started > self._lowered:
            self._limit, self._lowered = max(1.0, min(self._limit, self._flying) / 2), now
        self._pushed_back += 1
        if self._pushed_back >= _PAUSE_AFTER:
            self._not_before = max(self._not_before, now + retry_after)

    def leave(self) -> None:
        self._flying -= 1
        self._changed.set()

    def _delay(self, tokens: int) -> float:
        if self._flying + 1 > self._limit:
            return math.inf
        now, recent = time.monotonic(), self._recent
        while recent and recent[0].started + MINUTE <= now:
            recent.popleft()
        if recent and sum(turn.tokens for turn in recent) + tokens > (self._rates.tokens or 0):
            return recent[0].started + MINUTE - now
        return self._not_before - now
