"""From confidences and outcomes to the whole result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import Ruling
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.groups import Split, column_of, shown_names
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.calibration import findings, remedies
from voirdire.audits.calibration.breakdown import Breakdown, Flaw
from voirdire.audits.calibration.evidence import Confidences, from_pool, from_table
from voirdire.audits.calibration.examples import worst_cases
from voirdire.audits.calibration.loss import Filled, add_lost_rows, filled
from voirdire.audits.marking.review import review
from voirdire.audits.paths.pool import Pools, method_name
from voirdire.audits.paths.survey import PathSurvey
from voirdire.stats import calibration, scores
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import Estimate, Floats, pooled_mean, undefined
from voirdire.stats.forecasts import Bin, Forecasts, bin_edges, reliability
from voirdire.stats.paired import Scores, shares
from voirdire.stats.ranges import THIN, ranges
from voirdire.wording import quoted, within_sentence

_BRIER_PARTS = {
    "reliability": "Brier part: miscalibration, added",
    "resolution": "Brier part: resolution, subtracted",
    "uncertainty": "Brier part: the outcome's own uncertainty, added",
    "within_variance": "Brier part: variance within bins, added",
    "within_covariance": "Brier part: covariance within bins, subtracted twice",
}


def analyze(found: Confidences | Pools, analysis: Analysis) -> Result:
    evidence = from_pool(found.rated, analysis) if isinstance(found, Pools) else found
    others = (_result(other, analysis).checks for other in evidence.remarked())
    result = _result(evidence, analysis)
    result.itemised = evidence.itemised
    return review(result, evidence.marks, analysis, others)


def _result(evidence: Confidences, analysis: Analysis) -> Result:
    source = next(iter(evidence.sources))
    event = evidence.event
    rows = evidence.usable(source)
    equal_mass = analysis.binning == "equal-mass"
    data = evidence.forecasts(source, rows)
    edges = bin_edges(data.confidence, equal_mass=equal_mass)
    coverage = len(data) / max(evidence.planned, 1)
    outcome = "does the event happen" if event else "is it right"
    result = Result(
        "Calibration",
        f"When the model says 90%, {outcome} nine times in ten?",
        evidence.counts,
        _metrics(data, edges, event=event),
        examples=list(worst_cases(evidence, source)),
        notes=list(evidence.notes),
        facts={"confidence_method": source},
    )
    extremes = filled(evidence, source)
    check = _check(result, data, edges, extremes, analysis, coverage, event=event)
    result.findings.append(check)
    if len(data):
        result.scores = _scores(evidence, data, source, result.metrics["ece_floor"].estimate)
        result.charts.append(_diagram(reliability(data, edges), event=event))
        _add_other_sources(result, evidence, equal_mass=equal_mass)
        breakdown = Breakdown(
            data=data,
            rows=rows,
            extremes=[extreme.everything for extreme in extremes],
            edges=edges,
            limits=analysis.tolerance,
            coverage=coverage,
            event=event,
            whole_fails=check.status == "fail",
        )
        splits = _splits(evidence, analysis)
        flaws = [flaw for split in splits for flaw in breakdown.add(result, *split)]
        result.examples[:0] = _cases_in_parts(result, evidence, source, splits, flaws)
        check = _with_parts(check, flaws, result.checks[1:])
        if check.status == "fail" and not event and findings.never_right(data.outcome.mean()):
            check = replace(check, advice=findings.UNUSABLE)
        add_lost_rows(result, evidence, source, analysis)
        parts = [split for _, _, split in splits]
        remedies.add_remedies(result, evidence, source, parts, analysis)
        result.findings[:1] = [check, *_standing(result, check, analysis, event=event)]
    result.findings += evidence.warnings
    return result


def _scores(
    evidence: Confidences, data: Forecasts, source: str, floor: Estimate
) -> dict[str, Scores]:
    ids = [evidence.ids[item] for item in np.unique(evidence.item[evidence.usable(source)])]
    item = np.unique(data.item, return_inverse=True)[1]
    rows = np.bincount(item)
    errors = np.bincount(item, (data.confidence - data.outcome) ** 2)
    found = {
        "ece": Scores(
            ids, calibration.ece_sums(data), calibration.ece_of, False, source, floor.value or 0
        ),
        "brier": replace(shares(ids, errors, rows, higher_is_better=False), basis=source),
    }
    if not evidence.event:
        found["accuracy"] = shares(ids, np.bincount(item, data.outcome), rows)
    return found


def _core(data: Forecasts, edges: Floats) -> dict[str, Metric]:
    return {
        "mean_confidence": Metric("Mean confidence", pooled_mean(data.confidence, data.item)),
        "ece": Metric("Calibration error (ECE)", calibration.ece(data, edges), "score"),
        "brier": Metric("Brier score", scores.brier(data), "score"),
        "auroc": Metric("Ranking (AUROC)", auroc(data)),
    }


def _metrics(data: Forecasts, edges: Floats, *, event: bool) -> dict[str, Metric]:
    rate = pooled_mean(data.outcome, data.item)
    none = undefined("an event's mean outcome is its base rate", data.items)
    gap = pooled_mean(data.confidence - data.outcome, data.item, (-1, 1))
    floor = calibration.ece_floor(data, edges)
    parts = scores.brier_parts(data, edges) if len(data) else {}
    return {
        "accuracy": Metric("Accuracy", none if event else rate),
        **({"base_rate": Metric("Base rate", rate)} if event else {}),
        **_core(data, edges),
        "overconfidence": Metric("Mean confidence less mean outcome", gap, "points"),
        "ece_floor": Metric("ECE that a perfect model would show", floor, "score"),
        "smooth_ece": Metric("Smooth ECE, with no bins", calibration.smooth_ece(data), "score"),
        "debiased_error": Metric(
            "Debiased root-mean-square error", calibration.debiased_error(data, edges), "score"
        ),
        "log_loss": Metric("Log loss", scores.log_loss(data), "score"),
        **{
            f"brier_{name}": Metric(_BRIER_PARTS[name], part, "score")
            for name, part in parts.items()
        },
    }


def _check(
    result: Result,
    data: Forecasts,
    edges: Floats,
    extremes: list[Filled],
    analysis: Analysis,
    coverage: float,
    *,
    event: bool,
) -> Finding:
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    return findings.calibration(
        of["ece"],
        of["ece_floor"],
        findings.direction(of["overconfidence"], event=event),
        ranges(data),
        analysis.tolerance.ece,
        coverage,
        event=event,
        range_gap=analysis.tolerance.range_gap,
        extremes=[calibration.ece(extreme.everything, edges) for extreme in extremes],
        extreme_bins=[ranges(one.stated) for one in extremes if len(one.stated) > len(data)],
    )


def _splits(evidence: Confidences, analysis: Analysis) -> list[tuple[str, str, Split]]:
    """What a part is called, the title of the check on those parts, and their rows."""
    splits = []
    if evidence.groups:
        names, index = evidence.groups
        title = f"Calibration by {column_of(analysis)}"
        splits.append(("group", title, (shown_names(names, analysis), index)))
    if evidence.periods:
        splits.append(("period", "Calibration over time", evidence.periods))
    return splits


def _cases_in_parts(
    result: Result,
    evidence: Confidences,
    source: str,
    splits: list[tuple[str, str, Split]],
    flaws: list[Flaw],
) -> Iterator[Example]:
    """A check that fails in one part takes its example from there."""
    flawed = [flaw.name for flaw in flaws if flaw.sure]
    for noun, _, (names, index) in splits:
        odd = result.facts.get(f"{noun}s_that_differ")
        if isinstance(odd, list) and odd:
            # The first sure flaw is the one that the message tells of.
            name = next((name for name in flawed if name in odd), odd[0])
            checks = (f"{noun}_calibration", *(["calibration"] if name in flawed else []))
            for case in worst_cases(evidence, source, index == names.index(name), checks):
                yield replace(case, gist=f"In {quoted(name, 60)}, {within_sentence(case.gist)}")


def _with_parts(check: Finding, flaws: list[Flaw], of_parts: list[Finding]) -> Finding:
    """An average does not clear its parts."""
    flaw = max(flaws, key=lambda flaw: flaw.sure, default=None)
    # Every message opens with a sentence that gives the verdict.
    figures = check.message.partition(". ")[2]
    rest = f"Over all items, {within_sentence(figures)}"
    if flaw and flaw.sure:
        told = flaw.told[0].upper() + flaw.told[1:]
        message = f"Its confidence does not hold everywhere. {told}. {rest}"
        return Ruling("fail").finding(check.name, check.title, message, "ece", flaw.remedy)
    if check.status != "pass":
        return check
    if flaw:
        message = (
            f"Its confidence holds on average, but perhaps not everywhere: {flaw.told}. {rest}"
        )
        advice = "More items there would decide. Until then, do not rely on it there."
        ruling = Ruling("inconclusive", advice, needed=findings.TO_HALVE)
        return ruling.finding(check.name, check.title, message, "ece", "")
    if any(part.status != "pass" for part in of_parts):
        lead = "Its confidence holds on average; it is not shown to hold in each part."
        return replace(check, message=check.message.replace(findings.FACE_VALUE, lead))
    return check


def _standing(result: Result, check: Finding, analysis: Analysis, *, event: bool) -> list[Finding]:
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    skill = of["auroc" if event else "accuracy"]
    accepts = of["threshold_coverage"].value is not None
    result.facts["quadrant"], place = findings.quadrant(
        skill, of["auroc"], analysis.tolerance.accuracy, check, event=event, accepts=accepts
    )
    rate = of["base_rate" if event else "accuracy"]
    ranking = findings.ranking(of["auroc"], event=event)
    return [
        findings.outcome_rate(rate, of["mean_confidence"], event=event),
        # One figure for every case is calibrated, and of no use.
        replace(ranking, prominent=check.status == "pass" and bool(ranking.advice)),
        place,
    ]


def _series(label: str, bins: list[Bin]) -> Series:
    thin = [b.observed.n < THIN for b in bins]
    return Series(
        label,
        [b.confidence for b in bins],
        [b.observed for b in bins],
        thin,
        [b.observed.n for b in bins],
    )


def _diagram(bins: list[Bin], *, event: bool) -> Chart:
    observed = "How often the event happens" if event else "How often it is right"
    rows: list[tuple[str, ...]] = [
        (
            f"{number(b.low)} to {number(b.high)}",
            f"{b.observed.n:,} (thin)" if b.observed.n < THIN else f"{b.observed.n:,}",
            number(b.confidence),
            shown(b.observed),
        )
        for b in bins
    ]
    title = "Reliability diagram"
    return Chart(
        name="reliability",
        title=title,
        caption=(
            "Below the dashed line the model claims too much, and above it too little. Small "
            f"numbers count the items. A hollow point is thin: it rests on under {THIN}."
        ),
        x_label="What the model says",
        y_label=observed,
        series=[_series("Observed", bins)],
        table=Grid(title, ("Confidence", "Items", "It says, on average", observed), rows),
        style="reliability",
    )


def _add_other_sources(result: Result, evidence: Confidences, *, equal_mass: bool) -> None:
    """Stated confidence beside token probability, on the rows that have both."""
    names = [name for name in evidence.sources if evidence.usable(name).any()]
    rows = evidence.usable(*names)
    if len(names) < 2 or not rows.any():
        return
    series = []
    lines = []
    for name in names:
        data = evidence.forecasts(name, rows)
        edges = bin_edges(data.confidence, equal_mass=equal_mass)
        core = _core(data, edges)
        series.append(_series(method_name(name), reliability(data, edges)))
        lines.append((method_name(name), *(shown(m.estimate, m.unit) for m in core.values())))
        result.breakdowns.setdefault("sources", {})[name] = {k: m.estimate for k, m in core.items()}
    title = "Kinds of confidence, side by side"
    first = result.charts[0]
    table = Grid(title, ("Confidence", *(metric.label for metric in core.values())), lines)
    caption = f"On the {data.items:,} items that have every kind."
    result.charts.append(
        replace(
            first, name="confidence_kinds", title=title, caption=caption, series=series, table=table
        )
    )


AUDIT = Audit(PathSurvey, analyze, from_table)
