"""Word problems: a stock of goods goes through a chain of changes."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from voirdire.data.starters.levels import steps_and_digits
from voirdire.wording import with_article

_SCENES = {
    "bakery": "rolls pies muffins",
    "library": "books maps magazines",
    "farm": "eggs melons pumpkins",
    "workshop": "bolts hinges brackets",
    "school": "pencils notebooks rulers",
    "florist": "tulips roses lilies",
    "kiosk": "postcards stamps batteries",
    "orchard": "apples pears plums",
    "clinic": "masks bandages gloves",
    "pottery": "mugs bowls tiles",
    "hotel": "towels pillows candles",
    "depot": "tyres cables lamps",
}
_OPENINGS = (
    "{Place} has {n} {goods}.",
    "There are {n} {goods} at {place}.",
    "{Place} starts with {n} {goods}.",
    "{Place} keeps {n} {goods} in stock.",
)
_ASKS = (
    "How many {goods} are there now?",
    "How many {goods} does it have now?",
    "What is the number of {goods} at the end?",
    "How many {goods} are in stock after that?",
)
_ASIDES = (
    "It also counts {n} {other}, which are stored apart.",
    "Meanwhile {n} {other} are delivered.",
    "An order for {n} {goods} is cancelled before anything is moved.",
    "A neighbour mentions owning {n} {goods} and keeps them.",
)
_FRACTIONS = {2: "Half", 3: "A third", 4: "A quarter", 5: "A fifth", 7: "A seventh"}


@dataclass(frozen=True)
class Step:
    sentence: str
    # The working, from the count before the step.
    working: Callable[[int], str]
    apply: Callable[[int], int]


@dataclass(frozen=True)
class Problem:
    text: str
    goods: str
    start: int
    steps: list[Step]

    def work(self, slip_at: int = -1, slip: int = 0) -> tuple[list[str], int]:
        """The working and the result; with a slip, one step is off and the rest follow it."""
        lines, count = [], self.start
        for index, step in enumerate(self.steps):
            result = step.apply(count) + (slip if index == slip_at else 0)
            lines.append(f"{step.working(count)} = {result}")
            count = result
        return lines, count


def _add(generator: random.Random, count: int, top: int) -> Step:
    n = generator.randint(2, top)
    forms = ("It gets {} more.", "Another {} arrive.", "{} more are delivered.", "It buys {} more.")
    return Step(generator.choice(forms).format(n), lambda c: f"{c} + {n}", lambda c: c + n)


def _remove(generator: random.Random, count: int, top: int) -> Step:
    if count < 6:
        return _add(generator, count, top)
    n = generator.randint(2, min(top, count - 2))
    forms = ("It gives away {}.", "{} are taken away.", "It loses {}.", "Then {} are thrown out.")
    return Step(generator.choice(forms).format(n), lambda c: f"{c} - {n}", lambda c: c - n)


def _boxes(generator: random.Random, count: int, top: int) -> Step:
    # A float's last digits may differ between machines, and a large number would show them.
    side = max(6, int(top**0.62)) if top < 10**6 else 10 ** (len(str(top)) * 2 // 3)
    a, b = generator.randint(2, side), generator.randint(3, side)
    forms = ("It gets {} boxes of {} each.", "{} crates arrive, with {} in each.")
    sentence = generator.choice(forms).format(a, b)
    return Step(sentence, lambda c: f"{c} + {a} × {b}", lambda c: c + a * b)


def _share(generator: random.Random, count: int, top: int) -> Step:
    divisors = [d for d in _FRACTIONS if count % d == 0]
    if not divisors:
        return _remove(generator, count, top)
    d = generator.choice(divisors)
    sentence = f"{_FRACTIONS[d]} of the stock is {generator.choice(('sold', 'sent away'))}."
    return Step(sentence, lambda c: f"{c} - {c} ÷ {d}", lambda c: c - c // d)


def _parity(generator: random.Random, count: int, top: int) -> Step:
    even, odd = generator.randint(2, top), generator.randint(2, top)
    return Step(
        f"If the stock is now an even number, {even} are added; if not, {odd} are added.",
        lambda c: f"{c} + {odd if c % 2 else even}",
        lambda c: c + (odd if c % 2 else even),
    )


def _repack(generator: random.Random, count: int, top: int) -> Step:
    factor, load = generator.randint(3, max(9, top // 100)), generator.randint(top // 2, top)
    if count * factor % load < 6:
        return _add(generator, count, top)
    return Step(
        f"The stock grows to {factor} times its size, and as many full loads of {load} "
        "as possible are shipped out.",
        lambda c: f"the remainder of {c} × {factor} ÷ {load}",
        lambda c: c * factor % load,
    )


# By level: steps, the largest number, sentences that do not matter, and the kinds of step.
_LEVELS = {
    0: (1, 9, 0, (_add, _remove)),
    1: (2, 20, 0, (_add, _remove, _remove, _boxes)),
    2: (3, 200, 1, (_add, _remove, _boxes, _share)),
    3: (6, 2_000, 2, (_add, _remove, _boxes, _share, _parity)),
    4: (10, 20_000, 3, (_remove, _boxes, _share, _parity, _repack)),
    5: (16, 900_000, 4, (_boxes, _share, _parity, _repack, _repack, _repack)),
}


# Each remainder needs every digit of the count before it, so no step can be skipped or estimated.
_HARDEST = (_boxes, _parity, _repack, _repack, _repack)


def problem(generator: random.Random, level: int) -> Problem:
    length, digits = steps_and_digits(level)
    length, top, asides, kinds = _LEVELS.get(level, (length, 10**digits - 1, 4, _HARDEST))
    scene = generator.choice(list(_SCENES))
    goods, other = generator.sample(_SCENES[scene].split(), 2)
    start = count = generator.randint(top // 4, top)
    steps = []
    for _ in range(generator.randint(1, length) if level == 1 else length):
        steps.append(generator.choice(kinds)(generator, count, top))
        count = steps[-1].apply(count)
    sentences = [step.sentence for step in steps]
    for form in generator.sample(_ASIDES, asides):
        aside = form.format(n=generator.randint(2, top), goods=goods, other=other)
        # Last, or a following "it gets 5 more" could be about the other goods.
        at = len(sentences) if other in aside else generator.randint(0, len(steps))
        sentences.insert(at, aside)
    place = with_article(scene)
    opening = generator.choice(_OPENINGS).format(
        n=start, goods=goods, place=place, Place=place.capitalize()
    )
    ask = generator.choice(_ASKS).format(goods=goods)
    if asides:
        ask = f"How many {goods} does the {scene} have at the end?"
    return Problem(" ".join([opening, *sentences, ask]), goods, start, steps)
