"""Planted truths: what CISC saves, and how often the calibration check and its intervals err.

python benchmarks/simulated.py [TRIALS]
"""

import sys
from statistics import NormalDist
from tempfile import TemporaryDirectory

import numpy as np

import voirdire
from voirdire.audits.checks import rule
from voirdire.stats import calibration, scores
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import Estimate
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.stats.groups import compare_groups

EDGES = bin_edges(np.array([]))


# How a question's paths spread over the right answer and the wrong ones.
MIXES = {"few, stubborn": [1.2] + [0.3] * 4, "many, scattered": [2.5] + [0.3] * 15}


def paths(mix: list[float], wqd: float, seed: int) -> list[dict[str, object]]:
    """2,000 questions of 30 paths. A right path's confidence is shifted upward."""
    random = np.random.default_rng(seed)
    shift = 2**0.5 * NormalDist().inv_cdf(wqd)
    rows = []
    for question in range(2000):
        answers = random.choice(len(mix), 30, p=random.dirichlet(mix))
        scores = random.normal(size=30) + shift * (answers == 0) + random.normal()
        rows += [
            {"id": question, "answer": 0, "prediction": int(a), "confidence": 1 / (1 + np.exp(-s))}
            for a, s in zip(answers, scores, strict=True)
        ]
    return rows


def cisc_saving() -> None:
    print("| Wrong answers | WQD | Paths saved at 10 | Gain claimed |\n" + "|---" * 4 + "|")
    for name, mix in MIXES.items():
        for wqd in (0.62, 0.5):
            with TemporaryDirectory() as out:
                report = voirdire.analyze("cisc", paths(mix, wqd, 0), out=out)
            found = report.summary["audits"]["cisc"]
            metrics, bound = found["metrics"], "at least " * found["cost_reduction_is_lower_bound"]
            saving = "{value:.0%} ({low:.0%} to {high:.0%})".format(**metrics["cost_reduction"])
            cells = f"{metrics['wqd']['value']:.3f} | {bound}{saving} | {found['weighting_helps']}"
            print(f"| {name} | {cells} |")


def forecasts(random: np.random.Generator, items: int, size: int, error: float) -> Forecasts:
    """Overconfident by `error` everywhere. The paths of an item share 70% of their draws."""
    chance = (0.05 + (0.95 - error) * random.beta(3, 1.5, items)).repeat(size)
    shared = random.random(items).repeat(size)
    luck = np.where(random.random(items * size) < 0.7, shared, random.random(items * size))
    return Forecasts(chance + error, (luck < chance) * 1.0, np.arange(items).repeat(size))


def check_rates(trials: int) -> bool:
    print("\n| Items × paths | True ECE | Fails | Passes |\n" + "|---" * 4 + "|")
    random, sound = np.random.default_rng(0), True
    for items, size in ((100, 1), (300, 1), (1000, 1), (1200, 5)):
        for error in (0, 0.05, 0.1):
            samples = (forecasts(random, items, size, error) for _ in range(trials))
            found = [
                rule(calibration.ece(s, EDGES), (-1, 0.05), 1, "items").status for s in samples
            ]
            fails, passes = found.count("fail") / trials, found.count("pass") / trials
            print(f"| {items:,} × {size} | {error} | {fails:.1%} | {passes:.1%} |")
            sound &= error > 0.05 or fails <= 0.05
    return sound


def group_alarms(trials: int) -> None:
    random, named = np.random.default_rng(2), 0
    for _ in range(trials):
        data = forecasts(random, 2000, 1, 0.1)
        named += any(group.stands_out for group in compare_groups(data, data.item % 10, EDGES))
    print(f"\nOf 10 equal groups, one stands out in {named / trials:.1%} of {trials} trials.")


def estimates(data: Forecasts) -> dict[str, Estimate]:
    return {
        "ece": calibration.ece(data, EDGES),
        "smooth_ece": calibration.smooth_ece(data),
        "debiased_error": calibration.debiased_error(data, EDGES),
        "auroc": auroc(data),
        "brier": scores.brier(data),
        "log_loss": scores.log_loss(data),
        **{f"brier_{name}": part for name, part in scores.brier_parts(data, EDGES).items()},
    }


def coverage(trials: int) -> None:
    random = np.random.default_rng(1)
    cases = [(items, error) for items in (30, 100, 1000) for error in (0, 0.1)]
    columns = []
    for items, error in cases:
        truth = {k: e.value for k, e in estimates(forecasts(random, 1_000_000, 1, error)).items()}
        truth |= dict.fromkeys(("ece", "smooth_ece", "debiased_error"), error)
        truth["brier_reliability"] = error**2
        runs = [estimates(forecasts(random, items, 3, error)) for _ in range(trials)]
        shown = {k: [run[k] for run in runs if run[k].low is not None] for k in truth}
        columns.append({k: np.mean([e.low <= truth[k] <= e.high for e in shown[k]]) for k in truth})
    print("\n| Coverage | " + " | ".join(f"n = {n}, ECE {e}" for n, e in cases) + " |")
    print("|---" * (len(cases) + 1) + "|")
    for name in columns[0]:
        print(f"| `{name}` | " + " | ".join(f"{column[name]:.0%}" for column in columns) + " |")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    cisc_saving()
    alarms_are_rare = check_rates(count)
    group_alarms(count // 2)
    coverage(count // 2)
    sys.exit(0 if alarms_are_rare else "False alarms exceed 5%.")
