"""How far stated confidence is from the share of right answers."""

import math
from dataclasses import dataclass

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, bounded, pooled_mean, undefined

BINS = 10
_DRAWS = 4000


@dataclass(frozen=True)
class Forecasts:
    """One row per confidence. Rows of one item are resampled together."""

    confidence: Floats
    outcome: Floats
    item: Ints

    def __len__(self) -> int:
        return len(self.item)

    @property
    def items(self) -> int:
        return int(np.count_nonzero(np.bincount(self.item)))

    def where(self, rows: np.ndarray) -> "Forecasts":
        item = np.unique(self.item[rows], return_inverse=True)[1]
        return Forecasts(self.confidence[rows], self.outcome[rows], item)


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    rows: int
    confidence: float
    observed: Estimate


def bin_edges(confidence: Floats, *, equal_mass: bool = False, bins: int = BINS) -> Floats:
    if not equal_mass:
        return np.arange(bins + 1) / bins
    inner = np.quantile(confidence, np.arange(1, bins) / bins, method="lower")
    return np.concatenate([[0.0], np.unique(inner[inner < 1]), [1.0]])


def bin_index(confidence: Floats, edges: Floats) -> Ints:
    """Bins are (low, high], with 0 in the first."""
    return np.searchsorted(edges[1:-1], confidence, side="left")


def reliability(data: Forecasts, edges: Floats) -> list[Bin]:
    index = bin_index(data.confidence, edges)
    bins = []
    for b in np.flatnonzero(np.bincount(index)):
        rows = index == b
        observed = pooled_mean(data.outcome[rows], data.item[rows])
        stated = float(data.confidence[rows].mean())
        bins.append(Bin(float(edges[b]), float(edges[b + 1]), int(rows.sum()), stated, observed))
    return bins


def gap_distribution(data: Forecasts, edges: Floats) -> tuple[Floats, Floats]:
    """Each bin's share of the signed error, and the covariance of those shares over items."""
    from scipy.sparse import csr_array

    index, bins = bin_index(data.confidence, edges), len(edges) - 1
    sizes = np.bincount(data.item).astype(float)
    sums = csr_array((data.confidence - data.outcome, (data.item, index)), (len(sizes), bins))
    gaps = sums.sum(axis=0) / len(data)
    cross = np.outer(sums.T @ sizes, gaps)
    scatter = (sums.T @ sums).toarray() - cross - cross.T + sizes @ sizes * np.outer(gaps, gaps)
    # Two imaginary items with a full error: a bin that saw no surprise may still hold some.
    shares = np.bincount(index, minlength=bins) / len(data)
    scatter += np.diag(2 * shares * (sizes @ sizes / len(data)) ** 2)
    return gaps, scatter / len(data) ** 2


def norm_interval(gaps: Floats, covariance: Floats, level: float = 0.95) -> tuple[float, float]:
    """Bounds for Σ|gap|. Noise adds to that sum, and most of all where a true gap is near 0.

    Each bound takes the true gaps that are least favourable to it. For the lower, the measured
    ones shrunk toward 0. For the upper, an error spread over the bins in proportion to their noise.
    """
    noise = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(gaps)), covariance, _DRAWS, method="eigh", check_valid="ignore"
    )
    total, tail, errors = float(np.abs(gaps).sum()), (1 - level) / 2, np.sqrt(np.diag(covariance))

    def excess(truth: Floats, share: float) -> float:
        return float(np.quantile(np.abs(truth + noise).sum(axis=1) - np.abs(truth).sum(), share))

    shrunk = np.sign(gaps) * np.maximum(0, np.abs(gaps) - 2 * errors)
    spreads = [errors / errors.sum(), np.where(gaps < 0, -errors, errors) / errors.sum()]
    high = 1.0
    for _ in range(5):  # From above, so that stopping early only widens the interval.
        high = max(total, total - min(excess(high * spread, tail) for spread in spreads))
    return total - excess(shrunk, 1 - tail), high


def ece(data: Forecasts, edges: Floats, level: float = 0.95) -> Estimate:
    if not len(data):
        return undefined("no confidence could be read")
    gaps, covariance = gap_distribution(data, edges)
    return bounded(np.abs(gaps).sum(), *norm_interval(gaps, covariance, level), data.items)


def ece_floor(data: Forecasts, edges: Floats) -> Estimate:
    """The ECE that a perfectly calibrated model would show, and its central 95% range.

    Outcomes are redrawn from the confidences, one row per item, since an item's rows move together.
    """
    if not len(data):
        return undefined("no confidence could be read")
    confidence = data.confidence[np.unique(data.item, return_index=True)[1]]
    index, random = bin_index(confidence, edges), np.random.default_rng(0)
    errors = np.zeros(_DRAWS)
    for b in np.unique(index):
        stated = confidence[index == b]
        if len(stated) <= 200:
            right = (random.random((_DRAWS, len(stated))) < stated).sum(axis=1)
        else:  # Within a bin the confidences are close enough to share one binomial.
            right = random.binomial(len(stated), stated.mean(), _DRAWS)
        errors += np.abs(right - stated.sum()) / len(confidence)
    low, high = np.quantile(errors, [0.025, 0.975])
    return bounded(errors.mean(), low, high, len(confidence))


def without_floor(error: float, floor: float) -> float:
    """A best guess at the true ECE, for planning how many items would decide a check."""
    return math.sqrt(max(0.0, error**2 - floor**2))


def brier(data: Forecasts) -> Estimate:
    return pooled_mean((data.confidence - data.outcome) ** 2, data.item)
