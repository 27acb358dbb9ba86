"""Accuracy, discrimination and calibration."""

from voirdire.audits.checks import difficulty, rule
from voirdire.audits.paths.pool import Pool
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import number, shown
from voirdire.stats import calibration
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import pooled_mean


def analyze(pool: Pool, analysis: Analysis) -> Result:
    data = pool.forecasts(pool.method)
    edges = calibration.bin_edges(data.confidence)
    error = calibration.ece(data, edges)
    ruling = rule(error, (-1, analysis.tolerance.ece), pool.coverage, "questions")
    result = Result("Calibration", "When it says 90%, is it right nine times in ten?", pool.counts)
    result.metrics = {
        "accuracy": Metric("Accuracy", pooled_mean(data.outcome, data.item)),
        "mean_confidence": Metric("Mean confidence", pooled_mean(data.confidence, data.item)),
        "ece": Metric("ECE", error, "score"),
        "brier": Metric("Brier score", calibration.brier(data), "score"),
        "auroc": Metric("AUROC", auroc(data), "score"),
    }
    message = f"The expected calibration error is {shown(error, 'score')}."
    result.findings = [
        Finding("calibration", "Calibration", message, "ece", ruling.status, ruling.advice),
        *difficulty(pool.accuracy, pool.chance, pool.levels),
    ]
    bins = calibration.reliability(data, edges)
    rows: list[tuple[str, ...]] = [(number(b.confidence), shown(b.observed)) for b in bins]
    series = Series("Paths", [b.confidence for b in bins], [b.observed for b in bins])
    table = Table("Reliability", ("Confidence", "Right"), rows)
    result.charts = [
        Chart(
            "reliability", "Reliability", "", "Confidence", "Right", [series], table, diagonal=True
        )
    ]
    result.notes = list(pool.notes)
    return result
