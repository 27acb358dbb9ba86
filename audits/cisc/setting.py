"""The setting that an audit saves for `voirdire ask`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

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
    # The prompts and decoding that it was tuned with.
    survey: dict[str, Any] | None
