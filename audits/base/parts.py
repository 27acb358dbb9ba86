"""An average does not clear its parts: holding a limit in each class and group as well."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from voirdire.audits.base.checks import Ruling, excludes, rule, strictest
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import (
    MOST_GROUPS,
    Parts,
    class_members,
    column_of,
    gaps_of,
    group_members,
    groups_of,
    stands_apart,
    surely_apart,
)
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Unit
from voirdire.audits.base.settings import Analysis
from voirdire.data.repeated import right_answer
from voirdire.stats.estimate import Estimate
from voirdire.stats.norms import simultaneous_z
from voirdire.types import Item
from voirdire.wording import quoted

# Free answers are classes if there are at most this many, with this many questions to each.
_FEW = 10


def label_names(items: Sequence[Item], analysis: Analysis) -> dict[str, str]:
    """If all items share their labels, the name to show for each."""
    offered = {frozenset(item.choices) for item in items}
    labels = sorted(offered.pop()) if len(offered) == 1 else []
    golds = {item.gold for item in items if item.gold}
    if not any(item.choices for item in items) and len(golds) <= min(_FEW, len(items) / _FEW):
        labels = sorted(golds)
    return {text: f"label {n}" if analysis.hide_text else text for n, text in enumerate(labels, 1)}


def classes_of(items: Sequence[Item], analysis: Analysis) -> list[str | None]:
    """Each item's right answer, if all share their labels."""
    names = label_names(items, analysis)
    return [names.get(right_answer(item)) for item in items]


def parts_of(
    items: Sequence[Item], analysis: Analysis, classes: Sequence[str | None] = ()
) -> Parts:
    """The groups and the classes, under words that complete "Where ...". There is a row an item."""
    few = len(set(groups_of(items, analysis.group_by) or ())) <= MOST_GROUPS
    groups = group_members(items, analysis) if few else {}
    return named_parts(column_of(analysis), groups) | named_parts(
        "the label", class_members(classes)
    )


def named_parts(what: str, members: Parts) -> Parts:
    return {f"{what} is {quoted(name, 40)}": rows for name, rows in members.items()}


def widest_gap(
    measures: Sequence[Rows], parts: Parts, limit: float
) -> tuple[str, str, Estimate] | None:
    """The part and the measure's label that surely differ most, if by more than the limit."""
    gaps = gaps_of({measure.label: measure for measure in measures}, parts)
    wide = [(*key, gap) for key, gap in gaps.items() if stands_apart(gap, limit)]
    return max(wide, key=lambda found: surely_apart(found[2]), default=None)


@dataclass(frozen=True)
class Bound:
    """A figure that must stay within a limit of its fair value: in all, and in any odd part."""

    whole: Estimate
    # The intervals hold for all parts at once.
    parts: Mapping[str, Estimate]
    limit: float
    # The whole, with the missing replies at their worst.
    extremes: Sequence[Estimate] = ()
    fair: float = 0
    # Whether falling short of the fair value is a fault too.
    either_way: bool = False
    # Whether more items can be had. A part must then be cleared, and not merely fail to stand out.
    growing: bool = False
    # Parts that stand out on other evidence than their intervals here.
    suspects: Collection[str] = ()

    @classmethod
    def of(
        cls,
        rows: Rows,
        parts: Parts,
        limit: float,
        *,
        fair: float = 0,
        either_way: bool = False,
        among: int = 1,
    ) -> "Bound":
        """`among` is the number of such figures that are judged together."""
        z = simultaneous_z(among * max(len(parts), 1))
        return cls(
            whole=rows.estimate(),
            parts={name: rows.estimate(members, z) for name, members in parts.items()},
            limit=limit,
            extremes=rows.extremes(),
            fair=fair,
            either_way=either_way,
        )

    @property
    def allowed(self) -> tuple[float, float]:
        return self.fair - self.limit if self.either_way else -math.inf, self.fair + self.limit

    def rule(
        self, coverage: float, noun: str, items: int | None = None, best_guess: float | None = None
    ) -> Ruling:
        overall = rule(
            self.whole,
            self.allowed,
            coverage,
            noun,
            items=items,
            best_guess=best_guess,
            extremes=self.extremes,
        )
        odd = self.standing_out().items()
        held = dict(odd)
        if self.growing:
            held |= {name: part for name, part in self.parts.items() if part.value is not None}
        parts = (rule(e, self.allowed, coverage, f"{noun} where {k}") for k, e in held.items())
        return strictest([overall, *parts])

    @property
    def worst(self) -> tuple[str, Estimate]:
        """The part that says more than the whole does, or else no name and the whole."""
        whole = abs((self.whole.value or 0) - self.fair)
        for name, part in self.standing_out().items():
            if self._surely_off(part) > whole or self._surely_off(self.whole) <= self.limit:
                return name, part
        return "", self.whole

    def worst_part(self, unit: Unit = "share", subject: str = "it is") -> str:
        """A sentence after a space, or nothing if the whole says all."""
        name, part = self.worst
        return f" Where {name}, {subject} {shown(part, unit)}." if name else ""

    def standing_out(self) -> dict[str, Estimate]:
        """Worst first. A part that is merely small has a wide interval, and is no evidence."""
        least, most = self.allowed
        # A whole that may be fair is noise, and no bar for a part to clear.
        bar = self.fair
        if self.whole.value is not None and excludes(self.whole, self.fair):
            bar = min(max(self.whole.value, least), most)
        odd = {}
        for name, part in self.parts.items():
            if part.low is None or part.high is None:
                continue
            above = part.low > max(bar, self.fair) and part.high > most
            below = part.high < min(bar, self.fair) and part.low < least
            if above or below or name in self.suspects:
                odd[name] = part
        return dict(sorted(odd.items(), key=lambda entry: -self._surely_off(entry[1])))

    def _surely_off(self, found: Estimate) -> float:
        if found.low is None or found.high is None:
            return 0
        return max(found.low - self.fair, self.fair - found.high if self.either_way else 0)
