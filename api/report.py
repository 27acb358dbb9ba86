"""`voirdire report` as a function."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from voirdire.api import compare, nightly
from voirdire.api.settings import ComparisonReportSettings, ReportSettings
from voirdire.client.resolve import checked, validated
from voirdire.client.store import RunFolder
from voirdire.keywords import ReportOptions
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.manifest import load_manifest
from voirdire.workflows.run.relabel import add_labels
from voirdire.workflows.run.reopen import reopen, uses_of

_OF_THE_GOLD = ("column", "encoding", "skip_bad_rows", "gold_as")
_OF_SEVERAL_RUNS = {"compare": compare.report_again, "nightly": nightly.report_again}


def report(
    run: str | Path, out: str | Path | None = None, **options: Unpack[ReportOptions]
) -> Report:
    """Analyze and render a stored run, comparison or night again, with no model.

    The options are those that cost no calls, such as `tolerance` and `hide_text`; they override
    the run's own for this report only. `out` is another folder to write the report to.
    `gold` is a file of labels to add or correct, which stay with the run.
    """
    chosen = checked(ReportSettings, options)
    folder = RunFolder(Path(run).expanduser())
    target = Path(out).expanduser() if out else folder.path
    manifest = load_manifest(folder)
    kind = ComparisonReportSettings if manifest.command == "compare" else ReportSettings
    settings = validated(kind, {}, chosen, frozenset(chosen))
    settings.refuse_idle(uses_of(folder))
    read = settings.model_dump(include={*_OF_THE_GOLD} & settings.given)
    if not settings.gold:
        settings.refuse(*_OF_THE_GOLD, why="it describes a file, so it needs `--gold`")
    else:
        add_labels(folder, settings.gold, read)
    if several := _OF_SEVERAL_RUNS.get(manifest.command):
        return replace(several(folder, target, chosen), fail_on=settings.fail_on)
    return write_report(reopen(folder.path, chosen), target, settings.fail_on)


async def report_async(
    run: str | Path, out: str | Path | None = None, **options: Unpack[ReportOptions]
) -> Report:
    """`report`, for async code."""
    return await asyncio.to_thread(report, run, out, **options)
