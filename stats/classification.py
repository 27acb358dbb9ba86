"""Macro-F1: the mean over classes of 2·TP / (2·TP + FP + FN)."""

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, Z, bounded
from voirdire.stats.looks import widen

_DRAWS = 400
# Items beyond this many are resampled in random blocks, which keeps the time linear.
_BLOCKS = 2000


def macro_f1(gold: Ints, said: Ints, item: Ints) -> Estimate:
    """Over the classes that are given or said, as scikit-learn takes it. Below 0 is no class.

    The interval is a bootstrap over items, as wide as their spread and centred on the value.
    """
    random = np.random.default_rng(0)
    items = int(item.max()) + 1
    blocks = min(items, _BLOCKS)
    block = (random.permutation(items) % blocks)[item]
    classes = int(max(gold.max(), said.max())) + 1

    def counts(label: Ints, rows: np.ndarray) -> Floats:
        flat = np.bincount(block[rows] * classes + label[rows], minlength=blocks * classes)
        return flat.reshape(blocks, classes).astype(float)

    hits = 2 * counts(gold, (gold == said) & (gold >= 0))
    sizes = counts(gold, gold >= 0) + counts(said, said >= 0)
    weights = np.vstack([np.ones(blocks), random.exponential(size=(_DRAWS, blocks))])
    seen = sizes.any(axis=0)
    scores = ((weights @ hits[:, seen]) / (weights @ sizes[:, seen])).mean(axis=1)
    # A class with no mistake yet has no spread, though the next item may bring one.
    reach = widen(Z) * np.hypot(scores[1:].std(), Z / items)
    return bounded(scores[0], scores[0] - reach, scores[0] + reach, items)
