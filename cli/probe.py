"""`voirdire probe`."""

from typing import Any

import typer

from voirdire.cli.ending import clear_errors, console, given, print_json
from voirdire.cli.options.analysis import JSON, PRICE
from voirdire.cli.options.declare import takes
from voirdire.cli.options.running import CALLING, CAPS, CONFIG, MODEL
from voirdire.errors import ProviderError


@takes(MODEL, CAPS, {"timeout": CALLING["timeout"]}, CONFIG, PRICE, JSON)
def probe(context: typer.Context, **flags: Any) -> None:
    """Find out, in a handful of calls, what an endpoint really supports."""
    with clear_errors():
        from voirdire.api import probe as probing
        from voirdire.client.blocking import run_blocking
        from voirdire.reports import probe, progress
        from voirdire.workflows.probe import trials

        callees = probing.prepare(**given(context, "json", "dry_run"))
        if flags["dry_run"]:
            [first], *_ = trials().values()
            screen = console(stderr=flags["json"])
            progress.show_dry_run(screen, probing.quote(callees), first, as_json=flags["json"])
            return
        if callees.settings.model is None:
            progress.show_default_model(console(stderr=True))
        watcher = progress.TerminalWatcher(console(stderr=True))
        found = run_blocking(probing.run_probe(callees, watcher))
        if flags["json"]:
            print_json(found)
        else:
            probe.show_probe(console(), found)
        if found.stopped:
            raise ProviderError(found.stopped)
