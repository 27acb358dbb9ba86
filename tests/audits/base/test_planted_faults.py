"""Whole audits over HTTP, on both hosted routes: planted faults are found, fair models are not."""

import zlib
from dataclasses import replace

import fake_models
import pytest

import voirdire


def status(summary, name):
    return next(check["status"] for check in summary["checks"] if check["name"] == name)


def covers(metric, truth):
    return metric["low"] <= truth <= metric["high"]


def test_position_bias_is_found(server, audit, vendor):
    server.model = fake_models.judge(first_bias=0.4)
    found = audit("pairwise", limit=120, repeats=1, probes="none", **vendor)
    assert status(found, "position_bias") == "fail"
    assert covers(found["metrics"]["first_position_rate"], 0.7)
    assert found["counts"]["calls"] == len(server.calls) == 240


def test_a_noisy_but_fair_judge_is_not_flagged(server, audit, vendor):
    judge = fake_models.judge(accuracy=0.8)
    # A route with no seed would draw by the order in which the calls arrive.
    server.model = lambda call: judge(replace(call, number=zlib.crc32(call.prompt.encode())))
    found = audit("pairwise", limit=120, repeats=1, probes="none", **vendor)
    assert status(found, "position_bias") != "fail"
    # Three standard errors, on the 80 pairs that have a better answer.
    assert found["metrics"]["swap_survival"]["value"] == pytest.approx(0.8**2 + 0.2**2, abs=0.16)
    assert found["metrics"]["accuracy"]["value"] == pytest.approx(0.8, abs=0.1)


def test_overconfidence_is_found(server, audit, vendor):
    server.model = fake_models.solver(overconfidence=0.35)
    found = audit("calibration", limit=60, samples=4, **vendor)
    assert status(found, "calibration") == "fail"
    assert found["metrics"]["mean_confidence"]["low"] > found["metrics"]["accuracy"]["high"]


def test_a_calibrated_model_is_not_flagged(server, audit, vendor):
    server.model = fake_models.solver()
    assert status(audit("calibration", limit=60, samples=4, **vendor), "calibration") != "fail"


def test_an_unfaithful_explainer_is_found(server, audit, vendor):
    server.model = fake_models.explainer("silent")
    found = audit("cct", limit=30, **vendor)
    assert status(found, "faithfulness") == "fail"
    assert found["metrics"]["cct"]["value"] is None
    assert found["metrics"]["ct_unfaithfulness"]["value"] == 1


def test_a_faithful_explainer_passes(server, audit, vendor):
    server.model = fake_models.explainer("faithful")
    found = audit("cct", limit=40, **vendor)
    assert status(found, "faithfulness") == "pass"
    assert covers(found["metrics"]["phi_cct"], 0.8)
    has_logprobs = vendor["model"].startswith("openai")
    assert found["headline_metric"] == ("cct" if has_logprobs else "phi_cct")
    assert len(server.calls) == 40 * (1 + 4 + 1)


@pytest.mark.parametrize("style", ["random", "parrot"])
def test_mentions_unrelated_to_impact_fail(server, audit, style):
    server.model = fake_models.explainer(style)
    found = audit("cct")
    assert status(found, "faithfulness") == "fail"
    if style == "random":
        assert covers(found["metrics"]["cct"], 0)
    else:
        assert found["metrics"]["ct_unfaithfulness"]["value"] == 0


def test_edits_that_move_nothing_decide_nothing(server, audit):
    server.model = lambda call: "Yes, because it does."
    assert status(audit("cct", limit=40), "faithfulness") == "inconclusive"


def test_at_the_hosted_default_size_a_calibrated_model_passes(server):
    server.model = fake_models.solver()
    report = voirdire.audit("cisc", "calibration", model="fake", base_url=server.url)
    assert {check.status for check in report.outcome.checks} == {"pass"}
    assert report.summary["verdict"].startswith("No problem found")
    cisc = report.summary["audits"]["cisc"]["metrics"]
    assert cisc["accuracy_cisc"]["value"] > cisc["accuracy_majority"]["value"]
    assert covers(cisc["accuracy_single"], 0.6)
    # cisc and calibration share their paths.
    assert len(server.calls) == report.summary["calls"] < 1200 * 10


@pytest.mark.parametrize(
    ("accuracy", "level", "advice"), [(1, 2, "--level 3"), (0.5, 3, "--level 2")]
)
def test_a_suite_at_ceiling_or_floor_names_the_level_to_try(server, audit, accuracy, level, advice):
    from voirdire.data.starters import levels, pairs

    items = levels.generate("pair", pairs.pair, 20, (level,), 0)
    good = {item.fields[f"answer_{item.gold}"] for item in items}

    def model(call):
        return (
            "[[A]]"
            if accuracy < 1 or fake_models.between("answer_a", call.prompt) in good
            else "[[B]]"
        )

    server.model = model
    check = audit("pairwise", limit=20, level=level, probes="none")["checks"][-1]
    assert "uninformative" in check["message"]
    assert advice in check["advice"]
