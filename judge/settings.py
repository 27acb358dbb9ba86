"""The settings of `Judge`, `voirdire judge` and `grading`."""

import re
from typing import Annotated, Any, Final, Literal

from pydantic import BeforeValidator, Field, PlainSerializer

from voirdire.client.functions import name_of
from voirdire.options import PRIVATE, File, Share, Strict, listed, split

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


def _each(value: object) -> object:
    return [value] if callable(value) or isinstance(value, dict) else listed(value)


class Guarantee(Strict):
    """These cost no calls."""

    target_agreement: Share = 0.85
    guarantee: Share = 0.9


class Judging(Strict):
    grades: Annotated[tuple[int, int] | Literal["0.0-1.0"], BeforeValidator(_grades)] | None = None
    rubric: Annotated[str | None, PRIVATE] = None
    # Names, `NAME@URL`, or tables of `model`, `base_url` and `api_key_env`. Several are a panel.
    escalate: Annotated[tuple[str | dict[str, str], ...], BeforeValidator(_each)] = ()
    tools: Annotated[
        tuple[Any, ...],
        BeforeValidator(lambda value: split(_each(value))),
        PlainSerializer(lambda tools: [t if isinstance(t, str) else name_of(t) for t in tools]),
    ] = ()
    tool_rounds: Annotated[int, Field(ge=1, le=20)] = 3
    reasks: Annotated[int, Field(ge=0, le=5)] = 1
    sure: Annotated[float, Field(ge=0, le=1)] = 0.75
    case_calls: Annotated[int, Field(ge=1, le=1000)] = 24
    abstain: bool = True
    fit: File = None
    # A `Judge` or a function that was given as the model.
    function: Annotated[Any, Field(exclude=True)] = None
