"""Once calls are paid for, nothing about the data or the terminal may cost the report."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from fake_server import error

import voirdire

PAIR = {"answer_a": "good", "answer_b": "bad", "label": "a"}


def command(server, jsonl, *more):
    server.model = lambda call: "[[A]]"
    rows = [PAIR | {"question": f"q{n}", "group": ["서울", "부산"][n % 2]} for n in range(12)]
    where = ["--model", "모델", "--base-url", server.url, "--data", jsonl(rows, "자료.jsonl")]
    return [sys.executable, "-m", "voirdire", "audit", "pairwise", *where, "--out", "run", *more]


def test_a_console_that_cannot_show_a_name_still_gets_its_report(server, jsonl):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command(server, jsonl), env=env, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"report.md" in done.stdout
    assert "서울" in Path("run/report.md").read_text("utf-8")


@pytest.mark.parametrize("more", [(), ("--json",)])
def test_a_closed_pipe_changes_neither_the_report_nor_the_exit_code(server, jsonl, more):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command(server, jsonl, *more), stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == 0
    assert voirdire.report("run").summary["complete"]


@pytest.mark.parametrize("name", ["audit", "judge", "compare", "nightly"])
def test_too_many_groups_are_refused_before_any_call(server, cli, jsonl, name):
    data = jsonl([PAIR | {"question": f"q{n}", "group": f"g{n}"} for n in range(501)])
    more = {"compare": ["--model", "n"], "nightly": ["--history", "h"]}.get(name, [])
    words = [data] if name == "judge" else ["--data", data]
    done = cli(name, *words, "--model", "m", "--base-url", server.url, *more)
    assert (done.exit_code, len(server.calls)) == (2, 0)
    assert "501 groups" in done.stderr


@pytest.mark.parametrize(
    ("audit", "options", "long"),
    [
        ("pairwise", {"probes": "none", "repeats": 1}, range(0, 100, 10)),
        ("pairwise", {"probes": "none", "repeats": 1}, range(50)),
        ("cisc", {"samples": 20, "confidence": "verbal_100"}, ()),
    ],
)
def test_the_opening_calls_survive_prompts_that_are_too_long(server, audit, options, long):
    rows = [PAIR | {"question": f"q{n}{' LONG' * (n in long)}"} for n in range(100)]
    first = []

    def model(call):
        first.append(call.prompt)
        # With many samples the opening is one question, whichever that is.
        if call.prompt == first[0] if audit == "cisc" else "LONG" in call.prompt:
            return error(400, "This model's maximum context length is 8 tokens.")
        return "[[A]]" if audit == "pairwise" else "The answer is 1."

    server.model = model
    data = [{"question": f"q{n}", "answer": 1} for n in range(4)] if audit == "cisc" else rows
    report = voirdire.audit(audit, model="m", base_url=server.url, data=data, **options)
    counts = report.results[audit].counts
    assert 0 < counts.failed < counts.calls
    assert any("maximum context length" in note for note in report.summary["notes"])
