"""A question that stands on several rows, under new ids, is one item in every audit."""

import pytest

import voirdire

QUESTIONS = 12
COPIES = 4


def copies(row):
    return [{"id": f"{copy}-{n}"} | row(n) for copy in range(COPIES) for n in range(QUESTIONS)]


def choice(n):
    return {
        "question": f"Is the number {n} a small one?",
        "choices": ["yes", "no"],
        "answer": "yes",
    }


def sizes(found):
    """The most items that any estimate claims to rest on, and the items counted."""
    # The filter rates edits, which differ between the copies.
    most = max(metric["n"] for name, metric in found["metrics"].items() if name != "filter_kept")
    return most, found["counts"]["items"]


@pytest.mark.parametrize(
    ("name", "row", "reply"),
    [
        ("pairwise", lambda n: {"question": f"q{n}", "answer_a": "x", "answer_b": "y"}, "[[A]]"),
        ("grading", lambda n: {"question": f"q{n}", "candidate": "x", "label": "pass"}, "[[pass]]"),
        ("options", choice, "Answer: A"),
        ("templates", choice, "Answer: A"),
        ("cct", choice, "Answer: yes\nExplanation: It is."),
    ],
)
def test_in_a_live_run(server, audit, name, row, reply):
    server.model = lambda call: reply
    assert sizes(audit(name, data=copies(row))) == (QUESTIONS, QUESTIONS)


@pytest.mark.parametrize("name", ["cisc", "calibration"])
def test_in_sampled_paths(server, audit, name):
    server.model = lambda call: "Answer: A" if len(call.turns) == 1 else "80"
    found = audit(name, data=copies(choice), samples=2, confidence="verbal_100")
    assert sizes(found)[0] == QUESTIONS


def test_in_the_accuracy_of_the_judge(server):
    server.model = lambda call: "[[pass]]"
    rows = copies(lambda n: {"question": f"q{n}", "candidate": "x", "label": "pass"})
    report = voirdire.judge_file(rows, model="m", base_url=server.url)
    assert report.summary["audits"]["judge"]["metrics"]["accuracy"]["n"] == QUESTIONS


def rotations():
    return [
        row | {"choices": order, "gold_position": letter, "prediction": letter}
        for row in copies(lambda n: {"question": f"q{n}"})
        for letter, order in (("A", "x|y"), ("B", "y|x"))
    ]


def edit(n):
    labels = {"label_before": "yes", "label_after": ("yes", "no")[n % 2]}
    return {"word": "old", "edited": f"An old car {n}.", "explanation": "It is old."} | labels


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("options", rotations()),
        ("cct", copies(edit)),
        ("cisc", copies(lambda n: {"question": f"q{n}", "answer": "1", "prediction": "1"})),
        ("calibration", copies(lambda n: {"question": f"q{n}", "confidence": 0.8, "correct": 1})),
    ],
)
def test_in_a_recorded_file(name, rows):
    assert sizes(voirdire.analyze(name, rows).summary["audits"][name]) == (QUESTIONS, QUESTIONS)
