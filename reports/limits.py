"""The figure of every check against its limit. All rows share one line for the limit."""

import math
from collections.abc import Sequence

from voirdire.audits.base.display import number, point
from voirdire.audits.base.result import Chart, Grid, Series, Unit
from voirdire.reports.standing import Point
from voirdire.stats.estimate import Estimate, undefined
from voirdire.workflows.run.settings import MARGIN

_STATUSES = {"fail": "Failed", "inconclusive": "Undecided", "pass": "Passed"}
_MOST_ROWS = 80


def chart(every: Sequence[Point]) -> Chart | None:
    """None if no check rests on an interval, and none of the model has failed."""
    checks = [one for status in _STATUSES for one in every if one.finding.status == status]
    faults = (one for one in checks if one.words.theme != "Conditions")
    if not any(one.finding.allowed or one.finding.status == "fail" for one in faults):
        return None
    # Several audits may each find the items too hard.
    checks = list({(one.finding.status, one.topic, _numbers(one)): one for one in checks}.values())
    title = "Every check against its limit"
    heading = "Change" if any(one.against for one in checks) else "Measured"
    if len(checks) > _MOST_ROWS:
        title = f"The first {_MOST_ROWS} of {len(checks):,} checks against their limits"
    checks = checks[:_MOST_ROWS]
    series = []
    for status, label in _STATUSES.items():
        rows = [row for row, one in enumerate(checks) if one.finding.status == status]
        series.append(Series(label, list(rows), [placed(checks[row]) for row in rows]))
    names = [(one.measure if _numbers(one)[0] else one.topic).replace("`", "") for one in checks]
    table = Grid(title, (heading, "Limit"), list(map(_numbers, checks)))
    return Chart(
        name="checks",
        title=title,
        series=series,
        table=table,
        x_label="Left is better. Bars are 95% ranges, each on its own scale. pts: points in 100.",
        categories=[name[0].upper() + name[1:] for name in names],
        style="limits",
    )


def _sides(allowed: tuple[float, float]) -> tuple[float, float, bool]:
    """The ideal value, the limit, and whether the limit holds on both sides of the ideal."""
    low, high = allowed
    middle = (low + high) / 2
    if high < 1 and (math.isclose(middle, 0.5) or abs(middle) < 1e-9):
        return middle, high, True
    # Any change for the worse fails these, so they have no ideal to take a scale from.
    if allowed in ((0, math.inf), (-math.inf, 0)):
        return (MARGIN if high else -MARGIN), 0, False
    if high >= 1:
        return (1 if low >= 0 else 0), low, False
    return (0.5 if low == -math.inf and high > 0.5 else 0), high, False


def placed(one: Point) -> Estimate:
    """The interval on a scale where the ideal is 0, and the limit 1."""
    estimate, allowed = one.finding.estimate, one.finding.allowed
    if not (estimate and allowed) or estimate.value is None:
        return undefined("no interval decided it")
    ideal, limit, either_way = _sides(allowed)

    def off(value: float) -> float:
        share = (value - ideal) / ((limit - ideal) or 1e-9)
        return abs(share) if either_way else max(share, 0)

    if estimate.low is None or estimate.high is None:
        return Estimate(off(estimate.value), None, None, estimate.n)
    near, far = sorted((off(estimate.low), off(estimate.high)))
    near = 0 if estimate.low <= ideal <= estimate.high else near
    if far <= 1 and one.finding.status != "pass":
        return undefined("something else than this interval stands in the way of a pass")
    return Estimate(off(estimate.value), near, far, estimate.n)


def _numbers(one: Point) -> tuple[str, str]:
    estimate, allowed, unit = one.finding.estimate, one.finding.allowed, one.unit
    if not (estimate and allowed) or estimate.value is None:
        return "", ""
    ideal, limit, either_way = _sides(allowed)
    bound = f"{'≤' if limit > ideal else '≥'} {_short(limit, unit)}"
    if either_way:
        bound = f"{_short(allowed[0], unit)} to {_short(limit, unit)}"
    return point(estimate, unit).replace("points", "pts"), bound


def _short(limit: float, unit: Unit) -> str:
    text = number(limit, unit)
    return text.rstrip("0").rstrip(".") if "." in text else text
