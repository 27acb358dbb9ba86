"""A user's file as text."""

from pathlib import Path

from voirdire.audits.wording import quoted
from voirdire.errors import InputError

LARGEST_FILE = 1 << 30
# Unicode, and what Excel writes in Western Europe, the Americas and Korea.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949")


def read_text(path: Path) -> str:
    import chardet

    name = quoted(path, 200)
    try:
        if path.expanduser().stat().st_size > LARGEST_FILE:
            raise InputError(f"{name} is larger than the limit of 1 GB.")
        raw = path.expanduser().read_bytes()
        found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw) or 1)
        return raw.decode(found["encoding"] or "utf-8")
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{name} is not text. Save it as CSV, JSON or JSONL in UTF-8.") from None
