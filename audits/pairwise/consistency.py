"""Whether a verdict survives a swap, and how much of what does not is noise.

Pairs labelled a tie are left out: there a sound judge that must choose tosses a coin.
"""

import math
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import rule, strictest
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.repeats import NOT_REPEATED, Repeats, add_stability
from voirdire.audits.base.result import Metric, Result
from voirdire.audits.base.strands import BASIC
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.pairwise.evidence import UNEQUAL, Verdicts, for_a
from voirdire.audits.probes.evidence import REPEATS
from voirdire.stats.estimate import Estimate
from voirdire.stats.looks import widened
from voirdire.stats.repeats import excess_flips, flip_rate
from voirdire.stats.spread import gap

BOTH_ORDERS = "Judge each pair in both orders, and trust only the verdicts that agree."
_EXCESS = "Verdicts changed by a swap, beyond noise"


def survival(verdicts: Verdicts) -> Rows:
    read = ~np.isnan(verdicts.lean)
    kept = verdicts.rows("Verdicts that survive a swap", verdicts.lean == 0, read & ~verdicts.equal)
    return replace(kept, lost=(~read & ~verdicts.equal) * 1.0)


def _survival_on_all(verdicts: Verdicts) -> Rows:
    """With a row more for each further pair."""
    rows = survival(verdicts)
    lean = verdicts.further_unequal.sum(axis=1) - 1
    each = rows.item.max(initial=-1) + 1 + np.arange(len(lean))
    return Rows(
        label=rows.label,
        totals=np.append(rows.totals, lean == 0),
        counts=np.append(rows.counts, ~np.isnan(lean)),
        item=np.append(rows.item, each),
        lost=np.append(np.isnan(verdicts.lean) & ~verdicts.equal, np.isnan(lean)) * 1.0,
    )


def add_consistency(result: Result, verdicts: Verdicts, tolerance: Tolerances) -> None:
    kept = _survival_on_all(verdicts)
    repeats = verdicts.repeats.where(~verdicts.equal)
    aside = " Equal pairs are left out." if verdicts.equal.any() else ""
    rulings = [kept.rule((tolerance.stability, math.inf), verdicts.coverage, "pairs")]
    message = (
        f"The share of pairs whose verdict survives a swap is {shown(kept.estimate())}; a pass "
        f"needs {number(tolerance.stability)}.{aside}"
    )
    result.metrics["swap_survival"] = kept.metric
    result.metrics["excess_flips"] = Metric(_EXCESS, NOT_REPEATED, "points")
    strands = [UNEQUAL if verdicts.levels else BASIC]
    if repeats.asks.size:
        excess, extremes = _excess(repeats, kept)
        result.metrics["excess_flips"] = Metric(_EXCESS, excess, "points")
        # A slot that wins 5 points too often decides 10% of the pairs, so the limit is double.
        limit = 2 * tolerance.position
        noun = "repeated pairs (`--subsample`)"
        beyond = rule(excess, (-math.inf, limit), verdicts.coverage, noun, extremes=extremes)
        rulings.append(beyond)
        # More repeats of a judge that never wavers can only raise the lower bound.
        wavers = np.nansum(flip_rate(repeats.asks)) > 0
        if beyond.status == "inconclusive" and (wavers or (excess.value or 0) > limit):
            strands.append(REPEATS)
        message += (
            f" A swap changes {shown(excess, 'points')} more of the verdicts than asking again "
            f"does; the limit is {100 * limit:g}."
        )
        if beyond.status == "fail":
            message += " So order decides some pairs, whichever way."
    else:
        message += " Without repeats, a flip from bias cannot be told from one from noise."
    metric = "swap_survival" if aside else "position_consistency"
    finding = strictest(rulings).finding(
        "position_consistency", "Stable under a swap", message, metric, BOTH_ORDERS
    )
    result.findings.append(replace(finding, strands=tuple(strands)))
    with widened(repeats.looks):
        add_stability(result, repeats, verdicts.item, tolerance.stability, remark=aside.strip())


def _excess(repeats: Repeats, kept: Rows) -> tuple[Estimate, list[Estimate]]:
    """With its extremes. It is taken within the repeated pairs, which suits a noisy judge.

    For a steady judge it is more precise to count the swap's changes on all pairs.
    """
    item = kept.item[repeats.rows]
    rows = Rows.of(excess_flips(for_a(repeats.asks)), item, (-0.5, 1))
    with widened(repeats.looks):
        within = rows.estimate()
        extremes = rows.extremes()
        steady = Rows.of(1 - flip_rate(repeats.asks), item).estimate()
    across = gap(steady, kept.estimate())
    if rows.planned == kept.planned or _width(within) <= _width(across):
        return within, extremes
    return across, [gap(steady, extreme) for extreme in kept.extremes()]


def _width(estimate: Estimate) -> float:
    return math.inf if estimate.low is None else (estimate.high or 0) - estimate.low
