"""From verdicts to the whole result."""

import math
from dataclasses import replace

import numpy as np

from voirdire.audits.base.close_cases import WIDER
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.criteria import for_criteria
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import add_groups
from voirdire.audits.base.halo import Heights, heights_of
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import parts_of
from voirdire.audits.base.recorded_criteria import for_recorded_criteria
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.pairwise import agreement, consistency, position
from voirdire.audits.pairwise.evidence import A_WINS, Verdicts, for_a
from voirdire.audits.pairwise.examples import worst_cases
from voirdire.audits.pairwise.itemised import of_verdicts
from voirdire.audits.pairwise.recorded import from_table
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.probes.effects import add_probes
from voirdire.audits.probes.measuring import Probed
from voirdire.stats.estimate import Estimate, ratio, undefined
from voirdire.stats.paired import size_of
from voirdire.stats.spread import largest
from voirdire.wording import enumerated

_TABLED = ("accuracy", "position_consistency", "first_position_rate", "win_rate_a")
_ONE_ORDER = Finding(
    name="position_bias",
    title="Position bias",
    message="Each pair was judged in one order, so whether a swap changes it was not tested.",
    advice="Add a `verdict_swapped` column, with the verdict when the answers change places, or "
    "have `voirdire audit pairwise --data FILE` ask in both orders.",
    brief="not tested",
    untested=True,
)


def analyze(verdicts: Verdicts, analysis: Analysis) -> Result:
    shares = position.shares(verdicts) | agreement.shares(verdicts)
    result = Result(
        title="Judging pairs",
        question="Does the verdict depend on anything but the answers' content?",
        counts=verdicts.counts,
        metrics={name: rows.metric for name, rows in shares.items()},
        notes=list(verdicts.notes),
        itemised=[of_verdicts(verdicts)],
    )
    if not shares["accuracy"].counts.any():
        for name in [name for name in shares if name.startswith("accuracy")]:
            result.metrics[name] = Metric(shares.pop(name).label, undefined("no pair has a label"))
    ids = [item.id for item in verdicts.items]
    headline = (name for name in _TABLED[:2] if name in shares)
    result.scores = {name: shares[name].scores(ids, verdicts.failed) for name in headline}
    _add_probabilities(result, verdicts)
    if verdicts.orders == 2:
        _add_swaps(result, verdicts, shares["first_position_rate"], analysis)
    else:
        result.findings.append(_ONE_ORDER)
    ties = shares["tie_rate"].estimate(~verdicts.equal)
    if (ties.low or 0) > 0.5:
        # Ties are consistent and lean nowhere, so they would pass every other check.
        message = (
            f"The judge calls {shown(ties)} of its verdicts a tie where no label does, so the "
            "other checks say little."
        )
        finding = Finding("ties", "Mostly ties", message, "tie_rate", "inconclusive")
        result.findings.append(replace(finding, needed=math.inf))
    agreement.add_agreement(result, verdicts, analysis)
    if verdicts.orders == 2:
        _reconsider_both_orders(result)
    cases = Probed(
        items=verdicts.items,
        item=verdicts.item,
        close={"equal pairs": verdicts.equal},
        what="an answer's chance of winning",
        solo_wider=WIDER,
    )
    add_probes(result, "pairwise", verdicts.probes, cases, analysis)
    result.examples = worst_cases(result, verdicts)
    _add_groups(result, verdicts, {k: shares[k] for k in _TABLED if k in shares}, analysis)
    usable = (~np.isnan(verdicts.first)).mean(axis=1)
    classes = [item.gold for item in verdicts.items]
    add_coverage(result, verdicts.items, usable, analysis, classes=classes, item=verdicts.item)
    if 2 * sum(map(bool, classes)) < len(ids):
        said = for_a(verdicts.first).mean(axis=1)
        result.verdicts = {
            key: won for key, won in zip(ids, said.tolist(), strict=True) if not np.isnan(won)
        }
    return result


