"""The settings of `nightly`. They concern a history, so no run stores them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from voirdire.options import Command, Group, Option
from voirdire.workflows.run.settings import Margins, SeveralSettings


class Watching(Group):
    panel = "Nightly"
    stored = False

    history: Annotated[
        Path | None,
        Option(
            "The folder of the baseline and all nights.",
            "DIR",
            common=True,
            private=True,
            example="voirdire-history",
        ),
    ] = None
    false_alarms: Annotated[
        float,
        Field(gt=0, le=0.2),
        Option("The share of quiet nights that may fail.", "X", example=0.01),
    ] = 0.01
    junit: Annotated[Path | None, Option("Also write JUnit XML for all models here.", "FILE")] = (
        None
    )
    webhook_env: Annotated[
        str | None,
        Option(
            "The variable that holds a Slack-compatible webhook's URL.",
            "VAR",
            example="SLACK_WEBHOOK_URL",
        ),
    ] = None
    accept: Annotated[bool, Option("Run in full, and make that the baseline.")] = False
    needs_baseline: Annotated[
        bool | None, Option("Refuse to start a history. Default: only in a schedule.")
    ] = None
    pinned: Annotated[str | None, Option("Refuse to run as any other version.", "VERSION")] = None


class NightlySettings(SeveralSettings, Margins, Watching):
    command: ClassVar[Command] = replace(
        SeveralSettings.command,
        # Each night has a draw of its own.
        without=(*SeveralSettings.command.without, "draw"),
        # Left in a file, these would hold for every night.
        unfiled=("accept", "needs_baseline", "pinned"),
        helps={**SeveralSettings.command.helps, "out": "Also write tonight's report here."},
    )
