"""Tonight's work for one model: a new baseline, or a night against the one in force."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from importlib.metadata import version
from typing import Any

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.display import number
from voirdire.client.prices import sum_costs, total_range
from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, ProviderError, VoirdireError
from voirdire.types import derive_seed
from voirdire.wording import quoted
from voirdire.workflows.nightly import conclusion, history
from voirdire.workflows.nightly.columns import only_gained_columns
from voirdire.workflows.nightly.history import Accepted, Entry, History
from voirdire.workflows.nightly.night import Night, repeats_of
from voirdire.workflows.nightly.reference import Reference, failed_share
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.carrying import Carrier, Run, Written
from voirdire.workflows.run.choosing import refuse_idle
from voirdire.workflows.run.collect import Pacing
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.design import design
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import claim
from voirdire.workflows.run.manifest import Manifest, NightTerms, load_manifest, shareable_options
from voirdire.workflows.run.models import each_model, folder_name, label_of
from voirdire.workflows.run.subjects import import_name
from voirdire.workflows.run.workload import Workload, measure

# A drop of 5 points in a noisy model needs more items than a first audit does.
_STARTER_ITEMS = {"pairwise": 2400, "options": 800, "cct": 600}
# No probe or repeat has a headline metric; the baseline's two runs measure the noise.
_DEFAULTS = {"repeats": 1, "probes": ("none",), "noise_floor": False}
# An unfinished night older than this is another night's, and its replies are not fresh.
_SAME_NIGHT = timedelta(hours=12)
# A baseline may be gathered under a cap, over a few nights.
_SAME_BASELINE = timedelta(days=7)
_SAME_DAY = timedelta(days=1)


@dataclass(frozen=True)
class _Shift:
    night: int
    baseline: int
    runs: list[Run]
    # None where the runs are to become the baseline.
    reference: Reference | None = None


@dataclass
class Duty:
    name: str
    audits: list[str]
    settings: NightlySettings
    history: History
    # This model's share of the false alarms.
    alarms: float

    @cached_property
    def workloads(self) -> list[Workload]:
        for _, folder in self._tonight.runs:
            folder.read_records()
        return [measure(experiment, folder) for experiment, folder in self._tonight.runs]

    @cached_property
    def _asked(self) -> dict[str, Any]:
        return history.asked(self.audits, self.settings)

    @cached_property
    def _tonight(self) -> _Shift:
        """Settled when first needed, which is once the history is locked."""
        asked = self._asked
        accepted = self.history.accepted
        settings = self.settings.with_defaults(**_DEFAULTS)
        last = self.history.last("nights")
        if accepted and not settings.accept:
            reference = Reference(self.history.baseline(accepted.number))
            stored = accepted.asked.get("data")
            other = stored and asked.get("data", stored) != stored
            if other and only_gained_columns(str(stored), reference, settings):
                asked = asked | {"data": stored}
            history.refuse_changes(accepted, asked, reference.manifests[0].uses)
            refuse_idle(settings, reference.manifests[0].audits)
            night = last if self._resumes(last, accepted.number) else last + 1
            runs = self._night_runs(reference, settings, night, accepted.number)
            return _Shift(night, accepted.number, runs, reference)
        first = design(self.audits, settings, counts=_STARTER_ITEMS, fixed=True)
        if accepted:  # All the nights of a history share their level.
            first = first.following(self.history.baseline(accepted.number)[0])
        baseline = self._free_baseline(first, accepted)
        homes = self.history.baseline(baseline)
        first = first.following(homes[0])
        runs = [(first.drawn(n), home) for n, home in enumerate(homes)]
        return _Shift(last + 1, baseline, runs)

    def _night_runs(
        self, reference: Reference, settings: NightlySettings, night: int, baseline: int
    ) -> list[Run]:
        """The night itself, and the repeats that its rare classes may need."""
        draw = derive_seed("night", baseline, night)
        lender = reference.folders[-1]
        folder = RunFolder(self.history.night(night).path, lender)
        tonight = reference.experiment(settings, draw, reference.items)
        tonight = replace(tonight, manifest=self._as_night(tonight.manifest))
        tonight.manifest.night = NightTerms(
            baseline=baseline,
            alarms=self.alarms,
            margin=settings.margin,
            batch=settings.batch,
            earlier=self.history.earlier(night, baseline),
        )
        runs = [(tonight, folder)]
        for repeat, home in enumerate(repeats_of(folder, lender) if reference.rare else ()):
            again = reference.experiment(settings, derive_seed(draw, repeat), reference.rare)
            again.manifest.options |= shareable_options(self.settings)
            runs.append((again, home))
        return runs

    def _as_night(self, manifest: Manifest) -> Manifest:
        """With the options as the user gave them, so that its command makes another night."""
        own = self.settings.model_dump(
            mode="json", include={"history", "margin"}, exclude_defaults=True
        )
        options = shareable_options(self.settings) | own
        if name := import_name(self.settings.function):
            options["model"] = name
        return manifest.model_copy(
            update={"command": "nightly", "named_audits": self.audits, "options": options}
        )

    def _resumes(self, number: int, baseline: int) -> bool:
        folder, entry = self.history.night(number), self.history.entry(number)
        if not folder.manifest.exists() or (entry and entry.status != "incomplete"):
            return False
        stored = load_manifest(folder)
        if not (stored.night and stored.night.baseline == baseline and stored.sittings):
            return False
        return any(one.pending for one in (folder, *repeats_of(folder))) or (
            _age(stored) < _SAME_NIGHT and stored.night.batch == self.settings.batch
        )

    def _free_baseline(self, first: Experiment, accepted: Accepted | None) -> int:
        """An unfinished baseline is resumed if it is recent and asks the same, and else left."""
        last = self.history.last("baselines")
        previous = self.history.entry(self.history.last("nights"))
        if last > (accepted.number if accepted else 0):
            with suppress(InputError):
                folder = self.history.baseline(last)[0]
                manifest = first.following(folder).drawn(0).manifest
                claim(folder, manifest)
                if not manifest.sittings:
                    return last
                # Once nights have gone on against the old baseline, it was probably given up.
                since = manifest.sittings[-1].started
                left = previous and previous.baseline != last and previous.time > since
                if _age(manifest) < (_SAME_DAY if left else _SAME_BASELINE):
                    return last
        return last + 1

    async def run(self, carrier: Carrier[Written]) -> Outcome:
        tonight = self._tonight
        if tonight.reference:
            return await self._later(tonight.reference, carrier)
        try:
            return await self._first(carrier)
        except ProviderError as error:
            manifest = self._as_night(tonight.runs[0][0].manifest)
            manifest.stopped = str(error)
            self.history.record(
                tonight.night, Entry(time=now(), baseline=tonight.baseline, status="incomplete")
            )
            headline = ("Incomplete baseline.", "The same command resumes it.")
            home = self.history.night(tonight.night).path
            return Outcome(home, manifest, {}, headline=headline, facts={"status": "incomplete"})

    async def _first(self, carrier: Carrier[Written]) -> Outcome:
        tonight = self._tonight
        outcomes: list[Outcome] = []
        for experiment, folder in await carrier.levelled(tonight.runs, self.workloads):
            asked = experiment.settled(tonight.runs[0][1]) if outcomes else experiment
            outcomes.append((await carrier.carry_out(asked, folder)).outcome)
            for name, items in asked.items.items():
                if (failed := failed_share(folder.records[name], items)) > 1 - LEAST_COVERAGE:
                    raise ProviderError(
                        f"{number(failed)} of the calls for `{name}` failed, too many for a "
                        f"baseline. See `{folder.path}`."
                    )
        reference = Reference([folder for _, folder in tonight.runs])
        watched = reference.watch(outcomes[0].manifest, self.settings.margin, self.alarms)
        self.history.accept(Accepted(number=tonight.baseline, asked=self._asked))
        levels = conclusion.baseline_levels(watched)
        self.history.record(
            tonight.night,
            Entry(time=now(), baseline=tonight.baseline, status="baseline", levels=levels),
        )
        return replace(
            conclusion.first_night(outcomes[0], watched, self.alarms),
            folder=self.history.night(tonight.night).path,
            manifest=self._as_night(outcomes[0].manifest),
            calls=sum(outcome.calls for outcome in outcomes),
            cost=sum_costs(outcome.cost for outcome in outcomes),
            cost_range=total_range(outcome.cost_range for outcome in outcomes),
        )

    async def _later(self, reference: Reference, carrier: Carrier[Written]) -> Outcome:
        tonight = self._tonight
        (experiment, folder), *repeats = tonight.runs
        night = Night.of(reference, experiment.manifest, [f for _, f in tonight.runs], self.history)

        async def ask(what: Experiment, where: RunFolder, pacing: Pacing) -> None:
            try:
                await carrier.carry_out(replace(what, has_baseline=True), where, pacing)
            except VoirdireError as error:  # A retired model or an expired key is an outage too.
                experiment.manifest.stopped = str(error)

        try:
            await ask(experiment, folder, night.pacing)
            for again, home in repeats if night.repeating else ():
                await ask(again, home, night.repeat_pacing)
        finally:
            night.weigh_repeats()
            entry = conclusion.entry_of(night, now(), tonight.baseline)
            self.history.record(tonight.night, entry)
        return conclusion.later_night(night, [*self.history.entries(tonight.night), entry])


def _age(manifest: Manifest) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(manifest.sittings[0].started)


def duties(audits: Sequence[str], options: Mapping[str, Any]) -> list[Duty]:
    every = each_model(NightlySettings, options)
    accept = every[0].accept
    if every[0].pinned not in (None, installed := version("voirdire")):
        raise InputError(
            f"Voirdire is now {installed}, not as `--pinned`. Run `voirdire schedule` again."
        )
    if (home := every[0].history) is None:
        raise InputError("Name a folder for the baseline and the nights with `--history DIR`.")
    home, found = home.expanduser(), []
    for settings in every:
        name, named = label_of(settings), list(audits or settings.audits)
        own = History(home / folder_name(name))
        found.append(Duty(name, named, settings, own, settings.false_alarms / len(every)))
    if len({str(duty.history.path).casefold() for duty in found}) < len(found):
        raise InputError("Two models have one name. Give each its own `name` under `[[models]]`.")
    listed = {duty.history.path.name for duty in found}
    new = [duty.name for duty in found if not duty.history.accepted]
    gone = sorted({path.parent.name for path in home.glob("*/baseline.json")} - listed)
    # Only a schedule pins the version, and one of an earlier release did not ask for a baseline.
    needed = every[0].needs_baseline
    if new and not accept and (every[0].pinned if needed is None else needed):
        raise InputError(
            "The history has no baseline. If it is new or was lost, make sure that the model is "
            "sound, and record one with `--accept`."
        )
    if gone and new and not accept:
        raise InputError(
            f"The `model` changed: {quoted(home, 200)} has a baseline of {quoted(gone[0])}, "
            f"not of {quoted(new[0])}. Restore it, or record a new baseline with `--accept`."
        )
    return found
