"""The settings of one run: those that audits share, and each audit's own."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from voirdire.audits.base.settings import Analysis, Recorded, Settings
from voirdire.audits.calibration.settings import ConfidenceLog, Threshold
from voirdire.audits.cct.settings import Editing, Mentions
from voirdire.audits.decisions.settings import People
from voirdire.audits.marking.settings import Marking
from voirdire.audits.options.settings import Debiasing
from voirdire.audits.paths.settings import Rating
from voirdire.audits.probes.settings import Probes
from voirdire.audits.templates.settings import Formats
from voirdire.client.settings import BY_FILE, Configured, Located
from voirdire.judge.settings import Guarantee, Judging
from voirdire.options import Command, Group, Names, Option, Share, assignments, declared

MARGIN = 0.05


class Reanalysis(Analysis, Threshold, Mentions, Guarantee):
    """All that costs no calls, and so may change when a run is analyzed again."""


class AnalyzeSettings(Recorded, ConfidenceLog, People, Reanalysis, Located, Configured):
    command: ClassVar[Command] = Command(
        without=("price", *declared(Guarantee)), helps={"out": "The folder to write to."}
    )


class RunSettings(
    Settings, Marking, Rating, Probes, Debiasing, Formats, Editing, People, Reanalysis, Judging
):
    # Those to run when the command names none.
    audits: Names = Field(default=(), exclude=True)
    # A `Judge` or a function that was given as the model.
    function: Annotated[Any, Field(exclude=True)] = None


def idle_on(*audits: str) -> list[str]:
    """The options of a run that a command of these audits does without."""
    idle = [name for name, option in declared(RunSettings).items() if not option.serves(audits)]
    return [*idle, "data", "size", "level", "draw", "audits"]


class Margins(Group):
    """For a run that is held against a baseline."""

    panel = "Analysis and report"
    stored = False

    margin: Annotated[
        dict[str, Share],
        BeforeValidator(assignments),
        Option(
            f"The drop that a pass rules out, by metric or audit.metric. Default: {MARGIN}.",
            "METRIC=X",
            example={"accuracy": MARGIN},
        ),
    ] = {}


class SeveralSettings(RunSettings):
    """Of one of several models, each with settings of its own over those that all share."""

    command: ClassVar[Command] = Command(
        without=BY_FILE,
        repeated=("model", "base_url", "api_key_env"),
        helps={
            "model": "As for audit, or NAME@URL. Repeat it. Default: the settings file's models.",
            "base_url": "One server for all models, or one for each.",
            "api_key_env": "One key's variable for all, or one for each.",
        },
    )

    models: tuple[dict[str, Any], ...] = Field(default=(), exclude=True)
    # What reports call the model.
    name: str | None = Field(default=None, exclude=True)
