"""Accepting only confident answers: how many are kept, and how many of those are wrong."""

from dataclasses import dataclass

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, pooled_mean
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.looks import narrow

STEPS = 20
# The shares accepted at which a search begins.
_STARTS = (0.1, 0.3, 0.6)


@dataclass(frozen=True)
class Selection:
    """What accepting confidence ≥ `threshold` gives."""

    threshold: float
    coverage: Estimate
    error: Estimate


def thresholds(confidence: Floats) -> Floats:
    """Those that keep about 5%, 10%, ... 100%, highest first. Tied scores are never split."""
    return np.unique(np.quantile(confidence, np.arange(STEPS) / STEPS, method="lower"))[::-1]


def select(data: Forecasts, threshold: float) -> Selection:
    kept = data.confidence >= threshold
    error = pooled_mean(1 - data.outcome[kept], data.item[kept])
    return Selection(float(threshold), pooled_mean(kept, data.item), error)


def guaranteed(
    data: Forecasts, target: float, risk: float = 0.05
) -> tuple[Selection, float] | None:
    """The lowest threshold whose error is at most `target`, and the bound on that error.

    The bound is exact (Clopper-Pearson), and needs independent rows, so it takes one of each item.
    From each of a few starts the threshold is lowered until a bound fails. The starts share `risk`,
    so all that passed hold at once (fixed-sequence testing; Angelopoulos et al., 2021).
    """
    from scipy.special import betaincinv

    risk = narrow(risk)
    data = data.independent
    tried = thresholds(data.confidence)
    kept = [data.outcome[data.confidence >= threshold] for threshold in tried]
    # A start has enough rows to pass, if all of them are right.
    fewest = np.log(risk / len(_STARTS)) / np.log1p(-target)
    sizes = [min(max(share * len(data), fewest), len(data)) for share in _STARTS]
    starts = {next(n for n, rows in enumerate(kept) if len(rows) >= size) for size in sizes}
    passed: dict[int, float] = {}
    for start in starts:
        for step, rows in enumerate(kept[start:], start):
            right = rows.sum()
            bound = betaincinv(len(rows) - right + 1, right, 1 - risk / len(starts)) if right else 1
            if bound > target:
                break
            passed[step] = float(bound)
    return (select(data, tried[max(passed)]), passed[max(passed)]) if passed else None
