"""Each system's figures: its win rate and strength, also at equal length and by the labels."""

from dataclasses import replace

import numpy as np

from voirdire.audits.base.result import Unit
from voirdire.audits.ranking.evidence import Gradebook, Tournament
from voirdire.stats.bradley_terry import Strengths
from voirdire.stats.estimate import Estimate, Floats, ratio, undefined
from voirdire.stats.win_rates import (
    UNPLAYED,
    corrected_by_question,
    corrected_rate,
    win_rates,
    without_extra,
)

# By name, an estimate for each system.
Figures = dict[str, list[Estimate]]
HEADINGS: dict[str, tuple[str, Unit]] = {
    "win_rate": ("Win rate", "share"),
    "strength": ("Strength", "score"),
    "win_rate_at_equal_length": ("At equal length", "share"),
    "win_rate_corrected": ("Corrected by labels", "share"),
    "mean_grade": ("Mean grade", "score"),
    "mean_grade_corrected": ("Mean grade, corrected", "score"),
}


def figures_of(contest: Tournament, fit: Strengths, levelled: Strengths | None) -> Figures:
    games = fit.games
    rates = win_rates(fit)
    found = {
        "win_rate": rates,
        "strength": [
            fit.estimate(fit.contrast(system), n) if n else undefined(UNPLAYED)
            for system, n in enumerate(games.questions.tolist())
        ],
    }
    if levelled:
        found["win_rate_at_equal_length"] = without_extra(levelled)
    labels = contest.labels[~np.isnan(contest.games.score)]
    if not np.isnan(labels).all():
        found["win_rate_corrected"] = [
            corrected_rate(games, labels, system, rate) if rate.n else rate
            for system, rate in enumerate(rates)
        ]
    if contest.graded:
        found |= _mean_grades(contest.graded)
    return found


def at_equal_length(contest: Tournament) -> Strengths | None:
    """None if length cannot be told from who plays, or too few lengths are known.

    A difference counts less and less as it grows, as in length-controlled AlpacaEval (Dubois et
    al., 2024). One weight serves all systems, since it is the judge's.
    """
    read = ~np.isnan(contest.games.score)
    known = read & ~np.isnan(contest.longer)
    longer = contest.longer[known]
    if known.sum() < 0.9 * read.sum() or not longer.any():
        return None
    fit = Strengths(contest.games.take(known), np.tanh(longer / np.sqrt(np.mean(longer**2))))
    return fit if fit.shows(fit.contrast(-1)) else None


def _mean_grades(graded: Gradebook) -> Figures:
    scale = graded.scale
    span = scale.high - scale.low

    def on_scale(share: Estimate) -> Estimate:
        parts = (share.value, share.low, share.high)
        value, low, high = (None if part is None else scale.low + span * part for part in parts)
        return replace(share, value=value, low=low, high=high)

    def sums(values: Floats, among: np.ndarray) -> tuple[Floats, Floats]:
        totals = np.bincount(graded.question, np.where(among, values / span, 0))
        return totals.astype(float), np.bincount(graded.question, among).astype(float)

    found: Figures = {"mean_grade": []}
    for grades, labels in zip(graded.grades.T, graded.labels.T, strict=True):
        read = ~np.isnan(grades)
        found["mean_grade"].append(on_scale(ratio(*sums(grades, read))))
        if not np.isnan(graded.labels).all():
            judged, truth = (side[read] / span for side in (grades, labels))
            corrected = corrected_by_question(judged, truth, graded.question[read])
            found.setdefault("mean_grade_corrected", []).append(on_scale(corrected))
    return found
