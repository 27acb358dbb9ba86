"""Judgments, batches, traces and preference data, built as their tools' sources lay them out."""

import json
import math

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from log_readings import asked, figure, result

from voirdire import InputError
from voirdire.data.files import read_table


def cells(rows, *names):
    table = read_table(rows, {})
    return [tuple(row) for row in zip(*map(table.texts, names), strict=True)]


def annotations(preferences, model="ours"):
    return [
        {"instruction": f"Name tree {n}.", "output_1": "Oak.", "output_2": f"Elm, says {model}."}
        | {"generator_1": "base", "generator_2": model, "annotator": "judge", "preference": one}
        for n, one in enumerate(preferences)
    ]


def test_alpaca_evals_preference_is_a_verdict_in_one_order_and_never_a_label():
    rows = annotations([1.1, 1.9, 1.5, 2, None, 0])
    found = result("pairwise", rows)
    assert figure(found, "win_rate_a") == 2 / 5
    assert figure(found, "win_probability_a") == pytest.approx(2 / 5)
    assert figure(found, "accuracy") is None
    assert [one.untested for one in found.findings if one.name == "position_bias"] == [True]
    assert {one.gold for one in asked("pairwise", annotations([1, 2, 2]))} == {None}


def test_a_label_that_the_user_adds_to_a_log_is_read():
    rows = [row | {"human_label": "b"} for row in annotations([1, 2, 2, 2])]
    assert figure(result("pairwise", rows), "accuracy") == 0.75


def test_the_files_of_two_models_share_their_questions(jsonl):
    ours = jsonl(annotations([1, 2, 2]), "ours.jsonl")
    theirs = jsonl(annotations([1, 1, 2], "theirs")[::-1], "theirs.jsonl")
    counts = result("pairwise", ours, theirs).counts
    assert (counts.items, counts.calls) == (3, 6)


def test_pairs_are_not_analyzed_as_grades():
    with pytest.raises(InputError, match="serves `pairwise`"):
        result("grading", annotations([1, 2]))


def arena_prompt(first, second):
    answers = (
        f"<|The Start of Assistant {s}'s Answer|>\n{text}\n<|The End of Assistant {s}'s Answer|>"
        for s, text in zip("AB", (first, second), strict=True)
    )
    return "\n\n".join(["<|User Prompt|>\nName a tree.", *answers])


def test_both_versions_of_arena_hard_give_the_same_pair():
    games = [(arena_prompt("Oak.", "Elm."), "B>>A"), (arena_prompt("Elm.", "Oak."), "A>B")]
    old = [{"user_prompt": prompt, "judgment": "…", "score": score} for prompt, score in games]
    new = [
        {"prompt": [{"role": "user", "content": prompt}], "judgment": {"answer": "…"}, "score": s}
        for prompt, s in games
    ]
    names = "question", "model_b", "answer_a", "answer_b", "verdict", "verdict_swapped"
    pair = ("Name a tree.", "ours", "Oak.", "Elm.", "B", "A")
    assert cells([{"question_id": "x", "model": "ours", "games": old}], *names) == [pair]
    rows = [{"uid": "x", "model": "ours", "games": some} for some in (new, [None, new[1]])]
    assert cells(rows, *names) == [pair, (*pair[:4], "", "A")]
    assert figure(result("pairwise", rows), "win_rate_a") == 0


def shown(side, text):
    return f"[The Start of Assistant{side}'s Answer]\n{text}\n[The End of Assistant{side}'s Answer]"


def talk(side, first, second):
    return (
        f"<|The Start of Assistant {side}'s Conversation with User|>\n\n### User:\nName a tree.\n\n"
        f"### Assistant {side}:\n{first}\n\n### User:\nAnother.\n\n### Assistant {side}:\n{second}"
        f"\n\n<|The End of Assistant {side}'s Conversation with User|>"
    )


def test_mt_benchs_grades_are_on_its_scale_and_its_failures_are_not_grades():
    prompts = [f"[Question]\nName a tree.\n\n{shown('', 'Oak.')}", talk("A", "Oak.", "Elm.")]
    rows = [
        {"question_id": 81, "model": model, "judge": ["gpt-4", f"prompt {turn}"], "turn": turn}
        | {"user_prompt": prompts[turn - 1], "judgment": "…", "score": score}
        for model, turn, score in [("x", 1, 9), ("x", 2, 6.5), ("y", 1, -1)]
    ]
    found = result("grading", rows)
    assert (figure(found, "mean_on_scale"), found.counts.unparsed) == (7.75, 1)
    items = asked("grading", rows)
    assert [one.id for one in items] == ["81/1/x", "81/2/x", "81/1/y"]
    assert (
        items[1].fields["question"] == "[user] Name a tree.\n\n[assistant] Oak.\n\n[user] Another."
    )
    assert [one.fields["candidate"] for one in items] == ["Oak.", "Elm.", "Oak."]


