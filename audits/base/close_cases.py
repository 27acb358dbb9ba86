"""A bias measured again on the cases where it can show, so that easy cases do not dilute it."""

import math

from voirdire.audits.base.checks import Ruling, excludes
from voirdire.audits.base.measures import Rows
from voirdire.stats.estimate import Z

# A bias shows in full on close cases, and a fair judge's verdicts there are coin tosses. So the
# limit is this many times the one on all cases.
WIDER = 2
# With fewer items than this, coin tosses could seldom be cleared.
_ENOUGH = 150


def rule_part(
    part: Rows, fair: float, allowed: tuple[float, float], noun: str, z: float = Z
) -> tuple[Ruling, str]:
    """The ruling, and a remark on what it leaves open. `z` allows for the number of parts.

    A part too small to be cleared stands in the way of a pass only if it shows a bias, or if its
    lost replies could hide one.
    """
    ruling = part.rule(allowed, 1, noun)
    if ruling.status != "inconclusive" or part.planned >= _ENOUGH:
        return ruling, ""
    for found in (part.estimate(z=z), *part.extremes(z)):
        limit = allowed[(found.value or 0) > fair]
        if excludes(found, fair) and math.isfinite(limit):
            return ruling, ""
    return Ruling("pass"), f" The {noun} are too few to rule out a bias on them alone."
