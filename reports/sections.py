"""All that follows the first page: a section for each audit, and how to reproduce the run."""

import textwrap
from collections.abc import Iterator, Sequence

from voirdire.audits.base.display import interval, point
from voirdire.audits.base.result import Counts, Example, Finding, Grid
from voirdire.reports import provenance
from voirdire.reports.document import Block, Cells, Code, Figure, Fold, Heading, Line, bullets
from voirdire.reports.escaping import shortened
from voirdire.reports.known import SKIPPED
from voirdire.reports.next_steps import wants_items
from voirdire.reports.plain import in_order
from voirdire.reports.problems import AS_ABOVE, kinds
from voirdire.reports.standing import Point, points_of, topics
from voirdire.wording import billed, counted
from voirdire.workflows.run.conclude import Outcome

_STATUS = {"pass": "Pass", "fail": "Fail", "inconclusive": "Inconclusive", None: "Measured"}
_ORDER = ("Fail", "Inconclusive", "Pass", "Measured", "Not tested")
_INTERVAL = "A range in brackets is a 95% interval: the true value very likely lies inside it."
_HOW_TO_READ = (
    "A check fails only when the whole interval is past its limit, and passes only when the whole "
    "interval is within it. Inconclusive means undecided, and is not a pass: there is too little "
    "evidence, or noise or lost replies could hide a fault."
)
_HOW_TO_READ_OTHERS = {
    "compare": "The intervals of the differences hold all at once.",
    "judge": "",
    "rank": "Two systems differ only where that holds with all pairs of systems allowed for.",
    "night": "A metric fails when it is worse than the baseline beyond noise, and passes when a "
    "worsening by its margin is ruled out. Inconclusive means neither; it is not a pass.",
}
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
    for name, _ in in_order(outcome):
        yield from _section(name, outcome)
    if outcome.results or outcome.manifest.parts:
        yield from _appendix(outcome)


def status_of(finding: Finding) -> str:
    return "Not tested" if finding.untested else _STATUS[finding.status]


def _section(name: str, outcome: Outcome) -> Iterator[Block]:
    result = outcome.results[name]
    yield Heading(2, f"{result.title} (`{name}`)")
    yield Line(result.question, aside=True)
    yield from _findings(list(points_of(name, outcome)))
    counts = [_counts(result.counts)] if result.counts.calls else []
    fallbacks = [note for note in result.notes if provenance.is_fallback(note, outcome)]
    yield bullets([*counts, *fallbacks])
    for chart in result.charts:
        yield Figure(chart, f"Figure: {chart.title}; its numbers follow.")
        yield Line(chart.caption, aside=True)
        yield Fold(f"{chart.title}: the numbers", [_cells(chart.table)])
    if result.examples:
        yield Fold("Worst cases", [block for one in result.examples for block in _example(one)])
    if notes := [note for note in result.notes if note not in fallbacks]:
        yield Fold("How it was measured", [bullets(notes)])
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


def _findings(every: Sequence[Point]) -> Iterator[Block]:
    """Failures first. Checks that would all say the same fold into one line."""
    advised = ""
    for finding in (one.finding for kind in kinds(every) for one in kind):
        repeated = advised and finding.advice == advised
        yield _finding(finding, AS_ABOVE if repeated else finding.advice)
        advised = finding.advice
    groups: dict[object, list[Point]] = {}
    for one in sorted(every, key=lambda one: _ORDER.index(status_of(one.finding))):
        finding = one.finding
        if finding.status != "fail":
            alike = (status_of(finding), wants_items(finding) or finding.advice)
            groups.setdefault(alike if finding.status or finding.untested else finding, []).append(
                one
            )
    for group in groups.values():
        yield from _together(group)


def _together(alike: Sequence[Point]) -> Iterator[Block]:
    first = alike[0].finding
    if len(alike) == 1:
        yield _finding(first, first.advice)
        return
    lead = SKIPPED if first.brief == "skipped" else f"{status_of(first)}:"
    text = "; ".join(topics(alike)) + "."
    findings = [one.finding for one in alike]
    if len({one.message for one in findings}) == 1:
        yield _line(first, lead, f"{text} {first.message}", first.advice)
    elif wants_items(first) or first.brief == "skipped":
        yield _line(first, lead, text, "")
        yield Fold("What they measured, and what to do", [_finding(f, f.advice) for f in findings])
    else:
        yield _line(first, lead, text, first.advice)
        yield Fold("What they measured", [_finding(one, "") for one in findings])


def _finding(finding: Finding, advice: str) -> Line:
    status = f"{status_of(finding)}: " if finding.status or finding.untested else ""
    return _line(finding, f"{status}{finding.title}.", finding.message, advice)


def _line(finding: Finding, lead: str, text: str, advice: str) -> Line:
    return Line(
        lead=lead,
        text=text,
        mark="untested" if finding.untested else finding.status,
        more=[Line(advice, lead="What to do:")] if advice else [],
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
    return Fold(table.title, [_cells(table)])


def _cells(table: Grid) -> Cells:
    """Without the columns that hold nothing."""
    columns = [column for column in zip(table.header, *table.rows, strict=True) if any(column[1:])]
    header, *rows = list(zip(*columns, strict=True)) or [table.header]
    return Cells(header, rows)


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
