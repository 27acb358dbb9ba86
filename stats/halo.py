"""Whether the grade on one criterion follows the label on another, at an equal label of its own.

A plain correlation of grades cannot tell: good answers tend to be good in every way.
"""

import math

import numpy as np

from voirdire.stats.estimate import SIGNED, Estimate, Floats, Ints, Z, bounded, undefined
from voirdire.stats.looks import widen

# Labels count as equal within this share of the scale.
_EQUAL = 0.05
_FLAT = 1e-9


def drag(said: Floats, own: Floats, other: Floats, item: Ints, z: float = Z) -> Estimate:
    """How far `said` rises when `other` goes from 0 to 1, among rows with the same `own` label.

    It is the slope of a regression with a constant for each own label, and errors by item.
    """
    n = len(np.unique(item))
    strata = np.unique(np.rint(own / _EQUAL), return_inverse=True)[1]
    sizes = np.bincount(strata)
    x, y = (values - (np.bincount(strata, values) / sizes)[strata] for values in (other, said))
    if (spread := float(x @ x)) < _FLAT:
        return undefined("no two items differ on one label alone", n)
    slope = float(x @ y) / spread
    moved = np.bincount(item, x * (y - slope * x)) / spread
    z = widen(z)
    # An imaginary row, as in `ratio`: a few rows that happen to agree prove little.
    unseen = z * float(np.abs(x).max()) * max(float(np.std(said)), 0.25) / spread
    half = z * math.sqrt(float(moved @ moved) + unseen**2)
    return bounded(float(np.clip(slope, *SIGNED)), slope - half, slope + half, n, SIGNED)


def from_label_noise(said: Floats, own: Floats, other: Floats, reliability: float) -> float:
    """The drag that a judge with no halo shows if `own` has only this share of true variance.

    The other label then hints at the truth that the own one missed (Fuller, 1987). The own label
    is at least as reliable as the grade and the other label can predict it.
    """
    if min(np.std(said), np.std(own), np.std(other)) < _FLAT:
        return 0.0
    table = np.asarray(np.corrcoef([own, said, other]))
    tracks, labels = table[0, 1:]
    explained = float(table[0, 1:] @ np.linalg.pinv(table[1:, 1:]) @ table[0, 1:])
    excess = 1 / max(reliability, explained, _FLAT) - 1
    return float(
        tracks * labels * excess / max(1 - labels**2, _FLAT) * np.std(said) / np.std(other)
    )
