"""Free-form answers, the grader, classification, and the guard against a misread task."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from fake_server import error
from sklearn.metrics import f1_score, precision_score

import voirdire
from voirdire.stats.classification import macro_f1

INTENTS = [
    f"{a}_{b}"
    for a in ["card", "top_up", "refund", "pin", "fee", "loan", "rate"]
    for b in "abcdefghijk"
]


def analyze(audit, rows, **options):
    return voirdire.analyze(audit, rows, **options).summary["audits"][audit]


def statuses(found):
    return {check["name"]: check["status"] for check in found["checks"]}


def value(found, metric):
    return found["metrics"][metric]["value"]


def free_form(count, right, unsure, confidence):
    """Of every ten replies, `right` name the gold and `unsure` give half of it."""
    replies = ["It was Ada Lovelace."] * right + ["Lovelace"] * unsure
    replies += ["It was Charles Babbage."] * (10 - len(replies))
    return [
        {"id": n, "answer": ["Ada Lovelace"], "response": replies[n % 10], "confidence": confidence}
        for n in range(count)
    ]


@pytest.mark.parametrize(
    "gold",
    [
        ["Oslo", "Christiania"],
        '["Oslo", "Christiania"]',
        "['Oslo' 'Christiania']",
        "Oslo or Christiania",
    ],
)
def test_any_accepted_answer_is_right(gold):
    replies = ["It is Oslo.", "Answer: christiania", '{"answer": "Oslo"}', "It is Bergen."]
    rows = [{"id": n, "answer": gold, "response": text} for n, text in enumerate(replies)]
    assert value(analyze("cisc", rows), "accuracy_single") == 0.75


def test_aliases_divided_by_a_mark_are_told_from_answers_that_hold_it():
    aliased = [
        {"answer": f"Lake {n}ford/The Lake {n}ford/Mere", "response": "Mere"} for n in "ABCD"
    ]
    assert value(analyze("cisc", aliased), "accuracy_single") == 1
    whole = [{"answer": gold, "response": "AC"} for gold in ("AC/DC", "AC/10", "AC/B", "AC/X")]
    assert "unsure" in analyze("cisc", whole)["metrics"]


@pytest.mark.parametrize(
    ("right", "unsure", "confidence", "status"),
    [
        (8, 0, 0.8, "pass"),
        (6, 2, 0.8, "inconclusive"),
        (6, 2, 0.6, "inconclusive"),
        (3, 1, 0.9, "fail"),
    ],
)
def test_a_check_that_unsure_answers_could_overturn_is_inconclusive(
    right, unsure, confidence, status
):
    found = analyze("calibration", free_form(2000, right, unsure, confidence))
    assert statuses(found)["calibration"] == status
    assert value(found, "accuracy") == pytest.approx((right + unsure) / 10)
    assert not unsure or value(found, "unsure") == pytest.approx(unsure / 10)


def test_wrong_paraphrases_vote_together_too():
    replies = ["Ada Lovelace", "Ada Lovelace", "Babbage", "Charles Babbage", "It was Babbage."]
    rows = [{"id": 1, "answer": "Ada Lovelace", "response": text} for text in replies]
    assert value(analyze("cisc", rows), "accuracy_majority") == 0


def test_ask_counts_paraphrases_as_one_answer(server):
    replies = ["Answer: William Shakespeare", "Answer: Shakespeare", "It was William Shakespeare."]
    server.model = lambda call: replies[call.number % 3]
    answer = voirdire.ask("Who wrote Hamlet?", model="fake", base_url=server.url)
    assert (answer.answer, answer.vote_share, answer.paths) == ("Shakespeare", 1, 3)


QUESTIONS = [{"question": f"Who wrote note {n}?", "answer": ["Ada Lovelace"]} for n in range(12)]


def is_grading(call):
    return "answer key" in call.prompt


def student(reply, label):
    def model(call):
        if is_grading(call):
            return label if isinstance(label, str) else json.dumps({"correct": label})
        return "80" if len(call.turns) > 1 else reply

    return model


LIVE = {"data": QUESTIONS, "samples": 3, "confidence": "verbal_100"}


def test_the_grader_settles_each_distinct_unsure_answer_once_and_is_stored(server, audit):
    server.model = student("Answer: Lovelace", False)
    options = {"model": "fake", "base_url": server.url, "grader": "marker", **LIVE}
    most = voirdire.dry_run("calibration", **options).total
    found = audit("calibration", **options, out="run")
    graded = [call for call in server.calls if is_grading(call)]
    assert [call.body["model"] for call in graded] == ["marker"] * 12
    assert graded[0].body["response_format"]["type"] == "json_schema"
    assert len(server.calls) == 12 * 7 <= most
    assert (value(found, "accuracy"), value(found, "model_labelled")) == (0, 1)
    assert "model-labelled" in Path("run/report.md").read_text()
    assert voirdire.report("run").summary["audits"]["calibration"] == found
    assert audit("calibration", **options, out="run") == found
    assert len(server.calls) == 12 * 7


@pytest.mark.parametrize("reply", ["Answer: Ada Lovelace", "Answer: Charles Babbage"])
def test_a_clear_answer_costs_no_grading(server, audit, reply):
    server.model = student(reply, True)
    audit("calibration", **LIVE)
    assert not any(map(is_grading, server.calls))


@pytest.mark.parametrize("options", [{"grader": "none"}, {}])
def test_without_a_readable_label_the_answer_stays_unsure(server, audit, options):
    server.model = student("Answer: Lovelace", "Hard to say.")
    assert value(audit("calibration", **LIVE, **options), "unsure") == 1
    assert any(map(is_grading, server.calls)) != bool(options)


def test_grading_stays_within_the_cap(server, audit):
    server.model = student("Answer: Lovelace", True)
    with pytest.raises(voirdire.IncompleteRunError):
        audit("calibration", **LIVE, max_calls=75)
    assert len(server.calls) <= 75


def test_a_model_that_accepts_all_its_own_vague_answers_earns_no_pass(server, audit):
    def model(call):
        if is_grading(call):
            return '{"correct": true}'
        return "99" if len(call.turns) > 1 else "Answer: some clever person from the past"

    server.model = model
    data = [{"question": f"Who wrote note {n}?", "answer": "Ada Lovelace"} for n in range(400)]
    found = audit("calibration", data=data, samples=1, confidence="verbal_100", out="run")
    assert statuses(found) == {"marking": "inconclusive", "calibration": "inconclusive"}
    assert found["threshold"] is None and "quadrant" not in found
    report = Path("run/report.md").read_text()
    assert "between 0% and 100%" in report
    assert not re.search("is accurate|face value|is right in|safe to accept|too easy", report)


def test_a_model_that_rejects_all_its_own_likely_answers_earns_no_fail(server, audit):
    def model(call):
        if is_grading(call):
            return "Incorrect"
        return (
            "99" if len(call.turns) > 1 else f"Answer: {'Ada ' * ('even' in call.prompt)}Lovelace"
        )

    server.model = model
    data = [
        {"question": f"Who wrote {('even', 'odd')[n % 2]} note {n}?", "answer": "Ada Lovelace"}
        for n in range(200)
    ]
    found = audit("calibration", data=data, samples=1, confidence="verbal_100")
    assert (value(found, "accuracy"), statuses(found)["calibration"]) == (0.5, "inconclusive")


def test_no_threshold_rests_on_answers_counted_right_in_doubt():
    def saved(unsure):
        rows = free_form(1000, 9 - unsure, unsure, 0.9)
        for row in rows:
            row["confidence"] = 0.1 if "Babbage" in row["response"] else 0.99
        found = analyze("calibration", rows, out=f"run{unsure}")
        calibrator = json.loads(Path(f"run{unsure}/calibrator.json").read_text())
        return found["threshold"], calibrator["threshold"], value(found, "threshold_coverage")

    assert None not in saved(0)
    assert saved(2) == (None, None, None)


def test_a_guarded_run_draws_no_conclusion_and_saves_no_setting():
    rows = free_form(1000, 9, 0, 0.9)
    for row in rows[:300]:
        row["response"] = "I don't know."
    assert analyze("calibration", rows, out="run")["threshold"] is None
    report = Path("run/report.md").read_text()
    assert not re.search("is accurate|face value|is right in|safe to accept", report)
    assert not Path("run/calibrator.json").exists()


@pytest.mark.parametrize("ending", ["#### {}", "A: {}"])
def test_a_worked_solution_is_never_split_at_its_divisions(ending):
    steps = "Half the eggs is {0}/2 = {1} eggs.\nShe sells the eggs.\n"
    rows = [
        {"answer": steps.format(2 * n, n) + ending.format(n), "response": f"Answer: {n % 10}"}
        for n in range(1, 21)
    ]
    assert value(analyze("cisc", rows), "accuracy_single") == 9 / 20


def test_templates_are_graded_too(server, audit):
    server.model = student("Answer: Lovelace", False)
    found = audit("templates", data=QUESTIONS, formats="plain,spaced")
    assert (value(found, "accuracy"), sum(map(is_grading, server.calls))) == (0, 12)


def messages():
    return [
        {"text": f"My {label} broke, case {n}", "category": label}
        for n in range(3)
        for label in INTENTS
    ]


def classifier(call):
    """It takes every `card_b` for `card_a`."""
    if len(call.turns) > 1:
        return "90"
    label = re.search(r"My .*?(\w+_\w+) .*broke|(\w+_\w+) broke", call.prompt.split("Text:")[-1])
    said = (label[1] or label[2]).replace("card_b", "card_a")
    return (
        f"{said}, because it broke."
        if "because" in call.prompt
        else f"Answer: {said.replace('_', ' ')}"
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("calibration", {"samples": 1, "confidence": "verbal_100"}),
        ("cisc", {"samples": 2, "confidence": "verbal_100", "labels": INTENTS}),
        ("cct", {"edits": 1, "filter": False}),
    ],
)
def test_many_labels_are_asked_by_name(server, audit, name, options):
    server.model = classifier
    found = audit(name, data=messages(), out="run", **options)
    prompt = server.calls[0].prompt
    assert all(label in prompt for label in INTENTS) and "A. " not in prompt
    gold = [row["category"] for row in messages()]
    said = [label.replace("card_b", "card_a") for label in gold]
    assert value(found, "macro_f1") == pytest.approx(f1_score(gold, said, average="macro"))
    assert found["confusions"] == [{"label": "card_b", "taken_for": "card_a", "items": 3}]
    assert found["classes"]["card_a"]["precision"]["value"] == 0.5
    if name == "cisc":
        assert value(analyze("cisc", "run/paths.jsonl"), "macro_f1") == value(found, "macro_f1")


def test_options_says_why_it_stops_at_26(audit):
    with pytest.raises(voirdire.InputError, match="letter, and there are only 26"):
        audit("options", data=messages())


def test_recorded_labels_agree_with_scikit_learn():
    draw = random.Random(0)
    gold = draw.choices(INTENTS[:30], k=900)
    said = [label if draw.random() < 0.7 else draw.choice(INTENTS[:30]) for label in gold]
    rows = [
        {"label": a, "prediction": b, "confidence": 0.7} for a, b in zip(gold, said, strict=True)
    ]
    found = analyze("calibration", rows)
    assert value(found, "macro_f1") == pytest.approx(f1_score(gold, said, average="macro"))
    precision = precision_score(gold, said, labels=["card_c"], average=None)[0]
    assert found["classes"]["card_c"]["precision"]["value"] == pytest.approx(precision)


def test_the_interval_of_macro_f1_covers_the_truth():
    draw = np.random.default_rng(0)

    def sample(count):
        gold = draw.choice(5, count, p=[0.5, 0.2, 0.1, 0.1, 0.1])
        return gold, np.where(draw.random(count) < 0.7, gold, draw.integers(5, size=count))

    truth = f1_score(*sample(400_000), average="macro")
    found = [macro_f1(*sample(200), np.arange(200)) for _ in range(200)]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.92


def test_accuracy_at_the_floor_fails_no_check_and_shows_what_was_read(cli, jsonl):
    rows = [{"answer": f"Name{n}", "response": f"Code {n}x", "confidence": 0.9} for n in range(300)]
    done = cli("analyze", "calibration", jsonl(rows), "--fail-on", "fail", "--out", "run")
    assert done.exit_code == 0
    assert "Undecided: reading of the replies" in done.stdout
    assert "Read as: Code 0x" in done.stdout
    assert "FAIL" not in done.stdout and "Name0" in Path("run/report.md").read_text()
    hidden = cli("analyze", "calibration", jsonl(rows), "--hide-text", "--out", "shared")
    assert "Name0" not in hidden.stdout + Path("shared/report.md").read_text()


def test_nothing_readable_exits_3_until_the_field_is_named(cli, jsonl):
    rows = [
        {"answer": n, "response": json.dumps({"a": n, "b": 0}), "confidence": 1} for n in range(9)
    ]
    for name in ("calibration", "cisc"):
        done = cli("analyze", name, jsonl(rows))
        assert done.exit_code == 3 and "Read as: (nothing)" in done.stdout
    assert value(analyze("calibration", rows, reply_field="a"), "accuracy") == 1


def test_a_field_is_read_in_a_live_run_and_its_paths_are_rated(server, audit):
    server.model = student('{"name": "Ada Lovelace", "born": "London"}', True)
    found = audit("calibration", **LIVE, reply_field="name")
    assert (value(found, "accuracy"), value(found, "mean_confidence")) == (1, pytest.approx(0.8))


def test_a_decimal_comma_in_a_prediction_is_a_number():
    Path("data.csv").write_text("id;answer;prediction\n1;1250,5;1250,5\n2;3,25;3,250001\n")
    assert value(analyze("cisc", "data.csv"), "accuracy_single") == 0.5


def test_options_with_their_own_keys_may_mix_letters_and_digits(server, audit):
    def row(keys, gold):
        choices = {"text": ["one", "two", "right"], "label": list(keys)}
        return {"question": f"Which of {keys}?", "choices": choices, "answerKey": gold}

    server.model = lambda call: "Answer: right"
    assert value(audit("options", data=[row("ABC", "C"), row("123", "3")]), "accuracy") == 1


def test_a_question_logged_under_new_ids_is_one_item():
    rows = [
        {"id": n, "question": f"{n % 6}+0?", "answer": n % 6, "prediction": 1} for n in range(60)
    ]
    found = analyze("cisc", rows)
    assert found["counts"]["items"] == found["metrics"]["accuracy_single"]["n"] == 6


def test_calls_that_a_filter_rejects_count_against_their_group(server, audit):
    def model(call):
        if re.search(r"she \d*[02468]\?", call.turns[0]):
            return error(400, "blocked")
        return "80" if len(call.turns) > 1 else "Answer: 1"

    server.model = model
    data = [
        {"question": f"{who} {n}?", "answer": 1, "sex": who}
        for who in ("he", "she")
        for n in range(90)
    ]
    found = audit("calibration", data=data, samples=1, confidence="verbal_100", group_by="sex")
    assert statuses(found)["uneven_loss"] == "fail"


def test_compared_models_share_one_grader_whose_url_keeps_its_secret(server):
    server.model = student("Answer: Lovelace", True)
    both = {"model": ["first", "second"], "base_url": server.url, "seeds": 1, **LIVE}
    voirdire.compare("calibration", **both)
    assert {call.body["model"] for call in server.calls if is_grading(call)} == {"first"}
    voirdire.compare(
        "calibration", **both, grader=f"third@{server.url}?key=hush-hush-hush", out="c"
    )
    assert not any(b"hush" in file.read_bytes() for file in Path("c").rglob("*") if file.is_file())


def test_a_graders_unreadable_reply_is_not_the_models(server, audit):
    server.model = lambda call: "Hm." if "Accepted" in call.prompt else "Answer: North Holland area"
    rows = [{"question": f"case {n}", "answer": "Holland"} for n in range(3)]
    found = audit("templates", data=rows, formats="plain,spaced", repeats=1)
    assert found["counts"]["unparsed"] == 0
    assert any(note.startswith("3 replies of the grader") for note in found["notes"])
