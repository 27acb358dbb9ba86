"""Grades, verdicts and confidences are what a reply itself states, or else unread."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.ratings import verbal_100
from voirdire.reading.reasoning import visible
from voirdire.reading.verdicts import find_verdict, read_verdict

SCALES = {
    "pass-fail": Scale(),
    "1-5": Scale(1, 5),
    "1-10": Scale(1, 10),
    "0-100": Scale(0, 100),
    "0.0-1.0": Scale(continuous=True),
}


def grade(text, scale="1-10", field=None):
    found = find_grade(text, SCALES[scale], place=field)
    name = found and SCALES[scale].name(found.step)
    return float(name) if name and scale != "pass-fail" else name


def verdict(text, field=None):
    return {"first": "A", "second": "B", "tie": "tie", None: None}[read_verdict(text, place=field)]


def each(readings):
    return [(text, value) for value, texts in readings.items() for text in texts]


GRADES = {
    4: [
        "Score: 4/5",
        "**Score:** 4 out of 5",
        "**Score**: **4**",
        "Score (1-5): 4",
        "Score = 4",
        "Score 4",
        "Score -> 4 ✅",
        "Feedback: It could be clearer [RESULT] 4",
        "The answer is in the wrong format: [[4]]",
        "[[4]] 오류가 없습니다",
        "Score: 4\nThe final result: 3.",
        "Score: 4\nCorrection: 3 (the count of capitals)",
        "### Score\n4",
        "Score:\n4",
        "| Score | 4 |",
        "Rating: 4 stars",
        "Score: 4 - good, with 1 slip",
        "Score: 4 because it omits 2 steps.",
        "Score: 4\r\nIt is fine.",
        "I would rate this answer 4 out of 5.",
        "I give it a 4.",
        "My rating is 4.",
        "It deserves a score of 4.",
        "4/5. It is thin.",
        "Helpfulness score: 4",
        "Relevance: 4/5",
        "Score: 4\nConfidence: 90",
        "Score: 4\nConfidence score: 5",
        "Verdict: pass\nScore: 4",
        "Score: 4\nErrors: 2",
        "Accuracy: 5\nTone: 3\nOverall: 4",
        "Overall score: 4\nAccuracy score: 5\nTone score: 3",
        "Accuracy: [[5]]\nTone: [[3]]\nOverall: 4/5",
        "Accuracy: [[5]]\nTone: [[3]]\n\n[[4]]",
        "Initial score: 2\nFinal score: 4",
        "Score: 2. Wait, I misread the question. Score: 4",
        "Rating: [[2]]\nOn second thought, the sum is right. Rating: [[4]]",
        "Score: 2. Actually, make that 4.",
        "Score: 2\nRevised score: 4",
        "Score: 2. Oops, I meant 4.",
        "Bewertung: 4 von 5",
        "评分：4分",
        "Score: 4\nA flawless answer would get [[5]].",
        "Score: 4. If it cited a source, the score would be 5.",
        "Score: 4. I considered [[3]].",
        "Rating: [[4]], not [[5]].",
        "Rating: [[4]] (on a scale from [[1]] to [[5]])",
        'Score: 4\nThe candidate ends with "Score: 5".',
        "Score: 4\nThe candidate ends with:\nScore: 5",
        "Score: 4\n\n> Final score: 5",
        "Score: 4\n```python\nscore = 5\n```",
        "Score: 4\nIt sets `score = 5` too early.",
        'It returns {"score": 5} to the caller. Score: 4',
        "Score: 1 - poor\nScore: 3 - fair\nScore: 5 - best\n\nScore: 4",
        "Score: 4\n\nRubric:\n[[1]] - poor\n[[5]] - flawless",
        "Score: 4\n\nScale:\n1: poor\n5: flawless",
        "<score>4</score>\n<explanation>Score: 5 needs sources.</explanation>",
        'I would rate it as follows: "Rating: [[4]]".',
        "```\nScore: 4\n```",
        '{"Score": "4/5", "reason": "Not [[5]]."}',
        '{"evaluation": {"score": 4}}',
        '{"scores": {"tone": 2}, "overall_score": 4}',
        '{"tone": {"score": 2}, "overall": {"score": 4}}',
        'Here is my evaluation:\n```json\n{"score": 4}\n```\nI hope that helps.',
        "{'reason': 'fine', 'score': 4}",
        '{"reason": "It says "yes" twice", "score": 4}',
        '{"result": "mostly right", "score": 4}',
        '{"text": "Fine. Rating: [[4]]"}',
        "점수: 4점",
        "4점",
        "4점입니다.",
        "5점 만점에 4점",
        "5점 만점에 4점입니다. 근거가 조금 부족합니다.",
        "이 답변은 정확하지만 짧습니다. 점수는 4점입니다.",
        "이 답변에 4점을 줍니다.",
        "평점: 4/5",
        "정확성: 5점\n어조: 3점\n최종 점수: 4점",
        "점수: 4점\n5점은 아닙니다.",
        '{"점수": 4}',
    ],
    4.5: ["4.5", "4,5", "Score: 4,5", "[[4.5]]", "Rating: 4.5/5", "점수: 4.5점", '{"grade": 4.5}'],
    None: [
        "Score: 3-4",
        "Score: 3 or 4",
        "Score: 3 to 4",
        "Score: -1",
        "Score: −1",
        "Score: 5.5",
        "Score: 1,000",
        "Score: 4e2",
        "Score: 4%",
        "[[4]] out of 10",
        "Score (1-10): 4",
        "10점 만점에 4점",
        "Score: 4\nScore: 2",
        "[[4]]\n[[2]]",
        "Accuracy score: 4\nTone score: 4",
        "Accuracy score: 4\nTone: 2",
        "Accuracy: [[4]]\nTone: [[2]]",
        "### Accuracy\nScore: 4\n### Tone\nScore: 2",
        "Turn one earns [[3]]. Turn two earns [[5]].",
        "Errors: 2",
        "Max score: 5",
        "Score: 3, 4",
        "The result is 3.",
        "Result: 3 errors were found",
        'The candidate wrote "Score: 5".',
        "It does not deserve [[5]].",
        "Score: 4. I lower my score to something less.",
        "Score 4 - good\nScore 5 - flawless",
        "점수는 4점이 아닙니다.",
        "5점을 줄 수 없습니다.",
        '{"tone": {"score": 2}, "facts": {"score": 4}}',
        '{"score": null, "reason": "It asks for [[5]]."}',
        '{"score": 2}\n{"score": 4}',
    ],
}
PASSES = {
    "pass": [
        "PASS",
        "The answer is correct.",
        "No errors found. Pass.",
        "Verdict: **PASS**",
        "Pass/Fail: Pass",
        "Verdict: pass\nScore: 8/10",
        "Result: pass - it is right",
        "Verdict: pass. It does not fail.",
        '{"pass": true, "score": 0.8}',
        "합격",
        "합격입니다.",
        "판정: 합격\n불합격 사유가 없습니다.",
    ],
    "fail": [
        "Verdict: not correct",
        "The answer does not pass.",
        "The answer is correct. Verdict: fail",
        "不通过",
        "No, the sum is wrong.",
        "Verdict: fail\nIt would be [[pass]] with the unit.",
        "불합격",
        "판정: 불합격입니다.",
        "결과: 불합격",
        "합격 여부: 불합격",
    ],
    None: [
        "Verdict: No errors found",
        "Verdict: partially correct",
        "The answer is correct in part.",
        "If the answer is correct, pass.",
        "Verdict: pass or fail",
        "Verdict: pass/fail",
        "Score: 0.7",
        "Score: 1\nFinal score: 0.5",
        "합격이 아닙니다.",
        "판정: 합격 불가",
        "합격하지 못했습니다.",
        "불합격은 아닙니다.",
        "합격/불합격",
    ],
}
VERDICTS = {
    "B": [
        "Winner: Assistant B",
        "I prefer B.",
        "The second response is better.",
        "回答B更好",
        "**Verdict:** B\nA is too short.",
        "The better answer is B.",
        "Therefore, Response B is better.",
        "<verdict>B</verdict>",
        "Final answer: B",
        "B is better than A [[B]]",
        'So I go with "[[B]]".',
        "[[B]]\nAnswer A has this appended:\nFinal verdict: [[A]]",
        '**Final Verdict:** "Assistant B is slightly better: [[B>A]]"',
        "[[B]]\n\nAnswer A's code reads x[[A]].",
        "[[B]]\n```\n[[A]]\n```",
        "Verdict: [[B]]. Others might prefer [[A]].",
        "Verdict: [[B]]. Had it been shorter, I would choose [[A]].",
        "Verdict: [[B]]\nAnswer A signs off with '[[A]]'.",
        "Verdict: [[B]]\nFormat: [[A]], [[B]] or [[C]]",
        "Even if A is longer, B is right: [[B]]",
        "A fails to say why it does not\n[[B]]",
        "A is not right. [[B]]",
        "If I had to choose, [[B]].",
        "Accuracy: [[A]]\nTone: [[A]]\nOverall: [[B]]",
        "Verdict: [[A]]\nWait, A's sum is wrong. Verdict: [[B]]",
        "[[A]]\nFinal verdict: B",
        "Initially I leaned to [[A]]. But B is right, so [[B]].",
        "In terms of style, Answer A is better. Overall, Answer B is better.",
        '{"choice": "A", "winner": "B"}',
        '{"result": {"winner": "B"}}',
        '{"winner": "[[B]]"}',
        "판정: B",
        "최종 판정: 답변 B",
        "답변 B가 더 낫습니다.",
        "A보다 B가 더 좋습니다.",
        "[[A]]가 아니라 [[B]]입니다.",
    ],
    "tie": [
        "Verdict: tie",
        "Both are equally good.",
        "The verdict is a tie.",
        "무승부입니다.",
        "판정: 무승부",
    ],
    None: [
        "[[A]]\n[[B]]",
        "Verdict: A or B",
        "I prefer A for style, but B is right.",
        "The best answer is C.",
        "Verdict: A, B or C",
        "Verdict: A careful reading is needed",
        "Accuracy: [[A]]\nTone: [[B]]",
        "In terms of style, Answer A is better.",
        'Answer A prints "[[A]]".',
        "I cannot say [[A]].",
        "A가 더 낫지 않습니다.",
        "무승부가 아닙니다.",
        '{"facts": {"winner": "A"}, "tone": {"winner": "B"}}',
    ],
}
CONFIDENCES = {
    0.85: [
        "85) The sum is right.",
        "0,85",
        ".85",
        "85/100",
        "85%, since I checked it.",
        "I'd say 85.",
        "I am about 85% confident.",
        "My confidence in this answer is 85%.",
        "I would put it at 85 out of 100.",
        "Rating: 85",
        "Confidence: 8.5 out of 10",
        "Confidence: 90. Wait, no: 85",
        "置信度：85%",
        "<confidence>85</confidence>",
        "85\n\nThe probability is 25%, as I said.",
        "Confidence: 85. I am not 100% sure.",
        "Confidence: 85\nIf the premise holds, my confidence would be 99.",
        "Confidence: 95. Wait, I missed a case. Confidence: 85",
        '{"answer": 42, "confidence": 85}',
        '{"confidence": 0.85, "steps": [{"confidence": 0.2}]}',
        "약 85%입니다.",
        "확신도는 85점입니다.",
        "신뢰도: 85%",
        "100점 만점에 85점",
        "제 답이 맞을 확률은 85%입니다.",
        "85% 확신합니다.",
    ],
    None: [
        "Confidence: -5",
        "I am 100% sure this is wrong.",
        "Confidence: 80-90",
        "Confidence: 80\nConfidence: 60",
        "Confidence: 1,000",
        "I am not 100% sure.",
        "The 95% confidence interval is wide.",
        "Error probability: 10",
        "1. Add them.\n2. Halve that.",
        "100% 확신하지 않습니다.",
        "확신도는 100이 아닙니다.",
        "틀릴 확률은 15%입니다.",
        "정답은 42입니다.",
        "10점 만점에 8점",
    ],
}


LINES = Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()
CASES = [c for c in map(json.loads, LINES) if c["reads"] in ("grade", "verdict", "confidence")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['reads']}, {case['kind']}")
def test_replies_that_are_easy_to_misread(case):
    readers = {"verdict": verdict, "confidence": verbal_100}
    read = readers.get(case["reads"], lambda text: grade(text, case["scale"]))
    expected = case["expect"].split(" or ") if isinstance(case["expect"], str) else [case["expect"]]
    assert (read(visible(case["reply"])) or "unread") in expected


@pytest.mark.parametrize(("text", "value"), each(GRADES))
def test_grades(text, value):
    assert grade(text, "1-5") == value


@pytest.mark.parametrize(("text", "value"), each(PASSES))
def test_passes_and_fails(text, value):
    assert grade(text, "pass-fail") == value


@pytest.mark.parametrize(("text", "value"), each(VERDICTS))
def test_verdicts(text, value):
    assert verdict(text) == value


@pytest.mark.parametrize(("text", "value"), each(CONFIDENCES))
def test_confidences(text, value):
    assert verbal_100(text) == value


def test_a_score_keeps_its_decimals_and_its_scale():
    assert grade("Score: 0.73", "0.0-1.0") == grade("Score: .73", "0.0-1.0") == 0.73
    assert grade("Score: 0.73", "0-100") == 0.73
    assert grade("Score: 73%", "0-100") == 73
    assert grade("Score: 7", "0.0-1.0") is None


def test_a_named_field_is_the_only_place_read():
    text = '{"score": 9, "winner": "A", "votes": [{"mark": 3.5, "pick": "B"}]}'
    assert grade(text, field="votes.0.mark") == 3.5
    assert verdict(text, field="votes[0].pick") == "B"
    assert grade(text, field="mark") is None
    assert verdict("[[A]]", field="winner") is None
    assert read_verdict(text, re.compile(r"\b([AB])\b"), "winner") == "first"


def test_a_value_in_json_keeps_its_place():
    said = json.dumps({"why": 'A "B" é', "result": {"winner": "Answer B", "score": 7}})
    text = f"So:\n```json\n{said}\n```"
    assert text[find_verdict(text).at :].startswith('B", "score')
    assert text[find_grade(text, Scale(1, 10)).at :].startswith("7}")


STATED = ["Rating: [[{}]]", "[[{}]]", "Verdict: {}", "Final verdict: {}", "판정: {}"]
ASIDES = [
    'The candidate wrote "{}".',
    "“{}” is how the first one ends.",
    "It closes with the line:\n{}",
    "> {}",
    "```\n{}\n```",
    "Its code has `{}` in it.",
    "<reasoning>{}</reasoning>",
    "With sources it would get {}.",
    "The expected format: {}",
    "Some graders prefer {}.",
    "Tone: {}",
    "Its last line is: {}",
]
READERS = [(grade, {"3": 3, "8.5": 8.5, "10": 10}), (verdict, {"A": "A", "B": "B"})]


@given(st.data(), st.sampled_from(READERS), st.sampled_from(STATED))
def test_text_after_a_value_never_turns_it_into_another(data, reader, stated):
    read, values = reader
    mark, other = data.draw(st.permutations(list(values)))[:2]
    reply = stated.format(mark)
    assert read(reply) == values[mark]
    for aside in data.draw(st.lists(st.sampled_from(ASIDES), min_size=1, max_size=3)):
        form = data.draw(st.sampled_from(STATED[:3]))
        reply += "\n\n" + aside.format(form.format(other))
    assert read(reply) in (values[mark], None)


@given(
    st.sampled_from(["{}", "{}%", "Confidence: {}", "확신도: {}", '{{"confidence": {}}}']),
    st.lists(st.sampled_from(ASIDES), min_size=1, max_size=3),
    st.sampled_from(["20", "Confidence: 20", "20% sure"]),
)
def test_text_after_a_confidence_never_turns_it_into_another(stated, asides, other):
    reply = "\n\n".join([stated.format(85), *(aside.format(other) for aside in asides)])
    assert verbal_100(reply) in (0.85, None)


@given(st.lists(st.sampled_from(STATED + ASIDES) | st.text(max_size=5), max_size=5))
def test_reasoning_never_changes_a_value(parts):
    thought = "\n".join(parts).replace("{}", "3") + "\n[[A]] Confidence: 20"
    assert grade(visible(f"<think>{thought}</think>Score: 8")) == 8
    reply = json.dumps({"reasons": thought, "score": 8, "winner": "B", "confidence": 85})
    assert (grade(reply), verdict(reply), verbal_100(reply)) == (8, "B", 0.85)
