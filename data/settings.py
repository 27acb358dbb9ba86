"""Settings for how a file is read, and how its rows are shown to a model."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from voirdire.options import Group, Names, Option, assignments, listed, one_each

VerdictFormat = Literal["reasoned", "terse", "json", "scores"]


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("name an encoding, such as utf-8, gbk, cp949 or windows-1252") from None
    return codecs.lookup(name).name


def by_audit(value: object) -> object:
    """By audit, or under "" for no audit. A file is a `Path`, and a text a `str`."""
    value = listed(value)
    if isinstance(value, list | tuple):
        named = (
            re.fullmatch(r"([a-z]+)=(.+)", e, re.S) if isinstance(e, str) else None for e in value
        )
        pairs = zip(named, value, strict=True)
        value = one_each([(match[1], match[2]) if match else ("", one) for match, one in pairs])
    if not isinstance(value, dict):
        return value
    return {
        audit: Path(one) if isinstance(one, str) and not re.search(r"\{.*\}|\n", one) else one
        for audit, one in value.items()
    }


class Reading(Group):
    panel = "Data"

    column: Annotated[
        dict[str, str],
        BeforeValidator(assignments),
        Option(
            "A role's column: header, path a.b.0, or position.",
            "ROLE=HEADER",
            common=True,
            private=True,
            example={"question": "prompt"},
        ),
    ] = {}
    labels: Annotated[
        Names,
        Option(
            "Options shared by all rows; for pairs, the words for a,b,tie; for decisions, the "
            "favourable one first.",
            "A,B",
            common=True,
            private=True,
            example=["approve", "deny"],
            spell=lambda labels: labels if "," in "".join(labels) else ",".join(labels),
        ),
    ] = ()
    header: Annotated[bool | None, Option("Whether a CSV's first row is a header.")] = None
    encoding: Annotated[
        Annotated[str, AfterValidator(_text_encoding)] | None,
        Option("Of the data files, such as gbk. Default: detected.", "NAME"),
    ] = None
    skip_bad_rows: Annotated[bool, Option("Leave out and list rows with a fault.")] = False
    gold: Annotated[
        Path | None, Option("Gold answers in a second file: id, answer.", "FILE", private=True)
    ] = None
    gold_as: Annotated[
        Literal["letter", "text", "index0", "index1"] | None,
        Option(
            "How the gold names an option, where that is ambiguous.",
            "FORM",
            audits="options templates cisc calibration audit:cct patterns",
        ),
    ] = None
    scale: Annotated[
        float | None,
        Field(gt=0),
        Option(
            "The top of the confidence scale, where it is not 1 or 100.",
            "X",
            audits="analyze:calibration analyze:cisc analyze:decisions analyze:grading patterns",
        ),
    ] = None


class Wording(Group):
    panel = "Prompts and decoding"

    template: Annotated[
        dict[str, Path | str],
        BeforeValidator(by_audit),
        Option(
            "Your own prompt: a file or its text, perhaps after AUDIT=.",
            "FILE",
            common=True,
            private=True,
            example={"pairwise": "judge.txt"},
            keyword="str | Path | Sequence[str | Path] | Mapping[str, str | Path]",
        ),
    ] = {}
    rubric: Annotated[
        str | None,
        Option(
            "What to judge by, where no column says.",
            "TEXT",
            audits="pairwise grading judge rank decisions",
            private=True,
        ),
    ] = None
    verdict_format: Annotated[
        VerdictFormat | None,
        Option("The judge's built-in prompt.", "FORM", audits="pairwise grading judge rank"),
    ] = None
