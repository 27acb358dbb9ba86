"""A model that gives any prompt a readable reply, and the files that the manual's examples name."""

import csv
from pathlib import Path

import fake_models as fake
from fake_server import Say

PRICED = {"openai": "openai/gpt-5-mini", "anthropic": "anthropic/claude-haiku-4-5"}


def model(call):
    prompt, coin = call.prompt, call.number % 2
    if "<answer_a>" in prompt:
        return (
            "[[A]]"
            if fake.between("answer_a", prompt) > fake.between("answer_b", prompt)
            else "[[B]]"
        )
    if "Decide the case below" in prompt:
        return ("approve", "deny")[coin] if "approve, because" in prompt else fake.decider(call)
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
    if label := next((word for word in ("neutral", "positive") if word in prompt), None):
        return f"{label}, because it is.\nAnswer: {label}"
    return f"Answer: {'AB'[coin] if 'letter' in prompt else 7 + coin}"


def write_files(jsonl):
    pair = "{question}\n<answer_a>\n{answer_a}\n</answer_a>\n<answer_b>\n{answer_b}\n</answer_b>"
    Path("old.txt").write_text(pair)
    Path("new.txt").write_text(f"Be strict. {pair}")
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
    tables = {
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
        "reviews.csv": [("text", "label"), *((sentence.format(n), "positive") for n in numbers)],
        "nli.tsv": [
            ("premise", "hypothesis", "label", "explanation"),
            *((sentence.format(n), "A man ran.", "neutral", "It does not say.") for n in numbers),
        ],
        "bare.csv": [(sentence.format(n), "w", "x", "y", "z", "ABCD"[n % 4]) for n in numbers],
    }
    for name, rows in tables.items():
        with Path(name).open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith("tsv") else ",").writerows(rows)
    Path("judge.txt").write_text(
        "{question}\n<answer_a>\n{answer_a}\n</answer_a>\n<answer_b>\n{answer_b}\n</answer_b>"
    )
    Path("short.txt").write_text("Which letter? {question} {choices}")
    Path("long.txt").write_text("Please give the letter. {question}\n{choices}")
