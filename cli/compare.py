"""`voirdire compare`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, console, exit_on_checks, given, present
from voirdire.cli.options.declare import takes
from voirdire.cli.options.sets import AUDITING
from voirdire.cli.options.several import COMPARING, MODELS
from voirdire.errors import InputError, ProviderError

Words = Annotated[
    list[str] | None,
    typer.Argument(
        help="Run folders; or, with --model, audits. Default: those of pairwise, templates, "
        "calibration and grading that the data supports.",
        metavar="RUN|AUDIT",
        show_default=False,
    ),
]


@takes(AUDITING, MODELS, COMPARING)
def compare(context: typer.Context, words: Words = None, **flags: Any) -> None:
    """Compare two or more models, or stored runs, under the same conditions."""
    with clear_errors():
        from voirdire.api import compare as comparing
        from voirdire.client.blocking import run_blocking
        from voirdire.reports import several
        from voirdire.workflows.compare.live import Comparison
        from voirdire.workflows.run.resolve import resolve

        options = given(context, "words", "dry_run", "json", "lock")
        audits, folders = comparing.sort_arguments(words or (), options)
        screen = console(stderr=bool(flags["json"]))
        if folders and flags["lock"]:
            raise InputError("A plan is locked before the runs. Pass `--model`s, not run folders.")
        if folders:
            report = comparing.compare_stored(folders, options)
        else:
            comparison = Comparison.of(audits, options)
            if flags["dry_run"]:
                several.show_workloads(screen, comparison.workloads(), as_json=flags["json"])
                return
            with closing(several.QuietWatcher(screen, comparison.folder.path)) as watcher:
                if flags["lock"]:
                    plan = run_blocking(comparison.lock(Path(flags["lock"]), watcher))
                    several.show_locked(screen, flags["lock"], plan)
                    return
                try:
                    report = run_blocking(comparison.run(watcher))
                except ProviderError as error:
                    raise ProviderError(f"{error} {watcher.how_to_resume()}".strip()) from None
        present(report, as_json=flags["json"], findings=True)
        settings = resolve({"fail_on": flags["fail_on"], "config": flags["config"]})
        exit_on_checks(report, settings.fail_on)
