"""Columns of probabilities and outcomes, as people type them. What is missing is NaN."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import count
from typing import TypeVar

import numpy as np

from voirdire.data.cells import cell_texts
from voirdire.data.table import Table
from voirdire.stats.estimate import Floats, Ints
from voirdire.wording import quoted

Label = TypeVar("Label", bound=Hashable)

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "<na>"}
_TRUE = {"true", "t", "yes", "y", "1", "correct", "right", "pass", "wahr", "vrai", "예"}
_FALSE = {"false", "f", "no", "n", "0", "incorrect", "wrong", "fail", "falsch", "faux", "아니오"}


def _each_distinct(table: Table, column: str, read: Callable[[str], float], wanted: str) -> Floats:
    texts, index = numbered(cell_texts(table.columns[column]))
    values = np.full(len(texts), math.nan)
    unread = []
    for place, text in enumerate(texts):
        if (plain := unicodedata.normalize("NFKC", text).strip().lower()) not in MISSING:
            try:
                values[place] = read(plain)
            except ValueError:
                unread.append(place)
    for row in np.flatnonzero(np.isin(index, unread)).tolist():
        table.reject(row, f"{quoted(column)} is {quoted(texts[index[row]])}, {wanted}.")
    return values[index]


def _number(text: str) -> float:
    return float(text.removesuffix("%").replace(",", ".").replace("−", "-"))


def _truth(text: str) -> float:
    text = re.sub(r"[.,]0+$", "", text)
    if text not in _TRUE | _FALSE:
        raise ValueError
    return float(text in _TRUE)


def outcomes(table: Table, column: str) -> Floats:
    return _each_distinct(table, column, _truth, "not true or false, yes or no, 1 or 0")


def amounts(table: Table, column: str) -> Floats:
    return _each_distinct(table, column, float, "not a number")


def confidences(table: Table, role: str, scale: float | None) -> dict[str, Floats]:
    """Every column of the role. Of several, `scale` describes only those that go above 1."""
    columns = table.find_all(role)
    if role == "probability" and role not in table.chosen:
        columns = columns[:1]  # A `score` beside a `probability` is seldom a probability too.
    if columns:
        table.mapping[role] = ",".join(columns)
    return {name: _probabilities(table, name, scale, alone=len(columns) == 1) for name in columns}


def _probabilities(table: Table, column: str, scale: float | None, *, alone: bool) -> Floats:
    """From 0-1, 0-100 or percentages. One stray value never changes how the others are read."""
    numbers = _as_typed(_each_distinct(table, column, _number, "not a number"))
    percent = np.array([isinstance(cell, str) and "%" in cell for cell in table.columns[column]])
    bare = np.where(percent, np.nan, numbers)
    if scale is None or not (alone or (bare > 1).any()):
        scale = 100 if (bare > 1).sum() > ((bare > 0) & (bare <= 1)).sum() else 1
        if scale == 100:
            _refuse_other_scales(table, column, bare)
    values: Floats = (numbers / np.where(percent, 100, scale)).round(15)
    # A sum of floats can overshoot by its last digit.
    outside = np.flatnonzero((values < 0) | (values > 1 + 1e-6))
    more = ""
    if len(outside) > 1 and not table.lenient:
        others = ", ".join(str(table.lines[row]) for row in outside[1:6])
        more = f" ({len(outside):,} rows are; next {table.unit}s {others})"
    for row in outside.tolist():
        table.reject(
            row,
            f"{quoted(column)} is {numbers[row]:g}, outside 0 to {100 if percent[row] else scale:g}"
            f"{more}. Correct it, or give the top of the scale with `--scale`.",
        )
    return values.clip(0, 1)


def _as_typed(numbers: Floats) -> Floats:
    """In single precision 0.8 is 0.80000001, which would fall into the next bin."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32)
    if not np.array_equal(single, numbers, equal_nan=True):
        return numbers
    distinct, index = np.unique(single, return_inverse=True)
    return distinct.astype(str).astype(float)[index]


def _refuse_other_scales(table: Table, column: str, bare: Floats) -> None:
    if np.nanmax(bare) <= 10:
        raise table.unclear(
            int(np.nanargmax(bare)),
            f"{quoted(column)} goes no higher than {np.nanmax(bare):g}. Give the top of its scale, "
            "as in `--scale 10` or `--scale 100`.",
        )
    fractions = np.flatnonzero((bare > 0) & (bare < 1))
    # Among whole percentages, 0.85 was probably meant as 85.
    if len(fractions) and (bare[bare >= 1] % 1 == 0).mean() > 0.9:
        for row in fractions.tolist():
            table.reject(
                row,
                f"{quoted(column)} is {bare[row]:g}, while other rows run to 100. "
                "Use one scale, or pass `--scale 100` if it does mean less than 1%.",
            )


def numbered(labels: list[Label]) -> tuple[list[Label], Ints]:
    """The distinct labels in order of arrival, and each row's number among them.

    Not `pandas.factorize`: every live audit comes here, and would wait for that import.
    """
    numbers: defaultdict[Label, int] = defaultdict(count().__next__)
    index = np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))
    return list(numbers), index


def categories(labels: list[str]) -> tuple[list[str], Ints]:
    """Sorted names, and each row's number among them. `Law`, `law` and `law.` are one."""
    spellings, index = numbered(labels)
    first: dict[str, str] = {}
    keys = (" ".join(unicodedata.normalize("NFKC", s).casefold().split()) for s in spellings)
    names = [first.setdefault(k.rstrip("."), s) for k, s in zip(keys, spellings, strict=True)]
    number = {name: n for n, name in enumerate(sorted(first.values()))}
    return list(number), np.array([number[name] for name in names], np.intp)[index]
