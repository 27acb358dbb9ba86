import csv
import json
from pathlib import Path

import numpy as np
import pytest
from fake_models import between
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from summaries import statuses, value

import voirdire
from voirdire import InputError
from voirdire.data.files import read_table
from voirdire.data.ratings import consensus
from voirdire.stats.raters import kappa_sums, peers_of

RATERS = ("r1", "r2", "r3")
WIDE = {"label": "r1,r2,r3"}
WORDS = {"grading": ("pass", "fail"), "pairwise": ("a", "b")}
AUDITS = pytest.mark.parametrize("name", list(WORDS))


def rated(name, raters=0.1, judge=0.1, n=300, good=0.5, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(n) < good
    errs = dict.fromkeys(RATERS, raters) | {"verdict": judge}
    said = {k: np.where(truth ^ (random.random(n) < e), *WORDS[name]) for k, e in errs.items()}
    return [{"id": f"c{row}"} | {k: str(v[row]) for k, v in said.items()} for row in range(n)]


def analyzed(name, rows, **options):
    return voirdire.analyze(name, rows, **options).summary["audits"][name]


def without_raters(row):
    return {k: cell for k, cell in row.items() if k not in RATERS}


def long(rows):
    return [without_raters(row) | {"rater": r, "label": row[r]} for r in RATERS for row in rows]


@AUDITS
def test_kappas_equal_scikit_learns(name):
    rows = rated(name)
    report = voirdire.analyze(name, rows, column=WIDE)
    found = report.outcome.results[name].breakdowns["raters"]
    of = {key: [row[key] for row in rows] for key in rows[0]}
    assert found["r1 and r3"]["kappa"].value == pytest.approx(cohen_kappa_score(of["r1"], of["r3"]))
    judge = cohen_kappa_score(of["verdict"], of["r2"])
    assert found["The judge and r2"]["kappa"].value == pytest.approx(judge)
    pairs = [(row[a], row[b]) for row in rows for a in RATERS for b in RATERS if a != b]
    pooled = cohen_kappa_score(*zip(*pairs, strict=True))
    assert value(report.summary["audits"][name], "rater_kappa") == pytest.approx(pooled)


@AUDITS
def test_wide_long_and_list_forms_give_the_same(name):
    rows = rated(name)
    rows[0]["r2"] = ""
    rows[1]["r3"] = "n/a"
    wide = analyzed(name, rows, column=WIDE)["metrics"]
    for cell in (list, json.dumps, "|".join, lambda some: dict(zip(RATERS, some, strict=True))):
        listed = [without_raters(row) | {"label": cell([row[r] for r in RATERS])} for row in rows]
        assert analyzed(name, listed)["metrics"] == wide
    assert analyzed(name, long(rows))["metrics"] == wide


@AUDITS
def test_a_judge_as_good_as_noisy_raters_passes_where_one_rater_would_fail_it(name):
    rows = rated(name, 0.22, 0.22, n=4000)
    assert statuses(analyzed(name, rows, column={"label": "r1"}))["judge_accuracy"] == "fail"
    assert statuses(analyzed(name, rows, column=WIDE))["judge_accuracy"] == "pass"


@AUDITS
def test_a_judge_below_both_the_raters_and_the_usual_limit_fails(name):
    found = analyzed(name, rated(name, 0.22, 0.38, n=2000), column=WIDE)
    assert statuses(found)["judge_accuracy"] == "fail"


@AUDITS
def test_careless_raters_clear_no_guessing_judge(name):
    found = analyzed(name, rated(name, 0.5, 0.5, n=4000), column=WIDE)
    [check] = [check for check in found["checks"] if check["name"] == "judge_accuracy"]
    assert check["status"] == "inconclusive"
    assert "raters agree too little" in check["advice"]


def test_the_users_own_limit_is_neither_lowered_nor_failed_by_the_raters_noise():
    found = analyzed("grading", rated("grading", n=2000), column=WIDE, tolerance={"accuracy": 0.95})
    assert statuses(found)["judge_accuracy"] == "inconclusive"


def test_a_flawless_judge_fails_no_check_for_the_raters_errors():
    rows = [row | {"confidence": 1} for row in rated("grading", 0.2, 0, n=3000, good=0.9)]
    alone = statuses(analyzed("grading", rows, column={"label": "r1"}))
    assert [alone[k] for k in ("judge_accuracy", "leniency", "calibration")] == ["fail"] * 3
    assert "fail" not in statuses(analyzed("grading", rows, column=WIDE)).values()


def test_a_lenient_or_overconfident_judge_still_fails_beside_several_raters():
    rows = [row | {"confidence": 1} for row in rated("grading", 0.03, 0.1, n=1500)]
    for row in rows[::3]:
        row["verdict"] = "pass"
    found = statuses(analyzed("grading", rows, column=WIDE))
    assert (found["leniency"], found["calibration"]) == ("fail", "fail")


@AUDITS
@pytest.mark.parametrize(("raters", "status"), [(0.22, "inconclusive"), (0.03, "fail")])
def test_a_gap_between_groups_fails_only_beyond_the_raters_own(name, raters, status):
    hard = rated(name, raters, 0.22, n=1500)
    easy = rated(name, 0.03, 0.03, n=1500, seed=1)
    rows = [
        row | {"group": k, "id": row["id"] + k}
        for k, some in (("x", hard), ("y", easy))
        for row in some
    ]
    assert statuses(analyzed(name, rows, column=WIDE))["group_gap"] == status


def test_a_flawless_judge_is_not_failed_for_groups_that_differ_in_merit():
    groups = {
        "x": rated("grading", 0.2, 0, 2000, good=0.9),
        "y": rated("grading", 0.2, 0, 2000, seed=1),
    }
    rows = [row | {"group": k, "id": row["id"] + k} for k, some in groups.items() for row in some]
    assert statuses(analyzed("grading", rows, column={"label": "r1"}))["group_gap"] == "fail"
    assert statuses(analyzed("grading", rows, column=WIDE))["group_gap"] == "inconclusive"


def test_one_rater_who_passes_everything_excuses_no_judge_that_does():
    rows = [row | {"r3": "pass", "verdict": "pass"} for row in rated("grading", n=1000)]
    assert statuses(analyzed("grading", rows, column=WIDE))["judge_accuracy"] == "fail"


def test_a_judge_that_draws_the_line_where_one_rater_does_is_not_failed():
    random = np.random.default_rng(0)
    merit = random.normal(size=6000)
    lines = {"r1": 0.4, "r2": 0, "r3": -0.4, "verdict": -0.4}
    said = {k: merit + random.normal(size=6000) > line for k, line in lines.items()}
    rows = [{k: bool(v[row]) for k, v in said.items()} for row in range(6000)]
    assert "fail" not in statuses(analyzed("grading", rows, column=WIDE)).values()


def test_a_few_second_opinions_do_not_save_a_bad_judge():
    rows = rated("grading", 0.3, 0.5, n=600)
    for row in rows[5:]:
        row["r2"] = row["r3"] = None
    assert statuses(analyzed("grading", rows, column=WIDE))["judge_accuracy"] == "fail"


def test_split_votes_and_lone_ratings_count_and_are_told():
    rows = rated("grading", 0.2, n=200)
    for row in rows[:50]:
        row["r2"] = ""
    split = sum(row["r1"] != row["r2"] for row in rows[50:])
    report = voirdire.analyze("grading", rows, column={"label": "r1,r2"})
    [told] = [f.message for f in report.outcome.results["grading"].findings if f.name == "raters"]
    assert f"On {split} the vote was split" in told
    assert "the 50 with one" in told
    assert report.summary["audits"]["grading"]["metrics"]["accuracy"]["n"] == 200


def test_a_rater_who_contradicts_themselves_is_refused():
    rows = long(rated("grading", n=10))
    rows.append(rows[0] | {"label": "pass" if rows[0]["label"] == "fail" else "fail"})
    with pytest.raises(InputError, match="row 31: `r1` gave this case two different labels"):
        analyzed("grading", rows)


def test_rows_under_one_name_stay_repeats():
    rows = [
        {"id": n, "annotator": "gpt", "repeat": k, "candidate": "x", "grade": 1}
        for n in range(20)
        for k in (1, 1)
    ]
    assert value(analyzed("grading", rows), "repeat_survival") == 1


def test_hidden_text_hides_the_raters_names():
    rows = [row | {"rater": "Ms " + row["rater"]} for row in long(rated("grading", n=40))]
    folder = voirdire.analyze("grading", rows, hide_text=True).outcome.folder
    assert not any(b"Ms r1" in file.read_bytes() for file in folder.rglob("*.*") if file.is_file())


def cases(n=40):
    return [
        {"question": f"q{row['id']}", "response": row["verdict"]} | {r: row[r] for r in RATERS}
        for row in rated("grading", n=n)
    ]


def test_live_a_row_a_rater_is_asked_once(server):
    server.model = lambda call: f"[[{between('candidate', call.prompt)}]]"
    where = {"model": "fake", "base_url": server.url, "probes": "none", "repeats": 1}
    report = voirdire.audit("grading", data=long(cases()), **where)
    found = report.summary["audits"]["grading"]
    assert report.outcome.calls == 40
    wide = analyzed("grading", rated("grading", n=40), column=WIDE)
    assert value(found, "judge_rater_kappa") == value(wide, "judge_rater_kappa")
    with Path(report.outcome.folder, "results.csv").open(encoding="utf-8-sig") as file:
        assert all(row["response"] == row["grading.grade"] for row in csv.DictReader(file))


def test_the_judge_command_sets_its_verdicts_beside_the_raters(server):
    server.model = lambda call: json.dumps(
        {"grade": between("candidate", call.prompt), "confidence": 99}
    )
    report = voirdire.judge_file(cases(), model="fake", base_url=server.url, column=WIDE)
    wide = analyzed("grading", rated("grading", n=40), column=WIDE)
    for metric in ("rater_kappa", "judge_rater_kappa"):
        assert value(report.summary["audits"]["judge"], metric) == value(wide, metric)


def test_no_template_may_show_any_raters_label(server):
    with pytest.raises(InputError, match="shows the judge the label"):
        voirdire.audit(
            "grading",
            model="fake",
            base_url=server.url,
            data=cases(),
            column=WIDE,
            template="{question} {response} {r3}",
        )


def test_a_scale_has_a_confusion_table_and_agreement_within_one_step():
    random = np.random.default_rng(0)
    label = random.integers(1, 6, 200)
    grade = (label + random.integers(-2, 3, 200)).clip(1, 5)
    rows = [{"label": int(a), "grade": int(b)} for a, b in zip(label, grade, strict=True)]
    result = voirdire.analyze("grading", rows, grades="1-5").outcome.results["grading"]
    [table] = [table for table in result.tables if table.header[1] == "Graded 1"]
    assert [list(map(int, row[1:])) for row in table.rows] == confusion_matrix(
        label, grade
    ).tolist()
    assert result.metrics["within_one"].estimate.value == np.mean(abs(grade - label) <= 1)
    assert result.metrics["mean_difference"].estimate.value == pytest.approx(np.mean(grade - label))


def test_the_consensus_is_the_commonest_label_or_the_middle_grade():
    assert consensus("", {"x": "a", "y": "tie", "z": "a"}) == "a"
    assert consensus("", {"x": "2", "y": "10", "z": "9"}) == "9"
    drawn = [consensus(str(key), {"x": "a", "y": "b"}) for key in range(400)]
    assert 160 < drawn.count("a") < 240


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20))
def test_every_two_ratings_of_a_row_are_paired_both_ways(sizes):
    row = np.repeat(np.arange(len(sizes)), sizes)
    every = [
        (a, b) for a in range(len(row)) for b in range(len(row)) if a != b and row[a] == row[b]
    ]
    assert sorted(zip(*peers_of(row), strict=True)) == every


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=30))
def test_kappa_from_sums_is_cohens(pairs):
    said, label = np.array([(0, 0), (1, 1), *pairs], float).T
    found = kappa_sums(said, label, np.arange(len(said)) // 2, np.arange(3.0))
    assert found.value == pytest.approx(cohen_kappa_score(said, label))


def test_a_reader_of_one_label_drops_no_rater_silently():
    table = read_table(rated("grading", n=3), WIDE)
    with pytest.raises(InputError, match="takes one column"):
        table.role("label")
