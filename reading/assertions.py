"""What a reply in prose asserts, as against what it asks, rejects, reports or merely offers.

The other parts are blanked, so that an answer that is named only there earns nothing.
"""

import re

from voirdire.reading.cues import DENIED_AFTER, DENIES, HEDGES
from voirdire.reading.patterns import regex
from voirdire.reading.spans import blank

_SURE = r"(?:\w+ )?[\d.]+ ?% (?:sure|confident|certain)\b"
_CONFIDENCE = regex(
    r"\b(?:(?:my|with(?: an?)?) )?(?:confidence|certainty|확신도|신뢰도)(?: level| score)?"
    r"\**(?: is| of|[는은:：=])[\s*]*+[\d.]+(?: ?%|/100?)?"
    rf"|\bI(?:['’]m| am) {_SURE}|(?<=[(,]) ?{_SURE}|\bwith [\d.]+% (?:confidence|certainty)\b",
    re.I,
)
_CONFIDENCE_CUES = ("onfiden", "ertain", "sure", "확신도", "신뢰도", "CONFIDENCE")

_CLAUSE = regex(r"(?:(?! but | so | because | and (?:it|the) )[^,;:.!?\n。，])+")
_QUESTION = regex(
    r"(?:^|(?<=[.!?] ))(?:Wh[a-z]+|How|Is|Was|Are|Were|Could|Do|Does|Did)\b[^.?\n]{0,200}\?", re.M
)
_IS_WRONG = (
    r"\b(?:is|was|are|were|seems|been|be) (?:\w+ly )?(?:wrong|incorrect|false|unlikely|ruled out|"
    r"excluded|a (?:common )?(?:myth|misconception|mistake|trap))\b"
)
# The comma of "Vancouver, Canada is wrong" ends no clause, since no verb came before it.
_REJECTED_NAME = regex(
    rf"^(?:(?!\b(?:is|was|but|so|since|because|as|not)\b)[^.;!?\n]|\.(?=\w| is ))"
    rf"{{1,120}}{_IS_WRONG}[^,;.\n]*",
    re.M,
)
# Each of these finds the part of a clause that is not asserted.
_DISOWNED = regex(
    # "Oslo is wrong", "Oslo used to be".
    rf"^.*{_IS_WRONG}.*"
    r"|^.*\b(?:(?:is|are)(?: not|n['’]t) (?:it|the|my|correct|right)|used to be"
    r"|was my (?:first|initial) (?:thought|guess)"
    r"|ist (?:es )?nicht)\b"
    rf"|^.*[가-힣]{DENIED_AFTER}"
    # "No evidence of Oslo", "I cannot confirm that it is Oslo".
    rf"|(?:{DENIES}|\bno\b) (?:\w+ )?(?:think|believe|confirm|say|evidence|signs?|history|"
    r"indication)\b.*|不是.*"
    r"|\b(?:rules? out|negative for|I doubt|anything but)\b.*"
    r"|\b(?:compared (?:with|to)|without)(?: \w+){1,3}"
    # "Many think it is Oslo".
    r"|\b(?:(?:many|some|most|people|might|may|often|commonly|mistakenly|wrongly) "
    r"(?:think|thought|assumed?|guess|mistaken)|confused with)\b.*",
    re.I,
)
_HEDGE = regex(HEDGES, re.I)
_LIST_ITEM = regex(r"^ *(?:[-*•]|\d\d?[.)]) +(?!.* (?:is|was) )(?:\S++ ?){1,10}$", re.M)
# Every pattern above holds one of these, and most replies none.
_CUES = (
    "no n't n’t never neither hardly wrong incorrect false unlikely rul exclud myth mis trap "
    "doubt anything without used nicht kein negative compared think thought assum guess "
    "confused may perhaps possibly probably alternatively could might 不 아 오답"
)
_CUE = regex("|".join(map(re.escape, _CUES.split())))


def without_confidence(text: str) -> str:
    """How sure a reply is, is no answer."""
    if not any(map(text.__contains__, _CONFIDENCE_CUES)):
        return text
    return _CONFIDENCE.sub(blank, text).rstrip(" \n.,()*") or text


def asserted(text: str, *, lists: bool = False) -> str:
    """`lists`: whether a list may be one answer. If not, its items are so many guesses."""
    if not lists and "\n" in text and len(_LIST_ITEM.findall(text)) > 1:
        text = _LIST_ITEM.sub(blank, text)
    if "?" in text:
        text = _QUESTION.sub(blank, text)
    if not _CUE.search(text.lower()):
        return text
    text = _REJECTED_NAME.sub(blank, text)
    # One "maybe" softens an answer, and several offer a choice.
    offers = len(_HEDGE.findall(text)) > 1

    def kept(clause: re.Match[str]) -> str:
        if not _CUE.search(clause[0].lower()):
            return clause[0]
        if offers and _HEDGE.search(clause[0]):
            return blank(clause)
        return _DISOWNED.sub(blank, clause[0])

    return _CLAUSE.sub(kept, text)
