"""`voirdire audit`."""

from contextlib import closing
from typing import Annotated

import typer

from voirdire.cli import options as o
from voirdire.cli.ending import clear_errors, console, exit_on_checks, given, present
from voirdire.errors import ProviderError

Audits = Annotated[
    list[str] | None,
    typer.Argument(
        help="pairwise, cisc, calibration, cct (default: those that the data supports), "
        "or patterns.",
        metavar="[AUDIT]...",
        show_default=False,
    ),
]


def audit(
    context: typer.Context,
    audits: Audits = None,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    data: o.Data = None,
    column: o.Column = None,
    header: o.Header = None,
    gold: o.Gold = None,
    gold_as: o.GoldAs = None,
    labels: o.Labels = None,
    level: o.Level = None,
    size: o.Size = None,
    limit: o.Limit = None,
    template: o.Template = None,
    system: o.System = None,
    temperature: o.Temperature = None,
    top_p: o.TopP = None,
    max_tokens: o.MaxTokens = None,
    stop: o.Stop = None,
    samples: o.Samples = None,
    confidence: o.Confidence = None,
    rating_form: o.RatingForm = None,
    shots: o.Shots = None,
    edits: o.Edits = None,
    seed: o.Seed = None,
    out: o.Out = None,
    dry_run: o.DryRun = False,
    yes: o.Yes = None,
    max_calls: o.MaxCalls = None,
    concurrency: o.Concurrency = None,
    timeout: o.Timeout = None,
    config: o.Config = None,
    group_by: o.GroupBy = None,
    binning: o.Binning = None,
    target_error: o.TargetError = None,
    price: o.Price = None,
    tolerance: o.Tolerance = None,
    verdict_pattern: o.VerdictPattern = None,
    hide_text: o.HideText = None,
    fail_on: o.FailOn = None,
    json: o.Json = False,
) -> None:
    """Ask a model, print the findings, and write a run folder with report.md."""
    with clear_errors():
        from voirdire.api import auditing
        from voirdire.api.blocking import run_blocking
        from voirdire.audits.settings import resolve
        from voirdire.reports import progress

        options, screen = given(context, "audits", "dry_run", "json"), console(stderr=json)
        if dry_run:
            workload = auditing.dry_run(*audits or (), **options)
            progress.show_plan(screen, workload)
            progress.show_prompts(screen, workload)
            return
        settings = resolve(options)
        try:
            with closing(progress.TerminalWatcher(screen)) as watcher:
                report = run_blocking(auditing.run_audit(audits or (), settings, watcher))
        except auditing.IncompleteRunError as error:
            present(error.report, as_json=json)
            raise ProviderError(f"{error} {progress.how_to_resume(error.report.folder)}") from None
        present(report, as_json=json)
        exit_on_checks(report, settings.fail_on)
