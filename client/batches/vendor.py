"""Rounds through a vendor's batch API.

Creating a batch has no idempotency key. So when it is unknown whether one arrived, the vendor's
list of batches is searched before anything is sent again.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from voirdire.client.batches.journal import Job, Row
from voirdire.client.batches.openai_api import OpenAIBatches
from voirdire.client.batches.rounds import Rounds, RunContext
from voirdire.client.batches.service import Ended, Service
from voirdire.client.budget import CapError, Claim
from voirdire.client.connect import find_key, where
from voirdire.client.extras import read_headers
from voirdire.client.providers.credentials import Secrets, read_key
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.openai_sdk import Http
from voirdire.client.providers.retrying import FEW_ATTEMPTS, PATIENT_ATTEMPTS, retried
from voirdire.client.providers.wire import Json, request_body
from voirdire.client.routing import sampler
from voirdire.client.runner import now
from voirdire.client.settings import Endpoint
from voirdire.errors import ProviderError
from voirdire.types import Model, Reply, Request, Target
from voirdire.wording import quoted

FIRST_POLL = 0.5
LONGEST_POLL = 60.0
# Long enough to move a file of the largest size that a vendor takes.
_TIMEOUT = 1800
# Near a cap on cost, rounds get ever smaller, and each may take a day.
_MOST_ROUNDS_LEFT = 20

T = TypeVar("T")


def open_batches(run: RunContext, target: Target, end: Endpoint, live: Model) -> "VendorRounds":
    """`live` is the same model, called directly. It shares the run's negotiation."""
    name = target.name if target.route == "server" else target.name.partition("/")[2]
    key = find_key(target, end.api_key_env)
    headers = read_headers(end.extra_header)
    service: Service
    if target.route == "litellm":
        from voirdire.client.batches.anthropic_api import AnthropicBatches

        key = key or read_key("ANTHROPIC_API_KEY")
        service = AnthropicBatches(name, key, headers, run.negotiation.extras)
    else:
        service = OpenAIBatches(name, Http(end.base_url, key, headers))
    secrets = Secrets(key, end.base_url, headers.values())
    return VendorRounds(run, service, where(target), secrets, live)


