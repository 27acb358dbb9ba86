"""Taking position out of the answer: by averaging all rotations, or by PriDe's prior."""

import math

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.options.evidence import UNREAD, Picks
from voirdire.stats.estimate import Floats
from voirdire.stats.positions import kinds

PRIDE_SHARE = 0.05
# A letter outside the top list has a small probability, not none.
_LEAST = 1e-7


def has_probabilities(picks: Picks) -> bool:
    known = ~np.isnan(picks.probabilities[picks.slot != UNREAD, 0])
    return bool(len(known) and known.mean() >= LEAST_COVERAGE)


def by_rotation(picks: Picks) -> Floats:
    """For each item, whether the option with the most probability, or votes, is right."""
    beliefs = _beliefs(picks) if has_probabilities(picks) else _votes(picks)
    by_option = np.take_along_axis(beliefs, picks.order.argsort(axis=1), axis=1)
    return _credit(picks.by_item(by_option), picks.gold)


def by_pride(picks: Picks) -> tuple[Floats, Floats]:
    """For each item, whether PriDe is right, and its calls. Replayed if all items were rotated."""
    beliefs = _beliefs(picks)
    calls = picks.calls
    placed = np.flatnonzero(np.diff(picks.item, prepend=-1))
    # Every option visits every position, so a position's mean logprob is the letter's own pull.
    pulls = np.exp(picks.by_item(np.log(beliefs.clip(_LEAST))) / calls[:, None])
    read = picks.by_item(np.isnan(picks.probabilities[:, 0])) == 0
    corrected = beliefs[placed]
    sampled = np.zeros(len(calls), bool)
    for items, slots in kinds(picks.moves):
        rotated = items[picks.rotated[items]]
        size = math.ceil(PRIDE_SHARE * len(items))
        sample = np.random.default_rng(0).permutation(rotated)[:size]
        sampled[sample] = True
        if len(sample := sample[read[sample]]):
            pull = pulls[np.ix_(sample, slots)]
            cells = np.ix_(items, slots)
            divided = corrected[cells] / (pull / pull.sum(axis=1, keepdims=True)).mean(axis=0)
            # An option that keeps its place keeps its probability too.
            scale = corrected[cells].sum(axis=1) / divided.sum(axis=1).clip(1e-300)
            corrected[cells] = divided * scale[:, None]
    by_option = np.take_along_axis(corrected, picks.order[placed].argsort(axis=1), axis=1)
    right = np.where(sampled, by_rotation(picks), _credit(by_option, picks.gold))
    return right, np.where(sampled, calls, 1)


def _votes(picks: Picks) -> Floats:
    return np.asarray(picks.slot[:, None] == np.arange(picks.width), float)


def _beliefs(picks: Picks) -> Floats:
    return np.where(np.isnan(picks.probabilities), _votes(picks), picks.probabilities)


def _credit(weights: Floats, gold: np.ndarray) -> Floats:
    """A tie shares the credit, so that no position wins it. No answer at all earns nothing."""
    best = (weights >= weights.max(axis=1, keepdims=True) - 1e-9) & (weights > 0)
    earned = best[np.arange(len(gold)), gold] / best.sum(axis=1).clip(1)
    return np.where(gold < 0, np.nan, earned)
