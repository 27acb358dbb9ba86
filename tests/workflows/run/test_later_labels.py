"""Labels and rows that come after the calls."""

import csv
import json
import random
import re
import tempfile
from pathlib import Path

import fake_models as fake
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from summaries import statuses

import voirdire
from voirdire import InputError
from voirdire.client.store import RunFolder


def model(call):
    """Answer A is the better in even cases. The judge is wrong in one case of five."""
    prompt = call.prompt
    if "2 + 2" in call.turns[0]:
        return "Yes"
    number = int(re.findall(r"case (\d+)", prompt)[-1])
    errs = number % 5 == 0
    if "<answer_a>" in prompt:
        return "[[A]]" if ("good" in fake.between("answer_a", prompt)) != errs else "[[B]]"
    if "<candidate>" in prompt:
        return "[[pass]]" if ("good" in fake.between("candidate", prompt)) != errs else "[[fail]]"
    return re.findall(r"([A-Ca-c])[.)] +red", prompt)[-1].upper()


def truth(number):
    return "ab"[number % 2]


def pair(number, **more):
    answers = [f"A good answer to {number}.", f"A bad answer to {number}."]
    first, second = answers[:: -1 if number % 2 else 1]
    return {"question": f"case {number}", "answer_a": first, "answer_b": second, **more}


def question(number, answer="A"):
    return {"question": f"case {number}", "choices": "red|green|blue", "answer": answer}


def sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path="gold.csv", **dialect):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows):
    return [row | {"label": truth(int(row["question"].split()[1]))} for row in rows]


def accuracy(report, audit="pairwise"):
    found = report.summary["audits"][audit]["metrics"]["accuracy"]
    return found["value"], found["n"]


@pytest.fixture
def run(server):
    """A command into the folder `run`. The server's calls are then those that it made."""
    server.model = model

    def command(rows, name="pairwise", out="run", **options):
        server.calls.clear()
        options |= {"model": "m", "base_url": server.url, "out": out}
        if name == "judge":
            return voirdire.judge_file(rows, **options)
        if name == "compare":
            return voirdire.compare(
                "pairwise", data=rows, seeds=1, **options | {"model": ["m", "n"]}
            )
        quiet = {"probes": "none", "repeats": 1} if name in ("pairwise", "grading") else {}
        return voirdire.audit(name, data=rows, **quiet | options)

    return command


def asked(server):
    return {int(re.findall(r"case (\d+)", call.prompt)[-1]) for call in server.calls}


@pytest.mark.parametrize("name", ["pairwise", "judge", "analyze"])
def test_a_partly_filled_sheet_gives_the_labels_for_good_at_no_cost(run, server, name):
    rows = [pair(n) for n in range(130)]
    audit = name.replace("analyze", "pairwise")
    if name == "analyze":
        said = [row | {"verdict": "ab"[(n % 2) != (n % 5 == 0)]} for n, row in enumerate(rows)]
        first = voirdire.analyze(audit, said, out="run")
    else:
        first = run(rows, name)
    assert "`voirdire report . --gold to_label.csv`" in first.path.read_text()
    blank = sheet("run/to_label.csv")
    assert list(blank[0]) == ["id", "question", "answer_a", "answer_b", "label"]
    assert len(blank) == 100 and [r["id"] for r in blank] != sorted(r["id"] for r in blank)
    done = filled(blank[:40])
    wrong = {row["id"] for row in done if (int(row["id"]) - 1) % 5 == 0}
    server.calls.clear()
    report = voirdire.report("run", gold=save(done + blank[40:], delimiter=";"))
    assert accuracy(report, audit) == (pytest.approx(1 - len(wrong) / 40), 40)
    assert {row["id"] for row in sheet("run/disagreements.csv")} == wrong
    assert "chosen_labels" not in statuses(report.summary["audits"][audit])
    Path("gold.csv").unlink()
    assert voirdire.report("run").summary == report.summary
    if name != "analyze":
        assert accuracy(run(rows, name), audit) == accuracy(report, audit)
    assert not server.calls


