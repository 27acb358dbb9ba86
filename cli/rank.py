"""`voirdire rank`."""

from functools import partial
from typing import Annotated, Any

import typer

from voirdire.cli.analyze import analyzed
from voirdire.cli.arguments import DryRun, Json, Verbose
from voirdire.cli.audit import carried
from voirdire.cli.ending import clear_errors, console

_FILES = (
    "Recorded verdicts or grades. With --model, answers: a file for each system, or one for all."
)


def rank(
    files: Annotated[list[str], typer.Argument(help=_FILES, metavar="FILE")],
    *,
    dry_run: DryRun = False,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Put several systems in order, from recorded verdicts or by judging their answers."""
    with clear_errors():
        from voirdire.api.rank import experiment_for, judge_answers, workload_of
        from voirdire.reports.progress import show_workload

        experiment = experiment_for(files, options)
        if dry_run:
            show_workload(console(stderr=json), workload_of(experiment), as_json=json)
        elif experiment:
            carried(partial(judge_answers, experiment), json=json, verbose=verbose)
        else:
            analyzed("rank", files, options, json=json, verbose=verbose)
