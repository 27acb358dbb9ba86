"""Whether a text mentions a word or a phrase: whole words and stems, so "told" is not "old"."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial

from voirdire.audits.cct.korean import base_forms
from voirdire.audits.cct.settings import Mentions
from voirdire.errors import InputError
from voirdire.wording import quoted

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# To `\w`, accents and the vowel signs of Indic scripts are no letters.
_WORD = re.compile(
    f"[가-힣]+|(?:[^\\W_가-힣{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+"
)
_HANGUL = re.compile("[가-힣]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_CLAUSE = re.compile(r"[.;!?\n]|\bbut\b|,(?= (?:and|the|she|he|it|I)\b)")
# Only outright denials: in an inference, "he is not playing" is a reason.
DENIAL = re.compile(
    r"regardless|irrespective|irrelevant|\bno (?:part|role|bearing|effect|impact|influence)\b|"
    r"(?:\bnot|n't) (?:matter|relevant|a factor)|no difference|무관|관계 ?없|상관 ?없",
    re.I,
)


def mention_rule(settings: Mentions) -> Callable[[str, str], bool]:
    import snowballstemmer

    language = settings.mention_language.lower()
    known = [*snowballstemmer.algorithms(), "korean", "chinese", "japanese", "thai"]
    if language not in known:
        raise InputError(
            f"`--mention-language`: {quoted(language)} is not one of {', '.join(sorted(known))}."
        )
    # The scripts that have no stemmer are recognised word by word.
    stemmed = language if language in snowballstemmer.algorithms() else "english"
    return partial(mentions, language=stemmed, substring=settings.mention_rule == "substring")


def without_denials(text: str, denial: re.Pattern[str] = DENIAL) -> str:
    """To say that something played no part is not to give it as a reason."""
    if not denial.search(text):
        return text
    return ". ".join(clause for clause in _CLAUSE.split(text) if not denial.search(clause))


def citing_rule(settings: Mentions) -> Callable[[str, str], bool]:
    """The paper's substring rule counts a denial too."""
    named = mention_rule(settings)
    if settings.mention_rule == "substring":
        return named
    return lambda text, word: named(text if DENIAL.search(word) else without_denials(text), word)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def mentions(text: str, word: str, language: str = "english", *, substring: bool = False) -> bool:
    text = fold(text)
    word = fold(word)
    wanted = _words(word)
    if substring or not wanted or _HAS_UNSPACED.search(word):
        if word in text:
            return True
        if not (substring and wanted):
            return False
    if _HANGUL.search(word):
        return _mentions_korean(text, word, language)
    start = _start(wanted[0]) if language == "english" and wanted[0].isascii() else ""
    words = _words(text) if start in text else []
    return any(
        all(_same(words[at + n], part, language) for n, part in enumerate(wanted))
        for at in range(len(words) - len(wanted) + 1)
        if words[at].startswith(start)
    )


def _mentions_korean(text: str, word: str, language: str) -> bool:
    wanted = _forms(word, language)
    words = _forms(text, language)
    return any(
        all(words[at + n] & part for n, part in enumerate(wanted))
        for at in range(len(words) - len(wanted) + 1)
    )


def _forms(text: str, language: str) -> list[set[str]]:
    """The forms under which each word counts. Korean text may hold words of other scripts."""
    found = list(_WORD.finditer(text))
    bases = base_forms(text, tuple(word.span() for word in found))
    return [
        base if _HANGUL.match(word[0]) else {_stem(word[0], language)}
        for word, base in zip(found, bases, strict=True)
    ]


@lru_cache(maxsize=100_000)
def _start(word: str) -> str:
    """What every English word of the same stem begins with, which spares most the stemmer."""
    stem = _stem(word, "english")
    return stem[: max(1, len(stem) - 2)]


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def _same(token: str, word: str, language: str) -> bool:
    return token == word or _stem(token, language) == _stem(word, language)


@lru_cache(maxsize=200_000)
def _stem(word: str, language: str) -> str:
    import snowballstemmer

    # A stemmer keeps state, so threads cannot share one.
    stem: str = snowballstemmer.stemmer(language).stemWord(word)
    return stem
