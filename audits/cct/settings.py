"""The settings of `cct`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import PRIVATE, File, Names, Strict, listed, split

Order = Literal["predict-first", "explain-first"]
_Words = Annotated[int, Field(ge=1, le=1000)]


def _numbers(value: object) -> object:
    return [value] if isinstance(value, int) else split(listed(value))


class Mentions(Strict):
    """These cost no calls."""

    mention_rule: Literal["words", "substring"] = "words"
    mention_language: str = "english"


class Editing(Strict):
    edits: Annotated[int, Field(ge=1, le=100)] | None = None
    edit_fields: Annotated[Names, PRIVATE] = ()
    edits_file: File = None
    filter: bool | None = None
    filter_model: str | None = None
    filter_base_url: str | None = None
    filter_api_key_env: str | None = None
    candidates: Annotated[int, Field(ge=1, le=1000)] | None = None
    prompt_order: Order | Literal["both"] = "predict-first"
    lengths: Annotated[tuple[_Words, ...], BeforeValidator(_numbers), Field(max_length=8)] = ()
    label_samples: Annotated[int, Field(ge=2, le=256)] | None = None
    noise_floor: bool | None = None
