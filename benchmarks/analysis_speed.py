"""Whole commands on generated files, beside a bare read of the same file in the same run.

python benchmarks/analysis_speed.py
"""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def write(file: Path, header: str, rows: Iterable[Iterable[object]]) -> Path:
    with file.open("w", newline="") as output:
        csv.writer(output).writerows([header.split()])
        csv.writer(output).writerows(rows)
    return file


def confidences(file: Path, rows: int) -> Path:
    random = np.random.default_rng(0)
    stated = random.beta(4, 1.5, rows)
    right = random.random(rows) < stated - 0.03
    columns = (range(rows), stated, right, random.integers(50, size=rows))
    return write(file, "id confidence correct group", zip(*columns, strict=True))


def paths(file: Path, questions: int, size: int) -> Path:
    random = np.random.default_rng(0)
    rows = (
        (q, 1000, f"Add the parts. Then check the sum.\nAnswer: {1000 + a:,}", confidence)
        for q in range(questions)
        for a in random.choice(6, size, p=random.dirichlet([3, 1, 1, 1, 1, 1]))
        for confidence in [random.beta(3 + (a == 0), 2)]
    )
    return write(file, "id answer response confidence", rows)


def timed(*words: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {words}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        home = Path(name)
        jobs = {
            "1,000 confidences, 50 groups": ("calibration", confidences(home / "a.csv", 1000)),
            "1,000,000 confidences, 50 groups": ("calibration", confidences(home / "b.csv", 10**6)),
            "50 questions of 10 paths": ("cisc", paths(home / "c.csv", 50, 10)),
            "1,000 questions of 40 paths": ("cisc", paths(home / "d.csv", 1000, 40)),
        }
        print("| Input | Command | Python | Peak memory | × a pandas read |\n" + "|---" * 5 + "|")
        for label, (audit, file) in jobs.items():
            out = str(home / file.stem)
            command, memory = timed("-m", "voirdire", "analyze", audit, file, "--out", out)
            call = f"import voirdire; voirdire.analyze({audit!r}, {str(file)!r}, out={out!r})"
            python, _ = timed("-c", call)
            read, _ = timed("-c", f"import pandas; pandas.read_csv({str(file)!r})")
            cells = f"{command:.1f} s | {python:.1f} s | {memory:.0f} MB | {command / read:.0f}"
            print(f"| {label} | {cells} |")
