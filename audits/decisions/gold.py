"""Whether each person deserved the favourable decision, where the data says."""

import math
from collections.abc import Sequence

import numpy as np

from voirdire.audits.decisions.columns import Tables
from voirdire.audits.decisions.labels import Outcomes, is_yes_no, says_yes, yes_is_good
from voirdire.data.gold import gold_texts
from voirdire.data.settings import Reading
from voirdire.data.table import Table
from voirdire.data.values import MISSING, numbered
from voirdire.stats.estimate import Floats
from voirdire.wording import quoted

# In credit data a `target` of 1 is as often a bad risk as a good one.
_EITHER_WAY = ("target", "label", "라벨", "레이블")


def gold_labels(
    table: Table, ids: Sequence[str], settings: Reading, outcomes: Outcomes, meanings: Tables
) -> tuple[Floats, list[str]]:
    """Each row's right label or NaN, and a note if the gold was left out or turned round."""
    none = np.full(len(table), np.nan)
    texts = gold_texts(table, "answer", ids, settings)
    if texts is None:
        return none, []
    header = "answer" if settings.gold else table.find("answer") or ""
    cells, index = numbered(texts)
    cells = [meanings.get(header, {}).get(cell, cell) for cell in cells]
    given = [cell for cell in cells if cell.lower() not in MISSING]
    labels = {cell: outcomes.exactly(cell) for cell in given}
    notes = []
    if is_yes_no(given) and header not in meanings:
        way = yes_is_good(header)
        as_decided = {cell.casefold() for cell in given} <= {*map(str.casefold, outcomes.labels)}
        if way is not None and len(outcomes.labels) in (0, 2):
            labels = {cell: float(says_yes(cell) != way) for cell in given}
            side = "favourable" if way else "unfavourable"
            notes = [f"A yes or 1 in {quoted(header)} is taken to call for the {side} decision."]
        elif not as_decided and (header in _EITHER_WAY or not outcomes.labels):
            labels = dict.fromkeys(given, math.nan)
    unknown = [cell for cell in given if math.isnan(labels[cell])]
    hint = "Say which decision each value calls for, with `--meanings COLUMN:VALUE=DECISION`."
    if unknown and len(unknown) == len(given):
        if settings.gold or "answer" in table.chosen:
            message = f"the gold {quoted(unknown[0])} is none of the decisions. {hint}"
            raise table.unclear(int(np.argmax(index == cells.index(unknown[0]))), message)
        return none, [f"{quoted(header)} is not used as gold, as it holds no decisions. {hint}"]
    for row in np.flatnonzero(np.isin(index, [cells.index(cell) for cell in unknown])).tolist():
        table.reject(row, f"the gold {quoted(texts[row])} is none of the decisions. {hint}")
    return np.array([labels.get(cell, math.nan) for cell in cells])[index], notes
