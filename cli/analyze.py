"""`voirdire analyze`."""

from typing import Annotated, Any

import typer

from voirdire.audits.catalog import AUDITS
from voirdire.cli.arguments import Json, Verbose
from voirdire.cli.ending import clear_errors, present
from voirdire.wording import enumerated

_RECORDED = enumerated([name for name, listing in AUDITS.items() if listing.recorded], "or")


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
        from voirdire.api.analyze import analyze
        from voirdire.api.audit import IncompleteRunError

        try:
            report = analyze(audit, *files, **options)
        except IncompleteRunError as error:
            present(error.report, as_json=json, verbose=verbose)
            raise
        present(report, as_json=json, verbose=verbose)
        raise SystemExit(report.exit_code)
