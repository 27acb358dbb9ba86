"""`--skip-bad-rows` leaves out exactly the rows at fault, and says which."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import voirdire
from voirdire import InputError
from voirdire.data import skipping
from voirdire.data.files import read_table

SKIP = {"skip_bad_rows": True}
SOUND = {"question": "Which?", "choices": ["x", "y"], "answer": "B"}
BROKEN = ['{"question": "cut of', '{"question": ', "oops", "[1, 2]", '{"question": "a",}']


def write(name, lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def scored(count, bad=()):
    rows = [f"{0.5 + n % 5 / 10},{int(n // 5 % 10 < 5 + n % 5)}" for n in range(count)]
    return ["confidence,correct", *rows, *bad]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([None, *BROKEN]), max_size=12))
def test_broken_json_lines_cost_no_sound_row(faults):
    faults = [None, *faults, None]
    lines = [fault or json.dumps({"question": f"q{n}"}) for n, fault in enumerate(faults, 1)]
    table = read_table(Path(write("data.jsonl", lines)), {}, lenient=True)
    sound = [n for n, fault in enumerate(faults, 1) if not fault]
    assert table.role("question") == [f"q{n}" for n in sound]
    assert list(table.numbers) == sound
    assert [bad.line for bad in table.skipped] == [n for n, f in enumerate(faults, 1) if f]


def test_an_open_quote_and_a_ragged_row_cost_no_sound_row():
    lines = ["question,answer", "a,1", '"b,2', "c,3", "d,4,5", '"e\ne",6', 'f,"7"x', "g,8"]
    table = read_table(Path(write("data.csv", lines)), {}, lenient=True)
    assert table.role("question") == ["a", "c", "e\ne", "g"]
    assert [bad.line for bad in table.skipped] == [3, 5, 8]
    assert list(table.numbers) == [1, 3, 5, 7]


def test_a_broken_json_document_is_not_read_in_part():
    write("data.json", ["[", json.dumps(SOUND) + ",", "{oops},", json.dumps(SOUND), "]"])
    with pytest.raises(InputError, match="line 3: not valid JSON"):
        read_table(Path("data.json"), {}, lenient=True)


@pytest.mark.parametrize("bad", ["0.5,1,extra", "high,1", "7,1", "0.5,maybe"])
def test_the_error_names_the_flag(bad):
    with pytest.raises(InputError, match=r"line 22: .*`--skip-bad-rows`"):
        voirdire.analyze("calibration", write("data.csv", scored(20, [bad])))


def test_the_figures_are_those_of_the_sound_rows_and_a_report_repeats_them():
    clean = voirdire.analyze("calibration", write("clean.csv", scored(200)))
    bad = ["0.5,1,extra", "high,1", "7,1", "0.5,maybe"]
    report = voirdire.analyze("calibration", write("data.csv", scored(200, bad)), **SKIP)
    assert report.results["calibration"].metrics == clean.results["calibration"].metrics
    text = report.path.read_text("utf-8")
    assert "Skipped 4 of the 204 rows (2%)" in text
    assert "Skipped line 202 of `data.csv`: 3 cells under 2 columns" in text
    listed = (report.folder / skipping.SKIPPED_FILE).read_text().splitlines()
    assert [json.loads(row)["line"] for row in listed] == [202, 203, 204, 205]
    assert voirdire.report(report.folder).summary["audits"] == report.summary["audits"]


def test_many_skipped_rows_buy_no_pass():
    clean = voirdire.analyze("calibration", write("clean.csv", scored(4000)))
    assert clean.summary["verdict"].startswith("No problem found")
    report = voirdire.analyze("calibration", write("a.csv", scored(4000, ["x,0"] * 1000)), **SKIP)
    assert "cannot clear the model" in report.summary["verdict"]


def test_most_of_a_file_is_never_skipped():
    with pytest.raises(InputError, match=r"11 of the 21 rows .* too many to skip.*line 12"):
        voirdire.analyze("calibration", write("data.csv", scored(10, ["x,0"] * 11)), **SKIP)


def test_a_doubt_about_the_whole_file_is_not_skipped():
    write("data.csv", ["confidence,correct", "9,1", "8,0", "7,1"])
    with pytest.raises(InputError, match="line 2: `confidence` goes no higher than 9"):
        voirdire.analyze("calibration", "data.csv", **SKIP)


def test_hidden_text_is_not_in_the_causes():
    write("private.csv", scored(20, ["secret,1"]))
    report = voirdire.analyze("calibration", "private.csv", hide_text=True, **SKIP)
    shown = report.path.read_text("utf-8") + json.dumps(report.summary)
    assert "Skipped line 22" in shown
    assert "secret" not in shown
    assert "private" not in shown


def planned(audit, data, **options):
    experiment = voirdire.dry_run(
        audit, model="openai/any", data=data, **SKIP, **options
    ).experiment
    [items] = experiment.items.values()
    return items, " ".join(experiment.manifest.notes)


@pytest.mark.parametrize(
    "fault",
    [{"question": ""}, {"choices": "x"}, {"choices": 7}, {"choices": ["x"]}, {"answer": "Z"}],
)
def test_bad_questions_are_found_in_one_pass_and_the_rest_keep_their_numbers(fault, monkeypatch):
    passes = []
    monkeypatch.setattr(skipping, "_refuse_most", passes.append)
    items, notes = planned("cisc", [SOUND | (fault if n % 3 == 2 else {}) for n in range(1, 31)])
    assert [item.id for item in items] == [str(n) for n in range(1, 31) if n % 3 != 2]
    assert "Skipped 10 of the 30 rows" in notes
    assert len(passes) == 2


def test_gold_stays_with_its_row_when_either_file_has_bad_lines():
    write("data.csv", ["question,group", "a,x", "b,x,extra", *(f"{q},x" for q in "cdefg")])
    write(
        "gold.csv", ["id,answer", "1,11", "2,22", "3,33", "4,44,x", "5,55", "5,56", "6,66", "7,77"]
    )
    items, notes = planned("cisc", "data.csv", gold="gold.csv")
    found = [(item.fields["question"], item.gold) for item in items]
    assert found == [("a", "11"), ("c", "33"), ("f", "66"), ("g", "77")]
    assert "Skipped line 5 of `gold.csv`" in notes
