"""An estimate with its 95% interval, and the interval for means and ratios over items."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voirdire.stats.looks import widen

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

Z = 1.959963984540054
# Below this many items no method's interval keeps its promise.
FEWEST_ITEMS = 5
# The limits of a difference between two shares.
SIGNED = (-1, 1)


@dataclass(frozen=True)
class Estimate:
    """`n` counts items, never calls. Whatever is None has a `reason`."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None = None

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        """On another scale. The function must keep the order of the interval's ends."""
        parts = (self.value, self.low, self.high)
        value, low, high = (None if part is None else float(rising(part)) for part in parts)
        return Estimate(value, low, high, self.n, self.reason)


def undefined(reason: str, n: int = 0) -> Estimate:
    return Estimate(None, None, None, n, reason)


def bounded(
    value: float, low: float, high: float, n: int, limits: tuple[float, float] = (0, 1)
) -> Estimate:
    """An estimate whose interval holds its value and stays within the limits."""
    if n < FEWEST_ITEMS:
        return Estimate(float(value), None, None, n, "too few items for an interval")
    low, high = max(limits[0], min(low, value)), min(limits[1], max(high, value))
    return Estimate(float(value), float(low), float(high), n)


def within(estimate: Estimate, limits: tuple[float, float]) -> Estimate:
    """Cut to what is possible, for an estimate that was shifted or made on wider limits."""
    return estimate.mapped(lambda part: min(max(part, limits[0]), limits[1]))


def shifted(estimate: Estimate, amount: float) -> Estimate:
    return within(estimate.mapped(lambda part: part + amount), SIGNED)


def ratio(
    totals: ArrayLike, counts: ArrayLike, limits: tuple[float, float] = (0, 1), z: float = Z
) -> Estimate:
    """Σ totals / Σ counts, with one entry per item, so that an item's calls may be correlated.

    The variance is taken after adding z²/2 imaginary items at each limit. For yes/no values that
    is the Agresti-Coull interval; it keeps its coverage near 0 and 1 and never has width 0.
    """
    top = np.asarray(totals, float)
    bottom = np.asarray(counts, float)
    top = top[bottom > 0]
    bottom = bottom[bottom > 0]
    if not len(top):
        return undefined("no item could be scored")
    z = widen(z)
    extra = z * z / 2
    size = float(bottom @ bottom / bottom.sum())
    weight = bottom.sum() + 2 * extra * size
    centre = (top.sum() + extra * size * sum(limits)) / weight
    squares = ((top - centre * bottom) ** 2).sum()
    squares += extra * size**2 * sum((limit - centre) ** 2 for limit in limits)
    half = z * math.sqrt(squares) / weight
    return bounded(top.sum() / bottom.sum(), centre - half, centre + half, len(top), limits)


def mean(values: ArrayLike, limits: tuple[float, float] = (0, 1), z: float = Z) -> Estimate:
    """The mean of one value per item. NaN marks an item that has none."""
    array = np.asarray(values, float)
    return ratio(array, ~np.isnan(array), limits, z)


def pooled_mean(
    values: ArrayLike, items: Ints, limits: tuple[float, float] = (0, 1), z: float = Z
) -> Estimate:
    """The mean over rows, where `items` numbers the item that each row belongs to."""
    return ratio(np.bincount(items, np.asarray(values, float)), np.bincount(items), limits, z)
