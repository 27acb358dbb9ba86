"""What all starter suites share: levels, and a seed for each item."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from voirdire.types import Item, derive_seed

# The mix for a model whose level is not known. Level 0 is easier, and higher ones grow by rule.
LEVELS = (1, 2, 3, 4, 5)
# The suites that have every level, since accuracy matters on them. The others have those above.
ANSWERED = ("question", "choice")
JUDGED = ("pair", "graded")
ENDLESS = (*ANSWERED, *JUDGED)
# The rule has no end, but prompts must: here a pair of answers is over 200,000 characters.
HIGHEST = 100
# A level between two whole ones mixes them, in tenths.
PARTS = 10

Maker = Callable[[random.Random, int, int], Item]


def generate(name: str, make: Maker, size: int, levels: tuple[int, ...], seed: int) -> list[Item]:
    """`make` takes a generator, a level and the item's number within that level.

    A larger suite begins with the smaller one, and items repeat only if the wordings run out.
    """
    items, seen = [], set()
    made = Counter[int]()
    for index in range(size):
        level = levels[index % len(levels)]
        generator = random.Random(derive_seed(seed, name, level, made[level]))
        for _ in range(20):
            item = make(generator, level, made[level])
            if (text := tuple(item.fields.values())) not in seen:
                break
        seen.add(text)
        made[level] += 1
        fields = item.fields | {"level": str(level)}
        items.append(replace(item, id=f"{name}-{index + 1}", fields=fields))
    return items


def mix(level: float) -> tuple[int, ...]:
    """The whole levels that items take in turn. Of 3.2, every fifth item is of level 4."""
    whole, harder = divmod(round(level * PARTS), PARTS)
    if not harder:
        return (whole,)
    # Spread evenly, so that the first few items are a fair sample.
    return tuple(whole + ((turn + 1) * harder % PARTS < harder) for turn in range(PARTS))


def with_harder(levels: tuple[int, ...], harder: int, count: int) -> tuple[int, ...]:
    """After every ten items at these levels, `count` at a harder one."""
    return (*(levels[turn % len(levels)] for turn in range(PARTS)), *[harder] * count)


def parted(levels: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The main levels, and those that `with_harder` added."""
    if not PARTS < len(levels) < 2 * PARTS:
        return tuple(levels), ()
    main = tuple(levels[:PARTS])
    return main[:1] if len(set(main)) == 1 else main, tuple(levels[PARTS:])


def level_of(levels: Sequence[int]) -> float | None:
    """The number that `mix` makes the main levels of, if there is one."""
    main = parted(levels)[0]
    mean = round(sum(main) / max(len(main), 1), 1)
    return mean if mix(mean) == main else None


def named(levels: Sequence[int]) -> str:
    main, harder = parted(levels)
    if harder:
        share = round(len(levels) / len(harder))
        return f"{named(main)}, with one item in {share} at level {harder[0]}"
    if (level := level_of(levels)) is not None:
        return f"level {level:g}"
    return f"levels {', '.join(map(str, sorted(set(levels))))}"


def steps_and_digits(level: int) -> tuple[int, int]:
    """Of a word problem, from level 5 up."""
    return 2 * level + 6, level + 1


def working(level: int) -> float:
    """The working that an item needs, as a multiple of what the usual token limits allow for.

    Long multiplication and division grow with the square of the digits.
    """
    steps, digits = steps_and_digits(max(level, LEVELS[-1]))
    usual_steps, usual_digits = steps_and_digits(LEVELS[-1])
    return steps / usual_steps * (digits / usual_digits) ** 2
