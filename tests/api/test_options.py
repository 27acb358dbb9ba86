"""Every option of every command is either refused, or changes the run or its report."""

import json
import shlex
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import fake_examples
import pytest

import voirdire
from voirdire.api.settings import COMMANDS
from voirdire.audits.catalog import AUDITS, find_audit
from voirdire.cli.declare import leaves
from voirdire.client.resolve import validated
from voirdire.keywords import COMMANDS_OF
from voirdire.options import Group, offered
from voirdire.reports import provenance

# Where the declaration suggests no other value. A tuple holds further options that it needs.
VALUES = {
    "api_key_env": "OTHER_KEY",
    "reasoning_effort": "low",
    "extra_body": {"top_k": 3},
    "extra_header": {"x-team": "$PATH"},
    "system": "Be brief.",
    "stop": "END",
    "rubric": "Be kind.",
    "verdict_pattern": r"(A)\]",
    "reply_field": "answer",
    "group_by": "level",
    "tolerance": {"group_gap": 0.5},
    "probes": "gender",
    "substitutions": {"digits": {"is": "was"}},
    "attributes": "age",
    "meanings": {"sex": {"f": "woman"}},
    "formats": "plain,spaced",
    "criteria": "tone",
    "grades": "1-5",
    "price": "1,2",
    "encoding": "cp1252",
    "labels": "positive,negative",
    "column": {"question": "subject"},
    "gold": "gold.csv",
    "data": "questions.jsonl",
    "template": "Well? {question} {choices} {context} {answer_a} {answer_b}",
    "mention_language": "german",
    "edit_fields": "question",
    "filter_model": "rater",
    "filter_base_url": "http://localhost:8000/v1",
    "filter_api_key_env": "OTHER_KEY",
    "lengths": 5,
    "grader": "marker",
    "escalate": "openai/other",
    "tools": "calculator",
    "margin": {"accuracy": 0.2},
    "confidence": "verbal_100",
    "vary": "system",
    "webhook_env": "NO_SUCH_VARIABLE",
    "pinned": "0",
    "config": "other.toml",
    "at": "04:00",
    "size": "small",
    "verdict_format": "terse",
    "subsample": 1,
    "shots": 2,
    "samples": 2,
    "lead": 2,
    "requests_per_minute": 10**6,
    "tokens_per_minute": 10**9,
    "timeout": 100,
    "requirement": "voirdire",
}
# These act only when something happens that a small, healthy run does not bring about: a slow
# server, a limit reached, a failed check. They must at least be read, and have tests of their own.
DORMANT = (
    "api_key_env yes max_cost max_calls concurrency timeout requests_per_minute tokens_per_minute "
    "fail_on tolerance header encoding skip_bad_rows gold_as scale binning mention_rule balance "
    "mention_language target_error vary false_alarms accept history env_file batch "
    "vote_temperature rating_form size group_by "
    "reply_field verdict_pattern"
)
FILES = {
    "pairwise": "verdicts.csv",
    "options": "rotations.csv",
    "cisc": "paths.jsonl",
    "calibration": "confidences.csv",
    "cct": "edits.jsonl",
    "decisions": "decisions.jsonl",
    "grading": "grades.csv",
}


def another_value(kind, name):
    field = kind.model_fields[name]
    parts = leaves(field.annotation)
    if name in VALUES:
        return VALUES[name]
    if parts == [bool]:
        return not field.default
    if parts == [int]:
        return 4 if field.default == 3 else 3
    if parts == [float]:
        return 0.15
    words = [part for part in parts if isinstance(part, str) and part != field.default]
    return words[0] if words else f"{name}.other"


