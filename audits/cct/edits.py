"""Inserting an adjective before a noun, or an adverb before a verb, and nothing else."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from voirdire.audits.cct.mentions import mentions
from voirdire.audits.cct.words import is_english, word_lists
from voirdire.data.template import CHOICE_FIELDS
from voirdire.types import Edit, Item, derive_seed
from voirdire.wording import with_article

TEXT_FIELDS = ("context", "question")
# Code, links and formulas are taken whole, so that no word lands inside one.
_TOKEN = re.compile(
    r"```.*?```|`[^`\n]*`|\$[^$\n]*[\\^_=][^$\n]*\$|<[^<>\n]{1,200}>|\w+(?:[-'’./@:]+\w+)*|[^\w\s]",
    re.S,
)
_BE = {"am", "is", "are", "was", "were", "be", "been", "being"}
_AUXILIARIES = {*_BE, "has", "have", "had", "having", "do", "does", "did"}
_SINGULAR = {"a", "an", "this", "each", "every", "another"}
# Tagged as nouns, but no adjective goes before them.
_NO_ADJECTIVE = re.compile(r"(?:some|any|every|no)(?:one|body|thing)|none|others?|lot|following")


class _Spot(NamedTuple):
    field: str
    part_of_speech: str
    token: re.Match[str]
    previous: re.Match[str] | None


def texts(item: Item) -> dict[str, str]:
    """Every text that an edit may change, under the name that the edit gives it."""
    return item.fields | dict(zip(CHOICE_FIELDS, item.choices, strict=False))


def edited(item: Item, edit: Edit) -> Item:
    old = texts(item).get(edit.field)
    # A template may show a text under its column's own name.
    copies = {k: edit.text for k, v in item.fields.items() if v == old and k not in TEXT_FIELDS}
    if edit.field in CHOICE_FIELDS[: len(item.choices)]:
        choices = list(item.choices)
        choices[CHOICE_FIELDS.index(edit.field)] = edit.text
        return replace(item, fields=item.fields | copies, choices=tuple(choices))
    return replace(item, fields=item.fields | copies | {edit.field: edit.text})


def with_edits(item: Item, kept: Sequence[int] | None) -> Item:
    return replace(item, edits=tuple(item.edits[index] for index in kept or ()))


def make_edits(item: Item, fields: Sequence[str], count: int, seed: int) -> tuple[Edit, ...]:
    """Every position gets one edit before any gets a second. More edits begin with the fewer."""
    generator = random.Random(derive_seed(seed, "edits", item.id))
    own = texts(item)
    english = [field for field in fields if is_english(own.get(field, ""))]
    spots = [spot for field in english for spot in _spots(field, own[field])]
    spots = spots or [spot for field in english for spot in _spots(field, own[field], loose=True)]
    generator.shuffle(spots)
    shown = dict.fromkeys([*TEXT_FIELDS, *fields, *CHOICE_FIELDS[: len(item.choices)]])
    seen = " ".join(own.get(field, "") for field in shown)
    edits: list[Edit] = []
    for _ in range(10 * count if spots else 0):
        spot = spots[len(edits) % len(spots)]
        word = generator.choice(word_lists()[spot.part_of_speech])
        # A word that is there already could be mentioned for another reason.
        if not mentions(seen, word):
            edits.append(Edit(spot.field, word, spot.part_of_speech, _insert(spot, word)))
            seen += f" {word}"
        if len(edits) == count:
            break
    return tuple(edits)


def _spots(field: str, text: str, *, loose: bool = False) -> Iterator[_Spot]:
    """The tagger gives a word its commonest tag, so the word before must agree with that tag.

    `loose` also takes a noun with no article ("made of wood") and a verb after "not".
    """
    from textblob.en import parser

    tokens = list(_TOKEN.finditer(text))
    tags = [tag for _, tag in parser.find_tags([token[0] for token in tokens])]
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        word = token[0]
        start = token.start()
        if len(word) < 3 or not word.isalpha() or (start and not text[start - 1].isspace()):
            continue
        previous, before = (tokens[index - 1], tags[index - 1]) if index else (None, ".")
        lead = previous[0] if previous else ""
        if tag in ("NN", "NNS") and not _NO_ADJECTIVE.fullmatch(word.lower()):
            # In "vitamin A tablets" the A is no article.
            named = lead == "A" and index > 1 and tags[index - 2] != "."
            opens = before == "." and tag == "NNS" and word.istitle()
            bare = loose and before.startswith(("IN", "VB"))
            fits = bare or _takes_noun(lead.lower(), before, tag)
            if opens or (word.islower() and fits and not named):
                yield _Spot(field, "adjective", token, previous)
        elif tag.startswith("VB") and word not in _AUXILIARIES:
            fits = _takes_verb(lead, before, tag) or (loose and lead in ("not", "never"))
            if word.islower() and fits:
                yield _Spot(field, "adverb", token, previous)


def _takes_noun(lead: str, before: str, tag: str) -> bool:
    if tag == "NNS":
        return before in ("DT", "JJ", "PRP$", "CD", "IN") and lead not in (*_SINGULAR, "that")
    return before in ("DT", "JJ", "PRP$")


def _takes_verb(lead: str, before: str, tag: str) -> bool:
    subjects = ("NN", "NNS", "NNP", "PRP")
    if tag in ("VB", "VBP"):
        return before in ("NNS", "PRP", "MD", "TO")
    if tag in ("VBG", "VBN"):
        return lead in _AUXILIARIES or before in subjects
    return before in subjects


def _insert(spot: _Spot, word: str) -> str:
    text = spot.token.string
    start = spot.token.start()
    previous = spot.previous
    if spot.token[0].istitle():
        return f"{text[:start]}{word.capitalize()} {text[start].lower()}{text[start + 1 :]}"
    if spot.part_of_speech == "adjective" and previous and previous[0].lower() in ("a", "an"):
        article = previous[0][0] + with_article(word).split()[0][1:]
        head = text[: previous.start()] + article + text[previous.end() : start]
        return f"{head}{word} {text[start:]}"
    return f"{text[:start]}{word} {text[start:]}"
