"""Writing the report, its figures and the summary into a folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voirdire.audits.outcome import Outcome
from voirdire.audits.result import Result
from voirdire.judge.store import write_rows, write_whole
from voirdire.reports import figures, markdown
from voirdire.reports.summary import summarize


@dataclass(frozen=True, repr=False)
class Report:
    """What `audit`, `analyze` and `report` return."""

    outcome: Outcome
    # The markdown file.
    path: Path
    # The content of `summary.json`.
    summary: dict[str, Any]

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def results(self) -> dict[str, Result]:
        return self.outcome.results

    def __repr__(self) -> str:
        return f"<Report {self.path}: {self.summary['verdict']}>"


def write_report(outcome: Outcome, folder: Path) -> Report:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    text = json.dumps(summarize(outcome), indent=2, allow_nan=False)
    write_whole(folder / "summary.json", text.encode() + b"\n")
    write_whole(folder / "report.md", markdown.render(outcome).encode())
    for result in outcome.results.values():
        for name, content in result.files.items():
            if isinstance(content, list):
                write_rows(folder / name, content)
            else:
                write_whole(folder / name, json.dumps(content, indent=2).encode() + b"\n")
        for chart in result.charts:
            write_whole(folder / "figures" / f"{chart.name}.png", figures.draw(chart))
    return Report(outcome, folder / "report.md", json.loads(text))
