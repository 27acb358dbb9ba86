"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from voirdire.data.cells import too_deep
from voirdire.data.nested import DEEPEST
from voirdire.data.objects import from_rows
from voirdire.data.roles import ROLES
from voirdire.data.table import BadRow, Table
from voirdire.errors import InputError
from voirdire.wording import quoted

# Between records there may be commas and comments.
_GAP = re.compile(r"(?:[\s\ufeff,]+|(?:#|//).*)*+")
_DOCUMENT = re.compile(r"\s*\[\s*(?:\{|\n)")
_INDENTED = re.compile(r"\s*\{[ \t\r]*\n")
_DECODER = json.JSONDecoder(strict=False)
_LISTED_IN_A_ROW = ("context", "answer_a", "answer_b", "candidate")
_DEEP = f"it is nested deeper than the limit of {DEEPEST} levels."


class _UnreadError(Exception):
    def __init__(self, start: int, line: int, cause: str, found_on: int = 0) -> None:
        self.start = start
        self.line = line
        self.cause = cause
        # The line at which the parser gave up.
        self.found_on = found_on or line


def read_json(name: str, text: str) -> Table:
    values = _records(name, text)
    first = next(values, None)
    if first is None:
        return Table(name, {}, [])
    second = next(values, None)
    if second is None and not isinstance(first[1], BadRow):
        return from_rows(name, enumerate(_rows_within(name, first[1]), 1), "record")
    return from_rows(name, chain([first], [second] if second else [], values), "line")


def _records(name: str, text: str) -> Iterator[tuple[int, object]]:
    """Each value with its line, and a `BadRow` for each record that cannot be read."""
    try:
        yield from _values(text, 1)
        return
    except _UnreadError as error:
        unread = error
    rest, line = text[unread.start :], unread.line
    indented = _INDENTED.match(text)
    # In one document, nothing says where the next sound row begins.
    if _DOCUMENT.match(text) or (indented and "\n{" not in text):
        raise InputError(str(BadRow(name, "line", unread.found_on, unread.cause)))
    # Record by record, since each error of the parser counts the lines before it.
    for record in re.split(r"\n(?=\{)" if indented else r"\n", rest):
        try:
            yield from _values(record, line)
        except _UnreadError as error:
            yield error.line, BadRow(name, "line", error.line, error.cause)
        line += record.count("\n") + 1


def _values(text: str, line: int) -> Iterator[tuple[int, object]]:
    """Each JSON value with its line, whether or not each keeps to one line."""
    position = counted = 0
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg.lower()})."
            raise _UnreadError(start, line, cause, error.lineno) from None
        except RecursionError:
            raise _UnreadError(start, line, _DEEP) from None
        except ValueError:
            raise _UnreadError(start, line, "a number is too long.") from None
        opened = text.count("[", start, position) + text.count("{", start, position)
        if opened > DEEPEST and too_deep(value):
            raise _UnreadError(start, line, _DEEP)
        yield line, value


def _rows_within(name: str, value: object) -> list[object]:
    """The rows of a JSON document: a list, a list under one key, or an object of rows."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    if isinstance(inner := value.get("results"), dict) and isinstance(inner.get("results"), list):
        return list(inner["results"])  # promptfoo's.
    # A file of one row has lists of its own: options, or beside a question, turns and passages.
    asks = any(isinstance(value.get(name), str) for name in ROLES["question"].split())
    roles = ("choices", *_LISTED_IN_A_ROW) if asks else ("choices",)
    own = {name for role in roles for name in ROLES[role].split()}
    lists = [
        key
        for key, cell in value.items()
        if key not in own and isinstance(cell, list) and cell and isinstance(cell[0], dict)
    ]
    if len(lists) > 1:
        keys = ", ".join(quoted(key) for key in lists[:5])
        raise InputError(f"{quoted(name, 200)} holds several lists of rows ({keys}). Keep one.")
    if lists:
        return list(value[lists[0]])
    if value and all(isinstance(row, dict) for row in value.values()):
        if set(value) & {"question", "answer", "answer_a"}:  # By column, as pandas writes it.
            indexes = next(iter(value.values()))
            return [{k: column.get(index) for k, column in value.items()} for index in indexes]
        return [{"id": key, **row} for key, row in value.items()]
    return [value]
