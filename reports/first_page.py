"""The first page: what is wrong, what to do and what is unknown, in as much detail as fits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import get_args

from voirdire.reports import bearings, known, limits, markdown, problems, provenance
from voirdire.reports.document import Block, Bullets, Figure, Fold, Heading, Line
from voirdire.reports.escaping import inline
from voirdire.reports.plain import Theme, in_order, plainly
from voirdire.reports.room import Room, clipped
from voirdire.reports.standing import points, verdict
from voirdire.wording import quoted
from voirdire.workflows.run.conclude import GATE, Outcome

MOST_WORDS = 400
_MOST_TOLD = 8
_TITLES = {
    "compare": "Comparison:",
    "nightly": "Nightly audit of",
    "judge": "Verdicts of",
    "rank": "Ranking by",
}
_SIZES = (
    Room(),
    Room(listed=12),
    Room(listed=6, quoted=10, words=45),
    Room(listed=3, quoted=6, words=40),
    Room(listed=1, quoted=6, words=40),
)


class Page:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._points = points(outcome)
        self._problems = problems.kinds(self._points)

    def rooms(self, *, screen: bool = False) -> Iterator[Room]:
        """From the fullest page to the barest. Lists give way first, and problems last.

        A screen shows no examples, and would rather leave out numbers than problems.
        """
        sizes = [replace(size, examples=0, screen=True) for size in _SIZES] if screen else _SIZES
        count = len(self._problems)
        if count < sum(map(len, self._problems)) <= _MOST_TOLD:
            yield from sizes
        for told in range(min(count, _MOST_TOLD), 0, -1) or [0]:
            for size in sizes:
                room = replace(size, told=told, merged=True)
                yield room
            # The worst problem keeps its number, and its example.
            if screen:
                yield from (replace(room, numbers=n) for n in range(told - 1, 0, -1))
            elif told == count:
                yield from (replace(room, examples=n) for n in range(told - 1, 0, -1))
        room = replace(room, listed=0)
        yield from (replace(room, named=named) for named in range(12, 1, -2))
        yield replace(room, named=2, examples=0, quoted=3, words=25)
        yield replace(room, told=0, named=2, examples=0, quoted=2, words=10)

    @cached_property
    def _fitted(self) -> tuple[Room, list[Block]]:
        figure = list(self._figure())
        for room in self.rooms():
            page = [self._title(), *self.body(room), *figure]
            if key := bearings.key(markdown.render(page), self._outcome, full=room.ample):
                page.append(Line(key, aside=True))
            if len(markdown.render(page).split()) <= MOST_WORDS:
                break
        return room, page

    def blocks(self) -> list[Block]:
        return self._fitted[1]

    def overflow(self) -> Iterator[Block]:
        """Every problem in full, if the page had no room for that."""
        room = self._fitted[0]
        shown = min(room.told, room.examples, len(self._problems))
        if room.merged and shown < sum(map(len, self._problems)):
            every = Bullets(list(problems.told(self._problems, Room())), numbered=True)
            yield Fold("Every problem, with its example and what to do", [every])

    def _title(self) -> Heading:
        outcome = self._outcome
        kind = "rank" if "rank" in outcome.results else outcome.manifest.command
        subject = clipped(quoted(provenance.subject(outcome), 120), 12, 12).strip("`")
        names = " against ".join(map(inline, subject.split(" against ")))
        return Heading(1, f"{_TITLES.get(kind, 'Audit of')} {names}")

    def body(self, room: Room) -> Iterator[Block]:
        outcome = self._outcome
        headline = plainly(bearings.headline(self._points, outcome))
        # The detail of an audit, a baseline or a failed gate lists checks, as this page does.
        listing = not outcome.headline or outcome.facts.get("status") == "baseline"
        listing |= any(kind[0].audit == GATE for kind in self._problems)
        detail = "" if listing else room.opening(plainly(outcome.verdict[1]))
        yield Line(detail, lead=room.opening(headline))
        if stopped := provenance.why_stopped(outcome):
            partial = " This covers only what was collected." if outcome.results else ""
            # The cause is the last thing to be cut.
            yield Line((Room() if room.listed else room).opening(plainly(stopped)) + partial)
        task = "" if room.screen else bearings.task(outcome, room.listed - 1)
        if basis := f"{task} {provenance.basis(outcome)}".strip():
            yield Line(clipped(basis, room.quoted, 60))
        if not outcome.results:
            return
        if bearings.has_themes(outcome):
            verdicts = (verdict(theme, self._points, outcome) for theme in get_args(Theme))
            crowded = room.screen and self._problems
            accuracy = None if crowded else bearings.accuracy(self._points, outcome)
            yield Bullets(list(filter(None, [*verdicts, accuracy])))
        if advice := bearings.advice(self._points, outcome):
            yield Line(advice, lead="What to do:")
        if self._problems:
            yield Heading(2, "Problems, worst first")
            yield Bullets(list(problems.told(self._problems, room)), numbered=True)
        if rest := list(known.lines(self._points, outcome, room, detail)):
            yield Heading(2, "What is known, and what is not")
            yield Bullets(rest)

    def _figure(self) -> Iterator[Block]:
        """Without a check that has a limit, one of the run's own figures is its picture."""
        own = [chart for _, result in in_order(self._outcome) for chart in result.charts]
        failed = {one.finding.title for kind in self._problems for one in kind}
        own.sort(key=lambda chart: failed.isdisjoint(series.label for series in chart.series))
        if chart := limits.chart(self._points) or next(iter(own), None):
            series = [replace(one, label=plainly(one.label)) for one in chart.series]
            yield Figure(replace(chart, series=series), plainly(chart.title))
