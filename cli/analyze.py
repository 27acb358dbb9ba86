"""`voirdire analyze`."""

from typing import Annotated

import typer

from voirdire.cli import options as o
from voirdire.cli.ending import clear_errors, exit_on_checks, given, present


def analyze(
    context: typer.Context,
    audit: Annotated[str, typer.Argument(help="cisc or calibration.", metavar="AUDIT")],
    files: Annotated[list[str], typer.Argument(help="JSONL, JSON or CSV.", metavar="FILE...")],
    column: o.Column = None,
    header: o.Header = None,
    gold: o.Gold = None,
    gold_as: o.GoldAs = None,
    labels: o.Labels = None,
    scale: o.Scale = None,
    day_first: o.DayFirst = None,
    calibrator: o.Calibrator = None,
    out: o.Out = None,
    config: o.Config = None,
    group_by: o.GroupBy = None,
    binning: o.Binning = None,
    target_error: o.TargetError = None,
    tolerance: o.Tolerance = None,
    hide_text: o.HideText = None,
    fail_on: o.FailOn = None,
    json: o.Json = False,
) -> None:
    """Analyze outputs recorded elsewhere. No model is called."""
    with clear_errors():
        from voirdire.api.analyzing import run_analysis
        from voirdire.audits.settings import resolve

        settings = resolve(given(context, "audit", "files", "json"))
        report = run_analysis(audit, tuple(files), settings)
        present(report, as_json=json, findings=True)
        exit_on_checks(report, settings.fail_on)
