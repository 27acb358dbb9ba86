"""A sequential test of tonight's run against a baseline that was asked more than once.

An alarm is an exact permutation test: on a quiet night, an item's replies from tonight and from the
baseline are exchangeable. It holds for any metric, since any metric is first made a sum over items,
with weights that do not depend on which run is tonight's. Its budget is split over the looks.
A pass is Wald's sequential test against a drop of the margin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from voirdire.stats.estimate import Floats
from voirdire.stats.paired import Scores, counted, evaluate, gradient, shared_ids

Decision = Literal["pass", "regression"]
# The odds that a pass needs, as a logarithm: a drop of the margin gets by in at most 8% of nights.
_EVIDENCE = 2.5
_LAST_Z, _POWER_Z = NormalDist().inv_cdf(0.95), NormalDist().inv_cdf(0.95)
_FIRST_LOOK, _GROWTH = 64, 1.15
_LEVELS = 20


def looks(items: int, *, few: bool = False) -> list[int]:
    """After how many items the evidence is weighed. `few` suits rounds that may take a day."""
    steps = math.ceil(math.log(max(items / _FIRST_LOOK, 1), _GROWTH))
    sizes = (
        [items // 4, items // 2] if few else [round(_FIRST_LOOK * _GROWTH**k) for k in range(steps)]
    )
    return [*(size for size in sizes if _FIRST_LOOK <= size < 0.95 * items), items]


def spent(look: int, count: int) -> float:
    """A look's share of the false-alarm budget. The last has half, for a drop that is small."""
    return 1 if count == 1 else 0.5 if look == count - 1 else 0.5 / (count - 1)


@dataclass(frozen=True)
class Baseline:
    """One metric in the baseline's runs, on the items scored in all of them."""

    runs: Sequence[Scores]

    @classmethod
    def of(cls, runs: Sequence[Scores]) -> "Baseline":
        ids = shared_ids(runs)
        return cls([run.on(ids) for run in runs])

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.runs[0].ids)}

    @cached_property
    def _sums(self) -> Floats:
        return np.stack([run.sums for run in self.runs])

    @cached_property
    def items(self) -> int:
        return int(counted(self._sums).shape[2])

    @property
    def value(self) -> float:
        return float(np.mean([run.value for run in self.runs]))

    def _badness(self, total: Floats) -> float:
        value = evaluate(self.runs[0].statistic, total)
        return -value if self.runs[0].higher_is_better else value

    def _by_item(self, sums: Floats) -> Floats:
        """[run, item]: values whose mean moves as the metric does, with more being worse."""
        slope = gradient(self.runs[0].statistic, sums.sum(axis=2).mean(axis=0))
        return np.asarray(
            (-1 if self.runs[0].higher_is_better else 1) * sums.shape[2] * slope @ sums
        )

    @cached_property
    def noise(self) -> float:
        """The variance of one item's change on a quiet night, from how the runs differ."""
        values = self._by_item(counted(self._sums))
        # With one run, the spread between items is the most that noise can be.
        within = values.var(axis=0 if len(self.runs) > 1 else None, ddof=1).mean()
        return float(within) * (1 + 1 / len(self.runs))

    def detectable(self, alpha: float) -> float:
        """The drop that a full night catches nine times in ten."""
        noise, runs, items = self.noise, len(self.runs), self.items
        z, drop = NormalDist().inv_cdf(1 - alpha / 2), 1.0
        for _ in range(50):  # A drop adds noise of its own.
            spread = z * math.sqrt(noise + drop / runs) + _POWER_Z * math.sqrt(noise + drop)
            drop = spread / math.sqrt(items)
        return drop + self.runs[0].inflation

    def weigh(self, tonight: Scores, margin: float, alpha: float, *, last: bool) -> Decision | None:
        """`tonight` holds the items asked so far, and `alpha` is this look's own."""
        ours = [index for index, name in enumerate(tonight.ids) if name in self.column]
        theirs = [self.column[tonight.ids[index]] for index in ours]
        sums = counted(np.concatenate([tonight.sums[None, :, ours], self._sums[:, :, theirs]]))
        if (items := sums.shape[2]) < 2:
            return None
        now, *before = sums.sum(axis=2)
        worse = self._badness(now) - float(np.mean([self._badness(total) for total in before]))
        values = self._by_item(sums)
        noise = float(np.var(values[0] - values[1:].mean(axis=0), ddof=1))
        feared = worse if tonight.higher_is_better else self._projected(now, before, len(ours))
        # A drop of the margin would bring noise that the items so far may not have shown.
        if feared + (noise + margin / 2) * _EVIDENCE / (margin * items) <= margin / 2:
            return "pass"
        if worse > 0 and _is_rarer(values, alpha):
            return "regression"
        settled = last and feared + _LAST_Z * math.sqrt((noise + margin) / items) < margin
        return "pass" if settled else None

    def _projected(self, now: Floats, before: list[Floats], items: int) -> float:
        """The change on all items, if the rest changed alike.

        The size of an error hides a real rise among few items, where noise inflates both sides.
        Added to the whole baseline, noise can only overstate the rise, which is safe for a pass.
        """
        scale, wholes = len(self.column) / items, self._sums.sum(axis=2)
        rises = (
            self._badness(whole + scale * (now - part)) - self._badness(whole)
            for whole, part in zip(wholes, before, strict=True)
        )
        return sum(rises) / len(before)


def _is_rarer(values: Floats, alpha: float) -> bool:
    """Whether the first run is worse than all but `alpha` of the ways to pick one run an item."""
    values = values - values.min(axis=0)
    excess, spread = (values[0] - values.mean(axis=0)).sum(), values.var(axis=0).sum() ** 0.5
    # Most nights are nowhere near, and need no exact tail.
    return bool(spread > 1e-9 and excess > 2 * spread and tail(values) <= alpha)


def tail(values: Floats) -> float:
    """P(a random pick from each column sums to at least the first row), on a grid of 20 steps.

    The rounding treats the runs alike, so the test stays exact.
    """
    values = values - values.min(axis=0)
    steps = np.rint(values * _LEVELS / values.max()).astype(int)
    steps //= np.gcd.reduce(steps, axis=None)
    patterns, counts = np.unique(np.sort(steps, axis=0), axis=1, return_counts=True)
    size, spectrum = 1 << int(steps.max(axis=0).sum()).bit_length(), np.ones(1, complex)
    for pattern, count in zip(patterns.T, counts, strict=True):
        spectrum = spectrum * np.fft.rfft(np.bincount(pattern) / len(pattern), size) ** count
    return float(np.fft.irfft(spectrum, size)[steps[0].sum() :].sum())
