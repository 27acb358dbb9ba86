"""Answers that are numbers with their units, or expressions."""

import re
from collections.abc import Iterable
from functools import lru_cache

from voirdire.reading import numbers, spans
from voirdire.reading.expressions import as_latex, equivalent, is_expression
from voirdire.reading.kinds import GIVES_UP, Kind
from voirdire.reading.markers import Excerpt
from voirdire.reading.numbers import Quantity
from voirdire.reading.phrases import RIGHT, UNLIKELY, WRONG, Match

# What follows these explains the answer, and is no part of it.
_EXPLAINS = re.compile(
    r"(?<=[\w%]) \((?=.*\))|,? (?:because|since|where|with|given|which)\b"
    r"|(?<=\w) [-–—] (?=[A-Za-z]{3})"
)
_ALGEBRA = re.compile(r"(?<![A-Za-z])\d*[a-z] ?[-+*/^]|[-+*/^] ?\d*[a-z](?![A-Za-z])|\d[a-z]\b|\\")
_ABOUT = re.compile(r"(?:[\s*~≈$]|about|around|approximately|roughly|exactly|약)*", re.I)
_NOUNS = re.compile(
    r"(?: (?!(?:in|each|per|total|of|a|to|and|left|more)\b)[a-z]+){1,2}|[가-힣]{1,2}?(?=입|이|\W|$)"
)
_COUNTED = re.compile(r"(.*\d) ?([a-z]{3,}s|[개명마권장번회살세점대])")
_WHEN = re.compile(r"\b(?:what|which) year\b|^when\b", re.I)
_YEAR = (re.compile(r"\b[Ii]n (?:1[5-9]|20)\d\d\b"), re.compile(r"\b\d{4}\b"))
_REMARK = re.compile(r"(?<=\w) \([^()]*\)")
_PRONOUN = re.compile(
    r"\b(?:(?:no|this|that|the|by|which) one|one (?:of|can|could|might|must))\b", re.I
)


