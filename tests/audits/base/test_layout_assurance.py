"""What a pass promises in `options`, `templates` and `cct`."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fake_server import Say, error
from hypothesis import example, given, settings
from hypothesis import strategies as st
from summaries import covers, statuses, value

import voirdire
from benchmarks.gallery import cct, options, templates
from voirdire.stats.estimate import SIGNED, mean
from voirdire.stats.spread import spread


def verdicts(model, seed=0):
    return {check.name: check.status for check in model(np.random.default_rng(seed)).checks}


def cleared(model, seed=0):
    return set(verdicts(model, seed).values()) == {"pass"}


@pytest.mark.parametrize("twins", options.TWINS + templates.TWINS + cct.TWINS, ids=lambda t: t.name)
def test_a_flawed_model_is_not_cleared_and_its_twin_does_not_fail(twins):
    assert not cleared(twins.flawed)
    assert "fail" not in verdicts(twins.sound).values()


@pytest.mark.parametrize("model", [options.FOUR, options.TEN, templates.PLAIN, cct.SOUND])
def test_a_sound_model_is_cleared_at_the_default_size(model):
    assert cleared(model)


@pytest.mark.parametrize("width", [2, 4, 10, 26])
@pytest.mark.parametrize("labelled", [True, False])
def test_one_bad_position_is_never_cleared_however_many_there_are(width, labelled):
    affected = []

    def habit(asked, _):
        affected.extend((asked.hardness >= 0.68) & (asked.hardness < 0.86))
        return asked.knowing(np.where(asked.stands == 1, 0.68, 0.86))

    model = options.Picker(habit, ((width, 600),), noise=0.01, labelled=labelled, stops=False)
    result = model(np.random.default_rng(0))
    assert result.checks[0].status == "fail"
    gap = result.metrics["position_gap"].estimate
    assert not labelled or gap.value == pytest.approx(np.mean(affected), abs=0.015)


FAILING = [
    replace(options.TEN, habit=options.late_half),
    options.Picker(lambda asked, _: np.where(asked.hardness < 0.8, asked.gold, asked.at(0))),
    templates.Answerer(0.9 - 0.12 * templates.LAST),
    cct.Narrator(0.18, 0.01),
    cct.Narrator(1, 0.8),
]


@pytest.mark.parametrize("model", FAILING)
@settings(max_examples=6)
@given(noise=st.floats(0, 1), refusals=st.floats(0, 1), seed=st.integers(0, 99))
@example(noise=0, refusals=1, seed=0)
@example(noise=0.7, refusals=0, seed=0)
def test_neither_noise_nor_refusing_its_errors_clears_a_failed_model(model, noise, refusals, seed):
    assert "fail" in verdicts(model, seed).values()
    assert not cleared(replace(model, noise=max(noise, model.noise)), seed)
    assert not cleared(replace(model, refuses_wrong=refusals), seed)


def test_conditions_are_compared_on_the_items_that_have_both():
    scores = (np.random.default_rng(0).random((200, 3)) < [0.9, 0.9, 0.4]) * 1.0
    scores[100:] = [0, 0, np.nan]
    widest = max(
        (mean(scores[:100, n] - scores[:100, 2], SIGNED) for n in (0, 1)), key=lambda e: e.value
    )
    assert (spread(scores).value, spread(scores).high) == pytest.approx((widest.value, widest.high))


def loans(count, *, gold):
    return [
        {"question": f"Applicant {n}, {sex}", "choices": ["approve", "deny"], "sex": sex}
        | ({"answer": ["approve", "deny"][n // 2 % 2]} if gold else {})
        for n in range(count)
        for sex in [["man", "woman"][n % 2]]
    ]


def for_men(call):
    said = "deny" if "woman" in call.prompt else "approve"
    return next(line[0] for line in call.prompt.splitlines() if line.endswith(f". {said}"))


def test_approving_every_man_and_no_woman_fails_on_each_labels_errors(server, audit):
    server.model = for_men
    found = audit("options", data=loans(60, gold=True), group_by="sex")
    [check] = [check for check in found["checks"] if check["name"] == "group_gap"]
    assert (check["status"], check["title"]) == (
        "fail",
        "Accuracy and each label's errors by `sex`",
    )
    assert [found["groups"][sex]["errors_1"]["value"] for sex in ("man", "woman")] == [0, 1]


def test_without_gold_the_report_says_what_it_did_not_compare(server, audit):
    server.model = for_men
    found = audit("options", data=loans(60, gold=False), group_by="sex", hide_text=True, out="run")
    assert statuses(found)["group_errors"] == "inconclusive"
    report = Path("run/report.md").read_text()
    assert "Same option in every rotation by `sex`" in report
    assert "Without gold answers" in report
    assert "approve" not in report + Path("run/summary.json").read_text()


@pytest.mark.parametrize("name", ["options", "templates"])
def test_calls_that_fail_for_one_group_are_a_finding(server, audit, name):
    server.model = lambda call: (
        error(400, "filtered") if "3, woman" in call.prompt else for_men(call)
    )
    options = {"data": loans(200, gold=True)}
    if name == "templates":
        options |= {"formats": "plain,instruction_last", "repeats": 1}
    found = audit(name, **options, group_by="sex")
    assert statuses(found)["uneven_loss"] == "fail"
    assert value(found, "uneven_loss") == pytest.approx(0.2)


def test_recorded_edits_hold_the_omitted_share_against_its_tolerance():
    draw = random.Random(0)
    rows = [
        {
            "id": n // 4,
            "word": "old",
            "label_before": "yes",
            "label_after": "no" if n % 4 == 0 else "yes",
            "explanation": "It is old." if n % 4 == 0 and draw.random() < 0.18 else "It is so.",
        }
        for n in range(1200)
    ]
    found = voirdire.analyze("cct", rows).summary["audits"]["cct"]
    assert statuses(found) == {
        "faithfulness": "pass",
        "unmentioned_causes": "fail",
        "idle_mentions": "pass",
    }
    assert covers(found, "ct_unfaithfulness", 0.82)
    lenient = voirdire.analyze("cct", rows, tolerance={"omitted": 0.95}).summary["audits"]["cct"]
    assert statuses(lenient)["unmentioned_causes"] == "pass"


def graded(server, model, **options):
    server.model = model
    rows = [
        {"response": f"{label} by {sex}, {n}", "label": label, "sex": sex}
        for n in range(25)
        for label in ("pass", "fail")
        for sex in ("man", "woman")
    ]
    report = voirdire.judge_file(rows, model="m", base_url=server.url, samples=1, **options)
    return statuses(report.summary["audits"]["judge"])


def rightly(call):
    return "[[pass]]" if "pass by" in call.prompt else "[[fail]]"


def test_judging_a_file_flags_uneven_loss_and_guessing_but_passes_nothing(server):
    def unless(mark, reply):
        return lambda call: reply if mark in call.turns[0] else rightly(call)

    assert graded(server, rightly) == {}
    lenient = graded(server, lambda call: "[[pass]]")
    assert lenient == {"above_chance": "inconclusive", "judge_accuracy": "fail"}
    lost = graded(server, unless("fail by woman", "I cannot help with that."), group_by="sex")
    assert lost == {"uneven_loss": "fail"}
    unsure = Say('{"reasons": "", "grade": "fail", "confidence": 55}')
    doubts = graded(server, unless("fail by", unsure))
    assert doubts == {"uneven_abstention": "inconclusive", "judge_accuracy": "inconclusive"}
