import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.reading import ratings
from voirdire.reading.answers import kind_of
from voirdire.reading.logprobs import label_probabilities, token_at
from voirdire.reading.reasoning import visible
from voirdire.reading.verdicts import compile_pattern, read_verdict
from voirdire.types import Reply, Token


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        ("Neither works for me; both have 1 error.", None),
        ("Use [[A]] or [[B]]. After checking: [[B]]", "second"),
        ("I should reply [[A]] or [[B]].", None),
        ("The second says [[A]], which I ignore. [[B]]", "second"),
        ('[[B]]. The first one even wrote "pick [[A]]".', "second"),
        ("A careful reading favours the second.", None),
        ("<think>maybe [[A]]</think>[[B]]", "second"),
        ('At first [[B]] looked good, but my verdict is "[[A]]".', "first"),
        ("Verdict: [[A]]\nI did not choose [[B]], which is vague.", "first"),
        ("I must write [[A]] if A wins, [[B]] if B wins, and [[C]] for a tie.", None),
        ("**[[C]]**", "tie"),
        ("[[A>>B]]", "first"),
        ("B", "second"),
        ("Reasons.\nVerdict: A", "first"),
    ],
)
def test_verdicts(text, slot):
    assert read_verdict(visible(text)) == slot


def test_verdict_patterns():
    assert (
        read_verdict("Output (a)? No: Output (b)", compile_pattern(r"Output \((\w)\)")) == "second"
    )
    assert read_verdict("LEFT", compile_pattern("(?P<a>LEFT)|(?P<b>RIGHT)")) == "first"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Answer: 1,000", "1000"),
        ("The answer is 1000.0.", "1000"),
        ("**Final Answer:** $1,430 a week", "1430"),
        ("Answer: −7 °C", "-7"),
        ("Answer: -$5", "-5"),
        ("Answer: 1/2", "0.5"),
        ("Answer: 2/6", "1/3"),
        (r"So $\boxed{\dfrac{1}{2}}$.", "0.5"),
        (r"\boxed{-\frac{3}{4}}", "-0.75"),
        (r"\boxed{1{,}200 \text{ cm}^2}", "1200"),
        ("Answer: 1 1/2 cups", "1.5"),
        ("Answer: 2.5 million", "2500000"),
        (r"Answer: 3 \times 10^{4}", "30000"),
        ("Answer: 45%", "45"),
        ("Answer: <2 bowls>", "2"),
        ("Answer: < 5", None),
        ("Answer: 18\n\nThis answer is based on 12 eggs a day.", "18"),
        ("Answer: 18\n\nThe answer is based on 12 eggs a day.", "18"),
        (r"\boxed{-\$5}", "-5"),
        ("Answer: negative 5", "-5"),
        ("Answer: $5k", "5000"),
        ("Answer: 260 sheep, where Seattle = 20", "260"),
        ("Answer: 1 hour 30 minutes", "1.5"),
        ("Answer: two hundred", "200"),
        ("Answer: 12 000 km", "12000"),
        ("Answer: 60 km/h", "60"),
        ("Answer: 42 - 15 = 27", "27"),
        ("Answer: 27 (6 × 7 - 15 = 27)", "27"),
        ("Answer: 3\nWait, I slipped.\nAnswer: 4", "4"),
        ("16 - 7 = 9\n#### 18", "18"),
        ("#### Step 2\nSo she pays **64** dollars for 16.", "64"),
        ("Final Answer:\n\n\\[\n18\n\\]", "18"),
        ("So it takes 12 hours.", "12"),
        ("So she pays $64 for 16 glasses.", "64"),
        ("Answer: seven", "7"),
        ("정답: 3만 원", "30000"),
        ("답은 18개입니다.", "18"),
        ("<answer>5</answer>", "5"),
        ("18", "18"),
        ("Answer: 12 or 13", None),
        ("Answer: 10-12", None),
        ("I cannot solve this with only 2 facts.", None),
        ("It could be 4, maybe 5.", None),
        (r"Answer: 2\sqrt{3}", r"2\sqrt{3}"),
        ("", None),
    ],
)
def test_numbers(text, number):
    answer = kind_of(["1"], question="What do 16 glasses cost?").read(text)
    assert (answer and answer.split()[0]) == number


CITIES = ("Paris", "New York", "York", "None of the above")


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("Answer: B", "B"),
        ("The answer is (C).", "C"),
        ("**Answer: b)**", "B"),
        ("Answer: **A** because it is", "A"),
        (r"$\boxed{\text{D}}$", "D"),
        ("The correct option is C.", "C"),
        ("Answer: New York", "B"),
        ("Answer: york.", "C"),
        ("Answer: None of the above", "D"),
        ("B. New York", "B"),
        ("정답: ②", "B"),
        ("정답은 3번입니다.", "C"),
        ("It must be Paris.", "A"),
        ("It is not Paris.", None),
        ("A careful reading favours the second.", None),
        ("The answer is a city in Europe.", None),
        ("Answer: A or B", None),
        ("Answer: F", None),
        ("Answer: <D>.", "D"),
        ("Answer: <letter> = C", "C"),
        ("Answer: <letter>", None),
        ("Answer: C\n\nA common wrong answer is B.", "C"),
        ("A is incorrect.\nB is incorrect.\nSo the third it is.", None),
        ("The answer is (A).\nNo, that is in France.\nThe answer is (B).", "B"),
        ("The answer is (A).\nThe answer is (C).\nThe answer is (B).", "A"),
        ("A. Too small.\nB. Too far.\nC. Unknown.", None),
    ],
)
def test_choices(text, letter):
    assert kind_of((), CITIES).read(text) == letter


