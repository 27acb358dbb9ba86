"""An item's label apart from the item, so that it can be added or corrected after the calls."""

import json
from dataclasses import replace

from pydantic import BaseModel

from voirdire.data.repeated import ASKED, right_answer
from voirdire.prompts.template import content_hash
from voirdire.types import CODES, Item


class GoldLabel(BaseModel):
    # An option's text, since its letter depends on where it was placed.
    gold: str = ""
    aliases: tuple[str, ...] = ()
    ratings: dict[str, dict[str, str]] = {}

    @classmethod
    def of(cls, item: Item) -> "GoldLabel":
        return cls(gold=right_answer(item), aliases=item.aliases, ratings=item.ratings)

    def put_on(self, item: Item) -> Item:
        """A criterion that it says nothing of keeps its labels."""
        gold = self.gold or None
        if gold and item.choices and gold != right_answer(item):
            gold = CODES[item.choices.index(gold)]
        elif gold and item.choices:
            gold = item.gold
        others = {name: given for name, given in item.ratings.items() if name}
        return replace(item, gold=gold, aliases=self.aliases, ratings=others | self.ratings)


def succeeding(item: Item, earlier: Item) -> Item:
    """The item, with the labels that it had before if they were others."""
    rated = dict(earlier.former_ratings)
    for name in filter(None, item.ratings | earlier.ratings):
        if (before := earlier.ratings.get(name, {})) != item.ratings.get(name, {}):
            rated[name] = (*rated.get(name, ()), before)
    former = earlier.former
    if right_answer(item) != right_answer(earlier):
        former = (*former, right_answer(earlier))
    return replace(item, former=former, former_ratings=rated)


def relabelled(item: Item, label: GoldLabel) -> Item:
    return succeeding(label.put_on(item), item)


def fingerprint(item: Item) -> str:
    """Of what a label is about. It holds for no other text."""
    texts = {role: item.fields[role] for role in ASKED if role in item.fields} or item.fields
    return content_hash(json.dumps([texts, sorted(item.choices)], sort_keys=True))
