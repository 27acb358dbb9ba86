"""What a run is likely to take and what it may take at most, in calls, dollars and time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.table import Table

from voirdire.client.consent import Quote
from voirdire.wording import counted, dollars
from voirdire.workflows.run.workload import Workload

PACE = (
    "Times assume half a second a call and 60 tokens a second, with no rate limit. Retries "
    "come on top."
)


@dataclass(frozen=True)
class Outlay:
    quote: Quote = field(default_factory=Quote)
    # None where it cannot be foreseen.
    seconds: float | None = 0.0

    def __add__(self, other: "Outlay") -> "Outlay":
        if self.seconds is None or other.seconds is None:
            return Outlay(self.quote + other.quote, None)
        return Outlay(self.quote + other.quote, self.seconds + other.seconds)

    @property
    def cells(self) -> list[str]:
        cost = "unknown" if self.quote.cost is None else dollars(self.quote.cost)
        return [f"{self.quote.calls:,}", cost, _duration(self.seconds)]

    @property
    def facts(self) -> dict[str, float | None]:
        return {"calls": self.quote.calls, "cost": self.quote.cost, "seconds": self.seconds}


# The likely and the largest, for each survey's audits and then for `all`.
Outlays = dict[str, tuple[Outlay, Outlay]]


def outlays(workloads: Sequence[Workload]) -> Outlays:
    found: Outlays = {}
    for workload in workloads:
        for name, largest in workload.largest.items():
            audits = workload.audits_of(name)
            likely, most = found.get(audits, (Outlay(), Outlay()))
            found[audits] = (
                likely + _outlay(workload, workload.likely[name]),
                most + _outlay(workload, largest),
            )
    likely, most = (sum(side, Outlay()) for side in zip(*found.values(), strict=True))
    return found | {"all": (likely, most)}


def price_table(found: Outlays) -> Table:
    stops = any(likely != most for likely, most in found.values())
    header = ["Likely calls", "Cost", "Time", "At most"] if stops else ["Calls"]
    table = Table("Audit", box=None, pad_edge=False)
    for title in (*header, "Cost", "Time"):
        table.add_column(title, justify="right")
    for name, (likely, most) in found.items():
        if name != "all" or len(found) > 2:
            table.add_row(name, *(likely.cells if stops else ()), *most.cells)
    return table


def price_facts(found: Outlays) -> dict[str, object]:
    facts = {k: {"likely": a.facts, "largest": b.facts} for k, (a, b) in found.items()}
    return {**facts.pop("all"), "audits": facts}


def estimate(largest: Quote, likely: Quote | None = None) -> str:
    most = f"{counted(largest.calls, 'call')} to make, {largest.price}."
    if likely is None or likely == largest:
        return most
    return f"At most {most} Likely {counted(likely.calls, 'call')}, {likely.price}."


def _outlay(workload: Workload, quote: Quote) -> Outlay:
    experiment = workload.experiment
    if experiment.target.route in ("embedded", "function") or experiment.settings.batched:
        return Outlay(quote, None)
    waiting = quote.calls / 2 + quote.completion_tokens / 60
    return Outlay(quote, round(waiting / experiment.callees.concurrency, 1))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
