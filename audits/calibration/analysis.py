"""From confidences and outcomes to the whole result."""

from dataclasses import replace

import numpy as np

from voirdire.audits.calibration import findings, remedies
from voirdire.audits.calibration.breakdown import Breakdown
from voirdire.audits.calibration.evidence import Confidences, from_pool, worst_cases
from voirdire.audits.groups import shown_names
from voirdire.audits.paths.pool import Pool, method_name
from voirdire.audits.result import Chart, Metric, Result, Series, Table
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import number, shown
from voirdire.stats import calibration, scores
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import Estimate, Floats, pooled_mean, undefined
from voirdire.stats.forecasts import Bin, Forecasts, bin_edges, reliability
from voirdire.stats.paired import Scores, shares

_BRIER_PARTS = {
    "reliability": "Brier part: miscalibration, added",
    "resolution": "Brier part: resolution, subtracted",
    "uncertainty": "Brier part: the outcome's own uncertainty, added",
    "within_variance": "Brier part: variance within bins, added",
    "within_covariance": "Brier part: covariance within bins, subtracted twice",
}


def analyze(found: Confidences | Pool, analysis: Analysis) -> Result:
    evidence = from_pool(found, analysis) if isinstance(found, Pool) else found
    source, event = next(iter(evidence.sources)), evidence.event
    rows, equal_mass = evidence.usable(source), analysis.binning == "equal-mass"
    data = evidence.forecasts(source, rows)
    edges = bin_edges(data.confidence, equal_mass=equal_mass)
    bins, coverage = reliability(data, edges), len(data) / max(evidence.planned, 1)
    outcome = "does the event happen" if event else "is it right"
    result = Result(
        "Calibration",
        f"When the model says 90%, {outcome} nine times in ten?",
        evidence.counts,
        _metrics(data, edges, event=event),
        examples=worst_cases(evidence, source),
        notes=list(evidence.notes),
        facts={"confidence_method": source},
    )
    _add_findings(result, bins, analysis, coverage, event=event)
    if len(data):
        result.scores = _scores(evidence, data, source, result.metrics["ece_floor"].estimate)
        result.charts.append(_diagram(bins, event=event))
        _add_other_sources(result, evidence, equal_mass=equal_mass)
        rate = "Base rate" if event else "Accuracy"
        breakdown = Breakdown(data, edges, analysis.tolerance.group_gap, coverage, rate)
        for noun, split in (("group", evidence.groups), ("period", evidence.periods)):
            if split:
                names = shown_names(split[0], analysis) if noun == "group" else split[0]
                breakdown.add(result, noun, (names, split[1][rows]))
        remedies.add_recalibration(result, data, source, equal_mass=equal_mass)
        remedies.add_threshold(result, data, analysis.target_error, event=event)
    result.findings += evidence.warnings
    return result


def _scores(
    evidence: Confidences, data: Forecasts, source: str, floor: Estimate
) -> dict[str, Scores]:
    ids = [evidence.ids[item] for item in np.unique(evidence.item[evidence.usable(source)])]
    item = np.unique(data.item, return_inverse=True)[1]
    rows, errors = np.bincount(item), np.bincount(item, (data.confidence - data.outcome) ** 2)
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


def _add_findings(
    result: Result, bins: list[Bin], analysis: Analysis, coverage: float, *, event: bool
) -> None:
    of, tolerance = {k: metric.estimate for k, metric in result.metrics.items()}, analysis.tolerance
    way = findings.direction(of["overconfidence"], event=event)
    check = findings.calibration(
        of["ece"], of["ece_floor"], way, bins, tolerance.ece, coverage, event=event
    )
    result.findings.append(check)
    if not bins:
        return
    skill = of["auroc" if event else "accuracy"]
    result.facts["quadrant"], place = findings.quadrant(
        skill, tolerance.accuracy, check, event=event
    )
    rate = of["base_rate" if event else "accuracy"]
    result.findings += [
        findings.outcome_rate(rate, of["mean_confidence"], event=event),
        findings.discrimination(of["auroc"], event=event),
        place,
    ]


def _series(label: str, bins: list[Bin]) -> Series:
    thin = [b.observed.n < findings.THIN for b in bins]
    return Series(
        label,
        [b.confidence for b in bins],
        [b.observed for b in bins],
        thin,
        [b.rows for b in bins],
    )


def _diagram(bins: list[Bin], *, event: bool) -> Chart:
    observed = "How often the event happens" if event else "How often it is right"
    rows: list[tuple[str, ...]] = [
        (
            f"{number(b.low)} to {number(b.high)}",
            f"{b.rows:,} (thin)" if b.observed.n < findings.THIN else f"{b.rows:,}",
            number(b.confidence),
            shown(b.observed),
        )
        for b in bins
    ]
    title = "Reliability diagram"
    return Chart(
        "reliability",
        title,
        "Below the dashed line the model claims too much, and above it too little. Small numbers "
        f"count the rows. A hollow point is thin: it rests on under {findings.THIN} items.",
        "What the model says",
        observed,
        [_series("Observed", bins)],
        Table(title, ("Confidence", "Rows", "It says, on average", observed), rows),
        style="reliability",
    )


def _add_other_sources(result: Result, evidence: Confidences, *, equal_mass: bool) -> None:
    """Stated confidence beside token probability, on the rows that have both."""
    names = [name for name in evidence.sources if evidence.usable(name).any()]
    rows = evidence.usable(*names)
    if len(names) < 2 or not rows.any():
        return
    series, lines = [], []
    for name in names:
        data = evidence.forecasts(name, rows)
        edges = bin_edges(data.confidence, equal_mass=equal_mass)
        core = _core(data, edges)
        series.append(_series(method_name(name), reliability(data, edges)))
        lines.append((method_name(name), *(shown(m.estimate, m.unit) for m in core.values())))
        result.breakdowns.setdefault("sources", {})[name] = {k: m.estimate for k, m in core.items()}
    title, first = "Kinds of confidence, side by side", result.charts[0]
    table = Table(title, ("Confidence", *(metric.label for metric in core.values())), lines)
    caption = f"On the {int(rows.sum()):,} rows that have every kind."
    axes = (first.x_label, first.y_label)
    result.charts.append(
        Chart("confidence_kinds", title, caption, *axes, series, table, style="reliability")
    )
