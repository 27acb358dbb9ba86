"""What each command takes. Apart from the commands, so that `--help` loads none of them."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from voirdire.audits.base.settings import Settings
from voirdire.audits.paths.settings import Rating
from voirdire.client.settings import BY_FILE, Calling, Located, Sampling
from voirdire.data.settings import Reading
from voirdire.options import Command, Group, Option, declared
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.rank.settings import RankSettings
from voirdire.workflows.run.settings import AnalyzeSettings, Reanalysis, RunSettings, idle_on


class ReportSettings(Reanalysis, Reading, Located):
    command: ClassVar[Command] = Command(
        without=("labels", "header", "scale"),
        helps={
            "out": "Write the report here, not in RUN.",
            "gold": "Labels to add or correct, of some rows or all. They are kept with the run.",
            "column": "A column of the --gold file, such as label=r1,r2,r3.",
            "encoding": "Of the --gold file. Default: detected.",
            "skip_bad_rows": "Leave out and list the --gold file's rows with a fault.",
        },
    )


class ComparisonReportSettings(ReportSettings):
    gates = True


class JudgeFileSettings(RunSettings):
    command: ClassVar[Command] = Command(
        without=idle_on("judge"),
        helps={"samples": "The most further samples of a case. Default: 6."},
    )


class AskSettings(Rating, Settings):
    panel = "The vote"
    command: ClassVar[Command] = Command(
        without=(
            *(declared(Settings).keys() - {*declared(Sampling), *declared(Calling), "reply_field"}),
            *("draw", "balance"),
        ),
        # A settings file's folder and batches are for its audits.
        unfiled=("out", "batch", "setting", "lead", "vote_temperature"),
        helps={
            "samples": "The most paths to draw. Default: 40.",
            "confidence": "How a path is rated. Default: the first.",
            "out": "Keep the replies here, and resume from them.",
        },
    )

    setting: Annotated[Path | None, Option("The ask.json that a cisc audit stored.", "FILE")] = None
    lead: Annotated[
        int | None, Field(ge=1), Option("Agreeing paths that settle it. Default: 3.", "N")
    ] = None
    vote_temperature: Annotated[
        float | None, Field(gt=0), Option("Lower trusts confidence more. Default: 0.2.", "T")
    ] = None


class ProbeSettings(Calling):
    # It makes a handful of calls, one after another, and keeps none.
    command: ClassVar[Command] = Command(
        without=(
            "out",
            "batch",
            *BY_FILE,
            "concurrency",
            "requests_per_minute",
            "tokens_per_minute",
        ),
    )


class ScheduleSettings(NightlySettings):
    panel = "Schedule"
    command: ClassVar[Command] = Command(
        without=(*NightlySettings.command.without, *NightlySettings.command.unfiled),
        repeated=NightlySettings.command.repeated,
        unfiled=("at", "env_file", "requirement", "out"),
        helps={**NightlySettings.command.helps, "out": "Write the files here, and print none."},
    )

    at: Annotated[
        str,
        Field(pattern=r"^([01]?\d|2[0-3]):[0-5]\d$"),
        Option("Local time; UTC for github.", "HH:MM"),
    ] = "03:17"
    env_file: Annotated[Path, Option("Where the keys are.", "FILE")] = Path(
        "~/.config/voirdire/env"
    )
    requirement: Annotated[
        str | None, Option("What a workflow installs. Default: this version.", "SPEC")
    ] = None


class InitSettings(NightlySettings):
    command: ClassVar[Command] = Command(
        without=[
            n for n, o in declared(NightlySettings).items() if o.example is None and n != "config"
        ],
        helps={"config": "The file to write. Default: voirdire.toml."},
    )


COMMANDS: dict[str, type[Group]] = {
    "audit": RunSettings,
    "analyze": AnalyzeSettings,
    "report": ReportSettings,
    "compare": CompareSettings,
    "nightly": NightlySettings,
    "schedule": ScheduleSettings,
    "init": InitSettings,
    "judge": JudgeFileSettings,
    "rank": RankSettings,
    "ask": AskSettings,
    "probe": ProbeSettings,
}
