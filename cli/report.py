"""`voirdire report`."""

from typing import Annotated

import typer

from voirdire.cli import options as o
from voirdire.cli.ending import check_fail_on, clear_errors, exit_on_checks, given, present
from voirdire.errors import ProviderError


def report(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="A run folder.", metavar="RUN")],
    out: Annotated[
        str | None, typer.Option(help="Write the report here, not in RUN.", metavar="DIR")
    ] = None,
    group_by: o.GroupBy = None,
    binning: o.Binning = None,
    target_error: o.TargetError = None,
    price: o.Price = None,
    tolerance: o.Tolerance = None,
    verdict_pattern: o.VerdictPattern = None,
    hide_text: o.HideText = None,
    fail_on: o.FailOn = None,
    json: o.Json = False,
) -> None:
    """Analyze and render a stored run again. No model is called."""
    with clear_errors():
        from voirdire.api import reporting

        check_fail_on(fail_on)
        rebuilt = reporting.report(**given(context, "fail_on", "json"))
        present(rebuilt, as_json=json, findings=True)
        if not rebuilt.summary["complete"]:
            raise ProviderError(rebuilt.summary["stopped"])
        exit_on_checks(rebuilt, fail_on)
