import json
import random
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import fake_models as fake
import pytest
from fake_server import Say, error
from summaries import statuses

import voirdire
from voirdire import InputError, ProviderError
from voirdire.workflows.nightly.history import History

PAIRS = [
    {"question": f"q{n}", "answer_a": "good", "answer_b": "bad", "label": "a"} for n in range(200)
]


def judge(accuracy):
    def model(call):
        right = random.Random(call.body["seed"]).random() < accuracy
        return "[[A]]" if right == ("good" in fake.between("answer_a", call.prompt)) else "[[B]]"

    return model


@pytest.fixture
def night(server, cli, jsonl):
    """Runs a night through the command, and returns its exit code and summary."""
    data = jsonl(PAIRS)

    def run(*more):
        server.calls.clear()
        words = ("--model", "m", "--base-url", server.url, "--data", data, "--history", "h")
        done = cli("nightly", *words, "--json", *more)
        return done.exit_code, json.loads(done.stdout) if done.stdout else done.stderr

    return run


@pytest.mark.figures
def test_baseline_quiet_night_degraded_vendor_outage_and_recovery(server, night, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "step.md")
    server.model = judge(0.997)
    code, first = night()
    assert (code, first["status"], len(server.calls)) == (0, "baseline", 800)
    assert 0.05 < first["audits"]["gate"]["detectable"]["pairwise.accuracy"] < 0.12
    seeds = {call.body["seed"] for call in server.calls}

    code, quiet = night()
    assert (code, quiet["status"]) == (0, "pass")
    assert 0 < len(server.calls) < 300
    margin = quiet["audits"]["pairwise"]["margins"]["accuracy"]
    assert -margin <= quiet["audits"]["pairwise"]["metrics"]["accuracy_change"]["low"] < 0
    assert not seeds & {call.body["seed"] for call in server.calls}
    assert "stopped" in quiet["audits"]["pairwise"]["metrics"]["accuracy"]["reason"]
    asked = {call.prompt for call in server.calls}

    server.model = judge(0.8)
    code, worse = night("--out", "tonight")
    assert (code, statuses(worse["audits"]["pairwise"])["position_consistency"]) == (1, "fail")
    assert {call.prompt for call in server.calls} - asked
    flipped = worse["audits"]["pairwise"]["examples"][0]["texts"]
    assert len({text for label, text in flipped.items() if "(" in label}) == 2
    assert ElementTree.parse("tonight/junit.xml").find(".//failure") is not None
    assert Path("tonight/figures/trend_pairwise_shares.png").stat().st_size
    assert voirdire.report("h/m/nights/00003").summary["audits"] == worse["audits"]

    server.model = lambda call: error(503, "down")
    code, outage = night()
    assert (code, outage["status"]) == (3, "incomplete")
    assert ElementTree.parse("h/m/nights/00004/junit.xml").find(".//error") is not None

    server.model = judge(0.997)
    code, back = night()
    trend = back["audits"]["pairwise"]["figures"]["trend_pairwise_shares"]
    assert (code, len(trend["Verdicts that match the label"])) == (0, 5)
    assert Path("step.md").read_text().count("# Nightly audit") == 5


def test_the_baseline_stays_until_a_new_one_is_accepted(server, night):
    server.model = judge(1)
    night()
    server.model = judge(0.7)
    assert [night()[0], night()[0]] == [1, 1]
    assert night("--accept")[1]["status"] == "baseline"
    assert night("--margin", "accuracy=0.2", "--margin", "position_consistency=0.3")[0] == 0


def test_too_few_items_are_inconclusive_and_refusals_are_a_regression(server, night):
    server.model = judge(0.7)
    night("--limit", 30)
    assert night("--limit", 30)[0] == 4
    server.model = lambda call: Say("No.", finish="content_filter")
    code, found = night("--limit", 30)
    assert (code, statuses(found["audits"]["pairwise"])["refused"]) == (1, "fail")


def test_without_labels_a_judge_that_reverses_its_verdicts_is_caught(server):
    data = [row | {"label": ""} for row in PAIRS[:80]]
    options = {"model": "m", "base_url": server.url, "history": "h", "data": data}
    found = []
    for server.model in (judge(1), judge(1), judge(0)):
        found.append(voirdire.nightly(**options).status)
    assert found == ["baseline", "pass", "regression"]


