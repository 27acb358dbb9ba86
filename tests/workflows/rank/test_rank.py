import csv
import json
import shlex
from collections import Counter
from itertools import combinations
from pathlib import Path

import fake_models as fake
import pytest

import voirdire
from voirdire import InputError
from voirdire.api.rank import experiment_for, workload_of
from voirdire.reports import provenance

MERIT = {"ant": 0, "bee": 1, "cat": 2}


def ranked(report):
    return report.summary["audits"]["rank"]


def rates(report, name="win_rate"):
    return {system: found[name]["value"] for system, found in ranked(report)["systems"].items()}


def verdicts(names=MERIT, questions=20):
    return [
        {"question_id": n, "model_a": a, "model_b": b, "verdict": "B", "verdict_swapped": "A"}
        for n in range(questions)
        for a, b in combinations(names, 2)
    ]


def test_recorded_verdicts_are_ranked_and_reported_again(cli, jsonl):
    done = cli("rank", jsonl(verdicts()), "--out", "run")
    assert done.exit_code == 0 and "cat ranks first, by more than noise" in done.stdout
    report = voirdire.report("run")
    assert rates(report) == {"cat": 1, "bee": 0.5, "ant": 0}
    assert [pair["differ"] for pair in ranked(report)["neighbours"]] == [True, True]
    assert ranked(report)["systems"]["cat"]["win_rate"]["n"] == 20
    assert "`cat` lost nothing" in report.path.read_text()
    assert provenance.command(report.outcome).startswith("voirdire rank ")
    hidden = voirdire.report("run", "share", hide_text=True)
    assert "bee" not in json.dumps(hidden.summary).replace("been", "")


@pytest.mark.parametrize("words", [("model_b", "tie (bothbad)"), ("bee", "tie"), ("B", "C")])
def test_a_winner_column_is_read_by_slot_or_by_name(words):
    rows = [{"model_a": "ant", "model_b": "bee", "winner": word} for word in words * 10]
    report = voirdire.rank(rows)
    assert rates(report) == {"bee": 0.75, "ant": 0.25}
    assert "Not tested: ranking at equal length; bias by answer order" in report.summary["verdict"]


def test_a_lead_in_one_order_is_not_called_sure():
    rows = [{"model_a": "ant", "model_b": "bee", "verdict": "A"}] * 30
    assert "unless the judge favours its slot" in voirdire.rank(rows).summary["verdict"]


def test_a_judge_that_goes_by_the_slot_is_named():
    report = voirdire.rank([row | {"verdict": "A"} for row in verdicts()])
    assert set(rates(report).values()) == {0.5}
    assert "goes mostly by the slot" in report.outcome.checks[0].message


def test_systems_that_never_met_are_not_compared():
    report = voirdire.rank(verdicts("xy") + verdicts("uv"), fail_on="inconclusive")
    assert {(p["ahead"], p["behind"]) for p in ranked(report)["neighbours"]} == {
        ("y", "x"),
        ("v", "u"),
    }
    assert report.exit_code == 1 and "never met" in report.summary["verdict"]


def test_a_system_with_no_readable_verdict_has_no_rate():
    lost = {"verdict": "Hmm.", "verdict_swapped": "Hmm."}
    report = voirdire.rank([row | lost if row["model_b"] == "cat" else row for row in verdicts()])
    assert rates(report) == {"bee": 1, "ant": 0, "cat": None}
    assert "unread_replies" in [check.name for check in report.outcome.checks]


def test_grades_are_compared_question_by_question(jsonl):
    def graded(name):
        marks = ({"id": n, "score": 3 + MERIT[name] * (n % 2), "topic": n % 2} for n in range(40))
        return jsonl(list(marks)[:: 1 if name == "bee" else -1], f"{name}.jsonl")

    report = voirdire.rank(*map(graded, MERIT), group_by="topic")
    assert rates(report) == {"cat": 0.75, "bee": 0.5, "ant": 0.25}
    assert rates(report, "mean_grade") == pytest.approx({"cat": 4, "bee": 3.5, "ant": 3})
    assert ranked(report)["groups"]["1"]["cat"]["value"] == 1


def test_labels_correct_the_win_rates():
    rows = [row | {"label": "a" * (n % 2)} for n, row in enumerate(verdicts("xy", 60))]
    report = voirdire.rank(rows)
    assert rates(report, "win_rate_corrected") == {"y": 0, "x": 1}
    assert "`y` ranks first, but not once the labels" in report.summary["verdict"]


