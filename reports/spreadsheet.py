"""CSV files that are safe to open in a spreadsheet, and the table of results by item.

They are written without pandas, whose import would take a fifth of a short run's time.
"""

import codecs
import re
from collections.abc import Mapping, Sequence

import numpy as np

from voirdire.data.itemised import Column, of_scores
from voirdire.workflows.run.conclude import Outcome

RESULTS_FILE = "results.csv"
_SIGNS = "-+=@＝＋－＠"
_NUMBER = r"-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?\Z"
_FORMULA = re.compile(rf"(?!{_NUMBER})(?:\s*[{_SIGNS}]|[\t\r])")
_NEEDS_QUOTES = '",\r\n'


def results_table(outcome: Outcome) -> dict[str, Column]:
    """The id, the user's columns, then each audit's as `audit.name`. Empty if there is no item."""
    if not (ids := outcome.columns.distinct):
        return {}
    read: dict[str, Column] = {}
    for audit, result in outcome.results.items():
        for part in result.itemised or of_scores(result.scores):
            read |= {f"{audit}.{name}": cells for name, cells in part.on(ids).columns.items()}
    table: dict[str, Column] = {"id": ids}
    for name, cells in outcome.columns.on(ids).columns.items():
        if name != "id" or cells != ids:
            while name in table or name in read:
                name = f"data.{name}"
            table[name] = cells
    return table | read


def as_columns(rows: Sequence[Mapping[str, object]]) -> dict[str, Column]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [str(row.get(name, "")) for row in rows] for name in names}


def render(table: Mapping[str, Column]) -> bytes:
    """With the mark by which Excel knows UTF-8, and no cell that it would run as a formula."""
    rows = zip(*map(_cells, table.values()), strict=True)
    lines = [",".join(_cells(list(table))), *map(",".join, rows), ""]
    return codecs.BOM_UTF8 + "\r\n".join(lines).encode(errors="replace")


def _cells(column: Column) -> Sequence[str]:
    """A column is looked at as a whole, since few need any care and a million cells take long."""
    if isinstance(column, np.ndarray):
        distinct, index = np.unique(column, return_inverse=True)
        texts = ["" if value != value else f"{value:.12g}" for value in distinct.tolist()]
        return list(map(texts.__getitem__, index.tolist()))
    whole = "\0" + "\0".join(column)
    if re.search(rf"\0[{_SIGNS}\s]", whole):
        column = [f"'{text}" if _FORMULA.match(text) else text for text in column]
    if any(mark in whole for mark in _NEEDS_QUOTES):
        column = ['"' + text.replace('"', '""') + '"' for text in column]
    return column
