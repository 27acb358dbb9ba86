"""Only what a reply asserts is its answer, with its order, its signs and its qualifiers."""

import pytest

from voirdire.reading.answers import kind_of

CAPITAL = ("Oslo", "What is the capital of Norway?")
# By gold and question: the replies that are right, and those that are not.
CASES = {
    CAPITAL: (
        [
            "None other than Oslo!",
            "挪威的首都是Oslo。",
            "Bergen is wrong; the capital is Oslo.",
            "Bergen is not the capital. Oslo is.",
            "Bergen. Sorry, I meant Oslo.",
            "What a good question! The capital is Oslo.",
            "Probably Oslo. I'm 90% sure.",
        ],
        [
            "Oslo is wrong. It is Bergen.",
            "Oslo, Norway is wrong. It is Bergen.",
            "Oslo. Actually, Bergen.",
            "Answer: Oslo\n\nWait, it's Bergen.",
            "I can't confirm that it is Oslo.",
            "Bergen, which is west of Oslo.",
            "The capital is Bergen, although many people think it is Oslo.",
            "Oslo used to be the capital, but now it is Bergen.",
            "Nicht Oslo, sondern Bergen.",
            "Is it Oslo? No. It's Bergen.",
            "Answer: Oslo Paris Rome Madrid Berlin",
            "1. Oslo\n2. Bergen\n3. Trondheim",
            "It could be Oslo. It could be Bergen.",
            "Oslo/Bergen",
        ],
    ),
    ("hypertension", ""): (
        ["Hypertension; anxiety is unlikely."],
        ["There is no evidence of hypertension.", "Hypertension is ruled out; it is anxiety."],
    ),
    ("서울", ""): (["서울특별시"], ["수도는 부산입니다. 서울은 가장 큰 도시입니다."]),
    ("2024-03-05", ""): (["March 5, 2024", "2024년 3월 5일"], ["2024-05-03"]),
    ("July 20, 1969", ""): (["7/20/1969", "20. Juli 1969"], ["July 20, 1968 or July 24, 1969"]),
    ("14:30", ""): (["2:30 PM"], ["2:30 AM"]),
    ("3-1", ""): (["They won 3-1."], ["1-3"]),
    ("AB+", ""): (["It is AB+."], ["AB-"]),
    ("Vitamin A", ""): (["Vitamin A is the one."], ["Vitamin D"]),
    ("World War I", ""): (["The First World War"], ["World War II"]),
    ("George W. Bush", ""): (["George Bush"], ["George H. W. Bush"]),
    ("sodium sulfate", ""): (["sodium sulfates"], ["sodium sulfite"]),
    ("from Paris to London", ""): (["Paris to London"], ["from London to Paris"]),
    ("SELECT a WHERE x > 5", ""): (["select a where x > 5;"], ["SELECT a WHERE x < 5"]),
    ("red, green, blue", ""): (["- blue\n- red\n- green"], ["red, green, yellow", "red"]),
    ("2, 3", ""): (["3 and 2"], ["2, 3, 4"]),
    ("image/png", ""): (["It is image/png."], ["image/gif"]),
    ("18", ""): (
        [
            "18\nConfidence: 95",
            "She makes 18 dollars. I'm 90% sure.",
            "$18. She has 9 eggs left and sells each at $2.",
            "Answer: 18 (or 18.0)",
            "Answer: She began with $18.",
            "Answer: $18/h",
            "Answer: 2*(4+5)",
        ],
        [
            r"\boxed{\infty}",
            "Answer: 18 (or 20)",
            "The answer is 18 if she sells all, otherwise 20.",
            "Answer: at most 18",
            "Answer: 18 and a half",
            "정답은 18이 아닙니다.",
            "Die Antwort ist nicht 18.",
        ],
    ),
    ("4", "How many chambers has the heart?"): (
        ["The heart has four chambers: two atria and two ventricles."],
        ["The heart has three chambers. It has 4 valves."],
    ),
    ("90", "How many minutes is it?"): (["1 hour and 30 minutes"], ["90 seconds"]),
    ("1945", "When did it end?"): (["In 1945, six years after it began in 1939."], ["1945 BC"]),
    ("5", "How many dozen eggs?"): (
        ["Answer: 5 dozen", "Answer: 5 dozens of eggs"],
        ["Answer: 6 dozen"],
    ),
    ("391", "What is 17*23?"): (["391"], ["17*23"]),
    ("10 mg", ""): (["10 mg per day"], ["10 mg/kg", "Answer: ∞"]),
    ("0.5", ""): (["50%"], ["0.5%"]),
    ("100 °C", ""): (["212°F"], ["100°F"]),
    (r"\frac{1}{4}", ""): ([r"\boxed{\displaystyle\frac{1}{4}}"], [r"\boxed{-\infty}"]),
    ("(-2,1)", ""): ([r"\boxed{(-2,\ 1)}", r"\boxed{(x,y)=(-2,1)}"], [r"\boxed{(x,y)=(1,-2)}"]),
    ("-13x+3", ""): ([r"\boxed{R(x) = -13x + 3}"], [r"\boxed{R(x) = 13x + 3}"]),
    ("(3,4]", ""): ([r"\boxed{3 < \lambda \le 4}"], [r"\boxed{3 \le \lambda < 4}"]),
    ('{"answer": "x", "ok": true}', ""): (
        ['Here it is:\n```json\n{"ok": true, "answer": "x"}\n```'],
        ['{"answer": "x", "ok": false}'],
    ),
}


@pytest.mark.parametrize(
    ("gold", "question", "reply", "right"),
    [
        (*asked, reply, right)
        for asked, both in CASES.items()
        for right, replies in zip((True, False), both, strict=True)
        for reply in replies
    ],
)
def test_free_answers(gold, question, reply, right):
    kind = kind_of([gold], (), question)
    answer = kind.read(reply)
    assert bool(answer and kind.match(answer).right) == right


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("A is wrong, C is wrong, so B.", "B"),
        ("B. pear\n\nA is a rock, C is a metal.", "B"),
        ("Answer: B) iron", None),
        ("1. stone\n2. pear\n3. iron", None),
        ("It could be stone. It could be pear.", None),
        ("Answer: B (or maybe C)", None),
        ("It's far from pear.", None),
    ],
)
def test_options(reply, letter):
    assert kind_of((), ("stone", "pear", "iron")).read(reply) == letter


def test_a_narrower_term_is_left_to_the_grader():
    assert not kind_of(["hypertension"]).match("pulmonary hypertension").sure
