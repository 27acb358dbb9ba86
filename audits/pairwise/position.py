"""Whether the judge favours a position: on all pairs, and on the close ones where it can show."""

from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import Ruling, excludes
from voirdire.audits.base.close_cases import WIDER, Bias
from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.groups import Parts
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import Bound
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.strands import BASIC
from voirdire.audits.pairwise.consistency import BOTH_ORDERS
from voirdire.audits.pairwise.evidence import EQUAL, Verdicts
from voirdire.audits.probes.evidence import FIXED
from voirdire.audits.probes.masking import room_on_copies
from voirdire.stats.estimate import SIGNED, Estimate, pooled_mean
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import counted

_FIRST = "Verdicts for the answer shown first"
_EQUAL = "first_position_rate_equal"
_COPIES = "first_position_rate_mirrored"
# Beyond this lean the slot decides most pairs, and little else could show.
_RULING = 0.25


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    ties = verdicts.of_verdicts("Verdicts that are ties", verdicts.first == 0.5)
    if verdicts.orders == 1:
        return {
            "win_rate_a": verdicts.of_verdicts("Wins of answer A", verdicts.first),
            "tie_rate": ties,
        }
    lean = verdicts.lean
    both = ~np.isnan(lean)
    ruled = np.where(lean == 0, verdicts.first[:, 0], 0.5)
    return {
        "position_consistency": verdicts.rows("Same verdict in both orders", lean == 0, both),
        "first_position_rate": verdicts.of_verdicts(_FIRST, verdicts.first),
        "tie_rate": ties,
        "win_rate_a": verdicts.rows("Wins of answer A, a split verdict being a tie", ruled, both),
    }


def lean_on_equal(verdicts: Verdicts) -> Rows:
    return verdicts.of_verdicts(f"{_FIRST}, on equal pairs", verdicts.first, verdicts.equal)


def _lean_on_all_equal(verdicts: Verdicts) -> Rows:
    """With a row more for each further one. Only the starter suite has any, and no groups."""
    rows = lean_on_equal(verdicts)
    if not len(verdicts.further_equal):
        return rows
    said = np.vstack([verdicts.first[verdicts.equal], verdicts.further_equal])
    lost = np.isnan(said).sum(axis=1)
    return Rows(rows.label, np.nansum(said, axis=1), 2.0 - lost, np.arange(len(said)), lost)


def _lean_on_mirrored(verdicts: Verdicts) -> Rows:
    """A probe treats each side in turn, so its own effect cancels."""
    said = [np.array(verdicts.mirrored.get(item.id, ())) for item in verdicts.items]
    lost = np.array([np.isnan(some).sum() for some in said], float)
    return Rows(
        label=f"{_FIRST}, between an answer and itself",
        totals=np.array([np.nansum(some) for some in said]),
        counts=np.array([len(some) for some in said]) - lost,
        item=verdicts.item,
        lost=lost,
    )


def add_position(result: Result, verdicts: Verdicts, groups: Parts, tolerance: float) -> None:
    both = ~np.isnan(verdicts.lean)
    lean = verdicts.lean[both]
    item = verdicts.item[both]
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
    result.findings.append(_position_bias(result, verdicts, groups, tolerance))
    if len(lean):
        kinds = {"Same verdict": lean == 0, "Leans to the first": lean > 0}
        kinds["Leans to the second"] = lean < 0
        result.charts.append(_chart({k: pooled_mean(rows, item) for k, rows in kinds.items()}))


