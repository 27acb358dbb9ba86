"""Settings for how a reply is read."""

import re
from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from voirdire.options import Group, Names, Option

# A score from 0 to 1, since `0-1` is fail and pass.
SCORE: Final = "0.0-1.0"


def _grades(value: object) -> object:
    if value == "pass-fail":
        return (0, 1)
    if isinstance(value, list | tuple) and any(isinstance(end, float) for end in value):
        value = "-".join(map(str, value))
    if isinstance(value, str) and "." in value:
        value = re.sub(r"\.0+\b", "", value)
        if re.fullmatch(r"0 ?[-–,] ?1", value):
            return SCORE
    found = re.fullmatch(r"(\d+) ?[-–,] ?(\d+)", value) if isinstance(value, str) else None
    ends = tuple(map(int, found.groups())) if found else value
    if not (isinstance(ends, list | tuple) and len(ends) == 2 and 0 <= ends[0] < ends[1] <= 100):
        raise ValueError(f"write pass-fail, {SCORE}, or whole ends up to 100, such as 1-5")
    return ends


def _criteria(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.fullmatch(r"(?=.{1,40}$)[^\W\d_](?:[ _-]?[^\W_])*", name) for name in names):
        raise ValueError("name each in a few plain words; say what they mean in `--rubric`")
    if len({re.sub(r"[ _-]", "", name.casefold()) for name in names}) < len(names):
        raise ValueError("a criterion is named twice")
    return names


class ReplyForm(Group):
    panel = "Reading replies"

    reply_field: Annotated[
        str | None,
        Option(
            "The field of a JSON reply that holds the answer, grade or verdict.",
            "PATH",
            audits="pairwise options templates cisc calibration audit:cct decisions grading judge "
            "rank",
            private=True,
        ),
    ] = None
    verdict_pattern: Annotated[
        str | None,
        Option(
            "A regular expression that captures A, B or C, or the grade.",
            "REGEX",
            audits="pairwise grading judge rank",
            private=True,
        ),
    ] = None
    # The `Criterion` to read, while recorded replies are read for each in turn.
    criterion: Annotated[Any, Field(exclude=True)] = None

    @property
    def place(self) -> Any:
        """Where in a reply its ruling stands."""
        return self.criterion or self.reply_field


class Grading(Group):
    panel = "Reading replies"

    criteria: Annotated[
        Names,
        AfterValidator(_criteria),
        Option(
            "Several grades or verdicts from one reply, each with a label column.",
            "A,B",
            audits="pairwise grading judge",
        ),
    ] = ()
    grades: Annotated[
        Annotated[tuple[int, int] | Literal["0.0-1.0"], BeforeValidator(_grades)] | None,
        Option(
            f"pass-fail (default), a scale such as 1-5, or {SCORE}.",
            "SCALE",
            audits="grading judge rank decisions",
            keyword="str | tuple[float, float]",
            spell=lambda ends: "-".join(map(str, ends)),
        ),
    ] = None
