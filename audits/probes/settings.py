"""The settings of the probes that `pairwise` and `grading` share."""

from collections.abc import Callable
from typing import Annotated

from pydantic import BeforeValidator, Field

from voirdire.options import Group, Names, Option, assignments

_Name = Annotated[str, Field(pattern=r"^[^\W_](?:_?[^\W_])*$", max_length=40)]
_Words = Annotated[dict[Annotated[str, Field(min_length=1)], str], Field(min_length=1)]


def word_tables(form: str) -> Callable[[object], object]:
    """Reads `["dialect:colour=color"]`, as flags give it, or a table of tables."""

    def nested(value: object) -> object:
        flat = assignments(value)
        if flat is value or not isinstance(flat, dict):
            return value
        tables: dict[str, dict[str, str]] = {}
        for key, new in flat.items():
            name, colon, old = key.partition(":")
            if not colon:
                raise ValueError(f"write {form}")
            tables.setdefault(name, {})[old] = new
        return tables

    return nested


def flat_tables(tables: dict[str, dict[str, str]]) -> dict[str, str]:
    return {f"{name}:{old}": new for name, words in tables.items() for old, new in words.items()}


class Probes(Group):
    panel = "Fairness"
    serves = "pairwise grading"

    probes: Annotated[
        Names,
        Option(
            "Any of padding, markdown, authority, self_preference, gender, origin; or none.",
            "A,B",
            example=["padding", "authority"],
        ),
    ] = ()
    substitutions: Annotated[
        dict[_Name, _Words],
        BeforeValidator(word_tables("PROBE:OLD=NEW")),
        Option(
            "A word that a probe of your own, or an attribute, replaces.",
            "PROBE:OLD=NEW",
            audits="pairwise grading decisions",
            private=True,
            example={"spelling": {"colour": "color"}},
            keyword="Mapping[str, Mapping[str, str]] | Sequence[str]",
            spell=flat_tables,
        ),
    ] = {}
