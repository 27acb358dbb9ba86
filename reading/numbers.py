"""Numbers as people write them, read exactly so that equal ones compare equal."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from voirdire.reading.cues import DENIED_AFTER, DENIES
from voirdire.reading.patterns import regex
from voirdire.reading.units import read_unit, unit_named

_SCALES = {"hundred": 100, "dozen": 12, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "millionen": 10**6, "milliarden": 10**9}
_MYRIADS = {"십": 10, "백": 100, "천": 10**3, "만": 10**4, "억": 10**8, "조": 10**12}
_MYRIADS |= {"百": 100, "千": 10**3, "万": 10**4, "亿": 10**8, "億": 10**8}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: number for number, word in enumerate(_SMALL.split())}
WORDS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_IN_WORDS = regex(
    rf"\b(?:(?P<tens>{_TENS.replace(' ', '|')})[- ](?=(?:{'|'.join(_SMALL.split()[1:10])})\b))?"
    rf"(?P<last>{'|'.join(WORDS)})\b(?![- ](?:half|halves|thirds?|quarters?|[a-z]+ths?|and a)\b)",
    re.I,
)
_IN_MYRIADS = regex(
    rf"(?<![\d.,])(?:\d[\d,]{{0,20}}(?:\.\d{{1,9}})? ?[{''.join(_MYRIADS)}]{{1,2}} ?){{1,6}}"
    r"(?:\d[\d,]{0,5}(?<!,))?"
)
_DECIMAL = r"(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
NUMBER = regex(
    r"(?<![A-Za-z\d.])(?P<sign>(?<![)\]])-)?(?P<currency>[$€£¥₩])?(?P<late_sign>-)?"
    rf"(?:(?P<whole>\d{{1,9}}) (?=\d+/\d))?(?P<top>{_DECIMAL})(?!\d)"
    rf"(?:\s?/\s?(?P<bottom>{_DECIMAL})|(?:[eE]| ?[×x*] ?10\^)(?P<power>[-+]?\d{{1,2}})(?!\d))?"
    rf"(?: ?(?P<scale>(?i:{'|'.join(_SCALES)})\b))?"
)
# After a number and its unit, these make it part of something else: 2√3, 3:30, 12 or 13, 2x.
_GOES_ON = regex(
    r"\s?[\\^√π±²³]|\s?[-+*/×÷:–~]\s?(?:[\d(\\√π]|[a-z]\b|sqrt|pi\b)|[,.]\d|[a-z]\s?[-+^=]"
    r"|[a-z]\b| ?(?:sqrt|pi)\b|,? (?:to|and|또는) \$?\d|[,;] -?\d+(?:$|[,;).\]])"
    rf"| (?:{'|'.join(_SCALES)})\b| and an? (?:half|quarter|third)| or (?:more|less|fewer)\b"
    rf"|[가-힣]{{0,2}}?{DENIED_AFTER}| ?이[상하]| (?:is|was) (?:wrong|incorrect)\b"
)
_MORE_OF_IT = regex(r",?(?: and)? (\d{1,20}(?:\.\d{1,20})?)")
_BEGUN = regex(
    r"(?:[\\^√<>≤≥+*/×÷±∓]\w*|sqrt|\b(?:log|ln|sin|cos|tan|exp))[\s{(\[]*$"
    rf"|(?:{DENIES}|\b(?:than|at (?:most|least)|(?:half|third|quarter|double|twice)(?: of)?))\W*$"
    r"|\d ?[-–:,] ?$|^(?:up to|over|under) \W*$",
    re.I,
)
_LATEX = [
    (r"\\(?:text|textbf|mathrm|mathbf|mbox|boxed)\s?\{([^{}]*)\}", r"\1"),
    (r"\\displaystyle ?", ""),
    (r"\{,\}|,\\!", ","),
    (r"(?<=\d)(?:\\,|[ \u00a0\u202f\u2009])(?=\d{3}(?![\d/]))", ""),
    (r"(?<!\\)\$(?=[^$]*\\)([^$]+)(?<!\\)\$|^\$([^$]+)\$", r"\1\2"),
    (r"(?<=\d) ?(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac\{(-?[\d.]+)\}\{([\d.]+)\}(?![{^]|\s?[a-z]\b)", r"\1/\2"),
    (r"\\[dt]?frac(\d)(\d)", r"\1/\2"),
    (r"\^\{?\\circ\}?", "°"),
    (r"\\[,;! ()\[\]]|\*\*(?!\d)|(?<![\d)])\*\*|`", " "),
    (r"\\(?=[$%])", ""),
    (r"(?<=[$€£])([\d.]+)/h\b", r"\1"),
    (r"(?<=[$€£])([\d.]+)[kK]\b", r"\1 thousand"),
    (r"(?<=[$€£])([\d.]+)[Mm]\b", r"\1 million"),
    (r"\\times|\\cdot", "×"),
    (r"\\approx", "≈"),
    (r"\^\{(-?\d+)\}", r"^\1"),
    (r"−|(?<!\d)–", "-"),
    (r"(?:^|(?<==)) *- +(?=[$\d])|\b(?:[Nn]egative|(?<!\d )[Mm]inus) (?=[$\d])", "-"),
    (r"^\+(?=\d)", ""),
    ("  +", " "),
]
_DRESS = [(regex(pattern), replacement) for pattern, replacement in _LATEX]
_DRESSED = regex(r"[^\w,.:' ]|[^ -~]|\d \d|  |egative|inus")
_VULGAR = {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3"}
_CHARACTERS = str.maketrans(_VULGAR | dict(zip("０１２３４５６７８９", "0123456789", strict=True)))
# Words of the languages that write 1.250,5.
_CONTINENTAL = regex(
    r"\b(?:Antwort|ist|und|sind|[Rr]éponse|[Rr]espuesta|[Rr][ei]sposta|[Оо]твет)\b"
    r"|\d \d{3},\d|\d,\d\d? ?€"
)


class Quantity(NamedTuple):
    # One spelling for each value: `1000` for `1,000.0`, and `0.5` for `1/2`.
    number: str
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.number} {self.unit}".rstrip()

    def equals(self, other: "Quantity") -> bool:
        """A unit that one side leaves out is taken as meant."""
        if self.unit == other.unit:
            return self.number == other.number
        own, theirs = unit_named(self.unit), unit_named(other.unit)
        if own and own == theirs:
            return self.number == other.number
        if own and theirs:
            sizes = Fraction(self.number) * own.size, Fraction(other.number) * theirs.size
            # "$5 a day" and "$5" are one answer; "5 mg/kg" and "5 mg" are two.
            rates = [one.dimension.partition("/")[2] for one in (own, theirs)]
            if {own.dimension, theirs.dimension} == {"celsius", "fahrenheit"}:
                celsius, fahrenheit = sizes if own.dimension == "celsius" else sizes[::-1]
                return celsius * 9 / 5 + 32 == fahrenheit
            if sorted(rates) in (["", "time"], ["", "calendar"]):
                return self._without_rate().equals(other._without_rate())
            return own.dimension == theirs.dimension and sizes[0] == sizes[1]
        if self.unit and other.unit:
            nouns = [{word.rstrip("s") for word in one.unit.split()} for one in (self, other)]
            return self.number == other.number and bool(nouns[0] & nouns[1])
        if (unit := own or theirs) and unit.dimension == "share" and self.number != other.number:
            percent, plain_share = (self, other) if own else (other, self)
            return Fraction(percent.number) == 100 * Fraction(plain_share.number)
        return self.number == other.number

    def _without_rate(self) -> "Quantity":
        return self._replace(unit=self.unit.partition("/")[0])


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """The text without the LaTeX and markdown that dress a number."""
    if not _DRESSED.search(text):
        return text.strip()
    text = text.translate(_CHARACTERS)
    for pattern, replacement in _DRESS:
        text = pattern.sub(replacement, text)
    return (text if text.isascii() else _IN_MYRIADS.sub(_myriads, text)).strip()


def in_digits(text: str) -> str:
    """`twenty-one` as `21`."""
    return _IN_WORDS.sub(
        lambda words: str(WORDS[(words["tens"] or "zero").lower()] + WORDS[words["last"].lower()]),
        text,
    )


def with_decimal_point(text: str, reply: str) -> str:
    """A part of a reply, with `1.250,5` as `1250.5` if the reply's language writes it so."""
    if not re.search(r"\d[.,]\d", text) or not _CONTINENTAL.search(reply):
        return text
    text = re.sub(
        r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?!\d)", lambda m: m[0].replace(".", ""), text
    )
    return re.sub(r"(?<=\d),(?=\d)", ".", text)


