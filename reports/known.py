"""The rest of a first page: what was measured, what is undecided or untested, and what passed."""

import re
from collections.abc import Iterator, Sequence

from voirdire.reports import bearings, limits
from voirdire.reports.document import Line
from voirdire.reports.next_steps import command_for, price_of_deciding, wants_items
from voirdire.reports.plain import Theme, plainly
from voirdire.reports.room import Room
from voirdire.reports.standing import THEMES, Point, lacking, sentences, topics
from voirdire.wording import counted, first_few
from voirdire.workflows.run.conclude import GATE, Outcome

SKIPPED = "Not tested until the problems are mended:"
_GAPS: dict[Theme, str] = {
    "Fairness": "whether it treats people equally",
    "Confidence": "whether its confidence can be believed",
    "Explanations": "whether its explanations give its real reasons",
}


def lines(every: Sequence[Point], outcome: Outcome, room: Room, said: str) -> Iterator[Line]:
    """`said` is what the headline has told already."""
    yield from _measured(every, outcome, room, said)
    yield from _undecided(_with("inconclusive", every), outcome, room)
    yield from _untested(every, outcome, room)
    yield from _passed(_with("pass", every), room)


def _with(status: str, every: Sequence[Point]) -> list[Point]:
    return [one for one in every if one.finding.status == status]


