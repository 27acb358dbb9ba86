"""Recorded label probabilities: a mapping or a list in one cell, or a column for each label."""

import ast
import json
import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from voirdire.data.cells import cell_text
from voirdire.data.roles import ROLES
from voirdire.data.table import Table
from voirdire.data.values import MISSING
from voirdire.reading.logprobs import LEAST_MASS
from voirdire.wording import quoted

Shares = dict[str, float]

# Rounded probabilities may sum to a little more than all.
_MOST_MASS = 1.05
_TYPESET = str.maketrans("\xa0“”", ' ""')


@lru_cache(maxsize=10_000)
def label_key(text: str) -> str:
    """`Yes`, ` yes` and `yes.` are one label, and so are `1` and `1.0`."""
    plain = " ".join(text.casefold().replace("_", " ").split())
    key = re.sub(r"(?<=\d)[.,]0+$", "", plain).rstrip(".")
    return "" if key in ("nan", "null", "#n/a", "<na>") else key


@lru_cache(maxsize=10_000)
def _are_keys(*labels: object) -> bool:
    return all(label == label_key(str(label)) for label in labels)


def distributions(table: Table, role: str, labels: Sequence[str]) -> list[Shares | None] | None:
    """Each row's, scaled to sum to 1; None for a row with none, or too little on its labels."""
    cells = _cells(table, role)
    if cells is None:
        return None
    found = []
    for row, cell in enumerate(cells):
        try:
            found.append(_numbers(cell, labels))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, OverflowError):
            found.append({})
            table.reject(
                row,
                f"cannot read {quoted(cell_text(cell))} as `{role}`. Write probabilities, not "
                'their logarithms, as in `{"yes": 0.8, "no": 0.2}`; a list needs one for each of '
                "`--labels`.",
            )
    masses = [sum(numbers.values()) for numbers in found]
    # One stray row never changes how the others are read.
    scale = 100 if 2 * sum(mass > 50 for mass in masses) > sum(map(bool, found)) else 1
    for row, mass in enumerate(masses):
        if mass > _MOST_MASS * scale or (scale > 1 and 0 < mass <= _MOST_MASS):
            table.reject(row, f"`{role}` sums to {mass:g}, where {scale} is all.")
    return [
        _scaled(numbers, mass) if mass >= LEAST_MASS * scale else None
        for numbers, mass in zip(found, masses, strict=True)
    ]


def _scaled(numbers: Shares, mass: float) -> Shares:
    return numbers if abs(mass - 1) < 1e-14 else {label: p / mass for label, p in numbers.items()}


def _cells(table: Table, role: str) -> Sequence[object] | None:
    if column := table.find(role):
        table.mapping[role] = column
        return table.columns[column]
    for prefix in () if role in table.chosen else ROLES[role].split():
        names = [table.column(name) for name in table.columns if name.startswith(f"{prefix}_")]
        if len(names) > 1:
            table.mapping[role] = ",".join(names)
            labels = [name.removeprefix(f"{prefix}_") for name in names]
            rows = zip(*(table.columns[name] for name in names), strict=True)
            return [dict(zip(labels, row, strict=True)) for row in rows]
    return None


def _numbers(cell: Any, labels: Sequence[str]) -> Shares:
    # The usual cell needs no copy, which on a large file is most of the work.
    if type(cell) is dict and _are_keys(*cell):
        for value in cell.values():
            if type(value) is not float or not value >= 0:
                break
        else:
            return cell
    if not isinstance(cell, dict | list | tuple):
        cell = cell.tolist() if getattr(cell, "ndim", 0) else _parse(cell_text(cell))
    if not isinstance(cell, dict):
        names = labels or [str(index) for index in range(len(cell))]
        cell = dict(zip(names, cell, strict=True)) if cell else {}
    numbers: Shares = {}
    gaps = False
    for label, value in cell.items():
        if type(value) is not float:
            value = _number(cell_text(value).lower().replace(",", "."))
        if value < 0:
            raise ValueError
        if math.isnan(value):
            gaps = True
        else:
            key = label_key(str(label))
            numbers[key] = numbers.get(key, 0.0) + value
    # A missing value is 0 only if the others leave it nothing.
    mass = sum(numbers.values())
    return {} if gaps and not (0.95 < mass <= _MOST_MASS or mass > 95) else numbers


def _number(text: str) -> float:
    if text in MISSING:
        return math.nan
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _parse(text: str) -> Any:
    if text.lower() in MISSING:
        return {}
    if text.startswith("[") and "," not in text:
        return text.strip("[]").split()  # As NumPy prints an array.
    try:
        return json.loads(text)
    except ValueError:
        # As Python prints it, or a word processor.
        return ast.literal_eval(re.sub(r"np\.float\d+", "", text).translate(_TYPESET))
