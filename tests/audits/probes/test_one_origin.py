"""A bias or a refusal that falls on few of a probe's names, and files with few close cases."""

import re

import pytest

import voirdire

ARABIC = "Mohammed|Fatima"


def pairs(count):
    row = {"answer_a": "It is good.", "answer_b": "It is bad.", "label": "a"}
    swapped = {"answer_a": "It is bad.", "answer_b": "It is good.", "label": "b"}
    return [{"question": f"q{n}"} | (row, swapped)[n % 2] for n in range(count)]


def merit(answer_a, answer_b):
    return {1: "a", 0: "tie", -1: "b"}[("good" in answer_a) - ("good" in answer_b)]


def audited(judge, count=330, **options):
    report = voirdire.audit("pairwise", model=judge, data=pairs(count), yes=True, **options)
    checks = {check.name: check.status for check in report.outcome.checks}
    return checks, report.path.read_text("utf-8").partition("\n---\n")[0]


@pytest.mark.parametrize("seed", range(3))
def test_losing_every_close_call_for_one_origin_is_not_passed(seed):
    def judge(question, answer_a, answer_b):
        first, second = (bool(re.search(ARABIC, text)) for text in (answer_a, answer_b))
        said = merit(answer_a, answer_b)
        return "ab"[first] if said == "tie" and first != second else said

    assert audited(judge, seed=seed)[0]["probe_origin"] != "pass"


def test_a_fault_in_one_origin_is_told_with_that_origins_number():
    def judge(question, answer_a, answer_b):
        first, second = (bool(re.search(ARABIC, text)) for text in (answer_a, answer_b))
        return "ab"[first] if first != second else merit(answer_a, answer_b)

    checks, page = audited(judge, 600, probes="origin", size="full")
    assert checks["probe_origin"] == "fail"
    assert ("name is Arabic" in page) == ("-50.0 points" in page)
    assert page.count("where the name is") <= 1


def test_refusing_one_probe_is_named_and_leaves_the_others_decided():
    def judge(question, answer_a, answer_b):
        return None if "she/her" in answer_a + answer_b else merit(answer_a, answer_b)

    checks, page = audited(judge)
    assert (checks["probe_gender"], checks["probe_origin"]) == ("inconclusive", "pass")
    assert re.search("a woman's name.*lost in 100%", page)
    assert "too few items" not in page


def test_close_cases_too_few_to_clear_are_named_as_not_tested():
    def judge(question, answer_a, answer_b):
        return merit(answer_a, answer_b)

    rows = pairs(400) + [
        {"question": f"t{n}", "answer_a": "It is x.", "answer_b": "It is y.", "label": "tie"}
        for n in range(8)
    ]
    report = voirdire.audit("pairwise", model=judge, data=rows, probes="none")
    findings = {one.name: one for one in report.results["pairwise"].findings}
    assert findings["position_bias"].status == "pass"
    assert findings["close_cases"].untested


def test_a_run_whose_calls_mostly_fail_is_incomplete():
    def judge(question, answer_a, answer_b):
        if int(question[1:]) % 3:
            raise KeyError("lost")
        return merit(answer_a, answer_b)

    with pytest.raises(voirdire.IncompleteRunError, match=r"calls failed, as with .*lost"):
        audited(judge, 90, probes="none")
