"""The `voirdire` command. Commands import their machinery when run, so that help is instant."""

import gc
import sys
from collections.abc import Container
from contextlib import nullcontext
from typing import Annotated

import typer

from voirdire.cli.analyze import analyze
from voirdire.cli.ask import ask
from voirdire.cli.audit import audit
from voirdire.cli.compare import compare
from voirdire.cli.init import init
from voirdire.cli.judge import judge
from voirdire.cli.nightly import NightlyCommand, nightly
from voirdire.cli.probe import probe
from voirdire.cli.rank import rank
from voirdire.cli.report import report
from voirdire.cli.schedule import schedule
from voirdire.cli.streams import lasting_output
from voirdire.reports.drawing import in_parallel

_REPORTING = ("audit", "analyze", "report", "compare", "nightly", "rank")
_COMMANDS = (audit, analyze, report, compare, nightly, schedule, init, judge, rank, ask, probe)


def application(words: Container[str] | None = None) -> typer.Typer:
    """Declaring flags takes longer than showing help, so only commands among `words` get theirs."""
    # A pretty traceback would print local variables, and a key may be one.
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(main)
    for command in _COMMANDS:
        if words is None or command.__name__ in words:
            from voirdire.cli.declare import with_options

            app.command(cls=NightlyCommand if command is nightly else None)(with_options(command))
        else:
            app.command(command.__name__, help=command.__doc__)(lambda: None)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"voirdire {version('voirdire')}")
        raise typer.Exit


def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, metavar="", help="Print the version."),
    ] = False,
) -> None:
    """Find out whether a language model or an LLM judge can be trusted."""


def run() -> None:
    # Imports and records make many objects and little garbage. Looking for it at Python's usual
    # pace, and once more at exit, takes a fifth of a short command's time. Imports make 100,000.
    gc.set_threshold(300_000, 20, 20)
    words = sys.argv[1:]
    draws = words[:1] and words[0] in _REPORTING and not {"--help", "--dry-run"} & set(words)
    try:
        with lasting_output(), in_parallel() if draws else nullcontext():
            application(words)(prog_name="voirdire")
    finally:
        gc.freeze()
