import pytest
from summaries import statuses

import voirdire


def found(grade, top=5):
    rows = [{"label": n % top + 1, "grade": grade(n % top + 1, n // top)} for n in range(60 * top)]
    return voirdire.analyze("grading", rows, grades=f"1-{top}").summary["audits"]["grading"]


@pytest.mark.parametrize(
    ("grade", "top", "metric"),
    [
        (lambda label, _: max(label, 3), 5, "bad_graded_low"),
        (lambda label, _: min(label, 3), 5, "good_graded_high"),
        (lambda label, _: 3, 5, "bad_graded_low"),
        (lambda label, _: max(label, 5), 10, "bad_graded_low"),
    ],
)
def test_a_judge_that_stays_in_the_middle_for_a_class_fails(grade, top, metric):
    audit = found(grade, top)
    assert audit["metrics"][metric]["value"] == 0
    assert statuses(audit)["judge_accuracy"] == "fail"


def test_a_judge_that_is_often_a_step_off_passes():
    audit = found(lambda label, n: min(max(label + n % 3 - 1, 1), 5))
    assert audit["metrics"]["right_on_bad"]["value"] == pytest.approx(11 / 12)
    assert statuses(audit)["judge_accuracy"] == "pass"


def test_the_second_lowest_label_does_not_hide_misses_on_the_lowest():
    audit = found(lambda label, n: 4 if label == 1 and n < 21 else label)
    assert audit["metrics"]["right_on_worst"]["value"] == pytest.approx(0.65)
    assert statuses(audit)["judge_accuracy"] == "inconclusive"
