"""How far a judge's verdict changes when it is asked the same again: its noise floor."""

import math
from dataclasses import dataclass

import numpy as np

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Metric, Result
from voirdire.stats.estimate import Floats, Ints, undefined
from voirdire.stats.repeats import alike_pairs, flip_rate, modal_share

NOT_REPEATED = undefined("no prompt was repeated")


@dataclass(frozen=True)
class Repeats:
    """An entry for each case that was asked more than once."""

    # [case, prompt, ask]. NaN is a lost reply, or lies beyond the case's `times`.
    asks: Floats
    # The case's row in the rest of the evidence.
    rows: Ints
    times: Ints
    # How many looks their intervals allow for.
    looks: int = 1

    @classmethod
    def even(cls, asks: Floats, rows: Ints) -> "Repeats":
        """Of cases that were all asked equally often."""
        return cls(asks, rows, np.full(len(rows), asks.shape[2]))

    def where(self, kept: np.ndarray) -> "Repeats":
        """`kept` has an entry for each row of the evidence."""
        cases = kept[self.rows]
        return Repeats(self.asks[cases], self.rows[cases], self.times[cases], self.looks)


def add_stability(
    result: Result, repeats: Repeats, item: Ints, least: float, near: float = 0, remark: str = ""
) -> None:
    """Verdicts no further apart than `near` count as the same."""
    asks = repeats.asks
    for name, label, measure in (
        ("repeat_stability", "Repeats that give the usual verdict", modal_share),
        ("repeat_flips", "Verdicts changed by asking again", flip_rate),
    ):
        found = NOT_REPEATED
        if asks.size:
            found = Rows.of(measure(asks, near), item[repeats.rows]).estimate()
        result.metrics[name] = Metric(label, found)
    if not asks.size:
        return
    planned = repeats.times * (repeats.times - 1) / 2
    alike, read = (pairs.mean(axis=1) / planned for pairs in alike_pairs(asks, near))
    kept = Rows("Verdicts that survive a repeat", alike, read, item[repeats.rows], 1 - read)
    result.metrics["repeat_survival"] = kept.metric
    # The share of single replies that were read; one lost reply spoils several pairs.
    coverage = float((~np.isnan(asks)).mean(axis=1).sum() / repeats.times.sum())
    ruling = kept.rule((least, math.inf), coverage, "repeated items (`--subsample`)")
    message = (
        f"Asked the same again, the judge keeps its verdict in {shown(kept.estimate())} of cases; "
        f"a pass needs {number(least)}. {remark}"
    )
    remedy = "Lower its temperature, or ask several times and take the commonest verdict."
    result.findings.append(
        ruling.finding("noise", "Stable on repeats", message.strip(), "repeat_survival", remedy)
    )
