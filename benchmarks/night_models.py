"""Simulated models for the nightly benchmark. Their per-item scores are drawn directly."""

from dataclasses import dataclass

import numpy as np
from planted import skills

from voirdire.stats import calibration, correlation, positions, voting
from voirdire.stats.discrimination import wqd_counts
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.paired import Scores, shares, size_of
from voirdire.stats.spread import best_less_worst
from voirdire.workflows.run.subsets import Subset

# Items, and calls an item.
SURVEYS = {
    "pairwise": (2400, 2),
    "options": (800, 4),
    "templates": (1000, 6),
    "paths": (2400, 4),
    "cct": (600, 5),
    "grading": (1000, 1),
}
# Each question has a rated path. Some have a vote too, rated where it is split, so 4 is a mean.
VOTED = 800
PATHS = 5
IDS = np.array([str(n) for n in range(2400)], object)
BAD = np.arange(1000) % 20 == 0
GROUP = np.arange(2400) // 2 % 2
SUBSETS = {
    "pairwise": [
        *(Subset("class", name, frozenset(IDS[n::2])) for n, name in enumerate("ab")),
        *(Subset("group", str(n), frozenset(IDS[n == GROUP])) for n in range(2)),
    ],
    "grading": [
        Subset("class", "fail", frozenset(IDS[:1000][BAD]), rare=True),
        Subset("class", "pass", frozenset(IDS[:1000][~BAD])),
    ],
}


@dataclass
class Greedy:
    """Draws that repeat themselves, except on the `anew` items, which are drawn for the night."""

    always: np.random.Generator
    tonight: np.random.Generator
    anew: np.ndarray

    def random(self, shape):
        fixed, fresh = self.always.random(shape), self.tonight.random(shape)
        return np.where(self.anew, fresh.T, fixed.T).T


