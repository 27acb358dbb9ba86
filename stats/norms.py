"""An interval for the size of a noisy vector, which every calibration error is."""

from statistics import NormalDist

import numpy as np

from voirdire.stats.estimate import Floats, Z
from voirdire.stats.looks import widen

_DRAWS = 4000


def simultaneous_z(comparisons: int) -> float:
    """The z at which this many intervals all hold with 95% probability (Bonferroni)."""
    return NormalDist().inv_cdf(1 - 0.025 / comparisons)


def z_against_rest(*splits: int) -> float:
    """For each part of each split against the rest. Between two parts there is one comparison."""
    return simultaneous_z(sum(parts if parts > 2 else 1 for parts in splits) or 1)


def norm_interval(
    gaps: Floats, covariance: Floats, order: int = 1, z: float = Z
) -> tuple[float, float]:
    """Bounds for ‖gaps‖. Noise adds to a norm, and most of all where the true gaps are near 0.

    Each bound takes the true gaps that are least favourable to it. For the lower, the measured
    ones shrunk toward 0. For the upper, an error that lies along the noise.
    """
    noise = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(gaps)), covariance, _DRAWS, method="eigh", check_valid="ignore"
    )
    z = widen(z)
    total = float(np.linalg.norm(gaps, order))
    errors = np.sqrt(np.diag(covariance).clip(0))

    def excess(truth: Floats, share: float) -> float:
        added = np.linalg.norm(truth + noise, order, axis=1) - np.linalg.norm(truth, order)
        middle, tail = np.quantile(added, [0.5, share])
        return float(middle + (tail - middle) * z / Z)

    shrunk = np.sign(gaps) * np.maximum(0, np.abs(gaps) - (1.5 + order / 2) * errors)
    shapes = [errors, np.where(gaps < 0, -errors, errors)]
    if order == 2 and total > 0:
        shapes.append(gaps)
    directions = [shape / np.linalg.norm(shape, order) for shape in shapes]
    high = 1.0
    for _ in range(5):  # From above, so that stopping early only widens the interval.
        high = max(total, total - min(excess(high * way, 0.025) for way in directions))
    # A norm that came out luckily small still cannot rule out an error the size of the noise.
    least = z * float(np.sum(errors**2)) ** 0.5
    return total - excess(shrunk, 0.975), max(high, least)
