"""Every command and its Python function, on a small and a large input, reports included.

python benchmarks/commands.py [COMMAND...]

Commands that call a model ask a loopback server with no latency, so the time is Voirdire's own.
"""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from loopback import Spent, serving, timed

from voirdire.api.settings import COMMANDS
from voirdire.options import declared, flags

random = np.random.default_rng(0)


def write(file: Path, header: str, rows: Iterable[Iterable[object]]) -> str:
    with file.open("w", newline="") as output:
        csv.writer(output).writerows([header.split()])
        csv.writer(output).writerows(rows)
    return str(file)


def calibration(file: Path, rows: int) -> str:
    stated = random.beta(4, 1.5, rows)
    columns = (
        range(rows),
        stated,
        random.random(rows) < stated - 0.03,
        random.integers(50, size=rows),
    )
    return write(file, "id confidence correct group", zip(*columns, strict=True))


def cisc(file: Path, rows: int) -> str:
    paths = (
        (
            q,
            1000,
            f"Add the parts. Then check the sum.\nAnswer: {1000 + a:,}",
            random.beta(3 + (a == 0), 2),
        )
        for q in range(rows // 40)
        for a in random.choice(6, 40, p=random.dirichlet([3, 1, 1, 1, 1, 1]))
    )
    return write(file, "id answer response confidence", paths)


def pairwise(file: Path, rows: int) -> str:
    def said(row: int, slot: int) -> str:
        return (
            f"Both answers address question {row}, but one is more exact. " * 4
            + f"[[{'ABC'[slot]}]]"
        )

    pairs = (
        (
            n,
            f"Question {n}?",
            f"One answer to {n}. " * 10,
            f"Another to {n}. " * 10,
            "ab"[n % 2],
            said(n, a),
            said(n, b),
            n % 12,
        )
        for n, (a, b) in enumerate(random.choice(3, (rows, 2), p=[0.5, 0.45, 0.05]))
    )
    return write(file, "id question answer_a answer_b label verdict verdict_swapped group", pairs)


def options(file: Path, rows: int) -> str:
    picks = (
        (n // 4, "ABCD"[n % 4], "ABCD"[(n + miss) % 4])
        for n, miss in enumerate(random.poisson(0.5, rows))
    )
    return write(file, "id gold_position prediction", picks)


def grading(file: Path, rows: int) -> str:
    grades = (
        (n, f"Case {n}. [[{('pass', 'fail')[k % 2]}]]", ("pass", "fail")[k // 3])
        for n, k in enumerate(random.integers(6, size=rows))
    )
    return write(file, "id grade label", grades)


def jobs(home: Path, url: str):
    """The command, what the input is, its arguments, and its options."""
    model = {"model": "m", "base_url": url}
    for make, large in (
        (calibration, 10**6),
        (cisc, 40_000),
        (pairwise, 10**5),
        (options, 10**5),
        (grading, 10**5),
    ):
        for rows in (1000, large):
            yield (
                "analyze",
                f"`{make.__name__}`, {rows:,} rows",
                [make.__name__, make(home / "in.csv", rows)],
                {},
            )
    for size, calls in (("tiny", "a tiny run"), ("full", "the hosted default")):
        yield "audit", calls, [], model | {"size": size, "out": size}
        yield "report", calls, [size], {}
    for rows in (20, 2000):
        data = pairwise(home / "pairs.csv", rows)
        yield "judge", f"{rows:,} pairs", [data], model
        yield "compare", f"{rows:,} pairs", [], {"model": ["m", "n"], "base_url": url, "data": data}
        for night in ("the baseline", "a later night"):
            yield (
                "nightly",
                f"{rows:,} pairs, {night}",
                [],
                model | {"data": data, "history": f"h{rows}"},
            )
    yield "ask", "one question", ["What is 3 + 4?"], model
    yield "probe", "one server", [], model
    yield "schedule", "a cron line", ["cron"], model
    yield "init", "one file", [], model


def both_ways(command: str, arguments: list[str], given: dict, home: Path) -> tuple[Spent, Spent]:
    """Each has a working folder of its own, which holds its runs and its history."""
    options = declared(COMMANDS[command])
    words = [word for name, value in given.items() for word in flags(name, value, options[name])]
    function = "judge_file" if command == "judge" else command
    code = f"import voirdire; voirdire.{function}(*{arguments!r}, **{given!r})"
    ways = {"command": ["-m", "voirdire", command, *arguments, *words], "python": ["-c", code]}
    for way in ways:
        (home / way).mkdir(exist_ok=True)
    return tuple(timed([sys.executable, *run], home / way, (0, 4)) for way, run in ways.items())


if __name__ == "__main__":
    print("| Command | Input | Seconds | From Python | Peak memory |\n" + "|---" * 5 + "|")
    with serving(0) as url, TemporaryDirectory() as name:
        for command, label, arguments, given in jobs(Path(name), url):
            if command in (sys.argv[1:] or [command]):
                spent, python = both_ways(command, arguments, given, Path(name))
                cells = f"{spent.wall:.1f} | {python.wall:.1f} | {spent.megabytes:.0f} MB"
                print(f"| `{command}` | {label} | {cells} |", flush=True)
