"""Proper scores: Brier with its decomposition, and log loss."""

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Z, bounded, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_index
from voirdire.stats.looks import widen

# As in scikit-learn: a certainty that turns out wrong costs about 36, not infinity.
_EPSILON = float(np.finfo(float).eps)
_BLOCKS = 400
_DRAWS = 1000


def brier(data: Forecasts) -> Estimate:
    return pooled_mean((data.confidence - data.outcome) ** 2, data.item)


def log_loss(data: Forecasts) -> Estimate:
    chance = np.where(data.outcome > 0.5, data.confidence, 1 - data.confidence)
    losses = -np.log(chance.clip(_EPSILON))
    # A loss has no limit, so the interval allows for a surprise as large as any seen, or 1 in 100.
    return pooled_mean(losses, data.item, (0, float(losses.max(initial=np.log(100)))))


def brier_parts(data: Forecasts, edges: Floats) -> dict[str, Estimate]:
    """brier = reliability − resolution + uncertainty + variance − 2 · covariance, exactly.

    The last two are within bins. Intervals come from a bootstrap over blocks of items.
    """
    bins = len(edges) - 1
    blocks = min(_BLOCKS, data.items)
    cell = data.blocks(blocks) * bins + bin_index(data.confidence, edges)
    p = data.confidence
    y = data.outcome
    moments = (np.ones_like(p), p, y, p * p, p * y)
    sums = np.stack([np.bincount(cell, m, blocks * bins).reshape(blocks, bins) for m in moments])
    weights = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS)
    measured = _parts(sums.sum(axis=1))
    resampled = _parts((weights @ sums).astype(float))
    estimates = {}
    for name in measured:
        value = float(measured[name])
        # Squares gain from noise. The bootstrap shows by how much.
        bias = float(resampled[name].mean() - value)
        unseen = (0.1 if "within" in name else 1) / data.items
        half = widen(Z) * float(resampled[name].std()) + unseen
        low, high = value - half - max(bias, 0), value + half - min(bias, 0)
        # All but the first are variances or covariances of shares, which a quarter bounds.
        limits = (-0.25 if "covariance" in name else 0, 1 if name == "reliability" else 0.25)
        estimates[name] = bounded(max(value, limits[0]), low, high, data.items, limits)
    return estimates


def _parts(sums: Floats) -> dict[str, Floats]:
    n, p, y, pp, py = sums
    total = n.sum(axis=-1)
    size = n.clip(1)
    rate = y.sum(axis=-1) / total
    return {
        "reliability": ((p - y) ** 2 / size).sum(axis=-1) / total,
        "resolution": (y * y / size).sum(axis=-1) / total - rate**2,
        "uncertainty": rate * (1 - rate),
        "within_variance": (pp - p * p / size).sum(axis=-1) / total,
        "within_covariance": (py - p * y / size).sum(axis=-1) / total,
    }
