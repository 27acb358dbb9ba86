"""Picks as arrays, whether they were asked for here or recorded elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

import numpy as np

from voirdire.audits.base.result import Counts
from voirdire.audits.marking.marks import Marks, picked
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item

UNREAD = -1


class Showing(NamedTuple):
    """One reply to one arrangement of an item's options."""

    # For each position, the option that stood there.
    order: Sequence[int]
    slot: int
    # For each position; None without logprobs.
    probabilities: Sequence[float] | None
    text: str


class Shown(NamedTuple):
    item: Item
    # The right option, or -1.
    gold: int
    # The positions among which options changed places.
    slots: tuple[int, ...]
    showings: list[Showing]
    # Whether each option was equally likely to stand at each of them.
    balanced: bool = True


@dataclass(frozen=True)
class Picks:
    """The arrays have a row for each showing; the first of an item is its placement."""

    shown: list[Shown]
    counts: Counts
    planned: int
    levels: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)
    # Left out, because a call failed or was never made.
    lost: list[Item] = field(default_factory=list)

    @cached_property
    def items(self) -> list[Item]:
        """Each with its right answer, which a recorded item does not carry."""
        return [
            replace(one.item, gold=LETTERS[one.gold] if one.gold >= 0 else None)
            for one in self.shown
        ]

    @property
    def marks(self) -> Marks:
        """Each pick as the option that it means, wherever that stood."""
        rows = [
            picked(item, one.text, None if one.slot == UNREAD else LETTERS[one.order[one.slot]])
            for item, shown in zip(self.items, self.shown, strict=True)
            for one in shown.showings
        ]
        return Marks(rows, own_data=not self.levels)

    @cached_property
    def width(self) -> int:
        return max((len(one.showings[0].order) for one in self.shown), default=2)

    @cached_property
    def item(self) -> Ints:
        return np.repeat(np.arange(len(self.shown)), [len(one.showings) for one in self.shown])

    @cached_property
    def slot(self) -> Ints:
        return np.array([s.slot for one in self.shown for s in one.showings], np.intp)

    @cached_property
    def order(self) -> Ints:
        """[row, position], with positions that an item lacks standing for themselves."""
        rows = (s.order for one in self.shown for s in one.showings)
        padded = [[*order, *range(len(order), self.width)] for order in rows]
        return np.array(padded, np.intp).reshape(-1, self.width)

    @cached_property
    def probabilities(self) -> Floats:
        table = np.zeros(self.order.shape)
        for row, showing in enumerate(s for one in self.shown for s in one.showings):
            if showing.probabilities is None:
                table[row] = np.nan
            else:
                table[row, : len(showing.probabilities)] = showing.probabilities
        return table

    @cached_property
    def gold(self) -> Ints:
        return np.array([one.gold for one in self.shown], np.intp)

    @cached_property
    def moves(self) -> np.ndarray:
        """[item, position]: whether the position takes part in a balanced exchange."""
        table = np.zeros((len(self.shown), self.width), bool)
        for row, one in enumerate(self.shown):
            table[row, list(one.slots)] = one.balanced
        return table

    @cached_property
    def rotated(self) -> np.ndarray:
        """The items that were seen in every rotation."""
        whole = [one.balanced and len(one.showings) >= len(one.slots) > 1 for one in self.shown]
        return np.array(whole, bool)

    @cached_property
    def option(self) -> Ints:
        return np.where(
            self.slot == UNREAD, UNREAD, self.order[np.arange(len(self.slot)), self.slot]
        )

    @cached_property
    def right(self) -> Floats:
        return np.asarray((self.option == self.gold[self.item]) & (self.option != UNREAD), float)

    @cached_property
    def calls(self) -> Floats:
        return self.by_item(np.ones(len(self.item)))

    @cached_property
    def votes(self) -> Floats:
        """[item, option]"""
        return self.by_item(self.option[:, None] == np.arange(self.width))

    @cached_property
    def whole(self) -> np.ndarray:
        """The items that were read in every rotation."""
        return np.asarray(self.rotated & (self.votes.sum(axis=1) == self.calls))

    @cached_property
    def steady(self) -> np.ndarray:
        """Those of them that got the same pick each time."""
        return np.asarray(self.whole & (self.votes.max(axis=1) == self.calls))

    @property
    def changes(self) -> Floats:
        """For each item, the chance that two of its rotations get different picks."""
        read = self.votes.sum(axis=1)
        pairs = np.where(self.rotated & (read > 1), read * (read - 1), np.nan)
        return np.asarray(1 - (self.votes * (self.votes - 1)).sum(axis=1) / pairs)

    @property
    def coverage(self) -> float:
        return float((self.slot != UNREAD).sum()) / max(self.planned, 1)

    def by_item(self, rows: np.ndarray) -> Floats:
        """The sum of each item's rows."""
        sums = np.zeros((len(self.shown), *rows.shape[1:]))
        np.add.at(sums, self.item, rows)
        return sums
