"""From settings to the thing that makes the calls: one by one, in batches, or through files."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Protocol

from voirdire.client.batches.awaiting import EXPORTED
from voirdire.client.budget import Budget, Meter
from voirdire.client.connect import connect, negotiation_with, target_of
from voirdire.client.extras import added_fields
from voirdire.client.prices import Prices, find_price
from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.pace import Rates
from voirdire.client.routing import Routed
from voirdire.client.runner import Known, Plan, Runner
from voirdire.client.settings import Calling, Endpoint, Sampling
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.types import SUBJECT, Callee, Item, Model, Record, Target

_CONCURRENCY = {"openai": 16, "litellm": 8, "server": 32, "embedded": 64, "function": 8}


class Collector(Protocol):
    async def collect(self, plan: Plan, items: Sequence[Item], known: Known) -> None: ...


@dataclass(frozen=True)
class Callees:
    """The models that a command calls. The subject comes first."""

    settings: Calling
    targets: Mapping[Callee, Target]
    prices: Prices
    helpers: Mapping[Callee, Endpoint] = field(default_factory=dict)
    # A subject that is already at hand, such as a Python function. It is left open.
    ready: Model | None = None

    @classmethod
    def of(
        cls,
        settings: Calling,
        subject: Target,
        helpers: Mapping[Callee, Endpoint] | None = None,
        ready: Model | None = None,
    ) -> "Callees":
        """`--price` is the subject's, in whatever role it is called."""
        helpers = helpers or {}
        others = {role: target_of(end) for role, end in helpers.items()}
        targets = {SUBJECT: subject} | others
        prices = {
            role: settings.price if settings.price and one == subject else find_price(one)
            for role, one in targets.items()
        }
        return cls(settings, targets, prices, helpers, ready)

    @property
    def in_rounds(self) -> list[Callee]:
        """The roles whose calls go in batches: those played by the model under audit."""
        rounds = self.settings.batched
        return [
            role for role, one in self.targets.items() if rounds and one == self.targets[SUBJECT]
        ]

    @property
    def discounted(self) -> list[Callee]:
        return [] if self.targets[SUBJECT].route == "server" else self.in_rounds

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or _CONCURRENCY[self.targets[SUBJECT].route]

    def is_hosted(self, role: Callee) -> bool:
        exported = self.settings.by_file and role in self.in_rounds
        return self.targets[role].route not in ("embedded", "function") and not exported

    def open(self, stack: AsyncExitStack) -> dict[Callee, Model]:
        """Those that are called live. One with two roles is loaded once, and has one pace."""
        models = {SUBJECT: self.ready} if self.ready else {}
        for role, target in self.targets.items():
            twin = next((r for r in models if self.targets[r] == target), None)
            if twin is not None:
                models[role] = models[twin]
            elif role not in self.in_rounds:
                end = self.helpers.get(role, self.settings)
                terms = negotiation_for(self.settings, target, role)
                models[role] = open_endpoint(self.settings, target, end, terms)
                stack.push_async_callback(models[role].close)
        return models

    def check(self, folder: RunFolder) -> None:
        """Refuse a way of sending that cannot work, or that would pay for a batch again."""
        settings = self.settings
        target = self.targets[SUBJECT]
        able = target.route in ("openai", "server") or target.name.startswith("anthropic/")
        if settings.batch and settings.by_file:
            raise InputError("`--batch` sends requests and `--export-batch` does not. Choose one.")
        if settings.batch and not able:
            raise InputError(
                "`--batch` is for `openai/NAME`, `anthropic/NAME`, or a `--base-url` that has "
                "OpenAI's batch API."
            )
        if settings.by_file and not (settings.out and target.route == "server"):
            raise InputError(
                "`--export-batch` and `--import-batch` need `--out`, the same in every round, "
                "and `--model` with the engine's name for the model."
            )
        for path in folder.pending:
            exported = path.stem == EXPORTED
            if not (settings.by_file if exported else settings.batch):
                flag = "--import-batch" if exported else "--batch"
                raise InputError(
                    f"`{folder.path}` is waiting for a batch. Pass `{flag}` to read it, or delete "
                    f"`{path}` to make its calls again."
                )


def budget_of(settings: Calling) -> Budget:
    return Budget(settings.max_calls, settings.max_cost)


def negotiation_for(settings: Calling, target: Target, role: Callee = SUBJECT) -> Negotiation:
    """A helper may refuse the extras that it has from the subject. No model may refuse tools."""
    chosen = settings.model_fields_set
    if role != SUBJECT:
        return negotiation_with(target, chosen & {"tools"})
    extras = added_fields(target.reasoning_effort, target.extra_body)
    required = (chosen & {"temperature", "top_p", "stop", "tools"}) | extras.keys()
    ceiling = settings.part(Sampling).max_tokens if "max_tokens" in chosen else None
    return negotiation_with(target, required, ceiling)


def open_endpoint(
    settings: Calling, target: Target, end: Endpoint, negotiation: Negotiation | None = None
) -> Model:
    rates = Rates(settings.requests_per_minute, settings.tokens_per_minute)
    negotiation = negotiation or negotiation_for(settings, target)
    return connect(target, end, negotiation, settings.timeout, rates)


@asynccontextmanager
async def collector(
    callees: Callees,
    budget: Budget,
    folder: RunFolder,
    on_record: Callable[[Record], None],
    say: Callable[[str], None],
) -> AsyncIterator[Collector]:
    """Nothing is sent before `collect`, but a missing key or model is found at once."""
    settings = callees.settings
    meter = Meter(budget, callees.prices)
    subject = callees.targets[SUBJECT]
    async with AsyncExitStack() as stack:
        models = callees.open(stack)
        live = Runner(Routed(models), on_record, callees.concurrency, meter)
        if not callees.in_rounds:
            yield live
            return
        from voirdire.client.batches.files import FileRounds
        from voirdire.client.batches.rounds import RunContext

        terms = negotiation_for(settings, subject)
        run = RunContext(
            folder=folder,
            on_record=on_record,
            say=say,
            meter=meter,
            roles=callees.in_rounds,
            live=live if models else None,
            negotiation=terms,
            discounted=bool(callees.discounted),
        )
        if settings.by_file:
            yield FileRounds(run, subject.name, settings.export_batch, settings.import_batch)
            return
        from voirdire.client.batches.vendor import open_batches

        rounds = open_batches(
            run, subject, settings, open_endpoint(settings, subject, settings, terms)
        )
        stack.push_async_callback(rounds.close)
        yield rounds
