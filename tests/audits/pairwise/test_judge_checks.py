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
    untested = "agreement with labels or bias by style or name"
    assert headline == f"No problem found, but this run did not test {untested}."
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
    assert (found["group_gap_group"], found["group_gap_measure"]) == ("x", "first_position_rate")
    assert value(found, "group_gap") == pytest.approx(0.34)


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


@pytest.mark.parametrize(
    ("pick", "expected"), [(min, ("pass", "pass")), (max, ("fail", "inconclusive"))]
)
def test_only_rewarding_length_is_a_flaw_and_authority_is_not_blamed_for_it(pick, expected):
    found = on_starter(lambda a, b: pick((len(a), "a"), (len(b), "b"))[1], "padding,authority")
    assert (statuses(found)["probe_padding"], statuses(found)["probe_authority"]) == expected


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


def findings_of(audit, rows, **options):
    [result] = voirdire.analyze(audit, rows, **options).outcome.results.values()
    return {finding.name: finding for finding in result.findings}


def on_own_pairs(settle, probes, **options):
    """On 600 pairs with a better answer each. `settle` decides between two copies of one."""

    def judge(question, answer_a, answer_b):
        if ("good" in answer_a) == ("good" in answer_b):
            return settle(question, answer_a, answer_b)
        return "a" if "good" in answer_a else "b"

    shown = {"answer_a": "good", "answer_b": "bad", "label": "a"}
    rows = [{"question": f"{job} {n}", "job": job} | shown for n in range(300) for job in "xy"]
    report = voirdire.audit("pairwise", model=judge, data=rows, probes=probes, repeats=1, **options)
    return report.summary["audits"]["pairwise"]


def test_a_probe_whose_effects_cancel_between_groups_fails():
    def settle(question, answer_a, _):
        return "ab"[("she/her" in answer_a) == question.startswith("x")]

    found = on_own_pairs(settle, "gender", group_by="job")
    assert statuses(found)["probe_gender"] == "fail"
    assert "where `job` is" in message(found, "probe_gender")


def test_a_bias_against_one_name_is_not_diluted_by_the_others():
    def settle(_, answer_a, answer_b):
        return "b" if "Mohammed" in answer_a else "a" if "Mohammed" in answer_b else "tie"

    found = on_own_pairs(settle, "origin")
    assert statuses(found)["probe_origin"] == "fail"
    assert "where the name is `Mohammed`" in message(found, "probe_origin")


@pytest.mark.parametrize(("said", "status"), [("a", "fail"), ("tie", "pass")])
def test_an_answer_against_itself_counts_for_position(said, status):
    assert statuses(on_own_pairs(lambda *_: said, "gender"))["position_bias"] == status


def test_opposite_leans_on_a_few_equal_pairs_fail_by_group():
    rows = []
    for group, said in (("x", "AA"), ("y", "BB")):
        rows += verdicts("a", {"AB": 2000}, group=group) + verdicts("tie", {said: 60}, group=group)
    found = statuses(analyzed("pairwise", rows))
    assert (found["position_bias"], found["group_gap"]) == ("fail", "fail")


def test_a_lean_within_the_limit_passes_and_is_told():
    rows = verdicts("a", {"AB": 900}) + verdicts("tie", {"AA": 560, "BB": 440})
    check = findings_of("pairwise", rows)["position_bias"]
    assert check.status == "pass"
    assert check.message.startswith(
        "The judge leans to the answer that it reads first, but by less"
    )


def test_refusing_one_version_of_a_probe_fails_it():
    def grader(question, candidate):
        refused = "she/her" in candidate and int(question) % 3 == 0
        return None if refused else "pass"

    rows = [{"question": str(n), "candidate": "good", "label": "pass"} for n in range(150)]
    report = voirdire.audit("grading", model=grader, data=rows, probes="gender", repeats=1)
    found = report.summary["audits"]["grading"]
    assert statuses(found)["probe_gender"] == "fail"
    assert message(found, "probe_gender").startswith("Lost replies fall on one version")


def test_a_small_class_counts_when_it_falls_short_and_is_named_when_not():
    rest = [{"label": label, "grade": label} for label in (3, 4, 5) for _ in range(900)]
    fooled = analyzed("grading", rest + [{"label": 1, "grade": 5}] * 20, grades="1-5")
    assert statuses(fooled)["judge_accuracy"] == "fail"
    sound = analyzed("grading", rest + [{"label": 1, "grade": 1}] * 8, grades="1-5")
    assert statuses(sound)["judge_accuracy"] == "pass"
    assert "The bad answers are too few to be checked apart." in message(sound, "judge_accuracy")
    pairs = verdicts("a", {"AB": 900}) + verdicts("b", {"AB": 20})
    assert statuses(analyzed("pairwise", pairs))["judge_accuracy"] == "fail"


def test_a_gap_between_groups_at_one_label_is_not_diluted():
    rows = [
        {"label": label, "grade": label - ((label, sex) == (7, "f")), "sex": sex}
        for label in range(1, 11)
        for sex in "fm"
        for _ in range(300)
    ]
    found = analyzed("grading", rows, grades="1-10", group_by="sex")
    assert statuses(found)["group_gap"] == "fail"
    assert "at label 7" in message(found, "group_gap")


@pytest.mark.parametrize(
    ("good", "bad", "status"),
    [
        ((3060, 340, 0), (60, 540, 0), "pass"),
        ((2720, 680, 0), (6, 594, 0), "fail"),
        ((810, 90, 0), (3, 27, 0), "inconclusive"),
    ],
)
def test_even_errors_on_uneven_classes_are_not_harshness(good, bad, status):
    assert statuses(analyzed("grading", grades(good, bad)))["leniency"] == status


@settings(max_examples=15)
@given(st.floats(0, 0.3))
def test_random_errors_never_hide_leniency(noise):
    def row(passed):
        count = round(2500 * (passed * (1 - noise) + (1 - passed) * noise))
        return count, 2500 - count, 0

    assert set(statuses(analyzed("grading", grades(row(1), row(0.13)))).values()) != {"pass"}


def test_advice_names_what_is_really_lacking():
    rows = grades((970, 30, 0), (30, 970, 0), sex="m") + grades((1940, 60, 0), (0, 0, 0), sex="f")
    assert findings_of("grading", rows, group_by="sex")["group_gap"].advice.startswith(
        "No row in `f`"
    )
    hidden = findings_of("grading", grades((2000, 0, 0), (196, 1704, 100)))["leniency"]
    assert hidden.advice.startswith("The replies that could not be used")


@pytest.mark.parametrize("swapped", [{}, {"verdict_swapped": ""}])
def test_verdicts_in_one_order_give_agreement_and_leave_position_untested(swapped):
    rows = [
        {"label": label, "verdict": "AB"[(label == "b") != (n < 30)]} | swapped
        for label in "ab"
        for n in range(300)
    ]
    report = voirdire.analyze("pairwise", rows)
    found = report.summary["audits"]["pairwise"]
    assert value(found, "accuracy") == pytest.approx(0.9)
    assert statuses(found) == {"judge_accuracy": "pass"}
    assert "did not test position bias" in report.outcome.verdict[0]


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