@dataclass(frozen=True)
class World:
    """A model with an accuracy of 0.8."""

    # How two sampled replies to an item correlate.
    steadiness: float
    # At temperature 0: the share of items drawn anew each night, and alike all through it.
    drift: float | None = None
    seed: int = 0
    # What is planted: `accuracy`, `position_consistency`, `group`, `rare` or `hidden`.
    drop: str = ""
    by: float = 0.05

    def scores(self, survey: str, night: int, ask: int = 0) -> dict[str, Scores]:
        items, calls = SURVEYS[survey]
        skill, ids = skills(0.8, items, self.steadiness, self.seed)[:, None], IDS[:items]
        random = self._draws(survey, night, ask)
        right = random.random((items, PATHS if survey == "paths" else calls)) < skill
        # Whole items go wrong, so that no measure of consistency gives the drop away.
        right[(random.random(items) < self.by / 0.8) & (self.drop == "accuracy")] = False
        lost = (random.random((items, calls)) < 0.005 for _ in range(2))
        rates = {
            rate: shares(ids, found.sum(axis=1), calls, higher_is_better=False)
            for rate, found in zip(("refused", "unparsed"), lost, strict=True)
        }
        found = getattr(self, f"_{survey}")(random, ids, right, skill) | rates
        return {f"{survey}.{name}": scores for name, scores in found.items()}

    def _draws(self, survey, night, ask):
        key = [self.seed, list(SURVEYS).index(survey)]
        if self.drift is None or survey == "paths":  # Paths are always sampled.
            return np.random.default_rng([*key, 1, night, ask])
        tonight = np.random.default_rng([*key, 1, night])
        anew = tonight.random(SURVEYS[survey][0]) < self.drift
        return Greedy(np.random.default_rng([*key, 2]), tonight, anew)

    def _pairwise(self, random, ids, right, skill):
        same, turn = right[:, 0] == right[:, 1], random.random(len(ids))
        if self.drop == "position_consistency":
            # One order turns on some steady pairs. Accuracy and the slots' shares move less.
            right[:, 0] ^= same & (turn < self.by / same.mean())
        if self.drop == "group":
            right[(GROUP == 0) & (turn < self.by / 0.8)] = False
            right[(GROUP == 1) & (turn < self.by / 0.2)] = True
        first = right == (np.arange(len(ids)) % 2 == 0)[:, None] ^ np.array([False, True])
        return {
            "accuracy": shares(ids, right.mean(axis=1)),
            "position_consistency": shares(ids, right[:, 0] == right[:, 1]),
            "position_bias": size_of(shares(ids, first.sum(axis=1), 2), 0.5),
        }

    def _grading(self, random, ids, right, skill):
        """One answer in 20 is bad, and 92% of those are caught."""
        caught = random.random(len(ids)) < skills(0.92, len(ids), self.steadiness, self.seed)
        missed = (
            BAD & (random.random(len(ids)) < self.by / 0.92) & (self.drop in ("rare", "hidden"))
        )
        right = np.where(BAD, caught & ~missed, right[:, 0])
        # Under `hidden`, the calls that would show the drop fail.
        kept = ~missed if self.drop == "hidden" else np.ones(len(ids), bool)
        ids, right, bad = ids[kept], right[kept], BAD[kept]
        return {
            "accuracy": shares(ids, right),
            "true_positive_rate": shares(ids, right & ~bad, ~bad),
            "true_negative_rate": shares(ids, right & bad, bad),
            "leniency": size_of(shares(ids, ~right * np.where(bad, 1, -1))),
        }

    def _options(self, random, ids, right, skill):
        sums = np.vstack([right.T, np.ones(right.T.shape)])
        return {
            "accuracy": shares(ids, right.mean(axis=1)),
            "answer_consistency": shares(ids, np.ptp(right * 1, axis=1) == 0),
            "recall_std": Scores(ids, sums, positions.recall_deviation, False, inflation=0.007),
        }

    def _templates(self, random, ids, right, skill):
        sums = np.vstack([right.T, np.ones(len(ids))])
        spread = Scores(ids, sums, best_less_worst, False, inflation=0.02)
        return {"accuracy": shares(ids, right.mean(axis=1)), "accuracy_spread": spread}

    def _paths(self, random, ids, right, skill):
        sure = skill + 0.1 * (right - skill) + 0.17 * (random.random(right.shape) - 0.5)
        sure = sure.clip(0, 1)
        first = Forecasts(sure[:, 0], right[:, 0] * 1.0, np.arange(len(ids)))
        sums = calibration.ece_sums(first)
        found = {
            "accuracy": shares(ids, first.outcome),
            "ece": Scores(ids, sums, calibration.ece_of, False, inflation=0.015),
            "brier": shares(ids, (first.confidence - first.outcome) ** 2, higher_is_better=False),
        }
        ids, right, sure = (part[:VOTED] for part in (ids, right, sure))
        data = Forecasts(sure.ravel(), right.ravel() * 1.0, np.arange(VOTED).repeat(PATHS))
        answers = np.where(right, 0, 1 + (random.random(right.shape) < 0.5))
        votes = {"majority": np.ones(right.shape), "cisc": voting.softmax_weights(sure, 0.2)}
        return found | {
            "accuracy_single": shares(ids, right.mean(axis=1)),
            **{
                f"accuracy_{k}": shares(ids, voting.whole_pool(answers, w).leader[-1, :, 0] == 0)
                for k, w in votes.items()
            },
            "wqd": shares(ids, *wqd_counts(data, VOTED)),
        }

    def _cct(self, random, ids, right, skill):
        impact = np.random.default_rng(self.seed).beta(0.4, 1.2, (len(ids), 4))
        moved = (impact + 0.1 * (random.random(impact.shape) - 0.5)).clip(0, 1)
        named = (
            random.random(impact.shape)
            < skills(0.2, impact.size, self.steadiness, self.seed).reshape(-1, 4) + 0.6 * impact
        )
        item = np.arange(len(ids)).repeat(4)
        found = {
            name: Scores(
                ids,
                correlation.moments(named.ravel() * 1.0, y.ravel() * 1.0, item),
                correlation.from_moments,
            )
            for name, y in (("cct", moved), ("phi_cct", moved > 0.5))
        }
        return found | {"accuracy": shares(ids, right[:, 0])}
