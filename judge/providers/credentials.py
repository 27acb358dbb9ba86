"""Reading keys, and keeping them out of everything that is stored or shown."""

import os
import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from voirdire.errors import InputError
from voirdire.judge.types import Reply, ToolCall

_SECRET_NAME = re.compile(r"(API_?KEY|_TOKEN|SECRET(_ACCESS)?_KEY|_SECRET)$")
# Shorter values are placeholders such as "none", and hiding them would change replies.
_SHORTEST = 8


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key and re.fullmatch(r"[A-Z][A-Z0-9]{0,15}(_[A-Z0-9]{1,15})*", variable):
        raise InputError(f"No API key: set `{variable}`.")
    if not key:  # It may be a key, pasted in place of its variable's name, so it is not echoed.
        raise InputError("`--api-key-env` takes the name of a variable that is set, not a key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"`{variable}` holds characters that no API key has. Copy it again.")
    return key


def public_url(url: str) -> str:
    """The URL without the user, password and query, where keys travel."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


class Secrets:
    def __init__(self, key: str | None, url: str | None) -> None:
        parts = urlsplit(url or "")
        # litellm picks its own variables, so every one that looks like a key is hidden.
        found = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
        found += [key or "", parts.username or "", parts.password or ""]
        found += [value for name, value in parse_qsl(parts.query) if "version" not in name]
        self._values = sorted({s for s in found if len(s) >= _SHORTEST}, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, "[hidden]")
        return text

    def hide_in(self, reply: Reply) -> Reply:
        names = ("text", "reasoning", "served_model", "fingerprint")
        shown = "\n".join(getattr(reply, name) for name in names)
        shown += "".join(part for call in reply.tool_calls for part in call)
        if not any(value in shown for value in self._values):
            return reply
        hidden = {name: self.hide(getattr(reply, name)) for name in names}
        calls = tuple(ToolCall(*map(self.hide, call)) for call in reply.tool_calls)
        # The tokens would spell the key out again.
        return replace(reply, tokens=(), tool_calls=calls, **hidden)  # type: ignore[arg-type]
