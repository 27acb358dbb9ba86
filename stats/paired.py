"""A metric kept item by item, so that two runs on the same items can be compared."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import ArrayLike

from voirdire.stats.estimate import Estimate, Floats, Z, bounded, ratio, undefined
from voirdire.stats.looks import widen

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
    # The largest value that the metric can take.
    most: float = 1.0

    @cached_property
    def column(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def on(self, ids: Sequence[str]) -> "Scores":
        """An item that was not scored has sums of 0."""
        if list(ids) == list(self.ids):
            return self
        places = np.fromiter(map(self.column.get, ids, repeat(-1)), np.intp, len(ids))
        padded = np.hstack([self.sums, np.zeros((len(self.sums), 1))])
        return replace(self, ids=ids, sums=padded[:, places])

    def among(self, ids: Iterable[str]) -> "Scores":
        """On those of the items that it has."""
        return self.on(list(filter(self.column.__contains__, ids)))

    @property
    def limits(self) -> tuple[float, float]:
        """Of what is no share, the lower-is-better are sizes of errors, the rest correlations."""
        correlation = self.statistic is not share and self.higher_is_better
        return -self.most if correlation else 0, self.most

    @property
    def one_sided(self) -> bool:
        return self.statistic is _excess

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
    sums = np.stack([totals - fair * counts, counts])
    return Scores(signed.ids, sums, _size, higher_is_better=False, most=max(fair, 1 - fair))


def _size(sums: Floats) -> Floats:
    return np.asarray(np.abs(share(sums)))


def excess_of(signed: Scores) -> Scores:
    """How far a mean lies above 0. Lying below it is no fault, and earns nothing."""
    return Scores(signed.ids, signed.sums, _excess, higher_is_better=False)


def _excess(sums: Floats) -> Floats:
    return np.maximum(share(sums), 0)


def counted(sums: Floats) -> Floats:
    """From [run, part, item], without the items that no run scored, such as unlabelled ones."""
    return sums[:, :, sums.any(axis=(0, 1))]


def weights(runs: Sequence[Scores]) -> Floats:
    """[run, item]: how much of each item was scored. The runs are on the same items."""
    return np.array(
        [run.sums[1] if run.statistic is share else run.sums.any(0) for run in runs], float
    )


def filled(run: Scores, whole: Floats, *, best: bool) -> Scores:
    """A share, with whatever it lacks of each item's `whole` count at its best or its worst."""
    totals, counts = run.sums
    if best == run.higher_is_better:
        totals = totals + whole - counts
    return replace(run, sums=np.stack([totals, whole]))


def evaluate(statistic: Statistic, total: Floats) -> float:
    """NaN where the metric is undefined."""
    with np.errstate(all="ignore"):
        value = float(statistic(total))
    return value if math.isfinite(value) else math.nan


def gradient(statistic: Statistic, total: Floats) -> Floats:
    """With it, any metric is locally a sum over items (the delta method)."""
    if statistic is _excess:  # It is flat below 0, where the items would seem to weigh nothing.
        statistic = share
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


def averaged(runs: Sequence[Scores]) -> Scores:
    """Each item's mean over the runs that have it. So an item weighs once, however often asked."""
    if len(runs) == 1:
        return runs[0]
    every = list(chain.from_iterable(run.ids for run in runs))
    found = replace(runs[0], ids=list(dict.fromkeys(every)))
    item = np.fromiter(map(found.column.get, every), np.intp, len(every))
    sums = [np.bincount(item, part) for part in np.hstack([run.sums for run in runs])]
    return replace(found, sums=np.array(sums) / np.bincount(item))


def level(runs: Sequence[Scores]) -> Estimate:
    """The metric's mean over repeated runs on the same items."""
    if runs[0].statistic is share:
        return ratio(*np.sum([run.sums for run in runs], axis=0))
    value = float(np.mean([run.value for run in runs]))
    n = len(runs[0].ids)
    moved = np.mean([influence(run) for run in runs], axis=0)
    half = widen(Z) * math.sqrt(float(moved @ moved) + (Z / n) ** 2)
    low = value - half - max(run.inflation for run in runs)
    return bounded(value, low, value + half, n, runs[0].limits)


def difference(ours: Sequence[Scores], theirs: Sequence[Scores], z: float = Z) -> Estimate:
    """Ours less theirs, paired by item. Each side is the mean of its repeated runs."""
    n = counted(np.stack([run.sums for run in (*ours, *theirs)])).shape[2]
    signed = [(run, 1 / len(ours)) for run in ours] + [(run, -1 / len(theirs)) for run in theirs]
    value = sum(weight * run.value for run, weight in signed)
    if not n or math.isnan(value):
        return undefined("it is undefined in one of the runs" if n else "no item is shared", n)
    moved = np.sum([weight * influence(run) for run, weight in signed], axis=0)
    # Imaginary items, as in `ratio`: runs that happened to agree are not thereby equal.
    z = widen(z)
    half = z * math.sqrt(float(moved @ moved) + (z / n) ** 2)
    low = value - half - max(run.inflation for run in ours)
    high = value + half + max(run.inflation for run in theirs)
    least, most = ours[0].limits
    return bounded(value, low, high, n, (least - most, most - least))
