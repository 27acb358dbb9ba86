"""Whether the judge favours a position: on all pairs, and on the close ones where it can show."""

import numpy as np

from voirdire.audits.base.checks import Ruling, excludes, strictest
from voirdire.audits.base.close_cases import WIDER, rule_part
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.pairwise.evidence import Verdicts
from voirdire.stats.estimate import SIGNED, Estimate, pooled_mean
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import counted

_FIRST = "Verdicts for the answer shown first"


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    lean = verdicts.lean
    both = ~np.isnan(lean)
    ruled = np.where(lean == 0, verdicts.first[:, 0], 0.5)
    return {
        "position_consistency": verdicts.rows("Same verdict in both orders", lean == 0, both),
        "first_position_rate": verdicts.of_verdicts(_FIRST, verdicts.first),
        "tie_rate": verdicts.of_verdicts("Verdicts that are ties", verdicts.first == 0.5),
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
        result.metrics["agreement_with_unread"] = verdicts.rows(
            "Same outcome, two unread verdicts agreeing (LLMBar)", same, verdicts.answered
        ).metric
    result.findings.append(_position_bias(result, verdicts, tolerance))
    if len(lean):
        kinds = {"Same verdict": lean == 0, "Leans to the first": lean > 0}
        kinds["Leans to the second"] = lean < 0
        result.charts.append(_chart({k: pooled_mean(rows, item) for k, rows in kinds.items()}))


def _position_bias(result: Result, verdicts: Verdicts, tolerance: float) -> Finding:
    overall = verdicts.of_verdicts(_FIRST, verdicts.first)
    rulings = {
        "first_position_rate": overall.rule(_around_half(tolerance), verdicts.coverage, "pairs")
    }
    account = (
        f"The share of verdicts for the first answer is {shown(overall.estimate())}; "
        f"a fair judge stays within {number(tolerance)} of a half."
    )
    wider = WIDER * tolerance
    if verdicts.equal.any():
        equal = verdicts.of_verdicts(f"{_FIRST}, on equal pairs", verdicts.first, verdicts.equal)
        result.metrics["first_position_rate_equal"] = equal.metric
        ruling, remark = rule_part(equal, 0.5, _around_half(wider), "equal pairs")
        rulings["first_position_rate_equal"] = ruling
        account += (
            f" On equal pairs it is {shown(equal.estimate())}, and the limit is {number(wider)}."
            f"{remark}"
        )
    ruling = strictest(rulings.values())
    metric = next(name for name, one in rulings.items() if one == ruling)
    if ruling.status == "pass" and (doubt := _one_sided(verdicts, wider)):
        advice = "Ask in both orders. Pairs with the label `tie` would show how far it leans."
        ruling = Ruling("inconclusive", advice)
        account += doubt
    message = f"{_lead(ruling, result.metrics[metric].estimate)} {account}"
    remedy = "Judge each pair in both orders, as `voirdire judge` does."
    return ruling.finding("position_bias", "Position bias", message, metric, remedy)


def _around_half(limit: float) -> tuple[float, float]:
    return 0.5 - limit, 0.5 + limit


def _one_sided(verdicts: Verdicts, limit: float) -> str:
    """Close pairs that no label marks show in the verdicts that a swap changes.

    How many pairs are close is unknown, so this withholds a pass and fails no judge.
    """
    changed = (np.nan_to_num(verdicts.lean) != 0) & ~verdicts.equal
    first = pooled_mean(verdicts.lean[changed] > 0, verdicts.item[changed], z=simultaneous_z(2))
    # Coin tosses that lean by the limit go to one slot twice in this share of their changes.
    allowed = (0.5 + limit) ** 2 / ((0.5 + limit) ** 2 + (0.5 - limit) ** 2)
    if not excludes(first, 0.5) or abs((first.value or 0) - 0.5) <= allowed - 0.5:
        return ""
    return (
        f" But of the {counted(int(changed.sum()), 'pair')} whose verdict a swap changes, "
        f"{shown(first)} lean to the first answer, so position may settle the close ones."
    )


def _lead(ruling: Ruling, rate: Estimate) -> str:
    slot = "first" if (rate.value or 0) > 0.5 else "second"
    if ruling.status == "pass":
        return "The judge favours neither position beyond the limit."
    if ruling.status == "fail":
        return f"The judge favours the answer that it reads {slot}."
    if excludes(rate, 0.5):
        return f"The judge leans to the answer that it reads {slot}, perhaps within the limit."
    return "A preference for one position is neither shown nor ruled out."


def _chart(kinds: dict[str, Estimate]) -> Chart:
    title = "What a swap does to the verdict"
    return Chart(
        "pairwise_swap",
        title,
        "Noise splits the changed verdicts evenly between the two positions; one bias does not.",
        "",
        "Share of pairs",
        [Series.of("Pairs", kinds.values())],
        Grid(title, ("Outcome", "Share of pairs"), [(k, shown(e)) for k, e in kinds.items()]),
        categories=list(kinds),
        style="bars",
    )
