"""Half points, scores from 0 to 1 and `--reply-field`, from the reply to the result."""

import json

import pytest

import voirdire
from voirdire.errors import InputError


def metric(report, audit, name):
    return report.summary["audits"][audit]["metrics"][name]["value"]


def test_recorded_half_points_are_not_rounded():
    rows = [{"grade": grade} for grade in (8.5, "4,5", "Rating: [[9.5]]", "7점")]
    report = voirdire.analyze("grading", rows, grades="1-10")
    assert 1 + 9 * metric(report, "grading", "mean_grade") == pytest.approx(29.5 / 4)


@pytest.mark.parametrize("scale", ["0.0-1.0", "0-1.0", (0.0, 1.0)])
def test_a_score_from_0_to_1_is_not_pass_or_fail(scale):
    rows = [{"grade": 0.73}, {"grade": "Score: 0.25"}, {"grade": 1}]
    with pytest.raises(InputError, match=r"--grades 0\.0-1\.0"):
        voirdire.analyze("grading", rows, grades="0-1")
    report = voirdire.analyze("grading", rows, grades=scale)
    assert metric(report, "grading", "mean_grade") == pytest.approx(0.66)
    assert voirdire.report(report.folder).summary == report.summary


def test_a_live_score_is_asked_for_and_read_again_from_another_field(server):
    server.model = lambda call: json.dumps({"score": 0.75, "parts": {"tone": 0.25}})
    rows = [{"question": f"Q{n}", "candidate": "A"} for n in range(4)]
    where = {"model": "m", "base_url": server.url, "data": rows}
    report = voirdire.audit("grading", grades="0.0-1.0", probes="none", repeats=1, **where)
    assert "a number from [[0.0]] to [[1.0]]" in server.calls[-1].prompt
    assert metric(report, "grading", "mean_grade") == 0.75
    again = voirdire.report(report.folder, reply_field="parts.tone")
    assert metric(again, "grading", "mean_grade") == 0.25


def test_recorded_verdicts_without_the_named_field_are_unread():
    first, second = (json.dumps({"out": {"pick": pick}, "winner": "A"}) for pick in "AB")
    rows = [{"verdict": first, "verdict_swapped": second}] * 3
    rows.append({"verdict": "A", "verdict_swapped": "[[B]]"})
    report = voirdire.analyze("pairwise", rows, reply_field="out.pick")
    assert metric(report, "pairwise", "first_position_rate") == 0.5
    assert report.summary["audits"]["pairwise"]["counts"]["unparsed"] == 2


@pytest.mark.parametrize(("scale", "grade"), [("1-10", 8.5), ("0.0-1.0", 0.73), ("0.0-1.0", 1)])
def test_a_judge_returns_the_grade_as_given(server, scale, grade):
    server.model = lambda call: json.dumps({"out": {"mark": grade}, "grade": 1, "confidence": 90})
    options = {"base_url": server.url, "grades": scale, "reply_field": "out.mark"}
    with voirdire.Judge("m", **options) as judge:
        verdict = judge.grade("Q", "A")
    assert (verdict.grade, verdict.confidence, verdict.calls) == (grade, 0.9, 1)


def test_different_fractions_are_different_votes(server):
    grades = iter([7.5, 8, *[8.5] * 9])
    server.model = lambda call: json.dumps({"grade": next(grades), "confidence": 60})
    with voirdire.Judge("m", base_url=server.url, grades="1-10") as judge:
        assert judge.grade("Q", "A").leaning == 8.5


def test_a_file_with_half_point_labels_is_judged(server):
    server.model = lambda call: json.dumps({"reasons": "", "grade": 3.5, "confidence": 90})
    rows = [{"question": f"Q{n}", "candidate": "A", "label": (3.5, 4.5)[n % 2]} for n in range(24)]
    report = voirdire.audit("judge", model="m", base_url=server.url, data=rows, grades="1-5")
    assert metric(report, "judge", "accuracy") == 0.5
    assert metric(report, "judge", "rate_raw") == 2.5 / 4
    assert metric(report, "judge", "rate_labels") == 3 / 4
