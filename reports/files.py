"""Writing the report, its figures and the summary into a folder."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voirdire.audits.base.result import Result
from voirdire.errors import InputError
from voirdire.files import json_lines
from voirdire.output import REPORT_FILE, SUMMARY_FILE, Output
from voirdire.reports import drawing, markdown, sections, spreadsheet, webpage
from voirdire.reports.document import Figure, PageBreak, charts_in
from voirdire.reports.first_page import Page
from voirdire.reports.summary import summarize
from voirdire.reports.webpage import WEBPAGE_FILE
from voirdire.wording import quoted
from voirdire.workflows.run.conclude import GATE, Outcome

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Report:
    """What `audit`, `analyze` and `report` return."""

    outcome: Outcome
    # The markdown file.
    path: Path
    # The content of `summary.json`.
    summary: dict[str, Any]
    fail_on: str | None = None

    @property
    def exit_code(self) -> int:
        """The command's: 1 if a check has the status that `fail_on` names, or a worse one."""
        checks = self.outcome.checks
        # A gate's checklist is never clear, since the arms differ on purpose.
        if GATE in self.results and self.fail_on != "fail":
            checks = self.results[GATE].checks
        statuses = {check.status for check in checks}
        return int(bool(self.fail_on and statuses & {"fail", self.fail_on}))

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def results(self) -> dict[str, Result]:
        return self.outcome.results

    @property
    def items(self) -> "pd.DataFrame":
        """The table of `results.csv`, a row an item. The data's own columns are text."""
        import pandas as pd

        if self.outcome.analysis.hide_text:
            raise InputError("`hide_text` leaves the items out of a report.")
        if self.outcome.manifest.runs:
            raise InputError("A comparison has its items in each run of its `runs` folder.")
        return pd.DataFrame(spreadsheet.results_table(self.outcome)).replace("", float("nan"))

    @property
    def metrics(self) -> "pd.DataFrame":
        """A row for each metric of each audit, with its interval and its number of items."""
        import pandas as pd

        rows = [
            {"audit": audit, "metric": name, "label": metric.label, **asdict(metric.estimate)}
            for audit, result in self.results.items()
            for name, metric in result.metrics.items()
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return f"<Report {self.path}: {self.summary['verdict']}>"

    def _repr_markdown_(self) -> str:
        """What a notebook shows."""
        return overview(self.outcome)


def write_report(
    outcome: Outcome,
    folder: Path,
    fail_on: str | None = None,
    more: Mapping[str, bytes] | None = None,
) -> Report:
    """`more` are further files for the folder, by name."""
    output = Output(folder)
    output.refuse_taken()
    if output.holds_a_run and folder.resolve() != outcome.folder.resolve():
        raise InputError(f"{quoted(folder, 200)} holds another run. Choose another `--out`.")
    # A run's own folder has its items and replies, so only another can be one to share.
    shared = outcome.analysis.hide_text and not output.holds_a_run
    if shared:
        output.refuse_leftovers()
    files = {**dict(_files(outcome, shared=shared)), **(more or {})}
    first = Page(outcome)
    page = first.blocks()
    body = [*first.overflow(), *sections.body(outcome)]
    charts = {markdown.figure_file(chart): chart for chart in charts_in([*page, *body])}
    places = {name: output.place(name) for name in (REPORT_FILE, WEBPAGE_FILE, *files, *charts)}
    moved = [
        f"`{name}` is your own file or holds your changes, so this report's is `{place}`."
        for name, place in places.items()
        if place != name
    ]
    outcome = replace(outcome, notes=[*outcome.notes, *moved])
    text = json.dumps(summarize(outcome), indent=2, allow_nan=False)
    document = [*page, PageBreak(), *sections.preface(outcome), *body]
    with output:
        output.write(SUMMARY_FILE, text.encode() + b"\n")
        output.write(places[REPORT_FILE], markdown.render(document, places).encode())
        for name, content in files.items():
            output.write(places[name], content)
        images = {chart.name: drawing.draw(chart) for chart in charts.values()}
        for name, chart in charts.items():
            output.write(places[name], images[chart.name])
        output.write(places[WEBPAGE_FILE], webpage.render(document, images).encode())
    return Report(outcome, folder / places[REPORT_FILE], json.loads(text), fail_on)


def overview(outcome: Outcome) -> str:
    """The top of the report as markdown, without its figure, for a place that has no files."""
    blocks = [*Page(outcome).blocks(), *sections.preface(outcome)]
    blocks += [sections.findings_table(outcome)] if outcome.results else []
    return markdown.render(block for block in blocks if not isinstance(block, Figure)) + "\n"


def _files(outcome: Outcome, *, shared: bool) -> Iterator[tuple[str, bytes]]:
    if not outcome.analysis.hide_text and (table := spreadsheet.results_table(outcome)):
        yield spreadsheet.RESULTS_FILE, spreadsheet.render(table)
    for result in outcome.results.values():
        for name, content in result.files.items():
            if name.endswith(".csv"):
                yield name, spreadsheet.render(spreadsheet.as_columns(content))
            elif name in result.joined:
                yield name, json_lines(outcome.columns.joined(content))
            elif isinstance(content, list):
                yield name, json_lines(_numbered(content) if shared else content)
            else:
                yield name, json.dumps(content, indent=2).encode() + b"\n"


def _numbered(rows: list[dict[str, object]]) -> list[dict[str, object]]:
    """An id may be a name or an address."""
    return [row | {"id": str(number)} for number, row in enumerate(rows, 1)]
