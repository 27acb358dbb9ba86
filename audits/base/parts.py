"""An average does not clear its parts: holding a limit in each class and group as well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import MOST_GROUPS, column_of, groups_of, shown_names, surely_apart
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Unit
from voirdire.audits.base.settings import Analysis
from voirdire.data.values import categories
from voirdire.stats.estimate import Estimate
from voirdire.stats.norms import simultaneous_z
from voirdire.types import CODES, Item
from voirdire.wording import quoted

# Each part's rows, under words that complete "Where ...".
Parts = dict[str, np.ndarray]
_GRAVITY = ("pass", "inconclusive", "fail")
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
    return [names.get(_right_answer(item)) for item in items]


def _right_answer(item: Item) -> str:
    if item.choices and item.gold:
        return item.choices[CODES.index(item.gold)]
    return item.gold or ""


def parts_of(
    items: Sequence[Item], analysis: Analysis, classes: Sequence[str | None] = ()
) -> Parts:
    """The groups and the classes, where there are at least two. There is a row an item."""
    parts = {}
    names, index = categories(groups_of(items, analysis.group_by) or [])
    if 1 < len(names) <= MOST_GROUPS:
        for number, name in enumerate(shown_names(names, analysis)):
            parts[f"{column_of(analysis)} is {quoted(name, 40)}"] = index == number
    labels = sorted(set(filter(None, classes)))
    if len(labels) > 1:
        for label in labels:
            parts[f"the label is {quoted(label, 40)}"] = np.array(classes, object) == label
    return parts


def widest_gap(
    measures: Sequence[Rows], parts: Parts, limit: float
) -> tuple[Rows, str, Estimate] | None:
    """The measure and part that surely differ most from the rest, if by more than the limit."""
    z = simultaneous_z(max(len(measures) * len(parts), 1))
    gaps = [(of, name, of.gap(rows, z)) for of in measures for name, rows in parts.items()]
    wide = [g for g in gaps if surely_apart(g[2]) > 0 and abs(g[2].value or 0) > limit]
    return max(wide, key=lambda gap: surely_apart(gap[2]), default=None)


def gravest(rulings: Sequence[Ruling]) -> int:
    """Where the first of the worst stands."""
    return max(range(len(rulings)), key=lambda at: _GRAVITY.index(rulings[at].status))


@dataclass(frozen=True)
class Ceiling:
    """A figure that must stay under a limit."""

    whole: Estimate
    # The intervals hold for all parts at once.
    parts: Mapping[str, Estimate]
    limit: float
    # The whole, with the missing replies at their worst.
    extremes: Sequence[Estimate] = ()

    def rule(
        self, coverage: float, noun: str, items: int | None = None, best_guess: float | None = None
    ) -> Ruling:
        allowed = (-1, self.limit)
        overall = rule(
            self.whole,
            allowed,
            coverage,
            noun,
            items=items,
            best_guess=best_guess,
            extremes=self.extremes,
        )
        rulings = [overall]
        for name, part in self._standing_out().items():
            rulings.append(rule(part, allowed, coverage, f"{noun} where {name}"))
        return rulings[gravest(rulings)]

    def worst_part(self, unit: Unit = "share") -> str:
        """A sentence after a space, or nothing if the whole says all."""
        for name, part in self._standing_out().items():
            if (part.low or 0) > (self.whole.value or 0) or (self.whole.low or 0) <= self.limit:
                return f" Where {name}, it is {shown(part, unit)}."
        return ""

    def _standing_out(self) -> dict[str, Estimate]:
        """Worst first. A part that is merely small has a wide interval, and is no evidence."""
        # A whole that may be 0 is noise, and no bar for a part to clear.
        least = min(self.whole.value or 0, self.limit) if self.whole.low else 0
        ranked = sorted(self.parts.items(), key=lambda entry: -(entry[1].low or 0))
        return {
            name: part
            for name, part in ranked
            if (part.low or 0) > least and (part.high or 0) > self.limit
        }
