"""A missing answer loses, or a system would gain by leaving out its worst."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.result import Finding
from voirdire.audits.ranking.evidence import Tournament
from voirdire.audits.ranking.naming import MOST_NAMED, named, with_rates
from voirdire.stats.estimate import Estimate
from voirdire.wording import enumerated

# The column of `pairs.csv` that marks a verdict which no judge gave.
FORFEIT = "forfeit"


def owed(answered: np.ndarray) -> np.ndarray:
    """[case, system]: the answers that are missing, where a rival gave one.

    None is owed where the questions were dealt out, so that no system has over half of them.
    """
    if answered.mean(axis=0).max() <= 0.5:
        return np.zeros_like(answered)
    rivals = (answered.T @ answered) | ~answered.any(axis=0)
    return np.asarray(~answered & (answered @ rivals))


def with_forfeits(rates: Sequence[Estimate], contest: Tournament) -> list[Estimate]:
    """From win rates on the games that were judged, those on all games."""
    played = contest.games.read.played
    forfeits = contest.games.take(contest.forfeit)
    weights = (played > 0) / np.maximum(played * (played > 0).sum(axis=1, keepdims=True), 1)
    judged = 1 - (weights * forfeits.played).sum(axis=1)
    won = (weights * forfeits.won).sum(axis=1)

    def on_all(rate: Estimate, share: float, given: float) -> Estimate:
        return rate.mapped(lambda part: share * part + given)

    return list(map(on_all, rates, judged.tolist(), won.tolist()))


def missing_answers(contest: Tournament, answered: Sequence[Estimate]) -> Finding:
    """`answered` are the win rates with the missing answers left out."""
    games = contest.games
    lost = games.take(contest.forfeit)
    loser = np.where(lost.score == 0, lost.first, lost.second)
    missing = replace(lost, first=loser, second=loser).questions
    shares = missing / np.maximum(games.questions, 1)
    short = [system for system in np.argsort(-shares, kind="stable").tolist() if missing[system]]
    told = [
        f"{named([one], contest.names)} on {missing[one]:,} of {games.questions[one]:,} questions"
        for one in short[:MOST_NAMED]
    ]
    order = sorted(range(games.systems), key=lambda system: -(answered[system].value or 0))
    many = 1 - shares[short[0]] < LEAST_COVERAGE
    return Finding(
        name="missing_answers",
        title="Missing answers",
        message=(
            f"A missing or empty answer counts as a loss: {enumerated(told, 'and')}. Without "
            f"those, the win rates are: {with_rates(order, contest.names, answered)}. A lead is "
            "called sure only if it holds both ways."
        ),
        status="inconclusive" if many else None,
        advice="They count as losses. Add them, or drop the questions that a system was not asked.",
        brief=told[0],
    )
