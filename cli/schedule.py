"""`voirdire schedule`."""

from typing import Annotated, Any

import typer

from voirdire.cli.arguments import Audits
from voirdire.cli.ending import clear_errors, console


def schedule(
    kind: Annotated[str, typer.Argument(help="cron, systemd or github.", metavar="KIND")] = "cron",
    audits: Audits = None,
    **options: Any,
) -> None:
    """Print a cron line, systemd units or a GitHub workflow for nightly with these options."""
    with clear_errors():
        from voirdire.api.schedule import job_of, schedule
        from voirdire.reports.schedules import next_steps
        from voirdire.reports.terminal import sentence

        texts = schedule(kind, *audits or (), **options)
        for name, text in () if options["out"] else texts.items():
            print(f"# {name}\n{text}" if len(texts) > 1 else text.rstrip("\n"))
        advice = next_steps(kind, job_of(kind, audits or (), options))
        console(stderr=True).print(sentence(advice, "dim"), soft_wrap=True)
