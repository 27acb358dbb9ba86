"""Which option a reply picks: by its letter in any style, or by its text."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from voirdire.judge.parsing import spans
from voirdire.judge.parsing.spans import Span

_DRESS = r"(?:[\s*_$`\"'“‘(\[{]|\\(?:text|textbf|mathrm|mathbf|boxed)\{|\\\(){0,12}"
_NOUN = r"(?:(?i:option|choice|letter|answer)\s" + _DRESS + ")?"
# A bare letter counts unless it begins a sentence, as in "A careful reading" or "I think".
_LEADING = re.compile(
    _DRESS + _NOUN + r"(?:(?P<letter>[A-Z](?=$|[)\]}*$\\\"'”’.,:;!](?!\w)|\s[-–—(]|[가-힣]|"
    r"\s(?:is(?! not| incorrect| wrong)|because|since|as|or|and)\b)|"
    r"[B-HJ-Z](?=\s(?!is not|is incorrect|is wrong))|[a-z](?=[.*]*$|[)\]]))"
    r"|(?P<number>[①-⑳]|\d{1,2}(?=번)))"
)
_INSIDE = re.compile(r"\((?P<a>[A-Z])\)|\b(?i:option|choice) \**(?P<b>[A-Z])\b|(?P<c>[①-⑳])")
_SECOND = re.compile(r"[)\]*]*\s?(?:,|/|,? or|,? and)\s?[(\[*]*[A-Z](?:[)\]*.,]|$| or| and)")
_NEGATION = re.compile(r"\b(?:not|neither|nor|cannot|unless|if|whether)\b|n't\b", re.I)
_BARE_LIST = re.compile(r"(?:(?:The answer is|Answer:) \(?[A-Z]\)?\.?\s*)+")
_DRESSED = re.compile(_DRESS)


class Pick(NamedTuple):
    option: int
    start: int
    end: int
    by_letter: bool


def find_choice(text: str, choices: Sequence[str], *, first: bool = False) -> Pick | None:
    """The final pick; with `first`, the one stated before an explanation."""
    return next(filter(None, _candidates(text, choices, first)), None)


def _candidates(text: str, choices: Sequence[str], first: bool) -> Iterator[Pick | None]:
    opening, closing = spans.opening(text), spans.closing(text)
    if first:
        yield _leading(opening, choices, alone=True)
    marked = spans.marked(text)
    # A later answer corrects an earlier one. A bare list of answers corrects nothing: the model
    # ran on, and the first stands, as it does in MMLU-Pro's own extractor.
    first = first or (len(marked) > 2 and bool(_BARE_LIST.fullmatch(text)))
    for span in marked if first else reversed(marked):
        yield _leading(span, choices, alone=False)
        yield _mentioned(Span(span.start, spans.first_sentence(span.text)), choices)
    if marked:
        return
    # A list that goes through the options begins with a letter too, and picks nothing.
    if len(re.findall(r"^\W{0,4}[A-Z][.)]", text, re.M)) < 2:
        yield _leading(closing, choices, alone=True)
        yield _leading(opening, choices, alone=True)
    for span in spans.bold(closing):
        yield _leading(span, choices, alone=True)
    yield _mentioned(closing, choices)


def _leading(span: Span, choices: Sequence[str], *, alone: bool) -> Pick | None:
    """The option that the span begins with. `alone`: punctuation must set its text apart."""
    dress = _DRESSED.match(span.text)
    skip = dress.end() if dress else 0
    boundary = r"[*_\"'”]*(?:$|[.,:;!)\]](?!\d)|\s[-–—(]|\s+because)" if alone else r"(?!\w|[.,]\d)"
    by_text = None
    for index in sorted(range(len(choices)), key=lambda i: -len(choices[i])):
        words = choices[index].strip().rstrip(".")
        for at in {0, skip}:
            head, rest = span.text[at : at + len(words)], span.text[at + len(words) :]
            fits = words and head.casefold() == words.casefold()
            ends = re.match(boundary, rest) or re.match("입니다|이다", rest)
            if not by_text and fits and ends and not re.match(r" or |/", rest):
                by_text = Pick(index, span.start + at, span.start + at + len(words), False)
    match = _LEADING.match(span.text)
    # "B. subtilis" is an option's text, not option B.
    if not match or (by_text and by_text.end - by_text.start > 2):
        return by_text
    group = "letter" if match["letter"] else "number"
    index = _index(match[group])
    if not 0 <= index < len(choices) or _SECOND.match(span.text, match.end()):
        return by_text
    return Pick(index, span.start + match.start(group), span.start + match.end(group), True)


def _mentioned(span: Span, choices: Sequence[str]) -> Pick | None:
    """The only option that a sentence names, unless the sentence may be ruling it out."""
    if _NEGATION.search(span.text):
        return None
    picks = {}
    for match in _INSIDE.finditer(span.text):
        group = match.lastgroup or 0
        if (index := _index(match[group])) < len(choices):
            picks[index] = (*match.span(group), True)
    if not picks:
        for index, choice in enumerate(choices):
            words = re.escape(choice.strip().rstrip("."))
            # Words such as "no" turn up in any sentence, so they count only at its end.
            end = r"\W*$" if len(choice) < 4 and choice.isalpha() else r"(?!\w|[.,]\d)"
            if words and (found := re.search(rf"(?<![\w.-]){words}(?={end})", span.text, re.I)):
                picks[index] = (*found.span(), False)
    if len(picks) != 1:
        return None
    [(index, (start, stop, by_letter))] = picks.items()
    return Pick(index, span.start + start, span.start + stop, by_letter)


def _index(mark: str) -> int:
    if "①" <= mark <= "⑳":
        return ord(mark) - ord("①")
    return int(mark) - 1 if mark.isdigit() else LETTERS.index(mark.upper())
