"""A file at an `https://` or `hf://` address. It is fetched once, and then read like any other."""

import re
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from voirdire.data.text import LARGEST_FILE, check_size
from voirdire.errors import InputError
from voirdire.wording import quoted

T = TypeVar("T")

# A password that was pasted as it is may hold any sign. A port is none.
_LOGIN = r"[^/:?#]*:(?!\d+(?:[/?#]|$)).*@|[^/?#]*@"
_PARTS = re.compile(rf"(\w{{2,}})://(?:{_LOGIN})?([^?#]*)([?#].*)?", re.S)
_SCHEMES = ("https", "http", "hf")
# A share link has its key in the path: a long run of letters and digits, or a UUID.
_KEY = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_ON_THE_HUB = (
    " Name one file, as in `hf://datasets/OWNER/NAME/data/test.parquet`. A private set needs "
    "`HF_TOKEN`."
)


@dataclass(frozen=True)
class Address:
    """As text it has no password, query or key, so it may be shown and stored."""

    full: str = field(repr=False)

    def __str__(self) -> str:
        scheme, place, query = self._parts
        # On the Hub such a run is a commit, and a token travels apart.
        shown = place if scheme == "hf" else _KEY.sub("hidden", place)
        return f"{scheme}://{shown}{'?hidden' if query else ''}"

    @property
    def _parts(self) -> tuple[str, str, str]:
        parts = _PARTS.fullmatch(self.full)
        assert parts
        return parts[1].lower(), parts[2], parts[3]

    @cached_property
    def _home(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="voirdire-")

    @cached_property
    def copy(self) -> Path:
        """It lasts as long as this object, and has the file's own name, which tells its format."""
        raw = self._fetch()
        name = re.sub(r"[^\w.%-]", "_", str(self).partition("?")[0].rpartition("/")[2])
        path = Path(self._home.name, name.strip(".")[-100:] or "data")
        check_size(Path(path.name), len(raw))
        if re.match(rb"\s*<(!doctype html|html)", raw[:200], re.I):
            raise InputError(f"{quoted(self, 200)} is a web page. Give the raw file's address.")
        path.write_bytes(raw)
        return path

    def _fetch(self) -> bytes:
        import fsspec

        scheme = self._parts[0]
        if scheme not in _SCHEMES:
            raise InputError(f"{quoted(self, 200)}: an address must be `https://` or `hf://`.")
        web: dict[str, Any] = {} if scheme == "hf" else {"client_kwargs": {"trust_env": True}}
        try:
            system = fsspec.filesystem(scheme, skip_instance_cache=True, **web)
            with system.open(self.full, "rb", block_size=0) as file:
                pieces = []
                left = LARGEST_FILE + 1
                while left > 0 and (piece := file.read(1 << 20)):
                    pieces.append(piece)
                    left -= len(piece)
        # Each protocol's client has errors of its own, and their messages repeat the address.
        except Exception as error:
            hint = _ON_THE_HUB if scheme == "hf" else ""
            raise InputError(f"Cannot fetch {quoted(self, 200)}: {_why(error)}.{hint}") from None
        return b"".join(pieces)


def addressed(value: Any) -> Any:
    """An `Address` for a text that is one, and anything else as it is."""
    return Address(value) if isinstance(value, str) and _PARTS.fullmatch(value) else value


@contextmanager
def fetched(sources: Sequence[T | Address]) -> Iterator[list[T | Path]]:
    """With a copy in the place of each address. An error about the copy names the address."""
    copies = {one: one.copy for one in dict.fromkeys(s for s in sources if isinstance(s, Address))}
    try:
        yield [copies[one] if isinstance(one, Address) else one for one in sources]
    except InputError as error:
        for address, copy in copies.items():
            error.args = (str(error).replace(str(copy), str(address)),)
        raise


def _why(error: BaseException) -> str:
    cause = error.__cause__ or error
    status = getattr(cause, "status", None)
    status = status or getattr(getattr(cause, "response", None), "status_code", None)
    if status in list(HTTPStatus):
        return f"the server answered {status} ({HTTPStatus(status).phrase})"
    if isinstance(cause, FileNotFoundError | IsADirectoryError):
        return "there is no such file"
    below: BaseException | None = error
    while below:
        if isinstance(below, ssl.SSLCertVerificationError):
            return (
                "its certificate is not trusted. For a private authority, set `SSL_CERT_FILE` to "
                "that authority's certificate"
            )
        if isinstance(below, ConnectionRefusedError | socket.gaierror):
            return "the server cannot be reached"
        below = below.__cause__ or below.__context__
    return f"the transfer failed ({type(cause).__name__})"
