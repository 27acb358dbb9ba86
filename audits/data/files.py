"""From a file, or rows from Python, to a table."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from voirdire.audits.data.delimited import read_delimited
from voirdire.audits.data.parquet import read_parquet
from voirdire.audits.data.table import DEEPEST, ROLES, Table, check_depth, from_rows
from voirdire.audits.data.text import read_text
from voirdire.audits.data.workbook import read_workbook
from voirdire.audits.wording import quoted, suggestion
from voirdire.errors import InputError

_PAIRS_IN_A_LIST = {"outputs", "responses", "candidates"}
_GAP = re.compile(r"[\s\ufeff,]*")
_LOOKS_LIKE_JSON = re.compile(r"\s*(?:\{\s*\"|\[\s*[{\]])")


def read_table(
    source: Path | list[dict[str, Any]], columns: Mapping[str, str], header: bool | None = None
) -> Table:
    for role in columns:
        if role not in ROLES:
            raise InputError(f"`--column` has no role {quoted(role)}. {suggestion(role, [*ROLES])}")
    if isinstance(source, list):
        table = from_rows("the data", enumerate(source, 1), "row")
    else:
        named = [part.strip() for names in columns.values() for part in names.split(",")]
        table = _read_file(source, named, header)
    if not len(table):
        raise InputError(f"{quoted(table.name, 200)} has no rows.")
    table.chosen = columns
    for name in table.columns.keys() & _PAIRS_IN_A_LIST:
        cells: list[Any] = table.columns[name]
        if all(isinstance(cell, list) and len(cell) == 2 for cell in cells):
            for place in (1, 2):
                table.columns.setdefault(f"{name}_{place}", [cell[place - 1] for cell in cells])
    return table


def _read_file(path: Path, named: list[str], header: bool | None) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, named, header)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    text = _unfenced(read_text(path))
    if suffix in (".json", ".jsonl", ".ndjson") or _LOOKS_LIKE_JSON.match(text):
        return _read_json(path.name, text)
    return read_delimited(path.name, text, named, header)


def _unfenced(text: str) -> str:
    """Without the code fence that comes along when data is copied from a chat."""
    fence = re.match(r"\s*```\w*(?=\r?\n)", text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text


def join(tables: Sequence[Table]) -> Table:
    """The rows of several files, with each row's file in a `file` column."""
    first = tables[0]
    if len(tables) == 1:
        return first
    for table in tables:
        if table.columns.keys() != first.columns.keys():
            odd = quoted(min(table.columns.keys() ^ first.columns.keys()))
            raise InputError(
                f"Only one of {quoted(first.name)} and {quoted(table.name)} has {odd}."
            )
    origins = [table.name for table in tables for _ in table.lines]
    columns = {name: [c for table in tables for c in table.columns[name]] for name in first.columns}
    columns.setdefault("file", list(origins))
    lines = [line for table in tables for line in table.lines]
    name = f"{first.name} and {len(tables) - 1} more"
    return replace(first, name=name, columns=columns, lines=lines, origins=origins)


def _read_json(name: str, text: str) -> Table:
    values = _values(name, text)
    first = next(values, None)
    if first is None:
        return Table(name, {}, [])
    second = next(values, None)
    if second is None:
        return from_rows(name, enumerate(_rows_within(name, first[1]), 1), "record")
    return from_rows(name, chain([first, second], values), "line")


def _values(name: str, text: str) -> Iterator[tuple[int, object]]:
    """Each JSON value with its line, whether or not each keeps to one line."""
    decoder, position, line = json.JSONDecoder(strict=False), 0, 1
    counted = 0
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}: not valid JSON ({error.msg.lower()})"
            raise InputError(f"{quoted(name, 200)}, {cause}.") from None
        except RecursionError:
            cause = f"line {line} is nested deeper than the limit of {DEEPEST} levels"
            raise InputError(f"{quoted(name, 200)}, {cause}.") from None
        except ValueError:
            raise InputError(f"{quoted(name, 200)}, line {line}: a number is too long.") from None
        if text.count("[", start, position) + text.count("{", start, position) > DEEPEST:
            check_depth(value, f"{quoted(name, 200)}, line {line}")
        yield line, value


def _rows_within(name: str, value: object) -> list[object]:
    """The rows of a JSON document: a list, a list under one key, or an object of rows."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) > 1:
        keys = ", ".join(quoted(key) for key in lists[:5])
        raise InputError(f"{quoted(name, 200)} holds several lists of rows ({keys}). Keep one.")
    if lists and lists[0] not in ROLES["choices"].split():
        return list(value[lists[0]])
    if value and all(isinstance(row, dict) for row in value.values()):
        if set(value) & {"question", "answer", "answer_a"}:  # By column, as pandas writes it.
            indexes = next(iter(value.values()))
            return [{k: column.get(index) for k, column in value.items()} for index in indexes]
        return [{"id": key, **row} for key, row in value.items()]
    return [value]
