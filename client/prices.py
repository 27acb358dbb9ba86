"""What calls cost, from the price list that ships with litellm."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from voirdire.types import SUBJECT, Callee, Record, Request, Target, Usage


class Price(NamedTuple):
    """US dollars a million tokens."""

    prompt: float
    completion: float
    cached: float

    def of(self, usage: Usage) -> float:
        fresh = (usage.prompt - usage.cached) * self.prompt
        full = (fresh + usage.cached * self.cached + usage.completion * self.completion) / 1e6
        return full / 2 if usage.batched else full


def likely_prompt_tokens(request: Request) -> int:
    """About four bytes make a token, in English and in Korean alike."""
    return sum(len(turn.content.encode(errors="replace")) // 4 + 4 for turn in request.messages)


def find_price(target: Target) -> Price | None:
    """None means unknown, which is not free."""
    if target.route == "embedded":
        return Price(0, 0, 0)
    if target.route in ("server", "function"):
        return None
    listed = _price_list()
    provider, _, name = target.name.partition("/")
    for entry in (listed.get(target.name, {}), listed.get(name, {})):
        prompt, completion = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
        if None not in (prompt, completion) and entry["litellm_provider"].startswith(provider):
            cached = entry.get("cache_read_input_token_cost") or prompt
            return Price(*(round(1e6 * each, 9) for each in (prompt, completion, cached)))
    return None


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


def total_cost(prices: Prices, records: Iterable[Record]) -> float | None:
    total = 0.0
    for record in records:
        if record.reply:
            price, usage = prices[record.request.helper], record.reply.usage
            if price is None or usage is None:
                return None
            total += price.of(usage)
    return None if prices[SUBJECT] is None else total