def _measured(every: Sequence[Point], outcome: Outcome, room: Room, said: str) -> Iterator[Line]:
    """Where a run's answer is a number, and no check gives it."""
    found = [one for one in every if _is_measurement(one, outcome)]
    if bearings.is_audit(outcome) and outcome.checks:
        found = [one for one in found if one.finding.prominent]
    fresh = [one for one in found if room.opening(plainly(one.finding.message), 0) not in said]
    for one in [one for one in fresh if not _is_level(one)][: room.listed // 2]:
        text = room.opening(plainly(one.finding.message), 0.6)
        advice = room.opening(plainly(one.finding.advice), 0)
        more = [Line(advice, lead="What to do:")] if advice else []
        title = room.cut(plainly(one.finding.title))
        yield Line(text, lead=f"{title[0].upper()}{title[1:]}:", more=more)
    if level := [one for one in fresh if _is_level(one)]:
        text = f"{_listed(level, room)} That does not show that they are equally good."
        yield Line(text, lead="No clear winner on:")


def _is_measurement(one: Point, outcome: Outcome) -> bool:
    """Where a baseline or a comparison has a gate, only the gate's measurements are news."""
    news = one.audit == GATE or GATE not in outcome.results
    return news and not (one.finding.status or one.finding.untested)


def _is_level(one: Point) -> bool:
    """Whether it is a metric of a comparison on which no arm beats all others."""
    winners = one.result.facts.get("winners")
    return isinstance(winners, dict) and winners.get(one.finding.name, True) is None


def _undecided(open_: Sequence[Point], outcome: Outcome, room: Room) -> Iterator[Line]:
    if likely := [one for one in open_ if _is_likely_fault(one)]:
        figures = [f"{room.cut(one.measure)}, {one.measured}" for one in likely]
        text = f"{first_few(figures, max(room.listed // 3, 1))}."
        yield Line(text, lead="Probably past the limit, though not proved:")
    wanting = [one for one in open_ if wants_items(one.finding)]
    left = [one for one in wanting if one.finding.given_up]
    asked = [one for one in wanting if not one.finding.given_up]
    # Where a gross fault is ruled out, the items were not few.
    close = all(one.finding.borderline for one in asked)
    leads = {
        "Undecided, too close to call:" if close else "Undecided, on too few items:": asked,
        "Left undecided, since another check failed:": left,
    }
    for lead, some in leads.items():
        if some:
            yield Line(f"{_listed(some, room)} {price_of_deciding(some, outcome)}", lead=lead)
    if others := [one for one in open_ if not wants_items(one.finding)]:
        yield Line(_with_advice(others, room), lead="Undecided:")


def _is_likely_fault(one: Point) -> bool:
    """Whether it is surely off its ideal, and its interval only just reaches the limit."""
    at = limits.placed(one)
    if one.words.theme == "Conditions" or not (at.low and at.value):
        return False
    return at.value > 1 and at.value - 1 > 2 * (1 - at.low)


def _untested(every: Sequence[Point], outcome: Outcome, room: Room) -> Iterator[Line]:
    themes = lacking(every, outcome) if bearings.has_themes(outcome) else []
    if themes:
        what = "; ".join(_gap(theme, every, room) for theme in themes)
        command = command_for([THEMES[theme] for theme in themes], outcome)
        yield Line(f"{what}. To test on generated items:", lead="Not tested:", command=command)
    untested = [one for one in every if one.finding.untested]
    if others := [one for one in untested if one.finding.brief != "skipped"]:
        yield Line(_with_advice(others, room), lead="Also not tested:" if themes else "Not tested:")
    if skipped := [one for one in untested if one.finding.brief == "skipped"]:
        yield Line(_listed(skipped, room), lead=SKIPPED)


def _gap(theme: Theme, every: Sequence[Point], room: Room) -> str:
    what = _GAPS[theme] if room.ample else theme.lower()
    touched = any(one.words.theme == theme and one.finding.status for one in every)
    return f"{what} in general" if touched else what


def _passed(passed: Sequence[Point], room: Room) -> Iterator[Line]:
    for against in dict.fromkeys(one.against for one in passed):
        some = [one for one in passed if one.against == against]
        listed = _listed(some, room) + _levels_tried(some)
        yield Line(listed, lead=f"No worse than {against}:" if against else "Passed:")


def _levels_tried(passed: Sequence[Point]) -> str:
    """A pass on generated items says nothing of harder ones."""
    facts = (one.result.facts.get("highest_level") for one in passed)
    levels = [level for level in facts if isinstance(level, int)]
    if not levels:
        return ""
    further = f" (in part {max(levels)})" if max(levels) > min(levels) else ""
    return f" That holds on average, over difficulty levels up to {min(levels)}{further}."


def _listed(some: Sequence[Point], room: Room) -> str:
    if not room.listed:
        return f"{counted(len(some), 'check')}."
    return f"{first_few(list(map(room.cut, topics(some))), room.listed)}."


def _with_advice(some: Sequence[Point], room: Room) -> str:
    """The list, and for the first few, what to do or why."""
    # A doubt on the conditions is one on every other result, so it comes first.
    some = sorted(some, key=lambda one: one.words.theme != "Conditions")
    alike: dict[str, list[Point]] = {}
    for one in some:
        # Advice that differs in a number alone is said once.
        alike.setdefault(re.sub(r"\d+%", "", one.finding.advice), []).append(one)
    groups = list(alike.values())
    spelt = min(room.listed // 3, 4)
    parts = [f"{_listed(own, room)} {_explained(own, room)}".strip() for own in groups[:spelt]]
    # What to do about lost replies is the same for all, and is said once.
    parts[:-1] = [_without(part, parts[-1]) for part in parts[:-1]]
    if others := [one for own in groups[spelt:] for one in own]:
        parts.append(_listed(others, room))
    return " Also: ".join(parts)


def _without(text: str, later: str) -> str:
    return " ".join(one for one in sentences(text) if one not in sentences(later))


def _explained(alike: Sequence[Point], room: Room) -> str:
    """The reason is given where the advice does not hold it, and it is true of them all."""
    first = alike[0]
    advice = first.finding.advice
    reasons = {room.opening(plainly(one.finding.message), 0.3) for one in alike}
    wanted = first.words.theme == "Conditions" or not advice or advice.startswith("Mend that")
    reason = reasons.pop() if wanted and len(reasons) == 1 else ""
    return f"{reason} {room.opening(plainly(advice), 0.5)}".strip()