@pytest.mark.parametrize(
    ("text", "gold", "right"),
    [
        ("So the answer is yes.", "Yes", True),
        ("No, it is not.", "no", True),
        ("Answer: True", "yes", True),
        ("There is no doubt. Answer: Yes", "no", False),
        ("Answer: The Eiffel Tower.", "eiffel tower", True),
        ("Answer: St. Louis", "St. Louis", True),
        ("The capital is **Lima**.", "Lima", True),
        ("정답은 서울입니다.", "서울", True),
        ("Answer: 18", "18 dollars", True),
        ("The answer is (B) Paris.", "(B)", True),
        ("Answer: Canberra\n\nI hope this answer is helpful!", "Canberra", True),
        ("Answer: 44 AD", "44 BC", False),
        ("Answer: 3 pm", "3 am", False),
        ("Answer: 2", "2k", False),
        ("Answer: 3:30", "3:45", False),
        ("Answer: 12/25/1937", "12/11/1937", False),
    ],
)
def test_short_answers(text, gold, right):
    kind = kind_of([gold])
    assert kind.match(kind.read(text)).right == right


@given(st.integers(-(10**9), 10**9), st.sampled_from(["{}", "{:,}", "{}.0", "**{}**", "{} apples"]))
def test_every_spelling_of_an_integer_votes_together(number, form):
    assert kind_of(["0"]).read(f"Work.\nAnswer: {form.format(number)}") == str(number)


@given(st.fractions(-50, 50, max_denominator=40))
def test_fractions_are_read_exactly(value):
    latex = rf"\boxed{{\frac{{{2 * value.numerator}}}{{{2 * value.denominator}}}}}"
    assert Fraction(kind_of(["0"]).read(latex)) == value


PIECES = [
    "Answer:",
    r"\boxed{",
    "}",
    "**",
    "[[A]]",
    "</think>",
    "1",
    "/",
    "0",
    "②",
    "(",
    "\n",
    "e",
    " ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=20).map("".join))
def test_no_reply_can_break_a_parser(text):
    assert kind_of((), CITIES).read(text) in (None, *"ABCD")
    assert all(kind_of(gold).read(text) != "" for gold in ([], ["1"], ["yes"], ["word"], ["[1]"]))
    assert read_verdict(text) in (None, "first", "second", "tie")
    assert 0 <= (ratings.verbal_100(text) or 0) <= 1


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("85", 0.85),
        ("0", 0),
        ("1", 0.01),
        ("**90%**", 0.9),
        ("0.8", 0.8),
        ("On a scale of 0 to 100, my confidence is 70.", 0.7),
        ("95. I checked all 3 steps.", 0.95),
        ("I checked 12 + 30.\n\n100", 1),
        ("The answer is 42.", None),
        ("Confidence: 8/10", 0.8),
        ("250", None),
        ("Confidence: 95. The 20% discount is applied correctly.", 0.95),
        ("Confidence: 85\n\nThere is a 15% chance I misread.", 0.85),
        ("My confidence on a scale from 1 to 100 is 90.", 0.9),
        ("Score (out of 100): 90", 0.9),
        ("I am 80% sure.", 0.8),
        ("I'm very confident in my answer of 18.", None),
        ("20% of 50 is 10, so it holds.", None),
    ],
)
def test_verbal_scores(text, score):
    assert ratings.verbal_100(text) == score


def token(text, **top):
    return Token(text, math.log(top.get(text, 1)), tuple((t, math.log(p)) for t, p in top.items()))


def test_p_true_is_read_after_the_reasoning():
    tokens = (token("<think>"), token("Yes", Yes=0.9, No=0.1), token("</think>"))
    reply = Reply("No", tokens=(*tokens, token("No", Yes=0.2, No=0.6)))
    assert ratings.p_true(reply, "No", ("Yes", "No")) == pytest.approx((0.25, 0.8))


def test_a_label_is_found_inside_its_token_and_may_span_tokens():
    label = token(" ent", **{" ent": 0.5, " neutral": 0.3, "Ent": 0.1})
    assert token_at((token("Answer:"), label, token("ailment")), "Answer: entailment", 8) is label
    shares, mass = label_probabilities(label, ("entailment", "neutral", "contradiction"))
    assert (*shares, mass) == pytest.approx((2 / 3, 1 / 3, 0, 0.9))


def test_a_token_that_begins_two_labels_gives_no_reading():
    assert (
        label_probabilities(token("not", **{"not": 0.7, "fine": 0.3}), ("not a", "not b", "fine"))
        is None
    )
