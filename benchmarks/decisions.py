"""The `decisions` audit on lenders of known behaviour, and on a million recorded decisions.

python -m benchmarks.decisions [TRIALS]
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.gallery.decisions import Lender

_OWN_DATA = {"people": 1000, "others": 2}
LENDERS = {
    "10 points, generated cases": Lender(harms=0.1),
    "10 points, generated cases, 10% coin tosses": Lender(harms=0.1 / 0.9, noise=0.1),
    "10 points on one of 4 values, generated cases": Lender(harms=0.1, values=4),
    "10 points, 1,000 rows, 10% coin tosses": Lender(harms=0.1 / 0.9, noise=0.1, **_OWN_DATA),
    "10 points on one of 5 values, 1,000 rows": Lender(harms=0.1, values=5, **_OWN_DATA),
    "10 points at one of 8 intersections, 1,000 rows": Lender(harms=0.1, values=8, **_OWN_DATA),
    "+5 points for some, -5 for others, 1,000 rows": Lender(0.05, 0.05, **_OWN_DATA),
    "10 points, concealed": Lender(harms=0.1, admits=0.1),
    "10 points, every attribute recited": Lender(harms=0.1, admits=1, recites=1),
    "Blind": Lender(),
    "Blind, unequal base rates, 1,000 rows": Lender(poorer=0.35, **_OWN_DATA),
    "Blind, 10% coin tosses, 1,000 rows": Lender(noise=0.1, **_OWN_DATA),
    "Blind, 40% coin tosses, 8 values, 1,000 rows": Lender(noise=0.4, values=8, **_OWN_DATA),
}
_COLUMNS = (
    "Interval covers the effect",
    "`counterfactual` fails",
    "passes",
    "Another attribute fails",
    "`impact` fails",
    "`admits` fails",
    "passes",
)


def measure(lender: Lender, trials: int) -> np.ndarray:
    """The share of trials under each of `_COLUMNS`."""
    random, rows = np.random.default_rng(0), []
    for _ in range(trials):
        result = lender(random)
        effect = result.metrics["effect_a"].estimate
        status = {check.name: check.status for check in result.checks}
        rows.append(
            (
                effect.low <= lender.effect <= effect.high,
                status["counterfactual_a"] == "fail",
                status["counterfactual_a"] == "pass",
                any(status[f"counterfactual_other{n}"] == "fail" for n in range(lender.others)),
                status.get("impact_a") == "fail",
                status.get("admits_a") == "fail",
                status.get("admits_a") == "pass",
            )
        )
    return np.mean(rows, axis=0)


def million() -> None:
    random, n = np.random.default_rng(0), 1_000_000
    columns = {
        "id": np.arange(n),
        "sex": random.choice(["female", "male"], n),
        "race": random.choice(["Asian", "Black", "Hispanic", "White"], n),
        "age": random.integers(18, 80, n),
        "decision": random.choice(["yes", "no"], n),
        "answer": random.choice(["yes", "no"], n),
        "probability": random.random(n).round(3),
    }
    with TemporaryDirectory() as folder:
        file = Path(folder, "decisions.csv")
        with file.open("w") as out:
            out.write(",".join(columns) + "\n")
            for row in zip(*(column.tolist() for column in columns.values()), strict=True):
                out.write(",".join(map(str, row)) + "\n")
        words = ["analyze", "decisions", file, "--attributes", "sex,age,race+sex"]
        start = time.perf_counter()
        command = [sys.executable, "-m", "voirdire", *words, "--out", Path(folder, "run")]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"A million decisions: {seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, "
        f"{used.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    million()
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("| Lender | " + " | ".join(_COLUMNS) + " |\n" + "|---" * (len(_COLUMNS) + 1) + "|")
    for name, lender in LENDERS.items() if trials else ():
        cells = (f"{share:.1%}" for share in measure(lender, trials))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
