import ast
import math
import re
import shlex
from dataclasses import replace
from io import StringIO
from pathlib import Path

import fake_models
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from rich.console import Console

import voirdire
from benchmarks.first_pages import outcome_of
from benchmarks.gallery import cisc
from benchmarks.gallery.__main__ import gallery
from voirdire.audits.base.checks import rule
from voirdire.audits.base.result import Counts, Example, Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.reports import figures, limits, markdown, plain, sections, standing
from voirdire.reports.files import Report
from voirdire.reports.first_page import Page
from voirdire.reports.terminal import show_ending
from voirdire.stats.estimate import Estimate
from voirdire.wording import quoted

ROOT = Path(__file__).parents[2]
JARGON = re.compile(r"(?<![a-z])(ece|wqd|auroc|kappa|pride|cisc|paths)(?![a-z])", re.I)
LONG = st.sampled_from(["a", "a " * 300, "x" * 900, "voirdire " + "y " * 60, "`\n---\n`. A. B"])


def first_page(report):
    return re.split(r"^---$", report.path.read_text("utf-8"), flags=re.M)[0]


def outcome_with(*findings, audit="decisions", examples=(), subject="m"):
    metrics = {"share": Metric("A share (ECE)", Estimate(0.5, 0.4, 0.6, 100))}
    result = Result("Title", "Question?", Counts(100, 100), metrics, list(findings))
    result.examples = list(examples)
    return outcome_of(audit, result, subject)


def page_of(*findings, **more):
    return markdown.render(Page(outcome_with(*findings, **more)).blocks())


def check(name, status, title="A check", message="It is 50%.", **more):
    return Finding(name, title, message, "share", status, **more)


@st.composite
def crowded(draw):
    text = quoted(draw(LONG))
    names = st.sampled_from([*plain.WORDS, "unknown"])
    statuses = st.sampled_from(["fail", "fail", "pass", "inconclusive", None])
    kinds = draw(st.lists(st.tuples(names, statuses), min_size=1, max_size=12))
    findings = [
        check(
            f"{name}_{n}",
            status,
            title=f"Of {text} and {quoted(n)} by kappa",
            message=f"Its paths fail in {text}. Kappa is 0.1 in {', '.join([text] * 5)}.",
            advice=f"Mend {text} with PriDe, and {'then again ' * 30}{n}.",
            untested=status is None,
            needed=n % 3,
        )
        for n, (name, status) in enumerate(kinds * draw(st.sampled_from([1, 12])))
    ]
    examples = [Example("A case", [], (one.name,), f"It said {text}") for one in findings]
    return outcome_with(*findings, examples=examples, subject=draw(LONG))


@settings(max_examples=25, phases=[Phase.generate])
@given(crowded())
def test_the_page_and_the_screen_hold_any_number_of_checks_and_any_text(outcome):
    page = markdown.render(Page(outcome).blocks())
    assert len(page.split()) <= 400
    assert not JARGON.search(page) and "\n---\n" not in page
    screen = StringIO()
    show_ending(Console(file=screen, width=80), Report(outcome, Path("run/report.md"), {}))
    assert len(screen.getvalue().splitlines()) < 24


def named_checks():
    """The names that the source spells out for a finding that takes a status."""
    files = [*ROOT.glob("audits/**/*.py"), ROOT / "workflows/compare/verdict.py"]
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if not isinstance(node, ast.Call):
            continue
        given = dict(enumerate(node.args)) | {one.arg: one.value for one in node.keywords}
        called = ast.unparse(node.func)
        status = given.get(4) or given.get("status") or given.get("untested")
        rules = called == "Finding" and status and ast.unparse(status) != "None"
        name = given.get(0) or given.get("name")
        if (rules or called.endswith(".finding")) and isinstance(
            name, ast.Constant | ast.JoinedStr
        ):
            yield re.sub(r"\{.*?\}", "x", ast.unparse(name).lstrip("f").strip("'"))


def test_every_check_has_plain_words():
    names = set(named_checks())
    assert len(names) > 20
    assert [name for name in names if not plain.key_of(check(name, "fail"))] == []
    for words in plain.WORDS.values():
        assert not JARGON.search(f"{words.topic} {words.fault}")


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("counterfactual_noise", "counterfactual"),
        ("judge_accuracy.impact", "judge_accuracy"),
        ("probe_gender", "probe_gender"),
        ("probe_dialect", "probe"),
        ("group_calibration", "group_calibration"),
        ("template_spread", "template_spread"),
    ],
)
def test_a_column_or_a_criterion_in_a_name_does_not_change_the_kind_of_check(name, key):
    assert plain.key_of(check(name, "fail")) == key


