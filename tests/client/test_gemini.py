"""The litellm route against Gemini's own wire format."""

from pathlib import Path

import fake_models
import pytest
from aiohttp import web
from fake_server import Say

from voirdire import InputError


@pytest.fixture
def gemini(server, monkeypatch, key):
    monkeypatch.setenv("GEMINI_API_KEY", key)
    monkeypatch.setenv("GEMINI_API_BASE", server.root)
    return {"model": "gemini/gemini-2.5-flash", "yes": True}


def refusal(code, message, **more):
    return web.json_response({"error": {"code": code, "message": message, **more}}, status=code)


def test_its_logprobs_give_p_true(server, audit, gemini, key):
    server.model = lambda c: (
        "Answer: 1" if len(c.turns) == 1 else Say("Yes", {"Yes": 0.6, "No": 0.2})
    )
    found = audit("calibration", limit=2, samples=1, **gemini)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.75)
    assert server.calls[0].path.endswith("gemini-2.5-flash:generateContent")
    assert key in str(server.calls[0].headers) + str(server.calls[0].query)


def test_refused_logprobs_and_candidates_fall_back(server, audit, gemini):
    def model(call):
        config = call.body["generationConfig"]
        if config.get("responseLogprobs"):
            return refusal(400, "Logprobs is not enabled for this model")
        if config.get("candidate_count", config.get("candidateCount", 1)) > 1:
            return refusal(400, "Multiple candidates is not enabled for this model")
        return fake_models.solver()(call)

    server.model = model
    found = audit("cisc", limit=3, samples=2, **gemini)
    assert (found["confidence_method"], found["counts"]["failed"]) == ("verbal_100", 0)
    assert "refused `n`" in str(found["notes"])


def test_a_blocked_prompt_is_a_refusal_and_a_rate_limit_is_waited_out(server, audit, gemini):
    wait = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"}]
    odd = {
        1: {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 9}},
        2: Say("", finish="content_filter"),
        3: Say("[[A", finish="length"),
        4: refusal(429, "You exceeded your current quota.", details=wait),
    }
    server.model = lambda call: odd.get(call.number, "[[A]]")
    counts = audit("pairwise", limit=4, **gemini)["counts"]
    assert (counts["refused"], counts["truncated"], counts["failed"]) == (2, 1, 0)


def test_a_bad_key_stops_the_run_and_is_not_shown(server, audit, gemini, key):
    server.model = lambda call: refusal(400, f"API key not valid: {key}")
    with pytest.raises(InputError, match="refused the API key") as stop:
        audit("pairwise", limit=4, out="run", **gemini)
    assert key not in str(stop.value)
    assert (len(server.calls), Path("run").exists()) == (1, False)
