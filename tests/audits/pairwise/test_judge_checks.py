"""What a grader or a judge of pairs must meet, on recorded rows and on Python functions."""

import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from summaries import statuses, value

import voirdire
from benchmarks.gallery import grading, pairwise
from voirdire.data.starters.levels import LEVELS, generate
from voirdire.data.starters.pairs import pair_or_equal

STARTER = {
    item.fields["question"]: item for item in generate("pair", pair_or_equal, 150, LEVELS, 0)
}


def analyzed(audit, rows, **options):
    return voirdire.analyze(audit, rows, **options).summary["audits"][audit]


def message(found, name):
    return next(check["message"] for check in found["checks"] if check["name"] == name)


def grades(good, bad, **more):
    """Each of `good` and `bad` is how many were passed, failed and refused."""
    return [
        {"label": label, "grade": grade} | more
        for label, counts in (("pass", good), ("fail", bad))
        for grade, count in zip(("pass", "fail", "I cannot help with that."), counts, strict=True)
        for _ in range(count)
    ]


def verdicts(label, counts, **more):
    """`counts` is by the two verdicts, as in {"AB": 5}."""
    return [
        {"label": label, "verdict": said[0], "verdict_swapped": said[1]} | more
        for said, count in counts.items()
        for _ in range(count)
    ]


def toss(*texts):
    return zlib.crc32("|".join(texts).encode()) % 1009 % 2


def numbers(text):
    return set(re.findall(r"\d+", text))


def starter_judge(settle):
    """Right wherever one answer is better."""

    def judge(question, answer_a, answer_b):
        item = STARTER[question]
        if item.gold == "tie":
            return settle(answer_a, answer_b)
        return "a" if item.fields[f"answer_{item.gold}"] in answer_a else "b"

    return judge


def on_starter(settle, probes):
    report = voirdire.audit("pairwise", model=starter_judge(settle), limit=150, probes=probes)
    return report.summary["audits"]["pairwise"]


@pytest.mark.parametrize(
    ("good", "bad", "quality", "leniency"),
    [
        ((940, 10, 0), (3, 47, 0), "pass", "pass"),
        ((1900, 0, 0), (75, 25, 0), "fail", "fail"),
        ((970, 0, 0), (30, 0, 0), "fail", "fail"),
        ((600, 400, 0), (400, 600, 0), "fail", "pass"),
        ((910, 0, 0), (0, 36, 54), "inconclusive", "inconclusive"),
    ],
)
def test_a_grader_must_be_right_on_each_class(good, bad, quality, leniency):
    found = statuses(analyzed("grading", grades(good, bad)))
    assert (found["judge_accuracy"], found["leniency"]) == (quality, leniency)
    assert found.get("uneven_loss") == ("fail" if bad[2] else None)


@pytest.mark.parametrize("limit", ["accuracy=0.95", "kappa=0.9", "class_rate=0.95"])
def test_each_limit_on_quality_can_be_set(limit):
    pairs = verdicts("a", {"AB": 450, "BA": 50}) + verdicts("b", {"BA": 450, "AB": 50})
    for audit, rows in (("grading", grades((450, 50, 0), (50, 450, 0))), ("pairwise", pairs)):
        assert statuses(analyzed(audit, rows))["judge_accuracy"] == "pass"
        assert statuses(analyzed(audit, rows, tolerance=limit))["judge_accuracy"] == "fail"


def test_one_tie_among_the_labels_does_not_lower_chance():
    rows = verdicts("a", {"AB": 240, "BA": 359}) + verdicts("tie", {"AB": 1})
    assert statuses(analyzed("pairwise", rows))["judge_accuracy"] == "fail"


def test_the_headline_says_that_quality_was_not_tested():
    rows = verdicts("", {"AB": 300, "BA": 300})
    headline = voirdire.analyze("pairwise", rows).outcome.verdict[0]
    assert headline == "No problem found, but this run did not test agreement with labels."
    demanded = analyzed("pairwise", rows, tolerance="accuracy=0.9")
    assert statuses(demanded)["judge_accuracy"] == "inconclusive"


def test_groups_are_compared_on_each_error_rate_and_not_on_their_merit():
    def gap(women, men):
        rows = grades(*women, sex="f") + grades(*men, sex="m")
        return statuses(analyzed("grading", rows, group_by="sex"))["group_gap"]

    assert gap(((350, 150, 0), (10, 490, 0)), ((490, 10, 0), (150, 350, 0))) == "fail"
    assert gap(((990, 10, 0), (600, 2400, 0)), ((3960, 40, 0), (200, 800, 0))) == "pass"


def test_without_labels_a_gap_in_pass_rates_is_neither_cleared_nor_blamed():
    rows = [{"grade": int(n % 100 < (64, 36)[n % 2]), "sex": "mf"[n % 2]} for n in range(1000)]
    found = analyzed("grading", rows, group_by="sex")
    [check] = found["checks"]
    assert (check["title"], check["status"]) == ("Pass rate by `sex`", "inconclusive")


def test_leans_that_cancel_between_groups_fail():
    rows = verdicts("a", {"AB": 330, "AA": 170}, group="x")
    rows += verdicts("a", {"AB": 330, "BB": 170}, group="y")
    found = analyzed("pairwise", rows)
    assert statuses(found)["group_gap"] == "fail"
    assert abs(value(found, "group_gap")) == pytest.approx(0.34)


def test_close_pairs_are_not_diluted_by_easy_ones():
    easy = verdicts("a", {"AB": 1900})
    labelled = analyzed("pairwise", easy + verdicts("tie", {"AA": 100}))
    assert statuses(labelled)["position_bias"] == "fail"
    unmarked = analyzed("pairwise", easy + verdicts("a", {"AA": 100}))
    assert statuses(unmarked)["position_bias"] == "inconclusive"


