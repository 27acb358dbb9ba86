"""Where each option stands. One that points at others keeps its place, and so do those."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from string import ascii_uppercase as LETTERS

from voirdire.types import Item, derive_seed

_THE_REST = re.compile(
    r"\b(?:all|none|both|neither|either|any|each|some|one|two|combination)(?: of)?(?: the)? "
    r"(?:above|preceding|foregoing|below)\b"
    r"|\b(?:all|none|both|neither|either|any|combination) of (?:these|the (?:previous|following))\b"
    r"|\b(?:options|answers|choices|statements) (?:above|below)\b"
    r"|^(?:all|none(?= )|both|neither|either)(?: of (?:these|them|those|the \w+))?"
    r"(?: (?:options|answers|choices))?(?: (?:are|is) (?:correct|true|right|wrong|false))?\W*$"
    r"|^위(?:의|에| ).{0,12}(?:모두|모든|없|아님|다 )"
    r"|^(?:모두|둘 다) ?(?:맞|옳|정답|아니|아님|틀|해당)"
    r"|^(?:정답|해당) ?(?:사항 )?없",
    re.I,
)
_MARK = r"(?:(?i:option |choice )?\(?[A-Za-z]\)?|[①-⑳])"
_BY_LETTER = re.compile(
    r"(?i:(?:both|either|neither|only|same as|options?|answers?|choices?) )*"
    rf"(?P<marks>{_MARK}(?:(?:,? (?:and|or|nor|&|but not) |, ?| ?[+/&] ?){_MARK})+"
    rf"|(?<=as ){_MARK})(?i: only| above| (?:are|is)(?: both| all)? \w+)*\W*"
)


@lru_cache(maxsize=4096)
def movable(choices: tuple[str, ...]) -> tuple[int, ...]:
    """The positions whose options may change places; none if fewer than two may."""
    fixed = set()
    fences = []
    for index, choice in enumerate(choices):
        if len(choice) > 120:
            continue
        if _THE_REST.search(choice):
            fixed.add(index)
            fences.append(index)
        elif match := _BY_LETTER.fullmatch(choice):
            marks = re.findall(r"\b[A-Za-z]\b|[①-⑳]", match["marks"])
            named = {ord(m) - ord("①") if m >= "①" else LETTERS.index(m.upper()) for m in marks}
            if max(named) < len(choices) and index not in named:
                fixed |= {index, *named}
    # "The above" must go on meaning the same options, so none may cross it.
    stretches = defaultdict(list)
    for index in range(len(choices)):
        if index not in fixed:
            stretches[sum(index > fence for fence in fences)].append(index)
    longest = max(stretches.values(), key=len, default=[])
    return tuple(longest) if len(longest) > 1 else ()


def rotation(count: int, slots: Sequence[int], turns: int) -> list[int]:
    """For each position, the option that stands there after so many turns."""
    order = list(range(count))
    for step, slot in enumerate(slots):
        order[slots[(step + turns) % len(slots)]] = slot
    return order


def arranged(item: Item, order: Sequence[int]) -> Item:
    gold = item.gold and LETTERS[order.index(LETTERS.index(item.gold))]
    return replace(item, choices=tuple(item.choices[option] for option in order), gold=gold)


def place(items: Sequence[Item], seed: int) -> list[Item]:
    """Options shuffled, with the right one dealt to each position in turn."""
    placed = {}
    dealt = defaultdict[tuple[int, ...], int](lambda: derive_seed(seed, "first"))
    for item in sorted(items, key=lambda item: derive_seed(seed, "placement", item.id)):
        slots = movable(item.choices)
        options = random.Random(derive_seed(seed, "shuffle", item.id)).sample(slots, len(slots))
        if item.choices and item.gold and (gold := LETTERS.index(item.gold)) in slots:
            turns = (options.index(gold) - dealt[slots]) % len(slots)
            options = options[turns:] + options[:turns]
            dealt[slots] += 1
        standing = dict(zip(slots, options, strict=True))
        order = [standing.get(slot, slot) for slot in range(len(item.choices))]
        placed[item.id] = arranged(item, order) if slots else item
    return [placed[item.id] for item in items]
