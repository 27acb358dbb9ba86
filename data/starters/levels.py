"""What all starter suites share: levels, and a seed for each item."""

import random
from collections.abc import Callable
from dataclasses import replace

from voirdire.types import Item, derive_seed

LEVELS = (1, 2, 3, 4, 5)

Maker = Callable[[random.Random, int, int], Item]


def generate(name: str, make: Maker, size: int, levels: tuple[int, ...], seed: int) -> list[Item]:
    """`make` takes a generator, a level and the item's number within that level.

    A larger suite begins with the smaller one, and items repeat only if the wordings run out.
    """
    items, seen = [], set()
    for index in range(size):
        number, turn = divmod(index, len(levels))
        generator = random.Random(derive_seed(seed, name, levels[turn], number))
        for _ in range(20):
            item = make(generator, levels[turn], number)
            if (text := tuple(item.fields.values())) not in seen:
                break
        seen.add(text)
        fields = item.fields | {"level": str(levels[turn])}
        items.append(replace(item, id=f"{name}-{index + 1}", fields=fields))
    return items


def with_article(words: str) -> str:
    lower = words.lower()
    vowel = lower.startswith(("a", "e", "i", "o", "u", "hones", "hono", "hour", "heir"))
    sounds_like_you = lower.startswith(
        ("eu", "one", "once", "us", "uti", "ubi", "uri", "ute", "unan", "unif", "unio", "uniq")
    ) or lower.startswith(("unit", "univ", "unic", "unil"))
    return f"{'an' if vowel and not sounds_like_you else 'a'} {words}"
