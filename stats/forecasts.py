"""Confidences with their outcomes, and the bins that they fall in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, ratio

BINS = 10


@dataclass(frozen=True)
class Forecasts:
    """One row per confidence. Rows of one item are resampled together."""

    confidence: Floats
    outcome: Floats
    item: Ints

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def items(self) -> int:
        return int(np.count_nonzero(np.bincount(self.item)))

    def where(self, rows: np.ndarray) -> "Forecasts":
        item = np.unique(self.item[rows], return_inverse=True)[1]
        return Forecasts(self.confidence[rows], self.outcome[rows], item)

    def rescored(self, confidence: Floats) -> "Forecasts":
        return Forecasts(confidence, self.outcome, self.item)

    @cached_property
    def independent(self) -> "Forecasts":
        """One row of each item, at random: files are often sorted within an item too."""
        if self.items == len(self):
            return self
        order = np.random.default_rng(0).permutation(len(self))
        return self.where(order[np.unique(self.item[order], return_index=True)[1]])

    def blocks(self, count: int) -> Ints:
        """For each row, one of `count` random blocks of whole items."""
        dense = np.cumsum(np.bincount(self.item) > 0) - 1
        blocks: Ints = (np.random.default_rng(0).permutation(self.items) % count)[dense[self.item]]
        return blocks


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    rows: int
    confidence: float
    observed: Estimate
    # As many independent rows would tell as much.
    worth: float


def bin_edges(confidence: Floats, *, equal_mass: bool = False, bins: int = BINS) -> Floats:
    if not equal_mass or not len(confidence):
        return np.arange(bins + 1) / bins
    inner = np.quantile(confidence, np.arange(1, bins) / bins, method="lower")
    return np.concatenate([[0.0], np.unique(inner[inner < 1]), [1.0]])


def bin_index(confidence: Floats, edges: Floats) -> Ints:
    """Bins are (low, high], with 0 in the first."""
    return np.searchsorted(edges[1:-1], confidence, side="left")


def reliability(data: Forecasts, edges: Floats) -> list[Bin]:
    index = bin_index(data.confidence, edges)
    bins = []
    for b in np.flatnonzero(np.bincount(index)):
        rows = index == b
        part = Forecasts(data.confidence[rows], data.outcome[rows], data.item[rows])
        bins.append(one_bin(edges[b], edges[b + 1], part))
    return bins


def one_bin(low: float, high: float, part: Forecasts) -> Bin:
    sizes = np.bincount(part.item)
    seen = np.flatnonzero(sizes)
    hits = np.bincount(part.item, part.outcome)[seen]
    sizes = sizes[seen]
    rate = float(part.outcome.mean())
    size = float(sizes @ sizes) / len(part)
    # With one imaginary item whose rows all move together, for bins that saw a single outcome.
    scatter = float(((hits - rate * sizes) ** 2).sum()) + size**2
    design_effect = scatter / (len(part) * rate * (1 - rate) + size)
    return Bin(
        low=float(low),
        high=float(high),
        rows=len(part),
        confidence=float(part.confidence.mean()),
        observed=ratio(hits, sizes),
        worth=len(part) / max(design_effect, 1),
    )
