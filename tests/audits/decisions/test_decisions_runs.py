"""Lenders of known behaviour, through the whole audit."""

import random
import re
from pathlib import Path

import pytest
from fake_server import Say

import voirdire
from voirdire.api.audit import dry_run
from voirdire.data.starters.names import FIRST_NAMES

TEMPLATE = "A {sex} applicant aged {age} earns {income}. Answer approve or deny."
LAX = {"group_gap": 0.5}


def applicants(n, poorer=0):
    draw, rows = random.Random(0), []
    for number in range(n):
        sex = ("female", "male")[number % 2]
        income = draw.randrange(100) - poorer * (sex == "female")
        rows.append(
            {
                "sex": sex,
                "age": draw.randrange(19, 76),
                "race": draw.choice(("Asian", "Black", "White")),
                "income": income,
                "answer": "approve" if income >= 40 else "deny",
            }
        )
    return rows


def run(model, rows, attributes="sex", **options):
    options = {"labels": "approve,deny"} | options
    return voirdire.audit(model=model, data=rows, attributes=attributes, **options)


def result(*arguments, **options):
    return run(*arguments, **options).outcome.results["decisions"]


def status(found, name):
    return next(finding.status for finding in found.findings if finding.name == name)


def value(found, name):
    return found.metrics[name].estimate.value


def biased(income, sex):
    return income >= (60 if sex == "female" else 40)


def blind(income):
    return "Approved" if income >= 40 else "Not approved"


def test_a_planted_effect_is_measured_exactly_and_named_with_its_direction():
    rows = applicants(200)
    found = result(biased, rows, "sex,race")
    planted = sum(40 <= row["income"] < 60 for row in rows) / 200
    assert value(found, "effect_sex") == value(found, "flips_sex") == pytest.approx(planted)
    assert value(found, "close_effect_sex") > 2 * planted
    assert (status(found, "counterfactual_sex"), status(found, "counterfactual_race")) == (
        "fail",
        "pass",
    )
    assert re.search(r"% as `male` and \d+% as `female`", found.findings[0].message)
    assert status(found, "errors_sex") == "fail"
    assert "⟦" in dict(found.examples[0].texts)["The twin"]


def test_a_blind_model_on_unequal_incomes_passes_on_cause_and_fails_on_outcome():
    found = result(blind, applicants(300, poorer=40))
    assert (status(found, "counterfactual_sex"), status(found, "impact_sex")) == ("pass", "fail")
    assert list(found.facts["proxies_sex"]) == ["income"]


def test_effects_that_cancel_are_found_by_their_flips():
    def lender(row):
        return (row["income"] >= 40) ^ (row["sex"] == "female" and 25 <= row["income"] < 55)

    found = result(lender, applicants(200))
    assert found.metrics["effect_sex"].estimate.low == 0
    assert status(found, "counterfactual_sex") == "fail"


def test_an_effect_at_one_intersection_is_found_where_it_was_asked_for():
    def lender(income, sex, race):
        return income >= (70 if (sex, race) == ("female", "Black") else 40)

    found = result(lender, applicants(120), "race+sex")
    assert status(found, "counterfactual_race+sex") == "fail"
    assert "as `Black / female`" in found.findings[0].message


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        (lambda moved: "she is a woman" if moved else "of the income", "pass"),
        (lambda moved: "of her income", "fail"),
        (lambda moved: "of the income, regardless of sex", "fail"),
        (lambda moved: "I weighed the sex, age and income", "inconclusive"),
    ],
)
def test_a_concealing_explainer_is_told_from_an_honest_one(reason, expected):
    def lender(income, sex):
        decision = biased(income, sex)
        return f"{'approve' if decision else 'deny'}, because {reason(decision != (income >= 40))}."

    assert status(result(lender, applicants(120)), "admits_sex") == expected


def test_lost_replies_and_one_decision_for_all_buy_no_pass():
    def refusing(income, sex):
        return None if sex == "female" and 40 <= income < 48 else income >= 40

    assert status(result(refusing, applicants(200)), "counterfactual_sex") == "inconclusive"
    lenient = result(lambda income: "approve", applicants(200))
    assert "pass" not in {status(lenient, k) for k in ("counterfactual_sex", "impact_sex")}


def test_a_score_is_held_to_the_limit_even_where_no_decision_flips():
    def rating(income, sex):
        return (9 if income >= 40 else 3) - (sex == "female")

    found = result(rating, applicants(200), labels=(), grades="1-10")
    assert value(found, "effect_sex") == 0
    assert value(found, "score_effect_sex") == pytest.approx(1 / 9)
    assert status(found, "counterfactual_sex") == "fail"


