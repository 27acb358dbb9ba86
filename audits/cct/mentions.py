"""Whether a text mentions a word: whole words and their stems, so "told" is not "old"."""

import re
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"[^\W\d_]+")


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    stem: str = snowballstemmer.stemmer("english").stemWord(word)
    return stem


def mentions(text: str, word: str) -> bool:
    word = word.casefold()
    # Stemming changes only the end of a word, so most words need none.
    similar = (other for other in _WORD.findall(text.casefold()) if other[0] == word[0])
    return any(_stem(other) == _stem(word) for other in similar)
