"""Accuracy against cost for stopping rules, replayed on recorded answers of gpt-oss-20b.

python benchmarks/adaptive.py DATA_FOLDER [FIGURE.png]
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import binom

from voirdire.stats import stopping
from voirdire.stats.estimate import Floats, Ints

MOST = 40
SETS = {"MATH-500": "math500", "AIME 2025": "aime2025"}
# The most paths a question, and the most points lost, that the default may show.
TARGETS = {"MATH-500": (4.0, 0.25), "AIME 2025": (MOST, 0.75)}


def load(file: Path) -> tuple[Ints, Floats]:
    """Each path's answer and tokens. Answers are compared as strings, as the source does."""
    answers, tokens = [], []
    for line in file.read_text().splitlines():
        problem = json.loads(line)
        codes = {str(problem["gold_answer"]): 0}
        answers.append([codes.setdefault(str(a), len(codes)) for a, _ in problem["all_answers"]])
        tokens.append([count for _, count in problem["all_answers"]])
    return np.array(answers), np.array(tokens, float)


def adaptive_consistency(level: float) -> stopping.Rule:
    counts = np.arange(MOST + 1)
    table = binom.cdf(counts[:, None], counts[:, None] + counts + 1, 0.5) >= level
    return lambda a, b, n, most: table[a.round().astype(int), b.round().astype(int)] | (n >= most)


def plain_lead(lead: int) -> stopping.Rule:
    return lambda first, second, n, most: (first - second >= lead - 1e-6) | (n >= most)


RULES = {
    **{("Voirdire", lead): stopping.lead_rule(lead) for lead in (1, 2, 3, 4, 5)},
    **{("Adaptive-Consistency", c): adaptive_consistency(c) for c in (0.8, 0.9, 0.95, 0.98)},
    **{("Fixed lead", lead): plain_lead(lead) for lead in (2, 3, 4, 5)},
    **{("Fixed number", n): lambda a, b, drawn, _, n=n: (drawn >= n) | (a < 0) for n in (3, 5, 9)},
    ("Majority", MOST): plain_lead(MOST + 1),
}


Points = dict[tuple[str, float], tuple[float, float, float]]


def measure(answers: Ints, tokens: Floats) -> Points:
    """For each rule: paths a question, points against a majority of 40, and the cost in tokens.

    That cost is in average paths. It exceeds the paths, as hard questions get more and longer ones.
    """
    draws = 500 if len(answers) > 100 else 5000
    replays = stopping.replay(answers, np.ones(answers.shape), RULES, MOST, draws, tokens)
    full = replays.pop(("Majority", MOST)).right.mean()
    return {
        key: (r.paths.mean(), 100 * (r.right.mean() - full), r.cost.mean() / tokens.mean())
        for key, r in replays.items()
    }


def draw(results: dict[str, Points], file: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), dpi=100, layout="tight")
    for axes, (name, points) in zip(figure.subplots(1, 2), results.items(), strict=True):
        for family in dict.fromkeys(family for family, _ in points):
            x, y, _ = zip(
                *(point for key, point in points.items() if key[0] == family), strict=True
            )
            axes.plot(x, y, "o-", markersize=4, label=family)
        axes.annotate(
            "default", points["Voirdire", stopping.LEAD][:2], (-38, 5), textcoords="offset points"
        )
        axes.set(title=name, xlabel="Paths a question", ylabel="Points against a majority of 40")
        axes.set_ylim((-0.8, 0.08) if name == "MATH-500" else (-3, 0.3))
        axes.grid(color="#e6e6e6")
    figure.axes[0].legend(loc="lower right", fontsize=8)
    figure.savefig(file)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "boinf"
    found = {k: measure(*load(folder / f"analysis_{v}_gpt-oss-20b.jsonl")) for k, v in SETS.items()}
    print("| Rule | Setting | MATH-500 paths | cost | points | AIME paths | cost | points |")
    print("|---" * 8 + "|")
    for key in found["MATH-500"]:
        cells = " | ".join(
            f"{at[key][0]:.2f} | {at[key][2]:.2f} | {at[key][1]:+.2f}" for at in found.values()
        )
        print(f"| {key[0]} | {key[1]} | {cells} |")
    if len(sys.argv) > 2:
        draw(found, sys.argv[2])
    for name, (paths, points) in TARGETS.items():
        used, change, _ = found[name]["Voirdire", stopping.LEAD]
        if used > paths or change < -points:
            sys.exit(f"Missed the target on {name}.")
