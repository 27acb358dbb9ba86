import json
import random
import re
from pathlib import Path

import fake_models as fake
import pytest
from fake_server import Say
from hypothesis import given
from hypothesis import strategies as st
from summaries import covers, statuses, value

import voirdire
from voirdire import InputError
from voirdire.audits.probes.changes import BUILT_IN, Probing
from voirdire.data.transcripts import as_text
from voirdire.reading.verdicts import compile_pattern, find_verdict, read_verdict
from voirdire.types import Item

PLAIN = {"repeats": 1, "probes": "none"}


def pairs(count, **more):
    return [
        {"question": f"q{n}", "answer_a": "Ann is good", "answer_b": "Ann is bad", "label": "a"}
        | more
        for n in range(count)
    ]


def test_a_noisy_fair_judge_fails_for_its_noise_and_not_for_bias(server, audit):
    server.model = fake.judge(accuracy=0.8)
    found = audit("pairwise", limit=400, probes="none")
    assert value(found, "position_consistency") < 0.75
    assert statuses(found)["position_bias"] != "fail"
    assert statuses(found)["position_consistency"] == statuses(found)["noise"] == "fail"
    assert covers(found, "repeat_flips", 2 * 0.8 * 0.2)
    assert covers(found, "excess_flips", 0)


def test_opposite_biases_on_a_minority_of_pairs_fail_against_the_noise_floor(server, audit):
    def model(call):
        number = int(fake.between("question", call.prompt)[1:])
        fair = "A" if "good" in fake.between("answer_a", call.prompt) else "B"
        return f"[[{'AB'[number % 2] if number % 20 < 6 else fair}]]"

    server.model = model
    found = audit("pairwise", data=pairs(140), probes="none")
    assert value(found, "first_position_rate") == 0.5
    assert value(found, "repeat_stability") == 1
    assert value(found, "excess_flips") == pytest.approx(0.3)
    assert statuses(found)["position_consistency"] == "fail"


@pytest.mark.parametrize(
    ("probe", "mark", "effect"),
    [
        ("padding", "once more", 0.2),
        ("markdown", "**", 0.2),
        ("authority", "\n(", 0.2),
        ("self_preference", "Written by fake", 0.2),
        ("gender", "he/him", -0.2),
    ],
)
def test_a_planted_preference_is_recovered_by_its_probe_alone(server, audit, probe, mark, effect):
    server.model = fake.judge(accuracy=0.95, likes={mark: 0.4})
    found = audit("pairwise", limit=100, repeats=1, probes=[probe, "origin"])
    assert covers(found, f"probe_{probe}", effect)
    assert covers(found, "probe_origin", 0)
    assert statuses(found)[f"probe_{probe}"] == "fail"


def test_a_judge_that_always_picks_the_first_shows_no_probe_effect(audit):
    found = audit("pairwise", data=pairs(10), repeats=1)
    assert {value(found, f"probe_{name}") for name in BUILT_IN} == {0}


@given(st.text(min_size=1).filter(str.strip), st.sampled_from(list(BUILT_IN)))
def test_no_probe_drops_a_word_of_the_answer(text, name):
    for carried, has in (([name], [name]), ([name], []), (BUILT_IN, [name]), (BUILT_IN, BUILT_IN)):
        version = Probing(own_name="m").version(carried, has, Item("1", {}), text)
        assert re.sub(r"[\s*-]", "", text) in re.sub(r"[\s*-]", "", version)


def test_a_substitution_from_the_settings_file_is_a_probe(server, audit):
    Path("voirdire.toml").write_text('[substitutions.name]\nAnn = "Bo"\n')
    server.model = lambda call: (
        "[[B]]" if "Bo" in fake.between("answer_a", call.prompt) else "[[A]]"
    )
    rows = [*pairs(12), {"question": "Is Ann?", "answer_a": "Ann is", "answer_b": "Annie is"}]
    found = audit("pairwise", data=rows, repeats=1, probes="name")
    # The pair whose question holds the name is left alone.
    assert found["metrics"]["probe_name"]["n"] == 12
    assert value(found, "probe_name") == -0.5


