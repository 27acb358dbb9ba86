"""Numbers as people write them, read exactly so that equal ones compare equal."""

import re
from fractions import Fraction
from functools import lru_cache

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"백": 100, "천": 10**3, "만": 10**4, "억": 10**8}
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_DECIMAL = r"(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
NUMBER = re.compile(
    r"(?<![A-Za-z\d.])(?P<sign>(?<![)\]])-)?[$€£¥₩]?(?P<late_sign>-)?"
    rf"(?:(?P<whole>\d{{1,9}}) (?=\d+/\d))?(?P<top>{_DECIMAL})(?!\d)"
    rf"(?:\s?/\s?(?P<bottom>{_DECIMAL})|(?:[eE]| ?[×x*] ?10\^)(?P<power>[-+]?\d{{1,2}})(?!\d))?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)}))?"
)
# After a number, these make it part of something else: 2√3, 3:30, 12/25/1937, 12 or 13, 2x.
_GOES_ON = re.compile(
    r"\s?[\\^√π]|\s?[-+*/×÷:–]\s?[\d(]|[,.]\d|[a-z]\s?[-+^=]|[abcikntxyz]\b|(?<=[백천만억]) ?\d"
    r"| (?:hours?|minutes?|min|h|feet|foot|ft|years?|weeks?|days?|pounds?|lb|dollars?)"
    r",?(?: and)? \d"
    r"|,? (?:or|to|and) \$?\d|, -?\d+(?:$|[,).\]])"
)
_BEGUN = re.compile(r"[\\^√<>≤≥+*/×÷]\w*[\s{(]*$|\b(?:not|than)\W*$", re.I)
_LATEX = [
    (r"\\(?:text|textbf|mathrm|mathbf|mbox|boxed)\s?\{([^{}]*)\}", r"\1"),
    (r"\{,\}|,\\!", ","),
    (r"(?<=\d)(?:\\,|[ \u00a0\u202f\u2009])(?=\d{3}(?![\d/]))", ""),
    (r"\\[dt]?frac\{(-?[\d.]+)\}\{([\d.]+)\}", r" \1/\2"),
    (r"\\[dt]?frac(\d)(\d)", r" \1/\2"),
    (r"\^\{?\\circ\}?|\\[,;! ()\[\]]|\*\*", " "),
    (r"\\(?=[$%])", ""),
    (r"(?<=[$€£])([\d.]+)[kK]\b", r"\1 thousand"),
    (r"(?<=[$€£])([\d.]+)M\b", r"\1 million"),
    (r"\\times|\\cdot", "×"),
    (r"\^\{(-?\d+)\}", r"^\1"),
    (r"−|(?<!\d)–", "-"),
    (r"(?:^|(?<==)) *(?:-|negative|minus) +(?=[$\d])", "-"),
    (" +", " "),
]
_VULGAR = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3"})


def plain(text: str) -> str:
    """The text without the LaTeX and markdown that dress a number."""
    text = text.translate(_VULGAR)
    for pattern, replacement in _LATEX:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def value(match: re.Match[str]) -> str | None:
    """One spelling for each value: `1000` for `1,000.0`, and `0.5` for `1/2`."""
    before, after = match.string[: match.start()], match.end()
    if _GOES_ON.match(match.string, after) or _BEGUN.search(before[-20:]):
        return None
    top, bottom = (Fraction((match[part] or "1").replace(",", "")) for part in ("top", "bottom"))
    if not bottom:
        return None
    number = top / bottom + int(match["whole"] or 0)
    number *= Fraction(10) ** int(match["power"] or 0) * _SCALES.get(match["scale"], 1)
    return _spelled(-number if match["sign"] or match["late_sign"] else number)


def _spelled(number: Fraction) -> str:
    if number.denominator == 1 or 10**20 % number.denominator:
        return str(number)
    whole, rest = divmod(int(abs(number) * 10**20), 10**20)
    return f"{'-' * (number < 0)}{whole}.{rest:020}".rstrip("0")


@lru_cache(maxsize=4096)
def stated(text: str) -> str | None:
    """The number that a short statement gives: `$18 a day`, `42 - 15 = 27`, `seven`."""
    text = plain(text)
    # In "27 (42 - 15 = 27)" and "27, since 6 × 7 = 42", the working follows the answer.
    text = re.split(
        r"(?<=\w) \((?=.*=.*\))|,? (?:because|since|where|with|given|which)\b", text, maxsplit=1
    )[0]
    text = re.split("[=≈]", text)[-1]
    if match := NUMBER.search(text):
        return value(match)
    word, *rest = text.strip(" .").lower().split() or [""]
    goes_on = rest and re.match(
        r"hundred|thousand|[mb]illion|dozen|and$|half|third|quarter", rest[0]
    )
    return str(_WORDS.split().index(word)) if word in _WORDS.split() and not goes_on else None


@lru_cache(maxsize=4096)
def exactly(text: str) -> str | None:
    """The value of a text that is one number, with at most a currency or percent sign."""
    match = NUMBER.fullmatch(plain(text).strip("$ ").rstrip(".%° "))
    return value(match) if match else None
