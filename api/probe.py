"""`voirdire probe` as a function."""

from collections.abc import Mapping
from typing import Any, Unpack

from voirdire.api.settings import ProbeSettings
from voirdire.client.blocking import run_blocking
from voirdire.client.budget import Meter
from voirdire.client.callees import Callees, budget_of, open_endpoint
from voirdire.client.connect import identify
from voirdire.client.consent import Quote, Tally, check_caps, clear
from voirdire.client.prices import find_price, total_cost
from voirdire.client.resolve import resolve
from voirdire.client.routing import sampler
from voirdire.client.runner import now, record_of
from voirdire.errors import InputError, ProviderError
from voirdire.keywords import ProbeOptions
from voirdire.types import SUBJECT, Record, adaptation_notes
from voirdire.workflows.probe import Probe, capabilities, logprob_limit, trials
from voirdire.workflows.run.collect import Watcher


def probe(**options: Unpack[ProbeOptions]) -> Probe:
    """Find out in a handful of calls what an endpoint does."""
    return run_blocking(probe_async(**options))


async def probe_async(**options: Unpack[ProbeOptions]) -> Probe:
    """`probe`, for async code."""
    return await run_probe(prepare(options), Watcher())


def prepare(options: Mapping[str, Any]) -> Callees:
    settings = resolve(ProbeSettings, options)
    target = identify(settings.model, settings.base_url)
    callees = Callees(settings, {SUBJECT: target}, {SUBJECT: settings.price or find_price(target)})
    check_caps([callees], budget_of(settings))
    return callees


def quote(callees: Callees) -> Quote:
    tally = Tally()
    for requests in trials().values():
        for request in requests:
            tally.add(request, request.decoding.max_tokens)
    return tally.quote(callees)


async def run_probe(callees: Callees, watcher: Watcher) -> Probe:
    settings, target = callees.settings, callees.targets[SUBJECT]
    meter, stopped = Meter(budget_of(settings), callees.prices), None
    found: dict[str, list[Record]] = {}
    watcher.quoted(estimate := quote(callees))
    model = sampler(open_endpoint(settings, target, settings))
    try:
        clear(estimate, [callees], meter.budget, watcher.consents)
        for name, requests in trials().items():
            try:
                outcomes = await model.draw(requests, meter)
            except ProviderError as error:
                if not found:
                    raise
                stopped = str(error)
                break
            pairs = zip(requests, outcomes, strict=False)
            found[name] = [record_of(request, outcome, now(), 0) for request, outcome in pairs]
    finally:
        await model.close()
    records = [record for some in found.values() for record in some]
    replies = [record.reply for record in records if record.reply]
    if not replies and (failure := records[0].failure):
        kind = InputError if failure.kind == "rejected" else ProviderError
        raise kind(f"No call was answered: {failure.message}")
    return Probe(
        target.name,
        sorted({reply.served_model for reply in replies} - {""}),
        sorted({reply.fingerprint for reply in replies} - {""}),
        dict(capabilities(found)),
        max(map(logprob_limit, replies)),
        adaptation_notes(replies),
        meter.budget.calls,
        total_cost(callees.prices, records),
        stopped,
    )
