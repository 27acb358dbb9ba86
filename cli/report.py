"""`voirdire report`."""

from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, exit_on_checks, given, present
from voirdire.cli.options.analysis import PRICE
from voirdire.cli.options.declare import takes
from voirdire.cli.options.judging import GUARANTEE
from voirdire.cli.options.sets import REPORTING
from voirdire.errors import InputError, ProviderError


@takes(PRICE, REPORTING, GUARANTEE)
def report(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="A run folder.", metavar="RUN")],
    out: Annotated[
        str | None, typer.Option(help="Write the report here, not in RUN.", metavar="DIR")
    ] = None,
    **flags: Any,
) -> None:
    """Analyze and render a stored run again. No model is called."""
    with clear_errors():
        from voirdire.api import report as reporting

        if flags["fail_on"] not in (None, "fail", "inconclusive"):
            raise InputError("`--fail-on` takes `fail` or `inconclusive`.")
        rebuilt = reporting.report(**given(context, "fail_on", "json"))
        present(rebuilt, as_json=flags["json"], findings=True)
        if not rebuilt.summary["complete"]:
            raise ProviderError(rebuilt.summary["stopped"])
        exit_on_checks(rebuilt, flags["fail_on"])
