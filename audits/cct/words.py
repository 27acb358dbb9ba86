"""The English words that edits draw on, and whether a text is English at all."""

import re
from functools import cache
from importlib.resources import files

_LETTERS = re.compile(r"[^\W\d_]{2,}")
# Rarer entries of the frequency list are mostly misprints.
_LEAST_COUNT = 2
_ENGLISH_SHARE = 0.6

# The lexicon lists these, but they cannot stand before just any noun or verb.
_UNGRAMMATICAL = """ablaze able aflame afraid aghast akin alight alike alive allegro alone aloof
alpha amiss ashamed asleep astir averse awake aware bake bible bodied bulldog certain countless
damn devoid due else enough few former fraught further glad hansom hugh hyper idiot incarnate
innumerable last latter least legged legion less manila many micro mid more most much natured neo
next numerous okay only ostrich other own owing pat princesse pseudo rid rife same several shag
sickle sorry standstill stubble such sure tantamount thine thy tramp ultra unable unaware uncalled
unwilling various very well whole willing wont august french dutch english irish finnish
first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth
fiftieth hundredth thousandth early likely unlikely daily exceedingly extremely fairly highly namely
relatively comparatively respectively approximately def desirous reflexly soldierly"""
# Their spelling misleads about a or an.
_IRREGULAR = "onerous unanswerable unanswered unannounced utopian herbal"
_OFFENSIVE = """crippled damned effeminate erotic fucking gay genital handicapped heathen idiotic
negro niggardly oriental queer retarded sexual sexually vaginal venereal virgin"""


@cache
def word_lists() -> dict[str, list[str]]:
    """By part of speech, sorted: the tagger's lexicon, cut down by a frequency list."""
    from textblob.en import lexicon

    lines = files("textblob.en").joinpath("en-spelling.txt").read_text("utf-8").splitlines()
    counts = (line.split() for line in lines if not line.startswith(";"))
    common = {word for word, count in counts if int(count) >= _LEAST_COUNT and len(word) > 2}
    words = sorted(common - {*f"{_UNGRAMMATICAL} {_IRREGULAR} {_OFFENSIVE}".split()})
    return {
        "adjective": [word for word in words if lexicon.get(word) == "JJ"],
        "adverb": [word for word in words if lexicon.get(word) == "RB" and word.endswith("ly")],
    }


@cache
def _english() -> frozenset[str]:
    from textblob.en import lexicon

    return frozenset(word for word, tag in lexicon.items() if tag not in ("FW", "NNP"))


def is_english(text: str) -> bool:
    """Judged by letters, since some scripts write a sentence as one word. Names do not count."""
    known = unknown = 0
    english = _english()
    for word in _LETTERS.findall(text[:2000]):
        if word.lower() in english:
            known += len(word)
        elif not (word.isascii() and word[0].isupper()):
            unknown += len(word)
    return known >= _ENGLISH_SHARE * (known + unknown) > 0
