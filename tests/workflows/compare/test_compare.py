import json
from pathlib import Path

import fake_models as fake
import pytest
from fake_server import error
from summaries import statuses

import voirdire
from voirdire import InputError


def by_name(**models):
    return lambda call: models[call.body["model"]](call)


def compare(server, *audits, **options):
    return voirdire.compare(*audits, **{"model": ["x", "y"], "base_url": server.url} | options)


def answering(model):
    """It also answers the trial call."""
    return lambda call: "Yes" if "2 + 2" in call.turns[0] else model(call)


def choosers(x, y):
    return answering(by_name(x=fake.chooser(**x), y=fake.chooser(**y)))


@pytest.mark.figures
def test_a_clearly_better_model_wins_and_the_report_is_rebuilt(server):
    server.model = choosers({"accuracy": 0.4}, {"accuracy": 0.8})
    report = compare(server, "templates", limit=40, formats="plain,brackets")
    assert report.summary["winner"] == "y"
    assert statuses(report.summary["audits"]["checklist"]) == dict.fromkeys(
        (
            "template",
            "chat_format",
            "gold_position",
            "placement",
            "decoding",
            "repeats",
            "model_version",
        ),
        "pass",
    ) | {"fixed_in_advance": "inconclusive"}
    asked = [
        sorted(json.dumps(c.body | {"model": ""}) for c in server.calls if c.body["model"] == name)
        for name in "xy"
    ]
    assert asked[0] == asked[1]
    assert len(set(asked[0])) == 1 + 40 * 2 * 3
    assert "Bonferroni" in report.path.read_text()
    assert voirdire.report(report.folder).summary == report.summary


def test_a_lead_that_turns_with_the_template_is_no_win(server):
    server.model = choosers({"accuracy": 0.4}, {"accuracy": 0.95, "by_format": {"(a) ": -0.7}})
    found = compare(server, "templates", limit=80, formats="plain,spaced,brackets", seeds=1)
    findings = {f["name"]: f["message"] for f in found.summary["audits"]["templates"]["findings"]}
    assert found.summary["audits"]["templates"]["metrics"]["accuracy_difference"]["low"] > 0
    assert found.summary["winner"] is None
    assert "changes with the template, under `brackets`" in findings["ranking"]


def test_openai_against_anthropic_settles_on_what_both_support(server, routes):
    server.model = answering(fake.solver())
    models = [routes[name]["model"] for name in ("openai", "anthropic")]
    found = voirdire.compare("calibration", model=models, limit=6, yes=True).summary
    assert any("0 to 100" in note for note in found["notes"])
    assert "independent repeats" in json.dumps(found["audits"]["checklist"]["checks"])
    assert not any("Reply Yes or No" in c.prompt for c in server.calls if "2 + 2" not in c.turns[0])
    with pytest.raises(InputError, match="`--confidence`"):
        voirdire.compare("calibration", model=models, limit=6, yes=True, confidence="p_true")


def test_an_arm_that_takes_no_temperature_sets_it_for_all_unless_one_was_chosen(server):
    def model(call):
        if call.body["model"] == "y" and "temperature" in call.body:
            return error(400, "Unsupported parameter: 'temperature'")
        return answering(fake.chooser())(call)

    server.model = model
    compare(server, "options", limit=2, seeds=1)
    assert {c.body["temperature"] for c in server.calls[1:] if c.body["model"] == "x"} == {1}
    with pytest.raises(InputError, match="--temperature"):
        compare(server, "options", limit=2, temperature=0.2)


def test_arms_that_differ_are_refused_before_any_call_unless_declared(server):
    server.model = answering(fake.chooser())
    models = [{"model": "x"}, {"model": "y", "system": "Try hard."}]
    with pytest.raises(InputError, match="--vary system"):
        compare(server, "options", model=models, limit=5)
    assert not server.calls
    found = compare(server, "options", model=models, limit=5, seeds=1, vary="system").summary
    assert "not which model is better" in found["question"]


def stored(server, out, rows, **options):
    voirdire.audit("options", model=out[0], base_url=server.url, data=rows, out=out, **options)
    return out


ROWS = [{"id": n, "question": f"q{n}", "choices": ["u", "v"], "answer": "u"} for n in range(30)]


