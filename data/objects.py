"""From rows that are objects, as in JSON or Parquet, to a table."""

from collections.abc import Iterable

from voirdire.data import nested
from voirdire.data.cells import cell_text
from voirdire.data.nested import Steps
from voirdire.data.roles import header_key
from voirdire.data.table import BadRow, Table, check_width

# An object whose keys change from row to row would otherwise add columns without end.
_MOST_NESTED = 200


def from_rows(name: str, rows: Iterable[tuple[int, object]], unit: str) -> Table:
    """A table from numbered objects. An object's own fields also become columns.

    Deeper ones are taken out when they are asked for, so that the table is no larger than its file.
    """
    columns: dict[str, list[object]] = {}
    keys: dict[object, str] = {}
    lines: list[int] = []
    repeated = set()
    paths: dict[str, Steps] = {}
    broken = []
    for line, row in rows:
        if not isinstance(row, dict):
            cause = row.cause if isinstance(row, BadRow) else "expected an object with fields."
            broken.append(BadRow(name, unit, line, cause))
            continue
        cells = list(row.items())
        for header, value in row.items():
            if isinstance(value, dict):
                inner = [((header, inside), part) for inside, part in value.items()]
                cells += inner if len(keys) < _MOST_NESTED else [c for c in inner if c[0] in keys]
        for header, value in cells:
            if header not in keys:
                parts = header if isinstance(header, tuple) else (header,)
                steps = tuple(header_key(str(part)) for part in parts)
                keys[header] = nested.key_of(steps)
                if len(steps) > 1 and keys[header] not in columns:
                    paths[keys[header]] = steps
            key = keys[header]
            column = columns.setdefault(key, [])
            if len(column) > len(lines):
                repeated.add(key)
                continue
            if len(column) < len(lines):
                column += [None] * (len(lines) - len(column))
            column.append(value)
        lines.append(line)
        check_width(name, len(columns))
    for column in columns.values():
        column += [None] * (len(lines) - len(column))
    table = Table(name, columns, lines, unit, repeated=frozenset(repeated), paths=paths)
    table.headers = {key: cell_text(h) for h, key in keys.items() if not isinstance(h, tuple)}
    table.leave_out(broken)
    return table
