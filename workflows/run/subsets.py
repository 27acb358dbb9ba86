"""Classes and groups by their items' ids, for the `Scores` of any audit over several runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from voirdire.audits.base.groups import groups_of, split_by
from voirdire.audits.base.parts import classes_of
from voirdire.audits.base.settings import Analysis
from voirdire.stats.paired import Scores, share
from voirdire.types import Item
from voirdire.wording import quoted

Kind = Literal["class", "group"]
# A class is rare up to this share of the items, and this many.
_RARE_SHARE, _RARE_ITEMS = 0.2, 200
_MOST_NAMED = 4
# How much of an item these score depends on its answers, so less of it is no sign of a loss.
UNEVEN = ("wqd",)


@dataclass(frozen=True)
class Subset:
    kind: Kind
    # The user's own text, or a number if that is hidden.
    name: str
    ids: frozenset[str] = field(compare=False)
    rare: bool = False

    @property
    def title(self) -> str:
        return f"{self.kind} {quoted(self.name, 40)}"


def class_subsets(items: Sequence[Item], analysis: Analysis) -> list[Subset]:
    members = defaultdict(set)
    for item, name in zip(items, classes_of(items, analysis), strict=True):
        if name:
            members[name].add(item.id)
    few = min(_RARE_SHARE * len(items), _RARE_ITEMS)
    return [
        Subset("class", name, frozenset(ids), rare=len(ids) <= few)
        for name, ids in sorted(members.items())
        if len(members) > 1
    ]


def subsets_of(items: Sequence[Item], analysis: Analysis) -> list[Subset]:
    found = class_subsets(items, analysis)
    names, index = split_by(groups_of(items, analysis.group_by) or [])
    if len(names) > 1:
        for number, name in enumerate(names):
            ids = frozenset(item.id for item, n in zip(items, index, strict=True) if n == number)
            found.append(Subset("group", str(number + 1) if analysis.hide_text else name, ids))
    return found


def breakdowns(
    scores: Mapping[str, Scores], subsets: Sequence[Subset]
) -> Iterator[tuple[str, Subset]]:
    """Which of an audit's metrics to take in which subset.

    In a class, its first share. In a group, all but the sizes of errors, which noise inflates.
    """
    split = [name for name, s in scores.items() if s.higher_is_better or s.statistic is share]
    first = [n for n in split if scores[n].higher_is_better and scores[n].statistic is share][:1]
    for subset in subsets:
        yield from ((name, subset) for name in (first if subset.kind == "class" else split))


def first_few(phrases: Sequence[str]) -> str:
    more = len(phrases) - _MOST_NAMED
    return "; ".join([*phrases[:_MOST_NAMED], *([f"and {more:,} more"] if more > 0 else [])])
