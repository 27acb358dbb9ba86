from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from voirdire.stats.gate import Baseline, looks, spent, tail
from voirdire.stats.paired import difference, excess_of, level, shares, size_of
from voirdire.workflows.nightly.gate import Sequential, adding_up, verdict
from voirdire.workflows.nightly.watches import watches
from voirdire.workflows.run.subsets import Subset


@given(st.lists(st.lists(st.integers(0, 20), min_size=3, max_size=3), max_size=5))
def test_the_tail_equals_an_enumeration(columns):
    columns = [[0, 20, 3], *columns]
    sums = [sum(pick) for pick in product(*columns)]
    assert tail(np.array(columns, float).T) == pytest.approx(np.mean(np.array(sums) >= sums[0]))


def test_the_tail_of_yes_or_no_flips_is_binomial():
    values = np.eye(3)[[0] * 40 + [1] * 30].T
    assert tail(values) == pytest.approx(binom.sf(39, 70, 1 / 3), rel=1e-6)


@given(st.integers(1, 10**6), st.booleans())
def test_the_looks_end_with_all_items_and_spend_the_whole_budget(items, few):
    sizes = looks(items, few=few)
    assert sizes == sorted(set(sizes))
    assert sizes[-1] == items
    assert sum(spent(n, len(sizes)) for n in range(len(sizes))) == pytest.approx(1)


def night(before, now, budget=0.01, subsets=(), earlier=(), seed=0):
    """Weighs `now` against the runs `before`, and returns the finished test."""
    found = watches([{"a.accuracy": run} for run in before], {}, budget, {"a": subsets})
    order = list(np.random.default_rng(seed).permutation(before[0].ids))
    test = Sequential([watch.recalling(earlier) for watch in found], order, looks(len(order)))
    list(test.portions(lambda ids: {"a.accuracy": now.among(ids)}))
    return test


def scored(values):
    return shares(list(map(str, range(len(values)))), values)


def decisions(drop, budget, nights=150, items=1000):
    random = np.random.default_rng(0)
    for _ in range(nights):
        skill = random.beta(0.2, 0.05, items)
        runs = random.random((3, items)) < skill * [[1], [1], [1 - drop / 0.8]]
        *before, now = map(scored, runs)
        test = night(before, now, budget)
        yield verdict(test.watched), len(test.asked)


def test_quiet_nights_stop_early_within_the_budget_and_a_drop_is_caught():
    quiet, asked = zip(*decisions(0, 0.1), strict=True)
    assert quiet.count("regression") <= 15
    assert np.mean(asked) < 300
    assert [decision for decision, _ in decisions(0.05, 0.01)].count("regression") >= 135


@given(st.integers(2, 300), st.integers(0, 99))
def test_no_margin_widens_past_twice_its_default(items, seed):
    draws = np.random.default_rng(seed).random((2, items)) < 0.7
    [watch] = watches([{"a.any": scored(run)} for run in draws], {}, 0.01, {})
    assert 0.05 <= watch.margin <= 0.1
    assert watch.detectable <= 1


def fortnight(before, draw):
    """The statuses of 14 nights whose evidence adds up."""
    statuses, scores = [], []
    for number in range(14):
        earlier = [scores[n] for n in adding_up(statuses)]
        test = night(before, draw(), earlier=earlier, seed=number)
        statuses.append(verdict(test.watched) or "inconclusive")
        scores.append(test.scores)
    return statuses


def test_a_lasting_drop_that_single_nights_pass_is_found_and_stays_found():
    before, now = scored(np.ones(2000)), scored(np.arange(2000) % 60 > 0)
    alone = [verdict(night([before] * 2, now, seed=n).watched) for n in range(14)]
    together = fortnight([before] * 2, lambda: now)
    assert alone.count("pass") >= 11
    assert set(together[9:]) == {"regression"}


