"""`voirdire nightly` as a function."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.audit import write_run
from voirdire.client.callees import budget_of
from voirdire.client.consent import total
from voirdire.client.loops import run_blocking
from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, VoirdireError
from voirdire.files import write_whole
from voirdire.keywords import NightlyOptions
from voirdire.reports import junit, notices
from voirdire.reports.files import Report, write_report
from voirdire.workflows.nightly import conclusion
from voirdire.workflows.nightly.duty import Duty, duties
from voirdire.workflows.nightly.history import History, Status
from voirdire.workflows.nightly.night import Night, repeats_of, terms_of
from voirdire.workflows.nightly.reference import Reference
from voirdire.workflows.run.carrying import Carrier
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.manifest import load_manifest
from voirdire.workflows.run.reopen import reanalysis
from voirdire.workflows.run.workload import agree


@dataclass(frozen=True)
class Nights:
    """What `nightly` returns: a report for each model."""

    reports: dict[str, Report]
    notes: list[str] = field(default_factory=list)
    fail_on: str | None = None

    @property
    def status(self) -> Status:
        """The worst of them."""
        found = {report.summary["status"] for report in self.reports.values()}
        return next(status for status in conclusion.EXIT_CODES if status in found)

    @property
    def exit_code(self) -> int:
        return 1 if self.status == self.fail_on else conclusion.EXIT_CODES[self.status]


def nightly(*audits: str, **options: Unpack[NightlyOptions]) -> Nights:
    """Audit afresh against the baseline in `history`, or record one.

    An outage raises nothing: it is a night whose `status` is `incomplete`.
    """
    return run_blocking(nightly_async(*audits, **options))


async def nightly_async(*audits: str, **options: Unpack[NightlyOptions]) -> Nights:
    """`nightly`, for async code."""
    return await run_nights(duties(audits, options), Watcher())


async def run_nights(every: Sequence[Duty], watcher: Watcher) -> Nights:
    settings, budget = every[0].settings, budget_of(every[0].settings)
    webhook = notices.webhook_url(settings.webhook_env) if settings.webhook_env else None
    reports: dict[str, Report] = {}
    refusals: list[VoirdireError] = []
    with ExitStack() as locks:
        for duty in every:
            locks.enter_context(duty.history.locked())
        workloads = [workload for duty in every for workload in duty.plan()]
        watcher.quoted(total(workload.quote for workload in workloads))
        agree(workloads, budget, watcher.consents)
        for duty in every:
            try:
                outcome = await duty.run(Carrier(watcher, budget, write_run))
            except InputError as error:  # A new model's bad key must not cost the others a night.
                refusals.append(error)
                continue
            reports[duty.name] = _write(outcome, duty, several=len(every) > 1)
    outcomes = {name: report.outcome for name, report in reports.items()}
    if settings.junit:
        settings.junit.parent.mkdir(parents=True, exist_ok=True)
        write_whole(settings.junit, junit.render(outcomes))
    notices.add_step_summary(outcomes)
    failure = notices.post(webhook, outcomes) if webhook and outcomes else None
    if refusals:
        raise refusals[0]
    return Nights(reports, [failure] if failure else [], settings.fail_on)


def _write(outcome: Outcome, duty: Duty, *, several: bool) -> Report:
    """In the history, and in `--out` if it is given."""
    folders = [outcome.folder]
    if out := duty.settings.out:
        folders.append(out.expanduser() / duty.history.path.name if several else out.expanduser())
    for folder in folders:
        report = write_report(outcome, folder, more=_junit(duty.name, outcome))
    return report


def _junit(name: str, outcome: Outcome) -> dict[str, bytes]:
    return {"junit.xml": junit.render({name: outcome})}


def report_again(folder: RunFolder, out: Path, options: dict[str, Any]) -> Report:
    manifest, own = load_manifest(folder), History(folder.path.resolve().parent.parent)
    manifest.options = reanalysis(manifest.options, options)
    folders = [folder, *repeats_of(folder)]
    for one in folders:
        one.read_records()
    baseline = terms_of(manifest).baseline
    night = Night.of(Reference(own.baseline(baseline)), manifest, folders, own)
    night.replay()
    entry = conclusion.entry_of(night, manifest.sittings[-1].ended or now(), baseline)
    earlier = own.entries(int(folder.path.resolve().name))
    outcome = conclusion.later_night(night, [*earlier, entry])
    return write_report(outcome, out, more=_junit(own.path.name, outcome))
