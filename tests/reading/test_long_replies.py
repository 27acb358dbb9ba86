"""A reply that repeats itself is no answer, and costs work in proportion to its length."""

import cProfile

import pytest

from voirdire.reading.answers import kind_of
from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.ratings import verbal_100
from voirdire.reading.reasoning import visible
from voirdire.reading.verdicts import read_verdict

KINDS = [kind_of([gold]) for gold in ("77", "Oslo", "[77]", "x^2")] + [kind_of(["B"], ("a", "tin"))]
PIECES = ["Answer: ", "[[A]] ", "Score: 4\n", "wait, ", "\\boxed{", '{"a": ', "<code>", "<think>"]
PIECES += [
    '"',
    "“",
    " '",
    "\n",
    " \n",
    " ",
    "1,",
    "1 or ",
    "a ",
    "(",
    "가",
    "$",
    "not ",
]


def read(reply):
    text = visible(f"x{reply}x") or ""
    for kind in KINDS:
        answer = kind.read(text)
        assert not (answer and kind.match(answer).right)
    return find_grade(text, Scale(1, 5)), read_verdict(text), verbal_100(text)


def calls(reply):
    with cProfile.Profile() as profile:
        read(reply)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("piece", PIECES)
def test_four_times_the_reply_takes_at_most_four_times_the_steps(piece):
    read(piece * 300)  # Fills the caches.
    assert calls(piece * 1200) <= 4.2 * calls(piece * 300)


@pytest.mark.parametrize("piece", ["\n", " \n", " ", '"', "1"])
def test_a_pattern_does_not_search_the_rest_again_from_each_place(piece):
    # No count sees inside a pattern, but at this length such a search would not end for minutes.
    assert read(piece * 300_000) == (None, None, None)
