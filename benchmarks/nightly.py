"""The shipped gate on simulated nights, beside a fixed-size paired test and a plain threshold.

python benchmarks/nightly.py [BASELINES QUIET_NIGHTS [MODEL...]]

Every audit is on, at the nightly default sizes. Each drop is planted in one audit alone.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from night_models import IDS, SUBSETS, SURVEYS, World

from voirdire.stats.gate import looks
from voirdire.workflows.nightly.gate import REPEATS, WINDOW, Sequential, Watch, adding_up, verdict
from voirdire.workflows.nightly.watches import watches

BUDGET = 0.01
MODELS = {
    "greedy": World(1 - 0.16 / 0.32, drift=0),
    # 2% of the replies differ between nights, and none between the baseline's two runs.
    "drifting": World(1 - 0.16 / 0.32, drift=0.065),
    # Sampled: 6% of the replies flip between any two runs, or 16%.
    "steady": World(1 - 0.06 / 0.32),
    "noisy": World(1 - 0.16 / 0.32),
}
# The survey, what drops, and by how much.
DROPS = {
    **{f"5 points of accuracy in {survey}": (survey, "accuracy", 0.05) for survey in SURVEYS},
    "5 points of position consistency": ("pairwise", "position_consistency", 0.05),
    "bad answers caught, 92% to 60%": ("grading", "rare", 0.32),
    "the same, with the missed ones lost": ("grading", "hidden", 0.32),
    "10 points in one group, and a rise in the other": ("pairwise", "group", 0.1),
}
LASTING = ("pairwise", "accuracy", 0.02)


@dataclass(frozen=True)
class NightRun:
    status: str
    calls: int
    scores: dict
    undecided: list[str]


def night(world: World, number: int, watched: list[Watch], surveys, earlier=()) -> NightRun:
    recalled = [earlier[n].scores for n in adding_up([one.status for one in earlier])]
    own = [watch.recalling(recalled) for watch in watched if watch.audit in surveys]
    random = np.random.default_rng([world.seed, number])
    calls, scores = 0, {}
    for survey in surveys:
        items, each = SURVEYS[survey]
        order = list(IDS[random.permutation(items)])
        test = Sequential([watch for watch in own if watch.audit == survey], order, looks(items))
        tonight = world.scores(survey, number)
        list(test.portions(lambda ids, tonight=tonight: among(tonight, ids)))
        calls += len(test.asked) * each
        scores |= test.scores
        if not test.regressed and (ids := test.repeating):
            asks = range(1, REPEATS + 1)
            test.weigh_repeats([among(world.scores(survey, number, n), ids) for n in asks])
            calls += REPEATS * len(ids) * each
    undecided = [watch.name for watch in own if not watch.decision and not watch.too_small]
    return NightRun(verdict(own) or "inconclusive", calls, scores, undecided)


def among(scores: dict, ids: list[str]) -> dict:
    return {name: found.among(ids) for name, found in scores.items()}


def crosses(world: World, number: int, first: dict) -> bool:
    """The plain threshold: down 2 points on 200 items, in any accuracy or in consistency."""
    return any(
        scores.sums[0, :200].mean() <= first[name].sums[0, :200].mean() - 0.02
        for survey in SURVEYS
        for name, scores in world.scores(survey, number).items()
        if name.endswith(("accuracy", "position_consistency"))
    )


def fixed_calls(watched: list[Watch]) -> int:
    """A paired test of fixed size against the same baseline, with the same budget and margins."""
    z, needed = NormalDist().inv_cdf, Counter()
    for watch in watched:
        noise, drop, most = watch.baseline.noise, watch.margin, SURVEYS[watch.audit][0]
        items = ((z(1 - watch.alpha) * noise**0.5 + z(0.9) * (noise + drop) ** 0.5) / drop) ** 2
        # A class, a group and WQD are measured on some of the items only.
        items *= most / watch.baseline.items
        needed[watch.audit] = max(needed[watch.audit], min(items, most))
    return round(sum(items * SURVEYS[survey][1] for survey, items in needed.items()))


def nights_to_find(world: World, watched: list[Watch], *, adding: bool) -> float:
    survey, drop, by = LASTING
    nights: list[NightRun] = []
    for number in range(1, WINDOW + 1):
        earlier = nights if adding else ()
        nights.append(night(replace(world, drop=drop, by=by), number, watched, [survey], earlier))
        if nights[-1].status == "regression":
            return number
    return np.inf


def show(kind: str, nights: list[NightRun]) -> None:
    ends = Counter(one.status for one in nights)
    shares = ", ".join(f"{k} {n / len(nights):.1%}" for k, n in sorted(ends.items()))
    calls = np.mean([one.calls for one in nights])
    print(f"  {kind}, {len(nights):,} nights: {shares}; {calls:,.0f} calls")


def measure(name: str, baselines: int, quiet_nights: int) -> None:
    rows, lasting, fixed, crossed = defaultdict(list), defaultdict(list), [], []
    for seed in range(baselines):
        world = replace(MODELS[name], seed=seed)
        runs = [
            {k: s for survey in SURVEYS for k, s in world.scores(survey, 0, ask).items()}
            for ask in range(2)
        ]
        watched = watches(runs, {}, BUDGET, SUBSETS)
        fixed.append(fixed_calls(watched))
        nights: list[NightRun] = []
        for number in range(1, quiet_nights + 1):
            nights.append(night(world, number, watched, SURVEYS, nights))
            crossed.append(crosses(world, number, runs[0]))
        rows["quiet"] += nights
        for kind, (survey, drop, by) in DROPS.items():
            rows[kind].append(night(replace(world, drop=drop, by=by), 1, watched, [survey]))
        for adding in (True, False):
            lasting[adding].append(nights_to_find(world, watched, adding=adding))
    print(
        f"{name}: {len(watched)} tests; a fixed-size paired test takes {np.mean(fixed):,.0f} "
        f"calls; the threshold alarms on {np.mean(crossed):.0%} of quiet nights"
    )
    for kind, found in rows.items():
        show(kind, found)
    undecided = Counter(name for one in rows["quiet"] for name in set(one.undecided))
    print(f"  undecided on quiet nights: {dict(undecided.most_common(4))}")
    for adding, found in lasting.items():
        within = ", ".join(
            f"{np.mean(np.array(found) <= n):.0%} by night {n}" for n in (1, 7, WINDOW)
        )
        print(f"  a lasting 2 points, {'added up' if adding else 'each night alone'}: {within}")


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:3]] or [100, WINDOW]
    for model in sys.argv[3:] or MODELS:
        measure(model, *sizes)
