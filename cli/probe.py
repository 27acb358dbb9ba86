"""`voirdire probe`."""

from typing import Any

from voirdire.cli.arguments import DryRun, Json
from voirdire.cli.ending import clear_errors, console, print_json
from voirdire.errors import ProviderError


def probe(*, dry_run: DryRun = False, json: Json = False, **options: Any) -> None:
    """Find out, in a handful of calls, what an endpoint really supports."""
    with clear_errors():
        from voirdire.api.probe import prepare
        from voirdire.client.loops import run_blocking
        from voirdire.reports import progress
        from voirdire.reports.probe import show_probe
        from voirdire.workflows.probe import quote, run_probe, trials

        callees = prepare(options)
        if dry_run:
            [first], *_ = trials().values()
            progress.show_dry_run(console(stderr=json), quote(callees), first, as_json=json)
            return
        if callees.settings.model is None:
            progress.show_default_model(console(stderr=True))
        found = run_blocking(run_probe(callees, progress.TerminalWatcher(console(stderr=True))))
        if json:
            print_json(found)
        else:
            show_probe(console(), found)
        if found.stopped:
            raise ProviderError(found.stopped)
