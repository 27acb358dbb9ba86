"""Settings for where a model is, and for how a run is carried out."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.options import Strict, listed


class Endpoint(Strict):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None


class Running(Strict):
    """These have no bearing on results, so a run neither stores them nor compares them."""

    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    timeout: Annotated[float, Field(gt=0)] = 300
    max_calls: Annotated[int, Field(ge=1)] | None = None
    max_cost: Annotated[float, Field(gt=0)] | None = None
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    tokens_per_minute: Annotated[int, Field(ge=1)] | None = None
    batch: bool = False
    export_batch: Path | None = None
    import_batch: Annotated[tuple[Path, ...], BeforeValidator(listed)] = ()
    yes: bool = False
    fail_on: Literal["fail", "inconclusive"] | None = None
    out: Path | None = None

    @property
    def by_file(self) -> bool:
        return bool(self.export_batch or self.import_batch)
