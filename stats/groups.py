"""Which groups are calibrated differently from the rest, corrected for the number of groups."""

import math
from dataclasses import dataclass

import numpy as np

from voirdire.stats.calibration import ece, gap_distribution
from voirdire.stats.estimate import SIGNED, Estimate, Floats, Ints, Z, bounded, pooled_mean
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.looks import widen
from voirdire.stats.norms import norm_interval, simultaneous_z, z_against_rest


@dataclass(frozen=True)
class Cohort:
    """The intervals of `ece`, `gap` and `difference` hold for all groups at once."""

    rows: int
    rate: Estimate
    confidence: Estimate
    ece: Estimate
    # Mean confidence less the mean outcome.
    gap: Estimate
    # That gap less the gap of the groups that do not stand out.
    difference: Estimate
    # How much larger its ECE surely is than theirs. This finds errors that cancel in the mean.
    excess_ece: float
    stands_out: bool
    data: Forecasts


def compare_groups(data: Forecasts, group: Ints, edges: Floats) -> list[Cohort]:
    """`group` numbers the groups from 0; there are at least two, and none is empty."""
    order = np.argsort(group, kind="stable")
    parts = [data.where(rows) for rows in np.split(order, np.cumsum(np.bincount(group))[:-1])]
    z = simultaneous_z(len(parts))
    z_apart = z_against_rest(len(parts))
    gaps = [pooled_mean(part.confidence - part.outcome, part.item, SIGNED, z) for part in parts]
    sizes = np.array([len(part) for part in parts], float)
    means, variances = np.array([_mean_and_variance(part) for part in parts]).T
    ordinary = _ordinary(means, variances, sizes, z_apart)
    spreads = [gap_distribution(part, edges) for part in parts]
    bin_gaps, covariances = (np.array(column) for column in zip(*spreads, strict=True))
    groups = []
    for index, (part, gap) in enumerate(zip(parts, gaps, strict=True)):
        weights = _others(sizes, ordinary, index)
        difference = means[index] - weights @ means
        half = widen(z_apart) * math.sqrt(variances[index] + weights**2 @ variances)
        # Only two groups that err in opposite ways can be over 100 points apart.
        limits = SIGNED if abs(difference) <= 1 else (-2, 2)
        error = ece(part, edges, z)
        _, theirs = norm_interval(weights @ bin_gaps, np.tensordot(weights**2, covariances, 1))
        groups.append(
            Cohort(
                rows=len(part),
                rate=pooled_mean(part.outcome, part.item),
                confidence=pooled_mean(part.confidence, part.item),
                ece=error,
                gap=gap,
                difference=bounded(
                    difference, difference - half, difference + half, part.items, limits
                ),
                excess_ece=(error.low or 0) - theirs,
                stands_out=not ordinary[index],
                data=part,
            )
        )
    return groups


def _mean_and_variance(part: Forecasts) -> tuple[float, float]:
    residual = part.confidence - part.outcome
    mean = float(residual.mean())
    sizes = np.bincount(part.item)
    scatter = (np.bincount(part.item, residual - mean) ** 2).sum()
    # Imaginary items, as in `ratio`: a small group that saw no surprise is not thereby certain.
    scatter += Z * Z * (sizes @ sizes / len(part)) ** 2
    return mean, float(scatter) / len(part) ** 2


def _others(sizes: Floats, ordinary: np.ndarray, index: int) -> Floats:
    """Weights that pool the ordinary groups other than this one, or else all the others."""
    others = np.arange(len(sizes)) != index
    weights: Floats = sizes * (others & ordinary if (others & ordinary).any() else others)
    return weights / float(weights.sum())


def _ordinary(means: Floats, variances: Floats, sizes: Floats, z: float) -> np.ndarray:
    """Set aside groups that stand out, one by one, or one would make all the rest look odd."""
    ordinary = np.ones(len(means), bool)
    while ordinary.sum() > 1:
        left = np.flatnonzero(ordinary)
        weights = np.array([_others(sizes, ordinary, int(index)) for index in left])
        noise = np.sqrt(variances[left] + weights**2 @ variances)
        outlying = left[np.abs(means[left] - weights @ means) > z * noise]
        if not len(outlying):
            break
        # Of two sides that differ from each other, the odd one is further from the typical group,
        # and between two groups it is the worse calibrated.
        typical = np.median(means[left]) if len(left) > 2 else 0
        ordinary[outlying[np.abs(means[outlying] - typical).argmax()]] = False
    return ordinary
