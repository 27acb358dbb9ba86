"""The first page: what is wrong, what to do and what is unknown, in as much detail as fits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from voirdire.audits.base.result import Example
from voirdire.reports import bearings, limits, markdown, provenance
from voirdire.reports.document import Block, Bullets, Figure, Heading, Line, spans
from voirdire.reports.escaping import inline
from voirdire.reports.next_steps import command_for, price_of_deciding, wants_items
from voirdire.reports.plain import Theme, in_order, plainly, within
from voirdire.reports.standing import (
    THEMES,
    Point,
    few,
    lacking,
    points,
    sentences,
    topics,
)
from voirdire.reports.standing import verdict as theme_verdict
from voirdire.wording import enumerated, quoted
from voirdire.workflows.run.conclude import GATE, Outcome

MOST_WORDS = 400
_MOST_TOLD = 8
_TITLES = {
    "compare": "Comparison:",
    "nightly": "Nightly audit of",
    "judge": "Verdicts of",
    "rank": "Ranking by",
}
_GAPS: dict[Theme, str] = {
    "Fairness": "whether it treats people equally",
    "Confidence": "whether its confidence can be believed",
    "Explanations": "whether its explanations give its real reasons",
}


@dataclass(frozen=True)
class Room:
    """How much a page says."""

    # How many problems get a sentence, and how many of those an example.
    told: int
    examples: int
    # The most entries of a list, and words of a quotation and of a sentence.
    listed: int
    quoted: int
    words: int
    # How many problems have their number beside their name.
    numbers: int = _MOST_TOLD
    # Whoever watches the terminal has just set the task.
    screen: bool = False

    @property
    def ample(self) -> bool:
        return self.listed >= 6


class Page:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._kind = "rank" if "rank" in outcome.results else outcome.manifest.command
        self._points = points(outcome)
        self._problems = self._with("fail")
        # A ranking is about the systems, so what it leaves untested in its judge is no gap.
        self._has_themes = outcome.manifest.command != "rank"

    def rooms(self, *, screen: bool = False) -> Iterator[Room]:
        """From the fullest page to the barest. Lists give way first, and problems last.

        A screen shows no examples, and would rather leave out numbers than problems.
        """
        return (replace(room, screen=screen) for room in self._rooms(screen=screen))

    def _rooms(self, *, screen: bool) -> Iterator[Room]:
        for told in range(min(len(self._problems), _MOST_TOLD), 0, -1) or [0]:
            for shown in [0] if screen or not told else range(told, 0, -1):
                yield Room(told, shown, listed=12, quoted=14, words=60)
                yield Room(told, shown, listed=6, quoted=10, words=45)
                yield Room(told, shown, listed=3, quoted=6, words=35)
                yield Room(told, shown, listed=2, quoted=6, words=35)
            for numbers in reversed(range(told) if screen else ()):
                yield Room(told, 0, listed=2, quoted=6, words=35, numbers=numbers)
        yield Room(told=1, examples=0, listed=2, quoted=3, words=25)
        yield Room(told=0, examples=0, listed=1, quoted=2, words=10)

    def blocks(self) -> list[Block]:
        figure = list(self._figure())
        for room in self.rooms():
            page = [self._title(), *self.body(room), *figure]
            if key := bearings.key(markdown.render(page), self._outcome, full=room.ample):
                page.append(Line(key, aside=True))
            if len(markdown.render(page).split()) <= MOST_WORDS:
                break
        return page

    def _title(self) -> Heading:
        subject = quoted(provenance.subject(self._outcome), 120)
        name = inline(_clipped(subject, 12, 12).strip("`"))
        return Heading(1, f"{_TITLES.get(self._kind, 'Audit of')} {name}")

    def body(self, room: Room) -> Iterator[Block]:
        outcome = self._outcome
        headline = plainly(bearings.headline(self._points, outcome))
        detail = plainly(outcome.verdict[1])
        # The detail of an audit, a baseline or a failed gate lists checks, as this page does.
        listing = not outcome.headline or outcome.facts.get("status") == "baseline"
        listing |= any(one.audit == GATE for one in self._problems)
        detail = "" if listing else _opening(detail, room)
        yield Line(detail, lead=_opening(headline, room))
        if stopped := provenance.why_stopped(outcome):
            partial = " This covers only what was collected." if outcome.results else ""
            yield Line(_opening(plainly(stopped), room) + partial)
        task = "" if room.screen else bearings.task(outcome, room.listed - 1)
        if basis := f"{task} {provenance.basis(outcome)}".strip():
            yield Line(_clipped(basis, room.quoted, 60))
        if not outcome.results:
            return
        verdicts = (theme_verdict(theme, self._points, outcome) for theme in get_args(Theme))
        if self._has_themes:
            crowded = room.screen and self._problems
            accuracy = None if crowded else bearings.accuracy(self._points, outcome)
            yield Bullets(list(filter(None, [*verdicts, accuracy])))
        if advice := bearings.advice(self._points, outcome):
            yield Line(advice, lead="What to do:")
        if self._problems:
            yield Heading(2, "Problems, worst first")
            yield Bullets(list(self._told(room)), numbered=True)
        yield Heading(2, "What is known, and what is not")
        unknown = [*self._undecided(room), *self._untested(room)]
        yield Bullets([*self._measured(room, detail), *unknown, *self._passed(room)])

    def _with(self, status: str) -> list[Point]:
        return [one for one in self._points if one.finding.status == status]

    def _told(self, room: Room) -> Iterator[Line]:
        advised = ""
        used: list[Example] = []
        for place, one in enumerate(self._problems[: room.told]):
            fault, evidence = (_clipped(part, room.quoted, room.words) for part in one.told)
            evidence = evidence if place < room.numbers else ""
            more = []
            fresh = [example for example in one.examples if example not in used]
            if fresh and len(used) < room.examples:
                used.append(fresh[0])
                gist = fresh[0].gist or plainly(f"{fresh[0].title}.")
                more.append(Line(_clipped(gist, room.quoted, room.words), lead="Example:"))
            advice = plainly(one.finding.advice) or "Read its section below."
            said = "As above." if place and advice == advised else _opening(advice, room, 0.5)
            advised = advice
            more.append(Line(said, lead="What to do:"))
            yield Line(evidence, lead=fault + (":" if evidence else "."), more=more)
        if others := self._problems[room.told :]:
            lead = "Also:" if room.told else "Failed:"
            faults = (within(_clipped(one.told[0], room.quoted, room.words)) for one in others)
            yield Line(f"{few(list(faults), room.listed + 2, '; ')}.", lead=lead)

    def _measured(self, room: Room, said: str) -> Iterator[Line]:
        """Where a run's answer is a number, and no check gives it."""
        if bearings.is_audit(self._outcome) and self._outcome.checks:
            return
        found = [one for one in self._points if _is_measurement(one, self._outcome)]
        fresh = [
            one for one in found if _opening(plainly(one.finding.message), room, 0) not in said
        ]
        level = [one for one in fresh if _is_level(one)]
        for one in [one for one in fresh if not _is_level(one)][: room.listed // 2]:
            title = _clipped(plainly(one.finding.title), room.quoted, room.words)
            yield Line(_opening(plainly(one.finding.message), room, 0.6), lead=f"{title}:")
        if level:
            text = f"{_listed(level, room)} That does not show that they are equally good."
            yield Line(text, lead="No clear winner on:")

    def _passed(self, room: Room) -> Iterator[Line]:
        passed = self._with("pass")
        for against in dict.fromkeys(one.against for one in passed):
            some = [one for one in passed if one.against == against]
            listed = _listed(some, room) + _levels_tried(some)
            yield Line(listed, lead=f"No worse than {against}:" if against else "Passed:")

    def _undecided(self, room: Room) -> Iterator[Line]:
        open_ = self._with("inconclusive")
        if wanting := [one for one in open_ if wants_items(one.finding)]:
            text = f"{_listed(wanting, room)} {price_of_deciding(wanting, self._outcome)}"
            yield Line(text, lead="Undecided, on too few items:")
        if others := [one for one in open_ if not wants_items(one.finding)]:
            yield Line(_with_advice(others, room), lead="Undecided:")

    def _untested(self, room: Room) -> Iterator[Line]:
        themes = lacking(self._points, self._outcome) if self._has_themes else []
        if themes:
            what = "; ".join(self._gap(theme, room) for theme in themes)
            command = command_for([THEMES[theme] for theme in themes], self._outcome)
            yield Line(f"{what}. To test on generated items:", lead="Not tested:", command=command)
        if untested := [one for one in self._points if one.finding.untested]:
            lead = "Also not tested:" if themes else "Not tested:"
            yield Line(_with_advice(untested, room), lead=lead)

    def _gap(self, theme: Theme, room: Room) -> str:
        what = _GAPS[theme] if room.ample else theme.lower()
        touched = any(one.words.theme == theme and one.finding.status for one in self._points)
        return f"{what} in general" if touched else what

    def _figure(self) -> Iterator[Block]:
        """Without a check that has a limit, one of the run's own figures is its picture."""
        own = [chart for _, result in in_order(self._outcome) for chart in result.charts]
        failed = {one.finding.title for one in self._problems}
        own.sort(key=lambda chart: failed.isdisjoint(series.label for series in chart.series))
        if chart := limits.chart(self._points) or next(iter(own), None):
            series = [replace(one, label=plainly(one.label)) for one in chart.series]
            yield Figure(replace(chart, series=series), plainly(chart.title))


def _is_measurement(one: Point, outcome: Outcome) -> bool:
    """Where a baseline or a comparison has a gate, only the gate's measurements are news."""
    news = one.audit == GATE or GATE not in outcome.results
    return news and not (one.finding.status or one.finding.untested)


def _is_level(one: Point) -> bool:
    """Whether it is a metric of a comparison on which no arm beats all others."""
    winners = one.result.facts.get("winners")
    return isinstance(winners, dict) and winners.get(one.finding.name, True) is None


def _levels_tried(passed: Sequence[Point]) -> str:
    """A pass on generated items says nothing of harder ones."""
    audits: dict[object, list[str]] = {}
    for audit, result in {one.audit: one.result for one in passed}.items():
        if "highest_level" in result.facts:
            audits.setdefault(result.facts["highest_level"], []).append(f"`{audit}`")
    told = [f"{level} ({', '.join(names)})" for level, names in audits.items()]
    levels = enumerated(told, "and") if len(told) > 1 else next(iter(audits), None)
    return f" Tested up to difficulty level {levels} only." if audits else ""


def _listed(some: Sequence[Point], room: Room) -> str:
    phrases = [_clipped(phrase, room.quoted, room.words) for phrase in topics(some)]
    return f"{few(phrases, room.listed, '; ')}."


def _with_advice(some: Sequence[Point], room: Room) -> str:
    """The list, and what to do about the first few that have advice of their own."""
    advice: dict[str, list[Point]] = {}
    # A doubt on the conditions is one on every other result, so it comes first, with its reason.
    some = sorted(some, key=lambda one: one.words.theme != "Conditions")
    alike: dict[str, str] = {}
    for one in some:
        # Advice that differs in a number alone is said once.
        text = alike.setdefault(re.sub(r"\d+%", "", one.finding.advice), one.finding.advice)
        advice.setdefault(text, []).append(one)
    spelt = [text for text in advice if text][: room.listed // 3]
    parts = []
    for text in spelt:
        first = advice[text][0]
        needs_reason = first.words.theme == "Conditions" or first.finding.brief == "skipped"
        why = first.finding.message if needs_reason else ""
        said = (_opening(plainly(why), room, 0), _opening(plainly(text), room, 0.5))
        parts.append(" ".join(filter(None, [_listed(advice[text], room), *said])))
    if others := [one for text, own in advice.items() if text not in spelt for one in own]:
        parts.append(_listed(others, room))
    return " Also: ".join(parts)


def _opening(text: str, room: Room, share: float = 1) -> str:
    """As many whole sentences as fit in that share of the words, and at least the first."""
    first, *rest = sentences(_clipped(text, room.quoted, len(text))) or [""]
    for sentence in rest:
        if len(f"{first} {sentence}".split()) > share * room.words:
            break
        first += f" {sentence}"
    return _clipped(first, room.quoted, room.words)


def _clipped(text: str, quoted: int, words: int) -> str:
    """With no more than `words` in all, and `quoted` in any quotation but a command of ours."""
    kept = ""
    for part, code in spans(text):
        left = words - len(kept.split())
        if left <= 0 and re.search(r"\w", part):
            return f"{kept.rstrip()}…"
        ours = not code or part.startswith(("voirdire ", "--"))
        pieces = re.findall(r"\s*\S+\s*", part)
        most = max(left, 1) if ours else min(left, quoted)
        short = part if len(pieces) <= most else f"{''.join(pieces[:most]).rstrip()}…"
        kept += f"`{short}`" if code else short
        if short != part and not code:
            break
    return kept
