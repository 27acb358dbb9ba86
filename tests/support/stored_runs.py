"""The data, model and options behind the folders in `tests/released`."""

import json
import random

from fake_models import between
from fake_server import Say

# Stands in the stored folders for the fake server's address, which differs on every start.
ADDRESS = "http://127.0.0.1:1/v1"

PAIRS = [
    {"id": f"p{n}", "question": f"q{n}", f"answer_{good}": "good", f"answer_{bad}": "bad"}
    | {"label": good, "group": "xy"[n % 2]}
    for n, (good, bad) in enumerate(["ab", "ab", "ba"] * 24)
]
ANSWERS = [
    {"question": f"q{n}", "candidate": "good" if n % 3 else "bad", "label": bool(n % 3)}
    for n in range(24)
]
SUMS = [{"question": f"What is {n} + 0?", "answer": n} for n in range(60)]
FORECASTS = [{"confidence": n % 10 / 10, "correct": n % 7 < n % 10} for n in range(200)]

# By folder: the audits, and their options. With no data, a starter suite is used.
RUNS = {
    "pairwise": (["pairwise"], {"data": PAIRS[:12]}),
    "grading": (["grading"], {"data": ANSWERS}),
    "confidence": (["cisc", "calibration"], {"data": SUMS, "samples": 4}),
    "starters": ([], {"limit": 6, "samples": 2}),
    "grading_starter": (["grading"], {"limit": 6}),
    "patterns": (["patterns"], {"data": "confidence/paths.jsonl", "limit": 6}),
}
INTERRUPTED = {
    "interrupted": (["pairwise"], {"data": PAIRS[:12]}),
    "interrupted_starter": (["options"], {"limit": 12}),
}
COMPARED = {"model": ["m", "poor"], "data": PAIRS[:20], "seeds": 2}


def model(call):
    """`poor` is right half the time, `flawless` always, and any other mostly."""
    draw = random.Random(f"{call.body.get('seed')} {call.prompt}")
    right = draw.random() < {"poor": 0.5, "flawless": 1}.get(call.body["model"], 0.8)
    asked = call.turns[0]
    if "several_candidates" in asked:
        flaws = ("outside_options", "unfinished_calculation", "several_candidates")
        return json.dumps({flaw: draw.random() < 0.3 for flaw in flaws})
    if "<answer_a>" in asked:
        letter = "A" if right == ("good" in between("answer_a", asked)) else "B"
        return f'{{"verdict": "{letter}"}}' if "JSON" in asked else f"[[{letter}]]"
    if "[[pass]]" in asked:
        return "[[pass]]" if right == ("\ngood" in asked) else "[[fail]]"
    if len(call.turns) > 1:
        sure = draw.uniform(0.6, 0.99) if "Surely" in call.turns[1] else draw.uniform(0.1, 0.8)
        return Say("Yes" if sure > 0.5 else "No", {"Yes": sure, "No": 1 - sure})
    if " + 0?" in asked:
        number = int(asked.partition("What is ")[2].split()[0])
        return f"Surely.\nAnswer: {number}" if right else f"Perhaps.\nAnswer: {number + 1}"
    if "Statement:" in asked:
        yes = draw.uniform(0.1, 0.9)
        first = {"Yes": yes, "No": 0.98 - yes, "Maybe": 0.02}
        return Say(f"{'Yes' if yes > 0.5 else 'No'}, because that is how it reads.", first)
    if "letter of the right option" in asked:
        return draw.choice("ABCD")
    return "Answer: A" if "\nA. " in asked else "Answer: 3"
