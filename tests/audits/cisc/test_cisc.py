import json
from pathlib import Path

import fake_models
import numpy as np
import pytest
from fake_server import Say

import voirdire
from voirdire import InputError


def analyze(*data, **options):
    return voirdire.analyze("cisc", *data, **options).summary["audits"]["cisc"]


def paths(signal, questions=300, size=12, seed=0):
    random = np.random.default_rng(seed)
    return [
        {"id": q, "answer": 0, "prediction": int(a), "tokens": 200, "rating_tokens": 20}
        | {"confidence": float(np.clip(random.normal(0.5 + signal * (a == 0), 0.15), 0, 1))}
        for q in range(questions)
        for a in random.choice(4, size, p=random.dirichlet([3, 1.5, 1, 1]))
    ]


def message(found, name):
    return next(f["message"] for f in found["findings"] if f["name"] == name)


def test_useful_confidence_saves_paths_and_the_ratings_are_counted():
    found = analyze(paths(0.15))
    metrics = {name: metric["value"] for name, metric in found["metrics"].items()}
    assert found["weighting_helps"]
    assert metrics["wqd"] == pytest.approx(0.76, abs=0.02)
    assert metrics["accuracy_cisc"] > metrics["accuracy_majority"] > metrics["accuracy_single"]
    assert 1 - metrics["token_saving"] == pytest.approx(1.1 * (1 - metrics["cost_reduction"]))
    assert metrics["money_saving"] is None
    assert 3 < metrics["paths_adaptive"] < 12
    assert 0 < metrics["stopping_saving"] < 1


@pytest.mark.parametrize("seed", range(3))
def test_useless_confidence_claims_no_gain_and_costs_nothing(seed):
    found = analyze(paths(0, seed=seed), out="run")
    assert "not shown to save" in message(found, "weighting")
    assert found["metrics"]["accuracy_gain"]["value"] >= -0.01
    assert json.loads(Path("run/ask.json").read_text())["vote_temperature"] is None


def test_confidence_that_points_the_wrong_way_fails():
    assert analyze(paths(-0.1))["checks"][0]["status"] == "fail"


def test_equal_answers_vote_together_and_an_unread_path_does_not_vote():
    replies = [
        "Answer: 7",
        "Answer: 7",
        "I give up.",
        "#### 1,000",
        r"\boxed{1000.0}",
        "**1000** km",
    ]
    found = analyze([{"id": 1, "answer": "1000", "response": reply} for reply in replies])
    assert found["metrics"]["accuracy_single"]["value"] == 0.5
    assert found["metrics"]["accuracy_majority"]["value"] == 1
    assert found["metrics"]["accuracy_cisc"]["value"] is None
    assert found["counts"]["unparsed"] == 1


def test_paths_of_one_id_must_share_their_gold():
    with pytest.raises(InputError, match="row 2: `1` has the gold answer `6`"):
        analyze([{"id": 1, "answer": gold, "prediction": 5} for gold in (5, 6)])


def test_all_four_methods_share_the_paths_and_two_ratings(server, audit):
    solver = fake_models.solver()

    def model(call):
        reply = solver(call)
        return Say(reply, {"Hunch": 0.5, "So": 0.4}) if len(call.turns) == 1 else reply

    server.model = model
    methods = ["p_true", "verbal_100", "verbal_binary", "response_probability"]
    found = audit("cisc", limit=40, samples=6, confidence=methods, price="1,5")
    wqd = [found["metrics"][name]["value"] for name in ("wqd", *(f"wqd.{m}" for m in methods[1:]))]
    assert wqd[0] == pytest.approx(wqd[1])
    assert wqd[1] > wqd[2] > wqd[3] == 0.5
    asked = [call.prompt for call in server.calls]
    assert sum(len(call.turns) == 1 for call in server.calls) == 40 * 6
    assert 2 * sum("Yes or No" in prompt for prompt in asked) == len(asked) - 40 * 6
    # The fake server bills every call alike, so a rating doubles the cost of a path.
    saved = found["metrics"]["cost_reduction"]["value"]
    assert found["metrics"]["money_saving"]["value"] == pytest.approx(1 - 2 * (1 - saved))


