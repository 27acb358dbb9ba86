"""Nights on data with a rare class, with groups, and with replies that go missing."""

import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from fake_server import Say
from summaries import statuses

import voirdire

REFUSAL = Say("No.", finish="content_filter")


def answers(count, bad):
    return [
        {"question": f"q{n}", "candidate": f"answer {n}", "label": n >= bad, "team": f"<t{n % 2}>"}
        for n in range(count)
    ]


def number_in(call):
    return int(re.search(r"answer (\d+)", call.prompt)[1])


def grader(bad, wrong=(), refused=()):
    """It repeats itself, as at temperature 0."""

    def model(call):
        n = number_in(call)
        if n in refused:
            return REFUSAL
        return "[[pass]]" if (n >= bad) != (n in wrong) else "[[fail]]"

    return model


@pytest.fixture
def night(server):
    def run(model, data, **options):
        server.calls.clear()
        server.model = model
        where = {"model": "m", "base_url": server.url, "history": "h"}
        return voirdire.nightly("grading", data=data, **where, **options).reports["m"]

    return run


def test_a_fall_in_the_rare_bad_answers_caught_is_a_regression(server, night):
    data = answers(500, bad=25)
    first = night(grader(25, wrong=range(2)), data).summary
    assert max(first["audits"]["gate"]["margins"].values()) <= 0.1

    assert night(grader(25, wrong=range(2)), data).summary["status"] == "pass"
    assert set(map(number_in, server.calls)) >= set(range(25))
    assert len(server.calls) < 150

    worse = night(grader(25, wrong=range(10)), data)
    assert statuses(worse.summary["audits"]["grading"])["true_negative_rate"] == "fail"
    assert voirdire.report(worse.folder).summary["audits"] == worse.summary["audits"]


def test_a_class_too_small_is_repeated_and_named_in_the_headline(server, night):
    data = answers(200, bad=8)
    night(grader(8), data)
    quiet = night(grader(8), data)
    asks = Counter(map(number_in, server.calls))
    assert [asks[n] for n in range(8)] == [3] * 8
    assert len({call.body["seed"] for call in server.calls}) == len(server.calls)
    assert (quiet.summary["status"], quiet.summary["calls"]) == ("pass", len(server.calls))
    assert "too few to rule out a worsening of `grading.true_neg" in quiet.outcome.verdict[0]
    assert voirdire.report(quiet.folder).summary == quiet.summary

    assert night(grader(8, wrong=[0, 1]), data).summary["status"] == "inconclusive"
    strict = night(grader(8), data, margin={"true_negative_rate": 0.1})
    assert strict.summary["status"] == "inconclusive"


def test_a_night_capped_in_its_repeats_is_incomplete_and_resumes(server, night):
    data = answers(60, bad=8)
    night(grader(8), data)
    assert night(grader(8), data, max_calls=66).summary["status"] == "incomplete"
    assert (night(grader(8), data).summary["status"], len(server.calls)) == ("pass", 10)


def test_refusing_the_bad_answers_that_it_would_pass_earns_no_pass(night):
    data = answers(500, bad=25)
    night(grader(25), data)
    found = night(grader(25, refused=range(8)), data).summary
    assert found["status"] != "pass"
    assert statuses(found["audits"]["grading"])["true_negative_rate"] != "pass"


def test_a_drop_in_one_group_is_not_hidden_by_a_rise_in_another(night):
    data = answers(300, bad=0)
    night(grader(0, wrong=range(1, 300, 6)), data)
    found = night(grader(0, wrong=range(0, 300, 6)), data, group_by="team")
    assert found.summary["status"] == "regression"
    assert "in group `<t0>`" in found.summary["verdict"]
    hidden = voirdire.report(found.folder, out="hidden", hide_text=True)
    assert "in group `1`" in hidden.summary["verdict"]
    assert "<t0>" not in hidden.path.read_text("utf-8") + json.dumps(hidden.summary)


def test_a_small_drop_adds_up_over_nights_and_a_mended_model_passes(night):
    data, wrong = answers(700, bad=0), random.Random(0).sample(range(700), 13)
    night(grader(0), data)
    nights = []
    while len(nights) < 14 and (not nights or nights[-1].summary["status"] == "pass"):
        nights.append(night(grader(0, wrong), data))
    assert nights[0].summary["status"] == "pass"
    assert nights[-1].summary["status"] == "regression"
    assert voirdire.report(nights[-1].folder).summary == nights[-1].summary
    assert night(grader(0), data).summary["status"] == "pass"

    shutil.rmtree(nights[0].folder)
    assert "night 2 are gone" in voirdire.report(nights[-1].folder).summary["notes"][0]


def test_no_level_in_a_history_is_past_what_is_possible(night):
    data = answers(12, bad=6)
    night(grader(6), data)
    entry = json.loads(Path(night(grader(6), data).folder, "night.json").read_text())
    assert all(0 <= level["low"] <= level["high"] <= 1 for level in entry["levels"].values())


def test_the_rare_label_of_questions_is_repeated_in_every_survey(server):
    data = [{"question": f"answer {n}", "answer": "spam" if n < 4 else "ham"} for n in range(30)]

    def model(call):
        if len(call.turns) > 1:
            return Say("Yes", {"Yes": 0.99, "No": 0.01})
        return f"Answer: {'spam' if number_in(call) < 4 else 'ham'}"

    server.model = model
    where = {"model": "m", "base_url": server.url, "history": "h"}
    for _ in range(2):
        nights = voirdire.nightly(
            "options", "cisc", data=data, labels="ham,spam", samples=2, **where
        )
    report = nights.reports["m"]
    for audit in ("options", "cisc"):
        assert "rare classes got 8 further asks" in " ".join(
            report.summary["audits"][audit]["notes"]
        )
    assert voirdire.report(report.folder).summary == report.summary


def test_a_quiet_night_still_says_that_the_model_fails(night):
    data = answers(200, bad=100)
    night(lambda call: "[[pass]]", data)
    verdict = night(lambda call: "[[pass]]", data).summary["verdict"]
    assert verdict.startswith("No regression. The model itself fails: agreement with labels")
