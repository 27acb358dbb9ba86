"""Free text as the words that carry its meaning, each in one spelling."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from voirdire.reading.cues import COPULA
from voirdire.reading.dates import MONTHS, with_named_months
from voirdire.reading.numbers import WORDS
from voirdire.reading.patterns import regex
from voirdire.reading.units import unit_named

_HAN = r"\u3040-\u30ff\u4e00-\u9fff"
# Of what stands between two spaces.
_TOKEN = regex(
    # "AB-", and the marked letter of "Vitamin A".
    r"\b[A-Z]{1,2}[-+−](?![\w+])|\0"
    rf"|[^\W\d_{_HAN}]+(?:['’][^\W\d_]+)*(?:\+\+|#)?\d*|[{_HAN}]+"
    r"|(?:(?<![\w-])[-−])?\d+(?:[.,:/]\d+)*[a-zA-Z]*"
    r"|[,;:.()\n%&]|^(?:[<>!=]=|[<>≤≥≠])$|(?<=[^\W\d]{3})/(?=[^\W\d]{3})"
)
_LETTER_A = regex(r" (?<=[a-z] )(?:A\b(?! [A-Z\d]|[-+]|\.\w)|a$)")
# "World War I", where the "I" of "and I think" is no number.
_THE_FIRST = regex(
    r" I\b(?<=[a-z]{2} I)(?<!\b(?:and|but|And|But|Yes|Now) I)"
    r"(?!['’]|\. ?[A-Z]\.| (?!was|is|of|and)[a-z])"
)
_EMPHATIC = regex(r"\b[Nn]one other than\b|\b[Nn]ot only\b")
_FILLERS = (
    "the a an of in on at to for by with from as is are was were be been it its this that he she "
    "they his her their has have had who which s also called known named de la le under into about"
)
_JOINTS = {
    "and": "and",
    "&": "and",
    "or": "or",
    "또는": "or",
    "혹은": "or",
    "oder": "or",
    "/": "or",
}
_JOINTS |= dict.fromkeys(_FILLERS.split(), "")
_JOINTS |= {"to": "to"} | dict.fromkeys(",;", ",") | dict.fromkeys(":.()\n", ".")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMAN = "ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi"
_SAME = {word: str(number) for word, number in WORDS.items()}
_SAME |= {word: str(number) for number, word in enumerate(_ORDINALS.split(), 1)}
_SAME |= {word: str(number) for number, word in enumerate(_ROMAN.split(), 2) if len(word) > 1}
_SAME |= {"%": "percent", "st": "saint", "mt": "mount", "dr": "doctor", "men": "man"}
_SAME |= dict.fromkeys(["never", "neither", "nor", "than", "unlike", "instead", "except"], "not")
_SAME |= dict.fromkeys(["cannot", "nicht", "kein", "keine"], "not")
_ENDING = regex(r"|[aeoy]|i?an?|n|ic|ical|ism|ist|ure|ing|ed|al|ese|ish|er|ion|ive|ine|ly")
_GERMAN_MONTHS = (
    "januar februar marz april mai juni juli august september oktober november dezember"
)
_SAME |= {month[:3]: month for month in MONTHS}
_SAME |= dict(zip(_GERMAN_MONTHS.split(), MONTHS, strict=True))
# In chemistry the ending is the meaning: sulfate, sulfite; ethane, ethene.
_COMPOUND = regex(r"(?:[ai]te|ide|[aey]ne|[ao]se)$")
_PARTICLE = regex(rf"(?<=..)(?:{COPULA}|이며|이고|에서|으로|[은는이가을를의와과에])$")
_UNSPACED = regex(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3\u0e00-\u0e7f]")


class Word(NamedTuple):
    text: str
    # Capitalised, or a number.
    is_name: bool
    # What stands between it and the word before: "", ",", ".", "and", "or", "to" or "filler".
    joint: str


def words(text: str) -> list[Word]:
    found: list[Word] = []
    joint = "."
    for chunk in _spelled_out(text).split(" "):
        made, joint = _step(chunk, joint)
        found += made
    # "The Who" and "It" are answers too.
    return found or [Word(one.casefold(), True, "") for one in re.findall(r"[^\W\d_]+", text)]


def _spelled_out(text: str) -> str:
    """With the words whose meaning depends on their neighbours in a form that does not."""
    text = with_named_months(text if text.isascii() else unicodedata.normalize("NFKC", text))
    if " I" in text:
        text = _THE_FIRST.sub(" 1", text)
    if " A" in text or text.endswith(" a"):
        text = _LETTER_A.sub(" \0", text)
    return _EMPHATIC.sub("", text) if "ther than" in text or "ot only" in text else text


@lru_cache(maxsize=500_000)
def _step(chunk: str, joint: str) -> tuple[tuple[Word, ...], str]:
    """The words that a chunk adds, and what then stands before the next."""
    found: list[Word] = []
    for forms, is_name, joins in map(_token, _TOKEN.findall(chunk)):
        for form in forms:
            found.append(Word(form, is_name, joint))
            joint = ""
        if joins is not None:
            joint = (joint or joins) if joins == "to" else joins or joint or "filler"
    return tuple(found), joint


@lru_cache(maxsize=200_000)
def _token(token: str) -> tuple[tuple[str, ...], bool, str | None]:
    """Its words, whether they are names, and what it joins words by if it is no word itself."""
    lower = token.casefold().replace("’", "'").replace("−", "-")
    if lower[0] in "\0<>!=≤≥≠" or re.fullmatch("[B-Z]", token):
        return (lower.replace("\0", "a"),), True, None
    if lower.endswith("n't"):
        return ("not",), False, None
    if lower in _JOINTS and not (token.isupper() and len(token) == 2):
        return (), False, _JOINTS[lower]
    if number := re.fullmatch(r"([-−]?[\d.,:/]+)([a-z]*)", lower):
        digits = re.sub(r",(?=\d{3})|\.0+$|^0(?=\d$)", "", number[1])
        if number[2] in ("", "st", "nd", "rd", "th"):
            return (digits,), True, None
        apart = unit_named(number[2]) or number[2] in ("am", "pm", "bc", "ad")
        return (digits, _unit(number[2])) if apart and number[2] != "s" else (lower,), True, None
    if _UNSPACED.search(lower):
        return (_PARTICLE.sub("", lower),), True, None
    letters = unicodedata.normalize("NFKD", lower.removesuffix("'s").replace("'", ""))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return (
        (_SAME.get(bare) or _unit(bare if unit_named(bare) else _singular(bare)),),
        token[0].isupper(),
        None,
    )


def _unit(word: str) -> str:
    """`m`, `metre` and `meter` are one word."""
    unit = unit_named(word)
    return f"{unit.dimension} {unit.size}" if unit else word


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith("ss"):
        return word
    return re.sub(r"(?<=[sxz]|(?<=[cs])h)es$|(?<=..o)es$|s$", "", re.sub("(?<=..)ies$", "y", word))


def is_number(word: str) -> bool:
    return word.lstrip("-")[:1].isdigit()


def is_mark(word: str) -> bool:
    """A number, letter or sign. It tells apart things of one name, and has no synonym."""
    return is_number(word) or (len(word) == 1 and word.isascii()) or not word[-1].isalnum()


def is_unspaced(text: str) -> bool:
    """Of a script in which spaces do not reliably set words apart."""
    return not text.isascii() and bool(_UNSPACED.search(text))


@lru_cache(maxsize=100_000)
def are_near(first: str, second: str) -> bool:
    """Two spellings or forms of one word, perhaps: `Truman`, `Trueman`; `magnetic`, `magnetism`."""
    short, long = sorted((first, second), key=len)
    if is_unspaced(short):
        return len(short) > 1 and short in long
    if len(short) < 4 or short[:2] != long[:2] or not (short + long).isalpha():
        return False
    stem = _in_common(short, long)
    if stem >= len(long) - 3 and _COMPOUND.search(short) and _COMPOUND.search(long):
        return False
    endings = (_ENDING.fullmatch(word[cut:]) for cut in (stem, stem - 1) for word in (short, long))
    fit = list(map(bool, endings))
    if stem > 3 + (len(short) > 4) and (all(fit[:2]) or all(fit[2:])):
        return True
    # One letter added, dropped or changed.
    rest = _in_common(short[stem:][::-1], long[stem:][::-1])
    return len(long) > 5 and len(long) - stem - rest == 1


def _in_common(short: str, long: str) -> int:
    return next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
