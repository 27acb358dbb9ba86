"""The settings of the probes that `pairwise` and `grading` share."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from voirdire.options import Group, Names, Option, assignments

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


def _flat(probes: dict[str, dict[str, str]]) -> dict[str, str]:
    return {f"{name}:{old}": new for name, words in probes.items() for old, new in words.items()}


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
        BeforeValidator(_substitutions),
        Option(
            "A word that a probe of your own replaces.",
            "PROBE:OLD=NEW",
            private=True,
            example={"spelling": {"colour": "color"}},
            keyword="Mapping[str, Mapping[str, str]] | Sequence[str]",
            spell=_flat,
        ),
    ] = {}
