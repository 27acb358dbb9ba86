"""Consent, and caps that hold with calls in flight."""

import asyncio
import json

import fake_models
import pytest
from fake_server import Say, completion, error, with_n
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from voirdire import IncompleteRunError, InputError
from voirdire.api.audit import write_run
from voirdire.api.probe import probe
from voirdire.client.budget import Budget, CapError, Claim
from voirdire.client.callees import Callees, budget_of
from voirdire.client.consent import Tally
from voirdire.client.prices import Price
from voirdire.client.resolve import resolve
from voirdire.types import Decoding, Key, Message, Request, Target
from voirdire.workflows.ask import IncompleteAnswerError
from voirdire.workflows.run.carrying import Carrier
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.design import design
from voirdire.workflows.run.folders import run_folder
from voirdire.workflows.run.settings import RunSettings

COMMANDS = [("audit", "pairwise", "--limit", 1), ("ask", "Why?"), ("probe",)]


def using(prompt, written, text="[[A]]"):
    usage = {"prompt_tokens": prompt, "completion_tokens": written}
    return lambda call: completion(Say(text), call.body) | {"usage": usage}


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_every_command_asks_before_an_unknown_bill(server, routes, cli, words):
    words = (*words, "--model", "openai/fake")
    refused, dry = cli(*words), cli(*words, "--dry-run", "--json")
    assert (refused.exit_code, dry.exit_code) == (2, 0)
    assert "--yes" in refused.stderr
    assert json.loads(dry.stdout)["cost"] is None
    assert "cannot be enforced" in cli(*words, "--max-cost", 1).stderr
    assert not server.calls
    server.model = lambda call: f"Answer: {call.number} [[A]]"
    assert cli(*words, "--max-calls", 1).exit_code == 3
    assert len(server.calls) == 1


def test_a_server_needs_consent_only_if_it_is_priced_and_dear(server, audit):
    with pytest.raises(InputError, match=r"about \$"):
        audit("pairwise", limit=2, price="9000,9000")
    assert not server.calls
    assert audit("pairwise", limit=2)["counts"]["failed"] == 0


def test_a_run_far_above_its_estimate_stops_unless_agreed_to(server, audit):
    server.model = using(100, 1_000_000)
    with pytest.raises(IncompleteRunError, match="far more than its estimate"):
        audit("pairwise", limit=20, price="1,3", concurrency=1)
    assert len(server.calls) == 3  # At $3 each.


@pytest.mark.parametrize(
    ("model", "each"),
    [(using(100, 200), 1100e-6), (using(5000, 200), 6000e-6), (using(0, 0), 1100e-6)],
    ids=["longest replies", "hidden prompt", "no usage"],
)
def test_the_cap_on_cost_holds_and_the_run_resumes(server, audit, model, each):
    async def slowly(call):
        await asyncio.sleep(0.002)
        return model(call)

    server.model = slowly
    options = {"limit": 30, "price": "1,5", "max_tokens": 200, "out": "run"}
    with pytest.raises(IncompleteRunError, match="--max-cost") as stop:
        audit("pairwise", max_cost=0.03, **options)
    assert 0.009 < each * len(server.calls) <= 0.03
    assert stop.value.report.summary["calls"] == len(server.calls)
    assert audit("pairwise", **options)["counts"]["calls"] == len(server.calls)


def test_reasoning_that_shows_only_in_the_total_is_paid_for(server, routes):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1100}
    server.model = lambda call: completion(Say("[[A]]"), call.body) | {"usage": usage}
    report = voirdire.audit("pairwise", limit=1, price="0,1", **routes["server"])
    assert report.summary["cost"] == pytest.approx(2 * 1000e-6)


def test_retries_and_samples_count_as_calls(server, audit):
    server.model = lambda call: error(500, "oops") if call.number % 2 else "[[A]]"
    with pytest.raises(IncompleteRunError, match="--max-calls 9"):
        audit("pairwise", limit=30, max_calls=9)
    assert len(server.calls) == 9
    server.model = with_n(fake_models.solver())
    with pytest.raises(IncompleteRunError) as stop:
        audit("cisc", limit=5, samples=5, max_calls=3)
    assert stop.value.report.summary["calls"] == 3


