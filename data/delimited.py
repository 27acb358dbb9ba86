"""CSV and TSV as spreadsheets and people save them."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from voirdire.data.grid import PREVIEW, Row, from_grid, known_headers
from voirdire.data.roles import header_key
from voirdire.data.table import LONGEST_FIELD, BadRow, Table
from voirdire.data.totals import without_totals

_LONG = f"a cell is over the limit of {LONGEST_FIELD:,} characters, or a quote is not closed."


def read_delimited(name: str, text: str, named: Collection[str], header: bool | None) -> Table:
    csv.field_size_limit(max(LONGEST_FIELD, csv.field_size_limit()))
    known = known_headers(named)
    delimiter = max(",\t;|", key=lambda mark: _fit(text, mark, known))

    def read(*, quoting: bool) -> Table:
        broken: list[BadRow] = []
        rows = _rows(name, text, delimiter, broken, quoting=quoting)
        return from_grid(name, rows, named, header, broken)

    table = read(quoting=True)
    if table.skipped and delimiter == "\t" and '"' in text:
        # Many programs write TSV without quoting, so a quote is just a character.
        table = min(table, read(quoting=False), key=lambda one: len(one.skipped))
    table.decimal_comma = delimiter == ";"
    return without_totals(table)


def _rows(
    name: str, text: str, delimiter: str, broken: list[BadRow], *, quoting: bool
) -> Iterator[Row]:
    stream = io.StringIO(text, newline="")
    line = 1
    while True:
        reader = csv.reader(
            stream,
            delimiter=delimiter,
            strict=True,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        )
        first = line
        start = stream.tell()
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield line, cells
                line = first + reader.line_num
                start = stream.tell()
            return
        except csv.Error as error:
            cause = _LONG if "limit" in str(error) else f"a quote is stray or not closed ({error})."
            broken.append(BadRow(name, "line", line, cause))
        # An open quote swallows the sound rows after it, so go back to the next line.
        stream.seek(start)
        stream.readline()
        line += 1


def _fit(text: str, delimiter: str, known: set[str]) -> tuple[int, int, int]:
    """How well a delimiter splits the first rows: into known headers, and into equal widths."""
    sample = io.StringIO(text[:100_000], newline="")
    rows = [row for row in islice(csv.reader(sample, delimiter=delimiter), PREVIEW) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = (widths.most_common(1) or [(1, 0)])[0]
    full = [row for row in rows[:10] if len(row) == width][:2]
    names = max((len({header_key(cell) for cell in row} & known) for row in full), default=0)
    # Only a title stands unsplit above a table, and then known headers follow. Otherwise the mark
    # is just a character in the cells of one column.
    if not names and rows and len(rows[0]) == 1:
        return 0, 0, 0
    return names, count, width
