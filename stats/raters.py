"""A judge against a rater, beside a rater against a rater, on the same items.

Each measure is a function of sums by item, so that the two can be compared in pairs.
"""

from dataclasses import replace

import numpy as np

from voirdire.stats.agreement import kappa_moments, weighted_from_moments
from voirdire.stats.estimate import Estimate, Floats, Ints
from voirdire.stats.paired import Scores, Statistic, difference, share

# Each rating is set against this many others at most, so that a crowd costs no more than linearly.
_MOST_PEERS = 4


def peers_of(row: Ints) -> tuple[Ints, Ints]:
    """The places of two ratings of one row, both ways round. `row` is sorted."""
    sizes = np.bincount(row)
    start = (sizes.cumsum() - sizes)[row]
    steps = np.arange(1, _MOST_PEERS + 1)
    one, step = np.nonzero(steps < sizes[row][:, None])
    return one, start[one] + (one - start[one] + steps[step]) % sizes[row][one]


def _summed(parts: list[np.ndarray], item: Ints, statistic: Statistic) -> Scores:
    ids, number = np.unique(item, return_inverse=True)
    sums = np.array([np.bincount(number, part * 1.0, len(ids)) for part in parts], float)
    return Scores(ids.tolist(), sums, statistic)


def kappa_sums(said: Floats, label: Floats, item: Ints, classes: Floats) -> Scores:
    """Cohen's kappa. `classes` has every value of either side."""
    marks = [values == one for values in (said, label) for one in classes]
    return _summed([np.ones(len(said)), said == label, *marks], item, _kappa)


def _kappa(sums: Floats) -> Floats:
    said, label = np.split(sums[2:] / sums[0], 2)
    chance = (said * label).sum(axis=0)
    return np.asarray((sums[1] / sums[0] - chance) / (1 - chance))


def weighted_kappa_sums(said: Floats, label: Floats, item: Ints) -> Scores:
    return _summed(list(kappa_moments(said, label)), item, weighted_from_moments)


def rate_sums(hit: np.ndarray, among: np.ndarray, item: Ints) -> Scores:
    return _summed([hit * among, among], item, share)


def lift_sums(hit: np.ndarray, among: np.ndarray, item: Ints) -> Scores:
    """The rate of hits in a class, beyond that in all rows (conditional kappa; Light, 1971).

    Raters who err at random fill a rare class with their errors, and agree on them by chance. A
    flawless judge then has a lower rate there than another rater, but never a lower lift.
    """
    return _summed([hit * among, among, hit, np.ones(len(hit))], item, _lift)


def _lift(sums: Floats) -> Floats:
    chance = sums[2] / sums[3]
    return np.asarray((sums[0] / sums[1] - chance) / (1 - chance))


def lead(judge: Scores, raters: Scores, part: float = 1) -> Estimate:
    """The judge's value less a part of the raters'."""
    scaled = replace(raters, statistic=lambda sums: part * raters.statistic(sums))
    return difference([judge], [scaled])


def error_rate(disagreement: float) -> float:
    """How often one rater is wrong, if two who err at random on two classes differ this often."""
    return float(1 - np.sqrt(max(1 - 2 * disagreement, 0))) / 2
