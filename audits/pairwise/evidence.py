"""Verdicts as arrays, whether they were asked for here or recorded elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voirdire.audits.base.measures import Rows
from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Counts
from voirdire.audits.probes.evidence import FIXED, Bundle, Effects, Pace
from voirdire.reading.verdicts import Slot
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item

# The strands that take the starter suite's pairs of one kind further than the rest.
EQUAL = "basic calls if equal"
UNEQUAL = "basic calls unless equal"
FIRST_SLOT: dict[Slot | None, float] = {"first": 1.0, "tie": 0.5, "second": 0.0, None: np.nan}
A_WINS: dict[str | None, float] = {"a": 1.0, "tie": 0.5, "b": 0.0, None: np.nan}


@dataclass(frozen=True)
class Verdicts:
    """A row for each pair. NaN is a reply that was lost. A recorded file may have one order."""

    items: Sequence[Item]
    # [pair, order]: 1 for the first slot, 0 for the second, 0.5 for a tie.
    first: Floats
    replies: Sequence[Sequence[str]]
    # Numbers the question that each pair belongs to. Its pairs are resampled together.
    item: Ints
    counts: Counts
    planned: int
    # [pair, order]: the probability of the first slot, with half that of a tie.
    chance: Floats
    # Its prompts are the orders, and it is coded as `first`.
    repeats: Repeats
    probes: dict[str, Effects] = field(default_factory=dict)
    # By id, the verdicts on the probed answer against itself, coded as `first`.
    mirrored: Mapping[str, Sequence[float]] = field(default_factory=dict)
    mirrored_in: Sequence[Bundle] = ()
    # [pair, order], coded as `first`: pairs beyond the rows, whose mix they would skew.
    further_equal: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    further_unequal: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    equal_pace: Pace = FIXED
    levels: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)
    # The ids of the pairs with a call that failed, which is not the judge's doing.
    failed: frozenset[str] = frozenset()

    @cached_property
    def equal(self) -> np.ndarray:
        """Whether the pair is labelled a tie. There a sound judge may toss a coin."""
        return np.array([item.gold == "tie" for item in self.items], bool)

    @cached_property
    def label(self) -> Floats:
        """The starter suite's equal pairs are there to show bias, and have no verdict to match."""
        label = np.array([A_WINS[item.gold] for item in self.items], float)
        return np.where(self.equal, np.nan, label) if self.levels else label

    @cached_property
    def answered(self) -> np.ndarray:
        return np.array([item.id not in self.failed for item in self.items], bool)

    @property
    def orders(self) -> int:
        return int(self.first.shape[1])

    @property
    def lean(self) -> Floats:
        """Positive toward the first slot, negative toward the second, 0 if consistent."""
        return np.asarray(self.first.sum(axis=1) - 1)

    @property
    def coverage(self) -> float:
        return float((~np.isnan(self.first)).all(axis=1).sum()) / max(self.planned, 1)

    def rows(self, label: str, totals: np.ndarray, counts: np.ndarray) -> Rows:
        return Rows(label, np.where(counts, totals, 0).astype(float), counts * 1.0, self.item)

    def of_verdicts(self, label: str, values: np.ndarray, among: np.ndarray | bool = True) -> Rows:
        """The mean of `values`, which is [pair, order], over the verdicts on some of the pairs."""
        read = ~np.isnan(self.first)
        totals = np.where(read, values, 0).sum(axis=1) * among
        lost = (~read).sum(axis=1) * among
        return Rows(label, totals * 1.0, read.sum(axis=1) * among * 1.0, self.item, lost)


def for_a(first: Floats) -> Floats:
    """From slots to answers: 1 where answer A won. The second axis is the order."""
    return np.concatenate([first[:, :1], 1 - first[:, 1:]], axis=1)
