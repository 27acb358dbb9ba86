"""Where a reply states its answer, and which statement stands when there are several."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

from voirdire.reading import spans
from voirdire.reading.objects import Member, at_path, json_objects

T = TypeVar("T")

_MOST = 20
_LONGEST = 2000


class Rank(IntEnum):
    # "Answer: Let us think step by step."
    HEADING = 0
    # "The answer is 4."
    PROSE = 1
    # "Answer: 4", `\boxed{4}`, a JSON field: the forms that prompts ask for.
    LABELLED = 2
    # "Final answer: 4"
    FINAL = 3


class Statement(NamedTuple):
    start: int
    text: str
    rank: Rank
    # Set apart by braces, tags or quotes, so that all of the text is the answer.
    enclosed: bool = False


_FIELD = "label|prediction|decision|classification|category|class|intent|sentiment|verdict"
_FOREIGN = "antwort|réponse(?: finale)?|respuesta(?: final)?|resposta|risposta|ответ"
# Every form holds one of these, and finding them is several times faster than trying each form.
_CUE = re.compile(
    rf"\\boxed|\\fbox|<answer>|####|\na: |answer|{_FIELD}|correct [oc]|best [oc]|result:|output:"
    r"|antwort|réponse|respuesta|resposta|risposta|ответ|정답|답|결정|판정|분류|결론|答|正解"
)
_MARKER = re.compile(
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
_OWN = re.compile(
    r"(?:^|[\n.!?:;,(\[{>*_#\"'-]|\b(?:the|my|our|so|thus|therefore|hence|then|and|die|la|a(?= r)))"
    r"[\s*_]*(?:(?:most|final|correct|right|best|likely|appropriate|accurate|closest|exact|short|"
    r"numerical|actual|true|simplified|overall|predicted|corrected|revised|only|richtige)[ _]+)*$",
    re.I,
)
# A capital letter begins a label by itself, unless the words before make it another's.
_ANOTHERS = re.compile(
    r"\b(?:wrong|incorrect|alternative|alternate|example|sample|previous|original|possible|other|"
    r"tempting|initial|your|in|of|for|\w+'s)[ *_]+$",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:(?:if|why|whether|unless|suppose|assume|might think|may think|some say) (?:that )?the"
    r"|otherwise,? the) (?:\w+ )?$|(?:^|\n) *>[^\n]*$",
    re.I,
)
# "The answer is based on" states no answer.
_ABOUT = re.compile(
    r"(?:based|derived|obtained|found|calculated|(?:in)?correct|wrong|helpful|consistent|valid|"
    r"reasonable|supported|rounded|expressed|not)\b(?![.]?$| option)"
    r"|(?:helpful|(?:in)?correct)\W*$",
    re.I,
)
_HEADING = re.compile(r"let(?:'s| us| me)\b|to (?:find|solve|determine)\b|step 1|first,|.*:$", re.I)
# Models copy the angle brackets of "Answer: <result>", and sometimes the word in them.
_LEAD = re.compile(
    r"(?:```\w*\n|[\s*:：`]|_(?!_)|\\\[|\$\$|<(?:letter|result|label)> ?=?"
    r"|(?P<angle><)(?=\w[^<>\n]{0,80}>)){0,200}"
)
_LINE_END = re.compile(r"\n|</?(?:answer|eoa)>|\[/ANSWER\]|<\|")
# A model that does not stop makes up the next question, and answers that too.
_RUNS_ON = re.compile(r"\n[*# ]*(?:Q|Question|Problem|User|Human|질문|문제)(?: ?\d+)?\** ?[:：]")
_RETRACTS = re.compile(
    r"\b(?:(?:that|this)(?: is|'s| was) (?:wrong|incorrect|not right)|i made an? (?:mistake|error)"
    r"|(?:no|wait|oops),? (?:wait|no|actually)\b|scratch that|on second thought|correction:)"
    r"|정정",
    re.I,
)
_RECONSIDERS = re.compile(
    r"\b(?:wait|actually|oops|redo|re-?(?:check|calculat|comput|consider|evaluat)\w*|mistake|"
    r"corrected|revised)\b|(?:^|[\n.] *)no[,.]|다시|아니",
    re.I,
)
_CONCLUDES = re.compile(
    r"(?:^|[\n.!。] *)\W{0,4}(?:so|therefore|thus|hence|finally|in (?:conclusion|summary)|"
    r"따라서|그러므로|因此|所以|故)(?![a-z])(?:(?!\b(?:if|would)\b)[^.\n]){0,160}[\s\\\[$]*"
    r"(?:boxed\{)?\Z",
    re.I,
)
_ANSWER_KEYS = (
    "final_answer answer 정답 답 答案 final_decision decision 결정 label prediction "
    "predicted_label choice option intent category class classification sentiment verdict result "
    "output value"
)
_ASIDE_KEY = re.compile(
    r"reason|expla|rational|justif|thought|think|analys|step|evidence|confiden|probab|score|note|"
    r"comment|source|error|refus|question|^id$|이유|사유|근거|설명|확신"
)


def find_statements(text: str, field: str | None = None) -> list[Statement] | None:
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
    return found or None


def settle(
    text: str,
    statements: Sequence[Statement],
    read: Callable[[Statement], T | None],
    same: Callable[[T, T], bool] = operator.eq,
) -> T | None:
    """The value that stands: the one all agree on, or a clear last word."""
    value: T | None = None
    last: Statement | None = None
    for statement in statements:
        said = read(statement)
        if said is None and statement.rank < Rank.LABELLED:
            continue
        if last is None or _overrules(text, last, statement):
            value = said
        elif value is not None and said is not None and same(value, said):
            statement = statement._replace(rank=max(statement.rank, last.rank))
        elif statement.rank < last.rank and value is not None:
            continue
        elif value is None and read(last) is None:
            value = said
        else:
            value = None
        last = statement
    if last and not last.enclosed and _RETRACTS.search(text[last.start :][: spans.LONGEST]):
        return None
    if (
        last
        and last.enclosed
        and _RETRACTS.match(text[last.start + len(last.text) :].lstrip("}$. \n"))
    ):
        return None
    return value


def _overrules(text: str, earlier: Statement, later: Statement) -> bool:
    if later.rank > earlier.rank:
        return True
    between = text[earlier.start : later.start]
    if _RETRACTS.search(between) or _RECONSIDERS.search(between):
        return True
    return later.rank == earlier.rank and bool(_CONCLUDES.search(between[-200:]))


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


def _of_member(member: Member) -> Statement:
    text = "" if member.text == "null" and not member.is_string else member.text
    return Statement(member.start, text, Rank.LABELLED, enclosed=True)


def _markers(text: str) -> list[re.Match[str]]:
    lower = text.lower()
    if len(lower) != len(text):
        return list(_MARKER.finditer(text))
    tried = (_MARKER.match(text, cue.start()) for cue in _CUE.finditer(lower))
    return [marker for marker in tried if marker]


def _marked(text: str) -> Iterator[Statement]:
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
        yield Statement(start, line.rstrip(), _rank(marker, before, line), enclosed)


def _is_own(marker: re.Match[str], before: str) -> bool:
    word = marker["word"]
    if not word:
        return not before.endswith(("#", "오"))
    if _SUPPOSED.search(before):
        return False
    if word[0].isupper() and not marker["verb"]:
        return not _ANOTHERS.search(before)
    return bool(_OWN.search(before[-45:]))


def _rank(marker: re.Match[str], before: str, line: str) -> Rank:
    if _HEADING.match(line):
        return Rank.HEADING
    if re.search(
        r"(?:final|최종|最终)[\s_]*(?:answer[^.\n]{0,20}\s*\W{0,4})?$", before[-40:], re.I
    ):
        return Rank.FINAL
    word = (marker["word"] or "answer").lower()
    # "Result:" and "Category:" also head the steps of a working, which "Answer:" then ends.
    if marker["verb"] or marker["particle"] or word in ("result", "output", "category", "class"):
        return Rank.PROSE
    return Rank.LABELLED


def _braced(rest: str) -> str:
    depth = 1
    for index, character in enumerate(rest):
        depth += (character == "{") - (character == "}")
        if depth == 0:
            return rest[:index]
    return ""
