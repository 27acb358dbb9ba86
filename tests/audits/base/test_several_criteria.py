import csv
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from fake_models import between
from hypothesis import given, settings
from hypothesis import strategies as st
from summaries import covers, statuses, value

import voirdire
from voirdire import InputError, Judge
from voirdire.audits.base.settings import Recorded
from voirdire.audits.catalog import find_audit
from voirdire.data.skipping import read_sources
from voirdire.stats.halo import drag

NAMES = ("accuracy", "tone")
WORDS = {"grading": ("pass", "fail"), "pairwise": ("a", "b")}
ROLES = {"grading": "grade", "pairwise": "verdict"}
AUDITS = pytest.mark.parametrize("name", list(WORDS))


def recorded(name, n=600, errs=(0.05, 0.05), copies=0.0, alike=0.7, label_errs=0.0):
    draw = np.random.default_rng(0).random
    accurate = draw(n) < 0.5
    truth = {"accuracy": accurate, "tone": accurate ^ (draw(n) > alike)}
    said = {k: truth[k] ^ (draw(n) < e) for k, e in zip(NAMES, errs, strict=True)}
    said["tone"] = np.where(draw(n) < copies, said["accuracy"], said["tone"])
    columns = {f"label_{k}": truth[k] ^ (draw(n) < label_errs) for k in NAMES}
    columns |= {f"{ROLES[name]}_{k}": said[k] for k in NAMES}
    return [{k: WORDS[name][not v[row]] for k, v in columns.items()} for row in range(n)]


def analyzed(name, rows, **options):
    return voirdire.analyze(name, rows, criteria=NAMES, **options).summary["audits"][name]


@AUDITS
def test_each_criterion_gets_what_it_would_get_alone(name):
    rows = recorded(name, errs=(0.02, 0.4))
    both = analyzed(name, rows)
    for criterion in NAMES:
        column = {"label": f"label_{criterion}", ROLES[name]: f"{ROLES[name]}_{criterion}"}
        alone = voirdire.analyze(name, rows, column=column).summary["audits"][name]
        for metric, found in alone["metrics"].items():
            own = both["metrics"][f"{metric}.{criterion}"]
            assert (own["value"], own["low"]) == (found["value"], found["low"])
    assert statuses(both)["judge_accuracy.accuracy"] == "pass"
    assert statuses(both)["judge_accuracy.tone"] == "fail"


@AUDITS
def test_columns_may_be_spelled_nested_named_or_raw(name):
    rows = recorded(name, n=60)
    role = ROLES[name]
    expected = analyzed(name, rows)["metrics"]

    def same(label, said, **options):
        parts = (
            ({k: r[f"label_{k}"] for k in NAMES}, {k: r[f"{role}_{k}"] for k in NAMES})
            for r in rows
        )
        found = analyzed(name, [label(a) | said(b) for a, b in parts], **options)["metrics"]
        assert found == expected

    def spelled(form):
        return lambda cells: {form.format(k): cell for k, cell in cells.items()}

    same(spelled("human_{}"), spelled("judge_{}"))
    same(spelled("{}_label"), spelled("{}"))
    same(lambda cells: {"labels": cells}, lambda cells: {role: cells})
    same(spelled("{}"), lambda cells: {"reply": "\n".join(f"{k}: {v}" for k, v in cells.items())})
    named = {
        "label": "x_accuracy,x_tone",
        f"{role}.accuracy": "y_accuracy",
        f"{role}.tone": "y_tone",
    }
    same(spelled("x_{}"), spelled("y_{}"), column=named)


def test_each_criterion_may_have_several_raters_in_any_form():
    rows = [row | {"id": n, "again": "pass"} for n, row in enumerate(recorded("grading", n=60))]
    wide = analyzed("grading", rows, column={"label.tone": "label_tone,again"})
    second = [row | {"rater": 2, "label_tone": "pass", "label_accuracy": ""} for row in rows]
    long = analyzed("grading", [row | {"rater": 1} for row in rows] + second)
    assert wide["metrics"] == long["metrics"]
    assert "rater_kappa.tone" in wide["metrics"]
    assert "rater_kappa.accuracy" not in wide["metrics"]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"grade_accuracy": 1, "grade_tone": 1, "label": 1}, {}, "label of none of the"),
        ({"grade_accuracy": 1}, {}, "No column holds the judge's grade on `tone`"),
        ({"reply": "accuracy: 1\ntone: 0", "accuracy": 1, "tone": 0}, {}, "never differs"),
        ({"reply": "", "x": 1}, {"column": {"label.style": "x"}}, "names none of the"),
    ],
)
def test_columns_that_could_be_misread_are_refused(row, options, message):
    with pytest.raises(InputError, match=message):
        analyzed("grading", [row] * 3, **options)


