"""A judge's reply as an outcome with probabilities, whether it compares or grades."""

import re
from typing import NamedTuple

from voirdire.judge.parsing import verdicts
from voirdire.judge.parsing.grades import Scale, find_grade
from voirdire.judge.parsing.logprobs import read_labels, tokens_from
from voirdire.judge.parsing.nesting import outermost
from voirdire.judge.types import Reply

_CONFIDENCE = re.compile(r"(?<!\\)\"confidence\"\s?:\s*\"?(\d{1,3}(?:\.\d+)?)%?\"?\s*[,}]")
# A verdict further in than this follows reasons, and its token is all but certain by then.
_DIRECT = 12


class Ruling(NamedTuple):
    # A step of the scale, or an index into `verdicts.SLOTS`.
    outcome: int
    # For each outcome; None if the reply gives neither logprobs nor a confidence.
    shares: list[float] | None
    # Whether the shares are the very distribution that further samples would be drawn from.
    direct: bool


def read_ruling(
    reply: Reply, text: str, scale: Scale | None, pattern: re.Pattern[str] | None = None
) -> Ruling | None:
    """No scale means a pair. Of logprobs and a stated confidence, the less sure one counts."""
    found = _graded(reply, text, scale, pattern) if scale else _compared(reply, text, pattern)
    if found is None:
        return None
    outcome, at, shares = found
    direct = (
        shares is not None and at <= _DIRECT and not reply.reasoning and text == reply.text.strip()
    )
    stated = _stated_confidence(text)
    if stated is not None and (shares is None or stated < shares[outcome]):
        count = len(scale.labels) if scale else len(verdicts.SLOTS)
        # Doubt goes to the neighbours on a scale, and to the answers in a pair.
        others = [
            n for n in range(count) if (abs(n - outcome) == 1 if scale else n not in (outcome, 2))
        ]
        # A judge less sure than a guess would be is guessing, not ruling the other way.
        stated = max(stated, 1 / (len(others) + 1) + 1e-6)
        rest = (1 - stated) / len(others)
        shares = [stated if n == outcome else rest * (n in others) for n in range(count)]
        direct = False
    return Ruling(outcome, shares, direct)


_Found = tuple[int, int, list[float] | None] | None


def _compared(reply: Reply, text: str, pattern: re.Pattern[str] | None) -> _Found:
    if not (stated := verdicts.find_verdict(text, pattern)):
        return None
    shares = verdicts.slot_probabilities(reply.tokens, text, stated) if reply.tokens else None
    return verdicts.SLOTS.index(stated.slot), stated.at or 0, shares


def _graded(reply: Reply, text: str, scale: Scale, pattern: re.Pattern[str] | None) -> _Found:
    if not (graded := find_grade(text, scale, pattern)):
        return None
    tokens = tokens_from(reply.tokens, text, graded.at)
    reading = read_labels(tokens, scale.spelled_like(graded.mark)) if tokens else None
    return graded.step, graded.at, list(reading.shares) if reading else None


def _stated_confidence(text: str) -> float | None:
    found = _CONFIDENCE.findall(outermost(text)) if '"confidence"' in text else None
    if not found or float(found[-1]) > 100:
        return None
    return float(found[-1]) / (100 if float(found[-1]) > 1 else 1)