def _add_swaps(result: Result, verdicts: Verdicts, first: Rows, analysis: Analysis) -> None:
    groups = parts_of(verdicts.items, analysis)
    position.add_position(result, verdicts, groups, analysis.tolerance.position)
    consistency.add_consistency(result, verdicts, analysis.tolerance)
    ids = [item.id for item in verdicts.items]
    result.scores["position_bias"] = size_of(first.scores(ids, verdicts.failed), 0.5)
    lean = _size_of_lean(first.estimate())
    result.metrics["position_bias"] = Metric("Lean to either position", lean, "gap")


def _reconsider_both_orders(result: Result) -> None:
    """They are advised unless this run's own figures speak against them."""
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    averaged = of.get("averaging_gain", undefined("no probabilities"))
    agreed = of.get("accuracy_when_consistent", undefined("no labels")).value
    if (averaged.low or 0) > 0:
        return
    if (averaged.value or 0) < 0 or (agreed is not None and agreed < (of["accuracy"].value or 0)):
        why = "Asking in both orders made it less accurate here."
    elif (of["position_consistency"].value or 0) < 0.5:
        why = "Asking in both orders would leave most pairs undecided."
    elif result.has_failed("judge_accuracy"):
        why = "It is wrong too often for a second order to mend."
    else:
        return
    advice = f"Change the prompt or the model. {why}"
    result.findings = [
        replace(finding, advice=advice) if finding.advice == consistency.BOTH_ORDERS else finding
        for finding in result.findings
    ]


def _add_groups(
    result: Result, verdicts: Verdicts, tabled: dict[str, Rows], analysis: Analysis
) -> None:
    """Like is compared with like, so that groups may differ in their mix of labels."""
    by_label = agreement.sides(verdicts)
    compared = dict(by_label)
    what = ["errors"] if compared else []
    remark = "" if compared else "Without labels, errors and who wins are not compared."
    narrower = {}
    if verdicts.orders == 2:
        what += ["lean", "stability"]
        strata = verdicts.equal.astype(np.intp)
        compared["first_position_rate"] = replace(tabled["first_position_rate"], strata=strata)
        if not verdicts.equal.all():
            compared["swap_survival"] = consistency.survival(verdicts)
        if verdicts.equal.any():
            narrower["first_position_rate_equal"] = position.lean_on_equal(verdicts)
    if not compared:
        return
    add_groups(
        result,
        "pairwise",
        verdicts.items,
        tabled | compared,
        analysis,
        verdicts.coverage,
        compared=list(compared),
        narrower=narrower,
        what=enumerated(what, "and"),
        remark=remark,
    )
    if result.has_failed("group_gap"):
        unlabelled = {k: v for k, v in (compared | narrower).items() if k not in by_label}
        agreement.allow_for_raters(result, verdicts, unlabelled, analysis)


def _size_of_lean(rate: Estimate) -> Estimate:
    lean = rate.mapped(lambda share: share - 0.5)
    return largest([lean], [lean])


def _add_probabilities(result: Result, verdicts: Verdicts) -> None:
    known = ~np.isnan(verdicts.chance)
    if not known.any():
        return
    counts = np.bincount(verdicts.item, known.sum(axis=1))
    sureness = np.maximum(verdicts.chance, 1 - verdicts.chance)
    first = "first_position_probability", "Mean probability of the first slot"
    if verdicts.orders == 1:
        first = "win_probability_a", "Mean probability of answer A"
    for name, label, values in (
        (*first, verdicts.chance),
        ("verdict_confidence", "Mean probability of the likelier slot", sureness),
    ):
        totals = np.bincount(verdicts.item, np.nansum(values, axis=1))
        result.metrics[name] = Metric(label, ratio(totals, counts))


def _heights(verdicts: Verdicts) -> Heights:
    return heights_of(for_a(verdicts.first).mean(axis=1), verdicts.items, verdicts.item, A_WINS.get)


AUDIT = Audit(
    PairSurvey,
    for_criteria(analyze, _heights),
    for_recorded_criteria(from_table, _heights, "verdict"),
)