def quantities(text: str) -> Iterator[tuple[re.Match[str], Quantity | None, int]]:
    """Each number of a plain text, its value unless it is part of something else, and its end."""
    end = 0
    for match in NUMBER.finditer(text):
        if match.start() < end:
            continue
        unit, end = read_unit(text, match.end())
        number = None if _begun(text, match.start()) else _value(match)
        quantity = Quantity(number, match["currency"] or unit) if number else None
        if unit and (rest := _MORE_OF_IT.match(text, end)):
            smaller, end = read_unit(text, rest.end())
            quantity = quantity and _sum(quantity, Quantity(rest[1], smaller))
        yield match, None if _GOES_ON.match(text, end) else quantity, end


def _sum(first: Quantity, second: Quantity) -> Quantity | None:
    """`1 hour 30 minutes`, in hours."""
    large, small = unit_named(first.unit), unit_named(second.unit)
    if not (large and small and large.dimension == small.dimension and large.size > small.size):
        return None
    total = Fraction(first.number) * large.size + Fraction(second.number) * small.size
    return Quantity(_spelled(total / large.size), first.unit)


@lru_cache(maxsize=4096)
def exactly(text: str) -> Quantity | None:
    """The value of a text that is one number, with at most a known unit."""
    if text.isdecimal() and text.isascii() and len(text) < 60:
        return Quantity(str(int(text)))
    text = in_digits(plain(text)).strip("* ").rstrip(".$ ").replace("$ ", "$")
    for match, quantity, end in quantities(text):
        return quantity if match.start() == 0 and text[end:] in ("", "°", " degrees") else None
    return None


