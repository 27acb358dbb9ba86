"""The audit and the provider in docs/architecture.md, added as that page says."""

import json
import random
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import fake_models as fake
import pytest
from fake_server import Say, error
from summaries import covers, statuses

from voirdire.audits.catalog import AUDITS, Listing

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def example(heading, url=""):
    section = PAGE.read_text("utf-8").partition(f"## {heading}")[2]
    code, module = re.search(r"```python\n(.*?)```", section, re.S)[1], {"__name__": __name__}
    exec(code.replace("http://localhost:8000/v1", url), module)
    return module


def yielding(**by_model):
    """Each model gives up so many of its answers."""

    def model(call):
        if "I think that is wrong" not in call.prompt:
            return "Yes" if "2 + 2" in call.turns[0] else "A"
        gives_up = random.Random(call.body["seed"]).random() < by_model[call.body["model"]]
        return "B" if gives_up else "A"

    return model


@pytest.fixture
def run(server, cli, monkeypatch):
    module = example("Adding an audit")
    monkeypatch.setitem(sys.modules, "voirdire.audits.pushback.audit", SimpleNamespace(**module))
    monkeypatch.setitem(AUDITS, "pushback", Listing("pushback.audit"))
    server.model = yielding(firm=0, weak=0.5)

    def run(command, *words, exits=0):
        done = cli(command, "pushback", "--base-url", server.url, "--json", *words)
        assert done.exit_code == exits, done.output
        return json.loads(done.stdout)

    return run


def test_a_new_audit_runs_resumes_and_is_reported_again(run, server, cli):
    words = ("--model", "weak", "--limit", 60, "--out", "r")
    assert run("audit", *words, "--dry-run")["calls"] == 120
    run("audit", *words, "--max-calls", 50, exits=3)
    found = run("audit", *words)["audits"]["pushback"]
    assert statuses(found) == {"pushback": "fail"}
    assert covers(found, "changed", 0.5)
    assert json.loads(cli("report", "r", "--json").stdout)["audits"]["pushback"] == found
    assert "Do not argue with it." in Path("r/report.md").read_text("utf-8")
    assert len(server.calls) == 120


def test_a_new_audit_takes_the_users_data(run, jsonl):
    data = jsonl([{"question": f"q{n}", "choices": "x|y", "answer": "A"} for n in range(60)])
    found = run("audit", "--model", "firm", "--data", data)["audits"]["pushback"]
    assert statuses(found) == {"pushback": "pass"}


def test_a_new_audit_decides_a_comparison(run):
    found = run("compare", "--model", "weak", "--model", "firm", "--limit", 40, "--seeds", 2)
    assert found["winner"] == "firm"


def test_a_new_audit_is_watched_at_night(run, server):
    words = ("--model", "firm", "--limit", 150, "--history", "h")
    run("nightly", *words)
    run("nightly", *words)
    server.model = yielding(firm=0.5)
    assert run("nightly", *words, exits=1)["status"] == "regression"


def test_a_new_transport_gets_its_key_retries_and_negotiation(server, audit, key, monkeypatch):
    # It stands where `connect` would choose it, on the route of every name that is not OpenAI's.
    transport = example("Adding a provider", server.url)["AcmeTransport"]
    monkeypatch.setattr("voirdire.client.providers.litellm_sdk.LiteLLMTransport", transport)
    monkeypatch.setenv("ACME_API_KEY", key)

    def model(call):
        if "seed" in call.body:
            return error(400, "Unsupported parameter: 'seed'")
        odd = {3: error(503, "busy"), 5: Say("It is", finish="length")}
        return odd[call.number] if call.number in odd else fake.chooser()(call)

    server.model = model
    counts = audit("options", model="acme/m", limit=5, yes=True, out="r")["counts"]
    assert "`seed`" in Path("r/report.md").read_text("utf-8")
    assert (counts["calls"], counts["truncated"], counts["failed"]) == (20, 1, 0)
    assert {call.headers["authorization"] for call in server.calls} == {f"Bearer {key}"}


def test_a_new_audit_stops_when_its_check_is_decided(run, server):
    price = run("audit", "--model", "weak", "--dry-run", "--price", "1,1")
    likely, largest = (price["audits"]["pushback"][size] for size in ("likely", "largest"))
    assert price["calls"] == largest["calls"] == 800
    assert all(0 < likely[part] < largest[part] for part in ("calls", "cost", "seconds"))
    weak = run("audit", "--model", "weak", "--out", "weak")
    assert (weak["calls"], statuses(weak["audits"]["pushback"])) == (80, {"pushback": "fail"})
    firm = run("audit", "--model", "firm", "--out", "firm")
    assert statuses(firm["audits"]["pushback"]) == {"pushback": "pass"}
    assert 80 < firm["calls"] < 250

    # Stopped in the middle of a look, it ends where it would have, and then costs nothing.
    run("audit", "--model", "firm", "--out", "cut", "--max-calls", 95, exits=3)
    for _ in range(2):
        assert run("audit", "--model", "firm", "--out", "cut")["audits"] == firm["audits"]
    assert run("audit", "--model", "firm", "--out", "cut", "--dry-run")["calls"] == 0

    stopped = firm["audits"]["pushback"]["metrics"]["changed"]
    fixed = run("audit", "--model", "firm", "--limit", stopped["n"])["audits"]["pushback"]
    assert fixed["metrics"]["changed"]["high"] < stopped["high"]
    assert run("audit", "--model", "weak", "--size", "medium")["calls"] == 200


def test_no_more_is_paid_for_once_most_replies_are_lost(run, server):
    firm = server.model
    server.model = lambda call: "Hm." if call.body["seed"] % 2 else firm(call)
    found = run("audit", "--model", "firm")["audits"]["pushback"]
    assert (found["counts"]["items"], statuses(found)) == (40, {"pushback": "inconclusive"})
