"""What a command expects to spend, and whether it may."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from voirdire.client.budget import FREE_TO_SPEND, Budget
from voirdire.client.callees import Callees
from voirdire.client.prices import is_vendor, likely_prompt_tokens
from voirdire.errors import InputError
from voirdire.types import SUBJECT, Callee, Request, Usage
from voirdire.wording import counted, dollars, quoted

# A pilot may find that harder items are needed. `--yes` agrees to this many times the quote.
MOST_RISE = 3


@dataclass(frozen=True)
class Quote:
    """An estimate. Quotes add up."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Of the calls whose price is known.
    known_cost: float = 0.0
    # The models with no known price, and whether a vendor bills for any of them.
    unpriced: tuple[str, ...] = ()
    billed_unpriced: bool = False
    # Further calls that may be needed to check the server. Most runs make none.
    checks: int = field(default=0, compare=False)

    @property
    def max_calls(self) -> int:
        """The lowest cap that cuts no run, retries apart."""
        return self.calls + self.checks

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.known_cost

    @property
    def weight(self) -> float:
        """For ratios of bills: dollars, or tokens where a vendor's price is unknown."""
        tokens = self.prompt_tokens + self.completion_tokens
        return tokens if self.billed_unpriced else self.known_cost

    @property
    def allowance(self) -> float:
        """The weight to which harder items may raise it on `--yes` alone."""
        return max(MOST_RISE * self.weight, FREE_TO_SPEND)

    def __add__(self, other: "Quote") -> "Quote":
        return Quote(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.known_cost + other.known_cost,
            tuple(dict.fromkeys(self.unpriced + other.unpriced)),
            self.billed_unpriced or other.billed_unpriced,
            self.checks + other.checks,
        )

    @property
    def price(self) -> str:
        """The cost in words."""
        known = f"about {dollars(self.known_cost)}".replace("about under", "under")
        if not self.unpriced:
            return known if self.known_cost else dollars(0)
        return f"{known} and a part of unknown cost" if self.known_cost else dollars(None)


class Tally:
    """Calls and tokens by role, since each model has its own price."""

    def __init__(self) -> None:
        self._sums: Counter[tuple[Callee, str]] = Counter()
        self._further_samples = 0

    def add(self, request: Request, reply: int, follow_ups: int = 0, times: int = 1) -> None:
        """`reply` is in tokens. A follow-up repeats the prompt and reply, and gets a word back."""
        prompt, role = likely_prompt_tokens(request), request.helper
        self._sums[role, "calls"] += times * (1 + follow_ups)
        self._sums[role, "in"] += times * (prompt + follow_ups * (prompt + reply + 30))
        self._sums[role, "out"] += times * (reply + 3 * follow_ups)
        if request.decoding.temperature:
            self._further_samples = max(self._further_samples, request.key.repeat)

    def quote(self, callees: Callees) -> Quote:
        quotes = []
        for role, target in callees.targets.items():
            calls, prompt, written = (self._sums[role, part] for part in ("calls", "in", "out"))
            if price := callees.prices[role]:
                cost = price.of(Usage(prompt, written, batched=role in callees.discounted))
                quotes.append(Quote(calls, prompt, written, cost))
            elif calls:
                quotes.append(Quote(calls, prompt, written, 0, (target.name,), is_vendor(target)))
        return total(quotes)

    def at_most(self, callees: Callees) -> Quote:
        """With room for the calls that check a server, for `Quote.max_calls`.

        They find what it refuses, whether its samples differ, and whether it cuts a long prompt.
        The last takes two calls at the longest prompt so far, which grows rarer as a run goes on.
        """
        hosted = (role for role in callees.targets if callees.is_hosted(role))
        planned = (calls for role in hosted if (calls := self._sums[role, "calls"]))
        checks = sum(2 * calls.bit_length() + self._further_samples for calls in planned)
        return self.quote(callees) + Quote(checks=checks)


def total(quotes: Iterable[Quote]) -> Quote:
    return sum(quotes, Quote())


def check_caps(everyone: Sequence[Callees], budget: Budget) -> None:
    for callees in everyone:
        for role, target in callees.targets.items():
            if budget.max_cost and callees.prices[role] is None:
                price = "Give it with `--price IN,OUT` (dollars a million tokens), or use"
                raise InputError(
                    f"`--max-cost` cannot be enforced: the price of {quoted(target.name)} is "
                    f"unknown. {price if role == SUBJECT else 'Use'} `--max-calls`."
                )
        if callees.settings.by_file and len(everyone) > 1:
            raise InputError("`--export-batch` is for one model at a time. Audit each by itself.")


def clear(
    quote: Quote, everyone: Sequence[Callees], budget: Budget, consents: Callable[[Quote], bool]
) -> None:
    """Settle, once for the whole command, that it may spend. `consents` asks the user."""
    if budget.agreed is not None:
        return
    check_caps(everyone, budget)
    agreed = bool(budget.max_calls or budget.max_cost) or all(c.settings.yes for c in everyone)
    dear = quote.billed_unpriced or quote.known_cost > FREE_TO_SPEND
    if dear and not agreed and not consents(quote):
        cost = "at an unknown price" if quote.billed_unpriced else f"for {quote.price}"
        other = ", or give `--price IN,OUT`" if quote.unpriced else " or `--max-cost`"
        raise InputError(
            f"This would make {counted(quote.calls, 'call')} {cost}. Pass `--yes` (`yes=True` "
            f"in Python) to go ahead, or cap it with `--max-calls`{other}."
        )
    budget.agreed = agreed or dear