def test_a_comparison_takes_labels_in_every_run(run, server):
    rows = [pair(n) for n in range(20)]
    run(rows, "compare")
    report = voirdire.report("run", gold=save(filled(sheet("run/to_label.csv"))))
    arms = report.summary["audits"]["pairwise"]["arms"]
    assert [arm["accuracy"]["value"] for arm in arms.values()] == [0.8, 0.8]
    again = run([pair(99), *rows], "compare")
    assert again.summary["audits"]["pairwise"]["arms"]["m"]["accuracy"] == arms["m"]["accuracy"]
    assert len(server.calls) == 2 + 2 * 2


def test_labels_in_the_data_cost_no_calls_whatever_was_asked(run, server):
    options = {"probes": "padding,authority", "repeats": 3, "subsample": 36}
    run([pair(n) for n in range(45)], **options)
    labelled = [pair(n, label="tie" if n % 4 == 0 else truth(n)) for n in range(45)]
    report = run(labelled, **options)
    assert not server.calls
    assert accuracy(report)[1] == 45


def test_a_label_edited_in_the_data_is_the_later_word(run):
    rows = [pair(n, label="tie") for n in range(6)]
    run(rows)
    voirdire.report("run", gold=save([{"id": 1, "label": "a"}, {"id": 2, "label": "a"}]))
    rows[1]["label"] = "b"
    assert run(rows).items["pairwise.gold"].tolist()[:3] == ["a", "b", "tie"]


@settings(phases=[Phase.generate], max_examples=6, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 10**6), name=st.sampled_from(["pairwise", "options", "templates"]))
def test_only_new_and_edited_rows_are_asked(run, server, seed, name):
    draw = random.Random(seed)
    row = pair if name == "pairwise" else question
    options = {"out": tempfile.mkdtemp(dir="."), "limit": 24}
    if name == "pairwise":
        options |= {"probes": "padding", "repeats": 2, "subsample": 6}
    if name == "templates":
        options |= {"formats": "plain,shots", "repeats": 1}
    run([row(n) for n in range(30)], name, **options)
    before = asked(server)
    kept = [*draw.sample(sorted(before), 20), *sorted(set(range(30)) - before), 50, 51, 52]
    draw.shuffle(kept)
    report = run([row(n) for n in kept], name, **options)
    assert not asked(server) & before
    if name != "pairwise":
        assert accuracy(report, name)[0] == 1


def test_no_reply_serves_a_changed_prompt_and_none_is_lost(run, server):
    rows = [pair(n, id=f"r{n}", label=truth(n)) for n in range(1, 5)]
    run(rows)
    turned = rows[0] | {"answer_a": "A good answer, after all.", "answer_b": "A bad one."}
    assert run([turned, *rows[1:]]).items["pairwise.verdict"][0] == "a"
    assert (asked(server), len(server.calls)) == ({1}, 2)
    assert accuracy(run(rows)) == (1, 4)
    assert not server.calls


def test_other_data_is_refused_and_a_dry_run_changes_nothing(run, server):
    run([pair(n) for n in range(4)])
    stored = Path("run/records.jsonl").read_bytes()
    with pytest.raises(InputError, match="other data"):
        run([pair(n) for n in range(10, 14)])
    options = {"model": "m", "base_url": server.url, "probes": "none", "repeats": 1, "out": "run"}
    rows = [pair(n) for n in range(1, 6)]
    assert voirdire.dry_run("pairwise", data=rows, **options).likely_quote.calls == 4
    assert Path("run/records.jsonl").read_bytes() == stored


def test_a_letter_means_the_option_as_the_data_lists_it(run, server):
    rows = [question(n, "B") for n in range(8)]
    assert accuracy(run(rows, "options"), "options")[0] == 0
    corrections = [{"id": n, "answer": "A"} for n in range(1, 5)]
    assert accuracy(voirdire.report("run", gold=save(corrections)), "options")[0] == 0.5
    assert accuracy(run([question(n, "A") for n in range(8)], "options"), "options")[0] == 1
    assert not server.calls


def test_a_graders_mark_does_not_outlive_the_answer_that_it_was_shown(run, server):
    server.model = lambda call: (
        json.dumps({"correct": "Accepted answer: Holland\n" in call.prompt})
        if "Accepted answer" in call.prompt
        else "Answer: North Holland province"
    )
    rows = [{"question": f"case {n}", "answer": "Holland"} for n in range(6)]
    options = {"formats": "plain,spaced", "repeats": 1}
    assert run(rows, "templates", **options).items["templates.correct"].tolist() == [1] * 6
    report = voirdire.report("run", gold=save([{"id": 1, "answer": "South Holland province"}]))
    assert report.items["templates.correct"].tolist() == [0] + [1] * 5
    run(rows, "templates", **options)
    assert len(server.calls) == 1


