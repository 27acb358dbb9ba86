"""`voirdire audit`."""

from contextlib import closing
from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, console, exit_on_checks, given, present
from voirdire.cli.options.declare import takes
from voirdire.cli.options.running import BATCH_FILES
from voirdire.cli.options.sets import AUDITING
from voirdire.errors import ProviderError

Audits = Annotated[
    list[str] | None,
    typer.Argument(
        help="pairwise, options, templates, cisc, calibration, cct, grading or patterns. "
        "Default: those that the data supports.",
        metavar="AUDIT",
        show_default=False,
    ),
]


@takes(AUDITING, BATCH_FILES)
def audit(context: typer.Context, audits: Audits = None, **flags: Any) -> None:
    """Ask a model, print the findings, and write a run folder with report.md."""
    with clear_errors():
        from voirdire.api import audit as auditing
        from voirdire.client.blocking import run_blocking
        from voirdire.reports import progress
        from voirdire.workflows.run.resolve import resolve

        json = flags["json"]
        options, screen = given(context, "audits", "dry_run", "json"), console(stderr=json)
        if flags["dry_run"]:
            progress.show_workload(screen, auditing.dry_run(*audits or (), **options), as_json=json)
            return
        settings = resolve(options)
        try:
            with closing(progress.TerminalWatcher(screen)) as watcher:
                report = run_blocking(auditing.run_audit(audits or (), settings, watcher))
        except auditing.IncompleteRunError as error:
            if json or error.report.outcome.calls:
                present(error.report, as_json=json)
            raise ProviderError(f"{error} {progress.how_to_resume(error.report.folder)}") from None
        present(report, as_json=json)
        exit_on_checks(report, settings.fail_on)
