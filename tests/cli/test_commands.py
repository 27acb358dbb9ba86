import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import fake_models
import pytest
import typer

import voirdire
from voirdire.cli.main import application
from voirdire.client import connect


@pytest.fixture
def ask(cli, server):
    return lambda *words: cli("audit", "--model", "fake", "--base-url", server.url, *words)


def test_an_audit_prints_a_scorecard_and_writes_a_run_folder(ask, server):
    server.model = fake_models.everything()
    done = ask("--limit", 6, "--samples", 2)
    assert done.exit_code == 0
    [folder] = Path("runs").iterdir()
    files = {
        "manifest.json",
        "records.jsonl",
        "items.jsonl",
        "summary.json",
        "report.md",
        "figures",
    }
    assert files <= {path.name for path in folder.iterdir()}
    scorecard = done.stdout[done.stdout.rindex("─") :].splitlines()
    assert len(scorecard) <= 30
    assert str(folder / "report.md") in scorecard[-1]


def test_fail_on_sets_the_exit_code(ask, server):
    assert ask("pairwise", "--limit", 30, "--probes", "none").exit_code == 0
    assert ask("pairwise", "--limit", 30, "--probes", "none", "--fail-on", "fail").exit_code == 1
    server.model = fake_models.judge()
    assert ask("pairwise", "--limit", 30, "--probes", "none", "--fail-on", "fail").exit_code == 0
    assert (
        ask("pairwise", "--limit", 30, "--probes", "none", "--fail-on", "inconclusive").exit_code
        == 1
    )


def test_an_incomplete_run_exits_with_3_and_says_how_to_resume(ask):
    done = ask("pairwise", "--max-calls", 9, "--out", "my run", "--json")
    assert done.exit_code == 3
    assert json.loads(done.stdout)["calls"] == 9
    assert "--out 'my run'" in done.stderr


def test_a_dry_run_sends_and_writes_nothing(ask, server):
    done = ask("pairwise", "--limit", 7, "--dry-run")
    assert f"{7 * (2 * 3 + 2 * 6)} calls" in done.stdout
    assert "<answer_a>" in done.stdout
    assert not server.calls
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--data missing.csv", "Cannot read `missing.csv`"),
        ("--data data.csv", "no `answer` column"),
        ("pairwise --data data.csv", "no `answer_a` column"),
        ("--data data.csv --column answer=nope", "no column `nope`"),
        ("--data data.csv --column anser=reply", "Did you mean `answer`"),
        ("pairwize", "Did you mean `pairwise`"),
        ("--limit 0", "`--limit`"),
        ("--tolerance ecee=0.1", "Did you mean `ece`"),
        ("--template data.csv", "--template pairwise=FILE"),
        ("--verdict-pattern (", "no regular expression"),
        ("--api-key-env UNSET_KEY", "set `UNSET_KEY`"),
        ("--api-key-env AIzaSyPastedByMistake", "not a key"),
        ("--base-url localhost:8000", "must look like"),
        ("--out data.csv", "takes a folder"),
    ],
)
def test_bad_input_gets_one_message_before_any_call(ask, server, words, message):
    Path("data.csv").write_text("question,reply\nWhy?,Because\n")
    done = ask(*words.split())
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr
    assert not server.calls


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("gpt-4o", "names no provider"),
        ("nobody/model", "no known provider"),
        ("openai/gpt-4o", "set `OPENAI_API_KEY`"),
        ("anthropic/claude-haiku-4-5", "set `ANTHROPIC_API_KEY`"),
    ],
)
def test_a_bad_model_or_missing_key_is_named(cli, model, message):
    done = cli("audit", "--model", model)
    assert done.exit_code == 2
    assert message in done.stderr


def test_without_the_extra_the_first_run_says_what_to_do(cli, monkeypatch):
    monkeypatch.setattr(connect, "find_spec", lambda name: None)
    done = cli("audit")
    assert done.exit_code == 2
    assert 'pip install ".[local]"' in done.stderr
    assert "--model openai/NAME" in done.stderr


