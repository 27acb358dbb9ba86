import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import fake_models
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from voirdire.data.itemised import Itemised
from voirdire.errors import InputError
from voirdire.reports import spreadsheet

LONG = "a long remark, with a comma " * 20 + "end"


def table(folder):
    with Path(folder, "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pairs(count=12):
    return [
        {
            "Pair ID": f"{n:03}",
            "id": f"other {n}",
            "question": f"Question {n}?",
            "answer_a": "good" if n % 2 else "bad",
            "answer_b": "bad" if n % 2 else "good",
            "label": "a" if n % 2 else "b",
            "My Notes": f"={n} {LONG}",
        }
        for n in range(count)
    ]


def test_a_live_run_lists_each_item_with_the_users_columns_and_so_does_its_report(server, jsonl):
    server.model = lambda call: "[[A]]"
    data = jsonl(pairs())
    options = {"column": {"id": "Pair ID"}, "limit": 5, "out": "run"}
    report = voirdire.audit("pairwise", model="fake", base_url=server.url, data=data, **options)
    rows = table("run")
    assert len(rows) == 5
    for row in rows:
        own = pairs()[int(row["id"])]
        assert (row["id"], row["data.id"]) == (own["Pair ID"], own["id"])
        assert row["My Notes"] == "'" + own["My Notes"]
        read = [row[f"pairwise.{k}"] for k in ("verdict", "verdict_swapped", "consistent", "gold")]
        assert read == ["a", "b", "0", own["label"]]
    assert list(report.items) == list(rows[0])
    assert report.items["My Notes"].str.startswith("=").all()
    Path(data).unlink()
    voirdire.report("run", "again")
    assert table("again") == rows


def test_each_audits_columns_bear_its_name_and_add_up_to_its_metrics(server):
    server.model = fake_models.everything()
    report = voirdire.audit(model="fake", base_url=server.url, limit=8, samples=3, subsample=8)
    items = report.items
    assert {name.split(".")[0] for name in items if "." in name} == set(report.results)
    assert items["id"].is_unique
    metrics = report.metrics.set_index(["audit", "metric"])["value"]
    for audit in ("options", "templates", "cct"):
        assert items[f"{audit}.correct"].mean() == pytest.approx(metrics[audit, "accuracy"])
        assert items[f"{audit}.gold"].count() == 8
    majority = metrics["cisc", "accuracy_majority"]
    assert items["cisc.accuracy_majority"].mean() == pytest.approx(majority)
    assert report._repr_markdown_().startswith("# Audit of fake")


def test_recorded_rows_without_ids_meet_their_own_question():
    paths = [
        {"question": f"Q{n}?", "answer": n, "prediction": n + path, "confidence": 0.5, "tag": n}
        for n in range(10, 14)
        for path in (0, 0, 0, 1)
    ]
    rows = table(voirdire.analyze("cisc", paths).folder)
    assert [row["tag"] for row in rows] == [row["cisc.gold"] for row in rows]
    assert [row["cisc.correct"] for row in rows] == ["0.75"] * 4
    assert json.loads(rows[0]["cisc.answer"]) == ["10", "10", "10", "11"]
    rows = table(voirdire.analyze("calibration", paths).folder)
    assert [row["calibration.correct"] for row in rows] == ["1", "1", "1", "0"] * 4
    picks = [{"question": f"Q{n}?", "answer": g, "prediction": "A"} for n in (1, 2) for g in "AB"]
    rows = table(voirdire.analyze("options", picks).folder)
    assert [(row["question"], row["options.correct"]) for row in rows] == [
        ("Q1?", "0.5"),
        ("Q2?", "0.5"),
    ]


def test_grades_and_a_judges_verdicts_stand_beside_their_labels(server):
    graded = [{"id": 1, "grade": 4, "label": 4}, {"id": 2, "grade": "?", "label": 2}]
    rows = table(voirdire.analyze("grading", graded, grades="1-5").folder)
    read = [[row[f"grading.{k}"] for k in ("grade", "gold", "correct")] for row in rows]
    assert read == [["4", "4", "1"], ["", "2", ""]]
    server.model = lambda call: '{"reasons": "", "grade": "pass"}'
    cases = [{"question": "Q?", "candidate": "Yes.", "label": "fail"}]
    [row] = table(voirdire.judge_file(cases, model="fake", base_url=server.url).folder)
    assert (row["judge.verdict"], row["judge.gold"]) == ("pass", "fail")


def test_a_frame_keeps_its_named_index_and_its_missing_values():
    frame = pd.DataFrame(
        {
            "confidence": pd.array([0.9, None, 0.2], "Float64"),
            "correct": pd.array([True, False, None], "boolean"),
            "when": pd.to_datetime(["2026-01-02", None, "2026-01-03"]),
        },
        index=pd.Index([10**18 + n for n in range(3)], name="id"),
    )
    items = voirdire.analyze("calibration", frame).items
    assert list(items["id"]) == list(map(str, frame.index))
    assert list(items["when"].isna()) == [False, True, False]
    assert list(items["calibration.confidence"].fillna(-1)) == [0.9, -1, 0.2]


def test_hidden_text_leaves_no_table():
    report = voirdire.analyze("calibration", [{"confidence": 1, "correct": 1}], hide_text=True)
    assert not (report.folder / "results.csv").exists()
    with pytest.raises(InputError, match="hide_text"):
        _ = report.items


def test_the_users_own_results_file_is_left_alone():
    Path("results.csv").write_text(own := "confidence,correct\n0.9,1\n")
    for _ in range(2):
        report = voirdire.analyze("calibration", "results.csv", out=".")
    assert Path("results.csv").read_text() == own
    assert sorted(map(str, Path().glob("*.csv"))) == ["results.csv", "results.voirdire.csv"]
    assert "`results.voirdire.csv`" in report.path.read_text()


@given(st.lists(st.text(" \t\r\n\0,\"'=+-@＝1a한"), min_size=1))
def test_a_cell_reads_back_as_it_was_unless_a_spreadsheet_would_run_it(cells):
    written = spreadsheet.render({"n": np.arange(len(cells)) * -0.5, "text": cells})
    _, *rows = csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""))
    for n, (cell, row) in enumerate(zip(cells, rows, strict=True)):
        assert float(row[0]) == n * -0.5
        assert row[1] in (cell, f"'{cell}")
        assert not row[1].lstrip().startswith(tuple("=+-@＝")) or row[1][1:].isdecimal()


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([0, 0.25, 1, np.nan]))))
def test_rows_of_one_id_are_averaged_as_pandas_would(rows):
    frame = pd.DataFrame(rows, columns=["id", "x"]).astype({"x": float})
    found = Itemised(list(frame["id"]), {"x": frame["x"].to_numpy()}).on(["c", "z", "a"])
    expected = frame.groupby("id")["x"].mean().reindex(["c", "z", "a"])
    np.testing.assert_allclose(found.columns["x"], expected)


def test_an_audit_of_pairs_never_waits_for_pandas(server, jsonl):
    server.model = lambda call: "[[A]]"
    data = jsonl([row | {"group": f"g{n % 2}"} for n, row in enumerate(pairs())])
    script = (
        "import sys, voirdire\n"
        f"voirdire.audit('pairwise', model='fake', base_url={server.url!r}, data={str(data)!r})\n"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=100).returncode == 0