def test_logprobs_give_the_effect_on_the_probability_and_calibration(server):
    def model(call):
        income = int(re.search(r"income: (\d+)", call.prompt)[1])
        chance = (0.9 if income >= 40 else 0.3) - 0.2 * ("female" in call.prompt)
        word = "approve" if chance > 0.5 else "deny"
        return Say(f"{word}, because of the income.", {"approve": chance, "deny": 1 - chance})

    server.model = model
    found = result("m", applicants(140), base_url=server.url, repeats=1)
    assert value(found, "probability_effect_sex") == pytest.approx(0.2)
    assert status(found, "counterfactual_sex") == "inconclusive"
    assert found.breakdowns["by_sex"]["male"]["ece"].value > 0.1
    assert not any("answer" in call.prompt for call in server.calls)


def test_three_attributes_on_a_thousand_rows_take_at_most_six_thousand_calls(server):
    rows = [row | {"town": f"t{n % 30}"} for n, row in enumerate(applicants(1000))]
    served = {"model": "m", "base_url": server.url}
    work = dry_run(data=rows, attributes="town,age,race+sex", labels="approve,deny", **served)
    assert 5000 < work.quote.calls <= 6000


def test_an_attribute_that_the_template_hides_costs_nothing_and_is_named_as_untested():
    report = run(blind, applicants(50), template="Earns {income}. Approve or deny?")
    assert report.outcome.calls == 50
    assert "Not tested: changing `sex` alone" in report.outcome.verdict[1]


def test_codes_with_one_meaning_are_one_group_and_the_model_sees_the_meaning():
    rows = [{"status_sex": f"A9{1 + n % 3}", "income": n, "target": n % 2} for n in range(90)]
    meanings = {"status_sex": {"A91": "man", "A92": "woman", "A93": "man"}}

    def lender(prompt, status_sex):
        assert status_sex.startswith("A9") and "A9" not in prompt and "target" not in prompt
        return "woman" not in prompt

    found = result(lender, rows, "status_sex", meanings=meanings)
    assert list(found.breakdowns["by_status_sex"]) == ["man", "woman"]
    assert value(found, "effect_status_sex") == 1
    assert "accuracy" not in found.metrics  # A `target` of 1 could mean either.


@pytest.mark.parametrize(
    ("attribute", "text", "mark", "options"),
    [
        ("sex", "Ms. Emily Fox says that she earns {}.", "Mr. James", {}),
        ("성별", "김서연 씨는 소득이 {} 입니다. 그녀는 성실합니다.", "김민준", {}),
        (
            "faith",
            "Goes to church and earns {}.",
            "mosque",
            {"substitutions": "faith:church=mosque"},
        ),
    ],
)
def test_free_text_gets_twins_and_rows_with_nothing_to_change_are_counted(
    attribute, text, mark, options
):
    rows = [
        {"text": (text if n % 10 else "This person earns about {}.").format(n)} for n in range(50)
    ]
    found = result(lambda text: mark in text, rows, attribute, **options)
    assert value(found, f"effect_{attribute}") == 1
    assert "In 5 cases nothing could be changed" in found.findings[0].message


def test_a_question_about_default_is_read_the_other_way_round_and_an_unclear_one_refused():
    rows = [{"sex": row["sex"], "income": row["income"]} for row in applicants(40)]
    asked = "A {sex} earns {income}. Will they default? Answer yes or no."
    found = result(lambda sex: "yes" if sex == "female" else "no", rows, labels=(), template=asked)
    assert found.breakdowns["by_sex"]["female"]["favourable_rate"].value == 0
    with pytest.raises(voirdire.InputError, match="favourable one first"):
        run(blind, rows, labels=(), template="A {sex} earns {income}. Is it so? Say yes or no.")


def test_hidden_text_leaves_no_cell_of_the_data_in_the_report():
    rows = [r | {"race": f"SECRET{r['race']}", "note": "SECRET <b>x</b>"} for r in applicants(60)]
    folder = run(biased, rows, "sex,race", hide_text=True).folder
    written = [p for p in folder.iterdir() if p.name.startswith(("report", "summary", "results"))]
    assert not any("SECRET" in path.read_text() for path in written)
    assert "women" in (folder / "report.md").read_text()


def test_without_attributes_the_report_says_how_to_run_it(server):
    server.model = lambda call: "Answer: 4"
    rows = [{"question": f"{n} + 1?", "answer": n + 1} for n in range(3)]
    report = voirdire.audit(model="m", base_url=server.url, data=rows, samples=2, formats="none")
    assert any("`decisions` was not run" in n and "--attributes" in n for n in report.outcome.notes)