def test_the_first_run_names_its_model_and_download(cli):
    pytest.importorskip("torch")
    assert (
        "SmolLM2-1.7B-Instruct is used. It is a 3.4 GB download" in cli("audit", "--dry-run").stdout
    )


def test_a_flag_beats_the_settings_file(cli, server):
    Path("voirdire.toml").write_text(
        f'model = "fake"\nbase_url = "{server.url}"\nlimit = 2\ntemperature = 0.5\n'
    )
    assert cli("audit", "pairwise", "--limit", 3).exit_code == 0
    assert [call.body["temperature"] for call in server.calls] == [0.5] * 3 * 18


def test_the_python_function_works_inside_a_running_loop(server):
    options = {"model": "fake", "base_url": server.url, "limit": 2}

    async def notebook():
        return voirdire.audit("pairwise", **options), await voirdire.audit_async(
            "pairwise", **options
        )

    blocking, awaited = asyncio.run(notebook())
    assert blocking.summary == awaited.summary
    assert blocking.results["pairwise"].counts.calls == 2 * 18


def test_the_installed_command_draws_its_figures_in_a_second_process(jsonl):
    data = jsonl([{"verdict": "A", "verdict_swapped": "B"}] * 6)
    words = ["-X", "importtime", "-m", "voirdire", "analyze", "pairwise", data, "--out", "run"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    assert "matplotlib" not in done.stderr
    assert Path("run/figures/pairwise_swap.png").read_bytes().startswith(b"\x89PNG")


def test_a_schedule_from_python_holds_only_flags_that_nightly_takes(cli, server):
    options = {"batch": False, "balance": False, "header": False, "labels": ("x", "y")}
    [line] = voirdire.schedule(model="m", base_url=server.url, **options).values()
    assert "--no-batch --no-balance --no-header --labels x,y " in line
    flags = line.partition(" nightly ")[2].partition(" --labels")[0].split()
    Path("sums.csv").write_text("1 + 1?,2\n2 + 1?,3\n")
    data = ["--data", "sums.csv", "--column", "question=1", "--column", "answer=2"]
    done = cli("nightly", "calibration", *flags, *data, "--history", "h", "--dry-run")
    assert done.exit_code == 0, done.stderr


def test_every_command_has_a_function_for_a_running_loop_and_for_async_code(server, jsonl):
    server.model = lambda call: "Answer: 2" if "1 + 1?" in call.prompt else "[[A]]"
    where = {"model": "fake", "base_url": server.url}
    small = {"limit": 2, "probes": "none", "repeats": 1}
    pairs = jsonl([{"question": "?", "answer_a": "x", "answer_b": "y"}])
    run = voirdire.audit("pairwise", **where, **small).folder
    commands = {
        "analyze": (("pairwise", [{"verdict": "A", "verdict_swapped": "B"}]), {}),
        "report": ((run,), {}),
        "compare": (("pairwise",), where | small | {"model": ["a", "b"], "seeds": 1}),
        "nightly": (("pairwise",), where | small | {"history": "history"}),
        "judge_file": ((pairs,), where),
        "ask": (("1 + 1?",), where | {"samples": 1}),
        "probe": ((), where),
    }

    async def notebook():
        for name, (arguments, options) in commands.items():
            blocking = getattr(voirdire, name)(*arguments, **options)
            awaited = await getattr(voirdire, f"{name}_async")(*arguments, **options)
            assert type(blocking) is type(awaited)
        assert voirdire.schedule(**where)
        assert voirdire.init(**where).exists()

    asyncio.run(notebook())


def test_every_public_name_loads():
    assert all(callable(getattr(voirdire, name)) for name in dir(voirdire))


def test_help_loses_no_text_to_markup(cli):
    for name in typer.main.get_command(application()).commands:
        shown = cli(name, "--help").stdout
        assert not re.search(r"\[\]|\[\[", shown), name