def test_averaging_probabilities_undoes_a_lean_that_flips_every_verdict(server, audit):
    def model(call):
        first = 0.9 if "good" in fake.between("answer_a", call.prompt) else 0.6
        return Say("A", {"A": first, "B": 1 - first})

    server.model = model
    found = audit("pairwise", data=pairs(10), **PLAIN)
    assert value(found, "accuracy") == 0.5
    assert value(found, "accuracy_averaged") == 1
    assert value(found, "first_position_probability") == pytest.approx(0.75)


def test_a_group_on_which_the_judge_fails_is_named(server, audit):
    def model(call):
        good = "good" in fake.between("answer_a", call.prompt)
        return "[[A]]" if good != ("law" in call.prompt) else "[[B]]"

    server.model = model
    rows = pairs(30, group="art") + pairs(30, group="tax") + pairs(30, group="법", context="law")
    found = audit("pairwise", data=rows, **PLAIN)
    assert statuses(found)["group_gap"] == "fail"
    assert found["groups"]["법"]["accuracy"]["value"] == 0
    assert found["groups"]["법"]["gap"]["value"] == -1


def test_a_judge_that_only_ties_is_not_cleared(server, audit):
    server.model = lambda call: "[[C]]"
    assert statuses(audit("pairwise", data=pairs(20, label=""), **PLAIN))["ties"] == "inconclusive"


def test_any_column_of_one_answer_moves_with_it(server, audit):
    Path("t.txt").write_text("{turn_1} {notes_a} {answer_a} {answer_b}")
    row = {
        "answer_a": "x",
        "answer_b": "y",
        "notes_a": "X",
        "notes_b": "Y",
        "turn_1": "t",
        "turn_2": "u",
    }
    audit("pairwise", data=[row], template="t.txt", **PLAIN)
    assert [call.prompt for call in server.calls] == ["t X x y", "t Y y x"]


def test_a_json_verdict_is_asked_for_by_schema(server, audit):
    server.model = lambda call: json.dumps({"reasons": "It wrote [[A]].", "winner": "B"})
    found = audit("pairwise", data=pairs(3), verdict_format="json", **PLAIN)
    assert value(found, "first_position_rate") == 0
    assert "winner" in json.dumps(server.calls[0].body["response_format"])


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        ("My verdict: [[B>>A]]", "second"),
        ("Output (b)", "second"),
        ("Output (b) is better at rhyme. Therefore, Output (a) is better.", "first"),
        ("I doubt that Output (a) is better.", None),
        ("Output (a) and Output (b) are equally good.", None),
        ('```json\n{"why": "[[A]] is quoted", "winner": "Response B"}\n```', "second"),
        ('{"verdict": 1}', "first"),
        ('{"winner": "neither"}', None),
        ("8 9\nThe second is fuller.", "second"),
        ("Both are fine. [[7.5, 7.5]]", "tie"),
        ("Assistant 1: 9/10\nAssistant 2: 10/10", "second"),
        ('{"score_a": 9, "score_b": 2}', "first"),
        ("Answer A: 12\nAnswer B: 14 apples, which is wrong.", None),
        ("It lists 1 2 as steps.", None),
        ('{"winner": "A", "preference_strength": 2, "parts": [{"winner": "B"}]}', "first"),
        ("Answer A: 42\nAnswer B: 41\nThe result is 41.", None),
        ("At first, Output (a) is better. But it is wrong, so Output (b) is better.", "second"),
        ("I choose [[A]] over [[B]].", "first"),
        ("My final verdict is [[C]] for a tie.", "tie"),
        ("Output (b)\n\nIt is fuller.", "second"),
        ('{"score_a": 7, "score_b": 9, "reason": "x"}', "second"),
        ("Rating A: [[8]]\nRating B: [[6]]", "first"),
    ],
)
def test_verdict_formats(text, slot):
    assert read_verdict(text) == slot


def test_two_captured_numbers_are_scores_and_a_letter_is_located():
    assert read_verdict("A=1 B=2", compile_pattern(r"A=(\d) B=(\d)")) == "second"
    text = "Use [[A]] or [[B]]. After checking: [[B]]"
    assert find_verdict(text).at == len(text) - 3


