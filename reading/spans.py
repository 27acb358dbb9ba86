"""Parts of a reply, with their offsets, so that an answer's token can be found."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from voirdire.reading.patterns import regex

# An answer is short, and a bound keeps the time linear on replies that repeat themselves.
LONGEST = 400

_BOLD = regex(r"\*\*([^*\n]{1,80})\*\*")
# An initial or a title ends no sentence: "J. M. Turner", "St. Louis".
_SENTENCE_END = regex(
    r"[.!?](?<![\s.][A-Z]\.)(?<!^[A-Z1]\.)(?<!\b(?:St|Mr|Dr|Mt|Ms|Sr|Jr|vs)\.)(?<!Mrs\.)"
    r"[\"”*]{0,3}(?P<gap>\s+)(?=[\"“*]{0,2}[A-Z가-힣])|。(?P<none>)(?=.)|(?P<line>\n\s*)"
)


class Span(NamedTuple):
    start: int
    text: str


def closing(text: str) -> Span:
    """The last sentence."""
    offset = max(0, len(text) - LONGEST)
    start = max((end.end() for end in _SENTENCE_END.finditer(text, offset)), default=offset)
    return Span(start, text[start:])


def opening(text: str) -> Span:
    """The first line."""
    return Span(0, text[:LONGEST].partition("\n")[0])


def bold(span: Span) -> Iterator[Span]:
    """Bold parts, the last first."""
    for part in reversed(list(_BOLD.finditer(span.text))):
        yield Span(span.start + part.start(1), part[1])


def first_sentence(text: str) -> str:
    end = _SENTENCE_END.search(text)
    return text[: end.start(end.lastgroup or 0)] if end else text


def blank(match: re.Match[str]) -> str:
    """Spaces of the same length, so that offsets still hold."""
    return " " * len(match[0])
