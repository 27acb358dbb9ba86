"""Does the pilot bring weak and strong models to an accuracy of 55% to 90% on the run itself?

python benchmarks/levels.py [--trials 3] [AUDIT...]    # simulated models, behind a loopback server
python benchmarks/levels.py --model local/HUB_ID --limit 48 [--system TEXT] [AUDIT...]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from fake_abilities import Able, looking_on
from fake_server import FakeServer

import voirdire

# With only the calls that accuracy rests on. `templates` shares the suite of `options`.
AUDITS = {
    "calibration": {"samples": 1},
    "options": {},
    "pairwise": {"probes": "none", "repeats": 1},
    "grading": {"probes": "none", "repeats": 1},
}
# The level at which a model knows half the items.
REACHES = (1, 2, 4, 8, 16, 40)
SPREADS = (0.25, 0.12, 0.4)


def measured(name: str, **options: object) -> tuple[float, object, int]:
    """The run's accuracy, its level, and the pilot's calls."""
    with tempfile.TemporaryDirectory() as folder:
        summary = voirdire.audit(name, **AUDITS[name], **options, out=folder, yes=True).summary
    found = summary["audits"][name]
    pilot = summary["calls"] - found["counts"]["calls"]
    return found["metrics"]["accuracy"]["value"], found["level"], pilot


def simulated(names: list[str], trials: int, limit: int) -> None:
    server = FakeServer()
    landed = []
    print("| Audit | Reach | Accuracy | Level | Calls of the pilot |\n|---|---|---|---|---|")
    for name in names:
        for reach in REACHES:
            runs = []
            for seed in range(trials):
                server.model = Able(reach, SPREADS[seed % len(SPREADS)])
                server.calls.clear()
                with looking_on():
                    where = {"model": "fake", "base_url": server.url}
                    runs.append(measured(name, **where, limit=limit, seed=seed))
            accuracies, levels, calls = zip(*runs, strict=True)
            landed += [0.55 <= accuracy <= 0.9 for accuracy in accuracies]
            span = f"{min(accuracies):.0%}-{max(accuracies):.0%}"
            chosen = "; ".join(map(str, levels))
            print(
                f"| {name} | {reach} | {span} | {chosen} | {sum(calls) / trials:.0f} |", flush=True
            )
    server.close()
    print(f"{sum(landed)} of {len(landed)} runs landed between 55% and 90%.")


def real(names: list[str], **options: object) -> None:
    for name in names:
        started = time.process_time()
        accuracy, level, calls = measured(name, **options)
        spent = time.process_time() - started
        print(f"{name}: {accuracy:.0%} at level {level}; {calls} pilot calls; {spent:.0f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("audits", nargs="*", default=list(AUDITS))
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--limit", type=int, default=300)
    parser.add_argument("--model")
    parser.add_argument("--system")
    given = parser.parse_args()
    if given.model:
        real(given.audits, model=given.model, system=given.system, limit=given.limit)
    else:
        simulated(given.audits, given.trials, given.limit)
