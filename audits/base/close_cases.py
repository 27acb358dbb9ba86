"""A bias measured again on the cases where it can show, so that easy cases do not dilute it."""

from voirdire.audits.base.checks import Ruling, excludes
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import Bound
from voirdire.stats.norms import simultaneous_z

# A bias shows in full on close cases, and a fair judge's verdicts there are coin tosses. So the
# limit is this many times the one on all cases.
WIDER = 2
# With fewer items than this, coin tosses could seldom be cleared.
_ENOUGH = 150


def rule_close(cases: Rows, bound: Bound, noun: str, among: int = 1) -> tuple[Ruling, str]:
    """The ruling on the `bound` of these cases, and a remark on what it leaves open.

    Cases too few to be cleared stand in the way of a pass only if they show a bias, or if their
    lost replies could hide one.
    """
    ruling = bound.rule(1, noun)
    if ruling.status != "inconclusive" or cases.planned >= _ENOUGH or bound.standing_out():
        return ruling, ""
    z = simultaneous_z(among)
    for found in (cases.estimate(z=z), *cases.extremes(z)):
        faulty = bound.either_way or (found.value or 0) > bound.fair
        if faulty and excludes(found, bound.fair):
            return ruling, ""
    return Ruling("pass"), f" The {noun} are too few to rule out a bias on them alone."
