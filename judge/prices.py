"""What calls cost, from the price list that ships with litellm."""

import json
from collections.abc import Iterable, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from voirdire.judge.types import Record, Target, Usage


class Price(NamedTuple):
    """US dollars a million tokens."""

    prompt: float
    completion: float
    cached: float

    def of(self, usage: Usage) -> float:
        fresh = (usage.prompt - usage.cached) * self.prompt
        return (fresh + usage.cached * self.cached + usage.completion * self.completion) / 1e6


def find_price(target: Target) -> Price | None:
    """None means unknown, which is not free."""
    if target.route == "embedded":
        return Price(0, 0, 0)
    if target.route in ("server", "function"):
        return None
    # Read as a file: importing litellm takes seconds.
    path = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    listed = json.loads(Path(str(path)).read_bytes())
    provider, _, name = target.name.partition("/")
    for entry in (listed.get(target.name, {}), listed.get(name, {})):
        prompt, completion = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
        if None not in (prompt, completion) and entry["litellm_provider"].startswith(provider):
            cached = entry.get("cache_read_input_token_cost") or prompt
            return Price(*(round(1e6 * each, 9) for each in (prompt, completion, cached)))
    return None


# The subject's under "", and each helper's under its role.
Prices = Mapping[str, Price | None]


def total_cost(prices: Prices, records: Iterable[Record]) -> float | None:
    total = 0.0
    for record in records:
        if record.reply:
            price, usage = prices[record.request.helper], record.reply.usage
            if price is None or usage is None:
                return None
            total += price.of(usage)
    return None if prices[""] is None else total
