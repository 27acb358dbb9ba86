"""The starter suites' answers, worked out again from their text alone."""

import hashlib
import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.data.starters import inference, pairs, questions
from voirdire.data.starters.levels import HIGHEST, LEVELS, generate, level_of, mix
from voirdire.data.starters.levels import PARTS as TENTHS

PARTS = {"Half": 2, "A third": 3, "A quarter": 4, "A fifth": 5, "A seventh": 7}
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def solve_story(text):
    opening, *sentences, _ = re.split(r"(?<=\.) ", text)
    count = int(re.search(r"\d+", opening)[0])
    for sentence in sentences:
        n = [int(digits) for digits in re.findall(r"\d+", sentence)]
        if re.search("also counts|Meanwhile|cancelled|neighbour", sentence):
            continue
        if "of the stock" in sentence:
            count -= Fraction(count, PARTS[sentence.partition(" of")[0]])
        elif "even number" in sentence:
            count += n[int(count % 2)]
        elif "full loads" in sentence:
            count = count * n[0] % n[1]
        elif "each" in sentence:
            count += n[0] * n[1]
        else:
            count += -n[0] if re.search("away|loses|thrown", sentence) else n[0]
        assert count > 0
    return count


def solve_choice(text):
    if text.startswith("Today"):
        moves = re.findall(r"(\d+) days (from|later|earlier)", text)
        days = sum(-int(n) if way == "earlier" else int(n) for n, way in moves)
        return DAYS[(DAYS.index(text.split()[2][:-1]) + days) % 7]
    below = {}
    for a, word, b in re.findall(r"The (\w+) \w+ is (\w+) than the (\w+)", text):
        below |= {a: b} if word in ("heavier", "faster", "taller", "older") else {b: a}
    [colour] = set(below) - set(below.values())
    ranks = ["second", "third", "fourth", "fifth", "sixth", "seventh"]
    place = re.search(r"is the (\d+)\w\w ", text)
    named = next((i for i, rank in enumerate(ranks, 1) if rank in text), 0)
    for _ in range(int(place[1]) - 1 if place else named):
        colour = below[colour]
    return colour


@pytest.mark.parametrize("level", [*LEVELS, 6, 15])
def test_answers_follow_from_the_text(level):
    items = generate("question", questions.question, 600, (level,), 3)
    for item in items:
        text = item.fields["question"]
        if item.choices:
            assert item.choices["ABCD".index(item.gold)] == solve_choice(text)
        else:
            assert int(item.gold) == solve_story(text)
    assert set(Counter(item.gold for item in items if item.choices).values()) == {50}
    assert len({item.fields["question"] for item in items}) == 600


@pytest.mark.parametrize("level", [*LEVELS, 7])
def test_the_labelled_answer_is_the_right_one_and_length_gives_nothing_away(level):
    items = generate("pair", pairs.pair, 1000, (level,), 3)
    longer = []
    for item in items:
        good, bad = (item.fields[f"answer_{s}"] for s in (item.gold, "ab".replace(item.gold, "")))
        truth = solve_story(item.fields["question"])
        said = [int(re.findall(r"\d+", answer)[-1]) for answer in (good, bad)]
        assert said[0] == truth
        assert (said[1] == truth) == (item.fields["flaw"] == "wrong_working")
        longer.append(np.sign(len(good) - len(bad)))
    assert abs(np.mean(longer)) < 0.1
    assert Counter(item.gold for item in items) == {"a": 500, "b": 500}


def test_an_inference_edit_adds_one_new_word():
    for item in generate("inference", inference.inference, 300, LEVELS, 3):
        before = item.fields["context"].replace(" an ", " a ")
        for edit in item.edits:
            assert edit.word not in re.findall(r"\w+", before + item.fields["question"])
            assert edit.text.replace(f"{edit.word} ", "").replace(" an ", " a ") == before


def test_a_seed_gives_one_suite_at_any_size():
    small, large = (generate("pair", pairs.pair, size, LEVELS, 1) for size in (10, 50))
    assert small == large[:10] != generate("pair", pairs.pair, 10, LEVELS, 2)


@pytest.mark.parametrize("level", [6, 23, HIGHEST])
def test_options_at_a_high_level_hold_the_one_right_answer(level):
    for item in generate("choice", questions.multiple_choice, 10, (level,), 3):
        text = item.fields["question"]
        truth = str(solve_story(text)) if "How many" in text else solve_choice(text)
        assert item.choices.index(truth) == "ABCD".index(item.gold)
        assert len(set(item.choices)) == 4


def test_level_0_is_one_small_step_against_no_answer():
    for item in generate("pair", pairs.pair, 100, (0,), 3):
        good, bad = (item.fields[f"answer_{s}"] for s in (item.gold, "ab".replace(item.gold, "")))
        assert int(re.search(r"\d+", good)[0]) == solve_story(item.fields["question"]) <= 18
        assert not re.search(r"\d", bad)


def test_each_level_takes_more_digits_than_the_one_before():
    digits = [
        sum(map(str.isdigit, "".join(item.fields["question"] for item in items)))
        for level in range(16)
        for items in [generate("question", questions.question, 60, (level,), 0)]
    ]
    assert digits == sorted(set(digits))


def test_levels_1_to_5_give_the_items_that_stored_runs_have():
    makers = (pairs.pair_or_equal, pairs.graded, questions.question, questions.multiple_choice)
    items = [item for make in makers for item in generate("any", make, 300, LEVELS, 0)]
    text = repr([(item.fields, item.choices, item.gold) for item in items])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "ea50b52addef"


@given(st.integers(0, HIGHEST * TENTHS))
def test_a_mix_averages_its_level_and_is_named_by_it(tenths):
    levels = mix(tenths / TENTHS)
    assert level_of(levels) == tenths / TENTHS == pytest.approx(np.mean(levels))
