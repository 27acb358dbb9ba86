import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from fake_server import Say
from summaries import covers, statuses, value

import voirdire


def sums(count):
    return [{"question": f"What is {n} + 0?", "answer": n} for n in range(count)]


def number_in(call):
    return int(call.turns[0].partition("What is ")[2].split()[0])


def honest(chances):
    """A path is right with one of its question's chances, and the rating is that chance."""

    def model(call):
        if len(call.turns) > 1:
            stated = float(call.turns[1].split()[0])
            return Say("Yes" if stated > 0.5 else "No", {"Yes": stated, "No": 1 - stated})
        draw = random.Random(call.body["seed"])
        number = number_in(call)
        chance = draw.choice(chances[number % len(chances)])
        wrong = number + draw.randint(1, 2)
        return f"{chance} sure\nAnswer: {number if draw.random() < chance else wrong}"

    return model


def ratings_by_question(server):
    return Counter(number_in(call) for call in server.calls if len(call.turns) > 1)


def test_calibration_takes_one_path_and_one_rating_an_item(server, audit):
    server.model = honest([[0.7]])
    audit("calibration", data=sums(30))
    assert len(server.calls) == 60


def test_paths_that_the_user_asks_for_are_all_rated_for_calibration(server, audit):
    server.model = honest([[0.999]])
    audit("calibration", data=sums(10), samples=3)
    assert len(server.calls) == 60


def test_later_paths_are_rated_only_where_the_answers_differ(server, audit):
    server.model = honest([[0.9999], [0.0001], [0.0001, 0.9999]])
    found = audit("cisc", data=sums(30), samples=12)
    assert ratings_by_question(server) == {n: 12 if n % 3 else 1 for n in range(30)}
    assert statuses(found) == {"confidence_direction": "pass"}


def test_choosing_what_to_rate_biases_neither_calibration_nor_the_votes(server):
    # Where such paths are mixed, only 74% of them are right.
    server.model = honest([[0.88]])
    options = {"model": "m", "base_url": server.url, "data": sums(300), "limit": 300, "out": "run"}
    found = voirdire.audit("cisc", "calibration", **options).summary["audits"]
    again = voirdire.analyze("calibration", "run/paths.jsonl").summary["audits"]["calibration"]
    for calibration in (found["calibration"], again):
        assert calibration["metrics"]["accuracy"]["n"] == 300
        assert covers(calibration, "accuracy", 0.88)
    assert value(again, "ece") == pytest.approx(value(found["calibration"], "ece"))
    assert covers(found["cisc"], "accuracy_single", 0.88)
    assert value(found["cisc"], "brier_t") < 0.14


def test_the_saving_is_measured_at_5_and_10_on_more_paths_where_the_first_disagree(server):
    server.model = honest([[0.9999], [0.05, 0.95]])
    options = {"model": "m", "base_url": server.url, "data": sums(60), "out": "run"}
    cisc = voirdire.audit("cisc", "calibration", **options).summary["audits"]["cisc"]
    drawn = Counter(number_in(call) for call in server.calls if len(call.turns) == 1)
    assert {drawn[n] for n in range(0, 60, 2)} == {5}
    assert Counter(drawn.values())[20] == cisc["saving_questions"] > 20
    assert (cisc["cost_reduction_budget"], cisc["weighting_advice"]) == (10, "weight")
    assert min(value(cisc, "cost_reduction"), value(cisc, "cost_reduction_at_5")) > 0.4
    assert covers(cisc, "accuracy_single", 0.75)
    assert cisc["counts"]["calls"] == len(server.calls)
    assert json.loads(Path("run/ask.json").read_text())["vote_temperature"]


def test_leaving_out_unanimous_starts_leaves_the_saving_as_it_is():
    random = np.random.default_rng(0)
    every, chosen = [], []
    for question in range(800):
        answers = random.choice(4, 20, p=random.dirichlet([1.5, 0.3, 0.3, 0.3]))
        sure = 1 / (1 + np.exp(-random.normal(0.45 * (answers == 0))))
        rows = [
            {"id": question, "answer": 0, "prediction": int(answer), "confidence": stated}
            for answer, stated in zip(answers, sure, strict=True)
        ]
        every += rows
        chosen += rows if len(set(answers[:5])) > 1 else []
    found = (voirdire.analyze("cisc", rows).summary["audits"]["cisc"] for rows in (every, chosen))
    whole, part = (value(one, "cost_reduction_at_5") for one in found)
    assert len(chosen) < 0.8 * len(every)
    assert whole > 0.2
    assert abs(part - whole) < 0.05


def test_the_dry_run_covers_the_most_that_can_be_spent(server):
    server.model = honest([[0.5]])
    options = {"model": "m", "base_url": server.url, "data": sums(12)}
    assert voirdire.dry_run("cisc", "calibration", **options).total == 12 * 20 * 2
    voirdire.audit("cisc", "calibration", **options)
    assert len(server.calls) <= 12 * 20 * 2
