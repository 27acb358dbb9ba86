"""Which slot a judge picks: the first, the second, or neither."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from voirdire.errors import InputError
from voirdire.judge.parsing.logprobs import label_probabilities, token_at
from voirdire.judge.parsing.nesting import outermost
from voirdire.judge.parsing.spans import blank
from voirdire.judge.types import Token

Slot = Literal["first", "second", "tie"]
SLOTS: tuple[Slot, ...] = ("first", "second", "tie")
# The tokens at which a verdict's alternatives are worth storing.
MARKS = ("A", "B", "C", "1", "2", "tie")

_MARKS: dict[Slot, tuple[str, ...]] = {
    "first": ("a", "1", "first", "a>b", "a>>b", "b<a"),
    "second": ("b", "2", "second", "b>a", "b>>a", "a<b"),
    "tie": ("c", "tie", "draw", "equal", "same", "a=b"),
}
_SLOT_OF = {mark: slot for slot, marks in _MARKS.items() for mark in marks}
_NOUN = r"(?:answer|assistant|response|output|model|candidate)"
_TAG = r"\[\[ ?(?:[ABC]|tie|[AB] ?(?:>>?|=) ?[AB]) ?\]\]"
_TAGS = re.compile(rf"(?={_TAG})\[\[ ?([^\]]+)", re.I)
# Tags that repeat the instructions, or that the judge turns down.
_ASIDE = re.compile(
    rf"{_TAG}(?:(?:,? or |, |/){_TAG})+|{_TAG}(?= if )|(?:, | or | and ){_TAG}(?= for a tie)"
    rf"|(?:\bnot|n't|\bthan|instead of|\bover)(?: choose| pick| select| say)? {_TAG}",
    re.I,
)
# An aside begins less than this before its tag. Skipping the prose before it halves the work.
_LEAD = 40
# A tag among other words in quotes repeats a candidate.
_QUOTED = re.compile(rf"[\"“](?<!\w.)\w[^\"“”\n]{{0,200}}{_TAG}[^\"“”\n]{{0,200}}[\"”]", re.I)
_BARE = re.compile(
    rf"[\W_]{{0,4}}(?:(?:final )?(?:verdict|winner|answer)\W{{1,4}})?(?:{_NOUN}[ _])?"
    r"[(\[]?(a|b|tie)[\W_]{0,4}",
    re.I,
)
# Only where it begins a clause, and nothing qualifies it: not "is better at rhyming".
_OUTPUT = re.compile(
    r"(?:^|[.,:*#] ?|\b(?:so|therefore|thus|hence|overall) )Output \(([ab])\)\** is (?:the )?better"
    r"(?: output)?(?: than Output \([ab]\))?(?: overall)?\**(?:[.!]|$|,? (?:because|as|since)\b)",
    re.I | re.M,
)
_OPENS_WITH_OUTPUT = re.compile(r"\A\W{0,4}Output \(([ab])\)[*.]*\n", re.I)
# The surest name first.
_FIELDS = [
    re.compile(
        rf"(?<!\\)\"(?:final_|overall_)?{name}\"\s?:"
        rf"\s*\"?\[*(?:{_NOUN}[ _])?\(?([\w>=<]+)\)?\]*[\",\s}}]",
        re.I,
    )
    for name in (
        "(?:winner|verdict)",
        f"(?:decision|choice|preference|(?:better|best|preferred)(?:_{_NOUN})?)",
    )
]
_SCORE = r"(?:\[\[)?(\d{1,3}(?:\.\d+)?)(?:/10{1,2})?(?:\]\])?"
# "Answer A: 42" may be that answer's result, so a score needs its name, or an assistant's.
_OF = rf"(?:(?:score|rating)(?: of| for)?(?: the)?[ _](?:{_NOUN}[ _])?|assistant )"
_SCORES = [
    re.compile(pattern, re.I | re.M)
    for pattern in (
        r"\[\[(\d{1,3}(?:\.\d+)?), ?(\d{1,3}(?:\.\d+)?)\]\]",
        rf"(?:\A|^(?=[^\n]*\Z))(?:scores?: ?)?{_SCORE}(?:, | +){_SCORE}[ \t]*$",
        rf"\b{_OF}[a1]\W{{0,2}}[:=][\s*]*{_SCORE}[\s*,]+\W*{_OF}[b2]\W{{0,2}}[:=][\s*]*{_SCORE}"
        r"(?=[\s*.}]*$|,\s*\")",
    )
]


class Stated(NamedTuple):
    slot: Slot
    # Where the letter or digit that states it stands; None if no single one does.
    at: int | None = None


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"`--verdict-pattern` is no regular expression: {error}.") from None
    if not compiled.groups:
        raise InputError(
            "`--verdict-pattern` needs a group that captures A, B or C, as in `Winner: (\\w+)`; "
            "groups named a, b and tie; or two scores, in groups named score_a and score_b."
        )
    return compiled


def find_verdict(text: str, pattern: re.Pattern[str] | None = None) -> Stated | None:
    """The last verdict stated, since a judge weighs before it rules."""
    if pattern:
        return _by_pattern(text, pattern)
    # In a JSON reply, a tag inside the reasons is not the verdict.
    parts = (outermost(text), text) if "{" in text else ()
    typed = next(filter(None, (_last(form, part) for part in parts for form in _FIELDS)), None)
    if typed and text.startswith(("{", "```")):
        return typed
    if "[[" in text:
        start = max(text.index("[[") - _LEAD, 0)
        plain = text[:start] + _ASIDE.sub(blank, text[start:])
        if tagged := _last(_TAGS, _QUOTED.sub(blank, plain)) or _last(_TAGS, plain):
            return tagged
    if bare := _BARE.fullmatch(text, text.rfind("\n") + 1):
        return _stated(bare, 1)
    scores = (found[-1] for form in _SCORES if (found := form.findall(text)))
    named = typed or _last(_OUTPUT, text) or _last(_OPENS_WITH_OUTPUT, text)
    return named or next((_higher(*pair) for pair in scores), None)


def read_verdict(text: str, pattern: re.Pattern[str] | None = None) -> Slot | None:
    stated = find_verdict(text, pattern)
    return stated.slot if stated else None


def slot_named(mark: str) -> Slot | None:
    return _SLOT_OF.get(re.sub(r"[\[\]()*\s]", "", mark).lower())


def slot_probabilities(tokens: Sequence[Token], text: str, stated: Stated) -> list[float] | None:
    """For the first slot, the second and a tie, from the logprobs at the verdict's own token."""
    if stated.at is None or (token := token_at(tokens, text, stated.at)) is None:
        return None
    marks = ("1", "2", "tie") if text[stated.at].isdigit() else ("A", "B", "C", "tie")
    reading = label_probabilities(token, marks)
    return [*reading[0][:2], sum(reading[0][2:])] if reading else None


