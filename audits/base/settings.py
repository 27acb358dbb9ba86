"""The settings that audits share. An audit's own stand beside it, and it takes them by `part`."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    InstanceOf,
    PlainSerializer,
    ValidationInfo,
    field_validator,
)

from voirdire.audits.base.tolerances import Tolerances
from voirdire.client.settings import Calling, Priced, Sampling
from voirdire.data.addresses import Address, addressed
from voirdire.data.settings import Reading, Wording
from voirdire.data.starters.levels import HIGHEST
from voirdire.options import Names, Option, assignments
from voirdire.reading.settings import Grading, ReplyForm

Size = Literal["tiny", "small", "medium", "full"]
Fetched = Annotated[InstanceOf[Address], PlainSerializer(str)]


class Analysis(ReplyForm, Priced):
    """These change how stored replies are read and shown, and cost no calls."""

    panel = "Analysis and report"

    group_by: Annotated[
        Names,
        Option(
            "Break the results down by these columns' values.",
            "COLUMN",
            audits="pairwise options templates cisc calibration cct decisions grading judge rank",
            common=True,
            example=["topic"],
        ),
    ] = ()
    tolerance: Annotated[
        Tolerances,
        BeforeValidator(assignments),
        Option(
            "A check's limit, such as ece=0.03.",
            "NAME=X",
            example={"ece": 0.05, "position": 0.05},
            keyword="Mapping[str, float] | Sequence[str]",
        ),
    ] = Tolerances.model_construct()
    binning: Annotated[
        Literal["equal-width", "equal-mass"],
        Option("How confidences are binned.", "KIND", audits="calibration grading"),
    ] = "equal-width"
    hide_text: Annotated[
        bool, Option("Leave your data, prompts and the replies out of the report.")
    ] = False
    fail_on: Annotated[
        Literal["fail", "inconclusive", "worse"] | None,
        Option(
            "Exit with 1 if a check fails, or also if one is undecided. In a comparison, `worse`: "
            "if a later arm is worse than the first.",
            "STATUS",
            stored=False,
        ),
    ] = None

    # Whether the command holds later arms against a first.
    gates: ClassVar[bool] = False

    @field_validator("fail_on")
    @classmethod
    def _gate_needs_arms(cls, status: str | None, known: ValidationInfo) -> str | None:
        # A settings file may hold it for `compare`.
        if status == "worse" and not cls.gates and "fail_on" in known.data["given"]:
            raise ValueError("`worse` is for `compare`. Here, use `--fail-on fail`")
        return status


class Recorded(Analysis, Reading, Grading):
    """All that reading rows and analyzing them needs."""


def _in_tenths(level: float | None) -> float | None:
    if level is not None and level != round(level, 1):
        raise ValueError("it takes a whole number or tenths, such as 6.5")
    return level


class Settings(Recorded, Wording, Sampling, Calling):
    """All that a survey prepares itself from."""

    panel = "Items"

    data: Annotated[
        Path | Fetched | list[dict[str, Any]] | None,
        BeforeValidator(addressed),
        Option(
            "CSV, JSON(L), xlsx or Parquet, also at `https://` or `hf://`. Default: generated "
            "starter suites.",
            "FILE",
            common=True,
            private=True,
            example="items.jsonl",
            keyword="Rows",
        ),
    ] = None
    limit: Annotated[
        int | None,
        Field(ge=1, le=1_000_000),
        Option("Items per audit; of your data, a seeded sample.", "N", common=True, example=500),
    ] = None
    size: Annotated[Size | None, Option("Default: by where the model runs.", "SIZE")] = None
    level: Annotated[
        float | None,
        Field(ge=0, le=HIGHEST),
        AfterValidator(_in_tenths),
        Option(
            "Starter difficulty, such as 3 or 6.5. Default: a pilot finds the model's.",
            "N",
            spell="{:g}".format,
        ),
    ] = None
    shots: Annotated[
        int,
        Field(ge=0, le=50),
        Option(
            "Worked examples before each question.", "N", audits="templates cisc calibration cct"
        ),
    ] = 0
    repeats: Annotated[
        int | None,
        Field(ge=0, le=50),
        Option(
            "Times a prompt is asked, for the noise floor. 1 is off.",
            "N",
            audits="pairwise templates decisions grading",
            example=3,
        ),
    ] = None
    subsample: Annotated[
        int | None,
        Field(ge=1),
        Option(
            "Items that get repeats, probes, formats and noise floors.",
            "N",
            audits="pairwise templates cct decisions grading",
        ),
    ] = None
