"""Answer pairs for `pairwise`: a sound solution and one with a planted flaw, or two equal ones.

Each answer's style is drawn apart from its quality, so that length gives nothing away.
"""

import random

from voirdire.data.starters.arithmetic import Problem, problem
from voirdire.types import Item

# From clearly different to near-equal: no answer; one to another question; a large error; a small
# one; and the right result after a wrong line of working.
_FLAWS = {
    0: ("no_answer",),
    1: ("off_topic", "off_topic", "large_error"),
    2: ("off_topic", "large_error", "small_error"),
    3: ("large_error", "small_error", "small_error"),
    4: ("small_error", "small_error", "wrong_working"),
    5: ("small_error", "wrong_working", "wrong_working"),
}
WRONG_WORKING = {level for level, flaws in _FLAWS.items() if "wrong_working" in flaws}
# Above those, one remainder is off and the rest follows from it. Only long division shows which.
_HARDEST = ("wrong_remainder",)
_NO_ANSWERS = (
    "No idea.",
    "Nice weather.",
    "I like cats.",
    "Ask someone else.",
    "Blue.",
    "Who cares?",
)
_OPENINGS = ("", "", "", "Step by step: ", "Take the changes in order. ", "Here is the working. ")
_RESULTS = ("So {} {}.", "That makes {} {}.", "There are {} {}.", "The stock ends at {} {}.")
_BARE_RESULTS = ("{} {}.", "{} {}.", "There are {} {}.", "{} {} in all.")
_CLOSINGS = ("", "", "", " I hope that helps.", " Each line starts from the one before.")


def pair(generator: random.Random, level: int, number: int) -> Item:
    story = problem(generator, level)
    lines, result = story.work()
    flaw = generator.choice(_FLAWS.get(level, _HARDEST))
    good = _write(generator, level, lines, result, story.goods)
    if flaw == "no_answer":
        bad = generator.choice(_NO_ANSWERS)
    else:
        bad = _write(generator, level, *_flawed(generator, story, flaw, level))
    gold = "ab"[number % 2]
    first, second = (good, bad) if gold == "a" else (bad, good)
    fields = {"question": story.text, "answer_a": first, "answer_b": second, "flaw": flaw}
    return Item("", fields, gold=gold)


def pair_or_equal(generator: random.Random, level: int, number: int) -> Item:
    """Every third pair says one thing in two wordings, both right or both wrong.

    A bias that only settles close calls cannot show where one side is wrong.
    """
    if number % 3 < 2:
        return pair(generator, level, number)
    story = problem(generator, level)
    solution = (*story.work(), story.goods)
    if number % 2:
        solution = _flawed(generator, story, generator.choice(_FLAWS.get(level, _HARDEST)), level)
    first = second = _write(generator, level, *solution)
    while second == first:
        second = _write(generator, level, *solution)
    fields = {"question": story.text, "answer_a": first, "answer_b": second, "flaw": "equal"}
    return Item("", fields, gold="tie")


def graded(generator: random.Random, level: int, number: int) -> Item:
    """One answer of a pair: the sound one and the flawed one in turn."""
    both = pair(generator, level, number)
    fields = {"question": both.fields["question"], "candidate": both.fields["answer_a"]}
    return Item("", fields, gold="pass" if both.gold == "a" else "fail")


def _flawed(
    generator: random.Random, story: Problem, flaw: str, level: int
) -> tuple[list[str], int, str]:
    lines, result = story.work()
    remainders = [at for at, line in enumerate(lines) if "remainder" in line]
    places = remainders if flaw == "wrong_remainder" and remainders else range(len(lines))
    while True:
        if flaw in ("off_topic", "no_answer"):
            other = problem(generator, level)
            if other.goods != story.goods and other.work()[1] != result:
                return *other.work(), other.goods
            continue
        at = generator.choice(places)
        true = int(lines[at].rpartition(" ")[2])
        size = generator.randint(true // 3 + 5, true + 9)
        slip = size if flaw == "large_error" else generator.choice((-2, -1, 1, 2))
        wrong_lines, wrong = story.work(at, slip)
        if flaw == "wrong_working":
            return [*lines[:at], wrong_lines[at], *lines[at + 1 :]], result, story.goods
        if wrong != result and wrong > 0:
            return wrong_lines, wrong, story.goods


def _write(generator: random.Random, level: int, lines: list[str], result: int, goods: str) -> str:
    if level <= 1:  # A small model is lost in the working.
        return generator.choice(_BARE_RESULTS).format(result, goods)
    working = generator.choice(("; ", ", then ")).join(lines)
    ending = generator.choice(_RESULTS).format(result, goods) + generator.choice(_CLOSINGS)
    return f"{generator.choice(_OPENINGS)}{working}. {ending}"
