"""A Parquet file."""

import io
from pathlib import Path

from voirdire.data.objects import from_rows
from voirdire.data.table import Table, check_width
from voirdire.data.text import check_size, read_bytes
from voirdire.errors import InputError
from voirdire.wording import quoted

# Repeated values take almost no room in the file, and eight bytes each in memory.
_BYTES_A_CELL = 8


def read_parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(read_bytes(path)))
        about = file.metadata
        check_width(path.name, len(file.schema_arrow))
        packed = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        cells = about.num_rows * about.num_columns * _BYTES_A_CELL
        check_size(path, max(packed, cells), " once unpacked")
        table = file.read()
        # Python's times have no nanoseconds.
        for index, field in enumerate(table.schema):
            if pyarrow.types.is_timestamp(field.type):
                table = table.set_column(index, field.name, table[index].cast(pyarrow.string()))
        rows = table.to_pylist(maps_as_pydicts="strict")
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{quoted(path, 200)} is not readable Parquet: {quoted(error)}.") from None
    return from_rows(path.name, enumerate(rows, 1), "row")