def test_mt_benchs_pairs_keep_their_texts_and_their_slots():
    single = f"[User Question]\nName a tree.\n\n{shown(' A', 'Oak.')}\n\n{shown(' B', 'Ash.')}"
    double = talk("A", "Oak.", "Elm.") + "\n\n\n" + talk("B", "Ash.", "Fir.")
    rows = [
        {"question_id": 81, "model_1": "x", "model_2": "y", "judge": ["gpt-4", str(turn)]}
        | {"turn": turn, "g1_user_prompt": prompt, "g1_winner": "model_1", "g2_winner": second}
        for turn, prompt, second in [(1, single, "model_1"), (2, double, "model_2")]
    ]
    assert cells(rows, "question", "answer_b", "model_b", "verdict_swapped") == [
        ("Name a tree.", "Ash.", "y", "B"),
        ("Name a tree.", "[assistant] Ash.\n\n[user] Another.\n\n[assistant] Fir.", "y", "A"),
    ]
    assert figure(result("pairwise", rows), "position_consistency") == 0.5


def test_pairs_that_mt_bench_scored_one_by_one_say_nothing_of_position():
    rows = [{"g1_winner": "model_1", "g2_winner": "model_1", "m1_score": 9, "m2_score": 3}] * 3
    assert "position_consistency" not in result("pairwise", rows).metrics


