"""Each keyword of `Judge` changes what it sends, says or learns."""

import json
from pathlib import Path

import pytest
from fake_server import Say

from voirdire import InputError, Judge, VoirdireError
from voirdire.keywords import JudgeOptions

# These change the judge that a stored run names.
VERDICTS = {
    "abstain": False,
    "case_calls": 2,
    "criteria": "tone",
    "grades": "1-5",
    "max_tokens": 77,
    "reasks": 0,
    "reply_field": "other",
    "rubric": "Be brief.",
    "samples": 1,
    "stop": "END",
    "sure": 0.5,
    "system": "Be kind.",
    "temperature": 0.3,
    "template": "{{ question }} {{ answer_a }} {{ answer_b }}",
    "tool_rounds": 1,
    "tools": ["calculator"],
    "top_p": 0.5,
    "verdict_format": "terse",
    "verdict_pattern": "pick (A|B)",
}
CALLS = {
    "api_key_env": "MY_KEY",
    "reasoning_effort": "low",
    "extra_body": {"top_k": 3},
    "extra_header": {"x-team": "$PATH"},
    "config": "other.toml",
    "draw": 1,
    "escalate": "other",
    "fit": "missing.json",
    "max_calls": 1,
    "max_cost": 1e-9,
    "price": "1,1",
    "seed": 1,
    "timeout": 1e-9,
}
FITS = {
    "column": {"label": "second"},
    "encoding": "utf-16",
    "gold": "gold.csv",
    "guarantee": 0.5,
    "header": False,
    "labels": ["b", "a", "tie"],
    "target_agreement": 0.5,
}
# These change when calls are made, or whether. The client's tests and test_service.py hold them.
ELSEWHERE = {"base_url", "concurrency", "requests_per_minute", "tokens_per_minute", "yes"}
NEEDS = {
    "abstain": {"samples": 1},
    "escalate": {"samples": 1},
    "tool_rounds": {"tools": "calculator"},
}


def unsure(call):
    if "tools" in call.body:
        return Say("", tool_calls=[("calculator", {"expression": "1"})])
    if len(call.turns) == 1 and "<candidate>" in call.prompt:
        return "Hm."
    winner = "A" if call.turns[0].index("good") < call.turns[0].find("bad") else "B"
    return json.dumps({"reasons": "", "winner": winner, "grade": "pass", "confidence": 60})


def trace(server, use, **options):
    server.model = unsure
    server.calls.clear()
    try:
        with Judge("m", base_url=server.url, **options) as judge:
            said = use(judge)
    except VoirdireError as error:
        said = str(error)
    sent = ((c.body, c.headers.get("authorization"), c.headers.get("x-team")) for c in server.calls)
    return said, sorted(map(repr, sent))


def verdicts(judge):
    return judge.compare("Q", "good", "bad"), judge.grade("Q", "good")


def test_every_keyword_is_tried():
    assert {*VERDICTS, *CALLS, *FITS, *ELSEWHERE} == JudgeOptions.__annotations__.keys()


@pytest.mark.parametrize(("name", "value"), (VERDICTS | CALLS).items())
def test_a_keyword_changes_the_calls_or_the_verdict(server, monkeypatch, name, value):
    monkeypatch.setenv("MY_KEY", "sk-0123456789abcdef")
    Path("other.toml").write_text("seed = 5")
    value = f"other@{server.url}" if name == "escalate" else value
    usual = NEEDS.get(name, {})
    before = trace(server, verdicts, **usual)
    assert not isinstance(before[0], str)
    assert trace(server, verdicts, **usual, **{name: value}) != before


@pytest.mark.parametrize(("name", "value"), FITS.items())
def test_a_keyword_changes_the_fit(server, name, value):
    rows = "".join(f"{n},Q{n},good,bad,a,b\n" for n in range(20))
    Path("rows.csv").write_text(f"id,question,answer_a,answer_b,label,second\n{rows}")
    Path("gold.csv").write_text("id,label\n" + "".join(f"{n},b\n" for n in range(20)))

    def fit(judge):
        return judge.fit("rows.csv")

    before = trace(server, fit, sure=0)[0]
    assert before.labels == 20
    assert trace(server, fit, sure=0, **{name: value})[0] != before


@pytest.mark.parametrize(("name", "value"), VERDICTS.items())
def test_what_changes_verdicts_changes_the_fingerprint(server, name, value):
    plain, other = (Judge("m", base_url=server.url, **own) for own in ({}, {name: value}))
    assert plain.fingerprint != other.fingerprint


@pytest.mark.parametrize("idle", [{"template": {"cisc": "{{ question }}"}}, {"batch": True}])
def test_a_keyword_with_no_effect_is_refused(server, idle):
    with pytest.raises(InputError, match="no effect"):
        Judge("m", base_url=server.url, **idle)


def test_a_judge_keeps_the_fingerprint_that_stored_runs_hold(server):
    assert Judge("m", base_url=server.url).fingerprint == "0e0d2e7697c5"
