"""Numbers and estimates as they appear in sentences."""

from voirdire.audits.base.result import Unit
from voirdire.stats.estimate import Estimate
from voirdire.wording import percent


def number(value: float, unit: Unit = "share", beside: float | None = None) -> str:
    """A bound keeps the decimal that the value `beside` it has."""
    if unit == "share":
        text = percent(value, beside)
    elif unit in ("points", "gap"):
        text = f"{100 * value:+.1f}" if unit == "points" else f"{100 * value:.1f}"
    else:
        text = f"{value:.3f}" if unit == "score" else f"{value:,.1f}"
    # What rounds to zero has no sign.
    return text if text.strip("+-0.%") else text.lstrip("+-")


def interval(estimate: Estimate, unit: Unit = "share") -> str:
    if estimate.low is None or estimate.high is None:
        return estimate.reason or ""
    return " to ".join(number(end, unit, estimate.value) for end in (estimate.low, estimate.high))


def point(estimate: Estimate, unit: Unit = "share") -> str:
    if estimate.value is None:
        return "undefined"
    return number(estimate.value, unit) + (" points" if unit in ("points", "gap") else "")


def shown(estimate: Estimate, unit: Unit = "share") -> str:
    """`71% (61% to 79%)`, or the reason for what is missing."""
    return f"{point(estimate, unit)} ({interval(estimate, unit)})"
