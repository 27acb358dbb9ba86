from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.gallery import cisc as gallery
from voirdire.audits.base.settings import Analysis
from voirdire.audits.cisc.analysis import analyze
from voirdire.stats import stopping

solver = gallery.solver
rng = np.random.default_rng


def audited(pool):
    return analyze(pool, Analysis())


def finding(result, name):
    return next(f for f in result.findings if f.name == name)


def statuses(result):
    return {check.status for check in result.checks}


@pytest.mark.parametrize("twins", gallery.TWINS, ids=lambda twins: twins.name)
def test_a_flawed_model_is_not_cleared_and_its_twin_is(twins):
    assert statuses(twins.flawed(rng(0))) != {"pass"}
    assert statuses(twins.sound(rng(0))) == {"pass"}


def test_five_paths_are_enough_to_advise_weighting_at_the_papers_wqd():
    result = audited(solver(rng(0), 0.62))
    assert finding(result, "weighting").advice.startswith("Weight the votes")
    assert result.files["ask.json"]["vote_temperature"]


def test_plain_majority_is_advised_only_where_a_gain_is_ruled_out():
    large, small = audited(solver(rng(0), 0.5, 4000)), audited(solver(rng(0), 0.62, 60))
    assert "Use plain majority" in finding(large, "weighting").advice
    assert small.facts["weighting_advice"] == "undecided"
    assert "questions would decide" in finding(small, "weighting").advice
    assert "majority" not in finding(small, "weighting").advice


def test_a_saving_has_no_upper_bound_where_majority_runs_out_of_paths():
    saving = audited(solver(rng(0), 0.85)).metrics["cost_reduction"].estimate
    assert (saving.value, saving.low, saving.high) == (0.5, pytest.approx(0.4), None)
    assert "more than 5 paths" in saving.reason


def test_stopping_is_not_said_to_save_more_than_it_can():
    pool = solver(rng(0), questions=30)
    metrics = audited(replace(pool, answers=pool.answers * 0)).metrics
    assert metrics["paths_adaptive"].estimate.low == 3
    assert metrics["stopping_saving"].estimate.high == pytest.approx(0.4)


def test_questions_that_got_no_reply_could_overturn_a_pass():
    pool = solver(rng(0), 0.52, 3000)
    assert statuses(audited(pool)) == {"pass"}
    assert statuses(audited(replace(pool, planned=3330 * 5))) == {"inconclusive"}


def test_a_replay_charges_each_path_its_own_cost():
    answers, costs = np.zeros((2, 4), int), np.array([[1.0, 1, 1, 5], [10, 10, 10, 10]])
    found = stopping.replay(answers, np.ones((2, 4)), {0: stopping.lead_rule(2)}, costs=costs)[0]
    assert found.cost.tolist() == [4, 20]


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(0.25, 0.4), st.floats(0.01, 0.3), st.floats(0.1, 0.8))
def test_neither_noise_nor_refusing_its_errors_clears_a_failed_model(seed, wqd, lost, noise):
    pool = solver(rng(seed), wqd)
    assert "fail" in statuses(audited(pool))
    worse = (
        gallery.unanswered(pool, lost),
        gallery.unrated(pool, lost),
        gallery.noisy(pool, noise, rng(seed + 1)),
    )
    assert all(statuses(audited(one)) != {"pass"} for one in worse)