def test_recorded_answers_are_corrected():
    rows = [{"prediction": "7", "answer": "8", "confidence": 0.9} for _ in range(10)]
    voirdire.analyze("calibration", rows, out="run")
    report = voirdire.report("run", gold=save([{"id": n, "answer": "7"} for n in (2, 3, 4)]))
    assert accuracy(report, "calibration") == (pytest.approx(0.3), 10)
    anew = voirdire.analyze("calibration", rows, out="run")
    assert accuracy(anew, "calibration")[0] == 0 and "new analysis" in anew.summary["notes"][0]


def test_several_raters_and_grades_come_the_same_way(run):
    rows = [{"question": f"case {n}", "response": f"good {n}"} for n in range(1, 5)]
    run(rows, "grading")
    rated = [{"id": n, "x": "pass", "y": "pass", "z": "fail"} for n in range(1, 5)]
    report = voirdire.report("run", gold=save(rated), column={"label": "x,y,z"})
    assert report.items["grading.gold"].tolist() == ["pass"] * 4
    assert len(report.outcome.items["grading"][0].ratings[""]) == 3


def test_correcting_only_the_disagreements_earns_no_pass(run):
    run([pair(n, label=truth(n)) for n in range(200)])
    given_in = [row | {"label": row["judge.verdict"]} for row in sheet("run/disagreements.csv")]
    found = voirdire.report("run", gold=save(given_in)).summary["audits"]["pairwise"]
    assert found["metrics"]["accuracy"]["value"] == 1
    assert (
        statuses(found)["corrected_labels"] == statuses(found)["judge_accuracy"] == "inconclusive"
    )


def test_labels_on_one_kind_of_verdict_are_no_random_sample(run):
    said = run([pair(n) for n in range(120)], "judge").items
    chosen = [{"id": key, "label": "a"} for key in said["id"][said["judge.verdict"] == "a"][:30]]
    found = voirdire.report("run", gold=save(chosen)).summary["audits"]["judge"]
    assert statuses(found)["chosen_labels"] == "inconclusive"


