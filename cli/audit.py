"""`voirdire audit`."""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from voirdire.cli.arguments import Audits, DryRun, Json, Verbose
from voirdire.cli.ending import clear_errors, console, present
from voirdire.errors import ProviderError

if TYPE_CHECKING:
    from voirdire.reports.files import Report
    from voirdire.workflows.run.collect import Watcher
    from voirdire.workflows.run.settings import RunSettings


def audit(
    audits: Audits = None,
    *,
    dry_run: DryRun = False,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Ask a model, print the findings, and write a run folder with report.md."""
    with clear_errors():
        from voirdire.client.resolve import resolve
        from voirdire.workflows.run.settings import RunSettings

        settings = resolve(RunSettings, options)
        run(audits or (), settings, dry_run=dry_run, json=json, verbose=verbose)


def run(
    audits: Sequence[str], settings: "RunSettings", *, dry_run: bool, json: bool, verbose: bool
) -> None:
    from voirdire.api.audit import run_audit, workload_of
    from voirdire.reports.progress import show_workload

    if dry_run:
        show_workload(console(stderr=json), workload_of(audits, settings), as_json=json)
    else:
        carried(partial(run_audit, audits, settings), json=json, verbose=verbose)


def carried(
    job: "Callable[[Watcher], Coroutine[Any, Any, Report]]", *, json: bool, verbose: bool
) -> None:
    """Show a run as it goes, and end the command with its result."""
    from voirdire.api.audit import IncompleteRunError
    from voirdire.client.loops import run_blocking
    from voirdire.reports import progress

    try:
        with closing(progress.TerminalWatcher(console(stderr=json))) as watcher:
            report = run_blocking(job(watcher))
    except IncompleteRunError as error:
        if json or error.report.outcome.calls:
            present(error.report, as_json=json, verbose=verbose)
        raise ProviderError(f"{error} {progress.how_to_resume(error.report.folder)}") from None
    present(report, as_json=json, verbose=verbose)
    raise SystemExit(report.exit_code)
