"""Answers are read whole, as the kind that the gold has, or left unread."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.reading import expressions
from voirdire.reading.answers import kind_of
from voirdire.reading.reasoning import visible
from voirdire.types import CODES

LINES = Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()
CASES = [case for case in map(json.loads, LINES) if case["reads"] == "answer"]
METALS = ("copper", "zinc", "iron", "tin")
INTENTS = ("card_arrival", "card_linking", "top_up", "top_up_failed", "not_spam", "spam")
LOANS = ("승인", "거절")


def marked(gold, reply, choices=(), question="", field=None):
    accepted = [CODES[choices.index(gold)]] if gold in choices else gold
    kind = kind_of([accepted] if isinstance(accepted, str) else accepted, choices, question)
    answer = kind.read(visible(reply) or "", field)
    return "unread" if answer is None else "right" if kind.match(answer).right else "wrong"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["reply"][:40])
def test_replies_that_were_misread(case):
    assert marked(case["gold"], case["reply"], case.get("choices", ())) in case["expect"]


@pytest.mark.parametrize(
    ("gold", "reply", "outcome"),
    [
        ("3 hours", "Answer: 180 minutes", "right"),
        ("10 mg", "Answer: 0.01 g", "right"),
        ("10 mg", "The usual dose is 10 milligrams.", "right"),
        ("10 mg", "Answer: 10", "right"),
        ("5 mg/kg", "Answer: 5 mg/l", "wrong"),
        ("20 cm²", "Answer: 20 cm", "wrong"),
        ("20 cm²", "Answer: 20 square centimeters", "right"),
        ("$5", "Answer: €5", "wrong"),
        ("100 °C", "Answer: 100 °F", "wrong"),
        ("12 monkeys", "Answer: 12 angry men", "wrong"),
        ("18 apples", "Answer: 18", "right"),
        ("0.45", "Answer: 45%", "right"),
        ("35000", "정답: 3만 5천 원", "right"),
        ("125000000", "정답: 1억 2천5백만", "right"),
        ("1250.5", "Die Antwort ist 1.250,5.", "right"),
        ("21", "Answer: twenty-one", "right"),
        ("5", "The answer is 5!", "right"),
        ("120", r"\boxed{5!}", "right"),
        ("42", "Answer: [42]", "right"),
        ("42", '{"answer": [42]}', "wrong"),
        ("3", "Answer: x = 3", "right"),
        ("3", "Answer: x = ±3", "wrong"),
        ("3", "Answer: x = 3 or x = -3", "wrong unread"),
        ("2", "Answer: 2π", "wrong"),
        ("2", "Answer: 2x + 1", "wrong"),
        ("2", "Answer: 2^5", "wrong"),
        ("8", "Answer: log(8)", "wrong"),
        ("4", r"\boxed{\sqrt{16}}", "right"),
        ("-0.5", r"The answer is \(-\dfrac{1}{2}\).", "right"),
        ("7", "Answer: 7, 8", "wrong unread"),
        ("7", "Answer: more than 7", "wrong unread"),
        (r"2\sqrt{2}", "Answer: √8", "right"),
        (r"x^2+2x+1", "Answer: (x+1)**2", "right"),
        (r"y=2x+1", r"\boxed{2y=4x+2}", "right"),
        (r"(3,\frac{\pi}{2})", r"\boxed{\left( 3, \pi/2 \right)}", "right"),
        ("(1, 2)", "Answer: (2, 1)", "wrong"),
        ("(1, 2)", r"\boxed{\left(1,2\right)}", "right"),
        ("{'a': 1, 'b': None}", '{"b": null, "a": 1}', "right"),
        ("{'a': 1}", '{"reasoning": "…", "answer": {"a": 1}}', "right"),
        ("['a']", '{"answer": ["a"]}', "right"),
        ("[1, 2]", "So the function returns `[1, 2]`.", "right"),
        ("'a '", '{"answer": "a"}', "wrong"),
        ("True", '{"answer": true}', "right"),
        ("4 july", "Answer: July 4th", "right"),
        ("Henry VIII", "Answer: Henry VII", "wrong"),
        ("York", "Answer: New York", "wrong"),
        ("John Smith", "It was John Adams.", "wrong"),
        ("Austria", "Answer: Australia", "wrong"),
        ("not guilty", "Answer: guilty", "wrong"),
        ("guilty", "Answer: not guilty", "wrong"),
        ("Oslo", "Oslo, Bergen, Stockholm, Copenhagen", "wrong"),
        ("Oslo", '{"answer": ["Oslo", "Bergen"]}', "wrong"),
        ("Oslo", "Bergen. Oslo is larger, though.", "wrong"),
        ("Oslo", "It is Oslo, not Bergen.", "right"),
        ("Oslo", "I don't know. Perhaps Oslo.", "unread"),
        ("Dvořák", "Antonin Dvorak wrote it.", "right"),
        ("서울", "대한민국의 수도는 서울입니다.", "right"),
        ("서울", "서울이 아니라 부산입니다.", "wrong"),
        ("서울", "정답: 서울대학교", "wrong"),
        ("北京", "中国的首都是北京。", "right"),
        ("card_arrival", "Answer: card_arrival_delay", "wrong"),
        ("14", "Answer: 12\nAnswer: 14", "unread"),
        ("14", "Answer: 12\nFinal answer: 14", "right"),
        ("14", "Answer: Let's think step by step.\n6 + 8 = 14. The answer is 14.", "right"),
        ("12", "Answer: 12. No wait, that is wrong.", "unread"),
        ("14", "<answer>14</answer>\n<reasoning>Maybe the answer is 12.</reasoning>", "right"),
        (
            "14",
            '```json\n{"reasoning": "\\(6+8\\), so the answer is 12?", "answer": 14}\n```',
            "right",
        ),
        ("14", '{"answer": null, "reason": "14 is a guess"}', "unread"),
        ("14", '{"low": 14, "high": 20}', "unread"),
        ("14", 'Sure: {"result": {"answer": "14"}}', "right"),
    ],
)
def test_free_answers(gold, reply, outcome):
    assert marked(gold, reply) in outcome.split()


@pytest.mark.parametrize(
    ("choices", "reply", "label"),
    [
        (INTENTS, "Answer: Top-up failed.", "top_up_failed"),
        (INTENTS, "The customer's intent is `card_linking`.", "card_linking"),
        (INTENTS, "This is not spam.", "not_spam"),
        (INTENTS, "Answer: card arrival delay", None),
        (INTENTS, "Answer: card_arrival, card_linking", None),
        (INTENTS, "Answer: card_arrival or card_linking", None),
        (INTENTS, "top_up, because it is not about spam", "top_up"),
        (LOANS, "대출을 거절합니다.", "거절"),
        (LOANS, "최종 결정: **승인**", "승인"),
        (LOANS, "승인하지 않습니다.", None),
        (LOANS, "정답: 미승인", None),
        (LOANS, "정답: 조건부 승인", None),
        (("approve", "deny"), "I would not approve this loan.", None),
        (("approve", "deny"), "Decision: Deny\nReason: we approve only above 700.", "deny"),
        (("approve", "deny"), "Decision: Approve the loan.", "approve"),
        (METALS, "【答案】B、D <eoa>", None),
        (METALS, "因此，选项C是正确的。", "iron"),
        (METALS, "정답은 B가 아닙니다.", None),
        (METALS, "Answer: B and D", None),
        (METALS, "La réponse est C.", "iron"),
    ],
)
def test_labels(choices, reply, label):
    answer = kind_of((), choices).read(reply)
    assert (answer and choices[CODES.index(answer)]) == label


def test_a_named_field_is_the_only_place_that_is_read():
    reply = '{"answer": "Lyon", "meta": {"cities": ["Nice", "Metz"]}}'
    assert marked("Metz", reply, field="meta.cities.1") == "right"
    assert marked("Lyon", reply, field="city") == "unread"


def test_paraphrases_share_a_class_and_other_answers_do_not():
    answers = ["William Shakespeare", "It was Shakespeare", "shakespeare", "Marlowe", "not Marlowe"]
    assert list(kind_of(()).classes(answers).values()) == [0, 0, 0, 1, 2]
    places = ["York", "New York", "Apollo 11", "Apollo 13", "Apollo"]
    assert len(set(kind_of(()).classes(places).values())) == 5


@pytest.mark.parametrize(
    "answers",
    [
        ["Vitamin A", "Vitamin D", "Vitamin K"],
        ["B+", "B-", "B"],
        ["2024-03-05", "2024-05-03"],
        ["3-1", "1-3"],
        ["7", "∞", "9"],
        ["Oslo", "Oslo is wrong. It is Bergen."],
    ],
)
def test_answers_that_differ_in_a_sign_a_letter_or_their_order_never_vote_together(answers):
    kind = kind_of(())
    assert len(set(kind.classes(map(kind.read, answers)).values())) == len(answers)


def test_a_short_answer_does_not_join_two_longer_ones():
    found = kind_of(()).classes(["John", "John Smith", "John Adams"])
    assert found["John Smith"] != found["John Adams"]


def test_a_label_may_end_in_a_question_mark():
    labels = ("reverted_payment?", "refund")
    assert marked(labels[0], "The intent is **reverted payment?**.", labels) == "right"


def test_a_comparison_that_never_ends_is_given_up_off_the_main_thread_too(monkeypatch):
    monkeypatch.setattr(expressions, "SECONDS", 0.5)
    monkeypatch.setattr(expressions, "_SOLVER", solver := expressions._Solver())
    kind = kind_of([r"2\sqrt{2}"])
    with ThreadPoolExecutor() as pool:
        found = pool.map(kind.match, ["9^{9^{9^{9^9}}}", r"\sqrt8"], timeout=120)
        assert [match.right for match in found] == [False, True]
    solver.stop()


STATED = [
    (["14"], (), "14", "12"),
    (["14 kg"], (), "14 kg", "12 kg"),
    (["C"], METALS, "C", "B"),
    (["A"], INTENTS, "card_arrival", "top_up"),
    (["Oslo"], (), "Oslo", "Bergen"),
    (["[1, 2]"], (), "[1, 2]", "[2, 1]"),
    (["yes"], (), "yes", "no"),
]
FORMS = ["Answer: {}", "The answer is {}.", "\\boxed{{{}}}", '{{"answer": "{}"}}', "**Answer:** {}"]
# After a statement in prose, these are a clear last word.
LAST_WORDS = [
    "So the answer is {}.",
    "Answer: {}",
    "\\boxed{{{}}}",
    "Label: {}",
    'For example, {{"answer": "{}"}}',
]
ADDED = [
    "{}",
    "Some would say {}.",
    "A tempting answer is {}.",
    "The answer is {}.",
    "So the answer is {}.",
    "Answer: {}",
    "Wrong answer: {}",
    "Confidence in answer: {}",
    "If it were raining, the answer would be {}.",
    "Question: And the next one?\nFinal answer: {}",
    "> Answer: {}",
    "**{}**",
    "\\boxed{{{}}}",
    'For example, {{"answer": "{}"}}',
    "Label: {}",
]


@pytest.mark.parametrize("stated", STATED)
@pytest.mark.parametrize("form", FORMS)
def test_text_added_after_an_answer_never_turns_it_into_another(stated, form):
    accepted, choices, own, other = stated
    kind = kind_of(accepted, choices)
    answer = kind.read(form.format(own))
    assert answer is not None
    later = [text for text in ADDED if form != "The answer is {}." or text not in LAST_WORDS]
    for added in product(later, ["", *later]):
        reply = "\n\n".join([form.format(own), *(text.format(other) for text in added)])
        assert kind.read(reply.strip()) in (None, answer), reply


@given(
    st.sampled_from(STATED),
    st.sampled_from(FORMS),
    st.lists(st.sampled_from(ADDED + FORMS), max_size=3),
    st.sampled_from(
        [
            "<think>{0}</think>{1}",
            "{0}</think>\n{1}",
            "<seed:think>{0}</seed:think>{1}",
            "analysisWell. {0}assistantfinal{1}",
            "{1}\n<reasoning>{0}</reasoning>",
        ]
    ),
)
def test_reasoning_never_changes_the_answer(stated, form, thoughts, frame):
    accepted, choices, own, other = stated
    kind = kind_of(accepted, choices)
    reply = frame.format("\n".join(text.format(other) for text in thoughts), form.format(own))
    assert kind.read(visible(reply)) == kind.read(form.format(own))