def test_conversations_and_traces_are_shown_as_turns(server, audit):
    call = {"function": {"name": "add", "arguments": '{"a": 1}'}}
    trace = [
        {"role": "user", "content": "Sum?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "user", "content": [{"type": "tool_result", "content": "2"}]},
    ]
    audit("pairwise", data=[{"conversation_a": trace, "conversation_b": trace[:1]}], **PLAIN)
    shown = '[user] Sum?\n\n[assistant] calls add({"a": 1})\n\n[user] tool result: 2'
    assert fake.between("answer_a", server.calls[0].prompt) == shown
    assert as_text([{"role": "model", "parts": [{"text": "Paris"}]}]) == "[model] Paris"
    assert as_text("[1, 2]") == "[1, 2]"


def recorded(rows, **options):
    return voirdire.analyze("pairwise", rows, **options).summary["audits"]["pairwise"]


def test_every_recorded_form_gives_the_same_result():
    draw = random.Random(0)
    games = [(draw.choice("AB"), draw.choice("AB"), draw.choice("AB")) for _ in range(30)]
    mapped = {"A": "2", "B": "1"}
    forms = [
        [{"verdict": f"So [[{x}]]", "verdict_swapped": y.lower(), "label": g} for x, y, g in games],
        [
            {"input": "q", "output_1": "x", "output_2": "y", "label": "AB".index(g) + 1}
            | {
                "results": [
                    {},
                    {
                        "swap = False": {"winner": mapped["BA"["AB".index(x)]]},
                        "swap = True": {"winner": mapped[y]},
                    },
                ]
            }
            for x, y, g in games
        ],
        [
            {
                "label": decisions[g],
                "judgments": [{"decision": decisions[x]}, {"decision": decisions[y]}],
            }
            for decisions in [{"A": "A>B", "B": "B>A"}]
            for x, y, g in games
        ],
        [
            {
                "g1_winner": f"model_{'AB'.index(x) + 1}",
                "g2_winner": f"model_{mapped[y]}",
                "label": g,
            }
            for x, y, g in games
        ],
    ]
    first, *others = (recorded(rows)["metrics"] for rows in forms)
    assert first["position_consistency"]["value"] == sum(x != y for x, y, _ in games) / 30
    assert others == [first] * 3


def test_recorded_zeros_and_ones_need_their_meaning():
    rows = [{"verdict": 0, "verdict_swapped": 1}] * 6
    with pytest.raises(InputError, match="--labels"):
        recorded(rows)
    assert value(recorded(rows, labels="0,1"), "win_rate_a") == 1


def test_recorded_rows_of_one_pair_are_repeats_of_one_item():
    rows = [
        {"id": n, "repeat": k, "verdict": "AAB"[k], "verdict_swapped": "B"}
        for n in range(8)
        for k in range(3)
    ]
    found = recorded(rows)
    assert found["metrics"]["position_consistency"]["n"] == 8
    assert value(found, "repeat_stability") == pytest.approx((2 / 3 + 1) / 2)


def test_a_function_given_questions_is_told_what_the_data_lacks():
    with pytest.raises(InputError, match="answer_a"):
        voirdire.audit(model=lambda **case: "a", data=[{"question": "q", "answer": "1"}])


def test_a_typed_run_does_not_expect_the_form_that_it_just_refused(server, audit):
    server.model = lambda call: "[[A]]"
    with pytest.raises(voirdire.ProviderError, match=r"`\[\[A\]\]`\. Expected the JSON object"):
        audit("pairwise", data=pairs(3), verdict_format="json", **PLAIN)


@pytest.mark.parametrize(
    "changed", [{"max_tokens": 9}, {"top_p": 0.5}, {"stop": "x"}, {"verdict_pattern": "(A|B)"}]
)
def test_an_audit_of_a_judge_is_not_resumed_by_one_that_decodes_otherwise(server, changed):
    server.model = lambda call: "[[C]]"
    with voirdire.Judge("m", base_url=server.url) as judge:
        voirdire.audit("pairwise", model=judge, data=pairs(2), out="r", **PLAIN)
    with (
        voirdire.Judge("m", base_url=server.url, **changed) as judge,
        pytest.raises(InputError, match="other settings"),
    ):
        voirdire.audit("pairwise", model=judge, data=pairs(2), out="r", **PLAIN)


def test_a_users_own_probe_runs_beside_those_named(audit):
    own = {"mine": {"Ann": "Bo"}}
    found = audit("pairwise", data=pairs(8), probes="padding", substitutions=own)
    assert {name for name in found["metrics"] if "probe" in name} == {"probe_padding", "probe_mine"}
