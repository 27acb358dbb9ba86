"""What several commands take that is no setting."""

from typing import Annotated

import typer

from voirdire.audits.catalog import AUDITS
from voirdire.wording import enumerated

DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", metavar="", help="Show the calls, the cost and a prompt; send nothing."
    ),
]
Json = Annotated[
    bool,
    typer.Option(
        "--json",
        metavar="",
        help="Print the result as JSON.",
        rich_help_panel="Analysis and report",
    ),
]
Verbose = Annotated[
    bool,
    typer.Option(
        "--verbose",
        metavar="",
        help="Print every finding in full.",
        rich_help_panel="Analysis and report",
    ),
]
Audits = Annotated[
    list[str] | None,
    typer.Argument(
        help=f"{enumerated([name for name, one in AUDITS.items() if not one.command], 'or')}. "
        "Default: those that the data supports.",
        metavar="AUDIT",
        show_default=False,
    ),
]
