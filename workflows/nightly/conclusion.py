"""The outcome of a night: a new baseline, a decision against one, or an incomplete attempt."""

from collections.abc import Sequence
from dataclasses import replace

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Counts, Finding, Grid, Result
from voirdire.client.prices import cost_range, total_cost
from voirdire.judge.tools import TOOL
from voirdire.stats.estimate import Estimate, within
from voirdire.stats.paired import level
from voirdire.wording import first_few, within_sentence
from voirdire.workflows.nightly import findings
from voirdire.workflows.nightly.endpoint import model_result
from voirdire.workflows.nightly.gate import Watch, verdict
from voirdire.workflows.nightly.history import Entry, Status
from voirdire.workflows.nightly.night import Night
from voirdire.workflows.nightly.sides import folded
from voirdire.workflows.nightly.trend import trends
from voirdire.workflows.run.columns import asked_columns
from voirdire.workflows.run.conclude import Outcome, analysis_settings

EXIT_CODES: dict[Status, int] = {
    "regression": 1,
    "incomplete": 3,
    "inconclusive": 4,
    "pass": 0,
    "baseline": 0,
}
_FAILED = "Too many calls failed for the night to be compared."


def first_night(first: Outcome, watched: Sequence[Watch], budget: float) -> Outcome:
    """The ordinary report of the baseline's first run, and what later nights can detect."""
    result = Result(
        "What the nights can detect", "How large must a drop be to be caught?", Counts(0, 0)
    )
    rows = []
    short = []
    caught = []
    for watch in folded(watched):
        label, unit = findings.described(first.results[watch.audit], watch.metric)
        name = findings.named(watch)
        detectable = "no size"
        if watch.detectable <= watch.baseline.room:
            detectable = findings.size(watch.detectable, unit)
            caught.append(f"{detectable} in {name}")
        if watch.detectable > watch.margin:
            short.append(f"{name} ({detectable})")
        baseline = shown(level(watch.baseline.runs), unit)
        margin = findings.size(watch.margin, unit)
        rows.append((name.replace("`", ""), label, baseline, detectable, margin))
    message = "These items are too few to catch any drop reliably."
    if caught:
        message = f"A drop of {caught[0]} is caught in nine nights of ten."
    message += (
        f" All {len(watched)} tests together raise a false alarm on at most {100 * budget:g}% of "
        "quiet nights."
    )
    advice = ""
    if short:
        advice = (
            f"The data detects only drops larger than the margin in {first_few(short)}. "
            "Smaller ones can leave a night inconclusive. Use more items, or widen `--margin`."
        )
    brief = caught[0] if caught else "none"
    result.findings = [
        Finding("detectable", "Detectable drop", message, advice=advice, brief=brief)
    ]
    result.tables = [
        Grid("Watched metrics", ("Name", "Metric", "Baseline", "Detectable", "Margin"), rows)
    ]
    result.facts = {
        "detectable": {watch.name: watch.detectable for watch in folded(watched) if watch.own},
        "margins": {watch.name: watch.margin for watch in folded(watched) if watch.own},
    }
    headline = ("Baseline recorded.", f"Of the model itself: {' '.join(first.verdict)}")
    results = first.results | {"gate": result}
    return replace(first, results=results, headline=headline, facts={"status": "baseline"})


def baseline_levels(watched: Sequence[Watch]) -> dict[str, Estimate]:
    return {watch.name: level(watch.baseline.runs) for watch in watched if watch.own}


def status_of(night: Night) -> Status:
    decision = verdict(night.watched)
    # A survey stops at a proven regression, which a later outage does not undo.
    if decision != "regression" and not night.finished:
        return "incomplete"
    return decision or "inconclusive"


def entry_of(night: Night, time: str, baseline: int) -> Entry:
    status = status_of(night)
    levels = {w.name: _level(w) for w in night.watched if w.own and status != "incomplete"}
    early = [audit for audit in night.results if night.test_of(audit).early]
    return Entry(time=time, baseline=baseline, status=status, levels=levels, stopped_early=early)


def _level(watch: Watch) -> Estimate:
    """The baseline's value plus tonight's change, which could stray past what is possible."""
    moved = findings.change(watch, watch.tonight)
    level = moved.mapped(lambda part: watch.baseline.value + part)
    return within(level, watch.baseline.runs[0].limits)


def later_night(night: Night, nights: Sequence[Entry]) -> Outcome:
    """`nights` ends with this one."""
    manifest = night.manifest
    status = nights[-1].status
    results = {a: findings.audit_result(night, a) for a in manifest.audits if a in night.results}
    for audit, result in results.items():
        own = [watch for watch in folded(night.watched) if watch.audit == audit and watch.own]
        described = {w.name: findings.described(night.results[audit], w.metric) for w in own}
        result.itemised = night.results[audit].itemised
        result.charts = list(trends(audit, described, nights))
        result.examples = [] if analysis_settings(manifest).hide_text else result.examples
    if night.finished:
        manifest.stopped = None  # A call or two may have failed; they counted against a pass.
    else:
        manifest.stopped = manifest.stopped or _FAILED
    if night.folder.has_replies:
        results["endpoint"] = model_result(night)
    records = [record for record in night.all_records() if record.request.helper != TOOL]
    return Outcome(
        night.folder.path,
        manifest,
        results,
        len(records),
        total_cost(manifest.prices, records),
        night.notes,
        cost_range=cost_range(manifest.prices, records, manifest.unrecorded),
        headline=_headline(night, status, results.get("endpoint")),
        facts={"status": status},
        columns=asked_columns(night.reference.folders[-1], night.reference.items, night.folder),
    )


def _headline(night: Night, status: Status, endpoint: Result | None) -> tuple[str, str]:
    watched = folded(night.watched)
    how = "Moved from" if findings.only_drifted(watched) else "Worse than"
    open_ = first_few(findings.left_open(watched, night.results))
    passed = ("No regression.", "Every metric is within its margin of the baseline.")
    if open_:
        passed = (
            f"No regression found, but the items are too few to rule out a worsening of {open_}.",
            "Every other metric is within its margin of the baseline.",
        )
    # A model that failed its baseline does not regress by failing still.
    checks = (check for result in night.results.values() for check in result.checks)
    if failed := dict.fromkeys(within_sentence(c.title) for c in checks if c.status == "fail"):
        passed = (f"{passed[0]} The model itself fails: {first_few(list(failed))}.", passed[1])
    headline, detail = {
        "regression": ("Regression.", f"{how} the baseline: {findings.regressions(watched)}."),
        "pass": passed,
        "inconclusive": (
            f"Inconclusive. Not ruled out: a worsening of {open_ or 'any metric'}.",
            "It is not a pass.",
        ),
        "incomplete": ("Incomplete night.", "It is neither a pass nor a regression."),
    }[status]
    found = endpoint.findings if endpoint else []
    news = "".join(
        f" {finding.title}: {finding.message}" for finding in found if finding.name != "endpoint"
    )
    return headline, detail + news
