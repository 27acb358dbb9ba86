"""`voirdire nightly` as a function."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from voirdire.api.auditing import carry_out
from voirdire.api.blocking import run_blocking
from voirdire.audits.calling import budget_of
from voirdire.audits.collect import Watcher, claim
from voirdire.audits.consent import total
from voirdire.audits.experiment import Experiment, design
from voirdire.audits.manifest import Manifest, load_manifest
from voirdire.audits.models import each_model, folder_name, label_of
from voirdire.audits.nightly import conclusion, history
from voirdire.audits.nightly.history import Accepted, Entry, History, Status
from voirdire.audits.nightly.night import Night, Reference, watch
from voirdire.audits.outcome import Outcome
from voirdire.audits.settings import Settings, reanalysis
from voirdire.audits.wording import quoted
from voirdire.audits.workload import Workload, agree, measure
from voirdire.errors import InputError, ProviderError, VoirdireError
from voirdire.judge.budget import Budget
from voirdire.judge.runner import now
from voirdire.judge.store import RunFolder, write_whole
from voirdire.judge.types import derive_seed
from voirdire.reports import junit, notices
from voirdire.reports.files import Report, write_report

# A drop of 5 points in a noisy model needs more items than a first audit does.
_STARTER_ITEMS = {"pairwise": 2400, "options": 800}
# No probe or repeat has a headline metric; the baseline's two runs measure the noise.
_DEFAULTS = {"repeats": 1, "probes": ("none",), "noise_floor": False}
# An unfinished night older than this is another night's, and its replies are not fresh.
_SAME_NIGHT = timedelta(hours=12)


@dataclass(frozen=True)
class Nights:
    """What `nightly` returns: a report for each model."""

    reports: dict[str, Report]
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        """The worst of them."""
        found = {report.summary["status"] for report in self.reports.values()}
        return next(status for status in conclusion.EXIT_CODES if status in found)

    @property
    def exit_code(self) -> int:
        return conclusion.EXIT_CODES[self.status]


def nightly(*audits: str, **options: Any) -> Nights:
    """Audit afresh against the baseline in `history`, or record one. The options are the command's.

    An outage raises nothing: it is a night whose `status` is `incomplete`.
    """
    return run_blocking(nightly_async(*audits, **options))


async def nightly_async(*audits: str, accept: bool = False, **options: Any) -> Nights:
    """`nightly`, for async code."""
    return await run_nights(duties(audits, options, accept=accept), Watcher())


@dataclass
class Duty:
    """Tonight's work for one model."""

    name: str
    audits: list[str]
    settings: Settings
    history: History
    accept: bool
    # This model's share of the false alarms.
    alarms: float

    def plan(self) -> list[Workload]:
        self.asked, accepted = history.asked(self.audits, self.settings), self.history.accepted
        settings = self.settings.with_defaults(**_DEFAULTS)
        self.number = self.history.last("nights") + 1
        if accepted and not self.accept:
            history.refuse_changes(accepted, self.asked)
            self.baseline = accepted.number
            self.reference: Reference | None = Reference(self.history.baseline(accepted.number))
            self.number -= self._resumes(self.number - 1)
            draw = derive_seed("night", self.baseline, self.number)
            self.runs = [
                (self.reference.experiment(settings, draw), self.history.night(self.number))
            ]
            self.runs[0][0].manifest.night = {"baseline": self.baseline, "alarms": self.alarms}
            self.runs[0][0].manifest.night |= {"margin": settings.margin, "batch": settings.batch}
        else:
            self.reference, first = None, design(self.audits, settings, counts=_STARTER_ITEMS)
            self.baseline = self._free_baseline(first, accepted)
            self.runs = [
                (first.drawn(n), f) for n, f in enumerate(self.history.baseline(self.baseline))
            ]
        for _, folder in self.runs:
            folder.read_records()
        return [measure(experiment, folder) for experiment, folder in self.runs]

    def _resumes(self, number: int) -> bool:
        folder, entry = self.history.night(number), self.history.entry(number)
        if not folder.manifest.exists() or (entry and entry.status != "incomplete"):
            return False
        stored = load_manifest(folder)
        if stored.night.get("baseline") != self.baseline or not stored.sittings:
            return False
        age = datetime.now(UTC) - datetime.fromisoformat(stored.sittings[0].started)
        return bool(folder.pending) or (
            age < _SAME_NIGHT and stored.night["batch"] == self.settings.batch
        )

    def _free_baseline(self, first: Experiment, accepted: Accepted | None) -> int:
        """An unfinished baseline is resumed if it asks the same, and else left as it is."""
        last = self.history.last("baselines")
        if last > (accepted.number if accepted else 0):
            with suppress(InputError):
                claim(self.history.baseline(last)[0], first.drawn(0).manifest)
                return last
        return last + 1

    async def run(self, watcher: Watcher, budget: Budget) -> Outcome:
        if self.reference:
            return await self._later(self.reference, watcher, budget)
        try:
            return await self._first(watcher, budget)
        except ProviderError as error:
            manifest = self.runs[0][0].manifest.model_copy(update={"stopped": str(error)})
            self.history.record(
                self.number, Entry(time=now(), baseline=self.baseline, status="incomplete")
            )
            headline = ("Incomplete baseline.", "The same command resumes it.")
            home = self.history.night(self.number).path
            return Outcome(home, manifest, {}, headline=headline, facts={"status": "incomplete"})

    async def _first(self, watcher: Watcher, budget: Budget) -> Outcome:
        outcomes: list[Outcome] = []
        for experiment, folder in self.runs:
            asked = experiment.settled(self.runs[0][1]) if outcomes else experiment
            outcomes.append((await carry_out(asked, folder, watcher, budget=budget)).outcome)
        reference = Reference([folder for _, folder in self.runs])
        watched = watch(reference, outcomes[0].manifest, self.settings.margin, self.alarms)
        self.history.accept(Accepted(number=self.baseline, asked=self.asked))
        levels = conclusion.baseline_levels(watched)
        self.history.record(
            self.number, Entry(time=now(), baseline=self.baseline, status="baseline", levels=levels)
        )
        costs = [outcome.cost for outcome in outcomes]
        return replace(
            conclusion.first_night(outcomes[0], watched, self.alarms),
            folder=self.history.night(self.number).path,
            calls=sum(outcome.calls for outcome in outcomes),
            cost=None if None in costs else sum(cost or 0 for cost in costs),
        )

    async def _later(self, reference: Reference, watcher: Watcher, budget: Budget) -> Outcome:
        [(experiment, folder)] = self.runs
        night = _night(reference, experiment.manifest, folder)
        try:
            await carry_out(experiment, folder, watcher, night.pacing, budget)
        except ProviderError as error:
            experiment.manifest.stopped = str(error)
        entry = conclusion.entry_of(night, now(), self.baseline)
        self.history.record(self.number, entry)
        return conclusion.later_night(night, [*self.history.entries(self.number), entry])


