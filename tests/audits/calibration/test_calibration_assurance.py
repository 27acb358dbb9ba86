import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voirdire
from benchmarks.gallery import calibration as gallery
from voirdire.audits.calibration.findings import FACE_VALUE
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.ranges import ranges, sort_out

audited = gallery.audited
rng = np.random.default_rng
few = settings(max_examples=5, deadline=None, derandomize=True)


def finding(result, name):
    return next(f for f in result.findings if f.name == name)


def statuses(result):
    return {check.status for check in result.checks}


@pytest.mark.parametrize("name", gallery.MODELS)
def test_a_flawed_model_is_not_cleared_and_its_twin_does_not_fail(name):
    flawed, sound = (audited(gallery.MODELS[name](rng(1), flawed=f)) for f in (True, False))
    assert statuses(flawed) != {"pass"}
    assert FACE_VALUE not in finding(flawed, "calibration").message
    assert "fail" not in statuses(sound)


def test_a_range_that_is_far_off_fails_and_is_quoted_though_the_average_holds():
    rows = [{"probability": 0.02, "outcome": n < 100} for n in range(5000)]
    rows += [{"probability": 0.93, "outcome": n < 27} for n in range(100)]
    result = audited(rows)
    assert result.metrics["ece"].estimate.high < 0.05
    assert finding(result, "calibration").status == "fail"
    assert "says 93%, the event happens 27%" in finding(result, "calibration").message
    assert "discriminat" not in str(result.findings).lower()
    assert audited(rows[:5000] + rows[-8:]).checks[0].status == "inconclusive"
    lax = voirdire.analyze("calibration", rows, tolerance="range_gap=0.9").results["calibration"]
    assert lax.checks[0].status == "pass"


def test_noise_alone_seldom_puts_a_range_off_even_with_repeated_items():
    def off(seed):
        run = gallery.usual(rng(seed), 300)
        data = Forecasts(run.stated, (run.luck < run.stated) * 1.0, run.item)
        return bool(sort_out(ranges(data), 0.0, event=False).off)

    assert np.mean([off(seed) for seed in range(150)]) <= 0.05


def test_uneven_loss_and_the_group_check_name_the_column():
    rows = [row | {"sex": row["group"]} for row in gallery.one_group_refused(rng(0), flawed=True)]
    result = voirdire.analyze("calibration", rows, group_by="sex").results["calibration"]
    assert finding(result, "uneven_loss").status == "fail"
    assert finding(result, "group_calibration").title == "Calibration by `sex`"
    assert finding(result, "group_calibration").status == "inconclusive"


def test_a_group_with_no_usable_row_is_not_passed_over():
    rows = gallery.usual(rng(0), 9000, 1).rows(group=np.arange(9000) % 2)
    rows += [{"id": "x", "confidence": 0.9, "correct": None, "group": 2}]
    assert finding(audited(rows), "group_calibration").status == "inconclusive"


@pytest.mark.parametrize(
    ("column", "values", "items"),
    [("note", "ab", 60), ("context", "ab", 120), ("choices", (["x", "y"], ["x", "z"]), 120)],
)
def test_identical_questions_are_one_item(column, values, items):
    rows = gallery.logged_again(rng(0), flawed=False)
    result = audited([row | {column: values[n >= 600]} for n, row in enumerate(rows)])
    assert result.counts.items == result.metrics["ece"].estimate.n == items


def test_one_instruction_on_every_row_does_not_make_them_one_item():
    rows = gallery.usual(rng(0), 50, 1).rows()
    same = {"question": "Is this spam?", "choices": ["yes", "no"]}
    assert audited([row | same for row in rows]).counts.items == 50


def stated_and_true(kind, random, n):
    truth = random.beta(3, 1.2, n)
    if kind == "steps":  # Isotonic regression pools these levels.
        return (truth**0.2).round(2), truth
    return truth ** {"over": 0.15, "under": 3, "event": 0.3}[kind], truth