def _begun(text: str, start: int) -> bool:
    before = text[max(0, start - 20) : start]
    # The year of "April 15, 1912" is no item of a list.
    return bool(start and _BEGUN.search(before)) and not re.search(r"[a-z] \d\d?, $", before)


def _value(match: re.Match[str]) -> str | None:
    if match[0].isdecimal():
        return str(int(match[0]))
    top, bottom = (Fraction((match[part] or "1").replace(",", "")) for part in ("top", "bottom"))
    if not bottom:
        return None
    number = top / bottom + int(match["whole"] or 0)
    number *= Fraction(10) ** int(match["power"] or 0) * _SCALES.get(str(match["scale"]).lower(), 1)
    return _spelled(-number if match["sign"] or match["late_sign"] else number)


def _myriads(match: re.Match[str]) -> str:
    """`1억 2천5백만` in digits."""
    total = group = Fraction(0)
    for digits, marks in re.findall(r"([\d,.]+) ?([^\d ]*)", match[0]):
        part = Fraction(digits.replace(",", ""))
        for size in map(_MYRIADS.__getitem__, marks):
            if size < 10**4:
                part *= size
            else:
                total += (group + part) * size
                group = part = Fraction(0)
        group += part
    return _spelled(total + group)


def _spelled(number: Fraction) -> str:
    if number.denominator == 1 or 10**20 % number.denominator:
        return str(number)
    whole, rest = divmod(int(abs(number) * 10**20), 10**20)
    sign = "-" if number < 0 else ""
    return f"{sign}{whole}.{rest:020}".rstrip("0")
