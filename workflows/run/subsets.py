"""Classes and groups by their items' ids, for the `Scores` of any audit over several runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, product
from typing import Literal

import numpy as np

from voirdire.audits.base.groups import class_members, group_members
from voirdire.audits.base.parts import classes_of
from voirdire.audits.base.quality import FEWEST_IN_A_CLASS
from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.stats.paired import Scores, share
from voirdire.types import Item
from voirdire.wording import quoted

Kind = Literal["class", "group"]
# A class is rare up to this share of the items, and this many.
_RARE_SHARE = 0.2
_RARE_ITEMS = 200
# How much of an item these score depends on its answers, so less of it is no sign of a loss.
UNEVEN = ("wqd",)


@dataclass(frozen=True)
class Subset:
    kind: Kind
    # The user's own text, or a number if that is hidden.
    name: str
    ids: frozenset[str] = field(compare=False)
    rare: bool = False
    # For a class that is taken within one group.
    group: str = ""
    # For an audit's own group: the only metrics to take in it.
    metrics: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        within = f" in group {quoted(self.group, 40)}" if self.group else ""
        return f"{self.kind} {quoted(self.name, 40)}{within}"


def _ids(items: Sequence[Item], rows: np.ndarray) -> frozenset[str]:
    return frozenset(item.id for item in compress(items, rows))


def class_subsets(items: Sequence[Item], analysis: Analysis) -> list[Subset]:
    few = min(_RARE_SHARE * len(items), _RARE_ITEMS)
    return [
        Subset("class", name, _ids(items, rows), rare=bool(rows.sum() <= few))
        for name, rows in class_members(classes_of(items, analysis)).items()
    ]


def subsets_of(items: Sequence[Item], analysis: Analysis) -> list[Subset]:
    groups = [
        Subset("group", str(number) if analysis.hide_text else name, _ids(items, rows))
        for number, (name, rows) in enumerate(group_members(items, analysis).items(), 1)
    ]
    return class_subsets(items, analysis) + groups


def own_subsets(result: Result) -> list[Subset]:
    return [
        Subset("group", name, ids, metrics=only) for name, (ids, only) in result.members.items()
    ]


def crossed(subsets: Sequence[Subset]) -> list[Subset]:
    """Each well-filled class in each group, since a group's accuracy can hide opposite errors."""
    cells = (
        Subset("class", one.name, one.ids & group.ids, group=group.name)
        for one, group in product(subsets, repeat=2)
        if (one.kind, group.kind) == ("class", "group") and not group.metrics
    )
    return [cell for cell in cells if len(cell.ids) >= FEWEST_IN_A_CLASS]


def breakdowns(
    scores: Mapping[str, Scores], subsets: Sequence[Subset]
) -> Iterator[tuple[str, Subset]]:
    """Which of an audit's metrics to take in which subset.

    In a class, its first share. In a group, all but the sizes of errors, which noise inflates.
    """
    split = [name for name, s in scores.items() if s.higher_is_better or s.statistic is share]
    first = [n for n in split if scores[n].higher_is_better and scores[n].statistic is share][:1]
    for subset in subsets:
        own = [name for name in scores if name.partition(".")[2] in subset.metrics]
        usual = first if subset.kind == "class" else split
        yield from ((name, subset) for name in (own if subset.metrics else usual))
