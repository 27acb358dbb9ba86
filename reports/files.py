"""Writing the report, its figures and the summary into a folder."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voirdire.audits.base.result import Result
from voirdire.files import write_rows, write_whole
from voirdire.reports import drawing, markdown
from voirdire.reports.summary import summarize
from voirdire.workflows.run.conclude import Outcome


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
        statuses = {check.status for check in self.outcome.checks}
        return int(bool(self.fail_on and statuses & {"fail", self.fail_on}))

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def results(self) -> dict[str, Result]:
        return self.outcome.results

    def __repr__(self) -> str:
        return f"<Report {self.path}: {self.summary['verdict']}>"


def write_report(outcome: Outcome, folder: Path, fail_on: str | None = None) -> Report:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    text = json.dumps(summarize(outcome), indent=2, allow_nan=False)
    write_whole(folder / "summary.json", text.encode() + b"\n")
    write_whole(folder / "report.md", markdown.render(outcome).encode())
    for result in outcome.results.values():
        for name, content in result.files.items():
            if name.endswith(".csv"):
                # It is there for people to fill in, and their work must outlive a new report.
                if not _filled_in(folder / name):
                    write_whole(folder / name, _spreadsheet(content))
            elif isinstance(content, list):
                write_rows(folder / name, content)
            else:
                write_whole(folder / name, json.dumps(content, indent=2).encode() + b"\n")
        for chart in result.charts:
            write_whole(folder / "figures" / f"{chart.name}.png", drawing.draw(chart))
    return Report(outcome, folder / "report.md", json.loads(text), fail_on)


def _spreadsheet(rows: list[dict[str, object]]) -> bytes:
    """With the mark by which Excel knows UTF-8, and no cell that it would run as a formula."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {k: re.sub(r"^(?=\s*[-+=@＝＋－＠]|[\t\r])", "'", str(v)) for k, v in row.items()}
        )
    return text.getvalue().encode("utf-8-sig")


def _filled_in(file: Path) -> bool:
    """Whether it is anything but a sheet of ours with its last column still empty."""
    if not file.exists():
        return False
    text = file.read_text("utf-8-sig", "replace")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    header, *rows = [row for row in csv.reader(io.StringIO(text)) if row] or [["label"]]
    return header[-1] != "label" or any(row[-1] for row in rows)
