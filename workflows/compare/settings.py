"""The settings of `compare`. They concern several runs, so no run stores them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import Group, Option, split
from voirdire.workflows.run.settings import Margins, SeveralSettings

Condition = Literal["template", "system", "placement", "decoding", "confidence"]


class Comparing(Group):
    panel = "Comparing"
    stored = False

    seeds: Annotated[
        Annotated[int, Field(ge=1, le=50)] | None,
        Option("Runs of each model. Default: 3, or 1 in a gate at temperature 0.", "N"),
    ] = None
    vary: Annotated[
        tuple[Condition, ...], BeforeValidator(split), Option("What the arms may differ in.", "A,B")
    ] = ()
    plan: Annotated[
        Path | None, Option("A locked plan. The report says whether it was kept.", "FILE")
    ] = None


class CompareSettings(SeveralSettings, Margins, Comparing):
    gates = True
