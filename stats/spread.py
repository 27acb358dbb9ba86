"""How far several shares lie apart, and how far noise alone would put them."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from voirdire.stats.estimate import FEWEST_ITEMS, SIGNED, Estimate, Floats, bounded, mean, undefined
from voirdire.stats.looks import widen
from voirdire.stats.norms import simultaneous_z

SHUFFLES = 1000
_STEPS = 2000
_NOTHING = undefined("no item could be scored")


def noise_floor(values: Floats, items: int) -> Estimate:
    """From a statistic under each shuffle: its mean, and the range that holds 95% of them."""
    low, high = np.quantile(values, [0.025, 0.975])
    return bounded(float(np.mean(values)), low, high, items)


def best_less_worst(sums: Floats) -> Floats:
    """The parts are each condition's total, and then the count."""
    return np.asarray(np.ptp(sums[:-1], axis=0) / sums[-1])


def spread(
    scores: Floats, *, parts: int = 1, checks: int = 1, at_best: Floats | None = None
) -> Estimate:
    """The best condition's mean less the worst's. `scores` is [item, condition].

    The lower bound allows for picking the widest gap of so many `parts`, each a table like this.
    It leaves 0 only if that also holds among so many `checks`, so that more checks raise no more
    false alarms. The upper bound needs neither: the truly widest gap has its own among those taken.
    NaN marks a condition that an item lacks; two are compared on the items that have both. With
    `at_best`, the better side of each gap takes its scores from there.
    """
    known = ~np.isnan(scores)
    both = known.T.astype(int) @ known
    np.fill_diagonal(both, 0)
    if not both.any():
        return _NOTHING
    pairs = np.argwhere(both >= min(FEWEST_ITEMS, both.max()))
    better = scores if at_best is None else at_best
    gaps = [better[:, a] - scores[:, b] for a, b in pairs]
    alone = [mean(gap, SIGNED) for gap in gaps]
    # A gap whose own interval holds 0 cannot raise the lower bound.
    wide = [gap for gap, own in zip(gaps, alone, strict=True) if (own.low or 0) > 0]
    # Where none is real, noise may raise any gap. Where one is, at most a quarter of the square of
    # the conditions can be the widest at once: half of them at the top, against the other half.
    real = any(_at_least(gap, simultaneous_z(checks * parts * len(pairs) // 2)) for gap in wide)
    z = simultaneous_z(parts * (len(np.unique(pairs)) ** 2 // 4))
    lows = [_at_least(gap, z) for gap in wide if real]
    value = max(estimate.value or 0 for estimate in alone)
    high = max(estimate.high or 0 for estimate in alone)
    return bounded(value, max(lows, default=0), high, int(both.max()))


def unsettled(scores: Floats, at_best: Floats, limit: float) -> set[int]:
    """The conditions that need more items to bring each gap's upper bound within the limit.

    Of two, the one that has more items gains nothing until the other has caught up.
    """
    items = (~np.isnan(scores)).sum(axis=0)
    wanting = set()
    for pair in permutations(range(len(items)), 2):
        high = mean(at_best[:, pair[0]] - scores[:, pair[1]], SIGNED).high
        if high is None or high > limit:
            wanting |= {one for one in pair if items[one] == items[list(pair)].min()}
    return wanting


def _at_least(gaps: Floats, z: float) -> float:
    """A lower bound for the mean, or 0. For yes/no pairs it is that of the likelihood ratio.

    At a large z the imaginary items of `mean` would outweigh the few pairs that differ.
    """
    gaps = gaps[~np.isnan(gaps)]
    counts = np.array([(gaps == value).sum() for value in (1, -1, 0)], float)
    if counts.sum() < len(gaps):
        return mean(gaps, SIGNED, z).low or 0
    # Half a pair is moved for continuity, without which few pairs would pass for many.
    up, down, same = (counts + np.array([-0.5, 0.5, 0])) / len(gaps)
    if up <= down:
        return 0
    tried = np.linspace(0, up - down, _STEPS)
    # The likeliest share of pairs that go down, under each gap that is tried (Tango, 1998).
    linear = tried * (2 - up + down) - up - down
    falls = (np.sqrt(linear**2 + 8 * down * tried * (1 - tried)) - linear) / 4
    fitted = np.array([falls + tried, falls, 1 - 2 * falls - tried]).clip(1e-12)
    likelihood = np.array([up, down, same]) @ np.log(fitted)
    ruled_out = 2 * len(gaps) * (likelihood[-1] - likelihood) >= widen(z) ** 2
    return float(tried[ruled_out].max(initial=0))


def spread_floor(scores: Floats) -> Estimate:
    """With each item's right and wrong replies dealt to the conditions at random."""
    if not scores.size:
        return _NOTHING
    # Items with as many right replies are dealt together, so the time does not grow with them.
    (items, conditions) = scores.shape
    random = np.random.default_rng(0)
    sums = np.zeros((SHUFFLES, conditions))
    for right, count in zip(
        *np.unique(scores.sum(axis=1).astype(int), return_counts=True), strict=True
    ):
        # How many of them have so many right replies still to deal.
        left = np.zeros((SHUFFLES, right + 1), int)
        left[:, right] = count
        for column in range(conditions):
            dealt = random.binomial(
                left, (np.arange(right + 1) / (conditions - column)).clip(max=1)
            )
            left += np.roll(dealt, -1, axis=1) - dealt
            sums[:, column] += dealt.sum(axis=1)
    return noise_floor(np.ptp(sums, axis=1) / items, items)


def largest(together: Sequence[Estimate], alone: Sequence[Estimate]) -> Estimate:
    """The largest size among signed estimates, from their simultaneous and their own intervals."""
    known = [e for e in alone if e.value is not None]
    if not known:
        return _NOTHING
    value = max(abs(e.value or 0) for e in known)
    n = max(e.n for e in known)
    low = max(max(e.low or 0, -(e.high or 0)) for e in together)
    high = max(1 if e.low is None else max(e.high or 0, -e.low) for e in known)
    return bounded(value, low, high, n)


def gap(ours: Estimate, theirs: Estimate) -> Estimate:
    """The difference of two independent shares, from their intervals (Newcombe, 1998)."""
    if ours.value is None or theirs.value is None:
        return _NOTHING
    value = ours.value - theirs.value
    if ours.low is None or ours.high is None or theirs.low is None or theirs.high is None:
        return Estimate(value, None, None, ours.n, "too few items for an interval")
    down = math.hypot(ours.value - ours.low, theirs.high - theirs.value)
    up = math.hypot(ours.high - ours.value, theirs.value - theirs.low)
    return bounded(value, value - down, value + up, ours.n, SIGNED)
