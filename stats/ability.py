"""How a model's accuracy falls as items get harder, from a few right and wrong answers.

Each of a grid of logistic curves is weighed by its likelihood, as in QUEST (Watson and Pelli,
1983). So an answer at one level tells of its neighbours too.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from voirdire.stats.estimate import Floats

# By the logarithm of the level, since each level adds less to the one before.
_SLOPES = (2, 3, 4.5, 7, 12, 22)
# Slips keep a model below 100% on the easiest items. Each ceiling has its prior weight.
_CEILINGS = {0.995: 4, 0.96: 3, 0.9: 2, 0.82: 1, 0.72: 1, 0.6: 0.5}
# One kind of item may stay within reach, which holds accuracy above chance.
_FLOORS = {0.0: 3, 0.25: 1}
_MIDPOINTS = 70


@cache
def _curves(chance: float, highest: int) -> tuple[Floats, Floats]:
    """The accuracies as [level, curve], and each curve's prior weight."""
    place = np.log1p(np.arange(highest + 1))
    midpoints = np.linspace(-1, place[-1] + 1, _MIDPOINTS)
    shapes = np.array(list(product(midpoints, _SLOPES, _CEILINGS, _FLOORS)))
    midpoint, slope, ceiling, kept = shapes.T[:, :, None]
    floor = chance + kept * (ceiling - chance)
    prior = [_CEILINGS[top] * _FLOORS[bottom] for *_, top, bottom in shapes]
    curves = floor + (ceiling - floor) / (1 + np.exp(slope * (place - midpoint)))
    return curves.T.copy(), np.array(prior)


class Ability:
    def __init__(self, answers: Sequence[tuple[int, bool]], chance: float, highest: int) -> None:
        """Each answer is its item's level, and whether it was right."""
        self._curves, prior = _curves(chance, highest)
        seen = self._curves[[level for level, _ in answers]]
        right = np.array([right for _, right in answers], bool)
        likelihood = np.log(np.where(right[:, None], seen, 1 - seen)).sum(axis=0)
        weights = prior * np.exp(likelihood - likelihood.max())
        self._weights = weights / weights.sum()

    def _on(self, levels: Sequence[int]) -> Floats:
        return np.asarray(self._curves[list(levels)].mean(axis=0))

    def accuracy(self, levels: Sequence[int]) -> float:
        """Expected, on items that take these levels in turn."""
        return float(self._weights @ self._on(levels))

    def miss(self, levels: Sequence[int], target: float) -> float:
        """The root of the expected squared distance from the target."""
        return float(np.sqrt(self._weights @ (self._on(levels) - target) ** 2))

    def within(self, levels: Sequence[int], low: float, high: float) -> float:
        """The probability that the accuracy lies between the two."""
        accuracy = self._on(levels)
        return float(self._weights @ ((low <= accuracy) & (accuracy <= high)))

    def likely_levels(self, target: float, count: int, top: int) -> list[int]:
        """Evenly spaced quantiles of the level, up to `top`, whose accuracy is the target."""
        distance = abs(self._curves[: top + 1] - target)
        # Where a curve is flat the lowest level serves as well, unless all are too easy.
        nearest = (distance <= distance.min(axis=0) + 0.01).argmax(axis=0)
        nearest[self._curves[top] > target + 0.1] = top
        below = np.cumsum(np.bincount(nearest, self._weights))
        return [int(level) for level in np.searchsorted(below, (np.arange(count) + 0.5) / count)]
