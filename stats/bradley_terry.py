"""Strengths from games between systems: the odds that one beats another are e to their difference.

Bradley and Terry (1952). The games of one question are not independent, so each variance is that
of resampling whole questions, taken to first order (the sandwich of Liang and Zeger, 1986).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, Ints, Z, bounded
from voirdire.stats.looks import widen

_ROUNDING = 1e-9
_MOST_STEPS = 200
_LONGEST_STEP = 2.0


def expit(log_odds: Floats | float) -> Floats:
    """Not SciPy's, whose import every bare `voirdire audit` would then wait for."""
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


@dataclass(frozen=True)
class Games:
    """A row for each verdict. Systems and questions are numbered from 0."""

    systems: int
    # The systems in the first slot and in the second.
    first: Ints
    second: Ints
    # 1 if the first won, 0.5 for a tie, or a probability. NaN was lost.
    score: Floats
    question: Ints

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            first=self.first[rows],
            second=self.second[rows],
            score=self.score[rows],
            question=self.question[rows],
        )

    @cached_property
    def read(self) -> Self:
        return self.take(~np.isnan(self.score))

    def table(self, values: Floats | None = None) -> Floats:
        """[first, second]: the sum of these values, or the number of games."""
        cells = np.bincount(self.first * self.systems + self.second, values, self.systems**2)
        return cells.reshape(self.systems, self.systems).astype(float)

    @cached_property
    def played(self) -> Floats:
        """[system, opponent], in either slot. This and the next four are for games with a score."""
        return self.table() + self.table().T

    @cached_property
    def won(self) -> Floats:
        return self.table(self.score) + self.table(1 - self.score).T

    @cached_property
    def league(self) -> Ints:
        """Numbers the sets of systems that a chain of games connects."""
        return _components(self.played > 0)

    @cached_property
    def separated(self) -> bool:
        """Whether some systems lost nothing to the rest, so that no strength is high enough."""
        return bool(_components(self.won > 0).max() > self.league.max())

    @cached_property
    def questions(self) -> Ints:
        """How many each system played on."""
        slots = np.concatenate([self.first, self.second])
        met = np.unique(np.tile(self.question, 2) * self.systems + slots)
        return np.bincount(met % self.systems, minlength=self.systems)

    def by_question(self, for_first: Floats, for_second: Floats) -> Any:
        """[question, system], sparse: the sums of what each game adds to its two systems."""
        from scipy import sparse

        places = np.tile(self.question, 2), np.concatenate([self.first, self.second])
        shape = self.question.max(initial=0) + 1, self.systems
        return sparse.csr_array((np.concatenate([for_first, for_second]), places), shape=shape)


