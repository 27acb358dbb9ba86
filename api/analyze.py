"""`voirdire analyze` as a function."""

import asyncio
from os import PathLike
from pathlib import Path
from typing import Any

from voirdire.api.audit import IncompleteRunError
from voirdire.audits.base.settings import Settings
from voirdire.errors import InputError
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.folders import claim, run_folder
from voirdire.workflows.run.recorded import Source, analyze_sources, keep_inputs
from voirdire.workflows.run.resolve import as_rows, resolve


def analyze(audit: str, *data: Any, **options: Any) -> Report:
    """Analyze outputs recorded elsewhere, with no model, and write a report folder.

    Each of `data` is a file, a list of dicts or a pandas frame. The options are the command's.
    """
    return run_analysis(audit, data, resolve(options))


async def analyze_async(audit: str, *data: Any, **options: Any) -> Report:
    """`analyze`, for async code."""
    return await asyncio.to_thread(analyze, audit, *data, **options)


def run_analysis(audit: str, data: tuple[Any, ...], settings: Settings) -> Report:
    sources, folder = [_source(one) for one in data], run_folder(settings)
    with folder.locked():
        outcome = analyze_sources(audit, sources, settings, folder)
        claim(folder, outcome.manifest)
        keep_inputs(outcome, sources, settings)
        report = write_report(outcome, folder.path)
    counts = report.results[audit].counts
    if counts.unparsed + counts.refused + counts.truncated + counts.failed >= counts.calls > 0:
        raise IncompleteRunError(
            "No row could be read, so nothing was measured. `--column` names the columns, and "
            "`--reply-field` the field of a JSON reply.",
            report,
        )
    return report


def _source(data: Any) -> Source:
    if isinstance(data, str | PathLike):
        return Path(data)
    rows = as_rows(data)
    if not isinstance(rows, list):
        raise InputError("The data must be a file, a list of dicts or a pandas frame.")
    return rows
