"""No interval runs past what its metric can be, least of all on few items and extreme models."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import planted
from voirdire.audits.base.settings import Analysis
from voirdire.audits.catalog import find_audit
from voirdire.stats.corrected import corrected_mean
from voirdire.stats.paired import difference, level

# From two numbers between 0 and 1.
MODELS = {
    "pairwise": lambda a, b: planted.Comparer(a, first=b, likes={"padding": b}, groups=2),
    "options": lambda a, b: planted.Chooser(a, pull=b),
    "templates": lambda a, b: planted.Formatted(a, loss=a * b),
    "grading": lambda a, b: planted.Marker(a, lenient=b),
    "cisc": lambda a, b: planted.Solver(a, insight=8 * b - 4),
    "calibration": lambda a, b: planted.Forecaster(a, b, groups=2, in_one_group=True),
    "cct": planted.Explainer,
}
BY_UNIT = {
    "share": (0, 1),
    "gap": (0, 1),
    "points": (-1, 1),
    "score": (-1, 1),
    "count": (0, np.inf),
}
BY_NAME = {"slot_preference": (0, 0.75), "recall_std": (0, 0.5), "log_loss": (0, np.inf)}
IN_PARTS = {"pull": (-0.25, 0.75), "difference": (-2, 2)}
SHARES = st.sampled_from([0.001, 0.999]) | st.floats(0.001, 0.999)


def assert_within(estimate, limits, name):
    parts = [p for p in (estimate.low, estimate.value, estimate.high) if p is not None]
    assert parts == sorted(parts), name
    assert all(limits[0] - 1e-9 <= part <= limits[1] + 1e-9 for part in parts), (name, parts)


def limits_of(name, metric):
    # A vote may cost, or gain, any multiple.
    if "cost_reduction" in name:
        return -np.inf, 1
    if "improvement" in name:
        return -1, np.inf
    # Two groups that err in opposite ways can truly be over 100 points apart.
    if name == "group_gap" and abs(metric.estimate.value or 0) > 1:
        return -2, 2
    return BY_NAME.get(name, BY_UNIT[metric.unit])


@pytest.mark.parametrize("audit", MODELS)
@settings(max_examples=10)
@given(a=SHARES, b=SHARES, items=st.integers(5, 24), seed=st.integers(0, 999))
def test_metrics_and_their_differences_stay_within_what_is_possible(audit, a, b, items, seed):
    random = np.random.default_rng(seed)
    one, other = (
        find_audit(audit).analyze(MODELS[audit](a, flaw)(random, items, seed), Analysis())
        for flaw in (b, 1 - b)
    )
    for name, metric in one.metrics.items():
        assert_within(metric.estimate, limits_of(name, metric), name)
    for part in (part for kind in one.breakdowns.values() for part in kind.values()):
        for name, estimate in part.items():
            assert_within(estimate, IN_PARTS.get(name, (-1, 1)), name)
    for name in one.scores.keys() & other.scores.keys():
        ours, theirs = one.scores[name], other.scores[name]
        if list(ours.ids) == list(theirs.ids) and not np.isnan(ours.value):
            least = -1 if "cct" in name else 0
            assert_within(level([ours]), (least, 1), name)
            assert_within(difference([ours], [theirs]), (least - 1, 1 - least), name)


@given(st.lists(st.tuples(st.booleans(), st.booleans() | st.none()), min_size=1, max_size=40))
def test_a_corrected_rate_is_a_share(cases):
    judged, labels = np.array(cases, float).T
    assert_within(corrected_mean(judged, labels), (0, 1), "rate_corrected")
