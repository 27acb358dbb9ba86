"""The grade that a judge gives one answer: pass or fail, or a point on a scale."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from voirdire.judge.parsing.nesting import outermost
from voirdire.judge.parsing.spans import blank

_PASS, _FAIL = "pass|passed|yes|correct|true", "fail|failed|no|incorrect|false"
_MARK = rf"(?P<mark>{_PASS}|{_FAIL}|\d{{1,3}}(?:\.0+)?)(?![\w-]|[.,]\d)"
_TAG = rf"\[\[ ?{_MARK} ?\]\]"
_PLAIN_TAG = r"\[\[ ?\w{1,9} ?\]\]"
# Tags that repeat the instructions.
_ASIDE = re.compile(rf"{_PLAIN_TAG}(?:(?:,? or |, |/| to ){_PLAIN_TAG})+|{_PLAIN_TAG}(?= if )")
_NAME = "(?:grade|score|rating|verdict|result)"
_ASKED = "(?:pass|passed|correct)"
_FIELD = re.compile(rf"(?<!\\)\"(?:(?:final|overall|total)_)?{_NAME}\"\s?:\s*\"?{_MARK}", re.I)
_FLAG = re.compile(rf"(?<!\\)\"(?:is_)?{_ASKED}\"\s?:\s*\"?{_MARK}", re.I)
_VALUE = rf"{_MARK}(?: ?(?:/|out of) ?(?P<top>\d+))?(?:\W*$|\**(?: [-–—(]|[.,] ))"
# The surest sign first.
_FORMS = [
    re.compile(form, re.I | re.M)
    for form in (
        _TAG,
        rf"(?:\[RESULT\]|<{_NAME}>) ?{_MARK}",
        rf"\b(?:final|overall|total) {_NAME}\W{{1,5}}{_VALUE}",
        rf"(?:^\W{{0,4}}|[.!] )(?:{_NAME}\W{{1,5}}|{_ASKED}\**[:?]\W{{1,4}}){_VALUE}",
        rf"^\W{{0,4}}{_MARK}(?: ?/ ?(?P<top>\d+))?\W*\Z",
        # What opens the reply, but not "No errors", "Correct: no" or the "1." of a list.
        rf"\A\W{{0,4}}{_MARK}\**(?:$|(?<!\d)(?:[.,!]| [-–—]))",
    )
]


@dataclass(frozen=True)
class Scale:
    """Whole numbers from `low` to `high`. From 0 to 1 they are called fail and pass."""

    low: int = 0
    high: int = 1

    @property
    def binary(self) -> bool:
        return (self.low, self.high) == (0, 1)

    @property
    def labels(self) -> tuple[str, ...]:
        return ("fail", "pass") if self.binary else tuple(map(str, range(self.low, self.high + 1)))

    def step(self, mark: str) -> int | None:
        """The place of a grade on the scale, from 0."""
        mark = re.sub(r"\.0+$", "", mark.strip().lower())
        if mark.isascii() and mark.isdecimal() and len(mark) < 4:
            return int(mark) - self.low if self.low <= int(mark) <= self.high else None
        steps = (n for n, words in enumerate((_FAIL, _PASS)) if mark in words.split("|"))
        return next(steps, None) if self.binary else None

    def spelled_like(self, mark: str) -> tuple[str, ...]:
        """The labels in the words that the judge chose, such as no and yes."""
        pairs = (*zip(_FAIL.split("|"), _PASS.split("|"), strict=True), ("0", "1"))
        return next((p for p in pairs if self.binary and mark.lower() in p), self.labels)


class Graded(NamedTuple):
    step: int
    at: int
    mark: str


def find_grade(text: str, scale: Scale, pattern: re.Pattern[str] | None = None) -> Graded | None:
    """The last grade stated. One that is off the scale is no grade, and hands over to no other."""
    plain = _ASIDE.sub(blank, text)
    # In a JSON reply, neither a tag in the reasons nor the score of one criterion is the grade.
    fields = [(form, outermost(text)) for form in (_FIELD, _FLAG) if "{" in text]
    prose = [(form, plain) for form in _FORMS]
    tried = fields + prose if text.startswith(("{", "```")) else prose + fields
    for form, part in [(pattern, text)] if pattern else tried:
        if found := list(form.finditer(part)):
            last = found[-1]
            step, top = scale.step(last[1] or ""), last.groupdict().get("top")
            fits = step is not None and top in (None, str(scale.high))
            return Graded(step or 0, last.start(1), last[1]) if fits else None
    return None
