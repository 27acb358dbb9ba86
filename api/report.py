"""`voirdire report` as a function."""

import asyncio
from pathlib import Path
from typing import Any

from voirdire.api import compare as comparing
from voirdire.api import nightly as watching
from voirdire.client.store import RunFolder
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.manifest import load_manifest
from voirdire.workflows.run.reopen import reopen

_OF_SEVERAL_RUNS = {"compare": comparing.report_again, "nightly": watching.report_again}


def report(run: str | Path, out: str | Path | None = None, **options: Any) -> Report:
    """Analyze and render a stored run, comparison or night again, with no model.

    The options are those that cost no calls, such as `tolerance` and `hide_text`; they override
    the run's own for this report only. `out` is another folder to write the report to.
    """
    folder = RunFolder(Path(run).expanduser())
    target = Path(out).expanduser() if out else folder.path
    if several := _OF_SEVERAL_RUNS.get(load_manifest(folder).command):
        return several(folder, target, options)
    return write_report(reopen(folder.path, options), target)


async def report_async(run: str | Path, out: str | Path | None = None, **options: Any) -> Report:
    """`report`, for async code."""
    return await asyncio.to_thread(report, run, out, **options)
