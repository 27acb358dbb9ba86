"""Which levels a pilot tries in each round, and the level that it settles on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from voirdire.data.starters.levels import HIGHEST, PARTS, mix, with_harder
from voirdire.reading.reasoning import Unread
from voirdire.stats.ability import Ability

# Accuracy tells most from 55% to 90%. This leaves a margin for the run's own noise.
_INFORMATIVE = (0.57, 0.89)
# How sure of that a pilot must be to end before its last round.
_SURE = 0.97
# Fewer answers than this are too easily a run of luck.
_FEWEST = 72
# A round goes at most this many times as high as the one before: hard items are dear.
_LEAP = 2.5
# A level is out of reach where more than this share of the replies are lost.
_MOST_LOST = 0.2
# An easier level is cheaper, and is taken if its accuracy is no further off than this.
_SLACK = 0.004
# The least change in accuracy that is worth leaving the usual levels for.
_LEAST_GAIN = 0.05
# A fall in accuracy that is smaller than this may be the pilot's noise.
_LEAST_FALL = 0.2


class Trial(NamedTuple):
    level: int
    # None where the reply says nothing of the model's ability, and then why it was lost.
    right: bool | None
    lost: Unread | None = None


@dataclass(frozen=True)
class Staircase:
    trials: Sequence[Trial]
    # The levels of a run with no pilot.
    usual: tuple[int, ...]
    # The accuracy of a guess, and the one to aim for.
    chance: float
    target: float
    # How many items the run gets beyond the model's depth, for every ten within it.
    harder: int = 0
    # The highest level that may be paid for.
    highest: int = HIGHEST

    @cached_property
    def wall(self) -> int | None:
        """The level from which replies get lost. That is no difficulty, so the run stays below."""
        levels = sorted({trial.level for trial in self.trials}, reverse=True)
        excess = {
            level: sum((t.right is None) - _MOST_LOST for t in self.trials if t.level >= level)
            for level in levels
        }
        worst = max(excess, key=excess.__getitem__)
        return worst if excess[worst] > 1 else None

    @cached_property
    def _answers(self) -> list[tuple[int, bool]]:
        # Beyond the wall only the short replies are left, and they are no fair sample.
        reached = (t for t in self.trials if self.wall is None or t.level < self.wall)
        return [(trial.level, trial.right) for trial in reached if trial.right is not None]

    @cached_property
    def ability(self) -> Ability:
        return Ability(self._answers, self.chance, HIGHEST)

    @property
    def blind(self) -> bool:
        """Whether no reply could be read, so that no level is better than another."""
        return all(trial.right is None for trial in self.trials)

    @cached_property
    def top(self) -> int:
        """The highest level that is known to bring replies, and may be paid for."""
        return min(max((level for level, _ in self._answers), default=0), self.highest)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """The best for the run. The usual ones stay if they do about as well."""
        if self.blind:
            return self.usual
        usual = self._stretched(self.usual)
        if self._as_usual:
            return usual
        best = self._informative(self._best)
        further = self.ability.miss(usual, self.target) - self.ability.miss(self._best, self.target)
        serves = further < _LEAST_GAIN and self._informative(usual) > max(best - 0.03, 0.5)
        if serves and max(self.usual) <= self.top:
            return usual
        return self._best

    @cached_property
    def _depth(self) -> int | None:
        """The level at which the model is out of its depth, if the pilot came to one."""
        accuracies = [self.ability.accuracy((level,)) for level in range(self.top + 1)]
        if accuracies[0] - accuracies[-1] < _LEAST_FALL or accuracies[-1] > self.target:
            return None
        # Where the fall has all but ended, higher levels only cost more.
        low = max((self.chance + self.target) / 2, accuracies[-1] + _LEAST_GAIN)
        return next(level for level, accuracy in enumerate(accuracies) if accuracy <= low)

    def _stretched(self, levels: tuple[int, ...]) -> tuple[int, ...]:
        """A fault that makes the model err, such as being sure when lost, must not be avoided."""
        if self._depth is None or max(levels) >= self._depth:
            return levels
        wider = (with_harder(levels, self._depth, count) for count in range(self.harder, 0, -1))
        return next((one for one in wider if self.ability.accuracy(one) >= _INFORMATIVE[0]), levels)

    @cached_property
    def _best(self) -> tuple[int, ...]:
        mixes = [self._stretched(mix(part / PARTS)) for part in range(self.top * PARTS + 1)]
        if self.ability.accuracy(mixes[-1]) > _INFORMATIVE[1]:
            return mixes[-1]
        # A mix that stops short of the model's depth serves only where none can reach it.
        if self.harder and self._depth is not None:
            # Hardest first: the run reaches that depth anyway, and trivial items tell least.
            deep = (one for one in reversed(mixes) if max(one) >= self._depth)
            mixes = [one for one in deep if self.ability.accuracy(one) >= _INFORMATIVE[0]] or mixes
        misses = [self.ability.miss(levels, self.target) for levels in mixes]
        enough = min(misses) + _SLACK
        return next(levels for levels, miss in zip(mixes, misses, strict=True) if miss <= enough)

    @cached_property
    def _as_usual(self) -> bool:
        """Whether others than the usual levels would change little but the price."""
        usual = self.ability.accuracy(self._stretched(self.usual))
        gain = abs(self.ability.accuracy(self._best) - usual)
        serves = _INFORMATIVE[0] <= usual <= _INFORMATIVE[1] or self.beyond_all
        return serves and max(self.usual) <= self.top and gain < _LEAST_GAIN

    @property
    def beyond_all(self) -> bool:
        """Whether even the highest level is too easy, as it is for a model with a calculator."""
        return self.top == self.highest and self.ability.accuracy((self.top,)) > _INFORMATIVE[1]

    @property
    def settled(self) -> bool:
        """Whether another round is unlikely to change anything."""
        if self.blind:
            return True
        if len(self.trials) >= _FEWEST and (
            self._as_usual or self._informative(self.levels) >= _SURE
        ):
            return True
        tried_easiest = any(trial.level == 0 for trial in self.trials)
        return tried_easiest and self.ability.within((0,), 0, self.target) >= _SURE

    def next_round(self, count: int) -> list[int]:
        top = min(self.highest, int(_LEAP * max(self.top, 2)))
        if self.wall is not None:
            top = min(top, max(self.wall - 1, 0))
        return self.ability.likely_levels(self.target, count, top)

    def _informative(self, levels: Sequence[int]) -> float:
        return self.ability.within(levels, *_INFORMATIVE)
