"""Paths recorded elsewhere, a row each."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from voirdire.audits.data.items import questions
from voirdire.audits.data.table import Table
from voirdire.audits.data.values import amounts, probabilities
from voirdire.audits.paths.pool import Overhead, Path, Pool, build_pool
from voirdire.audits.result import Counts, Example
from voirdire.audits.settings import Settings
from voirdire.audits.wording import counted, quoted
from voirdire.judge.parsing.answers import read_answer, read_gold
from voirdire.judge.parsing.reasoning import visible, why_unreadable
from voirdire.judge.types import Item

MOST_PATHS = 256
_SHORT_ANSWER = 8  # words


def recorded_pool(table: Table, settings: Settings) -> Pool:
    extracted = table.find("prediction") and not table.chosen.get("response")
    source = "prediction" if extracted else "response"
    texts = table.role(source, required=True) or []
    shown = table.role("response") or texts
    rows_by_id = _rows_by_question(table, settings)
    firsts = table.take([rows[0] for rows in rows_by_id])
    items = questions(firsts, settings, ())
    for row, item in enumerate(items):
        if item.gold is None:
            raise firsts.problem(row, "the gold answer is empty.")
    columns = table.find_all("confidence")
    table.mapping |= {"confidence": ",".join(columns)} if columns else {}
    scores = {name: probabilities(table, name, settings.scale).tolist() for name in columns}
    paths, unread = [], defaultdict(list)
    for item, rows in zip(items, rows_by_id, strict=True):
        answers = {text: _answer(item, text, source) for text in {texts[row] for row in rows}}
        paths.append(
            [
                Path(answers[texts[row]], {name: scores[name][row] for name in columns}, shown[row])
                for row in rows
            ]
        )
        for text in (texts[row] for row in rows if answers[texts[row]] is None):
            unread[why_unreadable(text)].append(text)
    examples = tuple(
        Example(f"A path that counts as {c}", [("The path", found[0])])
        for c, found in unread.items()
    )
    causes = {str(cause): len(found) for cause, found in unread.items()}
    pool = build_pool(
        items, paths, columns, Counts(len(items), len(table), **causes, examples=examples)
    )
    overhead = _overhead(table)
    notes = []
    if columns and (missing := sum(map(math.isnan, scores[columns[0]]))):
        notes.append(
            f"{counted(missing, 'path')} had no confidence, and vote with a neutral weight."
        )
    return replace(pool, overheads=dict.fromkeys(columns, overhead), notes=notes)


def _rows_by_question(table: Table, settings: Settings) -> list[list[int]]:
    keys = table.role("id", filled=True) or table.role("question", filled=True)
    if keys is None:
        return [[row] for row in range(len(table))]
    golds = table.role("answer", required=not settings.gold) or [""] * len(table)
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


def _answer(item: Item, text: str, source: str) -> str | None:
    text = visible(text) or ""
    if source == "prediction" and len(text.split()) <= _SHORT_ANSWER:
        text = f"Answer: {text}"
    like = None if item.choices else read_gold(item.gold or "")
    return read_answer(text, item.choices, like, item.fields.get("question", ""))


def _overhead(table: Table) -> Overhead:
    paths, ratings = table.find("tokens"), table.find("rating_tokens")
    if not (paths and ratings and (total := np.nansum(amounts(table, paths)))):
        return Overhead()
    return Overhead(tokens=float(np.nansum(amounts(table, ratings)) / total))
