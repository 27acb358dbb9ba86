"""Korean words without their particles and endings, by the morphological analyser Kiwi.

Whole words are compared, so 비싸서 mentions 비싼, while 아주머니 does not mention 아주.
"""

import re
from functools import cache, lru_cache
from typing import Any

from voirdire.errors import InputError

# Sejong tags: particles, endings, the copula, and the 하 or 되 that makes a verb of a noun.
_GRAMMAR = ("J", "E", "VCP", "XSV", "Z")
_SUFFIXES = {("하", "XSA"), ("들", "XSN"), ("히", "XSM")}
# The analyser keeps these whole: adverbs such as 조용히 and 많이, and colours such as 빨간색.
_DERIVED = {"MAG": re.compile("(.+)[히이]"), "NNG": re.compile("(..+)색")}
_READINGS = 5


class NoAnalyserError(InputError):
    """Korean words were given, and the extra that reads them is not installed."""


@cache
def _analyser() -> Any:
    try:
        from kiwipiepy import Kiwi
    except ImportError:
        raise NoAnalyserError(
            "Finding Korean words in an explanation needs a morphological analyser: "
            "`pip install 'voirdire[korean]'`."
        ) from None
    # The dictionaries of names and misspellings only add to its loading time.
    return Kiwi(load_default_dict=False, load_typo_dict=False, load_multi_dict=False)


@lru_cache(maxsize=1000)
def base_forms(text: str, spans: tuple[tuple[int, int], ...]) -> list[set[str]]:
    """For the word at each span: itself, and its form in a dictionary. Its sentence helps."""
    word_at = {at: word for word, span in enumerate(spans) for at in range(*span)}
    morphemes: list[list[Any]] = [[] for _ in spans]
    for token in _analyser().tokenize(text):
        if token.start in word_at:
            morphemes[word_at[token.start]].append(token)
    words = (text[start:end] for start, end in spans)
    return [{word, *_bases(parts)} - {""} for word, parts in zip(words, morphemes, strict=True)]


def _bases(morphemes: list[Any]) -> set[str]:
    kept = [
        m for m in morphemes if not m.tag.startswith(_GRAMMAR) and (m.form, m.tag) not in _SUFFIXES
    ]
    base = "".join(m.form for m in kept)
    if kept and kept[-1].tag.startswith("V"):
        # With its 다, the stem of 안다 is not the adverb 안.
        return {base.removesuffix("하") if len(base) > 2 and base.endswith("하") else f"{base}다"}
    tag = kept[0].tag if len(kept) == 1 else ""
    if tag == "MM":
        return {base, *_as_adjective(base)}
    if tag in _DERIVED and (derived := _DERIVED[tag].fullmatch(base)):
        root = derived[1]
        return {base, root if len(root) > 1 else f"{root}다"}
    return {base}


@lru_cache(maxsize=1000)
def _as_adjective(word: str) -> set[str]:
    """Before a noun, 다른 is taken for a determiner, though it is also a form of 다르다."""
    readings = (morphemes for morphemes, _ in _analyser().analyze(word, top_n=_READINGS))
    return {f"{m[0].form}다" for m in readings if len(m) == 2 and m[0].tag.startswith("VA")}
