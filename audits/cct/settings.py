"""The settings of `cct`."""

from typing import Annotated

from pydantic import Field

from voirdire.audits.fields import Strict


class Mentions(Strict):
    """These cost no calls."""


class Editing(Strict):
    edits: Annotated[int, Field(ge=1, le=100)] | None = None
