"""What calls cost, from the price list that ships with litellm."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from voirdire.types import SUBJECT, Callee, Record, Request, Target, Usage


class Price(NamedTuple):
    """US dollars a million tokens."""

    prompt: float
    completion: float
    cached: float
    # 0 where none is listed.
    cache_write: float = 0.0

    def of(self, usage: Usage) -> float:
        fresh = (usage.prompt - usage.cached - usage.cache_writes) * self.prompt
        writes = usage.cache_writes * max(self.cache_write or 1.25 * self.prompt, self.prompt)
        cached = usage.cached * self.cached
        full = (fresh + writes + cached + usage.completion * self.completion) / 1e6
        return full / 2 if usage.batched else full


class CostRange(NamedTuple):
    """What stored replies say that they cost, and the most that may have been billed."""

    least: float
    most: float


def likely_prompt_tokens(request: Request) -> int:
    """About four bytes make a token, in English and in Korean alike."""
    return sum(len(turn.content.encode(errors="replace")) // 4 + 4 for turn in request.messages)


def find_price(target: Target) -> Price | None:
    """None means unknown, which is not free."""
    if target.route == "embedded":
        return Price(0, 0, 0)
    entry = listing(target)
    prompt, completion = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
    if prompt is None or completion is None:
        return None
    cached = entry.get("cache_read_input_token_cost") or prompt
    write = entry.get("cache_creation_input_token_cost") or 0
    return Price(*(round(1e6 * each, 9) for each in (prompt, completion, cached, write)))


def listing(target: Target) -> Mapping[str, Any]:
    """A vendor's model in the price list. Empty if it is not there."""
    if target.route not in ("openai", "litellm"):
        return {}
    provider, _, name = target.name.partition("/")
    entries = (_price_list().get(key, {}) for key in (target.name, name))
    return next((e for e in entries if e.get("litellm_provider", "").startswith(provider)), {})


@cache
def _price_list() -> Any:
    from importlib.metadata import distribution

    # Read as a file: importing litellm takes seconds.
    path = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    return json.loads(Path(str(path)).read_bytes())


def is_vendor(target: Target) -> bool:
    """Whether somebody will send a bill, even if the price is unknown."""
    own = ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")
    return target.route in ("openai", "litellm") and target.name.partition("/")[0] not in own


Prices = Mapping[Callee, Price | None]


def known_cost(prices: Prices, records: Iterable[Record]) -> float:
    billed = ((prices.get(r.request.helper), r.reply.usage) for r in records if r.reply)
    return sum(price.of(usage) for price, usage in billed if price and usage)


def cost_range(prices: Prices, records: Collection[Record], unrecorded: float) -> CostRange | None:
    """`unrecorded` is what was charged beyond the records. None if a price is unknown."""
    priced = prices[SUBJECT] and all(prices[record.request.helper] for record in records)
    if not priced or (not unrecorded and total_cost(prices, records) is None):
        return None
    least = known_cost(prices, records)
    return CostRange(least, least + unrecorded)


def total_range(ranges: Iterable[CostRange | None]) -> CostRange | None:
    least = most = 0.0
    for one in ranges:
        if one is None:
            return None
        least += one.least
        most += one.most
    return CostRange(least, most)


def sum_costs(costs: Iterable[float | None]) -> float | None:
    """Unknown if any is."""
    each = list(costs)
    return None if None in each else sum((cost or 0 for cost in each), 0.0)


def total_cost(prices: Prices, records: Iterable[Record]) -> float | None:
    billed = ((prices[r.request.helper], r.reply.usage) for r in records if r.reply)
    costs = (price.of(usage) if price and usage else None for price, usage in billed)
    return None if prices[SUBJECT] is None else sum_costs(costs)
