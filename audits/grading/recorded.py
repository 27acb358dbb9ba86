"""Grades recorded elsewhere, a row each. Rows that share an id and an answer are repeats."""

import numpy as np

from voirdire.audits.checks import count_recorded
from voirdire.audits.data.table import Table
from voirdire.audits.data.values import confidences, numbered
from voirdire.audits.grading.cases import read_labels, scale_of
from voirdire.audits.grading.survey import Grades
from voirdire.audits.groups import group_fields
from voirdire.audits.repeats import recorded_repeats
from voirdire.audits.settings import Settings
from voirdire.audits.wording import quoted
from voirdire.judge.parsing.grades import find_grade
from voirdire.judge.parsing.reasoning import visible
from voirdire.judge.parsing.verdicts import compile_pattern
from voirdire.judge.types import Item


def from_table(table: Table, settings: Settings) -> Grades:
    scale, texts = scale_of(settings), table.role("grade", required=True) or []
    pattern = compile_pattern(settings.verdict_pattern) if settings.verdict_pattern else None
    own = dict(zip(map(str.casefold, settings.labels), ("pass", "fail"), strict=False))
    read = {
        t: find_grade(own.get(t.casefold(), visible(t) or ""), scale, pattern) for t in set(texts)
    }
    for row, text in enumerate(texts):
        if read[text] is None and text.replace(".", "").replace(",", "").isdecimal():
            raise table.problem(
                row,
                (
                    f"the grade {quoted(text)} is no whole number from {scale.low} to "
                    f"{scale.high}. `--grades` sets the scale."
                ),
            )
    said = np.array([np.nan if (found := read[text]) is None else found.step for text in texts])
    unread = [texts[row] for row in np.flatnonzero(np.isnan(said))]
    ids = table.role("id", filled=True) or [str(row) for row in range(1, len(table) + 1)]
    columns = {role: cells for role in ("question", "candidate") if (cells := table.role(role))}
    columns |= group_fields(table, settings.group_by)
    items = [
        Item(ids[row], {name: cells[row] for name, cells in columns.items()}, gold=label)
        for row, label in enumerate(read_labels(table, ids, settings))
    ]
    names, item = numbered(ids)
    sure = next(
        iter(confidences(table, "confidence", settings.scale).values()), np.full(len(table), np.nan)
    )
    counts = count_recorded(len(names), len(table), unread, "grade")
    repeats = recorded_repeats(table, items, said[:, None], "candidate")[:, 0]
    return Grades(items, scale, said, sure, texts, item, counts, len(table), repeats)
