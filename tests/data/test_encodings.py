"""A file is read in the encoding that it was saved in, which is named unless it is UTF-8."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import voirdire
from voirdire import InputError
from voirdire.data.files import read_table
from voirdire.data.text import read_text

SAVED = [
    ("gbk", "中国的首都是哪里？"),
    ("shift_jis", "日本の首都はどこですか？"),
    ("cp1250", "Jaké je hlavní město České republiky?"),
    ("cp1251", "Какая столица России?"),
    ("cp1252", "Où est le café – “déjà”?"),
    ("cp1252", "What is 5 × 3?"),
    ("cp1252", "It’s £5 or 6 €?"),
    ("cp949", "한국의 수도는 어디입니까?"),
    ("utf-16", "Où est 서울?"),
    ("utf-16-le", "Plain English?"),
]


@pytest.mark.parametrize(("english", "own"), [(0, 1), (0, 300), (10_000, 1)])
@pytest.mark.parametrize(("encoding", "question"), SAVED)
def test_short_and_long_files_are_read_as_saved(encoding, question, english, own):
    asked = ["What is two and two?"] * english + [question] * own
    rows = "".join(f"{n},{text},x\n" for n, text in enumerate(asked))
    Path("data.csv").write_bytes(f"id,question,answer\n{rows}".encode(encoding))
    table = read_table(Path("data.csv"), {})
    assert table.role("question") == asked
    assert "`data.csv` was read as" in table.notes[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["", "+AGE-", '<meta charset="koi8-r">', "# coding: latin-1\n", "~{<:~}"]),
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")),
)
def test_valid_utf8_is_never_read_as_anything_else(start, text):
    Path("data.txt").write_bytes((start + text).encode())
    assert read_text(Path("data.txt")) == start + text


def test_a_named_encoding_serves_the_gold_and_the_next_report():
    Path("said.csv").write_bytes("id,prediction,confidence\n1,да,0.9\n2,нет,0.8\n".encode("cp866"))
    Path("gold.csv").write_bytes("id,answer\n1,да\n2,да\n".encode("cp866"))
    first = voirdire.analyze("calibration", "said.csv", gold="gold.csv", encoding="cp866")
    assert first.results["calibration"].metrics["accuracy"].estimate.value == 0.5
    assert "`gold.csv` was read as cp866" in first.path.read_text("utf-8")
    assert voirdire.report(first.folder).summary["audits"] == first.summary["audits"]


def test_the_encoding_is_named_before_any_call(cli):
    Path("data.csv").write_bytes("question,answer\n中国的首都是哪里？,北京\n".encode("gbk"))
    shown = cli("audit", "cisc", "--model", "openai/any", "--data", "data.csv", "--dry-run").output
    assert "data.csv was read as GB18030" in shown
    assert "中国的首都是哪里？" in shown


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("klingon", "`--encoding`: name an encoding"),
        ("base64", "`--encoding`: name an encoding"),
        ("utf-8", "line 2: the bytes are not `utf-8`"),
    ],
)
def test_a_wrong_encoding_is_explained(encoding, message):
    Path("data.csv").write_bytes("question,answer\ncafé?,x\n".encode("cp1252"))
    with pytest.raises(InputError, match=message):
        voirdire.dry_run("cisc", model="openai/any", data="data.csv", encoding=encoding)


def test_one_stray_byte_does_not_garble_a_utf8_file():
    row = "한국의 수도는 어디입니까?,서울\n".encode()
    Path("data.csv").write_bytes(b"question,answer\n" + row + b"caf\xe9,x\n" + row)
    with pytest.raises(InputError, match="line 3: the bytes are not `utf-8`"):
        read_table(Path("data.csv"), {})
