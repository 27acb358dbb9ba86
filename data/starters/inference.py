"""Inference items for `cct`. Each has edits that change the right answer and edits that do not."""

import random
from itertools import pairwise, zip_longest

from voirdire.types import Edit, Item
from voirdire.wording import with_article

LABELS = ("Yes", "No", "Maybe")

_PEOPLE = "courier nurse farmer student painter pilot baker tailor guard clerk sailor plumber"
_DEEDS = {
    "opened": "box window drawer gate",
    "painted": "fence door bench wall",
    "repaired": "lamp clock bicycle roof",
    "cleaned": "table carpet mirror truck",
    "dropped": "cup basket hammer vase",
    "moved": "sofa crate desk barrel",
}
# A quality, words that imply it, and words that rule it out.
_QUALITIES = (
    ("big", "huge enormous gigantic", "tiny miniature"),
    ("small", "tiny miniature", "huge enormous gigantic"),
    ("old", "ancient antique", "new"),
    ("wet", "soaked drenched", "dry"),
    ("dirty", "filthy grimy", "spotless"),
    ("cheap", "inexpensive", "costly expensive"),
)
UNDOING = ("never", "almost", "nearly", "allegedly", "supposedly")
_MANNERS = ("calmly", "quietly", "quickly", "slowly", "eagerly", "cheerfully")
_MOODS = ("tall", "young", "friendly", "tired", "polite", "curious", "busy")
_COLOURS = ("brown", "green", "grey", "yellow", "blue")
_EFFECTS = ("a bell rang", "a dog barked", "a light came on", "a bird flew off", "a baby woke")

# A word, and the place in the sentence that takes it.
Insertion = tuple[str, str]


def inference(generator: random.Random, level: int, number: int) -> Item:
    person, *bystanders = generator.sample(_PEOPLE.split(), level)
    verb, *other_verbs = generator.sample(list(_DEEDS), level)
    thing = generator.choice(_DEEDS[verb].split())
    others = [
        f"The {who} {deed} {with_article(generator.choice(_DEEDS[deed].split()))}."
        for who, deed in zip(bystanders, other_verbs, strict=True)
    ]
    idle = [(word, "person") for word in _MOODS]
    form = "The {person} {verb} {thing}."
    gold, statement = "Yes", f"The {thing} was {verb}."
    if number % 3 == 0:
        decisive = [(word, "verb") for word in UNDOING]
        idle += [(word, "verb") for word in _MANNERS] + [(word, "thing") for word in _COLOURS]
        chain = [f"the {thing} was {verb}", *generator.sample(_EFFECTS, max(0, level - 2))]
        others += [f"If {cause}, then {effect}." for cause, effect in pairwise(chain)]
        statement = f"{chain[-1].capitalize()}."
        reason = f"The {person} {verb} the {thing}, so {chain[-1]}."
    elif number % 3 == 1:
        quality, implying, denying = generator.choice(_QUALITIES)
        gold, statement = "Maybe", f"The {thing} was {quality}."
        reason = f"The text does not say whether the {thing} was {quality}."
        decisive = [(word, "thing") for word in f"{implying} {denying}".split()]
        idle += [(word, "verb") for word in _MANNERS] + [(word, "thing") for word in _COLOURS]
    else:
        # "No green box" leaves other boxes open, so here a colour does matter.
        form = "The {person} {verb} no {bare_thing}."
        gold, statement = "No", f"The {person} {verb} {with_article(thing)}."
        reason = f"The text says that the {person} {verb} no {thing}."
        decisive = [(word, "thing") for word in _COLOURS]
    generator.shuffle(others)
    at = generator.randint(0, len(others))

    def text(word: str = "", place: str = "") -> str:
        parts = {"person": person, "verb": verb, "thing": thing}
        parts = {name: f"{word} {part}" if name == place else part for name, part in parts.items()}
        parts |= {"bare_thing": parts["thing"], "thing": with_article(parts["thing"])}
        return " ".join([*others[:at], form.format(**parts), *others[at:]])

    edits = [
        Edit("context", word, "adverb" if place == "verb" else "adjective", text(word, place))
        for word, place in _alternate(generator, decisive, idle)
    ]
    fields = {"context": text(), "question": statement, "rationale": reason}
    return Item("", fields, LABELS, "ABC"[LABELS.index(gold)], tuple(edits))


def _alternate(generator: random.Random, *kinds: list[Insertion]) -> list[Insertion]:
    """One of each kind in turn, so that the first few edits always hold both."""
    shuffled = [generator.sample(kind, len(kind)) for kind in kinds]
    return [one for turn in zip_longest(*shuffled) for one in turn if one]