def test_a_model_that_repeats_itself_is_not_convicted_by_the_same_few_flips():
    before, now = scored(np.ones(100)), scored(np.arange(100) > 2)
    assert "regression" not in fortnight([before] * 2, lambda: now)


def test_a_baseline_that_was_a_little_lucky_is_not_held_against_every_night():
    random = np.random.default_rng(0)
    lucky = [scored(np.arange(200) >= 14), scored(np.arange(200) < 186)]  # 93%, for a true 90%
    assert fortnight(lucky, lambda: scored(random.random(200) < 0.9)).count("regression") <= 2


def test_nights_before_a_recovery_and_outages_do_not_add_up():
    assert adding_up(["pass", "regression", "incomplete", "regression"]) == [0, 1, 3]
    assert adding_up(["pass", "regression", "inconclusive", "pass", "pass"]) == [3, 4]
    assert adding_up(["pass"] * 20) == list(range(7, 20))


@given(st.integers(0, 10**6), st.floats(0.05, 0.4), st.floats(0.1, 1), st.booleans(), st.booleans())
def test_losing_the_wrong_items_never_turns_a_fail_into_a_pass(seed, drop, lost, failed, rare):
    random = np.random.default_rng(seed)
    first, second, right = random.random((3, 400)) < random.beta(0.9, 0.1, 400)
    small = np.arange(400) < 40
    right &= ~((small | (not rare)) & (random.random(400) < drop))
    subsets = [Subset("class", "rare", frozenset(map(str, range(40))), rare=True)]
    before, now = [scored(first), scored(second)], scored(right)
    kept = right | (random.random(400) > lost)
    # A failed call takes its item away; a refusal may leave it there, uncounted.
    hiding = now.on(list(np.array(now.ids)[kept])) if failed else shares(now.ids, right, kept)
    honest, hidden = (verdict(night(before, n, subsets=subsets).watched) for n in (now, hiding))
    assert (honest, hidden) != ("regression", "pass")


def test_lost_items_count_against_a_metric_that_is_no_share():
    errors = size_of(scored(np.zeros(400)))
    assert verdict(night([errors] * 2, errors).watched) == "pass"
    assert verdict(night([errors] * 2, errors.on(errors.ids[60:])).watched) is None


def test_a_model_that_always_lost_some_items_still_passes():
    random, whole = np.random.default_rng(0), scored(np.ones(1000))
    *before, now = (whole.among(np.array(whole.ids)[random.random(1000) > 0.07]) for _ in range(3))
    assert verdict(night(before, now).watched) == "pass"


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=5, max_size=9))
def test_the_interval_of_a_lean_stays_within_what_is_possible(pairs):
    ours, theirs = (size_of(scored(side), 0.5) for side in zip(*pairs, strict=True))
    gap = difference([ours], [theirs], z=3)
    assert -0.5 <= gap.low <= gap.high <= 0.5
    assert 0 <= level([ours]).low <= level([ours]).high <= 0.5


def test_drift_between_nights_keeps_to_the_budget_though_the_baseline_repeats_itself():
    random = np.random.default_rng(0)

    def alarms():
        before, now = ((np.arange(64) % 2) != (random.random((2, 64)) < 0.2)) * 1.0
        return Baseline([scored(before)] * 2).change(scored(now)).is_rarer(0.02)

    assert np.mean([alarms() for _ in range(1500)]) <= 0.02


@pytest.mark.parametrize(
    ("before", "now", "decision"),
    [(-0.1, -0.4, "pass"), (-0.4, -0.1, "pass"), (-0.4, 0, "pass"), (-0.4, 0.15, "regression")],
)
def test_a_one_sided_score_worsens_only_above_zero(before, now, decision):
    def run(mean):
        return excess_of(scored(np.sign(mean) * (np.arange(1000) % 100 < 100 * abs(mean))))

    assert verdict(night([run(before)] * 2, run(now)).watched) == decision
    assert difference([run(now)], [run(before)]).value == pytest.approx(max(now, 0))
