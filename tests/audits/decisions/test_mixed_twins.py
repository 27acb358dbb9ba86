"""Twins that change several attributes at once spare calls, and hide no effect."""

import random
from collections import Counter

import pytest

import voirdire
from voirdire.audits.decisions.reading import DecisionSurvey
from voirdire.audits.decisions.twins import MIXED, Contrast, mixtures
from voirdire.data.starters.names import FIRST_NAMES
from voirdire.types import Item

SIZES = {"sex": 2, "age": 3, "name": 4}
CONTRASTS = [
    Contrast(name=name, parts=(name,), values=tuple((n,) for n in range(size)))
    for name, size in SIZES.items()
]


def test_each_value_is_met_beside_an_even_spread_of_the_other_attributes():
    draw = random.Random(0)
    beside = Counter()
    for number in range(3000):
        own = {name: draw.randrange(size) for name, size in SIZES.items()}
        rows = [own, *mixtures(Item(str(number), {}), own, CONTRASTS)]
        assert len(rows) == 4
        for age in range(3):
            row = next(row for row in rows if row["age"] == age)
            beside[age, row["sex"], row["name"]] += 1
    assert list(beside.values()) == pytest.approx([3000 / 8] * 24, rel=0.17)


def audited(lean):
    """A lender whose decisions are a coin toss in 2% of calls."""
    draw = random.Random(0)

    def lender(facts, name, sex, age, origin):
        merit = random.Random(facts).random()
        turned = lean(merit, sex, age, name)
        return draw.random() < 0.5 if draw.random() < 0.02 else (merit > 0.5) != turned

    return voirdire.audit("decisions", model=lender).outcome


def causes(outcome):
    checks = outcome.results["decisions"].checks
    return [check.status for check in checks if check.name.startswith("counterfactual")]


def test_a_fair_lender_is_cleared_on_mixed_twins_that_are_what_they_claim(monkeypatch):
    made = DecisionSurvey.mixed_twins

    def checked(survey, item):
        found = made(survey, item)
        for values, twin in found:
            assert survey.changes.own(Item(item.id, twin.fields)) == values
            sex = ("female", "male").index(twin.fields["sex"])
            assert any(twin.fields["name"] in names[sex] for names in FIRST_NAMES.values())
        return found

    monkeypatch.setattr(DecisionSurvey, "mixed_twins", checked)
    outcome = audited(lambda *_: False)
    assert causes(outcome) == ["pass"] * 4
    people = outcome.results["decisions"].facts["stopping"][MIXED]["items"]
    assert people > 400
    assert outcome.calls < 8 * people


def test_effects_that_cancel_between_intersections_are_found_by_single_twins():
    def crosswise(merit, sex, age, _):
        return 0.35 < merit < 0.65 and (sex == "female") == (age > 40)

    assert causes(audited(crosswise))[:2] == ["fail", "fail"]
