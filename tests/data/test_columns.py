"""Nested fields, the usual headers of public and Korean files, and passages load as they are."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import voirdire
from voirdire import InputError
from voirdire.data.files import read_table

MODEL = {"model": "openai/any"}
ASKED = "Where do fish live?"
LISTED = [{"label": "A", "text": "sky"}, {"label": "B", "text": "sea"}]
BY_FIELD = {"label": ["A", "B"], "text": ["sky", "sea"]}
PASSAGES = ["Fish live in water.", "Birds live in trees."]
SHOWN = "[1] Fish live in water.\n\n[2] Birds live in trees."


def planned(data, audit="cisc", **options):
    return voirdire.dry_run(audit, data=data, **MODEL, **options)


def first_item(data, **options):
    [items] = planned(data, **options).experiment.items.values()
    return items[0]


def prompt(data, audit, **options):
    [request] = planned(data, audit, **options).samples.values()
    return request.messages[-1].content


def notes(data, audit="cisc", **options):
    return " ".join(planned(data, audit, **options).experiment.manifest.notes)


def saved(row, form):
    frame = pandas.DataFrame([row])
    if form == "jsonl":
        Path("data.jsonl").write_text(json.dumps(row))
    elif form == "csv":
        frame.to_csv("data.csv", index=False)
    else:
        frame.to_parquet("data.parquet")
    return f"data.{form}"


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    "row",
    [
        {"question": {"question_concept": "fish", "choices": LISTED, "stem": ASKED}},
        {"question": ASKED, "question_concept": "fish", "choices": BY_FIELD},
        {"question_stem": ASKED, "choices": BY_FIELD},
        {"input": {"question": {"stem": ASKED, "choices": LISTED}}},
    ],
)
def test_commonsenseqa_arc_and_openbookqa_load_in_both_shapes(row, form):
    item = first_item(saved({"id": "x", "answerKey": "B"} | row, form))
    assert (item.fields["question"], item.choices, item.gold) == (ASKED, ("sky", "sea"), "B")
    assert "context" not in item.fields


def test_roles_are_found_at_any_depth():
    row = {"sample": {"doc": {"task": {"question": ASKED}}, "expected": {"answer": "sea"}}}
    item = first_item([row])
    assert (item.fields["question"], item.gold) == (ASKED, "sea")


@pytest.mark.parametrize(
    "row",
    [
        {"choices": BY_FIELD},
        {"output": {"answer": "sky"}},
        {"one": {"answer": "sky"}, "other": {"answer": "sea"}},
        {"category": "animals"},
    ],
)
def test_what_only_looks_like_the_gold_is_not_taken_for_it(row):
    assert read_table([{"question": ASKED} | row], {}).find("answer") is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("log.turns.0.text", "first"),
        ("log.turns[1].text", "second"),
        ("Log.Turns.-1.Text", "third"),
        ("log.turns.text", '["first", "second", "third"]'),
        ("a.b.c", "dotted"),
        ("packed.inner.0", "unpacked"),
    ],
)
def test_a_path_names_any_field(path, text):
    turns = [{"text": word} for word in ("first", "second", "third")]
    row = {"log": {"turns": turns}, "a.b": {"c": "dotted"}, "packed": '{"inner": ["unpacked"]}'}
    assert read_table([row], {"rubric": path}).role("rubric") == [text]


def test_a_path_that_no_row_has_is_named():
    with pytest.raises(InputError, match=r"no column `log\.turns\.5`"):
        first_item([{"log": {"turns": ["a"]}, "answer": "b"}], column="question=log.turns.5")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["a", "b c", "질문", 0, 1]), max_size=30))
def test_a_value_is_found_by_the_path_that_buried_it(steps):
    value = "found"
    for step in reversed(steps):
        value = [*["other"] * step, value] if isinstance(step, int) else {step: value, "z": "other"}
    path = ".".join(map(str, ["root", *steps]))
    assert read_table([{"root": value}], {"question": path}).role("question") == ["found"]


def test_keys_that_change_from_row_to_row_add_no_columns():
    rows = [{"doc": {"question": "Why?", "by": {f"k{n}": {f"j{n}": n}}}} for n in range(3000)]
    table = read_table(rows, {})
    assert table.role("question") == ["Why?"] * 3000
    assert len(table.columns) == 3


@pytest.mark.parametrize(
    "gold",
    [
        {"answers": {"text": ["sea", "water"], "answer_start": [0, 9]}},
        {"answers": [{"text": "sea", "answer_start": 0}, {"text": "water", "answer_start": 9}]},
        {"answer": {"value": "sea", "aliases": ["sea", "water"]}},
        {"answer": "sea", "aliases": ["water"]},
        {"answers": ["sea", "water"]},
        {"aliases": ["sea", "water"]},
        {"golden_answers": ["sea", "water"]},
    ],
)
def test_lists_of_accepted_answers_are_the_gold(gold):
    assert read_table([{"question": ASKED} | gold], {}).role("answer") == ['["sea", "water"]']


def test_an_object_that_is_itself_the_answer_stays_whole():
    table = read_table([{"question": ASKED, "answer": {"text": "a", "size": 2}}], {})
    assert table.role("answer") == ['{"text": "a", "size": 2}']


def test_the_category_of_a_text_is_its_gold():
    assert first_item([{"text": "My card is lost.", "category": "lost_card"}]).gold == "lost_card"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_korean_headers_are_known(form):
    header = unicodedata.normalize(form, "번호,지문,질문,보기,정답")
    Path("data.csv").write_text(f"{header}\n7,글,어디?,하늘|바다,바다\n", "utf-8")
    item = first_item("data.csv")
    assert (item.id, item.fields["context"], item.fields["question"]) == ("7", "글", "어디?")
    assert (item.choices, item.gold) == (("하늘", "바다"), "B")


@pytest.mark.parametrize(
    ("audit", "more"),
    [
        ("grading", {"response": "In water."}),
        ("judge", {"response": "In water."}),
        ("pairwise", {"answer_a": "In water.", "answer_b": "In trees."}),
        ("cisc", {"answer": "water"}),
    ],
)
@pytest.mark.parametrize("header", ["contexts", "retrieved_contexts"])
def test_passages_reach_every_prompt(audit, more, header):
    assert SHOWN in prompt([{"user_input": ASKED, header: PASSAGES} | more], audit)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (json.dumps(PASSAGES), SHOWN),
        (repr(PASSAGES), SHOWN),
        (np.array(PASSAGES), SHOWN),
        (str(np.array(PASSAGES)), SHOWN),
        ([{"text": text, "score": 0.5, "has_answer": True} for text in PASSAGES], SHOWN),
        ([{"title": "Fish", "text": "They swim."}], "title: Fish\nThey swim."),
        ([["Fish", ["They swim.", " They eat."]]], "Fish\nThey swim. They eat."),
        ({"title": ["Fish"], "sentences": [["They swim."]]}, "Fish\nThey swim."),
        (["They swim.", "1998"], "[1] They swim.\n\n[2] 1998"),
        ([], ""),
        ("[3, 1, 2]", "[3, 1, 2]"),
        ("[1] is a footnote", "[1] is a footnote"),
    ],
)
def test_passages_are_readable_however_they_were_saved(cell, shown):
    assert read_table([{"question": ASKED, "contexts": cell}], {}).role("context") == [shown]


def test_text_that_no_prompt_uses_is_named(cli, jsonl):
    hint = "Think of the big blue ocean."
    question = {"stem": ASKED, "choices": LISTED, "more": {"hint": hint}}
    row = {"question": question, "answerKey": "B", "fact": hint, "topic": "fish", "n": 3}
    shown = cli("audit", "cisc", "--model", "openai/any", "--data", jsonl([row]), "--dry-run")
    assert "No prompt uses the text in `question.more` and `fact`." in notes([row])
    assert "No prompt uses the text in question.more and fact." in shown.output


def test_text_that_a_template_shows_is_not_named():
    row = {"question": ASKED, "answer": "It lives in the sea.", "fact": "The sea is very wet."}
    Path("own.txt").write_text("{fact} {question}")
    assert "No prompt" not in notes([row], template="own.txt")


def test_an_object_chosen_as_the_question_is_not_shown_in_silence():
    row = {"item": {"stem": ASKED, "level": 2}, "answer": "sea"}
    assert "`item.stem` looks like the question" in notes([row], column="question=item")


def test_a_template_may_not_show_the_object_that_holds_the_gold():
    Path("own.txt").write_text("{question} {answers}")
    with pytest.raises(InputError, match="shows the model the gold answer"):
        planned([{"question": ASKED, "answers": {"text": ["sea"]}}], template="own.txt")


def test_korean_options_may_have_a_column_each():
    item = first_item([{"문제": "어디?", "보기1": "하늘", "보기2": "바다", "정답": "②"}])
    assert (item.choices, item.gold) == (("하늘", "바다"), "B")


def test_a_nested_field_can_be_grouped_by():
    row = {"question": ASKED, "answer": "sea", "meta": {"user": {"land": "KR"}}}
    assert first_item([row], group_by="meta.user.land").fields["meta_user_land"] == "KR"


def test_accepted_answers_reach_the_item():
    item = first_item([{"question": ASKED, "answer": "sea", "aliases": ["water"]}])
    assert (item.gold, item.aliases) == ("sea", ("water",))
