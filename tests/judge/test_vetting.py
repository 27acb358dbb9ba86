import asyncio
import json
import random
from pathlib import Path

import fake_models as fake
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from voirdire import Judge
from voirdire.judge.vetting import checks_needed

ROWS = [
    {"id": f"p{n}", "question": str(n), "answer_a": "good", "answer_b": "bad", "half": n % 2}
    for n in range(120)
]


def cheap_errs_on(wrong):
    def model(call):
        right = "good" in fake.between("answer_a", call.turns[0])
        number = int(fake.between("question", call.turns[0]))
        errs = call.body["model"] == "m" and wrong(number)
        return json.dumps({"reasons": "", "winner": "BA"[right != errs], "confidence": 95})

    return model


@pytest.fixture
def cascade(server):
    return {"model": "m", "base_url": server.url, "escalate": f"big@{server.url}"}


def verdicts(folder="run"):
    return [json.loads(line) for line in Path(folder, "verdicts.jsonl").read_text().splitlines()]


def test_a_file_is_escalated_whole_if_the_cheap_model_is_sure_and_wrong(server, cascade):
    server.model = cheap_errs_on(lambda number: number % 2)
    with pytest.raises(voirdire.IncompleteRunError) as stopped:
        voirdire.judge_file(ROWS, **cascade, out="run", max_calls=300)
    assert "cheap_model" in [check.name for check in stopped.value.report.outcome.checks]
    report = voirdire.judge_file(ROWS, **cascade, out="run")
    assert {row["winner"] for row in verdicts()} == {"a"}
    assert report.results["judge"].metrics["cheap_agreement"].estimate.value == 0.5
    assert len(server.calls) == 4 * len(ROWS)
    assert voirdire.report("run").summary == report.summary


def test_checks_go_on_in_batches(server, routes, monkeypatch):
    monkeypatch.setattr("voirdire.client.batches.vendor.FIRST_POLL", 0.001)
    server.model = cheap_errs_on(lambda number: number % 2)
    options = routes["openai"] | {"model": "openai/m", "escalate": "openai/big"}
    voirdire.judge_file(ROWS[:40], **options, batch=True, out="run")
    assert {row["winner"] for row in verdicts()} == {"a"}
    assert server.batches.created


def test_a_sound_cheap_model_is_checked_on_a_few_cases(server, cascade):
    server.model = cheap_errs_on(lambda number: False)
    metrics = voirdire.judge_file(ROWS, **cascade, out="run").results["judge"].metrics
    assert metrics["cheap_agreement"].estimate.value == 1
    assert sum(row["checked"] for row in verdicts()) == 7


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("sound", [False, True])
def test_a_judge_checks_its_cheap_model_case_by_case(server, cascade, sound, together):
    server.model = cheap_errs_on(lambda number: not sound and number % 2)

    async def judged(judge):
        cases = (judge.compare_async(str(n), "good", "bad") for n in range(120))
        return await asyncio.gather(*cases) if together else [await case for case in cases]

    with Judge(**cascade) as judge:
        found = asyncio.run(judged(judge))
    assert sum(verdict.winner == "a" for verdict in found) >= 119
    assert (7 <= sum(verdict.escalated for verdict in found) <= 12) == sound


def test_neighbouring_grades_on_a_fine_scale_agree(server, cascade):
    server.model = lambda call: json.dumps(
        {"reasons": "", "grade": 3 + (call.body["model"] == "m"), "confidence": 95}
    )
    rows = [{"question": str(n), "candidate": "x"} for n in range(15)]
    for grades, checked in (("1-10", 7), ("1-5", 15)):
        voirdire.judge_file(rows, **cascade, grades=grades, out=grades)
        assert sum(row["checked"] for row in verdicts(grades)) == checked


@given(st.integers(1, 400), st.floats(0, 1), st.floats(0.5, 0.99), st.integers(0, 99))
def test_checks_end_at_the_target_or_with_every_case(settled, rate, target, seed):
    draw = random.Random(seed)
    found = []
    while (needed := checks_needed(found, settled, target)) > len(found):
        found += [draw.random() < rate for _ in range(needed - len(found))]
    assert len(found) == settled or sum(found) / len(found) >= target


