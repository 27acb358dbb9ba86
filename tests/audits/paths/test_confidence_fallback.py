import json
from pathlib import Path

import fake_models
import pytest
from fake_server import Say, error

SOLVER = fake_models.solver()


def refuses(call):
    return error(400, "logprobs is not supported") if "logprobs" in call.body else SOLVER(call)


def ignores(call):
    return fake_models.solver(logprobs=False)(call)


def rating_with(first, text="Yes"):
    return lambda call: Say(text, first) if "Yes or No" in call.prompt else SOLVER(call)


def loses_them_midway(call):
    return SOLVER(call) if call.number < 80 else ignores(call)


@pytest.mark.parametrize(
    "model",
    [
        refuses,
        ignores,
        loses_them_midway,
        rating_with({"Yes": 1, "No": 0}),
        rating_with({"Yes": 1, "No": 1}),
        rating_with({"Well": 0.9, "Yes": 0.05, "No": 0.01}, "Well"),
    ],
    ids=["refused", "ignored", "lost", "0 and -9999", "all zero", "little mass"],
)
def test_unusable_logprobs_fall_back_to_a_verbal_score(server, audit, model):
    server.model = model
    found = audit("cisc", limit=40, samples=3, out="run")
    assert found["confidence_method"] == "verbal_100"
    assert found["counts"]["unparsed"] == found["counts"]["truncated"] == 0
    assert "fell back to a verbal score" in Path("run/report.md").read_text()
    # Every rating is made the one way, and no path is sampled twice.
    rows = map(json.loads, Path("run/paths.jsonl").read_text().splitlines())
    rated = sum(row["confidence"] is not None for row in rows)
    assert sum("0 (surely wrong)" in call.prompt for call in server.calls) == rated > 80
    assert sum(len(call.turns) == 1 for call in server.calls) == 120


def test_the_fallback_comes_before_most_of_the_money_is_spent(server, audit):
    server.model = ignores
    audit("cisc", limit=100, samples=5)
    assert 4 <= sum("Yes or No" in call.prompt for call in server.calls) <= 20


def test_good_logprobs_give_p_true(server, audit):
    server.model = rating_with({"Yes": 0.5, " yes": 0.1, "No": 0.2, "Hm": 0.2})
    found = audit("calibration", limit=10, samples=2)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.75)


def test_a_rating_repeats_the_question_and_path_unchanged(server, audit):
    server.model = SOLVER
    audit("cisc", limit=1, samples=1)
    path, rating = server.calls
    assert rating.turns[:2] == [path.prompt, SOLVER(path)]


def test_an_unreadable_rating_is_missing_not_zero(server, audit):
    def model(call):
        if "0 (surely wrong)" in call.prompt:
            return "Hard to say." if call.number % 5 == 0 else "80"
        return ignores(call)

    server.model = model
    found = audit("calibration", limit=20, samples=2)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.8)
    assert found["counts"]["unparsed"] > 0


def test_a_reasoning_model_gets_room_to_think_before_it_rates(server, audit):
    server.model = lambda call: (
        "<think>Hm.</think>" + ("Answer: 3" if len(call.turns) == 1 else "7")
    )
    audit("cisc", limit=1, samples=1, max_tokens=999)
    assert {call.body["max_tokens"] for call in server.calls} == {999}
