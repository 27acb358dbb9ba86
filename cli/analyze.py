"""`voirdire analyze`."""

from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, exit_on_checks, given, present
from voirdire.cli.options import data, judging, running
from voirdire.cli.options.declare import takes
from voirdire.cli.options.sets import REPORTING


@takes(data.READING, data.RECORDED, judging.GRADES, running.OUT, running.CONFIG, REPORTING)
def analyze(
    context: typer.Context,
    audit: Annotated[
        str,
        typer.Argument(
            help="pairwise, options, cisc, calibration, cct or grading.", metavar="AUDIT"
        ),
    ],
    files: Annotated[list[str], typer.Argument(help="The recorded outputs.", metavar="FILE")],
    **flags: Any,
) -> None:
    """Analyze outputs recorded elsewhere. No model is called."""
    with clear_errors():
        from voirdire.api.analyze import run_analysis
        from voirdire.api.audit import IncompleteRunError
        from voirdire.workflows.run.resolve import resolve

        settings = resolve(given(context, "audit", "files", "json"))
        try:
            report = run_analysis(audit, tuple(files), settings)
        except IncompleteRunError as error:
            present(error.report, as_json=flags["json"], findings=True)
            raise
        present(report, as_json=flags["json"], findings=True)
        exit_on_checks(report, settings.fail_on)
