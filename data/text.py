"""A user's file, within the limit on size, and as text."""

import codecs
import io
import re
from contextlib import suppress
from pathlib import Path

from voirdire.errors import InputError
from voirdire.wording import quoted

LARGEST_FILE = 1 << 30
_EVIDENCE = 200_000
_NUMBER = re.compile(rb"(?<![\x80-\xff])\d+")
# Letters beyond ASCII within a word. A lone sign, or Windows's quotes and dashes, show no language.
_FOREIGN = re.compile(rb"[\x80-\xff]{2}|[A-Za-z][\x81-\x90\x98-\xff]|[\x81-\x90\xc0-\xff][A-Za-z]")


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
    return decoded(path, None)[0]


def decoded(path: Path, encoding: str | None) -> tuple[str, str]:
    """The file's text, and the encoding that it was read in."""
    raw = read_bytes(path)
    name = encoding or _encoding_of(raw)
    try:
        return raw.decode(name).removeprefix("\ufeff"), name
    except UnicodeError as error:
        if encoding or 0 not in raw[:1000]:
            line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{quoted(path, 200)}, line {line}: the bytes are not {quoted(name)} text. Mend "
                "that line, or name the file's `--encoding`."
            ) from None
        raise InputError(
            f"{quoted(path, 200)} is not text. Save it as CSV, JSON or JSONL in UTF-8, or as "
            "`.xlsx` or `.parquet`; or name its `--encoding`."
        ) from None


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _encoding_of(raw: bytes) -> str:
    # UTF-16 and UTF-32 are full of zero bytes, and may be valid UTF-8 as well.
    wide = raw.startswith((codecs.BOM_LE, codecs.BOM_BE)) or raw.count(0, 0, 1000) > 2
    if not wide:
        with suppress(UnicodeError):
            raw.decode()
            return "utf-8"
    sample = raw if wide else _telling(raw)
    if not wide and _is_damaged_utf8(sample):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, prefer_superset=True, empty_input_encoding="Windows-1252")
    return found["encoding"] or "utf-8"


def _is_damaged_utf8(sample: bytes) -> bool:
    """One stray byte must not have all the other letters read as another encoding's."""
    text = sample.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 5 * max(text.count("\ufffd"), 1)


def _telling(raw: bytes) -> bytes:
    """The lines that show a language. Among much English or many numbers, chardet misses them."""
    lines: dict[bytes, None] = {}
    size = 0
    for line in io.BytesIO(raw):
        if not line.isascii() and _FOREIGN.search(line):
            lines[_NUMBER.sub(b"", line)] = None
            size += len(line)
            if size > _EVIDENCE:
                break
    return b"".join(lines)
