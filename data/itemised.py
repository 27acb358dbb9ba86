"""Values by item: the user's own columns, and what an audit read. They make up `results.csv`."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from voirdire.data.cells import cell_texts
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.stats.estimate import Floats, Ints
from voirdire.stats.paired import Scores, share
from voirdire.types import Item

# What is missing is the empty text, or NaN.
Column = Sequence[str] | Floats


@dataclass(frozen=True)
class Itemised:
    """Columns of one length. An id may stand on several rows, as for the paths of a question."""

    ids: Sequence[str] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)

    @cached_property
    def distinct(self) -> Sequence[str]:
        return self.ids if len(set(self.ids)) == len(self.ids) else list(dict.fromkeys(self.ids))

    def on(self, ids: Sequence[str]) -> "Itemised":
        """A row for each of these ids, which are distinct.

        Of an id's rows, numbers give their mean, and texts that differ a JSON list.
        """
        if ids == self.ids:
            return self
        number = dict(zip(ids, range(len(ids)), strict=True))
        places = np.fromiter(map(number.get, self.ids, repeat(len(ids))), np.intp, len(self.ids))
        return Itemised(ids, {k: _merged(v, places, len(ids)) for k, v in self.columns.items()})

    def among(self, ids: Collection[str]) -> "Itemised":
        return self.on([key for key in self.distinct if key in ids])

    def joined(self, rows: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
        """Rows with distinct ids, with these columns too. A name in use becomes `data.NAME`."""
        joined = [dict(row) for row in rows]
        for name, cells in self.on([str(row["id"]) for row in rows]).columns.items():
            if joined and name != "id":
                while name in joined[0]:
                    name = f"data.{name}"
                for row, cell in zip(joined, cells, strict=True):
                    row[name] = cell
        return joined


def _merged(column: Column, places: Ints, count: int) -> Column:
    """Rows at the place `count` are left out."""
    if isinstance(column, np.ndarray):
        known = ~np.isnan(column)
        totals = np.bincount(places[known], column[known], count)[:count]
        with np.errstate(invalid="ignore"):
            return totals / np.bincount(places[known], minlength=count)[:count]
    texts: list[list[str]] = [[] for _ in range(count + 1)]
    for place, text in zip(places.tolist(), column, strict=True):
        texts[place].append(text)
    return [
        json.dumps(some, ensure_ascii=False) if len(set(some)) > 1 else "".join(some[:1])
        for some in texts[:count]
    ]


def of_table(table: Table) -> Itemised:
    """Every column of the user's file, under its own header."""
    columns: dict[str, list[str]] = {}
    for name, header in table.headers.items():
        with suppress(InputError):  # A cell nested too deeply has no text.
            columns[name if header in columns else header] = cell_texts(table.columns[name])
    if key := table.find("id"):
        return Itemised(cell_texts(table.columns[key]), columns)
    return Itemised(table.item_ids or list(map(str, table.numbers)), columns)


def of_items(surveys: Iterable[Sequence[Item]]) -> Itemised:
    """What items hold, for a run with no file behind it."""
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for item in chain.from_iterable(surveys):
        rows[item.id] |= item.fields
        if item.choices:
            rows[item.id]["choices"] = json.dumps(item.choices, ensure_ascii=False)
    names = dict.fromkeys(chain.from_iterable(rows.values()))
    return Itemised(list(rows), {k: [row.get(k, "") for row in rows.values()] for k in names})


def of_scores(scores: Mapping[str, Scores], prefix: str = "") -> list[Itemised]:
    """Those that are a share. A correlation or a spread has no value for one item."""
    with np.errstate(invalid="ignore"):
        return [
            Itemised(one.ids, {prefix + name: share(one.sums)})
            for name, one in scores.items()
            if one.statistic is share
        ]
