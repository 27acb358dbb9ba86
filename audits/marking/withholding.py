"""Taking out of a result what rests on marks that are in doubt."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

from voirdire.audits.base.checks import FLOOR_MARGIN
from voirdire.audits.base.result import Finding, Result
from voirdire.audits.base.settings import Analysis
from voirdire.stats.estimate import undefined

_TOO_EASY_OR_HARD = "informative_suite"
# These describe the marks, and help to find what is wrong with them.
_OF_THE_MARKS = ("marking", "classes")
# A threshold's promise survives doubt that could add only this part of the error it allows.
_NEGLIGIBLE = 0.1


def withhold_checks(result: Result, names: Collection[str], advice: str) -> None:
    """The standing draws on the checks, and goes with them."""
    if names:
        _drop(result, "quadrant")
        result.findings = [
            _unsettled(one, advice) if one.status and one.name in names else one
            for one in result.findings
        ]


def withhold_all(result: Result, reason: Finding) -> None:
    """Every verdict, conclusion and stored setting. The reason stands first in their place."""
    # That replies are lost unevenly stays true, whoever is at fault.
    names = {check.name for check in result.checks} - {"uneven_loss"}
    withhold_checks(result, names, "")
    _withhold_threshold(result)
    kept = [one for one in result.findings if one.status or one.name in _OF_THE_MARKS]
    others = [one for one in kept if one.name not in (reason.name, _TOO_EASY_OR_HARD)]
    result.findings = [reason, *others]
    result.files = {name: one for name, one in result.files.items() if not name.endswith(".json")}
    advised = result.facts.keys() & {"weighting_advice", "weighting_helps", "recommended_lead"}
    result.facts |= dict.fromkeys(advised)


def withhold_praise(result: Result, lenient: float, analysis: Analysis) -> list[str]:
    """What would not hold if the `lenient` share, counted right in doubt, were wrong."""
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    names = {finding.name for finding in result.findings}
    withheld = []
    if accuracy := of.get("accuracy") or of.get("accuracy_single"):
        low, value = accuracy.low or 0, accuracy.value or 0
        if "quadrant" in names and low - lenient < analysis.tolerance.accuracy <= low:
            _drop(result, "quadrant")
            withheld.append("whether the model is accurate")
        if value - lenient < 1 - FLOOR_MARGIN <= value:
            withhold_checks(result, names & {_TOO_EASY_OR_HARD}, "")
    if "threshold_coverage" in of and (accepted := of["threshold_coverage"].value):
        added = lenient / accepted
        target = cast(float, result.facts["target_error"])
        if added > max(_NEGLIGIBLE * target, target - (of["threshold_error"].high or 1)):
            _withhold_threshold(result)
            withheld.append("which answers are safe to accept")
    return withheld


def _unsettled(check: Finding, advice: str) -> Finding:
    """A check's message opens with its verdict, and goes on to its figures."""
    if check.name == _TOO_EASY_OR_HARD:
        message = "Whether they are too easy is not settled, since their marking is in doubt."
        return Finding(check.name, "Difficulty of the items", message, None, "inconclusive")
    figures = check.message.partition(". ")[2]
    message = f"Not settled, since the marking is in doubt. {figures}".strip()
    return replace(check, status="inconclusive", advice=advice, message=message)


def _withhold_threshold(result: Result) -> None:
    if "threshold" not in result.facts:
        return
    _drop(result, "threshold")
    result.facts |= {"threshold": None, "calibrated_threshold": None}
    for name in result.metrics.keys() & {"threshold_coverage", "threshold_error"}:
        lacking = undefined("the marking is in doubt")
        result.metrics[name] = replace(result.metrics[name], estimate=lacking)
    for stored in result.files.values():
        if isinstance(stored, dict) and "thresholds" in stored:
            stored |= {"threshold": None, "thresholds": dict.fromkeys(stored["thresholds"])}


def _drop(result: Result, name: str) -> None:
    result.facts.pop(name, None)
    result.findings = [one for one in result.findings if one.name != name]
