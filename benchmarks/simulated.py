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

EDGES = bin_edges(np.array([]))


def paths(seed: int, wqd: float, questions: int = 2000, size: int = 30) -> list[dict[str, object]]:
    """Each question has its own mix of answers; a right path's confidence is shifted upward."""
    random = np.random.default_rng(seed)
    shift = 2**0.5 * NormalDist().inv_cdf(wqd)
    rows = []
    for question in range(questions):
        answers = random.choice(5, size, p=random.dirichlet([1.2, 0.3, 0.3, 0.3, 0.3]))
        scores = random.normal(size=size) + shift * (answers == 0) + random.normal()
        rows += [
            {"id": question, "answer": 0, "prediction": int(a), "confidence": 1 / (1 + np.exp(-s))}
            for a, s in zip(answers, scores, strict=True)
        ]
    return rows


def cisc_saving() -> None:
    print(
        "| Planted WQD | Seed | Measured WQD | Paths saved at 10 | Gain claimed |\n"
        + "|---" * 5
        + "|"
    )
    for wqd, seed in ((0.62, 0), (0.62, 1), (0.62, 2), (0.5, 0)):
        with TemporaryDirectory() as out:
            found = voirdire.analyze("cisc", paths(seed, wqd), out=out).summary["audits"]["cisc"]
        saving = "{value:.0%} ({low:.0%} to {high:.0%})".format(
            **found["metrics"]["cost_reduction"]
        )
        measured = found["metrics"]["wqd"]["value"]
        print(f"| {wqd} | {seed} | {measured:.3f} | {saving} | {found['weighting_helps']} |")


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
    coverage(count // 2)
    sys.exit(0 if alarms_are_rare else "False alarms exceed 5%.")
