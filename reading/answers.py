"""The kind of answer that a question has. It is settled first, from the choices or the gold."""

import re
from collections.abc import Sequence
from functools import lru_cache

from voirdire.reading import spans
from voirdire.reading.answer_key import UNLIKELY, Match
from voirdire.reading.expressions import is_expression
from voirdire.reading.kinds import GIVES_UP, NO, YES, Choice, Kind, Label, Literal, Text, YesOrNo
from voirdire.reading.literals import canonical_literal
from voirdire.reading.markers import Excerpt
from voirdire.reading.numbers import WORDS
from voirdire.reading.patterns import regex
from voirdire.reading.quantities import Expression, Number, as_quantity, is_number
from voirdire.reading.words import words
from voirdire.types import CODES

_LETTER = regex(r"\(?[A-Za-z]\)?")
_HAS_OPTIONS = regex(r"(?<![A-Za-z])[Bb] ?[.)．、:：）]|②")
_UNKNOWN_OPTIONS = tuple(f"({letter})" for letter in CODES[:26])
_LONGEST_BARE_ANSWER = 8  # words


def kind_of(accepted: Sequence[str], choices: Sequence[str] = (), question: str = "") -> Kind:
    """With choices, `accepted` holds their codes."""
    if choices:
        return Choice(accepted, choices)
    if not accepted:
        return Unknown(question)
    if all(map(_LETTER.fullmatch, accepted)) and (not question or _HAS_OPTIONS.search(question)):
        return Choice([gold.strip("()").upper() for gold in accepted], _UNKNOWN_OPTIONS)
    if len(accepted) == 1 and re.fullmatch(r"[^\W\d_]{2,}(?:_[^\W_]+)+", accepted[0]):
        return Label(accepted, accepted)
    kinds = set()
    for gold in accepted:
        kinds.add(_kind_of_gold(gold))
        if Text in kinds:
            break
    if len(kinds) == 1:
        return kinds.pop()(accepted, question)
    return (Expression if kinds == {Number, Expression} else Text)(accepted, question)


@lru_cache(maxsize=4096)
def _kind_of_gold(gold: str) -> type[Kind]:
    if gold.casefold().partition(",")[0].rstrip(".") in YES + NO:
        return YesOrNo
    if gold.replace(" ", "").isalpha() and gold.split()[0].lower() not in (
        *WORDS,
        "minus",
        "negative",
    ):
        return Text
    if is_number(gold):
        return Number
    is_enclosed = gold[0] in "[({" or gold.startswith(("b'", "set("))
    literal = canonical_literal(gold) if is_enclosed or gold[0] in "'\"" else None
    if literal and (is_enclosed or literal == gold):
        return Literal
    return Expression if is_expression(gold) else Text


class Unknown(Text):
    """With no gold to show the kind, each answer is read as what it looks like."""

    def __init__(self, question: str) -> None:
        super().__init__((), question)
        self._number = Number((), question)

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        text = super().stated(excerpt, reply)
        if text and (pick := YesOrNo((), "").read_alone(text)) and len(text.split(",")[0]) < 6:
            return pick
        return text and self._as_number(text, self._number.stated(excerpt, reply))

    def unmarked(self, text: str) -> str | None:
        closing = spans.closing(text)
        if GIVES_UP.search(closing.text):
            return None
        if emphasis := next(spans.bold(closing), None):
            return self.read_alone(emphasis.text)
        if len(text.split()) <= _LONGEST_BARE_ANSWER:
            return self.read_alone(text)
        sentence = closing.text.rstrip(".")
        found = self._as_number(sentence, self._number.unmarked(text))
        # Without a new name or number a sentence may be no answer, and must not win a vote.
        asked = {word.text for word in words(self.question)}
        names = {word.text for word in words(sentence)[1:] if word.is_name} - asked - {"i"}
        return found if found != sentence or (names and closing.text == text) else None

    def same(self, first: str, second: str) -> bool:
        if all(as_quantity(one) or is_expression(one) for one in (first, second)):
            return self._number.same(first, second)
        return super().same(first, second)

    def match(self, answer: str) -> Match:
        return UNLIKELY

    def _as_number(self, text: str, number: str | None) -> str:
        """The shelf that "has 9 jars" must vote with "9"; "Apollo 11" and "3 PM" must not."""
        is_sentence = len(text.split()) > 3 and text[1:] == text[1:].lower()
        is_bare = is_number(text) or is_expression(text) or "=" in text
        return number if number and (is_sentence or is_bare) else text
