import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import fake_models as fake
import pytest
import yaml
from summaries import statuses

import voirdire

PAIR = "{} {{{{ question }}}}\n<answer_a>\n{{{{ answer_a }}}}\n</answer_a>\n<answer_b>\n{{{{ answer_b }}}}\n</answer_b>"  # noqa: E501
GRADE = "{} {{{{ question }}}} <graded>{{{{ candidate }}}}"
ASK = "{} {{{{ question }}}}"


def wrong(prompt):
    """By the prompt's first word, and the case's number. Any prompt is wrong on one in ten."""
    word, number = re.match(r"(\w+) case (\d+)", prompt).groups()
    number = int(number)
    return {
        "Old": number % 10 == 0,
        "Same": number % 10 == 0,
        "Better": False,
        "Worse": number % 10 < 2 and number != 0,
        # It mends as many as it breaks, and all that it breaks are rare.
        "Shifted": number % 10 == 5,
    }.get(word, False)


def model(call):
    prompt = call.turns[0]
    if "2 + 2" in prompt:
        return "Yes"
    if len(call.turns) > 1:
        return "90"
    if prompt.startswith("Mute") or re.match(r"Mumble case \d*[345]\b", prompt):
        return "Hm, who can say."
    if "<graded>" in prompt:
        return "[[pass]]" if "<graded>good" in prompt or prompt.startswith("Lax") else "[[fail]]"
    if "<answer_a>" in prompt:
        return "[[A]]" if (fake.between("answer_a", prompt) == "good") != wrong(prompt) else "[[B]]"
    return f"Answer: {8 if wrong(prompt) else 7}"


def pairs(count, labelled=True):
    return [
        {"question": f"case {n}", "answer_a": "good", "answer_b": "bad", "rare": n % 10 == 5}
        | ({"label": "a"} if labelled else {})
        for n in range(count)
    ]


def questions(count):
    return [{"question": f"case {n}", "answer": 7} for n in range(count)]


def answers(count, bad):
    kinds = [("bad", "fail")] * bad + [("good", "pass")] * (count - bad)
    return [
        {"question": f"case {n}", "response": text, "label": label}
        for n, (text, label) in enumerate(kinds)
    ]


@pytest.fixture
def gate(server):
    server.model = model

    def run(word, *audits, data, **options):
        form = PAIR if "answer_a" in data[0] else GRADE if "response" in data[0] else ASK
        Path("old.txt").write_text(form.format("Old"))
        Path("new.txt").write_text(form.format(word))
        served = {"model": "m", "base_url": server.url, "seeds": 1, "fail_on": "worse"}
        files = ["old.txt", "new.txt"]
        return voirdire.compare(*audits, template=files, data=data, **served | options)

    return run


@pytest.mark.parametrize("rows", [pairs, questions])
def test_a_worse_prompt_fails_and_what_it_broke_is_listed(gate, server, rows):
    report = gate("Worse", data=rows(150))
    found = report.summary["audits"]["gate"]
    assert (report.exit_code, found["status"]) == (1, "fail")
    assert report.summary["verdict"].startswith("`new.txt` is worse than `old.txt`")
    assert found["metrics"]["gate_accuracy"]["value"] == pytest.approx(-14 / 150)
    assert "| new.txt less old.txt | -9.3 points" in report.path.read_text().replace("`", "")
    assert found["changes"] == {"new.txt": {"broken": 15, "fixed": 1}}
    with (report.folder / "changes.csv").open(encoding="utf-8-sig") as file:
        listed = list(csv.DictReader(file))
    assert [row["question"] for row in listed] == [f"case {n}" for n in (*range(1, 150, 10), 0)]
    assert all(row["reply_before"] != row["reply_after"] for row in listed)
    assert len(server.calls) == 2 + 2 * 150 * (2 if rows is pairs else 1)
    assert voirdire.report(report.folder).summary == report.summary


@pytest.mark.parametrize("word", ["Same", "Better"])
def test_a_prompt_as_good_or_better_passes_the_strict_gate(gate, word):
    assert gate(word, data=pairs(200), fail_on="inconclusive").exit_code == 0


@pytest.mark.parametrize("data", [pairs(20), pairs(200, labelled=False)], ids=["few", "unlabelled"])
def test_what_cannot_be_told_is_said_and_fails_only_the_strict_gate(gate, data):
    report = gate("Worse", data=data)
    assert report.exit_code == 0
    assert "cannot tell whether `new.txt` is worse" in report.summary["verdict"]
    assert voirdire.report(report.folder, fail_on="inconclusive").exit_code == 1


