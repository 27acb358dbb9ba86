import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

import voirdire
from voirdire import InputError


def analyze(*data, **options):
    return voirdire.analyze("calibration", *data, **options).summary["audits"]["calibration"]


def table(n, truth=lambda p, i: p, seed=0, **columns):
    random = np.random.default_rng(seed)
    stated = random.choice([0.55, 0.7, 0.9, 0.98], n)
    return [
        {"confidence": p, "correct": bool(random.random() < truth(p, i))}
        | {name: make(i) for name, make in columns.items()}
        for i, p in enumerate(stated.tolist())
    ]


def finding(found, name):
    return next(f for f in found["checks"] + found["findings"] if f["name"] == name)


def csv(text):
    Path("data.csv").write_text(text)
    return "data.csv"


def test_the_error_is_told_in_words_with_its_quadrant():
    rows = [{"confidence": 0.9, "correct": i < 160} for i in range(250)]
    found = analyze(rows)
    message = finding(found, "calibration")["message"]
    assert message.startswith("The model is overconfident.")
    assert "When it says 90%, it is right 64% of the time (58% to 70%)." in message
    assert found["quadrant"] == "not accurate and miscalibrated"
    assert found["threshold"] is None
    assert "No threshold" in finding(found, "threshold")["message"]


def test_underconfidence_and_the_other_quadrants():
    shy = analyze(table(2000, lambda p, i: 0.99))
    assert "underconfident" in finding(shy, "calibration")["message"]
    assert shy["quadrant"] == "accurate and miscalibrated"
    assert (
        analyze(table(4000), tolerance="accuracy=0.9")["quadrant"] == "not accurate and calibrated"
    )


def test_an_events_mean_outcome_is_a_base_rate():
    rows = [{"probability": 1 - r["confidence"], "outcome": not r["correct"]} for r in table(3000)]
    found = analyze(rows)
    assert found["metrics"]["accuracy"]["value"] is None
    assert found["metrics"]["base_rate"]["value"] == np.mean([row["outcome"] for row in rows])
    assert finding(found, "calibration")["status"] == "pass"
    assert found["threshold"] == 0.9


@pytest.mark.parametrize(
    "text",
    [
        "confidence,correct\n0.9,1\n0.25,0\n1,1\n0,0\nNA,1\n0.5,\n",
        "Confidence,Correct\n90%,TRUE\n25 %,FALSE\n100%,TRUE\n0%,FALSE\n,TRUE\n50%,NA\n",
        "confidence,correct\n90,yes\n25,no\n100,Yes\n0,No\nN/A,yes\n50,n/a\n",
        "confidence;correct\n0,9;1,0\n0,25;0\n1;1\n0;0\nNaN;1\n0,5;null\n",
    ],
)
def test_every_spelling_reads_alike_and_missing_is_not_zero(text):
    found = analyze(csv(text))
    assert found["metrics"]["ece"]["value"] == pytest.approx(0.35 / 4)
    assert found["counts"]["unparsed"] == 2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("0.9 1.2 0.5", "line 3: `confidence` is 1.2, outside 0 to 1"),
        ("90 120 50", "line 3: `confidence` is 120, outside 0 to 100"),
        ("0.9 0.5 -0.1", "line 4"),
        ("90 0.85 50", "line 3: `confidence` is 0.85, while other rows run to 100"),
        ("7 9 10", "--scale 10"),
        ("0.9 high 0.5", "line 3: `confidence` is `high`, not a number"),
    ],
)
def test_bad_values_are_named_by_row(values, message):
    with pytest.raises(InputError, match=message):
        analyze(csv("confidence,correct\n" + "".join(f"{v},1\n" for v in values.split())))


def test_a_scale_can_be_given():
    found = analyze(csv("confidence,correct\n7,1\n9,0\n"), scale=10)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.8)


def test_only_the_group_that_really_differs_is_named():
    def truth(p, i):
        return p - 0.25 * (i % 4 == 0 and i % 3 == 1)

    rows = table(9000, truth, site=lambda i: "abcd"[i % 4], kind=lambda i: "xyz"[i % 3])
    found = analyze(rows, group_by=["site", "kind"])
    assert found["groups_that_differ"] == ["a / y"]
    assert finding(found, "group_calibration")["status"] == "fail"
    odd = found["groups"]["a / y"]
    assert odd["difference"]["low"] < 0.25 < odd["difference"]["high"]
    assert odd["accuracy"]["value"] == np.mean([row["correct"] for row in rows[4::12]])


def test_one_large_odd_group_does_not_make_the_others_look_odd():
    rows = table(12_000, lambda p, i: p - 0.2 * (i % 10 > 3), group=lambda i: min(i % 10, 4))
    assert analyze(rows)["groups_that_differ"] == ["4"]


