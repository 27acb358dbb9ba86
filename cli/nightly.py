"""`voirdire nightly`."""

from contextlib import closing
from typing import Any

from typer import TyperException
from typer.core import TyperCommand

from voirdire.cli.arguments import Audits, DryRun, Json, Verbose
from voirdire.cli.ending import clear_errors, console, present, print_json


class NightlyCommand(TyperCommand):
    """A mistyped flag in a schedule must not leave yesterday's pass standing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except TyperException as error:
            if not {"--dry-run", "--help"} & set(args):
                from voirdire.api.nightly import could_not_start

                ctx.resilient_parsing = ctx.ignore_unknown_options = True
                super().parse_args(ctx, args)
                own = ("audits", "dry_run", "json", "verbose")
                options = {name: value for name, value in ctx.params.items() if name not in own}
                could_not_start(options, error.format_message())
            raise


def nightly(
    audits: Audits = None,
    *,
    dry_run: DryRun = False,
    json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Audit afresh against the baseline in --history. The first night records it.

    Exits with 0 for no regression, 1 for one, 3 if incomplete, and 4 if undecided.
    """
    with clear_errors():
        from voirdire.api.nightly import run_nights
        from voirdire.client.loops import run_blocking
        from voirdire.reports import provenance, several
        from voirdire.reports.terminal import sentence
        from voirdire.workflows.nightly.duty import duties

        screen = console(stderr=json)
        if dry_run:
            every = duties(audits or (), options)
            workloads = [workload for duty in every for workload in duty.workloads]
            several.show_workloads(screen, workloads, as_json=json)
            return
        with closing(several.QuietWatcher(screen, None)) as watcher:
            nights = run_blocking(run_nights(audits or (), options, watcher))
        if json and len(nights.reports) > 1:
            summaries = {name: report.summary for name, report in nights.reports.items()}
            print_json({"status": nights.status, "models": summaries})
        else:
            for report in nights.reports.values():
                present(report, as_json=json, verbose=verbose)
        stops = (provenance.why_stopped(report.outcome) for report in nights.reports.values())
        for note in filter(None, (*stops, *nights.notes)):
            console(stderr=True).print(sentence(note, "yellow"), soft_wrap=True)
        raise SystemExit(nights.exit_code)
