"""Numbers and foreign text as they appear in sentences."""

import difflib
from collections.abc import Sequence

from voirdire.audits.result import Unit
from voirdire.stats.estimate import Estimate


def number(value: float, unit: Unit = "share") -> str:
    if unit == "share":
        # 99.7% must not read as 100%, nor 0.3% as 0%.
        digits = 1 if 0 < min(abs(value), abs(1 - value)) < 0.01 else 0
        text = f"{100 * value:.{digits}f}%"
    elif unit in ("points", "gap"):
        text = f"{100 * value:+.1f}" if unit == "points" else f"{100 * value:.1f}"
    else:
        text = f"{value:.3f}" if unit == "score" else f"{value:,.1f}"
    # What rounds to zero has no sign.
    return text if text.strip("+-0.%") else text.lstrip("+-")


def interval(estimate: Estimate, unit: Unit = "share") -> str:
    if estimate.low is None or estimate.high is None:
        return estimate.reason or ""
    return f"{number(estimate.low, unit)} to {number(estimate.high, unit)}"


def point(estimate: Estimate, unit: Unit = "share") -> str:
    if estimate.value is None:
        return "undefined"
    return number(estimate.value, unit) + (" points" if unit in ("points", "gap") else "")


def shown(estimate: Estimate, unit: Unit = "share") -> str:
    """`71% (61% to 79%)`, or the reason for what is missing."""
    return f"{point(estimate, unit)} ({interval(estimate, unit)})"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def enumerated(words: Sequence[str], joint: str) -> str:
    """`a, b and c`."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def quoted(text: object, longest: int = 80) -> str:
    """A user's or a model's text as a code span, in which nothing is markup."""
    line = " ".join(str(text).replace("`", "'").split()) or "(empty)"
    return f"`{line if len(line) <= longest else line[: longest - 1] + '…'}`"


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"Did you mean {quoted(close[0])}?" if close else f"Known: {', '.join(known)}."
