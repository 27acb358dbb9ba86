"""`voirdire analyze` as a function."""

import asyncio
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.audit import IncompleteRunError
from voirdire.client.resolve import as_rows, resolve
from voirdire.data.addresses import Address, addressed, fetched
from voirdire.errors import InputError
from voirdire.keywords import AnalyzeOptions, Rows
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.folders import claim, run_folder
from voirdire.workflows.run.inputs import keep_inputs
from voirdire.workflows.run.recorded import Source, analyze_sources
from voirdire.workflows.run.settings import AnalyzeSettings


def analyze(audit: str, *data: Rows, **options: Unpack[AnalyzeOptions]) -> Report:
    """Analyze outputs recorded elsewhere, with no model, and write a report folder.

    Each of `data` is a file, its address, a list of dicts or a pandas frame.
    """
    settings = resolve(AnalyzeSettings, options)
    named, folder = [source_of(one) for one in data], run_folder(settings)
    with folder.locked(), fetched(named) as sources:
        outcome = analyze_sources(audit, sources, settings, folder)
        files = zip(named, outcome.manifest.files, strict=True)
        outcome.manifest.files = [str(one) if isinstance(one, Address) else f for one, f in files]
        claim(folder, outcome.manifest)
        keep_inputs(folder, outcome.manifest, sources, settings)
        report = write_report(outcome, folder.path, settings.fail_on)
    counts = report.results[audit].counts
    if counts.lost >= counts.calls > 0:
        raise IncompleteRunError(
            "No row could be read, so nothing was measured. `--column` names the columns, and "
            "`--reply-field` the field of a JSON reply.",
            report,
        )
    return report


async def analyze_async(audit: str, *data: Rows, **options: Unpack[AnalyzeOptions]) -> Report:
    """`analyze`, for async code."""
    return await asyncio.to_thread(analyze, audit, *data, **options)


def source_of(data: Any) -> Source | Address:
    if isinstance(address := addressed(data), Address):
        return address
    if isinstance(data, str | PathLike):
        return Path(data)
    rows = as_rows(data)
    if not isinstance(rows, list):
        raise InputError("The data must be a file, a list of dicts or a pandas frame.")
    return rows
