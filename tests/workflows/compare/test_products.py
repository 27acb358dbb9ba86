import random

import pandas
import pytest
from summaries import statuses

import voirdire


def ragas(name, drop=0.0, blank=0, asked="q"):
    """In an order of its own, so that only the questions pair the rows."""
    draw = random.Random(name)
    rows = [
        {"user_input": f"{asked}{n}", "retrieved_contexts": [name], "response": f"{name} {n}"}
        | {"faithfulness": 0.5 + n % 5 / 10, "answer_relevancy": 0.9 - drop - draw.random() / 10}
        for n in range(240)
    ]
    for row in rows[:blank]:
        row["faithfulness"] = None
    draw.shuffle(rows)
    pandas.DataFrame(rows).to_csv(name, index=False)
    return name


def test_two_evals_are_paired_by_question_and_gated_on_each_criterion():
    files = ragas("before.csv"), ragas("after.csv", drop=0.2)
    same = voirdire.compare(*files, fail_on="inconclusive")
    assert same.exit_code == 0
    assert same.summary["audits"]["gate"]["metrics"]["gate_mean_grade"]["value"] == pytest.approx(0)
    report = voirdire.compare(*files, criteria="faithfulness,answer_relevancy", fail_on="worse")
    found = statuses(report.summary["audits"]["gate"])
    assert report.exit_code == 1
    assert found["gate_mean_grade.faithfulness"] == "pass"
    assert found["gate_mean_grade.answer_relevancy"] == "fail"
    assert voirdire.report(report.folder).summary == report.summary


def test_stored_analyses_serve_as_well_and_lost_grades_do_not_pass():
    files = ragas("before.csv"), ragas("after.csv", blank=60)
    runs = [voirdire.analyze("grading", name).folder for name in files]
    gate = voirdire.compare(*runs).summary["audits"]["gate"]
    found = statuses(gate)
    assert list(gate["changes"].values()) == [{"broken": 0, "fixed": 0}]
    assert (found["gate_mean_grade"], found["gate_lost_replies"]) == ("inconclusive", "fail")


def test_evals_of_other_questions_are_not_paired_by_their_row_numbers():
    with pytest.raises(voirdire.InputError, match="questions do not match"):
        voirdire.compare(ragas("before.csv"), ragas("after.csv", asked="other"))
