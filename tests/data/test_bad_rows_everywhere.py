"""Every command skips bad rows alike, in a number of passes that does not grow with them."""

import json

import pytest

import voirdire
from voirdire.data.skipping import SKIPPED_FILE
from voirdire.data.table import Table

SKIP = {"skip_bad_rows": True}
EDIT = {"word": "old", "explanation": "Old.", "probs_before": {"yes": 0.9, "no": 0.1}}
EDIT |= {"probs_after": {"yes": 0.2, "no": 0.8}}
PATH = {"answer": "4", "prediction": "4", "confidence": 0.9}
PAIR = {"question": "Which?", "answer_a": "Right.", "answer_b": "Wrong.", "label": "a"}


@pytest.fixture
def passes(monkeypatch):
    made = []
    original = Table.without_faults
    monkeypatch.setattr(Table, "without_faults", lambda table: made.append(1) or original(table))
    return made


@pytest.fixture
def pairs(jsonl):
    rows = [PAIR | {"question": f"Which is {n}?"} for n in range(12)]
    rows[2] = PAIR | {"question": ""}
    file = jsonl(rows)
    file.write_text(file.read_text() + '{"question": "cut of\n')
    return file


@pytest.mark.parametrize(
    ("audit", "sound", "fault"),
    [
        ("calibration", {"confidence": 0.9, "correct": 1}, {"confidence": "high"}),
        ("calibration", {"confidence": 0.9, "correct": 1, "date": "2026-01-13"}, {"date": "soon"}),
        ("cisc", PATH, {"answer": ""}),
        ("grading", {"grade": "1", "label": "pass"}, {"grade": "7"}),
        ("grading", {"grade": "1", "label": "pass"}, {"label": "perhaps"}),
        ("cct", EDIT, {"probs_after": "?"}),
        ("cct", EDIT, {"probs_after": {"yes": 1, "no": 1}}),
        ("cct", EDIT, {"label_after": "maybe"}),
        ("cct", EDIT, {"prompt_order": "sideways"}),
    ],
)
def test_recorded_faults_are_all_found_in_one_pass(audit, sound, fault, passes):
    rows = [{"id": n} | sound | (fault if n % 4 == 3 else {}) for n in range(80)]
    report = voirdire.analyze(audit, rows, **SKIP)
    assert report.results[audit].facts["skipped_rows"] == 20
    assert len(passes) == 1


@pytest.mark.parametrize("command", ["audit", "judge"])
def test_a_run_lists_what_it_skipped_and_so_does_its_report(command, cli, server, pairs):
    data = ["pairwise", "--data", pairs] if command == "audit" else [pairs]
    words = [command, *data, "--model", "fake", "--base-url", server.url, "--out", "run"]
    assert "--skip-bad-rows" in cli(*words).output
    assert not server.calls
    assert (
        "Skipped line 3 of data.jsonl: question is empty." in cli(*words, "--skip-bad-rows").output
    )
    again = voirdire.report("run")
    assert "Skipped 2 of the 13 rows" in again.path.read_text("utf-8")
    listed = (again.folder / SKIPPED_FILE).read_text().splitlines()
    assert json.loads(listed[0])["line"] == 3
    assert len(listed) == 2
    assert "data.jsonl" not in voirdire.report("run", hide_text=True).path.read_text("utf-8")


def test_a_comparison_says_what_it_skipped(server, pairs):
    where = {"model": ["one", "two"], "base_url": server.url, "seeds": 1}
    report = voirdire.compare("pairwise", data=pairs, **where, **SKIP)
    assert "Skipped line 3 of `data.jsonl`" in report.path.read_text("utf-8")


def test_every_night_says_what_it_skipped(cli, server, pairs):
    words = ["nightly", "pairwise", "--model", "fake", "--base-url", server.url, "--data", pairs]
    for _ in range(2):
        assert "Skipped 2 of the 13 rows" in cli(*words, "--history", "h", "--skip-bad-rows").output


def test_a_judge_in_python_is_shown_passages(server):
    with voirdire.Judge("fake", base_url=server.url) as judge:
        judge.grade(question="Where?", candidate="In water.", context=["Fish swim.", "Birds fly."])
    assert "[1] Fish swim.\n\n[2] Birds fly." in server.calls[0].prompt
