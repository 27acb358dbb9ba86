"""Paths recorded elsewhere, a row each."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.checks import count_recorded
from voirdire.audits.data.items import questions, read_choices
from voirdire.audits.data.table import Table
from voirdire.audits.data.values import MISSING, amounts, confidences
from voirdire.audits.paths.pool import Overhead, Path, Pool, answer_codes, build_pool
from voirdire.audits.result import Counts
from voirdire.audits.rows import reply_role
from voirdire.audits.settings import Settings
from voirdire.audits.wording import counted, quoted
from voirdire.judge.parsing.answers import read_answer, read_gold
from voirdire.judge.parsing.reasoning import visible
from voirdire.judge.types import Item
from voirdire.stats.estimate import Floats
from voirdire.stats.voting import NO_ANSWER

MOST_PATHS = 256
_SHORT_ANSWER = 8  # words


@dataclass(frozen=True)
class _Answered:
    items: list[Item]
    # The rows of each item, and the answer on each row.
    rows: list[list[int]]
    answers: list[str | None]
    counts: Counts


def recorded_pool(table: Table, settings: Settings) -> Pool:
    found = _answered(table, settings, _rows_by_question(table, settings))
    scores = confidences(table, "confidence", settings.scale)
    listed = {name: column.tolist() for name, column in scores.items()}
    shown = table.role("response") or table.role("prediction") or []
    paths = [
        [Path(found.answers[r], {name: c[r] for name, c in listed.items()}, shown[r]) for r in rows]
        for rows in found.rows
    ]
    pool = build_pool(found.items, paths, list(scores), found.counts)
    notes = []
    if pool.method and (missing := int(np.isnan(scores[pool.method]).sum())):
        notes.append(f"{counted(missing, 'path')} had no confidence and voted at a neutral weight.")
    return replace(pool, overheads=dict.fromkeys(scores, _overhead(table)), notes=notes)


def graded(table: Table, settings: Settings) -> Floats:
    """For each row, whether its answer is right; NaN where it has none."""
    telling = [table.find(role) for role in ("id" if settings.gold else "answer", "question")]
    columns = [table.texts(column) for column in telling if column]
    alike = defaultdict(list)
    for row, key in enumerate(zip(*columns, read_choices(table, settings.labels), strict=True)):
        alike[key].append(row)
    # Rows are graded one by one here, so they need not agree on what an id means.
    unnumbered = table if settings.gold else replace(table, chosen={**table.chosen, "id": ""})
    found, right = _answered(unnumbered, settings, list(alike.values())), np.empty(len(table))
    for item, rows in zip(found.items, found.rows, strict=True):
        codes = answer_codes(item, [found.answers[row] for row in rows])
        right[rows] = [np.nan if code == NO_ANSWER else code == 0 for code in codes]
    return right


def _answered(table: Table, settings: Settings, rows_by_item: list[list[int]]) -> _Answered:
    role = reply_role(table)
    texts, extracted = table.role(role, required=True) or [], role == "prediction"
    table.role("answer", required=not settings.gold)
    firsts = table.take([rows[0] for rows in rows_by_item])
    items = questions(firsts, settings, ())
    answers: list[str | None] = [None] * len(table)
    for index, (item, rows) in enumerate(zip(items, rows_by_item, strict=True)):
        if item.gold is None:
            raise firsts.problem(index, "the gold answer is empty.")
        read = {t: _answer(item, t, extracted=extracted) for t in {texts[row] for row in rows}}
        for row in rows:
            answers[row] = read[texts[row]]
    unread = (text for text, answer in zip(texts, answers, strict=True) if answer is None)
    counts = count_recorded(len(items), len(table), unread, "path")
    return _Answered(items, rows_by_item, answers, counts)


def _rows_by_question(table: Table, settings: Settings) -> list[list[int]]:
    keys = table.role("id", filled=True) or table.role("question", filled=True)
    if keys is None:
        return [[row] for row in range(len(table))]
    golds = table.role("answer") or [""] * len(table)
    grouped: defaultdict[str, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        rows = grouped[key]
        rows.append(row)
        if golds[row] and read_gold(golds[row]) != read_gold(golds[rows[0]]):
            raise table.problem(
                row,
                f"{quoted(key)} has the gold answer {quoted(golds[row])} here and "
                f"{quoted(golds[rows[0]])} before. Paths of one question share an id; "
                "name its column with `--column id=HEADER`.",
            )
        if len(rows) > MOST_PATHS:
            raise table.problem(row, f"{quoted(key)} is over the limit of {MOST_PATHS} paths.")
    return list(grouped.values())


def _answer(item: Item, text: str, *, extracted: bool) -> str | None:
    text = visible(text) or ""
    meant = (answer.lower() for answer in (item.gold or "", *item.choices))
    if text.lower() in MISSING and text.lower() not in meant:
        return None
    if extracted and len(text.split()) <= _SHORT_ANSWER:
        text = f"Answer: {text}"
    like = None if item.choices else read_gold(item.gold or "")
    return read_answer(text, item.choices, like, item.fields.get("question", ""))


def _overhead(table: Table) -> Overhead:
    paths, ratings = table.find("tokens"), table.find("rating_tokens")
    if not (paths and ratings and (total := np.nansum(amounts(table, paths)))):
        return Overhead()
    return Overhead(tokens=float(np.nansum(amounts(table, ratings)) / total))
