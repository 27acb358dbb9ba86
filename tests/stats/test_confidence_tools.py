"""Smooth and debiased errors, scores, recalibration, thresholds and groups."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from voirdire.stats import calibration, scores, selection
from voirdire.stats.forecasts import Forecasts, bin_edges, bin_index
from voirdire.stats.groups import compare_groups
from voirdire.stats.recalibration import fit_calibrators, held_out, linearly_scaled

EDGES = np.arange(11) / 10


def forecasts(seed, n, truth=lambda p: p):
    random = np.random.default_rng(seed)
    stated = random.beta(2, 1.2, n)
    return Forecasts(stated, (random.random(n) < truth(stated)) * 1.0, np.arange(n))


@pytest.mark.parametrize("truth", [lambda p: p, lambda p: p**2, lambda p: 0.3 + 0.4 * p])
def test_smooth_ece_equals_relplot(truth):
    import relplot

    data = forecasts(0, 2000, truth)
    expected = relplot.smECE(data.confidence, data.outcome)
    assert calibration.smooth_ece(data).value == pytest.approx(expected, abs=0.002)


def test_the_debiased_error_follows_its_formula():
    data = forecasts(1, 3000, lambda p: p**1.5)
    total = 0
    for b in range(10):
        rows = (data.confidence > b / 10) & (data.confidence <= (b + 1) / 10)
        p, y, n = data.confidence[rows].mean(), data.outcome[rows].mean(), rows.sum()
        total += n / len(data) * ((p - y) ** 2 - y * (1 - y) / (n - 1))
    assert calibration.debiased_error(data, EDGES).value == pytest.approx(total**0.5)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40))
def test_the_parts_of_brier_add_up(rows):
    confidence, outcome = (np.array(column, float) for column in zip(*rows, strict=True))
    data = Forecasts(confidence, outcome, np.arange(len(rows)))
    parts = [part.value for part in scores.brier_parts(data, EDGES).values()]
    assert np.dot(parts, [1, -1, 1, 1, -2]) == pytest.approx(scores.brier(data).value, abs=1e-9)


def test_log_loss_equals_scikit_learn_even_on_a_wrong_certainty():
    data = Forecasts(np.array([1, 0.2, 0.7, 0]), np.array([0.0, 0, 1, 0]), np.arange(4))
    assert scores.log_loss(data).value == pytest.approx(log_loss(data.outcome, data.confidence))


def test_equal_mass_bins_hold_equal_numbers_and_keep_ties_together():
    confidence = forecasts(0, 1000).confidence
    assert set(np.bincount(bin_index(confidence, bin_edges(confidence, equal_mass=True)))) == {100}
    tied = np.array([0.9] * 50 + [1.0] * 50)
    assert np.bincount(bin_index(tied, bin_edges(tied, equal_mass=True))).tolist() == [50, 50]


def test_calibrators_equal_scikit_learn_and_recover_a_planted_temperature():
    data = forecasts(2, 15_000, lambda p: expit(logit(p) / 2))
    fits = fit_calibrators(data)
    assert fits["temperature"].slope == pytest.approx(0.5, abs=0.03)
    platt = LogisticRegression(C=1e9).fit(logit(data.confidence)[:, None], data.outcome)
    expected = (platt.coef_[0, 0], platt.intercept_[0])
    assert (fits["platt"].slope, fits["platt"].intercept) == pytest.approx(expected, abs=0.005)
    grid = np.linspace(0.05, 0.95, 50)
    isotonic = IsotonicRegression().fit(data.confidence, data.outcome)
    assert fits["isotonic"](grid) == pytest.approx(isotonic.predict(grid), abs=1e-4)


def test_no_row_is_recalibrated_by_its_own_outcome():
    data = forecasts(3, 60)
    outcome = np.where(data.blocks(2) == 0, 1 - data.outcome, data.outcome)
    (scored, before), (flipped, after) = map(
        held_out, (data, Forecasts(data.confidence, outcome, data.item))
    )
    assert (scored.outcome != flipped.outcome).all()
    assert all((before[name].confidence == after[name].confidence).all() for name in before)


def test_an_error_of_exactly_0_still_has_an_interval():
    data = Forecasts(np.full(100, 0.5), np.arange(100) % 2 * 1.0, np.arange(100))
    assert calibration.ece(data, EDGES).high > 0.09


def test_linear_rescaling_finds_a_planted_factor_from_first_paths_only():
    data = forecasts(4, 20_000, lambda p: 0.6 * p)
    paired = Forecasts(data.confidence, data.outcome, data.item // 2)
    scaled = linearly_scaled(paired, cross_fit=False)
    assert scaled.confidence == pytest.approx(0.6 * data.confidence[::2], abs=0.02)


def test_the_threshold_keeps_its_guarantee():
    grid = np.linspace(0, 1, 2001)
    density = stats.beta.pdf(grid, 2, 1.2)
    broken = found = 0
    for seed in range(300):
        if result := selection.guaranteed(forecasts(seed, 1500), target=0.15):
            kept = grid >= result[0].threshold
            broken += np.average(1 - grid[kept], weights=density[kept]) > 0.15
            found += 1
    assert found > 250
    assert broken <= 0.05 * 300


def test_the_bound_is_exact_and_ties_are_not_split():
    confidence = np.array([0.9] * 200 + [0.5] * 100)
    outcome = np.array([1.0] * 196 + [0] * 54 + [1] * 50)
    data = Forecasts(confidence, outcome, np.arange(300))
    chosen, bound = selection.guaranteed(data, target=0.1)
    assert (chosen.threshold, chosen.coverage.value) == (0.9, pytest.approx(2 / 3))
    exact = stats.binomtest(4, 200, alternative="less").proportion_ci(1 - 0.05)
    assert bound == pytest.approx(exact.high)
    assert selection.guaranteed(data, target=0.02) is None


def test_equal_groups_seldom_stand_out_however_many_there_are():
    def alarm(seed):
        data = forecasts(seed, 1200, lambda p: p**2)
        return any(g.stands_out for g in compare_groups(data, data.item % 12, EDGES))

    assert sum(map(alarm, range(60))) <= 4


def test_two_groups_make_one_comparison():
    data = forecasts(0, 20_000)
    residual = data.confidence - data.outcome
    welch = stats.ttest_ind(residual[::2], residual[1::2], equal_var=False).confidence_interval()
    ours = compare_groups(data, data.item % 2, EDGES)[0].difference
    assert (ours.low, ours.high) == pytest.approx(tuple(welch), abs=1e-4)