def test_runs_of_one_command_share_a_cap(server):
    settings = resolve(
        RunSettings, {"model": "m", "base_url": server.url, "limit": 2, "max_calls": 6}
    )
    carrier = Carrier(Watcher(), budget_of(settings), write_run)

    def run():
        experiment = design(["pairwise"], settings)
        return asyncio.run(carrier.carry_out(experiment, run_folder(settings)))

    with pytest.raises(IncompleteRunError):
        run(), run()
    assert len(server.calls) == 6


def test_a_helper_is_priced_as_itself():
    targets = {"": Target("big", "server"), "filter": Target("small", "server")}
    callees = Callees(
        resolve(RunSettings, {}), targets, {"": Price(0, 100, 0), "filter": Price(0, 1, 0)}
    )
    tally = Tally()
    for role in targets:
        turns = (Message("user", "?"),)
        tally.add(Request("s", "1", Key("k"), turns, Decoding(0, 9), 0, helper=role), 10_000)
    assert tally.quote(callees).cost == pytest.approx(1.01)


def test_a_capped_vote_shows_how_it_stood_and_resumes(server, routes):
    server.model = lambda call: "Answer: 4"
    with pytest.raises(IncompleteAnswerError) as stop:
        voirdire.ask("How many?", max_calls=2, out="vote", **routes["server"])
    assert (stop.value.answer.answer, stop.value.answer.settled) == ("4", False)
    with pytest.raises(InputError, match="other than this question"):
        voirdire.ask("How few?", out="vote", **routes["server"])
    assert voirdire.ask("How many?", out="vote", **routes["server"]).settled
    assert len(server.calls) == 3


def test_a_capped_probe_says_what_it_did_not_reach(server, routes):
    found = probe(max_calls=3, **routes["server"])
    assert (found.capabilities["repeatable"].status, found.capabilities["n"].status) == (
        "yes",
        "unclear",
    )


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1), st.integers(0, 5)), max_size=30))
def test_no_order_of_calls_breaks_a_cap(calls):
    budget, sent = Budget(max_calls=12, max_cost=3), []

    async def call(most, share, turns):
        await budget.admit(claim := Claim(1, most))
        sent.append(most * share)
        for _ in range(turns):
            await asyncio.sleep(0)
        budget.settle(claim, 1, most * share)

    async def run():
        return await asyncio.gather(*(call(*each) for each in calls), return_exceptions=True)

    ends = asyncio.run(run())
    assert len(sent) <= 12
    assert sum(sent) <= 3 + 1e-9
    refused = [most for (most, *_), end in zip(calls, ends, strict=True) if end]
    assert all(end is None or isinstance(end, CapError) for end in ends)
    assert len(sent) == 12 or all(sum(sent) + most > 3 - 1e-9 for most in refused)


def refusing_a_seed(call):
    return error(400, "Unsupported parameter: 'seed'") if "seed" in call.body else "[[A]]"


def counting_few_tokens(call):
    return using(len(call.prompt.split()), 3)(call)


@pytest.mark.parametrize("model", [refusing_a_seed, counting_few_tokens])
def test_a_cap_at_the_dry_runs_figure_has_room_for_checks_of_the_server(server, routes, model):
    server.model = model
    rows = [
        {"question": "Why so? " * (400 + n), "answer_a": "a", "answer_b": "b"} for n in range(9)
    ]
    options = routes["server"] | {"data": rows, "probes": "none", "repeats": 1}
    work = voirdire.dry_run("pairwise", **options)
    voirdire.audit("pairwise", **options, max_calls=work.quote.max_calls)
    assert work.total == 18 < len(server.calls) <= work.quote.max_calls


def test_a_cap_at_the_dry_runs_figure_has_room_for_samples_that_prove_equal(server, routes):
    server.model = with_n(lambda call: "Yes" if len(call.turns) > 1 else "Answer: 4")
    options = routes["server"] | {"data": [{"question": "2 + 2?", "answer": "4"}], "samples": 20}
    work = voirdire.dry_run("cisc", **options, confidence="verbal_binary")
    voirdire.audit("cisc", **options, confidence="verbal_binary", max_calls=work.quote.max_calls)
    assert work.quote.max_calls < 2 * work.total
