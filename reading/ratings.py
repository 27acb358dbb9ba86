"""A confidence from 0 to 1, read from a rating. An unreadable rating is None, never 0."""

import math
import re

from voirdire.reading.choices import find_choice
from voirdire.reading.cues import AFFIRMS, AMENDS
from voirdire.reading.logprobs import label_probabilities, token_at
from voirdire.reading.patterns import regex
from voirdire.reading.reasoning import visible
from voirdire.reading.settling import Rank
from voirdire.reading.statements import (
    ENDS,
    FULL_MARKS,
    NUMBER,
    OUT_OF,
    ValueFinder,
    form,
    number,
)
from voirdire.types import NO_LOGPROB, Reply

_SCALE = regex(
    r"(?:on a |on the )?(?:scale )?(?:of |from |between )?\(?\b[01]%? ?(?:to|and|-|–) ?100%?\)?"
    r"(?: scale)?,?|\(out of 100\)",
    re.I,
)
_VALUE = rf"{FULL_MARKS}(?P<mark>{NUMBER}){OUT_OF}"
_LINK = (
    r"(?:[\s*:：=>\"'(\[]|[은는약]|\b(?:level|score|rating|is|of|at|would be|about|around|"
    r"approximately|(?:in|that) (?:my|this|the) answer(?: is (?:correct|right))?)\b){1,12}+"
)
_NAME = r"(?:confidence|certainty|konfidenz|置信度|확신도|신뢰도|자신감|(?:정답일?|맞을) 확률)"
_NAMED = regex(_NAME, re.I)
_COMMON = r"(?:rating|score|probability|likelihood|점수|확률)"
# Not of being wrong.
_SURE = r"(?:confiden(?!ce (?:int|lev))|sure|certain)(?![^.\n]{0,30}\b(?:wrong|incorrect)\b)"
# No other word may follow in Korean, where the negation comes last.
_WHOLE = rf"(?:{AFFIRMS}|(?![\w%]| ?[/%]| [가-힣]))"


class _Confidences(ValueFinder[float]):
    """A number counts only if it is set apart, since a reply may also repeat the answer."""

    forms = (
        form(rf"(?<![^\W_]){_NAME}{_LINK}(?>{_VALUE}){_WHOLE}", Rank.NAMED),
        # What opens the reply, but not the "1." of a list.
        form(
            rf"\A(?!1[.)] [^\n]*+\s++2[.)] )\W{{0,4}}?(?:약 )?{_VALUE}{AFFIRMS}?"
            r"(?=[ *.)\]\"]*+$|[.)*]+ \w| [-–—] [a-z]"
            r"|, (?:because|as|since|I)\b|(?<=%), | \([a-z])",
            Rank.NAMED,
        ),
        form(rf"(?:^|(?<=[a-z]\. ))[^\w\n]{{0,4}}?{_VALUE}{AFFIRMS}?[\s*.)\]]*+\Z", Rank.PASSING),
        form(rf"\b{_COMMON}{_LINK}(?>{_VALUE}){_WHOLE}", Rank.PASSING, common=True),
        form(rf"{AMENDS}{_VALUE}{ENDS}", Rank.NAMED),
        form(
            rf"{_VALUE}(?:(?(percent)\W{{0,3}}(?:{_SURE}"
            r"|chance (?:that )?(?:it|I|my answer)(?:'s|'m| is| am) (?:right|correct)"
            r"|로? ?(?:정도 )?확신(?:합니다|해요|한다))|(?!))|(?(top)(?<=100)|(?(full)|(?!)))"
            rf"{_WHOLE})",
            Rank.PASSING,
        ),
        form(
            r"\b(?:rate (?:it|this|my \w+)|I'd say|I would say|maybe(?= \d+%))"
            r"(?: at| as| an?| about)?"
            rf"\W{{1,3}}?(?>{_VALUE}){_WHOLE}",
            Rank.PASSING,
        ),
    )
    fields = regex(rf"(?:(?:final|overall)_)?(?:{_NAME}(?:_(?:score|level))?|(?P<weak>{_COMMON}))")
    bare = regex(rf"\s*{_VALUE}\s*")

    def value(self, match: re.Match[str]) -> float | None:
        score = number(match["mark"])
        top = match["top"] or match["full"]
        # A bare "8/10" may be the answer again; after its name it is a confidence.
        if top == "10" and not match["range"] and _NAMED.match(match[0]):
            return score / 10 if 0 <= score <= 10 else None
        if match["range"] or not 0 <= score <= 100 or (top and number(top) != 100):
            return None
        is_fraction = not match["mark"].isdecimal() and not (top or match["percent"])
        return score if is_fraction and score <= 1 else score / 100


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
    stated = _Confidences().read(text.strip())
    return stated.value if stated else None


def verbal_binary(text: str) -> float | None:
    pick = find_choice(text, ("Yes", "No", "1", "0", "예", "아니요", "네", "아니오"), first=True)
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
