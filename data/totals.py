"""The rows of totals that end a spreadsheet. Read as data, they would move every figure."""

import math
import re
from contextlib import suppress

from voirdire.data.table import Table
from voirdire.wording import quoted

_WORD = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|average|avg|mean|합계|총계|총합|소계|평균) ?:?", re.I
)
_NUMBER = re.compile(r"-?\d[\d.,]*%?")
_DOUBT = "it looks like a row of totals. If it is, delete it; if it is data, move it up."


def without_totals(table: Table) -> Table:
    """A last row that is named a total and adds up is left out. One that only may be is bad."""
    rows = len(table)
    while rows > 2 and _is_named_total(table, rows - 1):
        rows -= 1
    named = range(rows, len(table))
    doubtful = [row for row in named if not _adds_up(table, row, rows)]
    if rows > 3 and _is_bare_total(table, rows - 1):
        rows -= 1
        doubtful.append(rows)
    if rows == len(table):
        return table
    kept = table.only(range(rows))
    kept.leave_out([*table.skipped, *(table.bad_row(row, _DOUBT) for row in doubtful)])
    kept.notes += [
        f"{table.unit.title()} {table.lines[row]} of {quoted(table.name, 200)} holds totals, and "
        "was left out."
        for row in named
        if row not in doubtful
    ]
    return kept


def _filled(table: Table, row: int) -> dict[str, str]:
    cells = ((name, str(cells[row]).strip()) for name, cells in table.columns.items())
    return {name: cell for name, cell in cells if cell}


def _is_named_total(table: Table, row: int) -> bool:
    """A word that other rows have too is a value, such as the rating `average`."""
    words = [(k, cell) for k, cell in _filled(table, row).items() if not _NUMBER.fullmatch(cell)]
    if len(words) != 1 or len(table.columns) == 1:
        return False
    [(name, word)] = words
    return bool(_WORD.fullmatch(word)) and table.texts(name).count(word) == 1


def _adds_up(table: Table, row: int, rows: int) -> bool:
    """A formula that was never worked out leaves its cell empty."""
    cells = [(k, cell) for k, cell in _filled(table, row).items() if _NUMBER.fullmatch(cell)]
    return all(_sums_up(cell, table.texts(k)[:rows]) or cell == str(rows) for k, cell in cells)


def _is_bare_total(table: Table, row: int) -> bool:
    cells = _filled(table, row)
    if len(table.columns) == 1 or not all(map(_NUMBER.fullmatch, cells.values())):
        return False
    if not all(_sums_up(cell, table.texts(name)[:row]) for name, cell in cells.items()):
        return False
    return any(cell not in table.texts(name)[:row] for name, cell in cells.items())


def _sums_up(cell: str, above: list[str]) -> bool:
    """Whether it is their sum or their mean, as far as its digits show."""
    with suppress(ValueError, ZeroDivisionError):
        values = [_value(text) for text in above if text]
        digits = len(cell.rstrip("%").replace(",", ".").partition(".")[2])
        if cell.endswith("%"):
            digits += 2
        slack = 0.51 * 10.0**-digits if digits else 0
        figures = sum(values), sum(values) / len(values)
        return any(math.isclose(_value(cell), figure, abs_tol=slack) for figure in figures)
    return False


def _value(text: str) -> float:
    number = float(text.rstrip("%").replace(",", "."))
    return number / 100 if text.endswith("%") else number