def test_verdicts_are_grouped_and_keep_the_users_columns(server):
    server.model = cheap_errs_on(lambda number: number % 2)
    rows = [row | {"calls": "mine", "label": "a"} for row in ROWS[:30]]
    report = voirdire.judge_file(rows, model="m", base_url=server.url, group_by="half", out="run")
    groups = report.results["judge"].breakdowns["groups"]
    assert [groups[half]["rate_raw"].value for half in "01"] == [1, 0]
    assert [groups[half]["agreement"].value for half in "01"] == [1, 0]
    assert verdicts()[1].items() >= {"half": "1", "data.calls": "mine", "calls": 2}.items()
    voirdire.report("run", "share", hide_text=True)
    assert "half" not in verdicts("share")[0]


def test_a_cascade_that_escalates_everything_is_called_a_waste(server, cascade):
    server.model = cheap_errs_on(lambda number: number % 2)
    report = voirdire.judge_file(ROWS[:40], **cascade)
    assert "Make the stronger one the `--model`" in report.summary["verdict"]
    assert "drawn at random" not in report.path.read_text()


@pytest.mark.parametrize("misses", [False, True])
@pytest.mark.parametrize("grades", [None, "1-5"])
def test_a_judge_that_misses_a_rare_class_fails(server, grades, misses):
    good, bad = (5, 1) if grades else ("pass", "fail")

    def model(call):
        number = int(fake.between("question", call.turns[0]))
        caught = number < (10 if misses else 30)
        return json.dumps({"reasons": "", "grade": bad if caught else good, "confidence": 95})

    server.model = model
    rows = [
        {"question": str(n), "candidate": "x", "label": bad if n < 30 else good} for n in range(200)
    ]
    options = {"model": "m", "base_url": server.url} | ({"grades": grades} if grades else {})
    report = voirdire.judge_file(rows, **options, fail_on="fail")
    rate = report.results["judge"].metrics["bad_graded_low" if grades else "true_negative_rate"]
    assert rate.estimate.value == pytest.approx(1 / 3 if misses else 1)
    assert report.exit_code == misses
    assert ("to `--fit`" in report.path.read_text()) != misses


def test_a_judge_of_pairs_that_misses_the_rarer_side_fails(server):
    server.model = cheap_errs_on(lambda number: number < 20)
    turned = {"answer_a": "bad", "answer_b": "good", "label": "b"}
    rows = [row | (turned if n < 30 else {"label": "a"}) for n, row in enumerate(ROWS)]
    report = voirdire.judge_file(rows, model="m", base_url=server.url)
    assert [(c.name, c.status) for c in report.outcome.checks] == [("judge_accuracy", "fail")]


def test_a_stopped_run_counts_its_calls_and_blames_none_that_it_did_not_make(server):
    server.model = lambda call: "Hmm."
    with pytest.raises(voirdire.IncompleteRunError) as stopped:
        voirdire.judge_file(ROWS, model="m", base_url=server.url)
    assert f"({len(server.calls)} with those" in str(stopped.value)
    notes = " ".join(stopped.value.report.results["judge"].notes)
    assert "stopped before it decided 110 cases" in notes and "A call failed" not in notes


@pytest.mark.parametrize("hard", [False, True])
def test_a_dry_run_is_near_for_easy_cases_and_a_bound_for_hard_ones(
    server, cascade, cli, jsonl, hard
):
    swayed = json.dumps({"reasons": "", "winner": "A", "confidence": 60})
    server.model = (lambda call: swayed) if hard else cheap_errs_on(lambda number: False)
    flags = [word for k, value in cascade.items() for word in (f"--{k.replace('_', '-')}", value)]
    words = ["judge", jsonl(ROWS), *flags, "--out", "run"]
    price = json.loads(cli(*words, "--dry-run", "--json").stdout)
    assert cli(*words, "--max-calls", price["max_calls"]).exit_code == 0
    near = price["largest" if hard else "likely"]["calls"]
    assert 0.65 * near < len(server.calls) <= near
    assert json.loads(cli(*words, "--dry-run", "--json").stdout)["calls"] == 0
