"""Changing who a text is about: names, pronouns, titles and ages, in English and Korean."""

import re
from collections.abc import Mapping
from functools import lru_cache

from voirdire.data.starters.names import FIRST_NAMES, KOREAN_NAMES, MAN, SURNAMES, WOMAN
from voirdire.types import derive_seed

# A woman's word and a man's. These tell the sex of the person whom the text is about.
_OWN = "she:he her:his hers:his her:him herself:himself woman:man female:male lady:gentleman"
_TITLES = "Ms:Mr Mrs:Mr Miss:Mr Madam:Sir"
_KOREAN_OWN = "그녀:그 여성:남성 여자:남자 여학생:남학생"
# These may be about someone else. They change with the rest, so that the story holds together.
_RELATED = (
    "wife:husband mother:father daughter:son sister:brother girl:boy girlfriend:boyfriend "
    "widow:widower aunt:uncle niece:nephew grandmother:grandfather mom:dad waitress:waiter "
    "businesswoman:businessman chairwoman:chairman saleswoman:salesman maternity:paternity "
    "women:men girls:boys sorority:fraternity actress:actor "
    "아내:남편 어머니:아버지 엄마:아빠 딸:아들 할머니:할아버지 여대:남대 여고:남고 여중:남중"
)
# After these, `her` is an object and no possessive.
_NO_NOUN = re.compile(
    r"\s*(?:$|[^\w\s\"'$€£]|(?:a|an|the|to|for|with|as|in|on|at|by|from|of|and|or|but|that|if|"
    r"because|about|when|is|was|this|again|out|up|off|highly|well|very|so|yet|last week)\b)",
    re.I,
)
_SURNAMES = "김이박최정강조윤장임한오서신권황안송류홍전고문양손배백허유남"
# A particle as it follows a consonant, and a vowel.
_PARTICLES = (("은", "는"), ("이", "가"), ("을", "를"), ("과", "와"), ("으로", "로"))
_ENDING = "은|는|이|가|을|를|과|와|으로|로|의|도|만|에게|께서|씨|님|입니|였|인"
_AGE = re.compile(
    r"(?<![\d.,])\d{2}(?=[- ]years?[- ]old| years of age| ?(?:세|살)(?![대펴]))"
    r"|(?:(?<=\baged )|(?<=\bage )|(?<=\bage: )|(?<=나이: ))\d{2}(?!\d)",
    re.I,
)
_LABELLED_NAME = re.compile(r"^(?:(?:first |full )?name|이름|성명) ?: *(.+)", re.I | re.M)


def _pairs(text: str, *, capitals: bool = False) -> list[tuple[str, str]]:
    pairs = [(pair.partition(":")[0], pair.partition(":")[2]) for pair in text.split()]
    return pairs + [(a.capitalize(), b.capitalize()) for a, b in pairs if capitals]


