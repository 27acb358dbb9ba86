"""Each question's answer in every format."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from voirdire.audits.base.result import Counts
from voirdire.audits.marking.marks import Marks
from voirdire.audits.marking.review import doubtful, other_markings
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item

# The strand that asks every format after the first.
OTHER_FORMATS = "other formats"


def strand_of(number: int) -> str:
    """The strand that takes one format further. A user's format is named after a file."""
    return f"format {number + 1}"


@dataclass(frozen=True)
class Answers:
    """Coded as in `stats.voting`: 0 is right. Only items with a reply in every format."""

    items: list[Item]
    formats: list[str]
    # [item, format]
    codes: Ints
    replies: list[list[str]]
    # By kind of repeat: [item, ask], NaN where no answer was read.
    repeats: dict[str, Floats]
    counts: Counts
    levels: tuple[int, ...] = ()
    # Left out, because a call failed or was never made.
    lost: list[Item] = field(default_factory=list)
    # A row for each of the codes.
    marks: Marks = field(default_factory=Marks)
    notes: list[str] = field(default_factory=list)
    # The items asked in fewer formats, each with its codes. ABSENT is a call not made, or failed.
    partly: list[tuple[Item, list[int]]] = field(default_factory=list)
    # Of the other formats: the looks that their intervals allow for, and whether more can follow.
    looks: int = 1
    growing: bool = False

    @cached_property
    def all_codes(self) -> Ints:
        """With a row more for each item that was asked in fewer formats."""
        rows = np.array([codes for _, codes in self.partly], np.intp)
        return np.vstack([self.codes, rows.reshape(-1, len(self.formats))])

    def remarked(self) -> Iterator["Answers"]:
        """As it would be if the answers in doubt had been marked otherwise."""
        item, form = np.nonzero(doubtful(self.marks).reshape(self.codes.shape))
        wrong = np.where(self.codes == 0, self.codes.max() + 1, self.codes)[item, form]
        for right in other_markings((self.codes == 0).mean(axis=0)[form]):
            codes = self.codes.copy()
            codes[item, form] = np.where(right, 0, wrong)
            yield replace(self, codes=codes)
