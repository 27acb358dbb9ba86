"""A judge's verdicts as columns of `results.csv`."""

from collections.abc import Sequence

import numpy as np

from voirdire.data.cells import cell_text
from voirdire.data.itemised import Itemised
from voirdire.judge.procedure import Case


def of_cases(cases: Sequence[Case]) -> Itemised:
    verdicts = [case.verdict for case in cases]
    return Itemised(
        [case.item.id for case in cases],
        {
            "verdict": [cell_text(verdict.outcome) for verdict in verdicts],
            "confidence": np.array([verdict.confidence for verdict in verdicts], float),
            "abstained": np.array([verdict.abstained for verdict in verdicts], float),
            "gold": [case.item.gold or "" for case in cases],
        },
    )
