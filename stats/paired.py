"""A metric kept item by item, so that two runs on the same items can be compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voirdire.stats.estimate import Floats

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


def shares(
    ids: Sequence[str], totals: ArrayLike, counts: ArrayLike = 1, *, higher_is_better: bool = True
) -> Scores:
    sums = np.array(np.broadcast_arrays(np.asarray(totals, float), counts), float)
    return Scores(ids, sums, share, higher_is_better)
