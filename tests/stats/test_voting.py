import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from voirdire.stats import voting


def by_hand(answers, weights):
    totals = {}
    for answer, weight in zip(answers, weights, strict=True):
        if answer >= 0:
            totals[answer] = totals.get(answer, 0) + weight
    # `max` keeps the first of equals, and a dict keeps the order of arrival.
    return max(totals, key=lambda answer: round(totals[answer], 10), default=voting.NO_ANSWER)


PATHS = st.lists(
    st.tuples(st.integers(-1, 3), st.sampled_from([0, 0.3, 0.5, 1])), min_size=1, max_size=9
)


@given(PATHS, st.sampled_from([math.inf, 1, 0.2]))
def test_a_vote_equals_one_counted_by_hand(paths, temperature):
    answers, confidence = (np.array([column]) for column in zip(*paths, strict=True))
    weights = voting.softmax_weights(confidence.astype(float), temperature)
    winner = voting.whole_pool(answers, weights).leader[-1, 0, 0]
    assert winner == by_hand(answers[0], softmax(confidence[0] / temperature))


def test_accuracy_at_each_budget_equals_the_mean_over_all_orders():
    answers = np.array([[0, 1, 1, -1, 0, 2], [1, 0, 0, -2, -2, -2]])
    weights = np.array([[1, 0.3, 0.8, 1, 0.4, 0.9], [1, 0.2, 0.9, 0, 0, 0]])
    curve = voting.weighted_curve(answers, weights, draws=20_000)
    for row, size in enumerate((6, 3)):
        for budget in range(1, 7):
            picks = [list(order[:budget]) for order in permutations(range(size))]
            exact = np.mean([by_hand(answers[row, p], weights[row, p]) == 0 for p in picks])
            assert curve[row, budget - 1] == pytest.approx(exact, abs=0.015)


def test_a_path_with_no_rating_votes_with_a_neutral_weight():
    assert voting.neutral(np.array([[0.2, np.nan, 0.8]]))[0, 1] == pytest.approx(0.5)
    assert voting.softmax_weights(np.full((1, 2), np.nan), 0.1).tolist() == [[1, 1]]


def pool(signal, seed=0):
    random = np.random.default_rng(seed)
    answers = random.choice(3, (400, 8), p=[0.5, 0.3, 0.2])
    return answers, (random.random(answers.shape) + signal * (answers == 0)) / (1 + signal)


def test_useless_confidence_falls_back_to_majority_and_useful_confidence_does_not():
    assert np.mean([voting.cross_fit(*pool(0, seed))[1] >= 1 for seed in range(10)]) >= 0.9
    assert voting.cross_fit(*pool(0.6))[1] <= 0.5


def test_no_question_is_scored_with_a_temperature_tuned_on_it():
    answers, confidence = pool(0.1)
    before = voting.cross_fit(answers[:10], confidence[:10])[0]
    for row in range(10):
        changed = confidence[:10].copy()
        changed[row] = answers[row] == 0
        assert voting.cross_fit(answers[:10], changed)[0][row] == before[row]