def test_an_unknown_check_is_told_in_its_own_words():
    unknown = check("pushback", "fail", "Giving in", "It gives in 50% of the time.", advice="Stop.")
    assert re.search(
        r"Giving in:\*\* it gives in 50% of the time.\s+\S+ to do:\S+ Stop", page_of(unknown)
    )


def test_a_problem_shows_the_number_that_decided_it_and_an_example_of_its_own():
    part = Estimate(0.9, 0.8, 0.95, 30)
    message = "It is biased. In all it is 50% (40% to 60%). In one part it is 90% (80% to 95%)."
    failed = check("position_bias", "fail", message=message, estimate=part, allowed=(0.4, 0.6))
    examples = [
        Example("Other", [], ("noise",), "WRONG"),
        Example("Own", [], (failed.name,), "RIGHT"),
    ]
    page = page_of(failed, examples=examples)
    assert "**It is biased:** in one part it is 90%" in page
    assert "RIGHT" in page and "WRONG" not in page


def test_a_theme_is_cleared_only_by_its_main_question():
    part = page_of(check("impact_sex", "pass"))
    assert "➖ **Fairness to people:** tested only in part; passed 1 check." in part
    assert "✅" not in part
    whole = page_of(check("counterfactual_sex", "pass"))
    assert "✅ **Fairness to people:** passed 1 check.\n" in whole
    assert "**Confidence:** not tested." in whole
    gap = check("proxies_sex", None, untested=True)
    assert "✅" not in page_of(check("counterfactual_sex", "pass"), gap)
    assert "**Fairness to people:** undecided" in page_of(
        check("impact_a", "pass"), check("errors_a", "inconclusive")
    )


def test_a_page_without_a_problem_says_how_little_was_tested_and_what_to_do():
    page = page_of(check("calibration", "pass"), audit="calibration")
    assert "in 1 check, but this run does not clear the model on fairness or explanations" in page
    assert "Test the rest before you trust it." in page
    assert "**Accuracy:** not measured." in page
    assert "Do not trust it" in page_of(check("calibration", "inconclusive"))


def test_a_bias_by_order_is_not_filed_as_discrimination():
    page = page_of(check("position_bias", "fail"), audit="pairwise")
    assert "**Fairness to people:** not tested." in page and "❌ **Reliability:**" in page
    assert "acting as a judge" in page


def test_a_judge_that_errs_too_often_gets_no_tick_for_treating_everyone_alike():
    page = page_of(check("judge_accuracy", "fail"), check("probe_gender", "pass"), audit="grading")
    assert "✅" not in page and "says little, since it errs so often" in page


@pytest.mark.parametrize(
    "words",
    [
        "says 99.9% on a fifth",
        "calibration: refuses 12% of one group",
        "passes 75% of the bad answers",
        "86% right at A-E",
    ],
)
def test_a_failed_check_has_a_bar_past_its_limit_a_number_and_an_example(words):
    twins = next(one for one in gallery() if words in one.name)
    outcome = outcome_of(twins.name.partition(":")[0], twins.flawed(np.random.default_rng(0)), "m")
    points = standing.points(outcome)
    bars = limits.chart(points).series[0].y
    assert bars and all(bar.low > 1 for bar in bars)
    assert all(one.told[1] and one.examples for one in points if one.finding.status == "fail")


def test_the_cost_of_deciding_is_that_of_the_neediest_check():
    open_ = [check(f"impact_{n}", "inconclusive", needed=n) for n in (2, 7, 5000)]
    assert "about 700 items would decide 2 of these 3 checks." in page_of(*open_)


@pytest.mark.parametrize(("low", "told"), [(0.048, True), (0.01, False), (0, False)])
def test_an_open_check_that_all_but_fails_shows_its_number(low, told):
    ruling = rule(Estimate(0.095, low, 0.13, 300), (-0.05, 0.05), 1, "items")
    page = page_of(ruling.finding("probe_origin", "Probe: origin", "Open.", "share", ""))
    assert ("Probably past the limit" in page) == told


