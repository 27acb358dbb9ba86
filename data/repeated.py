"""Which items put the same question, and so must count once."""

from collections.abc import Hashable, Sequence

import numpy as np

from voirdire.data.values import numbered
from voirdire.stats.estimate import Ints
from voirdire.types import CODES, Item
from voirdire.wording import counted

ASKED = ("question", "candidate", "answer_a", "answer_b", "context", "reference", "rubric")


def right_answer(item: Item) -> str:
    if item.choices and item.gold:
        return item.choices[CODES.index(item.gold)]
    return item.gold or ""


def same_questions(items: Sequence[Item]) -> Ints:
    """Each item's number. It is shared by those with the same fields, options and right answer."""
    texts = [tuple(item.fields.get(role, "") for role in ASKED) for item in items]
    # One text for every row is a placeholder, and none at all names no question.
    if len(set(texts)) < 2:
        return np.arange(len(items))
    keys: list[Hashable] = [
        (frozenset(item.fields.items()), tuple(sorted(item.choices)), right_answer(item))
        if any(shown)
        else item.id
        for item, shown in zip(items, texts, strict=True)
    ]
    return numbered(keys)[1]


def count_questions(items: Sequence[Item]) -> int:
    return int(same_questions(items).max(initial=-1)) + 1


def first_of_each(items: Sequence[Item]) -> tuple[list[int], list[str]]:
    """For an analysis with a row an item: where each question first stands, and a note."""
    firsts = sorted(np.unique(same_questions(items), return_index=True)[1].tolist())
    if len(firsts) == len(items):
        return firsts, []
    again = counted(len(items) - len(firsts), "item")
    return firsts, [f"Identical questions count once, so the scores leave out {again}."]
