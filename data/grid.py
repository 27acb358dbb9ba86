"""From rows of cells, as in a CSV file or a sheet, to a table: finding the header."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

from voirdire.data.roles import KNOWN_HEADERS, header_key
from voirdire.data.table import BadRow, Table, check_width
from voirdire.errors import InputError
from voirdire.types import storable
from voirdire.wording import quoted

# Its line or row number, and its cells.
Row = tuple[int, list[str]]

PREVIEW = 50
_BATCH = 300
_CODE = re.compile(r"[-+]?[\d.,]+%?|\(?[A-Za-z]\)?")


def known_headers(named: Collection[str]) -> set[str]:
    """`named` are the headers and positions that the user gave."""
    return KNOWN_HEADERS | {header_key(n) for n in named if not n.isdecimal()} - {""}


def from_grid(
    name: str,
    rows: Iterator[Row],
    named: Collection[str],
    header: bool | None,
    broken: list[BadRow],
) -> Table:
    """`broken` holds the lines that gave no cells, and may grow as `rows` is read."""
    known = known_headers(named)
    preview = list(islice(rows, PREVIEW))
    if not preview:
        return Table(name, {}, [], skipped=broken)
    preview = preview[_title_rows(preview, known) :]
    if header is None:
        header = _has_header(name, preview, known, named)
    first = preview[0][1]
    check_width(name, len(first))
    keys = [(header and header_key(cell)) or str(i) for i, cell in enumerate(first, 1)]
    repeated = frozenset(key for key, count in Counter(keys).items() if count > 1)
    cells_by_column: list[list[object]] = [[] for _ in keys]
    lines: list[int] = []
    # Files joined end to end repeat their header.
    body = (row for row in chain(preview, rows) if not (header and row[1] == first))
    fitting = _evened(name, body, len(keys), broken)
    while batch := list(islice(fitting, _BATCH)):
        lines += [line for line, _ in batch]
        even = [cells for _, cells in batch]
        for column, cells in zip(cells_by_column, zip(*even, strict=True), strict=True):
            # Repeated values share one string, which keeps a million rows small.
            shared: dict[str, str] = {}
            column += map(shared.setdefault, cells, cells)
    unique = [f"{key}_{i}" if key in keys[:i] else key for i, key in enumerate(keys)]
    columns = dict(zip(unique, cells_by_column, strict=True))
    spelled = [(header and storable(cell).strip()) or str(i) for i, cell in enumerate(first, 1)]
    headers = dict(zip(unique, spelled, strict=True))
    table = Table(name, columns, lines, repeated=repeated, headers=headers)
    table.leave_out(broken)
    return table


def _evened(name: str, rows: Iterator[Row], width: int, broken: list[BadRow]) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif "".join(cells[width:]).strip():
            cause = (
                f"{len(cells)} cells under {width} columns. "
                "Put quotes around a cell that holds the separator."
            )
            broken.append(BadRow(name, "line", line, cause))
        else:
            yield line, (cells + [""] * width)[:width]


def _title_rows(preview: list[Row], known: set[str]) -> int:
    """How many rows above the header hold a title or a comment."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in preview]
    for index, (_, cells) in enumerate(preview[:20]):
        names = {header_key(cell) for cell in cells} & known
        above = max(filled[:index], default=0)
        if names and filled[index] > max(above, 1) and above <= max(2, filled[index] // 2):
            return index
    return 0


def _has_header(name: str, preview: list[Row], known: set[str], named: Collection[str]) -> bool:
    first, rest = preview[0][1], [cells for _, cells in preview[1:]]
    by_position = named and all(n.isdecimal() or not n for n in named)
    if not by_position:
        return True
    # In a column of numbers or letters, a header stands out and a value does not.
    votes = []
    for index, cell in enumerate(first):
        below = [cells[index].strip() for cells in rest if index < len(cells)]
        if cell.strip() and below and all(_CODE.fullmatch(value) for value in below):
            votes.append(not _CODE.fullmatch(cell.strip()))
    if votes:
        return any(votes)
    if len({header_key(cell) for cell in first} & known) > 1:
        return True
    if any(
        cell == cells[i] for cells in rest for i, cell in enumerate(first[: len(cells)]) if cell
    ):
        return False
    raise InputError(
        f"Cannot tell whether the first row of {quoted(name, 200)} is a header. "
        "Pass `--header` or `--no-header`."
    )
