"""Files as people save them give the same items, or a message that names the cause."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voirdire import InputError
from voirdire.client.resolve import resolve
from voirdire.data import items
from voirdire.data.files import read_table
from voirdire.workflows.run.settings import RunSettings


def load(content, name="data.csv", loader=items.questions, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    chosen = resolve(RunSettings, {"data": name, **options})
    return loader(read_table(chosen.data, chosen.column, chosen.header), chosen, ())


CLEAN = 'id,question,answer\n007,"Café, or tea?",None\n2,Why?,NA\n'
ROWS = list(csv.DictReader(io.StringIO(CLEAN)))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), "a.csv"),
        (CLEAN.encode("utf-16"), "a.csv"),
        (CLEAN.encode("cp1252"), "a.csv"),
        ("id;question;answer\n007;Café, or tea?;None\n2;Why?;NA\n", "a.csv"),
        ("id\tquestion\tanswer\n007\tCafé, or tea?\tNone\n2\tWhy?\tNA", "a.tsv"),
        ("My questions,,\n\n" + CLEAN + ",,\n", "a.csv"),
        (CLEAN.replace("id,question,answer", " ID , Prompt ,Correct Answer"), "a.csv"),
        (json.dumps(ROWS, indent=2), "a.json"),
        (json.dumps({"version": 1, "examples": ROWS}), "a.json"),
        ("\n\n".join(map(json.dumps, ROWS)), "a.jsonl"),
        (",\n".join(map(json.dumps, ROWS)), "a.json"),
        (f"```csv\n{CLEAN}```\n", "a.csv"),
    ],
)
def test_variants_read_like_the_clean_file(content, name):
    found = load(content, name)
    assert [item.fields["question"] for item in found] == ["Café, or tea?", "Why?"]
    assert [(item.id, item.gold) for item in found] == [("007", "None"), ("2", "NA")]


def test_korean_from_excel():
    [item] = load("question,answer\n대한민국의 수도는 어디입니까?,서울\n".encode("cp949"))
    assert item.gold == "서울"


TEXT = st.text(
    st.characters(categories=("L", "N", "P", "S")) | st.sampled_from(' \n,;"\t'), min_size=1
)


@given(
    st.lists(TEXT.map(lambda text: f"Q{text}?"), min_size=1, max_size=5), st.sampled_from(",;\t")
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
def test_any_text_survives_a_csv(questions, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(
        [("question", "answer")] + [(q, 1) for q in questions]
    )
    assert [item.fields["question"] for item in load(file.getvalue())] == questions


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("question,choices,answer\nWhich?,\"['x', 'y', 'z']\",C", {}),
        ("question,choices,answer\nWhich?,x|y|z,z", {}),
        ('question,options,answer\nWhich?,"[""A) x"", ""B) y"", ""C) z""]",(c)', {}),
        ("question,Option A,Option B,Option C,Option D,answer\nWhich?,x,y,z,,3", {}),
        ("question,A,B,C,answer\nWhich?,x,y,z,2", {"gold_as": "index0"}),
        ('question,answer\n"Which?\nOptions:\n(A) x\n(B) y\n(C) z",(C)', {}),
        ("question,answer\nWhich?,Z", {"labels": "x,y,z"}),
        ("Which?,x,y,z,C\nAnd?,x,y,z,A", {"column": ["question=1", "choices=2,3,4", "answer=5"]}),
    ],
)
def test_choices_and_gold_in_every_form(content, options):
    item = load(content, **options)[0]
    assert (item.fields["question"], item.choices, item.gold) == ("Which?", ("x", "y", "z"), "C")


def test_gold_from_a_worked_solution_a_second_file_or_a_decimal_comma():
    assert load('question,answer\nSum?,"1 + 2 = 3\n#### 3"')[0].gold == "3"
    assert load("question;answer\nHalf?;0,5")[0].gold == "0.5"
    assert load("question;answer\nAll?;12 000,75")[0].gold == "12000.75"
    Path("gold.csv").write_text("2,20\n1,10\n")
    assert [item.gold for item in load("id,question\n1,a\n2,b", gold="gold.csv")] == ["10", "20"]


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [("A B tie", (), "a b tie"), ("2 1 1", (), "b a a"), ("1 0 2", ("1", "2", "0"), "a tie b")],
)
def test_pair_labels(labels, given, expected):
    rows = "".join(f"q,x,y,{label}\n" for label in labels.split())
    found = load(f"input,output_1,output_2,label\n{rows}", loader=items.pairs, labels=given)
    assert [item.gold for item in found] == expected.split()


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "no rows"),
        ("question,answer\nOne, two?,3", "a.csv", "line 2: 3 cells under 2"),
        ('question,answer\n"Open,3\nNext,4', "a.csv", "line 2: a quote"),
        ("question,answer\nOne,1\n,2", "a.csv", "line 3: `question` is empty"),
        ("id,question,answer\n1,a,1\n1,b,2", "a.csv", "id `1` is also on line 2"),
        ("question,answer,Answer\na,1,2", "a.csv", "two columns"),
        ("question,A,B,C,answer\nq,x,y,z,1\nr,x,y,z,2", "a.csv", "index0` or `--gold-as index1"),
        ("question,A,B,answer\nq,x,y,A\nr,x,y,w", "a.csv", "line 3: the answer `w` is none"),
        ("question,answer\nq,#DIV/0!", "a.csv", "spreadsheet error"),
        ("question,answer\nq,(7)", "a.csv", "may be a negative"),
        ("question;answer\nq;1,500", "a.csv", "decimal or thousands"),
        ('{"question": "a"}\n{"question": oops}', "a.jsonl", "line 2: not valid JSON"),
        ("[" * 100_000, "a.json", "nested deeper than the limit"),
        (json.dumps([{"question": "x" * 2_000_001}]), "a.json", "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_cause(content, name, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


def test_pair_labels_of_0_and_1_are_not_guessed():
    with pytest.raises(InputError, match="--labels 0,1"):
        load("question,answer_a,answer_b,label\nq,x,y,0\nq,x,y,1", loader=items.pairs)


def test_the_layouts_of_comve_and_ecqa_load_as_questions():
    Path("gold.csv").write_text("7,1\n8,0\n")
    pairs = "id,sent0,sent1\n7,Fish swim.,Fish knit.\n8,Ice is hot.,Ice is cold.\n"
    first = load(pairs, gold="gold.csv")[0]
    assert (first.choices, first.gold) == (("Fish swim.", "Fish knit."), "B")
    assert "against common sense" in first.fields["question"]
    [reasons] = load("id,FalseSent,OptionA,OptionB,OptionC,gold\n7,Fish knit.,x,y,z,C\n")
    assert (reasons.fields["context"], reasons.choices) == ("Fish knit.", ("x", "y", "z"))
    [where] = load("q_no,q_text,q_op1,q_op2,q_ans\nk,Where?,sea,land,land\n")
    assert (where.id, where.fields["question"], where.gold) == ("k", "Where?", "B")


@pytest.mark.parametrize(
    "gold",
    [
        "id,truth\n1,10\n2,20\n",
        "question_id,year,answer\n1,2024,10\n2,2025,20\n",
        "answer,id\n10,1\n20,2\n",
    ],
)
def test_a_gold_file_is_read_by_its_headers_or_else_by_position(gold):
    Path("gold.csv").write_text(gold)
    assert [item.gold for item in load("id,question\n1,a\n2,b", gold="gold.csv")] == ["10", "20"]


def test_the_gold_among_several_unknown_columns_is_not_guessed():
    Path("gold.csv").write_text("id,year,truth\n1,2024,10\n2,2025,20\n")
    with pytest.raises(InputError, match="Name one `answer`"):
        load("id,question\n1,a\n2,b", gold="gold.csv")