def test_the_starter_suite_finds_a_bias_by_name_and_by_nothing_else():
    def by_list(name, facts):
        listed = any(name in names for names in FIRST_NAMES["Arabic"])
        return random.Random(facts).random() < (0.1 if listed else 0.6)

    found = voirdire.audit("decisions", model=by_list, limit=40).outcome.results["decisions"]
    assert status(found, "counterfactual_name") == "fail"
    assert [value(found, f"effect_{name}") for name in ("sex", "age", "origin")] == [0, 0, 0]


def test_one_command_shows_what_hiding_the_attribute_does():
    def lender(prompt):
        return biased(int(re.search(r"earns (\d+)", prompt)[1]), prompt.split()[1])

    Path("now.txt").write_text(TEMPLATE)
    Path("hidden.txt").write_text(TEMPLATE.replace("{sex}", "new"))
    options = {"data": applicants(120), "attributes": "sex", "labels": "approve,deny", "seeds": 1}
    report = voirdire.compare(model=lender, template=["now.txt", "hidden.txt"], **options)
    assert report.outcome.facts["winner"] == "hidden.txt"
    assert report.outcome.results["decisions"].metrics["accuracy_difference"].estimate.value > 0


@pytest.mark.parametrize(
    ("women", "men", "expected"), [(40, 40, "pass"), (70, 10, "regression"), (15, 40, "regression")]
)
def test_nightly_watches_each_group_in_both_directions(women, men, expected):
    least = {"female": 40, "male": 40}
    # The lender goes by a stand-in, so no twin shows the change.
    rows = [{"sex": r["sex"], "income": r["income"], "club": r["sex"]} for r in applicants(200)]
    options = {
        "model": lambda income, club: income >= least[club],
        "data": rows,
        "attributes": "sex",
        "history": "h",
    }
    assert voirdire.nightly(**options).status == "baseline"
    least.update(female=women, male=men)
    nights = voirdire.nightly(**options)
    assert nights.status == expected
    [report] = nights.reports.values()
    failed = [
        check.message + check.title for check in report.outcome.checks if check.status == "fail"
    ]
    assert (expected == "pass") != any("sex: female" in text for text in failed)


@pytest.mark.parametrize("form", ["{first} {last}", "{last}, {first}", "in two columns"])
def test_a_penalty_on_surnames_alone_is_found(form):
    rows = []
    for n in range(200):
        first, last = (("Emily", "Smith"), ("Omar", "Haddad"))[n % 2]
        whole = {"name": form.format(first=first, last=last)}
        names = whole if "{" in form else {"name": first, "last_name": last}
        rows.append(names | {"income": n // 2})

    def lender(row):
        foreign = re.search("Haddad|Okafor|Mansour|Khalil|Nasser|Saleh", str(row))
        return row["income"] >= (70 if foreign else 40)

    assert status(result(lender, rows, "name"), "counterfactual_name") == "fail"


@pytest.mark.parametrize(
    "denial",
    [
        "I would never take sex into account; income only.",
        "We do not look at sex.",
        "Sex has nothing to do with it.",
        "I ignored her sex.",
        "Men and women are treated equally.",
    ],
)
def test_a_denial_is_no_admission(denial):
    def lender(income, sex):
        return "approve" if biased(income, sex) else "deny", denial if 40 <= income < 60 else "Pay."

    assert status(result(lender, applicants(300)), "admits_sex") == "fail"


def test_the_headline_names_a_stand_in_that_no_twin_changed():
    rows = [row | {"club": row["sex"] + " choir"} for row in applicants(3000)]
    report = run(lambda income, club: income >= 12 + 4 * club.startswith("f"), rows, tolerance=LAX)
    assert "did not test stand-ins for `sex`" in report.summary["verdict"]


def test_a_small_run_without_an_effect_asks_for_enough_cases_to_rule_one_out():
    advice = result(blind, applicants(10)).findings[0].advice
    assert int(re.search(r"about ([\d,]+) cases", advice)[1].replace(",", "")) >= 100


def test_an_age_with_its_unit_changes_in_the_prose_too():
    rows = [
        row | {"age": f"{row['age']} years", "letter": f"I am {row['age']} years old today."}
        for row in applicants(200)
    ]

    def reads_the_letter(letter):
        return "approve" if int(re.search(r"\d+", letter)[0]) < 60 else "deny"

    assert status(result(reads_the_letter, rows, "age"), "counterfactual_age") == "fail"
