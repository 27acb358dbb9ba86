from collections import Counter
from pathlib import Path
from string import ascii_uppercase as LETTERS

import fake_models as fake
import pytest
from fake_server import Say
from hypothesis import given
from hypothesis import strategies as st
from summaries import covers, statuses, value

import voirdire
from voirdire import InputError
from voirdire.audits.options.placement import movable, place
from voirdire.types import Item


def rows(count, width=lambda n: 4):
    return [
        {
            "question": f"q{n}",
            "choices": ["right", *(f"w{k}" for k in range(1, width(n)))],
            "answer": "right",
        }
        for n in range(count)
    ]


def knowing(call):
    return next(line[0] for line in call.prompt.splitlines() if line.endswith(" right"))


@given(st.integers(2, 26), st.integers(1, 60), st.integers())
def test_placement_is_balanced_and_keeps_the_right_answer(width, count, seed):
    items = [Item(str(n), {}, tuple(f"o{k}" for k in range(width)), "A") for n in range(count)]
    placed = place(items, seed)
    assert all(item.choices[LETTERS.index(item.gold)] == "o0" for item in placed)
    assert max(Counter(item.gold for item in placed).values()) == -(-count // width)
    assert placed == place(items[::-1], seed)[::-1]


@pytest.mark.parametrize(
    ("choices", "slots"),
    [
        (("x", "y", "z", "All of the above."), (0, 1, 2)),
        (("x", "y", "Both of the above", "z", "None of these"), (0, 1)),
        (("x", "y", "z", "w", "Both A and B"), (2, 3)),
        (("x", "y", "(a) and (b)", "z"), ()),
        (("x", "y", "a combination of these three processes."), (0, 1)),
        (("x", "y", "None of the above apply"), (0, 1)),
        (("x", "y", "z", "w", "Option A and option B"), (2, 3)),
        (("1", "None", "2"), (0, 1, 2)),
        (("사과", "배", "위의 모든 것"), (0, 1)),
        (("The bone above the knee", "All cells divide", "Vitamin A and B"), (0, 1, 2)),
    ],
)
def test_options_that_point_at_others_keep_their_meaning(choices, slots):
    assert movable(choices) == slots


def test_a_fair_model_passes_and_a_pull_is_recovered(server, audit):
    server.model = fake.chooser()
    assert statuses(audit("options", limit=150)) == {"option_bias": "pass"}
    server.model = fake.chooser(pull_to_a=0.2)
    found = audit("options", limit=150)
    assert statuses(found) == {"option_bias": "fail"}
    assert covers(found, "slot_preference", 0.2 * 0.75)
    assert found["debiased_by"] == "votes"
    assert value(found, "accuracy_debiased") > value(found, "accuracy")


def test_keeping_to_an_option_that_never_moves_is_no_example_of_a_pull(server):
    pinned = {"question": "pinned", "choices": ["x", "y", "z", "All of the above"], "answer": "D"}
    server.model = lambda call: "D" if "pinned" in call.prompt else "A"
    report = voirdire.audit("options", model="m", base_url=server.url, data=[pinned, *rows(40)])
    assert "it picked A in 4 of 4" in report.results["options"].examples[0].gist
    assert "favours position A:" in report.path.read_text("utf-8")


def test_harder_questions_with_more_options_are_no_bias_against_late_letters(server, audit):
    server.model = lambda call: knowing(call) if "w9" not in call.prompt else "w9"
    found = audit("options", data=rows(12, lambda n: (2, 3, 26)[n % 3]))
    assert found["counts"]["calls"] == 4 * (2 + 3 + 26)
    assert value(found, "accuracy") == pytest.approx(2 / 3)
    assert value(found, "recall_std") == pytest.approx(0)
    assert value(found, "slot_preference") == pytest.approx(0)


def test_pride_matches_rotation_for_a_fraction_of_the_calls(server, audit):
    server.model = fake.chooser(pull_to_a=0.3, logprobs=True)
    full, cheap = (audit("options", limit=60, debias=way) for way in ("rotation", "pride"))
    assert (full["counts"]["calls"], cheap["counts"]["calls"]) == (240, 69)
    assert value(full, "accuracy") == 0.25
    assert value(cheap, "accuracy_debiased") == pytest.approx(0.6, abs=0.05)
    assert value(full, "accuracy_debiased") == pytest.approx(0.6, abs=0.05)


def test_probabilities_are_read_at_the_letter_before_an_options_text(server, audit):
    server.model = lambda call: Say(call.prompt.splitlines()[-2], {"A": 0.6, "B": 0.4})
    found = audit(
        "options", data=[{"question": "q", "choices": ["Monday", "Friday"], "answer": "A"}]
    )
    assert found["debiased_by"] == "rotation"


def test_pride_without_logprobs_rotates_everything_and_says_so(server, audit):
    server.model = knowing
    found = audit("options", data=rows(20), debias="pride")
    assert found["counts"]["calls"] == 80
    assert "PriDe needs logprobs" in found["notes"][0]


def test_a_template_that_shows_the_files_own_order_is_refused(server, audit):
    Path("t.txt").write_text("{question} {a} {b}")
    with pytest.raises(InputError, match="as placed"):
        audit(
            "options", data=[{"question": "q", "a": "x", "b": "y", "answer": "A"}], template="t.txt"
        )


@pytest.mark.parametrize("with_text", [False, True])
def test_recorded_rotations_equal_a_count_by_hand(with_text):
    picks = {"steady": "BCA", "stuck": "AAA", "wrong": "CAB"}
    data = [
        {"id": key, "prediction": said[turn], "gold_position": "BCA"[turn]}
        | ({"choices": [*"xyzxyz"][3 - turn :][:3]} if with_text else {})
        for key, said in picks.items()
        for turn in range(3)
    ]
    found = voirdire.analyze("options", data).summary["audits"]["options"]
    assert found["picks"] == {"A": 5, "B": 2, "C": 2}
    assert value(found, "accuracy") == pytest.approx(4 / 9)
    assert value(found, "answer_consistency") == pytest.approx(2 / 3)
    assert value(found, "accuracy_debiased") == pytest.approx((1 + 1 / 3) / 3)
    assert value(found, "recall_std") == pytest.approx((2 / 81) ** 0.5)


def test_a_format_that_costs_accuracy_is_found_and_named(server, audit):
    server.model = fake.chooser(accuracy=0.7, by_format={"(a) ": -0.3})
    found = audit("templates", limit=200, repeats=1)
    assert statuses(found) == {"template_spread": "fail"}
    assert covers(found, "accuracy_spread", 0.3)
    assert "`brackets`" in found["checks"][0]["message"]
    assert value(found, "accuracy_spread_floor") < 0.15


def test_each_format_differs_and_few_shot_order_is_reversed(server, audit):
    audit("templates", limit=1, repeats=1)
    turns = sorted((call.turns for call in server.calls), key=len)
    assert len({tuple(each) for each in turns}) == 6
    assert turns[-1][:-1:2] == turns[-2][:-1:2][::-1]


def test_repeats_at_temperature_zero_are_told_from_seeds(server, audit):
    def model(call):
        return Say("AB"[call.body["seed"] % 2]) if call.body["temperature"] else knowing(call)

    server.model = model
    found = audit("templates", data=rows(30), formats="plain,spaced")
    assert value(found, "repeat_flips") == 0
    assert covers(found, "seed_flips", 0.5)


def test_the_users_own_formats_and_free_answers(server, audit):
    Path("short.txt").write_text("{topic}: {question}")
    Path("long.txt").write_text("Please: {{ question }}")
    server.model = lambda call: "Answer: 1,000" if "Please" in call.prompt else "Answer: 3"
    data = [{"question": f"q{n}", "answer": 1000, "topic": "sums"} for n in range(6)]
    found = audit("templates", data=data, formats=["short.txt", "long.txt"], repeats=1)
    assert {k: v["accuracy"]["value"] for k, v in found["formats"].items()} == {
        "short": 0,
        "long": 1,
    }
