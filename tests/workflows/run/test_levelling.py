"""A pilot finds the model's level, once, and within the run's caps."""

import json
from pathlib import Path

import pytest
from fake_abilities import Able, looking_on, question_in
from fake_server import Say, completion, error
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from voirdire.data.starters.levels import HIGHEST, LEVELS
from voirdire.errors import InputError
from voirdire.workflows.run.staircase import Staircase, Trial

pytestmark = pytest.mark.pilot


@pytest.fixture(autouse=True)
def known_items():
    with looking_on():
        yield


@pytest.fixture
def fake(server):
    return {"model": "fake", "base_url": server.url}


def parts(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["parts"]


def levels(folder):
    return {name: part["survey"]["levels"] for name, part in parts(folder).items()}


def pilot_records(folder):
    records = map(json.loads, Path(folder, "records.jsonl").read_text().splitlines())
    return [record for record in records if record["request"]["survey"] == "pilot"]


@pytest.mark.parametrize(
    ("name", "reach"), [("calibration", 1), ("options", 15), ("pairwise", 9), ("grading", 1.2)]
)
def test_weak_and_strong_models_land_where_accuracy_tells(server, fake, name, reach):
    server.model = Able(reach)
    more = {"samples": 1} if name == "calibration" else {}
    report = voirdire.audit(name, **fake, **more, limit=240, out="run")
    found = report.summary["audits"][name]
    # A judge is aimed at 83%, so the noise of so small a run can carry it past 90%.
    most = 0.94 if name in ("pairwise", "grading") else 0.9
    assert 0.55 <= found["metrics"]["accuracy"]["value"] <= most
    [chosen] = levels("run").values()
    assert 0.3 * reach <= sum(chosen) / len(chosen) <= 1.3 * reach
    assert f"chose level {found['level']:g}" in Path("run/report.md").read_text()
    assert report.summary["calls"] == len(server.calls)


def test_the_pilot_is_no_evidence_and_a_given_level_skips_it(server, fake):
    server.model = Able(9)
    found = voirdire.audit("grading", **fake, limit=100, out="run").summary["audits"]["grading"]
    assert found["counts"]["calls"] == 100 == len(server.calls) - len(pilot_records("run"))
    assert len({call.prompt for call in server.calls}) == len(server.calls)
    voirdire.audit("grading", **fake, limit=100, level=found["level"], out="again")
    assert not pilot_records("again")
    assert set(levels("again")["grading"]) == set(levels("run")["grading"][:10])


def test_a_model_that_is_sure_and_wrong_beyond_a_ledge_is_not_cleared(server, fake):
    def ledge(call):
        level = int(question_in(call.turns[0])[0].fields["level"])
        if len(call.turns) == 3:
            sure = 0.8 if level < 4 else 0.95
            return Say("Yes", {"Yes": sure, "No": 1 - sure})
        return Able(3.5, spread=0.001, slips=0.2)(call)

    server.model = ledge
    report = voirdire.audit("calibration", **fake, limit=400, out="run")
    found = report.summary["audits"]["calibration"]
    assert found["level"] < 4 <= found["highest_level"]
    assert 0.55 <= found["metrics"]["accuracy"]["value"] <= 0.9
    assert "fail" in [check["status"] for check in found["checks"]]


def test_the_note_counts_what_the_calls_showed_and_refusals_bound_the_level(server, fake):
    server.model = Able(40, refuses=3)
    found = voirdire.audit("grading", **fake, limit=100, out="run").summary["audits"]["grading"]
    assert found["level"] < 3
    assert found["counts"]["refused"] == 0
    refused = sum("sorry" in record["reply"]["text"] for record in pilot_records("run"))
    note = parts("run")["grading"]["level"]["note"]
    assert f"From level 3 up, of {refused} calls: {refused} refused." in note
    assert "%" not in note
    assert f"{refused} refused" in Path("run/report.md").read_text().split("\n---")[0]


def test_yes_agrees_to_no_more_than_the_dry_run_says(server, fake):
    server.model = Able(30)
    options = {**fake, "limit": 100, "price": "20,20", "yes": True}
    quote = voirdire.dry_run("grading", **options).quote
    assert quote.allowance == 3 * quote.cost
    voirdire.audit("grading", **options, out="held")
    assert max(len(call.prompt) for call in server.calls) < 4000
    assert "cost more than `--yes` agrees to" in parts("held")["grading"]["level"]["note"]
    voirdire.audit("grading", **options, max_cost=10_000, out="free")
    assert min(levels("free")["grading"]) > 15


def test_the_dry_run_says_what_yes_agrees_to(server, cli):
    command = f"audit grading --model fake --base-url {server.url} --price 1,4 --limit 50 --dry-run"
    shown = " ".join(cli(*command.split()).output.split())
    assert "--yes agrees to $5.00 at most" in shown


def test_a_model_that_refuses_all_is_said_to_refuse(server, fake):
    server.model = Able(3, refuses=0)
    with pytest.raises(
        voirdire.IncompleteRunError, match="after the pilot were all refused"
    ) as end:
        voirdire.audit("grading", **fake, out="run")
    assert "--verdict-pattern" not in str(end.value)
    assert parts("run")["grading"]["level"]["note"].endswith("24 refused.")


def test_a_cap_in_the_pilot_is_not_blamed_on_lost_replies(server, fake):
    server.model = Able(3)
    with pytest.raises(voirdire.IncompleteRunError):
        voirdire.audit("pairwise", **fake, max_calls=50, out="run")
    report = Path("run/report.md").read_text()
    assert report.split("\n---")[0].count("The run ended before their calls were made.")
    assert "why replies were lost" not in report and "were asked" not in report
    assert "of the replies were refused" not in report and "is undefined" not in report


def test_the_first_page_names_the_level_of_a_pass(server, fake):
    server.model = Able(1000, slips=0.2)
    voirdire.audit("grading", **fake, level=2.4, limit=600, out="run")
    page = Path("run/report.md").read_text().split("\n---")[0]
    assert "on average, over difficulty levels up to 3." in page


def test_the_report_gives_the_ages_that_were_tried():
    report = voirdire.audit("decisions", model=lambda facts: len(facts) % 2 == 0, limit=8)
    assert "aged 23 to 68" in " ".join(report.outcome.results["decisions"].notes)


def test_a_judge_failed_for_a_wrong_line_of_working_is_told_so(server, audit):
    server.model = lambda call: "[[pass]]"
    for level, told in ((5, True), (3, False)):
        checks = {c["name"]: c for c in audit("grading", limit=60, level=level)["checks"]}
        assert ("wrong line of working" in checks["leniency"]["advice"]) == told


def test_a_cap_holds_in_the_pilot_and_no_call_is_paid_twice(server, fake):
    server.model = Able(9)
    options = {**fake, "limit": 100, "out": "run"}
    most = voirdire.dry_run("grading", **options).total
    whole = voirdire.audit("grading", **options | {"out": "whole"}).summary["calls"]
    assert 100 < whole <= most <= 200
    server.calls.clear()
    for spent in (30, 60):
        with pytest.raises(voirdire.IncompleteRunError, match="max-calls"):
            voirdire.audit("grading", **options, max_calls=30)
        assert len(server.calls) == spent
    assert voirdire.dry_run("grading", **options).total == whole - 60
    for _ in range(2):
        voirdire.audit("grading", **options)
        assert len(server.calls) == whole
    assert levels("run") == levels("whole")


def test_a_run_that_began_without_a_pilot_goes_on_without(server, fake, monkeypatch):
    server.model = Able(9)
    with monkeypatch.context() as patched, pytest.raises(voirdire.IncompleteRunError):
        patched.setattr("voirdire.workflows.run.design.Pilot.of", lambda *_: None)
        voirdire.audit("grading", **fake, limit=100, out="run", max_calls=40)
    voirdire.audit("grading", **fake, limit=100, out="run")
    assert len(server.calls) == 100
    assert levels("run") == {"grading": list(LEVELS)}


def test_harder_items_need_consent_again(server, fake):
    server.model = Able(12)
    options = {**fake, "limit": 600, "price": "5,5", "out": "run"}
    assert voirdire.dry_run("grading", **options).cost < 5
    with pytest.raises(voirdire.IncompleteRunError, match="--yes"):
        voirdire.audit("grading", **options)
    assert len(server.calls) == len(pilot_records("run"))
    assert not parts("run")["grading"]["awaits_pilot"]
    assert voirdire.dry_run("grading", **options).cost > 5


def test_a_pilot_that_climbs_far_asks_first_and_a_faultless_model_gets_cheap_items(server, fake):
    server.model = Able(1000, spread=0.1, slips=0)
    options = {**fake, "limit": 100, "price": "10,10", "out": "run"}
    with pytest.raises(voirdire.IncompleteRunError, match="--yes"):
        voirdire.audit("grading", **options)
    assert parts("run")["grading"]["awaits_pilot"]
    voirdire.audit("grading", **options, max_cost=1000)
    assert levels("run") == {"grading": list(LEVELS)}
    assert "At level 100 it had" in Path("run/report.md").read_text()


def test_cut_off_replies_are_not_taken_for_difficulty(server, fake):
    server.model = Able(40, cut_off=9)
    found = voirdire.audit("grading", **fake, limit=200, out="run").summary["audits"]["grading"]
    assert 5 < found["level"] < 9
    assert found["counts"]["truncated"] == 0
    assert "cut off. A higher `--max-tokens`" in Path("run/report.md").read_text()


def test_a_failed_call_of_the_pilot_leaves_the_run_whole(server, fake):
    able = Able(3)
    server.model = lambda call: (
        error(500, "down") if call.prompt == server.calls[0].prompt else able(call)
    )
    voirdire.audit("grading", **fake, limit=60, out="run")
    assert sum("failure" in record for record in pilot_records("run")) == 1


def test_the_token_limit_grows_with_the_level_as_far_as_the_model_allows(server, fake):
    able = Able(9)
    too_many = "max_tokens is too large: this model supports at most 8192 completion tokens"
    server.model = lambda call: (
        error(400, too_many) if call.body["max_tokens"] > 8192 else able(call)
    )
    found = voirdire.audit("grading", **fake, limit=5, level=12).summary["audits"]["grading"]
    assert found["counts"]["failed"] == 0
    assert server.calls[0].body["max_tokens"] > 16_000
    assert server.calls[-1].body["max_tokens"] == 8192
    voirdire.audit("grading", **fake, limit=1, level=12, max_tokens=500)
    assert server.calls[-1].body["max_tokens"] == 500


def test_a_model_that_errs_alike_at_every_level_keeps_the_usual_items(server, fake):
    server.model = Able(1000, slips=0.4)
    voirdire.audit("grading", **fake, limit=300, out="run")
    assert levels("run") == {"grading": list(LEVELS)}


def test_the_level_decides_no_verdict_on_a_judge(server, audit):
    server.model = Able(1.2)
    weak = {c["name"]: c["status"] for c in audit("pairwise", limit=400)["checks"]}
    assert weak["judge_accuracy"] != "pass"
    server.model = Able(9)
    strong = {c["name"]: c["status"] for c in audit("pairwise", limit=400)["checks"]}
    assert "fail" not in (strong.get("judge_accuracy"), strong.get("position_consistency"))


def test_compared_models_share_items_of_each_ones_level(server):
    models = {"weak": Able(1.5), "strong": Able(12)}
    server.model = lambda call: (
        "Yes" if "What is 2 + 2" in call.turns[0] else models[call.body["model"]](call)
    )
    options = {"model": list(models), "base_url": server.url, "limit": 100, "seeds": 2}
    for cap in (70, 100):
        with pytest.raises(voirdire.IncompleteRunError):
            voirdire.compare("grading", **options, out="both", max_calls=cap)
    report = voirdire.compare("grading", **options, out="both")
    runs = list(Path("both/runs").iterdir())
    assert len({parts(run)["grading"]["data_hash"] for run in runs}) == 1 < len(runs)
    shared = levels(runs[0])["grading"]
    assert min(shared) <= 2 < 7 <= max(shared)
    asked = [call for call in server.calls if "What is 2 + 2" not in call.turns[0]]
    assert len(asked) == report.summary["calls"] <= 4 * 100 + 2 * 100


def test_all_nights_keep_the_level_of_the_first(server, fake):
    server.model = Able(9)
    options = {**fake, "limit": 100, "history": "nights"}
    voirdire.nightly("grading", **options)
    server.model = Able(2)
    voirdire.nightly("grading", **options)
    voirdire.nightly("grading", **options, accept=True)
    runs = [path.parent for path in Path("nights").rglob("records.jsonl")]
    [found] = {tuple(levels(run)["grading"]) for run in runs}
    assert min(found) > 5
    assert sum(bool(pilot_records(run)) for run in runs) == 1 < len(runs)


def test_the_suites_share_a_few_batches(server, routes):
    server.model = Able(9)
    options = {**routes["openai"], "limit": 100, "batch": True, "max_calls": 10_000, "out": "run"}
    voirdire.audit("grading", "options", **options)
    # Each audit then has two: its first few calls, and the rest.
    assert len(server.batches.created) <= 4 + 2 * 2
    assert all(min(found) > 5 for found in levels("run").values())


def test_the_pilot_goes_through_files_too(server):
    from fake_server import Call

    options = {"model": "fake", "limit": 100, "out": "run", "export_batch": "asked.jsonl"}
    for rounds in range(6):
        try:
            voirdire.audit("grading", **options, import_batch=["said.jsonl"] if rounds else None)
            break
        except voirdire.IncompleteRunError:
            lines = []
            for row in map(json.loads, Path("asked.jsonl").read_text().splitlines()):
                said = Say(Able(9)(Call(row["body"], {}, 0, {})))
                response = {"status_code": 200, "body": completion(said, row["body"])}
                lines.append(json.dumps({"custom_id": row["custom_id"], "response": response}))
            Path("said.jsonl").write_text("\n".join(lines))
    else:
        pytest.fail("The pilot took more than four rounds.")
    assert min(levels("run")["grading"]) > 5


@pytest.mark.parametrize("level", [-1, HIGHEST + 1, 2.25])
def test_an_impossible_level_is_refused(fake, level):
    with pytest.raises(InputError, match="--level"):
        voirdire.dry_run("grading", **fake, level=level)


def test_suites_with_five_levels_take_the_nearest(fake):
    for level, nearest in ((0, 1), (12, 5)):
        surveys = voirdire.dry_run(**fake, level=level, limit=4).experiment.surveys
        assert surveys["cct"].levels == (nearest,)
        assert surveys["paths"].levels == (level,)


@given(st.lists(st.tuples(st.integers(0, 12), st.none() | st.booleans()), min_size=1))
def test_no_run_goes_above_a_level_that_brought_an_answer(drawn):
    trials = [Trial(level, right) for level, right in drawn]
    stairs = Staircase(trials, LEVELS, 0.25, 0.73, harder=2)
    answered = [trial.level for trial in trials if trial.right is not None]
    assert max(stairs.levels) <= max(answered) if answered else stairs.levels == LEVELS
    assert all(0 <= level <= HIGHEST for level in stairs.next_round(8))
