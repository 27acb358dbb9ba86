"""Majority and confidence-weighted votes over a pool of paths, at every budget.

A pool is a table with a row per question. In `answers`, 0 is the right answer, other natural
numbers are wrong ones, NO_ANSWER uses budget without voting, and ABSENT pads short rows.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from voirdire.stats.estimate import Floats, Ints

NO_ANSWER = -1
ABSENT = -2
DRAWS = 500
# Infinity is plain majority voting. It comes first, so that it wins a tie.
TEMPERATURES = (math.inf, 2.0, 1.0, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)
# Where none was tuned.
USUAL_TEMPERATURE = 0.2
FOLDS = 5
_TUNING_DRAWS = 24
_CELLS = 40_000  # Questions × draws at a time: small enough to stay in the CPU's cache.

# From answers, weights and orders: the leader at each [budget, question, draw].
Leaders = Callable[[Ints, Floats, Ints], Ints]


@dataclass(frozen=True)
class Count:
    """The state of a vote after each path: arrays of [budget, question, draw]."""

    leader: Ints
    first: Floats
    second: Floats


def neutral(confidence: Floats) -> Floats:
    """A missing confidence takes the mean of its question's others, so it still votes."""
    known = ~np.isnan(confidence)
    count = known.sum(axis=1, keepdims=True)
    typical = np.where(count, np.nansum(confidence, axis=1, keepdims=True), 0.5) / count.clip(1)
    return np.where(known, confidence, typical)


def softmax_weights(confidence: Floats, temperature: float | Floats) -> Floats:
    """softmax(c / T), scaled so that each question's largest weight is 1."""
    filled = neutral(confidence)
    lowered = filled - filled.max(axis=1, keepdims=True)
    weights: Floats = np.exp(np.maximum(lowered / np.reshape(temperature, (-1, 1)), -700))
    return weights


def count(answers: Ints, weights: Floats, orders: Ints, *, add: bool = True) -> Count:
    """Replay each question's vote in each order. Without `add`, an answer scores its best path."""
    questions = len(answers)
    (draws, size) = orders.shape
    shape = (questions, draws)
    kinds = int(answers.max(initial=0)) + 2  # The last takes the paths without an answer.
    base = np.arange(questions * draws).reshape(shape) * kinds
    codes = np.where(answers < 0, kinds - 1, answers)
    weights = np.where(answers < 0, 0.0, np.maximum(weights, 1e-300))
    tally = np.zeros(base.size * kinds)
    bonus = np.zeros(base.size * kinds)
    result = Count(np.empty((size, *shape), np.intp), *np.empty((2, size, *shape)))
    leader = np.full(shape, NO_ANSWER)
    first = np.zeros(shape)
    second = np.zeros(shape)
    for step in range(size):
        answer = codes[:, orders[:, step]]
        cell = base + answer
        # A bonus too small to matter otherwise gives an exact tie to the earliest answer.
        bonus[cell] = earliness = np.maximum(bonus[cell], 1 + (size - step) * 1e-13)
        weight = weights[:, orders[:, step]]
        tally[cell] = total = tally[cell] + weight if add else np.maximum(tally[cell], weight)
        score = total * earliness
        second = np.where(answer == leader, second, np.maximum(second, np.minimum(score, first)))
        leader = np.where(score > first, answer, leader)
        first = np.maximum(first, score)
        result.leader[step] = leader
        result.first[step] = first
        result.second[step] = second
    return result


def replays(answers: Ints, draws: int) -> Iterator[tuple[Ints, Ints]]:
    """Batches of questions of one pool size, each with the random orders of its paths.

    The orders depend on the size alone, so every method sees the same draws.
    """
    sizes = (answers != ABSENT).sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        # Every rotation of each shuffle, so that each path is drawn first equally often.
        shuffles = np.random.default_rng(int(size)).random((-(-draws // size), size)).argsort()
        orders = np.vstack([np.roll(shuffles, shift, axis=1) for shift in range(size)])
        step = max(1, _CELLS // len(orders))
        for start in range(0, len(rows), step):
            yield rows[start : start + step], orders


def _curve(
    answers: Ints, weights: Floats, leaders: Leaders, draws: int, upto: int | None
) -> Floats:
    curve = np.zeros(answers[:, :upto].shape)
    for rows, orders in replays(answers, draws):
        size = orders.shape[1]
        orders = orders[:, :upto]
        pool = answers[rows, :size]
        steps = orders.shape[1]
        # Where all paths are right, or none is, no order and no weight matters.
        curve[rows[(pool == 0).all(axis=1)]] = 1
        mixed = rows[(pool == 0).any(axis=1) & (pool != 0).any(axis=1)]
        if len(mixed):
            won = leaders(answers[mixed, :size], weights[mixed, :size], orders) == 0
            curve[mixed, :steps] = won.mean(axis=2).T
            curve[mixed, steps:] = curve[mixed, steps - 1 : steps]
    return curve


def weighted_curve(
    answers: Ints, weights: Floats, draws: int = DRAWS, upto: int | None = None, *, add: bool = True
) -> Floats:
    """[question, budget]: how often the vote is right. It is level past a question's last path."""
    return _curve(answers, weights, lambda a, w, o: count(a, w, o, add=add).leader, draws, upto)


def tie_break_curve(answers: Ints, weights: Floats, upto: int | None = None) -> Floats:
    """Majority voting, unless the top two counts are equal; then the weighted vote."""

    def leaders(pool: Ints, weight: Floats, orders: Ints) -> Ints:
        plain = count(pool, np.ones(pool.shape), orders)
        tied = plain.first - plain.second < 0.5
        return np.where(tied, count(pool, weight, orders).leader, plain.leader)

    return _curve(answers, weights, leaders, DRAWS, upto)


def whole_pool(answers: Ints, weights: Floats) -> Count:
    """Each question's vote over its paths, in the order in which they were sampled."""
    return count(answers, weights, np.arange(answers.shape[1])[None])


def cross_fit(answers: Ints, confidence: Floats) -> tuple[Floats, float]:
    """A temperature for each question, tuned on other questions, and one tuned on them all."""
    scores = np.stack(
        [
            weighted_curve(answers, softmax_weights(confidence, t), _TUNING_DRAWS).mean(axis=1)
            for t in TEMPERATURES
        ]
    )
    gains = scores - scores[0]
    fold = np.random.default_rng(0).permutation(len(answers)) % FOLDS
    tuned = np.array([_best_temperature(gains[:, fold != k]) for k in range(FOLDS)])
    return tuned[fold], _best_temperature(gains)


def _best_temperature(gains: Floats) -> float:
    """The best gain less one standard error: weighting must earn its place against majority."""
    if gains.shape[1] < 2:
        return math.inf
    cautious = gains.mean(axis=1) - gains.std(axis=1, ddof=1) / math.sqrt(gains.shape[1])
    return TEMPERATURES[int(cautious.round(12).argmax())]
