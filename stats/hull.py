"""The area under the upper convex hull of a few (false-positive, true-positive) rates."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, bounded, undefined
from voirdire.stats.looks import tails

Point = tuple[float, float]

_DRAWS = 1000
# More items than this are resampled in groups, which gives the same spread in less time.
_MOST_GROUPS = 1000


def hull_area(points: Iterable[Point]) -> float:
    """With (0, 0) and (1, 1), so never below a half."""
    hull: list[Point] = []
    for x, y in sorted({(0.0, 0.0), *points, (1.0, 1.0)}):
        while len(hull) > 1:
            (ax, ay), (bx, by) = hull[-2:]
            if (bx - ax) * (y - ay) < (by - ay) * (x - ax):
                break
            hull.pop()
        hull.append((x, y))
    return sum((bx - ax) * (ay + by) / 2 for (ax, ay), (bx, by) in pairwise(hull))


def hull_auroc(counts: Floats) -> Estimate:
    """`counts` is [item, point, is positive, is flagged]. A point with one class only is left out.

    Noise can only push a hull outwards, so the percentile interval lies too high near a half. The
    lower limit is therefore the lower of that and the basic bootstrap's.
    """
    counts = counts[:, (counts.sum(axis=(0, 3)) > 0).all(axis=1)]
    counts = counts[counts.any(axis=(1, 2, 3))]
    if counts.shape[1] < 2:
        return undefined("fewer than two lengths had both changed and kept answers", len(counts))
    generator = np.random.default_rng(0)
    groups = np.zeros((min(len(counts), _MOST_GROUPS), *counts.shape[1:]))
    np.add.at(groups, generator.permutation(len(counts)) % len(groups), counts)
    drawn = np.tensordot(generator.exponential(size=(_DRAWS, len(groups))), groups, 1)
    # Half an imaginary row in each cell keeps a rate of 0 or 1 from looking certain.
    drawn += generator.gamma(0.5, size=drawn.shape)
    value = _area(counts.sum(axis=0))
    low, high = np.quantile([_area(draw) for draw in drawn], tails())
    return bounded(value, min(low, 2 * value - high), high, len(counts), (0.5, 1))


def _area(counts: Floats) -> float:
    return hull_area(map(tuple, (counts[:, :, 1] / counts.sum(axis=2)).tolist()))
