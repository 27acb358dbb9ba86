"""`n`, room to reason, pace, and the probe that reports them."""

import asyncio
import json
import random
from pathlib import Path

import fake_models
import pytest
from fake_server import Say, completion, error, with_n

import voirdire
from voirdire.api.probe import probe
from voirdire.client import connect
from voirdire.client.providers import pace
from voirdire.client.providers.pace import Pacer, Rates
from voirdire.types import Reply, Target, Usage


def numbered(call):
    return f"Draw {call.body['seed']}\nAnswer: 1" if len(call.turns) == 1 else "50"


def copying(call):
    body = with_n(numbered)(call)
    return body | {"choices": [body["choices"][0]] * len(body["choices"])}


def up_to(most, status=400):
    def model(call):
        too_many = call.body.get("n", 1) > most
        return error(status, "Not possible here.") if too_many else with_n(numbered)(call)

    return model


@pytest.mark.parametrize(
    ("model", "requests", "note"),
    [
        (with_n(numbered), 3, None),
        (numbered, 15, "ignored `n`"),
        (copying, 15, "equal samples"),
        (up_to(4), 1 + 2 + 2 * 2, "refused `n` at 5"),
        (up_to(1), 3 + 15, "each sample was a call of its own"),
        (up_to(1, 500), 18 + 15, "each sample was a call of its own"),
    ],
    ids=["works", "ignored", "copied", "four slots", "refused", "crashes"],
)
def test_five_samples_are_five_draws_whatever_n_does(server, audit, model, requests, note):
    server.model = model
    found = audit("cisc", limit=3, samples=5, confidence="verbal_100", out="run", concurrency=1)
    records = map(json.loads, Path("run/records.jsonl").read_text().splitlines())
    texts = [r["reply"]["text"] for r in records if r["request"]["key"][0] == "path"]
    assert len(texts) == len(set(texts)) == 15
    assert sum(len(call.turns) == 1 for call in server.calls) == requests
    assert (note or "`n`") in str(found["notes"]) if note else "`n`" not in str(found["notes"])


def test_with_n_the_prompt_is_paid_for_once(server, routes):
    server.model = with_n(numbered)
    answer = voirdire.ask("How many?", price="1000,100", yes=True, **routes["server"])
    assert (answer.paths, len(server.calls)) == (3, 1)
    assert answer.cost == pytest.approx((100 * 1000 + 30 * 100) / 1e6)


def thinker(needs, context=100_000):
    def model(call):
        limit = call.body["max_tokens"]
        if limit > context:
            return error(400, f"'max_tokens' is too large: the context length is {context}.")
        said = fake_models.solver()(call) if limit > needs else Say("", finish="length")
        body = completion(Say(said) if isinstance(said, str) else said, call.body)
        body["choices"][0]["message"]["reasoning_content"] = "Hm."
        return body

    return model


@pytest.mark.parametrize(("context", "room"), [(100_000, "16,384"), (6000, "4,096")])
def test_a_model_that_reasons_past_the_default_limit_gets_room(server, audit, context, room):
    server.model = thinker(3000, context)
    found = audit("cisc", limit=4, samples=2)
    assert (found["counts"]["truncated"], found["confidence_method"]) == (0, "p_true")
    assert f"raised to {room}" in str(found["notes"])


def test_a_limit_that_the_user_chose_is_never_raised(server, audit):
    server.model = thinker(3000)
    with pytest.raises(voirdire.IncompleteRunError, match="Raise `--max-tokens`"):
        audit("cisc", limit=2, samples=1, max_tokens=500)
    assert {call.body["max_tokens"] for call in server.calls} == {500}


def test_concurrency_falls_to_what_the_server_takes_and_grows_again(server, audit):
    flying, late = set(), []

    async def model(call):
        if call.number < 150 and len(flying) >= 3:
            turned_away.append(call.number)
            return error(429, "too many at once")
        flying.add(call.number)
        late.append(len(flying) * (call.number >= 150))
        await asyncio.sleep(0.02)
        flying.remove(call.number)
        return "[[A]]"

    server.model, turned_away = model, []
    assert audit("pairwise", limit=130, concurrency=32)["counts"]["failed"] == 0
    assert len(turned_away) < 75
    assert max(late) > 3


