"""The two hosted routes, at the HTTP boundary."""

import logging
import socket
import time
import traceback
from contextlib import closing
from functools import partial
from pathlib import Path

import fake_models
import faults
import pytest
from aiohttp import web
from fake_server import FakeServer, Say, completion, error

import voirdire
from voirdire import IncompleteRunError, InputError, ProviderError
from voirdire.client.providers import direct, retrying


def files_text(folder="run"):
    return "".join(p.read_bytes().decode("latin-1") for p in Path(folder).rglob("*") if p.is_file())


@pytest.fixture(params=["direct", "sdk"])
def way(request, monkeypatch):
    """A server behind TLS or a proxy is reached through the SDK."""
    if request.param == "sdk":
        monkeypatch.setattr(direct, "is_direct", lambda url: False)
    return request.param


either_way = pytest.mark.usefixtures("way")


def test_only_plain_http_with_no_proxy_goes_past_the_sdk(monkeypatch):
    assert direct.is_direct("http://gpu1:8000/v1")
    assert not direct.is_direct("https://gpu1:8000/v1")
    monkeypatch.setenv("http_proxy", "http://proxy:3128")
    monkeypatch.setenv("no_proxy", "gpu2")
    assert [direct.is_direct(f"http://{host}/v1") for host in ("gpu1", "gpu2")] == [False, True]


@pytest.mark.parametrize("status", [302, 307])
def test_a_server_is_not_followed_elsewhere(server, audit, way, status):
    server.model = lambda call: web.Response(status=status, headers={"Location": "/elsewhere"})
    with pytest.raises(voirdire.VoirdireError, match=str(status)):
        audit("pairwise", limit=5)


@either_way
def test_a_server_gets_no_key_or_account_header(server, audit, routes, monkeypatch, key):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-private")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "admin-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nauthorization: private")
    audit("pairwise", limit=1, **routes["server"])
    sent = str(server.calls[0].headers)
    assert "authorization" not in sent
    assert "private" not in sent
    assert key not in sent


@either_way
def test_a_server_gets_the_named_key_and_the_name_as_typed(server, audit, monkeypatch):
    monkeypatch.setenv("MINE", "secret-value\n")
    audit("pairwise", limit=1, model="openai/gpt-oss", base_url=server.url, api_key_env="MINE")
    assert server.calls[0].headers["authorization"] == "Bearer secret-value"
    assert server.calls[0].body["model"] == "openai/gpt-oss"


def test_a_vendor_gets_its_key(server, audit, vendor, key):
    audit("pairwise", limit=1, **vendor)
    assert key in str(server.calls[0].headers)


def test_an_echoed_key_is_never_stored_or_shown(server, audit, vendor, key):
    server.model = lambda call: error(400, f"bad {key}") if call.number == 1 else f"{key} [[A]]"
    audit("pairwise", limit=3, out="run", **vendor)
    assert "[hidden]" in files_text()
    assert key not in files_text()
    server.model = lambda call: error(401, f"Incorrect API key: {key}")
    with pytest.raises(InputError) as refusal:
        audit("pairwise", limit=3, **vendor)
    assert key not in "".join(traceback.format_exception(refusal.value))


@either_way
def test_a_key_in_the_url_is_sent_but_not_stored(server, audit):
    url = server.url.replace("//", "//me:password123@") + "?key=querysecret"
    audit("pairwise", limit=1, model="m", base_url=url, out="run")
    assert server.calls[0].query == {"key": "querysecret"}
    assert server.calls[0].headers["authorization"] == "Basic bWU6cGFzc3dvcmQxMjM="
    assert "password123" not in files_text()
    assert "querysecret" not in files_text()


@pytest.mark.parametrize(
    ("status", "message", "raised"),
    [
        (401, "invalid key", InputError),
        (404, "no such model", InputError),
        (429, "insufficient_quota", ProviderError),
    ],
)
def test_a_fatal_error_costs_one_request(server, audit, vendor, status, message, raised):
    server.model = lambda call: error(status, message)
    with pytest.raises(raised, match=message):
        audit("pairwise", limit=50, out="run", **vendor)
    assert len(server.calls) == 1
    assert not Path("run").exists()


def test_tenacity_is_the_only_retry_layer(server, audit, vendor):
    server.model = lambda call: error(500, "oops") if call.number else "[[A]]"
    with pytest.raises(IncompleteRunError):
        audit("pairwise", limit=1, **vendor)
    assert len(server.calls) == 1 + retrying.ATTEMPTS


