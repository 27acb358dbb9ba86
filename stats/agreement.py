"""How far a judge agrees with labels, beyond what chance would give."""

import math

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, Z, bounded, undefined
from voirdire.stats.paired import evaluate, gradient


def _kappa(cells: Floats) -> Floats:
    kinds = math.isqrt(len(cells))
    table = cells.reshape(kinds, kinds, *cells.shape[1:]) / cells.sum(axis=0)
    chance = (table.sum(axis=0) * table.sum(axis=1)).sum(axis=0)
    return np.asarray((np.trace(table) - chance) / (1 - chance))


def kappa(said: Ints, label: Ints, item: Ints) -> Estimate:
    """Cohen's kappa over rows that come in items; the classes are any whole numbers.

    The variance is taken after adding imaginary items, half that agree and half that do not.
    """
    if not len(item):
        return undefined("no verdict has a label")
    classes, coded = np.unique([said, label], return_inverse=True)
    kinds, item = len(classes), np.unique(item, return_inverse=True)[1]
    cell, sizes = coded.reshape(2, -1).T @ np.array([kinds, 1]), np.bincount(item)
    if len(np.unique(label)) < 2:
        return undefined("the labels never vary", len(sizes))
    total, size = np.bincount(cell, minlength=kinds**2).astype(float), sizes @ sizes / sizes.sum()
    same = np.eye(kinds).ravel()
    extra = Z * Z / 2 * (same / kinds + (1 - same) / (kinds * kinds - kinds))
    padded = total + extra * size
    slope = gradient(_kappa, padded)
    half = Z * math.sqrt(
        (np.bincount(item, slope.take(cell.astype(int))) ** 2).sum() + extra @ (slope * size) ** 2
    )
    centre = evaluate(_kappa, padded)
    return bounded(evaluate(_kappa, total), centre - half, centre + half, len(sizes), (-1, 1))
