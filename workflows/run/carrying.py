"""Carrying out a run: claim its folder, get consent, collect, and have the outcome written."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Generic, Protocol, TypeVar

from voirdire.audits.catalog import survey_of
from voirdire.client.budget import FREE_TO_SPEND, Budget
from voirdire.client.callees import Collector, collector
from voirdire.client.consent import Quote, clear, total
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, VoirdireError
from voirdire.workflows.run.collect import Collection, Pacing, Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.levelling import fly, shared
from voirdire.workflows.run.manifest import PILOT, Level
from voirdire.workflows.run.resuming import settle, take_up
from voirdire.workflows.run.workload import Workload, agree, measure

# A pilot prices a level on a few calls, which may be a little cheaper than the run's.
_HEADROOM = 0.9


class Written(Protocol):
    @property
    def outcome(self) -> Outcome: ...


W = TypeVar("W", bound=Written)
# Writes an outcome into its folder. It is also given what stopped the run, if anything did.
Write = Callable[[Outcome, VoirdireError | None], W]
Run = tuple[Experiment, RunFolder]


@dataclass(frozen=True)
class Carrier(Generic[W]):
    """The runs of one command share its caps and its consent."""

    watcher: Watcher
    budget: Budget
    write: Write[W]

    async def carry_out(
        self, experiment: Experiment, folder: RunFolder, pacing: Pacing | None = None
    ) -> W:
        with folder.locked():
            experiment = experiment.following(folder)
            async with self._begun(experiment, folder, pacing) as (collection, calls, workload):
                if experiment.pilots:
                    most = self._hold_pilots([experiment], workload.unpiloted)
                    found = await self._pilot(experiment, folder, calls)
                    levelled = experiment.at_levels(found)
                    collection.face(levelled)
                    self._agree_again(experiment, [(levelled, folder)], found, most)
                await collection.run(calls)
            return self.write(collection.outcome(), None)

    async def levelled(self, runs: Sequence[Run], agreed: Sequence[Workload]) -> list[Run]:
        """Runs that are to share their items, at the levels that their pilots find together."""
        quote = total(workload.unpiloted for workload in agreed)
        most = self._hold_pilots([experiment for experiment, _ in runs], quote)
        stored = next(filter(None, (one.levels_in(folder) for one, folder in runs)), {})
        each = []
        flown = {}
        for experiment, folder in runs:
            if experiment.pilots and not experiment.levels_in(folder):
                with folder.locked():
                    async with self._begun(experiment, folder, None) as (collection, calls, _):
                        each.append(await self._pilot(experiment, folder, calls))
                flown[folder] = collection
        found = stored or shared(each)
        levelled = [(experiment.at_levels(found), folder) for experiment, folder in runs]
        for experiment, folder in levelled:
            if folder in flown:
                with folder.locked():
                    flown[folder].face(experiment)
        if flown:
            self._agree_again(runs[0][0], levelled, found, most)
        return levelled

    @asynccontextmanager
    async def _begun(
        self, experiment: Experiment, folder: RunFolder, pacing: Pacing | None
    ) -> AsyncIterator[tuple[Collection, Collector, Workload]]:
        """If the calls stop short, what they brought is written."""
        watcher = self.watcher
        salvaged = take_up(folder, experiment)
        workload = measure(experiment, folder)
        watcher.planned(workload)
        collection = Collection(experiment, folder, watcher, pacing)
        async with collector(
            experiment.callees, self.budget, folder, collection.keep, watcher.waiting
        ) as calls:
            agree([workload], self.budget, watcher.consents)
            settle(folder, experiment, salvaged)
            try:
                with collection.sitting(self.budget):
                    yield collection, experiment.around(calls, folder), workload
            except (VoirdireError, asyncio.CancelledError) as error:
                if not (folder.has_replies or folder.pending):
                    folder.remove()
                elif isinstance(error, VoirdireError):
                    self.write(collection.outcome(), error)
                else:
                    self.write(collection.outcome(), None)
                    watcher.interrupted(folder.path)
                raise

    def _hold_pilots(self, experiments: Sequence[Experiment], quote: Quote) -> float:
        """The most that the runs may weigh. Without `--yes` the user is asked, and a cap binds."""
        capped = self.budget.max_cost or self.budget.max_calls
        if capped or not (experiments[0].settings.yes and quote.weight):
            return math.inf
        for experiment in experiments:
            for pilot in experiment.pilots.values():
                pilot.hold_to(_HEADROOM * quote.allowance / quote.weight, experiment.callees)
        return quote.allowance

    async def _pilot(
        self, experiment: Experiment, folder: RunFolder, calls: Collector
    ) -> dict[str, Level]:
        self.watcher.started(PILOT)
        callees = experiment.callees
        costs: list[float] = []

        def before_round() -> None:
            """A pilot that climbs far costs more than it was priced at."""
            pilots = experiment.pilots.values()
            quote = total(pilot.tally(folder.records[PILOT]).quote(callees) for pilot in pilots)
            if costs and quote.known_cost > max(FREE_TO_SPEND, *costs):
                self.watcher.waiting("The pilot goes on to harder items, which cost more.")
                self.watcher.quoted(quote)
                self.budget.agreed = None
                clear(quote, [callees], self.budget, self.watcher.consents)
            costs.append(quote.known_cost)

        return await fly(experiment.pilots, calls, folder, before_round)

    def _agree_again(
        self, experiment: Experiment, after: Sequence[Run], found: Mapping[str, Level], most: float
    ) -> None:
        """Harder items cost more, and the consent was for the usual ones."""
        for suite, level in found.items():
            audits = (
                f"`{audit}`"
                for audit in experiment.manifest.audits
                if experiment.unlevelled.get(survey_of(audit)) == suite
            )
            self.watcher.waiting(f"{', '.join(audits)}: {level.note}")
        usual = next(iter(experiment.pilots.values())).usual
        if all(
            max(level.levels) <= max(usual) and fmean(level.levels) <= fmean(usual)
            for level in found.values()
        ):
            return
        workloads = [measure(*run) for run in after]
        quote = total(workload.quote for workload in workloads)
        self.watcher.quoted(quote)
        if quote.weight > most:
            raise InputError(
                f"At the model's level the run costs {quote.price}, more than `--yes` agreed to. "
                "Resuming with `--yes` agrees to that, and `--max-cost` bounds it."
            )
        self.budget.agreed = None
        agree(workloads, self.budget, self.watcher.consents)
