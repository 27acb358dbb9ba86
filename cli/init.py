"""`voirdire init`."""

from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, console, given
from voirdire.cli.options.data import SOURCE
from voirdire.cli.options.declare import takes
from voirdire.cli.options.running import MODEL
from voirdire.cli.options.several import WATCHING


@takes(MODEL, {"data": SOURCE["data"], "history": WATCHING["history"]})
def init(
    context: typer.Context,
    config: Annotated[
        str, typer.Option(help="The file to write.", metavar="FILE")
    ] = "voirdire.toml",
    **flags: Any,
) -> None:
    """Write a commented settings file, with the options given filled in."""
    with clear_errors():
        from voirdire.api import init as initializing
        from voirdire.reports.terminal import sentence
        from voirdire.wording import quoted

        file = initializing.init(config, **given(context, "config"))
        message = f"Wrote {quoted(file, 200)}. Edit it, then try `voirdire audit --dry-run`."
        console().print(sentence(message), soft_wrap=True)
