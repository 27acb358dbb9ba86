"""`voirdire audit` as a function."""

import asyncio
from collections.abc import Sequence
from typing import Unpack

from voirdire.client.blocking import run_blocking
from voirdire.client.budget import Budget
from voirdire.client.callees import budget_of, collector
from voirdire.client.resolve import resolve
from voirdire.client.store import RunFolder
from voirdire.errors import ProviderError, VoirdireError
from voirdire.keywords import AuditOptions
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.collect import Collection, Pacing, Watcher, all_at_once
from voirdire.workflows.run.design import Experiment, design
from voirdire.workflows.run.folders import claim, run_folder
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.workload import Workload, agree, callees_of, measure


class IncompleteRunError(ProviderError):
    """The run stopped early. `report` covers what was collected, and the same `out` resumes."""

    def __init__(self, cause: str, report: Report) -> None:
        super().__init__(cause)
        self.report = report


def audit(*audits: str, **options: Unpack[AuditOptions]) -> Report:
    """Audit a model and write a run folder.

    With no audit named, every audit that the data supports is run. `data` may also be a list of
    dicts or a pandas frame. Raises `InputError`, `ProviderError` or `IncompleteRunError`.
    """
    return run_blocking(audit_async(*audits, **options))


async def audit_async(*audits: str, **options: Unpack[AuditOptions]) -> Report:
    """`audit`, for async code."""
    return await run_audit(audits, resolve(RunSettings, options), Watcher())


def dry_run(*audits: str, **options: Unpack[AuditOptions]) -> Workload:
    """The calls, tokens and cost that `audit` would take. Nothing is sent or written."""
    return workload_of(audits, resolve(RunSettings, options))


def workload_of(audits: Sequence[str], settings: RunSettings) -> Workload:
    experiment, folder = design(audits, settings), run_folder(settings)
    claim(folder, experiment.manifest)
    return measure(experiment, folder)


async def run_audit(audits: Sequence[str], settings: RunSettings, watcher: Watcher) -> Report:
    return await carry_out(design(audits, settings), run_folder(settings), watcher)


async def carry_out(
    experiment: Experiment,
    folder: RunFolder,
    watcher: Watcher,
    pacing: Pacing = all_at_once,
    budget: Budget | None = None,
) -> Report:
    """Runs that share a `budget` share its caps and its consent."""
    budget = budget or budget_of(experiment.settings)
    with folder.locked():
        claim(folder, experiment.manifest)
        workload = measure(experiment, folder)
        watcher.planned(workload)
        collection = Collection(experiment, folder, watcher, pacing)
        callees = callees_of(experiment)
        async with collector(callees, budget, folder, collection.keep, watcher.waiting) as calls:
            agree([workload], budget, watcher.consents)
            try:
                await collection.run(experiment.around(calls, folder))
            except (VoirdireError, asyncio.CancelledError) as error:
                if not (folder.has_replies or folder.pending):
                    folder.remove()
                    raise
                report = write_report(collection.outcome(), folder.path)
                if isinstance(error, asyncio.CancelledError):
                    watcher.interrupted(report.folder)
                    raise
                raise IncompleteRunError(str(error), report) from None
        return write_report(collection.outcome(), folder.path, experiment.settings.fail_on)
