"""The outcome of a night: a new baseline, a decision against one, or an incomplete attempt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from voirdire.audits.nightly import findings
from voirdire.audits.nightly.gate import Watch
from voirdire.audits.nightly.history import Entry, Status
from voirdire.audits.nightly.night import Night
from voirdire.audits.nightly.trend import trends
from voirdire.audits.outcome import Outcome, analysis_settings
from voirdire.audits.result import Counts, Finding, Result, Table
from voirdire.audits.wording import shown
from voirdire.judge.prices import total_cost
from voirdire.judge.tools import TOOL
from voirdire.stats.estimate import Estimate
from voirdire.stats.paired import level

EXIT_CODES: dict[Status, int] = {
    "regression": 1,
    "incomplete": 3,
    "inconclusive": 4,
    "pass": 0,
    "baseline": 0,
}
_FAILED = "Too many calls failed for the night to be compared."


def first_night(first: Outcome, watched: Mapping[str, Watch], budget: float) -> Outcome:
    """The ordinary report of the baseline's first run, and what later nights can detect."""
    result = Result(
        "What the nights can detect", "How large must a drop be to be caught?", Counts(0, 0)
    )
    rows, short = [], []
    for name, watch in watched.items():
        label, unit = findings.described(first.results[name.partition(".")[0]], name)
        sizes = [findings.size(value, unit) for value in (watch.detectable, watch.margin)]
        rows.append((name, label, shown(level(watch.baseline.runs), unit), *sizes))
        if watch.detectable > watch.margin:
            short.append(f"`{name}` ({sizes[0]})")
    message = " ".join(
        f"A drop of {row[3]} in `{row[0]}` is caught in nine nights of ten." for row in rows[:1]
    )
    message += (
        f" All {len(rows)} metrics together raise a false alarm on at most {100 * budget:g}% of "
        "quiet nights."
    )
    advice = ""
    if short:
        advice = (
            f"The data detects only drops larger than the margin in {', '.join(short)}. Smaller "
            "ones can leave a night inconclusive. Use more items, or widen `--margin`."
        )
    brief = f"{rows[0][3]} in `{rows[0][0]}`" if rows else "none"
    result.findings = [
        Finding("detectable", "Detectable drop", message.strip(), advice=advice, brief=brief)
    ]
    result.tables = [
        Table("Watched metrics", ("Name", "Metric", "Baseline", "Detectable", "Margin"), rows)
    ]
    result.facts = {"detectable": {name: watch.detectable for name, watch in watched.items()}}
    result.facts["margins"] = {name: watch.margin for name, watch in watched.items()}
    headline = ("Baseline recorded.", f"Of the model itself: {' '.join(first.verdict)}")
    results = first.results | {"gate": result}
    return replace(first, results=results, headline=headline, facts={"status": "baseline"})


def baseline_levels(watched: Mapping[str, Watch]) -> dict[str, Estimate]:
    return {name: level(watch.baseline.runs) for name, watch in watched.items()}


def status_of(night: Night) -> Status:
    decisions = {watch.decision for watch in night.watched.values()}
    # A survey stops at a proven regression, which a later outage does not undo.
    if "regression" in decisions:
        return "regression"
    if not all(test.finished for test in night.tests.values()):
        return "incomplete"
    return "pass" if decisions == {"pass"} else "inconclusive"


def entry_of(night: Night, time: str, baseline: int) -> Entry:
    status, levels = status_of(night), {}
    for name, watch in night.watched.items() if status != "incomplete" else ():
        moved, base = findings.change(watch), watch.baseline.value
        parts = (None if v is None else base + v for v in (moved.value, moved.low, moved.high))
        levels[name] = Estimate(next(parts), next(parts), next(parts), moved.n)
    early = [a for a in night.results if night.test_of(a).asked < night.test_of(a).sizes[-1]]
    return Entry(time=time, baseline=baseline, status=status, levels=levels, stopped_early=early)


def later_night(night: Night, nights: Sequence[Entry]) -> Outcome:
    """`nights` ends with this one."""
    manifest, status = night.manifest, nights[-1].status
    results = {a: findings.audit_result(night, a) for a in manifest.audits if a in night.results}
    for audit, result in results.items():
        names = [name for name in night.watched if name.partition(".")[0] == audit]
        described = {name: findings.described(night.results[audit], name) for name in names}
        result.charts = list(trends(audit, described, nights))
        result.examples = [] if analysis_settings(manifest).hide_text else result.examples
    if all(test.finished for test in night.tests.values()):
        manifest.stopped = None  # A call or two may have failed; their items are left out.
    else:
        manifest.stopped = manifest.stopped or _FAILED
    if night.folder.has_replies:
        results["endpoint"] = findings.model_result(night)
    records = [record for record in night.folder.all_records() if record.request.helper != TOOL]
    return Outcome(
        night.folder.path,
        manifest,
        results,
        len(records),
        total_cost(manifest.prices, records),
        headline=_headline(status, results),
        facts={"status": status},
    )


def _headline(status: Status, results: Mapping[str, Result]) -> tuple[str, str]:
    def listed(wanted: str) -> str:
        checks = ((audit, c) for audit, result in results.items() for c in result.checks)
        return ", ".join(f"`{audit}.{c.name}`" for audit, c in checks if c.status == wanted)

    found = results["endpoint"].findings if "endpoint" in results else []
    news = "".join(
        f" {finding.title}: {finding.message}" for finding in found if finding.name != "endpoint"
    )
    headline, detail = {
        "regression": ("Regression.", f"Worse than the baseline: {listed('fail')}."),
        "pass": ("No regression.", "Every metric is within its margin of the baseline."),
        "inconclusive": ("Inconclusive.", f"Not decided: {listed('inconclusive')}."),
        "incomplete": ("Incomplete night.", "It is neither a pass nor a regression."),
    }[status]
    return headline, detail + news
