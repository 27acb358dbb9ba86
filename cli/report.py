"""`voirdire report`."""

from typing import Annotated, Any

import typer

from voirdire.cli.arguments import Json, Verbose
from voirdire.cli.ending import clear_errors, present
from voirdire.errors import ProviderError


def report(
    run: Annotated[str, typer.Argument(help="A run folder.", metavar="RUN")],
    *,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Analyze and render a stored run again. No model is called."""
    with clear_errors():
        from voirdire.api.report import report

        rebuilt = report(run, **options)
        present(rebuilt, as_json=json, verbose=verbose)
        if not rebuilt.summary["complete"]:
            raise ProviderError(rebuilt.summary["stopped"])
        raise SystemExit(rebuilt.exit_code)
