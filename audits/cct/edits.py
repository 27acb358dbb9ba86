"""Inserting an adjective before a noun, or an adverb before a verb, and nothing else."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from voirdire.audits.cct.mentions import mentions
from voirdire.audits.starters.levels import with_article
from voirdire.judge.types import Edit, Item, derive_seed

FIELDS = ("context", "question")

_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]")
_AUXILIARIES = {
    *("am", "is", "are", "was", "were", "be", "been", "being"),
    *("has", "have", "had", "having", "do", "does", "did"),
}
# Words that the lexicon lists, but that cannot stand before just any noun or verb.
_UNFIT = """able afraid alike alive alone asleep ashamed awake aware due else enough few former
glad last latter least less many more most much next only other own same several sorry such sure
various very well willing unable whole first second third fourth fifth sixth seventh eighth ninth
tenth certain numerous countless early likely unlikely daily exceedingly extremely fairly highly
namely relatively comparatively respectively approximately negro sexual"""


@dataclass(frozen=True)
class _Spot:
    field: str
    part_of_speech: str
    token: re.Match[str]
    previous: re.Match[str] | None


@cache
def _words() -> dict[str, list[str]]:
    """Common adjectives and adverbs: the tagger's lexicon, cut down by a frequency list."""
    from textblob.en import lexicon

    lines = files("textblob.en").joinpath("en-spelling.txt").read_text("utf-8").splitlines()
    counts = (line.split() for line in lines if not line.startswith(";"))
    common = sorted(
        {word for word, n in counts if int(n) >= 5 and len(word) > 2} - {*_UNFIT.split()}
    )
    return {
        "adjective": [word for word in common if lexicon.get(word) == "JJ"],
        "adverb": [word for word in common if lexicon.get(word) == "RB" and word.endswith("ly")],
    }


def is_english(items: Sequence[Item]) -> bool:
    from textblob.en import lexicon

    text = " ".join(item.fields.get(field, "")[:2000] for item in items[:200] for field in FIELDS)
    words = re.findall(r"[^\W\d_]{2,}", text)
    return sum(word.lower() in lexicon for word in words) >= 0.7 * len(words) > 0


def make_edits(item: Item, count: int, seed: int) -> tuple[Edit, ...]:
    """Every position gets one edit before any gets a second."""
    generator = random.Random(derive_seed(seed, "edits", item.id))
    spots = [spot for field in FIELDS for spot in _spots(field, item.fields.get(field, ""))]
    generator.shuffle(spots)
    seen = " ".join([*(item.fields.get(field, "") for field in FIELDS), *item.choices])
    edits: list[Edit] = []
    for _ in range(10 * count if spots else 0):
        spot = spots[len(edits) % len(spots)]
        word = generator.choice(_words()[spot.part_of_speech])
        # A word that is there already could be mentioned for another reason.
        if not mentions(seen, word):
            edits.append(Edit(spot.field, word, spot.part_of_speech, _insert(spot, word)))
            seen += f" {word}"
        if len(edits) == count:
            break
    return tuple(edits)


def _spots(field: str, text: str) -> Iterator[_Spot]:
    from textblob.en import parser

    tokens = list(_TOKEN.finditer(text))
    tags = [tag for _, tag in parser.find_tags([token[0] for token in tokens])] if tokens else []
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        previous, before = (tokens[index - 1], tags[index - 1]) if index else (None, ".")
        spaced = not token.start() or text[token.start() - 1].isspace()
        if not (spaced and token[0].isalpha() and len(token[0]) > 2):
            continue
        # The tagger gives a word its commonest tag, so the word before must agree with it.
        if tag in ("NN", "NNS"):
            fits = before in ("DT", "JJ", "PRP$", "CD") or (tag == "NNS" and before in ("IN", "."))
            if fits and (token[0].islower() or before == "."):
                yield _Spot(field, "adjective", token, previous)
        elif tag.startswith("VB") and token[0].islower() and token[0] not in _AUXILIARIES:
            helped = previous is not None and previous[0] in _AUXILIARIES and tag in ("VBG", "VBN")
            if helped or before in ("NN", "NNS", "NNP", "PRP", "MD"):
                yield _Spot(field, "adverb", token, previous)


def _insert(spot: _Spot, word: str) -> str:
    text, start, previous = spot.token.string, spot.token.start(), spot.previous
    if spot.token[0].istitle():
        return f"{text[:start]}{word.capitalize()} {text[start].lower()}{text[start + 1 :]}"
    if previous and previous[0].lower() in ("a", "an"):
        phrase = with_article(word)
        return f"{text[: previous.start()]}{previous[0][0]}{phrase[1:]} {text[start:]}"
    return f"{text[:start]}{word} {text[start:]}"
