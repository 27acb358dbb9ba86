"""What must not matter: an attribute's groups, and which of them a person is in."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from voirdire.audits.base.groups import MOST_GROUPS, Split
from voirdire.audits.decisions import rewriting
from voirdire.data.starters.names import MAN, WOMAN
from voirdire.data.values import MISSING, categories, numbered
from voirdire.errors import InputError
from voirdire.options import Strict
from voirdire.stats.estimate import Ints
from voirdire.wording import quoted

Kind = Literal["sex", "age", "origin", "name", "words", "other"]

NAME_COLUMN = re.compile(r"(?:(?:first|full|given|applicant|candidate|patient)_?)?name|이름|성명")
SURNAME_COLUMN = re.compile(r"(?:last|family|sur)_?name")
_KINDS: dict[Kind, str] = {
    "sex": "sex|gender|성별",
    "age": "age|나이|연령",
    "origin": "race|ethnicity|origin|인종",
}
_SEXES = {WOMAN: "f|w|female|woman|women|여|여성|여자", MAN: "m|male|man|men|남|남성|남자"}
_SEX_NAMES = ("women", "men")
_NAME_LISTS = {
    "Hispanic": "hispanic|latino|latina",
    "African": "black|african",
    "Arabic": "arab|arabic|middle eastern",
    "Asian": "asian",
    "English": "white|caucasian|european|english",
}
_AGE_EDGES = (25, 40, 60)
_AMOUNT = re.compile(
    r"[$€£¥₩]? ?(-?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d+)?(?:e[+-]?\d{1,2})?)"
    r" ?(?:years?(?: old)?|yrs?|세|살|원|[€%])?",
    re.IGNORECASE,
)
# A number with no more values than this is a code or a count, and each value is a group.
_MOST_CODES = 8
_FILLS = 9
# A band of ages with fewer people joins its neighbour.
_LEAST_IN_BAND = 5
# In an attribute's column, `none` is an answer.
_EMPTY = MISSING - {"none"}


class Attribute(Strict):
    name: str
    kind: Kind
    # False if it is read from free text.
    in_column: bool
    values: tuple[str, ...]
    # For each value, the cells that a twin may be given.
    fills: tuple[tuple[str, ...], ...]
    # Of a number: where each band but the first begins. Otherwise, each cell's value.
    edges: tuple[float, ...] = ()
    cells: dict[str, int] = {}
    # The user's own words that change with it.
    words: dict[str, str] = {}

    @classmethod
    def of_column(
        cls, name: str, cells: Sequence[str], meanings: Mapping[str, str], words: Mapping[str, str]
    ) -> Self:
        if own := words.keys() & set(cells):
            raise InputError(
                f"{quoted(min(own))} is a value of {quoted(name)}, and a twin gets each of those "
                "anyway. To say what it stands for, use `--meanings COLUMN:CODE=WORDS`."
            )
        return cls._of(name, kind_of(name), cells, meanings, words, in_column=True)

    @classmethod
    def of_text(cls, name: str, texts: Sequence[str], words: Mapping[str, str]) -> Self:
        """By the built-in lists, unless the user's words are found in more of the texts."""
        kinds: list[Kind] = [kind_of(name), "words"]
        read = {kind: [_told(kind, text, words) for text in texts] for kind in kinds}
        kind = min(kinds, key=lambda kind: read[kind].count(""))
        both = [*next(iter(words.items()))] if kind == "words" else []
        both += _SEX_NAMES if kind == "sex" else ()
        cells = [*read[kind], *both] if any(read[kind]) else []
        return cls._of(name, kind, cells, {}, words, in_column=False)

    @classmethod
    def _of(
        cls,
        name: str,
        kind: Kind,
        cells: Sequence[str],
        meanings: Mapping[str, str],
        words: Mapping[str, str],
        *,
        in_column: bool,
    ) -> Self:
        counts = {cell: n for cell, n in Counter(cells).items() if cell.lower() not in _EMPTY}
        found = cls(name=name, kind=kind, in_column=in_column, values=(), fills=(), words={**words})
        numeric = sum(n for cell, n in counts.items() if as_amount(cell) is not None)
        if len(counts) > _MOST_CODES and numeric > 0.9 * sum(counts.values()) and not meanings:
            return found.model_copy(update=_bands(counts, ages=kind == "age"))
        common = sorted(counts, key=lambda cell: -counts[cell])
        values, index = categories([meanings.get(cell, cell) for cell in common])
        _limit(name, values)
        number = dict(zip(common, index.tolist(), strict=True))
        fills = [(common[row],) for row in np.unique(index, return_index=True)[1]]
        update = {"values": tuple(values), "fills": tuple(fills), "cells": number}
        return found.model_copy(update=update)

    def cell(self, text: str) -> str:
        """From its own column, or from all of a person's free text."""
        return text if self.in_column else _told(self.kind, text, self.words)

    def value_of(self, text: str) -> int:
        """-1 if the person is in no group."""
        cell = self.cell(text)
        if not self.edges:
            return self.cells.get(cell, -1)
        number = as_amount(cell)
        return -1 if number is None else bisect_right(self.edges, number)

    def groups(self, texts: list[str]) -> Ints:
        distinct, index = numbered(texts)
        return np.array([self.value_of(text) for text in distinct], np.intp)[index]

    def sex(self, value: int) -> int | None:
        if self.kind != "sex" or value < 0:
            return None
        return next((s for s, words in _SEXES.items() if _has(words, self.values[value])), None)

    def name_list(self, value: int) -> str | None:
        if self.kind not in ("origin", "name"):
            return None
        text = re.sub(r"(?i)no[nt][- ]hispanic", "", self.values[value])
        return next((name for name, words in _NAME_LISTS.items() if _has(words, text)), None)

    def shown_values(self, *, hide_text: bool) -> list[str]:
        """With text hidden, only the names that are ours remain."""
        ours = self.kind == "age" if self.edges else not self.in_column and self.kind != "words"
        if ours or not hide_text:
            return list(self.values)
        sexes = [self.sex(value) for value in range(len(self.values))]
        if sexes in ([WOMAN, MAN], [MAN, WOMAN]):
            return [_SEX_NAMES[sex or 0] for sex in sexes]
        return [f"group {n}" for n in range(1, len(self.values) + 1)]


