from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from voirdire.audits.nightly.gate import Sequential, watches
from voirdire.stats.gate import looks, spent, tail
from voirdire.stats.paired import shares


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


def decisions(drop, budget, nights=150, items=1000):
    random, ids = np.random.default_rng(0), list(map(str, range(items)))
    for _ in range(nights):
        skill = random.beta(0.2, 0.05, items)
        *before, now = (random.random((3, items)) < skill * [[1], [1], [1 - drop / 0.8]]) * 1.0
        [watch] = watches([{"a.accuracy": shares(ids, run)} for run in before], {}, budget).values()
        test = Sequential([watch], looks(items))
        list(test.portions(lambda n, now=now: {"a.accuracy": shares(ids[:n], now[:n])}))
        yield watch.decision, test.asked


def test_quiet_nights_stop_early_within_the_budget_and_a_drop_is_caught():
    quiet, asked = zip(*decisions(0, 0.1), strict=True)
    assert quiet.count("regression") <= 15
    assert np.mean(asked) < 300
    assert [decision for decision, _ in decisions(0.05, 0.01)].count("regression") >= 135
