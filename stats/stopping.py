"""Adaptive sampling: stop drawing paths once the vote is settled."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from voirdire.stats import voting
from voirdire.stats.estimate import Floats, Ints

LEAD = 3
MOST_PATHS = 40

# From the leader's votes, the runner-up's, the paths drawn and the most allowed.
Rule = Callable[[Floats, Floats, Ints, int], np.ndarray]
K = TypeVar("K")


def lead_rule(lead: int = LEAD) -> Rule:
    """Stop when `lead` paths agree and none differs. After a disagreement, ask for one vote more.

    That margin shrinks with the square root of the paths left, as does their power to undo it.
    """

    def settled(first: Floats, second: Floats, drawn: Ints, most: int) -> np.ndarray:
        left = np.minimum((most - drawn) / max(most - lead - 1, 1), 1)
        margin = np.minimum((lead + 1) * np.sqrt(left), most - drawn + 1)
        unanimous = (second == 0) & (first >= lead - 1e-6)
        done: np.ndarray = unanimous | (first - second >= margin - 1e-6) | (drawn >= most)
        return done

    return settled


def in_votes(tally: Floats, total_weight: Floats, voters: Ints) -> Floats:
    """Weights rescaled to average 1 over the paths drawn, so that a lead means the same."""
    return tally / np.maximum(total_weight, 1e-300) * voters


@dataclass(frozen=True)
class Replay:
    """Means over random orders, one per question."""

    right: Floats
    paths: Floats
    # Of the paths drawn; 0 if no costs were given.
    cost: Floats


def replay(
    answers: Ints,
    weights: Floats,
    rules: Mapping[K, Rule],
    most: int = MOST_PATHS,
    draws: int = voting.DRAWS,
    costs: Floats | None = None,
) -> dict[K, Replay]:
    """What each rule would have done on the pool, on the same draws as the other methods."""
    results = {key: Replay(*np.zeros((3, len(answers)))) for key in rules}
    for rows, orders in voting.replays(answers, draws):
        size = orders.shape[1]
        pool = answers[rows, :size]
        # Where all paths agree, one order tells all, unless they differ in cost.
        plain = (pool == pool[:, :1]).all(axis=1) & (costs is None)
        for some, their_orders in ((rows[plain], orders[:1]), (rows[~plain], orders)):
            if not len(some):
                continue
            shown = their_orders[:, :most]
            stops = _stops(answers[some, :size], weights[some, :size], shown, rules)
            paid = None if costs is None else _running(costs[some], shown)
            for key, stop, leader in stops:
                results[key].right[some] = (leader == 0).mean(axis=1)
                results[key].paths[some] = stop[0].mean(axis=1) + 1
                if paid is not None:
                    results[key].cost[some] = np.take_along_axis(paid, stop, 0)[0].mean(axis=1)
    return results


def _running(values: np.ndarray, orders: Ints) -> np.ndarray:
    """[budget, question, draw]: the sum over the paths drawn so far."""
    return np.asarray(values[:, orders.T].swapaxes(0, 1).cumsum(axis=0))


def _stops(
    answers: Ints, weights: Floats, orders: Ints, rules: Mapping[K, Rule]
) -> Iterator[tuple[K, Ints, Ints]]:
    """For each rule, the last path that it draws in each order, and the leader then."""
    count = voting.count(answers, weights, orders)
    votes = answers >= 0
    voters = _running(votes, orders)
    total = _running(weights * votes, orders)
    first, second = (in_votes(tally, total, voters) for tally in (count.first, count.second))
    drawn = np.arange(1, orders.shape[1] + 1)[:, None, None]
    for key, rule in rules.items():
        stop = rule(first, second, drawn, orders.shape[1]).argmax(axis=0)[None]
        yield key, stop, np.take_along_axis(count.leader, stop, 0)[0]