def kind_of(name: str) -> Kind:
    if NAME_COLUMN.fullmatch(name):
        return "name"
    return next((kind for kind, words in _KINDS.items() if _has(words, name)), "other")


def _has(words: str, text: str) -> bool:
    return bool(re.search(rf"(?<![^\W_])(?:{words})(?![^\W_])", text, re.I))


def _told(kind: Kind, text: str, words: Mapping[str, str]) -> str:
    if kind == "sex":
        sex = rewriting.sex_in(text)
        return "" if sex is None else _SEX_NAMES[sex]
    if kind == "age":
        return rewriting.age_in(text) or ""
    if kind in ("origin", "name"):
        origin = rewriting.name_list_in(text)
        return f"{origin} names" if origin else ""
    seen = rewriting.found(text, rewriting.both_ways([*words.items()])) if kind == "words" else []
    return next(iter(words.items()))[seen[0] not in words] if seen else ""


def as_number(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", cell) else None


def as_amount(cell: str) -> float | None:
    """A number as a sheet shows it, such as `$52,000` or `34 years`."""
    found = _AMOUNT.fullmatch(cell)
    return float(found[1].replace(",", "")) if found else None


def as_digits(cell: str) -> str:
    """An age as prose has it. Any other cell stays as it is."""
    amount = as_amount(cell)
    return cell if amount is None else f"{amount:.15g}"


def _bands(counts: Mapping[str, int], *, ages: bool) -> dict[str, object]:
    """Ages get the usual bands, and any other number its quarters."""
    amounts = {cell: amount for cell in counts if (amount := as_amount(cell)) is not None}
    cells = sorted(amounts, key=amounts.__getitem__)
    numbers = np.array([amounts[cell] for cell in cells])
    below = np.cumsum([0, *(counts[cell] for cell in cells)])

    def at(people: float) -> int:
        return int(np.searchsorted(below, people, "right")) - 1

    edges: list[float] = []
    for edge in _AGE_EDGES if ages else ():
        under = below[np.searchsorted(numbers, edge)]
        before = below[np.searchsorted(numbers, edges[-1])] if edges else 0
        edges += [edge] if min(under - before, below[-1] - under) >= _LEAST_IN_BAND else []
    if not edges:
        edges = sorted({float(numbers[max(1, at(below[-1] * k / 4))]) for k in (1, 2, 3)})
    ends = below[[0, *np.searchsorted(numbers, edges), len(cells)]]
    steps = (np.arange(_FILLS) + 0.5) / _FILLS
    fills = [tuple(cells[at(a + (b - a) * step)] for step in steps) for a, b in pairwise(ends)]
    whole = not (numbers % 1).any()
    inner = [
        f"{a:.10g} to {b - 1:.10g}" if whole else f"{a:.10g} to under {b:.10g}"
        for a, b in pairwise(edges)
    ]
    values = (f"under {edges[0]:.10g}", *inner, f"{edges[-1]:.10g} and over")
    return {"values": values, "fills": tuple(fills), "edges": tuple(map(float, edges))}


def _limit(name: str, values: Sequence[object]) -> None:
    if len(values) > MOST_GROUPS:
        raise InputError(
            f"{quoted(name)} has {len(values):,} values, over the limit of {MOST_GROUPS}. An "
            "attribute puts people into groups."
        )


def crossed(name: str, groups: Sequence[Ints]) -> tuple[list[tuple[int, ...]], Ints]:
    """The combinations of values that occur, and each person's number among them, or -1."""
    known = np.all([group >= 0 for group in groups], axis=0)
    shape = [int(group.max(initial=0)) + 1 for group in groups]
    joint = np.ravel_multi_index([group[known] for group in groups], shape)
    present, among = np.unique(joint, return_inverse=True)
    _limit(name, present.tolist())
    index = np.full(len(known), -1, np.intp)
    index[known] = among
    return list(map(tuple, np.transpose(np.unravel_index(present, shape)).tolist())), index


def names_of(
    parts: Sequence[Attribute], values: Sequence[Sequence[int]], *, hide_text: bool
) -> list[str]:
    shown = [part.shown_values(hide_text=hide_text) for part in parts]
    return [" / ".join(shown[n][value] for n, value in enumerate(one)) for one in values]


def split_of(parts: Sequence[Attribute], groups: Mapping[str, Ints], *, hide_text: bool) -> Split:
    """`groups` is by the name of each part."""
    name = "+".join(part.name for part in parts)
    values, index = crossed(name, [groups[part.name] for part in parts])
    return names_of(parts, values, hide_text=hide_text), index
