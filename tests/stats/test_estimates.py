"""Statistics against independent oracles, and intervals against planted truth."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from voirdire.stats import calibration, scores
from voirdire.stats.correlation import pearson
from voirdire.stats.discrimination import auroc, wqd
from voirdire.stats.estimate import mean, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges, bin_index


def forecasts(seed, items=200, paths=1, shift=0.0, digits=6):
    random = np.random.default_rng(seed)
    chance = random.uniform(0.05, 0.75, items).repeat(paths)
    # The paths of an item share most of their luck.
    shared = random.random(items).repeat(paths)
    luck = np.where(random.random(items * paths) < 0.7, shared, random.random(items * paths))
    stated = (chance + shift).round(digits)
    return Forecasts(stated, (luck < chance).astype(float), np.arange(items).repeat(paths))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@given(st.integers(5, 300), st.floats(0, 1))
def test_a_share_has_the_agresti_coull_interval(n, share):
    right = round(n * share)
    estimate = mean([1] * right + [0] * (n - right))
    expected = proportion_confint(right, n, method="agresti_coull")
    assert (estimate.low, estimate.high) == pytest.approx(expected)


def test_repeating_each_call_does_not_narrow_an_interval():
    values = np.array([1, 0, 1, 1, 0, 1, 1, 1.0])
    once, tenfold = mean(values), pooled_mean(values.repeat(10), np.arange(8).repeat(10))
    assert (tenfold.low, tenfold.high, tenfold.n) == pytest.approx((once.low, once.high, 8))


def test_what_is_undefined_is_none_with_a_reason():
    ones, item = np.ones(9), np.arange(9)
    same = Forecasts(ones, ones, item)
    for estimate in (mean([]), auroc(same), wqd(same), pearson(ones, item * 1.0, item, ("x", "y"))):
        assert estimate.value is None
        assert estimate.reason
    assert mean([1, 0]).low is None


@pytest.mark.parametrize("seed", range(3))
def test_values_equal_scikit_learn_and_scipy(seed):
    data = forecasts(seed, paths=3, digits=2)
    y, p = data.outcome, data.confidence
    assert auroc(data).value == pytest.approx(roc_auc_score(y, p))
    assert scores.brier(data).value == pytest.approx(brier_score_loss(y, p))
    assert pearson(y, p, data.item, ("x", "y")).value == pytest.approx(stats.pearsonr(y, p)[0])
    data = forecasts(seed)
    observed, stated = calibration_curve(data.outcome, data.confidence, n_bins=10)
    sizes = np.histogram(data.confidence, np.linspace(0, 1, 11))[0]
    expected = np.average(abs(observed - stated), weights=sizes[sizes > 0])
    assert calibration.ece(data, bin_edges(p)).value == pytest.approx(expected)


def test_bins_are_closed_above_and_keep_0_and_1():
    confidence = np.array([0, 0.1, 0.11, 0.3, 0.7, 0.9, 1])
    index = bin_index(confidence, bin_edges(confidence))
    assert index.tolist() == [0, 0, 1, 2, 6, 8, 9]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), st.booleans()), min_size=1))
def test_wqd_equals_a_count_of_pairs(rows):
    wins = [
        (c > d) + (c == d) / 2
        for (q, c, right), (r, d, other) in product(rows, rows)
        if q == r and right and not other
    ]
    item, confidence, outcome = map(np.array, zip(*rows, strict=True))
    estimate = wqd(Forecasts(confidence / 4, outcome.astype(float), item))
    assert estimate.value == (pytest.approx(np.mean(wins)) if wins else None)


@pytest.mark.parametrize("shift", [0, 0.05, 0.2])
def test_the_ece_interval_covers_the_truth_with_correlated_paths(shift):
    trials = [forecasts(seed, 150, 4, shift) for seed in range(150)]
    estimates = [calibration.ece(data, bin_edges(data.confidence)) for data in trials]
    assert np.mean([covers(estimate, shift) for estimate in estimates]) >= 0.93


def test_the_noise_floor_is_what_a_calibrated_model_shows():
    trials = [forecasts(seed, 100) for seed in range(200)]
    edges = bin_edges(trials[0].confidence)
    shown = np.mean([calibration.ece(data, edges).value for data in trials])
    assert calibration.ece_floor(trials[0], edges).value == pytest.approx(shown, abs=0.008)


def test_auroc_and_correlation_intervals_cover_the_truth():
    huge = forecasts(0, 200_000, 3)
    area, r = auroc(huge).value, stats.pearsonr(huge.outcome, huge.confidence)[0]
    trials = [forecasts(seed, 50, 3) for seed in range(400)]
    assert np.mean([covers(auroc(data), area) for data in trials]) >= 0.93
    found = [pearson(data.outcome, data.confidence, data.item, ("x", "y")) for data in trials]
    assert np.mean([covers(estimate, r) for estimate in found]) >= 0.93
