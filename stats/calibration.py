"""Calibration errors: how far stated confidence is from what happens."""

import math

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Z, bounded, undefined
from voirdire.stats.forecasts import BINS, Forecasts, bin_edges, bin_index
from voirdire.stats.norms import norm_interval

NO_DATA = undefined("no confidence could be read")

_FLOOR_DRAWS = 2000
_GRID = 1000
_COARSE = 40


def gap_distribution(data: Forecasts, edges: Floats) -> tuple[Floats, Floats]:
    """Each bin's share of the signed error, and the covariance of those shares over items."""
    from scipy.sparse import csr_array

    index = bin_index(data.confidence, edges)
    bins = len(edges) - 1
    sizes = np.bincount(data.item).astype(float)
    sums = csr_array((data.confidence - data.outcome, (data.item, index)), (len(sizes), bins))
    gaps = sums.sum(axis=0) / len(data)
    cross = np.outer(sums.T @ sizes, gaps)
    scatter = (sums.T @ sums).toarray() - cross - cross.T + sizes @ sizes * np.outer(gaps, gaps)
    # Two imaginary items with a full error: a bin that saw no surprise may still hold some.
    shares = np.bincount(index, minlength=bins) / len(data)
    scatter += np.diag(2 * shares * (sizes @ sizes / len(data)) ** 2)
    return gaps, scatter / len(data) ** 2


def ece(data: Forecasts, edges: Floats, z: float = Z) -> Estimate:
    if not len(data):
        return NO_DATA
    gaps, covariance = gap_distribution(data, edges)
    return bounded(np.abs(gaps).sum(), *norm_interval(gaps, covariance, z=z), data.items)


def ece_sums(data: Forecasts) -> Floats:
    """[part, item] for `ece_of`: the signed error in each equal-width bin, and the rows."""
    item = np.unique(data.item, return_inverse=True)[1]
    sums = np.zeros((BINS + 1, data.items))
    index = bin_index(data.confidence, bin_edges(data.confidence))
    np.add.at(sums, (index, item), data.confidence - data.outcome)
    sums[-1] = np.bincount(item)
    return sums


def ece_of(sums: Floats) -> Floats:
    return np.asarray(np.abs(sums[:-1]).sum(axis=0) / sums[-1])


def ece_floor(data: Forecasts, edges: Floats) -> Estimate:
    """The ECE that a perfectly calibrated model would show, and its central 95% range.

    Outcomes are redrawn from the confidences, one row per item, since an item's rows move together.
    """
    if not len(data):
        return NO_DATA
    confidence = data.independent.confidence
    index = bin_index(confidence, edges)
    random = np.random.default_rng(0)
    errors = np.zeros(_FLOOR_DRAWS)
    for b in np.unique(index):
        stated = confidence[index == b]
        if len(stated) <= 200:
            right = (random.random((_FLOOR_DRAWS, len(stated))) < stated).sum(axis=1)
        else:  # Within a bin the confidences are close enough to share one binomial.
            right = random.binomial(len(stated), stated.mean(), _FLOOR_DRAWS)
        errors += np.abs(right - stated.sum()) / len(confidence)
    low, high = np.quantile(errors, [0.025, 0.975])
    return bounded(errors.mean(), low, high, len(confidence))


def debiased_error(data: Forecasts, edges: Floats) -> Estimate:
    """The L2 calibration error less its noise (Kumar et al., 2019). Not the quantity of `ece`."""
    if not len(data):
        return NO_DATA
    index = bin_index(data.confidence, edges)
    gaps, covariance = gap_distribution(data, edges)
    shares = np.bincount(index, minlength=len(gaps)) / len(data)
    used = np.flatnonzero(shares)
    squared = 0.0
    for b in used:
        outcome = data.outcome[index == b]
        item = data.item[index == b]
        # With a row an item this is the paper's y(1 - y) / (n - 1). One item shows only noise.
        if (items := np.count_nonzero(np.bincount(item))) > 1:
            scatter = (np.bincount(item, outcome - outcome.mean()) ** 2).sum()
            variance = scatter / len(outcome) ** 2 * items / (items - 1)
            squared += shares[b] * ((gaps[b] / shares[b]) ** 2 - variance)
    scale = shares[used] ** -0.5
    scaled = covariance[np.ix_(used, used)] * np.outer(scale, scale)
    low, high = norm_interval(gaps[used] * scale, scaled, order=2)
    return bounded(math.sqrt(max(0, squared)), low, high, data.items)


def smooth_ece(data: Forecasts) -> Estimate:
    """Residuals smoothed at the bandwidth that equals the error (Błasiok and Nakkiran, 2023)."""
    from scipy.ndimage import gaussian_filter1d

    if not len(data):
        return NO_DATA

    def smooth(cells: Floats, width: float) -> Floats:
        smoothed: Floats = gaussian_filter1d(cells, width * len(cells), axis=0, mode="reflect")
        return smoothed

    index = bin_index(data.confidence, bin_edges(data.confidence, bins=_GRID))
    residuals = np.bincount(index, data.confidence - data.outcome, _GRID) / len(data)
    narrow = 1 / _GRID
    wide = 1.0
    for _ in range(14):
        width = (narrow + wide) / 2
        error = float(np.abs(smooth(residuals, width)).sum())
        narrow, wide = (width, wide) if error > width else (narrow, width)
    # A coarser grid serves for the noise, which the kernel spreads over many cells anyway.
    gaps, covariance = gap_distribution(data, bin_edges(data.confidence, bins=_COARSE))
    kernel = smooth(np.eye(_COARSE), width)
    low, high = norm_interval(kernel @ gaps, kernel @ covariance @ kernel.T)
    shift = error - float(np.abs(kernel @ gaps).sum())
    return bounded(error, low + shift, high + shift, data.items)


def without_floor(error: float, floor: float) -> float:
    """A best guess at the true ECE, for planning how many items would decide a check."""
    return math.sqrt(max(0.0, error**2 - floor**2))
