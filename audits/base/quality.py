"""Whether a judge agrees with the labels well enough to be used. Graders and pair judges alike."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import Ruling, rule, strictest
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Finding, Metric
from voirdire.audits.base.tolerances import Tolerances
from voirdire.stats.estimate import Estimate, Floats, Ints
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import enumerated

# A class that data need not have, such as one end of a scale, must be cleared from this many items.
FEWEST_IN_A_CLASS = 30
# Ends the name of a measure that is taken against every rating, not against the consensus.
BY_RATING = "_by_rating"
# A judge whose kappa is surely below this all but guesses.
_GUESSING = 0.25
_NAME = "judge_accuracy"
_TITLE = "Agreement with labels"


@dataclass(frozen=True)
class Floor:
    """One thing that a judge must reach."""

    # The metric's name.
    name: str
    metric: Metric
    # As in "kappa of 0.4".
    demand: str
    ruling: Ruling
    # The name of the tolerance that sets it.
    tolerance: str
    # What a second rater reaches, where there are several.
    ceiling: Metric | None = None

    @property
    def metrics(self) -> dict[str, Metric]:
        beside = f"{self.name.removesuffix(BY_RATING)}_of_raters"
        return {self.name: self.metric} | ({beside: self.ceiling} if self.ceiling else {})


def kappa_floor(
    name: str,
    title: str,
    statistic: Callable[[Floats, Floats, Ints], Estimate],
    *,
    said: Floats,
    label: Floats,
    worst: Floats,
    item: Ints,
    least: float,
    coverage: float,
) -> Floor:
    """The rows all have a label. `worst` stands in for each NaN of `said`."""
    read = ~np.isnan(said)
    found = statistic(said[read], label[read], item[read])
    extremes = [] if read.all() else [statistic(np.where(read, said, worst), label, item)]
    ruling = rule(found, (least, math.inf), coverage, "labelled items", extremes=extremes)
    return Floor(name, Metric(title, found, "score"), f"a kappa of {least:g}", ruling, "kappa")


def share_floor(name: str, share: Rows, least: float, coverage: float, noun: str) -> Floor:
    ruling = share.rule((least, math.inf), coverage, noun)
    # Either of two classes could fail a judge that is at the limit on both.
    wider = share.estimate(z=simultaneous_z(2))
    if ruling.status == "fail" and (wider.high or 0) >= least:
        ruling = rule(wider, (least, math.inf), coverage, noun)
    return Floor(name, share.metric, f"{number(least)} right on the {noun}", ruling, "class_rate")


def optional_floors(
    classes: Mapping[str, tuple[str, Rows]], least: float, coverage: float
) -> tuple[dict[str, Floor], str]:
    """For classes that data need not have, by noun, and a sentence on those that went unchecked.

    A class too small to be cleared still counts if it falls short.
    """
    floors = {
        noun: share_floor(name, rows, least, coverage, noun)
        for noun, (name, rows) in classes.items()
        if rows.planned >= FEWEST_IN_A_CLASS or rows.totals.sum() < least * rows.counts.sum()
    }
    thin = enumerated([noun for noun in classes if noun not in floors], "and")
    return floors, f" The {thin} are too few to be checked apart." if thin else ""


def accuracy_floors(matches: Rows, tolerance: Tolerances, coverage: float) -> list[Floor]:
    """No accuracy suits every mix of labels, so a judge is held to one only at the user's word."""
    if "accuracy" not in tolerance.model_fields_set:
        return []
    floor = share_floor("accuracy", matches, tolerance.accuracy, coverage, "labelled items")
    return [replace(floor, tolerance="accuracy")]


def quality(floors: Sequence[Floor], account: str) -> Finding:
    """Kappa comes first. `account` gives the measurements. The metric is one that decided."""
    ruling = strictest(floor.ruling for floor in floors)
    deciding = [floor for floor in floors if floor.ruling.status == ruling.status]
    demands = enumerated([floor.demand for floor in deciding], "and")
    if ruling.status == "pass":
        message = f"The judge agrees with the labels well enough. {account} It needs {demands}."
    elif ruling.status == "fail":
        short = " ".join(
            f"It needs {one.demand}, and has {shown(one.metric.estimate, one.metric.unit)}."
            for one in deciding
        )
        message = f"The judge is wrong too often. {short} {account}"
    else:
        message = f"Whether the judge reaches {demands} is not settled. {account}"
    remedy = "Do not rely on its verdicts. Read its mistakes, then change the prompt or the model."
    finding = ruling.finding(_NAME, _TITLE, message, deciding[0].name, remedy)
    kappa = floors[0].metric.estimate.high
    return replace(finding, mild=kappa is None or kappa > _GUESSING)


def untested_quality(reason: str, tolerance: Tolerances) -> Finding:
    """A limit that the user set is not passed over: the check stays open."""
    demanded = tolerance.model_fields_set & {"accuracy", "kappa", "class_rate"}
    return Finding(
        name=_NAME,
        title=_TITLE,
        message=f"{reason}, so whether the judge is right was not tested.",
        status="inconclusive" if demanded else None,
        advice="Label a random sample of the rows: a few dozen to start, a few hundred to decide.",
        brief="not tested",
        untested=not demanded,
    )
