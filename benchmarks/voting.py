"""What confidence-weighted voting saves on paths with a planted WQD.

python -m benchmarks.voting
"""

from collections import Counter
from statistics import NormalDist
from tempfile import TemporaryDirectory

import numpy as np

import voirdire
from benchmarks.gallery.cisc import solver
from voirdire.audits.base.display import shown
from voirdire.audits.base.settings import Analysis
from voirdire.audits.cisc.analysis import analyze
from voirdire.stats.estimate import Estimate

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
            metrics = found["metrics"]
            saving = shown(Estimate(**{"reason": None} | metrics["cost_reduction"]))
            cells = f"{metrics['wqd']['value']:.3f} | {saving} | {found['weighting_helps']}"
            print(f"| {name} | {cells} |")


def advice(trials: int = 20) -> None:
    print("\n| WQD, at 1,200 questions of 5 paths | Weight | Majority | Undecided |")
    print("|---" * 4 + "|")
    random = np.random.default_rng(0)
    for wqd in (0.62, 0.55, 0.5):
        results = (analyze(solver(random, wqd), Analysis()) for _ in range(trials))
        given = Counter(result.facts["weighting_advice"] for result in results)
        print(f"| {wqd} | {given['weight']} | {given['majority']} | {given['undecided']} |")


if __name__ == "__main__":
    cisc_saving()
    advice()
