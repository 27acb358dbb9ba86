"""A confidence from 0 to 1, read from a rating. An unreadable rating is None, never 0."""

import math
import re

from voirdire.judge.parsing.choices import find_choice
from voirdire.judge.parsing.logprobs import label_probabilities, token_at
from voirdire.judge.parsing.reasoning import visible
from voirdire.judge.types import NO_LOGPROB, Reply

_SCALE = re.compile(r"\(?\b0%? ?(?:to|and|-|–) ?100%?\)?", re.I)
_SCORE = r"(?<![\d.-])(\d{1,3}(?:\.\d+)?)(?![\d]|[.,]\d)"
# A number counts only if it is set apart as the rating: a model may just repeat its answer.
_RATINGS = [
    re.compile(rf"\A\W{{0,4}}{_SCORE}(?:[\s*.)\]]*\Z|[*.)]*\n|[.)*]+ [A-Z]| ?%| [-–—] [A-Za-z])"),
    re.compile(rf"{_SCORE} ?(?:%|percent|/ ?100|out of 100)"),
    re.compile(rf"(?:confiden|rat(?:e|ing)|score|probab|certain)[^\d\n]{{0,40}}{_SCORE}", re.I),
    re.compile(rf"\n\W{{0,4}}{_SCORE}[\s*.)\]]*\Z"),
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
        if found := pattern.findall(text):
            score = float(found[-1])
            if "." in found[-1] and score <= 1 and "%" not in text:
                return score
            out_of_other = re.search(rf"{re.escape(found[-1])} ?(?:/|out of) ?(?!100)\d", text)
            return score / 100 if score <= 100 and not out_of_other else None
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
