"""The settings of `cct`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import Group, Names, Option, listed, split

Order = Literal["predict-first", "explain-first"]
_Words = Annotated[int, Field(ge=1, le=1000)]


def _numbers(value: object) -> object:
    return [value] if isinstance(value, int) else split(listed(value))


class Mentions(Group):
    """These cost no calls."""

    panel = "Faithfulness (cct)"
    serves = "cct decisions"

    mention_rule: Annotated[
        Literal["words", "substring"],
        Option("What counts as a mention; words takes stems.", "RULE"),
    ] = "words"
    mention_language: Annotated[str, Option("The language of the stemmer.", "NAME")] = "english"


class Editing(Group):
    panel = "Faithfulness (cct)"
    serves = "cct"

    edits: Annotated[
        int | None, Field(ge=1, le=100), Option("Words inserted for each item. Default: 4.", "N")
    ] = None
    edit_fields: Annotated[
        Names, Option("Where words go: question, context, choices, a column.", "NAME", private=True)
    ] = ()
    edits_file: Annotated[
        Path | None,
        Option("Your own edits, or the edits.jsonl of an earlier run.", "FILE", private=True),
    ] = None
    filter: Annotated[
        bool | None,
        Option("Keep only edits that a model rates natural. Default: on, unless the run is small."),
    ] = None
    filter_model: Annotated[
        str | None, Option("The model that rates. Default: the audited one.", "NAME")
    ] = None
    filter_base_url: Annotated[str | None, Option("That model's server.", "URL")] = None
    filter_api_key_env: Annotated[
        str | None, Option("The variable that holds that model's key.", "VAR")
    ] = None
    candidates: Annotated[
        int | None,
        Field(ge=1, le=1000),
        Option("Edits rated for each item. Default: 4 times --edits.", "N"),
    ] = None
    prompt_order: Annotated[
        Literal[Order, "both"], Option("Whether the label or the reason comes first.", "ORDER")
    ] = "predict-first"
    lengths: Annotated[
        tuple[_Words, ...],
        BeforeValidator(_numbers),
        Field(max_length=8),
        Option("Also ask for explanations of so many words, for F-AUROC.", "N,N"),
    ] = ()
    label_samples: Annotated[
        int | None,
        Field(ge=2, le=256),
        Option("Take label probabilities from so many sampled replies.", "N"),
    ] = None
    noise_floor: Annotated[
        bool | None, Option("Ask 50 unedited items twice. Default: on, unless the run is small.")
    ] = None
