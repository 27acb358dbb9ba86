"""The runner's loop, a round at a time: all that the items need now goes out together."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from voirdire.client.batches.journal import Job, Row, read_job
from voirdire.client.budget import Claim, Meter
from voirdire.client.providers.credentials import Secrets
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.wire import Json, read_replies, request_body, token_limit
from voirdire.client.runner import Known, Plan, Runner, record_of
from voirdire.client.store import RunFolder
from voirdire.errors import VoirdireError
from voirdire.types import (
    Failure,
    Identity,
    Item,
    ItemRecords,
    Record,
    Reply,
    Request,
    also_paying_for,
)

# How often a row that expired or failed at the server is sent, in one sitting.
ROUNDS_A_ROW = 3

# By row id: a chat completion, or why there is none.
Results = Mapping[str, Json | CallError]


@dataclass(frozen=True)
class RunContext:
    """What rounds need of the run that they serve."""

    folder: RunFolder
    on_record: Callable[[Record], None]
    say: Callable[[str], None]
    meter: Meter
    # The roles whose requests go in rounds, and the runner for all others.
    roles: Collection[str]
    live: Runner | None
    negotiation: Negotiation
    # Whether the vendor halves its price.
    discounted: bool


class Rounds(ABC):
    def __init__(self, run: RunContext, where: str, secrets: Secrets) -> None:
        self._run, self._where, self._secrets = run, where, secrets
        self._left_over = [read_job(path) for path in run.folder.pending]
        self._negotiation = run.negotiation
        for job in self._left_over:
            self._negotiation.resume(job.learned)
        self._attempts: Counter[Identity] = Counter()
        self._given_up: set[Identity] = set()
        # Replies that were cut off in their reasoning, and are being asked for again.
        self._wasted: defaultdict[Identity, list[Reply]] = defaultdict(list)
        self._answered = run.folder.has_replies

    async def collect(self, plan: Plan, items: Sequence[Item], known: Known) -> None:
        """As `Runner.collect`, but `known` must also show each record that has come since."""
        run = self._run

        def others(item: Item, records: ItemRecords) -> Iterator[Request]:
            return (request for request in plan(item, records) if request.helper not in run.roles)

        await self._catch_up()
        while True:
            if run.live:
                await run.live.collect(others, items, known)
            planned = (request for item in items for request in plan(item, known(item.id)))
            if not (due := [r for r in planned if r.helper in run.roles and self._is_due(r)]):
                return
            await self._send(due)

    @abstractmethod
    async def _catch_up(self) -> None:
        """Read the results of what an earlier sitting sent."""

    @abstractmethod
    async def _send(self, due: Sequence[Request]) -> None:
        """Send some or all of these, and `_take` their results."""

    def _stored(self, request: Request) -> Record | None:
        return self._run.folder.records[request.survey].get(request.item, {}).get(request.key)

    def _is_due(self, request: Request) -> bool:
        record = self._stored(request)
        return not (record and record.reply) and request.identity not in self._given_up

    def _row(self, request: Request) -> Row:
        body, adaptations = self._negotiation.apply(request_body(request))
        return Row(request, {k: v for k, v in body.items() if k != "messages"}, adaptations)

    def _claim(self, row: Row) -> Claim:
        limit = token_limit(row.parameters)
        return self._run.meter.claim(row.request, 1, limit, batched=self._run.discounted)

    def _take(
        self, job: Job, results: Results, claims: Mapping[str, Claim]
    ) -> VoirdireError | None:
        """Record the rows that have a result. Those worth another try are left due.

        Returns an error that ends the run, for the caller to raise once the job is struck off.
        """
        budget, fatal = self._run.meter.budget, None
        # Replies first: they are paid for, whatever an error among the rest may stop.
        rows = [row for row in job.rows if row.id in results]
        for row in sorted(rows, key=lambda row: isinstance(results[row.id], CallError)):
            outcome = self._read(row, results[row.id])
            if (claim := claims.get(row.id)) and isinstance(outcome, CallError):
                budget.settle(claim, 1, claim.cost * outcome.maybe_billed)
            elif claim and isinstance(outcome, Reply):
                budget.settle_outcomes(claim, [outcome])
            try:
                self._decide(row, outcome, job.started)
            except VoirdireError as error:
                fatal = fatal or error
        return fatal

    def _read(self, row: Row, result: Json | CallError) -> Reply | CallError:
        try:
            if isinstance(result, CallError):
                raise result
            reply = self._secrets.hide_in(read_replies(result, row.request)[0])
        except CallError as error:
            return replace(error, message=self._secrets.hide(error.message))
        usage = reply.usage and replace(reply.usage, batched=self._run.discounted)
        return replace(reply, usage=usage, adaptations=row.adaptations)

    def _decide(self, row: Row, outcome: Reply | CallError, started: str) -> None:
        request, negotiation = row.request, self._negotiation
        if not self._is_due(request):
            return  # A crash came between storing the replies and striking off the batch.
        if isinstance(outcome, Reply):
            self._answered = True
            [outcome] = negotiation.answered(row.parameters, [outcome])
            if negotiation.outgrown(row.parameters, [outcome]):
                self._wasted[request.identity].append(outcome)
            else:
                wasted = self._wasted.pop(request.identity, ())
                self._keep(request, also_paying_for(outcome, wasted), started)
            return
        if not negotiation.learn(request, row.body, outcome):
            outcome.raise_if_fatal(self._where, answered=self._answered)
            self._attempts[request.identity] += 1
            if not outcome.transient or self._attempts[request.identity] >= ROUNDS_A_ROW:
                self._keep(request, outcome.outcome(), started)

    def _keep(self, request: Request, outcome: Reply | Failure, started: str) -> None:
        self._negotiation.fitted.pop(request.seed, None)
        if isinstance(outcome, Failure):
            self._given_up.add(request.identity)
        self._run.on_record(record_of(request, outcome, started, 0))
