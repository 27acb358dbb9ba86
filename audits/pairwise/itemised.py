"""Verdicts on pairs as columns of `results.csv`."""

import numpy as np

from voirdire.audits.pairwise.evidence import A_WINS, Verdicts, for_a
from voirdire.data.itemised import Itemised

_WINNERS = {worth: name for name, worth in A_WINS.items() if name}


def of_verdicts(verdicts: Verdicts) -> Itemised:
    """In both orders, `a` is the file's answer A, wherever it was shown."""
    given, swapped = for_a(verdicts.first).T.tolist()
    return Itemised(
        [item.id for item in verdicts.items],
        {
            "verdict": [_WINNERS.get(worth, "") for worth in given],
            "verdict_swapped": [_WINNERS.get(worth, "") for worth in swapped],
            "gold": [item.gold or "" for item in verdicts.items],
            "consistent": np.where(np.isnan(verdicts.lean), np.nan, verdicts.lean == 0),
        },
    )
