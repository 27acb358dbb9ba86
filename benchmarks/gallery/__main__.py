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
    cleared = caught = twin_failed = 0
    passes: Counter[str] = Counter()
    checked: Counter[str] = Counter()
    for _ in range(trials):
        statuses = {check.status for check in twins.flawed(rng).checks}
        cleared += statuses == {"pass"}
        caught += "fail" in statuses
        checks = twins.sound(rng).checks
        twin_failed += any(check.status == "fail" for check in checks)
        checked.update(check.name for check in checks)
        passes.update(check.name for check in checks if check.status == "pass")
    weakest = min(checked, key=lambda name: passes[name] / checked[name])
    shares = (cleared / trials, caught / trials, twin_failed / trials)
    cells = [twins.name, *(f"{share:.1%}" for share in shares)]
    cells.append(f"{passes[weakest] / checked[weakest]:.0%} (`{weakest}`)")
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
