"""The one loop that makes calls: ask the plan what an item needs, until it needs nothing."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from voirdire.errors import ProviderError, VoirdireError
from voirdire.judge.parsing.logprobs import keep_label_alternatives
from voirdire.judge.types import Item, ItemRecords, Key, Model, Record, Reply, Request

Plan = Callable[[Item, ItemRecords], Iterable[Request]]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Runner:
    def __init__(
        self,
        model: Model,
        on_record: Callable[[Record], None],
        concurrency: int,
        max_calls: int | None = None,
    ) -> None:
        self._model, self._on_record = model, on_record
        self._concurrency, self._max_calls = concurrency, max_calls
        self._slots = asyncio.Semaphore(concurrency)
        # A call that failed is made again on resume, but not twice in one sitting.
        self._failed: set[tuple[str, str, Key]] = set()
        self._stop: VoirdireError | None = None
        self.calls = 0

    async def collect(
        self, plan: Plan, items: Sequence[Item], known: Callable[[str], ItemRecords]
    ) -> None:
        """`known` gives an item's records from before. New ones go to `on_record`."""
        queue = iter(items)
        workers = min(self._concurrency, len(items))
        await _together(self._work(plan, queue, known) for _ in range(workers))
        # Raised only now, so that the replies in flight, already paid for, are kept.
        if self._stop:
            raise self._stop

    async def _work(
        self, plan: Plan, queue: Iterator[Item], known: Callable[[str], ItemRecords]
    ) -> None:
        for item in queue:
            records = dict(known(item.id))
            while not self._stop and (
                requests := [r for r in plan(item, records) if self._is_due(r, records)]
            ):
                await _together(self._call(request, records) for request in requests)
            if self._stop:
                return

    def _is_due(self, request: Request, records: ItemRecords) -> bool:
        record = records.get(request.key)
        if record is None:
            return True
        return not record.reply and (request.survey, request.item, request.key) not in self._failed

    async def _call(self, request: Request, records: dict[Key, Record]) -> None:
        async with self._slots:
            if self.calls == self._max_calls:
                self._stop = self._stop or ProviderError(f"Reached `--max-calls {self.calls}`.")
            if self._stop:
                return
            self.calls += 1
            started, clock = now(), time.monotonic()
            try:
                outcome = await self._model.complete(request)
            except VoirdireError as error:
                self._stop = self._stop or error
                return
        seconds = round(time.monotonic() - clock, 3)
        if isinstance(outcome, Reply):
            if request.labels and outcome.tokens:
                tokens = keep_label_alternatives(outcome.tokens, request.labels)
                outcome = replace(outcome, tokens=tokens)
            record = Record(request, started, seconds, reply=outcome)
        else:
            self._failed.add((request.survey, request.item, request.key))
            record = Record(request, started, seconds, failure=outcome)
        self._on_record(record)
        records[request.key] = record


async def _together(jobs: Iterable[Coroutine[object, object, None]]) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
