"""Settings for how a reply is read."""

import re
from typing import Annotated, Final, Literal

from pydantic import BeforeValidator

from voirdire.options import Group, Option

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


class ReplyForm(Group):
    panel = "Reading replies"

    reply_field: Annotated[
        str | None,
        Option(
            "The field of a JSON reply that holds the answer, grade or verdict.",
            "PATH",
            audits="pairwise options templates cisc calibration audit:cct decisions grading judge",
            private=True,
        ),
    ] = None
    verdict_pattern: Annotated[
        str | None,
        Option(
            "A regular expression that captures A, B or C, or the grade.",
            "REGEX",
            audits="pairwise grading judge",
            private=True,
        ),
    ] = None


class Grading(Group):
    panel = "Reading replies"

    grades: Annotated[
        Annotated[tuple[int, int] | Literal["0.0-1.0"], BeforeValidator(_grades)] | None,
        Option(
            f"pass-fail (default), a scale such as 1-5, or {SCORE}.",
            "SCALE",
            audits="grading judge decisions",
            keyword="str | tuple[float, float]",
            spell=lambda ends: "-".join(map(str, ends)),
        ),
    ] = None
