"""Which option or label a reply picks: by its letter in any style, or by its name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from voirdire.reading import spans
from voirdire.reading.assertions import asserted
from voirdire.reading.cues import AFFIRMS, CONCLUDES, DENIED_AFTER, DENIES, HEDGES
from voirdire.reading.markers import Excerpt, answer_among, find_excerpts
from voirdire.reading.patterns import regex
from voirdire.reading.settling import Rank
from voirdire.reading.spans import Span

_DRESS = r"(?:[\s*_$`\"'“‘(\[{（【「]|\\(?:text|textbf|mathrm|mathbf|boxed)\{|\\\(){0,12}"
_NOUN = r"(?:(?:(?i:option|choice|letter|answer)\s|选项)" + _DRESS + ")?"
# A bare letter counts unless it begins a sentence, as in "A careful reading" or "I think".
_LEADING = regex(
    _DRESS + _NOUN + r"(?:(?P<letter>[A-Z](?=$|[)\]}*$`\\\"'”’.,:;!](?![A-Za-z\d])|\s[-–—(]|"
    r"[\u3000-\ud7ff\uff00-\uffef]|\s(?:is(?! not| incorrect| wrong)|because|since|as|or|and)\b)|"
    r"[B-HJ-Z](?=\s(?!is not|is incorrect|is wrong))|[a-z](?=[.*]*$|[)\]]))"
    r"|(?P<number>[①-⑳]|\d{1,2}(?=번)))"
)
_INSIDE = regex(
    r"\((?P<a>[A-Z])\)|(?:\b(?i:option|choice) \**|选项?)(?P<b>[A-Z])(?![A-Za-z\d])|(?P<c>[①-⑳])"
)
_JOINT = rf"(?:[,;/&+、，；和或와과]|,? ?\(?(?:or|and|또는|및|{HEDGES}))(?: {HEDGES})?"
_SECOND = regex(
    rf"[)\]*\"'번]*(?:\s?{_JOINT}\s?| (?=.\W*$))[(\[*\"']*"
    rf"(?:[A-Z](?:[)\]*.\"']|\s*$|\s?{_JOINT})|[①-⑳]|\d+번)"
)
_DENIED = regex(DENIED_AFTER)
_DOUBT = regex(
    rf"{DENIES}|\b(?:unable|unless|if|whether|either|or|maybe|pending|against|without|except|than|"
    r"unlikely|no(?= \w))\b|\?|[不没无非]",
    re.I,
)
_ASSERTED = rf"(?:{AFFIRMS}| ?처리| ?결정)?"
_ENDS = regex(
    rf"{_ASSERTED}[*_`\"'”’$}}]*"
    r"(?:\s*$|[.,:;!)\]。，](?!\d)|\s[-–—(]|\s+(?:because|since|as|due|given|based)\b)"
)
# In "Answer: card arrival delay" the label is only a part of what was stated.
_FILLER = regex(
    r"\b(?:the|an?|is|are|was|be|it|this|that|as|to|i|we|of|in|should|would|must|will)\b|^\W*"
    r"(?:(?:sentiment|intent|label|class|category|clearly|definitely|overall)\W*)*$",
    re.I,
)
_BARE_LIST = regex(r"(?:(?:The answer is|Answer:) \(?[A-Z]\)?\.?\s*)+")
_DRESSED = regex(_DRESS)
_JOINED = regex(r"(?<=[^\W_])_(?=[^\W_])|(?<=[^\W\d])-(?=[^\W\d])")
_WEIGHED = regex(r"\b[A-Z] is\b")
_CONCLUSION = regex(rf"[,;] {CONCLUDES},? (?:it is |it's )?(?=\W*[A-Z]\W*$)")
_LIST_ITEM = regex(r"^\W{0,4}[A-Z][.)]", re.M)


class Pick(NamedTuple):
    option: int
    start: int
    end: int
    by_letter: bool


def find_choice(
    text: str, choices: Sequence[str], *, first: bool = False, field: str | None = None
) -> Pick | None:
    """The final pick; with `first`, the one stated before an explanation."""
    names = _names(tuple(choices))
    if "?" in text:
        # The mark of a label such as `reverted_payment?` asks nothing.
        for last_word in _questioning(tuple(choices)):
            text = text.replace(f"{last_word}?", f"{last_word}*")
    if first and not field and (pick := _leading(spans.opening(text), names)):
        return pick
    excerpts = find_excerpts(text, field)
    if excerpts is None:
        return next(filter(None, _unmarked(text, names)), None)

    def read(excerpt: Excerpt) -> Pick | None:
        span = Span(excerpt.start, excerpt.text[: spans.LONGEST])
        sentence = Span(span.start, spans.first_sentence(span.text))
        return _leading(span, names) or _mentioned(sentence, names)

    # A bare list of answers corrects nothing: the model ran on, and the first stands, as it does
    # in MMLU-Pro's own extractor.
    if first or (len(excerpts) > 2 and _BARE_LIST.fullmatch(text)):
        return next(filter(None, map(read, excerpts)), None)
    pick = answer_among(excerpts, text, read, lambda one, other: one.option == other.option)
    if excerpts and all(one.standing.rank < Rank.ASKED and not read(one) for one in excerpts):
        # "B. The answer is a metal that ..." marks nothing, and may still open with its pick.
        return _leading(spans.opening(text), names) if not _is_list(text) else None
    return pick


def _unmarked(text: str, names: dict[str, int]) -> Iterator[Pick | None]:
    opening, closing = spans.opening(text), spans.closing(text)
    if closing.start and not asserted(text)[closing.start :].strip(" .\n"):
        # It ends on one guess of several, or on what it rejects.
        closing = opening._replace(text="")
    if conclusion := _CONCLUSION.search(closing.text):
        closing = Span(closing.start + conclusion.end(), closing.text[conclusion.end() :])
        opening = closing if closing.start < len(opening.text) else opening
    elif closing.start and len(_WEIGHED.findall(closing.text)) > 1:
        # It goes through the other options.
        closing = opening
    ends = [] if _is_list(text) else [_leading(opening, names), _leading(closing, names)]
    if len({pick.option for pick in ends if pick}) > 1:
        return
    yield from ends
    for span in spans.bold(closing):
        if not _DOUBT.search(closing.text.replace(span.text, "")):
            yield _leading(span, names)
    yield _mentioned(closing, names)


def _is_list(text: str) -> bool:
    """A list that goes through the options begins with a letter too, and picks nothing."""
    return len(_LIST_ITEM.findall(text)) > 1


def _folded(text: str) -> str:
    """Of the same length, so that offsets hold. `Card_arrival` is `card arrival`."""
    return _JOINED.sub(" ", text.replace("İ", "i").lower())


@lru_cache(maxsize=256)
def _names(choices: tuple[str, ...]) -> dict[str, int]:
    """The longest first, since `not spam` holds `spam`. Each option has an entry."""
    names: dict[str, int] = {}
    for index in sorted(range(len(choices)), key=lambda index: -len(choices[index])):
        name = _folded(choices[index].strip().rstrip(".?"))
        while not name or name in names:
            name += "\0"
        names[name] = index
    return names


@lru_cache(maxsize=256)
def _questioning(choices: tuple[str, ...]) -> list[str]:
    return [found[1] for one in choices if (found := re.search(r"([^\W_]+)\?$", one))]


def _leading(span: Span, names: dict[str, int]) -> Pick | None:
    """The option that the span begins with, if nothing after it makes it something else."""
    by_name = _leading_name(span, names)
    match = _LEADING.match(span.text) if len(names) <= len(LETTERS) else None
    # "B. subtilis" is an option's text, not option B.
    if not match or (by_name and by_name.end - by_name.start > 2):
        return by_name
    group = "letter" if match["letter"] else "number"
    index = _index(match[group])
    goes_on = _SECOND.match(span.text, match.end()) or _DENIED.match(span.text, match.end())
    if goes_on or not 0 <= index < len(names):
        return by_name
    # "B) iron", where iron is C, picks two.
    named = names.get(_folded(span.text[match.end() :]).strip(" ).:*"), index)
    if named != index and not any("\0" in name for name in names):
        return None
    return Pick(index, span.start + match.start(group), span.start + match.end(group), True)


def _leading_name(span: Span, names: dict[str, int]) -> Pick | None:
    dress, text = _DRESSED.match(span.text), _folded(span.text)
    for at in dict.fromkeys((0, dress.end() if dress else 0)):
        for name, index in names.items():
            if text.startswith(name, at) and (ends := _ENDS.match(text, at + len(name))):
                # "billing, refund" is two picks.
                rest = text[ends.end() :].strip(" \"'[].")
                if names.get(rest.removeprefix("or ").removeprefix("and "), index) != index:
                    return None
                return Pick(index, span.start + at, span.start + at + len(name), False)
    return None


def _mentioned(span: Span, names: dict[str, int]) -> Pick | None:
    """The only option that a sentence names, unless the sentence may be ruling it out."""
    picks = {}
    for match in _INSIDE.finditer(span.text) if len(names) <= len(LETTERS) else ():
        group = match.lastgroup or 0
        if (index := _index(match[group])) < len(names):
            picks[index] = Pick(index, *match.span(group), True)
    rest = _folded(span.text)
    lettered = bool(picks)
    for name, index in names.items():
        if name in rest and (found := _whole(name, rest)):
            rest = rest[: found.start()] + " " * len(name) + rest[found.end() :]
            if not lettered:
                picks[index] = Pick(index, *found.span(), False)
    if len(picks) != 1 or _DOUBT.search(rest):
        return None
    [pick] = picks.values()
    if pick.by_letter and (
        _DENIED.match(span.text, pick.end) or _SECOND.match(span.text, pick.end)
    ):
        return None
    is_phrase = rest.isascii() and len(rest.split()) < 3 and not _FILLER.search(rest)
    if is_phrase and not pick.by_letter and not re.search(r"\d", span.text):
        return None
    return pick._replace(start=span.start + pick.start, end=span.start + pick.end)


def _whole(name: str, text: str) -> re.Match[str] | None:
    start = r"(?<![\w.-])(?<!non )"
    if re.search("[가-힣]$", name):
        # A word before it with no particle qualifies it: 조건부 승인.
        start = r"(?:^|(?<=[을를은는이가로에서여어고며,:] )|(?<=최종 )|(?<=['\"*“‘]))"
        end = rf"{_ASSERTED}\W*$"
    elif len(name) < 4 and name.isalpha():
        # Words such as "no" turn up in any sentence, so they count only at its end.
        end = r"\W*$"
    else:
        end = r"(?!\w|[.,]\d)"
    return re.search(rf"{start}{re.escape(name)}(?={end})", text)


def _index(mark: str) -> int:
    if "①" <= mark <= "⑳":
        return ord(mark) - ord("①")
    return int(mark) - 1 if mark.isdigit() else LETTERS.index(mark.upper())
