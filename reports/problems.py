"""The problems, worst first: each in a sentence with its number, an example and what to do."""

from collections.abc import Iterator, Sequence

from voirdire.audits.base.display import point
from voirdire.audits.base.result import Example
from voirdire.reports import limits
from voirdire.reports.document import Line
from voirdire.reports.plain import plainly, within
from voirdire.reports.room import Room
from voirdire.reports.standing import Point
from voirdire.wording import first_few, quoted

AS_ABOVE = "As above."
_MOST_ALIKE = 4


def kinds(every: Sequence[Point]) -> list[list[Point]]:
    """The failures. Those that differ only in a column or a criterion stand together."""
    found: dict[object, list[Point]] = {}
    for one in every:
        if one.finding.status == "fail":
            alike = (one.audit, one.words, one.finding.advice)
            found.setdefault(alike if one.names or one.criterion else one.finding, []).append(one)
    return [sorted(kind, key=_nearness) for kind in found.values()]


def _nearness(one: Point) -> float:
    return -(limits.placed(one).value or 0)


def told(problems: Sequence[Sequence[Point]], room: Room) -> Iterator[Line]:
    if not room.merged:
        problems = [[one] for kind in problems for one in kind]
    advised = ""
    used: list[Example] = []
    for place, (one, *alike) in enumerate(problems[: room.told]):
        fault, evidence = map(room.cut, one.told)
        evidence = evidence if place < room.numbers else ""
        lead = fault + (":" if evidence else ".")
        if alike:
            evidence += f" Likewise for {_others(alike, room, numbered=bool(evidence))}."
        more = []
        example = min(one.examples, key=used.count, default=None)
        if example and len(used) < room.examples:
            used.append(example)
            more.append(Line(_gist(example, room), lead="Example:"))
        advice = plainly(one.finding.advice) or "Read its section below."
        said = AS_ABOVE if advice == advised else room.opening(advice, 0.5)
        advised = advice
        more.append(Line(said, lead="What to do:"))
        yield Line(evidence.strip(), lead=lead, more=more)
    if rest := [_named(kind, room) for kind in problems[room.told :]]:
        lead = "Also" if room.told else "Failed"
        lead += ":" if room.screen else " (in full below):"
        yield Line(f"{first_few(rest, room.named)}.", lead=lead)


def _named(kind: Sequence[Point], room: Room) -> str:
    fault = within(room.cut(kind[0].told[0]))
    return f"{fault} (also {_others(kind[1:], room, numbered=False)})" if kind[1:] else fault


def _others(alike: Sequence[Point], room: Room, *, numbered: bool) -> str:
    phrases = []
    for one in alike:
        phrase = room.cut(" on ".join(filter(None, [", ".join(one.names), one.criterion])))
        if numbered and one.finding.estimate:
            phrase += f" ({point(one.finding.estimate, one.unit)})"
        phrases.append(phrase)
    return first_few(phrases, _MOST_ALIKE, "and")


def _gist(example: Example, room: Room) -> str:
    """An id tells a reader nothing, so the question goes with it."""
    gist = example.gist or plainly(f"{example.title}.")
    question = dict(example.texts).get("Question")
    if question and room.ample and quoted(question, 20)[:-2] not in gist:
        gist += f" The question: {quoted(question)}"
    return room.cut(gist)
