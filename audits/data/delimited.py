"""CSV and TSV as spreadsheets and people save them."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from voirdire.audits.data.grid import PREVIEW, Row, from_grid, known_headers
from voirdire.audits.data.table import LONGEST_FIELD, Table
from voirdire.audits.wording import quoted
from voirdire.errors import InputError
from voirdire.prompts.template import variable_name


def read_delimited(name: str, text: str, named: Collection[str], header: bool | None) -> Table:
    csv.field_size_limit(max(LONGEST_FIELD, csv.field_size_limit()))
    known = known_headers(named)
    delimiter = max(",\t;|", key=lambda mark: _fit(text, mark, known))
    try:
        table = from_grid(name, _rows(name, text, delimiter), named, header)
    except InputError:
        if delimiter != "\t" or '"' not in text:
            raise
        # Many programs write TSV without quoting, so a quote is just a character.
        table = from_grid(name, _rows(name, text, delimiter, quoting=False), named, header)
    table.decimal_comma = delimiter == ";"
    return table


def _rows(name: str, text: str, delimiter: str, *, quoting: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        long = f"a cell is over the limit of {LONGEST_FIELD:,} characters, or a quote is not closed"
        cause = long if "limit" in str(error) else f"a quote is stray or not closed ({error})"
        raise InputError(f"{quoted(name, 200)}, line {line}: {cause}.") from None


def _fit(text: str, delimiter: str, known: set[str]) -> tuple[int, int, int]:
    """How well a delimiter splits the first rows: into known headers, and into equal widths."""
    sample = io.StringIO(text[:100_000], newline="")
    rows = [row for row in islice(csv.reader(sample, delimiter=delimiter), PREVIEW) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = (widths.most_common(1) or [(1, 0)])[0]
    full = [row for row in rows[:10] if len(row) == width][:2]
    names = max((len({variable_name(cell) for cell in row} & known) for row in full), default=0)
    return names, count, width
