"""Settings for where a model is, and for how a run is carried out."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from voirdire.audits.fields import Strict


class Endpoint(Strict):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None


class Running(Strict):
    """These have no bearing on results, so a run neither stores them nor compares them."""

    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    timeout: Annotated[float, Field(gt=0)] = 300
    max_calls: Annotated[int, Field(ge=1)] | None = None
    yes: bool = False
    fail_on: Literal["fail", "inconclusive"] | None = None
    out: Path | None = None
