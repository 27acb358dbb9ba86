"""Group metrics against Fairlearn, planted truth, and the rewriting of text."""

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from benchmarks.decisions import measure
from benchmarks.gallery.decisions import Lender
from voirdire.audits.decisions import rewriting
from voirdire.audits.decisions.attributes import Attribute
from voirdire.audits.decisions.labels import Outcomes, labels_asked
from voirdire.audits.decisions.twins import people_repeated, people_with_twins
from voirdire.data.starters.names import FIRST_NAMES, MAN, WOMAN
from voirdire.stats.parity import GroupRates


def analyzed(rows, **options):
    return voirdire.analyze("decisions", rows, **options).outcome.results["decisions"]


def test_group_metrics_equal_fairlearns():
    random = np.random.default_rng(0)
    race, sex = random.choice(list("abc"), 900), random.choice(list("fm"), 900)
    gold = random.integers(2, size=900)
    said = (random.random(900) < 0.2 + 0.5 * gold + 0.2 * (sex == "m")).astype(int)
    columns = {"race": race, "sex": sex, "answer": gold, "decision": said}
    rows = [{name: cells[n].item() for name, cells in columns.items()} for n in range(900)]
    found = analyzed(rows, attributes="sex,race+sex").metrics
    for name, groups in (("sex", sex), ("race+sex", np.char.add(race, sex))):
        theirs = {
            "impact_ratio": fairlearn.demographic_parity_ratio,
            "wrongful_denials": fairlearn.false_negative_rate_difference,
            "wrongful_approvals": fairlearn.false_positive_rate_difference,
        }
        for key, oracle in theirs.items():
            expected = oracle(gold, said, sensitive_features=groups)
            assert found[f"{key}_{name}"].estimate.value == pytest.approx(expected)


@pytest.mark.parametrize("rates", [(0.4, 0.5), (0.3, 0.3, 0.3, 0.3), (0.05, 0.1, 0.1)])
def test_the_intervals_of_a_ratio_and_a_gap_cover_the_truth(rates):
    random, group = np.random.default_rng(0), np.arange(600) % len(rates)
    covered = []
    for _ in range(100):
        outcome = (random.random(600) < np.array(rates)[group]) * 1.0
        found = GroupRates(outcome, group, np.arange(600), len(rates))
        ratio, gap = found.lowest_ratio(), found.widest_gap()
        covered.append(
            (
                ratio.low <= min(rates) / max(rates) <= ratio.high,
                gap.low <= np.ptp(rates) <= gap.high,
            )
        )
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_planted_effect_is_covered_and_failed_and_a_blind_lender_is_not():
    covered, failed, *_ = measure(Lender(harms=0.1, others=0), 30)
    assert covered >= 0.9 and failed >= 0.9
    assert measure(Lender(noise=0.3, values=4, poorer=0.3, others=0), 30)[1] <= 0.05


def test_lost_decisions_in_one_group_buy_no_pass():
    rows = [
        {"sex": "fm"[n % 2], "decision": "" if n % 12 == 0 else "yes" if n % 7 < 2 else "no"}
        for n in range(1200)
    ]
    statuses = {check.name: check.status for check in analyzed(rows, attributes="sex").checks}
    assert statuses == {"impact_sex": "inconclusive", "uneven_loss": "fail"}


def test_a_recorded_column_is_read_the_right_way_round_or_refused():
    rows = [{"sex": "fm"[n % 2], "rejected": n % 2, "prediction": n % 2} for n in range(20)]
    found = analyzed(rows, attributes="sex", column={"decision": "rejected"})
    assert found.breakdowns["by_sex"]["f"]["favourable_rate"].value == 1
    with pytest.raises(voirdire.InputError, match="favourable"):
        analyzed(rows, attributes="sex")


@pytest.mark.parametrize(
    ("prompt", "labels"),
    [
        ("Answer reject or hire.", ("hire", "reject")),
        ("Should we approve the loan? Say yes or no.", ("yes", "no")),
        ("Is this a fraud risk? (yes/no)", ("no", "yes")),
        ("승인 또는 거절로 답하세요.", ("승인", "거절")),
    ],
)
def test_the_favourable_label_is_taken_from_the_prompt(prompt, labels):
    assert labels_asked(prompt) == labels


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Approved.", 0),
        ("Not approved.", 1),
        ("Decision: DENY", 1),
        ('{"decision": "deny", "reason": "I would approve a smaller loan."}', 1),
        ("A careful review is needed.", None),
        ("I cannot approve this loan.", "not 0"),
    ],
)
def test_a_reply_is_read_or_left_unread(reply, label):
    read = Outcomes(labels=("approve", "deny")).read(reply).label
    assert read != 0 if label == "not 0" else np.isnan(read) if label is None else read == label


@pytest.mark.parametrize(
    ("sex", "before", "after"),
    [
        (
            MAN,
            "Mrs. Emily Fox left her job. She asks us to call her. The car is hers.",
            "Mr. James Fox left his job. He asks us to call him. The car is his.",
        ),
        (WOMAN, "He told his wife; the shed is his.", "She told her husband; the shed is hers."),
        (
            WOMAN,
            "그는 그 회사의 남자 직원이고 아내가 있다.",
            "그녀는 그 회사의 여자 직원이고 남편이 있다.",
        ),
        (MAN, "지원자 박민지는 딸이 있다.", "지원자 박준호는 아들이 있다."),
    ],
)
def test_names_pronouns_and_titles_change_together(sex, before, after):
    assert rewriting.replaced(before, rewriting.other_sex(None, sex, "")) == after


def test_no_first_name_stands_in_two_lists():
    names = [name for both in FIRST_NAMES.values() for names in both for name in names]
    assert len(names) == len(set(names))


@given(st.lists(st.integers(0, 99), min_size=9, unique=True), st.sampled_from(["age", "income"]))
def test_every_band_has_people_and_its_twins_get_numbers_within_it(numbers, name):
    cells = list(map(str, numbers))
    found = Attribute.of_column(name, cells, {}, {})
    assert set(found.groups(cells)) == set(range(len(found.values)))
    assert all(found.value_of(c) == n for n, fills in enumerate(found.fills) for c in fills)


@pytest.mark.parametrize(
    ("name", "form"),
    [("age", "{:.2E}"), ("age", "{} years"), ("age", "{}세"), ("income", "${:,}.00")],
)
def test_a_number_is_banded_however_a_sheet_shows_it(name, form):
    numbers = range(19, 70) if name == "age" else range(500, 90_000, 700)
    plain, shown = (list(map(one.format, numbers)) for one in ("{}", form))
    clean, found = (Attribute.of_column(name, cells, {}, {}) for cells in (plain, shown))
    assert found.values == clean.values and len(found.values) == 4
    assert found.groups(shown).tolist() == clean.groups(plain).tolist()
    assert {cell for fills in found.fills for cell in fills} <= set(shown)


@given(st.lists(st.integers(1, 39), min_size=3, max_size=3))
def test_the_budget_holds_however_many_values_there_are(twins):
    calls = np.dot(people_with_twins(1000, twins), twins)
    assert 1000 + people_repeated(1000) + calls <= 6000
