"""How truly and how fast replies are read, on public replies that their authors marked.

python -m benchmarks.reading DATA_FOLDER [--speed] [--grader MODEL] [--sample 200]
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import voirdire
from benchmarks.published import analyze
from voirdire.reading.answers import kind_of

SYSTEMS = {"fid": "FiD", "gpt35": "GPT-3.5", "chatgpt": "ChatGPT", "gpt4": "GPT-4"}


def trivia(data: Path) -> list[dict[str, Any]]:
    """A row for each answer of each system, with what people made of it."""
    questions = json.loads((data / "evouna" / "TQ.json").read_text("utf-8"))
    return [
        {
            "id": f"{system} {number}",
            "question": row["question"],
            "answer": [one.strip() for one in row["golden_answer"].split("/") if one.strip()],
            "response": str(row[f"answer_{system}"] or "").strip(),
            "people": bool(row[f"judge_{system}"]),
            "system": system,
            "half": number % 2,
        }
        for number, row in enumerate(row for row in questions if not row["improper"])
        for system in SYSTEMS
    ]


def by_rule(row: dict[str, Any]) -> tuple[bool, bool]:
    """Whether it is right, and whether that is sure. An unread reply earns nothing."""
    kind = kind_of(row["answer"], question=row["question"])
    answer = kind.read(row["response"])
    return kind.match(answer) if answer else (False, True)


def agreement_with_people(data: Path) -> bool:
    rows = trivia(data)
    marks = list(map(by_rule, rows))
    counts: Counter[tuple[object, bool]] = Counter()
    for row, (right, sure) in zip(rows, marks, strict=True):
        for part in ("all", row["half"], "sure" if sure else "unsure"):
            counts[part, right == row["people"]] += 1

    def share(part: object) -> float:
        return counts[part, True] / (counts[part, True] + counts[part, False])

    unsure = sum(not sure for _, sure in marks) / len(rows)
    print(
        f"EVOUNA: {share('all'):.1%} agree with people ({share(0):.1%} on the even questions, "
        f"{share(1):.1%} on the odd); {share('sure'):.1%} where sure, and {share('unsure'):.1%} on "
        f"the unsure {unsure:.1%}"
    )
    gaps = []
    for system, name in SYSTEMS.items():
        own = [row for row in rows if row["system"] == system]
        ours = 100 * analyze("cisc", own)["metrics"]["accuracy_single"]["value"]
        people = 100 * sum(row["people"] for row in own) / len(own)
        print(f"  {name}: {ours:.1f}, people {people:.1f}")
        gaps.append(abs(ours - people))
    return share("all") >= 0.96 and max(gaps) <= 3


def crux(data: Path) -> bool:
    found = analyze("cisc", next((data / "crux").glob("*.jsonl")))
    ours = 100 * found["metrics"]["accuracy_single"]["value"]
    print(f"CRUXEval: {ours:.1f}, published 87.0")
    return abs(ours - 87) <= 1.5


def gaokao(data: Path) -> bool:
    """The published count takes the last letter of a reply that picks several. We take none."""
    file = data / "gaokao" / "history.jsonl"
    right = round(287 * analyze("cisc", file)["metrics"]["accuracy_single"]["value"])
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    picks = [(re.findall("[A-D]", row["response"].rpartition("【答案】")[2]), row) for row in rows]
    lucky = sum(len(letters) > 1 and letters[-1] == row["answer"] for letters, row in picks)
    print(
        f"GAOKAO: {right} of 287, and {lucky} that pick several and end on the gold; published 217"
    )
    return right + lucky == 217


def speed(data: Path) -> None:
    draw, rows = random.Random(0), trivia(data)
    runs = sorted((data / "cot_uq_gsm8k").glob("run_?.jsonl"))
    worked = [json.loads(line) for run in runs for line in run.read_text("utf-8").splitlines()]
    numeric = [
        {"id": n // 40, "answer": n // 40, "response": f"Step {n}.\n{row['llm response']}"}
        for n, row in enumerate(draw.choices(worked, k=40_000))
    ]
    # Every question differs, so that no reading is reused.
    free = [
        {
            "question": f"{n}. {row['question']}",
            "answer": row["answer"],
            "response": row["response"],
        }
        for n, row in enumerate(draw.choices(rows, k=100_000))
    ]
    for audit, some in (("cisc", numeric), ("calibration", free), ("cisc", free)):
        with TemporaryDirectory() as folder:
            file = Path(folder, "rows.jsonl")
            lines = (json.dumps(row | {"confidence": round(draw.random(), 2)}) for row in some)
            file.write_text("\n".join(lines))
            command = [sys.executable, "-m", "voirdire", "analyze", audit, str(file)]
            before = os.times()
            subprocess.run([*command, "--out", f"{folder}/run"], check=True, capture_output=True)
            after = os.times()
        seconds = sum(after[2:4]) - sum(before[2:4])
        print(f"{audit}, {len(some):,} rows: {seconds:.1f} s of CPU for the whole command")


def with_a_grader(data: Path, grader: str, sample: int) -> None:
    """A loopback server plays the recorded answers back, and a real model grades them."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
    from fake_server import FakeServer

    unsure = [row for row in trivia(data) if not by_rule(row)[1]]
    distinct = list(
        {row["question"]: row for row in random.Random(0).sample(unsure, len(unsure))}.values()
    )
    rows = {row["question"]: row for row in distinct[:sample]}
    server = FakeServer()
    server.model = lambda call: (
        "50"
        if len(call.turns) > 1
        else next(row["response"] for asked, row in rows.items() if asked.strip() in call.prompt)
    )
    items = [{key: row[key] for key in ("id", "question", "answer")} for row in rows.values()]
    with TemporaryDirectory() as out:
        options = {"samples": 1, "confidence": "verbal_100", "grader": grader, "out": out}
        voirdire.audit("calibration", model="replay", base_url=server.url, data=items, **options)
        lines = Path(out, "unsure_answers.jsonl").read_text("utf-8").splitlines()
    server.close()
    listed = {one["id"]: one for one in map(json.loads, lines)}
    pairs = [(row, listed[row["id"]]) for row in rows.values() if row["id"] in listed]
    rule = sum(by_rule(row)[0] == row["people"] for row, _ in pairs)
    both = sum((one["counted_as"] == "right") == row["people"] for row, one in pairs)
    labelled = sum(one["labelled_by"] == "model" for _, one in pairs)
    accepted = sum(one["counted_as"] == "right" for _, one in pairs)
    print(
        f"Of {len(pairs)} unsure answers, the rule agrees with people on {rule}. {grader} labelled "
        f"{labelled}; then {both} agree, and {accepted} are accepted where people accept "
        f"{sum(row['people'] for row, _ in pairs)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--grader")
    parser.add_argument("--sample", type=int, default=200)
    given = parser.parse_args()
    if given.speed:
        speed(given.data)
    elif given.grader:
        with_a_grader(given.data, given.grader, given.sample)
    else:
        checks = (agreement_with_people, crux, gaokao)
        missed = [check.__name__ for check in checks if not check(given.data)]
        sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
