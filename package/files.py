"""Writing a file so that a crash leaves the old one or the new one."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, content: bytes | Iterable[bytes], *, durable: bool = False) -> None:
    """Replace a file in one step, so that a crash leaves the old one or the new one.

    A `durable` file also survives a loss of power.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def json_lines(rows: Iterable[Mapping[str, object]]) -> bytes:
    return "".join(json.dumps(row, default=plain) + "\n" for row in rows).encode()


def plain(value: object) -> object:
    """A NumPy or pandas value as JSON takes it. Anything else is its text."""
    import numpy as np

    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    import pandas as pd

    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return list(value)
    return None if value is pd.NA or value is pd.NaT else str(value)
