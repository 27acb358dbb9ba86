"""The shipped gate on simulated nights, beside a fixed-size paired test and a plain threshold.

python benchmarks/nightly.py [BASELINES NIGHTS_EACH]

Every audit is on, at the nightly default sizes. The models' per-item scores are drawn directly.
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from planted import skills

from voirdire.audits.nightly.gate import Sequential, watches
from voirdire.stats import calibration, correlation, positions, voting
from voirdire.stats.discrimination import wqd_counts
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.gate import looks
from voirdire.stats.paired import Scores, shares, size_of
from voirdire.stats.spread import best_less_worst

BUDGET = 0.01
# Items, and calls an item.
SURVEYS = {
    "pairwise": (2400, 2),
    "options": (800, 4),
    "templates": (1000, 6),
    "paths": (1200, 10),
    "cct": (300, 5),
}
IDS = np.array([str(n) for n in range(2400)], object)
# The accuracy is 0.8. Between two nights 6% of the replies flip, or 16%.
MODELS = {"steady": 1 - 0.06 / 0.32, "noisy": 1 - 0.16 / 0.32}


@dataclass(frozen=True)
class World:
    steadiness: float
    seed: int
    # The metric that drops by 5 points: `accuracy`, in every audit, or `position_consistency`.
    drop: str = ""

    def scores(self, random: np.random.Generator, survey: str) -> dict[str, Scores]:
        items, calls = SURVEYS[survey]
        skill, ids = skills(0.8, items, self.steadiness, self.seed)[:, None], IDS[:items]
        right = random.random((items, calls)) < skill * (1 - 0.05 / 0.8 * (self.drop == "accuracy"))
        found = getattr(self, f"_{survey}")(random, ids, right, skill)
        for rate in ("refused", "unparsed"):
            found[rate] = shares(
                ids, random.binomial(calls, 0.005, items), calls, higher_is_better=False
            )
        return {f"{survey}.{name}": scores for name, scores in found.items()}

    def _pairwise(self, random, ids, right, skill):
        same = right[:, 0] == right[:, 1]
        if self.drop == "position_consistency":
            # One order turns on some steady pairs. Accuracy and the slots' shares move less.
            right[:, 0] ^= same & (random.random(len(ids)) < 0.05 / same.mean())
        first = right == (np.arange(len(ids)) % 2 == 0)[:, None] ^ np.array([False, True])
        return {
            "accuracy": shares(ids, right.mean(axis=1)),
            "position_consistency": shares(ids, right[:, 0] == right[:, 1]),
            "position_bias": size_of(shares(ids, first.sum(axis=1), 2), 0.5),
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
        right, n = right[:, :5], len(ids)
        sure = (skill + 0.1 * (right - skill) + random.normal(0, 0.05, right.shape)).clip(0, 1)
        data = Forecasts(sure.ravel(), right.ravel() * 1.0, np.arange(n).repeat(5))
        answers = np.where(right, 0, random.integers(1, 3, right.shape))
        votes = {"majority": np.ones(right.shape), "cisc": voting.softmax_weights(sure, 0.2)}
        return {
            "accuracy_single": shares(ids, right.mean(axis=1)),
            "accuracy": shares(ids, right.mean(axis=1)),
            **{
                f"accuracy_{k}": shares(ids, voting.whole_pool(answers, w).leader[-1, :, 0] == 0)
                for k, w in votes.items()
            },
            "wqd": shares(ids, *wqd_counts(data, n)),
            "ece": Scores(
                ids, calibration.ece_sums(data), calibration.ece_of, False, inflation=0.015
            ),
            "brier": shares(ids, ((sure - right) ** 2).mean(axis=1), higher_is_better=False),
        }

    def _cct(self, random, ids, right, skill):
        impact = np.random.default_rng(self.seed).beta(0.4, 1.2, (len(ids), 4))
        moved = (impact + random.normal(0, 0.03, impact.shape)).clip(0, 1)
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


def night(world: World, random: np.random.Generator, watched: dict) -> tuple[str, int, bool]:
    """The gate's result, its calls, and whether a plain threshold would have raised an alarm."""
    decisions, calls, crossed = set(), 0, False
    for survey, (items, each) in SURVEYS.items():
        order, tonight = random.permutation(items), world.scores(random, survey)
        own = [replace(w) for name, w in watched.items() if name.startswith(survey)]
        test = Sequential(own, looks(items))

        def first(n: int, order=order, tonight=tonight) -> dict[str, Scores]:
            return {
                k: replace(s, ids=IDS[order[:n]], sums=s.sums[:, order[:n]])
                for k, s in tonight.items()
            }

        list(test.portions(first))
        decisions |= {watch.decision for watch in own}
        calls += test.asked * each
        # Down 2 points on 200 items, in any accuracy or in position consistency.
        for name, scores in tonight.items():
            if name.endswith(("accuracy", "position_consistency")):
                crossed |= (
                    scores.sums[0, :200].mean()
                    <= watched[name].baseline.runs[0].sums[0, :200].mean() - 0.02
                )
    return (
        "regression"
        if "regression" in decisions
        else "pass"
        if decisions == {"pass"}
        else "inconclusive",
        calls,
        crossed,
    )


def fixed_calls(watched: dict) -> int:
    """A paired test of fixed size against the same baseline, with the same budget and margins."""
    z, needed = NormalDist().inv_cdf, Counter()
    for name, watch in watched.items():
        noise, drop = watch.baseline.noise, watch.margin
        items = ((z(1 - watch.alpha) * noise**0.5 + z(0.9) * (noise + drop) ** 0.5) / drop) ** 2
        # WQD is measured only on the questions with both right and wrong paths.
        items *= len(watch.baseline.column) / watch.baseline.items
        survey = name.partition(".")[0]
        needed[survey] = max(needed[survey], min(items, SURVEYS[survey][0]))
    return round(sum(items * SURVEYS[survey][1] for survey, items in needed.items()))


if __name__ == "__main__":
    baselines, nights = map(int, sys.argv[1:] or (100, 10))
    for model, steadiness in MODELS.items():
        random, rows, fixed, most = np.random.default_rng(0), {}, [], 0
        for seed in range(baselines):
            world = World(steadiness, seed)
            runs = [
                {k: s for survey in SURVEYS for k, s in world.scores(random, survey).items()}
                for _ in range(2)
            ]
            watched = watches(runs, {}, BUDGET)
            fixed.append(fixed_calls(watched))
            for drop, count in (("", nights), ("accuracy", 2), ("position_consistency", 2)):
                found = [night(replace(world, drop=drop), random, watched) for _ in range(count)]
                rows.setdefault(drop or "quiet", []).extend(found)
            most = max(most, sum(status == "regression" for status, *_ in rows["quiet"][-nights:]))
        print(
            f"{model}: {len(watched)} metrics; a fixed-size paired test takes "
            f"{np.mean(fixed):,.0f} calls"
        )
        for kind, found in rows.items():
            statuses, calls, crossed = zip(*found, strict=True)
            ends = ", ".join(
                f"{k} {n / len(found):.1%}" for k, n in sorted(Counter(statuses).items())
            )
            print(
                f"  {kind}, {len(found):,} nights: {ends}; {np.mean(calls):,.0f} calls "
                f"({np.mean(calls) / np.mean(fixed):.0%}); the threshold alarms on "
                f"{np.mean(crossed):.0%}"
            )
        print(f"  most false alarms after one baseline: {most} of {nights}")