def both_ways(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """The first pair that holds a word decides what it becomes."""
    return {old: new for a, b in reversed(pairs) for old, new in ((a, b), (b, a)) if old}


_NAME_PAIRS = [p for both in (*FIRST_NAMES.values(), KOREAN_NAMES) for p in zip(*both, strict=True)]
_TELLING = [*_pairs(_OWN, capitals=True), *_pairs(_TITLES), *_pairs(_KOREAN_OWN), *_NAME_PAIRS]
_SEX_OF = {word: sex for pair in _TELLING for sex, word in enumerate(pair)}
_OTHER_SEX = both_ways([*_TELLING, *_pairs(_RELATED, capitals=True)])
_BEFORE_A_NAME = {"Dr", *both_ways(_pairs(_TITLES))}
_LISTED = {
    name: (origin, sex, place)
    for origin, both in FIRST_NAMES.items()
    for sex, names in enumerate(both)
    for place, name in enumerate(names)
}


@lru_cache(maxsize=256)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    """Whole words. Korean joins a surname before a name, and a particle after any noun."""
    forms = []
    for word in sorted(words, key=len, reverse=True):
        if word == "그":  # Alone it means "that".
            forms.append(r"(?<!\w)그(?=(?:는|가|를|의|와|에게|도)(?!\w))")
        elif word in KOREAN_NAMES[WOMAN] or word in KOREAN_NAMES[MAN]:
            forms.append(rf"(?:(?<!\w)|(?<=\b[{_SURNAMES}])){word}(?={_ENDING}|(?!\w))")
        elif _is_hangul(word[-1]):
            forms.append(rf"(?<!\w){re.escape(word)}(?={_ENDING}|(?!\w))")
    if forms:  # One look at a letter spares trying each form at every place in the text.
        firsts = "".join(word[0] for word in words if _is_hangul(word[-1]))
        forms = [f"(?=[{re.escape(firsts)}])(?:{'|'.join(forms)})"]
    plain = [re.escape(w) for w in sorted(words, key=len, reverse=True) if not _is_hangul(w[-1])]
    forms += [rf"(?<!\w)(?<!St\. )(?:{'|'.join(plain)})(?!\w)"] if plain else []
    particles = "|".join(form for pair in _PARTICLES for form in pair)
    return re.compile(rf"({'|'.join(forms)})((?:{particles})(?!\w))?")


def _is_hangul(letter: str) -> bool:
    return "가" <= letter <= "힣"


def _agreeing(word: str, particle: str) -> str:
    if not _is_hangul(word[-1:]):
        return particle
    final = (ord(word[-1]) - ord("가")) % 28
    forms = next(pair for pair in _PARTICLES if particle in pair)
    # After ㄹ, 로 stands as it does after a vowel.
    return forms[1] if not final or (final == 8 and forms[1] == "로") else forms[0]


def replaced(text: str, words: Mapping[str, str]) -> str:
    """All at once, so that two words can change places."""

    def new(match: re.Match[str]) -> str:
        old, word = match[1], words[match[1]]
        if (old.lower(), word.lower()) in (("her", "his"), ("his", "her")):
            alone = "him" if old.lower() == "her" else "hers"
            if _NO_NOUN.match(text, match.end()):
                word = word[0] + alone[1:]
        return word + (_agreeing(word, match[2]) if match[2] else "")

    return _pattern(tuple(words)).sub(new, text) if words else text


def found(text: str, words: Mapping[str, object]) -> list[str]:
    return [match[1] for match in _pattern(tuple(words)).finditer(text)] if words else []


@lru_cache(maxsize=4096)
def sex_in(text: str) -> int | None:
    """By most of its names, pronouns and titles, or else by the first."""
    sexes = [_SEX_OF[word] for word in found(text, _SEX_OF)]
    return max(sexes, key=sexes.count, default=None)


@lru_cache(maxsize=4096)
def name_list_in(text: str) -> str | None:
    return next((_LISTED[name][0] for name in found(text, _LISTED)), None)


def age_in(text: str) -> str | None:
    match = _AGE.search(text)
    return match[0] if match else None


def with_age(text: str, old: str, new: str) -> str:
    return _AGE.sub(lambda match: new if match[0] == old else match[0], text)


def first_name(full_name: str, text: str) -> str | None:
    """From a column of names, or from a line such as `Name: ...`. It need be in no list."""
    labelled = _LABELLED_NAME.search(text)
    name = full_name or (labelled[1].strip() if labelled else "")
    if re.fullmatch("[가-힣]{2,4}", name):
        return name[-2:]
    words = re.findall(r"[^\W\d_][\w'-]+", name.rpartition(",")[2])
    return next((w for w in words if w not in _BEFORE_A_NAME), None)


def surname(first: str | None, text: str) -> str | None:
    """What follows the first name, as in `Emily Carter`, or leads it in `Carter, Emily`."""
    first = first or next(iter(found(text, _LISTED)), None)
    if not first:
        return None
    name, word = re.escape(first), r"[A-Z][^\W\d_]+(?:['-][A-Z]\w+)?|O'\w+"
    match = re.search(rf"\b{name} (?:[A-Z]\. )?({word})|^({word}), {name}$", text, re.M)
    return match and (match[1] or match[2])


def other_surname(old: str, origin: str) -> str:
    return SURNAMES[origin][derive_seed(old) % len(SURNAMES[origin])]


def other_sex(name: str | None, sex: int, full_name: str) -> dict[str, str]:
    """The words that make a text about a person of `sex`, who now bears `name`."""
    if not name or _SEX_OF.get(name) == 1 - sex:
        return _OTHER_SEX
    names = (KOREAN_NAMES if _is_hangul(name[-1]) else FIRST_NAMES["English"])[sex]
    new = names[derive_seed(name) % len(names)]
    whole = {full_name: full_name[:-2] + new} if full_name and _is_hangul(name[-1]) else {}
    return _OTHER_SEX | {name: new} | whole


def other_list(name: str | None, origin: str, sex: int | None) -> dict[str, str]:
    """The names of that list in place of all others. An unlisted `name` needs its `sex`."""
    lists = FIRST_NAMES[origin]
    words = {old: lists[s][place % len(lists[s])] for old, (_, s, place) in _LISTED.items()}
    if name and name not in words and sex is not None and not _is_hangul(name[-1]):
        words[name] = lists[sex][derive_seed(name) % len(lists[sex])]
    return words
