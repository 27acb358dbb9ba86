"""Settings for how a file is read."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from voirdire.options import PRIVATE, File, Names, Strict, assignments


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("name an encoding, such as utf-8, gbk, cp949 or windows-1252") from None
    return codecs.lookup(name).name


class Reading(Strict):
    column: Annotated[dict[str, str], BeforeValidator(assignments), PRIVATE] = {}
    header: bool | None = None
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    skip_bad_rows: bool = False
    gold: File = None
    gold_as: Literal["letter", "text", "index0", "index1"] | None = None
    labels: Annotated[Names, PRIVATE] = ()
    scale: Annotated[float, Field(gt=0)] | None = None
    day_first: bool | None = None
    calibrator: File = None
