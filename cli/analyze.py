"""`voirdire analyze`."""

from typing import Annotated, Any

import typer

from voirdire.audits.catalog import AUDITS
from voirdire.cli.arguments import Json, Verbose
from voirdire.cli.ending import clear_errors, present
from voirdire.wording import enumerated

_RECORDED = enumerated(
    [name for name, one in AUDITS.items() if one.recorded and not one.command], "or"
)


def analyze(
    audit: Annotated[str, typer.Argument(help=f"{_RECORDED}.", metavar="AUDIT")],
    files: Annotated[list[str], typer.Argument(help="The recorded outputs.", metavar="FILE")],
    *,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Analyze outputs recorded elsewhere. No model is called."""
    with clear_errors():
        analyzed(audit, files, options, json=json, verbose=verbose)


def analyzed(
    audit: str, files: list[str], options: dict[str, Any], *, json: bool, verbose: bool
) -> None:
    from voirdire.api.analyze import analyze
    from voirdire.api.audit import IncompleteRunError

    try:
        report = analyze(audit, *files, **options)
    except IncompleteRunError as error:
        present(error.report, as_json=json, verbose=verbose)
        raise
    present(report, as_json=json, verbose=verbose)
    raise SystemExit(report.exit_code)
