"""The one loop that makes calls: ask the plan what an item needs, until it needs nothing."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

from voirdire.client.budget import Meter, unmetered
from voirdire.client.routing import sampler
from voirdire.errors import VoirdireError
from voirdire.reading.logprobs import keep_label_alternatives
from voirdire.types import Failure, Identity, Item, ItemRecords, Key, Model, Record, Reply, Request

Plan = Callable[[Item, ItemRecords], Iterable[Request]]
# An item's records so far, by its id.
Known = Callable[[str], ItemRecords]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def record_of(request: Request, outcome: Reply | Failure, started: str, seconds: float) -> Record:
    if isinstance(outcome, Failure):
        return Record(request, started, seconds, failure=outcome)
    if request.labels and outcome.tokens:
        outcome = replace(outcome, tokens=keep_label_alternatives(outcome.tokens, request.labels))
    return Record(request, started, seconds, reply=outcome)


class Runner:
    def __init__(
        self,
        model: Model,
        on_record: Callable[[Record], None],
        concurrency: int,
        meter: Meter | None = None,
        slots: asyncio.Semaphore | None = None,
    ) -> None:
        """Runners that share `slots` share the limit on calls in flight."""
        self._model = sampler(model)
        self._on_record = on_record
        self._concurrency = concurrency
        self._meter = meter or unmetered()
        self._slots = slots or asyncio.Semaphore(concurrency)
        # A call that failed is made again on resume, but not twice in one sitting.
        self._failed: set[Identity] = set()
        self._stop: Exception | None = None

    async def collect(self, plan: Plan, items: Sequence[Item], known: Known) -> None:
        """`known` gives an item's records from before. New ones go to `on_record`."""
        queue = iter(items)
        workers = min(self._concurrency, len(items))
        await together([self._work(plan, queue, known) for _ in range(workers)])
        # Raised only now, so that the replies in flight, already paid for, are kept.
        if self._stop:
            raise self._stop

    async def _work(self, plan: Plan, queue: Iterator[Item], known: Known) -> None:
        for item in queue:
            records = dict(known(item.id))
            while not self._stop and (
                requests := [r for r in plan(item, records) if self._is_due(r, records)]
            ):
                await self._ask(requests, records)
            if self._stop:
                return

    def _is_due(self, request: Request, records: ItemRecords) -> bool:
        record = records.get(request.key)
        if record is None:
            return True
        return not record.reply and request.identity not in self._failed

    async def _ask(self, requests: Sequence[Request], records: dict[Key, Record]) -> None:
        await together([self._call(samples, records) for samples in self._by_call(requests)])

    def _by_call(self, requests: Sequence[Request]) -> Iterator[Sequence[Request]]:
        """Samples of one prompt share a call where they can, so the prompt is paid for once."""
        for _, alike in groupby(requests, _what_is_asked):
            samples = list(alike)
            first = samples[0]
            meter = self._meter
            widest = self._model.widest(first) if first.decoding.temperature else 1
            width = min(len(samples), widest)
            while width > 1 and not meter.budget.covers(meter.claim(first, width)):
                width -= 1
            yield from (samples[start : start + width] for start in range(0, len(samples), width))

    async def _call(self, samples: Sequence[Request], records: dict[Key, Record]) -> None:
        async with self._slots:
            if self._stop:
                return
            started = now()
            clock = time.monotonic()
            try:
                outcomes = await self._model.draw(samples, self._meter)
            except VoirdireError as error:
                self._stop = self._stop or error
                return
        seconds = round(time.monotonic() - clock, 3)
        for request, outcome in zip(samples, outcomes, strict=False):
            if isinstance(outcome, Failure):
                self._failed.add(request.identity)
            records[request.key] = record_of(request, outcome, started, seconds)
            try:
                self._on_record(records[request.key])
            except OSError as error:  # A full disk: no further call may be paid for.
                self._stop = error
                raise
        if left := samples[len(outcomes) :]:
            await self._ask(left, records)


def _what_is_asked(request: Request) -> tuple[object, ...]:
    shape = request.decoding, request.response_format, request.tools
    return request.key.condition, request.helper, request.messages, shape


async def together(jobs: Sequence[Coroutine[object, object, None]]) -> None:
    """The first error cancels the rest, and is raised as itself."""
    if len(jobs) == 1:
        return await jobs[0]
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
