"""`voirdire init`."""

from typing import Any

from voirdire.cli.ending import clear_errors, console
from voirdire.wording import quoted


def init(**options: Any) -> None:
    """Write a commented settings file, with the options given filled in."""
    with clear_errors():
        from voirdire.api.init import init
        from voirdire.reports.terminal import sentence

        file = quoted(init(**options), 200)
        message = f"Wrote {file}. Edit it, then try `voirdire audit --dry-run`."
        console().print(sentence(message), soft_wrap=True)
