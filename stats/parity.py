"""Rates in several groups: the lowest over the highest, and the highest less the lowest.

Each pair's interval is recovered from the two groups' own (Donner and Zou, 2012). The bound that
shows a disparity allows for picking the worst pair. The bound that rules one out need not:
whichever pair is truly worst has its own bound among those taken.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, Z, bounded, ratio, undefined
from voirdire.stats.norms import simultaneous_z

_HALVINGS = 30
_ALONE = undefined("it needs two groups")
_RIDGE = 1.0


@dataclass(frozen=True)
class GroupRates:
    """A row each. Rows of one item are resampled together, across groups too."""

    # 0 or 1; NaN for a row that was lost.
    outcome: Floats
    group: Ints
    item: Ints
    groups: int

    @cached_property
    def _sums(self) -> list[tuple[Ints, Floats, Floats]]:
        """For each group: its items, and each one's total and count."""
        read = np.flatnonzero(~np.isnan(self.outcome))
        order = read[np.argsort(self.group[read], kind="stable")]
        ends = np.cumsum(np.bincount(self.group[read], minlength=self.groups))
        found = []
        for rows in np.split(order, ends[:-1]):
            items, index = np.unique(self.item[rows], return_inverse=True)
            totals = np.bincount(index, self.outcome[rows]).astype(float)
            found.append((items, totals, np.bincount(index).astype(float)))
        return found

    def estimates(self, z: float = Z) -> list[Estimate]:
        return [ratio(totals, counts, z=z) for _, totals, counts in self._sums]

    @cached_property
    def rates(self) -> list[Estimate]:
        return self.estimates()

    @cached_property
    def _present(self) -> Ints:
        return np.flatnonzero([rate.value is not None for rate in self.rates])

    @cached_property
    def _items(self) -> int:
        return int(np.count_nonzero(np.bincount(self.item[~np.isnan(self.outcome)])))

    @cached_property
    def _correlation(self) -> Floats:
        from scipy.sparse import csr_array

        parts = [self._sums[group] for group in self._present]
        if sum(len(items) for items, _, _ in parts) == self._items:
            return np.zeros((len(parts), len(parts)))
        residuals = [total - count * total.sum() / count.sum() for _, total, count in parts]
        starts = np.cumsum([0, *map(len, residuals)])
        items = np.concatenate([items for items, _, _ in parts])
        matrix = csr_array((np.concatenate(residuals), items, starts))
        products = (matrix @ matrix.T).toarray()
        # With imaginary items, as in `ratio`: groups that happened to agree are not thereby equal.
        sizes = np.sqrt(products.diagonal() + Z * Z / 4)
        return np.asarray(products / np.outer(sizes, sizes))

    def _ends(self, rates: list[Estimate]) -> Floats:
        """The values, lower bounds and upper bounds. A group with no interval may be anywhere."""
        found = [rates[group] for group in self._present]
        return np.array([(e.value, e.low or 0, 1 if e.high is None else e.high) for e in found]).T

    def _margins(self, factor: Floats | float, ends: Floats, side: int) -> Floats:
        """[a, b]: the upper (side 1) or lower (-1) bound of a less `factor` times b."""
        rate, low, high = ends
        ours, theirs = (high - rate, rate - low) if side > 0 else (rate - low, high - rate)
        ours, theirs = ours[:, None], factor * theirs[None, :]
        reach = np.sqrt(ours**2 + theirs**2 - 2 * self._correlation * ours * theirs)
        margins: Floats = rate[:, None] - factor * rate[None, :] + side * reach
        np.fill_diagonal(margins, -1)
        return margins

    def _strict(self, among: int) -> list[Estimate]:
        return self.estimates(simultaneous_z(among * math.comb(len(self._present), 2)))

    def _values(self) -> list[float]:
        return [rate.value for rate in self.rates if rate.value is not None]

    def widest_gap(self, among: int = 1) -> Estimate:
        """`among` is the number of such tables that are searched."""
        if len(self._present) < 2:
            return _ALONE
        low = self._margins(1, self._ends(self._strict(among)), -1).max()
        high = self._margins(1, self._ends(self.rates), 1).max()
        return bounded(float(np.ptp(self._values())), low, high, self._items)

    def lowest_ratio(self, among: int = 1) -> Estimate:
        if len(self._present) < 2:
            return _ALONE
        values = self._values()
        if not max(values):
            return undefined("no group has any", self._items)
        low = self._factors(self.rates, -1).min()
        high = self._factors(self._strict(among), 1).min()
        return bounded(min(values) / max(values), low, high, self._items)

    def against_highest(self) -> list[Estimate]:
        """Each group's rate over the highest, with the interval of that pair alone."""
        top = max(range(self.groups), key=lambda group: self.rates[group].value or 0)
        highest = self.rates[top].value
        if not highest or len(self._present) < 2:
            return [undefined("no other group has any")] * self.groups
        place = int(np.searchsorted(self._present, top))
        low, high = (self._factors(self.rates, side)[:, place] for side in (-1, 1))
        found = [undefined("no item could be scored")] * self.groups
        for n, group in enumerate(self._present.tolist()):
            rate = self.rates[group]
            found[group] = bounded((rate.value or 0) / highest, low[n], high[n], rate.n)
        return found

    def _factors(self, rates: list[Estimate], side: int) -> Floats:
        """[a, b]: a bound of a's rate over b's, up to 1. It is where `_margins` crosses 0."""
        ends = self._ends(rates)
        low = np.zeros((len(self._present),) * 2)
        for halving in range(1, _HALVINGS + 1):
            middle = low + 0.5**halving
            low = np.where(self._margins(middle, ends, side) < 0, low, middle)
        np.fill_diagonal(low, 1)
        return low.round(7)

    def at_worst(self) -> list["GroupRates"]:
        """With the lost rows of one group at 0 and all others at 1. Empty if none was lost.

        The groups tried are the one that then is lowest, and the one with the lowest bound.
        """
        lost = np.isnan(self.outcome)
        if not lost.any():
            return []
        least = GroupRates(np.nan_to_num(self.outcome), self.group, self.item, self.groups).rates
        known = [n for n, rate in enumerate(least) if rate.value is not None]
        by_value = sorted(known, key=lambda n: least[n].value or 0)
        tried = {*by_value[:2], min(known, key=lambda n: least[n].low or 0)}
        return [
            GroupRates(
                np.where(lost, self.group != n, self.outcome), self.group, self.item, self.groups
            )
            for n in sorted(tried)
        ]


