"""`voirdire audit` as a function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from voirdire.client.callees import budget_of
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import resolve
from voirdire.client.store import RunFolder
from voirdire.errors import ProviderError, VoirdireError
from voirdire.keywords import AuditOptions
from voirdire.reports.files import Report, write_report
from voirdire.workflows.run.carrying import Carrier
from voirdire.workflows.run.collect import Pacing, Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.design import design
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import run_folder
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.workload import Workload, foresee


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
    return foresee(design(audits, settings))


async def run_audit(audits: Sequence[str], settings: RunSettings, watcher: Watcher) -> Report:
    return await run_alone(design(audits, settings), run_folder(settings), watcher)


async def run_alone(
    experiment: Experiment, folder: RunFolder, watcher: Watcher, pacing: Pacing | None = None
) -> Report:
    """A command of one run."""
    carrier = Carrier(watcher, budget_of(experiment.settings), write_run)
    report = await carrier.carry_out(experiment, folder, pacing)
    return replace(report, fail_on=experiment.settings.fail_on)


def write_run(outcome: Outcome, stopped: VoirdireError | None) -> Report:
    report = write_report(outcome, outcome.folder)
    if stopped:
        raise IncompleteRunError(str(stopped), report) from None
    return report
