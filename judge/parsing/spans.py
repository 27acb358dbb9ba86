"""Where in a reply the answer is stated. Offsets let the answer's token be found."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# An answer is short, and a bound keeps the time linear on replies that repeat themselves.
_LONGEST = 400
_MOST = 20

_MARKER = re.compile(
    r"\\(?:boxed|fbox)\s?(?P<brace>\{)"
    r"|<answer>"
    r"|(?:^|\s)#### ?(?=[^\n]{1,40}\Z)"
    r"|\b(?:answer|label|prediction|(?:correct|best) (?:option|choice))"
    r"(?:[*_\"]{0,3} ?[:：=]|(?: to [^\n.:]{1,60}?)? (?:is|would be|should be|must be|will be)\b:?)"
    r"|\bfinal answer[*_]{0,3} *$"
    r"|^A: (?=[-$\d][^\n]{0,20}\Z)"
    r"|(?:정답|(?<![가-힣])답)[*_]{0,3} ?(?:[:：]|은)",
    re.I | re.M,
)
# "I hope this answer is helpful" and "the answer is based on" state no answer.
_ABOUT_BEFORE = re.compile(
    r"\b(?:this|that|your|an?|each|wrong|incorrect|previous|original|(?:if|why|whether) the) $",
    re.I,
)
_ABOUT_AFTER = re.compile(
    r"(?:based|derived|obtained|found|calculated|(?:in)?correct|wrong|helpful|consistent|valid|"
    r"reasonable|supported|rounded|expressed|not)\b(?![.]?$| option)"
    r"|(?:helpful|(?:in)?correct)\W*$",
    re.I,
)
# Models copy the angle brackets of "Answer: <result>", and sometimes the word in them.
_LEAD = re.compile(
    r"(?:[\s*_:`]|\\\[|\$\$|<(?:letter|result)> ?=?|(?P<angle><)(?=\w[^<>\n]{0,40}>)){0,200}"
)
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z가-힣])|\n")


class Span(NamedTuple):
    start: int
    text: str


def marked(text: str) -> list[Span]:
    """What follows each marker such as `Answer:` or `\\boxed{`, in order."""
    found = list(_MARKER.finditer(text))
    if len(found) > _MOST:
        found = [found[0], *found[-_MOST:]]
    spans = []
    for marker in found:
        lead = _LEAD.match(text, marker.end())
        start = lead.end() if lead else marker.end()
        rest = text[start : start + _LONGEST]
        line = _braced(rest) if marker["brace"] else re.split(r"\n|</answer>", rest)[0]
        line = line.partition(">")[0] if lead and lead["angle"] else line
        before = text[max(0, marker.start() - 20) : marker.start()]
        in_prose = marker[0].lower().endswith((" is", " be"))
        if not (in_prose and (_ABOUT_BEFORE.search(before) or _ABOUT_AFTER.match(line))):
            spans.append(Span(start, line.rstrip()))
    return spans


def closing(text: str) -> Span:
    """The last sentence."""
    offset = max(0, len(text) - _LONGEST)
    start = max((end.end() for end in _SENTENCE_END.finditer(text, offset)), default=offset)
    return Span(start, text[start:])


def opening(text: str) -> Span:
    """The first line."""
    return Span(0, text[:_LONGEST].partition("\n")[0])


def bold(span: Span) -> Iterator[Span]:
    """Bold parts, the last first."""
    for part in reversed(list(_BOLD.finditer(span.text))):
        yield Span(span.start + part.start(1), part[1])


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, maxsplit=1)[0]


def blank(match: re.Match[str]) -> str:
    """Spaces of the same length, so that offsets still hold."""
    return " " * len(match[0])


def _braced(rest: str) -> str:
    depth = 1
    for index, character in enumerate(rest):
        depth += (character == "{") - (character == "}")
        if depth == 0:
            return rest[:index]
    return ""
