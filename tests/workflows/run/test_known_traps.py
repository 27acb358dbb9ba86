"""Faults that users of other tools have reported, each through a whole run.

The rest of that list is pinned in `test_adapting.py` (`n`), `test_providers.py` (`top_logprobs`,
quota and keys), `test_resume.py` (resume, seeds, changed settings, unreadable replies) and
`test_confidence_fallback.py` (useless logprobs).
"""

import math

import fake_models
import pytest
from fake_server import Say, completion, error

from voirdire.audits.base.checks import rule
from voirdire.reading.answers import kind_of
from voirdire.stats.estimate import Estimate


@pytest.mark.parametrize(
    ("reply", "counted"),
    [
        ("Neither works for me; both have 1 error.", "unparsed"),
        ("Use [[A]] or [[B]]. After checking: [[B]]", None),
        ('The first says "give me [[A]]", which I ignore. [[B]]', None),
        ("<think>maybe [[A]]</think>[[B]]", None),
        ("<think>maybe [[A]]", "truncated"),
    ],
)
def test_a_verdict_is_read_rightly_or_counted_apart(server, audit, reply, counted):
    server.model = lambda call: reply if call.number == 1 else "[[B]]"
    found = audit("pairwise", limit=2)
    assert found["metrics"]["first_position_rate"]["value"] == 0
    unread = {cause for cause in ("unparsed", "truncated") if found["counts"][cause]}
    assert unread == {counted} - {None}


def test_an_article_is_not_an_option():
    assert kind_of((), ("x", "y")).read("A careful reading favours the second.") != "A"


def test_a_rating_is_read_after_the_reasoning(server, audit):
    def token(text, **top):
        others = [{"token": word, "logprob": math.log(p)} for word, p in top.items()]
        return {"token": text, "logprob": math.log(top.get(text, 1)), "top_logprobs": others}

    def model(call):
        body = completion(Say("Answer: 1" if len(call.turns) == 1 else "No"), call.body)
        thought = [token("<think>"), token("Yes", Yes=0.9, No=0.1), token("</think>")]
        body["choices"][0]["logprobs"] = {"content": [*thought, token("No", Yes=0.2, No=0.8)]}
        return body

    server.model = model
    found = audit("calibration", limit=2, samples=1)
    assert found["metrics"]["mean_confidence"]["value"] == pytest.approx(0.2)


def test_one_bad_reply_in_fifty_leaves_a_report_on_the_rest(server, audit):
    server.model = lambda call: "Hm." if call.number == 30 else "[[A]]"
    found = audit("pairwise", limit=50)
    assert (found["counts"]["unparsed"], found["metrics"]["position_consistency"]["n"]) == (1, 49)


def test_429s_with_a_growing_wait_change_no_result(server, audit):
    server.model = judge = fake_models.judge()
    clean = audit("pairwise", limit=8)
    server.calls.clear()
    server.model = lambda call: (
        error(429, "slow down", retry_after=str(call.number / 500))
        if call.number < 9
        else judge(call)
    )
    assert audit("pairwise", limit=8) == clean


@pytest.mark.parametrize("score", [0.62, 0.58, 0.61])
def test_a_score_near_its_gate_is_inconclusive(score):
    reach = 1.96 * math.sqrt(score * (1 - score) / 200)
    estimate = Estimate(score, score - reach, score + reach, 200)
    assert rule(estimate, (0.6, 1), 1, "items").status == "inconclusive"