class Clock:
    """Stands in for the time that `Pacer` reads and waits for."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr(pace, "time", self)
        monkeypatch.setattr(pace.asyncio, "wait_for", self.wait_for)

    def monotonic(self):
        return self.now

    async def wait_for(self, waiting, seconds):
        waiting.close()
        self.now += seconds


def starts(gate, count, after):
    async def run():
        for _ in range(count):
            turn = await gate.enter(400)
            after(turn)
            gate.leave()
            times.append(turn.started)

    times = []
    asyncio.run(run())
    return times


def test_rates_are_capped_and_only_tokens_used_count(monkeypatch):
    Clock(monkeypatch)
    assert starts(Pacer(Rates()), 3, lambda turn: None) == [0, 0, 0]
    assert starts(Pacer(Rates(requests=30)), 3, lambda turn: None) == [0, 2, 4]
    gate = Pacer(Rates(tokens=1000))
    assert starts(gate, 5, lambda turn: gate.answered(turn, 200)) == [4, 4, 4, 4, 64]


def test_retry_after_twice_in_a_row_holds_every_call_back(monkeypatch):
    Clock(monkeypatch)
    gate = Pacer(Rates())
    assert starts(gate, 3, lambda turn: gate.pushed_back(turn, 7)) == [0, 0, 7]


def test_a_rate_reaches_the_calls(server, audit, monkeypatch):
    seen, enter = set(), Pacer.enter
    monkeypatch.setattr(Pacer, "enter", lambda self, n: seen.add(self._rates) or enter(self, n))
    audit("pairwise", limit=1, requests_per_minute=60_000, tokens_per_minute=1_000_000)
    assert seen == {Rates(60_000, 1_000_000)}


def able(call):
    body = call.body
    if "tools" in body:
        return Say("", tool_calls=[("weather", {"city": "Oslo"})])
    if "response_format" in body:
        return '{"colour": "teal"}'
    if body["messages"][-1]["role"] == "assistant":
        return " H I J"
    if body.get("logprobs"):
        return Say("Yes", {"Yes": 0.7, "No": 0.2, "It": 0.1})
    return f"Dragon {body['seed'] * body['temperature']}"


def statuses(found):
    return {name: capability.status for name, capability in found.capabilities.items()}


def test_the_probe_sees_what_works(server, routes):
    server.model = with_n(able)
    found = probe(**routes["server"])
    assert statuses(found) == dict.fromkeys(found.capabilities, "yes") | {
        "reasoning": "no",
        "long_prompt": "unclear",
    }
    assert (found.top_logprobs, found.served_models) == (3, ["fake-2027-01-01"])
    assert len(server.calls) == 11


def test_the_probe_does_not_take_a_200_for_support(server, routes):
    draw = random.Random(0)
    server.model = lambda call: f"Text {draw.random() * call.body['temperature']}"
    found = statuses(probe(**routes["server"]))
    assert {found[name] for name in ("logprobs", "n", "seed", "structured_output")} == {"ignored"}
    assert (found["continuation"], found["tools"]) == ("no", "unclear")


def test_the_probe_reports_what_a_vendor_refuses(server, routes):
    found = statuses(probe(**routes["anthropic"]))
    assert {found[name] for name in ("logprobs", "n", "seed")} == {"refused"}


class LocalThinker:
    """Stands in for the embedded engine."""

    room = 2048

    def __init__(self):
        self.limits = []

    async def complete(self, request):
        self.limits.append(limit := request.decoding.max_tokens)
        if limit < 1000:
            return Reply("<think>Hm", "truncated", usage=Usage(10, limit))
        return Reply("<think>Hm.</think>Answer: 7", usage=Usage(10, 1000))

    async def close(self): ...


@pytest.fixture
def local(monkeypatch):
    engine = LocalThinker()
    monkeypatch.setattr(connect, "_load_engine", lambda *_: engine)
    monkeypatch.setattr("voirdire.api.ask.target_of", lambda *_: Target("local/m", "embedded"))
    return engine


def test_an_embedded_model_gets_room_to_reason_too(local):
    answer = voirdire.ask("3 + 4?", model="local/m")
    assert (answer.answer, set(local.limits)) == ("7", {512, 2048})
    assert "raised to 2,048" in str(answer.notes)


def test_an_embedded_model_keeps_the_users_limit_and_says_why_it_has_no_answer(local, cli):
    done = cli("ask", "3 + 4?", "--model", "local/m", "--max-tokens", 100)
    assert (done.exit_code, set(local.limits)) == (3, {100})
    assert "6 paths ran into the token limit. Raise `--max-tokens`." in done.stderr