class VendorRounds(Rounds):
    def __init__(
        self, run: RunContext, service: Service, where: str, secrets: Secrets, live: Model
    ) -> None:
        super().__init__(run, where, secrets)
        self._live = sampler(live)
        self._tried: set[frozenset[str]] = set()
        self._trying = asyncio.Lock()
        self._service, self._most_rows = service, service.most_rows
        self._reached = False
        self._catching_up = asyncio.Lock()

    async def close(self) -> None:
        await self._service.http.close()
        await self._live.close()

    async def _catch_up(self) -> None:
        async with self._catching_up:
            while self._left_over:
                job = self._left_over[0]
                job.id = job.id or await self._find(job)
                if job.id:
                    with self._holding(job) as claims:
                        for row in job.rows:
                            claims[row.id] = self._claim(row)
                            self._run.meter.budget.hold(claims[row.id])
                        await self._see_through(job, claims)
                job.finish(self._run.folder)
                self._left_over.pop(0)

    async def _try_live(self, due: Sequence[Request]) -> None:
        """A refusal costs a day in a batch, so one request of each form goes directly first."""
        async with self._trying:
            for request in due:
                form = frozenset({*request_body(request), str(request.decoding.max_tokens)})
                if form not in self._tried:
                    self._tried.add(form)
                    started = now()
                    [outcome] = await self._live.draw([request], self._run.meter)
                    if isinstance(outcome, Reply):
                        self._answered = True
                        self._keep(request, outcome, started)

    async def _send(self, due: Sequence[Request]) -> None:
        await self._try_live(due)
        job, lines = Job([], self._negotiation), list[Json]()
        budget, size = self._run.meter.budget, 0
        with self._holding(job) as claims:
            for request in due[: self._most_rows]:
                if not (written := self._written(request)):
                    continue
                row, line = written
                if lines and line.get("url") != lines[0].get("url"):
                    continue  # A batch is for one endpoint.
                claim, size = self._claim(row), size + len(json.dumps(line)) + 2
                if not claims:
                    await budget.admit(claim)
                elif refusal := budget.refusal(claim):
                    self._stop_if_dwindling(refusal, len(claims), len(due), claim)
                    self._run.say(
                        f"Only {len(claims):,} of {len(due):,} calls are sure to fit under the "
                        "limit on spending, so this takes more rounds. `--max-cost` sets it."
                    )
                    break
                elif size > self._service.most_bytes:
                    break
                else:
                    budget.hold(claim)
                claims[row.id] = claim
                job.rows.append(row)
                lines.append(line)
            if job.rows:
                await self._submit(job, lines)
                await self._see_through(job, claims)

    @contextmanager
    def _holding(self, job: Job) -> Iterator[dict[str, Claim]]:
        """The job's claims on the budget, by row."""
        claims: dict[str, Claim] = {}
        try:
            yield claims
        finally:
            # What is still held was never run, or is left to the next sitting.
            sent = job.path(self._run.folder).exists()
            for claim in claims.values():
                self._run.meter.budget.settle(claim, sent, claim.cost * sent)
                self._run.meter.budget.deferred += claim.cost * sent

    def _stop_if_dwindling(self, refusal: CapError, fit: int, due: int, claim: Claim) -> None:
        budget = self._run.meter.budget
        half_spent = budget.spent * 2 > budget.limit
        if claim.cost and half_spent and fit * _MOST_ROUNDS_LEFT < due:
            raise refusal

    def _written(self, request: Request) -> tuple[Row, Json] | None:
        """None if the vendor's format has no way to say it."""
        while self._is_due(request):
            row = self._row(request)
            try:
                return row, self._service.line(row)
            except CallError as error:
                self._decide(row, error, now())
        return None

    async def _submit(self, job: Job, lines: Sequence[Json]) -> None:
        unsure = False

        async def attempt() -> str:
            nonlocal unsure
            if unsure and (found := await self._find(job)):
                return found
            unsure = True
            try:
                return await _checked(partial(self._service.submit, job, lines))
            except CallError as error:
                unsure = error.sent and not 400 <= (error.status or 0) < 500
                raise

        job.store(self._run.folder)
        try:
            job.id = await self._patiently(attempt, "did not take the batch")
        finally:
            if not (job.id or unsure):
                job.finish(self._run.folder)

    async def _find(self, job: Job) -> str | None:
        search = partial(_checked, partial(self._service.candidates, job))
        trouble = (
            f"cannot say whether it has a batch of {job.started}. If it has none, delete "
            f"`{job.path(self._run.folder)}`"
        )
        for batch in await self._patiently(search, trouble):
            ended = await self._wait(batch, job)
            if ended.problem or any(row.id in ended.results for row in job.rows):
                return batch
        return None

    async def _see_through(self, job: Job, claims: dict[str, Claim]) -> None:
        """Each claim is taken out of `claims` as it is settled."""
        assert job.id
        folder = self._run.folder
        job.store(folder)
        self._run.say(
            f"Waiting for batch {quoted(job.id)} ({len(job.rows):,} in it), which may take a day. "
            f"If you stop, `--out {folder.path}` picks it up again."
        )
        ended = await self._wait(job.id, job)
        missing = CallError("The batch ended with no result for this request.")
        results = dict(ended.results)
        if not ended.problem:
            results = {row.id: results.get(row.id, missing) for row in job.rows}
        taken = {key: claims.pop(key) for key in results if key in claims}
        while claims:
            self._run.meter.budget.settle(claims.popitem()[1], 0, 0)
        fatal = self._take(job, results, taken)
        job.finish(folder)
        if fatal:
            raise fatal
        # OpenAI limits the tokens that may wait in its queue, by account and model.
        if "token_limit_exceeded" in ended.problem and len(job.rows) > 1:
            self._most_rows = min(self._most_rows, len(job.rows) // 2)
        elif ended.problem:
            problem = CallError(self._secrets.hide(ended.problem), 400)
            problem.raise_if_fatal(self._where, answered=self._answered)
            raise ProviderError(f"Batch {quoted(job.id)} did not finish: {problem.quoted}")

    async def _wait(self, batch: str, job: Job) -> Ended:
        ask, pause = partial(_checked, partial(self._service.ended, batch, job)), FIRST_POLL
        trouble = (
            f"does not report on batch {quoted(batch)}. If that is gone, delete "
            f"`{job.path(self._run.folder)}`"
        )
        while not (ended := await self._patiently(ask, trouble)):
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, LONGEST_POLL)
        return ended

    async def _patiently(self, call: Callable[[], Awaitable[T]], trouble: str) -> T:
        async def attempt() -> T:
            try:
                return await call()
            except CallError as error:
                error.message = self._secrets.hide(error.message)
                error.raise_if_fatal(self._where, answered=True)
                raise

        def gives_up(error: CallError, attempts: int) -> bool:
            lost = error.status == 404 or (error.unreachable and not self._reached)
            return attempts >= (FEW_ATTEMPTS if lost else PATIENT_ATTEMPTS)

        try:
            result = await retried(attempt, gives_up)
        except CallError as error:
            raise ProviderError(f"{self._where} {trouble}. It said: {error.quoted}") from None
        self._reached = True
        return result


async def _checked(call: Callable[[], Awaitable[T]]) -> T:
    try:
        async with asyncio.timeout(_TIMEOUT):
            return await call()
    except TimeoutError:
        raise CallError(f"No reply within {_TIMEOUT} seconds.") from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CallError(f"The response is not what a batch API sends: {error!r}") from None
