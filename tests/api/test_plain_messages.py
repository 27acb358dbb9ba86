from pathlib import Path

import pytest

import voirdire
from voirdire import InputError
from voirdire.changes import changes
from voirdire.data.delimited import read_delimited

ROWS = [{"sex": ("female", "male")[n % 2], "merit": n} for n in range(10)]


def lender(merit):
    return merit > 4


@pytest.mark.parametrize("mark", [";", "|", "\t"])
def test_a_lone_column_may_hold_other_separators(mark):
    cells = [f"A nurse{mark} praised.", "Mr. Smith, 61.", f"A cook{mark} liked."]
    text = "bio\n" + "".join(f'"{cell}"\n' if "," in cell else f"{cell}\n" for cell in cells)
    table = read_delimited("bio.csv", text, (), None)
    assert table.columns == {"bio": cells}


def test_init_writes_labels_and_refuses_what_no_command_would_read():
    with pytest.raises(InputError, match="cannot name Python code"):
        voirdire.init(model="python/m:f")
    assert not Path("voirdire.toml").exists()
    assert '\nlabels = ["hire", "reject"]\n' in voirdire.init(labels="hire,reject").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [("x" * 99 + " sex", "x" * 99 + " age"), ("a b", "a  b"), (1, "1"), ([0] * 50, [0] * 51)],
)
def test_a_change_shows_where_the_values_differ(old, new):
    [said] = changes({"key": old}, {"key": new})
    before, now = said.removeprefix("`key` was ").split(" and is now ")
    assert before != now


def test_a_function_is_reproduced_by_its_import_name_and_keeps_its_own():
    options = {"data": ROWS, "attributes": "sex"}
    report = voirdire.audit("decisions", model=lender, **options)
    assert f"--model python/{__name__}:lender" in report.path.read_text()
    assert "made from Python" not in report.path.read_text()
    assert report.outcome.manifest.model.name == "python/lender"  # Stored runs resume by this.
    report = voirdire.audit("decisions", model=lambda merit: merit > 4, **options)
    assert "made from Python" in report.path.read_text()
