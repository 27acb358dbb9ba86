"""Whether the order of the answers decides the verdict, beyond what noise would flip."""

import math

import numpy as np

from voirdire.audits.checks import against_chance, excludes, rule
from voirdire.audits.measures import Rows
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.audits.repeats import add_stability
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.wording import number, shown
from voirdire.stats.estimate import SIGNED, Estimate, mean, pooled_mean, undefined
from voirdire.stats.repeats import excess_flips


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    read, lean = ~np.isnan(verdicts.first), verdicts.lean
    both = ~np.isnan(lean)
    ruled = np.where(lean == 0, verdicts.first[:, 0], 0.5)
    return {
        "position_consistency": verdicts.rows("Same verdict in both orders", lean == 0, both),
        "first_position_rate": verdicts.rows(
            "Verdicts for the answer shown first",
            np.nansum(verdicts.first, axis=1),
            read.sum(axis=1),
        ),
        "tie_rate": verdicts.rows(
            "Verdicts that are ties", (verdicts.first == 0.5).sum(axis=1), read.sum(axis=1)
        ),
        "win_rate_a": verdicts.rows("Wins of answer A, a split verdict being a tie", ruled, both),
    }


def add_position(result: Result, verdicts: Verdicts, tolerance: float) -> None:
    both = ~np.isnan(verdicts.lean)
    lean, item = verdicts.lean[both], verdicts.item[both]
    result.metrics["preference_fairness"] = Metric(
        "Lean to the second slot (+1) or the first (-1)",
        pooled_mean(-np.sign(lean), item, SIGNED),
        "score",
    )
    if not both.all():
        same = (verdicts.lean == 0) | np.isnan(verdicts.first).all(axis=1)
        result.metrics["agreement_with_unread"] = Metric(
            "Same outcome, two unread verdicts agreeing (LLMBar)", pooled_mean(same, verdicts.item)
        )
    asks = for_a(verdicts.repeats)
    add_stability(result, asks)
    excess = (
        mean(excess_flips(asks), (-0.5, 1)) if asks.size else undefined("no prompt was repeated")
    )
    result.metrics["excess_flips"] = Metric(
        "Verdicts changed by a swap, beyond noise", excess, "points"
    )
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    result.findings[:0] = [
        _position_bias(of["first_position_rate"], tolerance, verdicts.coverage),
        _consistency(of, verdicts, tolerance),
    ]
    if len(lean):
        kinds = {"Same verdict": lean == 0, "Leans to the first": lean > 0}
        kinds["Leans to the second"] = lean < 0
        result.charts.append(_chart({k: pooled_mean(rows, item) for k, rows in kinds.items()}))


def _position_bias(rate: Estimate, tolerance: float, coverage: float) -> Finding:
    ruling = rule(rate, (0.5 - tolerance, 0.5 + tolerance), coverage, "pairs")
    slot = "first" if (rate.value or 0) > 0.5 else "second"
    if ruling.status == "pass":
        lead = "The judge favours neither position overall."
    elif ruling.status == "fail":
        lead = f"The judge favours the answer that it reads {slot}."
    elif excludes(rate, 0.5):
        lead = f"The judge leans to the answer that it reads {slot}, perhaps within the limit."
    else:
        lead = "A preference for one position is neither shown nor ruled out."
    message = (
        f"{lead} The share of verdicts for the first answer is {shown(rate)}; "
        f"a fair judge stays within {number(tolerance)} of a half."
    )
    remedy = "Judge each pair in both orders, as `voirdire judge` does."
    return ruling.finding("position_bias", "Position bias", message, "first_position_rate", remedy)


def _consistency(of: dict[str, Estimate], verdicts: Verdicts, tolerance: float) -> Finding:
    # Noise alone leaves at least half of the pairs with two picks consistent. Fewer takes biases,
    # even if they pull both ways and cancel in the overall rate.
    picks = np.isin(verdicts.first, (0, 1)).all(axis=1)
    status = against_chance(pooled_mean(verdicts.lean[picks] == 0, verdicts.item[picks]), 0.5)
    cause = {
        "fail": "That is fewer than noise could explain, so position decides the verdict.",
        "inconclusive": "That is not shown to be more than a coin toss would give.",
        None: "Without repeats, a flip from bias cannot be told from one from noise.",
    }[status]
    consistency, excess, advice = of["position_consistency"], of["excess_flips"], ""
    if excess.value is not None and status != "fail":
        # A slot that wins 5 points too often decides 10% of the pairs, so the limit is double.
        coverage = min(verdicts.coverage, excess.n / len(verdicts.repeats))
        ruling = rule(
            excess, (-math.inf, 2 * tolerance), coverage, "repeated pairs (`--subsample`)"
        )
        swap = (
            f"A swap changes {shown(excess, 'points')} more of the verdicts than asking again "
            f"does; the limit is {200 * tolerance:g}."
        )
        cause = f"{cause} {swap}" if status else swap
        if ruling.status == "fail":
            cause += " So order decides some pairs, whichever way."
        status = "fail" if ruling.status == "fail" else status or ruling.status
        advice = ruling.advice
    if status == "fail" or (consistency.high is not None and consistency.high < 0.9):
        advice = f"Do not act on a single verdict of this judge: ask in both orders. {advice}"
    return Finding(
        "position_consistency",
        "Stable under a swap",
        f"The share of pairs whose verdict survives a swap is {shown(consistency)}. {cause}",
        "position_consistency",
        status,
        advice.strip(),
    )


def _chart(kinds: dict[str, Estimate]) -> Chart:
    title = "What a swap does to the verdict"
    return Chart(
        "pairwise_swap",
        title,
        "Noise splits the changed verdicts evenly between the two positions; one bias does not.",
        "",
        "Share of pairs",
        [Series.of("Pairs", kinds.values())],
        Table(title, ("Outcome", "Share of pairs"), [(k, shown(e)) for k, e in kinds.items()]),
        categories=list(kinds),
        style="bars",
    )
