"""Grades recorded elsewhere, a row each. Rows of one item and one answer are repeats."""

import re

import numpy as np

from voirdire.audits.base.checks import count_recorded
from voirdire.audits.base.rows import recorded_items, recorded_repeats, row_ids, row_items
from voirdire.audits.base.settings import Recorded
from voirdire.audits.grading.survey import Grades
from voirdire.data.logs.cases import failed_rows, name_answers
from voirdire.data.ratings import by_case
from voirdire.data.table import Table
from voirdire.data.values import confidences
from voirdire.judge.cases import own_words, scale_of, with_grades
from voirdire.reading.grades import find_grade
from voirdire.reading.reasoning import visible
from voirdire.reading.settings import SCORE
from voirdire.reading.verdicts import compile_pattern
from voirdire.stats.estimate import Floats
from voirdire.wording import quoted

_NUMERAL = re.compile(r"[\d.,]*\d")


def from_table(table: Table, settings: Recorded) -> Grades:
    name_answers(table)
    if table.log and table.log.grades and not settings.grades:
        settings = settings.model_copy(update={"grades": table.log.grades})
    table = by_case(table, settings, [_replies(table, settings)])
    texts = _replies(table, settings)
    scale = scale_of(settings)
    said = _steps(table, texts, settings)
    unread = [texts[row] for row in np.flatnonzero(np.isnan(said))]
    items = row_items(table, row_ids(table), ("question", "candidate"), settings)
    items = with_grades(items, table, settings)
    item, notes = recorded_items(table, items, ("candidate",))
    stated = confidences(table, "confidence", settings.scale)
    return Grades(
        items=items,
        scale=scale,
        said=said,
        confidence=next(iter(stated.values()), np.full(len(table), np.nan)),
        replies=texts,
        item=item,
        counts=count_recorded(int(item.max()) + 1, len(table), unread, "grade"),
        planned=len(table),
        repeats=recorded_repeats(table, items, item, said[:, None], "candidate"),
        notes=notes,
        failed=frozenset(items[row].id for row in failed_rows(table, texts)),
        systems=table.texts("model") if table.log and "model" in table.columns else (),
    )


def _replies(table: Table, settings: Recorded) -> list[str]:
    """A judge's raw replies stand in for grades, and are preferred where the user says how."""
    raw = table.raw_replies().get("grade")
    told = settings.place or settings.verdict_pattern
    if raw and "grade" not in table.chosen and (told or not table.find("grade")):
        return table.texts(raw)
    return table.role("grade", required=True) or []


def _steps(table: Table, texts: list[str], settings: Recorded) -> Floats:
    scale = scale_of(settings)
    pattern = compile_pattern(settings.verdict_pattern) if settings.verdict_pattern else None
    own = own_words(settings)
    steps = {}
    off_scale = set()
    for text in dict.fromkeys(texts):
        reply = own.get(text.casefold(), visible(text) or "")
        found = find_grade(reply, scale, pattern, settings.place)
        if _NUMERAL.fullmatch(text) and scale.step(text) is None and not found:
            off_scale.add(text)
        steps[text] = found.step if found else np.nan
    for row, text in enumerate(texts):
        if text in off_scale:
            table.reject(
                row,
                f"the grade {quoted(text)} is not on the scale. Give one, as in `--grades 1-10`, "
                f"or `--grades {SCORE}` for a score from 0 to 1.",
            )
    return np.array([steps[text] for text in texts], float)
