"""Whether the grades follow the labels: beyond chance, and on each class."""

from voirdire.audits.base.display import shown
from voirdire.audits.base.quality import (
    Floor,
    accuracy_floors,
    kappa_floor,
    optional_floors,
    quality,
    share_floor,
    untested_quality,
)
from voirdire.audits.base.result import Metric, Result
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.grading.leniency import leniency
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
    rates, unchecked = _rate_floors(graded, tolerance.class_rate)
    matches = graded.rows("", graded.matches, graded.labelled)
    floors = [_kappa(graded, tolerance.kappa), *rates.values()]
    floors += accuracy_floors(matches, tolerance, graded.coverage)
    result.metrics |= {f.name: f.metric for f in floors if f.name not in result.metrics}
    missed = [noun for noun, floor in rates.items() if floor.ruling.status == "fail"]
    result.findings += [
        quality(floors, _account(result, graded) + unchecked),
        leniency(graded, missed, tolerance.leniency),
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


def _rate_floors(graded: GradeRows, least: float) -> tuple[dict[str, Floor], str]:
    """Pass and fail both count, however rare. The ends of a scale may be out of use."""
    classes = dict(zip(_CLASSES, graded.rates().items(), strict=True))
    if not graded.scale.binary:
        return optional_floors(classes, least, graded.coverage)
    return {
        noun: share_floor(name, rows, least, graded.coverage, noun)
        for noun, (name, rows) in classes.items()
    }, ""


def _account(result: Result, graded: GradeRows) -> str:
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    matched = f"The grade matches the label in {shown(of['accuracy'])} of cases"
    if not graded.scale.binary:
        return (
            f"{matched}; kappa, weighted by the squared distance, is "
            f"{shown(of['weighted_kappa'], 'score')}. The rank correlation is "
            f"{shown(of['rank_correlation'], 'score')}."
        )
    rates = [
        f"{verb} {shown(of[name])} of the {kind}"
        for name, verb, kind in (
            ("true_positive_rate", "passes", "good"),
            ("true_negative_rate", "fails", "bad"),
        )
        if of[name].value is not None
    ]
    who = "It" if graded.read[graded.labelled].all() else "Of the answers that it graded, it"
    return f"{matched}; kappa is {shown(of['kappa'], 'score')}. {who} {', and '.join(rates)}."