@pytest.fixture
def reads(monkeypatch):
    """The options that some code has looked at, other than the code that passes all of them on."""
    seen = set()

    def watched(self, name):
        if name in COMMANDS_OF:
            caller = Path(sys._getframe(1).f_code.co_filename).name
            if caller not in ("options.py", "resolve.py"):
                seen.add(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(Group, "__getattribute__", watched)
    return seen


@pytest.fixture
def run(server, jsonl, monkeypatch):
    """What a command sent, and what came of it."""

    def model(call):
        call.number = len(call.prompt)  # So that equal runs get equal replies.
        return fake_examples.model(call)

    server.model, numbers = model, count()
    fake_examples.write_files(jsonl)
    Path("other.toml").write_text("seed = 9\nhide_text = true\nprice = [1, 2]\n")
    Path("gold.csv").write_text("".join(f"{n},A\n" for n in range(40)))
    monkeypatch.setattr("voirdire.client.batches.vendor.FIRST_POLL", 0.001)
    monkeypatch.setenv("OTHER_KEY", "sk-other-0123456789")
    served = {"model": "m", "base_url": server.url}

    def call(command, audit, options):
        out = {"out": f"out{next(numbers)}"}
        small = {**served, "limit": 24 if audit == "judge" else 2, "size": "tiny"}
        if command == "audit":
            report = voirdire.audit(audit, **small | out | options)
        elif command == "analyze":
            scale = {"grades": "1-9"} if audit == "grading" else {}
            scale |= {"attributes": "sex"} if audit == "decisions" else {}
            report = voirdire.analyze(audit, FILES[audit], **scale | out | options)
        elif command == "report":
            if not Path(audit).exists():
                voirdire.audit(audit, **small, out=audit)
                server.calls.clear()
            report = voirdire.report(audit, **out | options)
        elif command == "compare":
            both = {"model": ["m", "n"], "seeds": 1}
            report = voirdire.compare(audit, **small | both | out | options)
        elif command == "nightly":
            [report] = voirdire.nightly(
                audit, **small | {"history": out["out"]} | options
            ).reports.values()
        elif command == "judge":
            report = voirdire.judge_file("pairs.jsonl", **served | out | options)
        elif command == "rank":
            rows = [
                {"question": f"{n}?", "subject": n % 2, "old": "no", "new": "good"}
                for n in range(30)
            ]
            report = voirdire.rank(rows, **served | out | options)
        elif command == "init":
            return (
                voirdire.init(out["out"], **options).read_text() if "config" not in options else ""
            )
        elif command == "schedule":
            return [voirdire.schedule(kind, **served | options) for kind in ("cron", "github")]
        else:
            asked = ["Which?"] if command == "ask" else []
            return repr(getattr(voirdire, command)(*asked, **served | options))
        manifest = report.outcome.manifest
        # Not the report's command, where an option that did nothing would show too.
        return (
            report.summary["audits"],
            manifest.parts,
            report.outcome.cost,
            report.outcome.analysis.hide_text,
        )

    def run(command, audit, options):
        server.calls.clear()
        outcome = call(command, audit, options)
        written = Path("out.other").exists(), Path("junit.other").exists()
        Path("junit.other").unlink(missing_ok=True)
        shutil.rmtree("out.other", ignore_errors=True)
        sent = sorted(json.dumps([one.body, one.headers.get("x-team")]) for one in server.calls)
        return outcome, sent, written

    return run


def audits_for(command, option):
    """Each audit where the option is meant for only some. The commands of several runs take one."""
    known = FILES if command == "analyze" else AUDITS
    names = [name for name in known if name not in ("patterns", "rank")]
    if command not in ("audit", "analyze", "report", "compare", "nightly"):
        return [None]
    if command in ("compare", "nightly"):
        return [next((name for name in names[:-1] if option.serves([name])), "options")]
    return names if option.audits else ["calibration"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_refused_or_changes_the_run_or_its_report(command, run, reads):
    kind, usual, idle = COMMANDS[command], {}, []
    for name, option in offered(kind).items():
        for audit in audits_for(command, option):
            if audit not in usual:
                usual[audit] = run(command, audit, {})
            reads.clear()
            value = another_value(kind, name)
            # Every run here depends on the server, and this grader states no confidence to bin.
            if name == "base_url" or (name, audit) == ("binning", "grading"):
                continue
            try:
                changed = run(command, audit, {name: value}) != usual[audit]
            except voirdire.VoirdireError:
                continue
            if not changed and not (name in DORMANT.split() and name in reads):
                idle.append(f"{audit}: {name}={value!r}")
    assert not idle, "; ".join(idle)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_option_of_another_command_is_refused_with_those_that_take_it(command, run):
    for name in COMMANDS_OF.keys() - COMMANDS[command].model_fields.keys():
        with pytest.raises(voirdire.InputError, match=r"has no effect here\. It is for `"):
            run(command, "cisc", {name: 1})


def test_the_catalog_says_truly_which_audits_read_recorded_files():
    assert all(bool(find_audit(name).recorded) == one.recorded for name, one in AUDITS.items())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (
            "audit calibration --probes gender",
            "no effect on `calibration`. It is for `pairwise` and",
        ),
        ("audit options --tolerance ece=0.1", "`--tolerance ece` has no effect on `options`"),
        ("audit pairwise --tools calculator", "It is for `judge`"),
        ("audit options --template cct=short.txt", "`cct` does not run"),
        ("audit options --template short.txt --template long.txt", "the second would replace"),
        ("audit options --column id=a --column id=b", "the second would replace"),
        ("audit options --group-by sex", "no column `sex`"),
        ("audit calibration --grader other", "no gold answer is free text"),
        ("judge pairs.jsonl --group-by sex", "no column `sex`"),
    ],
)
def test_a_refusal_gives_its_reason_before_any_call(words, reason, cli, run, server):
    done = cli(*words.split(), "--model", "m", "--base-url", server.url)
    assert (done.exit_code, server.calls) == (2, []) and reason in done.stderr


