"""Accuracy, ranking and calibration in words. They are three separate questions."""

import math
from collections.abc import Sequence
from dataclasses import replace

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import interval, number, point, shown
from voirdire.audits.base.result import Finding, Metric
from voirdire.audits.base.tolerances import Tolerances
from voirdire.stats.calibration import without_floor
from voirdire.stats.estimate import Estimate
from voirdire.stats.forecasts import Bin
from voirdire.stats.ranges import THIN, nearest_limit, sort_out
from voirdire.wording import counted

FACE_VALUE = "Its confidence can be taken at face value."
RECALIBRATE = "Do not believe how sure it says it is, until that is corrected (recalibrated)."
UNUSABLE = "It is almost never right, which no calibrator mends. Do not use its answers."
_NEVER_RIGHT = 0.05
# So many times the items halve an interval.
TO_HALVE = 4
_RANGE_GAP = Tolerances().range_gap

_QUADRANTS = {
    (True, True): ("The best case.", "Its answers and its confidence can both be used."),
    (True, False): ("Its confidence misleads.", "Use its answers, but recalibrate its confidence."),
    (False, True): ("It knows when it may be wrong.", "Use its confidence to route hard cases."),
    (False, False): ("The worst case.", "Rely on neither its answers nor its stated confidence."),
}
# In place of that, where a threshold keeps to the target.
_ONLY_ACCEPTED = "Rely only on the answers that pass the threshold below."
# In place of the advice to a calibrated model, where no threshold keeps to the target.
_REVIEW_ALL = "Review its answers, the least confident first."
# A constant is calibrated too. From this AUROC, confidence surely says which cases are hard.
_TELLS_APART = 0.6
_BLUNT = (
    "Its confidence is honest, but is not shown to tell hard cases from easy ones.",
    "Do not use its confidence to choose between cases.",
)


def never_right(accuracy: float | None) -> bool:
    return accuracy is not None and accuracy <= _NEVER_RIGHT


def outcome_rate(rate: Estimate, confidence: Estimate, *, event: bool) -> Finding:
    if event:
        message = (
            f"The event happens in {shown(rate)} of cases. "
            f"The model's mean probability is {shown(confidence)}."
        )
        return Finding("base_rate", "Base rate", message, "base_rate")
    message = f"It is right in {shown(rate)} of cases. Its mean confidence is {shown(confidence)}."
    return Finding("accuracy", "Accuracy", message, "accuracy")


def ranking(area: Estimate, *, event: bool) -> Finding:
    pair = "a case with the event over one without" if event else "a right answer over a wrong one"
    message = f"It ranks {pair} in {shown(area)} of comparisons; 50% is a coin toss."
    if area.value is None:
        message = f"Whether it ranks {pair} cannot be told: {area.reason}."
    advice = ""
    if area.low is not None and area.low <= 0.5:
        advice = (
            "Do not use its confidence to tell hard cases from easy ones: that is not shown to "
            "beat chance, and no recalibration can mend it."
        )
    return Finding("ranking", "Ranking", message, "auroc", advice=advice)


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
    range_gap: float = _RANGE_GAP,
    extremes: Sequence[Estimate] = (),
    extreme_bins: Sequence[list[Bin]] = (),
) -> Finding:
    """The average error is held to `tolerance`, and each of `bins` to `range_gap`.

    `bins` may overlap, as those of `stats.ranges.ranges` do. The extremes are the error and the
    bins with the lost replies filled in at their worst.
    """
    guess = without_floor(error.value or 0, floor.value or 0)
    allowed = (-math.inf, tolerance)
    ruling = rule(error, allowed, coverage, "items", best_guess=guess, extremes=extremes)
    found = sort_out(bins, range_gap, event=event)
    told = [b for b in bins if b.observed.n >= THIN] or [b for b in bins if b.observed.high]
    cited = max(told, key=_weight, default=None)
    hidden = (sort_out(some, range_gap, event=event) for some in extreme_bins)
    brief = ""
    measure = None
    if ruling.status == "fail":
        lead = f"The model {way or 'errs upward at some levels and downward at others'}."
    elif found.off:
        cited = bins[found.off[0]]
        allowed = nearest_limit(cited, range_gap, event=event)
        ruling = Ruling("fail", estimate=cited.observed, allowed=allowed)
        label = f"{'Happens' if event else 'Right'} when it says {number(cited.confidence)}"
        measure = Metric(label, cited.observed)
        lead = "Its confidence is far off in one range."
        brief = f"says {number(cited.confidence)}, and it is {point(cited.observed)}"
    elif ruling.status != "pass":
        lead = "Whether its confidence can be taken at face value is not settled."
        if way:
            lead = f"The model {way}, though perhaps within the limit."
    elif found.doubtful:
        cited = bins[found.doubtful[0]]
        ruling = Ruling("inconclusive", more_in_range(cited), needed=TO_HALVE)
        lead = "Its confidence holds on average, but may be far off in one range."
    elif any(some.off or some.doubtful for some in hidden):
        advice = "Get the outcomes of the rows that have none, or resume the run."
        ruling = Ruling("inconclusive", advice)
        lead = "The rows without an outcome could put one range of its confidence far off."
    else:
        lead = FACE_VALUE
    sentences = [lead]
    if cited:
        sentences.append(f"When it says {claim(cited, event=event)}.")
    if ruling.status == "pass":
        sentences += _untested(bins, found.untested)
    rare = ", or less where the event is rare" if event else ", or less near certainty"
    sentences.append(
        f"The average gap between confidence and outcome (ECE) is {shown(error, 'score')}; the "
        f"limit is {tolerance:g}, and {100 * range_gap:g} points in any one range{rare}."
    )
    if floor.value is not None:
        noise = number(floor.value, "score")
        sentences.append(f"A perfect model would show about {noise} on this many items.")
    message = " ".join(sentences)
    finding = ruling.finding("calibration", "Calibration", message, "ece", RECALIBRATE, brief)
    return replace(finding, measure=measure)


