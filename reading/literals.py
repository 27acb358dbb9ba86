"""Python and JSON values as answers, where case, quotes, order and length all matter."""

import ast
import json
import warnings
from contextlib import suppress
from functools import lru_cache

_LONGEST = 100_000
_UNREADABLE = (ValueError, SyntaxError, RecursionError, MemoryError, TypeError, OverflowError)


def parse_literal(text: str) -> object:
    """Raises `ValueError` for what is neither."""
    if len(text) <= _LONGEST:
        with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
        with suppress(*_UNREADABLE):
            return json.loads(text, strict=False)
    raise ValueError("no literal")


@lru_cache(maxsize=4096)
def canonical_literal(text: str) -> str | None:
    """One spelling for each value."""
    try:
        return _spelled(parse_literal(text))
    except _UNREADABLE:
        return None


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{" + ", ".join(sorted(f"{_spelled(k)}: {_spelled(v)}" for k, v in value.items())) + "}"
        )
    if isinstance(value, set):
        return "{" + ", ".join(sorted(map(_spelled, value))) + "}" if value else "set()"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spelled, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_spelled, value)) + (",)" if len(value) == 1 else ")")
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)
