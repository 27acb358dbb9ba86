"""From a file, or rows from Python, to a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voirdire.data.delimited import read_delimited
from voirdire.data.json_rows import read_json
from voirdire.data.logs import inspect_files
from voirdire.data.logs.catalog import aligned, recognised
from voirdire.data.objects import from_rows
from voirdire.data.parquet import read_parquet
from voirdire.data.roles import ROLES
from voirdire.data.table import Table
from voirdire.data.text import decoded, is_utf8
from voirdire.data.workbook import read_workbook
from voirdire.errors import InputError
from voirdire.wording import quoted, suggestion

Source = Path | list[dict[str, Any]]

CAN_SKIP = "`--skip-bad-rows` leaves such rows out."
_PAIRS_IN_A_LIST = {"outputs", "responses", "candidates"}
_LOOKS_LIKE_JSON = re.compile(r"\s*(?:\{\s*\"|\[\s*[{\]])")


def read_table(
    source: Source,
    columns: Mapping[str, str],
    header: bool | None = None,
    encoding: str | None = None,
    *,
    lenient: bool = False,
) -> Table:
    """If `lenient`, lines that give no row are left out, and listed in the table's `skipped`."""
    for role in columns:
        if role.partition(".")[0] not in ROLES:
            raise InputError(f"`--column` has no role {quoted(role)}. {suggestion(role, [*ROLES])}")
    if isinstance(source, list):
        table = from_rows("the data", enumerate(source, 1), "row")
    else:
        named = [part.strip() for names in columns.values() for part in names.split(",")]
        table = _read_file(source, named, header, encoding)
    table.chosen = columns
    table = recognised(table)
    if table.skipped and not len(table):
        raise InputError(str(table.skipped[0]))
    if table.skipped and not lenient:
        raise InputError(f"{table.skipped[0]} {CAN_SKIP}")
    if not len(table):
        raise InputError(f"{quoted(table.name, 200)} has no rows.")
    table.lenient = lenient
    for name in table.columns.keys() & _PAIRS_IN_A_LIST:
        cells: list[Any] = table.columns[name]
        if all(isinstance(cell, list) and len(cell) == 2 for cell in cells):
            for place in (1, 2):
                table.columns.setdefault(f"{name}_{place}", [cell[place - 1] for cell in cells])
    return table


def _read_file(path: Path, named: list[str], header: bool | None, encoding: str | None) -> Table:
    suffix = path.suffix.lower()
    if inspect_files.is_log(path):
        return inspect_files.read_log(path, named)
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, named, header)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    text, used = decoded(path, encoding)
    text = _unfenced(text)
    if suffix in (".json", ".jsonl", ".ndjson") or _LOOKS_LIKE_JSON.match(text):
        table = read_json(path.name, text)
    else:
        table = read_delimited(path.name, text, named, header)
    if not is_utf8(used):
        doubt = "" if encoding else " If its text looks garbled, name the right `--encoding`."
        table.notes.append(f"{quoted(path.name, 200)} was read as {used}.{doubt}")
    return table


def _unfenced(text: str) -> str:
    """Without the code fence that comes along when data is copied from a chat."""
    fence = re.match(r"\s*```\w*(?=\r?\n)", text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text


def join(tables: Sequence[Table]) -> Table:
    """The rows of several files, with each row's file in a `file` column."""
    tables = aligned(tables)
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
    numbers: list[int] = []
    before = 0
    for table in tables:
        numbers += [before + number for number in table.numbers]
        before += len(table) + len(table.skipped)
    return replace(
        first,
        name=name,
        columns=columns,
        lines=lines,
        origins=origins,
        headers={"file": "file"} | first.headers,
        kept_numbers=numbers,
        skipped=[bad for table in tables for bad in table.skipped],
        notes=[note for table in tables for note in table.notes],
    )
