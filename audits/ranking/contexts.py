"""Systems may retrieve different passages for one question. Each answer is shown with its own."""

from typing import NamedTuple

from voirdire.judge.hearing import fenced
from voirdire.types import Item

_OWN = "Each answer was written from its own context. Hold it to that one, and not to the other's."


class Sourced(NamedTuple):
    text: str
    context: str


def answer_field(system: int) -> str:
    return f"answer_no{system}"


def context_field(system: int) -> str:
    """Filled, in place of `context`, on the questions where the systems' contexts differ."""
    return f"context_no{system}"


def entry_of(item: Item, system: int) -> Sourced:
    context = item.fields.get(context_field(system)) or item.fields.get("context", "")
    return Sourced(item.fields[answer_field(system)], context)


def side_by_side(first: Sourced, second: Sourced, *, swaps: bool) -> dict[str, str]:
    """The fields of a prompt. For a judge that `swaps` the answers, each holds its context."""
    answers = {"answer_a": first.text, "answer_b": second.text}
    if first.context == second.context:
        return answers | ({"context": first.context} if first.context else {})
    a, b = (fenced(one.context) or "(none)" for one in (first, second))
    if swaps:
        return {
            "context": _OWN,
            "answer_a": f"Its context:\n{a}\n\nThe answer itself:\n{first.text}",
            "answer_b": f"Its context:\n{b}\n\nThe answer itself:\n{second.text}",
        }
    both = f"{_OWN}\n\n<context_a>\n{a}\n</context_a>\n\n<context_b>\n{b}\n</context_b>"
    return answers | {"context": both}
