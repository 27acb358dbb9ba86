"""The logs of Inspect AI, promptfoo and lm-evaluation-harness give the tools' own figures.

`written/` holds what Inspect AI 0.3.299, promptfoo 0.121.20 and lm-eval 0.4.13 wrote for mock
models. Tracebacks, and the events of the `.json` log, were taken out with Inspect's own API.
"""

import copy
import io
import json
import math
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from log_readings import asked, figure, result
from summaries import value

import voirdire
from voirdire import InputError
from voirdire.data.files import read_table
from voirdire.data.logs import streaming

WRITTEN = Path(__file__).parent / "written"
GRADED = WRITTEN / "inspect_graded.eval"
CHOICE = WRITTEN / "inspect_choice.eval"
PROMPTFOO = WRITTEN / "promptfoo.json"
CLOZE, LETTERS, GENERATED = sorted(WRITTEN.glob("samples_*"))


def inspect_log():
    return json.loads((WRITTEN / "inspect_graded.json").read_text())


def saved(document, name="log.json"):
    Path(name).write_text(json.dumps(document))
    return name


def lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_each_inspect_scorer_gives_the_accuracy_that_inspect_gave(suffix):
    scores = inspect_log()["results"]["scores"]
    own = {score["name"]: score["metrics"]["accuracy"]["value"] for score in scores}
    log = GRADED.with_suffix(suffix)
    found = result("grading", log)
    assert figure(found, "mean_grade") == pytest.approx(own["model_graded_qa"])
    assert (found.counts.items, found.counts.failed, found.counts.unparsed) == (4, 2, 0)
    for column in ("grade_match", "scores.match.value"):
        other = result("grading", log, column={"grade": column})
        assert figure(other, "mean_grade") == pytest.approx(own["match"])


