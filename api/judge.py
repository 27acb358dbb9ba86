"""`voirdire judge` as a function."""

from typing import Any

from voirdire.api.audit import audit_async
from voirdire.client.blocking import run_blocking
from voirdire.reports.files import Report


def judge_file(data: Any, **options: Any) -> Report:
    """A verdict for each row, in the run folder's `verdicts.jsonl`. The options are the command's.

    `data` is a file, a list of dicts or a pandas frame.
    """
    return run_blocking(judge_file_async(data, **options))


async def judge_file_async(data: Any, **options: Any) -> Report:
    """`judge_file`, for async code."""
    return await audit_async("judge", data=data, **options)
