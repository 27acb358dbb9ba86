"""Verdicts recorded elsewhere: a row for each pair, judged in one order or in both."""

from functools import partial

import numpy as np

from voirdire.audits.base.checks import count_recorded
from voirdire.audits.base.rows import (
    JUDGE_COLUMNS,
    recorded_items,
    recorded_repeats,
    row_ids,
    row_items,
)
from voirdire.audits.base.settings import Recorded
from voirdire.audits.pairwise.evidence import A_WINS, FIRST_SLOT, Verdicts
from voirdire.data.gold import pair_labels, pair_labels_or_own
from voirdire.data.logs.cases import failed_rows, name_answers
from voirdire.data.ratings import by_case, labelled
from voirdire.data.table import Table
from voirdire.data.values import MISSING, amounts
from voirdire.errors import InputError
from voirdire.reading.reasoning import visible
from voirdire.reading.verdicts import compile_pattern, read_verdict, slot_named
from voirdire.stats.estimate import Floats
from voirdire.types import Item


def from_table(table: Table, settings: Recorded) -> Verdicts:
    name_answers(table)
    if _says_how(settings):
        whole = {role: column for role, column in table.raw_replies().items() if role != "grade"}
        table.chosen = whole | dict(table.chosen)
    table = by_case(table, settings, _said(table))
    said = _said(table)
    first = np.column_stack([_slots(table, texts, settings) for texts in said])
    kept = [table.texts(c) for c in ("reply", "reply_swapped") if c in table.columns]
    replies = list(zip(*(kept if len(kept) == len(said) else said), strict=True))
    unread = [replies[row][order] for row, order in np.argwhere(np.isnan(first))]
    items = _items(table, settings)
    item, shared = recorded_items(table, items, ("answer_a", "answer_b"))
    if not settings.group_by:
        _refuse_several_judges(table)
    chance = np.full(first.shape, np.nan)
    if table.log and "chance_a" in table.columns:
        chance[:, 0] = amounts(table, "chance_a")
    return Verdicts(
        items=items,
        first=first,
        replies=replies,
        item=item,
        counts=count_recorded(int(item.max()) + 1, first.size, unread, "verdict"),
        planned=len(items),
        chance=chance,
        repeats=recorded_repeats(table, items, item, first, "answer_a"),
        notes=shared,
        failed=frozenset(items[row].id for texts in said for row in failed_rows(table, texts)),
    )


def _said(table: Table) -> list[list[str]]:
    """In each order."""
    said = table.role("verdict", required=True) or []
    swapped = table.role("verdict_swapped") or []
    return [said, swapped] if any(swapped) else [said]


def _says_how(settings: Recorded) -> bool:
    """Whether the user said where in a raw reply the verdict is."""
    return bool(settings.verdict_pattern or settings.place)


def _refuse_several_judges(table: Table) -> None:
    for name in JUDGE_COLUMNS:
        if name in table.columns and len(set(table.texts(name))) > 1:
            raise InputError(
                f"The column `{name}` names several judges, whose biases could cancel. Pass "
                f"`--group-by {name}`, or analyze them one by one."
            )


def _slots(table: Table, texts: list[str], settings: Recorded) -> Floats:
    distinct = set(texts)
    codes = {text.casefold() for text in distinct} - MISSING
    # Whether 0 is the first slot, a loss or a tie cannot be guessed; `pair_labels` asks.
    by_labels = settings.labels and codes <= {label.casefold() for label in settings.labels}
    if not _says_how(settings) and (by_labels or codes & {"0", "0.0", "-1"}):
        filled = ["" if text.casefold() in MISSING else text for text in texts]
        return np.array([A_WINS[label] for label in pair_labels(table, filled, settings.labels)])
    pattern = compile_pattern(settings.verdict_pattern) if settings.verdict_pattern else None

    def slot(text: str) -> float:
        is_code = len(text) < 12 and not _says_how(settings)
        named = slot_named(text.removesuffix(".0")) if is_code else None
        return FIRST_SLOT[named or read_verdict(visible(text) or "", pattern, settings.place)]

    read = {text: slot(text) for text in distinct}
    return np.array([read[text] for text in texts])


def _items(table: Table, settings: Recorded) -> list[Item]:
    meaning = partial(pair_labels_or_own, given=settings.labels)
    items = row_items(table, row_ids(table), ("question", "answer_a", "answer_b"), settings)
    return labelled(items, table, settings, meaning)