class Number(Kind):
    """A number with its unit, or an expression, which may equal one."""

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        if excerpt.text.isascii() and excerpt.text.isdecimal():
            return str(numbers.exactly(excerpt.text) or excerpt.text)
        whole = excerpt.text if excerpt.enclosed else spans.first_sentence(excerpt.text)
        whole = numbers.with_decimal_point(whole[: spans.LONGEST], reply)
        # "It is 5!" is glad, and `\boxed{5!}` a factorial.
        whole = whole if excerpt.enclosed else whole.rstrip("!。")
        if exact := numbers.exactly(whole):
            return str(exact)
        text = _EXPLAINS.split(numbers.plain(whole), maxsplit=1)[0]
        left, *right = re.split("[=≈]", text)
        if re.fullmatch(r"\[[^\[\]]*\]", text) and not excerpt.enclosed and ", " not in text:
            # The brackets of "Answer: [number]" were copied.
            return self.read_alone(text[1:-1])
        if right and is_expression(left) and _ALGEBRA.search(left) and not left.startswith("\\"):
            return as_latex(whole)
        text = right[-1].strip() if right else text
        if text.startswith(("<", ">")):
            return None
        if (number := self._opening(text)) is not None:
            return number
        if is_expression(text) or re.fullmatch(r"[\[({].*[\])}]", text):
            return as_latex(text if right else whole)
        return self._only_new(text)

    def unmarked(self, text: str) -> str | None:
        closing = spans.closing(text)
        if GIVES_UP.search(closing.text):
            return None
        parts = [span.text for span in spans.bold(closing)]
        if "=" in closing.text or (closing.text == text and is_expression(text)):
            parts.append(closing.text)
        stated = (self.stated(Excerpt(0, part), text) for part in parts)
        if found := next(filter(None, stated), None):
            return found
        opening = spans.first_sentence(text)
        # One who answers first and remarks afterwards has no working to end with.
        if opening != text and "=" not in text and not re.search(r"\d", text[len(opening) :]):
            closing = spans.Span(0, opening)
        if GIVES_UP.search(closing.text):
            return None
        return self._only_new(numbers.plain(numbers.with_decimal_point(closing.text, text)))

    def same(self, first: str, second: str) -> bool:
        return bool(self._equal(first, second))

    def classes(self, answers: Iterable[str]) -> dict[str, int]:
        distinct = dict.fromkeys(answers)
        if all((quantity := as_quantity(one)) and not quantity.unit for one in distinct):
            return {answer: number for number, answer in enumerate(distinct)}
        return super().classes(distinct)

    def match(self, answer: str) -> Match:
        verdicts = [self._equal(_as_gold(gold), answer) for gold in self.accepted]
        return RIGHT if any(verdicts) else UNLIKELY if None in verdicts else WRONG

    def _equal(self, first: str, second: str) -> bool | None:
        if first == second:
            return True
        own, other = as_quantity(first), as_quantity(second)
        if own and other:
            return own.equals(other)
        if first.startswith("[") != second.startswith("["):
            return False
        return equivalent(own.number if own else first, other.number if other else second)

    def _opening(self, text: str) -> str | None:
        """The number that a statement begins with, unless it is a part of something else."""
        about = _ABOUT.match(text)
        for match, quantity, end in numbers.quantities(text):
            if about and match.start() <= about.end() and text[end : end + 1] != "!":
                return quantity and self._counting(quantity, text, end)
            break
        return None

    def _only_new(self, sentence: str) -> str | None:
        """The sentence's one number, or the one that it does not repeat from the question."""
        sentence = _REMARK.sub("", sentence)
        if not self._new(sentence):
            sentence = numbers.in_digits(_PRONOUN.sub("", sentence))
        found = self._new(sentence) or [(one, end) for _, one, end in numbers.quantities(sentence)]
        if len(found) > 1:
            # A year is the answer to "when", and else only sets the scene.
            asks = bool(_WHEN.search(self.question))
            years = {year.end() for year in _YEAR[asks].finditer(sentence)}
            found = [(one, end) for one, end in found if (end in years) == asks] or found
        if len({quantity and quantity.number for quantity, _ in found}) != 1:
            return None
        quantity, end = found[-1]
        return quantity and self._counting(quantity, sentence, end)

    def _new(self, sentence: str) -> list[tuple[Quantity | None, int]]:
        asked = _numbers_in(self.question)
        found = numbers.quantities(sentence)
        return [
            (one, end) for match, one, end in found if match["top"].replace(",", "") not in asked
        ]

    def _counting(self, quantity: Quantity, text: str, end: int) -> str:
        """With what it counts, where the gold says that too: 12 monkeys are not 12 men."""
        if not quantity.unit and any(map(_COUNTED.fullmatch, self.accepted)):
            nouns = _NOUNS.match(text, end)
            quantity = quantity._replace(unit=nouns[0].strip() if nouns else "")
        return str(quantity)


class Expression(Number):
    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        text = excerpt.text if excerpt.enclosed else spans.first_sentence(excerpt.text)
        formulas = [] if excerpt.enclosed else re.findall(r"\$([^$]+)\$|\\\((.+?)\\\)", text)
        text = "".join(formulas[0]) if len(formulas) == 1 else text
        if exact := numbers.exactly(text):
            return str(exact)
        if is_expression(text) or (excerpt.enclosed and text) or re.fullmatch("[a-z]", text):
            return as_latex(text)
        return super().stated(excerpt, reply)


@lru_cache(maxsize=64)
def _numbers_in(question: str) -> set[str]:
    found = numbers.NUMBER.finditer(numbers.in_digits(question))
    return {match["top"].replace(",", "") for match in found}


def is_number(text: str) -> bool:
    counted = _COUNTED.fullmatch(text)
    return bool(numbers.exactly(text) or (counted and numbers.exactly(counted[1])))


@lru_cache(maxsize=4096)
def _as_gold(gold: str) -> str:
    if exact := numbers.exactly(gold):
        return str(exact)
    if (counted := _COUNTED.fullmatch(gold)) and (exact := numbers.exactly(counted[1])):
        return f"{exact.number} {counted[2]}"
    return as_latex(gold)


@lru_cache(maxsize=4096)
def as_quantity(answer: str) -> Quantity | None:
    """An answer as `Number` spells it."""
    found = re.fullmatch(r"(-?\d{1,200}(?:\.\d+|/[1-9]\d{0,99})?)(?: (\S.*))?", answer)
    return Quantity(found[1], found[2] or "") if found else None