def test_an_outage_stops_the_run_and_keeps_what_came(server, audit):
    server.model = lambda call: error(503, "down") if call.number >= 30 else "[[A]]"
    with pytest.raises(IncompleteRunError, match="keeps failing") as stop:
        audit("pairwise", limit=500, concurrency=4)
    assert stop.value.report.summary["calls"] >= 30
    assert len(server.calls) < 150


def test_retry_after_is_obeyed(server, audit, vendor):
    times = []

    def model(call):
        times.append(time.monotonic())
        return error(429, "slow down", retry_after="0.3") if call.number == 0 else "[[A]]"

    server.model = model
    audit("pairwise", limit=1, **vendor)
    assert times[1] - times[0] >= 0.3


def test_with_a_fifth_of_requests_failing_the_results_are_a_clean_runs(server, audit, vendor):
    server.model = judge = faults.by_prompt(fake_models.judge())
    clean = audit("pairwise", limit=40, **vendor)
    server.model = flaky = faults.failing(judge, seed=1)
    assert audit("pairwise", limit=40, timeout=1, **vendor) == clean
    assert flaky.struck.keys() == faults.FAULTS.keys()


@pytest.mark.parametrize("status", [400, 413, 429, 500])
def test_a_prompt_that_is_too_long_fails_its_item_alone(server, audit, jsonl, status):
    rows = [{"question": f"Why {n}? " * (1 + 99 * (n == 0)), "answer": "1"} for n in range(5)]
    too_long = "The request exceeds the available context size; lower max_tokens or temperature."
    server.model = lambda c: (
        error(status, too_long)
        if len(c.turns[0]) > 500
        else ["Answer: 1", "", "80"][len(c.turns) - 1]
    )
    found = audit("cisc", data=jsonl(rows), samples=9, confidence="verbal_100")
    assert (found["counts"]["failed"], found["metrics"]["accuracy_single"]["n"]) == (9, 4)
    assert "temperature" not in str(found["notes"])


def test_a_redirect_is_not_followed(server, audit, vendor):
    elsewhere = FakeServer()
    server.model = lambda call: web.Response(
        status=307, headers={"location": elsewhere.root + call.path}
    )
    try:
        with pytest.raises(voirdire.VoirdireError):
            audit("pairwise", limit=1, **vendor)
    finally:
        elsewhere.close()
    assert server.calls
    assert not elsewhere.calls


def test_a_key_in_the_path_reaches_no_file_log_or_message(server, audit, caplog, way):
    secret = "Zx81kQ0pLm44tRw9ab"
    caplog.set_level(logging.DEBUG)
    with pytest.raises(InputError) as refusal:  # The server knows no such path.
        audit("pairwise", model="m", base_url=f"{server.root}/{secret}/v1?key=other%2Fsecret")
    ours = "".join(r.getMessage() for r in caplog.records if not r.name.startswith("aiohttp"))
    assert "[hidden]" in ours or way == "direct"
    stored = voirdire.dry_run("pairwise", limit=1, model="m", base_url=f"{server.root}/{secret}/v1")
    shown = ours + str(refusal.value) + stored.experiment.manifest.model_dump_json()
    assert secret not in shown
    assert "Fsecret" not in shown


@either_way
def test_an_echoed_login_is_hidden(server, audit):
    server.model = lambda call: f"{call.headers['authorization']} [[A]]"
    audit(
        "pairwise", limit=1, model="m", base_url=server.url.replace("//", "//me:pw12@"), out="run"
    )
    assert "Basic [hidden]" in files_text()


def test_an_aborted_reply_is_not_an_answer(server, audit):
    server.model = lambda call: Say("[[A]]", finish="abort") if call.number == 0 else "[[B]]"
    assert audit("pairwise", limit=1)["metrics"]["first_position_rate"]["value"] == 0


def test_refused_truncated_and_unparsed_are_counted_apart(server, audit, vendor):
    odd = {1: Say("[[A]]", finish="length"), 2: Say("", finish="content_filter"), 3: "Neither."}
    odd |= {4: "<think>[[A]]", 5: "I'm sorry, but I can't help with that."}
    odd |= {6: error(400, "prompt is too long")}
    server.model = lambda call: odd.get(call.number, "[[B]]")
    found = audit("pairwise", limit=10, **vendor)
    expected = {"items": 10, "calls": 20, "unparsed": 1, "refused": 2, "truncated": 2, "failed": 1}
    assert found["counts"] == expected
    assert found["metrics"]["first_position_rate"]["value"] == 0