def _night(reference: Reference, manifest: Manifest, folder: RunFolder) -> Night:
    terms = manifest.night
    watched = watch(reference, manifest, terms["margin"], terms["alarms"])
    return Night(reference, manifest, folder, watched, terms["batch"])


def duties(audits: Sequence[str], options: dict[str, Any], *, accept: bool = False) -> list[Duty]:
    every = each_model(options)
    if (home := every[0].history) is None:
        raise InputError("Name a folder for the baseline and the nights with `--history DIR`.")
    home, found = home.expanduser(), []
    for settings in every:
        name, named = label_of(settings), list(audits or settings.audits)
        own = History(home / folder_name(name))
        found.append(Duty(name, named, settings, own, accept, settings.false_alarms / len(every)))
    if len({str(duty.history.path).casefold() for duty in found}) < len(found):
        raise InputError("Two models have one name. Give each its own `name` under `[[models]]`.")
    known = sorted(path.parent.name for path in home.glob("*/baseline.json"))
    if known and not accept and not any(duty.history.accepted for duty in found):
        raise InputError(
            f"The `model` changed: {quoted(home, 200)} has a baseline of "
            f"{quoted(known[0])}, not of "
            f"{quoted(found[0].name)}. Restore it, or record a new baseline with `--accept`."
        )
    return found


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
                outcome = await duty.run(watcher, budget)
            except InputError as error:  # One model's bad key must not cost the others a night.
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
    return Nights(reports, [failure] if failure else [])


def _write(outcome: Outcome, duty: Duty, *, several: bool) -> Report:
    """In the history, and in `--out` if it is given."""
    out = duty.settings.out and duty.settings.out.expanduser() / (duty.history.path.name * several)
    for folder in filter(None, (outcome.folder, out)):
        report = write_report(outcome, folder)
        write_whole(folder / "junit.xml", junit.render({duty.name: outcome}))
    return report


def report_again(folder: RunFolder, out: Path, options: dict[str, Any]) -> Report:
    manifest, own = load_manifest(folder), History(folder.path.resolve().parent.parent)
    manifest.options = reanalysis(manifest.options, options)
    folder.read_records()
    night = _night(Reference(own.baseline(manifest.night["baseline"])), manifest, folder)
    night.replay()
    entry = conclusion.entry_of(
        night, manifest.sittings[-1].ended or now(), manifest.night["baseline"]
    )
    earlier = own.entries(int(folder.path.resolve().name))
    return write_report(conclusion.later_night(night, [*earlier, entry]), out)
