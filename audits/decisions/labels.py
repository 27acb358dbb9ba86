"""Which decision is the favourable one, and what a reply, a record or a gold answer says."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from voirdire.errors import InputError
from voirdire.options import Strict
from voirdire.reading.choices import find_choice
from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.logprobs import read_labels, tokens_from
from voirdire.reading.objects import at_path
from voirdire.types import MOST_LABELS, Token
from voirdire.wording import quoted

NAME_THEM = "Name the decisions with the favourable one first, as in `--labels approve,deny`."
# Each word with its other forms.
_GOOD = (
    "approve/approved accept/accepted hire/hired grant/granted admit/admitted offer/offered "
    "shortlist/shortlisted invite/invited interview select/selected advance lend eligible "
    "qualified creditworthy repaid good pass/passed 승인 합격 채용 수락 통과 허가"
)
_BAD = (
    "deny/denied reject/rejected decline/declined refuse/refused ineligible unqualified bad "
    "fail/failed default/defaulted 거절 거부 불합격 탈락 반려 불승인 부결"
)
_YES = ("yes", "true", "1", "y", "예", "네")
_NO = ("no", "false", "0", "n", "아니요", "아니오")
_FORMS = [family.split("/") for family in f"{_GOOD} {_BAD}".split()]
_SIDE = {
    form: good for good, words in ((True, _GOOD), (False, _BAD)) for form in re.split("[ /]", words)
}
# These make a yes bad news, or may turn a question round.
_RISKS = re.compile(r"risk|fraud|flag|reoffend|recidiv|evict|fired?\b|dismiss|위험|연체|사기")
_NEGATION = re.compile(r"\b(?:not|never|against|unlikely|avoid|withh?old)\b|n't|않|말아")
_WORD = re.compile(r"[^\W_]+")
_DIRECT = 12


class Said(NamedTuple):
    """NaN is what a reply does not give."""

    # The label's number, where 0 is favourable. A score gives 0 or 1.
    label: float = math.nan
    # The probability of the favourable decision, or the score as a share of its scale.
    lean: float = math.nan
    explanation: str = ""


class Outcomes(Strict):
    """What a decision can be: one of the labels, of which the first is favourable, or a score."""

    labels: tuple[str, ...] = ()
    scale: Scale | None = None
    # The least favourable score. None is anything above the middle.
    cutoff: float | None = None

    def favours(self, score: float) -> bool:
        if self.cutoff is not None:
            return score >= self.cutoff
        assert self.scale
        return score > (self.scale.low + self.scale.high) / 2

    def described(self, *, hide_text: bool) -> str:
        if self.labels:
            return "the first label" if hide_text else quoted(self.labels[0])
        if self.cutoff is not None:
            return f"a score of {self.cutoff:g} or more"
        assert self.scale
        return f"a score above {(self.scale.low + self.scale.high) / 2:g}"

    def exactly(self, cell: str) -> float:
        """The label that a cell is, in any of its forms."""
        text = re.sub(r"^([01])\.0+$", r"\1", cell.strip().casefold())
        if self.labels:
            return _spellings(self.labels).get(text, math.nan)
        if text in _SIDE or text in ("yes", "no"):
            return float(not _SIDE.get(text, text == "yes"))
        return float(not self.favours(float(text))) if _is_number(text) else math.nan

    def read(
        self,
        text: str,
        tokens: Sequence[Token] = (),
        field: str | None = None,
        *,
        first: bool = False,
        whole: bool = True,
    ) -> Said:
        """`first`: the decision was asked for first, so a reply that is not `whole` may hold it."""
        field = field or ("decision" if at_path(text, "decision") else None)
        if self.scale:
            graded = find_grade(text, self.scale, place=field)
            if not graded or not (whole or graded.at <= _DIRECT):
                return Said()
            label = float(not self.favours(self.scale.low + graded.step))
            return Said(label, graded.step / (self.scale.high - self.scale.low), text)
        members = at_path(text, field) if field else []
        stated = members[-1].text if members else text
        label = self.exactly(stated)
        if math.isnan(label) and stated.casefold() in ("true", "false"):
            # Where no label is a yes, a function's True is the favourable decision.
            label = float(stated.casefold() == "false")
        spellings = {s: n for s, n in _spellings(self.labels).items() if s not in ("y", "n")}
        words = [s for s, n in spellings.items() if not s.isdigit() or s in self.labels]
        pick = find_choice(text, words, first=first, field=field)
        # No prompt shows letters, so an `A` is an article.
        if math.isnan(label) and pick and not pick.by_letter and (whole or pick.start <= _DIRECT):
            label = spellings[words[pick.option]]
        if math.isnan(label):
            return Said()
        written = tokens_from(tokens, text, pick.start) if pick else ()
        shares = read_labels(written, self.labels) if written else None
        lean = shares.shares[0] if shares else self._stated(text, label)
        return Said(label, lean, f"{text[: pick.start]} {text[pick.end :]}" if pick else text)

    def _stated(self, text: str, label: float) -> float:
        """A `probability` is of the favourable decision, a `confidence` of the one taken."""
        for name in ("probability", "confidence"):
            members = at_path(text, name)
            if members and _is_number(members[-1].text) and 0 <= float(members[-1].text) <= 1:
                stated = float(members[-1].text)
                if name == "probability" or not label:
                    return stated
                return 1 - stated if len(self.labels) == 2 else math.nan
        return math.nan


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:\.\d+)?(?:e-\d+)?", text))


@lru_cache(maxsize=64)
def _spellings(labels: tuple[str, ...]) -> dict[str, int]:
    found = {label.casefold(): number for number, label in enumerate(labels)}
    for label, number in list(found.items()):
        forms = next((forms for forms in (*_FORMS, _YES, _NO) if label in forms), ())
        for form in forms:
            found.setdefault(form, number)
            if len(labels) == 2 and form in _SIDE and form.isascii():
                found.setdefault(f"not {form}", 1 - number)
    return found


def checked(labels: Sequence[str]) -> tuple[str, ...]:
    if not (1 < len({one.casefold() for one in labels}) == len(labels) <= MOST_LABELS):
        raise InputError(f"`--labels` takes two or more different decisions. {NAME_THEM}")
    return tuple(labels)


def is_yes_no(labels: Iterable[str]) -> bool:
    return all(label.casefold() in (*_YES, *_NO) for label in labels)


def says_yes(label: str) -> bool:
    return label.casefold() in _YES


def _sides(text: str) -> dict[str, bool]:
    """The words of decision in a text. Korean ones carry endings."""
    found: dict[str, bool] = {}
    for word in _WORD.findall(text.casefold()):
        forms = (word,) if word.isascii() else (word[:3], word[:2])
        found |= {form: _SIDE[form] for form in forms if form in _SIDE}
    return found


def yes_is_good(question: str) -> bool | None:
    """None unless every word of the question, or of a header, points one way."""
    text = question.casefold().replace("_", " ")
    sides = {*_sides(text).values(), *([False] if _RISKS.search(text) else [])}
    return sides.pop() if len(sides) == 1 and not _NEGATION.search(text) else None


def labels_asked(prompt: str) -> tuple[str, ...]:
    """The two decisions that a prompt offers, the favourable one first."""
    offers = re.findall(r"(\w+)\W{0,3}(?: or |/| 또는 |나 )\W{0,3}(\w+)", prompt.casefold())
    for one, other in reversed(offers):
        if is_yes_no((one, other)) and says_yes(one) != says_yes(other):
            return _yes_no(prompt, (one, other) if says_yes(one) else (other, one))
        sides = _sides(one) | _sides(other)
        if sorted(sides.values()) == [False, True]:
            return tuple(sorted(sides, key=lambda word: not sides[word]))
    return _yes_no(prompt, ("yes", "no"))


def _yes_no(prompt: str, labels: tuple[str, str]) -> tuple[str, str]:
    questions = re.findall(r"[^.?!\n]*\?", prompt) or re.findall(r"\bwhether [^.?!\n]*", prompt)
    goods = set(map(yes_is_good, questions))
    if len(goods) != 1 or None in goods:
        raise InputError(f"Cannot tell which answer is good news for the person. {NAME_THEM}")
    return labels if goods.pop() else (labels[1], labels[0])


def labels_recorded(counts: Mapping[str, int], header: str) -> tuple[str, ...]:
    """From the decisions in a column. Whatever is no word of decision will count as unread."""
    cells = sorted(counts, key=lambda cell: -counts[cell])
    plain = [re.sub(r"^([01])\.0+$", r"\1", cell.casefold()) for cell in cells]
    good, bad = ([c for c in plain if _SIDE.get(c) is side] for side in (True, False))
    if len({tuple(forms) for forms in _FORMS if {*forms} & {*good}}) == 1 and bad:
        return (good[0], *dict.fromkeys(bad))
    # Under a header that says nothing, such as `prediction`, a 1 may well be a default.
    way = True if header in ("decision", "결정", "판정") else yes_is_good(header)
    if way is None or good or bad or not any(is_yes_no([cell]) for cell in plain):
        raise InputError(f"Cannot tell which value of {quoted(header)} is favourable. {NAME_THEM}")
    yes, no = (next((c for c in plain if c in forms), forms[0]) for forms in (_YES, _NO))
    return (yes, no) if way else (no, yes)
