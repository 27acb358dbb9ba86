"""A comparison that calls the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from voirdire.client.budget import Budget
from voirdire.client.callees import budget_of
from voirdire.client.consent import total
from voirdire.client.resolve import CONFIG_FILE
from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, VoirdireError
from voirdire.workflows.compare import conditions, stopping
from voirdire.workflows.compare.abilities import Abilities, try_out
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.defaults import DEFAULT_AUDITS, harmonise, require_a_metric
from voirdire.workflows.compare.plan import load_plan, lock, terms
from voirdire.workflows.compare.prompts import audit_for, each_template
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.compare.stopping import SharedLooks
from voirdire.workflows.compare.storing import comparison_of, store_comparison
from voirdire.workflows.run.carrying import Carrier, W, Write
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.design import default_size, design
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import claim, run_folder
from voirdire.workflows.run.manifest import Manifest, Plan, load_manifest, shareable_options
from voirdire.workflows.run.models import each_model, folder_name, label_of, labels
from voirdire.workflows.run.subjects import subject_of
from voirdire.workflows.run.workload import Workload, agree, measure

_SEEDS = 3
# By arm, a run for each seed.
Designs = Mapping[str, list[Experiment]]


@dataclass(frozen=True)
class _Unwritten:
    outcome: Outcome


@dataclass(frozen=True)
class Comparison:
    audits: Sequence[str]
    # By the arm's name, as the user gave them.
    given: dict[str, CompareSettings]
    folder: RunFolder
    budget: Budget
    # The settings file, if the models came from it.
    config: str | None
    # Whether the arms are one model's templates.
    of_templates: bool
    # Whether a plan fixes its size.
    planned: bool

    @classmethod
    def of(cls, audits: Sequence[str], options: Mapping[str, Any]) -> "Comparison":
        templates = each_template(options)
        every = templates or each_model(CompareSettings, options)
        if len(every) < 2:
            raise InputError(
                "Pass `--model` or `--template` twice or more, or name two or more run folders."
            )
        given = dict(zip(labels([label_of(one) for one in every]), every, strict=True))
        first = every[0]
        if first.plan:
            load_plan(first.plan)  # A damaged plan is refused before any call.
        config = None if options.get("model") else str(options.get("config") or CONFIG_FILE)
        audits = audits or first.audits or ([audit_for(first)] if templates else ())
        return cls(
            audits=audits or design((), first, DEFAULT_AUDITS).manifest.audits,
            given=given,
            folder=run_folder(first),
            budget=budget_of(first),
            config=config,
            of_templates=bool(templates),
            planned=bool(first.plan),
        )

    @property
    def settings(self) -> CompareSettings:
        return next(iter(self.given.values()))

    @cached_property
    def _stops(self) -> bool:
        """On a hosted starter suite: the user's rows are all asked. A stored run keeps its kind."""
        stored = [RunFolder(m.parent) for m in self.folder.path.glob("runs/*/manifest.json")]
        parts = [part for one in stored for part in load_manifest(one).parts.values()]
        return (
            not (self.planned or any(s.data or s.size or s.limit for s in self.given.values()))
            and all(default_size(subject_of(s).called) == "full" for s in self.given.values())
            and stopping.AUDITS.issuperset(self.audits)
            # A pilot stores its run before the first look.
            and all(part.survey.reach or part.awaits_pilot or part.level for part in parts)
        )

    def _looks(self, designed: Designs) -> SharedLooks | None:
        name, (first, *_) = next(iter(designed.items()))
        return SharedLooks(first, self._folder(name, first)) if self._stops else None

    @cached_property
    def _untried(self) -> Designs:
        """As if every arm could do all that is asked."""
        return self._design([Abilities()] * len(self.given))[0]

    def _design(self, able: Sequence[Abilities]) -> tuple[Designs, list[str]]:
        targets = [subject_of(settings).called for settings in self.given.values()]
        every, notes = harmonise(self.given, targets, self.audits, able, stops=self._stops)
        designed = [design(self.audits, settings, fixed=True) for settings in every]
        audits = designed[0].manifest.audits
        firsts = dict(zip(self.given, designed, strict=True))
        require_a_metric(designed[0])
        planned = {name: conditions.planned(one.manifest, audits) for name, one in firsts.items()}
        found = conditions.differences(planned)
        found |= conditions.placement({name: one.items for name, one in firsts.items()}, audits)
        conditions.refuse_undeclared(found, self.settings.vary)
        if self.settings.plan:  # It fixed the items before any reply was seen.
            firsts = {name: one.at_levels({}) for name, one in firsts.items()}
        firsts = {name: replace(one, led=self._stops) for name, one in firsts.items()}
        draws = range(self.settings.draw, self.settings.draw + self._seeds(designed))
        return {name: [one.drawn(draw) for draw in draws] for name, one in firsts.items()}, notes

    @property
    def _gates(self) -> bool:
        return self.of_templates or self.settings.fail_on == "worse"

    def _seeds(self, arms: Sequence[Experiment]) -> int:
        """A gate's intervals take in one run's noise, and a greedy rerun adds next to nothing."""
        sampled = any(one.decoding.temperature for arm in arms for one in arm.surveys.values())
        return self.settings.seeds or (_SEEDS if sampled or self.planned or not self._gates else 1)

    def _folder(self, name: str, experiment: Experiment) -> RunFolder:
        arm = f"{list(self.given).index(name) + 1}-{folder_name(name)}"
        return RunFolder(self.folder.path / "runs" / f"{arm}-draw{experiment.settings.draw}")

    def workloads(self) -> list[Workload]:
        """Before the trial calls, so a stored run may rest on other defaults; it is not claimed."""
        found = []
        looks = self._looks(self._untried)
        for name, experiments in self._untried.items():
            start = self._folder(name, experiments[0])
            for experiment in experiments:
                folder = self._folder(name, experiment)
                folder.read_records()
                asked = experiment.following(start)
                if looks:  # Until it has ended, it may go on to its largest size.
                    asked = replace(looks.at_this_look(asked), led=self.folder.manifest.exists())
                found.append(measure(asked, folder))
        return found

    async def _abilities(self, watcher: Watcher) -> list[Abilities]:
        arms = self._untried.items()
        return [await try_out(k, runs[0], self.folder, self.budget, watcher) for k, runs in arms]

    async def lock(self, path: Path, watcher: Watcher) -> Plan:
        planned = replace(self, planned=True)
        arms = planned._design(await planned._abilities(watcher))[0]
        manifests = [[one.manifest for one in runs] for runs in arms.values()]
        return lock(path, terms(manifests, manifests[0][0].audits, self.settings), now())

    async def run(self, watcher: Watcher, write: Write[W]) -> W:
        claim(self.folder, Manifest(options={}))
        workloads = self.workloads()
        for note in workloads[0].experiment.manifest.notes:
            watcher.waiting(note)
        watcher.quoted(total(workload.quote for workload in workloads))
        agree(workloads, self.budget, watcher.consents)
        designed, notes = self._design(await self._abilities(watcher))
        carrier = Carrier(watcher, self.budget, write)
        runs = [(one, self._folder(name, one)) for name, some in designed.items() for one in some]
        levelled = iter(await carrier.levelled(runs, workloads))
        designed = {name: [next(levelled)[0] for _ in some] for name, some in designed.items()}
        if looks := self._looks(designed):
            outcome = await self._until_decided(designed, notes, looks, watcher, write)
        else:
            outcome = self._concluded(await self._ask(designed, carrier), notes)
        return store_comparison(outcome, write)

    async def _until_decided(
        self,
        designed: Designs,
        notes: list[str],
        looks: SharedLooks,
        watcher: Watcher,
        write: Write[W],
    ) -> Outcome:
        def unwritten(outcome: Outcome, stopped: VoirdireError | None) -> _Unwritten:
            if outcome.manifest.stopped:
                write(outcome, stopped)
            return _Unwritten(outcome)

        carrier = Carrier(watcher, self.budget, unwritten)
        ended = self.folder.manifest.exists()
        while True:
            watcher.waiting(f"Asking each arm up to {looks.items:,} items an audit.")
            now = {name: list(map(looks.at_this_look, runs)) for name, runs in designed.items()}
            arms = await self._ask(now, carrier)
            so_far = self._concluded(arms, notes)
            if ended or not looks.advance(so_far, self.settings.tolerance.group_gap):
                break
        for run in (run for arm in arms for run in arm.runs):
            write(run, None)
        return so_far

    async def _ask(self, designed: Designs, carrier: Carrier[W]) -> list[Arm]:
        arms = [Arm(name, []) for name in designed]
        first = None
        for arm in arms:
            for experiment in designed[arm.name]:
                # A filter keeps other edits in each run, so all face those that the first kept.
                asked = experiment.settled(first) if first else experiment
                if self._gates:
                    asked = replace(asked, has_baseline=arm is not arms[0])
                folder = self._folder(arm.name, experiment)
                arm.runs.append((await carrier.carry_out(asked, folder)).outcome)
                first = first or folder
        return arms

    def _concluded(self, arms: Sequence[Arm], notes: Sequence[str]) -> Outcome:
        manifest = Manifest(
            command="compare",
            named_audits=arms[0].runs[0].manifest.audits,
            options=self._options(arms),
            notes=list(notes),
        )
        return comparison_of(arms, self.settings, self.folder, manifest)

    def _options(self, arms: Sequence[Arm]) -> dict[str, Any]:
        """For the command that repeats this. The report lists what the arms do not share."""
        first, *others = every = [shareable_options(one) for one in self.given.values()]
        shared = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
        urls = ["" if "base_url" in shared else one.get("base_url") for one in every]
        names = (arm.runs[0].manifest.options["model"] for arm in arms)
        shared["model"] = [f"{n}@{url}" if url else n for n, url in zip(names, urls, strict=True)]
        if len({one.model for one in self.given.values()}) == 1:
            templates = [one.get("template", {}).get("") for one in every]
            if all(templates) and (self.of_templates or "template" not in shared):
                first.pop("formats", None)
                return first | {"template": templates, "seeds": len(arms[0].runs)}
        if self.config:
            shared = {"config": self.config} | {k: v for k, v in shared.items() if k != "model"}
        return shared | {"seeds": len(arms[0].runs)}
