"""A cell as the text that it shows, whatever type its file gave it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from voirdire.data.nested import DEEPEST
from voirdire.errors import InputError
from voirdire.files import plain
from voirdire.types import storable


def cell_text(value: object) -> str:
    """Missing is empty; `None` and `NA` as text stay text."""
    if isinstance(value, str):
        return storable(value).replace("\r\n", "\n").strip()
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple | dict):
        if too_deep(value):
            raise InputError(f"A cell is nested deeper than the limit of {DEEPEST} levels.")
        return cell_text(json.dumps(value, ensure_ascii=False, default=plain))
    if isinstance(value, bytes):
        return cell_text(value.decode(errors="replace"))
    return cell_text(plain(value))


def cell_texts(cells: Sequence[Any]) -> list[str]:
    with suppress(TypeError):  # Not every cell is a text.
        whole = "".join(cells)
        if "\r" not in whole and storable(whole) == whole:
            return list(map(str.strip, cells))
    return list(map(cell_text, cells))


def too_deep(value: object) -> bool:
    if isinstance(value, list) and all(type(one) is str for one in value):
        return False
    level = [value]
    for _ in range(DEEPEST + 1):
        held = (v for v in level if isinstance(v, list | tuple | dict))
        if not (level := [x for v in held for x in (v.values() if isinstance(v, dict) else v)]):
            return False
    return True
