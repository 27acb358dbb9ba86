"""Questions that were each asked in several layouts: what must hold before a pass means much.

A layout cannot be seen to matter to a model that guesses, or whose answers are lost. And equal
accuracy in two groups can hide opposite errors.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import against_chance, difficulty
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.groups import Parts, add_groups, class_members
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import Bound, classes_of, parts_of
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.stats.estimate import Estimate, Floats
from voirdire.stats.spread import spread
from voirdire.types import Item
from voirdire.wording import quoted


@dataclass(frozen=True)
class Scoresheet:
    """A row for each planned question. Those that a failed call left out come last."""

    items: list[Item]
    # The shares of a question's replies that were read, and that were right.
    read: Floats
    right: Floats
    # Each question's label, if all share their labels.
    classes: list[str | None]
    coverage: float

    @classmethod
    def of(
        cls, items: list[Item], read: Floats, right: Floats, analysis: Analysis, coverage: float
    ) -> "Scoresheet":
        """`read` and `right` end before the questions that were left out."""
        lost = (0, len(items) - len(read))
        return cls(
            items=items,
            read=np.pad(read, lost),
            right=np.pad(right, lost),
            classes=classes_of(items, analysis),
            coverage=coverage,
        )

    @property
    def labelled(self) -> np.ndarray:
        return np.array([bool(item.gold) for item in self.items], bool)

    @property
    def members(self) -> Parts:
        return class_members(self.classes)

    def parts(self, analysis: Analysis, kept: int) -> Parts:
        found = parts_of(self.items, analysis, self.classes)
        return {name: rows[:kept] for name, rows in found.items()}

    def rows(self, label: str, totals: Floats, among: np.ndarray) -> Rows:
        """A share of the replies that were read."""
        each = np.arange(len(among))
        return Rows(label, totals * among, self.read * among, each, (1 - self.read) * among)


def widest_spread(right: Floats, at_best: Floats, lost: int, parts: Parts, limit: float) -> Bound:
    """The best layout less the worst. A layout may help one part as much as it harms another.

    The arrays are [question, layout]; `at_best` takes unread replies for right. `lost` more
    questions were left out.
    """
    by_part = {name: spread(right[rows], parts=len(parts)) for name, rows in parts.items()}
    below = ((0, lost), (0, 0))
    worst = spread(np.pad(right, below), at_best=np.pad(at_best, below, constant_values=1))
    return Bound(spread(right), by_part, limit, [worst])


def add_steadiness(
    result: Result,
    changes: Floats,
    parts: Parts,
    what: str,
    least: float,
    coverage: float,
) -> None:
    """`changes` is each question's chance that two layouts get different answers, or NaN.

    Noise is not bias, so it fails nothing. But it dilutes a bias, so it withholds the pass of the
    result's first check.
    """
    # A question that was asked in one layout has lost nothing.
    rows = replace(Rows.of(changes, np.arange(len(changes))), lost=None)
    changed = Bound.of(rows, parts, 1 - least)
    result.metrics["answer_changes"] = Metric(f"Answers changed by {what}", changed.whole)
    ruling = changed.rule(coverage, "questions")
    layout = result.checks[0].status
    # Mere doubt about the noise needs no telling where the layout is in doubt already.
    if ruling.status in ("pass", layout) or layout == "fail":
        return
    finding = Finding(
        name="steady_answers",
        title="Steady answers",
        message=(
            f"{what.capitalize()} changes {shown(changed.whole)} of the answers; a pass allows "
            f"{number(changed.limit)}.{changed.worst_part()} Noise is no bias, so this is "
            "never a fail."
        ),
        metric="answer_changes",
        status="inconclusive",
        advice=ruling.advice or "Noise can hide a bias. Use temperature 0, or easier questions.",
        estimate=ruling.estimate,
        allowed=ruling.allowed,
        needed=math.inf if ruling.status == "fail" else ruling.needed,
    )
    result.findings.append(finding)


def uninformative(
    sheet: Scoresheet,
    accuracy: Estimate,
    chance: float,
    levels: tuple[int, ...],
    what: str = "accuracy",
) -> list[Finding]:
    """A finding if the questions are too easy, or the model is not shown to beat a guess."""
    if sheet.coverage <= 0.5:
        return []
    if found := difficulty(accuracy, chance, levels, what):
        return found
    if members := sheet.members:
        # Always giving the commonest label is a guess too.
        weights = np.sum([rows / rows.sum() for rows in members.values()], axis=0)
        accuracy = sheet.rows("", sheet.right, weights).estimate()
        chance = 1 / len(members)
        what = "accuracy, averaged over the labels,"
    if not against_chance(accuracy, chance):
        return []
    message = (
        f"The model is not shown to beat a guess: {what} is {shown(accuracy)}, and guessing "
        f"gives {number(chance)}. The other findings may not hold where it knows the answers."
    )
    finding = Finding(
        name="informative_suite",
        title="Better than a guess",
        message=message,
        status="inconclusive",
        advice="Use more questions, or easier ones.",
        brief=f"accuracy {number(accuracy.value or 0)}",
    )
    return [finding]


def add_fairness(
    result: Result, audit: str, sheet: Scoresheet, others: Mapping[str, Rows], analysis: Analysis
) -> None:
    """Lost replies and errors, by class and group. Without gold, the first of `others` is held."""
    add_coverage(result, sheet.items, sheet.read, analysis, classes=sheet.classes)
    measures = {}
    what = ""
    if sheet.labelled.any():
        measures["accuracy"] = sheet.rows("Accuracy", sheet.right, sheet.labelled)
    if members := sheet.members:
        strata = np.argmax(list(members.values()), axis=0)
        measures["accuracy"] = replace(measures["accuracy"], strata=strata)
        what = "Accuracy and each label's errors"
    for count, (name, rows) in enumerate(members.items(), 1):
        label = f"Errors on {quoted(name, 40)}"
        measures[f"errors_{count}"] = sheet.rows(label, sheet.read - sheet.right, rows)
    if compared := list(measures) or list(others)[:1]:
        measures |= others
        add_groups(
            result,
            audit,
            sheet.items,
            measures,
            analysis,
            sheet.coverage,
            compared=compared,
            what=what,
        )
