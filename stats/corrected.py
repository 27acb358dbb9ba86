"""A rate over many judged cases, corrected by a few labels (prediction-powered inference).

Angelopoulos et al., "PPI++: Efficient Prediction-Powered Inference" (2023).
"""

import math

import numpy as np

from voirdire.stats.estimate import FEWEST_ITEMS, Estimate, Floats, Z, bounded, mean, undefined
from voirdire.stats.looks import tails


def corrected_mean(judged: Floats, labels: Floats) -> Estimate:
    """Both run from 0 to 1, a case each. `labels` is NaN outside a random sample of the cases."""
    from scipy.special import stdtrit

    known = ~np.isnan(labels)
    truth = labels[known]
    seen = judged[known]
    unseen = judged[~known]
    n = int(known.sum())
    if n < FEWEST_ITEMS:
        return undefined("it needs at least five labels", n)
    if len(unseen) < 2 or np.ptp(judged) == 0:
        return mean(truth)
    # The judge counts as far as it tracks the labels, so a useless one does no harm.
    tracks = float(np.cov(truth, seen)[0, 1] / judged.var(ddof=1))
    weight = float(np.clip(tracks / (1 + n / len(unseen)), 0, 1))
    errors = truth - weight * seen
    value = float(errors.mean() + weight * unseen.mean())
    # Imaginary errors of either sign: a judge that made none so far is not thereby faultless.
    scatter = float(((errors - errors.mean()) ** 2).sum()) + Z * Z / 2 * ((1 + weight) / 2) ** 2
    variance = scatter / (n * n) + weight**2 * float(unseen.var(ddof=1)) / len(unseen)
    half = float(stdtrit(n - 2, tails()[1])) * math.sqrt(variance)
    # As in Agresti and Coull's interval, the centre gives way toward the middle.
    centre = value + ((1 - weight) / 2 - float(errors.mean())) * Z * Z / (n + Z * Z)
    return bounded(min(max(value, 0), 1), centre - half, centre + half, len(judged))