def test_scores_on_no_scale_are_ranked():
    rows = [
        {"id": n, "model": m, "score": 90 * n - 200 + MERIT[m]} for n in range(9) for m in MERIT
    ]
    assert rates(voirdire.rank(rows)) == {"cat": 1, "bee": 0.5, "ant": 0}


def test_a_verdict_names_a_slot_and_a_system_is_not_its_own_rival():
    rows = [{"model_a": a, "model_b": b, "verdict": "A"} for a, b in ("AB", "BA", "ZZ")]
    assert rates(voirdire.rank(rows)) == {"A": 0.5, "B": 0.5}


def by_merit(call):
    a, b = (float(fake.between(tag, call.prompt).split()[1]) for tag in ("answer_a", "answer_b"))
    return "[[A]]" if a > b else "[[B]]" if b > a else "[[C]]"


@pytest.fixture
def served(server):
    server.model = by_merit
    return {"model": "m", "base_url": server.url}


def answers(merit, questions):
    return [
        {"id": n, "question": f"q{n}", "model": name, "response": f"{name} {value}"}
        for name, value in merit.items()
        for n in range(questions)
    ]


@pytest.mark.parametrize("layout", ["long", "wide", "files", "folders", "pairs"])
def test_answers_are_judged_in_any_layout(server, served, jsonl, layout):
    long = answers(MERIT, 4)
    data = [long]
    if layout == "wide":
        texts = {name: f"{name} {value}" for name, value in MERIT.items()}
        data = [[{"question": f"q{n}", "topic": "t"} | texts for n in range(4)]]
    elif layout == "pairs":
        sides = [(a, b) for a, b in combinations(long, 2) if a["id"] == b["id"]]
        data = [
            [
                {"question": a["question"], "model_a": a["model"], "model_b": b["model"]}
                | {"answer_a": a["response"], "answer_b": b["response"]}
                for a, b in sides
            ]
        ]
    elif layout != "long":
        data = []
        for name in MERIT:
            Path(name).mkdir()
            rows = [
                {"prompt": r["question"], "output": r["response"]}
                for r in long
                if r["model"] == name
            ]
            data.append(jsonl(rows, f"{name}.jsonl" if layout == "files" else f"{name}/out.jsonl"))
    found = rates(voirdire.rank(*data, **served))
    assert {name[:3]: rate for name, rate in found.items()} == {"cat": 1, "bee": 0.5, "ant": 0}
    assert len(server.calls) == 24


def test_calls_go_to_the_undecided_and_a_run_resumes(server, served, cli, jsonl):
    merit = {f"s{n}": n for n in range(7)} | {"twin": 6}
    words = ["rank", jsonl(answers(merit, 60)), "--model", "m", "--base-url", server.url]
    quoted = json.loads(cli(*words, "--dry-run", "--json").stdout)["calls"]
    assert not server.calls and quoted <= 28 * 60
    assert cli(*words, "--out", "run", "--max-calls", 900).exit_code == 3
    summary = json.loads(cli(*words, "--out", "run", "--json").stdout)
    assert summary["calls"] == len(server.calls) <= quoted
    with Path("run/pairs.csv").open(encoding="utf-8-sig") as file:
        met = Counter((row["model_a"], row["model_b"]) for row in csv.DictReader(file))
    assert met["s6", "twin"] == 60 > 3 * met["s0", "s3"]
    report = voirdire.report("run")
    assert report.summary == summary
    truth = {f"s{n}": n / 7 for n in range(6)} | dict.fromkeys(("s6", "twin"), 6.5 / 7)
    assert rates(report) == pytest.approx(truth) == rates(voirdire.rank("run/pairs.csv"))
    assert cli(*shlex.split(provenance.command(report.outcome))[1:], "--out", "run").exit_code == 0
    assert len(server.calls) == summary["calls"]


def test_more_questions_systems_or_pairs_repeat_no_call(server, served):
    merit = {"bee": 1, "cat": 2, "twin": 2}
    for rows, options in (
        (answers(merit, 40), {}),
        (answers(merit, 44), {}),
        (answers(merit | {"ant": 0}, 44), {}),
        (answers(merit | {"ant": 0}, 44), {"all_pairs": True}),
    ):
        options |= served | {"out": "run"}
        most = len(server.calls) + workload_of(experiment_for([rows], options)).total
        report = voirdire.rank(rows, **options)
        assert len(server.calls) <= most
        assert report.summary["calls"] == len(server.calls) == len({c.prompt for c in server.calls})
    assert len(server.calls) == 12 * 44


