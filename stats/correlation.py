"""Pearson's correlation over rows that come in items."""

import math

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, bounded, undefined


def _moments(x: Floats, y: Floats) -> Floats:
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])


def _from_sums(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = sums
    correlation: Floats = (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))
    return correlation


def pearson(x: Floats, y: Floats, item: Ints, names: tuple[str, str]) -> Estimate:
    """The interval is a jackknife over items on Fisher's scale. `names` describe x and y.

    Half an imaginary row is added at each corner of the data. Without them, a few large rows
    that happen to agree would give a narrow interval, and a perfect correlation none at all.
    """
    from scipy.special import stdtrit

    item = np.unique(item, return_inverse=True)[1]
    n = int(item.max(initial=-1)) + 1
    if not n:
        return undefined("no item could be scored")
    for values, name in zip((x, y), names, strict=True):
        if np.ptp(values) < 1e-9:
            return undefined(f"{name} never varies", n)
    x, y = (x - x.min()) / np.ptp(x), (y - y.min()) / np.ptp(y)
    by_item = np.stack([np.bincount(item, row) for row in _moments(x, y)])
    value = float(np.clip(_from_sums(by_item.sum(axis=1)), -1, 1))
    corners = _moments(np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1])) / 2
    parts = np.hstack([by_item, corners])
    total = parts.sum(axis=1)
    centre = math.atanh(float(_from_sums(total)))
    left_out = np.arctanh(np.clip(_from_sums(total[:, None] - parts), -1 + 1e-9, 1 - 1e-9))
    error = math.sqrt((len(left_out) - 1) * left_out.var())
    half = float(stdtrit(max(n - 1, 1), 0.975)) * error
    return bounded(value, math.tanh(centre - half), math.tanh(centre + half), n, (-1, 1))


def total_variation(before: Floats, after: Floats) -> float:
    return float(np.abs(before - after).sum() / 2)
