"""A system's chance of beating an opponent that it met, each opponent counting the same.

So meeting strong or close rivals more often does not move it. Where every pair played equally
often, it is the share of games won.
"""

import math

import numpy as np

from voirdire.stats.bradley_terry import Games, Strengths, expit
from voirdire.stats.corrected import corrected_mean
from voirdire.stats.estimate import Estimate, Floats, Ints, Z, bounded, undefined
from voirdire.stats.looks import widen

UNPLAYED = "none of its verdicts could be read"


def _opponents(games: Games) -> Floats:
    """[system, opponent]: weights that add up to 1."""
    met = games.played > 0
    return np.asarray(met / np.maximum(met.sum(axis=1, keepdims=True), 1))


def _expected(fit: Strengths) -> Floats:
    return np.asarray(expit(fit.values[:-1, None] - fit.values[:-1]))


def _gradients(weights: Floats, expected: Floats) -> Floats:
    """[system, parameter]: how a weighted sum of expected scores moves with the fit."""
    slopes = weights * expected * (1 - expected)
    return np.pad(np.diag(slopes.sum(axis=1)) - slopes, ((0, 0), (0, 1)))


def _trust(games: Games, seen: Floats, expected: Floats) -> Floats:
    """How far each pair's own games count, against what the strengths expect (empirical Bayes).

    A pair that seldom met borrows from the others, but only as far as strengths explain all pairs.
    """
    met = games.played > 0
    pairs = met.sum() / 2
    free = pairs - games.systems + games.league.max() + 1
    if games.separated or free < 1:
        return np.ones_like(seen)
    spread = (expected * (1 - expected))[met]
    scatter = (games.score - seen[games.first, games.second]) ** 2
    noise = 2 * scatter.sum() / (games.played[met] @ spread)
    misses = ((seen - expected)[met] ** 2 / spread).mean() * pairs / free
    misfit = max(misses - noise * (1 / games.played[met]).mean(), 0)
    return np.asarray((games.played * misfit + 1e-12) / (games.played * misfit + noise + 1e-12))


def win_rates(fit: Strengths) -> list[Estimate]:
    games = fit.games
    played = np.maximum(games.played, 1)
    seen = games.won / played
    expected = _expected(fit)
    own = _opponents(games) * _trust(games, seen, expected)
    borrowed = _opponents(games) - own
    values = (own * seen + borrowed * expected).sum(axis=1)
    pair = games.first, games.second
    errors = (games.score - seen[pair]) / played[pair]
    direct = games.by_question(errors * own[pair], -errors * own.T[pair])
    through = fit.sway @ _gradients(borrowed, expected).T
    rates = []
    for system, count in enumerate(games.questions.tolist()):
        moves = direct @ np.eye(games.systems)[system] + fit.surprises @ through[:, system]
        rates.append(_share(float(values[system]), float(moves @ moves), count))
    return rates


def _share(value: float, variance: float, n: int) -> Estimate:
    """Agresti and Coull's interval, for a share whose variance is known."""
    if not n:
        return undefined(UNPLAYED)
    z = widen(Z)
    centre = (n * value + z * z / 2) / (n + z * z)
    squares = n * n * variance + n * (value - centre) ** 2
    squares += z * z / 2 * (centre**2 + (1 - centre) ** 2)
    half = z * math.sqrt(squares) / (n + z * z)
    return bounded(min(max(value, 0), 1), centre - half, centre + half, n)


def without_extra(fit: Strengths) -> list[Estimate]:
    """The win rates that the fit expects where its `extra` is 0."""
    weights = _opponents(fit.games)
    expected = _expected(fit)
    values = (weights * expected).sum(axis=1).clip(1e-9, 1 - 1e-9)
    rates = []
    for value, slope, n in zip(
        values, _gradients(weights, expected), fit.games.questions.tolist(), strict=True
    ):
        if not n:
            rates.append(undefined(UNPLAYED))
            continue
        half = widen(Z) * fit.error(slope) / (value * (1 - value))
        low, high = expit(math.log(value / (1 - value)) + np.array([-half, half]))
        rates.append(bounded(value, low, high, n))
    return rates


def corrected_by_question(judged: Floats, labels: Floats, question: Ints) -> Estimate:
    """Where some rows of a question have a label, they stand for it on both sides."""
    question = np.unique(question, return_inverse=True)[1]
    known = ~np.isnan(labels)
    used = known | (np.bincount(question, known)[question] == 0)
    counts = np.bincount(question[used])
    judged, labels = (np.bincount(question[used], side[used]) / counts for side in (judged, labels))
    return corrected_mean(judged, labels)


def corrected_rate(games: Games, labels: Floats, system: int, rate: Estimate) -> Estimate:
    """A win rate, less the judge's error on the games with a label, which is coded as a score."""
    mine = (games.first == system) | (games.second == system)
    judged, truth = (np.where(games.first == system, s, 1 - s)[mine] for s in (games.score, labels))
    found = corrected_by_question(judged, truth, games.question[mine])
    met = games.played[system][games.played[system] > 0]
    if found.value is None or found.low is None or found.high is None or np.ptp(met) == 0:
        return found
    # The labels correct the share of games won, which an uneven schedule sets apart from the rate.
    shift = (rate.value or 0) - float(judged.mean())
    unsure = ((rate.high or 1) - (rate.low or 0)) / 2
    low = found.value - math.hypot(found.value - found.low, unsure)
    high = found.value + math.hypot(found.high - found.value, unsure)
    return bounded(min(max(found.value + shift, 0), 1), low + shift, high + shift, found.n)
