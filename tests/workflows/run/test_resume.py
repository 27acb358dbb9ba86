import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import fake_models
import pytest
from fake_server import error

import voirdire
from voirdire import IncompleteRunError, InputError
from voirdire.client.store import RunFolder


def test_a_stopped_run_resumes_to_the_same_results(server, audit):
    server.model = fake_models.solver()
    clean = audit("cisc", limit=2, samples=30)
    server.calls.clear()
    with pytest.raises(IncompleteRunError) as stop:
        audit("cisc", limit=2, samples=30, out="run", max_calls=45)
    assert stop.value.report.summary["complete"] is False
    assert len(server.calls) == 45
    assert audit("cisc", limit=2, samples=30, out="run") == clean
    assert len(server.calls) == len({call.body["seed"] for call in server.calls}) == 120


def test_the_same_seed_makes_the_same_requests(server):
    server.model = lambda call: "[[A]]" if "<answer_a>" in call.prompt else "Answer: 1"

    def requests(seed):
        server.calls.clear()
        voirdire.audit(
            "pairwise", "cisc", samples=2, model="m", base_url=server.url, limit=4, seed=seed
        )
        return sorted(json.dumps(call.body) for call in server.calls)

    assert requests(1) == requests(1) != requests(2)


@pytest.mark.parametrize(
    ("change", "named"),
    [({"temperature": 0.3}, "temperature"), ({"limit": 6}, "items"), ({"system": "Hi"}, "system")],
)
def test_other_settings_are_refused_by_name(audit, change, named):
    audit("pairwise", limit=5, out="run")
    before = Path("run/records.jsonl").read_bytes()
    with pytest.raises(InputError, match=named):
        audit("pairwise", **{"limit": 5, "out": "run"} | change)
    assert Path("run/records.jsonl").read_bytes() == before


def test_a_line_cut_by_a_crash_costs_one_call(server, audit):
    clean = audit("pairwise", limit=5, out="run")
    log = Path("run/records.jsonl")
    log.write_bytes(log.read_bytes()[:-40])
    assert audit("pairwise", limit=5, out="run") == clean
    assert len(server.calls) == 11
    assert len([json.loads(line) for line in log.read_text().splitlines()]) == 10


def test_failed_calls_are_left_out_and_retried_on_resume(server, audit):
    judge = fake_models.judge()
    server.model = judge
    clean = audit("pairwise", limit=25)
    unlucky = server.calls[-1].prompt
    server.model = lambda call: error(500, "oops") if call.prompt == unlucky else judge(call)
    with pytest.raises(IncompleteRunError) as stop:
        audit("pairwise", limit=25, out="run")
    partial = stop.value.report.summary["audits"]["pairwise"]
    assert (partial["counts"]["failed"], partial["metrics"]["position_consistency"]["n"]) == (1, 24)
    server.model = judge
    server.calls.clear()
    assert audit("pairwise", limit=25, out="run") == clean
    assert len(server.calls) == 1


def test_unreadable_replies_stop_the_run_and_a_pattern_rescues_them(server, audit):
    server.model = lambda call: "Laurels = second"
    with pytest.raises(IncompleteRunError, match=r"Laurels = second.*\[\[A\]\]"):
        audit("pairwise", limit=100, out="run")
    assert len(server.calls) == 20
    found = audit("pairwise", limit=100, out="run", verdict_pattern=r"Laurels = (\w+)")
    assert found["metrics"]["first_position_rate"]["value"] == 0
    assert len(server.calls) == 200


def test_a_run_with_many_unread_replies_cannot_pass(server, audit):
    judge = fake_models.judge(accuracy=0.97)
    server.model = lambda call: "Hm." if call.number % 8 == 7 else judge(call)
    check = audit("pairwise", limit=300)["checks"][0]
    assert check["status"] == "inconclusive"
    assert "too little for a pass" in check["advice"]


def test_a_full_disk_loses_nothing(server, audit):
    server.model = fake_models.judge()
    clean = audit("pairwise", limit=20)
    server.calls.clear()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, usual[1]))
    try:
        with pytest.raises(OSError, match=r"records\.jsonl"):
            audit("pairwise", limit=20, out="run", concurrency=4)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert audit("pairwise", limit=20, out="run") == clean
    assert len(Path("run/records.jsonl").read_text().splitlines()) == 40
    assert len(server.calls) <= 44


def test_the_manifest_holds_the_experiment(audit):
    audit("pairwise", limit=3, seed=7, out="run")
    manifest = json.loads(Path("run/manifest.json").read_text())
    part = manifest["parts"]["pairwise"]
    assert manifest["format"] == 1
    assert manifest["served_models"] == ["fake-2027-01-01"]
    assert "{{ answer_b }}" in part["survey"]["prompts"]["ask"]
    assert (part["survey"]["seed"], part["survey"]["decoding"]["temperature"]) == (7, 0)
    assert len(part["data_hash"]) == 64
    assert manifest["sittings"][0]["started"] <= manifest["sittings"][0]["ended"]


def test_a_folder_that_is_not_a_run_is_left_alone(audit):
    Path("report.md").write_text("mine")
    with pytest.raises(InputError, match="not a run folder"):
        audit("pairwise", limit=3, out=".")
    assert Path("report.md").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(audit):
    with RunFolder(Path("run")).locked(), pytest.raises(InputError, match="Another process"):
        audit("pairwise", limit=3, out="run")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_only_the_calls_in_flight(server, audit, stop):
    judge = fake_models.judge()
    server.model = lambda call: time.sleep(0.01) or judge(call)
    words = ["audit", "pairwise", "--model", "fake", "--base-url", server.url, "--limit", "100"]
    words += ["--level", "3", "--concurrency", "4", "--out", "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "voirdire", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # A shell starts background jobs with this signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(server.calls) < 40 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        output = process.communicate()[0].decode()
    if stop == signal.SIGINT:
        assert process.returncode == 3
        assert "--out run" in output
        assert "Traceback" not in output
    assert voirdire.report("run").summary["complete"] is False
    assert audit("pairwise", limit=100, level=3, out="run")["counts"]["calls"] == 200
    assert len(server.calls) <= 204
