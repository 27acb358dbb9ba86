"""Carrying out an experiment in a run folder, from the start or from where it stopped."""

import asyncio
import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from voirdire.audits.base.checks import raw_outcome
from voirdire.audits.base.result import Result
from voirdire.audits.base.survey import Survey
from voirdire.client.batches.awaiting import AwaitingResultsError
from voirdire.client.budget import Budget
from voirdire.client.callees import Collector
from voirdire.client.consent import Quote
from voirdire.client.prices import known_cost
from voirdire.client.runner import now, together
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, ProviderError, VoirdireError
from voirdire.reading.reasoning import why_unread
from voirdire.types import SUBJECT, Item, Record, derive_seed
from voirdire.wording import counted, enumerated, quoted
from voirdire.workflows.run.columns import keep_columns
from voirdire.workflows.run.conclude import Outcome, analyze_survey, conclude
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.looks import (
    checks_of,
    decided,
    hopeless,
    ladder_of,
    newly_reached,
    stride_of,
)
from voirdire.workflows.run.manifest import PILOT, Sitting
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.sharing import lent_records
from voirdire.workflows.run.workload import Workload

# The replies that are looked at before the rest are paid for.
_OPENING_CALLS = 20
# A prompt may be rejected for its own length, so a run stops only after this many items.
_FEWEST_REJECTED = 10


class Watcher:
    """Is told how a run goes. This one says nothing, and agrees to no expense."""

    def planned(self, workload: Workload) -> None: ...

    def quoted(self, quote: Quote) -> None:
        """Stands in for `planned` in a command that is no audit."""

    def consents(self, quote: Quote) -> bool:
        return False

    def started(self, survey: str) -> None: ...

    def recorded(self, record: Record) -> None: ...

    def waiting(self, message: str) -> None: ...

    def analyzed(self, results: dict[str, Result]) -> None:
        """When a survey ends; and at each look before that, with the checks decided so far."""

    def interrupted(self, folder: Path) -> None: ...


class UnreadableError(ProviderError):
    """No reply to a survey can be used. Other surveys may still do well."""


# From a survey's name and items, the portions to collect. Each is complete before the next is
# drawn, so a sequential test can look at the records in between, and stop.
Pacing = Callable[[str, Sequence[Item]], Iterable[Sequence[Item]]]


