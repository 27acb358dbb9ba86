"""The forms of a Korean word: with its particles, or as a stem with other endings.

Matching is on letters (jamo), since an ending often joins the last syllable of its stem. Only
listed particles and endings may follow, so 아주머니 does not mention 아주.
"""

import re
import unicodedata
from functools import lru_cache

# The final consonants ㄴ, ㄹ, ㅁ, ㅂ, ㅆ and ㅎ, and the vowels ㅡ, ㅓ and ㅏ.
_N, _L, _M, _B, _SS, _H = "\u11ab\u11af\u11b7\u11b8\u11bb\u11c2"
_EU, _EO, _A = "\u1173\u1165\u1161"


def _letters(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _any(words: str) -> str:
    return f"(?:{'|'.join(_letters(words).split())})"


_PARTICLES = _any(
    "은 는 이 가 을 를 의 에 에서 에게 한테 께서 로 으로 로서 로써 와 과 랑 이랑 도 만 들 색 "
    "보다 처럼 부터 까지 조차 마저 밖에 이나 라는 라고 라서 라면 란 이라는 이라고 이라서 이라면 "
    "이란 이라 이다 "
    "입니다 이기 이고 이며 이므로 이어서 여서 이지만 인 인데 인지 임 였다 이었다 이에요 예요"
)
_ENDINGS = _any(
    "다 다는 다고 다면 고 게 기 지 지만 며 으며 면 으면 므로 으므로 니까 으니까 서 요 은 는 음 "
    f"을 데 던 습니다 어 아 었 았 {_N} {_L} {_M} {_SS} {_B}니다"
)
# An ending of the inserted word, and what takes its place in the word's other stems.
_STEMS = (
    ("하게|하다|하는|한|히", "하 해 히"),
    ("적으로|적인", "적"),
    ("스럽게|스러운|스럽다", "스럽 스러우 스러워 스레"),
    ("롭게|로운|롭다", "롭 로우 로워"),
    (f"운|{_B}게|{_B}다", f"{_B} 우 워"),
    ("은|는|게|다", "-"),
    (_N, f"- {_H}"),
)
# Other words of one syllable that end in ㄴ, such as 안 and 산, are not inflected.
_SHORT_FORMS = ("큰", "싼")


@lru_cache(maxsize=100_000)
def _forms(word: str) -> re.Pattern[str]:
    letters = _letters(word)
    forms = [letters]
    for ending, others in _STEMS if len(word) > 1 or word in _SHORT_FORMS else ():
        if found := re.fullmatch(f"(.{{2,}}?)(?:{_letters(ending)})", letters):
            stems = [found[1] + _letters(other).strip("-") for other in others.split()]
            # A bare stem is often another word, so it needs an ending.
            forms += [s + _ENDINGS + ("{1,3}" if s == found[1] else "{0,3}") for s in stems]
            forms += [f"{stem}{_ENDINGS}{{0,3}}" for stem in _contracted(found[1])]
            break
    return re.compile(f"(?:{'|'.join(forms)}){_PARTICLES}{{0,3}}")


def _contracted(stem: str) -> list[str]:
    """크 becomes 커, and 빠르 becomes 빨라."""
    if stem.endswith(_letters("르")):
        return [stem[:-2] + _L + _letters(last) for last in "라러"]
    return [stem[:-1] + vowel for vowel in (_EO, _A)] if stem.endswith(_EU) else []


def is_form_of(token: str, word: str) -> bool:
    return bool(_forms(word).fullmatch(_letters(token)))
