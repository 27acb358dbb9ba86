"""Each reply's answer, whether it is right, and who said so."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from voirdire.data.values import numbered
from voirdire.reading.answers import kind_of
from voirdire.reading.kinds import Kind
from voirdire.reading.reasoning import whole_text
from voirdire.stats.estimate import Ints
from voirdire.stats.voting import NO_ANSWER
from voirdire.types import CODES, Item, Record

_kind_of = lru_cache(maxsize=1024)(kind_of)


class Mark(NamedTuple):
    # As in `stats.voting`: 0 is right, and wrong answers that mean the same share a number.
    code: int
    # False where the rule could give only its best reading, and no model settled it.
    sure: bool = True
    # None unless a model settled it; then whether that went against the rule's best reading.
    overruled: bool | None = None


UNREAD = Mark(NO_ANSWER)


class Marked(NamedTuple):
    item: Item
    reply: str
    answer: str | None
    mark: Mark


@dataclass
class Marks:
    """A row for each reply."""

    rows: list[Marked] = field(default_factory=list)
    # The classes that all items share, if the task is to classify.
    labels: tuple[str, ...] = ()
    # For each row, its item's number, where the items' ids do not tell them apart.
    numbers: Ints | None = None
    # Whether the items are the user's, on which the reading has not been tried before.
    own_data: bool = True
    # Whether the audited model itself settled what the rule could not.
    self_graded: bool = False

    @property
    def item(self) -> Ints:
        """Rows of one item are resampled together."""
        if self.numbers is None:
            self.numbers = numbered([row.item.id for row in self.rows])[1]
        return self.numbers


def picked(item: Item, reply: str, answer: str | None) -> Marked:
    """The row for a reply to a question with choices."""
    return Marked(item, reply, answer, Mark(int(answer != item.gold)) if answer else UNREAD)


def kind_for(item: Item) -> Kind:
    return _kind_of(item.accepted, item.choices, item.fields.get("question", ""))


def answer_of(item: Item, record: Record, field: str | None = None) -> str | None:
    return kind_for(item).read(whole_text(record) or "", field)


def mark_answers(
    kind: Kind, answers: Sequence[str | None], graded: Mapping[str, bool] | None = None
) -> list[Mark]:
    """For the answers to one question. `graded` holds a model's word on the unsure ones."""
    marks: dict[str | None, Mark] = {None: UNREAD}
    wrong = []
    for answer in dict.fromkeys(filter(None, answers)):
        right, sure = kind.match(answer)
        marks[answer] = Mark(0, sure)
        if graded and answer in graded:
            marks[answer] = Mark(0, overruled=graded[answer] != right)
            right = graded[answer]
        if not right:
            wrong.append(answer)
    for answer, number in kind.classes(wrong).items():
        marks[answer] = marks[answer]._replace(code=number + 1)
    return [marks[answer] for answer in answers]


def shared_labels(items: Iterable[Item]) -> tuple[str, ...]:
    """The choices, if every item has the same ones, in whatever order."""
    orders = list(dict.fromkeys(item.choices for item in items))
    return orders[0] if orders and all(set(one) == set(orders[0]) for one in orders) else ()


def in_words(item: Item, answer: str | None) -> str:
    """An answer as a reader knows it: an option by its text."""
    if answer and item.choices:
        return item.choices[CODES.index(answer)]
    return answer or ""


def gold_in_words(item: Item) -> str:
    if item.choices and item.gold and item.lettered:
        return f"{item.gold}. {in_words(item, item.gold)}"
    return " | ".join(in_words(item, one) for one in item.accepted[:8])
