"""How often `compare` names a winner that it should not, and one that it should.

python benchmarks/compare.py [TRIALS]

Two graders on 400 labelled answers, as recorded outputs. The rival is right on 75% of them.
"""

import sys
from pathlib import Path

import numpy as np

from voirdire.client.store import RunFolder
from voirdire.workflows.compare.analysis import conclude_comparison
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.run.manifest import Manifest
from voirdire.workflows.run.recorded import analyze_sources

ITEMS = 400
BAD = np.arange(ITEMS) % 10 == 0
FEW = np.arange(ITEMS) // 10 % 5 == 0
EVERY = np.ones(ITEMS, bool)


def fails_on_its_hard_items(random):
    """As good as the rival, but the 41% of calls that fail hold most of its errors."""
    right = random.random(ITEMS) < 0.75
    return right, random.random(ITEMS) > np.where(right, 0.25, 0.9)


def better(random, lost):
    return random.random(ITEMS) < 0.9, random.random(ITEMS) > lost


# Each gives which items the arm has right, and which it answered.
ARMS = {
    "fails on 41% of the items, and is no better": fails_on_its_hard_items,
    "passes everything, where 10% are bad": lambda random: (~BAD, EVERY),
    "better on average, and 30 points worse in a fifth of the items": lambda random: (
        random.random(ITEMS) < np.where(FEW, 0.45, 0.99),
        EVERY,
    ),
    "the rival's equal": lambda random: (random.random(ITEMS) < 0.75, EVERY),
    "15 points better": lambda random: better(random, 0),
    "15 points better, and fails on 1%": lambda random: better(random, 0.01),
}


def arm(name, right, answered):
    rows = [
        {"id": n, "grade": "pass" if right[n] != BAD[n] else "fail", "label": not BAD[n]}
        | {"group": "few" if FEW[n] else "many"}
        for n in np.flatnonzero(answered).tolist()
    ]
    return Arm(name, [analyze_sources("grading", [rows], CompareSettings(), RunFolder(Path(name)))])


def wins(draw, random):
    arms = [arm("ours", *draw(random)), arm("rival", random.random(ITEMS) < 0.75, EVERY)]
    manifest = Manifest(audits=[], model=None, options={})
    return conclude_comparison(arms, manifest, Path(), CompareSettings()).facts["winner"] == "ours"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, draw in ARMS.items():
        random = np.random.default_rng(0)
        print(f"{name}: wins {np.mean([wins(draw, random) for _ in range(trials)]):.0%}")
