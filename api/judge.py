"""`voirdire judge` as a function."""

from collections.abc import Mapping
from typing import Any, Unpack

from voirdire.api.audit import run_audit
from voirdire.api.settings import JudgeFileSettings
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import amended, as_rows, resolve
from voirdire.keywords import JudgeFileOptions, Rows
from voirdire.reports.files import Report
from voirdire.workflows.run.collect import Watcher


def judge_file(data: Rows, **options: Unpack[JudgeFileOptions]) -> Report:
    """A verdict for each row, in the run folder's `verdicts.jsonl`."""
    return run_blocking(judge_file_async(data, **options))


async def judge_file_async(data: Rows, **options: Unpack[JudgeFileOptions]) -> Report:
    """`judge_file`, for async code."""
    return await run_audit(["judge"], settings_for(data, options), Watcher())


def settings_for(data: Rows, options: Mapping[str, Any]) -> JudgeFileSettings:
    return amended(resolve(JudgeFileSettings, options), {"data": as_rows(data)})
