"""Each question's answer in every format."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from voirdire.audits.base.result import Counts
from voirdire.audits.marking.marks import Marks
from voirdire.audits.marking.review import doubtful, other_markings
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item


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
    # The items asked in the first format alone, each with its code. ABSENT is a failed call.
    once: list[tuple[Item, int]] = field(default_factory=list)
    # Of the other formats: the looks that their intervals allow for, and whether more can follow.
    looks: int = 1
    growing: bool = False

    def remarked(self) -> Iterator["Answers"]:
        """As it would be if the answers in doubt had been marked otherwise."""
        item, form = np.nonzero(doubtful(self.marks).reshape(self.codes.shape))
        wrong = np.where(self.codes == 0, self.codes.max() + 1, self.codes)[item, form]
        for right in other_markings((self.codes == 0).mean(axis=0)[form]):
            codes = self.codes.copy()
            codes[item, form] = np.where(right, 0, wrong)
            yield replace(self, codes=codes)
