"""Each system's figures: its win rate and strength, also at equal length and by the labels."""

import numpy as np

from voirdire.audits.base.result import Unit
from voirdire.audits.ranking.evidence import Gradebook, Tournament
from voirdire.audits.ranking.forfeits import with_forfeits
from voirdire.stats.bradley_terry import Strengths
from voirdire.stats.estimate import Estimate, Floats, ratio, undefined
from voirdire.stats.standings import Standings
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
    "win_rate_where_answered": ("Where both answered", "share"),
    "win_rate_at_equal_length": ("At equal length", "share"),
    "win_rate_corrected": ("Corrected by labels", "share"),
    "mean_grade": ("Mean grade", "score"),
    "mean_grade_corrected": ("Mean grade, corrected", "score"),
}
# The usual difference in length must reach this many characters, and this share of an answer.
# Below that no judge notices it, and a fit would take for length whatever goes with it.
_NOTICED = 20
_NOTICED_SHARE = 0.05


def figures_of(contest: Tournament, standings: Standings, levelled: Strengths | None) -> Figures:
    fit = standings.fit
    games = fit.games
    rates = win_rates(fit)
    found = {
        "win_rate": rates,
        "strength": [
            fit.estimate(fit.contrast(system), n) if n else undefined(UNPLAYED)
            for system, n in enumerate(games.questions.tolist())
        ],
    }
    judged = contest.judged
    if contest.forfeit.any():
        found["win_rate_where_answered"] = rates = win_rates(standings.judged.fit)
    if levelled:
        found["win_rate_at_equal_length"] = with_forfeits(without_extra(levelled), contest)
    labels = judged.labels[~np.isnan(judged.games.score)]
    if not np.isnan(labels).all():
        corrected = [
            corrected_rate(judged.games.read, labels, system, rate) if rate.n else rate
            for system, rate in enumerate(rates)
        ]
        found["win_rate_corrected"] = with_forfeits(corrected, contest)
    if contest.graded:
        found |= _mean_grades(contest.graded)
    return found


def without_lengths(contest: Tournament) -> bool:
    return bool(np.isnan(contest.longer[~np.isnan(contest.games.score)]).mean() > 0.1)


def at_equal_length(contest: Tournament) -> Strengths | None:
    """None if lengths hardly differ, cannot be told from who plays, or are too seldom known.

    A difference counts less and less as it grows, as in length-controlled AlpacaEval (Dubois et
    al., 2024). One weight serves all systems, since it is the judge's.
    """
    if without_lengths(contest):
        return None
    known = ~np.isnan(contest.games.score + contest.longer)
    longer = contest.longer[known]
    spread = np.sqrt(np.mean(longer**2))
    if spread < max(_NOTICED, _NOTICED_SHARE * contest.length):
        return None
    fit = Strengths(contest.games.take(known), np.tanh(longer / spread))
    return fit if fit.shows(fit.contrast(-1)) else None


def _mean_grades(graded: Gradebook) -> Figures:
    scale = graded.scale
    span = scale.high - scale.low

    def on_scale(share: Estimate) -> Estimate:
        return share.mapped(lambda part: scale.low + span * part)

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
