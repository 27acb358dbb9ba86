"""Grades recorded elsewhere, a row each. Rows that share an id and an answer are repeats."""

import numpy as np

from voirdire.audits.checks import count_recorded
from voirdire.audits.data.table import Table
from voirdire.audits.data.values import confidences, numbered
from voirdire.audits.grading.cases import own_words, read_labels, scale_of
from voirdire.audits.grading.survey import Grades
from voirdire.audits.rows import recorded_repeats, row_ids, row_items
from voirdire.audits.settings import Settings
from voirdire.audits.wording import quoted
from voirdire.judge.parsing.grades import find_grade
from voirdire.judge.parsing.reasoning import visible
from voirdire.judge.parsing.verdicts import compile_pattern


def from_table(table: Table, settings: Settings) -> Grades:
    scale, texts = scale_of(settings), table.role("grade", required=True) or []
    pattern = compile_pattern(settings.verdict_pattern) if settings.verdict_pattern else None
    own = own_words(settings)
    read = {
        t: find_grade(own.get(t.casefold(), visible(t) or ""), scale, pattern) for t in set(texts)
    }
    for row, text in enumerate(texts):
        if read[text] is None and text.replace(".", "").replace(",", "").isdecimal():
            raise table.problem(
                row,
                f"the grade {quoted(text)} is no whole number from {scale.low} to {scale.high}. "
                "`--grades` sets the scale.",
            )
    said = np.array([np.nan if (found := read[text]) is None else found.step for text in texts])
    unread = [texts[row] for row in np.flatnonzero(np.isnan(said))]
    ids = row_ids(table)
    labels = read_labels(table, ids, settings)
    items = row_items(table, ids, ("question", "candidate"), labels, settings)
    names, item = numbered(ids)
    stated = confidences(table, "confidence", settings.scale)
    sure = next(iter(stated.values()), np.full(len(table), np.nan))
    counts = count_recorded(len(names), len(table), unread, "grade")
    repeats = recorded_repeats(table, items, said[:, None], "candidate")[:, 0]
    return Grades(items, scale, said, sure, texts, item, counts, len(table), repeats)
