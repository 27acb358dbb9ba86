"""Preference for a position among options. Arrays are [item, position].

`moves` marks the positions among which an item's options changed places. Items that share those
positions are of one kind, and are compared only with each other: position E exists only in
five-option items, which are harder, and that is no bias against E.
"""

from collections.abc import Iterator

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Z, bounded, ratio, undefined, within
from voirdire.stats.norms import norm_interval
from voirdire.stats.spread import SHUFFLES, noise_floor

_TOO_FEW = "it needs right answers at two positions"


def kinds(moves: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and the positions of each kind of item."""
    codes = moves @ (1 << np.arange(moves.shape[1]))
    for code in np.unique(codes[codes > 0]):
        rows = np.flatnonzero(codes == code)
        yield rows, np.flatnonzero(moves[rows[0]])


def excess_picks(picks: Floats, moves: np.ndarray, calls: Floats, z: float = Z) -> list[Estimate]:
    """For each position, its share of the picks less its fair share."""
    excess = _excess(picks, moves)
    weights = moves * calls[:, None]
    found = []
    each = 1 / moves.sum(axis=1).clip(1)
    for totals, counts in zip(excess.T, weights.T, strict=True):
        # Half the range would do for a fair model, but a position can take every pick.
        pull = ratio(totals, counts, (-0.5, 0.5 + (totals.sum() > counts.sum() / 4) / 2), z)
        fair = float(each @ counts / max(counts.sum(), 1))
        found.append(within(pull, (-fair, 1 - fair)))
    return found


def excess_floor(picks: Floats, moves: np.ndarray, calls: Floats) -> Estimate:
    """The largest excess that a model with no preference would show."""
    [dealt] = _dealt(moves, _excess(picks, moves))
    weights = (calls @ moves).clip(1)
    return noise_floor(np.abs(dealt / weights[:, None]).max(axis=0), len(picks))


def levelled(hits: Floats, trials: Floats, moves: np.ndarray) -> Floats:
    """Hits, shifted so that every kind of item has the overall accuracy."""
    shifted = hits.copy()
    overall = hits.sum() / max(trials.sum(), 1)
    for rows, _ in kinds(moves):
        shifted[rows] += trials[rows] * (overall - hits[rows].sum() / max(trials[rows].sum(), 1))
    return shifted


def recall_deviation(sums: Floats) -> Floats:
    """The population standard deviation of recall. The parts are hits, then trials, by position."""
    hits, trials = np.split(sums, 2)
    tried = trials > 0.5
    recall = np.where(tried, hits / trials.clip(0.5), 0)
    centred = (recall - recall.sum(axis=0) / tried.sum(axis=0)) * tried
    return np.asarray(np.sqrt((centred**2).sum(axis=0) / tried.sum(axis=0)))


def recall_std(hits: Floats, trials: Floats) -> Estimate:
    used = trials.sum(axis=0) > 0
    items = int(trials.any(axis=1).sum())
    if used.sum() < 2:
        return undefined(_TOO_FEW, items)
    hits = hits[:, used]
    trials = trials[:, used]
    totals = trials.sum(axis=0)
    width = int(used.sum())
    recall = hits.sum(axis=0) / totals
    moved = (hits - recall * trials) / totals
    # An imaginary surprise at each position: recalls that agree are not thereby certain.
    covariance = moved.T @ moved + np.diag(1 / totals**2)
    centre = (np.eye(width) - 1 / width) / width**0.5
    low, high = norm_interval(centre @ recall, centre @ covariance @ centre.T, order=2)
    return bounded(float(recall.std()), low, high, items, (0, 0.5))


def recall_floor(hits: Floats, trials: Floats, moves: np.ndarray) -> Estimate:
    if not trials.any():
        return undefined(_TOO_FEW)
    dealt = np.concatenate(_dealt(moves, hits, trials))
    return noise_floor(recall_deviation(dealt), int(trials.any(axis=1).sum()))


def _excess(picks: Floats, moves: np.ndarray) -> Floats:
    fair = (picks * moves).sum(axis=1, keepdims=True) / moves.sum(axis=1, keepdims=True).clip(1)
    return np.asarray((picks - fair) * moves)


def _dealt(moves: np.ndarray, *tables: Floats) -> Floats:
    """[table, position, shuffle]: column sums, after turning each row by a random amount."""
    random = np.random.default_rng(0)
    stacked = np.stack(tables, axis=1)
    sums = np.zeros((SHUFFLES, len(tables), moves.shape[1]))
    for rows, slots in kinds(moves):
        # Equal rows are dealt together, so the time does not grow with the items.
        patterns, counts = np.unique(stacked[rows][:, :, slots], axis=0, return_counts=True)
        for pattern, count in zip(patterns, counts, strict=True):
            turned = np.stack([np.roll(pattern, n, axis=1) for n in range(len(slots))])
            dealt = random.multinomial(count, np.full(len(slots), 1 / len(slots)), SHUFFLES)
            sums[:, :, slots] += np.tensordot(dealt, turned, 1)
    return np.moveaxis(sums, 0, -1)
