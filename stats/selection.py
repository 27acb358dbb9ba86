"""Accepting only confident answers: how many are kept, and how many of those are wrong."""

from dataclasses import dataclass

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, pooled_mean
from voirdire.stats.forecasts import Forecasts

STEPS = 20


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

    The bound is exact (Clopper-Pearson), and holds for all thresholds tried with probability
    1 − `risk`. It needs independent rows, so it takes one of each item.
    """
    from scipy.special import betaincinv

    data = data.independent
    tried = thresholds(data.confidence)
    for threshold in tried[::-1]:
        outcomes = data.outcome[data.confidence >= threshold]
        right = outcomes.sum()
        bound = betaincinv(len(outcomes) - right + 1, right, 1 - risk / len(tried)) if right else 1
        if bound <= target:
            return select(data, threshold), float(bound)
    return None
