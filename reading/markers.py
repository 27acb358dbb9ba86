"""Where a reply states its answer: after a marker such as `Answer:`, in a box, or in JSON."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from voirdire.reading import spans
from voirdire.reading.cues import AMENDS, AMENDS_CUES, CONCLUDES, SUPPOSES
from voirdire.reading.objects import Member, at_path, json_objects
from voirdire.reading.patterns import regex
from voirdire.reading.settling import OF_OWN_WORK, Rank, Standing, Statement, settle

T = TypeVar("T")

_MOST = 20
_LONGEST = 2000
# So much after a box or a field may still take it back. Beyond that, its reasons begin.
_AFTER_ENCLOSED = 28
_LAST_WORDS = 80
_ASKED = Standing(Rank.ASKED)


class Excerpt(NamedTuple):
    """The words that a reply gives as its answer, not yet read as any kind."""

    start: int
    text: str
    standing: Standing = _ASKED
    # Set apart by braces, tags or quotes, so that all of the text is the answer.
    enclosed: bool = False


_FIELD = "label|prediction|decision|classification|category|class|intent|sentiment|verdict"
_FOREIGN = "antwort|réponse(?: finale)?|respuesta(?: final)?|resposta|risposta|ответ"
# Every form holds one of these, and finding them is several times faster than trying each form.
_CUE = regex(
    rf"\\boxed|\\fbox|<answer>|####|\na: |answer|{_FIELD}|correct [oc]|best [oc]|result:|output:"
    r"|antwort|réponse|respuesta|resposta|risposta|ответ|정답|답|결정|판정|분류|결론|答|正解"
)
_MARKER = regex(
    r"\\(?:boxed|fbox)\s?(?P<brace>\{)"
    r"|(?P<tag><answer>)"
    r"|#### ?(?=(?:[^\n]{1,40}\s*\Z|[-$\d.,/ ]{1,40}$))"
    r"|\nA: (?=[-$\d][^\n]{0,20}\Z)"
    rf"|\b(?P<word>answer|{_FIELD}|result|output|(?:correct|best) (?:option|choice)|{_FOREIGN})"
    r"(?:[*_\"']{0,3} ?[:：=]|(?<=\[answer)\]|(?<=final answer)[*_]{0,3} *$"
    r"|(?P<verb>(?: to [^\n.:]{1,60}?)? (?:is|ist|lautet|est|es|è|é|"
    r"(?:would|should|must|will) be)\b:?))"
    r"|(?:정답|(?<![가-힣])답변?|결정|판정|분류|결론)[*_]{0,3} ?[:：]"
    r"|(?:答案|答え?|正解)[*_]{0,3} ?(?:[:：]|】)"
    r"|(?P<particle>(?:정답|(?<![가-힣])답)은|答案(?:应该?)?[是为选]|(?:答え|正解)は)",
    re.I | re.M,
)
# The reply's own answer is "the", "my" or "the final" one; "a tempting answer" is not.
_OWN = regex(
    r"(?:^|[\n.!?:;,(\[{>*_#\"'-]|\b(?:the|my|our|so|thus|therefore|hence|then|and|die|la|a(?= r)))"
    r"[\s*_]*(?:(?:most|final|correct|right|best|likely|appropriate|accurate|closest|exact|short|"
    r"numerical|actual|true|simplified|overall|predicted|corrected|revised|only|richtige)[ _]+)*$",
    re.I,
)
# A capital letter begins a label by itself, unless the words before make it another's.
_ANOTHERS = regex(
    r"\b(?:wrong|incorrect|alternative|alternate|example|sample|previous|original|possible|other|"
    r"tempting|initial|your|in|of|for|\w+'s)[ *_]+$",
    re.I,
)
_SUPPOSED = regex(
    rf"(?:{SUPPOSES}|\b(?:why|might think|may think|some say)),? (?:that )?the (?:\w+ )?$",
    re.I,
)
# "The answer is based on" states no answer.
_ABOUT = regex(
    r"(?:based|derived|obtained|found|calculated|(?:in)?correct|wrong|helpful|consistent|valid|"
    r"reasonable|supported|rounded|expressed|not)\b(?![.]?$| option)"
    r"|(?:helpful|(?:in)?correct)\W*$",
    re.I,
)
_FINAL = regex(r"(?:final|최종|最终)[\s_]*(?:answer[^.\n]{0,20}\s*\W{0,4})?$", re.I)
_HEADING = regex(r"let(?:'s| us| me)\b|to (?:find|solve|determine)\b|step 1|first,|.*:$", re.I)
# Models copy the angle brackets of "Answer: <result>", and sometimes the word in them.
_LEAD = regex(
    r"(?:```\w*\n|[\s*:：`]|_(?!_)|\\\[|\$\$|<(?:letter|result|label)> ?=?"
    r"|(?P<angle><)(?=\w[^<>\n]{0,80}>)){0,200}"
)
_LINE_END = regex(r"\n|</?(?:answer|eoa)>|\[/ANSWER\]|<\|")
# A model that does not stop makes up the next question, and answers that too.
_RUNS_ON = regex(r"\n[*# ]*(?:Q|Question|Problem|User|Human|질문|문제)(?: ?\d+)?\** ?[:：]")
_CONCLUSION = regex(
    rf"(?:^|[\n.!。] *)\W{{0,4}}{CONCLUDES}(?:(?!\b(?:if|would)\b)[^.\n]){{0,160}}[\s\\\[$]*"
    r"(?:boxed\{)?\Z",
    re.I,
)
# A correction, and then nothing but a name or a number.
_AMENDED = regex(rf"{AMENDS}(?-i:(?P<answer>(?:[-$(*]{{0,2}}[A-Z\d]\S*+ ?){{1,3}}))\Z", re.I)
_AMENDS_CUE = regex(AMENDS_CUES)
_ANSWER_KEYS = (
    "final_answer answer 정답 답 答案 final_decision decision 결정 label prediction "
    "predicted_label choice option intent category class classification sentiment verdict result "
    "output value"
)
_ASIDE_KEY = regex(
    r"reason|expla|rational|justif|thought|think|analys|step|evidence|confiden|probab|score|note|"
    r"comment|source|error|refus|question|^id$|이유|사유|근거|설명|확신"
)


def find_excerpts(text: str, field: str | None = None) -> list[Excerpt] | None:
    """In order. None if the reply is prose with no marker; empty if it must be left unread."""
    if field:
        return [_of_member(member) for member in at_path(text, field)]
    objects = json_objects(text)
    found = [_of_member(m) for one in objects for m in _answers(one.members, alone=one.whole)]
    if any(one.whole for one in objects):
        return found
    for one in objects:
        # A marker inside an object's reasons is no statement, but a literal may be an object.
        if _answers(one.members, alone=False):
            text = text[: one.start] + " " * (one.end - one.start) + text[one.end :]
    found = sorted([*found, *_marked(text)])
    if len(found) > 1 and (onward := _RUNS_ON.search(text, found[0].start)):
        found = [one for one in found if one.start < onward.start()]
    else:
        found += _amendment(text, found[-1].start if found else 0)
    return found or None


def answer_among(
    excerpts: Sequence[Excerpt],
    text: str,
    read: Callable[[Excerpt], T | None],
    same: Callable[[T, T], bool] = operator.eq,
) -> T | None:
    found: list[Statement[T]] = []
    end = 0
    for excerpt in excerpts:
        value = read(excerpt)
        if value is None and excerpt.standing.rank < Rank.ASKED:
            continue
        # What held no answer was a heading, and a conclusion ends the steps that led to it.
        found = [one for one in found if one.value is not None]
        if found and _CONCLUSION.search(
            text[max(found[-1].at, excerpt.start - 200) : excerpt.start]
        ):
            found = [one for one in found if one.standing != excerpt.standing]
        found.append(Statement(value, excerpt.text, excerpt.start, excerpt.standing))
        reach = len(excerpt.text) + _AFTER_ENCLOSED if excerpt.enclosed else spans.LONGEST
        end = excerpt.start + reach
    stands = settle(found, text[:end], OF_OWN_WORK, same)
    if stands is None or stands.value is None:
        return None
    # The first of its equals is where the model chose, and where its logprobs mean most.
    equals = (one.value for one in found if one.standing == stands.standing)
    return next(one for one in equals if one is not None and same(one, stands.value))


def _amendment(text: str, after: int) -> list[Excerpt]:
    start = max(after, len(text) - _LAST_WORDS)
    if _AMENDS_CUE.search(text[start:].lower()) and (found := _AMENDED.search(text, start)):
        return [Excerpt(found.start("answer"), found["answer"], Standing(Rank.NAMED))]
    return []


def _answers(members: list[Member], *, alone: bool) -> list[Member]:
    """The members that hold the answer. `alone`: nothing else in the reply could."""
    for key in _ANSWER_KEYS.split():
        if named := [member for member in members if member.name == key]:
            inner = _answers(named[0].members, alone=False)
            return inner or named
    others = [member for member in members if not _ASIDE_KEY.search(member.name)]
    if len(others) != 1:
        return []
    return _answers(others[0].members, alone=False) or (others if alone else [])


def _of_member(member: Member) -> Excerpt:
    text = "" if member.text == "null" and not member.is_string else member.text
    return Excerpt(member.start, text, enclosed=True)


def _markers(text: str) -> list[re.Match[str]]:
    lower = text.lower()
    if len(lower) != len(text):
        return list(_MARKER.finditer(text))
    tried = (_MARKER.match(text, cue.start()) for cue in _CUE.finditer(lower))
    return [marker for marker in tried if marker]


def _marked(text: str) -> Iterator[Excerpt]:
    markers = _markers(text)
    if len(markers) > _MOST:
        markers = [markers[0], *markers[-_MOST:]]
    for marker in markers:
        before = text[max(0, marker.start() - 60) : marker.start()]
        if not _is_own(marker, before):
            continue
        lead = _LEAD.match(text, marker.end())
        start = lead.end() if lead else marker.end()
        rest = text[start : start + _LONGEST]
        line = _braced(rest) if marker["brace"] else _LINE_END.split(rest, maxsplit=1)[0]
        if lead and lead["angle"]:
            line = line.partition(">")[0]
        in_prose = bool(marker["verb"] or marker["particle"])
        # The box inside is a statement of its own.
        if (in_prose and _ABOUT.match(line)) or "\\boxed" in spans.first_sentence(line):
            continue
        enclosed = bool(marker["brace"] or marker["tag"])
        yield Excerpt(start, line.rstrip(), _standing(marker, before, line), enclosed)


def _is_own(marker: re.Match[str], before: str) -> bool:
    word = marker["word"]
    if not word:
        return not before.endswith(("#", "오"))
    line = before.rpartition("\n")[2]
    if line.lstrip(" ").startswith(">") or _SUPPOSED.search(line):
        return False
    if word[0].isupper() and not marker["verb"]:
        return not _ANOTHERS.search(line)
    return bool(_OWN.search(before[-45:]))


def _standing(marker: re.Match[str], before: str, line: str) -> Standing:
    if _HEADING.match(line):
        return Standing(Rank.PASSING)
    if _FINAL.search(before[-40:]):
        return Standing(Rank.ASKED, last_word=2)
    word = (marker["word"] or "answer").lower()
    # "Result:" and "Category:" also head the steps of a working, which "Answer:" then ends.
    if marker["verb"] or marker["particle"] or word in ("result", "output", "category", "class"):
        return Standing(Rank.NAMED)
    return _ASKED


def _braced(rest: str) -> str:
    depth = 1
    for index, character in enumerate(rest):
        depth += (character == "{") - (character == "}")
        if depth == 0:
            return rest[:index]
    return ""
