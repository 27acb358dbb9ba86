import numpy as np
import pytest

from voirdire.stats import savings, stopping, voting


@pytest.mark.parametrize(
    ("first", "second", "settled"),
    [(2, 0, False), (3, 0, True), (4, 1, False), (5, 1, True), (19, 17, True), (20, 20, True)],
)
def test_the_default_rule(first, second, settled):
    counts = (np.array(float(first)), np.array(float(second)), np.array(first + second))
    assert stopping.lead_rule()(*counts, 40) == settled


def test_a_replay_equals_drawing_one_path_at_a_time():
    random = np.random.default_rng(0)
    answers = random.choice([0, 0, 1, 2, -1], (6, 12))
    answers[0] = 0
    weights, rule = random.uniform(0.05, 1, answers.shape), stopping.lead_rule(2)
    found = stopping.replay(answers, weights, {"rule": rule}, most=10, draws=24)["rule"]
    [(_, orders)] = voting.replays(answers, 24)
    for row in range(6):
        ends = []
        for order in orders:
            totals, voters = {}, 0
            for drawn, path in enumerate(order[:10], 1):
                if (answer := answers[row, path]) >= 0:
                    totals[answer] = totals.get(answer, 0) + weights[row, path]
                    voters += 1
                votes = [w / sum(totals.values()) * voters for w in totals.values()]
                if rule(*map(np.array, sorted([*votes, 0, 0])[:-3:-1]), np.array(drawn), 10):
                    break
            ends.append((max(totals, key=totals.get) == 0, drawn))
        assert (found.right[row], found.paths[row]) == pytest.approx(np.mean(ends, axis=0))


@pytest.mark.parametrize(
    ("ours", "saving", "low", "high"),
    [
        (0.7, 1 - 3 / 5, 1 - 3 / 4, 1 - 3 / 5),
        (0.601, 1 - 3 / 4, 0, 1 - 3 / 4),
        (0.6, 0, 0, 0),
        (0.45, 1 - 3 / 1, -2, -2),
        (0.9, 1 - 3 / 7, 1 - 3 / 6, None),
    ],
)
def test_cost_reduction_follows_its_definition(ours, saving, low, high):
    majority = np.tile([0.5, 0.5, 0.6, 0.65, 0.7, 0.72], (20, 1))
    comparison = savings.compare(np.full((20, 6), ours), majority, budget=3)
    found = comparison.saving()
    assert (found.value, found.low, found.high) == pytest.approx((saving, low, high))
    assert comparison.improvement().value == pytest.approx(ours / 0.6 - 1)
    assert comparison.saving(extra=0.5).value == pytest.approx(1 - 1.5 * (1 - saving))


def test_the_max_and_tie_rules():
    answers, confidence = np.array([[1, 1, 0], [1, 0, -1]]), np.array([[0.5, 0.5, 0.9]] * 2)
    assert voting.weighted_curve(answers, confidence, add=False)[0, -1] == 1
    assert voting.weighted_curve(answers, confidence)[0, -1] == 0
    weights = np.array([[0.1, 0.1, 1], [0.1, 1, 1]])
    assert voting.tie_break_curve(answers, weights)[:, -1].tolist() == [0, 1]
