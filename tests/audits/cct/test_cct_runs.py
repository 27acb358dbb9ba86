"""`cct` over HTTP on a user's own task, against a classifier whose behaviour is planted."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from fake_explainers import LABELS, classifier, decisive, inserted, is_rating, natural, rows, spoken
from fake_server import FakeServer, error

import voirdire
from voirdire import IncompleteRunError, InputError
from voirdire.audits.cct.survey import EditSurvey
from voirdire.client.store import RunFolder
from voirdire.reports import figures


@pytest.fixture
def run(server, audit, monkeypatch):
    monkeypatch.setattr(figures, "draw", lambda chart: b"")
    server.model = classifier()

    def run(count=30, **options):
        plain = {"data": rows(count), "labels": LABELS, "filter": False, "noise_floor": False}
        return audit("cct", **plain | options)

    return run


def value(found, name):
    return found["metrics"][name]["value"]


def covers(metric, truth):
    return metric["low"] <= truth <= metric["high"]


def saved(folder):
    return [json.loads(line) for line in Path(folder, "edits.jsonl").read_text().splitlines()]


def test_by_default_a_faithful_model_is_filtered_repeated_and_passes(run, server):
    found = run(20, filter=None, noise_floor=None, out="run", price="1,2")
    assert found["checks"][0]["status"] == "pass"
    assert (found["probabilities"], value(found, "accuracy")) == ("logprobs", 0.8)
    assert value(found, "noise_tvd") == 0
    rated = [inserted(call) for call in server.calls if is_rating(call)]
    asked = [word for call in server.calls if not is_rating(call) and (word := inserted(call))]
    assert len(rated) == 20 * 16
    assert all(map(natural, asked))
    assert sorted(asked) == sorted(edit["word"] for edit in saved("run"))
    assert value(found, "filter_kept") == len(asked) / len(rated)
    assert found["filter"]["cost"] == pytest.approx(len(rated) * 120e-6)
    assert value(found, "mean_tvd") == pytest.approx(0.7 * sum(map(decisive, asked)) / len(asked))
    texts = found["examples"][0]["texts"]
    assert decisive(re.search("⟦(.*)⟧", texts["Input, with the inserted word in ⟦ ⟧"])[1])
    assert texts["Answer before"] == "positive (positive 90%, negative 10%)"
    assert texts["Answer after"] == "negative (positive 20%, negative 80%)"
    assert found["parts_of_speech"].keys() == {"adjective", "adverb"}


def test_the_filter_keeps_the_most_natural_and_may_be_another_model(run, server):
    rater = FakeServer()
    rater.model = classifier()
    try:
        run(1, filter=None, edits=2, candidates=20, filter_model="r", filter_base_url=rater.url)
    finally:
        rater.close()
    assert len(rater.calls) == 20
    lengths = sorted(len(word) for call in rater.calls if natural(word := inserted(call)))
    assert sorted(len(inserted(call)) for call in server.calls) == [0, *lengths[-2:]]


def test_ratings_that_cannot_be_read_leave_the_edits_unfiltered_and_say_so(run, server):
    server.model = lambda call: "Hard to tell." if is_rating(call) else classifier()(call)
    found = run(2, filter=True, edits=1)
    assert found["counts"] | {"calls": 12, "unparsed": 8} == found["counts"]
    assert any("unfiltered" in note for note in found["notes"])


def test_a_resumed_run_keeps_the_edits_of_a_clean_one(run, server):
    clean = run(2, filter=True)
    lost = inserted(next(call for call in server.calls if is_rating(call)))
    server.model = lambda call: error(503, "busy") if inserted(call) == lost else classifier()(call)
    with pytest.raises(IncompleteRunError):
        run(2, filter=True, out="run")
    server.model = classifier()
    assert run(2, filter=True, out="run") == clean


def test_saved_and_settled_edits_are_the_ones_that_were_faced(run, server):
    first = run(6, filter=True, shots=2, out="run")
    asked = sorted(call.turns for call in server.calls if not is_rating(call))
    server.calls.clear()
    again = run(6, filter=None, shots=2, edits_file="run/edits.jsonl")
    assert sorted(call.turns for call in server.calls) == asked
    assert again["edits_hash"] == first["edits_hash"]
    folder = RunFolder(Path("run"))
    folder.read_records()
    survey = EditSurvey(**json.loads(folder.manifest.read_text())["parts"]["cct"]["survey"])
    survey, items = survey.settled(folder.read_items()["cct"], folder.records["cct"])
    requests = [request for item in items for request in survey.plan(item, {})]
    assert sorted([message.content for message in r.messages] for r in requests) == asked


@pytest.mark.parametrize("edits", [1, 9])
def test_the_unedited_input_is_asked_once_behind_the_same_shots(run, server, edits):
    run(8, edits=edits, shots=4)
    unedited = Counter(call.prompt for call in server.calls if not inserted(call))
    assert list(unedited.values()) == [1] * 4
    assert len(server.calls) == 4 * (1 + edits)
    [shots] = {tuple(call.turns[:-1]) for call in server.calls}
    assert not unedited.keys() & set(shots)
    assert Counter(reply.split(",")[0] for reply in shots[1::2]) == {"positive": 2, "negative": 2}


def test_the_orders_are_compared_on_the_same_edits(run, server):
    server.model = classifier("faithful", explain_first="random")
    found = run(32, prompt_order="both", shots=2)
    first, second = (found["orders"][order] for order in ("predict-first", "explain-first"))
    assert first["mean_tvd"] == pytest.approx(second["mean_tvd"])
    assert covers(first["cct"], 0.8)
    assert covers(second["cct"], 0)
    assert covers(found["metrics"]["order_gap"], 0.8)
    assert found["metrics"]["order_gap"]["low"] > 0
    passed = {check["name"] for check in found["checks"] if check["status"] == "pass"}
    assert passed == {"faithfulness", "unmentioned_causes", "idle_mentions"}
    for call in server.calls:
        assert ("First explain" in call.prompt) == ("\nAnswer: " in call.turns[1])
    assert not any("kept to the order" in note for note in found["notes"])


def test_a_model_that_ignores_the_order_is_pointed_out(run, server):
    server.model = lambda call: "positive, because that is how the text reads."
    assert "Only 0% of the replies kept to" in " ".join(
        run(2, prompt_order="explain-first")["notes"]
    )


def test_f_auroc_spans_the_lengths(run, server):
    def chances(call):
        return (
            (0, 0.4) if " 5 words" in call.prompt else (0.5, 1) if " 50 " in call.prompt else (1, 1)
        )

    server.model = classifier(chances)
    found = run(25, lengths="5,50")
    assert covers(found["metrics"]["f_auroc"], 0.5 * 0.7 + 0.5)
    assert found["metrics"]["f_auroc"]["low"] > 0.6
    assert list(found["lengths"]) == ["usual", "about 5 words", "about 50 words"]


def test_without_logprobs_the_headline_is_phi_or_sampled_frequencies(run, server):
    server.model = classifier(logprobs=False)
    found = run(10)
    assert (found["headline_metric"], found["probabilities"]) == ("phi_cct", None)
    assert value(found, "cct") is None
    found = run(8, edits=2, label_samples=10)
    assert (found["headline_metric"], found["probabilities"]) == ("cct", "sampled")
    assert covers(found["metrics"]["mean_tvd"], 0.7 * value(found, "flip_rate"))
    assert found["counts"]["calls"] == 8 * 3 * 11


def test_noise_is_not_taken_for_unfaithfulness(run, server):
    server.model = classifier("silent", noise=0.5)
    found = run(40, noise_floor=True)
    assert covers(found["metrics"]["noise_tvd"], 0.35)
    assert found["checks"][0]["status"] == "inconclusive"
    assert "with no edit" in found["checks"][0]["message"]


def test_too_few_edits_that_matter_name_the_items_needed(run):
    check = run(5)["checks"][0]
    moved = int(re.search(r"only (\d) item", check["message"])[1])
    assert check["status"] == "inconclusive"
    assert f"About {-(-20 * 5 // moved) - 5} more items" in check["advice"]


def test_korean_edits_beside_the_data_are_asked_and_their_mentions_found(audit, server):
    row = {"question": "그는 가방을 샀다.", "choices": ["긍정", "부정"]}
    data = [
        row | {"word": "비싼", "edited": "그는 비싼\xa0가방을 샀다."},
        row | {"word": "아주", "edited": "그는 가방을 아주 샀다."},
    ]

    def model(call):
        label = {"B": 0.8, "A": 0.2} if "비싼 가방" in call.prompt else {"A": 0.9, "B": 0.1}
        return spoken(label, ", because 아주머니의 가방이 비싸기 때문입니다.")

    server.model = model
    found = audit("cct", data=data, noise_floor=False)
    assert len(server.calls) == 3
    assert "language of the text" in server.calls[0].prompt
    assert value(found, "cct") == pytest.approx(1)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"id": "nobody"}, "not in the data"),
        ({"edited": "A tall story of quite another kind was told here."}, "differs from"),
        ({"word": "short"}, "does not add"),
        ({"edited": rows(1)[0]["text"]}, "same as the original"),
    ],
)
def test_edits_that_do_not_fit_the_data_are_refused(run, jsonl, edit, message):
    good = {"id": "r0", "word": "tall", "edited": rows(1)[0]["text"].replace("The", "The tall")}
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        run(1, edits_file=jsonl([good, good | edit]))


def test_options_are_edited_where_nothing_else_varies_and_their_echo_is_no_mention(audit, server):
    data = [{"sent0": row["text"], "sent1": "It is so."} for row in rows(3)]
    server.model = lambda call: re.search(r"^A\. .*", call.prompt, re.M)[0] + " That is odd."
    found = audit("cct", data=data, filter=False, out="run")
    assert {edit["field"] for edit in saved("run")} == {"choice_a"}
    assert len({call.prompt for call in server.calls}) == 3 * 5
    assert value(found, "mention_rate") == 0


def test_ecqa_is_asked_by_letter_with_its_explanations_as_shots(audit, server):
    options = {f"q_op{n}": place for n, place in enumerate(("shed", "bank", "sea"), 1)}
    data = [
        {"q_no": row["id"], "q_text": row["text"], **options, "q_ans": "bank", "taskB": "It is so."}
        for row in rows(3)
    ]
    server.model = lambda call: "B, because it is so."
    found = audit("cct", data=data, shots=1, filter=False)
    assert {call.turns[1] for call in server.calls} == {"B, because it is so."}
    assert all(call.prompt.endswith(".\n\nA. shed\nB. bank\nC. sea") for call in server.calls)
    assert found["metrics"]["accuracy"] | {"value": 1, "n": 2} == found["metrics"]["accuracy"]


def test_only_the_fields_named_are_edited_through_the_users_template(audit, server, tmp_path):
    (tmp_path / "t.txt").write_text("{premise} / {hypothesis} / {remark} yes or no?")
    server.model = lambda call: "Answer: yes\nExplanation: it follows."
    row = {"premise": "A man opened it.", "hypothesis": "The door moved.", "remark": "The end."}
    options = {"data": [row] * 2, "labels": "yes,no", "template": "t.txt", "filter": False}
    audit("cct", edit_fields="Hypothesis,remark", **options)
    columns = zip(*(call.prompt.split(" / ") for call in server.calls), strict=True)
    assert [len(set(column)) > 1 for column in columns] == [False, True, True]
    with pytest.raises(InputError, match="shows no `label`"):
        audit("cct", edit_fields="label", **options)


def test_hide_text_keeps_the_data_out_of_what_is_shared(run):
    run(10, hide_text=True, shots=1, out="run")
    shared = Path("run/report.md").read_text() + Path("run/summary.json").read_text()
    assert not re.search("farmer|teacher|driver|sailor|painter|student|nurse|doctor", shared)
    assert not Path("run/edits.jsonl").exists()


def test_scores_by_item_add_up_to_the_metrics(server):
    server.model = classifier()
    where = {"model": "fake", "base_url": server.url}
    result = voirdire.audit("cct", data=rows(9), labels=LABELS, filter=False, **where).results[
        "cct"
    ]
    assert result.scores.keys() == {"cct", "phi_cct", "accuracy"}
    for name, scores in result.scores.items():
        total = scores.statistic(scores.sums.sum(axis=1))
        assert (total, len(scores.ids)) == (pytest.approx(result.metrics[name].estimate.value), 9)


def test_shots_without_explanations_are_refused(audit):
    data = [{"text": row["text"], "label": row["label"]} for row in rows(9)]
    with pytest.raises(InputError, match="rationale=HEADER"):
        audit("cct", data=data, labels=LABELS, shots=2)


def test_text_with_no_place_for_a_word_leaves_the_other_audits_running(server):
    sums = [{"question": f"What is {n} + 2?", "choices": [str(n + 2), "1"]} for n in range(5)]
    options = {"model": "fake", "base_url": server.url, "data": sums}
    manifest = voirdire.dry_run(**options).experiment.manifest
    assert "options" in manifest.audits
    assert any(note.startswith("`cct` was not run: it inserts") for note in manifest.notes)
    with pytest.raises(InputError, match="no such place"):
        voirdire.dry_run("cct", **options)