class Collection:
    def __init__(
        self, experiment: Experiment, folder: RunFolder, watcher: Watcher, pacing: Pacing | None
    ) -> None:
        """With no `pacing`, each survey goes on until its own checks are decided."""
        self._pacing = pacing
        self._experiment = experiment
        self._folder = folder
        self._watcher = watcher
        self._results: dict[str, Result] = {}
        # By survey, the analysis that ended it.
        self._last_look: dict[str, dict[str, Result]] = {}

    @contextmanager
    def sitting(self, budget: Budget) -> Iterator[None]:
        """Whatever ends it, the manifest says so and every reply is on disk."""
        folder = self._folder
        manifest = self._experiment.manifest
        earlier = budget.charged - known_cost(manifest.prices, folder.all_records())
        manifest.sittings.append(Sitting(started=now()))
        self.face(self._experiment)
        try:
            with folder.appending():
                yield
        except VoirdireError as error:
            self._experiment.manifest.stopped = str(error)
            raise
        finally:
            manifest = self._experiment.manifest
            recorded = known_cost(manifest.prices, folder.all_records())
            manifest.sittings[-1].unrecorded = budget.beyond(earlier + recorded)
            replies = [
                r.reply for r in folder.all_records() if r.reply and r.request.helper == SUBJECT
            ]
            manifest.served_models = sorted({reply.served_model for reply in replies} - {""})
            manifest.fingerprints = sorted({reply.fingerprint for reply in replies} - {""})
            manifest.sittings[-1].ended = now()
            manifest.records = folder.count
            manifest.store(folder)

    def face(self, experiment: Experiment) -> None:
        """Store what is to be asked. It changes once, when a pilot has found the level."""
        self._experiment = experiment
        experiment.manifest.stopped = "The run was cut off before its end."
        experiment.manifest.store(self._folder)
        self._folder.write_items(experiment.items)
        if not experiment.settings.hide_text:
            keep_columns(self._folder, experiment.columns)

    def outcome(self) -> Outcome:
        experiment = self._experiment
        return conclude(self._folder, experiment.manifest, experiment.items, self._results.items())

    async def run(self, calls: Collector) -> None:
        settings = self._experiment.settings
        problems = list[str]()
        awaited = list[str]()
        stops = list[VoirdireError]()

        async def carry(name: str) -> None:
            self._watcher.started(name)
            try:
                await self._survey(calls, name)
            except UnreadableError as error:
                problems.append(str(error))
            except AwaitingResultsError as error:
                awaited.append(str(error))
                return
            except VoirdireError as error:
                stops.append(error)
                return
            results = self._last_look.pop(name, None) or await asyncio.to_thread(self._look, name)
            self._results |= results
            self._watcher.analyzed(results)

        if settings.batch and not self._pacing:
            # A round may take a day, so the surveys wait side by side.
            await together([carry(name) for name in self._experiment.surveys])
        else:
            for name in self._experiment.surveys:
                if not stops:
                    await carry(name)
        if stops:
            raise stops[0]
        needed = [r for r in self._folder.all_records() if r.request.survey != PILOT]
        failures = [r.failure for r in needed if r.failure]
        if lost := [failure for failure in failures if failure.kind == "unavailable"]:
            cause = quoted(lost[0].message, 200)
            problems.append(f"{counted(len(lost), 'call')} failed after every retry: {cause}.")
        elif 2 * len(failures) > len(needed) and not self._pacing:
            cause = quoted(Counter(one.message for one in failures).most_common(1)[0][0], 200)
            problems.append(f"{len(failures):,} of {len(needed):,} calls failed, as with {cause}.")
        if problems or awaited:
            raise ProviderError(" ".join(problems + awaited[-1:]))
        self._experiment.manifest.stopped = None

    def _look(self, name: str) -> dict[str, Result]:
        items = self._experiment.items[name]
        return analyze_survey(self._experiment.manifest, name, items, self._folder.records[name])

    def _until_decided(self, name: str, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """The manifest keeps each look as it begins, and a resume takes up from there."""
        manifest = self._experiment.manifest
        part = manifest.parts[name]
        ladder = ladder_of(part.survey, items)
        stride = stride_of(self._experiment.settings)
        yield part.survey.asked(items)
        if self._experiment.led:
            return
        while (reach := part.survey.reach) and reach != ladder.largest():
            results = self._look(name)
            further = part.survey.reaching(ladder.climb(reach, checks_of(results), stride))
            if further.reach == reach or hopeless(results):
                self._last_look[name] = results
                return
            self._watcher.analyzed(decided(results, part.survey, further))
            added = newly_reached(items, part.survey, further)
            part.survey = further
            manifest.store(self._folder)
            yield added

    async def _survey(self, calls: Collector, name: str) -> None:
        part = self._experiment.manifest.parts[name]
        records = self._folder.records[name]
        settings = self._experiment.settings

        async def collect(some: Sequence[Item], everyone: Sequence[Item] = ()) -> None:
            for record in lent_records(part.survey, some, self._experiment, self._folder):
                self._folder.append(record)
            # A fallback changes the plan, and the items done so far then need its calls too.
            used = None
            while (survey := part.survey.adapted(records)) != used:
                await calls.collect(survey.plan, some, lambda item: records.get(item, {}))
                used = survey
                some = everyone or some

        if self._folder.finished and not self._pacing:
            return
        items = self._experiment.items[name]
        pacing = self._pacing or self._until_decided
        for number, portion in enumerate(pacing(name, items)):
            if not number:
                designed = part.survey
                for fewest in (1, _FEWEST_REJECTED):
                    opening = _opening(designed, portion, fewest)
                    # Each round of files is a job for the user, and costs no money.
                    await collect(portion if settings.by_file else opening)
                    planned = ((item, r.key) for item in opening for r in designed.plan(item, {}))
                    first = [(item, records[item.id][key]) for item, key in planned]
                    if not _rejected(first):
                        break
                if not self._experiment.has_baseline:
                    made = sum(len(records[item.id]) for item in opening)
                    piloted = bool(part.level and part.level.note)
                    _stop_if_unreadable(designed, first, made, settings, piloted=piloted)
            await collect(portion, () if self._pacing else part.survey.asked(items))

    def keep(self, record: Record) -> None:
        self._folder.append(record)
        self._watcher.recorded(record)


def _opening(survey: Survey, items: Sequence[Item], fewest: int = 1) -> Sequence[Item]:
    """The items to ask first: at random, since data may be sorted, or repeat with any period."""
    count = max(fewest, math.ceil(_OPENING_CALLS / len(list(survey.plan(items[0], {})))))
    if len(items) <= 2 * count:
        return items
    return heapq.nsmallest(count, items, key=lambda item: derive_seed("pilot", item.id))


def _rejected(first: list[tuple[Item, Record]]) -> bool:
    return all(record.failure and record.failure.kind == "rejected" for _, record in first)


def _stop_if_unreadable(
    survey: Survey,
    first: list[tuple[Item, Record]],
    made: int,
    settings: RunSettings,
    *,
    piloted: bool,
) -> None:
    if any(survey.readable(item, record, settings) for item, record in first):
        return
    record = first[0][1]
    seen = f"The first {counted(len(first), 'call')} for `{survey.name}`"
    if piloted:
        seen += " after the pilot"
    if made > len(first):
        seen += f" ({made:,} with those that followed them up)"
    raw = quoted(raw_outcome(record), 400)
    if _rejected(first):
        raise InputError(f"{seen} were all rejected: {raw}")
    if record.failure:
        raise UnreadableError(f"{seen} brought no usable reply: {raw}")
    if all(why_unread(one) == "refused" for _, one in first):
        raise UnreadableError(
            f"{seen} were all refused, so it was stopped. Change the prompt or the model. "
            f"One reply: {raw}"
        )
    wanted = "Raise `--max-tokens`." if why_unread(record) == "truncated" else ""
    if survey.criteria:
        names = enumerated(list(map(quoted, survey.criteria)), "and")
        wanted += f" It must stand under the criterion's name, for each of {names}."
    raise UnreadableError(
        f"{seen} brought no readable reply, so it was stopped. One reply: {raw}. "
        f"Expected {survey.expectation()}. {wanted.strip()}".strip()
    )