def test_a_group_whose_errors_cancel_in_the_mean_is_still_named():
    rows = table(12_000, lambda p, i: p if i % 3 else 1.565 - p, group=lambda i: i % 3)
    assert analyze(rows)["groups_that_differ"] == ["0"]


def test_spellings_of_one_group_are_one_group():
    found = analyze(table(40, group=lambda i: ["Law", "law.", "ｌａｗ", "maths"][i % 4]))
    assert list(found["groups"]) == ["Law", "maths"]


def test_equal_groups_pass_with_enough_data():
    found = analyze(table(12_000, group=lambda i: i % 3))
    assert finding(found, "group_calibration")["status"] == "pass"


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT10:00:00Z", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"]
)
def test_drift_is_found_in_its_month_however_dates_are_spelled(form):
    def day(i):
        return date(2026, 1, 1) + timedelta(days=i % 300)

    rows = table(
        4000, lambda p, i: p - 0.3 * (day(i).month == 9), seed=1, date=lambda i: f"{day(i):{form}}"
    )
    found = analyze(rows)
    assert list(found["periods"]) == [f"2026-{month:02}" for month in range(1, 11)]
    assert found["periods_that_differ"] == ["2026-09"]


def test_a_date_that_reads_two_ways_is_not_guessed():
    rows = table(20, date=lambda i: f"0{1 + i % 2}/03/2026")
    with pytest.raises(InputError, match="--day-first"):
        analyze(rows)
    assert list(analyze(rows, day_first=True)["periods"]) == ["2026-03-01", "2026-03-02"]


def test_a_saved_calibrator_mends_new_data():
    fitted = analyze(table(4000, lambda p, i: p - 0.25), out="fit")
    assert "It helps" in finding(fitted, "recalibration")["message"]
    assert voirdire.load_calibrator("fit")([0.7, 0.9]) == pytest.approx([0.45, 0.65], abs=0.04)
    later = analyze(table(4000, lambda p, i: p - 0.25, seed=1), calibrator="fit/calibrator.json")
    assert finding(later, "calibration")["status"] == "pass"
    assert "not shown" in finding(analyze(table(4000)), "recalibration")["message"]


def test_stated_confidence_stands_beside_token_probability():
    found = analyze(table(500, token_probability=lambda i: 0.99 if i % 2 else None))
    sources = found["sources"]
    assert found["metrics"]["ece"]["n"] == 500
    assert sources["confidence"]["ece"]["n"] == sources["token_probability"]["ece"]["n"] == 250
    assert sources["token_probability"]["ece"]["value"] > sources["confidence"]["ece"]["value"]


def test_the_folder_stands_alone(cli, jsonl):
    files = [jsonl(table(60, seed=seed), f"{seed}.jsonl") for seed in (1, 2)]
    done = cli("analyze", "calibration", *files, "--group-by", "file", "--out", "run", "--verbose")
    assert "● observed" in done.stdout
    summary = json.loads(Path("run/summary.json").read_text())
    assert list(summary["audits"]["calibration"]["groups"]) == ["1.jsonl", "2.jsonl"]
    for file in files:
        file.unlink()
    assert voirdire.report("run").summary == summary


def test_a_pandas_frame_with_gaps():
    import pandas as pd

    frame = pd.DataFrame({"confidence": [0.9, None, 0.6], "correct": pd.array([True, True, pd.NA])})
    assert analyze(frame, out="run")["metrics"]["accuracy"]["n"] == 1
    assert voirdire.report("run").results["calibration"].counts.unparsed == 2


def test_a_classifiers_true_class_is_graded_against_its_prediction():
    rows = table(400, y_pred=lambda i: i % 2)
    classes = [
        {
            "confidence": r["confidence"],
            "y_pred": r["y_pred"],
            "y_true": int(r["correct"] == r["y_pred"]),
        }
        for r in rows
    ]
    assert analyze(classes)["metrics"] == analyze(rows)["metrics"]
    with pytest.raises(InputError, match="several ways"):
        analyze([{"confidence": 0.9, "y_true": 1}])


def test_paths_of_one_question_may_lie_in_different_groups():
    rows = [
        {
            "id": q,
            "answer": "7",
            "response": f"Answer: {7 + (q % 10 >= skill)}",
            "confidence": 0.9,
            "by": by,
        }
        for q in range(200)
        for by, skill in (("Acme", 9), ("Bolt", 3))
    ]
    assert analyze(rows, group_by="by")["groups_that_differ"] == ["Bolt"]
    hidden = analyze(rows, group_by="by", hide_text=True)
    assert hidden["groups_that_differ"] == ["group 2"]
    assert "Bolt" not in json.dumps(hidden)
