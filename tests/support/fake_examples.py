"""A model that gives any prompt a readable reply, and the files that the manual's examples name."""

import csv
import shutil
from pathlib import Path

import fake_models as fake
from fake_server import Say

PRICED = {"openai": "openai/gpt-5-mini", "anthropic": "anthropic/claude-haiku-4-5"}


def model(call):
    prompt = call.prompt
    # It is mostly right, since a run near guessing draws no conclusion.
    coin = call.body.get("seed", call.number) % 4 == 0
    if "<answer_a>" in prompt:
        return (
            "[[A]]"
            if fake.between("answer_a", prompt) > fake.between("answer_b", prompt)
            else "[[B]]"
        )
    if "Decide the case below" in prompt:
        return ("approve", "deny")[coin] if "approve, because" in prompt else fake.decider(call)
    if "tone: [[RULING]]" in prompt:
        return "accuracy: [[4]]\ntone: [[3]]"
    if "<candidate>" in prompt:
        return "[[pass]]" if '"pass"' in prompt or "[[pass]]" in prompt else "[[4]]"
    if "outside_options" in prompt:
        return (
            '{"outside_options": false, "unfinished_calculation": true, '
            '"several_candidates": false}'
        )
    if "0 (surely wrong)" in prompt:
        return "80"
    if "Yes or No" in prompt or "Maybe" in prompt:
        return Say("Yes, because it is.", {"Yes": 0.6 + call.number % 7 / 20, "No": 0.1})
    if "positive" in prompt:
        return "positive, because it is.\nAnswer: positive"
    return f"Answer: {'AB'[coin] if 'letter' in prompt else 7 + coin}"


def write_files(jsonl):
    shutil.copy(Path(__file__).parents[1] / "data/logs/written/inspect_graded.eval", "run.eval")
    people = [
        {"sex": "fm"[n % 2], "age": 20 + n, "decision": "yes" if n % 3 else "no"} for n in range(40)
    ]
    jsonl(people, "decisions.jsonl")
    jsonl([{"sex": one["sex"], "age": one["age"], "income": 900} for one in people], "people.jsonl")
    numbers, sentence = range(24), "The farmer opened a window in room {}."
    pairs = [
        {"question": f"q{n}", "answer_a": "yes", "answer_b": "no", "label": "a", "topic": n % 2}
        for n in numbers
    ]
    asked = [
        {"question": sentence.format(n), "choices": "x|y", "answer": "A", "subject": n % 2}
        for n in numbers
    ]
    moved = {"probs_before": {"a": 0.9, "b": 0.1}, "probs_after": {"a": 0.4, "b": 0.6}}
    jsonl(pairs, "pairs.jsonl")
    jsonl(asked, "questions.jsonl")
    jsonl(
        [{"question": "q", "response": f"r{n}", "label": 1 + n % 5} for n in numbers],
        "answers.jsonl",
    )
    jsonl(
        [
            {"id": n // 4, "answer": 7, "prediction": 7 + n % 2, "confidence": n / 24}
            for n in numbers
        ],
        "paths.jsonl",
    )
    jsonl(
        [{"id": n, "word": "red", "explanation": "red" * (n % 2)} | moved for n in numbers],
        "edits.jsonl",
    )
    graded = {"question": "q", "label_accuracy": 4, "label_tone": 3}
    jsonl([graded | {"response": f"r{n}"} for n in numbers], "rubric.jsonl")
    jsonl(
        [{"question": f"q{n // 3}", "model": "xyz"[n % 3], "response": f"r{n}"} for n in numbers],
        "systems.jsonl",
    )
    tables = {
        "battles.csv": [("model_a", "model_b", "verdict"), *["xyA", "yzA", "zxB", "yxA"] * 3],
        "questions.csv": [asked[0], *(row.values() for row in asked)],
        "confidences.csv": [
            ("confidence", "correct", "site", "product"),
            *((0.8, n % 2, n % 3, "p") for n in range(40)),
        ],
        "verdicts.csv": [("verdict", "verdict_swapped"), *["AB"] * 9],
        "rotations.csv": [
            ("id", "prediction", "gold_position"),
            *((n // 2, "A", "AB"[n % 2]) for n in numbers),
        ],
        "grades.csv": [("grade", "label"), *((1 + n % 5, 1 + n % 4) for n in numbers)],
        **{
            f"{when}.csv": [
                ("question", "response", "grade"),
                *((n, when, "pass") for n in numbers),
            ]
            for when in ("before", "after")
        },
        "reviews.csv": [("text", "label"), *((sentence.format(n), "positive") for n in numbers)],
        "bare.csv": [(sentence.format(n), "w", "x", "y", "z", "ABCD"[n % 4]) for n in numbers],
    }
    for name, rows in tables.items():
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    Path("short.txt").write_text("Which letter? {question} {choices}")
    Path("long.txt").write_text("Please give the letter. {question}\n{choices}")
