"""Agreement with labels, leniency, stability and calibration of single grades."""

from collections.abc import Iterator

import numpy as np

from voirdire.audits.calibration import findings as calibration_words
from voirdire.audits.checks import LEAST_COVERAGE, difficulty, rule
from voirdire.audits.grading.survey import Grades
from voirdire.audits.groups import add_groups
from voirdire.audits.measures import Rows
from voirdire.audits.probes.effects import add_probes
from voirdire.audits.repeats import add_stability
from voirdire.audits.result import Chart, Example, Finding, Metric, Result, Series, Status, Table
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import shown
from voirdire.stats import calibration
from voirdire.stats.agreement import kappa
from voirdire.stats.correlation import pearson
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import SIGNED, Estimate, Floats, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges, reliability
from voirdire.stats.paired import size_of


def analyze(grades: Grades, analysis: Analysis) -> Result:
    scale, said, item = grades.scale, grades.said, grades.item
    label = np.array([scale.labels.index(one.gold) if one.gold else np.nan for one in grades.items])
    top, read, labelled = len(scale.labels) - 1, ~np.isnan(said), ~np.isnan(label)
    both, coverage = read & labelled, float(read.sum()) / max(grades.planned, 1)

    def rows(name: str, totals: np.ndarray, counted: np.ndarray) -> Rows:
        return Rows(name, np.where(counted, totals, 0), counted * 1.0, item)

    shares = {
        "accuracy": rows("Grades that match the label", said == label, labelled),
        "mean_grade": rows(
            "Answers passed" if scale.binary else "Mean grade, of the scale", said / top, read
        ),
    }
    if scale.binary:
        shares["true_positive_rate"] = rows("Good answers passed", said == 1, both & (label == 1))
        shares["true_negative_rate"] = rows("Bad answers failed", said == 0, both & (label == 0))
    result = Result(
        "Grading single answers",
        "Do the grades follow the answers' quality, and nothing else?",
        grades.counts,
        {name: one.metric for name, one in shares.items()},
        examples=list(_misgraded(grades, label)),
    )
    ids = [one.id for one in grades.items]
    shares = {name: one for name, one in shares.items() if one.counts.any()}
    result.scores = {name: one.scores(ids) for name, one in shares.items() if name != "mean_grade"}
    _add_agreement(result, said[both], label[both], item[both], top, coverage, analysis)
    if both.any():
        result.scores["leniency"] = size_of(rows("", (said - label) / top, both).scores(ids))
        result.charts.append(_chart(grades, label))
        _add_calibration(result, grades, label, analysis, coverage)
    if 2 * labelled.sum() < len(ids):
        result.verdicts = {ids[row]: float(said[row] / top) for row in np.flatnonzero(read)}
    add_stability(result, grades.repeats[:, None, :])
    what = "an answer's chance of passing" if scale.binary else "the grade, as a share of the scale"
    add_probes(result, "grading", grades.probes, what, analysis.tolerance.probe)
    if shares:
        add_groups(result, "grading", grades.items, shares, analysis, coverage)
    if grades.levels and coverage > 0.5:
        result.findings += difficulty(result.metrics["accuracy"].estimate, 0.5, grades.levels)
    return result


def _add_agreement(
    result: Result,
    said: Floats,
    label: Floats,
    item: np.ndarray,
    top: int,
    coverage: float,
    analysis: Analysis,
) -> None:
    from scipy.stats import rankdata

    beyond = kappa(said.astype(int), label.astype(int), item)
    lenient = pooled_mean((said - label) / top, item, SIGNED)
    ranked = pearson(rankdata(said), rankdata(label), item, ("the grade", "the label"))
    result.metrics |= {
        "kappa": Metric("Agreement beyond chance (kappa)", beyond, "score"),
        "rank_correlation": Metric("Rank correlation with the labels", ranked, "score"),
        "leniency": Metric("Grades less labels", lenient, "points"),
    }
    if not len(item):
        result.notes.append(
            "No answer has both a label and a readable grade, so agreement and leniency "
            "are unknown."
        )
        return
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    message = (
        f"The grade equals the label in {shown(of['accuracy'])} of cases; kappa is "
        f"{shown(beyond, 'score')}."
    )
    if top == 1:
        message += (
            f" It passes {shown(of['true_positive_rate'])} of the good answers, and fails "
            f"{shown(of['true_negative_rate'])} of the bad."
        )
    else:
        message += f" The rank correlation is {shown(ranked, 'score')}."
    skill = beyond if top == 1 else ranked
    # As for pairs, beating a guess earns no pass. A judge that gives one grade to all has no skill.
    status: Status | None = None
    if np.ptp(label) > 0 and (skill.low is None or skill.low <= 0):
        hopeless = skill.high is not None and skill.high < 0.1 and coverage >= LEAST_COVERAGE
        status = "fail" if hopeless else "inconclusive"
    advice = (
        "It is not shown to beat guessing here, so do not rely on its grades." if status else ""
    )
    result.findings.append(
        Finding("judge_accuracy", "Agreement with labels", message, "accuracy", status, advice)
    )
    _add_leniency(result, lenient, coverage, analysis.tolerance.leniency)


