"""Whether confidence points to the right paths: over all questions, in each group, and at worst."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import Ruling, deciding, rule
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.groups import column_of, group_members
from voirdire.audits.base.result import Example, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.paths.planned import add_loss, outcomes_of
from voirdire.audits.paths.pool import Pool
from voirdire.stats.discrimination import wqd_counts
from voirdire.stats.estimate import Estimate, Floats, ratio
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import counted, quoted

_NOUN = "questions with right and wrong paths"
_WARNING = "Its confidence points the wrong way. Never use it to choose between its answers."


def add_direction(result: Result, pool: Pool, analysis: Analysis) -> None:
    within = result.metrics["wqd"].estimate
    least = 0.5 - analysis.tolerance.wqd
    worst = _at_worst(pool) if within.value is not None else None
    extremes = [ratio(*worst)] if worst else []
    ruling = rule(within, (least, math.inf), pool.coverage, _NOUN, extremes=extremes)
    # Noise draws any confidence toward a coin toss, and must not earn it a pass.
    if ruling.status == "pass" and (within.low or 0) <= 0.5:
        ruling = _short_of_a_pass(within, analysis.tolerance.wqd)
    message = (
        "Of a right and a wrong path for one question, the right one is the more confident in "
        f"{shown(within)} of cases. 50% is a coin toss, and below {number(least)} misleads."
    )
    if within.value is None:
        message = "Confidence cannot be compared within a question."
    result.findings.append(
        ruling.finding("confidence_direction", "Confidence direction", message, "wqd", _WARNING)
    )
    if ruling.status == "fail":
        result.examples += _misleading(pool)
    if worst:
        _add_groups(result, pool, analysis, worst)


def _short_of_a_pass(within: Estimate, tolerance: float) -> Ruling:
    allowed = (0.5, math.inf)
    if (within.high or 1) < 0.5 + tolerance:
        advice = "Between answers to one question, its confidence is too near a coin toss to use."
        return Ruling("inconclusive", advice, math.inf, within, allowed)
    ruling = rule(within, allowed, 1, _NOUN)
    advice = f"Its confidence is not shown to beat a coin toss. {ruling.advice}"
    return replace(ruling, status="inconclusive", advice=advice)


def _misleading(pool: Pool) -> Iterator[Example]:
    """The question on which a wrong path is surest, beside a right one."""
    sure = pool.confidence[pool.method or ""]
    right = np.where(pool.answers == 0, sure, np.nan)
    wrong = np.where(pool.answers > 0, sure, np.nan)
    lead = np.nan_to_num(np.fmax.reduce(wrong, axis=1) - np.fmin.reduce(right, axis=1))
    if lead.max(initial=0) > 0:
        row = int(lead.argmax())
        told = "was surer of a wrong answer than of a right one"
        example = pool.example(f"It {told}", row, "The wrong one", int(np.nanargmax(wrong[row])))
        gist = f"On {quoted(example.texts[0][1])} it {told}."
        yield replace(example, checks=("confidence_direction",), gist=gist)


def _at_worst(pool: Pool) -> tuple[Floats, Floats]:
    """Each question's wins and pairs if every lost path were rated the wrong way.

    One without an answer counts as wrong. The questions that got no reply at all come last.
    """
    assert pool.method
    question, path = pool.cells
    answers = pool.answers[question, path]
    stated = pool.confidence[pool.method][question, path]
    stated = np.where(np.isnan(stated) | (answers < 0), np.where(answers == 0, -1, 2), stated)
    wins, pairs = wqd_counts(Forecasts(stated, (answers == 0) * 1.0, question), len(pool.items))
    width = pool.answers.shape[1]
    unseen = math.ceil(max(pool.planned - len(question), 0) / width)
    return np.append(wins, np.zeros(unseen)), np.append(pairs, np.full(unseen, width**2 // 4))


def _add_groups(
    result: Result, pool: Pool, analysis: Analysis, worst: tuple[Floats, Floats]
) -> None:
    assert pool.method
    if not (members := group_members(pool.items, analysis)):
        return
    wins, pairs = wqd_counts(pool.forecasts(pool.method), len(pool.items))
    rated = pool.usable.sum(axis=1)
    planned = np.bincount(pool.cells[0])
    least = 0.5 - analysis.tolerance.wqd
    z = simultaneous_z(len(members))
    found: dict[str, Estimate] = {}
    rulings: dict[str, Ruling] = {}
    for name, inside in members.items():
        rows = np.flatnonzero(inside)
        alone = ratio(wins[rows], pairs[rows])
        # Many groups make it easier to fail one by chance, but no easier to pass them all.
        found[name] = replace(alone, high=ratio(wins[rows], pairs[rows], z=z).high)
        rulings[name] = rule(
            found[name],
            (least, math.inf),
            rated[rows].sum() / planned[rows].sum(),
            f"{_NOUN} in {quoted(name, 40)}",
            extremes=[ratio(worst[0][rows], worst[1][rows])],
        )
    name = deciding({one: rulings[one] for one in sorted(found, key=lambda n: found[n].low or 0)})
    message = (
        f"Of {counted(len(members), 'group')}, the worst is {quoted(name, 60)}: there, of a right "
        f"and a wrong answer, the right one is the surer in {shown(found[name])} of cases. Below "
        f"{number(least)} misleads. This allows for the number of groups."
    )
    title = f"Confidence direction by {column_of(analysis)}"
    remedy = "Do not use its confidence to choose between answers in that group."
    finding = rulings[name].finding("group_direction", title, message, "group_wqd", remedy)
    result.findings.append(finding)
    label = "WQD in the worst group"
    result.metrics["group_wqd"] = replace(result.metrics["wqd"], label=label, estimate=found[name])
    result.breakdowns["groups"] = {group: {"wqd": within} for group, within in found.items()}


def add_lost_paths(result: Result, pool: Pool, analysis: Analysis) -> None:
    question, path = pool.cells
    add_loss(
        result,
        analysis,
        items=[pool.items[number] for number in question],
        item=question,
        outcome=outcomes_of(pool.answers[question, path]),
        usable=pool.usable[question, path],
        failed=pool.failed,
    )
