"""Typed replies through `instructor`'s helpers. It makes no call itself, so nothing is re-asked."""

from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


@cache
def response_format(kind: type[BaseModel]) -> dict[str, Any]:
    from instructor import Mode
    from instructor.processing.response import handle_response_model

    _, request = handle_response_model(kind, mode=Mode.JSON_SCHEMA, messages=[])
    return dict(request["response_format"])


def read_object(text: str, kind: type[M]) -> M | None:
    from instructor.utils import extract_json_from_codeblock

    try:
        # The extractor takes the last span, so a footnote such as [1] must not follow the object.
        return kind.model_validate_json(extract_json_from_codeblock(text[: text.rfind("}") + 1]))
    except (ValidationError, ValueError):
        return None
