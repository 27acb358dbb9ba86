"""What a deployment adds to each request: fields of the body, and headers, which are secrets."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from voirdire.errors import InputError

# Caps, sampling and the reading of replies rest on these.
_OWN = (
    "model messages input n stream max_tokens max_completion_tokens max_output_tokens "
    "temperature top_p stop seed logprobs top_logprobs tools reasoning_effort"
)
_NAME = re.compile(r"[\w-]+", re.A)
_REFERENCE = re.compile(r"(\w+ )?\$\{?([A-Za-z_]\w*)\}?", re.A)


def canonical_body(value: object) -> str:
    """One spelling for one object, so that runs can be compared by it."""
    try:
        body = json.loads(value) if isinstance(value, str) else value
        text = json.dumps(body, sort_keys=True, allow_nan=False)
    except (ValueError, TypeError):
        body = None
    if not isinstance(body, dict):
        raise ValueError('write a JSON object, such as {"top_k": 20}')
    if own := sorted(body.keys() & _OWN.split()):
        raise ValueError(f"`{own[0]}` is set by Voirdire or by an option of its own")
    return text


def checked_headers(headers: dict[str, str]) -> dict[str, str]:
    """No message repeats a name either: a mistyped entry may have its value there."""
    if not all(map(_NAME.fullmatch, headers)):
        raise ValueError("write NAME=VALUE, with a name of letters, digits and hyphens")
    return headers


def variable_of(value: str) -> str | None:
    """The variable in `$VAR` or `Bearer $VAR`."""
    return found[2] if (found := _REFERENCE.fullmatch(value)) else None


def public_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """A variable named for the header stands in for a value that was written out."""
    return {
        name: value if variable_of(value) else "$" + name.upper().replace("-", "_")
        for name, value in headers.items()
    }


def read_headers(headers: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for name, value in headers.items():
        if found := _REFERENCE.fullmatch(value):
            if not (secret := os.environ.get(found[2], "").strip()):
                raise InputError(f"The variable for the header `{name}` is not set.")
            value = (found[1] or "") + secret
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"The header `{name}` holds characters that no header can.")
        values[name] = value
    return values


def added_fields(effort: str | None, body: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(body or "{}")
    return fields | {"reasoning_effort": effort} if effort else fields
