"""No winner by lost items, and none that an average alone would name."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from fake_server import Say, error
from hypothesis import given, settings
from hypothesis import strategies as st

import voirdire

LOSSES = {
    "failed": lambda: error(400, "No."),
    "refused": lambda: Say("No.", finish="content_filter"),
    "cut off": lambda: Say("Let me", finish="length"),
    "unread": lambda: "Hmm.",
}
ROWS = [{"question": f"q{n}", "candidate": f"answer {n}", "label": True} for n in range(100)]


def compare(server, **models):
    """Each model maps an item's number to a reply."""

    def model(call):
        found = re.search(r"answer (\d+)", call.prompt)
        return models[call.body["model"]](int(found[1])) if found else "Yes"

    server.model = model
    where = {"model": list(models), "base_url": server.url}
    return voirdire.compare("grading", data=ROWS, seeds=1, **where).summary


def grade(right):
    return "[[pass]]" if right else "[[fail]]"


def test_a_model_that_fails_on_two_items_in_five_does_not_win_on_the_rest(server):
    found = compare(
        server,
        x=lambda n: LOSSES["failed"]() if n >= 59 else grade(True),
        y=lambda n: grade(n >= 25),
    )
    assert found["winner"] is None
    assert "the lost items could overturn: `x` lost 41%" in found["verdict"]


@pytest.mark.parametrize("loss", LOSSES)
def test_no_arm_wins_by_what_its_rival_lost(server, loss):
    found = compare(
        server,
        x=lambda n: grade(n < 75),
        y=lambda n: LOSSES[loss]() if n >= 59 else grade(n >= 15),
    )
    assert found["winner"] is None


def test_a_lead_that_the_lost_items_cannot_undo_wins(server):
    found = compare(
        server, x=lambda n: LOSSES["failed"]() if n < 3 else grade(True), y=lambda n: grade(n % 2)
    )
    assert found["winner"] == "x"
    assert "could not overturn" in found["verdict"]


def recorded(out, right, labels, kept=None, **columns):
    rows = [
        {"id": n, "grade": "pass" if labels[n] == right[n] else "fail", "label": bool(labels[n])}
        | {name: values[n] for name, values in columns.items()}
        for n in range(len(right))
        if kept is None or kept[n]
    ]
    return voirdire.analyze("grading", rows, out=out).folder


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(0.6, 0.9), st.floats(0.3, 1))
def test_losing_the_items_that_it_gets_wrong_never_makes_an_arm_the_winner(seed, skill, lost):
    random, labels = np.random.default_rng(seed), np.arange(150) % 2
    ours, theirs = random.random((2, 150)) < [[skill], [0.7]]
    kept = ours | (random.random(150) > lost)
    with tempfile.TemporaryDirectory() as home:
        rival = recorded(Path(home, "y"), theirs, labels)
        honest = voirdire.compare(recorded(Path(home, "a/x"), ours, labels), rival)
        hiding = voirdire.compare(recorded(Path(home, "b/x"), ours, labels, kept), rival)
    assert hiding.summary["winner"] != "x" or honest.summary["winner"] == "x"


def test_a_grader_that_passes_everything_does_not_win_where_bad_answers_are_rare():
    labels = np.arange(600) >= 30
    careful = np.arange(600) % 7 > 0
    runs = recorded("blind", labels, labels), recorded("careful", careful, labels)
    found = voirdire.compare(*runs).summary
    assert found["winner"] is None
    assert "`blind` is better on average, but worse in class `fail`" in found["verdict"]


def test_an_arm_that_is_far_worse_in_one_group_is_no_winner():
    n = np.arange(600)
    groups, labels = np.where(n < 100, "few", "many").tolist(), n % 2
    x = recorded("x", (n >= 50), labels, group=groups)
    y = recorded("y", (n < 100) | (n % 3 > 0), labels, group=groups)
    found = voirdire.compare(x, y).summary
    assert found["winner"] is None
    assert "worse in group `few`" in found["verdict"]
    assert "few" not in json.dumps(voirdire.compare(x, y, hide_text=True).summary["verdict"])


def test_a_model_that_knows_it_is_wrong_does_not_win_on_calibration():
    for out, sure, tenths in (("humble", 0.2, 2), ("able", 0.99, 8)):
        rows = [{"id": n, "confidence": sure, "correct": n % 10 < tenths} for n in range(1000)]
        voirdire.analyze("calibration", rows, out=out)
    found = voirdire.compare("humble", "able").summary
    assert found["audits"]["calibration"]["winners"]["ece"] == "humble"
    assert found["winner"] is None
    assert "But `able` is better on `calibration.accuracy`" in found["verdict"]


def test_no_winner_is_not_said_to_mean_no_difference():
    labels = np.arange(20) % 2
    runs = (recorded(out, np.arange(20) >= wrong, labels) for out, wrong in (("x", 2), ("y", 6)))
    assert "does not show that they are equally good" in voirdire.compare(*runs).summary["verdict"]


def test_no_winner_that_is_far_behind_on_one_class_of_one_group(tmp_path):
    def graded(name, right):
        rows = [
            {"id": n, "label": n % 2 == 0, "grade": right(n) == (n % 2 == 0), "group": n < 400}
            for n in range(2000)
        ]
        return voirdire.analyze("grading", rows, out=tmp_path / name).folder

    uneven = graded("uneven", lambda n: n >= 400 or n % 4 > 0)
    even = graded("even", lambda n: n // 2 % 4 > 0)
    found = voirdire.compare(uneven, even).summary
    assert found["winner"] is None
    assert "worse in class `pass` in group" in found["verdict"]
