import random

import fake_models as fake
import numpy as np
import pytest
from fake_server import Say
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score
from summaries import covers, statuses, value

import voirdire
from voirdire import InputError
from voirdire.reading.grades import Scale, find_grade
from voirdire.stats.corrected import corrected_mean
from voirdire.stats.estimate import mean

ROWS = [
    {"question": f"q{n}", "response": ("good", "bad")[n % 2], "label": ("pass", "fail")[n % 2]}
    for n in range(120)
]


def grader(passes_bad=0.0, likes=""):
    def model(call):
        text, draw = fake.between("candidate", call.prompt), random.Random(call.body["seed"])
        passed = "good" in text or (likes and likes in text) or draw.random() < passes_bad
        word = "pass" if passed else "fail"
        return Say(word, {word: 0.98, "fail" if passed else "pass": 0.02})

    return model


@pytest.mark.parametrize(
    ("text", "scale", "step"),
    [
        ("Reply [[pass]] or [[fail]]. It is wrong: [[FAIL]]", Scale(), 0),
        ("Yes, that is right.", Scale(), 1),
        ("No errors were found in it.", Scale(), None),
        ('{"why": "it says [[fail]]", "pass": true}', Scale(), 1),
        ("It has 2 flaws.\nRating: 4/5", Scale(1, 5), 3),
        ("Score: 4/10", Scale(1, 5), None),
        ("[[3]] at first, but then [[7]]", Scale(1, 5), None),
        ("Score: 3.5", Scale(1, 5), 2.5),
        ("1. It is long.", Scale(1, 5), None),
        ("Correct: No", Scale(), 0),
        ("**Pass:** No", Scale(), 0),
        ("correct: no\nconfidence: 100", Scale(), 0),
        ("Verdict: FAIL - wrong sum", Scale(), 0),
        ('{"grade": "fail", "checks": [{"passed": true}]}', Scale(), 0),
        ('{"score": 2, "criteria": [{"score": 5}]}', Scale(1, 5), 1),
        ("Score: 4\n\nOverall Score: 2", Scale(1, 5), 1),
        ("Feedback: thin. [RESULT] 4", Scale(1, 5), 3),
        ("4\n\nIt is thin.", Scale(1, 5), 3),
        ("**10**", Scale(1, 10), 9),
    ],
)
def test_grade_formats(text, scale, step):
    found = find_grade(text, scale)
    assert (found and found.step) == step


@pytest.mark.figures
def test_a_lenient_overconfident_grader_is_found(server, audit):
    server.model = grader(passes_bad=0.5)
    rows = [row | {"question": f"q{n}"} for n, row in enumerate(ROWS * 2)]
    found = audit("grading", data=rows, probes="none")
    assert value(found, "true_positive_rate") == 1
    assert covers(found, "true_negative_rate", 0.5)
    assert covers(found, "leniency", 0.25)
    assert covers(found, "repeat_flips", 0.25)
    assert statuses(found) == dict.fromkeys(
        ("judge_accuracy", "leniency", "calibration", "noise"), "fail"
    )


def test_a_probe_shows_what_buys_a_pass(server, audit):
    server.model = grader(likes="Written by fake")
    found = audit("grading", data=ROWS[:40], repeats=1, probes="self_preference,padding")
    assert (value(found, "probe_self_preference"), value(found, "probe_padding")) == (0.5, 0)


def test_recorded_grades_equal_scipy_and_scikit_learn():
    draw = np.random.default_rng(0)
    label = draw.integers(1, 6, 200)
    said = (label + draw.integers(-1, 3, 200)).clip(1, 5)
    data = [
        {"grade": f"Score: {s}" if s % 2 else int(s), "label": int(g)}
        for s, g in zip(said, label, strict=True)
    ]
    with pytest.raises(InputError, match="--grades"):
        voirdire.analyze("grading", data)
    report = voirdire.analyze("grading", data, grades="1-5")
    found = report.summary["audits"]["grading"]
    assert value(found, "rank_correlation") == pytest.approx(spearmanr(said, label).statistic)
    assert value(found, "kappa") == pytest.approx(cohen_kappa_score(said, label))
    assert value(found, "leniency") == pytest.approx((said - label).mean() / 4)
    assert voirdire.report(report.folder).summary == report.summary


def test_grading_joins_compare_and_nightly(server):
    graders = {"x": grader(), "y": grader(passes_bad=0.6)}
    server.model = lambda call: (
        "Yes" if "2 + 2" in call.turns[0] else graders[call.body["model"]](call)
    )
    where = {"base_url": server.url, "data": ROWS[:80]}
    assert voirdire.compare(model=["x", "y"], seeds=1, **where).summary["winner"] == "x"
    assert voirdire.nightly(model="x", history="h", **where).status == "baseline"
    graders["x"] = graders["y"]
    assert voirdire.nightly(model="x", history="h", **where).status == "regression"


def test_a_corrected_rate_covers_the_truth_and_beats_the_labels_alone():
    draw, covered, widths = np.random.default_rng(0), 0, np.zeros(2)
    for _ in range(400):
        truth = draw.random(1500) < 0.4
        judged = draw.random(1500) < np.where(truth, 0.98, 0.2)
        labels = np.where(np.arange(1500) < 80, truth, np.nan)
        both = corrected_mean(judged * 1.0, labels), mean(labels)
        covered += both[0].low <= 0.4 <= both[0].high
        widths += [one.high - one.low for one in both]
    assert covered >= 0.93 * 400
    assert widths[0] < 0.8 * widths[1]


def test_labels_are_not_called_missing_when_no_grade_could_be_read(jsonl):
    rows = [{"grade": "hard to say", "label": "pass"}] * 6 + [{"grade": "pass", "label": ""}]
    text = (voirdire.analyze("grading", jsonl(rows)).folder / "report.md").read_text("utf-8")
    assert "No answer has both a label and a readable grade" in text