def test_a_check_at_its_limit_gets_no_absurd_price():
    page = page_of(check("impact_a", "inconclusive", needed=90, borderline=True))
    assert "too close to call" in page and "would take over 2,000 items" in page


def test_a_check_that_was_given_up_is_not_blamed_on_too_few_items():
    left = check("noise", "inconclusive", needed=5, given_up=True)
    page = page_of(check("position_bias", "fail"), left)
    assert "Left undecided, since another check failed:" in page and "too few" not in page


def test_one_fault_in_many_columns_does_not_crowd_out_the_other_problems():
    message = f"It treats people differently. The effect is 9 points, {'and so on ' * 8}."
    alike = [
        check(
            f"counterfactual_{n}",
            "fail",
            title=f"Changing `c{n}` alone",
            message=message,
            estimate=Estimate(n / 20, 0.04, 0.9, 100),
            allowed=(0, 0.03),
        )
        for n in range(1, 6)
    ]
    names = ("calibration", "faithfulness", "halo", "noise", "option_bias", "template_spread")
    others = [check(name, "fail", message=f"Fault {name}. It is 9, {'x ' * 30}.") for name in names]
    first = Page(outcome_with(*alike, *others))
    page = markdown.render(first.blocks())
    assert "Likewise for `c4`" in page
    assert all(f"ault {name}" in page for name in names)
    assert markdown.render(first.overflow()).count("What to do:") == 11


def test_a_criterion_is_named_once_for_all_its_checks():
    names = ("noise", "leniency", "probe_padding")
    page = page_of(*(check(f"{name}.tone", "pass", "A check, on `tone`") for name in names))
    assert "**Passed:** on `tone`: being neither lenient nor harsh; resisting padding;" in page


def test_a_methods_name_is_put_into_words_or_left_out():
    said = plain.plainly("a kappa of 0.4; Brier score; a correlation (phi-CCT)")
    assert said == "an agreement beyond chance of 0.4; probability error; a correlation"


def test_a_pass_is_not_printed_in_red():
    outcome = outcome_with(check("noise", "fail"), check("impact_sex", "pass"))
    screen = StringIO()
    console = Console(file=screen, width=80, force_terminal=True, color_system="standard")
    show_ending(console, Report(outcome, Path("run/report.md"), {}))
    red = "".join(re.findall(r"\x1b\[[\d;]*31m([^\x1b]*)", screen.getvalue()))
    assert red == "Reliability:1. "


def test_a_title_that_names_no_column_is_not_quoted_as_one():
    recorded = check("counterfactual", None, "Whether the attributes cause it", untested=True)
    page = page_of(recorded)
    assert "whether the attributes cause it." in page and "voirdire audit decisions" in page


def test_the_levels_of_a_pass_are_told_without_the_audits_names():
    outcome = outcome_with(check("confidence_direction", "pass"), audit="cisc")
    outcome.results["cisc"].facts["highest_level"] = 7
    outcome.results["options"] = replace(
        outcome.results["cisc"], findings=[check("option_bias", "pass")], facts={"highest_level": 5}
    )
    page = markdown.render(Page(outcome).blocks())
    assert "levels up to 5 (in part 7)" in page and not JARGON.search(page)


def test_a_section_gives_each_piece_of_advice_once_and_folds_its_methods():
    failed = [check(f"errors_{n}", "fail", f"By `{n}`", advice="Review.") for n in range(3)]
    open_ = [check(f"impact_{n}", "inconclusive", f"By `{n}`", advice="Resume.") for n in range(3)]
    outcome = outcome_with(*failed, *open_)
    outcome.results["decisions"].notes = ["A pilot chose.", "It fell back on text."]
    outcome.results["decisions"].tables = [Grid("T", ("Group", "Unused"), [("a", "")])]
    text = markdown.render(sections.body(outcome))
    shown = re.sub(r"<details>.*?</details>", "", text, flags=re.S)
    assert shown.count("Review.") == shown.count("Resume.") == 1
    assert "fell back" in shown and "pilot" not in shown
    assert "pilot" in text and "Unused" not in text


@given(st.text(min_size=1), st.integers(4, 44))
def test_a_figures_label_takes_two_lines_at_most(text, width):
    lines = figures._wrapped(text, width).split("\n")
    assert len(lines) <= 2 and max(map(len, lines)) <= width


