"""Every way of voting on a pool, replayed on the same draws."""

import math
from dataclasses import dataclass
from functools import cached_property

from voirdire.audits.paths.pool import Pool
from voirdire.stats import savings, voting
from voirdire.stats.estimate import SIGNED, Estimate, Floats, mean

# A smaller gain in accuracy is not worth a rating call for every path.
WORTHWHILE = 0.01
_SURVEY_DRAWS = 60
# With fewer questions that a weight could turn, resampling them shows too little of the noise.
_FEWEST_TURNED = 20


@dataclass(frozen=True)
class Poll:
    """`curve` is [question, budget]: how often the vote is right over random draws."""

    curve: Floats
    majority: Floats

    @property
    def budget(self) -> int:
        return savings.reference_budget(self.majority.shape[1])

    @property
    def accuracy(self) -> Estimate:
        return mean(self.curve[:, self.budget - 1])

    @property
    def gain(self) -> Estimate:
        return mean(self.curve[:, self.budget - 1] - self.majority[:, self.budget - 1], SIGNED)

    @cached_property
    def against_majority(self) -> savings.Saving:
        return self.against_majority_at(self.budget)

    def against_majority_at(self, budget: int) -> savings.Saving:
        return savings.compare(self.curve, self.majority, budget)

    @property
    def helps(self) -> bool:
        """More accurate than majority voting beyond noise, and not only where paths are few.

        A gain that is gone once all the paths vote must at least spare one of them.
        """
        last = self.curve.shape[1] - 1
        lasting = mean(self.curve[:, last] - self.majority[:, last], SIGNED)
        saves = (self.against_majority.saving().low or 0) > 0
        if (self.gain.low or 0) > 0:
            return saves or (lasting.low or 0) > 0
        return saves and int((self.curve != self.majority).any(axis=1).sum()) >= _FEWEST_TURNED


@dataclass(frozen=True)
class Weighted:
    """CISC with one kind of confidence. No question's weights were tuned on that question."""

    vote: Poll
    weights: Floats
    # Tuned on all questions, for use on new ones. Infinite if weighting did not earn its place.
    temperature: float


def weighted(pool: Pool, method: str, majority: Floats) -> Weighted:
    temperatures, overall = voting.cross_fit(pool.answers, pool.confidence[method])
    weights = voting.softmax_weights(pool.confidence[method], temperatures)
    plain = bool((temperatures == math.inf).all())
    curve = majority if plain else voting.weighted_curve(pool.answers, weights, upto=pool.size)
    return Weighted(Poll(curve, majority), weights, overall)


def carried_over(found: Weighted, pool: Pool, method: str) -> Weighted:
    """A vote that was tuned and measured on other paths, with its weights for these."""
    weights = voting.softmax_weights(pool.confidence[method], found.temperature)
    return Weighted(found.vote, weights, found.temperature)


def best_gain(pool: Pool, method: str, budget: int) -> Estimate:
    """The gain at the temperature whose interval reaches highest.

    The tuned vote cannot rule a gain out: where tuning gave up on weights, its gain is exactly 0.
    """
    majority, *others = (
        voting.weighted_curve(
            pool.answers,
            voting.softmax_weights(pool.confidence[method], temperature),
            _SURVEY_DRAWS,
            budget,
        )[:, -1]
        for temperature in voting.TEMPERATURES
    )
    return max((mean(other - majority, SIGNED) for other in others), key=lambda g: g.high or 0)


def variants(pool: Pool, method: str, cisc: Weighted) -> dict[str, Poll]:
    answers = pool.answers
    majority = cisc.vote.majority
    confidence = voting.neutral(pool.confidence[method])
    # These are shown at one budget, so their replay can stop there.
    upto = cisc.vote.budget
    curves = {
        "tie": voting.tie_break_curve(answers, cisc.weights, upto=upto),
        "unnormalised": voting.weighted_curve(answers, confidence, upto=upto),
        "max": voting.weighted_curve(answers, confidence, upto=upto, add=False),
    }
    return {name: Poll(curve, majority) for name, curve in curves.items()}


def right_at_the_end(vote: voting.Count) -> Floats:
    right: Floats = (vote.leader[-1, :, 0] == 0).astype(float)
    return right