def test_an_older_inspect_archive_that_never_finished_is_read_as_far_as_it_goes():
    log = inspect_log()
    with zipfile.ZipFile("old.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        for sample in log["samples"][:3]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    found = result("grading", "old.eval")
    assert found.counts.calls == 3
    assert any("did not finish" in note for note in found.notes)


@pytest.mark.parametrize("name", ["inspect_graded.eval", "inspect_graded.json"])
def test_a_cut_inspect_log_is_refused(name):
    whole = (WRITTEN / name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="not a whole Inspect AI log"):
        result("grading", name)


@pytest.mark.parametrize("log", [GRADED, PROMPTFOO, LETTERS])
def test_nothing_that_a_tool_wrote_is_taken_for_a_label(log):
    """The samples of two of them hold a `label` that is not a person's grade."""
    assert read_table(log, {}).find("label") is None
    notes = " ".join(result("grading", log).notes)
    assert ("is not taken for a label" in notes) == (log != PROMPTFOO)


def test_labels_in_a_samples_metadata_are_read_by_name_or_by_path():
    log = inspect_log()
    for sample in log["samples"]:
        said = sample["scores"].get("model_graded_qa", {}).get("value")
        sample["metadata"] |= {"human_label": said == "C", "against": said != "C"}
    # The two samples that failed are no misses.
    assert figure(result("grading", saved(log)), "accuracy") == 1
    other = result("grading", saved(log), column={"label": "metadata.against"})
    assert figure(other, "accuracy") == 0


def test_a_label_goes_to_one_epochs_answer(jsonl):
    ids = [f"q{question}/{epoch}" for question in range(4) for epoch in (1, 2)]
    gold = jsonl([{"id": key, "label": "pass" if key == "q1/2" else ""} for key in ids])
    assert result("grading", GRADED, gold=gold).metrics["accuracy"].estimate.n == 1


def test_the_sample_to_label_gives_an_answer_that_epochs_repeat_its_share():
    log = inspect_log()
    [sample, other] = log["samples"][:2]
    log["samples"] = [*(sample | {"epoch": epoch} for epoch in (1, 3, 4)), other]
    assert len(result("grading", saved(log)).files["to_label.csv"]) == 4


def test_partial_credit_makes_the_grades_scores():
    log = inspect_log()
    log["samples"] = log["samples"][:2]
    for sample, grade in zip(log["samples"], "CP", strict=True):
        sample["scores"]["model_graded_qa"]["value"] = grade
    assert figure(result("grading", saved(log)), "mean_on_scale") == 0.75


def test_epochs_are_the_paths_of_a_question_and_models_do_not_vote_together():
    found = result("cisc", GRADED)
    # As Inspect has it, an error is no wrong answer.
    assert figure(found, "accuracy_single") == pytest.approx(1 / 3)
    assert (found.counts.items, found.counts.failed) == (4, 2)
    log = inspect_log()
    log["eval"]["model"] = "another"
    assert result("cisc", GRADED, saved(log)).counts.items == 8


def test_the_logs_of_two_tasks_do_not_share_their_ids():
    log = inspect_log()
    log["eval"]["task"] = "another"
    for sample in log["samples"]:
        sample["input"] += " Say it again."
    assert result("grading", GRADED, saved(log)).counts.items == 8


def test_the_confidence_of_a_pick_is_the_probability_of_its_letter():
    table = read_table(CHOICE, {})
    outputs = table.columns["output"]
    logprobs = [one["choices"][0]["logprobs"]["content"][-1]["logprob"] for one in outputs]
    found = result("calibration", CHOICE)
    assert figure(found, "accuracy") == 0.75
    assert figure(found, "mean_confidence") == pytest.approx(sum(map(math.exp, logprobs)) / 4)


def test_an_audit_that_a_log_cannot_serve_names_those_that_it_can():
    with pytest.raises(InputError, match=r"needs verdicts on pairs.*serves `grading` or `cisc`"):
        result("pairwise", GRADED)
    with pytest.raises(InputError, match="serves `cisc`"):
        result("calibration", GENERATED)


def test_picks_in_one_order_leave_position_untested():
    found = result("options", LETTERS)
    assert figure(found, "accuracy") == 1 / 8
    assert [one.untested for one in found.findings if one.name == "option_bias"] == [True]


def test_a_pick_that_failed_is_no_wrong_pick():
    log = inspect_log()
    for sample in log["samples"]:
        sample |= {"choices": ["this", "that"], "target": "A"}
        for choice in sample["output"]["choices"]:
            choice["message"]["content"] = "ANSWER: A"
    found = result("options", saved(log))
    assert (figure(found, "accuracy"), found.counts.failed, found.counts.unparsed) == (1, 2, 0)


def test_a_log_gives_a_live_audit_each_question_once_and_a_judge_each_answer():
    questions = asked("cisc", GRADED)
    assert [(one.id, one.gold) for one in questions] == [
        (f"q{n}", str(10 + 4 * n)) for n in range(4)
    ]
    answers = asked("grading", GRADED)
    assert [one.id for one in answers] == [f"q{n}/{epoch}" for n in range(3) for epoch in (1, 2)]
    assert {one.gold for one in answers} == {None}
    assert answers[0].fields["reference"] == "10"


@pytest.mark.parametrize("log", [CHOICE, CLOZE, LETTERS])
def test_the_options_of_a_log_can_be_asked_again(log):
    for n, item in enumerate(asked("options", log)):
        assert item.fields["question"].endswith(f"What is {10 + n} plus {3 * n}?")
        assert item.choices["ABC".index(item.gold)] == str(10 + 4 * n)


def test_fields_of_the_metadata_are_not_taken_for_options():
    log = inspect_log()
    for sample in log["samples"]:
        sample["metadata"] |= {"a": 10, "b": 3}
    assert asked("cisc", saved(log))[0].choices == ()


def test_with_no_audit_named_a_log_with_gold_answers_tests_the_model():
    plan = voirdire.dry_run(data=CHOICE, model="openai/any")
    assert "options" in plan.experiment.manifest.audits


def test_a_chunked_sample_is_put_together():
    log = inspect_log()
    sample = log["samples"][0] | {"message_refs": []}
    sample["input"] = [{"role": "user", "content": "attachment://1"}]
    with zipfile.ZipFile("chunked.eval", "w") as archive:
        archive.writestr("header.json", json.dumps({"eval": log["eval"], "status": "success"}))
        archive.writestr("samples/q0_epoch_1/metadata.json", json.dumps(sample.pop("metadata")))
        archive.writestr("samples/q0_epoch_1/sample.json", json.dumps(sample))
        for number, text in enumerate(["Not this.", "A long question."]):
            archive.writestr(f"samples/q0_epoch_1/attachments/{number}.json", json.dumps([text]))
    table = read_table(Path("chunked.eval"), {})
    assert (table.role("question"), table.texts("topic")) == (["A long question."], ["even"])


def test_a_live_run_on_a_log_stores_its_results(audit, server):
    server.model = lambda call: "PASS"
    assert value(audit("grading", data=PROMPTFOO, probes="none"), "mean_grade") == 1


def test_the_report_of_a_log_is_rebuilt_from_its_copy():
    shutil.copy(GRADED, "mine.eval")
    first = voirdire.analyze("grading", "mine.eval", out="run")
    Path("mine.eval").unlink()
    assert voirdire.report("run").summary["audits"] == first.summary["audits"]


def test_promptfoos_judge_is_audited_apart_from_its_other_assertions_and_its_errors(jsonl):
    document = json.loads(PROMPTFOO.read_text())
    rows = document["results"]["results"]
    for source in (PROMPTFOO, jsonl(rows)):
        found = result("grading", source)
        # One provider and two calls of the grader failed.
        assert (figure(found, "mean_grade"), found.counts.failed) == (4 / 5, 3)
    whole = result("grading", PROMPTFOO, column={"grade": "success"})
    assert figure(whole, "mean_grade") == document["results"]["stats"]["successes"] / 8
    table = read_table(PROMPTFOO, {})
    assert set(table.texts("model")) == {"small", "larger"}
    assert (table.role("rubric")[0], table.role("reference")[0]) == ("Says 10", "10")


def test_a_log_of_several_systems_gives_the_pass_rate_and_each_systems():
    said = {finding.name: finding.message for finding in result("grading", PROMPTFOO).findings}
    assert "passes 80%" in said["mean_grade"]
    assert all(name in said["systems"] for name in ("small", "larger"))


def test_a_label_in_an_older_promptfoo_test_is_read_by_name_or_by_path(jsonl):
    rows = json.loads(PROMPTFOO.read_text())["results"]["results"][:2]
    for row in rows:
        row.pop("metadata", None)
        row["testCase"]["metadata"] = {"human_label": "fail", "mine": "pass"}
    assert figure(result("grading", jsonl(rows)), "accuracy") == 0
    assert (
        figure(result("grading", jsonl(rows), column={"label": "metadata.mine"}), "accuracy") == 1
    )


def test_a_promptfoo_test_with_no_assertion_has_not_passed(jsonl):
    rows = json.loads(PROMPTFOO.read_text())["results"]["results"][:2]
    for row in rows:
        row["gradingResult"] = {"pass": True, "score": 1, "reason": "No assertions"}
    with pytest.raises(InputError, match="needs grades"):
        result("grading", jsonl(rows))


def test_a_rating_from_promptfoos_viewer_is_a_label_and_an_unjudged_test_is_left_out(jsonl):
    rows = json.loads(PROMPTFOO.read_text())["results"]["results"][:3]
    rated = {"pass": False, "assertion": {"type": "human"}}
    rows[0]["gradingResult"]["componentResults"].append(rated)
    rows[0]["success"] = False
    rows[2]["gradingResult"]["componentResults"].pop()
    found = result("grading", jsonl(rows))
    assert (found.counts.calls, figure(found, "mean_grade"), figure(found, "accuracy")) == (2, 1, 0)


@pytest.mark.parametrize("log", [CLOZE, LETTERS])
def test_lm_evals_likelihoods_give_its_accuracy_and_a_confidence(log):
    rows = lines(log)
    odds = [[math.exp(float(one[0])) for one in row["filtered_resps"]] for row in rows]
    found = result("calibration", log)
    accuracy = sum(row["acc"] for row in rows) / 8
    assert figure(found, "accuracy") == figure(result("options", log), "accuracy") == accuracy
    assert figure(found, "mean_confidence") == pytest.approx(sum(max(o) / sum(o) for o in odds) / 8)


def test_older_lm_eval_samples_read_the_same(jsonl):
    rows = copy.deepcopy(lines(CLOZE))
    for row in rows:
        row["arguments"] = [list(one.values()) for one in row["arguments"].values()]
        row["filtered_resps"] = [[float(one[0]), False] for one in row["filtered_resps"]]
        row["target"] = int(row["target"])
        del row["metrics"], row["filter"]
    older, newer = read_table(jsonl(rows), {}), read_table(CLOZE, {})
    for name in ("choices", "correct_answer", "confidence", "correct"):
        assert older.columns[name] == newer.columns[name]


def test_lm_evals_repeats_are_paths_and_its_filters_do_not_double_them():
    counts = result("cisc", GENERATED).counts
    assert (counts.items, counts.calls) == (4, 12)


def test_a_misshapen_row_of_a_log_is_a_bad_row(jsonl):
    rows = lines(CLOZE)
    rows[2]["filtered_resps"] = None
    with pytest.raises(InputError, match="line 3: the file is read as lm-eval"):
        result("calibration", jsonl(rows))
    assert result("calibration", jsonl(rows), skip_bad_rows=True).counts.calls == 7


VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES, st.lists(VALUES, max_size=4), st.integers(1, 9), st.sampled_from([None, 2]))
def test_a_document_reads_the_same_wherever_its_chunks_end(other, rows, chunk, indent):
    text = json.dumps({"before": other, "rows": rows, "after": other}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "_CHUNK", chunk)
        found = list(streaming.fields(io.StringIO(text), "rows"))
    assert found == [("before", other), *(("rows", row) for row in rows), ("after", other)]
