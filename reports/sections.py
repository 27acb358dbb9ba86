"""All that follows the first page: a section for each audit, and how to reproduce the run."""

import textwrap
from collections.abc import Iterator, Sequence

from voirdire.audits.base.display import interval, point
from voirdire.audits.base.result import Counts, Example, Finding, Grid, Result
from voirdire.reports import provenance
from voirdire.reports.document import Block, Cells, Code, Figure, Fold, Heading, Line, bullets
from voirdire.reports.escaping import shortened
from voirdire.reports.next_steps import wants_items
from voirdire.reports.plain import in_order, within
from voirdire.wording import billed, counted
from voirdire.workflows.run.conclude import Outcome

_STATUS = {"pass": "Pass", "fail": "Fail", "inconclusive": "Inconclusive", None: "Measured"}
_INTERVAL = "A range in brackets is a 95% interval: the true value very likely lies inside it."
_HOW_TO_READ = (
    "A check fails only when the whole interval is past its limit, and passes only when the whole "
    "interval is within it. Inconclusive is not a pass: there is too little evidence, or noise or "
    "lost replies could hide a fault."
)
_HOW_TO_READ_OTHERS = {
    "compare": "The intervals of the differences hold all at once.",
    "judge": "",
    "rank": "Two systems differ only where that holds with all pairs of systems allowed for.",
    "night": "A metric fails when it is worse than the baseline beyond noise, and passes when a "
    "worsening by its margin is ruled out. Inconclusive means neither; it is not a pass.",
}
_MOST_PASSES = 2
_CAUSES = {
    "unparsed": "held no readable answer",
    "refused": "were refusals",
    "truncated": "ran into the token limit (raise `--max-tokens`)",
    "failed": "failed at the server (resuming a live run retries them)",
}


def preface(outcome: Outcome) -> Iterator[Block]:
    """What holds for every section."""
    yield bullets(outcome.notes)
    if not outcome.results:
        return
    kind = "night" if outcome.manifest.night else outcome.manifest.command
    yield Line(f"{_INTERVAL} {_HOW_TO_READ_OTHERS.get(kind, _HOW_TO_READ)}")


def findings_table(outcome: Outcome) -> Fold:
    rows = [
        (name, finding.title, status_of(finding), provenance.evidence(result, finding))
        for name, result in in_order(outcome)
        for finding in result.findings
    ]
    table = Cells(("Audit", "Finding", "Result", "Measured"), rows, worded=True)
    return Fold("Every finding in one table", [Line(" ".join(outcome.verdict)), table])


def body(outcome: Outcome) -> Iterator[Block]:
    for name, result in in_order(outcome):
        yield from _section(name, result)
    if outcome.results or outcome.manifest.parts:
        yield from _appendix(outcome)


def status_of(finding: Finding) -> str:
    return "Not tested" if finding.untested else _STATUS[finding.status]


def _section(name: str, result: Result) -> Iterator[Block]:
    yield Heading(2, f"{result.title} (`{name}`)")
    yield Line(result.question, aside=True)
    yield from _findings(result)
    counts = [_counts(result.counts)] if result.counts.items else []
    yield bullets([*counts, *result.notes])
    for chart in result.charts:
        yield Figure(chart, f"Figure: {chart.title}; its numbers follow.")
        yield Line(chart.caption, aside=True)
        yield Fold(f"{chart.title}: the numbers", [Cells(chart.table.header, chart.table.rows)])
    if result.examples:
        yield Fold("Worst cases", [block for one in result.examples for block in _example(one)])
    yield from map(_folded, result.tables)
    rows = [
        (
            f"{metric.label} (`{key}`)",
            point(metric.estimate, metric.unit),
            interval(metric.estimate, metric.unit),
            f"{metric.estimate.n:,}",
        )
        for key, metric in result.metrics.items()
    ]
    if rows:
        header = ("Measurement", "Value", "95% interval", "Items")
        yield Fold("All measurements", [Cells(header, rows, worded=True)])


def _findings(result: Result) -> Iterator[Block]:
    """Failures first. Checks that would all say the same fold into one line."""
    wanting = [finding for finding in result.findings if wants_items(finding)]
    wanting = wanting if len(wanting) > 1 else []
    passed = [finding for finding in result.findings if finding.status == "pass"]
    passed = passed if len(passed) > _MOST_PASSES else []
    others = [finding for finding in result.findings if finding not in {*wanting, *passed}]
    yield from map(_finding, sorted(others, key=lambda finding: finding.status != "fail"))
    if wanting:
        yield Line(_titles(wanting), lead="Inconclusive, on too few items:", mark="inconclusive")
        yield Fold("What they measured, and how many would decide", list(map(_finding, wanting)))
    if passed:
        yield Line(_titles(passed), lead="Pass:", mark="pass")
        yield Fold("What they measured", list(map(_finding, passed)))


def _titles(findings: Sequence[Finding]) -> str:
    return "; ".join(within(finding.title) for finding in findings) + "."


def _finding(finding: Finding) -> Line:
    status = f"{status_of(finding)}: " if finding.status or finding.untested else ""
    return Line(
        lead=f"{status}{finding.title}.",
        text=finding.message,
        mark="untested" if finding.untested else finding.status,
        more=[Line(finding.advice, lead="What to do:")] if finding.advice else [],
    )


def _counts(counts: Counts) -> str:
    lost = [f"{n:,} {cause}" for name, cause in _CAUSES.items() if (n := getattr(counts, name))]
    total = f"{counted(counts.items, 'item')}, {counted(counts.calls, 'reply', 'replies')}"
    if not lost:
        return f"{total}; none was unreadable, refused, cut off or failed."
    return f"{total}. Of the replies, {'; '.join(lost)}."


def _example(example: Example) -> Iterator[Block]:
    yield Line(lead=example.title)
    parts = (
        f"{label}:\n{textwrap.indent(shortened(text) or '(empty)', '    ')}"
        for label, text in example.texts
    )
    yield Code("\n".join(parts), wrap=True)


def _folded(table: Grid) -> Fold:
    return Fold(table.title, [Cells(table.header, table.rows)])


def _appendix(outcome: Outcome) -> Iterator[Block]:
    yield Heading(2, "Appendix: how to reproduce this")
    if provenance.from_python(outcome):
        yield Line(
            "This run was made from Python, with a function that cannot be imported. To repeat it "
            "as a command, put the function in a module and write `--model python/MODULE:FUNCTION`."
        )
    yield Code(provenance.command(outcome), "sh")
    # A baseline's runs lie apart from the report of its night.
    if outcome.manifest.night or outcome.manifest.command != "nightly":
        yield Line(
            "`voirdire report FOLDER` rebuilds this report from the run folder, with no model."
        )
    if outcome.results:
        yield findings_table(outcome)
    if outcome.methods:
        yield Fold("Method", [Line(outcome.methods)])
    facts = provenance.facts(outcome)
    if outcome.calls:
        facts.append(("Calls", f"{outcome.calls:,} ({billed(outcome.cost, outcome.cost_range)})"))
    yield _folded(Grid("The run", ("Run", ""), facts))
    for table, prompts in provenance.parts(outcome):
        texts = [block for title, text in prompts for block in (Line(lead=title), Code(text))]
        yield Fold(table.title, [Cells(table.header, table.rows), *texts])