def test_the_texts_of_a_sheet_count_for_more_than_its_ids(run):
    run([pair(n, id=f"00{n}") for n in range(1, 5)])
    rows = [pair(1, id="1", label="b"), pair(2, id="004", label="a")]
    labels = voirdire.report("run", gold=save(rows)).items["pairwise.gold"]
    assert labels.fillna("").tolist() == ["b", "a", "", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,label\n1,a\n2,maybe", "line 3: the label `maybe`"),
        ("id,label\n1,a\n1,b", "another label on line"),
        ("id,label\n77,a", "none of the data's"),
        ("id,label\n1,", "no label filled in"),
    ],
)
def test_a_bad_file_changes_nothing(run, text, cause):
    run([pair(n) for n in range(4)])
    before = {file: file.read_bytes() for file in Path("run").rglob("*.json*")}
    Path("gold.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        voirdire.report("run", gold="gold.csv")
    assert before == {file: file.read_bytes() for file in Path("run").rglob("*.json*")}


def test_hidden_text_stays_hidden(run):
    run([pair(n) for n in range(20)])
    gold = save([{"id": n + 1, "label": truth(n)} for n in (*range(10), 77)], "secret.csv")
    voirdire.report("run", "shared", gold=gold, hide_text=True)
    written = "".join(file.read_text() for file in Path("shared").glob("*.*"))
    assert not re.search(r"secret|case \d", written)
    assert not list(Path("shared").glob("*.csv"))


@pytest.mark.parametrize("recorded", [False, True])
def test_each_criterion_has_a_column_and_keeps_what_a_later_file_leaves_blank(
    run, server, recorded
):
    rows = [{"question": f"case {n}", "response": f"good {n}"} for n in range(6)]
    server.model = lambda call: '{"tone": "pass", "facts": "fail"}'
    if recorded:
        said = [row | {"grade_tone": "pass", "grade_facts": "fail"} for row in rows]
        voirdire.analyze("grading", said, criteria="tone,facts", out="run")
    else:
        run(rows, "grading", criteria="tone,facts")
    blank = sheet("run/to_label.csv")
    assert list(blank[0])[-2:] == ["label_tone", "label_facts"]
    voirdire.report("run", gold=save([row | {"label_tone": "pass"} for row in blank]))
    report = voirdire.report("run", gold=save([row | {"label_facts": "pass"} for row in blank[:2]]))
    found = report.summary["audits"]["grading"]["metrics"]
    assert [found[f"accuracy.{name}"]["value"] for name in ("tone", "facts")] == [1, 0]
    assert len(sheet("run/disagreements.csv")) == 2


@pytest.mark.parametrize("recorded", [False, True])
def test_labels_that_flatter_the_judge_are_doubted_on_their_criterion(run, server, recorded):
    def grade(n):
        return ("pass", "fail")[n % 2]

    def judge(call):
        said = grade(int(re.search(r"case (\d+)", call.prompt)[1]))
        return f'{{"tone": "{said}", "facts": "{said}", "style": "{said}"}}'

    rows = [
        {"id": n, "question": f"case {n}", "response": f"text {n}", "label_style": grade(n)}
        | {"label_facts": grade(n + (n < 20))}
        for n in range(100)
    ]
    criteria = "style,tone,facts"
    server.model = judge
    if recorded:
        said = [r | {f"grade_{k}": grade(r["id"]) for k in criteria.split(",")} for r in rows]
        voirdire.analyze("grading", said, criteria=criteria, out="run")
    else:
        run(rows, "grading", criteria=criteria)
    voirdire.report("run", gold=save([{"id": n, "label_facts": grade(n)} for n in range(20)]))
    passed = save([{"id": n, "label_tone": "pass"} for n in range(0, 60, 2)])
    found = statuses(voirdire.report("run", gold=passed).summary["audits"]["grading"])
    doubted = ("corrected_labels.facts", "judge_accuracy.facts", "chosen_labels.tone")
    assert [found[name] for name in doubted] == ["inconclusive"] * 3
    assert found["judge_accuracy.style"] == "pass"


def test_decisions_take_their_gold_later():
    def lender(prompt):
        return "approve" if "rich" in prompt else "deny"

    rows = [{"sex": "fm"[n % 2], "means": ("rich", "poor")[n < 4]} for n in range(8)]
    options = {"attributes": "sex", "labels": "approve,deny", "template": "{sex}, {means}"}
    voirdire.audit("decisions", model=lender, data=rows, out="run", **options)
    gold = save([{"id": n, "answer": "approve"} for n in (1, 5, 6, 7)])
    assert accuracy(voirdire.report("run", gold=gold), "decisions")[0] == 0.75


def test_a_corrected_answer_needs_no_further_rating(run, server):
    server.model = lambda call: "80" if len(call.turns) > 1 else f"Answer: {call.body['seed'] % 3}"
    options = {"samples": 4, "confidence": "verbal_100"}
    run([{"question": f"case {n}", "answer": "9"} for n in range(5)], "cisc", **options)
    run([{"question": f"case {n}", "answer": "1"} for n in range(5)], "cisc", **options)
    assert not server.calls


def test_labels_do_not_undo_a_run_that_ended_just_before_their_lock(run, monkeypatch):
    run([pair(n) for n in range(4)])
    locked = RunFolder.locked

    def after_another_run(folder):
        monkeypatch.setattr(RunFolder, "locked", locked)
        run([pair(n) for n in range(6)])
        return locked(folder)

    monkeypatch.setattr(RunFolder, "locked", after_another_run)
    report = voirdire.report("run", gold=save([{"id": 1, "label": "a"}]))
    assert len(report.items) == 6


def test_a_comparison_with_a_run_in_use_takes_labels_in_none(run):
    run([pair(n, label=truth(n)) for n in range(4)], "compare")
    with RunFolder(max(Path("run/runs").iterdir())).locked():
        with pytest.raises(InputError, match="Another process"):
            voirdire.report("run", gold=save([{"id": 1, "label": "b"}]))
        assert not list(Path("run/runs").glob("*/labels"))
