"""The grade that a judge gives one answer: pass or fail, or a number on a scale."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from voirdire.reading.criteria import Place
from voirdire.reading.cues import AFFIRMS, AMENDS, AMENDS_CUES
from voirdire.reading.patterns import regex
from voirdire.reading.settling import Rank, Statement
from voirdire.reading.statements import (
    DRESS,
    ENDS,
    FULL_MARKS,
    IS,
    NUMBER,
    OUT_OF,
    ValueFinder,
    form,
    matches,
    number,
)

_SPELLINGS = (
    ("fail", "pass"),
    ("failed", "passed"),
    ("no", "yes"),
    ("incorrect", "correct"),
    ("false", "true"),
    ("불합격", "합격"),
    ("실패", "통과"),
    ("오답", "정답"),
    ("아니요", "예"),
    ("아니오", "네"),
    ("不通过", "通过"),
    ("nein", "ja"),
)
_STEPS = {word: step for words in _SPELLINGS for step, word in enumerate(words)}
_STEPS |= dict.fromkeys(
    ("not correct", "not passed", "does not pass", "not pass", "미통과", "불통과"), 0
)
_NUMBER = regex(NUMBER)
_MARK = rf"(?P<mark>(?<![^\W_])(?:{'|'.join(_STEPS)})(?![a-z-])|{NUMBER})"
_VALUE = rf"{FULL_MARKS}{_MARK}{OUT_OF}(?: (?:points?|stars?)|分)?"
_ALONE = rf"[^\w\n]{{0,4}}?{_VALUE}{AFFIRMS}?[^\w\n?]*+$"
_NAMES = "grade|score|rating|verdict|점수|평점|총점|등급|판정|bewertung|评分"
_NAME = f"(?:{_NAMES})"
_WHOLES = "overall|total|평가|결과|종합"
_NOT_ITS_OWN = r"(?<!confidence )(?<!max )(?<!maximum )(?<!passing )(?<!possible )"
_SCALE = r"(?: \((?:\d+ ?(?:-|to) ?|out of )(?P<scale>\d+)\))?"
_FLAG = r"(?:pass/fail|pass|passed|correct|합격 여부)"
_FLAG_CUES = "pass|correct:|correct?|correct*|correct\"|correct'|합격"
_GRADED = r"(?:it|this|(?:this|the) (?:assistant's )?(?:answer|response|candidate))"


@dataclass(frozen=True)
class Scale:
    """Numbers from `low` to `high`. From 0 to 1 they are fail and pass, unless `continuous`."""

    low: int = 0
    high: int = 1
    # Stored only when set, so that older runs and fits still match.
    continuous: Annotated[bool, Field(exclude_if=lambda value: not value)] = False

    @property
    def binary(self) -> bool:
        return (self.low, self.high) == (0, 1) and not self.continuous

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the whole steps."""
        return ("fail", "pass") if self.binary else tuple(map(str, range(self.low, self.high + 1)))

    def step(self, mark: str) -> float | None:
        """How far a grade lies above the lowest."""
        mark = mark.strip().lower()
        if not _NUMBER.fullmatch(mark):
            return _STEPS.get(mark) if self.binary else None
        grade = number(mark)
        fits = grade in (0, 1) if self.binary else self.low <= grade <= self.high
        return round(grade - self.low, 12) if fits else None

    def name(self, step: float) -> str:
        return self.labels[int(step)] if step % 1 == 0 else str(round(self.low + step, 12))

    def step_among(self, labels: Iterable[float]) -> float:
        """A score from 0 to 1 has no steps, unless its labels are only 0 and 1."""
        return 0.2 if self.continuous and any(label % 1 for label in labels) else 1

    def spelled_like(self, mark: str) -> tuple[str, ...]:
        """The labels in the words that the judge chose, such as no and yes."""
        pairs = (*_SPELLINGS, ("0", "1"))
        return next((p for p in pairs if self.binary and mark.lower() in p), self.labels)


class Graded(NamedTuple):
    step: float
    at: int
    mark: str


