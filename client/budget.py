"""Hard caps on calls and dollars. A call holds the most that it could cost until it has ended."""

import asyncio
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass

from voirdire.client.prices import Price, Prices
from voirdire.errors import ProviderError
from voirdire.types import Failure, Reply, Request, Usage

# Dollars that a command may plan to spend without asking.
FREE_TO_SPEND = 5.0
# An estimate can be several times too low for a model that reasons, so spending is watched too.
MOST_UNASKED = 2 * FREE_TO_SPEND
# A chat template adds its own tokens to each turn, and instructions to each schema.
_TURN_TOKENS, _SCHEMA_TOKENS = 32, 1000


class CapError(ProviderError):
    """No further call fits under a cap."""


@dataclass(frozen=True, slots=True)
class Claim:
    calls: int
    # The most that they can cost.
    cost: float = 0.0
    price: Price | None = None


class Budget:
    """What one command may spend. All of its runs share one."""

    def __init__(self, max_calls: int | None = None, max_cost: float | None = None) -> None:
        self.max_calls, self.max_cost = max_calls, max_cost
        self.calls, self.spent = 0, 0.0
        # The part of `spent` that is for batches which a later sitting will read.
        self.deferred = 0.0
        # None until the estimate has been weighed; then whether the user agreed to spend.
        self.agreed: bool | None = None
        self._held_calls, self._held_cost = 0, 0.0
        # A gateway may add a hidden prompt, and so bill more than any bound allowed for.
        self._excess = 0.0
        self._waiting: list[asyncio.Future[None]] = []

    @property
    def limit(self) -> float:
        """In dollars: the user's, or the default one where nobody agreed to spend."""
        return self.max_cost or (MOST_UNASKED if self.agreed is False else math.inf)

    @property
    def charged(self) -> float:
        return self.spent - self.deferred

    def beyond(self, recorded: float) -> float:
        """What may have been billed apart from this much, which records show."""
        return max(0.0, round(self.charged - recorded, 9))

    def covers(self, claim: Claim) -> bool:
        """Whether the claim would fit if nothing had been spent."""
        return claim.calls <= (self.max_calls or math.inf) and claim.cost <= self.limit

    def refusal(self, claim: Claim) -> CapError | None:
        if self.max_calls and self.calls + self._held_calls + claim.calls > self.max_calls:
            return CapError(f"Reached `--max-calls {self.max_calls}`.")
        held = self._held_cost + claim.cost + self._excess * (self._held_calls + claim.calls)
        if self.spent + held <= self.limit:
            return None
        state = (
            f"up to ${self.spent:.4f} may have been billed, and the next call could cost "
            f"${claim.cost + self._excess:.4f}"
        )
        if self.max_cost:
            return CapError(
                f"Reached `--max-cost {self.max_cost:g}`: {state}. A lower `--max-tokens` lets "
                "more calls fit."
            )
        return CapError(
            f"The run could pass ${MOST_UNASKED:g}, far more than its estimate: {state}. "
            "Pass `--yes` or `--max-cost` to go on."
        )

    def hold(self, claim: Claim) -> None:
        self._held_calls += claim.calls
        self._held_cost += claim.cost

    async def admit(self, claim: Claim) -> None:
        """Calls in flight mostly cost less than they hold, so this waits before it refuses."""
        while error := self.refusal(claim):
            if not self._held_calls:
                raise error
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]
        self.hold(claim)

    def settle(self, claim: Claim, calls: int, cost: float) -> None:
        self._held_calls -= claim.calls
        self._held_cost = self._held_cost - claim.cost if self._held_calls else 0.0
        self.calls += calls
        self.spent += cost
        self._excess = max(self._excess, cost - claim.cost)
        while self._waiting:
            if not (waiting := self._waiting.pop(0)).done():
                waiting.set_result(None)

    def settle_outcomes(self, claim: Claim, outcomes: Iterable[Reply | Failure]) -> None:
        """A reply that does not say what it used is charged the most that it could have."""
        ended = list(outcomes)
        usages = [outcome.usage for outcome in ended if isinstance(outcome, Reply)]
        known = [claim.price.of(usage) for usage in usages if usage and claim.price]
        self.settle(claim, len(ended), sum(known) if len(known) == len(usages) else claim.cost)


@dataclass(frozen=True)
class Meter:
    """A budget, with the prices of one run's models."""

    budget: Budget
    prices: Prices

    def claim(
        self, request: Request, samples: int = 1, limit: int = 0, *, batched: bool = False
    ) -> Claim:
        """`limit` is the limit on tokens that is sent, where it is not the request's own."""
        price = self.prices.get(request.helper)
        if not price:
            return Claim(samples, 0.0, price)
        written = samples * (limit or request.decoding.max_tokens)
        prompt = _most_prompt_tokens(request)
        most = Usage(prompt, written, batched=batched, cache_writes=prompt)
        return Claim(samples, price.of(most), price)


def unmetered() -> Meter:
    return Meter(Budget(), {})


def _most_prompt_tokens(request: Request) -> int:
    """No tokenizer makes more than one token of a byte."""
    texts = [message.content + message.carried for message in request.messages]
    texts += [part for message in request.messages for call in message.tool_calls for part in call]
    schemas = [json.dumps(s) for s in (request.tools, request.response_format) if s]
    added = _TURN_TOKENS * (len(request.messages) + 1) + _SCHEMA_TOKENS * len(schemas)
    return added + sum(len(text.encode(errors="replace")) for text in (*texts, *schemas))
