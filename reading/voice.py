"""Whether a reply says a thing in its own voice, as against quoting, supposing or denying it."""

import re
from bisect import bisect_right

from voirdire.reading.cues import DENIES, KOREAN_NOT, SUPPOSES
from voirdire.reading.patterns import regex
from voirdire.reading.settling import Rank, Standing

# Only so much on each side of a statement is looked at, which keeps the time linear.
_NEAR = 160
_NAMES = (
    "verdict|rating|score|grade|winner|decision|choice|pick|preference|result|judge?ment|"
    "conclusion|evaluation|assessment|confidence|판정|점수|평점|평가|결과|결론|승자|등급|총점|확신도"
)
# The words with which a reply leads up to its own ruling.
_OWN = regex(
    rf"(?:{_NAMES}|final|overall|total|최종|종합|전체|따라서|그러므로|결론적으로|정정|제|저의|이|답변)"
    r"(?:은|는|의|에|적으로)?|my|our|the|an?|i|d|ll|m|s|am|we|it|this|that|so|and|but|therefore|thus|"
    r"hence|is|be|of|as|at|to|in|with|will|would|follows|here|now|gives?|rates?|assign|award|put|estimate|have|high|"
    r"choose|select|prefer|go|say|gets|earns|deserves|receives|answer|response|assistant|output|"
    r"better|slightly|significantly|best|tie|b|about|around|revised|corrected|updated|actually|wait|correction|summary|"
    r"feedback|reasons?|reasoning|rationale|explanation|analysis|justification|이유|근거|설명"
)
_WORD = regex(r"[^\W_]+")
_QUOTES = regex(
    r"```.*?(?:```|\Z)|`[^`\n]+`|“[^“”]*”|‘[^‘’\n]*’|「[^「」]*」"
    r"|\"(?<!\w\")(?![\s,.:;)}])[^\"]*\"(?!\w)|'(?<!\w')(?![\s,.:;)}])[^'\n]*'(?![a-z])"
    r"|<(reasoning|think|thinking|thought|scratchpad|analysis|explanation|feedback|rubric|"
    r"candidate|answer_[ab]|code|blockquote)>.*?(?:</\1>|\Z)",
    re.S,
)
# As in R's `x[[1]]`.
_INDEXED = regex(r"[A-Za-z\d$]")
_NAMED = regex(rf"\b(?:(?:final|overall|total) |(?:{_NAMES})\**:[ *]*){{1,2}}\Z", re.I)
_LEVEL = regex(r"[-* ]{0,4}(?:\w{1,6}:? )?\[*\d{1,3}[\]*점]*(?: [-–—=]|:) [^\W\d]")
_SENTENCE = regex(r".*[.!?。][*\"”)]*\s", re.S)
_CLAUSE = regex(r".*(?:[,:;—–(\n]| - |\b(?:so|therefore|thus|hence)\b)", re.S)
_HEADING = regex(r"(?:^|\n)([^\n]*:[* ]*|#+ [^\n]{1,30}|\*\*[^\n*]{1,30}\*\*)\s*\Z")
_LABEL = regex(
    r"[\W\d]{0,6}(?:(?:in terms of|regarding|as for) ([^,\n]+),"
    r"|(\w+(?:[ /-]\w+){0,2})[* ]*(?:[:：|\n]|$))"
)
_INTRODUCES = regex(
    rf"(?:^|[\n,:{{]|\b(?:my|final|overall|the)\b)\W*(?:{_NAMES})(?: is|은|는)?\W*\Z"
    r"|\bi(?: would| will|'d)? (?:rate|give|choose|pick|select)"
    r"(?: (?:it|this|the|answer|response|an?|as|follows))*\W*\Z"
)
_FILLERS = (
    r"(?: (?:an?|the|its|own|that|it|this|be|as|to|with|choose|pick|select|say|give|rate|deserve|"
    r"get|quite|even|line|text|tag|string|words?|following|final|overall|json))*"
)
_REPORTS = (
    r"\b(?:says|said|writes?|wrote|prints|printed|claims|claimed|contains?|includes|reads|states|"
    r"outputs|outputted|returns|quotes|demands|(?:end|clos|begin|start)(?:e?s|ed) with|"
    r"ask(?:s|ed) for|(?:it|them)sel(?:f|ves)|(?:for|^\W*) ?example|e\.g|such as|"
    r"(?:in the|in this|use the|expected|^\W*) ?format)"
)
_DISOWNS = regex(
    rf"(?:(?:{DENIES}){_FILLERS}|{_REPORTS}{_FILLERS}:?|\b(?:than|over))[\s*_`\"“'>]*\Z"
)
_TAG_BEFORE = regex(r"\]\][\"'`*]*(?:,? or |, |/| to | 또는 )[\"'`*]*\Z")
_TIE_OFFERED = regex(r"(?:,| or| and) [\"'`*]*\Z")
_DISOWNED_AFTER = regex(
    r"[\"'`*]*(?:(?:,? or |, |/| to | 또는 )[\"'`*]*\[\[| (?:if|unless|means|would)\b"
    r"| is (?:wrong|not (?:right|correct|better|the|my|\w+ed))\b"
    rf"|[가-힣]{{1,3}} ?(?:[가-힣]+ ){{0,2}}(?:{KOREAN_NOT}|않|없|못)|보다)"
)
_WOULD = regex(
    r"(?:\b(?:would|could|might|may)|'d)(?: have)? (?:be(?:en)?|get|earn|deserve|receive|merit|"
    rf"score|prefer|choose|pick|give|rate|go|put|say){_FILLERS}(?: answer| at| score| rating)*\W*\Z"
)
_OF_THE_ANSWER = regex(r"\b(?:it|this|that|answer|response) would")
_SUPPOSES = regex(SUPPOSES)
_TENTATIVE = regex(
    r"(?:\b(?:at first|initial(?:ly)?|tentative(?:ly)?|preliminary)\b|처음에)(?!.*\bbut\b)"
)
_FINAL = regex(r"\bfinal(?![a-z])|최종")
_OVERALL = regex(r"\b(?:overall|total)(?![a-z])|종합|총점|전체")