class _Grades(ValueFinder[float]):
    asked = (
        form(rf"\[\[ ?{_VALUE} ?\]\](?: ?(?:/|out of) ?(?P<scale>\d+))?", Rank.ASKED),
        form(
            rf"(?:\[RESULT\]|<(?:final_)?(?:{_NAME}|result)>)\s*+{_VALUE}{ENDS}",
            Rank.ASKED,
            cues="[result|<",
        ),
    )
    forms = (
        # Score: 4
        form(
            rf"(?<![a-z]){_NOT_ITS_OWN}{_NAME}{_SCALE}{IS}{DRESS}{_VALUE}{ENDS}",
            Rank.NAMED,
            cues=_NAMES,
        ),
        # Overall: 4; Correct: no; a score of 4. Not the level of a rubric, as in "Score 4 - good".
        form(
            rf"\b(?:(?:{_WHOLES}){_SCALE}\W{{0,3}}[:：|]|{_FLAG}[\"'*]{{0,2}}[:?]|{_NAME}(?: of)? )"
            rf"{DRESS}{_VALUE}(?! ?[-–—:=] ?\w){ENDS}",
            Rank.NAMED,
            common=True,
            cues=f"{_FLAG_CUES}|{_WHOLES}|{_NAMES}",
        ),
        form(
            rf"\b(?:(?:result|{_FLAG})\**[:?]|{_NAME} ){DRESS}{_VALUE}{ENDS}",
            Rank.PASSING,
            common=True,
            cues=f"{_FLAG_CUES}|result:|result*|{_NAMES}",
        ),
        form(
            rf"\bI(?: would| will|'d)? (?:rate|give|grade|score) {_GRADED}(?: as| at)?(?: an?)? "
            rf"\**{_VALUE}{ENDS}",
            Rank.NAMED,
            cues=" rate | give | grade | score ",
        ),
        form(rf"{AMENDS}(?:an? )?\**{_VALUE}(?=[*.!]*+$)", Rank.NAMED, cues=AMENDS_CUES),
        # The answer is incorrect.
        form(
            rf"(?:^|(?<=[.!] ))(?:(?:so|therefore|thus|overall),? )?{_GRADED} (?:is |(?=does))"
            rf"\**(?=[a-z]){_VALUE}(?=\**(?:[.!]|$| because\b))",
            Rank.PASSING,
            cues="correct|not pass",
        ),
        # No errors found. Pass.
        form(rf"(?<=[a-z\d][.!] )\**(?=pass|fail){_VALUE}\W*+\Z", Rank.NAMED, cues="pass|fail"),
        # A grade alone on the first line or the last.
        form(rf"\A{_ALONE}", Rank.NAMED),
        form(rf"^(?=[^\S\n]*+\S[^\n]*+\s*+\Z){_ALONE}", Rank.NAMED, cues="\n"),
        form(
            rf"(?<!\S)(?=\d+점? ?만점|\S+{AFFIRMS}){_VALUE}{ENDS}",
            Rank.NAMED,
            common=True,
            cues="점|다|임|요",
        ),
        # What opens the reply, but not "No errors", "Correct: no" or the "1." of a list.
        form(rf"\A\W{{0,4}}?{_VALUE}\**(?:(?<!\d)[.,!]|(?<=/\d)\.| [-–—] )", Rank.PASSING),
        # Tone: 2
        form(
            rf"^[\W\d]{{0,5}}(?P<subject>(?!confidence)[^\W\d][\w ]{{0,30}}+)\**: ?\**(?=\d)"
            rf"(?P<unnamed>){_VALUE}{ENDS}",
            Rank.PASSING,
            cues=":",
        ),
    )
    fields = regex(
        rf"(?:(?:final|overall|total|최종|종합)_?)?(?:{_NAME}|(?:is_)?{_FLAG}|(?P<weak>result|결과))"
        r"|overall|합격(?:_여부)?"
    )
    bare = regex(rf"\s*{_VALUE}\s*", re.I)

    def __init__(self, scale: Scale) -> None:
        self._scale = scale

    def relevant(self, found: list[Statement[float]]) -> list[Statement[float]]:
        in_words = [one for one in found if one.mark.lower() in _STEPS]
        if not self._scale.binary:
            return [one for one in found if one.mark.lower() not in _STEPS]
        if any(one.standing.rank >= Rank.NAMED for one in in_words):
            return [one for one in found if one.value is not None]
        return found

    def value(self, match: re.Match[str]) -> float | None:
        parts = match.groupdict()
        tops = [parts.get("top"), parts.get("full"), parts.get("scale"), parts["percent"] and "100"]
        # "Errors: 2" is no grade, but "Tone: 2" shows that a score beside it is one of several.
        if parts["range"] or (parts.get("unnamed") is not None and not any(tops)):
            return None
        fits = all(number(top) == self._scale.high for top in tops if top)
        return self._scale.step(match["mark"]) if fits else None


def find_grade(
    text: str, scale: Scale, pattern: re.Pattern[str] | None = None, place: Place = None
) -> Graded | None:
    """A grade that is off the scale is no grade, and hands over to no other."""
    if not pattern:
        one = _Grades(scale).read(text, place)
        return Graded(one.value, one.at, one.mark) if one and one.value is not None else None
    for last, start in matches(text, pattern, place):
        step = scale.step(last[1] or "")
        fits = last.groupdict().get("top") in (None, str(scale.high))
        return Graded(step, start + last.start(1), last[1]) if step is not None and fits else None
    return None
