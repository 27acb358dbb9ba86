"""`voirdire audit` as a function."""

import asyncio
from collections.abc import Sequence
from typing import Any

from voirdire.api.blocking import run_blocking
from voirdire.audits.collect import (
    Collection,
    Pacing,
    Watcher,
    all_at_once,
    claim,
    open_models,
    run_folder,
)
from voirdire.audits.experiment import Experiment, design
from voirdire.audits.settings import Settings, resolve
from voirdire.audits.wording import counted, dollars
from voirdire.audits.workload import Workload, measure
from voirdire.errors import InputError, ProviderError, VoirdireError
from voirdire.judge.store import RunFolder
from voirdire.reports.files import Report, write_report


class IncompleteRunError(ProviderError):
    """The run stopped early. `report` covers what was collected, and the same `out` resumes."""

    def __init__(self, cause: str, report: Report) -> None:
        super().__init__(cause)
        self.report = report


def audit(*audits: str, **options: Any) -> Report:
    """Audit a model and write a run folder. The options are the command's, as keywords.

    With no audit named, every audit that the data supports is run. `data` may also be a list of
    dicts or a pandas frame. Raises `InputError`, `ProviderError` or `IncompleteRunError`.
    """
    return run_blocking(audit_async(*audits, **options))


async def audit_async(*audits: str, **options: Any) -> Report:
    """`audit`, for async code."""
    return await run_audit(audits, resolve(options), Watcher())


def dry_run(*audits: str, **options: Any) -> Workload:
    """The calls, tokens and cost that `audit` would take. Nothing is sent or written."""
    settings = resolve(options)
    experiment, folder = design(audits, settings), run_folder(settings)
    claim(folder, experiment.manifest)
    return measure(experiment, folder)


async def run_audit(audits: Sequence[str], settings: Settings, watcher: Watcher) -> Report:
    return await carry_out(design(audits, settings), run_folder(settings), watcher)


async def carry_out(
    experiment: Experiment, folder: RunFolder, watcher: Watcher, pacing: Pacing = all_at_once
) -> Report:
    with folder.locked():
        claim(folder, experiment.manifest)
        workload = measure(experiment, folder)
        watcher.planned(workload)
        model = open_models(experiment)
        collection = Collection(experiment, folder, watcher, pacing)
        try:
            _require_consent(workload, watcher)
            await collection.run(model)
        except (VoirdireError, asyncio.CancelledError) as error:
            if not any(record.reply for record in folder.all_records()):
                folder.remove()
                raise
            if experiment.manifest.stopped is None:
                raise  # Nothing was begun.
            report = write_report(collection.outcome(), folder.path)
            if isinstance(error, asyncio.CancelledError):
                watcher.interrupted(report.folder)
                raise
            raise IncompleteRunError(str(error), report) from None
        finally:
            await model.close()
        return write_report(collection.outcome(), folder.path)


def _require_consent(workload: Workload, watcher: Watcher) -> None:
    if workload.needs_consent and not watcher.consents(workload):
        cost = (
            "at an unknown price"
            if workload.cost is None
            else f"for about {dollars(workload.cost)}"
        )
        raise InputError(
            f"This run would make {counted(workload.total, 'call')} {cost}. Pass `--yes` "
            "(`yes=True` in Python) to go ahead, or make it smaller with `--limit`."
        )