def test_unlabelled_items_are_no_evidence_for_a_pass_on_accuracy(server):
    data = [row | {"label": "a" * (n < 20)} for n, row in enumerate(PAIRS[:100])]
    server.model, options = judge(1), {"base_url": server.url, "history": "h", "data": data}
    voirdire.nightly(model="m", **options)
    found = voirdire.nightly(model="m", **options).reports["m"].summary["audits"]["pairwise"]
    assert statuses(found)["accuracy"] == "inconclusive"


def test_an_expired_key_is_an_incomplete_night_and_failed_calls_make_no_baseline(server, night):
    server.model = lambda call: error(400, "no") if call.number > 30 else "[[A]]"
    assert night("--limit", 40)[1]["status"] == "incomplete"
    server.model = judge(1)
    assert night("--limit", 40, "--out", "tonight")[0] == 0
    server.model = lambda call: error(401, "expired")
    assert night("--limit", 40, "--out", "tonight")[0] == 3
    assert json.loads(Path("tonight/summary.json").read_text())["status"] == "incomplete"
    command = Path("tonight/report.md").read_text().partition("```sh\n")[2].partition("\n")[0]
    assert {"--history", "--limit"} < set(shlex.split(command))
    assert "--draw" not in command


def test_changed_data_templates_settings_or_model_are_named_and_refused(server, night, jsonl):
    Path("t.txt").write_text("{question} {answer_a} {answer_b}")
    usual = ("--limit", 5, "--template", "t.txt")
    night(*usual)
    assert "`temperature` was `not set` and is now `0.5`" in night(*usual, "--temperature", 0.5)[1]
    Path("t.txt").write_text("{question} {answer_a} {answer_b}!")
    assert "the `template` changed" in night(*usual)[1]
    jsonl(PAIRS[1:])
    assert "the `data` changed" in night(*usual)[1]
    assert not server.calls
    with pytest.raises(InputError, match="The `model` changed"):
        voirdire.nightly(model="other", base_url=server.url, history="h")


def test_a_later_version_asks_with_the_baselines_own_prompt(server, night, monkeypatch):
    night("--limit", 5)
    prompts = {call.prompt for call in server.calls}
    monkeypatch.setattr("voirdire.client.prompting.builtin", lambda name: "A new prompt")
    night("--limit", 5)
    assert {call.prompt for call in server.calls} == prompts


def test_lost_logprobs_and_a_new_model_id_are_reported_and_never_pass(server):
    options = {"model": "m", "base_url": server.url, "history": "h", "limit": 8, "samples": 2}
    server.model = fake.solver()
    voirdire.nightly("calibration", **options)

    def newer(call):
        said = fake.solver(logprobs=False)(call)
        return {"model": "m-2", "choices": [{"message": {"content": getattr(said, "text", said)}}]}

    server.model = newer
    found = voirdire.nightly("calibration", **options).reports["m"].summary
    assert found["audits"]["endpoint"]["served_models"]["tonight"] == ["m-2"]
    assert "Logprobs" in found["audits"]["endpoint"]["lost_capabilities"][0]
    assert statuses(found["audits"]["calibration"])["ece"] == "inconclusive"


def test_every_audit_is_watched_for_several_models_and_a_webhook_is_told(server, monkeypatch):
    Path("voirdire.toml").write_text(
        f'base_url = "{server.url}"\nhistory = "h"\nlimit = 6\nwebhook_env = "HOOK"\n'
        '[[models]]\nmodel = "x"\n[[models]]\nmodel = "<!channel>"\naudits = "options"\n'
    )
    monkeypatch.setenv("HOOK", f"{server.url}/chat/completions?secret=1")
    server.model = lambda call: {} if "text" in call.body else fake.everything()(call)
    assert voirdire.nightly().status == "baseline"
    nights = voirdire.nightly(junit="all.xml")
    watched = {name: set(statuses(a)) for name, a in nights.reports["x"].summary["audits"].items()}
    assert watched["cct"] >= {"cct", "refused", "unparsed"}
    assert watched["calibration"] >= {"ece", "brier"}
    assert watched["templates"] >= {"accuracy_spread"}
    assert watched["cisc"] >= {"accuracy_majority", "accuracy_cisc"}
    assert len(ElementTree.parse("all.xml").getroot()) == 2
    assert "&lt;!channel&gt;" in server.calls[-1].body["text"]
    assert not any("secret=1" in p.read_text() for p in Path("h").rglob("*.json"))


def test_an_overlapping_night_is_turned_away_and_a_capped_one_resumes(server, night):
    server.model = judge(1)
    assert night("--limit", 70, "--max-calls", 100)[0] == 3
    assert (night("--limit", 70)[0], len(server.calls)) == (0, 180)
    with History(Path("h/m")).locked(), pytest.raises(ProviderError, match="still running"):
        voirdire.nightly(model="m", base_url=server.url, history="h")
    assert night("--limit", 70, "--max-calls", 50)[0] == 3
    assert (night("--limit", 70)[0], len(server.calls)) == (0, 78)


