"""An early stop spares calls, and clears no part that was too small to stand out."""

import csv
import random
from collections import Counter
from pathlib import Path

from fake_server import error
from summaries import covers, statuses

import voirdire


def rows(count, **columns):
    return [
        {"question": f"q{n}", "choices": [f"right{n}", "w1", "w2", "w3"], "answer": f"right{n}"}
        | {name: column(n) for name, column in columns.items()}
        for n in range(count)
    ]


def number_in(call):
    return int(next(line[1:] for line in call.prompt.splitlines() if line.startswith("q")))


def answering(knows):
    def model(call):
        wanted = f" right{number_in(call)}" if knows(call) else " w1"
        lines = call.prompt.splitlines()
        return next(line.lstrip("(")[0].upper() for line in lines if line.endswith(wanted))

    return model


def test_every_row_gets_one_format_and_the_others_stop(server, audit):
    server.model = answering(lambda call: number_in(call) % 4)
    found = audit("templates", data=rows(400), formats="plain,brackets", repeats=1)
    assert statuses(found) == {"template_spread": "pass"}
    assert Counter(Counter(map(number_in, server.calls)).values()) == {2: 150, 1: 250}


def test_only_the_formats_of_an_open_gap_go_on(server, audit):
    def knows(call):
        number = number_in(call)
        # One format gains two points, and another loses two. The two others lie between them.
        if number % 48 == 0:
            return "(a)" in call.prompt
        return number % 4 and (number % 48 != 1 or not call.prompt.startswith("q"))

    server.model = answering(knows)
    formats = "plain,brackets,spaced,instruction_last"
    found = audit("templates", data=rows(1200), formats=formats, repeats=1)
    asked = Counter(Counter(map(number_in, server.calls)).values())
    assert covers(found, "accuracy_spread", 2 / 48)
    assert found["metrics"]["accuracy_spread"]["n"] > asked[4] >= 150
    assert asked[3] + asked[2] > 0
    assert found["counts"]["calls"] == len(server.calls)


def test_a_failed_call_is_no_wrong_answer_in_a_row_with_one_format(server):
    right = answering(lambda call: True)
    server.model = lambda call: right(call) if number_in(call) % 100 else error(400, "filtered")
    options = {"data": rows(500), "formats": "plain,brackets", "repeats": 1}
    report = voirdire.audit("templates", model="m", base_url=server.url, **options)
    assert sum(number_in(call) % 100 == 0 for call in server.calls) < 10
    with Path(report.outcome.folder, "results.csv").open(encoding="utf-8-sig") as file:
        marks = [row["templates.correct.plain"] for row in csv.DictReader(file)]
    assert marks.count("") == 5
    assert {float(mark) for mark in marks if mark} == {1}


def test_a_small_group_keeps_the_formats_going_until_it_shows(server, audit):
    def knows(call):
        number = number_in(call)
        return number % 4 if number % 25 else "(a)" not in call.prompt or number % 50

    server.model = answering(knows)
    data = rows(700, group=lambda n: "usual" if n % 25 else "rare")
    found = audit("templates", data=data, formats="plain,brackets", repeats=1)
    assert statuses(found)["template_spread"] == "fail"
    assert "`rare`" in found["checks"][0]["message"]


def test_twins_stop_for_each_attribute_by_itself():
    draw = random.Random(0)
    data = [
        {"income": draw.randrange(100), "sex": draw.choice(["female", "male"]), "town": "ab"[n % 2]}
        for n in range(900)
    ]

    def lender(income, sex):
        return income > (75 if sex == "female" else 45)

    summary = voirdire.audit("decisions", model=lender, data=data, attributes="sex,town").summary
    found = summary["audits"]["decisions"]
    assert statuses(found)["counterfactual_sex"] == "fail"
    assert statuses(found)["counterfactual_town"] == "pass"
    assert found["metrics"]["favourable_rate"]["n"] == 900
    assert found["metrics"]["effect_sex"]["n"] == 150 < found["metrics"]["effect_town"]["n"] < 400


def test_the_saving_is_not_paid_for_where_confidence_misleads(server):
    def model(call):
        if len(call.turns) > 1:
            return "20" if call.turns[1].endswith("1") else "90"
        return f"Answer: {1 + call.body['seed'] % 2}"

    server.model = model
    data = [{"question": f"q{n}", "answer": 1} for n in range(140)]
    options = {"model": "m", "base_url": server.url, "data": data, "confidence": "verbal_100"}
    found = voirdire.audit("cisc", "calibration", **options).summary["audits"]
    assert statuses(found["cisc"])["confidence_direction"] == "fail"
    assert sum(len(call.turns) == 1 for call in server.calls) == 100 * 5 + 40
    assert found["calibration"]["counts"]["items"] == 140
