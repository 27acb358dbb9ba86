"""From an interval to pass, fail or inconclusive. Noise alone gives neither pass nor fail."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import WORST_FIRST, Counts, Example, Finding, Status
from voirdire.data.starters.levels import HIGHEST
from voirdire.reading.reasoning import Unread, why_unread, why_unreadable
from voirdire.stats.estimate import Estimate
from voirdire.types import Item, Record

# With less of the planned evidence than this, what is missing could hide a fault.
LEAST_COVERAGE = 0.9
# This far below it, more items will not bring the share back.
HOPELESS_COVERAGE = 0.75
FLOOR_MARGIN = 0.05
# A fault is gross from twice its limit, or from this far past it.
_GROSS = 0.1
MEND_LOSSES = "Find out why replies were lost, mend that, and run it again."


@dataclass(frozen=True)
class Ruling:
    status: Status
    # For `inconclusive`: why, and what would decide.
    advice: str = ""
    # As in `Finding`.
    needed: float = field(default=0, compare=False)
    estimate: Estimate | None = field(default=None, compare=False)
    allowed: tuple[float, float] | None = field(default=None, compare=False)
    borderline: bool = field(default=False, compare=False)

    def finding(
        self, name: str, title: str, message: str, metric: str, remedy: str, brief: str = ""
    ) -> Finding:
        """`remedy` is the advice on a fail."""
        advice = remedy if self.status == "fail" else self.advice
        return Finding(
            name=name,
            title=title,
            message=message,
            metric=metric,
            status=self.status,
            advice=advice,
            brief=brief,
            estimate=self.estimate,
            allowed=self.allowed,
            needed=self.needed,
            borderline=self.borderline,
        )


def rule(
    estimate: Estimate,
    allowed: tuple[float, float],
    coverage: float,
    noun: str,
    *,
    items: int | None = None,
    best_guess: float | None = None,
    extremes: Sequence[Estimate] = (),
) -> Ruling:
    """Pass if the interval lies within `allowed`, fail if it lies outside.

    `coverage` is the share of the planned evidence that was read. `items` is how many were asked,
    if the estimate rests on fewer; `best_guess` replaces a value that is known to be biased.
    `extremes` are the same estimate with the missing replies filled in at their worst.
    """
    ruling = _on_its_face(estimate, allowed, coverage, noun, extremes)
    if not ruling:
        least, most = allowed
        not_gross = (least - min(abs(least), _GROSS), most + min(abs(most), _GROSS))
        borderline = all(_within(one, not_gross) for one in (estimate, *extremes))
        ruling = _wanting(estimate, allowed, noun, items or estimate.n, best_guess)
        ruling = replace(ruling, borderline=borderline)
    return replace(ruling, estimate=estimate, allowed=allowed)


def _on_its_face(
    estimate: Estimate,
    allowed: tuple[float, float],
    coverage: float,
    noun: str,
    extremes: Sequence[Estimate],
) -> Ruling | None:
    """None if only the interval's width stands in the way."""
    if _beyond(estimate, allowed):
        return Ruling("fail")
    if coverage < LEAST_COVERAGE:
        return Ruling(
            "inconclusive",
            # Rounded down, or 89.6% would read as the 90% that is enough.
            f"Only {int(100 * coverage + 1e-9)}% of the planned evidence could be used, too little "
            f"for a pass, which needs {number(LEAST_COVERAGE)}. {MEND_LOSSES}",
            needed=math.inf if coverage < HOPELESS_COVERAGE else 0,
        )
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return Ruling(
            "inconclusive", f"This cannot be decided: {estimate.reason}. Use more {noun}."
        )
    within = _within(estimate, allowed)
    if within and all(_within(extreme, allowed) for extreme in extremes):
        return Ruling("pass")
    overturned = any(_beyond(extreme, allowed) for extreme in extremes)
    if within or overturned:
        return Ruling(
            "inconclusive",
            f"The replies that could not be used might hide a fault here. {MEND_LOSSES}",
            # It will not fail, and a narrower interval would not bring the worst case inside.
            needed=math.inf if within and any(_outside(e, allowed) for e in extremes) else 0,
        )
    return None


def _wanting(
    estimate: Estimate,
    allowed: tuple[float, float],
    noun: str,
    items: int,
    best_guess: float | None,
) -> Ruling:
    value, low, high = estimate.value or 0, estimate.low or 0, estimate.high or 0
    guess = value if best_guess is None else best_guess
    # An end that the interval does not cross, such as 0 for a gap, needs no more evidence.
    crossed = [limit for limit in allowed if low < limit < high] or allowed
    edge = min(crossed, key=lambda limit: abs(limit - guess))
    reach = high - guess if edge > guess else guess - low
    factor = times_needed(reach, abs(edge - guess))
    needed = items * factor
    if needed > 100_000:
        return Ruling(
            "inconclusive",
            f"The estimate is so near the limit that more {noun} decide only if it moves. Four "
            "times as many would halve its interval.",
            needed=factor,
        )
    rounded = int(round(needed, 1 - int(math.log10(needed))))
    advice = f"If the value holds, about {rounded:,} {noun} would decide."
    return Ruling("inconclusive", advice, needed=factor)


