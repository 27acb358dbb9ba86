"""A confidence from 0 to 1, read from a rating. An unreadable rating is None, never 0."""

import math
import re

from voirdire.judge.parsing.choices import find_choice
from voirdire.judge.parsing.logprobs import label_probabilities, token_at
from voirdire.judge.parsing.reasoning import visible
from voirdire.judge.types import NO_LOGPROB, Reply

_SCALE = re.compile(
    r"(?:on a |on the )?(?:scale )?(?:of |from |between )?\(?\b[01]%? ?(?:to|and|-|–) ?100%?\)?"
    r"(?: scale)?,?|\(out of 100\)",
    re.I,
)
_SCORE = r"(?<![\d.-])(\d{1,3}(?:\.\d+)?)(?!\d|[.,]\d)"
_LINK = r"(?:[\s*:=]|\b(?:level|score|is|of|at|would be|about|around)\b){1,12}"
# The surest sign first. A number counts only if it is set apart as the rating, since the reply may
# also repeat the answer or a percentage from the question.
_RATINGS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\A\W{{0,4}}{_SCORE} ?(?:%|/ ?100)?(?:[\s*.)\]]*\Z|[*.)]*\n|[.)*]+ \w| [-–—] [a-z])",
        rf"\b(?:confidence|rating|score|probability|certainty|likelihood){_LINK}{_SCORE}",
        rf"\n\W{{0,4}}{_SCORE}%?[\s*.)\]]*\Z",
        rf"{_SCORE} ?(?:%|percent)\W{{1,3}}(?:confiden|sure|certain)|{_SCORE} ?(?:/|out of) ?100",
        rf"\b(?:rate (?:it|this|my \w+)|I'd say|I would say)(?: at| as| an?)?\W{{1,3}}{_SCORE}",
    )
]


def p_true(reply: Reply, text: str, labels: tuple[str, str]) -> tuple[float, float] | None:
    """The first label's share of the two, and their mass. `text` is the rating alone."""
    pick = find_choice(text, labels, first=True)
    word = re.search(r"\w", text)
    if not word:
        return None
    token = token_at(reply.tokens, text, pick.start if pick else word.start())
    reading = label_probabilities(token, labels) if token else None
    return (reading[0][0], reading[1]) if reading else None


def verbal_100(text: str, *, cut_short: bool = False) -> float | None:
    # The 8 at the end of a cut reply may have been 85.
    text = _SCALE.sub("", text.rstrip("0123456789.") if cut_short else text)
    for pattern in _RATINGS:
        if found := list(pattern.finditer(text)):
            digits, after = found[-1][found[-1].lastindex or 1], text[found[-1].start() :]
            score, unit = float(digits), after.partition(digits)[2]
            if re.match(r" ?(?:/|out of) ?(?!100)\d", unit) or score > 100:
                return None
            is_fraction = "." in digits and score <= 1 and not unit.lstrip().startswith("%")
            return score if is_fraction else score / 100
    return None


def verbal_binary(text: str) -> float | None:
    pick = find_choice(text, ("Yes", "No", "1", "0"), first=True)
    return None if not pick or pick.by_letter else float(pick.option % 2 == 0)


def response_probability(reply: Reply) -> float | None:
    logprobs = [token.logprob for token in reply.tokens]
    # All zeros is what a server without real logprobs sends.
    if not any(logprobs) or NO_LOGPROB in logprobs:
        return None
    return min(1.0, math.exp(sum(logprobs) / len(logprobs)))


def rating_text(reply: Reply, prefill: str = "") -> str | None:
    """The rating alone: llama.cpp repeats the turn that it was asked to continue."""
    return None if reply.finish == "refused" else visible(reply.text.removeprefix(prefill))
