"""`voirdire nightly`."""

from contextlib import closing
from typing import Any

import typer

from voirdire.cli.audit import Audits
from voirdire.cli.ending import clear_errors, console, given, present, print_json
from voirdire.cli.options.declare import takes
from voirdire.cli.options.sets import AUDITING
from voirdire.cli.options.several import MODELS, ONE_NIGHT, WATCHING
from voirdire.errors import InputError


@takes(AUDITING, MODELS, WATCHING, ONE_NIGHT)
def nightly(context: typer.Context, audits: Audits = None, **flags: Any) -> None:
    """Audit afresh against the baseline in --history. The first night records it.

    Exits with 0 for no regression, 1 for one, 3 if incomplete, and 4 if undecided.
    """
    with clear_errors():
        from importlib.metadata import version

        from voirdire.api import nightly as watching
        from voirdire.client.blocking import run_blocking
        from voirdire.reports import provenance, several
        from voirdire.reports.terminal import sentence

        if flags["pinned"] not in (None, installed := version("voirdire")):
            raise InputError(
                f"Voirdire is now {installed}, not as `--pinned`. Run `voirdire schedule` again."
            )
        options = given(context, "audits", "dry_run", "json", *ONE_NIGHT)
        every = watching.duties(audits or (), options, accept=bool(flags["accept"]))
        lacking = not all(duty.history.accepted for duty in every)
        if lacking and flags["needs_baseline"] and not flags["accept"]:
            raise InputError(
                "The history has no baseline. If it was lost, record one with `--accept`."
            )
        screen = console(stderr=bool(flags["json"]))
        if flags["dry_run"]:
            workloads = [workload for duty in every for workload in duty.plan()]
            several.show_workloads(screen, workloads, as_json=flags["json"])
            return
        with closing(several.QuietWatcher(screen, None)) as watcher:
            nights = run_blocking(watching.run_nights(every, watcher))
        if flags["json"] and len(every) > 1:
            summaries = {name: report.summary for name, report in nights.reports.items()}
            print_json({"status": nights.status, "models": summaries})
        else:
            for report in nights.reports.values():
                present(report, as_json=flags["json"], findings=True)
        stops = (provenance.why_stopped(report.outcome) for report in nights.reports.values())
        for note in filter(None, (*stops, *nights.notes)):
            console(stderr=True).print(sentence(note, "yellow"), soft_wrap=True)
        if nights.status == "inconclusive" and every[0].settings.fail_on == "inconclusive":
            raise typer.Exit(1)
        raise typer.Exit(nights.exit_code)