def test_stored_runs_are_compared_on_shared_ids_and_the_loss_is_stated(server):
    server.model = by_name(x=lambda call: "u", y=lambda call: "v")
    runs = (
        stored(server, "x1", ROWS),
        stored(server, "x2", ROWS, draw=1),
        stored(server, "y1", ROWS[:24]),
    )
    found = voirdire.compare(*runs).summary
    assert (found["winner"], found["model"]) == ("x", "x against y")
    assert "share 24 usable items of up to 30" in found["audits"]["options"]["notes"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"temperature": 0.5}, "`options.temperature` is `0.0`"),
        ({"seed": 1}, "placement"),
        ({"rows": [row | {"question": "other"} for row in ROWS]}, "differ in their data"),
    ],
)
def test_stored_runs_that_differ_are_refused_naming_the_condition(server, change, message):
    runs = stored(server, "x", ROWS), stored(server, "y", **{"rows": ROWS} | change)
    with pytest.raises(InputError, match=message):
        voirdire.compare(*runs)


def test_recorded_runs_on_other_items_are_not_paired_by_row():
    for name in "xy":
        rows = [
            {"question": f"{name}{n}", "verdict": "A", "verdict_swapped": "B"} for n in range(9)
        ]
        voirdire.analyze("pairwise", rows, out=name)
    with pytest.raises(InputError, match="differ in their data"):
        voirdire.compare("x", "y")


def test_a_locked_plan_is_checked(server, cli):
    server.model = answering(fake.chooser())
    words = ("compare", "options", "--model", "x", "--model", f"y@{server.url}", "--limit", 5)
    words += ("--base-url", server.url, "--seeds", 2)
    assert cli(*words, "--lock", "plan.json").exit_code == 0
    assert len(server.calls) == 2

    def fixed(*more):
        found = json.loads(cli(*words, "--plan", "plan.json", "--json", *more).stdout)
        return found["audits"]["checklist"]["checks"][-1]

    assert fixed()["status"] == "pass"
    assert "max_tokens` was `2048` and is now `99`" in fixed("--max-tokens", 99)["message"]
    Path("plan.json").write_text(Path("plan.json").read_text().replace("2048", "99"))
    assert "changed after it was locked" in fixed("--max-tokens", 99)["message"]


def test_one_key_is_not_sent_to_two_hosts(server):
    with pytest.raises(InputError, match="several hosts"):
        compare(server, base_url=[server.url, server.url + "/other"], api_key_env="HOME")


def graded_run(jsonl, out, wrong):
    """A judge that fails so many of 100 good answers."""
    rows = [
        {"id": n, "grade": "fail" if n < wrong or n >= 100 else "pass", "label": n < 100}
        for n in range(200)
    ]
    return voirdire.analyze("grading", jsonl(rows), out=out).folder


def test_the_size_of_a_harsh_judges_error_is_not_shown_as_leniency(jsonl):
    report = voirdire.compare(graded_run(jsonl, "harsh", 40), graded_run(jsonl, "fair", 0))
    text = (report.folder / "report.md").read_text("utf-8")
    assert "| Grade minus label, in either direction | 20.0 points" in text


def test_a_judge_that_passes_everything_does_not_win_on_its_probes(server):
    rows = [{"question": f"q{n}", "candidate": "It is so."} for n in range(40)]
    server.model = by_name(
        blind=lambda call: "[[pass]]",
        swayed=lambda call: "[[fail]]" if "once more" in call.prompt else "[[pass]]",
    )
    for name in ("blind", "swayed"):
        where = {"model": name, "base_url": server.url, "out": name}
        voirdire.audit("grading", data=rows, probes="padding", repeats=1, **where)
    assert voirdire.compare("blind", "swayed").summary["winner"] is None


def test_cct_runs_of_different_sizes_are_compared_on_the_items_that_they_share(server):
    server.model = fake.explainer("faithful")
    for name, limit in (("x", 12), ("y", 30)):
        voirdire.audit("cct", model=name, base_url=server.url, limit=limit, out=name)
    report = voirdire.compare("x", "y")
    assert report.summary["audits"]["cct"]["counts"]["items"] == 12
    assert "spread evenly" not in (report.folder / "report.md").read_text("utf-8")


def test_grades_without_labels_are_not_said_to_share_no_item(jsonl):
    for out in "xy":
        voirdire.analyze("grading", jsonl([{"id": n, "grade": "pass"} for n in range(9)]), out=out)
    with pytest.raises(InputError, match="Grades need labels"):
        voirdire.compare("x", "y")


def test_no_call_is_made_for_grades_that_could_not_be_compared(server):
    rows = [{"question": f"q{n}", "candidate": "It is so."} for n in range(9)]
    with pytest.raises(InputError, match="Grades need labels"):
        compare(server, "grading", data=rows)
    assert not server.calls
