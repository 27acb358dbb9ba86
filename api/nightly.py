"""`voirdire nightly` as a function."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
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
from voirdire.keywords import NightlyOptions
from voirdire.output import write_marked
from voirdire.reports import junit, notices
from voirdire.reports.files import Report, write_report
from voirdire.workflows.nightly import conclusion
from voirdire.workflows.nightly.duty import duties
from voirdire.workflows.nightly.history import History, Status
from voirdire.workflows.nightly.night import Night, repeats_of, terms_of
from voirdire.workflows.nightly.recipients import Recipients, recipients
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
    return await run_nights(audits, options, Watcher())


async def run_nights(audits: Sequence[str], options: Mapping[str, Any], watcher: Watcher) -> Nights:
    """However it ends, every recipient hears of it, and none is left with yesterday's result."""
    to = recipients(options)
    reports: dict[str, Report] = {}
    refusals: dict[str, VoirdireError] = {}
    try:
        # These stand if the process is killed.
        cause = "It is still running, or was cut off."
        begun = {name: to.unfinished(name, "The night has not ended.", cause) for name in to.outs}
        _copy_out(to, begun)
        _write_junit(to, begun)
        webhook = notices.webhook_url(to.webhook_env) if to.webhook_env else None
        every = duties(audits, options)
        budget = budget_of(every[0].settings)
        with ExitStack() as locks:
            for duty in every:
                locks.enter_context(duty.history.locked())
            workloads = [workload for duty in every for workload in duty.workloads]
            watcher.quoted(total(workload.quote for workload in workloads))
            agree(workloads, budget, watcher.consents)
            for duty in every:
                try:
                    outcome = await duty.run(Carrier(watcher, budget, write_run))
                except InputError as error:  # One model's bad key must not cost the others a night.
                    refusals[duty.name] = error
                    continue
                reports[duty.name] = _write(duty.name, outcome, outcome.folder)
                if out := to.outs[duty.name]:
                    reports[duty.name] = _write(duty.name, outcome, out)
        if refusals:
            raise next(iter(refusals.values()))
    except Exception as error:
        _tell_failure(to, reports, refusals, error)
        raise
    outcomes = {name: report.outcome for name, report in reports.items()}
    failure = notices.post(webhook, outcomes) if webhook else None
    _write_junit(to, outcomes)
    notices.add_step_summary(outcomes)
    return Nights(reports, [failure] if failure else [], every[0].settings.fail_on)


def could_not_start(options: Mapping[str, Any], cause: str) -> None:
    """For a night whose command line was refused before it got here."""
    _tell_failure(recipients(options), {}, {}, InputError(cause))


def _tell_failure(
    to: Recipients,
    reports: Mapping[str, Report],
    refusals: Mapping[str, Exception],
    error: Exception,
) -> None:
    """Each way of telling is tried, and none may hide the error itself."""
    lost = {
        name: to.unfinished(name, "The night could not run.", _cause(refusals.get(name, error)))
        for name in to.outs
        if name not in reports
    }
    outcomes = {name: report.outcome for name, report in reports.items()} | lost
    tellings: list[Callable[[], object]] = [
        lambda: to.webhook_env and notices.post(notices.webhook_url(to.webhook_env), outcomes),
        lambda: _copy_out(to, lost),
        lambda: _write_junit(to, outcomes),
        lambda: notices.add_step_summary(outcomes),
    ]
    for tell in tellings:
        with suppress(VoirdireError, OSError):
            tell()


def _cause(error: Exception) -> str:
    """An error that is not Voirdire's own has not been cleared of keys."""
    if isinstance(error, VoirdireError):
        return str(error)
    detail = f": {error.strerror}" if isinstance(error, OSError) else ""
    return f"It failed with {type(error).__name__}{detail}."


def _copy_out(to: Recipients, outcomes: Mapping[str, Outcome]) -> None:
    for name, outcome in outcomes.items():
        if out := to.outs[name]:
            _write(name, outcome, out)


def _write_junit(to: Recipients, outcomes: Mapping[str, Outcome]) -> None:
    if to.junit:
        write_marked(to.junit, junit.render(outcomes), junit.MARK, "--junit")


def _write(name: str, outcome: Outcome, folder: Path) -> Report:
    return write_report(outcome, folder, more={"junit.xml": junit.render({name: outcome})})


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
    return _write(own.path.name, outcome, out)
