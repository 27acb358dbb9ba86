"""A judge's reply as an outcome with probabilities, whether it compares or grades."""

import re
from typing import NamedTuple

from voirdire.reading import verdicts
from voirdire.reading.criteria import Criterion, Place
from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.logprobs import read_labels, tokens_from
from voirdire.reading.objects import at_path
from voirdire.reading.patterns import regex
from voirdire.types import Reply

_CONFIDENCE = regex(r"(\d{1,3}(?:\.\d+)?)(%?)")
# A verdict further in than this follows reasons, and its token is all but certain by then.
_DIRECT = 12


class Judgment(NamedTuple):
    # An index into `verdicts.SLOTS` or a scale's labels. A grade between two labels comes last.
    outcome: int
    # For each outcome; None if the reply gives neither logprobs nor a confidence.
    shares: list[float] | None
    # Whether the shares are the very distribution that further samples would be drawn from.
    direct: bool
    # How far a grade lies above the lowest.
    step: float = 0


def read_ruling(
    reply: Reply,
    text: str,
    scale: Scale | None,
    pattern: re.Pattern[str] | None = None,
    place: Place = None,
) -> Judgment | None:
    """No scale means a pair. Of logprobs and a stated confidence, the less sure one counts."""
    if scale:
        found = _graded(reply, text, scale, pattern, place)
    else:
        found = _compared(reply, text, pattern, place)
    if found is None:
        return None
    if isinstance(place, Criterion):
        # Only a confidence within its own object is about this criterion.
        text = "\n".join(one.text for one in place.places(text, bool))
    stated = _stated_confidence(text)
    if stated is not None and (found.shares is None or stated < found.shares[found.outcome]):
        return found._replace(shares=_shares(found.outcome, stated, scale), direct=False)
    return found


def _compared(
    reply: Reply, text: str, pattern: re.Pattern[str] | None, place: Place
) -> Judgment | None:
    if not (stated := verdicts.find_verdict(text, pattern, place)):
        return None
    shares = verdicts.slot_probabilities(reply.tokens, text, stated) if reply.tokens else None
    direct = shares is not None and _comes_first(reply, text, stated.at or 0)
    return Judgment(verdicts.SLOTS.index(stated.slot), shares, direct)


def _graded(
    reply: Reply, text: str, scale: Scale, pattern: re.Pattern[str] | None, place: Place
) -> Judgment | None:
    if not (graded := find_grade(text, scale, pattern, place)):
        return None
    outcome = len(scale.labels) if graded.step % 1 else int(graded.step)
    # The logprobs at the 8 of 8.5, or the 0 of 0.7, are not those of the grade.
    whole = not (graded.step % 1 or scale.continuous)
    tokens = tokens_from(reply.tokens, text, graded.at) if whole else ()
    reading = read_labels(tokens, scale.spelled_like(graded.mark)) if tokens else None
    direct = reading is not None and _comes_first(reply, text, graded.at)
    return Judgment(outcome, list(reading.shares) if reading else None, direct, graded.step)


def _comes_first(reply: Reply, text: str, at: int) -> bool:
    return at <= _DIRECT and not reply.reasoning and text == reply.text.strip()


def _shares(outcome: int, stated: float, scale: Scale | None) -> list[float]:
    """Doubt goes to the neighbours on a scale, and to the answers in a pair."""
    count = len(scale.labels) if scale else len(verdicts.SLOTS)
    if scale and (scale.continuous or outcome == count):
        # A fraction has no neighbours, so its doubt is a vote for no other grade.
        return [max(stated, 1e-6) if n == outcome else 0 for n in range(max(count, outcome + 1))]
    others = [
        n for n in range(count) if (abs(n - outcome) == 1 if scale else n not in (outcome, 2))
    ]
    # A judge less sure than a guess would be is guessing, not ruling the other way.
    stated = max(stated, 1 / (len(others) + 1) + 1e-6)
    rest = (1 - stated) / len(others)
    return [stated if n == outcome else rest * (n in others) for n in range(count)]


def _stated_confidence(text: str) -> float | None:
    members = at_path(text, "confidence")
    found = _CONFIDENCE.fullmatch(members[-1].text) if members else None
    if not found or float(found[1]) > 100:
        return None
    return float(found[1]) / (100 if found[2] or float(found[1]) > 1 else 1)
