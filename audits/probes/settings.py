"""The settings of the fairness audits: `pairwise`, `options`, `templates` and `grading`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import PRIVATE, Names, Strict, assignments

VerdictFormat = Literal["reasoned", "terse", "json", "scores"]
_Name = Annotated[str, Field(pattern=r"^[^\W_](?:_?[^\W_])*$", max_length=40)]
_Words = Annotated[dict[Annotated[str, Field(min_length=1)], str], Field(min_length=1)]


def _substitutions(value: object) -> object:
    """`["dialect:colour=color"]`, as flags give it, or a table of tables."""
    flat = assignments(value)
    if flat is value or not isinstance(flat, dict):
        return value
    nested: dict[str, dict[str, str]] = {}
    for key, new in flat.items():
        name, colon, old = key.partition(":")
        if not colon:
            raise ValueError("write PROBE:OLD=NEW")
        nested.setdefault(name, {})[old] = new
    return nested


class Fairness(Strict):
    verdict_format: VerdictFormat | None = None
    repeats: Annotated[int, Field(ge=0, le=50)] | None = None
    probes: Names = ()
    substitutions: Annotated[dict[_Name, _Words], BeforeValidator(_substitutions), PRIVATE] = {}
    formats: Annotated[Names, PRIVATE] = ()
    subsample: Annotated[int, Field(ge=1)] | None = None
    debias: Literal["rotation", "pride"] = "rotation"
