"""Which slot a judge picks: the first, the second, or neither."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from voirdire.errors import InputError
from voirdire.reading.criteria import Place
from voirdire.reading.cues import AFFIRMS, AMENDS, AMENDS_CUES
from voirdire.reading.logprobs import label_probabilities, token_at
from voirdire.reading.objects import Member
from voirdire.reading.patterns import regex
from voirdire.reading.settling import Rank, Standing, Statement
from voirdire.reading.statements import (
    DRESS,
    ENDS,
    IS,
    ValueFinder,
    form,
    matches,
)
from voirdire.types import Token

Slot = Literal["first", "second", "tie"]
SLOTS: tuple[Slot, ...] = ("first", "second", "tie")
# The tokens at which a verdict's alternatives are worth storing.
MARKS = ("A", "B", "C", "1", "2", "tie")

_MARKS: dict[Slot, tuple[str, ...]] = {
    "first": ("a", "1", "first", "a>b", "a>>b", "b<a"),
    "second": ("b", "2", "second", "b>a", "b>>a", "a<b"),
    "tie": ("c", "tie", "draw", "equal", "same", "a=b", "무승부", "동점"),
}
_SLOT_OF = {mark: slot for slot, marks in _MARKS.items() for mark in marks}
_NOUN = r"(?:answer|assistant|response|output|model|candidate|답변|응답|모델)"
_NAME = (
    rf"(?:verdict|winner|(?:better|best(?! answer is)|preferred)[ _]{_NOUN}|판정|승자|더 나은 답변)"
)
_CUES = "verdict|winner|better|best|preferred|판정|승자|더 나은"
_WEAKS = "decision|choice|preference|better|best|preferred|결론|선택"
_WEAK = f"(?:{_WEAKS})"
_TIE = r"tie|draw|무승부|동점"
_PICK = (
    rf"(?:{_NOUN}[ _]?|a (?=tie|draw))?[(\[]?"
    rf"(?P<mark>[AB] ?(?:>>?|=|<) ?[AB]|[ABC12]|first|second|equal|same|{_TIE})[)\]]?"
)
_LETTER = rf"(?:{_NOUN}[ _]?)?[(\[]?(?P<mark>[AB]|{_TIE})[)\]]?"
# Not "A, B or C".
_ALONE = rf"(?!, (?:or |{_NOUN} )?(?-i:[ABC])\b)(?: is better| wins)?{ENDS}"
# Nothing may qualify it: not "is better at rhyming".
_BETTER = (
    rf"\)?\** is (?:the )?better(?: {_NOUN})?(?: than {_NOUN} \(?[ab]\)?)?(?: overall)?"
    r"(?=\**(?:[.!]|$|,? (?:because|as|since)\b))"
)
_SCORE = r"(?:\[\[)?(?P<{}>\d{{1,3}}(?:\.\d+)?)(?:/10{{1,2}})?(?:\]\])?"
_FIRST, _SECOND = _SCORE.format("mark"), _SCORE.format("other")
# "Answer A: 42" may be that answer's result, so a score needs its name, or an assistant's.
_OF = rf"(?:(?:score|rating)(?: of| for)?(?: the)?[ _](?:{_NOUN}[ _])?|assistant )"
_SCORED = regex(rf"{_OF}([ab12])")


class Stated(NamedTuple):
    slot: Slot
    # Where the letter or digit that states it stands; None if no single one does.
    at: int | None = None


class _Verdicts(ValueFinder[Slot]):
    asked = (
        form(
            rf"\[\[ ?(?:{_NOUN} )?(?P<mark>[ABC]|{_TIE}|[AB] ?(?:>>?|=) ?[AB]|[\d.]+(?=,))"
            r"(?:(?<=\d), ?(?P<other>[\d.]+))? ?\]\]",
            Rank.ASKED,
        ),
        form(rf"(?-i:Therefore), Output \((?P<mark>[ab]){_BETTER}", Rank.ASKED),
    )
    forms = (
        form(
            rf"(?:\[RESULT\]|<(?:verdict|winner)>)\s*+{_PICK}{_ALONE}", Rank.ASKED, cues="[result|<"
        ),
        form(rf"(?<![a-z]){_NAME}{IS}{DRESS}{_PICK}{_ALONE}", Rank.NAMED, cues=_CUES),
        form(
            rf"\b(?:{_WEAK}|overall){IS}{DRESS}{_PICK}{_ALONE}",
            Rank.NAMED,
            common=True,
            cues=f"{_WEAKS}|overall",
        ),
        form(rf"\b{_NOUN} \(?(?P<mark>[ab]){_BETTER}", Rank.NAMED, common=True, cues=" better"),
        form(
            r"(?:(?:답변 ?)?[AB]보다 )?(?:(?:답변|응답) ?)?\b(?P<mark>[AB])(?: 답변)?[이가] "
            r"(?:(?:답변 ?)?[AB]보다 )?더 (?:낫|좋|우수(?:합|하))(?:습니다|니다|다)(?=[.!]|$)",
            Rank.NAMED,
            common=True,
            cues=" 더 ",
        ),
        form(
            rf"\bthe (?P<mark>first|second) (?:{_NOUN}|one){_BETTER}",
            Rank.NAMED,
            common=True,
            cues=" better",
        ),
        form(
            rf"\bI (?:prefer|choose|pick) {_LETTER}{_ALONE}",
            Rank.NAMED,
            common=True,
            cues="i prefer|i choose|i pick",
        ),
        form(
            rf"\bboth(?: {_NOUN}s)? are (?P<mark>equal)(?:ly good)?(?=\W*+\Z)",
            Rank.NAMED,
            common=True,
            cues="are equal",
        ),
        form(
            r"(?:\bAntwort |回答 ?)(?P<mark>[AB])(?: ist besser| ?更好)(?=[.!。]|$)",
            Rank.NAMED,
            common=True,
            cues="besser|更好",
        ),
        form(rf"\b(?P<mark>무승부|동점){AFFIRMS}{ENDS}", Rank.NAMED, common=True, cues=_TIE),
        form(rf"{AMENDS}{_LETTER}(?=\W*+\Z)", Rank.NAMED, cues=AMENDS_CUES),
        form(
            rf"^(?=[^\n]*+\Z)[\W_]{{0,4}}(?:(?:final )?answer\W{{1,4}})?{_LETTER}{AFFIRMS}?"
            r"[\W_]{0,4}\Z",
            Rank.NAMED,
        ),
        form(r"\A\W{0,4}(?:Output \()?(?P<mark>[ab])\)?[*.]*\n", Rank.NAMED),
        form(rf"(?:\A|^(?=[^\n]*+\Z))(?:scores?: ?)?{_FIRST}(?:, | +){_SECOND}[ \t]*$", Rank.NAMED),
        form(
            rf"\b{_OF}[a1]\W{{0,2}}[:=][\s*]*+{_FIRST}[\s*,]\W*+{_OF}[b2]\W{{0,2}}[:=][\s*]*+"
            rf"{_SECOND}(?=[ *.}}]*+$|,\s*+\")",
            Rank.PASSING,
            cues="score|rating|assistant",
        ),
    )
    fields = regex(rf"(?:(?:final|overall|최종)_?)?(?:{_NAME}|(?P<weak>{_WEAK}))|overall")
    bare = regex(rf"\s*\[*{_PICK}\]*\s*", re.I)

    def value(self, match: re.Match[str]) -> Slot | None:
        if other := match.groupdict().get("other"):
            return _higher(match["mark"], other)
        return slot_named(match["mark"])

    def of_object(self, members: list[Member], standing: Standing) -> list[Statement[Slot]]:
        if found := super().of_object(members, standing):
            return found
        scores = {slot_named(m[1]): one for one in members if (m := _SCORED.fullmatch(one.name))}
        if len(scores) < 2:
            return []
        slot = _higher(scores["first"].text, scores["second"].text)
        return [Statement(slot, "", members[0].start, standing)]

    def _statement(self, match: re.Match[str], standing: Standing) -> Statement[Slot]:
        """No single token states a verdict that two scores give."""
        one = super()._statement(match, standing)
        return one._replace(mark="") if match.groupdict().get("other") else one


_VERDICTS = _Verdicts()


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"`--verdict-pattern` is no regular expression: {error}.") from None
    if not compiled.groups:
        raise InputError(
            "`--verdict-pattern` needs a group that captures A, B or C, as in `Winner: (\\w+)`; "
            "groups named a, b and tie; or two scores, in groups named score_a and score_b."
        )
    return compiled


def find_verdict(
    text: str, pattern: re.Pattern[str] | None = None, place: Place = None
) -> Stated | None:
    if pattern:
        return _by_pattern(text, pattern, place)
    one = _VERDICTS.read(text, place)
    return _stated(one.value, one.mark, one.at) if one else None


def read_verdict(
    text: str, pattern: re.Pattern[str] | None = None, place: Place = None
) -> Slot | None:
    stated = find_verdict(text, pattern, place)
    return stated.slot if stated else None


def slot_named(mark: str) -> Slot | None:
    return _SLOT_OF.get(re.sub(r"[\[\]()*\s]", "", mark).lower())


def slot_probabilities(tokens: Sequence[Token], text: str, stated: Stated) -> list[float] | None:
    """For the first slot, the second and a tie, from the logprobs at the verdict's own token."""
    if stated.at is None or (token := token_at(tokens, text, stated.at)) is None:
        return None
    marks = ("1", "2", "tie") if text[stated.at].isdigit() else ("A", "B", "C", "tie")
    reading = label_probabilities(token, marks)
    return [*reading[0][:2], sum(reading[0][2:])] if reading else None


def _stated(slot: Slot | None, mark: str, at: int) -> Stated | None:
    single = len(mark) == 1 or mark.lower() == "tie"
    return Stated(slot, at if single else None) if slot else None


def _higher(first: str, second: str) -> Slot | None:
    try:
        a, b = float(first), float(second)
    except (TypeError, ValueError):
        return None
    return "tie" if a == b else "first" if a > b else "second"


def _by_pattern(text: str, pattern: re.Pattern[str], place: Place) -> Stated | None:
    for match, start in matches(text, pattern, place):
        named = {name: text for name, text in match.groupdict().items() if text is not None}
        if {"score_a", "score_b"} <= pattern.groupindex.keys():
            return _stated(_higher(match["score_a"], match["score_b"]), "", 0)
        if slot := next(filter(None, map(slot_named, named)), None):
            return Stated(slot)
        # Two captured numbers are scores, even if one of them is a 1 or a 2.
        if pattern.groups == 2 and (slot := _higher(match[1], match[2])):
            return Stated(slot)
        for group in range(1, pattern.groups + 1):
            mark = (match[group] or "").strip()
            if stated := _stated(slot_named(mark), mark, start + match.start(group)):
                return stated
    return None