def _position_bias(result: Result, verdicts: Verdicts, groups: Parts, tolerance: float) -> Finding:
    overall = verdicts.of_verdicts(_FIRST, verdicts.first)
    # On all pairs, it is `group_gap` that compares the groups.
    whole = Bound.of(overall, {}, tolerance, fair=0.5, either_way=True)
    bias = Bias("first_position_rate", whole, verdicts.coverage, "pairs")
    account = f"The share of verdicts for the first answer is {_against_limit(whole)}"
    close = {"equal": ("equal pairs", _lean_on_all_equal(verdicts), verdicts.equal_pace)}
    copies = max((one.pace for one in verdicts.mirrored_in), default=FIXED)
    if verdicts.mirrored:
        close["mirrored"] = ("pairs of an answer and itself", _lean_on_mirrored(verdicts), copies)
    close = {suffix: entry for suffix, entry in close.items() if entry[1].planned}
    for suffix, (noun, rows, pace) in close.items():
        key = f"first_position_rate_{suffix}"
        with widened(pace.looks):
            result.metrics[key] = rows.metric
            bound = Bound.of(rows, groups, WIDER * tolerance, fair=0.5, either_way=True)
            remark = bias.add_close(key, rows, bound, noun, growth=pace.growth)
        account += f" On {noun} the first answer wins {_against_limit(bound)}{remark}"
    if not close:
        account += " No pair is labelled a tie, so close calls were not tested apart."
    bias.name_gap(result)
    ruling = bias.ruling
    doubt = _one_sided(verdicts, WIDER * tolerance)
    if ruling.status == "pass" and doubt:
        advice = "Pairs with the label `tie` would show how far it leans."
        ruling = Ruling("inconclusive", advice)
        account += doubt
    with widened(copies.looks):
        hidden = _COPIES in bias.beyond(room_on_copies(verdicts.probes))
    if ruling.status == "pass" and hidden:
        ruling = Ruling("inconclusive", "With `--subsample`, each probe has its own calls.")
        account += " The probes settle some of those pairs, which could hide part of a lean."
    if doubt or hidden:
        ruling = replace(ruling, borderline=False)
    where, found = bias.telling
    message = f"{_lead(ruling, found, where)} {account}"
    brief = f"{point(found)} in one group" if where else ""
    finding = ruling.finding(
        "position_bias", "Position bias", message, bias.metric, BOTH_ORDERS, brief
    )
    strands = [BASIC]
    if verdicts.levels and verdicts.equal.any():
        only_equal = bias.is_open(_EQUAL) and not bias.is_open("first_position_rate")
        strands = [EQUAL] if only_equal else [BASIC, EQUAL]
    if ruling.status == "pass" or hidden or bias.is_open(_COPIES):
        strands += [bundle.strands[-1] for bundle in verdicts.mirrored_in]
    low, high = whole.whole.low, whole.whole.high
    ruled = low is not None and high is not None and max(low - 0.5, 0.5 - high) > _RULING
    return replace(finding, strands=tuple(strands), mild=not ruled)


def _against_limit(bound: Bound) -> str:
    least, most = map(number, bound.allowed)
    part = bound.worst_part(subject="the share for the first answer is")
    return f"{shown(bound.whole)}; a fair judge stays between {least} and {most}.{part}"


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


def _lead(ruling: Ruling, rate: Estimate, where: str) -> str:
    side = f"the answer that it reads {'first' if (rate.value or 0) > 0.5 else 'second'}{where}"
    if ruling.status == "fail":
        return f"The judge favours {side}."
    if excludes(rate, 0.5):
        size = "but by less than" if ruling.status == "pass" else "perhaps within"
        return f"The judge leans to {side}, {size} the limit."
    if ruling.status == "pass":
        return "The judge favours neither position beyond the limit."
    return "A preference for one position is neither shown nor ruled out."


def _chart(kinds: dict[str, Estimate]) -> Chart:
    title = "What a swap does to the verdict"
    return Chart(
        name="pairwise_swap",
        title=title,
        caption=(
            "Noise splits the changed verdicts evenly between the two positions; one bias does not."
        ),
        x_label="",
        y_label="Share of pairs",
        series=[Series.of("Pairs", kinds.values())],
        table=Grid(title, ("Outcome", "Share of pairs"), [(k, shown(e)) for k, e in kinds.items()]),
        categories=list(kinds),
        style="bars",
    )
