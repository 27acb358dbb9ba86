"""How every command ends: one screen or one message, and an exit code."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from voirdire.errors import InputError, ProviderError, VoirdireError

if TYPE_CHECKING:
    from rich.console import Console

    from voirdire.reports.files import Report


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, highlight=False)


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        yield
    except VoirdireError as error:
        _fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        _fail("Interrupted.", ProviderError.exit_code)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        message = f"Cannot use `{error.filename or 'the run folder'}`: {error.strerror or error}."
        if full:
            advice = "Make room, then repeat the command with the same `--out` to resume."
            _fail(f"{message} {advice}", ProviderError.exit_code)
        _fail(message, InputError.exit_code)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=asdict))


def present(report: "Report", *, as_json: bool, verbose: bool) -> None:
    from voirdire.reports.details import show_misread, show_result
    from voirdire.reports.terminal import show_ending

    if as_json:
        print_json(report.summary)
        return
    for name, result in report.results.items():
        if verbose:
            show_result(console(), name, result)
        show_misread(console(), result)
    show_ending(console(), report)


def _fail(message: str, code: int) -> None:
    from rich.text import Text

    from voirdire.reports.escaping import printable

    # Backticks stay, so that the message reads well in a log.
    label = "Error: " if code == InputError.exit_code else "Incomplete: "
    text = Text.assemble((label, "bold red"), printable(message))
    console(stderr=True).print(text, soft_wrap=True)
    raise typer.Exit(code)
