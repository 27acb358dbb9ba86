"""Verdicts and the closing screen. Everything is `Text`, so nothing is read as markup."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from voirdire.audits.base.result import Finding, Result
from voirdire.reports import provenance
from voirdire.reports.document import Block, Bullets, Line, Mark, spans
from voirdire.reports.escaping import printable
from voirdire.reports.files import Report
from voirdire.reports.first_page import Page
from voirdire.reports.plain import words_for
from voirdire.reports.standing import Point
from voirdire.workflows.run.conclude import Outcome

# With the prompt that follows, they fill a screen of 24.
_LINES = 23
_COLOURS: dict[Mark, str] = {
    "pass": "green",
    "fail": "red",
    "inconclusive": "yellow",
    "untested": "dim",
}


def sentence(text: str, style: str = "") -> Text:
    """One of our sentences, with its code spans set off."""
    parts = spans(printable(text))
    return Text.assemble(*((part, "cyan" if code else "") for part, code in parts), style=style)


def show_verdict(console: Console, audit: str, result: Result, check: Finding) -> None:
    """One line, for a check that has passed or failed."""
    point = Point(audit, result, check, words_for(audit, check))
    word, style = ("FAIL", "bold red") if check.status == "fail" else ("pass", "bold green")
    line = Text.assemble(
        (word, style),
        "  ",
        (f"{audit}: ", "dim"),
    )
    if check.estimate and check.estimate.value is not None:
        line.append(sentence(f"{point.measure}: {point.measured}"))
    else:
        line.append(sentence(point.topic))
    console.print(line, no_wrap=True, overflow="ellipsis")


def show_ending(console: Console, report: Report) -> None:
    """The first page, cut to one screen. Notes take the room that it leaves."""
    outcome, page = report.outcome, Page(report.outcome)
    closing = [
        sentence(
            "Brackets are 95% intervals. `--verbose` prints the rest; so does `report.html`.",
            "dim",
        ),
        sentence(f"Report: `{report.path}`"),
    ]
    warnings = [sentence(outcome.why_failed, "yellow")] if outcome.why_failed else []
    said = _notes(outcome)
    notes = [sentence(note, "dim") for note in said]
    # The rule takes a line. A fallback, or a note on the whole run, is worth a shorter page.
    spare = _LINES - 1 - _height(console, [*warnings, *closing])
    urgent = any(one in outcome.notes or provenance.is_fallback(one, outcome) for one in said)
    kept = min(_height(console, notes[:1]), 3) if urgent else 0
    for room in page.rooms(screen=True):
        lines = list(_lines(page.body(room)))
        if _height(console, lines) <= spare - kept:
            break
    for note in notes:
        if _height(console, [*lines, note]) <= spare:
            lines.append(note)
    subject = Text(" ".join(printable(provenance.subject(outcome)).split()), "bold")
    console.rule(subject)
    # The terminal wraps them, so that a command or a path can be copied whole.
    for line in (*lines, *warnings, *closing):
        console.print(line, soft_wrap=_is_copied(line))


def _is_copied(line: Text) -> bool:
    return line.plain.startswith(("Report: ", "  voirdire "))


def _height(console: Console, lines: Sequence[Text]) -> int:
    """At 80 columns or more. A narrower terminal scrolls."""
    return sum(len(line.wrap(console, max(console.width, 80))) for line in lines)


def _lines(blocks: Iterator[Block]) -> Iterator[Text]:
    for block in blocks:
        if isinstance(block, Line):
            yield _line(block)
        elif isinstance(block, Bullets) and block.lines and block.lines[0].mark:
            yield Text(" ").join(map(_line, block.lines))
        elif isinstance(block, Bullets):
            for number, line in enumerate(block.lines, 1):
                start = f"{number}. " if block.numbered else ""
                yield Text.assemble((start, "bold red"), _line(line))
                if line.command:
                    yield Text(f"  {printable(line.command)}", "cyan")


def _line(line: Line) -> Text:
    lead = sentence(line.lead, f"bold {_COLOURS[line.mark] if line.mark else ''}")
    parts = [lead, sentence(line.text), *(sentence(one.text, "italic") for one in line.more)]
    return Text(" ").join(part for part in parts if part)


def _notes(outcome: Outcome) -> list[str]:
    """A fallback changes the experiment, so it comes before a remark on the sample."""
    own = [note for result in outcome.results.values() for note in result.notes]
    own.sort(key=lambda note: ("fell back" not in note, not provenance.is_fallback(note, outcome)))
    return [one for one in dict.fromkeys([*outcome.notes, *own]) if one != outcome.why_failed]
