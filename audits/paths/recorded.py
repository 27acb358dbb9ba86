"""Paths recorded elsewhere, a row each."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import count_recorded
from voirdire.audits.base.groups import groups_of
from voirdire.audits.base.result import Counts
from voirdire.audits.base.rows import reply_role
from voirdire.audits.base.settings import Recorded
from voirdire.audits.marking.marks import (
    UNREAD,
    Marked,
    Marks,
    kind_for,
    mark_answers,
    shared_labels,
)
from voirdire.audits.paths.pool import MOST_PATHS, Overhead, Path, Pool, build_pool
from voirdire.data.accepted import is_label_column, labels_in
from voirdire.data.gold import typed_number
from voirdire.data.items import questions, read_choices
from voirdire.data.logs.cases import failed_rows
from voirdire.data.table import Table
from voirdire.data.values import MISSING, amounts, confidences
from voirdire.reading.answers import kind_of
from voirdire.reading.kinds import Kind, Label
from voirdire.reading.markers import find_excerpts
from voirdire.reading.reasoning import visible
from voirdire.types import Item
from voirdire.wording import counted, quoted

_SHORT_ANSWER = 8  # words


@dataclass(frozen=True)
class _Answered:
    items: list[Item]
    kinds: list[Kind]
    # The rows of each item, and the reply and the answer on each row.
    rows: list[list[int]]
    texts: list[str]
    answers: list[str | None]
    labels: tuple[str, ...]
    counts: Counts


def recorded_pool(table: Table, settings: Recorded) -> Pool:
    found = _answered(table, settings, _rows_by_question(table))
    owners = {r: item.id for item, rows in zip(found.items, found.rows, strict=True) for r in rows}
    table.item_ids = [owners[row] for row in range(len(table))]
    scores = confidences(table, "confidence", settings.scale)
    listed = {name: column.tolist() for name, column in scores.items()}
    shown = table.role("response") or found.texts
    lost = failed_rows(table, found.texts)
    paths = [
        [
            Path(found.answers[row], {name: c[row] for name, c in listed.items()}, shown[row])
            for row in rows
            if row not in lost
        ]
        for rows in found.rows
    ]
    owned = zip(found.items, found.rows, strict=True)
    failed = [item for item, rows in owned for row in rows if row in lost]
    asked = _as_asked(found.items, settings)
    pool = build_pool(found.items, paths, list(scores), found.counts, asked, found.kinds)
    pool.marks.labels = found.labels
    if pool.method and (missing := int(np.isnan(scores[pool.method]).sum())):
        pool.notes.append(
            f"{counted(missing, 'path')} had no confidence and voted at a neutral weight."
        )
    overheads = dict.fromkeys(scores, _overhead(table))
    return replace(pool, overheads=overheads, planned=pool.planned + len(failed), failed=failed)


def marked_rows(table: Table, settings: Recorded) -> tuple[Marks, Counts]:
    """Each row is marked by itself, so rows need not agree on what an id means."""
    golds = table.role("id" if settings.gold else "answer") or [""] * len(table)
    asked = table.texts(column) if (column := table.find("question")) else golds
    alike = defaultdict(list)
    for row, key in enumerate(zip(golds, asked, read_choices(table, settings.labels), strict=True)):
        alike[key].append(row)
    found = _answered(table, settings, list(alike.values()), numbered=not settings.gold)
    rows = [Marked(Item("", {}), "", None, UNREAD)] * len(table)
    for item, kind, own in zip(found.items, found.kinds, found.rows, strict=True):
        answers = [found.answers[row] for row in own]
        for row, answer, mark in zip(own, answers, mark_answers(kind, answers), strict=True):
            rows[row] = Marked(item, found.texts[row], answer, mark)
    return Marks(rows, found.labels), found.counts


def _answered(
    table: Table, settings: Recorded, rows_by_item: list[list[int]], *, numbered: bool = False
) -> _Answered:
    role = reply_role(table)
    texts = table.role(role, required=True) or []
    golds = table.role("answer", required=not settings.gold)
    firsts = table.firsts(rows_by_item)
    if numbered:
        firsts.chosen = {**table.chosen, "id": ""}
    items = questions(firsts, settings, (), asked=False)
    labels = shared_labels(items)
    kinds = list(map(kind_for, items))
    if golds and not any(item.choices or item.aliases for item in items):
        labels = _open_labels(table, golds)
        spelled = {label.casefold(): label for label in labels}
        for index, item in enumerate(items if labels else ()):
            gold = spelled.get((item.gold or "").casefold())
            items[index] = replace(item, gold=gold or item.gold)
            kinds[index] = Label(items[index].accepted, labels)
    answers: list[str | None] = [None] * len(table)
    for index, (item, kind, rows) in enumerate(zip(items, kinds, rows_by_item, strict=True)):
        if item.gold is None:
            firsts.reject(index, "the gold answer is empty.")
        read: dict[str, str | None] = {}
        for row in rows:
            if (text := texts[row]) not in read:
                plain = typed_number(table, row, text) if table.decimal_comma else text
                read[text] = _answer(item, kind, plain, settings.reply_field, role == "prediction")
            answers[row] = read[text]
    unread = (text for text, answer in zip(texts, answers, strict=True) if answer is None)
    return _Answered(
        items=items,
        kinds=kinds,
        rows=rows_by_item,
        texts=texts,
        answers=answers,
        labels=labels,
        counts=count_recorded(len(items), len(table), unread, "path"),
    )


def _open_labels(table: Table, golds: list[str]) -> tuple[str, ...]:
    """Those of a classification task. The model may have had others, so any answer is read."""
    if table.chosen.get("choices") == "":
        return ()
    column = table.find("question") or table.find("id")
    asked = table.texts(column) if column else list(map(str, table.numbers))
    return labels_in(golds, asked, named=is_label_column(table.find("answer")))


def _as_asked(items: list[Item], settings: Recorded) -> list[Hashable]:
    # One question for every row is an instruction, and names no item.
    if len({item.fields.get("question") for item in items}) < 2:
        return [item.id for item in items]
    groups = groups_of(items, settings.group_by) or [""] * len(items)
    return [
        (item.fields["question"], item.fields.get("context"), item.choices, item.gold, group)
        for item, group in zip(items, groups, strict=True)
    ]


def _rows_by_question(table: Table) -> list[list[int]]:
    keys = table.role("id", filled=True) or table.role("question", filled=True)
    if keys is None:
        return [[row] for row in range(len(table))]
    golds = table.role("answer") or [""] * len(table)
    grouped: defaultdict[str, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        rows = grouped[key]
        rows.append(row)
        if golds[row] and not _same_gold(golds[row], golds[rows[0]]):
            table.reject(
                row,
                f"{quoted(key)} has the gold answer {quoted(golds[row])} here and "
                f"{quoted(golds[rows[0]])} before. Paths of one question share an id; "
                "name its column with `--column id=HEADER`.",
            )
        if len(rows) > MOST_PATHS:
            raise table.unclear(row, f"{quoted(key)} is over the limit of {MOST_PATHS} paths.")
    return list(grouped.values())


def _same_gold(first: str, second: str) -> bool:
    if first.casefold() == second.casefold():
        return True
    kind = kind_of([first])
    return bool(second) and kind.read_alone(first) == kind.read_alone(second)


def _answer(item: Item, kind: Kind, text: str, field: str | None, extracted: bool) -> str | None:
    text = visible(text) or ""
    if text.lower() in MISSING and text.lower() not in map(str.lower, item.accepted + item.choices):
        return None
    if extracted and not field and len(text.split()) <= _SHORT_ANSWER:
        return kind.read(text) if find_excerpts(text) else kind.read_alone(text)
    return kind.read(text, field)


def _overhead(table: Table) -> Overhead:
    paths, ratings = table.find("tokens"), table.find("rating_tokens")
    if not (paths and ratings and (total := np.nansum(amounts(table, paths)))):
        return Overhead()
    return Overhead(tokens=float(np.nansum(amounts(table, ratings)) / total))
