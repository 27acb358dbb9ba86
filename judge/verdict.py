"""What a judge returns, and the typed replies that it asks its model for."""

from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from voirdire.reading.grades import Scale
from voirdire.reading.verdicts import MARKS

Winner = Literal["a", "b", "tie"]
WINNERS: tuple[Winner, ...] = ("a", "b", "tie")


class Verdict(BaseModel):
    """A comparison has a `winner`, and a grading a `grade`. Both are None on abstention."""

    model_config = ConfigDict(frozen=True)

    winner: Winner | None = None
    # `pass`, `fail`, or a number on the scale.
    grade: str | int | float | None = None
    # The probability of the likeliest outcome, also on abstention. Calibrated, with a fit.
    # None if there are no logprobs, no stated confidence and no samples to tell it from.
    confidence: float | None
    abstained: bool
    # What it would say if it had to.
    leaning: str | int | float | None
    # The reasons in one reply that reached the outcome. Its A and B are the caller's.
    rationale: str
    calls: int
    reasks: int
    # US dollars; None if a price is unknown.
    cost: float | None
    escalated: bool
    # Whether it was escalated though settled, as a check on the judge's own model.
    checked: bool = False
    steps: tuple[str, ...]
    # Why a call brought no reply. Such a case is undecided, which is no abstention.
    failure: str | None = None
    # With `criteria`, the verdict on each. This one then has the lowest grade, or the winner that
    # loses on none.
    criteria: dict[str, "Verdict"] = Field(default={}, exclude_if=lambda verdicts: not verdicts)

    @property
    def outcome(self) -> str | int | float | None:
        return self.winner or self.grade

    @property
    def passed(self) -> bool | None:
        return {"pass": True, "fail": False}.get(str(self.grade))


def labels_of(scale: Scale | None) -> tuple[str, ...]:
    """The words at which a reply's logprobs are worth storing."""
    return (*scale.labels, "yes", "no") if scale else MARKS


@cache
def reply_type(
    scale: Scale | None, criteria: tuple[str, ...] = (), *, confident: bool
) -> type[BaseModel]:
    """Reasons come first, so that the verdict can rest on them."""
    config = ConfigDict(json_schema_extra={"additionalProperties": False})
    if criteria:
        one = reply_type(scale, confident=confident)
        each: Any = {f"on_{n}": (one, Field(alias=name)) for n, name in enumerate(criteria)}
        return create_model("Verdicts", __config__=config, **each)
    verdict: Any = {"winner": (Literal["A", "B", "tie"], ...)}
    if scale:
        verdict = {"grade": (Literal["pass", "fail"] if scale.binary else float, ...)}
    sure: Any = {"confidence": (float, ...)} if confident else {}
    return create_model("Verdict", __config__=config, reasons=(str, ...), **verdict, **sure)