def _narrow(b: Bin) -> bool:
    """A range no wider than a tenth can be named by its mean."""
    return b.high - b.low < 0.11


def _weight(b: Bin) -> tuple[bool, float]:
    return _narrow(b), b.rows * abs(b.confidence - (b.observed.value or 0))


def claim(b: Bin, *, event: bool) -> str:
    """What follows "when it says"."""
    said = number(b.confidence)
    if not _narrow(b):
        said = f"{number(b.low)} to {number(b.high)}, on average {said}"
    happens = "the event happens" if event else "it is right"
    return f"{said}, {happens} {point(b.observed)} of the time ({interval(b.observed)})"


def more_in_range(b: Bin) -> str:
    return (
        f"That range has {counted(b.observed.n, 'item')}. Do not rely on it; about four times as "
        "many would halve its interval."
    )


def _untested(bins: list[Bin], thin: list[int]) -> list[str]:
    """Names the confidences that lie beyond every range that was settled."""
    settled = [b for n, b in enumerate(bins) if n not in thin]
    # A wide range is settled by its bulk, which says nothing of its far end.
    settled = [b for b in settled if b.high - b.low < 0.21]
    if not settled:
        return []
    low, high = min(b.low for b in settled), max(b.high for b in settled)
    ends = []
    if any(b.confidence < low - 1e-9 for b in bins):
        ends.append(f"under {number(low)}")
    if any(b.confidence > high + 1e-9 for b in bins):
        ends.append(f"over {number(high)}")
    return [f"It says {' or '.join(ends)} too seldom to check that apart."] if ends else []


def quadrant(
    skill: Estimate,
    area: Estimate,
    line: float,
    calibrated: Finding,
    *,
    event: bool,
    accepts: bool = True,
) -> tuple[str, Finding]:
    """Accuracy by calibration. An event has no accuracy, so its ranking (`area`) stands in.

    `accepts` says whether a threshold was found, above which answers may go unchecked.
    """
    good = None
    if skill.low is not None and skill.high is not None and not skill.low < line <= skill.high:
        good = skill.low >= line
    sound = {"pass": True, "fail": False}.get(calibrated.status or "")
    skilled = "good at ranking" if event else "accurate"
    sides = (
        {True: skilled, False: f"not {skilled}", None: f"not clearly {skilled}"}[good],
        {True: "calibrated", False: "miscalibrated", None: "not clearly calibrated"}[sound],
    )
    measure = "an AUROC of " if event else ""
    name = " and ".join(sides)
    advice = ""
    message = (
        f"The model is {sides[0]}, and it is {sides[1]}. "
        f"Here {skilled} means {measure}at least {number(line)}."
    )
    brief = ", ".join(side for side in sides if "clearly" not in side) or "undecided"
    if good is not None and sound is not None:
        meaning, advice = _QUADRANTS[good, sound]
        if sound and not accepts:
            advice = _REVIEW_ALL
        if sound and (area.low or 0) < _TELLS_APART and not (good and accepts):
            meaning, advice = _BLUNT
        if not (sound or good) and accepts and not event:
            advice = _ONLY_ACCEPTED
        if not sound and calibrated.advice != RECALIBRATE:  # It has said what is beyond repair.
            advice = ""
        message += f" {meaning}"
    return name, Finding("quadrant", "Standing", message, advice=advice, brief=brief)
