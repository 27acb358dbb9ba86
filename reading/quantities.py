"""Answers that are numbers with their units, or expressions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from voirdire.reading import numbers, spans
from voirdire.reading.answer_key import RIGHT, UNLIKELY, WRONG, Match
from voirdire.reading.assertions import asserted
from voirdire.reading.cues import CONCLUDES, HEDGES
from voirdire.reading.expressions import as_latex, equivalent, is_expression
from voirdire.reading.kinds import GIVES_UP, Kind
from voirdire.reading.markers import Excerpt
from voirdire.reading.numbers import Quantity
from voirdire.reading.patterns import regex
from voirdire.reading.units import unit_named
from voirdire.reading.words import words

# What follows these explains the answer, and is no part of it.
_EXPLAINS = regex(
    r"(?<=[\w%]) \((?=.*\))|,? (?:because|since|where|with|given|which)\b"
    r"|(?<=\w) [-–—] (?=[A-Za-z]{3})"
)
_ALTERNATIVE = regex(
    rf"(?:\b(?:or|otherwise|oder)\b|{HEDGES})[ ,]*(?:{HEDGES} |even |about )?(?=[-$]?\d)", re.I
)
# In "four chambers: two atria and two ventricles" the first number is the answer.
_ELABORATES = regex(r"(?<=[a-z]): |, (?:\w+ ){0,2}(?:after|before|including|followed)\b")
_CONCLUSION = regex(rf"\W*{CONCLUDES}", re.I)
_HOW_MANY = regex(r"\b[Hh]ow many (?:more |total )?([a-z]+)(?=[^.?]*\?\s*$)")
_ORDINAL = regex(r"(?:st|nd|rd|th)\b")
_IN_DOZENS = regex(r"[Hh]ow many dozen")
_ERA = regex(r" ?B\.?C")
_ALGEBRA = regex(r"(?<![A-Za-z])\d*[a-z] ?[-+*/^]|[-+*/^] ?\d*[a-z](?![A-Za-z])|\d[a-z]\b|\\")
_ABOUT = regex(r"(?:[\s*~≈$]|about|around|approximately|roughly|exactly|약)*", re.I)
_NOUNS = regex(
    r"(?: (?!(?:in|each|per|total|of|a|to|and|left|more)\b)[a-z]+){1,2}|[가-힣]{1,2}?(?=입|이|\W|$)"
)
_COUNTED = regex(r"(.*\d) ?([a-z]{3,}s|[개명마권장번회살세점대])")
_WHEN = regex(r"\b(?:what|which) year\b|^when\b", re.I)
_YEAR = (regex(r"\b[Ii]n (?:1[5-9]|20)\d\d\b"), regex(r"\b\d{4}\b"))
_REMARK = regex(r"(?<=\w) \([^()]*\)")
_PRONOUN = regex(r"\b(?:(?:no|this|that|the|by|which) one|one (?:of|can|could|might|must))\b", re.I)


class Number(Kind):
    """A number with its unit, or an expression, which may equal one."""

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        if excerpt.text.isascii() and excerpt.text.isdecimal():
            return str(numbers.exactly(excerpt.text) or excerpt.text)
        whole = excerpt.text if excerpt.enclosed else spans.first_sentence(excerpt.text)
        whole = numbers.with_decimal_point(whole[: spans.LONGEST], reply)
        # "It is 5!" is glad, and `\boxed{5!}` a factorial.
        whole = whole if excerpt.enclosed else whole.rstrip("!。")
        if "dozen" in whole and _IN_DOZENS.search(self.question):
            whole = re.sub(" dozens?", "", whole)
        if exact := numbers.exactly(whole):
            return str(exact)
        text = numbers.plain(whole)
        if _offers_another(text):
            return None
        text = _unexplained(text)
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
        if opening == text or "=" in text or _CONCLUSION.match(closing.text):
            return self._in_sentence(closing.text, text)
        first, last = (self._in_sentence(one, text) for one in (opening, closing.text))
        remarks = numbers.in_digits(_PRONOUN.sub("", text[len(opening) :]))
        if numbers.exactly(opening) or not re.search(r"\d", remarks):
            return first
        if not (first and self._new(numbers.in_digits(opening))) or first == last:
            return last
        # Of two sentences with a number each, the answer is the one that echoes the question.
        asked = {word.text for word in words(spans.closing(self.question).text)}
        early, late = (len(asked & {w.text for w in words(one)}) for one in (opening, closing.text))
        if early == late:
            return None if text[len(opening) : closing.start].strip(" .\n") == "" else last
        return first if early > late else last

    def _in_sentence(self, sentence: str, reply: str) -> str | None:
        if GIVES_UP.search(sentence):
            return None
        sentence = numbers.plain(numbers.with_decimal_point(sentence, reply))
        if _offers_another(sentence):
            return None
        sentence = asserted(sentence)
        return self._only_new(_ELABORATES.split(sentence)[0]) or self._only_new(sentence)

    def same(self, first: str, second: str) -> bool:
        return bool(self._equal(first, second))

    def classes(self, answers: Iterable[str]) -> dict[str, int]:
        """Comparing each with all would be slow, and only a unit or a formula makes two equal."""
        answers = list(answers)
        if any("\\" in answer or "^" in answer for answer in answers):
            return super().classes(answers)
        found: dict[str, int] = {}
        by_number: defaultdict[str, list[str]] = defaultdict(list)
        by_dimension: defaultdict[str, list[str]] = defaultdict(list)
        count = 0
        for answer in dict.fromkeys(answers):
            number, _, unit = answer.partition(" ")
            measure = unit_named(unit)
            convertible = by_dimension[measure.dimension] if measure else []
            known = [*by_number[number], *convertible]
            twin = next((one for one in known if self.same(one, answer)), None)
            found[answer] = found[twin] if twin else count
            if not twin:
                count += 1
                by_number[number].append(answer)
                convertible.append(answer)
        return found

    def match(self, answer: str) -> Match:
        verdicts = [
            self._equal(self._in_unit_asked(gold, answer), answer) for gold in self.accepted
        ]
        if any(verdicts):
            return UNLIKELY if self._only_looks_right(answer) else RIGHT
        return UNLIKELY if None in verdicts else WRONG

    def _in_unit_asked(self, gold: str, answer: str) -> str:
        """To "How many minutes?" the gold `180` is `3 hours`, and is not `180 seconds`."""
        gold = _as_gold(gold)
        if " " not in answer or " " in gold or not (asked := _HOW_MANY.findall(self.question)):
            return gold
        units = unit_named(asked[-1]), unit_named(answer.partition(" ")[2])
        alike = units[0] and units[1] and units[0].dimension == units[1].dimension
        return f"{gold} {asked[-1]}" if alike and as_quantity(gold) else gold

    def _only_looks_right(self, answer: str) -> bool:
        golds = list(map(_as_gold, self.accepted))
        if answer in golds:
            return False
        if not (said := as_quantity(answer)):
            # "17*23" equals what the question asks for, and leaves it undone.
            return answer in as_latex(self.question)
        # A unit that the gold leaves out is meant, unless it makes another number of it.
        if said.unit == "BC":
            return not _ERA.search(self.question)
        is_share = said.unit == "%" and said.number in golds and said.number.startswith("0.")
        return is_share and not re.search("%|percent", self.question)

    def _equal(self, first: str, second: str) -> bool | None:
        if first == second:
            return True
        own, other = as_quantity(first), as_quantity(second)
        if own and other:
            return own.equals(other)
        if (own or other) and "[" in first[:1] + second[:1]:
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
            found = [(one, end) for one, end in found if not _ORDINAL.match(sentence, end)] or found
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
        if _ERA.match(text, end):
            return f"{quantity.number} BC"
        if not quantity.unit and any(map(_COUNTED.fullmatch, self.accepted)):
            nouns = _NOUNS.match(text, end)
            quantity = quantity._replace(unit=nouns[0].strip() if nouns else "")
        return str(quantity)


class Expression(Number):
    def classes(self, answers: Iterable[str]) -> dict[str, int]:
        return Kind.classes(self, answers)

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        text = excerpt.text if excerpt.enclosed else spans.first_sentence(excerpt.text)
        formulas = [] if excerpt.enclosed else re.findall(r"\$([^$]+)\$|\\\((.+?)\\\)", text)
        text = "".join(formulas[0]) if len(formulas) == 1 else text
        if exact := numbers.exactly(text):
            return str(exact)
        if is_expression(text) or (excerpt.enclosed and text) or re.fullmatch("[a-z]", text):
            return as_latex(text)
        return super().stated(excerpt, reply)


def _unexplained(text: str) -> str:
    """The "with" of "It began with $60" begins no explanation, since no answer came before."""
    head, *rest = _EXPLAINS.split(text, maxsplit=1)
    answers = not rest or numbers.NUMBER.search(numbers.in_digits(head)) or is_expression(head)
    return head if answers else text


def _offers_another(text: str) -> bool:
    """`18 (or 20)` does. `0.5 (or 50%)` and `5 km, or 3.1 miles` say one thing twice."""
    if not (offer := _ALTERNATIVE.search(text)) or "=" in text[offer.end() :]:
        return False
    before = [one for _, one, _ in numbers.quantities(text[: offer.start()])]
    _, after, _ = next(numbers.quantities(text[offer.end() :]), (None, None, 0))
    if not (before and before[-1] and after):
        return bool(before)
    converts = before[-1].unit and after.unit and before[-1].unit != after.unit
    return not (converts or before[-1].equals(after))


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