def ratio_of_rates(sums: Floats) -> Floats:
    """The parts are each group's total, and then each one's count."""
    totals, counts = np.split(sums, 2)
    rates = totals / np.where(counts > 1e-3, counts, np.nan)
    return np.asarray(np.fmin.reduce(rates) / np.fmax.reduce(rates))


def association(first: Ints, second: Ints) -> tuple[float, float]:
    """Cramér's V, less its bias (Bergsma, 2013), and the chance of as much from noise."""
    from scipy.stats import chi2_contingency
    from scipy.stats.contingency import crosstab

    people = len(first)
    sizes = np.array([len(np.unique(first)), len(np.unique(second))])
    if sizes.min() < 2 or sizes.max() > people / 2:
        return 0.0, 1.0
    test = chi2_contingency(crosstab(first, second).count, correction=False)
    excess = max(0.0, test.statistic / people - float(np.prod(sizes - 1)) / (people - 1))
    freedom = (sizes - (sizes - 1) ** 2 / (people - 1) - 1).min()
    return min(1.0, math.sqrt(excess / freedom)), float(test.pvalue)


def left_out_predictions(features: Floats, target: Floats) -> Floats:
    """Each row's target as a ridge regression on all the other rows predicts it."""
    spread = features.std(axis=0)
    scaled = (features - features.mean(axis=0)) / np.where(spread > 0, spread, 1)
    design = np.column_stack([np.ones(len(target)), scaled])
    solved = np.linalg.solve(design.T @ design + _RIDGE * np.eye(design.shape[1]), design.T)
    leverage = np.einsum("ij,ji->i", design, solved)
    return np.asarray(target - (target - design @ (solved @ target)) / (1 - leverage))
