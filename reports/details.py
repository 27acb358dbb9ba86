"""What `--verbose` adds in a terminal: every finding in full, with its notes and figures."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Chart, Example, Grid, Result
from voirdire.reports.escaping import printable
from voirdire.reports.terminal import sentence

_STATUS = {
    "pass": Text("pass", "bold green"),
    "fail": Text("FAIL", "bold red"),
    "inconclusive": Text("inconclusive", "yellow"),
    None: Text(""),
}
_TRACK = 21
_ROWS = 20
_COLUMNS = 3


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
    for note in result.notes:
        grid.add_row(Text("note", "dim"), sentence(note, "dim"))
    for chart in result.charts:
        if chart.style == "reliability" and len(chart.series) == 1:
            grid.add_row("", _diagram(chart))
        elif chart.style == "rows":
            grid.add_row("", _table(chart.table))
    console.print(Padding(grid, (0, 0, 1, 2), expand=False))


def show_misread(console: Console, result: Result) -> None:
    """Only a person can tell whether replies were misread, so a few are always shown."""
    for example in result.examples[:3] if result.misread else ():
        console.print(_reading(example), end="\n\n")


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
