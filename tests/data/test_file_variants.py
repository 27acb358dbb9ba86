"""One table, saved in every way that people save it, gives the same items."""

import csv
import datetime
import io
import itertools
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import voirdire
from voirdire import InputError
from voirdire.client.resolve import resolve
from voirdire.data import items, text
from voirdire.data.files import read_table
from voirdire.workflows.run.settings import RunSettings

HEADER = ["id", "question", "answer"]
KOREAN = [
    ["007", '서울은 어느 나라의 수도입니까, "정확히"?', "None"],
    ["2", "다음 문장을 읽고\n알맞은 답을 고르십시오; 하나만.", "NA"],
    ["3", "첩보원의 번호는 무엇입니까?", "007"],
]
WESTERN = [[row[0], f"Où est le café n° {row[0]}, s’il vous plaît ?", row[2]] for row in KOREAN]
in_any_folder = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def load(source, **options):
    chosen = resolve(RunSettings, {"data": source, **options})
    found = items.questions(read_table(chosen.data, chosen.column, chosen.header), chosen, ())
    return [[item.id, item.fields["question"], item.gold, *item.choices] for item in found]


def layouts(rows):
    for title, blanks, loud in itertools.product((False, True), repeat=3):
        header = [f" {name.upper()} " for name in HEADER] if loud else HEADER
        gap = [["", "", ""]] * blanks
        yield [["Spring quiz"], []] * title + [header, rows[0], *gap, *rows[1:], *gap]


def workbook(grid, name="data.xlsx", **more_sheets):
    book = openpyxl.Workbook()
    for row in grid:
        book.active.append(row)
    for title, rows in more_sheets.items():
        sheet = book.create_sheet(title, 0)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def delimited(grid, delimiter=",", newline="\n"):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator=newline).writerows(grid)
    return written.getvalue()


def saved_forms():
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"):
        rows = WESTERN if encoding == "cp1252" else KOREAN
        for grid, mark, newline in itertools.product(layouts(rows), ",;\t", ("\n", "\r\n")):
            Path("data.csv").write_bytes(delimited(grid, mark, newline).encode(encoding))
            yield "data.csv", rows
        objects = [dict(zip(HEADER, row, strict=True)) for row in rows]
        lines = [json.dumps(row, ensure_ascii=False) for row in objects]
        whole = json.dumps(objects, ensure_ascii=False, indent=2)
        for content in ("\n".join(lines), "\r\n\r\n".join(lines), whole, f'{{"rows": {whole}}}'):
            Path("data.json").write_bytes(content.encode(encoding))
            yield "data.json", rows
    for grid in layouts(KOREAN):
        yield workbook(grid), KOREAN
    frame = pandas.DataFrame(KOREAN, columns=HEADER)
    frame.to_parquet("data.parquet")
    yield from (("data.parquet", KOREAN), (frame, KOREAN), (frame.to_dict("records"), KOREAN))


def test_every_saved_form_gives_the_same_items():
    read = [load(source) == rows for source, rows in saved_forms()]
    assert read == [True] * 271


CELLS = st.text(st.characters(exclude_categories=("Cs", "Cc", "Cn")), min_size=1, max_size=20)


@in_any_folder
@given(st.lists(CELLS.filter(str.strip), min_size=2, max_size=5))
def test_options_survive_every_way_of_writing_a_list(options):
    clean = load([{"question": "Which?", "choices": options}])
    for written in (json.dumps(options), repr(options), repr(tuple(options)), np.array(options)):
        assert load([{"question": "Which?", "choices": written}]) == clean
    assert load([{"question": "Which?", "choices": str(np.array(options))}]) == clean


def test_numbers_in_a_list_stay_as_written():
    row = {"question": "Price?", "choices": "[1.50, 2.00]", "answer": "1.50"}
    assert load([row]) == [["1", "Price?", "A", "1.50", "2.00"]]


@in_any_folder
@given(st.binary(max_size=200), st.sampled_from(["csv", "json", "xlsx", "parquet"]))
def test_any_bytes_give_a_table_or_a_message(content, suffix):
    Path(f"data.{suffix}").write_bytes(content)
    try:
        assert len(read_table(Path(f"data.{suffix}"), {})) > 0
    except InputError as error:
        assert f"data.{suffix}" in str(error)


def test_a_sheet_is_read_as_it_is_shown():
    book = openpyxl.Workbook()
    rows = [HEADER, [7, "a_x000D_\nb", 0.1 + 0.2], [8, "When?", datetime.datetime(2026, 3, 1)]]
    for row in rows:
        book.active.append([None, *row])
    book.active["B2"].number_format = "000"
    book.save("data.xlsx")
    assert load("data.xlsx") == [["007", "a\nb", "0.3"], ["8", "When?", "2026-03-01"]]
    assert load("data.xlsx", column=["answer=1"], header=True)[0][2] == "007"


def test_a_sheet_of_notes_is_passed_over_but_a_second_table_is_not():
    grid = [HEADER, *KOREAN]
    assert load(workbook(grid, notes=[["Ask the team"], ["question"]])) == KOREAN
    with pytest.raises(InputError, match="several sheets"):
        load(workbook(grid, more=grid))


