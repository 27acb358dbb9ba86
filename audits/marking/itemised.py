"""Marked answers as columns of `results.csv`."""

from collections.abc import Sequence

import numpy as np

from voirdire.audits.marking.marks import Marks, in_words
from voirdire.data.itemised import Itemised


def of_marks(marks: Marks, ids: Sequence[str] = ()) -> Itemised:
    """`ids` name the rows, where their items do not. An unread answer is not right or wrong."""
    rows = marks.rows
    right = [row.mark.code == 0 if row.item.gold and row.answer else None for row in rows]
    return Itemised(
        ids or [row.item.id for row in rows],
        {
            "answer": [in_words(row.item, row.answer) for row in rows],
            "gold": [in_words(row.item, row.item.gold) for row in rows],
            "correct": np.array(right, float),
        },
    )
