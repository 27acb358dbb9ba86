"""Replies to one prompt asked again: found in a recorded table, and stated as a noise floor."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voirdire.audits.data.table import Table
from voirdire.audits.result import Finding, Metric, Result
from voirdire.audits.wording import shown
from voirdire.judge.types import Item
from voirdire.stats.estimate import Floats, mean, undefined
from voirdire.stats.repeats import flip_rate, modal_share

_MOST = 50
_JUDGES = ("judge", "judge_model", "judge_name", "model")


def recorded_repeats(table: Table, items: Sequence[Item], said: Floats, shown_role: str) -> Floats:
    """From [row, prompt] to [item, prompt, ask].

    Rows of one id are repeats if they show the same text, or are numbered as repeats.
    """
    rows = defaultdict(list)
    # The verdicts of two judges are no repeats.
    judges = [table.texts(name) for name in _JUDGES if name in table.columns]
    if "repeat" in table.columns or shown_role in items[0].fields:
        for row, item in enumerate(items):
            rows[item.id, *item.fields.values(), *(names[row] for names in judges)].append(row)
    again = [some[:_MOST] for some in rows.values() if len(some) > 1]
    asks = np.full((len(again), said.shape[1], max(map(len, again), default=1)), np.nan)
    for index, some in enumerate(again):
        asks[index, :, : len(some)] = said[some].T
    return asks


def add_stability(result: Result, asks: Floats) -> None:
    """`asks` is [item, prompt, ask]."""
    none = undefined("no prompt was repeated")
    usual, flips = (
        mean(measure(asks)) if asks.size else none for measure in (modal_share, flip_rate)
    )
    result.metrics["repeat_stability"] = Metric("Repeats that give the usual verdict", usual)
    result.metrics["repeat_flips"] = Metric("Verdicts changed by asking again", flips)
    if usual.value is not None:
        message = (
            f"Asked the same again, the judge gives its usual verdict {shown(usual)} of the "
            "time, and "
            f"two asks differ in {shown(flips)} of cases."
        )
        result.findings.append(Finding("noise", "Stable on repeats", message, "repeat_stability"))
