"""The settings of `compare`. They concern several runs, so no run stores them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import Strict, split

Condition = Literal["template", "system", "placement", "decoding", "confidence"]


class Comparing(Strict):
    # Each holds settings of one model, over those that all share. `nightly` reads them too.
    models: tuple[dict[str, Any], ...] = ()
    # What reports call the model.
    name: str | None = None
    seeds: Annotated[int, Field(ge=1, le=50)] = 3
    vary: Annotated[tuple[Condition, ...], BeforeValidator(split)] = ()
    plan: Path | None = None
