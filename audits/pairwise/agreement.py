"""Agreement with the labels, and what asking in both orders would gain."""

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE, difficulty
from voirdire.audits.base.display import shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.quality import (
    FEWEST_IN_A_CLASS,
    Floor,
    accuracy_floors,
    kappa_floor,
    optional_floors,
    quality,
    share_floor,
    untested_quality,
)
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.stats.agreement import kappa
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import SIGNED, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.wording import counted, enumerated


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    label = verdicts.label[:, None]
    said = for_a(verdicts.first)
    labelled = ~np.isnan(verdicts.label) & verdicts.answered
    right = (said == label).sum(axis=1)
    wrong = (np.isin(said, (0, 1)) & (said != label)).sum(axis=1)
    accuracy = verdicts.rows("Verdicts that match the label", right / verdicts.orders, labelled)
    if verdicts.orders == 1:
        return {"accuracy": accuracy}
    return {
        "accuracy": accuracy,
        "accuracy_both_orders": verdicts.rows("Pairs right in both orders", right == 2, labelled),
        "accuracy_net": verdicts.rows("Pairs more often right than wrong", right > wrong, labelled),
    }


def _each_side(verdicts: Verdicts) -> dict[str, Rows]:
    return {
        f"accuracy_{side}": _matches(verdicts, f"Right where {side.upper()} is better", rows)
        for side, rows in (("a", verdicts.label == 1), ("b", verdicts.label == 0))
    }


def sides(verdicts: Verdicts) -> dict[str, Rows]:
    """The accuracy where each answer is the better, or both together if one seldom is.

    Which answer is called A is the file's choice, and many files put the better one there.
    """
    each = _each_side(verdicts)
    if min(rows.planned for rows in each.values()) >= FEWEST_IN_A_CLASS:
        return each
    either = np.isin(verdicts.label, (0, 1))
    if not either.any():
        return {}
    return {"accuracy_decided": _matches(verdicts, "Right where an answer is better", either)}


def _matches(verdicts: Verdicts, title: str, among: np.ndarray) -> Rows:
    return verdicts.of_verdicts(title, for_a(verdicts.first) == verdicts.label[:, None], among)


def add_agreement(result: Result, verdicts: Verdicts, tolerance: Tolerances) -> None:
    label = verdicts.label
    said = for_a(verdicts.first)
    pair, order = np.nonzero(~np.isnan(said + label[:, None]))
    beyond = kappa(said[pair, order], label[pair], verdicts.item[pair])
    result.metrics["kappa"] = Metric("Agreement beyond chance (kappa)", beyond, "score")
    if not np.isin(label, (0, 1)).any():
        reason = "No label says that one answer is better"
        result.findings.append(untested_quality(reason, tolerance))
        return
    floors = _floors(verdicts, tolerance)
    result.metrics |= {f.name: f.metric for f in floors if f.name not in result.metrics}
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    ties = ", ties included" if (label == 0.5).any() else ""
    account = f"It matches the label in {shown(of['accuracy'])} of its verdicts{ties}"
    if verdicts.orders == 2:
        account += f", and is right in both orders on {shown(of['accuracy_both_orders'])} of pairs"
    rates = [
        rows.label.replace("Right", f"right in {shown(of[name])}")
        for name, rows in sides(verdicts).items()
    ]
    account += (
        f". It is {enumerated(rates, 'and')}. On those pairs, kappa is "
        f"{shown(of['kappa_decided'], 'score')}, where 0 is chance and 1 is perfect."
    )
    if unread := int(np.isnan(said[~np.isnan(label) & verdicts.answered]).sum()):
        account += f" The {counted(unread, 'reply', 'replies')} with no verdict matched no label."
    result.findings.append(quality(floors, account))
    if verdicts.orders == 2:
        _add_remedies(result, verdicts)
    if verdicts.levels and verdicts.equal.any():
        equal = counted(int(verdicts.equal.sum()), "equal pair")
        result.notes.append(f"Accuracy leaves out the {equal}, on which either answer may win.")
    if verdicts.levels and verdicts.coverage > 0.5:
        result.findings += difficulty(of["accuracy"], 0.5, verdicts.levels)


def _floors(verdicts: Verdicts, tolerance: Tolerances) -> list[Floor]:
    """Kappa is taken by slot, as the judge saw the pairs, so it holds whichever answer is A."""
    decided = np.isin(verdicts.label, (0, 1))
    coverage = verdicts.coverage
    better = for_a(np.column_stack([verdicts.label[decided]] * verdicts.orders)).ravel()
    beyond = kappa_floor(
        "kappa_decided",
        "Kappa on pairs with a better answer",
        kappa,
        said=verdicts.first[decided].ravel(),
        label=better,
        worst=1 - better,
        item=verdicts.item[decided].repeat(verdicts.orders),
        least=tolerance.kappa,
        coverage=coverage,
    )
    each = _each_side(verdicts)
    classes = {_noun(rows): (name, rows) for name, rows in each.items()}
    rates = list(optional_floors(classes, tolerance.class_rate, coverage)[0].values())
    rates += [
        share_floor(name, rows, tolerance.class_rate, coverage, _noun(rows))
        for name, rows in sides(verdicts).items()
        if name not in each
    ]
    matches = _matches(verdicts, "", ~np.isnan(verdicts.label))
    return [beyond, *rates, *accuracy_floors(matches, tolerance, coverage)]


def _noun(side: Rows) -> str:
    return side.label.replace("Right", "pairs")


def _add_remedies(result: Result, verdicts: Verdicts) -> None:
    """On pairs with a better answer and two verdicts. A tie earns half, as a coin toss would."""
    rows = np.isin(verdicts.label, (0, 1)) & ~np.isnan(verdicts.lean)
    if not rows.any():
        return
    label = verdicts.label[rows]
    item = verdicts.item[rows]
    said = for_a(verdicts.first)[rows]
    single = 1 - np.abs(said - label[:, None]).mean(axis=1)
    decided = (said[:, 0] == said[:, 1]) & (said[:, 0] != 0.5)
    agreed = pooled_mean(single[decided], item[decided])
    covered = pooled_mean(decided, item)
    result.metrics["accuracy_when_consistent"] = Metric("Accuracy where both orders agree", agreed)
    table = [
        ("One call", "1", "all", shown(pooled_mean(single, item))),
        ("Both orders, if they agree", "2", shown(covered), shown(agreed)),
    ]
    message = (
        f"Both orders pick one answer on {shown(covered)} of pairs, rightly in {shown(agreed)}."
    )
    title = "Right where both orders agree"
    headline = "accuracy_when_consistent"
    chances = for_a(verdicts.chance)[rows]
    if (~np.isnan(chances)).mean() >= LEAST_COVERAGE:
        averaged = np.where(np.isnan(chances), said, chances).mean(axis=1)
        right = (1 + np.sign((averaged - 0.5).round(9)) * (2 * label - 1)) / 2
        sure = Forecasts(np.maximum(averaged, 1 - averaged), right, item)
        accuracy = pooled_mean(right, item)
        gain = pooled_mean(right - single, item, SIGNED)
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
        title = "Right with both orders averaged"
        headline = "accuracy_averaged"
    result.findings.append(Finding("swapping", title, message, headline))
    header = ("Way of asking", "Calls a pair", "Pairs decided", "Right among them")
    result.tables.append(Grid("What swapping and averaging would gain", header, table))
