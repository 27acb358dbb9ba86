"""Grades set against their labels, row by row."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from voirdire.audits.base.groups import class_members
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.quality import FEWEST_IN_A_CLASS
from voirdire.audits.base.raters import Raters, raters_of
from voirdire.audits.grading.survey import Grades
from voirdire.stats.estimate import SIGNED, Floats, Ints

# Labels are compared in bins of this share of the scale, since fractional ones seldom recur.
_EQUAL_LABEL = 0.05
_PASS_RATES = {
    "true_positive_rate": "Good answers passed",
    "true_negative_rate": "Bad answers caught",
}
_SCALE_RATES = {
    "right_on_good": "Good answers graded high, with a middle grade as half",
    "right_on_bad": "Bad answers graded low, with a middle grade as half",
}
_CLEAR_RATES = {
    "good_graded_high": "Good answers graded high",
    "bad_graded_low": "Bad answers graded low",
}
_OUTER_RATES = {
    "right_on_best": "Answers with the highest label graded high",
    "right_on_worst": "Answers with the lowest label graded low",
}
# Grades nearer the midpoint than this share of the scale take no side: 3 of 5, or 5 and 6 of 10.
_MIDDLE = 0.125
# The share of the scale that is its very end.
OUTERMOST = 0.125
_Test = Callable[[Floats], np.ndarray]


def _credit(beyond: Floats) -> Floats:
    """For a grade so far past the midpoint, on its label's side.

    A middle grade is a step from a sound one, yet a judge could give it to all. So it counts half.
    """
    beyond = beyond.round(9)
    return np.asarray((beyond >= 0) / 2 + (beyond >= _MIDDLE) / 2)


class GradeRows:
    """Grades and labels are steps above the lowest grade. NaN is a lost reply, or no label."""

    def __init__(self, grades: Grades) -> None:
        self.grades = grades
        self.scale = grades.scale
        self.top = self.scale.high - self.scale.low
        self.said = grades.said
        golds = [one.gold for one in grades.items]
        steps = {gold: self.scale.step(gold) for gold in set(golds) if gold}
        self.label: Floats = np.array([steps[gold] if gold else None for gold in golds], float)
        self.read = ~np.isnan(self.said)
        self.labelled = ~np.isnan(self.label)
        self.both = self.read & self.labelled
        self.coverage = float(self.read.sum()) / max(grades.planned, 1)

    @cached_property
    def raters(self) -> Raters | None:
        return raters_of(self.grades.items, self.scale.step)

    def against(self, raters: Raters, places: Ints, said: Floats | None = None) -> "GradeRows":
        """A row for each of these ratings, as its label. `said` replaces the judge's grades."""
        rows = raters.row[places]
        grades = replace(
            self.grades,
            items=[raters.labels[place] for place in places],
            said=self.said[rows] if said is None else said,
            item=self.grades.item[rows],
        )
        view = GradeRows(grades)
        view.coverage = self.coverage
        return view

    @cached_property
    def by_rating(self) -> "GradeRows":
        """With several raters, a row for each rating."""
        raters = self.raters
        return self.against(raters, np.arange(len(raters.row))) if raters else self

    def beside_peers(self, raters: Raters) -> tuple["GradeRows", "GradeRows"]:
        """The judge, and a second rater in its seat, against the same ratings."""
        judge = self.against(raters, raters.one)
        said = np.where(judge.read, raters.value[raters.other], np.nan)
        return judge, self.against(raters, raters.one, said)

    def rows(self, title: str, values: np.ndarray, among: np.ndarray) -> Rows:
        """The mean of the values over the grades of some of the rows."""
        counted = among & self.read
        lost = among & ~self.read
        return Rows(title, np.where(counted, values, 0), counted * 1.0, self.grades.item, lost)

    @cached_property
    def step(self) -> float:
        return self.scale.step_among(self.label[self.labelled])

    def nearest(self, grades: Floats) -> Floats:
        """Rounded to whole steps."""
        return np.asarray((np.floor(grades / self.step + 0.5) * self.step).round(9))

    @property
    def matches(self) -> np.ndarray:
        """Within half a step, which for whole grades is the label itself."""
        return np.asarray(np.abs(self.said - self.label).round(9) < self.step / 2)

    @property
    def error(self) -> Floats:
        return (self.said - self.label) / self.top

    @property
    def worst(self) -> Floats:
        """The grade furthest from the label."""
        return np.where(self.label < self.top / 2, self.top, 0.0)

    def leniency(self, title: str, among: np.ndarray) -> Rows:
        return replace(self.rows(title, self.error, among), limits=SIGNED)

    def rates(self) -> dict[str, Rows]:
        """Right on the good answers, and on the bad: on a scale, its top and bottom quarter."""
        titles = _PASS_RATES if self.scale.binary else _SCALE_RATES
        return {
            name: self.rows(title, hit(self.said), among(self.label))
            for (name, title), (hit, among) in zip(titles.items(), self.ends(), strict=True)
        }

    def clear_rates(self) -> dict[str, Rows]:
        """On a scale: the same, with nothing for a middle grade."""
        return {
            name: self.rows(title, hit(self.said) == 1, among(self.label))
            for (name, title), (hit, among) in zip(_CLEAR_RATES.items(), self.ends(), strict=True)
        }

    def outer_rates(self) -> dict[str, Rows]:
        """On a scale: right at its two ends, where the labels beside them could hide the misses."""
        outer = zip(_OUTER_RATES.items(), self.ends(OUTERMOST), strict=True)
        return {
            name: self.rows(title, hit(self.said), among(self.label))
            for (name, title), (hit, among) in outer
        }

    def ends(self, width: float = 0.25) -> list[tuple[_Test, _Test]]:
        """For the good answers and the bad: how right each grade is, and which labels count."""
        top = self.top
        return [
            (lambda said: _credit(said / top - 0.5), lambda label: label >= (1 - width) * top),
            (lambda said: _credit(0.5 - said / top), lambda label: label <= width * top),
        ]

    def halves(self) -> dict[str, np.ndarray]:
        """By an adjective, the rows labelled below the mean label, and the other labelled rows."""
        if not self.labelled.any():
            return {}
        if self.scale.binary:
            halves = {"bad": self.label == 0, "good": self.label == 1}
        else:
            middle = self.label[self.labelled].mean()
            halves = {"weaker": self.label < middle, "stronger": self.label >= middle}
        return {name: rows for name, rows in halves.items() if rows.any()}

    def errors(self) -> dict[str, Rows]:
        """What groups are compared on. A grader blind to them has no gap, whatever their labels."""
        if self.scale.binary:
            return {name: rows for name, rows in self.rates().items() if rows.counts.any()}
        # A grader may lift one group's weak answers and mark down its strong ones.
        errors = {
            f"leniency_{name}": self.leniency(f"Grade minus label, on {name} answers", rows)
            for name, rows in self.halves().items()
        }
        errors["distance"] = self.rows("Distance from the label", abs(self.error), self.labelled)
        return {k: self._at_equal_label(rows) for k, rows in errors.items() if rows.counts.any()}

    def errors_by_label(self) -> dict[str, Rows]:
        """On a scale, where a gap at one label would be diluted by the others."""
        members = {} if self.scale.binary else class_members(self.classes(10), FEWEST_IN_A_CLASS)
        return {
            name: self._at_equal_label(self.leniency(f"Grade minus label, at label {name}", rows))
            for name, rows in members.items()
        }

    def _at_equal_label(self, rows: Rows) -> Rows:
        strata = np.rint(np.nan_to_num(self.label) / self.top / _EQUAL_LABEL).astype(np.intp)
        return replace(rows, strata=strata)

    def classes(self, steps: int = 4) -> list[str | None]:
        """Each row's label, in bands that cut the scale into so many steps."""
        band = np.rint(steps * self.label / self.top)
        names = {}
        for one in np.unique(band[self.labelled]):
            labels = self.label[band == one]
            ends = dict.fromkeys(self.scale.name(end) for end in (labels.min(), labels.max()))
            names[one] = " to ".join(ends)
        return [names.get(one) for one in band]