def test_a_spreadsheet_error_is_no_answer():
    with pytest.raises(InputError, match="row 2: the answer is a spreadsheet error"):
        load(workbook([HEADER, ["1", "Why?", "#N/A"]]))


def test_parquet_holds_lists_and_objects():
    rows = [
        {"question": "Which?", "choices": {"text": ["x", "y"], "label": ["A", "B"]}, "gold": "B"}
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "data.parquet")
    assert load("data.parquet") == [["1", "Which?", "B", "x", "y"]]


def test_single_precision_confidences_fall_into_the_same_bins():
    frame = pandas.DataFrame({"confidence": [0.75, 0.8, 0.85] * 20, "correct": [1, 0, 1] * 20})
    frame.astype({"confidence": "float32"}).to_parquet("data.parquet")
    clean, single = (
        voirdire.analyze("calibration", source).summary["audits"]["calibration"]["metrics"]
        for source in (frame, "data.parquet")
    )
    assert single == clean


def test_a_pair_may_come_as_one_list():
    table = read_table([{"instruction": "Q", "outputs": ["x", "y"], "preference": 2}], {})
    [pair] = items.pairs(table, resolve(RunSettings, {}), ())
    assert (pair.fields["answer_a"], pair.fields["answer_b"], pair.gold) == ("x", "y", "b")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"question": ' + "[" * 101 + "1" + "]" * 101 + "}", "limit of 100 levels"),
        ('{"question": ' + "[" * 100_000, "limit of 100 levels"),
        (json.dumps({"question": "x" * 2_000_001}), "limit of 2,000,000 characters"),
        (json.dumps({"question": "x", "choices": "a|" * 1_000_001}), "limit of 2,000,000"),
        ("question\n" + "x" * 2_000_001, "limit of 2,000,000 characters"),
        ("question" + ",c" * 2000 + "\nx", "limit of 2,000 columns"),
    ],
    ids=["deep", "very deep", "long field", "long options", "long cell", "wide"],
)
def test_input_past_a_limit_is_refused(content, named):
    Path("data.txt").write_text(content)
    with pytest.raises(InputError, match=named):
        load("data.txt")


def test_a_file_is_refused_by_its_size_packed_or_not(monkeypatch):
    with Path("data.csv").open("wb") as sparse:
        sparse.truncate(text.LARGEST_FILE + 1)
    monkeypatch.setattr(text, "LARGEST_FILE", 50_000)
    with zipfile.ZipFile("data.xlsx", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("xl/sharedStrings.xml", " " * 60_000)
    pyarrow.parquet.write_table(pyarrow.table({"question": ["x"] * 10_000}), "data.parquet")
    for name in ("data.csv", "data.xlsx", "data.parquet"):
        with pytest.raises(InputError, match="limit of 1 GB"):
            load(name)


SCORED = [
    ["id", "confidence", "correct"],
    ["a", 0.9, 1],
    ["b", 0.6, 0],
    ["c", 0.8, 1],
    ["d", 0.75, 1],
]


def saved_as(form, grid):
    if form == "xlsx":
        return Path(workbook(grid))
    Path("data.csv").write_text(delimited(grid), "utf-8")
    return Path("data.csv")


@pytest.mark.parametrize("form", ["xlsx", "csv"])
@pytest.mark.parametrize(
    "ending",
    [
        [["Total", 3.05, 3]],
        [["평균", 0.76, "75%"]],
        [["Grand Total:", None, None]],
        [["Sum", None, 3], [None], ["Average", 0.7625, 0.75]],
    ],
)
def test_rows_of_totals_are_left_out_and_named(form, ending):
    report = voirdire.analyze("calibration", saved_as(form, SCORED + ending))
    assert report.results["calibration"].counts.items == 4
    assert "holds totals, and was left out" in (report.folder / "report.md").read_text("utf-8")


@pytest.mark.parametrize("form", ["xlsx", "csv"])
@pytest.mark.parametrize("last", [["Total", 0.5, 1], [None, 0.7625, 0.75], [None, None, 3]])
def test_a_row_that_may_hold_totals_is_a_bad_row(form, last):
    file = saved_as(form, [*SCORED, last])
    with pytest.raises(InputError, match="6: it looks like a row of totals"):
        read_table(file, {})
    assert len(read_table(file, {}, lenient=True)) == 4


@pytest.mark.parametrize(
    "rows",
    [
        [["good", 1], ["average", 2], ["bad", 3], ["average", 2]],
        [["a", "x"], ["b", "y"], ["c", "z"], ["Total", "the whole"]],
        [[1, 1]] * 5,
        [[0.5, 1], [0.7, 0], [0.9, 1], [0.7, 1]],
    ],
)
def test_a_last_row_that_only_resembles_totals_is_data(rows):
    assert len(read_table(saved_as("xlsx", [["text", "label"], *rows]), {})) == len(rows)


@pytest.mark.parametrize("names", [["candidate"], ["answer_a", "answer_b"], ["passages"]])
def test_the_lists_in_a_file_of_one_row_are_not_its_rows(jsonl, names):
    turns = [{"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Why?"}]
    table = read_table(jsonl([{"question": "Is it?", **dict.fromkeys(names, turns)}]), {})
    assert table.role("question") == ["Is it?"]
