"""Carrying out a run: claim its folder, get consent, collect, and have the outcome written."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from voirdire.client.budget import Budget
from voirdire.client.callees import collector
from voirdire.client.store import RunFolder
from voirdire.errors import VoirdireError
from voirdire.workflows.run.collect import Collection, Pacing, Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.design import Experiment
from voirdire.workflows.run.folders import claim
from voirdire.workflows.run.workload import agree, measure


class Written(Protocol):
    @property
    def outcome(self) -> Outcome: ...


W = TypeVar("W", bound=Written)
# Writes an outcome into its folder. It is also given what stopped the run, if anything did.
Write = Callable[[Outcome, VoirdireError | None], W]


@dataclass(frozen=True)
class Carrier(Generic[W]):
    """The runs of one command share its caps and its consent."""

    watcher: Watcher
    budget: Budget
    write: Write[W]

    async def carry_out(
        self, experiment: Experiment, folder: RunFolder, pacing: Pacing | None = None
    ) -> W:
        watcher = self.watcher
        with folder.locked():
            claim(folder, experiment.manifest)
            workload = measure(experiment, folder)
            watcher.planned(workload)
            collection = Collection(experiment, folder, watcher, pacing)
            async with collector(
                experiment.callees, self.budget, folder, collection.keep, watcher.waiting
            ) as calls:
                agree([workload], self.budget, watcher.consents)
                try:
                    await collection.run(experiment.around(calls, folder), self.budget)
                except (VoirdireError, asyncio.CancelledError) as error:
                    if not (folder.has_replies or folder.pending):
                        folder.remove()
                    elif isinstance(error, VoirdireError):
                        self.write(collection.outcome(), error)
                    else:
                        self.write(collection.outcome(), None)
                        watcher.interrupted(folder.path)
                    raise
            return self.write(collection.outcome(), None)
