import json
from itertools import cycle
from pathlib import Path

import fake_models
import pytest
from fake_server import Say

import voirdire
from voirdire import InputError


def scripted(answers, sure=None, logprobs=True):
    answers, sure = cycle(answers), sure or {}

    def model(call):
        if len(call.turns) == 1:
            return f"Answer: {next(answers)}"
        yes = sure.get(call.turns[1].split()[-1], 0.5)
        if "0 (surely wrong)" in call.prompt:
            return str(round(100 * yes))
        return Say("Yes", {"Yes": yes, "No": 1 - yes} if logprobs else None)

    return model


@pytest.fixture
def ask(server):
    return lambda *words, **more: voirdire.ask(*words, model="fake", base_url=server.url, **more)


def test_an_easy_question_takes_three_paths_and_no_rating(ask, server):
    server.model = scripted(["1,000", "It is 1000.0 away.", "1000 km"])
    answer = ask("How far?")
    assert (answer.answer, answer.vote_share, answer.paths, answer.settled) == ("1000", 1, 3, True)
    assert len(server.calls) == answer.calls == 3


@pytest.mark.parametrize(("logprobs", "method"), [(True, "p_true"), (False, "verbal_100")])
def test_a_confident_minority_wins(ask, server, logprobs, method):
    server.model = scripted(["Lyon", "Lyon", "Paris"], {"Paris": 0.95, "Lyon": 0.3}, logprobs)
    answer = ask("Which city?")
    weight = 2.718281828 ** ((0.3 - 0.95) / 0.2)
    paris = answer.paths // 3
    assert (answer.answer, answer.confidence_method) == ("Paris", method)
    assert answer.vote_share == pytest.approx(paris / (paris + (answer.paths - paris) * weight))
    assert answer.paths < 10


def test_an_even_split_runs_to_the_limit_and_says_so(cli, server):
    server.model = scripted("AB")
    where = ("--model", "fake", "--base-url", server.url)
    done = cli("ask", "Which?", "--choice", "tea", "--choice", "milk", "--samples", 8, *where)
    assert "50% of the vote, 8 paths" in done.stdout
    assert "still close" in done.stdout


def test_no_answer_is_not_an_answer(cli, server):
    server.model = lambda call: "That is a long story, and one that I would rather not tell today."
    done = cli("ask", "Why?", "--model", "fake", "--base-url", server.url, "--json")
    assert (done.exit_code, json.loads(done.stdout)["answer"]) == (3, None)
    assert len(server.calls) == 6


def test_an_audits_setting_is_used_and_is_tied_to_its_model(ask, audit, server):
    server.model = fake_models.solver()
    audit("cisc", limit=100, samples=8, system=None, temperature=0.9, out="run")
    saved = json.loads(Path("run/ask.json").read_text())
    assert (saved["confidence"], saved["samples"]) == ("p_true", 8)
    server.model = scripted("12")
    assert ask("How many?", setting="run/ask.json").paths == 8
    assert {call.body["temperature"] for call in server.calls if len(call.turns) == 1} == {0.9}
    with pytest.raises(InputError, match="tuned on `fake`"):
        voirdire.ask("How many?", model="other", base_url=server.url, setting="run")


def test_a_setting_without_weights_makes_no_rating_calls(ask, server):
    setting = {
        "lead": 2,
        "samples": 5,
        "vote_temperature": None,
        "confidence": None,
        "survey": None,
    }
    Path("ask.json").write_text(json.dumps(setting))
    server.model = scripted("12111")
    answer = ask("How many?", setting="ask.json")
    assert (answer.answer, answer.calls) == ("1", answer.paths)
