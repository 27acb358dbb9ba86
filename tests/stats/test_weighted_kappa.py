import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from voirdire.stats.agreement import weighted_kappa


def graded(draw, n, scatter):
    label = draw.binomial(8, 0.7, n)
    return np.rint(label + draw.normal(0.3, scatter, n)).clip(0, 8), label * 1.0


def test_half_points_equal_scikit_learn_on_the_doubled_scale():
    said, label = graded(np.random.default_rng(0), 500, 1.5)
    theirs = cohen_kappa_score(said, label, weights="quadratic", labels=np.arange(9.0))
    assert weighted_kappa(said / 2, label / 2, np.arange(500)).value == pytest.approx(theirs)


@pytest.mark.parametrize(("n", "scatter", "copies"), [(40, 0.5, 1), (300, 2, 1), (100, 1, 5)])
def test_the_interval_covers_the_truth(n, scatter, copies):
    draw = np.random.default_rng(1)
    truth = weighted_kappa(*graded(draw, 200_000, scatter), np.arange(200_000)).value
    covered = 0
    for _ in range(400):
        rows = (np.repeat(part, copies) for part in (*graded(draw, n, scatter), np.arange(n)))
        found = weighted_kappa(*rows)
        covered += found.low <= truth <= found.high
    assert covered >= 0.93 * 400
