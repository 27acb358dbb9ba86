import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.reading.criteria import Criterion
from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.rulings import read_ruling
from voirdire.reading.verdicts import compile_pattern, read_verdict
from voirdire.types import Reply, Token

NAMES = ("accuracy", "tone")
SCALE = Scale(1, 5)


def grades(text, scale=SCALE, names=NAMES, field=None, pattern=None):
    found = (find_grade(text, scale, pattern, Criterion(name, names, field)) for name in names)
    return tuple(one and scale.low + one.step for one in found)


@pytest.mark.parametrize(
    "text",
    [
        '{"accuracy": 4, "tone": 2}',
        '```json\n{"Accuracy": "4", "Tone": "2/5", "overall": 3}\n```',
        '{"scores": {"accuracy": 4, "tone": 2}, "reasons": {"accuracy": "3 of 4", "tone": "1"}}',
        '{"accuracy": {"reason": "has 1 slip", "score": 4}, "tone": {"value": 2}}',
        '{"accuracy": "Mostly right.", "accuracy_score": 4, "tone": "Rude.", "tone_score": 2}',
        '{"criteria": [{"name": "tone", "score": 2}, {"name": "accuracy", "score": 4}]}',
        '[{"criterion": "accuracy", "grade": 4}, {"criterion": "tone", "grade": 2}]',
        '{"weights": {"accuracy": 1, "tone": 1}, "accuracy": 4, "tone": 2}',
        "accuracy: 4\ntone: 2",
        "accuracy: [[4]]\nfluency: [[5]]\ntone: [[2]]\noverall: [[3]]",
        "accuracy: 4\ntone: 2\n\nRating: [[3]]",
        "Accuracy: 4, Tone: 2, Overall: 3",
        "It is right but rude. accuracy=4; tone=2",
        "- **Accuracy:** 4/5 - one slip\n- **Tone**: 2 (rude)",
        "1. Accuracy (1-5): 4\n2. Tone (1-5): 2",
        "Accuracy score: 4\nTone score: 2",
        "Accuracy: it is mostly right.\nTone: it is rude.\n\naccuracy: [[4]]\ntone: [[2]]",
        "### Accuracy\nOne slip.\nScore: 4\n\n### Tone\nRude.\nScore: 2\n\n### Overall\nScore: 3",
        "Accuracy:\n4\nTone:\n2",
        "Accuracy: 2 slips, both small. Score: 4\nTone: rude. Score: 2",
        "| Criterion | Score | Why |\n|---|---|---|\n| Accuracy | 4 | fine |\n| Tone | 2 | rude |",
        "<accuracy>4</accuracy>\n<tone>2</tone>",
        "The answer says:\n> accuracy: 5\n\naccuracy: 4\ntone: 2",
    ],
)
def test_each_criterion_gets_its_own_grade(text):
    assert grades(text) == (4, 2)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Score: 4", (None, None)),
        ('{"grade": 4}', (None, None)),
        ("accuracy: 4", (4, None)),
        ("accuracy: 4\ntone: friendly enough\n\nScore: 5", (4, None)),
        ("accuracy: good\nfluency: [[2]]\ntone: 3", (None, 3)),
        ("accuracy: 4\ntone: fine. Overall: 5", (4, None)),
        ("accuracy: 7\ntone: 2", (None, 2)),
        ("accuracy: 4/10\ntone: 2", (None, 2)),
        ("accuracy (1-10): 4\ntone: 2", (None, 2)),
        ("accuracy: 3-4\ntone: 2", (None, 2)),
        ("accuracy: 3 of the claims are wrong\ntone: 2", (None, 2)),
        ("accuracy: 5\naccuracy: 1\ntone: 2", (None, 2)),
        ("factual accuracy: 4\ntone: 2", (None, 2)),
        ("| accuracy | 2 | 4 |\n| tone | 2 |", (None, 2)),
        ("| accuracy | tone |\n|---|---|\n| 4 | 2 |", (None, None)),
        ('{"accuracy": null, "tone": 2, "score": 4}', (None, 2)),
        ('{"accuracy": {"tone": 5}, "tone": 2}', (None, 2)),
    ],
)
def test_what_is_not_plainly_a_criterions_grade_is_unread(text, found):
    assert grades(text) == found


