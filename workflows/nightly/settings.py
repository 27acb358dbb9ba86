"""The settings of `nightly`. They concern a history, so no run stores them."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from voirdire.options import Share, Strict, assignments


class Watching(Strict):
    history: Path | None = None
    # By `metric` or `audit.metric`: the drop that a pass rules out.
    margin: Annotated[dict[str, Share], BeforeValidator(assignments)] = {}
    false_alarms: Annotated[float, Field(gt=0, le=0.2)] = 0.01
    junit: Path | None = None
    webhook_env: str | None = None
