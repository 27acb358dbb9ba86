import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep

from voirdire.stats import positions
from voirdire.stats.agreement import kappa
from voirdire.stats.estimate import mean
from voirdire.stats.paired import difference, shares
from voirdire.stats.repeats import excess_flips
from voirdire.stats.spread import gap, spread, spread_floor, unsettled


@given(st.integers(0, 1000), st.integers(2, 5))
def test_kappa_equals_scikit_learn_and_its_interval_statsmodels(seed, kinds):
    random = np.random.default_rng(seed)
    label = random.integers(kinds, size=2000)
    said = np.where(random.random(2000) < 0.6, label, random.integers(kinds, size=2000))
    found = kappa(said, label, np.arange(2000))
    theirs = cohens_kappa(np.histogram2d(said, label, kinds)[0])
    assert found.value == pytest.approx(cohen_kappa_score(said, label))
    assert (found.low, found.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.003)


def test_a_gap_between_groups_is_close_to_newcombes():
    found = gap(mean([1] * 70 + [0] * 30), mean([1] * 90 + [0] * 110))
    theirs = confint_proportions_2indep(70, 100, 90, 200, method="newcomb")
    assert (found.low, found.high) == pytest.approx(theirs, abs=0.002)


@pytest.mark.parametrize(("one", "other"), [(0.5, 0.5), (0.8, 0.8), (0.9, 0.3), (0.2, 0.7)])
def test_excess_flips_is_the_squared_distance_whatever_the_noise(one, other):
    asks = np.random.default_rng(0).random((40_000, 2, 3)) < np.array([[one], [other]])
    assert excess_flips(asks * 1.0).mean() == pytest.approx((one - other) ** 2, abs=0.005)


def test_the_floors_match_what_a_fair_model_shows():
    random = np.random.default_rng(0)
    trials, moves = np.tile(np.eye(4), (100, 1)), np.ones((400, 4), bool)
    hits = trials * (random.random((400, 1)) < 0.6)
    assert positions.recall_floor(hits, trials, moves).value == pytest.approx(0.039, abs=0.003)
    tables = (random.random((300, 200, 6)) < 0.6) * 1.0
    seen = np.mean([np.ptp(table.mean(axis=0)) for table in tables])
    assert spread_floor(tables[0]).value == pytest.approx(seen, abs=0.006)
    assert np.mean([spread(table).low > 0 for table in tables[:100]]) <= 0.05


def test_a_paired_difference_equals_the_interval_of_the_differences():
    random = np.random.default_rng(0)
    ours, theirs = (random.random((2, 3, 900)) < random.random(900)) * 1.0
    ids = list(map(str, range(900)))
    found = difference([shares(ids, run) for run in ours], [shares(ids, run) for run in theirs])
    plain = mean(ours.mean(axis=0) - theirs.mean(axis=0), (-1, 1))
    assert (found.low, found.high) == pytest.approx((plain.low, plain.high), abs=0.001)


@pytest.mark.parametrize(("pairs", "noise"), [(60, 0), (200, 0), (200, 0.01), (500, 0.1)])
def test_a_gap_is_put_above_its_true_size_no_oftener_than_promised(pairs, noise):
    random = np.random.default_rng(0)
    drawn = random.choice(3, (500, pairs), p=[0.03 + noise, noise, 0.97 - 2 * noise])
    lows = [spread(np.column_stack([one == 0, one == 1]) * 1.0).low for one in drawn]
    assert np.mean(np.array(lows) > 0.03) <= 0.035


@pytest.mark.parametrize("size", [0, 0.02, 0.1])
def test_the_widest_of_several_gaps_is_put_above_its_size_no_oftener_than_promised(size):
    # Half of the conditions at the top and half at the bottom give noise the most gaps to raise.
    drawn = np.random.default_rng(0).random((300, 300, 4)) < 0.5 + size * np.array([0, 0, 1, 1])
    assert np.mean([spread(one * 1.0).low > size for one in drawn]) <= 0.06


def test_more_checks_make_a_gap_harder_to_show_but_no_smaller():
    def low(turned, checks):
        scores = np.column_stack([np.arange(200) < turned, np.zeros(200)]) * 1.0
        return spread(scores, checks=checks).low

    assert low(7, 4) == 0 < low(7, 1)
    assert low(20, 4) == low(20, 1)


def test_of_an_open_gap_the_condition_with_fewer_items_goes_first():
    scores = np.zeros((400, 3))
    scores[::25, 2] = 1
    scores[300:, 1] = np.nan
    assert unsettled(scores, scores, 0.05) == {0, 1, 2}
    scores[200:, 2] = np.nan
    assert unsettled(scores, scores, 0.05) == {2}
    assert unsettled(scores, scores, 0.2) == set()


def test_a_gap_is_shown_from_about_as_few_pairs_as_by_the_exact_sign_test():
    def low(turned):
        return spread(np.column_stack([np.arange(200) < turned, np.zeros(200)]) * 1.0, parts=4).low

    # The promise is 1 in 160, which 8 heads in a row are the first to reach.
    assert low(7) == 0 < low(8)
