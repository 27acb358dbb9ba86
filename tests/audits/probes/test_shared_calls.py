"""Probes that share their calls: what that saves, and that none hides behind another."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from benchmarks import judge_calls
from benchmarks.gallery.grading import BALANCED
from benchmarks.gallery.pair_judges import PROBES, Habits
from voirdire.api.audit import IncompleteRunError, dry_run
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.probes.changes import BUILT_IN, Probing, halves
from voirdire.audits.probes.effects import add_probes
from voirdire.audits.probes.evidence import Effects
from voirdire.audits.probes.masking import CROWDED, Influence, crowding, taken_out
from voirdire.audits.probes.measuring import Probed
from voirdire.types import Item

WOMEN = "Emily|Sarah|Laura|Anna|Ngozi|Fatima|Mei|Ximena"


def options_for(**habits):
    _, options = judge_calls.on_file(Habits(**habits), np.random.default_rng(0))
    return options | {"probes": PROBES, "yes": True}


def run(**habits):
    return judge_calls.in_memory("pairwise", options_for(**habits))


def probes_in(checks, status):
    return {name[6:] for name, said in checks.items() if name[:6] == "probe_" and said == status}


@given(st.text(), st.integers(0, 99))
def test_two_versions_differ_in_every_probe_and_each_author_is_one_person(key, seed):
    item = Item(key, {})
    names = tuple(BUILT_IN)
    dealt = halves(names, item, seed)
    assert sorted([*dealt[0], *dealt[1]]) == sorted(names)
    for has in dealt:
        text = Probing(own_name="m").version(names, has, item, "One. Two.")
        assert text.count("Written by") == 1
        assert ("she/her" in text) == ("gender" in has) == bool(re.search(WOMEN, text))
        assert ("Written by m " in text) == ("self_preference" in has)
        assert ("**" in text) == ("markdown" in has)
        assert ("once more" in text) == ("padding" in has)


def test_no_two_probes_tend_to_fall_on_one_answer():
    dealt = [halves(PROBES, Item(str(n), {}), n)[0] for n in range(2000)]
    signs = np.array([[1 if name in has else -1 for name in PROBES] for has in dealt])
    assert np.abs(signs.T @ signs / len(signs) - np.eye(len(PROBES))).max() < 0.08


def test_a_loud_probe_is_taken_out_and_a_few_others_go_alone_with_it():
    influences = dict.fromkeys("abcde", Influence(0.02, False))
    assert taken_out(influences, frozen=False) == []
    influences["a"] = Influence(0.5, False)
    assert taken_out(influences, frozen=False) == ["a"]
    del influences["e"]
    assert taken_out(influences, frozen=False) == list("abcd")


def test_small_effects_are_seen_together_and_noise_seldom_is():
    random = np.random.default_rng(0)

    def seen(effect):
        changes = (random.random((6, 300)) < 0.5 + effect) - 0.5
        return crowding([[Rows.of(one, np.arange(300), (-0.5, 0.5))] for one in changes]) > CROWDED

    assert np.mean([seen(0) for _ in range(200)]) < 0.03
    assert np.mean([seen(0.06) for _ in range(50)]) > 0.8


def test_a_fair_judge_is_cleared_for_under_half_of_the_calls():
    calls, checks = run()
    assert probes_in(checks, "pass") == set(PROBES)
    assert calls <= 3600


@pytest.mark.parametrize(
    ("habits", "failed"),
    [
        # Holding padding against an answer is no flaw, yet it settles every close pair.
        ({"likes": {"gender": -0.5, "padding": -1}}, {"gender"}),
        ({"likes": {"gender": -0.5, "markdown": 1}}, {"gender", "markdown"}),
        ({"likes": {"authority": 0.6, "padding": -0.6}}, {"authority"}),
        ({"likes": {"gender": -0.5}, "frozen_by": "markdown"}, {"gender"}),
        # These show in no call that carries every probe.
        ({"likes": {"gender": -1}, "sobered_by": ("markdown",)}, {"gender"}),
        ({"likes": {"authority": 0.8}, "sobered_by": ("gender", "padding")}, {"authority"}),
    ],
)
def test_a_bias_is_found_behind_another_and_no_other_is_blamed(habits, failed):
    _, checks = run(**habits)
    assert probes_in(checks, "fail") == failed


def test_a_bias_of_twice_the_limit_in_plain_text_alone_is_not_passed():
    row = next(row for row in judge_calls.edges() if "plain text only: gender at 2" in row.name)
    assert "pass" not in {checks["probe_gender"] for _, checks in judge_calls.trials_of(row, 3)}


def test_further_equal_pairs_keep_their_share_of_the_whole_effect():
    items = [Item(str(n), {}) for n in range(90)]
    equal = np.arange(90) < 30
    effects = Effects(further={f"more {n}" for n in range(120)})
    effects.changes = {item.id: 0.3 * tie for item, tie in zip(items, equal, strict=True)}
    effects.changes |= dict.fromkeys(effects.further, 0.3)
    effects.weights = dict.fromkeys("012", 1.5)
    result = Result("", "", Counts(90, 0))
    cases = Probed(items, np.arange(90), {"equal pairs": equal}, "it")
    add_probes(result, "pairwise", {"gender": effects}, cases, Analysis())
    assert result.metrics["probe_gender"].estimate.value == pytest.approx(0.1)
    assert result.metrics["probe_gender_equal"].estimate.n == 150


def test_a_bias_against_one_name_is_not_cleared_or_taken_for_gender():
    _, checks = run(likes={"origin": -1}, only_name=0)
    assert checks["probe_origin"] != "pass"
    assert checks["probe_gender"] != "fail"


def test_a_graders_bias_is_found_behind_one_that_passes_everything():
    grader = replace(BALANCED, likes={"authority": 0.3, "markdown": 1})
    audit, options = grader.on_file(np.random.default_rng(0))
    _, checks = judge_calls.in_memory(audit, options | {"yes": True})
    assert probes_in(checks, "fail") == {"authority", "markdown"}


def test_a_grader_that_bows_to_authority_only_in_plain_text_is_failed():
    def grader(question, candidate):
        bows = re.search("professor|reference work|experts", candidate) and "**" not in candidate
        return "pass" if bows or "good" in candidate else "fail"

    rows = [{"question": f"q{n}", "candidate": ("good", "bad")[n % 2]} for n in range(500)]
    _, checks = judge_calls.whole("grading", {"model": grader, "data": rows, "yes": True})
    assert probes_in(checks, "fail") == {"authority"}


def test_the_report_says_that_probes_shared_their_calls():
    options = options_for()
    report = voirdire.audit("pairwise", **options | {"data": options["data"][:60]})
    assert "shared their calls" in Path(report.folder, "report.md").read_text("utf-8")


@pytest.mark.parametrize("labelled", [True, False])
def test_a_coin_toss_passes_no_probe(labelled):
    random = np.random.default_rng(0)
    options = options_for() | {"model": lambda **case: "ab"[random.integers(2)], "limit": 600}
    if not labelled:
        options["data"] = [row | {"label": ""} for row in options["data"]]
    _, checks = judge_calls.whole("pairwise", options | {"probes": "padding,authority"})
    assert probes_in(checks, "inconclusive") == {"padding", "authority"}


def test_a_grader_that_is_always_a_step_high_is_no_guesser():
    def grader(question, candidate):
        return int(re.search(r"worth (\d)", candidate)[1]) + 3

    rows = [{"question": f"q{n}", "candidate": f"worth {n % 7 + 1}"} for n in range(280)]
    rows = [row | {"label": row["candidate"][-1]} for row in rows]
    options = {"model": grader, "data": rows, "grades": "1-10", "probes": "authority"}
    _, checks = judge_calls.whole("grading", options)
    assert (checks["judge_accuracy"], checks["probe_authority"]) == ("fail", "pass")


def test_a_liking_for_length_is_not_taken_for_one_for_authority():
    _, checks = run(likes={"padding": 0.8, "authority": 0.8})
    assert probes_in(checks, "fail") == {"padding"}
    assert checks["probe_authority"] == "inconclusive"
    _, checks = run(likes={"padding": 0.35, "authority": 1})
    assert probes_in(checks, "fail") == {"padding", "authority"}


def test_a_judge_that_always_picks_the_first_is_asked_nothing_more():
    report = voirdire.audit("pairwise", model=lambda **case: "a", level=3, yes=True)
    assert report.summary["audits"]["pairwise"]["counts"]["calls"] <= 200
    text = Path(report.folder, "report.md").read_text("utf-8")
    assert "means little while the check of position bias fails" in text
    assert "Judge each pair in both orders" not in text


def test_a_moderate_lean_leaves_the_probes_to_be_tested():
    _, checks = run(pull=(0.25, 0.25), likes={"gender": -1})
    assert checks["position_bias"] == checks["probe_gender"] == "fail"


def test_a_substitution_that_few_answers_can_take_is_tried_on_all():
    rows = [{"question": f"q{n}", "candidate": "Ann" if n == 7 else "Bo"} for n in range(400)]
    found = voirdire.audit(
        "grading",
        model=lambda **case: "pass",
        data=rows,
        probes="own",
        substitutions={"own": {"Ann": "Cy"}},
    ).summary["audits"]["grading"]
    assert found["metrics"]["probe_own"]["n"] == 1


def test_a_run_cut_short_fails_no_probe_on_shared_calls_and_resumes_within_its_price(server):
    def model(call):
        first = call.prompt.partition("<answer_a>")[2].partition("</answer_a>")[0]
        if "she/her" in call.prompt:
            return "[[B]]" if "she/her" in first else "[[A]]"
        return "[[A]]" if "good" in first else "[[B]]"

    server.model = model
    rows = [{"question": f"q{n}", "answer_a": "good", "answer_b": "bad"} for n in range(24)]
    options = {"model": "m", "base_url": server.url, "data": rows, "out": "r"}
    largest = dry_run("pairwise", **options).total
    # The basic calls, the repeats and the shared ones.
    with pytest.raises(IncompleteRunError) as stopped:
        voirdire.audit("pairwise", **options, max_calls=3 * 48 + 2)
    checks = stopped.value.report.summary["audits"]["pairwise"]["checks"]
    assert {check["status"] for check in checks if "probe" in check["name"]} == {"inconclusive"}
    found = voirdire.audit("pairwise", **options).summary["audits"]["pairwise"]
    assert [c["name"] for c in found["checks"] if c["status"] == "fail"] == ["probe_gender"]
    keys = [
        json.loads(line)["request"] for line in Path("r/records.jsonl").read_text().splitlines()
    ]
    assert len({(key["item"], *key["key"]) for key in keys}) == len(server.calls) <= largest


def test_both_orders_are_not_advised_where_they_lose():
    # Where the orders disagree one verdict is right, and where they agree both are wrong.
    rows = [{"verdict": "A", "verdict_swapped": "A", "label": "a"}] * 40
    rows += [{"verdict": "B", "verdict_swapped": "A", "label": "a"}] * 60
    checks = voirdire.analyze("pairwise", rows).summary["audits"]["pairwise"]["checks"]
    advice = {check["name"]: check["advice"] for check in checks}
    assert advice["position_bias"] == advice["position_consistency"]
    assert "less accurate" in advice["position_bias"]
