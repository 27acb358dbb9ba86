"""Models whose accuracy on the starter suites falls smoothly with the level."""

import random
import re
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import NormalDist
from unittest.mock import patch

from fake_models import between
from fake_server import Say

from voirdire.audits.base import setup
from voirdire.data.starters.levels import generate
from voirdire.workflows.run import levelling

ITEMS = {}


def _key(question, *texts):
    return question, *sorted(texts)


@contextmanager
def looking_on():
    """So that the models know the level and the answer of whatever item is made."""

    def noted(*arguments):
        items = generate(*arguments)
        for item in items:
            fields = item.fields
            judged = [fields[k] for k in ("answer_a", "answer_b", "candidate") if k in fields]
            ITEMS[_key(fields.get("question"), *judged, *item.choices)] = item
        return items

    with patch.object(setup, "generate", noted), patch.object(levelling, "generate", noted):
        yield


@dataclass
class Able:
    """It knows half the items at level `reach`, guesses at the others, and slips now and then."""

    reach: float
    # The spread of its curve, as a share of its reach.
    spread: float = 0.25
    slips: float = 0.02
    # From this level up, its replies are cut off, or it refuses.
    cut_off: float = float("inf")
    refuses: float = float("inf")

    def __call__(self, call):
        prompt = call.prompt
        if len(call.turns) == 3 and call.turns[1].startswith("Answer"):
            return Say("Yes", {"Yes": 0.73, "No": 0.27})
        item, right, wrong = question_in(prompt) if "<question>" not in prompt else _case(prompt)
        level = int(item.fields["level"])
        if level >= self.cut_off:
            return Say("First, the stock", finish="length")
        if level >= self.refuses:
            return "I'm sorry, but I can't help with that."
        draw = random.Random(call.body.get("seed", call.number))
        curve = NormalDist(self.reach, self.spread * (self.reach + 1))
        knows = random.Random(repr(item.fields)).random() > curve.cdf(level)
        if knows and draw.random() > self.slips:
            return right
        return draw.choice(wrong if item.gold.isdigit() else [right, *wrong])


def _case(prompt):
    question = between("question", prompt)
    if "<candidate>" in prompt:
        item = ITEMS[_key(question, between("candidate", prompt))]
        return item, f"[[{item.gold}]]", ["[[fail]]" if item.gold == "pass" else "[[pass]]"]
    answers = [between(tag, prompt) for tag in ("answer_a", "answer_b")]
    item = ITEMS[_key(question, *answers)]
    first = item.fields.get(f"answer_{item.gold}") == answers[0]
    return item, "[[A]]" if first else "[[B]]", ["[[B]]" if first else "[[A]]"]


def question_in(prompt):
    lines = [line.strip() for line in prompt.splitlines()]
    shown = [m[1] for line in lines if (m := re.fullmatch(r"\(?[A-Da-d][.)] +(.*)", line))]
    item = next(filter(None, (ITEMS.get(_key(line, *shown)) for line in lines)))
    if not shown:
        return item, f"Answer: {item.gold}", [f"Answer: {int(item.gold) + n}" for n in (1, 2, 3)]
    replies = [f"Answer: {letter}" for letter in "ABCD"]
    return item, replies.pop(shown.index(item.choices["ABCD".index(item.gold)])), replies
