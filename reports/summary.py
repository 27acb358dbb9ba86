"""`summary.json`: the report's results, for programs. Shares run from 0 to 1."""

from dataclasses import asdict
from typing import Any

from voirdire.audits.base.result import Finding, Result
from voirdire.reports import provenance
from voirdire.stats.estimate import Estimate
from voirdire.workflows.run.conclude import Outcome

FORMAT = 1


def summarize(outcome: Outcome) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": provenance.subject(outcome),
        "verdict": " ".join(outcome.verdict).strip(),
        "complete": outcome.manifest.stopped is None,
        "stopped": provenance.why_stopped(outcome),
        "calls": outcome.calls,
        "cost": outcome.cost,
        "cost_range": outcome.cost_range and list(outcome.cost_range),
        "notes": outcome.notes,
        **outcome.facts,
        "audits": {name: _audit(result) for name, result in outcome.results.items()},
    }


def _audit(result: Result) -> dict[str, Any]:
    counts = asdict(result.counts)
    del counts["examples"]
    tables = [*(chart.table for chart in result.charts), *result.tables]
    return {
        **result.facts,
        "metrics": {name: _estimate(metric.estimate) for name, metric in result.metrics.items()},
        "checks": [_finding(finding) for finding in result.checks],
        "findings": [_finding(finding) for finding in result.findings if not finding.status],
        "counts": counts,
        **{
            kind: {part: {k: _estimate(e) for k, e in of.items()} for part, of in parts.items()}
            for kind, parts in result.breakdowns.items()
        },
        "notes": result.notes,
        "figures": {
            chart.name: {
                series.label: [
                    {"x": chart.categories[int(x)] if chart.categories else x, **_estimate(y)}
                    for x, y in zip(series.x, series.y, strict=True)
                ]
                for series in chart.series
            }
            for chart in result.charts
        },
        "tables": [asdict(table) for table in tables],
        "examples": [{"title": e.title, "texts": dict(e.texts)} for e in result.examples],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    # These serve the first page, and may hold an infinity, which JSON lacks.
    return {k: v for k, v in asdict(finding).items() if k not in ("allowed", "measure", "needed")}


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {k: v for k, v in asdict(estimate).items() if v is not None or k != "reason"}
