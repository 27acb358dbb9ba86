"""The accepted answers to a free-form question, and how well an answer matches them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from voirdire.reading.dates import on_the_other_clock
from voirdire.reading.patterns import regex
from voirdire.reading.words import Word, is_number, words

SHORT = 4  # words
# These make another thing of the name after them.
MODIFIERS = {"new", "north", "south", "east", "west", "non", "anti", "vice", "ex", "no", "half"}
_ASIDE = regex(r"\([^()]*\)")
_ALTERNATIVE = regex(r" or |(?<=[^\W\d]{3})(?: ?/ |/(?=[A-Z]))(?=[^\W\d]{3})")


class Match(NamedTuple):
    right: bool
    sure: bool


RIGHT = Match(right=True, sure=True)
LIKELY = Match(right=True, sure=False)
UNLIKELY = Match(right=False, sure=False)
WRONG = Match(right=False, sure=True)
_BEST_FIRST = (RIGHT, LIKELY, UNLIKELY, WRONG)


def best_of(matches: Iterable[Match]) -> Match:
    return min(matches, key=_BEST_FIRST.index)


class AnswerKey:
    def __init__(self, accepted: Sequence[str], question: str) -> None:
        self.accepted = accepted
        self.question = question

    @cached_property
    def asked(self) -> set[str]:
        return {word.text for word in words(self.question)}

    @cached_property
    def known(self) -> set[str]:
        return {word.text for word in words("\n".join(self.accepted))}

    @cached_property
    def aliases(self) -> list[list[Word]]:
        found = [alias for one in self.accepted for alias in _variants(one)]
        # Lists of aliases often hold the question's own subject, which every sentence repeats.
        new = [one for one in found if self.is_new(one)]
        return new or found

    def is_new(self, alias: list[Word]) -> bool:
        # Most aliases share not even a stem with the question, which then needs no reading.
        stems = (word.text[:3] for word in alias if word.text.isalpha())
        if self.question.isascii() and any(stem not in self.question.lower() for stem in stems):
            return True
        return any(word.text not in self.asked for word in alias)

    def rivals(self, said: list[Word], wanted: set[str]) -> list[str]:
        """The words that neither the question nor any accepted answer has."""
        new = [word.text for word in said if word.text not in wanted]
        return [text for text in new if text not in self.asked and text not in self.known]


def is_list(alias: list[Word]) -> bool:
    """As against "Paris, France"."""
    joints = [word.joint for word in alias if word.joint in (",", "and")]
    of_numbers = all(is_number(word.text) for word in alias)
    of_short_members = len(joints) > 1 and ("and" in joints or len(alias) <= 2 * len(joints) + 2)
    return "," in joints and (of_short_members or of_numbers)


def _variants(accepted: str) -> list[list[Word]]:
    """A remark in brackets is optional, and "A or B" accepts either."""
    text = (_ASIDE.sub(" ", accepted).strip() or accepted) if "(" in accepted else accepted
    parts = _ALTERNATIVE.split(text) if "/" in text or " or " in text else [text]
    if text[:1].isdigit() and (time := on_the_other_clock(text)):
        parts.append(time)
    return list(filter(None, map(words, parts)))
