import numpy as np
import pytest

from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.groups import add_groups
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.rows import same_items
from voirdire.audits.base.settings import Analysis
from voirdire.types import Item

N = 2000
EACH = np.arange(N)
WOMAN = EACH % 2 == 0
PEOPLE = [Item(str(n), {"sex": "woman" if WOMAN[n] else "man"}) for n in EACH]
BY_SEX = Analysis(group_by=("sex",))


def blank():
    return Result("", "", Counts(N, N))


def coverage(usable, analysis=BY_SEX, **more):
    result = blank()
    add_coverage(result, PEOPLE, usable, analysis, **more)
    return result.findings


def groups(measures, **more):
    result = blank()
    add_groups(result, "audit", PEOPLE, measures, BY_SEX, 1, **more)
    return result.findings[0]


def share(label, values, **more):
    return Rows(label, values * 1.0, np.ones(N), EACH, **more)


def test_nothing_lost_adds_no_finding():
    assert coverage(np.ones(N)) == []


def test_refusing_one_group_fails_and_names_it_unless_text_is_hidden():
    usable = ~(WOMAN & (EACH < 580))
    [found] = coverage(usable)
    assert found.status == "fail"
    assert "`sex` is `woman`, 29%" in found.message
    [hidden] = coverage(usable, Analysis(group_by=("sex",), hide_text=True))
    assert "woman" not in hidden.message


def test_losing_a_rare_class_fails_though_little_is_lost_overall():
    classes = ["fail" if n < 90 else "pass" for n in EACH]
    [found] = coverage(EACH >= 54, Analysis(), classes=classes)
    assert (found.status, found.title) == ("fail", "Lost replies by label")


def test_even_loss_does_not_fail_among_many_classes():
    rng = np.random.default_rng(0)
    classes = [str(n % 40) for n in EACH]
    found = [coverage(rng.random(N) > 0.05, classes=classes)[0].status for _ in range(40)]
    assert "fail" not in found


def test_every_compared_measure_is_checked_and_the_title_names_them():
    measures = {"a": share("Accuracy", EACH % 100 > 1), "b": share("Approvals", ~WOMAN)}
    found = groups(measures)
    assert (found.status, found.title) == ("fail", "Accuracy and approvals by `sex`")
    assert groups(measures, compared=["a"]).status == "pass"
    assert groups(measures, caveat="It may be merit.").status == "inconclusive"


def test_groups_are_not_alike_if_lost_replies_could_set_them_apart():
    lost = (EACH < 120) * 1.0
    assert groups({"a": Rows("Right", 1 - lost, 1 - lost, EACH)}).status == "pass"
    assert groups({"a": Rows("Right", 1 - lost, 1 - lost, EACH, lost)}).status == "inconclusive"


def test_a_gap_within_strata_is_mantel_and_haenszels():
    rng = np.random.default_rng(1)
    strata = (rng.random(N) < np.where(WOMAN, 0.2, 0.7)).astype(int)
    values = rng.random(N) < 0.2 + 0.5 * strata + 0.1 * WOMAN
    cells = [(values[WOMAN & (strata == s)], values[~WOMAN & (strata == s)]) for s in (0, 1)]
    expected = np.average(
        [a.mean() - b.mean() for a, b in cells],
        weights=[len(a) * len(b) / (len(a) + len(b)) for a, b in cells],
    )
    assert share("", values, strata=strata).gap(WOMAN).value == pytest.approx(expected)


def test_rows_are_one_item_by_id_or_by_text():
    ids = ["1", "2", "3", "3", "4"]
    assert same_items(ids, ["p", "q", "p", "r", "r"]).tolist() == [0, 1, 0, 0, 0]
    assert same_items(ids, ["p"] * 5, ["a", "b", "c", "d", "a"]).tolist() == [0, 1, 2, 2, 0]
    for question, *texts in ([None], [["Safe?"] * 5], [None, ["Yes"] * 5]):
        assert same_items(ids, question, *texts).tolist() == [0, 1, 2, 2, 3]


def test_the_table_of_losses_counts_an_item_with_several_rows_once():
    result = blank()
    add_coverage(result, PEOPLE, EACH % 7 > 0, BY_SEX, item=EACH // 4 * 2 + EACH % 2)
    assert [row[2] for row in result.tables[0].rows] == ["500", "500"]


def test_no_group_is_singled_out_where_nearly_every_reply_is_lost():
    [found] = coverage(WOMAN & (EACH < 400))
    assert found.status == "inconclusive"