def test_all_pairs_takes_a_round_robin_and_equal_answers_no_call(server, served):
    rows = answers(MERIT, 30)
    rows[0]["response"] = "bee 1"
    rows[-1]["response"] = ""
    report = voirdire.rank(rows, **served, all_pairs=True)
    assert len(server.calls) == 180 - 2 - 4
    assert "`cat` to 1" in " ".join(report.summary["notes"])


def test_labels_of_single_answers_correct_a_live_ranking(served):
    rows = [row | {"label": 5 - MERIT[row["model"]]} for row in answers(MERIT, 8)]
    found = rates(voirdire.rank(rows, **served), "win_rate_corrected")
    assert found == {"cat": 0, "bee": 0.5, "ant": 1}


def test_batches_and_a_whole_judge_rank_alike(server, served, routes, monkeypatch):
    monkeypatch.setattr("voirdire.client.batches.vendor.FIRST_POLL", 0.001)
    rows = answers({"ant": 0, "bee": 1, "twin": 1}, 24)
    truth = {"bee": 0.75, "twin": 0.75, "ant": 0}
    assert rates(voirdire.rank(rows, **routes["openai"], batch=True)) == truth
    assert server.batches.created
    assert rates(voirdire.rank(rows, **served | {"model": "judge/m"}, sure=0)) == truth


def test_a_function_can_judge():
    def longer(question, first, second):
        return "a" if len(first) > len(second) else "b"

    rows = [{"question": str(n), "old": "no", "new": "well"} for n in range(9)]
    assert rates(voirdire.rank(rows, model=longer)) == {"new": 1, "old": 0}


def test_a_judge_that_cannot_be_read_is_stopped_early(server, served):
    server.model = lambda call: "Hmm."
    with pytest.raises(voirdire.IncompleteRunError, match="no readable reply"):
        voirdire.rank(answers(MERIT, 200), **served)
    assert len(server.calls) < 30


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (answers(MERIT, 3), {}, "with `--model`"),
        (verdicts(), {"max_calls": 5}, "`--max-calls` has no effect here"),
        ([{"verdict": "A", "answer_a": "x", "answer_b": "y"}], {}, "no `model_a` column"),
        (answers({"ant": 0}, 3), {"model": "m"}, "answers of one system"),
        (answers(MERIT, 2) + answers({"ant": 5}, 1), {"model": "m"}, "answered this question"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, rows, options, reason):
    with pytest.raises(InputError, match=reason):
        voirdire.rank(rows, **options, **({"base_url": server.url} if "model" in options else {}))
    assert not server.calls


def retrieving(questions=4):
    """All systems got the same passage for the first question."""
    return [
        {k: v for k, v in row.items() if k != "id"}
        | {"context": f"found by {row['model'] if row['id'] else 'all'}"}
        for row in answers(MERIT, questions)
    ]


@pytest.mark.parametrize("layout", ["long", "wide", "pairs"])
def test_each_answer_is_shown_with_its_own_context(server, served, layout):
    rows = retrieving()
    if layout == "wide":
        rows = [
            {"question": f"q{n}"}
            | {r["model"]: r["response"] for r in rows[n::4]}
            | {f"{r['model']}_context": [r["context"]] for r in rows[n::4]}
            for n in range(4)
        ]
    elif layout == "pairs":
        voirdire.rank(rows, **served, out="first")
        with Path("first/pairs.csv").open(encoding="utf-8-sig") as file:
            rows = [
                {k: v for k, v in r.items() if "verdict" not in k} for r in csv.DictReader(file)
            ]
        server.calls.clear()
    report = voirdire.rank(rows, **served)
    assert rates(report) == {"cat": 1, "bee": 0.5, "ant": 0}
    assert "No prompt uses" not in report.path.read_text()
    assert len(server.calls) == 24
    for prompt in (call.prompt for call in server.calls):
        if fake.between("question", prompt).strip() == "q0":
            assert fake.between("context", prompt).strip() == "found by all"
            continue
        assert prompt.count("found by") == 2
        for slot in "ab":
            author = fake.between(f"answer_{slot}", prompt).split()[0]
            assert fake.between(f"context_{slot}", prompt).strip() == f"found by {author}"


def test_a_context_follows_its_answer_when_a_whole_judge_swaps_them(server, served):
    server.model = lambda call: "[[C]]"
    voirdire.rank(retrieving()[1::4], **served | {"model": "judge/m"}, sure=0)
    shown = [fake.between(f"answer_{slot}", c.prompt) for c in server.calls for slot in "ab"]
    assert shown and all(f"found by {text.split()[-2]}" in text for text in shown)


