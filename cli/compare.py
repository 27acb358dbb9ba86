"""`voirdire compare`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from voirdire.cli.arguments import DryRun, Json, Verbose
from voirdire.cli.ending import clear_errors, console, present
from voirdire.errors import InputError, ProviderError

Words = Annotated[
    list[str] | None,
    typer.Argument(
        help="Run folders, or files of grades; or, with --model, audits. Default: those of "
        "pairwise, templates, calibration and grading that the data supports.",
        metavar="RUN|AUDIT",
        show_default=False,
    ),
]
Lock = Annotated[
    str | None,
    typer.Option(
        help="Write the plan to this file, and run nothing.",
        metavar="FILE",
        rich_help_panel="Comparing",
    ),
]


def compare(
    words: Words = None,
    *,
    lock: Lock = None,
    dry_run: DryRun = False,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Compare two or more models, or stored runs, under the same conditions."""
    with clear_errors():
        from voirdire.api.compare import compare_live, compare_stored, sort_arguments
        from voirdire.client.loops import run_blocking
        from voirdire.reports import several
        from voirdire.workflows.compare.live import Comparison

        audits, folders = sort_arguments(words or (), options)
        screen = console(stderr=json)
        if folders and (lock or dry_run):
            raise InputError("`--lock` and `--dry-run` come before the runs. Pass `--model`s.")
        if folders:
            report = compare_stored(folders, options)
        else:
            comparison = Comparison.of(audits, options)
            if dry_run:
                several.show_workloads(screen, comparison.workloads(), as_json=json)
                return
            with closing(several.QuietWatcher(screen, comparison.folder.path)) as watcher:
                if lock:
                    plan = run_blocking(comparison.lock(Path(lock), watcher))
                    several.show_locked(screen, lock, plan)
                    return
                try:
                    report = run_blocking(compare_live(comparison, watcher))
                except ProviderError as error:
                    raise ProviderError(f"{error} {watcher.how_to_resume()}".strip()) from None
        present(report, as_json=json, verbose=verbose)
        raise SystemExit(report.exit_code)
