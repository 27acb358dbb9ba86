"""Maps from a stated confidence to a probability that holds, fitted on outcomes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voirdire.stats.estimate import Floats
from voirdire.stats.forecasts import Forecasts

FOLDS = 5
# Models state 0 and 1, whose log odds are infinite.
_EDGE = 1e-6
_MOST_LEVELS = 20_000


def _logit(p: Floats) -> Floats:
    p = p.clip(_EDGE, 1 - _EDGE)
    return np.log(p / (1 - p))


@dataclass(frozen=True)
class Logistic:
    """sigmoid(slope · logit(c) + intercept). Temperature scaling has no intercept."""

    slope: float
    intercept: float

    def __call__(self, confidence: ArrayLike) -> Floats:
        score = self.slope * _logit(np.asarray(confidence, float)) + self.intercept
        probability: Floats = (1 + np.tanh(score / 2)) / 2
        return probability


@dataclass(frozen=True)
class Isotonic:
    """Straight lines between points that never fall."""

    x: list[float]
    y: list[float]

    def __call__(self, confidence: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(confidence, float), self.x, self.y))


Calibrator = Logistic | Isotonic
# From the distinct confidences, their numbers of rows and of positive outcomes.
Fit = Callable[[Floats, Floats, Floats], Calibrator]


def _logistic(features: Floats, rows: Floats, hits: Floats) -> Floats:
    from scipy.optimize import minimize

    # Platt's targets stop short of 0 and 1, so that a clean split still has a finite fit.
    positives = hits.sum()
    negatives = (rows - hits).sum()
    targets = hits * (positives + 1) / (positives + 2) + (rows - hits) / (negatives + 2)

    def loss(weights: Floats) -> tuple[float, Floats]:
        score = features @ weights
        slope = features.T @ (rows * (1 + np.tanh(score / 2)) / 2 - targets)
        return (rows @ np.logaddexp(0, score) - targets @ score) / rows.sum(), slope / rows.sum()

    # A negative slope would reverse the ranking, which is no longer recalibration.
    limits = [(0.0, np.inf), (-np.inf, np.inf)][: features.shape[1]]
    return minimize(loss, np.zeros(len(limits)), jac=True, bounds=limits, tol=1e-12).x


def _temperature(levels: Floats, rows: Floats, hits: Floats) -> Logistic:
    return Logistic(float(_logistic(_logit(levels)[:, None], rows, hits)[0]), 0.0)


def _platt(levels: Floats, rows: Floats, hits: Floats) -> Logistic:
    features = np.column_stack([_logit(levels), np.ones_like(levels)])
    return Logistic(*_logistic(features, rows, hits).tolist())


def _isotonic(levels: Floats, rows: Floats, hits: Floats) -> Isotonic:
    from scipy.optimize import isotonic_regression

    fitted = isotonic_regression(hits / rows, weights=rows)
    corners = np.unique([*fitted.blocks[:-1], *(fitted.blocks[1:] - 1)])
    # No finite sample proves certainty.
    edge = 0.5 / (rows.sum() + 1)
    return Isotonic(levels[corners].tolist(), fitted.x[corners].clip(edge, 1 - edge).tolist())


METHODS: dict[str, Fit] = {"temperature": _temperature, "platt": _platt, "isotonic": _isotonic}


def fit_calibrators(data: Forecasts) -> dict[str, Calibrator]:
    levels, level = np.unique(data.confidence, return_inverse=True)
    if len(levels) > _MOST_LEVELS:  # Neighbours this close add only time.
        level = level * _MOST_LEVELS // len(levels)
        levels = np.bincount(level, data.confidence) / np.bincount(level)
    rows = np.bincount(level).astype(float)
    hits = np.bincount(level, data.outcome).astype(float)
    return {name: fit(levels, rows, hits) for name, fit in METHODS.items()}


def held_out(data: Forecasts) -> tuple[Forecasts, dict[str, Forecasts]]:
    """Half of the items: as stated, and as each method fitted on the other half maps them.

    Not cross-fitted: the folds' errors would cancel within each bin, and show an ECE near 0.
    """
    half = data.blocks(2) == 0
    scored = data.where(half)
    fits = fit_calibrators(data.where(~half))
    return scored, {name: scored.rescored(fit(scored.confidence)) for name, fit in fits.items()}


def linearly_scaled(data: Forecasts, *, cross_fit: bool) -> Forecasts:
    """The scores behind ECE-t and Brier-t: min-max scaled, first path only, then clip(t · c, 0, 1).

    The CISC paper fits t by log loss on the rows that it scores; `cross_fit` uses other rows.
    """
    spread = np.ptp(data.confidence)
    scaled = (data.confidence - data.confidence.min()) / spread if spread else np.ones(len(data))
    first = data.rescored(scaled).where(np.unique(data.item, return_index=True)[1])
    factors = np.geomspace(0.02, 20, 300)
    fold = first.blocks(FOLDS)
    losses = np.empty((len(factors), FOLDS))
    for row, factor in enumerate(factors):
        p = (factor * first.confidence).clip(_EDGE, 1 - _EDGE)
        losses[row] = np.bincount(fold, -np.log(np.where(first.outcome > 0.5, p, 1 - p)), FOLDS)
    fitted = factors[(losses.sum(axis=1, keepdims=True) - cross_fit * losses).argmin(axis=0)]
    return first.rescored((fitted[fold] * first.confidence).clip(0, 1))
