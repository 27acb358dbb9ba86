"""Checking the cheap model: a model that is sure and wrong would never be escalated otherwise.

A random few of the cases that it settled go to the panel too, and more of them while the two agree
less often than the target. One disagreement is imagined at the start, so that a few lucky checks
clear nothing.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

# Of a file; and of cases one by one, where each disagreement brings further checks.
_SHARE = 0.04
_RATE = 0.03
_GROWTH = 1.25
# In disagreements. With a bound, a model that has recovered is trusted again after some 25 checks.
_MOST_DOUBT = 4.0
# Whether the panel agreed; None if it gave no verdict.
Agreed = bool | None


def checks_needed(found: Sequence[Agreed], settled: int, target: float) -> int:
    """In all, for a file: the fewest that could still show the target agreement.

    It only grows with what is found, so a resumed run checks the same cases as an unbroken one.
    """
    enough = (1 + found.count(False)) / (1 - target)
    size = max(_SHARE * settled, 1 / (1 - target))
    # In steps, since a round of a batch may take a day.
    while size < enough - 1e-9:
        size *= _GROWTH
    return min(math.ceil(size - 1e-9) + found.count(None), settled)


class Vetting:
    """The same for cases that come one by one, and that may change in kind (Dodge's plan, 1943)."""

    def __init__(self) -> None:
        self._doubt = 1.0
        self._settled = 0
        self._under_way = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def turn(self, draw: float, target: float) -> AsyncIterator[list[Agreed] | None]:
        """For a settled case. None leaves it unchecked; a list takes what its check finds."""
        self._settled += 1
        # A check serves the cases to come, and many a judge is made for a single case.
        if self._settled == 1 or not await self._is_due(draw, target):
            yield None
            return
        found: list[Agreed] = []
        self._under_way += 1
        try:
            yield found
        finally:
            self._under_way -= 1
            change = target * found.count(False) - (1 - target) * found.count(True)
            self._doubt = min(max(round(self._doubt + change, 9), 0), _MOST_DOUBT)
            async with self._changed:
                self._changed.notify_all()

    async def _is_due(self, draw: float, target: float) -> bool:
        """Cases that come together wait for the checks that could clear them."""
        async with self._changed:
            await self._changed.wait_for(
                lambda: not 0 < self._doubt <= self._under_way * (1 - target) + 1e-9
            )
        return self._doubt > 0 or draw < _RATE