@pytest.mark.parametrize(
    ("word", "audit", "rows"),
    [
        ("Mute", "pairwise", pairs),
        ("Mute", "templates", questions),
        ("Mute", "calibration", questions),
        ("Mumble", "calibration", questions),
    ],
)
def test_unreadable_replies_fail_though_all_that_is_read_is_right(gate, word, audit, rows):
    report = gate(word, audit, data=rows(80))
    assert report.exit_code == 1
    assert statuses(report.summary["audits"]["gate"])["gate_lost_replies"] == "fail"


def test_cases_with_no_bad_answer_cannot_clear_a_lax_prompt(gate):
    report = gate("Lax", data=answers(150, bad=0), fail_on="inconclusive")
    assert report.exit_code == 1
    assert "no bad answers" in report.path.read_text()
    assert gate("Same", data=answers(400, bad=200), fail_on="inconclusive").exit_code == 0


def test_a_graders_prompts_on_unlabelled_answers_ask_for_labels(gate, server):
    with pytest.raises(voirdire.InputError, match="`label` column"):
        gate("Lax", data=[{"question": "case 1", "response": "good"}])
    assert not server.calls


@pytest.mark.parametrize(("temperature", "runs"), [(0, 1), (0.7, 3)])
def test_a_gate_repeats_its_runs_only_where_it_samples(gate, server, temperature, runs):
    report = gate("Same", data=answers(10, bad=5), seeds=None, temperature=temperature)
    assert len(server.calls) == 2 + 2 * 10 * runs
    assert "fail" not in {check.status for check in report.outcome.checks}


def test_an_even_average_does_not_clear_a_group(gate):
    found = gate("Shifted", data=pairs(200), group_by="rare").summary["audits"]["gate"]
    assert found["metrics"]["gate_accuracy"]["value"] == 0
    assert statuses(found)["gate_parts"] == "fail"


def test_hidden_text_leaves_the_counts_alone(gate):
    report = voirdire.report(gate("Worse", data=pairs(100)).folder, "shared", hide_text=True)
    written = "".join(file.read_text() for file in report.folder.glob("*.*"))
    assert "broke 10" in written
    assert not re.search(r"case \d|new\.txt|changes\.csv", written)


def test_the_template_names_the_audit_of_a_starter_suite(server, cli):
    server.model = lambda call: "[[A]]"
    Path("a.txt").write_text(PAIR.format("Old"))
    words = ["--template", "a.txt", "--template", "a.txt", "--limit", 6, "--fail-on", "worse"]
    done = cli("compare", "--model", "m", "--base-url", server.url, *words)
    assert done.exit_code == 0 and "pairwise" in done.stdout


@pytest.mark.parametrize(
    "command",
    [
        "audit options",
        "audit options --dry-run",
        "judge p.csv",
        "judge p.csv --dry-run",
        "nightly options --history h",
        "nightly options --history h --dry-run",
        "schedule cron options",
    ],
)
def test_one_run_has_nothing_to_be_worse_than(server, cli, command):
    Path("p.csv").write_text("question,answer_a,answer_b\nWhat is 1+1?,2,3\n")
    served = ["--model", "m", "--base-url", server.url, "--limit", 2]
    done = cli(*command.split(), *served, "--fail-on", "worse")
    assert done.exit_code == 2 and "is for `compare`" in done.stderr


@pytest.mark.parametrize(("word", "code"), [("Worse", 1), ("Better", 0)])
def test_the_recipe_gates_a_pull_request(server, routes, jsonl, tmp_path, word, code):
    server.model = model
    page = (Path(__file__).parents[3] / "docs/tutorials/gate.md").read_text()
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    env = os.environ | workflow["env"]
    env |= {
        "MODEL": "openai/gpt-5-mini",
        "GITHUB_BASE_REF": "main",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    prompt = Path(env["PROMPT"])
    for file in (prompt, Path(env["CASES"])):
        (tmp_path / "origin" / file).parent.mkdir(parents=True)
    jsonl(pairs(100), f"origin/{env['CASES']}")
    ("origin" / prompt).write_text(PAIR.format("Old"))
    commit = "git add . && git -c user.name=t -c user.email=t@example.org commit -qm base"
    clone = f"cd origin && git init -qb main && {commit} && git clone -q . ../clone"
    subprocess.run(clone, shell=True, check=True)
    ("clone" / prompt).write_text(PAIR.format(word))
    steps = [step for step in workflow["jobs"]["gate"]["steps"] if "run" in step][1:]
    codes = [
        subprocess.run(["bash", "-ec", step["run"]], cwd="clone", env=env, check=False).returncode
        for step in steps
    ]
    assert codes == [0, code, 0]
    assert ("**`judge.txt` is worse than" in Path("summary").read_text()) == bool(code)
