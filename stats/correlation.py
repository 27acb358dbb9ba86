"""Pearson's correlation over rows that come in items."""

import math

import numpy as np

from voirdire.stats.estimate import SIGNED, Estimate, Floats, Ints, bounded, undefined
from voirdire.stats.looks import tails

_FLAT = 1e-9


def moments(x: Floats, y: Floats, item: Ints) -> Floats:
    """[moment, item]: the six sums that a correlation is made of."""
    rows = (np.ones_like(x), x, y, x * x, y * y, x * y)
    return np.stack([np.bincount(item, row) for row in rows]).astype(float)


def from_moments(sums: Floats) -> Floats:
    """NaN where either side never varies."""
    n, x, y, xx, yy, xy = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        across = xx - x * x / n
        up = yy - y * y / n
        # Rounding leaves a constant a little variance.
        varies = (across > 1e-12 * xx) & (up > 1e-12 * yy)
        return np.where(varies, (xy - x * y / n) / np.sqrt(across * up), np.nan).clip(-1, 1)


# Half an imaginary row at each corner of the data. Without them, a few large rows that happen to
# agree would give a narrow interval, and a perfect correlation none at all.
_CORNERS = moments(np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]), np.arange(4)) / 2


def pearson(x: Floats, y: Floats, item: Ints, names: tuple[str, str]) -> Estimate:
    """The interval is a jackknife over items on Fisher's scale. `names` describe x and y."""
    item = np.unique(item, return_inverse=True)[1]
    n = int(item.max(initial=-1)) + 1
    if not n:
        return undefined("no item could be scored")
    for values, name in zip((x, y), names, strict=True):
        if np.ptp(values) < _FLAT:
            return undefined(f"{name} never varies", n)
    by_item = moments(_unit(x), _unit(y), item)
    padded, left_out = map(np.arctanh, _jackknife(np.hstack([by_item, _CORNERS])))
    half = _half_width(left_out, n)
    value = float(from_moments(by_item.sum(axis=1)))
    # The imaginary rows pull toward 0, which must not cut off a correlation that is truly near 1.
    centres = (float(padded), math.atanh(max(-1 + _FLAT, min(value, 1 - _FLAT))))
    return bounded(value, math.tanh(min(centres) - half), math.tanh(max(centres) + half), n, SIGNED)


def pearson_gap(
    first: tuple[Floats, Floats, Ints], second: tuple[Floats, Floats, Ints]
) -> Estimate:
    """The first correlation less the second, on the items that both have, resampled together."""
    shared = np.intersect1d(first[2], second[2])
    values = []
    jackknives = []
    nothing = np.zeros_like(_CORNERS)
    for (x, y, item), pads in ((first, [_CORNERS, nothing]), (second, [nothing, _CORNERS])):
        rows = np.isin(item, shared)
        if not rows.any() or min(np.ptp(x[rows]), np.ptp(y[rows])) < _FLAT:
            return undefined("one of the two correlations is undefined", len(shared))
        by_item = moments(_unit(x[rows]), _unit(y[rows]), np.searchsorted(shared, item[rows]))
        values.append(float(from_moments(by_item.sum(axis=1))))
        jackknives.append(_jackknife(np.hstack([by_item, *pads])))
    centre, left_out = (one - other for one, other in zip(*jackknives, strict=True))
    half = _half_width(left_out, len(shared))
    low, high = float(centre - half), float(centre + half)
    return bounded(values[0] - values[1], low, high, len(shared), (-2, 2))


def _unit(values: Floats) -> Floats:
    scaled: Floats = (values - values.min()) / np.ptp(values)
    return scaled


def _jackknife(parts: Floats) -> tuple[Floats, Floats]:
    """The correlation of all parts, and of all but each."""
    total = parts.sum(axis=1)
    return from_moments(total), from_moments(total[:, None] - parts).clip(-1 + _FLAT, 1 - _FLAT)


def _half_width(left_out: Floats, items: int) -> float:
    from scipy.special import stdtrit

    error = math.sqrt((len(left_out) - 1) * left_out.var())
    return float(stdtrit(max(items - 1, 1), tails()[1])) * error