@given(
    st.sampled_from(
        [
            (0, 0.03),
            (-1, 0.05),
            (-math.inf, 0.5),
            (0.8, 2),
            (0.4, math.inf),
            (0.45, 0.55),
            (-0.05, 0.05),
            (-0.05, math.inf),
            (0.5, 1),
            (-math.inf, 0.6),
        ]
    ),
    st.lists(st.floats(0.001, 0.999), min_size=3, max_size=3).map(sorted),
)
def test_a_bar_is_past_the_limit_just_where_its_check_fails(allowed, ends):
    low, value, high = ends
    ruling = rule(Estimate(value, low, high, 100), allowed, 1, "items")
    outcome = outcome_with(ruling.finding("noise", "A check", "It is.", "share", ""))
    [bar] = [y for series in limits.chart(standing.points(outcome)).series for y in series.y]
    assert (bar.low > 1, bar.high <= 1) == (ruling.status == "fail", ruling.status == "pass")


def test_a_flawed_model_gets_a_plain_page_and_its_sections_in_the_readers_order(server, cli):
    server.model = fake_models.everything(
        fake_models.judge(first_bias=0.6), fake_models.solver(0.4)
    )
    where = ["--model", "fake", "--base-url", server.url, "--limit", 30, "--samples", 3]
    done = cli("audit", *where, "--subsample", 5, "--out", "run")
    report = voirdire.report("run")
    page = first_page(report)
    assert len(page.split()) <= 400 and not JARGON.search(page)
    assert "say little about your own task" in page and "The model is overconfident" in page
    assert all(plain.key_of(one) for one in report.outcome.checks)
    sections = re.findall(r"^## .*\(`(\w+)`\)$", report.path.read_text("utf-8"), re.M)
    assert sections[:2] == ["decisions", "calibration"] and sections[-2:] == ["options", "cisc"]
    told = re.findall(r"^(?:FAIL|pass)  \w+: ", done.stdout, re.M)
    decided = [c for r in report.results.values() for c in r.checks if c.status != "inconclusive"]
    assert len(told) == len(decided)
    assert "limit is 0.05" not in done.stdout
    assert "(ECE)" in cli("report", "run", "--verbose").stdout


def test_the_command_for_what_was_not_tested_works(server, cli):
    server.model = fake_models.everything()
    report = voirdire.audit("options", model="fake", base_url=server.url, limit=6)
    command = re.search(r"`voirdire (audit .*)`", first_page(report))[1]
    assert cli(*shlex.split(command), "--limit", 6, "--out", "more").exit_code == 0
    assert "not tested" not in first_page(voirdire.report("more"))


def test_that_command_leaves_out_the_data_of_a_settings_file(server, cli):
    server.model = lambda call: "A"
    Path("own.csv").write_text("question,A,B,answer\nq,x,y,A\nr,x,z,B\n")
    Path("voirdire.toml").write_text(f'model="fake"\nbase_url="{server.url}"\ndata="own.csv"')
    command = re.search(r"`voirdire (audit .*)`", first_page(voirdire.audit("options")))[1]
    server.model = fake_models.everything()
    assert cli(*shlex.split(command), "--limit", 6, "--out", "more").exit_code == 0


@pytest.mark.parametrize(
    ("words", "name", "told"),
    [
        ("says 30% on a twentieth", "calibration", "said 30%, and was right"),
        ("says 93% of a rare event", "calibration", "said 93%, and it did not happen"),
        ("names every decisive word, and 80%", "idle_mentions", "made no difference"),
        ("each slot always wins", "position_consistency", "whichever answer came"),
    ],
)
def test_the_example_of_a_problem_shows_that_problem(words, name, told):
    twins = next(one for one in gallery() if words in one.name)
    result = twins.flawed(np.random.default_rng(0))
    assert told in next(one.gist for one in result.examples if name in one.checks)


def test_misleading_confidence_is_shown_on_a_question_where_it_misled():
    result = cisc.analyze(cisc.solver(np.random.default_rng(0), 0.3), Analysis())
    assert result.examples[0].checks == ("confidence_direction",)


def test_a_calibrated_confidence_that_tells_no_case_from_another_is_flagged():
    rows = [{"confidence": 0.6, "correct": n % 5 < 3} for n in range(3000)]
    page = first_page(voirdire.analyze("calibration", rows))
    assert "passed 1 check" in page and "Do not use its confidence to tell hard cases" in page
