"""What today's models and servers do, at the HTTP boundary."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest
from fake_server import Say, anthropic_message, completion, error

import voirdire
from voirdire import IncompleteRunError, InputError, Judge
from voirdire.api.probe import probe
from voirdire.client.callees import open_endpoint
from voirdire.client.connect import target_of
from voirdire.client.providers.context import CUT
from voirdire.client.resolve import resolve
from voirdire.reading.logprobs import read_labels
from voirdire.types import Decoding, Failure, Key, Message, Reply, Request
from voirdire.workflows.run.settings import RunSettings

SECRET = "hdr-9f8e7d6c5b4a"
EXTRAS = {
    "reasoning_effort": "low",
    "extra_body": '{"top_k": 7}',
    "extra_header": [f"X-Gate={SECRET}"],
}
SUM = Say("", tool_calls=[("calculator", {"expression": "2+2"})])


def ask(*turns, limit=100, top=None):
    messages = tuple(Message(("user", "assistant")[i % 2], t) for i, t in enumerate(turns))
    return Request("s", "1", Key("k"), messages, Decoding(0, limit, top_logprobs=top), 1)


def outcomes(options, *requests):
    async def run():
        settings = resolve(RunSettings, options)
        model = open_endpoint(settings, target_of(settings), settings)
        try:
            return [await model.complete(request) for request in requests]
        finally:
            await model.close()

    return asyncio.run(run())


def using(call, said="[[A]]", **usage):
    return completion(Say(said), call.body) | {"usage": {"completion_tokens": 3} | usage}


def ollama(context, count):
    """It drops the first turns, and then the start of the last."""

    def model(call):
        sizes = [count(turn) + 5 for turn in call.turns]
        while len(sizes) > 1 and sum(sizes) > context:
            sizes.pop(0)
        return using(call, prompt_tokens=min(sum(sizes), context))

    return model


@pytest.mark.parametrize("context", [2048, 3000, 4096])
def test_a_cut_prompt_or_a_dropped_turn_is_a_failed_call(server, routes, context):
    server.model = ollama(context, lambda text: len(text.split()))
    requests = [ask("cat " * n) for n in (context - 200, context + 50, 3 * context, 900)]
    found = outcomes(routes["server"], *requests, ask("cat " * 5000, "Yes.", "Sure?"))
    assert [type(one) for one in found] == [Reply, Failure, Failure, Reply, Failure]
    assert "OLLAMA_CONTEXT_LENGTH" in found[1].message
    assert CUT in probe(**routes["server"]).capabilities["long_prompt"].detail


@pytest.mark.parametrize("text", ["대한민국의 수도는 서울입니다. ", "f(x[0]); ", "a" + " " * 90])
def test_a_thrifty_tokenizer_with_a_prefix_cache_is_no_cut(server, routes, text):
    seen = set()

    def model(call):
        whole = len(call.prompt.split())
        cached = call.prompt[:40] in seen
        seen.add(call.prompt[:40])
        return using(call, prompt_tokens=300 if cached else whole)

    server.model = model
    found = outcomes(routes["server"], *(ask(text * n) for n in (1024, 1024, 1500, 1400)))
    assert {type(one) for one in found} == {Reply}


@pytest.mark.parametrize("batch", [False, True])
def test_extras_reach_every_call_and_a_header_reaches_no_file(server, vendor, batch):
    server.model = lambda call: f"{call.headers['x-gate']} [[A]]"
    options = {"limit": 2, "out": "run", "batch": batch, **vendor}
    voirdire.audit("pairwise", **options, **EXTRAS)
    for call in server.calls:
        assert (call.body["top_k"], call.headers["x-gate"]) == (7, SECRET)
        assert call.body.get("reasoning_effort") == "low" or call.body["thinking"]
    assert not [f for f in Path("run").rglob("*.*") if SECRET.encode() in f.read_bytes()]
    for name in EXTRAS:
        with pytest.raises(InputError, match=name):
            voirdire.audit("pairwise", **options, **EXTRAS | {name: None})


def test_a_header_goes_to_helpers_on_its_own_host_only(server, monkeypatch):
    monkeypatch.setenv("GATE", SECRET)
    server.model = lambda call: "[[A]]"
    panel = [f"near@{server.url}", f"far@{server.url.replace('127.0.0.1', 'localhost')}"]
    extras = EXTRAS | {"extra_header": {"X-Gate": "Bearer $GATE"}}
    with Judge("m", base_url=server.url, escalate=panel, **extras) as judge:
        judge.compare("?", "a", "b")
    sent = {(c.body["model"], c.headers.get("x-gate"), c.body["top_k"]) for c in server.calls}
    given = f"Bearer {SECRET}"
    assert sent == {("m", given, 7), ("near", given, 7), ("far", None, 7)}


def test_a_header_is_neither_scheduled_nor_shared_between_hosts(server, cli):
    words = ("--base-url", server.url, "--model", "m", "--extra-header", f"X-Gate={SECRET}")
    done = cli("schedule", "cron", *words)
    assert (done.exit_code, SECRET in done.output) == (2, False)
    assert "NAME=$VAR" in done.output
    with pytest.raises(InputError, match="several hosts"):
        voirdire.compare(model=[f"m@{server.url}", "openai/m"], **EXTRAS)


@pytest.mark.parametrize("status", [400, 403])
def test_refused_logprobs_fall_back_and_the_effort_stays(server, routes, status):
    refusal = "You are not allowed to request logprobs from this model"
    server.model = lambda call: error(status, refusal) if "logprobs" in call.body else "Yes"
    [reply] = outcomes({"model": "openai/gpt-5.6", "reasoning_effort": "high"}, ask("?", top=20))
    assert "only with `--reasoning-effort none`" in reply.adaptations[0].note
    assert {call.body["reasoning_effort"] for call in server.calls} == {"high"}


def test_tools_move_to_the_responses_api_with_their_reasoning(server, routes):
    def model(call):
        if "messages" in call.body:
            return error(400, "Function tools with reasoning_effort need /v1/responses.")
        return "[[A]]" if "sealed" in json.dumps(call.body["input"]) else SUM

    server.model = model
    with Judge(tools="calculator", reasoning_effort="high", **routes["openai"]) as judge:
        judge.compare("2+2?", "4", "5")
    last = server.calls[-1]
    assert (last.prompt, last.body["reasoning"]) == ("4", {"effort": "high"})
    assert last.body["tools"][0]["name"] == "calculator"


def test_a_pro_model_goes_straight_to_the_responses_api(server, routes):
    [reply] = outcomes({"model": "openai/gpt-5-pro"}, ask("?"))
    assert (reply.text, [call.path for call in server.calls]) == ("[[A]]", ["/v1/responses"])


def test_refused_tools_stop_the_judge(server, routes):
    server.model = lambda call: error(400, "It does not support tools")
    judge = Judge(tools="calculator", **routes["server"])
    with judge, pytest.raises(InputError, match="refuses `--tools`"):
        judge.compare("2+2?", "4", "5")
    assert all("tools" in call.body for call in server.calls)


@pytest.mark.parametrize("route", ["server", "anthropic"])
def test_reasoning_goes_back_with_tool_results(server, routes, route):
    def model(call):
        if len(call.turns) > 1:
            return "[[A]]"
        if route == "anthropic":
            body = anthropic_message(SUM, call.body)
            body["content"].insert(0, {"type": "thinking", "thinking": "Ponder", "signature": "s"})
        else:
            body = completion(SUM, call.body)
            body["choices"][0]["message"]["reasoning_content"] = "Ponder"
        return body

    server.model = model
    with Judge(tools="calculator", **routes[route]) as judge:
        judge.compare("2+2?", "4", "5")
    assert "Ponder" in json.dumps(server.calls[-1].body["messages"][1])


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted", "novel"])
def test_an_unknown_finish_reason_is_no_finished_reply(server, routes, reason):
    server.model = lambda call: Say("[[A]]", finish=reason)
    assert reason in outcomes(routes["server"], ask("?"))[0].message


@pytest.mark.parametrize(
    ("first", "read"),
    [({"Yes": 0.9999}, True), ({"Yes": 1}, False), ({"Yes": 1.02, "No": 0.01}, False)],
)
def test_a_lone_logprob_is_evidence_and_a_positive_one_is_not(server, routes, first, read):
    server.model = lambda call: Say("Yes", first)
    [reply] = outcomes(routes["server"], ask("?", top=20))
    assert bool(read_labels(reply.tokens, ("Yes", "No"))) == read


def thinking(call):
    roomy = call.body["max_tokens"] > 500
    return "No, wait.</think>Yes" if roomy else Say("No, wait", finish="length")


def test_a_template_that_opens_the_reasoning_gets_room(server, routes):
    server.model = thinking
    assert outcomes(routes["server"], ask("?"))[0].text.endswith("Yes")


def test_a_rating_may_grow_to_the_users_limit(server, routes):
    server.model = thinking
    found = outcomes(
        routes["server"] | {"max_tokens": 900}, ask("?", limit=900), ask("?", limit=16)
    )
    assert found[1].text.endswith("Yes")
    assert [call.body["max_tokens"] for call in server.calls] == [900, 16, 900]


def test_a_default_limit_is_lowered_to_fit_the_context(server, routes):
    said = (
        "Requested token count exceeds the model's maximum context length of 2048 tokens. You "
        "requested a total of 2348 tokens: 300 tokens from the input messages and 2048 tokens "
        "for the completion."
    )
    server.model = lambda call: error(400, said) if call.body["max_tokens"] > 1748 else "Yes"
    request = ask("?", limit=2048)
    assert outcomes(routes["server"], request)[0].text == "Yes"
    assert isinstance(outcomes(routes["server"] | {"max_tokens": 2048}, request)[0], Failure)


def test_claude_caches_a_prefix_once_it_repeats(server, routes):
    rubric = "Be fair to both. " * 300
    prompts = [f"{rubric}\n\nCase {n}" for n in range(4)]
    outcomes(routes["anthropic"], *(replace(ask(p), seed=n) for n, p in enumerate(prompts)))
    calls = [call for call in server.calls if call.prompt in prompts]
    starts = [call.body["messages"][0]["content"][0] for call in calls]
    assert "cache_control" not in starts[0]
    assert (starts[-1]["text"], starts[-1]["cache_control"]) == (rubric, {"type": "ephemeral"})


def test_refusals_are_learned_before_the_first_batch(server, audit, routes):
    def model(call):
        odd = [name for name in ("seed", "temperature") if name in call.body]
        return error(400, f"Unsupported: {odd[0]}") if odd else "[[A]]"

    server.model = model
    audit("pairwise", limit=3, batch=True, **routes["openai"])
    assert [batch["error_file_id"] for batch in server.batches.created] == [None]


@pytest.mark.parametrize("cap", [None, 4])
@pytest.mark.parametrize("case", ["504", "no usage", "in flight", "cache writes"])
def test_the_bill_stays_within_the_limit_and_the_reported_range(server, routes, case, cap):
    bill = []

    async def model(call):
        prompt = len(call.prompt)
        written = 1 if case == "cache writes" or not call.number else call.body["max_tokens"]
        writes = prompt if case == "cache writes" else 0
        bill.append(((prompt + writes / 4) * 100 + written * 100) / 1e6)
        await asyncio.sleep(0.005)
        if case == "504" and call.number % 2:
            return error(504, "Upstream timeout: the server is overloaded")
        details = {"cache_write_tokens": writes}
        body = using(
            call, prompt_tokens=prompt, completion_tokens=written, prompt_tokens_details=details
        )
        return body | {"usage": None} if case == "no usage" else body

    server.model = model
    pairs = [{"question": f"{n} " + "x" * 900, "answer_a": "a", "answer_b": "b"} for n in range(38)]
    with pytest.raises(IncompleteRunError, match="--max-cost") as stop:
        voirdire.audit("pairwise", data=pairs, price="100,100", max_cost=cap, **routes["server"])
    least, most = stop.value.report.summary["cost_range"]
    assert least - 1e-6 <= sum(bill) <= most + 1e-6 <= (cap or 10)