def own_words(words: str) -> bool:
    return all(map(_OWN.fullmatch, _WORD.findall(words)))


def last_word(words: str) -> int:
    return 2 if _FINAL.search(words) else int(bool(_OVERALL.search(words)))


class Voice:
    def __init__(self, text: str) -> None:
        self._text = text
        self._quotes = [quote.span() for quote in _QUOTES.finditer(text)]

    def standing(self, start: int, at: int, end: int) -> Standing | None:
        """Of words from `start` to `end` with their value `at`. None if the reply disowns them."""
        text = self._text
        if text[start] == "[" and _INDEXED.match(text[start - 1 : start]):
            return None
        if name := _NAMED.search(text, max(start - 24, 0), start):
            start = name.start()
        line, lead = self._lead(start)
        if self._disowned(lead, end):
            return None
        if self._in_rubric(at):
            return Standing(Rank.QUOTED)
        if (opens := self._quoted_from(at, line)) is not None:
            before = self._lead(opens)[1]
            if _DISOWNS.search(before):
                return None
            if not _INTRODUCES.search(before):
                cited = text[opens] not in "`<>" and not own_words(before)
                return None if cited else Standing(Rank.QUOTED)
        if text.startswith(" at first", end):
            return Standing(Rank.PASSING)
        return _by_wording(line, lead, text[start:at].lower())

    def _lead(self, start: int) -> tuple[str, str]:
        """The line so far, and the sentence so far. A line's first words follow their heading."""
        above, _, line = self._text[max(start - _NEAR, 0) : start].lower().rpartition("\n")
        if not _WORD.search(line) and (heading := _HEADING.search(above)):
            return line, _after(_SENTENCE, f"{heading[1]}\n{line}")
        return line, _after(_SENTENCE, line)

    def _in_rubric(self, at: int) -> bool:
        """Whether this line and one beside it each describe a level."""
        text = self._text
        line = text.rfind("\n", max(at - _NEAR, 0), at) + 1
        if not _LEVEL.match(text, line):
            return False
        beside = (text.rfind("\n", 0, max(line - 1, 0)) + 1, text.find("\n", at) + 1 or line)
        return any(other != line and _LEVEL.match(text, other) for other in beside)

    def _disowned(self, lead: str, end: int) -> bool:
        text = self._text
        offered = text.startswith(" for a tie", end) and _TIE_OFFERED.search(lead)
        before = _DISOWNS.search(lead) or _TAG_BEFORE.search(lead)
        return bool(offered or before or _DISOWNED_AFTER.match(text, end))

    def _quoted_from(self, at: int, line: str) -> int | None:
        """Where the quotation, code or reasoning that holds this place opens."""
        index = bisect_right(self._quotes, (at, 0)) - 1
        if index >= 0 and at < self._quotes[index][1]:
            return self._quotes[index][0]
        if line.lstrip().startswith(">"):
            return self._text.rfind(">", 0, at)
        return None


def _by_wording(line: str, lead: str, said: str) -> Standing | None:
    """`lead` is the sentence up to the statement, and `said` the statement up to its value."""
    clause = _after(_CLAUSE, lead)
    own = own_words(clause)
    supposed = _SUPPOSES.search(lead)
    would = _WOULD.search(clause + said)
    if would and (supposed or not own):
        return None
    cue = last_word(lead + said)
    label = None if cue else _LABEL.match(lead) or _LABEL.match(line)
    if label and not own_words(subject := label[1] or label[2]):
        return Standing(Rank.PASSING, 0, subject)
    if supposed or not own or _TENTATIVE.search(lead) or _OF_THE_ANSWER.search(clause):
        return Standing(Rank.PASSING)
    # After a colon, other words than a ruling's may be introducing someone else's.
    if ":" in lead and not own_words(_after(_CLAUSE, lead.rpartition(":")[0])):
        return Standing(Rank.NAMED)
    return Standing(Rank.NAMED if would else Rank.ASKED, cue)


def _after(boundary: re.Pattern[str], text: str) -> str:
    found = boundary.match(text)
    return text[found.end() :] if found else text
