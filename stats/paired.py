"""A metric kept item by item, so that two runs on the same items can be compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from voirdire.stats.estimate import SIGNED, Estimate, Floats, Z, bounded, ratio, undefined

# From sums over items, along the first axis, to the metric. It keeps any further axes.
Statistic = Callable[[Floats], Floats]


def share(sums: Floats) -> Floats:
    quotient: Floats = sums[0] / sums[1]
    return quotient


@dataclass(frozen=True)
class Scores:
    """`sums` is [part, item]. A mean has two parts, a total and a count; a correlation has six."""

    ids: Sequence[str]
    sums: Floats
    statistic: Statistic = share
    higher_is_better: bool = True
    # What the numbers rest on, such as a kind of confidence. Only like is compared with like.
    basis: str = ""
    # How much noise alone may add to the metric, as it does to any size of an error.
    inflation: float = 0.0

    def on(self, ids: Sequence[str]) -> "Scores":
        column = {name: index for index, name in enumerate(self.ids)}
        return replace(self, ids=ids, sums=self.sums[:, [column[name] for name in ids]])

    @property
    def value(self) -> float:
        return evaluate(self.statistic, self.sums.sum(axis=1))


def shares(
    ids: Sequence[str], totals: ArrayLike, counts: ArrayLike = 1, *, higher_is_better: bool = True
) -> Scores:
    sums = np.array(np.broadcast_arrays(np.asarray(totals, float), counts), float)
    return Scores(ids, sums, share, higher_is_better)


def size_of(signed: Scores, fair: float = 0) -> Scores:
    """How far a mean lies from its fair value, whichever way."""
    totals, counts = signed.sums
    return Scores(signed.ids, np.stack([totals - fair * counts, counts]), _size, False)


def _size(sums: Floats) -> Floats:
    return np.asarray(np.abs(share(sums)))


def counted(sums: Floats) -> Floats:
    """From [run, part, item], without the items that no run scored, such as unlabelled ones."""
    return sums[:, :, sums.any(axis=(0, 1))]


def evaluate(statistic: Statistic, total: Floats) -> float:
    """NaN where the metric is undefined."""
    with np.errstate(all="ignore"):
        value = float(statistic(total))
    return value if math.isfinite(value) else math.nan


def gradient(statistic: Statistic, total: Floats) -> Floats:
    """With it, any metric is locally a sum over items (the delta method)."""
    steps = np.eye(len(total)) * 1e-6 * max(float(np.abs(total).max()), 1e-9)
    with np.errstate(all="ignore"):
        rise = statistic(total[:, None] + steps) - statistic(total[:, None] - steps)
    return np.nan_to_num(rise / (2 * steps.diagonal()), posinf=0, neginf=0)


def influence(scores: Scores) -> Floats:
    """How far each item moves the metric."""
    moved = gradient(scores.statistic, scores.sums.sum(axis=1)) @ scores.sums
    return np.asarray(moved - moved.mean())


def shared_ids(runs: Sequence[Scores]) -> list[str]:
    """The items scored in every run, in the order of the first."""
    common = set(runs[0].ids).intersection(*(run.ids for run in runs[1:]))
    return [name for name in runs[0].ids if name in common]


def level(runs: Sequence[Scores]) -> Estimate:
    """The metric's mean over repeated runs on the same items."""
    if runs[0].statistic is share:
        return ratio(*np.sum([run.sums for run in runs], axis=0))
    value, n = float(np.mean([run.value for run in runs])), len(runs[0].ids)
    moved = np.mean([influence(run) for run in runs], axis=0)
    half = Z * math.sqrt(float(moved @ moved) + (Z / n) ** 2)
    low = value - half - max(run.inflation for run in runs)
    # What is better when lower is the size of an error, and the rest are correlations.
    return bounded(value, low, value + half, n, (-1 if runs[0].higher_is_better else 0, 1))


def difference(ours: Sequence[Scores], theirs: Sequence[Scores], z: float = Z) -> Estimate:
    """Ours less theirs, paired by item. Each side is the mean of its repeated runs."""
    n = counted(np.stack([run.sums for run in (*ours, *theirs)])).shape[2]
    signed = [(run, 1 / len(ours)) for run in ours] + [(run, -1 / len(theirs)) for run in theirs]
    value = sum(weight * run.value for run, weight in signed)
    if not n or math.isnan(value):
        return undefined("it is undefined in one of the runs" if n else "no item is shared", n)
    moved = np.sum([weight * influence(run) for run, weight in signed], axis=0)
    # Imaginary items, as in `ratio`: runs that happened to agree are not thereby equal.
    half = z * math.sqrt(float(moved @ moved) + (z / n) ** 2)
    low = value - half - max(run.inflation for run in ours)
    high = value + half + max(run.inflation for run in theirs)
    return bounded(value, low, high, n, SIGNED if ours[0].statistic is share else (-2, 2))