def test_the_same_turn_form_continues_the_path(server, audit, routes):
    def model(call):
        if len(call.turns) == 1:
            return "Answer: 3"
        body = {"role": "assistant", "content": call.prompt + "1"}  # llama.cpp repeats the turn.
        top = [{"token": "1", "logprob": np.log(0.6)}, {"token": "0", "logprob": np.log(0.2)}]
        logprobs = {"content": [top[0] | {"top_logprobs": top}]}
        return {"choices": [{"message": body, "logprobs": logprobs, "finish_reason": "length"}]}

    server.model = model
    found = audit("calibration", limit=2, samples=1, rating_form="same_turn")
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.75)
    last = server.calls[-1].body
    assert (last["messages"][-1]["role"], last["continue_final_message"]) == ("assistant", True)
    with pytest.raises(InputError, match="continue its own turn"):
        audit("cisc", rating_form="same_turn", **routes["openai"])


def test_shots_are_the_same_for_every_question_and_never_scored(server, audit):
    server.model = lambda call: "Answer: 1"
    rows = [{"question": f"Q{n}?", "answer": f"Because {n}.\n#### {n}"} for n in range(6)]
    found = audit("cisc", data=rows, shots=2, samples=1, confidence="verbal_100")
    [shots] = {tuple(call.turns[:4]) for call in server.calls}
    asked = {call.turns[4] for call in server.calls}
    assert shots[1] == f"Because {shots[0][-2]}.\nAnswer: {shots[0][-2]}"
    assert found["counts"]["items"] == len(asked - set(shots)) == 4


def test_a_live_run_can_be_grouped_afterwards_and_its_paths_analyzed_again(server, audit):
    server.model = fake_models.solver()
    live = audit("cisc", limit=30, samples=4, out="run")
    again = analyze("run/paths.jsonl")
    for name in ("accuracy_single", "accuracy_cisc", "wqd", "cost_reduction"):
        assert again["metrics"][name] == live["metrics"][name]
    audit("calibration", limit=30, samples=2, out="other")
    groups = voirdire.report("other", group_by="level").summary["audits"]["calibration"]["groups"]
    assert list(groups) == list("12345")


def test_patterns_are_labelled_once_each_through_a_schema(server, audit, vendor):
    def labeller(call):
        flaws = dict.fromkeys(("outside_options", "several_candidates"), False)
        flaws["unfinished_calculation"] = "and so on" in call.prompt
        return "Unsure." if call.number == 3 else f"```json\n{json.dumps(flaws)}\n``` [1]"

    server.model = labeller
    texts = {0.2: "First 3, and so on. Answer: 3", 0.5: "Answer: 4", 0.9: "Answer: 5"}
    rows = [
        {"question": f"Q{q}?", "answer": 5, "response": t, "confidence": c}
        for q in range(12)
        for c, t in texts.items()
    ]
    found = audit("patterns", data=rows, **vendor)
    assert found["metrics"]["unfinished_calculation_low"]["value"] == 1
    assert found["metrics"]["unfinished_calculation_high"]["value"] == 0
    assert (len(server.calls), found["counts"]["unparsed"]) == (24, 1)
    assert "model-labelled" in found["notes"][0]
    assert '"type": "boolean"' in json.dumps(server.calls[0].body)


@pytest.mark.parametrize("blank", ["", "NA", None])
def test_a_blank_prediction_does_not_vote(blank):
    found = analyze(
        [{"id": 1, "answer": "Paris", "prediction": p} for p in ("Paris", blank, blank)]
    )
    assert (found["metrics"]["accuracy_majority"]["value"], found["counts"]["unparsed"]) == (1, 2)


def test_one_long_pool_does_not_set_the_budget():
    rows = paths(0.15, size=5)
    assert analyze(rows + rows[:5] * 7)["cost_reduction_budget"] == 3
