"""Intervals that are looked at again and again."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from voirdire.stats.estimate import Z, mean
from voirdire.stats.looks import GROWTH, pocock, sizes, widened


@pytest.mark.parametrize(("z", "looks"), [(Z, 2), (Z, 6), (2.8, 4)])
def test_the_bound_leaves_the_risk_of_one_look(z, looks):
    steps = np.arange(looks)
    alike = GROWTH ** (-np.abs(steps[:, None] - steps) / 2)
    inside = multivariate_normal(cov=alike, seed=0).cdf(np.full(looks, pocock(z, looks)))
    assert 1 - inside == pytest.approx(norm.sf(z), rel=0.02)


@given(st.integers(1, 500), st.integers(0, 50_000))
def test_looks_grow_steadily_to_the_largest_size(first, most):
    found = sizes(first, most)
    assert (found[0], found[-1]) == (first if most >= GROWTH * first else most, most)
    assert all(a < b <= GROWTH * (a + 1) + 1 for a, b in pairwise(found))


@pytest.mark.parametrize("truth", [0.05, 0.5])
def test_an_interval_holds_at_every_look_only_when_widened(truth):
    steps = sizes(60, 1200)
    draws = np.random.default_rng(1).random((500, 1200)) < truth

    def missed():
        return np.mean(
            [any(not (e := mean(row[:n])).low <= truth <= e.high for n in steps) for row in draws]
        )

    assert missed() > 0.12
    with widened(len(steps)):
        assert missed() < 0.065
