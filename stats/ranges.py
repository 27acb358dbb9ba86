"""Ranges of confidence, wide and narrow, and how far the outcomes in each lie from its claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voirdire.stats.estimate import FEWEST_ITEMS, Floats
from voirdire.stats.forecasts import Bin, Forecasts, bin_edges, one_bin
from voirdire.stats.looks import narrow

# A range with fewer items says little.
THIN = 20
# Wide ranges gather a rare claim. Narrow ones, and quantiles, part errors that cancel in a tenth.
_GRIDS = ((2, False), (5, False), (10, False), (20, False), (5, True), (20, True))
# The chances, over all ranges, that noise alone fails a model, and that it raises a doubt.
_FALSE_FAIL = 0.05
_FALSE_DOUBT = 0.3
# A range with this share of the rows has to rule out a far miss, not merely fail to show one.
_BULK = 0.25
# A rare event or error is also far off at this many times its stated probability, or that fraction
# of it, when the limit is the usual one. Another limit scales that allowance too.
_RARE_FACTOR = 3
_USUAL_LIMIT = 0.15
# As shares of the limit, the smallest misses that count: of errors, and of an event. Ruling out as
# small a miss of an event would take thousands of rows, so a pass is held to a larger one.
_ERROR_FLOOR = 1 / 3
_EVENT_FLOOR = 1 / 30
_EVENT_FLOOR_TO_RULE_OUT = 1 / 10


@dataclass(frozen=True)
class Sorted:
    """The positions of the ranges that are not clearly sound, the furthest off first."""

    # Well filled, and past the limit beyond noise.
    off: list[int]
    # Measured past the limit and surely not as stated, or a bulk that may be past it.
    doubtful: list[int]
    # Nothing speaks against these, but they are too thin to rule a far miss out.
    untested: list[int]


def ranges(data: Forecasts) -> list[Bin]:
    """They overlap. Each runs from its lowest confidence to its highest, and ties stay together."""
    order = np.argsort(data.confidence)
    stated = data.confidence[order]
    outcome = data.outcome[order]
    item = data.item[order]
    spans: set[tuple[int, int]] = set()
    for count, equal_mass in _GRIDS:
        inner = bin_edges(stated, equal_mass=equal_mass, bins=count)[1:-1]
        cuts = np.unique([0, *np.searchsorted(stated, inner, side="right"), len(stated)])
        spans.update(pairwise(cuts))
    return [
        one_bin(stated[a], stated[b - 1], Forecasts(stated[a:b], outcome[a:b], item[a:b]))
        for a, b in sorted(spans)
    ]


def sort_out(bins: Sequence[Bin], limit: float, *, event: bool, parts: int = 1) -> Sorted:
    """`parts` is the number of such lists that are judged together."""
    stated = np.array([b.confidence for b in bins])
    observed = np.array([b.observed.value for b in bins], float)
    items = np.array([b.observed.n for b in bins])
    worth = np.array([b.worth for b in bins])
    least, most = _allowed(stated, limit, _EVENT_FLOOR if event else _ERROR_FLOOR, event=event)
    tries = max(len(bins), 1) * parts

    low, high = _exact(observed, worth, narrow(_FALSE_FAIL / tries / 2))
    off = ((high < least) | (low > most)) & (items >= THIN)

    # A doubt only asks for more items, so looking often must not make it rarer.
    low, high = _exact(observed, worth, _FALSE_DOUBT / tries / 2)
    past = ((observed < least) & (high < stated)) | ((observed > most) & (low > stated))

    low, high = _exact(observed, worth, narrow(0.05))
    if event:
        least, most = _allowed(stated, limit, _EVENT_FLOOR_TO_RULE_OUT, event=True)
    unsettled = (low < least) | (high > most)
    rows = np.array([b.rows for b in bins])
    # A part is not held to the size of the whole.
    bulk = (rows >= _BULK * _total_rows(bins)) & (parts == 1)
    doubtful = ((past & (items >= FEWEST_ITEMS)) | (unsettled & bulk)) & ~off

    order = np.argsort(-np.abs(observed - stated) * np.sqrt(worth), kind="stable")
    return Sorted(
        off=order[off[order]].tolist(),
        doubtful=order[doubtful[order]].tolist(),
        untested=order[(unsettled & ~off & ~doubtful)[order]].tolist(),
    )


def nearest_limit(one: Bin, limit: float, *, event: bool) -> tuple[float, float]:
    """The shares that this range may show, bounded on the side that it strays to."""
    floor = _EVENT_FLOOR if event else _ERROR_FLOOR
    least, most = _allowed(np.array([one.confidence]), limit, floor, event=event)
    if (one.observed.value or 0) < one.confidence:
        return float(least[0]), np.inf
    return -np.inf, float(most[0])


def _total_rows(bins: Sequence[Bin]) -> int:
    """Of the widest ranges that do not overlap, which between them hold every row."""
    total = 0
    reached = -1.0
    for b in sorted(bins, key=lambda b: (b.low, -b.high)):
        if b.confidence > reached:
            total += b.rows
            reached = b.high
    return total


def _allowed(stated: Floats, limit: float, floor: float, *, event: bool) -> tuple[Floats, Floats]:
    """Without the `floor`, one miss where the model was certain would be infinitely far off."""
    rare = np.minimum(stated, 1 - stated) * limit / _USUAL_LIMIT
    toward_half = (rare * (_RARE_FACTOR - 1)).clip(floor * limit, limit)
    small = stated < 0.5
    if not event:  # The rare thing is an error, and only too many of them mislead.
        return stated - np.where(small, limit, toward_half), stated + limit
    away = (rare * (1 - 1 / _RARE_FACTOR)).clip(floor * limit, limit)
    return stated - np.where(small, away, toward_half), stated + np.where(small, toward_half, away)


def _exact(share: Floats, worth: Floats, risk: float) -> tuple[Floats, Floats]:
    """Clopper-Pearson bounds at an effective sample size (Korn and Graubard, 1998).

    `risk` is that of each bound.
    """
    from scipy.special import betaincinv

    hits = share * worth
    misses = (1 - share) * worth
    low = np.where(hits > 0, betaincinv(hits, misses + 1, risk), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - risk), 1.0)
    return low, high