@pytest.mark.parametrize("kind", ["over", "under", "steps", "event"])
def test_following_the_advice_to_the_letter_keeps_the_guarantee_on_fresh_data(kind):
    random, event = rng(0), kind == "event"
    stated, truth = stated_and_true(kind, random, 4000)
    rows = gallery.log(random, stated, 1).rows(truth, event=event)
    report = voirdire.analyze("calibration", rows, out="fit")
    result = report.results["calibration"]
    assert "calibrator.json" in finding(result, "recalibration").advice
    told = re.search(
        r"at ([\d.]+) or more, after `calibrator.json`", finding(result, "threshold").message
    )
    cut = float(told[1])
    assert cut == json.loads(Path("fit/calibrator.json").read_text())["threshold"]
    stated, truth = stated_and_true(kind, random, 200_000)
    for method in (None, "temperature", "platt", "isotonic"):
        calibrator = voirdire.load_calibrator("fit", method)
        mapped, accepted = calibrator(stated), calibrator.accepts(stated)
        wrong = np.where(event & (mapped < 0.5), truth, 1 - truth)
        assert wrong[accepted].sum() <= 0.1 * accepted.sum()
        if method is None:
            assert (
                accepted == ((np.maximum(mapped, 1 - mapped) if event else mapped) >= cut)
            ).all()
            kept = result.metrics["threshold_coverage"].estimate.value
            assert accepted.mean() == pytest.approx(kept, abs=0.04)


def test_a_calibrator_saved_without_a_threshold_maps_as_it_did_and_accepts_nothing():
    methods = {"isotonic": {"x": [0, 1], "y": [0.2, 0.6]}}
    saved = {"format": 1, "confidence": "c", "items": 50, "best": "isotonic", "methods": methods}
    Path("calibrator.json").write_text(json.dumps(saved))
    calibrator = voirdire.load_calibrator("calibrator.json")
    assert calibrator([0, 1]).tolist() == [0.2, 0.6]
    assert calibrator.threshold is None
    assert not calibrator.accepts([1.0]).any()


def test_the_guarantee_names_a_group_that_it_does_not_hold_for():
    run = gallery.log(rng(0), np.full(4000, 0.95), 1)
    weak = run.item % 20 == 0
    result = audited(run.rows(np.where(weak, 0.6, 0.97), group=np.where(weak, "law", "rest")))
    assert "does not hold for `law`" in finding(result, "threshold").message


def test_the_gap_names_the_group_that_stands_out():
    rows = [
        {"confidence": 0.9, "correct": n % 10 < right, "group": group}
        for group, right in (("art", 9), ("law", 5), ("maths", 9))
        for n in range(300)
    ]
    result = audited(rows)
    assert result.facts["group_gap_group"] == "law"
    assert result.metrics["group_gap"].estimate.value == pytest.approx(0.4)


def test_no_interval_runs_past_what_is_possible():
    rows = [{"confidence": 0.95, "correct": n % 2, "group": n % 2} for n in range(16)]
    metrics = audited(rows).metrics
    assert metrics["group_gap"].estimate.high == 1
    assert metrics["brier_uncertainty"].estimate.high == 0.25


@few
@given(
    st.integers(0, 999),
    st.floats(0.1, 0.3),
    st.floats(0.01, 1),
    st.sampled_from(["correct", "confidence"]),
)
def test_refusing_what_it_gets_wrong_never_clears_a_failed_model(seed, excess, share, column):
    random = rng(seed)
    run = gallery.usual(random, 3000, 1)
    rows = run.rows(run.stated * (1 - excess))
    assert "fail" in statuses(audited(rows))
    shy = [r | {column: None} if not r["correct"] and random.random() < share else r for r in rows]
    assert statuses(audited(shy)) != {"pass"}


@few
@given(st.integers(0, 999), st.floats(0.01, 1), st.sampled_from(["correct", "confidence"]))
def test_noise_never_clears_a_failed_model(seed, share, column):
    random = rng(seed)
    run = gallery.usual(random, 3000, 1)
    rows = run.rows(run.stated * 0.85)
    assert "fail" in statuses(audited(rows))
    noise = random.random(len(rows)) if column == "confidence" else random.random(len(rows)) < 0.25
    noisy = [
        row | {column: float(value)} if random.random() < share else row
        for row, value in zip(rows, noise, strict=True)
    ]
    assert statuses(audited(noisy)) != {"pass"}


def test_rows_without_an_outcome_could_break_the_guarantee():
    rows = [{"confidence": 0.95, "correct": n % 20 > 0} for n in range(2000)]
    assert audited(rows).facts["threshold"] == 0.95
    assert audited(rows + [{"confidence": 0.95, "correct": None}] * 180).facts["threshold"] is None


def test_a_guarantee_on_a_rare_event_says_that_it_misses_the_events():
    result = audited([{"probability": 0.03, "outcome": n < 60} for n in range(2000)])
    assert (
        "does not hold for the cases with the event: 100%" in finding(result, "threshold").message
    )


def test_a_constant_is_not_said_to_know_when_it_is_wrong():
    result = audited([{"confidence": 0.3, "correct": n % 10 < 3} for n in range(2000)])
    assert "not shown to tell hard cases from easy" in finding(result, "quadrant").message
    assert "too seldom" not in finding(result, "calibration").message