def _last(form: re.Pattern[str], text: str) -> Stated | None:
    return next(filter(None, (_stated(m, 1) for m in reversed(list(form.finditer(text))))), None)


def _stated(match: re.Match[str], group: int) -> Stated | None:
    slot, mark = slot_named(match[group] or ""), (match[group] or "").strip().lower()
    single = len(mark) == 1 or mark == "tie"
    return Stated(slot, match.start(group) if single else None) if slot else None


def _higher(first: str, second: str) -> Stated | None:
    try:
        a, b = float(first), float(second)
    except (TypeError, ValueError):
        return None
    return Stated("tie" if a == b else "first" if a > b else "second")


def _by_pattern(text: str, pattern: re.Pattern[str]) -> Stated | None:
    for match in reversed(list(pattern.finditer(text))):
        named = {name: text for name, text in match.groupdict().items() if text is not None}
        if {"score_a", "score_b"} <= pattern.groupindex.keys():
            return _higher(match["score_a"], match["score_b"])
        if slot := next(filter(None, map(slot_named, named)), None):
            return Stated(slot)
        # Two captured numbers are scores, even if one of them is a 1 or a 2.
        if pattern.groups == 2 and (scored := _higher(match[1], match[2])):
            return scored
        for group in range(1, pattern.groups + 1):
            if stated := _stated(match, group):
                return stated
    return None
