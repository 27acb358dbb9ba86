"""What asking in both orders would gain."""

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import SIGNED, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.wording import counted


def add_swapping(result: Result, verdicts: Verdicts) -> None:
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