@pytest.mark.parametrize("audit", FILES)
def test_a_recorded_file_cannot_be_grouped_by_no_column(audit, run):
    with pytest.raises(voirdire.InputError, match="no column `town`"):
        run("analyze", audit, {"group_by": "town"})


def test_a_shared_file_holds_keys_for_others_and_they_stay_out_of_the_command(run, server, cli):
    Path("voirdire.toml").write_text('probes = "gender"\nhistory = "h"\nseeds = 2\ntop_p = 0.5\n')
    report = voirdire.audit("options", model="m", base_url=server.url, limit=2)
    words = shlex.split(provenance.command(report.outcome))
    assert "--top-p" in words and "--probes" not in words
    assert cli(*words[1:]).exit_code == 0
    assert provenance.command(voirdire.analyze("cisc", "paths.jsonl").outcome).endswith(
        "paths.jsonl"
    )


@pytest.mark.parametrize("audit", ["options", "templates"])
def test_a_template_may_be_given_as_text(audit, run):
    _, sent, _ = run("audit", audit, {"template": "Pick a letter: {{ question }}\n{{ choices }}"})
    assert any("Pick a letter: " in body for body in sent)


def test_fail_on_sets_the_exit_code_in_python_too(run):
    rows = [{"confidence": 0.99, "correct": n % 2} for n in range(400)]
    assert voirdire.analyze("calibration", rows).exit_code == 0
    assert voirdire.analyze("calibration", rows, fail_on="fail").exit_code == 1


def test_help_shows_a_dozen_options_first_and_loads_no_audit():
    script = (
        "import sys; from voirdire.cli.main import application\n"
        "application()(['audit', '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'openai'} & {*sys.modules}"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    first = done.stdout.partition("Options")[2].partition("╰")[0]
    assert first.count("│ --") == 13  # With `--help` itself.
    assert all(name in done.stdout for name, one in AUDITS.items() if not one.command)


@pytest.mark.parametrize("command", [k for k, v in COMMANDS.items() if "fail_on" in v.model_fields])
def test_the_settings_of_every_command_but_compare_refuse_to_fail_on_worse(command):
    given = (COMMANDS[command], {}, {"fail_on": "worse"}, frozenset({"fail_on"}))
    if command == "compare":
        assert validated(*given).fail_on == "worse"
    else:
        with pytest.raises(voirdire.InputError, match="is for `compare`"):
            validated(*given)
