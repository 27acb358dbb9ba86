"""Noise, measured by asking the same again. Arrays are [item, prompt, ask]; NaN is unread."""

import numpy as np

from voirdire.stats.estimate import Floats


def _tallies(asks: Floats) -> Floats:
    """[item, prompt, outcome], NaN for a prompt with fewer than two readable replies."""
    outcomes = np.unique(asks[~np.isnan(asks)])
    counts = (asks[..., None] == (outcomes if len(outcomes) else [0])).sum(axis=2).astype(float)
    return np.where(counts.sum(axis=2, keepdims=True) >= 2, counts, np.nan)


def modal_share(asks: Floats) -> Floats:
    """For each item, the share of replies that give their prompt's commonest outcome."""
    counts = _tallies(asks)
    return np.asarray((counts.max(axis=2) / counts.sum(axis=2)).mean(axis=1))


def flip_rate(asks: Floats) -> Floats:
    """For each item, the chance that two replies to one prompt differ."""
    counts = _tallies(asks)
    n = counts.sum(axis=2)
    return np.asarray(1 - ((counts * (counts - 1)).sum(axis=2) / (n * (n - 1))).mean(axis=1))


def excess_flips(asks: Floats) -> Floats:
    """How much more often two prompts disagree than one does with itself.

    Its expectation is half the squared distance between the prompts' outcome distributions. That is
    0 for any amount of noise, and biases of opposite sign add up in it.
    """
    counts = _tallies(asks)
    first, second = (counts / counts.sum(axis=2, keepdims=True)).swapaxes(0, 1)
    return np.asarray(1 - (first * second).sum(axis=1) - flip_rate(asks))