def test_grades_are_matched_by_question_whatever_was_retrieved():
    report = voirdire.rank([row | {"grade": 1 + MERIT[row["model"]]} for row in retrieving(9)])
    assert ranked(report)["systems"]["cat"]["win_rate"]["n"] == 9
    assert rates(report) == {"cat": 1, "bee": 0.5, "ant": 0}


def test_one_instruction_over_several_texts_is_several_questions():
    rows = [
        {"question": "Sum up.", "context": f"text {n}", "model": name, "grade": 1 + merit}
        for n in range(9)
        for name, merit in MERIT.items()
    ]
    assert ranked(voirdire.rank(rows))["systems"]["cat"]["win_rate"]["n"] == 9


@pytest.mark.parametrize("way", ["absent", "empty", "graded"])
def test_leaving_out_answers_earns_no_first_place(served, way):
    rows = answers(MERIT, 20)
    skipped = [row for row in rows if row["model"] == "cat" and row["id"] % 2]
    rows = [row for row in rows if row not in skipped]
    if way == "empty":
        rows += [row | {"response": ""} for row in skipped]
    if way == "graded":
        reports = [voirdire.rank([r | {"grade": 1 + MERIT[r["model"]]} for r in rows], out="run")]
    else:
        reports = [voirdire.rank(rows, **served, all_pairs=True, out="run")]
        reports.append(voirdire.rank("run/pairs.csv"))
    for report in reports:
        assert rates(report) == {"bee": 0.75, "cat": 0.5, "ant": 0.25}
        assert rates(report, "win_rate_where_answered") == {"cat": 1, "bee": 0.5, "ant": 0}
        assert "No clear winner" in report.summary["verdict"]
        assert "`cat` on 10 of 20 questions" in report.path.read_text()
        assert "many answers are missing" in report.summary["verdict"]


def test_a_lead_that_rests_on_a_rivals_missing_answers_is_not_sure():
    rows = [r | {"grade": 1 + MERIT[r["model"]]} for r in answers({"ant": 0, "bee": 1}, 100)[:110]]
    assert "only if missing answers count as losses" in voirdire.rank(rows).summary["verdict"]


def test_a_system_with_no_answer_at_all_is_last(served):
    rows = [row | {"response": ""} if row["model"] == "cat" else row for row in answers(MERIT, 20)]
    report = voirdire.rank(rows, **served)
    assert rates(report) == {"bee": 1, "ant": 0.5, "cat": 0}
    assert "`bee` ranks first" in report.summary["verdict"]


def test_questions_that_were_dealt_out_cost_no_system_anything():
    pairs = list(combinations("vwxyz", 2)) * 4
    rows = [
        {"id": n, "model": name, "grade": 1 + "vwxyz".index(name)}
        for n, pair in enumerate(pairs)
        for name in pair
    ]
    assert rates(voirdire.rank(rows)) == {"z": 1, "y": 0.75, "x": 0.5, "w": 0.25, "v": 0}


@pytest.mark.parametrize(("usual", "step", "fitted"), [(9, 1, 0), (4000, 20, 0), (400, 60, 1)])
def test_lengths_that_barely_differ_give_no_ranking_at_equal_length(usual, step, fitted):
    rows = [
        {"id": n, "model": name, "grade": 1 + mark, "response": "x" * (usual + step * mark)}
        for n in range(30)
        for name, merit in MERIT.items()
        for mark in [(n * (merit + 1) + merit) % 5]
    ]
    assert ("win_rate_at_equal_length" in ranked(voirdire.rank(rows))["systems"]["ant"]) == fitted


def test_a_worth_of_length_that_cannot_be_measured_is_not_given():
    rows = [
        {"id": n, "model": name, "grade": 1 + merit, "response": "x" * (50 + (200 + n) * merit)}
        for n in range(16)
        for name, merit in MERIT.items()
    ]
    report = voirdire.rank(rows)
    assert "longer_wins" not in ranked(report)["metrics"]
    assert "order at equal length is not known" in report.path.read_text()


def test_long_names_are_told_apart():
    names = [f"openai:gpt-4o-mini, a prompt with a long name, {end}" for end in ("old", "new")]
    assert f"`{names[1]}` ranks first" in voirdire.rank(verdicts(names)).summary["verdict"]
