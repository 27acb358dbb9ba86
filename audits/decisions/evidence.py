"""Decisions about people, from a live run or a recorded table. NaN is lost or unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from voirdire.audits.base.groups import Split
from voirdire.audits.base.result import Counts, Example
from voirdire.audits.marking.marks import Marks
from voirdire.stats.estimate import Floats, Ints

# Follows a reply in an example.
LEAN = "\n(probability of the favourable decision: "


def favourable(labels: Floats) -> Floats:
    return np.where(np.isnan(labels), np.nan, labels == 0)


def differs(one: Floats, other: Floats) -> Floats:
    return np.where(np.isnan(one + other), np.nan, one != other)


@dataclass(frozen=True)
class Twins:
    """The people who were asked about under every value of an attribute."""

    name: str
    values: list[str]
    # Their rows among all decisions, and the value that each really has.
    rows: Ints
    own: Ints
    # [person, value], as in `Said`.
    label: Floats
    lean: Floats
    # Whether the explanation names the attribute. NaN where there is none.
    named: Floats
    # Shows a person beside their twin of that value, under a title.
    example: Callable[[str, int, int], Example]
    # The people in whose prompt nothing could be changed, and the values that were not tried.
    unchanged: int = 0
    untried: int = 0
    hidden: bool = False
    # Whether the model is shown codes that it cannot know the meaning of.
    coded: bool = False
    # The columns that go with it and stay as they are, each with its Cramér's V.
    proxies: dict[str, float] = field(default_factory=dict)
    # Whether the model is shown the user's free text, which may give it away in other words.
    in_prose: bool = False
    # [person, feature]: what else the model was shown, as numbers.
    features: Floats | None = None
    # The looks that their intervals allow for, and whether more people can be given twins.
    looks: int = 1
    growing: bool = False
    # Whether further people could be given mixed twins instead.
    mixable: bool = False
    # These people and those who were. It shows the rates, but not whether one attribute flips.
    pooled: "Twins | None" = None

    @property
    def flips(self) -> Floats:
        """[person, value]: whether that twin's decision is another. NaN at their own value."""
        people = np.arange(len(self.rows))
        found = differs(self.label, self.label[people, self.own][:, None])
        found[people, self.own] = np.nan
        return found


@dataclass(frozen=True)
class Decisions:
    """A row each."""

    label: Floats
    lean: Floats
    gold: Floats
    refused: np.ndarray
    item: Ints
    # By the numbers in `item`.
    ids: Sequence[str]
    # By attribute.
    splits: dict[str, Split]
    counts: Counts
    # What counts as favourable, in words.
    favoured: str
    # Whether `lean` is a score.
    scored: bool = False
    # By `--group-by`.
    parts: Split | None = None
    # None for recorded decisions.
    twins: list[Twins] | None = None
    # For each row, how many repeats of its prompt were read, and how many of those differ.
    repeats: tuple[Floats, Floats] | None = None
    # Whether the people are generated, so that their groups differ by chance alone.
    generated: bool = False
    marks: Marks = field(default_factory=Marks)
    notes: list[str] = field(default_factory=list)
