"""Accuracy, discrimination and calibration in words. They are three separate questions."""

import math

from voirdire.audits.checks import rule
from voirdire.audits.result import Finding
from voirdire.audits.wording import interval, number, point, shown
from voirdire.stats.calibration import without_floor
from voirdire.stats.estimate import Estimate
from voirdire.stats.forecasts import Bin

# A bin with fewer items says little.
THIN = 20

_QUADRANTS = {
    (True, True): ("The best case.", "Its answers and its confidence can both be used."),
    (True, False): ("Its confidence misleads.", "Use its answers, but recalibrate its confidence."),
    (False, True): ("It knows when it may be wrong.", "Use its confidence to route hard cases."),
    (False, False): ("The worst case.", "Rely on neither its answers nor its confidence."),
}


def outcome_rate(rate: Estimate, confidence: Estimate, *, event: bool) -> Finding:
    if event:
        message = (
            f"The event happens in {shown(rate)} of cases. "
            f"The model's mean probability is {shown(confidence)}."
        )
        return Finding("base_rate", "Base rate", message, "base_rate")
    message = f"It is right in {shown(rate)} of cases. Its mean confidence is {shown(confidence)}."
    return Finding("accuracy", "Accuracy", message, "accuracy")


def discrimination(area: Estimate, *, event: bool) -> Finding:
    pair = "a case with the event over one without" if event else "a right answer over a wrong one"
    message = f"It ranks {pair} in {shown(area)} of comparisons; 50% is a coin toss."
    if area.value is None:
        message = f"Whether it ranks {pair} cannot be told: {area.reason}."
    advice = ""
    if area.low is not None and area.low <= 0.5:
        advice = "Its ranking is not shown to beat chance, and no recalibration can mend a ranking."
    return Finding("discrimination", "Discrimination", message, "auroc", advice=advice)


def direction(gap: Estimate, *, event: bool) -> str | None:
    if (gap.low or 0) > 0:
        return "overestimates the event" if event else "is overconfident"
    if (gap.high or 0) < 0:
        return "underestimates the event" if event else "is underconfident"
    return None


def calibration(
    error: Estimate,
    floor: Estimate,
    way: str | None,
    bins: list[Bin],
    tolerance: float,
    coverage: float,
    *,
    event: bool,
) -> Finding:
    guess = without_floor(error.value or 0, floor.value or 0)
    ruling = rule(error, (-math.inf, tolerance), coverage, "items", best_guess=guess)
    if ruling.status == "pass":
        lead = "Its confidence can be taken at face value."
    elif ruling.status == "fail":
        lead = f"The model {way or 'errs upward at some levels and downward at others'}."
    elif way:
        lead = f"The model {way}, though perhaps within the limit."
    else:
        lead = "Whether its confidence can be taken at face value is not settled."
    sentences = [lead]
    if told := [b for b in bins if b.observed.n >= THIN] or [b for b in bins if b.observed.high]:
        worst = max(told, key=lambda b: b.rows * abs(b.confidence - (b.observed.value or 0)))
        happens = "the event happens" if event else "it is right"
        sentences.append(
            f"When it says {number(worst.confidence)}, {happens} {point(worst.observed)} of the "
            f"time ({interval(worst.observed)})."
        )
    sentences.append(
        f"The average gap between confidence and outcome (ECE) is {shown(error, 'score')}; the "
        f"limit is {tolerance:g}."
    )
    if floor.value is not None:
        noise = number(floor.value, "score")
        sentences.append(f"A perfect model would show about {noise} on this many items.")
    warning = "Do not read its confidence as a probability until it is recalibrated."
    return ruling.finding("calibration", "Calibration", " ".join(sentences), "ece", warning)


def quadrant(
    skill: Estimate, line: float, calibrated: Finding, *, event: bool
) -> tuple[str, Finding]:
    """Accuracy by calibration. An event has no accuracy, so its ranking stands in."""
    good = None
    if skill.low is not None and skill.high is not None and not skill.low < line <= skill.high:
        good = skill.low >= line
    sound = {"pass": True, "fail": False}.get(calibrated.status or "")
    skilled = "discriminating" if event else "accurate"
    sides = (
        {True: skilled, False: f"not {skilled}", None: f"not clearly {skilled}"}[good],
        {True: "calibrated", False: "miscalibrated", None: "not clearly calibrated"}[sound],
    )
    name, advice = " and ".join(sides), ""
    message = (
        f"The model is {sides[0]}, and it is {sides[1]}. "
        f"Here {skilled} means at least {number(line)}."
    )
    brief = ", ".join(side for side in sides if "clearly" not in side) or "undecided"
    if good is not None and sound is not None:
        meaning, advice = _QUADRANTS[good, sound]
        message += f" {meaning}"
    return name, Finding("quadrant", "Standing", message, advice=advice, brief=brief)
