"""Whether right answers get more confidence than wrong ones. A tie counts half."""

import math

import numpy as np

from voirdire.stats.estimate import FEWEST_ITEMS, Estimate, Floats, Z, bounded, ratio, undefined
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.looks import widen


def _wins(scores: Floats, others: Floats) -> Floats:
    """For each score, how many of the others it beats."""
    ranked = np.sort(others)
    return (np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")) / 2


def auroc(data: Forecasts) -> Estimate:
    """With DeLong's variance over items (Obuchowski, 1997), turned into a Wilson interval."""
    right = data.outcome > 0.5
    if right.all() or not right.any():
        return undefined("it needs both outcomes", data.items)
    high = data.confidence[right]
    low = data.confidence[~right]
    above = _wins(high, low) / len(low)
    below = 1 - _wins(low, high) / len(high)
    area = float(above.mean())
    influence = np.zeros(len(data))
    influence[right] = (above - area) / len(high)
    influence[~right] = (below - area) / len(low)
    rarer = min(int((np.bincount(data.item[side]) > 0).sum()) for side in (right, ~right))
    if rarer < FEWEST_ITEMS:
        return Estimate(area, None, None, data.items, "too few items of one outcome")
    variance = float((np.bincount(data.item, influence) ** 2).sum()) * rarer / (rarer - 2)
    # One imaginary item on the wrong side, or a perfect ranking would seem certain.
    variance += (max(area, 1 - area) / (rarer + 1)) ** 2 / 2
    size = area * (1 - area) / variance if 0 < area < 1 else 0.0
    size = max(size, rarer)
    z = widen(Z)
    centre = (area + z * z / (2 * size)) / (1 + z * z / size)
    half = z * math.sqrt(area * (1 - area) / size + (z / size / 2) ** 2) / (1 + z * z / size)
    return bounded(area, centre - half, centre + half, data.items)


def wqd(data: Forecasts) -> Estimate:
    """Within-question discrimination: AUROC over pairs of paths of one question, pooled."""
    wins, pairs = wqd_counts(data, int(data.item.max(initial=-1)) + 1)
    if not pairs.any():
        return undefined("no question has both a right and a wrong path")
    return ratio(wins, pairs)


def wqd_counts(data: Forecasts, questions: int) -> tuple[Floats, Floats]:
    """For each question, the pairs that its right paths win, and all its right-wrong pairs."""
    right = data.outcome > 0.5
    rights, wrongs = (np.bincount(data.item[side], minlength=questions) for side in (right, ~right))
    # Sorted by question and then by confidence, one search serves every question.
    rank = np.unique(data.confidence, return_inverse=True)[1]
    key = (data.item * len(data) + rank).astype(float)
    earlier = (np.cumsum(wrongs) - wrongs)[data.item[right]]
    wins = np.bincount(data.item[right], _wins(key[right], key[~right]) - earlier, questions)
    return wins.astype(float), (rights * wrongs).astype(float)
