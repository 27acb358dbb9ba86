"""Reading keys, and keeping them out of everything that is stored or shown."""

import hashlib
import logging
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from weakref import WeakSet

from voirdire.errors import InputError
from voirdire.types import Reply, ToolCall

# A variable's name, as against a key that was pasted in its place.
VARIABLE = re.compile(r"[A-Z][A-Z0-9]{0,15}(_[A-Z0-9]{1,15})*")
_SECRET_NAME = re.compile(r"(API_?KEY|_TOKEN|SECRET(_ACCESS)?_KEY|_SECRET)$")
# Shorter values are placeholders such as "none", and hiding them would change replies.
_SHORTEST = 8
# Gateways take a key as a part of the path. No part of a usual path looks like this.
_KEY_IN_PATH = re.compile(r"(?!hidden-).{16,}|(sk|key|token|secret)[-_].{4,}", re.I)


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key and VARIABLE.fullmatch(variable):
        raise InputError(f"No API key: set `{variable}`.")
    if not key:  # It may be a key, pasted in place of its variable's name, so it is not echoed.
        raise InputError("`--api-key-env` takes the name of a variable that is set, not a key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"`{variable}` holds characters that no API key has. Copy it again.")
    return key


def bare_url(url: str) -> str:
    """Without the user, password and query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def public_url(url: str) -> str:
    """Without any part in which a key may travel. A short hash still tells two paths apart."""
    scheme, _, host, *path = bare_url(url).split("/")
    shown = (
        f"hidden-{hashlib.sha256(part.encode()).hexdigest()[:4]}" if _may_be_key(part) else part
        for part in path
    )
    return "/".join((scheme, "", host, *shown))


def may_hold_secret(url: str) -> bool:
    return public_url(url) != url.rstrip("/")


def basic_login(url: str) -> str | None:
    parts = urlsplit(url)
    login = unquote(f"{parts.username}:{parts.password or ''}")
    return b64encode(login.encode()).decode() if parts.username else None


def authorization(url: str, key: str | None) -> str | None:
    login = basic_login(url)
    return f"Bearer {key}" if key else login and f"Basic {login}"


def _may_be_key(part: str) -> bool:
    return bool(_KEY_IN_PATH.fullmatch(part)) or (
        len(part) >= _SHORTEST and part in _keys_in_environment()
    )


def _keys_in_environment() -> list[str]:
    """litellm picks its own variables, so every one that looks like a key counts."""
    return [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]


class Secrets:
    def __init__(self, key: str | None, url: str | None, headers: Iterable[str] = ()) -> None:
        parts = urlsplit(url or "")
        given = [key or "", parts.password or parts.username or "", basic_login(url or "") or ""]
        given += [value for name, value in parse_qsl(parts.query) if "version" not in name]
        given += [part for value in headers for part in (value, value.rpartition(" ")[2])]
        given += filter(_may_be_key, parts.path.split("/"))
        found = [s for s in (*_keys_in_environment(), parts.username or "") if len(s) >= _SHORTEST]
        # An error is read by no parser, so there a short key is hidden too.
        found += [secret for secret in given if len(secret) >= _SHORTEST // 2]
        forms = {f for s in found for f in (s, unquote(s), quote(s, ""), s.replace("/", "\\/"))}
        self._all = sorted(forms, key=len, reverse=True)
        self._long = [secret for secret in self._all if len(secret) >= _SHORTEST]
        _IN_USE.add(self)
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_hide_in_log)

    def hide(self, text: str) -> str:
        return _hidden(text, self._all)

    def hide_in(self, reply: Reply) -> Reply:
        names = ("text", "reasoning", "served_model", "fingerprint", "carried")
        shown = "\n".join(getattr(reply, name) for name in names)
        shown += "".join(part for call in reply.tool_calls for part in call)
        if not any(secret in shown for secret in self._long):
            return reply
        hidden = {name: _hidden(getattr(reply, name), self._long) for name in names}
        calls = tuple(ToolCall(*map(self.hide, call)) for call in reply.tool_calls)
        # The tokens would spell the key out again.
        return replace(reply, tokens=(), tool_calls=calls, **hidden)  # type: ignore[arg-type]


def _hidden(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[hidden]")
    return text


# These write each request's URL to the log of a program that has switched logging on.
_LOGGERS = ("httpx", "httpx2", "openai", "openai._base_client")
_IN_USE: WeakSet[Secrets] = WeakSet()


def _hide_in_log(record: logging.LogRecord) -> bool:
    for secrets in _IN_USE:
        record.msg, record.args = secrets.hide(record.getMessage()), ()
    record.exc_info = None
    return True
