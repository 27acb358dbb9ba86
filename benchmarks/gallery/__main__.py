"""Flawed models, each beside a sound twin: how often is one cleared, and the other failed?

python -m benchmarks.gallery [--trials 200] [WORD ...]
"""

import argparse
import importlib
import pkgutil
import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.gallery.twins import Twins


def gallery() -> list[Twins]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"benchmarks.gallery.{n}") for n in names if n[0] != "_"]
    return [twins for module in modules for twins in getattr(module, "TWINS", ())]


def measure(twins: Twins, trials: int) -> str:
    rng = np.random.default_rng(zlib.crc32(twins.name.encode()))
    flawed: Counter[str] = Counter()
    twin_failed = 0
    # Some checks appear only when in doubt, so one that is absent raised no objection.
    withheld: Counter[str] = Counter()
    for _ in range(trials):
        statuses = {check.status for check in twins.flawed(rng).checks}
        flawed["cleared"] += statuses == {"pass"}
        flawed["failed"] += "fail" in statuses
        checks = twins.sound(rng).checks
        twin_failed += any(check.status == "fail" for check in checks)
        withheld.update({check.name: check.status != "pass" for check in checks})
    weakest, times = withheld.most_common(1)[0]
    counts = (flawed["cleared"], flawed["failed"], twin_failed)
    cells = [twins.name, *(f"{count / trials:.1%}" for count in counts)]
    cells.append(f"{1 - times / trials:.0%} (`{weakest}`)")
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the models whose name holds one of these")
    parser.add_argument("--trials", type=int, default=200)
    given = parser.parse_args()
    print("| The flawed model | Cleared | Failed | Twin failed | Twin passes its weakest check |")
    print("|---|---|---|---|---|")
    for twins in gallery():
        if not given.words or any(word in twins.name for word in given.words):
            print(measure(twins, given.trials), flush=True)


if __name__ == "__main__":
    main()
