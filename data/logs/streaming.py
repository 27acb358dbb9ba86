"""A JSON document too large to hold: its fields one by one, and a list's entries one by one."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

_CHUNK = 1 << 20
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,:]*")


class _Stream:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0

    def takes(self, mark: str) -> bool:
        """Step over this bracket, if it comes next."""
        while (gap := _GAP.match(self._text, self._at)) and gap.end() == len(self._text):
            self._read_on()
        self._at = gap.end() if gap else self._at
        found = self._text[self._at] == mark
        self._at += found
        return found

    def value(self) -> Any:
        self.takes("")
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError:
                pass
            else:
                # A number that the text ends in, or cuts at its point, may go on.
                if self._text[end : end + 1] not in ".eE":
                    self._at = end
                    return value
            self._read_on()

    def _read_on(self) -> None:
        rest = self._text[self._at :]
        if not (more := self._file.read(max(_CHUNK, len(rest)))):
            raise ValueError("not a whole JSON document")
        self._text = rest + more
        self._at = 0


def fields(file: TextIO, listed: str) -> Iterator[tuple[str, Any]]:
    """Each field of the document. The one named `listed` comes once for each of its entries."""
    stream = _Stream(file)
    stream.takes("{")
    while not stream.takes("}"):
        name = stream.value()
        if name == listed and stream.takes("["):
            while not stream.takes("]"):
                yield name, stream.value()
        else:
            yield name, stream.value()