def test_names_may_have_several_words_and_hold_one_another():
    names = ("accuracy", "factual accuracy", "친절함")
    assert grades("Factual_Accuracy: 1\naccuracy: 5\n친절함: 3", names=names) == (5, 1, 3)
    assert grades('{"factualAccuracy": 1, "accuracy": 5, "친절함": 3}', names=names) == (5, 1, 3)


def test_pass_and_fail_are_read_in_any_words():
    assert grades("accuracy: Yes\ntone: FAIL - rude", Scale()) == (1, 0)
    assert grades('{"accuracy": true, "tone": {"passed": false}}', Scale()) == (1, 0)
    assert grades("accuracy: No errors found\ntone: pass", Scale()) == (None, 1)


def test_a_field_or_a_pattern_says_where_to_look():
    text = '{"draft": {"accuracy": 1, "tone": 1}, "final": {"accuracy": [4], "tone": [2]}}'
    assert grades(text, field="final.*.0") == (4, 2)
    assert grades(text, field="draft") == (1, 1)
    stars = compile_pattern(r"(\d) stars")
    assert grades("accuracy: worth 4 stars\ntone: just 2 stars", pattern=stars) == (4, 2)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("accuracy: [[A]]\ntone: [[C]]", ("first", "tie")),
        ("Accuracy: Answer B\nTone: tie\nOverall: A", ("second", "tie")),
        ('{"accuracy": {"winner": "B"}, "tone": "A"}', ("second", "first")),
        ("accuracy: [[7, 9]]\ntone: 2, 1", ("second", "first")),
        ('{"accuracy": {"a": 2, "b": 2}, "tone": {"A": 5, "B": 2}}', ("tie", "first")),
        (
            '{"answer_a": {"accuracy": 2, "tone": 1}, "answer_b": {"accuracy": 2, "tone": 4}}',
            ("tie", "second"),
        ),
        ("Answer A\naccuracy: 2\ntone: 1\nAnswer B\naccuracy: 2\ntone: 1", (None, None)),
        ("accuracy: A (4), B (5)\ntone: a bit rude", (None, None)),
        ("Both are fine. [[A]]", (None, None)),
    ],
)
def test_each_criterion_gets_its_own_verdict(text, found):
    places = (Criterion(name, NAMES, pairs=True) for name in NAMES)
    assert tuple(read_verdict(text, None, place) for place in places) == found


def test_confidence_is_the_criterions_own():
    text = '{"accuracy": {"grade": "pass", "confidence": 70}, "tone": "pass", "confidence": 99}'
    accuracy, tone = (
        read_ruling(Reply(text), text, Scale(), None, Criterion(n, NAMES)) for n in NAMES
    )
    assert accuracy.shares == pytest.approx([0.3, 0.7])
    assert tone.shares is None


def test_logprobs_are_taken_at_the_criterions_own_token():
    sure = Token("pass", -0.01, (("pass", -0.01), ("fail", -4.6)))
    unsure = Token("pass", -0.51, (("pass", -0.51), ("fail", -0.92)))
    tokens = (Token("accuracy: ", 0), sure, Token("\ntone: ", 0), unsure)
    reply = Reply("".join(token.text for token in tokens), tokens=tokens)
    found = [read_ruling(reply, reply.text, Scale(), None, Criterion(n, NAMES)) for n in NAMES]
    assert [one.shares[1] for one in found] == pytest.approx([0.99, 0.6], abs=0.01)


@given(st.permutations(["accuracy", "tone", "overall", "fluency"]), st.data())
def test_other_rulings_in_any_order_are_never_taken_for_a_criterions(order, data):
    said = {name: data.draw(st.integers(1, 5)) for name in order}
    form = data.draw(st.sampled_from(["{}: {}", "{}: [[{}]]", "- **{}**: {}/5"]))
    for text in (json.dumps(said), "\n".join(form.format(*one) for one in said.items())):
        assert grades(text) == (said["accuracy"], said["tone"])
