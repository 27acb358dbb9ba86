"""What a release stored still opens, whole. `tests/released/make.py` made the archive."""

import json
import tarfile
from pathlib import Path

import pytest
import stored_runs as stored

import voirdire

ARCHIVE = Path(__file__).parent / "released" / "a44d600.tar.xz"
NIGHT = "history/flawless/nights/00003"


@pytest.fixture(autouse=True)
def served(server, isolated):
    with tarfile.open(ARCHIVE) as packed:
        for entry in packed:
            file = Path(entry.name)
            file.parent.mkdir(parents=True, exist_ok=True)
            content = packed.extractfile(entry).read()
            file.write_bytes(content.replace(stored.ADDRESS.encode(), server.url.encode()))
    server.model = stored.model
    return {"model": "m", "base_url": server.url}


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_text("utf-8"))


def lines_in(folder):
    return Path(folder, "records.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("folder", [*stored.RUNS, "analyzed", "compared", "judged", NIGHT])
def test_a_report_is_rebuilt_from_every_reply_with_every_metric(server, folder):
    before = summary_in(folder)
    after = voirdire.report(folder).summary
    assert not server.calls
    assert after["audits"].keys() >= before["audits"].keys()
    for audit, old in before["audits"].items():
        new = after["audits"][audit]
        assert new["counts"]["calls"] == old["counts"]["calls"]
        assert new["counts"]["unparsed"] <= old["counts"]["unparsed"]
        assert new["metrics"].keys() >= old["metrics"].keys()


@pytest.mark.parametrize("folder", stored.RUNS)
def test_a_finished_run_is_repeated_without_a_call(server, served, folder):
    audits, options = stored.RUNS[folder]
    voirdire.audit(*audits, **served, **options, out=folder)
    assert not server.calls


@pytest.mark.parametrize("folder", stored.INTERRUPTED)
def test_a_resume_sends_only_the_missing_calls(server, served, folder):
    audits, options = stored.INTERRUPTED[folder]
    before = lines_in(folder)
    voirdire.audit(*audits, **served, **options, out=folder)
    sent = len(server.calls)
    voirdire.audit(*audits, **served, **options | {"limit": 12}, out="afresh")
    assert lines_in(folder)[: len(before)] == before
    assert 0 < sent == len(lines_in("afresh")) - len(before)


def test_a_comparison_keeps_its_winner_and_its_locked_plan(server):
    again = voirdire.compare("pairwise", base_url=server.url, plan="plan.json", **stored.COMPARED)
    for found in (voirdire.report("compared").summary, again.summary):
        checks = {check["name"]: check for check in found["audits"]["checklist"]["checks"]}
        assert checks["fixed_in_advance"]["status"] == "pass", checks["fixed_in_advance"]["message"]
        assert found["winner"] == summary_in("compared")["winner"]


def test_a_history_goes_on_from_its_baseline(server):
    options = {"base_url": server.url, "data": stored.PAIRS, "history": "history"}
    assert voirdire.report(NIGHT).summary["status"] != "regression"
    quiet = voirdire.nightly(model="flawless", **options).reports["flawless"]
    trend = quiet.summary["audits"]["pairwise"]["figures"]["trend_pairwise_shares"]
    assert (quiet.summary["status"], quiet.folder.name) == ("pass", "00004")
    assert len(trend["Verdicts that match the label"]) == 4
    server.model = lambda call: "[[A]]"
    assert voirdire.nightly(model="flawless", **options).status == "regression"


def test_a_stored_question_and_a_saved_setting_are_used(server, served):
    assert voirdire.ask("What is 4 + 0?", **served, out="asked").calls == len(lines_in("asked"))
    assert not server.calls
    assert voirdire.ask("What is 7 + 0?", **served, setting="confidence/ask.json").answer == "7"


def test_a_saved_calibrator_maps_confidences_as_it_did():
    saved = json.loads(Path("confidence/calibrator.json").read_text("utf-8"))
    for method in saved["methods"]:
        low, high = voirdire.load_calibrator("confidence", method)([0.2, 0.95])
        assert low < 0.5 < high
    mapped = voirdire.analyze("calibration", stored.FORECASTS, calibrator="confidence").summary
    raw = [row["confidence"] for row in stored.FORECASTS]
    mean = mapped["audits"]["calibration"]["metrics"]["mean_confidence"]["value"]
    assert mean == pytest.approx(voirdire.load_calibrator("confidence")(raw).mean(), abs=1e-3)


def test_a_judge_takes_its_saved_fit(served):
    judge = voirdire.Judge(**served, samples=1, fit="judged/fit.json")
    unfitted = voirdire.Judge(**served, samples=1)
    verdicts = [one.compare("q1", "good", "bad") for one in (judge, unfitted)]
    assert verdicts[0].confidence != verdicts[1].confidence


def test_a_history_goes_on_when_its_data_gains_an_unused_column(server):
    rows = [row | {"remark": "a long story " * 20} for row in stored.PAIRS]
    nights = voirdire.nightly(model="flawless", base_url=server.url, data=rows, history="history")
    assert nights.status == "pass"
    assert len(nights.reports["flawless"].items) > 0