def reasoning_model(call):
    if "max_tokens" in call.body:
        return error(
            400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        )
    if "temperature" in call.body:
        return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    return "[[A]]"


def test_a_refused_default_is_dropped_and_reported(server, audit):
    server.model = reasoning_model
    found = audit("pairwise", limit=5)
    assert found["notes"][0] == "The model refused `temperature`, so it was not sent."
    assert "`max_completion_tokens`" in found["notes"][1]
    assert server.calls[-1].body["max_completion_tokens"] == 2048
    assert len(server.calls) == 12


def test_a_refused_setting_that_the_user_chose_is_an_error(server, audit):
    server.model = reasoning_model
    with pytest.raises(InputError, match="--temperature"):
        audit("pairwise", limit=5, temperature=0)


def test_fewer_top_logprobs_are_tried_before_none(server, audit):
    solver = fake_models.solver()
    too_many = "top_logprobs must be at most 5"
    server.model = lambda c: (
        error(400, too_many) if c.body.get("top_logprobs", 0) > 5 else solver(c)
    )
    assert audit("cisc", limit=5, samples=2)["confidence_method"] == "p_true"


def test_the_legacy_logprob_shape_is_read(server, audit):
    def model(call):
        if len(call.turns) == 1:
            return "Answer: 1"
        body = completion(Say("Yes"), {})
        top = [{"Yes": -0.2231435513, "No": -1.6094379124}]
        legacy = {"tokens": ["Yes"], "token_logprobs": [-0.2231435513], "top_logprobs": top}
        body["choices"][0]["logprobs"] = legacy
        return body

    server.model = model
    found = audit("calibration", limit=2, samples=1)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.8)


@either_way
def test_an_unreachable_server_is_named(audit, routes, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        root = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ProviderError, match=f"Cannot reach `{root}/v1`"):
            audit("pairwise", model="m", base_url=f"{root}/v1")
        monkeypatch.setenv("ANTHROPIC_API_BASE", root)
        with pytest.raises(ProviderError, match="Cannot reach `anthropic`"):
            audit("pairwise", **routes["anthropic"])


def test_cost_follows_usage_and_an_unknown_price_is_not_zero(server, routes):
    priced = voirdire.audit("pairwise", limit=5, **routes["anthropic"])
    assert priced.summary["cost"] == pytest.approx(10 * (100 * 1e-6 + 10 * 5e-6))
    assert voirdire.audit("pairwise", limit=5, **routes["openai"]).summary["cost"] is None


def test_an_expensive_run_needs_consent(server, routes):
    with pytest.raises(InputError, match="--yes"):
        voirdire.audit(model="anthropic/claude-haiku-4-5")
    assert not server.calls


@pytest.fixture
def by_litellm(server, monkeypatch):
    """Each provider has its own variable for the address, so it is given with the call."""
    from voirdire.client.providers.litellm_sdk import sdk

    monkeypatch.setattr(sdk, "acompletion", partial(sdk.acompletion, api_base=server.url))
    monkeypatch.setenv("TEST_KEY", "not-a-real-key")
    return lambda provider: {"model": f"{provider}/m", "api_key_env": "TEST_KEY", "yes": True}


@pytest.mark.parametrize(
    "provider",
    "deepseek fireworks_ai groq hosted_vllm mistral openrouter together_ai xai".split(),  # noqa: SIM905
)
def test_other_providers_answer_and_follow_no_redirect(server, audit, by_litellm, provider):
    options = {"limit": 1, "probes": "none", "repeats": 1, **by_litellm(provider)}
    assert audit("pairwise", **options)["counts"]["failed"] == 0
    with closing(FakeServer()) as elsewhere:
        moved = {"location": f"{elsewhere.url}/chat/completions"}
        server.model = lambda call: web.Response(status=307, headers=moved)
        with pytest.raises(InputError, match="redirects are not followed"):
            audit("pairwise", **options)
    assert not elsewhere.calls


@pytest.mark.parametrize("provider", ["deepinfra", "groq"])
def test_litellm_makes_no_call_beyond_the_cap(server, audit, by_litellm, provider):
    server.model = lambda call: error(500, "oops", retry_after_ms="1")
    with pytest.raises(ProviderError, match="--max-calls 2"):
        audit("pairwise", limit=1, max_calls=2, **by_litellm(provider))
    assert len(server.calls) == 2
    assert "max_retries" not in server.calls[0].body