def times_needed(reach: float, distance: float) -> float:
    """How many times the items keep an interval that reaches so far from a limit so far off."""
    # An interval narrows with the square root of n; aim for a decision in four runs of five.
    return max((1.43 * reach / max(distance, 1e-9)) ** 2, 1.5)


def strictest(rulings: Iterable[Ruling]) -> Ruling:
    """For a check with several conditions: one fail fails it, and a pass needs them all."""
    every = list(rulings)
    worst = min(every, key=lambda ruling: WORST_FIRST.index(ruling.status))
    if worst.borderline and not all(one.borderline or one.status == "pass" for one in every):
        return replace(worst, borderline=False)
    return worst


def deciding(rulings: Mapping[str, Ruling]) -> str:
    """Which condition is the first of the strictest."""
    worst = strictest(rulings.values())
    return next(name for name, ruling in rulings.items() if ruling == worst)


def _beyond(estimate: Estimate, allowed: tuple[float, float]) -> bool:
    low, high = estimate.low, estimate.high
    return low is not None and high is not None and (high < allowed[0] or low > allowed[1])


def _outside(estimate: Estimate, allowed: tuple[float, float]) -> bool:
    return estimate.value is not None and not allowed[0] <= estimate.value <= allowed[1]


def _within(estimate: Estimate, allowed: tuple[float, float]) -> bool:
    low, high = estimate.low, estimate.high
    return low is not None and high is not None and allowed[0] <= low and high <= allowed[1]


def excludes(estimate: Estimate, value: float = 0) -> bool:
    """Whether the estimate differs from the value beyond noise."""
    low, high = estimate.low, estimate.high
    return low is not None and high is not None and not low <= value <= high


def against_chance(estimate: Estimate, chance: float) -> Status | None:
    """Beating a guess earns no pass, but failing to must not hide behind other passes."""
    if estimate.high is not None and estimate.high < chance - FLOOR_MARGIN:
        return "fail"
    return "inconclusive" if estimate.low is not None and estimate.low <= chance else None


def tally(items: int, calls: Iterable[tuple[Record, bool]]) -> Counts:
    """`calls` pairs each record with whether it could be read."""
    total = 0
    unread = defaultdict(list)
    for record, read in calls:
        total += 1
        if not read:
            unread[why_unread(record)].append(raw_outcome(record))
    return count_unread(items, total, unread, "call", "What came back")


def count_unread(
    items: int, total: int, unread: Mapping[Unread, list[str]], noun: str, label: str
) -> Counts:
    """`unread` holds, by cause, the texts that could not be used. The first of each is shown."""
    examples = tuple(
        Example(f"A {noun} that counts as {cause}", [(label, texts[0])])
        for cause, texts in unread.items()
    )
    counts = {str(cause): len(texts) for cause, texts in unread.items()}
    return Counts(items, total, **counts, examples=examples)


def count_recorded(items: int, total: int, unread: Iterable[str], noun: str) -> Counts:
    """From the recorded texts in which nothing could be read."""
    by_cause = defaultdict(list)
    for text in unread:
        by_cause[why_unreadable(text)].append(text)
    return count_unread(items, total, by_cause, noun, "What was recorded")


def raw_outcome(record: Record) -> str:
    if record.failure:
        return record.failure.message
    return record.reply.text if record.reply else ""


def guessing(items: Sequence[Item]) -> float:
    """The accuracy of a blind guess. It never hits a free answer."""
    return sum(1 / len(item.choices) for item in items if item.choices) / max(len(items), 1)


def difficulty(
    accuracy: Estimate, chance: float, levels: tuple[int, ...], what: str = "accuracy"
) -> list[Finding]:
    """A finding if the items were too easy or too hard to tell anything. Own data has no levels."""
    if accuracy.value is None or chance + FLOOR_MARGIN < accuracy.value < 1 - FLOOR_MARGIN:
        return []
    easy = accuracy.value >= 1 - FLOOR_MARGIN
    level = max(levels, default=HIGHEST) + 1 if easy else min(levels, default=0) - 1
    kind = "harder" if easy else "easier"
    where = "at the ceiling" if easy else f"at the floor (guessing gives {number(chance)})"
    message = (
        f"These items are uninformative: {what} is {shown(accuracy)}, {where}. The other "
        f"findings may not hold on {kind} items."
    )
    advice = (
        f"Try `--level {level}`." if 0 <= level <= HIGHEST else f"Try {kind} items with `--data`."
    )
    title = f"Items too {'easy' if easy else 'hard'}"
    brief = f"accuracy {number(accuracy.value)}"
    return [
        Finding(
            name="informative_suite",
            title=title,
            message=message,
            metric=None,
            status="inconclusive",
            advice=advice,
            brief=brief,
            needed=math.inf,
        )
    ]
