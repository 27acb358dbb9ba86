"""How far a judge agrees with labels, beyond what chance would give.

Rows come in items. Each variance is taken after adding imaginary items, half that agree and half
that do not.
"""

import math

import numpy as np

from voirdire.stats.estimate import SIGNED, Estimate, Floats, Ints, Z, bounded, undefined
from voirdire.stats.looks import widen
from voirdire.stats.paired import evaluate, gradient


def kappa(said: Floats, label: Floats, item: Ints) -> Estimate:
    """Cohen's kappa. Each distinct value is a class."""
    if lacking := _lacking(label, item):
        return lacking
    classes, coded = np.unique([said, label], return_inverse=True)
    kinds = len(classes)
    cell = coded.reshape(2, -1).T @ np.array([kinds, 1])
    sizes = np.bincount(item)
    size = sizes @ sizes / sizes.sum()
    table = np.bincount(cell, minlength=kinds**2).reshape(kinds, kinds).astype(float)
    same = np.eye(kinds)
    z = widen(Z)
    extra = z * z / 2 * (same / kinds + (1 - same) / (kinds * kinds - kinds))
    centre, slope = _kappa(table + extra * size)
    variance = (np.bincount(item, slope.take(cell)) ** 2).sum()
    half = z * math.sqrt(variance + (extra * (slope * size) ** 2).sum())
    return bounded(_kappa(table)[0], centre - half, centre + half, len(np.unique(item)), SIGNED)


def _kappa(table: Floats) -> tuple[float, Floats]:
    """The value, and how far one more row in each cell would move it."""
    shares = table / table.sum()
    said = shares.sum(axis=1)
    label = shares.sum(axis=0)
    missed = 1 - np.trace(shares)
    by_chance = 1 - said @ label
    slope = (np.eye(len(table)) * by_chance - (label[:, None] + said) * missed) / by_chance**2
    return float(1 - missed / by_chance), (slope - (shares * slope).sum()) / table.sum()


def weighted_kappa(said: Floats, label: Floats, item: Ints) -> Estimate:
    """Kappa with squared distances as weights (Cohen, 1968). The values need not be whole."""
    if lacking := _lacking(label, item):
        return lacking
    # In standard units, the imaginary items lie one deviation from the mean label.
    rows = kappa_moments(*((values - label.mean()) / label.std() for values in (said, label)))
    corners = kappa_moments(np.array([-1.0, 1, -1, 1]), np.array([-1.0, 1, 1, -1]))
    sizes = np.bincount(item)
    size = sizes @ sizes / sizes.sum()
    z = widen(Z)
    padded = rows.sum(axis=1) + z * z / 4 * size * corners.sum(axis=1)
    slope = gradient(weighted_from_moments, padded)
    variance = (np.bincount(item, slope @ rows) ** 2).sum()
    half = z * math.sqrt(variance + z * z / 4 * ((size * slope @ corners) ** 2).sum())
    value = evaluate(weighted_from_moments, rows.sum(axis=1))
    centre = evaluate(weighted_from_moments, padded)
    return bounded(value, centre - half, centre + half, len(np.unique(item)), SIGNED)


def kappa_moments(said: Floats, label: Floats) -> Floats:
    return np.stack([np.ones(len(said)), said, label, said * label, said**2 + label**2])


def weighted_from_moments(sums: Floats) -> Floats:
    said, label, product, squares = sums[1:] / sums[0]
    return np.asarray(2 * (product - said * label) / (squares - 2 * said * label))


def _lacking(label: Floats, item: Ints) -> Estimate | None:
    if not len(item):
        return undefined("no verdict has a label")
    return None if np.ptp(label) else undefined("the labels never vary", len(np.unique(item)))
