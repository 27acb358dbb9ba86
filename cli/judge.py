"""`voirdire judge`."""

from typing import Annotated, Any

import typer

from voirdire.cli.arguments import DryRun, Json, Verbose
from voirdire.cli.audit import run
from voirdire.cli.ending import clear_errors


def judge(
    file: Annotated[
        str, typer.Argument(help="Pairs to compare, or answers to grade.", metavar="FILE")
    ],
    *,
    dry_run: DryRun = False,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Give a verdict on each row, in the run folder's verdicts.jsonl."""
    with clear_errors():
        from voirdire.api.judge import settings_for

        run(["judge"], settings_for(file, options), dry_run=dry_run, json=json, verbose=verbose)
