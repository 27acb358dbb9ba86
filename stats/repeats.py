"""Noise, measured by asking the same again. Arrays are [item, prompt, ask]; NaN is unread.

Two replies are alike if they lie no further apart than `near`.
"""

import numpy as np

from voirdire.stats.estimate import Floats


def _alike(asks: Floats, others: Floats, near: float = 0) -> Floats:
    """For each ask, how many of the others are like it."""
    alike = np.zeros(asks.shape)
    for other in np.moveaxis(others, -1, 0):
        alike += np.abs(asks - other[..., None]) <= near
    return alike


def _read(asks: Floats) -> Floats:
    """[item, prompt]: the readable replies, or NaN for fewer than two."""
    read = (~np.isnan(asks)).sum(axis=2)
    return np.where(read >= 2, read, np.nan)


def alike_pairs(asks: Floats, near: float = 0) -> tuple[Floats, Floats]:
    """[item, prompt]: the pairs of replies that are alike, and the pairs that were read."""
    read = (~np.isnan(asks)).sum(axis=2)
    return (_alike(asks, asks, near).sum(axis=2) - read) / 2, read * (read - 1) / 2


def modal_share(asks: Floats, near: float = 0) -> Floats:
    """For each item, the share of replies that give their prompt's commonest outcome."""
    return np.asarray((_alike(asks, asks, near).max(axis=2) / _read(asks)).mean(axis=1))


def flip_rate(asks: Floats, near: float = 0) -> Floats:
    """For each item, the chance that two replies to one prompt differ."""
    alike, pairs = alike_pairs(asks, near)
    return np.asarray(1 - (alike / np.where(pairs, pairs, np.nan)).mean(axis=1))


def excess_flips(asks: Floats) -> Floats:
    """How much more often two prompts disagree than one does with itself.

    Its expectation is half the squared distance between the prompts' outcome distributions. That is
    0 for any amount of noise, and biases of opposite sign add up in it.
    """
    across = _alike(asks[:, 0], asks[:, 1]).sum(axis=1) / _read(asks).prod(axis=1)
    return np.asarray(1 - across - flip_rate(asks))
