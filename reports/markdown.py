"""`report.md`, for a colleague who has read no papers."""

import html
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from voirdire.audits.base.display import interval, point
from voirdire.audits.base.result import Chart, Counts, Example, Finding, Grid, Result
from voirdire.reports import provenance
from voirdire.reports.escaping import code_block, inline, printable, shortened
from voirdire.wording import billed, counted
from voirdire.workflows.run.conclude import Outcome

_STATUS = {
    "pass": "✅ Pass",
    "fail": "❌ Fail",
    "inconclusive": "❔ Inconclusive",
    None: "Measured",
}
_INTERVAL = "A range in brackets is a 95% interval: the true value very likely lies inside it."
_HOW_TO_READ = (
    "A check fails only when the whole interval is past its limit, and passes only when the whole "
    "interval is within it. Inconclusive is not a pass: there is too little evidence, or noise or "
    "lost replies could hide a fault."
)
_HOW_TO_READ_OTHERS = {
    "compare": "The intervals of the differences hold all at once.",
    "judge": "",
    "night": "A metric fails when it is worse than the baseline beyond noise, and passes when a "
    "worsening by its margin is ruled out. Inconclusive means neither; it is not a pass.",
}
_TITLES = {"compare": "Comparison:", "nightly": "Nightly audit of", "judge": "Verdicts of"}
_CAUSES = {
    "unparsed": "held no readable answer",
    "refused": "were refusals",
    "truncated": "ran into the token limit (raise `--max-tokens`)",
    "failed": "failed at the server (resuming retries them)",
}


def figure_file(chart: Chart) -> str:
    return f"figures/{chart.name}.png"


def render(outcome: Outcome, places: Mapping[str, str]) -> str:
    """`places` says under what name each figure's file is written."""
    blocks = [*_summary(outcome)]
    for name, result in outcome.results.items():
        blocks += _section(name, result, places)
    if outcome.results or outcome.manifest.parts:
        blocks += _appendix(outcome)
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def overview(outcome: Outcome) -> str:
    """The top of the report alone, which needs no figure."""
    return printable("\n\n".join(filter(None, _summary(outcome)))) + "\n\n"


def _summary(outcome: Outcome) -> Iterator[str]:
    headline, detail = outcome.verdict
    title = _TITLES.get(outcome.manifest.command, "Audit of")
    yield f"# {title} {inline(provenance.subject(outcome))}"
    yield f"**{headline}** {detail}"
    stopped = provenance.why_stopped(outcome)
    if not outcome.results:
        yield f"> {stopped}" if stopped else ""
        return
    if stopped:
        yield f"> {stopped} The numbers below cover only what was collected."
    rows = [
        (
            name,
            finding.title,
            "Not tested" if finding.untested else _STATUS[finding.status],
            provenance.evidence(result, finding),
        )
        for name, result in outcome.results.items()
        for finding in result.findings
    ]
    yield _table(("Audit", "Finding", "Result", "Measured"), rows, trusted=True)
    kind = "night" if outcome.manifest.night else outcome.manifest.command
    yield f"{_INTERVAL} {_HOW_TO_READ_OTHERS.get(kind, _HOW_TO_READ)}".strip()
    yield _bullets(outcome.notes)


def _section(name: str, result: Result, places: Mapping[str, str]) -> Iterator[str]:
    yield f"## {result.title} (`{name}`)"
    yield f"*{result.question}*"
    for finding in result.findings:
        yield from _finding(finding)
    counts = [_counts(result.counts)] if result.counts.items else []
    yield _bullets([*counts, *result.notes])
    for chart in result.charts:
        yield f"### {chart.title}"
        yield f"![Figure: {chart.title}; its numbers follow.]({places[figure_file(chart)]})"
        yield chart.caption
        yield _table(chart.table.header, chart.table.rows)
    for table in result.tables:
        yield from _titled(table)
    if result.examples:
        yield "### Worst cases"
        for example in result.examples:
            yield from _example(example)
    if not result.metrics:
        return
    yield "<details>\n<summary>All measurements</summary>"
    rows = [
        (
            f"{metric.label} (`{key}`)",
            point(metric.estimate, metric.unit),
            interval(metric.estimate, metric.unit),
            f"{metric.estimate.n:,}",
        )
        for key, metric in result.metrics.items()
    ]
    yield _table(("Measurement", "Value", "95% interval", "Items"), rows, trusted=True)
    yield "</details>"


def _finding(finding: Finding) -> Iterator[str]:
    status = f"{_STATUS[finding.status]}: " if finding.status else ""
    yield f"**{status}{finding.title}.** {finding.message}"
    yield finding.advice and f"*What to do:* {finding.advice}"


def _counts(counts: Counts) -> str:
    lost = [f"{n:,} {cause}" for name, cause in _CAUSES.items() if (n := getattr(counts, name))]
    total = f"{counted(counts.items, 'item')}, {counted(counts.calls, 'reply', 'replies')}"
    if not lost:
        return f"{total}; none was unreadable, refused, cut off or failed."
    return f"{total}. Of the replies, {'; '.join(lost)}."


def _example(example: Example) -> Iterator[str]:
    yield f"**{example.title}**"
    parts = (
        f"{label}:\n{textwrap.indent(_wrapped(text), '    ')}" for label, text in example.texts
    )
    yield code_block("\n".join(parts))


def _wrapped(text: str) -> str:
    """A code block does not wrap by itself."""
    lines = (shortened(text) or "(empty)").splitlines()
    return "\n".join(textwrap.fill(line, 92, break_on_hyphens=False) for line in lines)


def _appendix(outcome: Outcome) -> Iterator[str]:
    yield "## Appendix: how to reproduce this"
    yield outcome.methods and f"**Method.** {outcome.methods}"
    if provenance.from_python(outcome):
        yield (
            "This run was made from Python, with a function that cannot be imported. To repeat it "
            "as a command, put the function in a module and write `--model python/MODULE:FUNCTION`."
        )
    yield code_block(provenance.command(outcome), "sh")
    # A baseline's runs lie apart from the report of its night.
    if outcome.manifest.night or outcome.manifest.command != "nightly":
        yield "`voirdire report FOLDER` rebuilds this report from the run folder, with no model."
    facts = provenance.facts(outcome)
    if outcome.calls:
        facts.append(("Calls", f"{outcome.calls:,} ({billed(outcome.cost, outcome.cost_range)})"))
    yield _table(("Run", ""), facts)
    for table, prompts in provenance.parts(outcome):
        yield from _titled(table)
        for title, text in prompts:
            yield f"<details>\n<summary>{html.escape(title)}</summary>"
            yield from (code_block(text), "</details>")


def _titled(table: Grid) -> Iterator[str]:
    yield f"### {table.title}"
    yield _table(table.header, table.rows)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], *, trusted: bool = False) -> str:
    def line(cells: Sequence[str]) -> str:
        safe = cells if trusted else map(inline, cells)
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in safe) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])
