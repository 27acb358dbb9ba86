"""Writing a file so that a crash leaves the old one or the new one."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any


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


def write_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    write_whole(path, "".join(json.dumps(row, default=plain) + "\n" for row in rows).encode())


def plain(value: Any) -> object:
    """A pandas or NumPy value as JSON takes it."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)
