from pathlib import Path

import pytest

from voirdire import InputError

# The verdicts in the two orders, and the label.
CASES = [
    ("AB", "a"),
    ("BA", "a"),
    ("AA", "a"),
    ("AC", "a"),
    ("CB", "b"),
    ("CC", "tie"),
    ("A?", "a"),
]
ROWS = [
    {"input": verdicts, "output_1": "one", "output_2": "two", "label": label, "topic": "t"}
    for verdicts, label in CASES
]
PLAIN = {"repeats": 1, "probes": "none"}


def scripted(call):
    verdicts, first = call.prompt.split()[:2]
    return f"[[{verdicts[first == 'two']}]]"


def test_every_metric_equals_a_count_by_hand(server, audit):
    server.model = scripted
    Path("t.txt").write_text("{question} {answer_a} {answer_b}")
    metrics = audit("pairwise", data=ROWS, template="t.txt", **PLAIN)["metrics"]
    by_hand = {
        "position_consistency": 3 / 6,
        "first_position_rate": 8 / 13,
        "preference_fairness": (1 - 2) / 6,
        "win_rate_a": 3 / 6,
        "accuracy": 7 / 14,
        "accuracy_both_orders": 2 / 7,
        "accuracy_net": 4 / 7,
    }
    assert {name: metrics[name]["value"] for name in by_hand} == pytest.approx(by_hand)


@pytest.mark.parametrize(
    "template",
    [
        '{input} {output_1} {Output_2} {topic} {"best": {"slot": "A"}}',
        '{{ question }} {{ output_1 }} {{response_b}} {{ topic }} {"best": {"slot": "A"}}\r\n',
        '{question} {answer_a} {answer_b} {topic} {{"best": {{"slot": "A"}}}}',
    ],
)
def test_a_users_template_is_swapped_under_any_of_its_names(server, audit, template):
    Path("t.txt").write_bytes(template.encode())
    audit("pairwise", data=ROWS[:1], template="t.txt", system="Be fair.", **PLAIN)
    tail = 't {"best": {"slot": "A"}}'
    expected = [["Be fair.", f"AB one two {tail}"], ["Be fair.", f"AB two one {tail}"]]
    assert [call.turns for call in server.calls] == expected


def test_data_is_never_read_as_a_template(server, audit):
    audit("pairwise", data=[{"question": "{{ 7 * 7 }}", "answer_a": "{answer_b}", "answer_b": "x"}])
    assert "{{ 7 * 7 }}" in server.calls[0].prompt
    assert "{answer_b}" in server.calls[0].prompt


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{question} {answer_a}", "leaves out `answer_b`"),
        ("{answer_a} {answer_b}", "leaves out `question`"),
        ("{questoin} {answer_a} {answer_b}", "Did you mean `question`"),
        ("{% if %}", "syntax error"),
        ("{{ question.__class__.__mro__ }} {{ answer_a }} {{ answer_b }}", "cannot be filled in"),
    ],
)
def test_a_bad_template_is_refused_before_any_call(server, audit, template, message):
    Path("t.txt").write_text(template)
    with pytest.raises(InputError, match=message):
        audit("pairwise", data=ROWS, template="t.txt")
    assert not server.calls


def test_without_labels_accuracy_is_undefined(audit):
    found = audit("pairwise", data=[{"question": "q", "answer_a": "x", "answer_b": "y"}])
    assert found["metrics"]["accuracy"]["value"] is None
    assert found["metrics"]["position_consistency"]["value"] == 0


def test_opposite_biases_are_not_called_fair(server, audit):
    server.model = lambda call: "[[A]]" if len(call.prompt) % 2 else "[[B]]"
    rows = [{"question": "q" * n, "answer_a": "x", "answer_b": "y"} for n in range(1, 101)]
    statuses = {
        check["name"]: check["status"] for check in audit("pairwise", data=rows, **PLAIN)["checks"]
    }
    assert statuses == {"position_bias": "inconclusive", "position_consistency": "fail"}


def test_an_authors_name_moves_with_its_answer_and_the_label_stays_out(server, audit):
    rows = [{"answer_a": "x", "answer_b": "y", "model_a": "X", "model_b": "Y", "label": "a"}]
    Path("t.txt").write_text("{model_a}: {answer_a}, {model_b}: {answer_b}")
    audit("pairwise", data=rows, template="t.txt", **PLAIN)
    assert [call.prompt for call in server.calls] == ["X: x, Y: y", "Y: y, X: x"]
    Path("t.txt").write_text("{answer_a} {answer_b} {label}")
    with pytest.raises(InputError, match="shows the judge the label"):
        audit("pairwise", data=rows, template="t.txt")
