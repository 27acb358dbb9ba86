"""Grades as columns of `results.csv`."""

import math

import numpy as np

from voirdire.audits.grading.measures import GradeRows
from voirdire.data.itemised import Itemised


def of_grades(graded: GradeRows) -> Itemised:
    items = graded.grades.items
    steps = graded.said.tolist()
    return Itemised(
        [item.id for item in items],
        {
            "grade": ["" if math.isnan(step) else graded.scale.name(step) for step in steps],
            "confidence": graded.grades.confidence,
            "gold": [item.gold or "" for item in items],
            "correct": np.where(graded.both, graded.matches, np.nan),
        },
    )