def test_init_writes_a_file_whose_every_line_is_a_setting(cli):
    assert cli("init", "--model", 'openai/a"b').exit_code == 0
    assert voirdire.dry_run("options", limit=1).experiment.target.name == 'openai/a"b'
    assert cli("init").exit_code == 2
    lines = Path("voirdire.toml").read_text().splitlines()[3:]
    Path("voirdire.toml").write_text("\n".join(line.removeprefix("# ") for line in lines))
    assert cli("schedule").exit_code == 0
    Path("voirdire.toml").write_text('histroy = "h"')
    assert "Did you mean `history`?" in cli("nightly").stderr


def test_the_cron_line_runs_in_a_bare_environment_from_an_awkward_path(server, monkeypatch, key):
    home = Path("100% it's a $path").absolute()
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("MY_KEY", key)
    Path("keys").write_text(f"MY_KEY={key}\nPYTHONPATH={shlex.quote(':'.join(sys.path))}\n")
    options = {"model": "m", "base_url": server.url, "api_key_env": "MY_KEY", "limit": 2}
    [line] = voirdire.schedule("cron", "pairwise", env_file="keys", **options).values()
    assert key not in line
    # As cron reads it: a bare percent sign ends the command.
    script = line.split(" ", 5)[5].replace("\\%", "\0").partition("%")[0].replace("\0", "%")
    bare = {"env": {"PATH": "/usr/bin:/bin"}, "cwd": "/", "capture_output": True}
    ends = [subprocess.run(["/bin/sh", "-c", script], **bare)]
    voirdire.nightly("pairwise", history="voirdire-history", **options)
    ends.append(subprocess.run(["/bin/sh", "-c", script], **bare))
    assert [(end.returncode, b"ended with 4" in end.stdout) for end in ends] == [
        (2, False),
        (0, True),
    ]
    assert server.calls[-1].headers["authorization"] == f"Bearer {key}"


@pytest.mark.parametrize(
    ("kind", "checker"), [("systemd", "systemd-analyze verify"), ("github", "actionlint")]
)
def test_units_and_workflows_pass_their_own_checkers(cli, kind, checker):
    if not shutil.which(checker.split()[0]):
        pytest.skip(f"needs {checker}")
    words = (
        "--model",
        "openai/x",
        "--system",
        'Say "50%" ${{ a }} it\'s',
        "--history",
        "my nights",
    )
    assert cli("schedule", kind, *words, "--out", "out").exit_code == 0
    files = [str(file) for file in Path("out").iterdir()]
    done = subprocess.run([*checker.split(), *files], capture_output=True, text=True)
    assert (done.returncode, done.stdout, "voirdire" in done.stderr) == (0, "", False)


def test_no_secret_is_written_into_a_schedule():
    with pytest.raises(InputError, match="secret"):
        voirdire.schedule("github", model="m", base_url="http://127.0.0.1:1/v1?key=abc")
    with pytest.raises(InputError) as refusal:
        voirdire.schedule("cron", model="openai/x", api_key_env="sk-abc")
    assert "sk-abc" not in str(refusal.value)


def test_a_judge_that_grew_harsher_is_not_said_to_have_grown_lenient(server):
    rows = [{"question": f"q{n}", "candidate": "It is so.", "label": "pass"} for n in range(70)]
    options = {"model": "m", "base_url": server.url, "data": rows, "history": "h"}
    server.model = lambda call: "[[pass]]"
    voirdire.nightly("grading", **options)
    server.model = lambda call: "[[fail]]"
    [report] = voirdire.nightly("grading", **options).reports.values()
    assert "| Grade minus label, in either direction | 0.0 points" in report.path.read_text("utf-8")


@pytest.mark.parametrize(
    ("origin", "install"),
    [
        (None, '"pip install voirdire==9.9"'),
        ({"url": "file:///x"}, "--no-index --no-deps --find-links wheels voirdire==9.9 && pip"),
        ({"url": "https://x.test/v", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, "/v@abc"),
    ],
)
def test_a_workflow_installs_from_where_this_copy_came(monkeypatch, origin, install):
    found = SimpleNamespace(version="9.9", read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr("voirdire.api.schedule.distribution", lambda _: found)
    [workflow] = voirdire.schedule("github", model="openai/x").values()
    assert install in workflow
