"""An Excel workbook, read as its cells are shown."""

import io
import re
import warnings
from collections.abc import Collection
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from voirdire.data.cells import cell_text
from voirdire.data.grid import PREVIEW, Row, from_grid, known_headers
from voirdire.data.roles import header_key
from voirdire.data.table import Table, check_width
from voirdire.data.text import check_size, read_bytes
from voirdire.data.totals import without_totals
from voirdire.errors import InputError
from voirdire.wording import quoted


def read_workbook(path: Path, named: Collection[str], header: bool | None) -> Table:
    """The sheet with the most known headers. Sheets of notes beside it are passed over."""
    sheets, known = _sheets(path), known_headers(named)

    def fit(rows: list[Row]) -> int:
        return min(2, max(len({*map(header_key, cells)} & known) for _, cells in rows[:PREVIEW]))

    best = max(map(fit, sheets.values()), default=0)
    fitting = [title for title, rows in sheets.items() if fit(rows) == best]
    if len(fitting) > 1:
        raise InputError(
            f"{quoted(path.name, 200)} has data on several sheets "
            f"({', '.join(map(quoted, fitting[:5]))}). Hide or delete all but one."
        )
    rows = sheets[fitting[0]] if fitting else []
    width = max((len(cells) for _, cells in rows), default=0)
    check_width(path.name, width)
    # A table need not begin in column A.
    left = min((next(i for i, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    padded = ((number, cells[left:] + [""] * (width - len(cells))) for number, cells in rows)
    table = from_grid(path.name, padded, named, header, [])
    table.unit = "row"
    return without_totals(table)


def _sheets(path: Path) -> dict[str, list[Row]]:
    import openpyxl

    file = io.BytesIO(read_bytes(path))
    try:
        check_size(path, sum(part.file_size for part in ZipFile(file).infolist()), " once unpacked")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return {sheet.title: rows for sheet in shown if (rows := _rows(sheet))}
    except InputError:
        raise
    except Exception as error:  # The zip, XML and openpyxl layers each raise their own.
        raise InputError(
            f"{quoted(path, 200)} is not a readable workbook ({quoted(error)}). If it has a "
            "password or an older format, save a copy as `.xlsx` without one."
        ) from None


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
    rows = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_shown(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            rows.append((number, texts))
    return rows


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return cell_text(unescape(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # Excel's own precision: a formula's 0.1 + 0.2 is 0.3.
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)
