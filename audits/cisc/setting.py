"""The setting that an audit stores for `voirdire ask`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from voirdire.audits.paths.rating import Sampled
from voirdire.data.stored import load_stored, located
from voirdire.errors import InputError
from voirdire.types import Target
from voirdire.wording import quoted

SETTING_FILE = "ask.json"


class AskSetting(BaseModel):
    format: Literal[1] = 1
    # The model that it was tuned on; None for recorded paths.
    model: str | None = None
    lead: Annotated[int, Field(ge=1)]
    samples: Annotated[int, Field(ge=1, le=256)]
    # None is plain majority voting, which needs no rating calls.
    vote_temperature: Annotated[float, Field(gt=0)] | None
    confidence: str | None
    survey: Sampled | None


def load_setting(path: Path, target: Target) -> AskSetting:
    stored = load_stored(
        AskSetting, located(path, SETTING_FILE), "a setting stored by a `cisc` audit"
    )
    if stored.model not in (None, target.name):
        raise InputError(
            f"That setting was tuned on {quoted(stored.model)}, not {quoted(target.name)}."
        )
    return stored
