"""Agreement with the labels, and what asking in both orders would gain."""

import numpy as np

from voirdire.audits.checks import LEAST_COVERAGE, against_chance, difficulty
from voirdire.audits.measures import Rows
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.audits.result import Finding, Metric, Result, Table
from voirdire.audits.wording import counted, shown
from voirdire.stats.agreement import kappa
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import SIGNED, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    label, said = verdicts.label[:, None], for_a(verdicts.first)
    labelled, right = ~np.isnan(label[:, 0]), (said == label).sum(axis=1)
    wrong = (np.isin(said, (0, 1)) & (said != label)).sum(axis=1)
    return {
        "accuracy": verdicts.rows("Verdicts that match the label", right / 2, labelled),
        "accuracy_both_orders": verdicts.rows("Pairs right in both orders", right == 2, labelled),
        "accuracy_net": verdicts.rows("Pairs more often right than wrong", right > wrong, labelled),
    }


def add_agreement(result: Result, verdicts: Verdicts) -> None:
    label, said = verdicts.label, for_a(verdicts.first)
    pair, order = np.nonzero(~np.isnan(said + label[:, None]))
    codes = [(2 * values).astype(int) for values in (said[pair, order], label[pair])]
    beyond = kappa(codes[0], codes[1], verdicts.item[pair])
    result.metrics["kappa"] = Metric("Agreement beyond chance (kappa)", beyond, "score")
    accuracy, labelled = result.metrics["accuracy"].estimate, ~np.isnan(label)
    if not labelled.any():
        return
    message = (
        f"The judge matches the label in {shown(accuracy)} of its verdicts, and is right in both "
        f"orders on {shown(result.metrics['accuracy_both_orders'].estimate)} of pairs. Kappa, "
        f"where 0 is chance and 1 is perfect, is {shown(beyond, 'score')}."
    )
    if unread := int(np.isnan(said[labelled]).sum()):
        message += f" The {counted(unread, 'reply', 'replies')} with no verdict earned nothing."
    status = against_chance(accuracy, 1 / 3 if (label == 0.5).any() else 1 / 2)
    if status and verdicts.coverage < LEAST_COVERAGE:
        status = "inconclusive"
    advice = (
        "It is not shown to beat guessing here, so do not rank answers with it." if status else ""
    )
    result.findings.append(
        Finding("judge_accuracy", "Agreement with labels", message, "accuracy", status, advice)
    )
    _add_remedies(result, verdicts)
    if verdicts.levels and verdicts.coverage > 0.5:
        result.findings += difficulty(accuracy, 0.5, verdicts.levels)


def _add_remedies(result: Result, verdicts: Verdicts) -> None:
    """On pairs with a better answer and two verdicts. A tie earns half, as a coin toss would."""
    rows = np.isin(verdicts.label, (0, 1)) & ~np.isnan(verdicts.lean)
    if not rows.any():
        return
    label, item, said = verdicts.label[rows], verdicts.item[rows], for_a(verdicts.first)[rows]
    single = 1 - np.abs(said - label[:, None]).mean(axis=1)
    decided = (said[:, 0] == said[:, 1]) & (said[:, 0] != 0.5)
    agreed, covered = pooled_mean(single[decided], item[decided]), pooled_mean(decided, item)
    result.metrics["accuracy_when_consistent"] = Metric("Accuracy where both orders agree", agreed)
    table = [
        ("One call", "1", "all", shown(pooled_mean(single, item))),
        ("Both orders, if they agree", "2", shown(covered), shown(agreed)),
    ]
    message = (
        f"Both orders pick one answer on {shown(covered)} of pairs, rightly in {shown(agreed)}."
    )
    title, headline = "Right where both orders agree", "accuracy_when_consistent"
    chances = for_a(verdicts.chance)[rows]
    if (~np.isnan(chances)).mean() >= LEAST_COVERAGE:
        averaged = np.where(np.isnan(chances), said, chances).mean(axis=1)
        right = (1 + np.sign((averaged - 0.5).round(9)) * (2 * label - 1)) / 2
        sure = Forecasts(np.maximum(averaged, 1 - averaged), right, item)
        accuracy, gain = pooled_mean(right, item), pooled_mean(right - single, item, SIGNED)
        result.metrics |= {
            "accuracy_averaged": Metric("Accuracy with both orders averaged", accuracy),
            "averaging_gain": Metric("Its gain over one call", gain, "points"),
            "averaged_ece": Metric(
                "Calibration error of the averaged probability",
                ece(sure, bin_edges(sure.confidence)),
                "score",
            ),
        }
        level = int((right == 0.5).sum())
        tossed = f", {level:,} by a coin toss" if level else ""
        table.append(("Both orders, probabilities averaged", "2", f"all{tossed}", shown(accuracy)))
        message += (
            f" Averaging their probabilities is right on {shown(accuracy)} of all pairs, "
            f"a change of {shown(gain, 'points')} from one call."
        )
        if level:
            message += f" That gives half to the {counted(level, 'pair')} on which they are level."
        title, headline = "Right with both orders averaged", "accuracy_averaged"
    result.findings.append(Finding("swapping", title, message, headline))
    header = ("Way of asking", "Calls a pair", "Pairs decided", "Right among them")
    result.tables.append(Table("What swapping and averaging would gain", header, table))
