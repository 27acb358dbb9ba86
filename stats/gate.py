"""A sequential test of tonight's run against a baseline that was asked more than once.

An alarm is an exact permutation test: on a quiet night, an item's replies from tonight and from the
baseline are exchangeable, or at least the two nights are. It holds for any metric, since any metric
is first made a sum over items, with weights that do not depend on which run is tonight's. Its
budget is split over the looks. A pass is Wald's sequential test against a drop of the margin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from voirdire.stats.estimate import Floats
from voirdire.stats.paired import (
    Scores,
    averaged,
    counted,
    evaluate,
    filled,
    gradient,
    share,
    shared_ids,
    weights,
)

Decision = Literal["pass", "regression"]
# The odds that a pass needs, as a logarithm: a drop of the margin gets by in at most 8% of nights.
_EVIDENCE = 2.5
_LAST_Z = NormalDist().inv_cdf(0.95)
_POWER_Z = NormalDist().inv_cdf(0.95)
_FIRST_LOOK = 64
_GROWTH = 1.15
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
class Worsening:
    """One metric against its baseline, on some items. More is worse."""

    # [run, item], with the baseline's runs after tonight's. Their means move as the metric does.
    values: Floats
    worse: float
    # What a pass is held to. It allows for what noise or lost replies may hide.
    feared: float

    @property
    def items(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def _moves(self) -> Floats:
        return np.asarray(self.values[0] - self.values[1:].mean(axis=0))

    @cached_property
    def _noise(self) -> float:
        return float(np.var(self._moves, ddof=1))

    def rules_out(self, margin: float, *, last: bool) -> bool:
        # A drop of the margin would bring noise that the items so far may not have shown.
        doubt = (self._noise + margin / 2) * _EVIDENCE / (margin * self.items)
        return self.feared + doubt <= margin / 2 or (last and self.bound < margin)

    @property
    def bound(self) -> float:
        """The largest drop that a one-sided 95% test leaves open, given the noise it would add."""
        step = _LAST_Z**2 / self.items
        room = max(step / 4 + self._noise + self.feared, 0)
        return self.feared + step / 2 + math.sqrt(step * room)

    def is_rarer(self, alpha: float) -> bool:
        """Whether tonight is worse than all but `alpha` of the ways to pick one run an item."""
        values = self.values
        excess = (values[0] - values.mean(axis=0)).sum()
        spread = values.var(axis=0).sum() ** 0.5
        # Most nights are nowhere near, and need no exact tail. The metric itself must have moved
        # too: one that is held at 0 from below need not follow its items.
        if spread < 1e-9 or min(excess, self.worse * self.items) <= 2 * spread:
            return False
        if tail(values) > alpha:
            return False
        # A baseline that drifts is one night's evidence, however often it was asked.
        return not self._drifts or tail(np.stack([values[0], values[1:].mean(axis=0)])) <= alpha

    @property
    def _drifts(self) -> bool:
        """Whether nights differ more than the baseline's runs do, by the items that improved.

        A real drop adds nothing to those. Without drift they come to half of the runs' differences.
        """
        tonight, *before = self.values
        gains = np.mean([(np.minimum(tonight - run, 0) ** 2).sum() for run in before])
        return bool(gains > ((before[0] - before[-1]) ** 2).sum() + 1e-9)

    def stands_out(self, z: float, imaginary: float) -> bool:
        """A test on the items' own changes, which holds however alike an item's replies are.

        The baseline's luck is in each change once, however many nights are in it. `imaginary`
        flips stand for the errors that a lucky baseline happened not to make.
        """
        moves = self._moves
        return bool(moves.sum() > z * math.sqrt(moves @ moves + imaginary))


@dataclass(frozen=True)
class Baseline:
    """One metric in the baseline's runs."""

    # As they were scored, each with the items that the other lost.
    whole: Sequence[Scores]

    @cached_property
    def runs(self) -> list[Scores]:
        """On the items scored in all of them."""
        ids = shared_ids(self.whole)
        return [run.on(ids) for run in self.whole]

    @cached_property
    def _sums(self) -> Floats:
        return np.stack([run.sums for run in self.runs])

    @cached_property
    def items(self) -> int:
        return int(counted(self._sums).shape[2])

    @cached_property
    def value(self) -> float:
        return float(np.mean([run.value for run in self.runs]))

    @property
    def room(self) -> float:
        """The largest drop that is possible."""
        least, most = self.runs[0].limits
        return self.value - least if self.runs[0].higher_is_better else most - self.value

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
        noise = self.noise
        runs = len(self.runs)
        items = self.items
        z = NormalDist().inv_cdf(1 - alpha / 2)
        drop = 1.0
        for _ in range(50):  # A drop adds noise of its own.
            spread = z * math.sqrt(noise + drop / runs) + _POWER_Z * math.sqrt(noise + drop)
            drop = spread / math.sqrt(items)
        return min(drop + self.runs[0].inflation, 1)

    def paired(self, tonight: Scores) -> tuple[Scores, list[Scores]]:
        """Both sides, on the items that both scored."""
        ids = list(filter(self.runs[0].column.__contains__, tonight.ids))
        return tonight.on(ids), [run.on(ids) for run in self.runs]

    def change(self, tonight: Scores) -> Worsening | None:
        now, before = self.paired(tonight)
        return self._change([now, *before])

    def at_worst(self, asks: Sequence[Scores], asked: Sequence[str]) -> Worsening | None:
        """With the replies that either side lost counted against that side. None if none was."""
        runs = [run.on(asked) for run in (*asks, *self.whole)]
        scored = weights(runs)
        whole = scored.max(axis=0)
        if (scored == whole).all():
            return None
        if runs[0].statistic is share:
            runs = [filled(run, whole, best=False) for run in runs]
            return self._change([averaged(runs[: len(asks)]), *runs[len(asks) :]])
        if not (found := self.change(averaged(asks).among(asked))):
            return None
        # No one value is an item's worst here, so each that is lost may hide a whole item's worth.
        kept = scored.sum(axis=1) / whole.sum()
        hidden = max(kept[len(asks) :].mean() - kept[: len(asks)].mean(), 0)
        return replace(found, feared=found.feared + float(hidden))

    def _change(self, runs: Sequence[Scores]) -> Worsening | None:
        """`runs` are tonight's and then the baseline's, on the same items."""
        sums = counted(np.stack([run.sums for run in runs]))
        if sums.shape[2] < 2:
            return None
        now, *before = sums.sum(axis=2)
        worse = self._badness(now) - float(np.mean([self._badness(total) for total in before]))
        if math.isnan(worse):
            return None
        is_size = runs[0].statistic is not share and not runs[0].higher_is_better
        feared = self._projected(now, before, len(runs[0].ids)) if is_size else worse
        return Worsening(self._by_item(sums), worse, feared)

    def _projected(self, now: Floats, before: list[Floats], items: int) -> float:
        """The change on all items, if the rest changed alike.

        The size of an error hides a real rise among few items, where noise inflates both sides.
        Added to the whole baseline, noise can only overstate the rise, which is safe for a pass.
        """
        scale = len(self.runs[0].ids) / items
        wholes = self._sums.sum(axis=2)
        rises = (
            self._badness(whole + scale * (now - part)) - self._badness(whole)
            for whole, part in zip(wholes, before, strict=True)
        )
        return sum(rises) / len(before)


def tail(values: Floats) -> float:
    """P(a random pick from each column sums to at least the first row), on a grid of 20 steps.

    The rounding treats the runs alike, so the test stays exact.
    """
    values = values - values.min(axis=0)
    steps = np.rint(values * _LEVELS / values.max()).astype(int)
    steps //= np.gcd.reduce(steps, axis=None)
    patterns, counts = np.unique(np.sort(steps, axis=0), axis=1, return_counts=True)
    size = 1 << int(steps.max(axis=0).sum()).bit_length()
    spectrum = np.ones(1, complex)
    for pattern, count in zip(patterns.T, counts, strict=True):
        spectrum = spectrum * np.fft.rfft(np.bincount(pattern) / len(pattern), size) ** count
    return float(np.fft.irfft(spectrum, size)[steps[0].sum() :].sum())