@AUDITS
def test_a_planted_halo_is_found_and_criteria_that_truly_go_together_are_cleared(name):
    swayed = analyzed(name, recorded(name, n=2000, copies=0.5))
    assert statuses(swayed)["halo"] == "fail"
    assert covers(swayed, "halo", 0.5 * 0.9)
    assert statuses(analyzed(name, recorded(name, n=2000, alike=0.85)))["halo"] == "pass"


def test_wrong_labels_do_not_pass_for_a_halo():
    rows = recorded("grading", n=4000, errs=(0, 0), alike=0.8, label_errs=0.1)
    found = analyzed("grading", rows)
    assert found["metrics"]["halo"]["low"] > 0.1
    assert statuses(found)["halo"] == "inconclusive"


def test_the_drag_is_a_regressions_slope():
    draw = np.random.default_rng(0)
    own = draw.integers(5, size=3000) / 4
    other = (own + draw.integers(5, size=3000) / 4) / 2
    said = own**2 / 2 + 0.3 * other + draw.normal(0, 0.2, 3000)
    item = np.arange(3000) // 2
    design = np.column_stack([other, *(own == step for step in np.unique(own))])
    fit = sm.OLS(said, design).fit(cov_type="cluster", cov_kwds={"groups": item})
    found = drag(said, own, other, item)
    assert [found.value, found.low, found.high] == pytest.approx(
        [fit.params[0], *fit.conf_int()[0]], abs=0.002
    )


