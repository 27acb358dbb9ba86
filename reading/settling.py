"""Which of a reply's statements stands: one rule for answers, grades, verdicts and confidences."""

import operator
import re
from collections.abc import Callable
from enum import IntEnum
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from voirdire.reading.cues import CORRECTS, FINDS_FAULT, REWORKS, WITHDRAWS
from voirdire.reading.patterns import regex

T = TypeVar("T")


class Rank(IntEnum):
    """How plainly a value is stated. Only the plainest statements of a reply are weighed."""

    QUOTED = 0
    PASSING = 1
    # "The answer is 4", "Score: 4".
    NAMED = 2
    # In a form that prompts ask for: "Answer: 4", `\boxed{4}`, `[[4]]`, a JSON reply.
    ASKED = 3


class Standing(NamedTuple):
    rank: Rank
    # 2 for `final`, 1 for `overall`.
    last_word: int = 0
    # The criterion that it is about; empty if it is about the whole.
    subject: str = ""


class Statement(NamedTuple, Generic[T]):
    # None if what is stated is no value, such as a grade off the scale. It yields to no other.
    value: T | None
    mark: str
    at: int
    standing: Standing


class SecondThoughts(NamedTuple):
    corrects: re.Pattern[str]
    withdraws: re.Pattern[str]


OF_A_JUDGE = SecondThoughts(regex(CORRECTS, re.I), regex(WITHDRAWS, re.I))
OF_OWN_WORK = SecondThoughts(
    regex(f"{CORRECTS}|{FINDS_FAULT}|{REWORKS}", re.I),
    regex(f"{WITHDRAWS}|{FINDS_FAULT}", re.I),
)


def settle(
    found: list[Statement[T]],
    text: str,
    thoughts: SecondThoughts = OF_A_JUDGE,
    same: Callable[[T, T], bool] = operator.eq,
) -> Statement[T] | None:
    """Statements that agree give their value, a last word wins, and any other conflict is None."""
    if not found or thoughts.withdraws.search(text, found[-1].at):
        return None
    if len(found) > 1:
        found = _uncorrected(found, text, thoughts.corrects)
        weight = max(map(_weight, found))
        found = [one for one in found if _weight(one) == weight]
    *earlier, last = found
    if last.value is None or len({one.standing.subject for one in found} - {""}) > 1:
        return None
    agree = all(one.value is not None and same(one.value, last.value) for one in earlier)
    return last if agree else None


def _weight(one: Statement[T]) -> tuple[int, Rank]:
    rank, cue, _ = one.standing
    return cue if rank >= Rank.NAMED else 0, rank


def _uncorrected(
    found: list[Statement[T]], text: str, corrects: re.Pattern[str]
) -> list[Statement[T]]:
    """A correction withdraws all that was stated before it."""
    plain = [n for n, one in enumerate(found) if one.standing.rank >= Rank.NAMED]
    for before, n in reversed(list(pairwise(plain))):
        if corrects.search(text, found[before].at, found[n].at):
            return found[n:]
    return found
