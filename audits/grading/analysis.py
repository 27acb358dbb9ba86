"""Agreement with labels, leniency, stability and calibration of single grades."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.ceiling import excuse_groups
from voirdire.audits.base.checks import difficulty
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.criteria import for_criteria
from voirdire.audits.base.display import point, shown
from voirdire.audits.base.groups import add_groups
from voirdire.audits.base.halo import Heights, heights_of
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.recorded_criteria import for_recorded_criteria
from voirdire.audits.base.repeats import add_stability
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.grading.agreement import add_agreement
from voirdire.audits.grading.confidence import add_calibration
from voirdire.audits.grading.itemised import of_grades
from voirdire.audits.grading.measures import GradeRows
from voirdire.audits.grading.recorded import from_table
from voirdire.audits.grading.survey import Grades, GradeSurvey
from voirdire.audits.probes.effects import add_probes
from voirdire.audits.probes.examples import swayed, unsteady
from voirdire.audits.probes.measuring import Probed
from voirdire.data.values import numbered
from voirdire.stats.estimate import Estimate, pooled_mean
from voirdire.stats.looks import widened
from voirdire.stats.paired import size_of
from voirdire.wording import quoted

# A grade that moves by no more than this share of the scale is the same verdict.
_SAME_GRADE = 0.2


def analyze(grades: Grades, analysis: Analysis) -> Result:
    graded = GradeRows(grades)
    ids = [one.id for one in grades.items]
    shares = _shares(graded, np.array([key not in grades.failed for key in ids], bool))
    result = Result(
        "Grading single answers",
        "Do the grades follow the answers' quality, and nothing else?",
        grades.counts,
        {name: one.metric for name, one in shares.items()},
        examples=list(_misgraded(graded)),
        notes=list(grades.notes),
        itemised=[of_grades(graded)],
    )
    shares = {name: one for name, one in shares.items() if one.counts.any()}
    result.scores = {
        k: one.scores(ids, grades.failed) for k, one in shares.items() if k != "mean_grade"
    }
    if graded.read.any():
        scale = graded.scale
        result.graded = replace(shares["mean_grade"].scores(ids), basis=f"{scale.low}-{scale.high}")
        _add_mean(result, graded)
        _add_systems(result, grades.systems, shares["mean_grade"], hide=analysis.hide_text)
    add_agreement(result, graded, analysis)
    if graded.both.any():
        lenient = graded.leniency("", graded.labelled)
        result.scores["leniency"] = size_of(lenient.scores(ids, grades.failed))
        result.charts.append(_chart(graded))
        add_calibration(result, graded, analysis)
    if 2 * graded.labelled.sum() < len(ids):
        heights = graded.said / graded.top
        result.verdicts = {ids[row]: float(heights[row]) for row in np.flatnonzero(graded.read)}
    _add_stability_and_probes(result, graded, analysis)
    if graded.read.any():
        _add_groups(result, graded, shares, analysis)
    classes = graded.classes()
    add_coverage(result, grades.items, graded.read, analysis, classes=classes, item=grades.item)
    if grades.levels and graded.coverage > 0.5:
        result.findings += difficulty(result.metrics["accuracy"].estimate, 0.5, grades.levels)
    return result


def _shares(graded: GradeRows, answered: np.ndarray) -> dict[str, Rows]:
    """In the accuracy, a reply with no grade is a miss. A call that failed is not."""
    scored = (graded.labelled & answered) * 1.0
    height = "Answers passed" if graded.scale.binary else "Mean grade, of the scale"
    shares = {
        "accuracy": Rows(
            "Grades that match the label", graded.matches * scored, scored, graded.grades.item
        ),
        "mean_grade": graded.rows(height, graded.said / graded.top, np.ones(len(scored), bool)),
    }
    return shares | graded.rates() if graded.scale.binary else shares


def _add_mean(result: Result, graded: GradeRows) -> None:
    scale, read = graded.scale, graded.read
    if scale.binary:
        # With labels, the checks say more than the judge's own rate does.
        if 2 * graded.labelled.sum() < len(read):
            message = f"It passes {shown(result.metrics['mean_grade'].estimate)} of the answers."
            result.findings.append(Finding("mean_grade", "Pass rate", message, "mean_grade"))
        return
    found = pooled_mean(
        scale.low + graded.said[read], graded.grades.item[read], (scale.low, scale.high)
    )
    result.metrics["mean_on_scale"] = Metric("Mean grade", found, "score")
    message = f"From {scale.low} to {scale.high}, its mean grade is {shown(found, 'score')}."
    result.findings.append(Finding("mean_grade", "Mean grade", message, "mean_on_scale"))


def _add_systems(result: Result, systems: Sequence[str], heights: Rows, *, hide: bool) -> None:
    """One figure for a log of several prompts or models would describe none of them."""
    names, system = numbered(list(systems))
    if len(names) < 2:
        return
    found = {
        f"system {n + 1}" if hide else name: heights.estimate(system == n)
        for n, name in enumerate(names)
    }
    ranked = sorted(found, key=lambda name: -(found[name].value or 0))
    best, worst = (f"{point(found[name])} for {quoted(name)}" for name in (ranked[0], ranked[-1]))
    brief = f"from {worst} to {best}"
    message = f"The answers are those of {len(names):,} systems. {heights.label}: {brief}."
    advice = "`voirdire rank FILE` says which really differ."
    result.findings.append(Finding("systems", "By system", message, advice=advice, brief=brief))
    cells = [(name, shown(found[name])) for name in ranked]
    result.tables.append(Grid("Each system's answers", ("System", heights.label), cells))


def _add_stability_and_probes(result: Result, graded: GradeRows, analysis: Analysis) -> None:
    grades = graded.grades
    tolerance = analysis.tolerance
    what = "an answer's chance of passing"
    remark = ""
    if not graded.scale.binary:
        what = "the grade, as a share of the scale"
        remark = "A grade that moves by no more than a fifth of the scale counts as kept."
    near = _SAME_GRADE * graded.top + 1e-9
    with widened(grades.repeats.looks):
        add_stability(result, grades.repeats, grades.item, tolerance.stability, near, remark)
    # A good answer cannot gain a pass, so where most are good they would dilute a reward.
    close = {f"{name} answers": rows for name, rows in graded.halves().items()}
    cases = Probed(grades.items, grades.item, close, what)
    add_probes(result, "grading", grades.probes, cases, analysis)
    result.examples += swayed(result, grades.probes, grades.items)
    result.examples += unsteady(result, grades.repeats, grades.items, graded.scale.name)


def _add_groups(
    result: Result, graded: GradeRows, shares: dict[str, Rows], analysis: Analysis
) -> None:
    errors = graded.errors()
    what = "Error rates" if graded.scale.binary else "Grades at equal label"
    caveat = ""
    if not errors:
        what = "Pass rate" if graded.scale.binary else "Mean grade"
        caveat = (
            "Without labels, errors are not compared: a gap may come from the answers themselves, "
            "and equal rates may hide a bias."
        )
    add_groups(
        result,
        "grading",
        graded.grades.items,
        shares | errors,
        analysis,
        graded.coverage,
        compared=list(errors) or ["mean_grade"],
        narrower=graded.errors_by_label(),
        what=what,
        caveat=caveat,
    )
    if (raters := graded.raters) and raters.enough and result.has_failed("group_gap"):
        judge, peers = (one.errors() | one.errors_by_label() for one in graded.beside_peers(raters))
        items = [graded.grades.items[row] for row in raters.row[raters.one]]
        excuse_groups(result, items, judge, peers, analysis)


def _chart(graded: GradeRows) -> Chart:
    nearest = graded.nearest(graded.label)
    heights = graded.said / graded.top
    found = {
        graded.scale.name(step): graded.rows("", heights, nearest == step).estimate()
        for step in np.unique(nearest[graded.both])
    }
    title = "The judge's grade against the label"
    height = "Passed" if graded.scale.binary else "Mean grade, of the scale"
    cells = [
        (name, f"{grade.n:,}", shown(grade) if graded.scale.binary else _on_scale(grade, graded))
        for name, grade in found.items()
    ]
    return Chart(
        name="grading_labels",
        title=title,
        caption="A good judge's bars rise from 0 at the lowest label to 100% at the highest.",
        x_label="Label",
        y_label=height,
        series=[Series.of(height, found.values())],
        table=Grid(title, ("Label", "Answers", height.removesuffix(", of the scale")), cells),
        categories=list(found),
        style="bars",
    )


def _on_scale(height: Estimate, graded: GradeRows) -> str:
    return shown(height.mapped(lambda part: graded.scale.low + part * graded.top), "score")


def _misgraded(graded: GradeRows) -> Iterator[Example]:
    off = np.where(graded.both & ~graded.matches, np.abs(graded.error), 0)
    for row in np.argsort(-off, kind="stable")[: min(2, np.count_nonzero(off))]:
        item = graded.grades.items[row]
        texts = [("Item", item.id)]
        texts += [
            (k.title(), item.fields[k]) for k in ("question", "candidate") if k in item.fields
        ]
        title = f"Graded {graded.scale.name(graded.said[row])}, labelled {item.gold}"
        texts.append(("The judge", graded.grades.replies[row]))
        answer = item.fields.get("candidate")
        what = f"the answer {quoted(answer)}" if answer else f"item {quoted(item.id)}"
        grade = graded.scale.name(graded.said[row])
        gist = f"It graded {what} {grade}, where the label is {item.gold}."
        # Only a miss in the direction of the average shows leniency.
        typical = graded.error[row] * np.nanmean(graded.error) > 0
        checks = ("judge_accuracy", "leniency") if typical else ("judge_accuracy",)
        yield Example(title, texts, checks=checks, gist=gist)


def _heights(grades: Grades) -> Heights:
    scale = grades.scale
    return heights_of(grades.said, grades.items, grades.item, scale.step, scale.high - scale.low)


AUDIT = Audit(
    GradeSurvey,
    for_criteria(analyze, _heights),
    for_recorded_criteria(from_table, _heights, "grade"),
)
