"""What every hosted route needs around its transport: retries, pace, budget and fatal errors."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from voirdire.client.budget import CapError, Meter
from voirdire.client.prices import likely_prompt_tokens
from voirdire.client.providers.context import Context
from voirdire.client.providers.credentials import Secrets
from voirdire.client.providers.faults import LONGEST_RETRY_AFTER, CallError
from voirdire.client.providers.negotiation import REASONING_ROOM, Negotiation
from voirdire.client.providers.pace import Pacer, Rates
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
        negotiation: Negotiation,
        timeout: float,
        rates: Rates,
    ) -> None:
        self._transport, self._where, self._secrets = transport, where, secrets
        self._negotiation, self._sampling = negotiation, SampleWidth()
        self._timeout, self._rates, self._pace = timeout, rates, Pacer(rates)
        self._context = Context()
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
            replies, read = await retried(partial(self._attempt, request, count, meter), gives_up)
            cut = read and await self._context.cut(request, read, partial(self._counted, meter))
        except CallError as error:
            self._raise_if_outage(request, error)
            return [error.outcome()] * count
        except (InputError, ProviderError) as error:
            if not isinstance(error, CapError):
                self._fatal = error
            raise
        finally:
            self._negotiation.fitted.pop(request.seed, None)
        self._answers += 1
        self._failing.clear()
        if cut:
            return [cut] * count
        return [self._secrets.hide_in(reply) for reply in replies]

    async def _attempt(self, request: Request, count: int, meter: Meter) -> tuple[list[Reply], int]:
        """The replies, and how many tokens of the prompt the server says that it read."""
        negotiation, wasted = self._negotiation, list[Reply]()
        while True:
            body, replies = await self._negotiated(request, count, meter)
            if negotiation.in_doubt(replies):
                await self._see_the_end(request, meter)
                replies = negotiation.answered(body, replies)
            if not negotiation.outgrown(body, replies):
                read = replies[0].usage.prompt if replies[0].usage else 0
                return [also_paying_for(replies[0], wasted), *replies[1:]], read
            wasted += replies

    async def _see_the_end(self, request: Request, meter: Meter) -> None:
        """One long reply shows whether the template opens `<think>`. It is not kept."""
        self._negotiation.opens_thinking = False
        for limit in (REASONING_ROOM, REASONING_ROOM // 4):
            roomy = replace(request, decoding=replace(request.decoding, max_tokens=limit))
            with suppress(CallError, CapError):
                await self._negotiated(roomy, 1, meter)
                break
        self._negotiation.fitted.pop(request.seed, None)

    async def _counted(self, meter: Meter, request: Request) -> int | None:
        """An outage here must not clear a prompt, so only a refusal is passed over."""
        try:
            _, [reply] = await retried(
                partial(self._negotiated, request, 1, meter), lambda _, made: made >= ATTEMPTS
            )
        except CallError as error:
            if error.transient:
                raise
            return None
        return reply.usage.prompt if reply.usage else None

    async def _negotiated(
        self, request: Request, count: int, meter: Meter
    ) -> tuple[Json, list[Reply]]:
        """One call, in as many forms as it takes to find one that the endpoint accepts."""
        while True:
            body, made = self._negotiation.apply(request_body(request, count))
            try:
                replies = await self._metered(request, body, meter)
            except CallError as error:
                error.message = self._secrets.hide(error.message)
                self._reached |= error.sent and not error.unreachable
                if self._negotiation.learn(request, body, error):
                    continue
                error.raise_if_fatal(self._where, answered=bool(self._answers))
                raise
            self._reached = True
            replies = self._negotiation.answered(body, replies)
            return body, [replace(r, adaptations=made) if made else r for r in replies]

    async def _metered(self, request: Request, body: Json, meter: Meter) -> list[Reply]:
        """One request. Retries count against the caps like any other."""
        budget, claim = meter.budget, meter.claim(request, body.get("n", 1), token_limit(body))
        await budget.admit(claim)
        try:
            replies = await self._paced(request, body)
        except CallError as error:
            budget.settle(claim, error.sent, claim.cost * error.maybe_billed)
            raise
        except BaseException as error:
            # A call that was cancelled may run on at the server. Any other was never sent.
            budget.settle(claim, 0, claim.cost * isinstance(error, asyncio.CancelledError))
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
