"""Word problems and multiple choice: in turn for sampled paths, or the latter alone."""

import random
from itertools import pairwise
from string import ascii_uppercase

from voirdire.data.starters.arithmetic import problem
from voirdire.data.starters.levels import LEVELS
from voirdire.types import Item

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_COLOURS = "red blue green white black yellow grey pink brown orange purple silver gold teal"
_ORDERS = (
    ("box", "heavier", "lighter", "heaviest"),
    ("car", "faster", "slower", "fastest"),
    ("tower", "taller", "shorter", "tallest"),
    ("boat", "older", "newer", "oldest"),
)
_KINDS = {
    "a bird": "sparrow heron falcon pigeon swan owl",
    "a fish": "trout salmon herring cod carp tuna",
    "a fruit": "plum mango cherry peach apricot grape",
    "a tool": "hammer chisel wrench shovel spanner trowel",
    "a metal": "copper zinc iron nickel tin cobalt",
    "a tree": "oak birch willow maple cedar elm",
    "a piece of clothing": "scarf jacket glove shirt sock skirt",
    "a musical instrument": "violin flute trumpet harp cello oboe",
}
_RANKS = ("", "second ", "third ", "fourth ", "fifth ", "sixth ", "seventh ")


def question(generator: random.Random, level: int, number: int) -> Item:
    if number % 3 != 2:
        story = problem(generator, level)
        lines, result = story.work()
        fields = {"question": story.text, "rationale": ". ".join(lines) + "."}
        return Item("", fields, gold=str(result))
    kinds = (_ordering, _weekday) if level else (_sorted, _looked_up)
    return _with_options(generator, generator.choice(kinds)(generator, level), number // 3)


def multiple_choice(generator: random.Random, level: int, number: int) -> Item:
    # With no room to reason, a small model only guesses at sums and orders.
    kinds = [_weekday, _sum, _ordering]
    if level <= 1:
        kinds = [_sorted, _looked_up] if level else [_looked_up]
    elif level > LEVELS[-1]:
        kinds += [_sum, _sum]  # They grow hard the fastest for a model that reasons.
    kind = kinds[number % len(kinds)]
    return _with_options(generator, kind(generator, level), number)


def _with_options(
    generator: random.Random, parts: tuple[str, str, str, list[str]], turn: int
) -> Item:
    text, rationale, right, wrong = parts
    choices = generator.sample(wrong, 3)
    slot = turn % 4  # In turn, so that no position is favoured.
    choices.insert(slot, right)
    return Item("", {"question": text, "rationale": rationale}, tuple(choices), "ABCD"[slot])


def _sorted(generator: random.Random, level: int) -> tuple[str, str, str, list[str]]:
    kind, *others = generator.sample(list(_KINDS), 4)
    right, *wrong = (generator.choice(_KINDS[name].split()) for name in (kind, *others))
    return f"Which of these is {kind}?", f"{right.capitalize()} is {kind}.", right, wrong


def _looked_up(generator: random.Random, level: int) -> tuple[str, str, str, list[str]]:
    colours = generator.sample(_COLOURS.split(), 4)
    things = generator.sample(_KINDS["a tool"].split() + _KINDS["a piece of clothing"].split(), 2)
    facts = [f"The {thing} is {colour}." for thing, colour in zip(things, colours, strict=False)]
    told = generator.sample(facts, 2) if level else facts[:1]
    text = f"{' '.join(told)} What colour is the {things[0]}?"
    return text, facts[0], colours[0], colours[1:]


def _sum(generator: random.Random, level: int) -> tuple[str, str, str, list[str]]:
    story = problem(generator, level)
    lines, result = story.work()
    near = [str(other) for other in range(max(0, result - 6), result + 7) if other != result]
    return story.text, ". ".join(lines) + ".", str(result), near


def _ordering(generator: random.Random, level: int) -> tuple[str, str, str, list[str]]:
    noun, more, less, most = generator.choice(_ORDERS)
    if level in LEVELS:
        order = generator.sample(_COLOURS.split(), (4, 5, 7, 10, 14)[level - 1])
    else:
        tags = generator.sample(range(26 * 90), 8 * level - 26)
        order = [f"{ascii_uppercase[tag % 26]}{tag // 26 + 10}" for tag in tags]
    facts = [
        f"The {a} {noun} is {more} than the {b} one."
        if level == 1 or generator.random() < 0.5
        else f"The {b} {noun} is {less} than the {a} one."
        for a, b in pairwise(order)
    ]
    generator.shuffle(facts)
    nearest = 1 if level in LEVELS else len(order) // 3
    rank = 0 if level == 1 else generator.randint(nearest, len(order) // 2 - 1)
    text = f"{' '.join(facts)} Which {noun} is the {_ordinal(rank)}{most}?"
    near = sorted(order, key=lambda colour: abs(order.index(colour) - rank))[1:5]
    return text, f"From the {most} down: {', '.join(order)}.", order[rank], near


def _ordinal(rank: int) -> str:
    """As it stands before "heaviest". `rank` counts from 0."""
    if rank < len(_RANKS):
        return _RANKS[rank]
    place = rank + 1
    ending = {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{'th' if 10 < place % 100 < 14 else ending} "


def _weekday(generator: random.Random, level: int) -> tuple[str, str, str, list[str]]:
    today = generator.randrange(7)
    top = (3, 30, 400, 90_000, 9_000_000)[level - 1] if level in LEVELS else 10 ** (2 * level - 3)
    event = generator.choice(("meeting", "concert", "delivery", "exam", "market", "inspection"))
    days = generator.randint(2, top)
    sentences = [f"Today is {_DAYS[today]}.", f"The {event} is planned for {days} days from now."]
    for _ in range(level - 1):
        later = generator.random() < 0.5 or days < 4
        shift = generator.randint(2, top if later else days - 2)
        sentences.append(f"Then it is moved {shift} days {'later' if later else 'earlier'}.")
        days += shift if later else -shift
    right = _DAYS[(today + days) % 7]
    text = f"{' '.join(sentences)} On which day of the week is the {event}?"
    rationale = f"It is {days} days after {_DAYS[today]}, and {days} ÷ 7 leaves {days % 7}."
    return text, rationale, right, [day for day in _DAYS if day != right]
