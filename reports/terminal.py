"""Findings and the scorecard in a terminal. Everything is `Text`, so nothing is read as markup."""

from dataclasses import replace

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Result
from voirdire.reports import provenance
from voirdire.reports.escaping import printable
from voirdire.reports.files import Report
from voirdire.wording import billed, counted

_STATUS = {
    "pass": Text("pass", "bold green"),
    "fail": Text("FAIL", "bold red"),
    "inconclusive": Text("inconclusive", "yellow"),
    None: Text(""),
}
_CAUSES = ("unparsed", "refused", "truncated", "failed")
_TRACK = 21
_SCORECARD_ROWS = 19
_ROWS = 20
_COLUMNS = 3


def sentence(text: str, style: str = "") -> Text:
    """One of our sentences, with its code spans set off."""
    parts = printable(text).split("`")
    return Text.assemble(*((p, "cyan" if i % 2 else "") for i, p in enumerate(parts)), style=style)


def show_result(console: Console, name: str, result: Result) -> None:
    console.print(Text.assemble((name, "bold"), "  ", (result.question, "italic")))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(width=12)
    grid.add_column(overflow="fold")
    for finding in result.findings:
        advice = sentence(f" {finding.advice}", "dim")
        title = Text.assemble(sentence(f"{finding.title}.", "bold"), " ")
        status = Text("not tested", "dim") if finding.untested else _STATUS[finding.status]
        grid.add_row(status, title + sentence(finding.message) + advice)
    for example in result.examples[:3] if result.misread else ():
        grid.add_row(Text("example", "dim"), _reading(example))
    for note in result.notes:
        grid.add_row(Text("note", "dim"), sentence(note, "dim"))
    for chart in result.charts:
        if chart.style == "reliability" and len(chart.series) == 1:
            grid.add_row("", _diagram(chart))
        elif chart.style == "rows":
            grid.add_row("", _table(chart.table))
    console.print(Padding(grid, (0, 0, 1, 2), expand=False))


def _reading(example: Example) -> Text:
    """A reply's two ends, where its answer stands."""
    lines = []
    for label, text in example.texts:
        line = " ".join(printable(text).split())
        line = line if len(line) < 200 else f"{line[:60]} … {line[-130:]}"
        lines.append(Text.assemble((f"{label}: ", "dim"), line))
    return Text("\n").join(lines)


def _table(found: Grid) -> Table:
    """Its first columns and rows; the report has the rest."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in found.header[:_COLUMNS]:
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in found.rows[:_ROWS]:
        table.add_row(*(Text(" ".join(printable(cell).split())[:60]) for cell in row[:_COLUMNS]))
    if len(found.rows) > _ROWS:
        table.add_row(Text(f"and {len(found.rows) - _ROWS:,} more", "dim"))
    return table


def _diagram(chart: Chart) -> Text:
    """A row per bin: the interval of what was observed, against what was claimed."""
    series = chart.series[0]
    text = Text(f"says {'0%':<{_TRACK - 4}}100%  ● observed  | claimed", "dim")
    for index, (claimed, seen) in enumerate(zip(series.x, series.y, strict=True)):
        track = ["·"] * _TRACK
        at = [round((v or 0) * (_TRACK - 1)) for v in (seen.low, seen.high, claimed, seen.value)]
        if seen.low is not None:
            track[at[0] : at[1] + 1] = "━" * (at[1] - at[0] + 1)
        thin = series.thin[index]
        track[at[2]] = "|"
        track[at[3]] = "○" if thin else "●"
        tail = f"{number(seen.value or 0):>5} of {series.rows[index]:,}{', thin' if thin else ''}"
        text.append(f"\n{number(round(claimed, 2)):>4} {''.join(track)} {tail}", "not dim")
    return text


def _value(result: Result, finding: Finding) -> str:
    if finding.brief or finding.metric is None:
        return finding.brief
    metric = result.metrics[finding.metric]
    if metric.estimate.low is not None:
        return shown(metric.estimate, metric.unit)
    bare = point(metric.estimate, metric.unit)
    return bare if metric.estimate.value is None else f"{bare} (too few items)"


def _folded(findings: list[Finding]) -> list[Finding]:
    """Three or more checks of one kind, such as of attributes, share a row unless they fail."""
    rows: dict[object, list[Finding]] = {}
    for finding in findings:
        alike = finding.status in ("pass", "inconclusive")
        key = (finding.name.partition("_")[0], finding.status) if alike else finding
        rows.setdefault(key, []).append(finding)
    folded = []
    for first, *others in rows.values():
        more = f"and {len(others)} more of its kind"
        folded += [replace(first, brief=more)] if len(others) > 1 else [first, *others]
    return folded


def show_scorecard(console: Console, report: Report) -> None:
    outcome = report.outcome
    console.rule(Text(printable(provenance.subject(outcome)), "bold"))
    table = Table("Audit", "Finding", "Result", "Value (95% interval)", box=None, pad_edge=False)
    crowded = sum(len(result.findings) for result in outcome.results.values()) > _SCORECARD_ROWS
    for name, result in outcome.results.items():
        # To fit a screen, the checks and one measurement; the rest were printed above.
        measured = [finding for finding in result.findings if not finding.status]
        left_out = measured[1:] if crowded else []
        kept = [finding for finding in result.findings if finding not in left_out]
        for index, finding in enumerate(_folded(kept) if crowded else kept):
            cells = (Text("" if index else name), sentence(finding.title), _STATUS[finding.status])
            table.add_row(*cells, sentence(_value(result, finding)))
    console.print(table)
    console.print()
    console.print(sentence(outcome.verdict[0], "bold"))
    lost: dict[str, list[str]] = {}
    for name, result in outcome.results.items():
        if causes := [f"{n:,} {c}" for c in _CAUSES if (n := getattr(result.counts, c))]:
            lost.setdefault(", ".join(causes), []).append(name)
    for causes_text, names in lost.items():
        console.print(Text(f"Replies not used in {' and '.join(names)}: {causes_text}.", "yellow"))
    if outcome.why_failed:
        console.print(sentence(outcome.why_failed, "yellow"))
    spent = (
        f"{counted(outcome.calls, 'call')}, {billed(outcome.cost, outcome.cost_range)}. "
        if outcome.calls
        else ""
    )
    console.print(sentence(f"{spent}Report: `{report.path}`"), soft_wrap=True)