class Strengths:
    """The best fit to games that all have a score. They add up to 0 in each league.

    `extra` is a property of each game that may sway it, such as the difference in length. Its
    weight follows the strengths in `values`.
    """

    def __init__(self, games: Games, extra: Floats | None = None, *, finite: bool = False) -> None:
        self.games = games
        self._extra = np.zeros(len(games.score)) if extra is None else extra
        self._score = games.score
        if finite or extra is not None or games.separated:
            # An imaginary tie for each system, spread over all the games.
            tied = games.systems / (2 * max(len(games.score), 1))
            self._score = (games.score + tied / 2) / (1 + tied)
        # Alike games are fitted as one.
        kinds = np.unique(self._extra, return_inverse=True)[1]
        keys = (kinds * games.systems + games.first) * games.systems + games.second
        _, rows, self._cell, self._counts = np.unique(keys, True, True, True)
        self._wins = np.bincount(self._cell, self._score)
        cells = replace(games.take(rows), question=np.arange(len(rows)))
        sides = cells.by_question(np.ones(len(rows)), -np.ones(len(rows)))[: len(rows)]
        self._design: Any = _beside(sides, self._extra[rows])
        self.values = self._climb(np.zeros(games.systems + 1))

    def _information(self, values: Floats) -> Floats:
        chance = expit(self._design @ values)
        return self._weighed(self._counts * chance * (1 - chance))

    def _weighed(self, weights: Floats) -> Floats:
        return np.asarray((self._design.T @ self._design.multiply(weights[:, None])).toarray())

    def _climb(self, values: Floats, held: Floats | None = None) -> Floats:
        """Newton's method. The contrast that is `held` stays where it starts."""
        for _ in range(_MOST_STEPS):
            slope = self._design.T @ (self._wins - self._counts * expit(self._design @ values))
            inverse = _inverse(self._information(values))
            step = inverse @ slope
            if held is not None:
                step -= inverse @ held * (held @ step) / (held @ inverse @ held)
            longest = float(np.abs(step).max())
            values = values + step / max(longest / _LONGEST_STEP, 1)
            if longest < _ROUNDING**0.75:
                break
        return values

    def _surprises(self, values: Floats) -> Any:
        """[question, parameter]: what each question adds to the slope."""
        errors = self._score - expit(self._design @ values)[self._cell]
        own = np.bincount(self.games.question, errors * self._extra, 1)
        sides = self.games.by_question(errors, -errors)
        return _beside(sides, own)

    @cached_property
    def surprises(self) -> Any:
        return self._surprises(self.values)

    @cached_property
    def sway(self) -> Floats:
        """How far a surprise moves each value."""
        return _inverse(self._information(self.values))

    @cached_property
    def covariance(self) -> Floats:
        """With imaginary games of either outcome: no spread so far does not mean none at all."""
        per_cell = self.games.systems * Z * Z / 2 / max(len(self._counts), 1)
        imagined = self._weighed(np.full(len(self._counts), per_cell / 4))
        scatter = (self.surprises.T @ self.surprises).toarray()
        count = max(int(self.games.questions.max()), 2)
        return np.asarray(self.sway @ (scatter * count / (count - 1) + imagined) @ self.sway)

    def contrast(self, one: int, other: int | None = None) -> Floats:
        """One value, or one less another."""
        weights = np.zeros(len(self.values))
        weights[one] = 1
        if other is not None:
            weights[other] = -1
        return weights

    @cached_property
    def _seen(self) -> Floats:
        plain = self._weighed(np.ones(len(self._counts)))
        return _inverse(plain) @ plain

    def shows(self, contrast: Floats) -> bool:
        """Whether the games can tell it at all. `extra` may go exactly with who plays."""
        return bool(np.allclose(self._seen @ contrast, contrast, atol=1e-6))

    def error(self, contrast: Floats) -> float:
        return math.sqrt(max(float(contrast @ self.covariance @ contrast), 0))

    def estimate(self, contrast: Floats, n: int, z: float = Z) -> Estimate:
        value = float(contrast @ self.values)
        half = widen(z) * self.error(contrast)
        return bounded(value, value - half, value + half, n, (-math.inf, math.inf))

    def lead(self, one: int, other: int) -> float:
        """The z of Rao's score test that the two are equal, if the first is ahead."""
        apart = self.contrast(one, other)
        shift = self.sway @ apart
        values = self._climb(self.values - shift * (apart @ self.values) / (apart @ shift), apart)
        pulls = self._surprises(values) @ (_inverse(self._information(values)) @ apart)
        scatter = float(pulls @ pulls) + _ROUNDING**2
        # Less one question's worth, as in the sign test's correction for continuity.
        one_question = scatter / (np.abs(pulls).sum() + _ROUNDING)
        return float((pulls.sum() - one_question) / math.sqrt(scatter))


def _components(leads_to: np.ndarray) -> Ints:
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(leads_to, connection="strong")[1], np.intp)


def _beside(matrix: Any, column: np.ndarray) -> Any:
    from scipy import sparse

    return sparse.hstack([matrix, sparse.csr_array(column[:, None])], "csr")


def _inverse(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(matrix, 1e-11, hermitian=True), float)
