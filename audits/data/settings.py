"""Settings for how a file is read."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.audits.fields import PRIVATE, File, Names, Strict, assignments


class Reading(Strict):
    column: Annotated[dict[str, str], BeforeValidator(assignments), PRIVATE] = {}
    header: bool | None = None
    gold: File = None
    gold_as: Literal["letter", "text", "index0", "index1"] | None = None
    labels: Annotated[Names, PRIVATE] = ()
    scale: Annotated[float, Field(gt=0)] | None = None
    day_first: bool | None = None
    calibrator: File = None
