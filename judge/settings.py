"""The settings of `Judge`."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, PlainSerializer

from voirdire.client.settings import BY_FILE, Calling, Endpoint, OtherModel, Sampling, endpoint_of
from voirdire.data.settings import Reading, Wording
from voirdire.options import Command, Group, Option, Share, listed, split
from voirdire.reading.settings import Grading, ReplyForm
from voirdire.types import Callee
from voirdire.wording import name_of

_PANEL = "The judge (judge, or --model judge/NAME)"


def _each(value: object) -> object:
    return [value] if callable(value) or isinstance(value, dict) else listed(value)


class Guarantee(Group):
    """A stored run can be fitted to others, with no calls."""

    panel = _PANEL
    serves = "judge"

    target_agreement: Annotated[
        Share, Option("Agreement to reach: with a fit's labels, and with --escalate.", "X")
    ] = 0.85
    guarantee: Annotated[Share, Option("For a fit: the confidence that it holds.", "X")] = 0.9


class Judging(Group):
    panel = _PANEL
    serves = "judge"

    escalate: Annotated[
        tuple[OtherModel, ...],
        BeforeValidator(_each),
        Option(
            "A stronger model for unsure cases, as NAME or NAME@URL. Repeat for a panel.",
            "NAME",
            keyword="str | Mapping[str, str] | Sequence[str | Mapping[str, str]]",
        ),
    ] = ()
    tools: Annotated[
        tuple[Any, ...],
        BeforeValidator(lambda value: split(_each(value))),
        PlainSerializer(lambda tools: [t if isinstance(t, str) else name_of(t) for t in tools]),
        Option(
            "calculator, or your own typed module:function.",
            "A,B",
            keyword="Callable[..., object] | Sequence[str | Callable[..., object]]",
        ),
    ] = ()
    tool_rounds: Annotated[
        int, Field(ge=1, le=20), Option("Turns of tool calls in one hearing.", "N")
    ] = 3
    reasks: Annotated[
        int, Field(ge=0, le=5), Option("Re-asks after a reply with no verdict.", "N")
    ] = 1
    sure: Annotated[
        float, Field(ge=0, le=1), Option("Replies that agree at this probability settle it.", "X")
    ] = 0.75
    case_calls: Annotated[
        int, Field(ge=1, le=1000), Option("The most calls for one case.", "N")
    ] = 24
    abstain: Annotated[bool, Option("Whether an unsure case is left open.")] = True
    fit: Annotated[
        Path | None, Option("The fit.json from a run on labelled cases.", "FILE", private=True)
    ] = None

    @property
    def panel_models(self) -> dict[Callee, Endpoint]:
        return {
            Callee(f"panel {n}"): endpoint_of(model).helping(self.part(Endpoint))
            for n, model in enumerate(self.escalate, 1)
        }


class JudgeSettings(Judging, Guarantee, Wording, Sampling, Grading, ReplyForm, Reading, Calling):
    # It answers at once and keeps no folder.
    command: ClassVar[Command] = Command(
        without=("out", "batch", *BY_FILE, "skip_bad_rows", "scale", "gold_as")
    )


class FitSettings(Guarantee, Reading):
    """What `Judge.fit` takes."""

    command: ClassVar[Command] = Command(without=("skip_bad_rows", "scale", "gold_as"))
