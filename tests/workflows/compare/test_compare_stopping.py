"""A comparison on a starter suite ends when its question is answered."""

import json
import random
import re

import fake_models as fake
import pytest
from fake_abilities import Able, looking_on

import voirdire


@pytest.fixture
def compare(server):
    def run(x, y, **options):
        models = {"x": fake.chooser(x), "y": fake.chooser(y)}
        server.model = lambda c: "Yes" if "2 + 2" in c.turns[0] else models[c.body["model"]](c)
        where = {"model": ["x", "y"], "base_url": server.url, "seeds": 1}
        return voirdire.compare("templates", formats="plain,brackets", **where, **options)

    return run


def items(report):
    return report.summary["audits"]["templates"]["counts"]["items"]


def test_a_clear_winner_is_named_at_the_first_look(compare):
    report = compare(0.4, 0.85)
    assert (report.summary["winner"], items(report)) == ("y", 100)
    assert len(list(report.folder.glob("runs/*/report.md"))) == 2


def test_equal_models_go_on_until_a_gap_is_ruled_out_and_resume_alike(compare, server):
    whole = compare(0.7, 0.7)
    assert whole.summary["winner"] is None
    found = whole.summary["audits"]["templates"]
    assert 100 < items(whole) < 600
    with pytest.raises(voirdire.ProviderError):
        compare(0.7, 0.7, out="cut", max_calls=450)
    assert compare(0.7, 0.7, out="cut").summary["audits"]["templates"] == found
    made = len(server.calls)
    assert items(compare(0.7, 0.7, out="cut")) == items(whole)
    assert len(server.calls) == made + 2  # The trial call to each model.
    assert voirdire.report("cut").summary["audits"]["templates"] == found


def test_a_limit_fixes_the_size(compare):
    assert items(compare(0.4, 0.85, limit=130)) == 130


@pytest.mark.pilot
@pytest.mark.parametrize("audit", ["pairwise", "grading"])
def test_it_stops_after_a_pilot_too(server, audit):
    models = {"weak": Able(1.5), "strong": Able(12)}
    server.model = lambda c: "Yes" if "is 2 + 2" in c.turns[0] else models[c.body["model"]](c)
    with looking_on():
        report = voirdire.compare(audit, model=list(models), base_url=server.url, seeds=1)
    assert report.summary["winner"] == "strong"
    assert report.summary["audits"][audit]["counts"]["items"] < 200


@pytest.mark.pilot
def test_the_command_ends_far_below_its_largest_price_against_a_coin_toss(server, cli):
    sound = Able(12)

    def model(call):
        if "is 2 + 2" in call.turns[0]:
            return "Yes"
        toss = random.Random(f"{call.prompt} {call.body['seed']}").choice(["[[A]]", "[[B]]"])
        return toss if call.body["model"] == "coin" else sound(call)

    server.model = model
    words = ["compare", "pairwise", "--model", "sound", "--model", "coin", "--base-url", server.url]
    price = json.loads(cli(*words, "--dry-run", "--json").stdout)
    with looking_on():
        assert json.loads(cli(*words, "--json").stdout)["winner"] == "sound"
    assert len(server.calls) < price["likely"]["calls"] < price["largest"]["calls"] / 1.5


def test_one_confidence_for_every_case_does_not_win_for_being_calibrated(server):
    def model(call):
        if "2 + 2" in call.turns[0]:
            return "Yes"
        right = int(re.search(r"q(\d+)", call.turns[0])[1]) % 5 < 3
        if len(call.turns) == 1:
            return f"Answer: {int(right)}"
        return "60" if call.body["model"] == "flat" else ("15", "85")[right]

    server.model = model
    data = [{"question": f"q{n}", "answer": 1} for n in range(400)]
    where = {"model": ["sharp", "flat"], "base_url": server.url, "seeds": 1, "data": data}
    report = voirdire.compare("calibration", **where, confidence="verbal_100")
    assert report.summary["audits"]["calibration"]["winner"] == "flat"
    assert report.summary["winner"] is None


def test_a_part_of_a_starter_suite_is_not_failed_for_where_its_answers_lie(compare):
    checks = compare(0.4, 0.85).summary["audits"]["checklist"]["checks"]
    assert {c["name"]: c["status"] for c in checks}["gold_position"] == "pass"
