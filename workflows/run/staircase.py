"""Which levels a pilot tries in each round, and the level that it settles on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from voirdire.data.starters.levels import HIGHEST, PARTS, mix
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


class Trial(NamedTuple):
    level: int
    # None where the reply says nothing of the model's ability.
    right: bool | None
    # Whether it was cut off, or the call failed.
    lost: bool = False


@dataclass(frozen=True)
class Staircase:
    trials: Sequence[Trial]
    # The levels of a run with no pilot.
    usual: tuple[int, ...]
    # The accuracy of a guess, and the one to aim for.
    chance: float
    target: float

    @cached_property
    def wall(self) -> int | None:
        """The level from which replies get lost. That is no difficulty, so the run stays below."""
        levels = sorted({trial.level for trial in self.trials}, reverse=True)
        excess = {
            level: sum(t.lost - _MOST_LOST for t in self.trials if t.level >= level)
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
        """The highest level that is known to bring replies."""
        return max((level for level, _ in self._answers), default=0)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """The best for the run. The usual ones stay if they do about as well."""
        if self.blind or self._as_usual:
            return self.usual
        best = self._informative(self._best)
        if max(self.usual) <= self.top and self._informative(self.usual) > max(best - 0.03, 0.5):
            return self.usual
        return self._best

    @cached_property
    def _best(self) -> tuple[int, ...]:
        mixes = [mix(part / PARTS) for part in range(self.top * PARTS + 1)]
        if self.ability.accuracy(mixes[-1]) > _INFORMATIVE[1]:
            return mixes[-1]
        misses = [self.ability.miss(levels, self.target) for levels in mixes]
        enough = min(misses) + _SLACK
        return next(levels for levels, miss in zip(mixes, misses, strict=True) if miss <= enough)

    @cached_property
    def _as_usual(self) -> bool:
        """Whether others than the usual levels would change little but the price."""
        usual = self.ability.accuracy(self.usual)
        gain = abs(self.ability.accuracy(self._best) - usual)
        serves = _INFORMATIVE[0] <= usual <= _INFORMATIVE[1] or self.beyond_all
        return serves and max(self.usual) <= self.top and gain < _LEAST_GAIN

    @property
    def beyond_all(self) -> bool:
        """Whether even the highest level is too easy, as it is for a model with a calculator."""
        return self.top == HIGHEST and self.ability.accuracy((HIGHEST,)) > _INFORMATIVE[1]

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
        top = min(HIGHEST, int(_LEAP * max(self.top, 2)))
        if self.wall is not None:
            top = min(top, max(self.wall - 1, 0))
        return self.ability.likely_levels(self.target, count, top)

    def _informative(self, levels: Sequence[int]) -> float:
        return self.ability.within(levels, *_INFORMATIVE)
