"""Whether the grades follow the labels: beyond chance, on each class, and on average."""

from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import shown
from voirdire.audits.base.quality import (
    FEWEST_IN_A_CLASS,
    Floor,
    accuracy_floors,
    kappa_floor,
    quality,
    share_floor,
    untested_quality,
)
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.grading.measures import GradeRows
from voirdire.stats.agreement import kappa, weighted_kappa
from voirdire.stats.correlation import pearson

_CLASSES = ("good answers", "bad answers")


def add_agreement(result: Result, graded: GradeRows, tolerance: Tolerances) -> None:
    from scipy.stats import rankdata

    said = graded.said[graded.both]
    label = graded.label[graded.both]
    item = graded.grades.item[graded.both]
    beyond = kappa(graded.nearest(said), graded.nearest(label), item)
    ranked = pearson(rankdata(said), rankdata(label), item, ("the grade", "the label"))
    result.metrics |= {
        "kappa": Metric("Agreement beyond chance (kappa)", beyond, "score"),
        "rank_correlation": Metric("Rank correlation with the labels", ranked, "score"),
        "leniency": graded.leniency("Grades less labels", graded.labelled).metric,
    }
    if not len(item):
        reason = "No answer has both a label and a readable grade"
        result.findings.append(untested_quality(reason, tolerance))
        return
    rates = _rate_floors(graded, tolerance.class_rate)
    matches = graded.rows("", graded.matches, graded.labelled)
    floors = [_kappa(graded, tolerance.kappa), *rates.values()]
    floors += accuracy_floors(matches, tolerance, graded.coverage)
    result.metrics |= {f.name: f.metric for f in floors if f.name not in result.metrics}
    result.findings += [
        quality(floors, _account(result, graded)),
        _leniency(graded, rates, tolerance.leniency),
    ]


def _kappa(graded: GradeRows, least: float) -> Floor:
    binary = graded.scale.binary
    return kappa_floor(
        "kappa" if binary else "weighted_kappa",
        "Agreement beyond chance (weighted kappa)",
        kappa if binary else weighted_kappa,
        said=graded.said[graded.labelled],
        label=graded.label[graded.labelled],
        worst=graded.worst[graded.labelled],
        item=graded.grades.item[graded.labelled],
        least=least,
        coverage=graded.coverage,
    )


def _rate_floors(graded: GradeRows, least: float) -> dict[str, Floor]:
    """Pass and fail both count, however rare. The ends of a scale may be out of use."""
    return {
        noun: share_floor(name, rows, least, graded.coverage, noun)
        for noun, (name, rows) in zip(_CLASSES, graded.rates().items(), strict=True)
        if graded.scale.binary or rows.planned >= FEWEST_IN_A_CLASS
    }


def _account(result: Result, graded: GradeRows) -> str:
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    matched = f"The grade matches the label in {shown(of['accuracy'])} of cases"
    if not graded.scale.binary:
        return (
            f"{matched}; kappa, weighted by the squared distance, is "
            f"{shown(of['weighted_kappa'], 'score')}. The rank correlation is "
            f"{shown(of['rank_correlation'], 'score')}."
        )
    whose = "" if graded.read[graded.labelled].all() else "Of the answers that it graded, "
    rates = (
        f"it passes {shown(of['true_positive_rate'])} of the good, and fails "
        f"{shown(of['true_negative_rate'])} of the bad."
    )
    return f"{matched}; kappa is {shown(of['kappa'], 'score')}. {(whose + rates).capitalize()}"


def _leniency(graded: GradeRows, rates: dict[str, Floor], limit: float) -> Finding:
    lenient = graded.leniency("", graded.labelled)
    found = lenient.estimate()
    # A lost grade is off by no more than its label allows.
    filled = (np.where(graded.read, graded.said, end) - graded.label for end in (0, graded.top))
    whole = replace(lenient, counts=graded.labelled * 1.0)
    extremes = [replace(whole, totals=np.nan_to_num(off) / graded.top).estimate() for off in filled]
    ruling = rule(found, (-limit, limit), graded.coverage, "labelled answers", extremes=extremes)
    missed = [noun for noun, floor in rates.items() if floor.ruling.status == "fail"]
    lead = "Whether it is lenient or harsh is not settled."
    if ruling.status == "fail":
        lead = f"The judge is too {'lenient' if (found.value or 0) > 0 else 'harsh'}."
    elif len(missed) == 1:
        # Where a class is rare, the average hides that all the errors fall on it.
        ruling = Ruling("fail")
        way = "lenient" if missed == ["bad answers"] else "harsh"
        lead = f"The judge is too {way} on the {missed[0]}, though that barely moves its average."
    elif ruling.status == "pass":
        lead = "On average the judge grades as high as the labels do."
    message = (
        f"{lead} Its grades differ from the labels by {shown(found, 'points')} of the scale; the "
        f"limit is {100 * limit:g}."
    )
    remedy = "Do not report its raw rate. `voirdire judge` corrects that with a few labels."
    return ruling.finding("leniency", "Leniency", message, "leniency", remedy)
