"""A share kept row by row: its interval, its gap between groups, and what lost replies hide."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from voirdire.audits.base.checks import Ruling, excludes, rule
from voirdire.audits.base.result import Metric, Unit
from voirdire.stats.estimate import Estimate, Ints, Z, ratio
from voirdire.stats.paired import Scores, shares
from voirdire.stats.spread import gap


def among_many(difference: Callable[[float], Estimate], z: float) -> Estimate:
    """A 95% interval that reaches further toward 0, by the `z` that allows for many comparisons.

    Many tries make it easier to show one difference, but no easier to rule all of them out.
    """
    alone = difference(Z)
    if not excludes(alone):
        return alone
    wider = difference(z)
    if (alone.value or 0) > 0:
        return replace(alone, low=max(wider.low or 0, 0))
    return replace(alone, high=min(wider.high or 0, 0))


@dataclass(frozen=True)
class Rows:
    """A share, row by row. Rows of one item are resampled together."""

    label: str
    totals: np.ndarray
    counts: np.ndarray
    item: Ints
    # What each row would add to `counts`, had its lost replies been usable.
    lost: np.ndarray | None = None
    # Groups are compared within these kinds of row, such as labels, numbered from 0.
    strata: Ints | None = None
    limits: tuple[float, float] = (0, 1)

    @classmethod
    def of(cls, values: np.ndarray, item: Ints, limits: tuple[float, float] = (0, 1)) -> "Rows":
        """From a value a row, which is NaN where it was lost."""
        lost = np.isnan(values) * 1.0
        return cls("", np.nan_to_num(values), 1 - lost, item, lost, limits=limits)

    def estimate(self, rows: np.ndarray | slice = slice(None), z: float = Z) -> Estimate:
        item = self.item[rows]
        totals, counts = (np.bincount(item, part[rows]) for part in (self.totals, self.counts))
        return ratio(totals, counts, self.limits, z)

    def take(self, rows: np.ndarray) -> "Rows":
        """Only some of the rows."""
        return replace(
            self,
            totals=self.totals[rows],
            counts=self.counts[rows],
            item=np.unique(self.item[rows], return_inverse=True)[1],
            lost=None if self.lost is None else self.lost[rows],
            strata=None if self.strata is None else self.strata[rows],
        )

    def filled(self) -> list["Rows"]:
        """With every lost reply at the lower limit, and at the upper. Empty if none was lost."""
        if self.lost is None or not self.lost.any():
            return []
        counts = self.counts + self.lost
        return [
            replace(self, totals=self.totals + limit * self.lost, counts=counts, lost=None)
            for limit in self.limits
        ]

    def extremes(self, z: float = Z) -> list[Estimate]:
        """For `checks.rule`."""
        return [rows.estimate(z=z) for rows in self.filled()]

    def rule(self, allowed: tuple[float, float], coverage: float, noun: str) -> Ruling:
        """No pass that the lost replies could overturn."""
        return rule(self.estimate(), allowed, coverage, noun, extremes=self.extremes())

    def gap(self, members: np.ndarray, z: float = Z, rest: "Rows | None" = None) -> Estimate:
        """The members' share less that of the other rows, which `rest` may supply."""
        ours = self._matched(members)
        theirs = (rest or self)._matched(members)
        return among_many(lambda z: gap(ours.estimate(members, z), theirs.estimate(~members, z)), z)

    def gap_extremes(self, members: np.ndarray) -> list[Estimate]:
        return [ours.gap(members, rest=theirs) for ours, theirs in permutations(self.filled(), 2)]

    def _matched(self, members: np.ndarray) -> "Rows":
        """Weighted so that both sides have one mix of strata (Mantel and Haenszel, 1959)."""
        if self.strata is None:
            return self
        ours = np.bincount(self.strata, self.counts * members)[self.strata]
        both = np.bincount(self.strata, self.counts)[self.strata]
        weights = np.where(members, both - ours, ours) / np.where(both > 0, both, 1)
        return self.weighted(weights)

    def weighted(self, weights: np.ndarray) -> "Rows":
        lost = None if self.lost is None else self.lost * weights
        return replace(self, totals=self.totals * weights, counts=self.counts * weights, lost=lost)

    def scores(self, ids: Sequence[str], without: Collection[str] = ()) -> Scores:
        """`ids` has an entry for each row."""
        firsts = np.unique(self.item, return_index=True)[1]
        totals, counts = (np.bincount(self.item, part) for part in (self.totals, self.counts))
        scores = shares([ids[row] for row in firsts], totals, counts)
        return scores.on([key for key in scores.ids if key not in without]) if without else scores

    @property
    def planned(self) -> int:
        """The items that it would rest on, had no reply been lost."""
        counts = self.counts if self.lost is None else self.counts + self.lost
        return len(np.unique(self.item[counts > 0]))

    @property
    def coverage(self) -> float:
        """The share of the planned evidence that was read."""
        read = float(self.counts.sum())
        return read and read / (read + (0 if self.lost is None else float(self.lost.sum())))

    @property
    def unit(self) -> Unit:
        return "points" if self.limits[0] < 0 else "share"

    @property
    def metric(self) -> Metric:
        return Metric(self.label, self.estimate(), self.unit)
