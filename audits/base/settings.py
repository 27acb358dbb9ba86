"""Every setting, validated once."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.cct.settings import Editing, Mentions
from voirdire.audits.paths.rating import Form, Method
from voirdire.audits.probes.settings import Fairness
from voirdire.client.prices import Price
from voirdire.client.settings import Endpoint, Running
from voirdire.data.settings import Reading
from voirdire.judge.settings import Guarantee, Judging
from voirdire.options import PRIVATE, Names, Share, assignments, listed, split
from voirdire.workflows.compare.settings import Comparing
from voirdire.workflows.nightly.settings import Watching

Size = Literal["tiny", "small", "medium", "full"]

_Stop = Annotated[str, Field(min_length=1)]


def _price(value: object) -> object:
    """`3,15`: dollars a million tokens in and out, and perhaps for cached ones."""
    parts = split(value)
    if not isinstance(parts, list | tuple):
        return value
    if len(parts) not in (2, 3) or not all(0 <= float(part) < 1e6 for part in parts):
        raise ValueError("write dollars a million tokens as IN,OUT")
    sent, written, *cached = map(float, parts)
    return Price(sent, written, cached[0] if cached else sent)


def by_audit(value: object) -> object:
    """`--template` values as files by audit; one with no audit goes under ""."""
    value = listed(value)
    if not isinstance(value, list | tuple):
        return value
    files: dict[str, str] = {}
    for entry in map(str, value):
        audit, sign, file = entry.partition("=")
        files |= {audit: file} if sign and audit.isalpha() else {"": entry}
    return files


class Analysis(Mentions, Guarantee):
    """Settings that change how stored replies are read and shown. They cost no calls."""

    tolerance: Annotated[Tolerances, BeforeValidator(assignments)] = Tolerances()
    verdict_pattern: Annotated[str | None, PRIVATE] = None
    reply_field: Annotated[str | None, PRIVATE] = None
    group_by: Names = ()
    binning: Literal["equal-width", "equal-mass"] = "equal-width"
    target_error: Share = 0.1
    price: Annotated[Price, BeforeValidator(_price)] | None = None
    hide_text: bool = False


class Settings(
    Comparing, Judging, Watching, Editing, Fairness, Running, Reading, Endpoint, Analysis
):
    data: Annotated[Path | list[dict[str, Any]] | None, PRIVATE] = None
    level: Annotated[int, Field(ge=1, le=5)] | None = None
    size: Size | None = None
    limit: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    template: Annotated[dict[str, Path], BeforeValidator(by_audit), PRIVATE] = {}
    system: Annotated[str | None, PRIVATE] = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    stop: Annotated[tuple[_Stop, ...], BeforeValidator(listed), PRIVATE] = ()
    samples: Annotated[int, Field(ge=1, le=256)] | None = None
    confidence: Annotated[tuple[Method, ...], BeforeValidator(split)] = ()
    rating_form: Form = "follow_up"
    grader: str | None = None
    shots: Annotated[int, Field(ge=0, le=50)] = 0
    seed: int = 0
    draw: Annotated[int, Field(ge=0)] = 0
    balance: bool = False
    # Those to run when the command names none.
    audits: Names = ()

    def with_defaults(self, **defaults: Any) -> Self:
        """For settings not given. They do not count as chosen, so a model may refuse them."""
        unset = {k: v for k, v in defaults.items() if k not in self.model_fields_set}
        chosen = self.model_fields_set | unset.keys() - {"temperature", "top_p", "max_tokens"}
        return self.model_construct(chosen, **(dict(self) | unset))
