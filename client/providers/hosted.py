"""What every hosted route needs around its transport: retries, pace, budget and fatal errors."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from voirdire.client.budget import CapError, Meter
from voirdire.client.prices import likely_prompt_tokens
from voirdire.client.providers.credentials import Secrets
from voirdire.client.providers.faults import LONGEST_RETRY_AFTER, CallError
from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.pace import Pace, Rates
from voirdire.client.providers.retrying import ATTEMPTS, FEW_ATTEMPTS, PATIENT_ATTEMPTS, retried
from voirdire.client.providers.sampling import SampleWidth
from voirdire.client.providers.wire import Json, Transport, read_replies, request_body, token_limit
from voirdire.client.routing import Sampler
from voirdire.errors import InputError, ProviderError
from voirdire.types import Failure, Reply, Request, also_paying_for, total_usage

# This many calls in a row, each out of attempts, are an outage, unless all are about one item.
OUTAGE = 8
Outcomes = Sequence[Reply | Failure]


class HostedModel(Sampler):
    def __init__(
        self,
        transport: Transport,
        where: str,
        secrets: Secrets,
        required: Collection[str],
        timeout: float,
        rates: Rates,
    ) -> None:
        self._transport, self._where, self._secrets = transport, where, secrets
        self._negotiation, self._sampling = Negotiation(frozenset(required)), SampleWidth()
        self._timeout, self._rates, self._pace = timeout, rates, Pace(rates)
        self._alone = asyncio.Lock()
        self._tried = self._reached = False
        self._answers = 0
        self._fatal: InputError | ProviderError | None = None
        self._failing: list[str] = []

    def widest(self, request: Request) -> int:
        return self._sampling.widest

    async def draw(self, requests: Sequence[Request], meter: Meter) -> Outcomes:
        if self._is_trial(requests):
            # What is untried goes alone, so a wrong key, model name or `n` costs one request.
            async with self._alone:
                if self._is_trial(requests):
                    outcomes = await self._try(requests[0], self._count(requests), meter)
                    self._tried = True
                    return outcomes
        return await self._complete(requests[0], self._count(requests), meter)

    async def close(self) -> None:
        await self._transport.close()

    def _count(self, requests: Sequence[Request]) -> int:
        return min(len(requests), self._sampling.widest)

    def _is_trial(self, requests: Sequence[Request]) -> bool:
        return not self._tried or self._count(requests) > self._sampling.proven

    async def _try(self, request: Request, count: int, meter: Meter) -> Outcomes:
        outcomes = await self._complete(request, count, meter)
        replies = [outcome for outcome in outcomes if isinstance(outcome, Reply)]
        if count == 1 or (replies and all(reply.finish == "refused" for reply in replies)):
            return outcomes
        if replies:
            return self._sampling.accept(count, replies)
        # No two servers word the refusal of `n` alike, so the same call without it decides.
        [alone] = await self._complete(request, 1, meter)
        return self._sampling.refused(count, alone) if isinstance(alone, Reply) else [alone]

    async def _complete(self, request: Request, count: int, meter: Meter) -> Outcomes:
        answers = self._answers

        def gives_up(error: CallError, attempts: int) -> bool:
            nonlocal answers
            others_answered, answers = self._answers > answers, self._answers
            if error.status == 429 or others_answered:
                return attempts >= PATIENT_ATTEMPTS
            return attempts >= (ATTEMPTS if self._reached else FEW_ATTEMPTS)

        try:
            replies = await retried(partial(self._attempt, request, count, meter), gives_up)
        except CallError as error:
            self._raise_if_outage(request, error)
            return [error.outcome()] * count
        except (InputError, ProviderError) as error:
            if not isinstance(error, CapError):
                self._fatal = error
            raise
        self._answers += 1
        self._failing.clear()
        return [self._secrets.hide_in(reply) for reply in replies]

    async def _attempt(self, request: Request, count: int, meter: Meter) -> list[Reply]:
        """One attempt, in as many forms as it takes to find one that the endpoint accepts."""
        wasted: list[Reply] = []
        while True:
            body, adaptations = self._negotiation.apply(request_body(request, count))
            try:
                replies = await self._metered(request, body, meter)
            except CallError as error:
                error.message = self._secrets.hide(error.message)
                self._reached |= error.sent and not error.unreachable
                error.raise_if_fatal(self._where, answered=bool(self._answers))
                if self._negotiation.learn(request, body, error):
                    continue
                raise
            self._reached = True
            if self._negotiation.outgrown(body, replies):
                wasted += replies
                continue
            replies[0] = also_paying_for(replies[0], wasted)
            return [replace(r, adaptations=adaptations) if adaptations else r for r in replies]

    async def _metered(self, request: Request, body: Json, meter: Meter) -> list[Reply]:
        """One request. Retries count against the caps like any other."""
        budget, claim = meter.budget, meter.claim(request, body.get("n", 1), token_limit(body))
        await budget.admit(claim)
        try:
            replies = await self._paced(request, body)
        except CallError as error:
            budget.settle(claim, error.sent, claim.cost * error.maybe_billed)
            raise
        except BaseException:
            budget.settle(claim, 0, 0)  # It was never sent, or the whole command is ending.
            raise
        budget.settle_outcomes(claim, replies)
        return replies

    async def _paced(self, request: Request, body: Json) -> list[Reply]:
        count, pace = body.get("n", 1), self._pace
        most = self._rates.tokens and likely_prompt_tokens(request) + count * token_limit(body)
        turn = await pace.enter(most or 0)
        try:
            if self._fatal:
                raise self._fatal
            async with asyncio.timeout(self._timeout):
                replies = read_replies(await self._transport.send(body), request)[:count]
            usage = total_usage(replies)
            pace.answered(turn, usage.prompt + usage.completion if usage else 0)
            return replies
        except TimeoutError:
            # A server that works through a queue shows its overload only in this way.
            pace.pushed_back(turn, 0)
            raise CallError(f"No reply within {self._timeout:g} seconds.") from None
        except CallError as error:
            # A longer wait ends the run, and must not hold up the calls that are to hear of it.
            if error.overloaded and error.retry_after <= LONGEST_RETRY_AFTER:
                pace.pushed_back(turn, error.retry_after)
            raise
        finally:
            pace.leave()

    def _raise_if_outage(self, request: Request, error: CallError) -> None:
        if not error.transient:
            return
        self._failing.append(request.item)
        if not self._reached:
            self._fatal = ProviderError(f"Cannot reach {self._where}: {error.quoted}")
        elif len(self._failing) >= OUTAGE and len(set(self._failing)) > 1:
            self._fatal = ProviderError(f"{self._where} keeps failing: {error.quoted}")
        if self._fatal:
            raise self._fatal
