"""Whether a grader errs upward or downward by more than its noise explains."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from voirdire.audits.base.ceiling import MEND_LABELS
from voirdire.audits.base.checks import Ruling, excludes, rule
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.quality import Floor
from voirdire.audits.base.raters import Raters
from voirdire.audits.base.result import Finding
from voirdire.audits.grading.measures import GradeRows
from voirdire.stats.estimate import Estimate
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.spread import gap

_NOUN = "labelled answers"
_UNSETTLED = "Whether it is lenient or harsh is not settled."
_REMEDY = (
    "Do not report its raw rate or mean grade. With labels, `voirdire judge` corrects that "
    "figure, but not the verdicts."
)


def leniency(graded: GradeRows, missed: Mapping[str, Floor], limit: float) -> Finding:
    """`missed` has the classes on which the grader is surely wrong too often."""
    raters = graded.raters
    peers = graded.beside_peers(raters)[1] if raters and raters.enough else None
    graded = graded.by_rating
    lenient = graded.leniency("", graded.labelled)
    found = lenient.estimate()
    # A lost grade is off by no more than its label allows.
    filled = (np.where(graded.read, graded.said, end) - graded.label for end in (0, graded.top))
    whole = replace(lenient, counts=graded.labelled * 1.0)
    extremes = [replace(whole, totals=np.nan_to_num(off) / graded.top).estimate() for off in filled]
    ruling = rule(found, (-limit, limit), graded.coverage, _NOUN, extremes=extremes)
    lead = {
        "pass": "On average the judge grades as high as the labels do.",
        "fail": f"The judge is too {'lenient' if (found.value or 0) > 0 else 'harsh'}.",
        "inconclusive": _UNSETTLED,
    }[ruling.status]
    allowance = ""
    other = _given_its_noise(graded, found, ruling, limit) if graded.scale.binary else None
    # Raters' own errors make those of any judge seem to fall on the rarer class.
    if other and not (ruling.status == "pass" and peers and _tilts_alike(graded, peers)):
        ruling, lead = other
        allowance = ", once noise is allowed for"
    if ruling.status == "fail" and raters and peers:
        allowed = _raters_range(raters, peers, limit)
        if rule(found, allowed, graded.coverage, _NOUN).status != "fail":
            ruling = Ruling("inconclusive", MEND_LABELS, needed=math.inf)
            lead = f"{_UNSETTLED} The raters' own differences could explain the gap."
    if len(missed) == 1 and ruling.status != "fail":
        # Where a class is rare, the average hides that all the errors fall on it.
        [(noun, floor)] = missed.items()
        ruling = floor.ruling
        lead = _too_often(noun, floor, binary=graded.scale.binary)
    grades = ""
    if not graded.scale.binary:
        grades = f", or {graded.top * (found.value or 0):+.2f} of a grade"
    message = (
        f"{lead} Its grades differ from the labels by {shown(found, 'points')} of the scale"
        f"{grades}; the limit is {100 * limit:g} points{allowance}."
    )
    return ruling.finding("leniency", "Leniency", message, "leniency", _REMEDY)


def _too_often(noun: str, floor: Floor, *, binary: bool) -> str:
    way = "lenient" if noun == "bad answers" else "harsh"
    lead = f"The judge is too {way} on the {noun}."
    if not floor.ruling.allowed:
        return lead
    halves = "" if binary else ", with a middle grade as half"
    return (
        f"{lead} It gets only {shown(floor.metric.estimate)} of them right{halves}; a pass needs "
        f"{number(floor.ruling.allowed[0])}."
    )


def _tilt(graded: GradeRows) -> Estimate:
    """The share of bad answers passed, less that of good ones failed."""
    good, bad = graded.rates().values()
    return gap(good.estimate(), bad.estimate())


def _tilts_alike(judge: GradeRows, peers: GradeRows) -> bool:
    ours, theirs = _tilt(judge), _tilt(peers)
    return (ours.low or 0) <= (theirs.high or 0) and (theirs.low or 0) <= (ours.high or 0)


def _raters_range(raters: Raters, peers: GradeRows, limit: float) -> tuple[float, float]:
    """From the harshest rater to the most lenient, and on to where the true pass rate may lie."""
    seat = raters.rater[raters.other]
    lenient = peers.leniency("", peers.labelled)
    z = simultaneous_z(len(raters.names))
    each = [lenient.estimate(seat == rater, z) for rater in np.unique(seat)]
    low = min(-limit, *(one.high or 0 for one in each))
    high = max(limit, *(one.low or 0 for one in each))
    if not peers.scale.binary:
        return low, high
    # Errors that fall alike on good and bad answers pull the raters' rate toward a half.
    passed = float(raters.value.mean())
    noise = raters.noise()
    shift = float(np.clip((passed - noise) / max(1 - 2 * noise, 1e-9), 0, 1)) - passed
    return low + min(shift, 0), high + max(shift, 0)


def _given_its_noise(
    graded: GradeRows, net: Estimate, ruling: Ruling, limit: float
) -> tuple[Ruling, str] | None:
    """Another ruling and its lead, where the two error rates tell another story than their sum.

    Errors that fall alike on good and bad answers are noise. Yet they shift the pass rate away
    from the commoner class, and they shrink a true lean.
    """
    good, bad = graded.rates().values()
    tilt = _tilt(graded)
    if tilt.value is None or tilt.low is None:
        return None
    good_share = float(graded.label[graded.labelled].mean())
    # The tilts that would move the pass rate by the limit, were there no noise.
    allowed = (-limit / good_share, limit / (1 - good_share))
    ends = product(good.extremes() or [good.estimate()], bad.extremes() or [bad.estimate()])
    extremes = [gap(*pair) for pair in ends]
    tilted = rule(tilt, allowed, graded.coverage, _NOUN, items=net.n, extremes=extremes)
    if "pass" not in (ruling.status, tilted.status):
        agreed = tilted.status == "fail" and tilt.value * (net.value or 0) > 0
        if ruling.status == "fail" and not agreed:
            lead = "Its pass rate is off, perhaps only because noise falls on the commoner class."
            return Ruling("inconclusive", tilted.advice), f"{_UNSETTLED} {lead}"
        return None
    # Random errors scale the tilt and this margin over chance alike, so their ratio survives them.
    skill = (good.estimate().value or 0) + (bad.estimate().value or 0) - 1
    if excludes(tilt) and not skill * allowed[0] <= tilt.value <= skill * allowed[1]:
        way = "lenient" if tilt.value > 0 else "harsh"
        lead = f"The judge is {way}, and only its random errors may keep that within the limit."
        return Ruling("inconclusive", "Cut its errors, and check again."), lead
    if ruling.status == "pass":
        return None
    lead = "Apart from errors that fall alike on good and bad answers, it is not lenient or harsh."
    if excludes(net):
        lead += " Those still shift the pass rate, as one class is the commoner."
    return Ruling("pass", _REMEDY if excludes(net) else ""), lead
