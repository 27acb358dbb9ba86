"""Whether the grades follow the labels: beyond chance, and on each class."""

from collections.abc import Mapping

from voirdire.audits.base.ceiling import Ceiling, by_rating, class_rate, kappa_on, same_within
from voirdire.audits.base.display import point, shown
from voirdire.audits.base.quality import (
    FEWEST_IN_A_CLASS,
    Floor,
    accuracy_floors,
    kappa_floor,
    optional_floors,
    quality,
    share_floor,
    untested_quality,
)
from voirdire.audits.base.raters import Raters, add_raters
from voirdire.audits.base.result import Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.grading.confusion import add_confusion
from voirdire.audits.grading.leniency import leniency
from voirdire.audits.grading.measures import OUTERMOST, GradeRows
from voirdire.stats.agreement import kappa, weighted_kappa
from voirdire.stats.correlation import pearson
from voirdire.stats.estimate import Estimate
from voirdire.stats.raters import weighted_kappa_sums

_CLASSES = ("good answers", "bad answers")
_OUTER = ("best answers", "worst answers")
# Among fewer, a sound judge's one slip would leave an end of the scale short.
_FEWEST_AT_AN_END = 10
_MANY_IN_THE_MIDDLE = 0.05


def add_agreement(result: Result, graded: GradeRows, analysis: Analysis) -> None:
    from scipy.stats import rankdata

    tolerance = analysis.tolerance
    each = graded.by_rating
    said = graded.said[graded.both]
    label = graded.label[graded.both]
    item = graded.grades.item[graded.both]
    beyond = kappa(graded.nearest(said), graded.nearest(label), item)
    ranked = pearson(rankdata(said), rankdata(label), item, ("the grade", "the label"))
    result.metrics |= {
        "kappa": Metric("Agreement beyond chance (kappa)", beyond, "score"),
        "rank_correlation": Metric("Rank correlation with the labels", ranked, "score"),
        "leniency": each.leniency("Grade minus label", each.labelled).metric,
    }
    if not len(item):
        reason = "No answer has both a label and a readable grade"
        result.findings.append(untested_quality(reason, tolerance))
        return
    add_confusion(result, graded)
    if not graded.scale.binary:
        result.metrics |= {name: rows.metric for name, rows in graded.clear_rates().items()}
    result.scarce = {
        name: (noun, rows.planned)
        for noun, (name, rows) in zip(_CLASSES, graded.rates().items(), strict=True)
        if rows.planned < FEWEST_IN_A_CLASS
    }
    floors, unchecked = _floors(graded, tolerance)
    result.metrics |= {f.name: f.metric for f in floors.values() if f.name not in result.metrics}
    if raters := graded.raters:
        floors, unchecked = _floors_by_rating(graded, raters, tolerance)
        result.metrics |= {k: v for floor in floors.values() for k, v in floor.metrics.items()}
    missed = {k: floors[k] for k in _CLASSES if k in floors and floors[k].ruling.status == "fail"}
    result.findings += [
        quality(list(floors.values()), _account(result, graded) + unchecked),
        leniency(graded, missed, tolerance.leniency),
    ]
    if raters:
        step = None if graded.scale.binary else graded.step
        said = graded.said[:, None]
        add_raters(
            result, raters, said, graded.grades.item, hide_text=analysis.hide_text, step=step
        )


def _floors(graded: GradeRows, tolerance: Tolerances) -> tuple[dict[str, Floor], str]:
    """Those of the classes stand under their nouns. Also a sentence on what went unchecked."""
    rates, unchecked = _rate_floors(graded, tolerance.class_rate)
    matches = graded.rows("Grades that match the label", graded.matches, graded.labelled)
    demanded = {f.name: f for f in accuracy_floors(matches, tolerance, graded.coverage)}
    return {"kappa": _kappa(graded, tolerance.kappa), **rates, **demanded}, unchecked


def _floors_by_rating(
    graded: GradeRows, raters: Raters, tolerance: Tolerances
) -> tuple[dict[str, Floor], str]:
    floors, unchecked = _floors(graded.by_rating, tolerance)
    if raters.enough:
        judge = graded.against(raters, raters.one)
        beyond = kappa_on(0, 1) if graded.scale.binary else weighted_kappa_sums
        ceiling = Ceiling(
            said=judge.said,
            worst=judge.worst,
            label=judge.label,
            peer=raters.value[raters.other],
            seat=raters.rater[raters.other],
            item=judge.grades.item,
            overall=beyond,
            coverage=graded.coverage,
        )
        ways = {"kappa": [beyond], "accuracy": [same_within(graded.step / 2), beyond]}
        ends = zip(_CLASSES + _OUTER, graded.ends() + graded.ends(OUTERMOST), strict=True)
        ways |= {noun: class_rate(*tests) for noun, tests in ends}
        floors = {k: ceiling.hold(floor, ways[k], tolerance) for k, floor in floors.items()}
    return {noun: by_rating(floor) for noun, floor in floors.items()}, unchecked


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
        floors, unchecked = optional_floors(classes, least, graded.coverage)
        for noun, wider, (name, rows) in zip(
            _OUTER, _CLASSES, graded.outer_rates().items(), strict=True
        ):
            short = rows.totals.sum() < least * rows.counts.sum()
            if short and _FEWEST_AT_AN_END <= rows.planned < classes[wider][1].planned:
                floors[noun] = share_floor(name, rows, least, graded.coverage, noun)
        return floors, unchecked
    return {
        noun: share_floor(name, rows, least, graded.coverage, noun)
        for noun, (name, rows) in classes.items()
    }, ""


def _on_the_fence(of: Mapping[str, Estimate]) -> str:
    """Where middle grades make up much of a class's rate."""
    said = [
        f"only {point(of[clear])} of the {noun} {way}"
        for noun, way, clear, name in (
            ("bad answers", "low", "bad_graded_low", "right_on_bad"),
            ("good answers", "high", "good_graded_high", "right_on_good"),
        )
        if name in of and (of[name].value or 0) - (of[clear].value or 0) > _MANY_IN_THE_MIDDLE
    ]
    return f" It grades {', and '.join(said)}; a middle grade counts half." if said else ""


def _account(result: Result, graded: GradeRows) -> str:
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    label = "the raters' consensus" if graded.raters else "the label"
    matched = f"The grade matches {label} in {shown(of['accuracy'])} of cases"
    if "within_one" in of:
        matched += f", and is within one step of it in {shown(of['within_one'])}"
    if not graded.scale.binary:
        return (
            f"{matched}; kappa, weighted by the squared distance, is "
            f"{shown(of['weighted_kappa'], 'score')}. The rank correlation is "
            f"{shown(of['rank_correlation'], 'score')}.{_on_the_fence(of)}"
        )
    told = {
        "true_positive_rate": "passes {} of the good answers",
        "true_negative_rate": "catches {} of the bad answers",
    }
    # The worse comes first, since a reader may stop there.
    known = sorted((k for k in told if of[k].value is not None), key=lambda k: of[k].value or 0)
    rates = [told[name].format(shown(of[name])) for name in known]
    who = "It" if graded.read[graded.labelled].all() else "Where it gave a grade, it"
    return f"{matched}; kappa is {shown(of['kappa'], 'score')}. {who} {', and '.join(rates)}."