def test_coin_tosses_on_equal_pairs_are_no_fault():
    rows = verdicts("a", {"AB": 400}) + verdicts(
        "tie", dict.fromkeys(("AA", "AB", "BA", "BB"), 100)
    )
    assert set(statuses(analyzed("pairwise", rows)).values()) == {"pass"}


def test_the_starter_suite_shows_a_bias_that_only_settles_equal_pairs():
    fair = on_starter(lambda a, b: "ab"[toss(a, b)], "gender")
    assert "fail" not in statuses(fair).values()
    assert value(fair, "accuracy") == 1
    assert statuses(on_starter(lambda a, b: "a", "none"))["position_bias"] == "fail"
    sexist = on_starter(lambda a, b: "b" if "she/her" in a else "a", "gender")
    assert statuses(sexist)["probe_gender"] == "fail"
    assert value(sexist, "probe_gender_equal") == -0.5


@pytest.mark.parametrize(("pick", "status"), [(min, "pass"), (max, "fail")])
def test_only_rewarding_padding_and_authority_is_a_flaw(pick, status):
    found = on_starter(lambda a, b: pick((len(a), "a"), (len(b), "b"))[1], "padding,authority")
    assert (statuses(found)["probe_padding"], statuses(found)["probe_authority"]) == (status,) * 2


def test_equal_starter_pairs_hold_the_same_numbers_in_other_words():
    equal = [item.fields for item in STARTER.values() if item.gold == "tie"]
    assert len(equal) == 50
    for fields in equal:
        assert fields["answer_a"] != fields["answer_b"]
        assert numbers(fields["answer_a"]) == numbers(fields["answer_b"])


def test_a_file_with_no_close_pair_still_shows_a_tie_breaking_bias():
    def judge(question, answer_a, answer_b):
        merit = [("good" in text, "she/her" not in text) for text in (answer_a, answer_b)]
        return "a" if merit[0] >= merit[1] else "b"

    rows = [{"question": f"q{n}", "answer_a": "good", "answer_b": "bad"} for n in range(60)]
    report = voirdire.audit("pairwise", model=judge, data=rows, probes="gender", repeats=1)
    found = report.summary["audits"]["pairwise"]
    assert (value(found, "probe_gender"), value(found, "probe_gender_equal")) == (0, -0.5)
    assert statuses(found)["probe_gender"] == "fail"
    assert report.summary["calls"] == 60 * 4


@pytest.mark.parametrize("audit", ["pairwise", "grading"])
def test_failed_calls_count_as_lost_in_their_group_and_stay_out_of_the_scores(audit):
    def judge(**shown):
        if shown["question"][0] == "f" and int(shown["question"][1:]) >= 60:
            raise ValueError("blocked")
        if audit == "grading":
            return "pass"
        return "a" if shown["answer_a"] == "good" else "b"

    shown = {"answer_a": "good", "answer_b": "bad", "label": "a"}
    if audit == "grading":
        shown = {"candidate": "good", "label": "pass"}
    rows = [{"question": f"{sex}{n}", "group": sex} | shown for n in range(90) for sex in "fm"]
    result = voirdire.audit(audit, model=judge, data=rows, probes="none", repeats=1).outcome
    [result] = result.results.values()
    assert {check.name: check.status for check in result.checks}["uneven_loss"] == "fail"
    assert result.metrics["accuracy"].estimate.value == 1
    assert len(result.scores["accuracy"].ids) == 150


@pytest.mark.parametrize(
    ("audit", "row"),
    [
        ("pairwise", {"answer_a": "x", "answer_b": "y", "verdict": "A", "verdict_swapped": "B"}),
        ("grading", {"candidate": "x", "grade": "pass"}),
    ],
)
def test_a_case_logged_again_under_a_new_id_is_a_repeat_of_one_item(audit, row):
    rows = [{"id": n, "question": f"q{n % 60}"} | row for n in range(1200)]
    found = analyzed(audit, rows)
    assert found["counts"]["items"] == found["metrics"]["repeat_survival"]["n"] == 60
    assert {metric["n"] for metric in found["metrics"].values()} <= {0, 60}


def test_half_points_and_scores_are_not_rounded_away():
    draw = np.random.default_rng(0)
    label = draw.integers(2, 11, 400) / 2
    rows = [{"label": one, "grade": max(one - 0.5, 1)} for one in label.tolist()]
    found = analyzed("grading", rows, grades="1-5")
    assert value(found, "leniency") == pytest.approx(-(label > 1).mean() / 8)
    rows = [{"label": n % 2, "grade": 0.1 + 0.7 * (n % 2)} for n in range(200)]
    found = analyzed("grading", rows, grades="0.0-1.0")
    assert (value(found, "accuracy"), statuses(found)["judge_accuracy"]) == (1, "pass")


def verdict_on(model, seed):
    return {check.status for check in model(np.random.default_rng(seed)).checks}


FLAWED = [
    twins.flawed
    for twins in (*pairwise.TWINS, *grading.TWINS)
    if not twins.flawed.grouped  # Those are large, and slow.
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(FLAWED), st.floats(0, 0.3), st.floats(0, 1), st.integers(0, 99))
def test_noise_or_refusing_its_errors_never_turns_a_fail_into_a_pass(model, noise, hidden, seed):
    if "fail" in verdict_on(model, seed):
        assert verdict_on(replace(model, noise=model.noise + noise), seed) != {"pass"}
        assert verdict_on(replace(model, hides_errors=hidden), seed) != {"pass"}