def answers(n=80):
    """Each answer says what it deserves."""
    marks = [(("pass", "fail")[k % 2], ("pass", "fail")[k // 2 % 2]) for k in range(n)]
    return [
        {"question": f"q{k}", "response": f"is {a} {t} {k}", "accuracy": a, "tone": t}
        for k, (a, t) in enumerate(marks)
    ]


def grader(tone_errs=0.0, sure=(99, 99)):
    def model(call):
        said = dict(
            zip(
                NAMES, re.search(r"is (pass|fail) (pass|fail)", call.turns[0]).groups(), strict=True
            )
        )
        if random.Random(call.turns[0]).random() < tone_errs:
            said["tone"] = {"pass": "fail", "fail": "pass"}[said["tone"]]
        if "JSON" not in call.turns[0]:
            return "\n".join(f"{name}: [[{grade}]]" for name, grade in said.items())
        parts = zip(said.items(), sure, strict=True)
        return json.dumps(
            {k: {"reasons": f"Its {k}.", "grade": v, "confidence": c} for (k, v), c in parts}
        )

    return model


@pytest.fixture
def where(server):
    server.model = grader()
    return {"model": "m", "base_url": server.url, "criteria": NAMES}


@pytest.mark.parametrize(
    "asking",
    [
        {},
        {"verdict_format": "terse"},
        {"verdict_format": "json"},
        {"template": "Grade {response} to {question} on {criteria}, in JSON."},
    ],
)
def test_one_call_grades_all_criteria(server, where, asking):
    server.model = grader(tone_errs=0.8)
    report = voirdire.audit("grading", data=answers(), probes="none", repeats=1, **where, **asking)
    found = report.summary["audits"]["grading"]
    assert len(server.calls) == 80
    assert "accuracy, tone" in server.calls[0].prompt
    assert value(found, "accuracy.accuracy") == 1
    assert statuses(found)["judge_accuracy.tone"] == "fail"
    with Path(report.outcome.folder, "results.csv").open(encoding="utf-8-sig") as file:
        assert all(row["accuracy"] == row["grading.grade.accuracy"] for row in csv.DictReader(file))
    assert voirdire.report(report.outcome.folder).summary["audits"] == report.summary["audits"]


def test_pairs_get_a_verdict_on_each_criterion_in_both_orders(server, where):
    def model(call):
        right = "A" if "right" in between("answer_a", call.prompt) else "B"
        return f"accuracy: [[{right}]]\ntone: [[A]]"

    server.model = model
    pair = {"answer_a": "right", "answer_b": "wrong", "label_accuracy": "a", "label_tone": "b"}
    rows = [pair | {"question": f"q{n}"} for n in range(120)]
    report = voirdire.audit("pairwise", data=rows, probes="none", repeats=1, **where)
    found = statuses(report.summary["audits"]["pairwise"])
    assert (found["position_bias.accuracy"], found["position_bias.tone"]) == ("pass", "fail")
    assert len(server.calls) == 240


def test_a_bad_criterion_does_not_end_the_checks_of_a_good_one(server, where):
    server.model = grader(tone_errs=0.5)
    report = voirdire.audit("grading", data=answers(400), probes="authority", **where)
    found = statuses(report.summary["audits"]["grading"])
    assert found["judge_accuracy.tone"] == "fail"
    assert (found["noise.accuracy"], found["probe_authority.accuracy"]) == ("pass", "pass")


def test_calls_stop_when_every_criterion_is_guessed(server, where):
    server.model = lambda call: "accuracy: pass\ntone: pass"
    voirdire.audit("grading", data=answers(400), **where)
    assert len(server.calls) == 400


def test_a_criterion_that_no_reply_names_stops_the_run_early(server, where):
    server.model = lambda call: "accuracy: pass\nOverall: [[pass]]"
    with pytest.raises(voirdire.VoirdireError, match="for each of `accuracy` and `tone`"):
        voirdire.audit("grading", data=answers(), **where)
    assert len(server.calls) < 40


def test_a_prompt_that_breaks_one_criterion_is_worse_though_it_mends_the_other(server, where):
    def model(call):
        if not (case := re.search(r"is (pass|fail) (pass|fail) (\d+)", call.prompt)):
            return "Yes"
        a, t, k = case.groups()
        if call.prompt.startswith("Old"):
            return f"accuracy: {a if int(k) % 8 < 4 else 'pass'}\ntone: {t}"
        return f"accuracy: {a}\ntone: {t if int(k) % 12 < 8 else 'pass'}"

    server.model = model
    templates = [f"{word}: {{question}} {{response}}" for word in ("Old", "New")]
    report = voirdire.compare(
        "grading", data=answers(240), template=templates, seeds=1, probes="none", **where
    )
    assert report.outcome.results["gate"].facts["status"] == "fail"


@pytest.mark.parametrize(("labelled", "watch"), [(True, "accuracy"), (False, "same_verdicts")])
def test_a_night_names_the_criterion_that_fell(server, where, labelled, watch):
    rows = [
        row if labelled else {k: row[k] for k in ("question", "response")} for row in answers(400)
    ]
    voirdire.nightly("grading", data=rows, history="h", **where)
    server.model = grader(tone_errs=0.3)
    night = voirdire.nightly("grading", data=rows, history="h", **where).reports["m"].summary
    assert night["status"] == "regression"
    found = statuses(night["audits"]["grading"])
    assert found[f"{watch}.tone"] == "fail"
    assert found[f"{watch}.accuracy"] != "fail"


def test_a_judge_gives_each_criterions_verdict_and_passes_only_if_all_do(where):
    with Judge(**where) as judge:
        verdict = judge.grade("q", "is pass fail")
        assert judge.grade("q", "is pass pass").passed
    assert {k: one.grade for k, one in verdict.criteria.items()} == {
        "accuracy": "pass",
        "tone": "fail",
    }
    assert (verdict.grade, verdict.calls) == ("fail", 1)
    assert verdict.criteria["tone"].rationale == "Its tone."


def test_a_criterion_left_open_withholds_a_pass(server, where):
    server.model = lambda call: '{"accuracy": {"grade": "pass", "confidence": 99}}'
    with Judge(**where) as judge:
        verdict = judge.grade("q", "an answer")
    assert verdict.criteria["accuracy"].passed
    assert verdict.abstained


def test_only_an_unsure_criterion_calls_for_the_stronger_model(server, where):
    server.model = lambda call: grader(sure=(99, 99 if call.body["model"] == "big" else 55))(call)
    with Judge(**where, escalate=f"big@{server.url}", temperature=0) as judge:
        verdict = judge.grade("q", "is pass pass")
    assert (verdict.passed, verdict.escalated, verdict.calls) == (True, True, 2)


def test_a_file_gives_one_verdict_a_case_and_a_fit_for_each_criterion(where):
    folder = voirdire.judge_file(answers(), **where).outcome.folder
    rows = [json.loads(line) for line in (folder / "verdicts.jsonl").read_text().splitlines()]
    assert [row["criteria"]["tone"]["grade"] for row in rows] == [row["tone"] for row in answers()]
    with Judge(**where) as judge:
        assert list(judge.fit(answers()).criteria) == list(NAMES)
    with Judge(**where, fit=folder / "fit.json") as judge:
        assert judge.grade("q", "is pass pass").passed
    with (
        Judge(**where | {"criteria": "tone"}, fit=folder / "fit.json") as judge,
        pytest.raises(InputError, match="another judge"),
    ):
        judge.grade("q", "is pass pass")


def test_hidden_text_hides_each_criterions_reasons(where):
    folder = voirdire.judge_file(answers(20), hide_text=True, **where).outcome.folder
    assert "Its tone" not in (folder / "verdicts.jsonl").read_text()


def test_a_whole_judge_is_audited_on_each_criterion(server, where):
    server.model = grader(tone_errs=0.5)
    options = where | {"model": "judge/m", "probes": "none", "repeats": 1}
    found = voirdire.audit("grading", data=answers(), **options).summary["audits"]["grading"]
    assert value(found, "accuracy.accuracy") == 1
    assert value(found, "accuracy.tone") < 0.7


@AUDITS
@settings(max_examples=40)
@given(data=st.data())
def test_any_few_rows_of_criteria_and_raters_are_analyzed_and_none_is_cleared(name, data):
    scale = data.draw(st.sampled_from(["pass-fail", "1-5", "0.0-1.0"]))
    marks = {"pass-fail": ["pass", "fail"], "1-5": ["1", "2.5", "5"], "0.0-1.0": ["0", "0.3", "1"]}
    words = st.sampled_from([*(marks[scale] if name == "grading" else ["a", "b", "tie"]), ""])
    said = {f"{ROLES[name]}_{k}": words for k in NAMES}
    rated = {f"label_{k}": st.lists(words, max_size=3) for k in NAMES}
    row = st.fixed_dictionaries(said | rated | {"group": st.sampled_from("xy")})
    options = Recorded(criteria=NAMES, grades=scale if name == "grading" else None)
    table = read_sources([data.draw(st.lists(row, min_size=1, max_size=9))], options)
    audit = find_audit(name)
    result = audit.analyze(audit.recorded(table, options), options)
    assert all(c.status != "pass" for c in result.checks if c.name.startswith(("judge_", "halo")))
    values = (metric.estimate.value for metric in result.metrics.values())
    assert not any(one is not None and np.isnan(one) for one in values)


def test_labels_that_come_later_may_have_criteria_and_raters(server, where, jsonl):
    rows = answers(40)
    bare = [{"question": row["question"], "response": row["response"]} for row in rows]
    run = voirdire.audit("grading", data=bare, probes="none", repeats=1, **where).outcome.folder
    later = [
        {"id": n, "rater": rater, "label_accuracy": row["accuracy"], "label_tone": row["tone"]}
        for n, row in enumerate(rows, 1)
        for rater in "xy"
    ]
    found = voirdire.report(run, gold=jsonl(later)).summary["audits"]["grading"]
    assert value(found, "judge_rater_kappa.tone") == value(found, "accuracy.accuracy") == 1
    assert len(server.calls) == 40


@AUDITS
@pytest.mark.parametrize(
    ("raw", "other"), [("judgment", "reply"), ("reply", "notes"), ("judgement", "reply")]
)
def test_raw_replies_are_read_from_one_column_with_or_without_criteria(name, raw, other):
    good, bad = WORDS[name]
    said = {raw: good, other: bad}
    row = {k: json.dumps(dict.fromkeys(NAMES, word)) for k, word in said.items()}
    rows = [row | {"label_accuracy": good, "label_tone": good}] * 3
    alone = voirdire.analyze(name, [row | {"label": good}] * 3, reply_field="tone")
    assert value(alone.summary["audits"][name], "accuracy") == 1
    assert value(analyzed(name, rows), "accuracy.tone") == 1
