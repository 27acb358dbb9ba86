"""A user's file, within the limit on size, and as text."""

from pathlib import Path

from voirdire.audits.wording import quoted
from voirdire.errors import InputError

LARGEST_FILE = 1 << 30
# Unicode, and what Excel writes in Western Europe, the Americas and Korea.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949")


def check_size(path: Path, size: int, state: str = "") -> None:
    if size > LARGEST_FILE:
        raise InputError(f"{quoted(path, 200)} is larger than the limit of 1 GB{state}.")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, size := path.expanduser().stat().st_size)
        with path.expanduser().open("rb") as file:
            raw = file.read(size or LARGEST_FILE + 1)  # A pipe does not say how long it is.
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path, 200)}: {error.strerror}.") from None
    check_size(path, len(raw))
    return raw


def read_text(path: Path) -> str:
    import chardet

    raw = read_bytes(path)
    found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw) or 1)
    try:
        return raw.decode(found["encoding"] or "utf-8")
    except UnicodeError:
        raise InputError(
            f"{quoted(path, 200)} is not text. Save it as CSV, JSON or JSONL in UTF-8, or as "
            "`.xlsx` or `.parquet`."
        ) from None
