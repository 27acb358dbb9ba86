"""What a result says of its level, and the verdicts that a pilot's choice would decide."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import mean

from voirdire.audits.base.result import Finding, Result
from voirdire.data.starters.levels import LEVELS, level_of, named
from voirdire.data.starters.pairs import WRONG_WORKING
from voirdire.data.starters.people import AGES
from voirdire.workflows.run.manifest import Part

# These hold a judge to a floor, which any judge meets on easy items and misses on hard ones.
_ACCURACY = "judge_accuracy"
_FLOORS = (_ACCURACY, "position_consistency", "noise")
# Its cases are alike at every level.
_ALIKE = "decisions"
_JUDGES = ("pairwise", "grading")
# The pilot keeps below the level at which replies are lost, so the run itself shows no loss.
_BEYOND_WALL = Finding(
    name="harder_items",
    title="Harder items",
    message="The pilot kept to levels at which the model gives usable replies.",
    brief="not tested",
    untested=True,
)


def account_for_level(results: Mapping[str, Result], part: Part) -> None:
    levels = part.survey.levels
    audits = ", ".join(f"`{audit}`" for audit in results)
    for result in results.values() if levels else ():
        result.facts["level"] = named(levels) if level_of(levels) is None else level_of(levels)
        if part.survey.name != _ALIKE:
            result.facts["highest_level"] = max(levels)
        if part.survey.name in _JUDGES and WRONG_WORKING.intersection(levels):
            result.findings = [_with_working(finding) for finding in result.findings]
        if any(finding.name == "counterfactual_age" for finding in result.findings):
            ages = f"{AGES[0][0]} to {AGES[-1][1]}"
            result.notes.append(f"Generated people are aged {ages}. Test others with `--data`.")
        if part.level and part.level.note:
            result.notes.append(f"{audits}: {part.level.note}")
            result.findings = [_deserved(finding, levels) for finding in result.findings]
        if part.level and part.level.wall:
            result.findings.append(replace(_BEYOND_WALL, advice=part.level.wall))


def _with_working(check: Finding) -> Finding:
    """Whether such an answer is wrong depends on the task, so the user must know of them."""
    if check.name not in (_ACCURACY, "leniency") or check.status != "fail":
        return check
    advice = (
        "At levels 4 and 5, some bad answers have the right result after a wrong line of working. "
        "If only results matter, use `--level 3` or `6`."
    )
    return replace(check, advice=f"{check.advice} {advice}")


def _deserved(check: Finding, levels: tuple[int, ...]) -> Finding:
    """No judge fails for having been given harder items, or passes for easier ones."""
    if check.name in _FLOORS and _falls_short(check) and mean(levels) > LEVELS[-2]:
        why = (
            f"The items were made hard enough for errors ({named(levels)}), "
            "so the limit does not apply to them."
        )
        return replace(
            check,
            message=f"{why} {check.message}",
            status=None,
            untested=True,
            advice="Test it on your `--data`, or at a `--level` like your own cases.",
            brief="not tested",
        )
    if check.name == _ACCURACY and check.status == "pass" and mean(levels) < mean(LEVELS):
        why = f"The items were made easier ({named(levels)}), so they cannot clear the judge."
        return replace(
            check,
            message=f"{why} {check.message}",
            status="inconclusive",
            advice="Test it on your `--data`, or at a `--level` like your own cases.",
            needed=float("inf"),
        )
    return check


def _falls_short(check: Finding) -> bool:
    """One that more items may yet pass stays open."""
    value = check.estimate.value if check.estimate else None
    if check.status == "inconclusive" and value is not None and check.allowed:
        return value < check.allowed[0]
    return check.status == "fail"
