"""Nothing of the user's is overwritten, and nothing of theirs is shared unasked."""

import json
from pathlib import Path

import fake_models
import pytest

import voirdire
from voirdire import InputError

PAIRS = [
    {
        "id": f"SECRET-{n}",
        "question": f"SECRET {n}?",
        "answer_a": "SECRET good",
        "answer_b": "SECRET bad",
        "label": "ab"[n % 2],
        "SECRET column": "SECRET",
    }
    for n in range(12)
]
FORECASTS = [{"id": f"SECRET-{n}", "confidence": n / 20, "SECRET ok": n % 2} for n in range(20)]


@pytest.fixture
def served(server):
    server.model = lambda call: "[[A]]"
    return {"model": "m", "base_url": server.url}


def held(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.name != ".lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def leaks(folder):
    found = held(folder)
    assert "report.md" in found
    return {
        name: content[max(0, at - 80) : at + 40]
        for name, content in found.items()
        if (at := (content + name.encode()).lower().find(b"secret")) >= 0
    }


@pytest.mark.parametrize("name", ["report.md", "summary.json"])
def test_a_folder_with_the_users_own_report_is_refused_before_any_call(server, served, name):
    voirdire.audit("pairwise", **served, data=PAIRS, out="run")
    server.calls.clear()
    Path("mine").mkdir()
    Path("mine", name).write_text('{"mine": 1}')
    commands = [
        lambda: voirdire.report("run", "mine"),
        lambda: voirdire.nightly(**served, data=PAIRS, history="h", out="mine"),
        lambda: voirdire.judge_file(PAIRS, **served, out="mine"),
    ]
    for command in commands:
        with pytest.raises(InputError, match=name):
            command()
    assert (held("mine"), server.calls) == ({name: b'{"mine": 1}'}, [])


def test_any_other_name_that_is_taken_stays_the_users(served):
    voirdire.judge_file(PAIRS, **served, out="run")
    voirdire.nightly(**served, data=PAIRS, history="h", out="night")
    names = {*held("run"), *held("night")} - {"report.md", "summary.json", ".voirdire.json"}
    names -= {"manifest.json", "items.jsonl", "item_columns.json", "records.jsonl"}
    assert {"verdicts.jsonl", "junit.xml", "figures/pairwise_swap.png"} <= names
    for folder in ("judged", "reported", "nightly"):
        Path(folder, "figures").mkdir(parents=True)
        for name in names:
            Path(folder, name).write_text("mine")
    for _ in range(2):
        voirdire.judge_file(PAIRS, **served, out="judged")
        voirdire.report("run", "reported")
        voirdire.nightly(**served, data=PAIRS, history="h", out="nightly", accept=True)
    for folder in ("judged", "reported", "nightly"):
        assert {held(folder)[name] for name in names} == {b"mine"}
    assert held("judged")["verdicts.voirdire.jsonl"] == held("run")["verdicts.jsonl"]
    assert "(figures/pairwise_swap.voirdire.png)" in Path("nightly/report.md").read_text()


def test_a_report_does_not_go_into_another_runs_folder(served):
    for out in ("one", "other"):
        voirdire.audit("pairwise", **served, data=PAIRS, out=out)
    with pytest.raises(InputError, match="another run"):
        voirdire.report("one", "other")
    voirdire.report("one", "one/../one")


def test_a_users_crontab_and_inputs_are_not_replaced(jsonl):
    for _ in range(2):
        voirdire.schedule("cron", model="openai/x", out="ours")
    Path("crontab").write_text("0 0 * * * backup\n")
    with pytest.raises(InputError, match="crontab"):
        voirdire.schedule("cron", model="openai/x", out=".")
    Path("inputs/0").mkdir(parents=True)
    Path("inputs/0/data.jsonl").write_text("mine")
    with pytest.raises(InputError, match="inputs"):
        voirdire.analyze("calibration", [{"confidence": 1, "correct": 1}], out=".")


def test_hiding_text_clears_what_an_earlier_export_left(server, served):
    server.model = fake_models.everything()
    voirdire.audit("cisc", "cct", **served, limit=4, samples=2, out="run")
    voirdire.report("run", "share")
    assert {"paths.jsonl", "edits.jsonl", "results.csv"} <= held("share").keys()
    voirdire.report("run", "share", hide_text=True)
    voirdire.report("run", "fresh", hide_text=True)
    assert held("share") == held("fresh")
    assert not [name for name in held("share") if name.endswith((".jsonl", ".csv"))]


@pytest.mark.parametrize("earlier", ["changed", "released"])
def test_text_that_cannot_be_cleared_stops_an_export(served, earlier):
    voirdire.judge_file(PAIRS, **served, out="run")
    voirdire.report("run", "share")
    Path("share/abstentions.csv").write_text("id,label\nSECRET-1,a\n")
    if earlier == "released":
        Path("share/.voirdire.json").unlink()
    before = held("share")
    with pytest.raises(InputError, match=r"abstentions\.csv"):
        voirdire.report("run", "share", hide_text=True)
    assert held("share") == before


def test_no_export_holds_an_id_a_path_or_a_column(served, jsonl):
    data = jsonl(PAIRS, "SECRET.jsonl")
    voirdire.judge_file(data, **served, out="SECRET-judged")
    for name in ("SECRET-1", "SECRET-2"):
        voirdire.audit("pairwise", **served, data=data, out=name)
    voirdire.compare("SECRET-1", "SECRET-2", out="SECRET-compared")
    for _ in range(2):
        nightly = {"data": data, "history": "SECRET", "hide_text": True, "out": "night"}
        voirdire.nightly(**served, **nightly)
        assert not leaks("night")
    for run in ("SECRET-judged", "SECRET-1", "SECRET-compared", "SECRET/m/nights/00002"):
        voirdire.report(run, "share", hide_text=True)
        assert not leaks("share"), run
    first = Path("SECRET-judged/verdicts.jsonl").read_text().splitlines()[0]
    assert json.loads(first)["id"] == "SECRET-0"


def test_an_analysis_with_hidden_text_keeps_no_input(jsonl):
    data = jsonl(FORECASTS, "SECRET.jsonl")
    options = {"column": {"correct": "SECRET ok"}, "out": "share"}
    voirdire.analyze("calibration", data, **options)
    for _ in range(2):
        voirdire.analyze("calibration", data, **options, hide_text=True)
        assert not leaks("share")
    assert not Path("share/inputs").exists()
    with pytest.raises(InputError, match="hide-text"):
        voirdire.report("share")


def test_an_analysis_of_its_own_copy_never_deletes_it():
    options = {"column": {"correct": "SECRET ok"}, "out": "run"}
    voirdire.analyze("calibration", FORECASTS, **options)
    voirdire.analyze("calibration", "run/inputs/0/data.jsonl", **options)
    with pytest.raises(InputError, match="another `--out`"):
        voirdire.analyze("calibration", "run/inputs/0/data.jsonl", **options, hide_text=True)
    assert voirdire.report("run").summary["complete"]
