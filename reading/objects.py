"""The JSON objects in a reply, with the place of each value, so that its token can be found."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from voirdire.reading.patterns import regex

# A bound keeps the time linear on a reply that is full of braces.
_MOST_OBJECTS = 40
_BEGINS = regex(r'\{\s*"')
_BETWEEN = regex(r"[\s,:]*")
_WRAPPING = regex(r"\s*(?:```\w*)?[\s\[\]]*(?:```)?\s*")
# Models write LaTeX into JSON with single backslashes. A stand-in of the same length keeps them.
_LATEX = regex(r'(\\\\)|\\(?=[^"/nrtu]|u(?![\da-fA-F]{4})|times|text|theta|right|neq)')
_BACKSLASH = "\ue000"
# Numbers stay as written: 0.10 and 1e400 are not what a float makes of them.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


class Member(NamedTuple):
    # In lower case, with `_` between its words. In a list, the index.
    name: str
    # A string's content; anything else as it was written.
    text: str
    # Where `text` begins in the reply.
    start: int
    is_string: bool

    @property
    def members(self) -> list["Member"]:
        """Those of an inner object or list."""
        if self.is_string or self.text[0] not in "{[":
            return []
        return [one._replace(start=self.start + one.start) for one in _walk(self.text, 0)[0]]


class JsonObject(NamedTuple):
    members: list[Member]
    start: int
    end: int
    # Whether the reply is this object and nothing else, but for a code fence.
    whole: bool


def json_objects(text: str) -> list[JsonObject]:
    """The outermost ones, in order: bare, fenced or among prose."""
    found: list[JsonObject] = []
    for begins in islice(_BEGINS.finditer(text), _MOST_OBJECTS) if "{" in text else ():
        start = begins.start()
        if found and start < found[-1].end:
            continue
        try:
            members, end = _walk(text, start)
        except (ValueError, IndexError, RecursionError):
            continue
        whole = _WRAPPING.fullmatch(text[:start]) and _WRAPPING.fullmatch(text[end:])
        found.append(JsonObject(members, start, end, bool(whole)))
    return found


def at_path(text: str, path: str) -> list[Member]:
    """The value at a path such as `result.labels.0`, in each object that has it."""
    steps = [field_name(step) for step in re.split(r"[.\[\]]+", path.lstrip("$")) if step]
    return [one for found in json_objects(text) for one in _follow(found.members, steps)]


def field_name(key: str) -> str:
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", key.strip()).lower()


def _follow(members: list[Member], steps: list[str]) -> Iterator[Member]:
    for member in members:
        if [member.name] == steps:
            yield member
        elif [member.name] == steps[:1]:
            yield from _follow(member.members, steps[1:])


def _walk(text: str, start: int) -> tuple[list[Member], int]:
    """The members of the object or list that begins at `start`, and where it ends."""
    plain = _LATEX.sub(lambda match: match[1] or _BACKSLASH, text) if "\\" in text else text
    keyed = text[start] == "{"
    members: list[Member] = []
    at = _skip(plain, start + 1)
    while plain[at] != ("}" if keyed else "]"):
        name = str(len(members))
        if keyed:
            key, at = _DECODER.raw_decode(plain, at)
            if not plain[at : at + 9].lstrip().startswith(":"):
                raise ValueError("a set, not an object")
            name = field_name(str(key))
            at = _skip(plain, at)
        value, end = _DECODER.raw_decode(plain, at)
        if plain[at] == '"':
            members.append(Member(name, value.replace(_BACKSLASH, "\\"), at + 1, True))
        else:
            members.append(Member(name, text[at:end], at, False))
        at = _skip(plain, end)
    return members, at + 1


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at