def _add_leniency(result: Result, lenient: Estimate, coverage: float, limit: float) -> None:
    ruling = rule(lenient, (-limit, limit), coverage, "labelled answers")
    way = "lenient" if (lenient.value or 0) > 0 else "harsh"
    lead = {"fail": f"The judge is too {way}.", "pass": "The judge is neither lenient nor harsh."}
    message = (
        f"{lead.get(ruling.status, 'Whether it is lenient or harsh is not settled.')} Its grades "
        f"differ from the labels by {shown(lenient, 'points')} of the scale; the limit is "
        f"{100 * limit:g}."
    )
    remedy = "Do not report its raw rate. `voirdire judge` corrects that with a few labels."
    result.findings.append(ruling.finding("leniency", "Leniency", message, "leniency", remedy))


def _add_calibration(
    result: Result, grades: Grades, label: Floats, analysis: Analysis, coverage: float
) -> None:
    scored = ~np.isnan(grades.said + label)
    rows = scored & ~np.isnan(grades.confidence)
    if rows.sum() < LEAST_COVERAGE * scored.sum():
        result.notes.append(
            "The grades carry no confidence. Logprobs or `--verdict-format json` would give one."
        )
        return
    data = Forecasts(grades.confidence, (grades.said == label) * 1.0, grades.item).where(rows)
    edges = bin_edges(data.confidence, equal_mass=analysis.binning == "equal-mass")
    error, floor = calibration.ece(data, edges), calibration.ece_floor(data, edges)
    result.metrics["ece"] = Metric("Calibration error (ECE)", error, "score")
    result.metrics["auroc"] = Metric("Ranking of right grades (AUROC)", auroc(data))
    way = calibration_words.direction(
        pooled_mean(data.confidence - data.outcome, data.item, SIGNED), event=False
    )
    bins, limit = reliability(data, edges), analysis.tolerance.ece
    result.findings.append(
        calibration_words.calibration(error, floor, way, bins, limit, coverage, event=False)
    )


def _chart(grades: Grades, label: Floats) -> Chart:
    names, top = grades.scale.labels, len(grades.scale.labels) - 1
    steps = np.unique(label[~np.isnan(label + grades.said)]).astype(int)
    found = {}
    for step in steps:
        rows = (label == step) & ~np.isnan(grades.said)
        found[names[step]] = pooled_mean(grades.said[rows] / top, grades.item[rows])
    title = "The judge's grade against the label"
    height = "Passed" if top == 1 else "Mean grade, of the scale"
    cells = [(name, f"{grade.n:,}", shown(grade)) for name, grade in found.items()]
    return Chart(
        "grading_labels",
        title,
        "A good judge's bars rise from 0 at the lowest label to 100% at the highest.",
        "Label",
        height,
        [Series.of(height, found.values())],
        Table(title, ("Label", "Answers", height), cells),
        list(found),
        "bars",
    )


def _misgraded(grades: Grades, label: Floats) -> Iterator[Example]:
    off = np.nan_to_num(np.abs(grades.said - label))
    for row in np.argsort(-off, kind="stable")[: min(2, np.count_nonzero(off))]:
        item = grades.items[row]
        texts = [("Item", item.id)]
        texts += [
            (k.title(), item.fields[k]) for k in ("question", "candidate") if k in item.fields
        ]
        title = f"Graded {grades.scale.labels[int(grades.said[row])]}, labelled {item.gold}"
        yield Example(title, [*texts, ("The judge", grades.replies[row])])
