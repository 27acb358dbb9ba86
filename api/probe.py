"""`voirdire probe` as a function."""

from collections.abc import Mapping
from typing import Any, Unpack

from voirdire.api.settings import ProbeSettings
from voirdire.client.callees import Callees, budget_of
from voirdire.client.connect import target_of
from voirdire.client.consent import check_caps
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import resolve
from voirdire.keywords import ProbeOptions
from voirdire.workflows.probe import Probe, run_probe
from voirdire.workflows.run.collect import Watcher


def probe(**options: Unpack[ProbeOptions]) -> Probe:
    """Find out in a handful of calls what an endpoint does."""
    return run_blocking(probe_async(**options))


async def probe_async(**options: Unpack[ProbeOptions]) -> Probe:
    """`probe`, for async code."""
    return await run_probe(prepare(options), Watcher())


def prepare(options: Mapping[str, Any]) -> Callees:
    settings = resolve(ProbeSettings, options)
    target = target_of(settings)
    callees = Callees.of(settings, target)
    check_caps([callees], budget_of(settings))
    return callees
