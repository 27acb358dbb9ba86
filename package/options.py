"""What every group of settings is made of: strict models, and values as flags spell them."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

# Marks, in `Annotated`, a setting that holds the user's words or names their files.
PRIVATE = "private"


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


def split(value: object) -> object:
    """`a,b`, a repeated flag, or a list whose entries are taken whole."""
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def assignments(value: object) -> object:
    """`["role=header"]`, as flags give it, or a mapping."""
    value = listed(value)
    if not isinstance(value, list | tuple):
        return value
    if not all("=" in str(entry) for entry in value):
        raise ValueError("write NAME=VALUE")
    return {k.strip(): v.strip() for k, _, v in (str(entry).partition("=") for entry in value)}


Names = Annotated[tuple[str, ...], BeforeValidator(split)]
Share = Annotated[float, Field(gt=0, lt=1)]
# In a settings file, a path is relative to that file.
File = Annotated[Path | None, PRIVATE]