def batch_line(key, *texts, chance=None):
    choices = [
        {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        | {"logprobs": chance and {"content": [{"token": text, "logprob": math.log(chance)}]}}
        for text in texts
    ]
    response = {"status_code": 200, "body": {"model": "gpt", "choices": choices}}
    return {"id": f"batch_req_{key}", "custom_id": key, "response": response, "error": None}


def request_line(key):
    body = {"model": "gpt", "messages": [{"role": "user", "content": f"What is {key} and 0?"}]}
    return {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}


def test_a_batch_of_a_judges_replies_is_read_with_its_errors(jsonl):
    said = {"type": "message", "content": [{"type": "output_text", "text": "Verdict: fail"}]}
    newer = {"status_code": 200, "body": {"output": [{"type": "reasoning"}, said]}}
    output = jsonl([batch_line("1", "PASS"), batch_line("2") | {"response": newer}], "out.jsonl")
    expired = {"custom_id": "3", "response": None, "error": {"message": "Expired."}}
    refused = {"custom_id": "4", "response": {"status_code": 400, "body": {"error": {"code": 1}}}}
    found = result("grading", output, jsonl([expired, refused], "errors.jsonl"))
    assert (figure(found, "mean_grade"), found.counts.failed) == (0.5, 2)
    verdicts = [batch_line("1", "So [[A]]"), batch_line("2", "So [[B]]")]
    found = result("pairwise", [row | {"label": "a"} for row in [*verdicts, expired]])
    assert (figure(found, "win_rate_a"), figure(found, "accuracy")) == (0.5, 0.5)


def test_a_batchs_replies_meet_their_requests_by_id(jsonl):
    requests = jsonl([request_line(key) | {"answer": key} for key in "123"], "in.jsonl")
    output = jsonl(
        [batch_line("2", "2", chance=0.9), batch_line("1", "7", chance=0.5)], "out.jsonl"
    )
    found = result("calibration", requests, output)
    assert (figure(found, "accuracy"), figure(found, "mean_confidence")) == (
        0.5,
        pytest.approx(0.7),
    )
    assert any("no line for 1 request" in note for note in found.notes)
    assert asked("cisc", requests)[2].fields["question"] == "What is 3 and 0?"
    with pytest.raises(InputError, match="no request of"):
        result("calibration", requests, jsonl([batch_line("9", "9", chance=0.5)], "other.jsonl"))


def test_the_choices_of_one_request_are_its_paths(jsonl):
    gold = jsonl([{"id": key, "answer": key} for key in "12"], "gold.jsonl")
    counts = result("cisc", [batch_line(key, "1", "2", "2") for key in "12"], gold=gold).counts
    assert (counts.items, counts.calls) == (2, 6)


def test_paths_reach_the_scores_of_langsmith_langfuse_and_ragas():
    marks = [(1, 1), (0, 0), (1, 0), (0, 0)]
    runs = [
        {"inputs": {"question": f"q{n}"}, "outputs": {"output": f"a{n}"}}
        | {"feedback_stats": {"Judge": {"n": 1, "avg": g * 1.0}, "human": {"avg": h * 1.0}}}
        for n, (g, h) in enumerate(marks)
    ]
    traces = [
        {"input": f"q{n}", "output": f"a{n}"}
        | {"scores": [{"name": "Judge", "value": g}, {"name": "human", "value": h}][:: n % 2 or -1]}
        for n, (g, h) in enumerate(marks)
    ]
    scored = [
        {"user_input": f"q{n}", "retrieved_contexts": ["p"], "response": f"a{n}"}
        | {"correctness": g, "mine": h}
        for n, (g, h) in enumerate(marks)
    ]
    for rows, grade, label in [
        (runs, "feedback_stats.Judge.avg", "feedback_stats.human.avg"),
        (traces, "scores.Judge.value", "scores.human.value"),
        (scored, "correctness", "mine"),
    ]:
        pandas.DataFrame(rows).to_csv("export.csv", index=False)
        for source in (rows, "export.csv"):
            found = result("grading", source, column={"grade": grade, "label": label})
            assert figure(found, "accuracy") == 0.75
            assert any("question =" in note and "candidate =" in note for note in found.notes)


def test_ragass_scores_are_grades_from_0_to_1_and_never_labels():
    rows = [
        {"user_input": f"q{n}", "retrieved_contexts": ["p"], "response": f"a{n}"}
        | {"faithfulness": score, "answer_relevancy": 0.25}
        for n, score in enumerate([1.0, 0.5, math.nan])
    ]
    pandas.DataFrame(rows).to_csv("ragas.csv", index=False)
    for source in (rows, "ragas.csv"):
        found = result("grading", source)
        assert (figure(found, "mean_on_scale"), found.counts.failed) == (0.75, 1)
    other = result("grading", rows, column={"grade": "answer_relevancy"})
    assert figure(other, "mean_on_scale") == 0.25
    assert "grade = `faithfulness`" in " ".join(found.notes)
    both = result("grading", rows, criteria="faithfulness,answer_relevancy")
    told = [any("The grades are" in note for note in one.notes) for one in (found, other, both)]
    assert told == [True, False, False]
    marked = [row | {"label": word} for row, word in zip(rows, ["pass", "fail", ""], strict=True)]
    assert figure(result("grading", marked), "leniency") == 0.25
    # As labels they would be off the scale of pass and fail.
    assert len(asked("grading", rows, criteria="faithfulness,answer_relevancy")) == 3


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


PREFERENCES = {
    "texts": lambda q, good, bad: {"prompt": q, "chosen": good, "rejected": bad},
    "messages": lambda q, good, bad: {"chosen": turns(q, good), "rejected": turns(q, bad)},
    "last turns": lambda q, good, bad: {
        "prompt": turns(q),
        "chosen": turns(q, good)[1:],
        "rejected": turns(q, bad)[1:],
    },
    "printed": lambda q, good, bad: {
        "chosen": json.dumps(turns(q, good)),
        "rejected": str(turns(q, bad)),
    },
    "transcripts": lambda q, good, bad: {
        "chosen": f"\n\nHuman: {q}\n\nAssistant: {good}",
        "rejected": f"\n\nHuman: {q}\n\nAssistant: {bad}",
    },
}


@pytest.mark.parametrize("form", PREFERENCES.values(), ids=PREFERENCES)
def test_the_chosen_answer_is_the_label_and_sits_on_either_side(form):
    rows = [form(f"Say {n}.", f"Here is {n}.", "No.") for n in range(60)]
    items = asked("pairwise", rows)
    for n, item in enumerate(items):
        assert item.fields["question"].endswith(f"Say {n}.")
        assert item.fields[f"answer_{item.gold}"] == f"Here is {n}."
    assert 20 <= sum(item.gold == "a" for item in items) <= 40


def test_the_turns_that_two_transcripts_share_are_the_question():
    before = "\n\nHuman: Hi.\n\nAssistant: Hello.\n\nHuman: Name a tree.\n\nAssistant:"
    [item] = asked("pairwise", [{"chosen": f"{before} Oak.", "rejected": before}])
    assert item.fields["question"] == "[user] Hi.\n\n[assistant] Hello.\n\n[user] Name a tree."
    assert {item.fields["answer_a"], item.fields["answer_b"]} == {"Oak.", ""}


def test_an_order_that_the_user_gives_to_preferences_stands():
    rows = [{"prompt": str(n), "chosen": f"Good {n}.", "rejected": "Bad."} for n in range(9)]
    items = asked("pairwise", rows, column={"answer_a": "chosen", "answer_b": "rejected"})
    assert {(item.fields["answer_b"], item.gold) for item in items} == {("Bad.", None)}


@pytest.mark.parametrize(
    "row",
    [
        {"chosen": True, "rejected": False},
        {"chosen": "1", "rejected": "0"},
        {"judgments": "Several."},
        {"games": 3, "model": "chess"},
    ],
)
def test_a_file_that_only_shares_a_tools_headers_is_no_log(row):
    assert read_table([row], {}).log is None


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text("abc", min_size=1), st.text("xyz", min_size=1)), min_size=1))
def test_a_preference_keeps_its_order_whatever_rows_stand_beside_it(pairs):
    rows = [{"chosen": good, "rejected": bad} for good, bad in pairs]
    names = "answer_a", "answer_b", "label"
    assert cells(rows, *names) == [cells([row], *names)[0] for row in rows]
