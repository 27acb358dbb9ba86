"""The figure and tables that set voting rules and kinds of confidence side by side."""

import math

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Chart, Grid, Metric, Series
from voirdire.audits.cisc.votes import Poll, Weighted
from voirdire.audits.paths.pool import Pool, method_name
from voirdire.stats.calibration import NO_DATA, ece
from voirdire.stats.discrimination import wqd
from voirdire.stats.estimate import Floats, mean
from voirdire.stats.forecasts import bin_edges
from voirdire.stats.recalibration import linearly_scaled
from voirdire.stats.scores import brier

_RULES = {
    "cisc": "Weighted (CISC)",
    "tie": "Weighted only to break a tie",
    "unnormalised": "Raw confidence as the weight",
    "max": "The most confident path",
}
_PAPER_BINS = 11


def budget_chart(majority: Floats, methods: dict[str, Weighted]) -> Chart:
    curves = {"Majority": majority}
    curves |= {f"Weighted by {method_name(m)}": found.vote.curve for m, found in methods.items()}
    budgets = range(1, majority.shape[1] + 1)
    series = [
        Series(label, list(budgets), [mean(column) for column in curve.T])
        for label, curve in curves.items()
    ]
    listed = sorted({b for b in (1, 2, 3, 5, 10, 20, 40) if b in budgets} | {budgets[-1]})
    rows: list[tuple[str, ...]] = [(str(b), *(shown(s.y[b - 1]) for s in series)) for b in listed]
    title = "Accuracy against the number of paths"
    return Chart(
        name="cisc_budget",
        title=title,
        caption=(
            "A curve further to the left reaches the same accuracy for less. The votes share "
            "their questions, so a gap can be real even where the bands overlap. Each point "
            "is a mean over random orders of the paths, so ties fall otherwise than in the "
            "one vote on all paths above."
        ),
        x_label="Paths a question",
        y_label="Accuracy",
        series=series,
        table=Grid(title, ("Paths", *curves), rows),
        x_unit="count",
    )


def rules_table(votes: dict[str, Poll]) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            _RULES[name],
            shown(vote.accuracy),
            shown(vote.gain, "points"),
            shown(vote.against_majority.saving()),
        )
        for name, vote in votes.items()
    ]
    header = ("Rule", "Accuracy", "Against majority", "Paths saved")
    return Grid(f"Voting rules, at {votes['cisc'].budget} paths", header, rows)


def confidence_metrics(pool: Pool, method: str) -> dict[str, Metric]:
    within = wqd(pool.forecasts(method))
    metrics = {"wqd": Metric("Right path more confident than wrong (WQD)", within)}
    data = pool.forecasts(method, without=pool.selected(method))
    for suffix, note, cross_fit in (("", "", True), ("_paper", ", as in the paper", False)):
        scaled = linearly_scaled(data, cross_fit=cross_fit) if data.items > 1 else None
        edges = bin_edges(data.confidence, bins=_PAPER_BINS)
        error, score = (ece(scaled, edges), brier(scaled)) if scaled else (NO_DATA, NO_DATA)
        metrics[f"ece_t{suffix}"] = Metric(f"ECE after rescaling{note}", error, "score")
        metrics[f"brier_t{suffix}"] = Metric(f"Brier score after rescaling{note}", score, "score")
    return metrics


def methods_table(methods: dict[str, Weighted], metrics: dict[str, dict[str, Metric]]) -> Grid:
    """WQD, not ECE, predicts the gain: a calibrated score can be useless within a question."""
    rows: list[tuple[str, ...]] = [
        (
            method_name(method),
            "no weights" if found.temperature == math.inf else f"{found.temperature:g}",
            *(
                shown(metrics[method][name].estimate, metrics[method][name].unit)
                for name in ("cost_reduction", "wqd", "ece_t", "brier_t")
            ),
        )
        for method, found in methods.items()
    ]
    header = ("Confidence", "Tuned T", "Paths saved", "WQD", "ECE-t", "Brier-t")
    return Grid("Kinds of confidence, on the same paths", header, rows)
