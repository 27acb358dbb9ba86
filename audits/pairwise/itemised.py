"""Verdicts on pairs as columns of `results.csv`."""

from typing import Any

import numpy as np

from voirdire.audits.pairwise.evidence import A_WINS, Verdicts, for_a
from voirdire.data.itemised import Itemised

_WINNERS = {worth: name for name, worth in A_WINS.items() if name}


def of_verdicts(verdicts: Verdicts) -> Itemised:
    """In both orders, `a` is the file's answer A, wherever it was shown."""
    orders = zip(("verdict", "verdict_swapped"), for_a(verdicts.first).T.tolist(), strict=False)
    columns: dict[str, Any] = {
        name: [_WINNERS.get(worth, "") for worth in said] for name, said in orders
    }
    columns["gold"] = [item.gold or "" for item in verdicts.items]
    if verdicts.orders == 2:
        columns["consistent"] = np.where(np.isnan(verdicts.lean), np.nan, verdicts.lean == 0)
    return Itemised([item.id for item in verdicts.items], columns)
