from dataclasses import replace

import choix
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from voirdire.stats.bradley_terry import Games, Strengths
from voirdire.stats.looks import widened
from voirdire.stats.pairing import Pairing
from voirdire.stats.standings import Standings
from voirdire.stats.win_rates import corrected_rate, win_rates, without_extra


def round_robin(strengths, questions, seed=0, slot=0.0):
    strengths = np.array(strengths, float)
    count = len(strengths)
    question, first, second = np.nonzero(np.tile(1 - np.eye(count), (questions, 1, 1)))
    chance = expit(strengths[first] - strengths[second] + slot)
    score = np.random.default_rng(seed).random(len(chance)) < chance
    return Games(count, first, second, score * 1.0, question)


def thinned(games, seed=1):
    return games.take(np.random.default_rng(seed).random(len(games.score)) < 0.5)


@settings(max_examples=15, deadline=None)
@given(st.lists(st.floats(-1, 1), min_size=2, max_size=7), st.integers(0, 999))
def test_strengths_equal_choix(strengths, seed):
    games = thinned(round_robin(strengths, 80, seed))
    rows = zip(games.first, games.second, games.score, strict=True)
    theirs = choix.ilsr_pairwise(games.systems, [(a, b) if won else (b, a) for a, b, won in rows])
    assert Strengths(games).values[:-1] == pytest.approx(theirs, abs=1e-6)


def test_errors_are_clustered_by_question_as_in_statsmodels():
    once = round_robin([0, 0.5, 1], 400)
    games = once.take(np.tile(np.arange(len(once.score)), 3))
    design = (np.eye(3)[games.first] - np.eye(3)[games.second])[:, 1:]
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": games.question}}
    theirs = sm.GLM(games.score, design, sm.families.Binomial()).fit(**clustered)
    fit = Strengths(games)
    assert [fit.error(fit.contrast(n, 0)) for n in (1, 2)] == pytest.approx(theirs.bse, rel=0.01)


def test_a_win_rate_is_the_share_won_where_all_met_equally_often():
    games = round_robin([0, 0.3, 1, 2], 50)
    shares = games.won.sum(axis=1) / games.played.sum(axis=1)
    assert [rate.value for rate in win_rates(Strengths(games))] == pytest.approx(shares)


def test_meeting_one_rival_more_often_does_not_move_a_win_rate():
    strengths = np.array([0, 1, 2, 2.1])
    games = round_robin(strengths, 3000)
    games = games.take((games.question < 300) | (games.first + games.second == 5))
    truth = (expit(strengths[:, None] - strengths).sum(axis=1) - 0.5) / 3
    assert [r.value for r in win_rates(Strengths(games))] == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize(("questions", "lead"), [(3, "chance"), (12, "clear")])
def test_an_unbeaten_system_leads_only_on_enough_questions(questions, lead):
    standings = Standings(round_robin([60, 30, 0], questions))
    assert (standings.order, standings.neighbours[0, 1]) == ([0, 1, 2], lead)
    assert [rate.value for rate in win_rates(standings.fit)] == [1, 0.5, 0]
    assert np.isfinite(standings.fit.values).all()


def test_equal_systems_are_seldom_separated():
    leads = (Standings(round_robin([0] * 3, 40, seed)).neighbours for seed in range(60))
    assert sum("clear" in found.values() for found in leads) <= 3


def test_a_lead_that_the_first_slot_explains_is_not_clear():
    games = round_robin([0, 0], 600, slot=1.5)
    standings = Standings(games.take((games.first == 0) == (games.question % 5 > 0)))
    assert standings.neighbours == {(0, 1): "position"}


def test_a_lead_that_lost_verdicts_could_overturn_is_not_clear():
    games = round_robin([0, 0], 400)
    lost = ((games.first == 1) == (games.score == 1)) & (games.question % 2 == 0)
    standings = Standings(replace(games, score=np.where(lost, np.nan, games.score)))
    assert standings.neighbours == {(0, 1): "lost"}


def test_a_planted_liking_for_length_is_taken_out():
    games = round_robin([0, 0], 2000)
    random = np.random.default_rng(2)
    longer = np.tanh(random.normal(1 - 2 * games.first))
    games = replace(games, score=(random.random(len(longer)) < expit(2 * longer)) * 1.0)
    assert win_rates(Strengths(games))[0].low > 0.65
    level = without_extra(Strengths(games, longer))[0]
    assert level.low < 0.5 < level.high


def test_labels_correct_a_judge_that_favours_one_system():
    truth = round_robin([0, 0], 1000)
    swayed = truth.question % 3 == 0
    games = replace(truth, score=np.where(swayed, truth.first == 0, truth.score))
    labels = np.where(truth.question % 5 == 0, truth.score, np.nan)
    rate = win_rates(Strengths(games))[0]
    corrected = corrected_rate(games, labels, 0, rate)
    assert corrected.low < 0.5 < corrected.high < rate.low


@settings(max_examples=10, deadline=None)
@given(st.integers(8, 10), st.integers(4, 120), st.floats(0, 1), st.integers(1, 3))
def test_many_systems_take_at_most_half_a_round_robin(systems, questions, gap, stride):
    games = round_robin(gap * np.arange(systems), questions)
    pairing = Pairing(systems, questions)
    depths = dict.fromkeys(pairing.pairs, pairing.first)
    for _ in pairing.looks:
        reach = [
            depths[min(pair), max(pair)] for pair in zip(games.first, games.second, strict=True)
        ]
        standings = Standings(games.take(games.question < reach))
        with widened(len(pairing.looks)):
            before, depths = depths, pairing.advance(depths, standings, stride)
    assert depths == before
    assert 2 * sum(depths.values()) <= len(depths) * questions
