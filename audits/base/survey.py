"""A survey is what is asked of the model. Audits that read the same replies share one.

Its fields are the whole experiment: the manifest stores them, and a resume must match them.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis, Recorded, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, NOTHING, Reach, Reaches, Strand
from voirdire.client.prompting import Prompter, lettered
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.types import (
    CODES,
    Decoding,
    Item,
    ItemRecords,
    Key,
    Message,
    Record,
    Records,
    Request,
    derive_seed,
)

NEEDS_CHOICES = "it needs options to choose from: a `choices` column, or `--labels`"
_CASE_FIELDS = ("question", "answer_a", "answer_b", "candidate")


class Survey(Prompter):
    noun: ClassVar[str]
    # How many items each size of run takes.
    sizes: ClassVar[dict[Size, int]]
    # The most starter items in a hosted run that stops early, if more than at `full`.
    largest: ClassVar[int] = 0
    # The items on a CPU when no size is given, if more than at `tiny`. A few minutes decide
    # something only where replies are a word or two, and a small model's faults are gross.
    on_a_cpu: ClassVar[int] = 0
    # What a readable reply holds, for the message shown when none does.
    expected: ClassVar[str]

    # Whether a Python function or a `Judge` can answer in place of a model.
    takes_functions: ClassVar[bool] = False
    # Whether that function is given a row of the data, and so is no judge.
    takes_rows: ClassVar[bool] = False
    # Its fields that choose extra calls and change no compared reply. Arms may differ in them.
    incidental: ClassVar[tuple[str, ...]] = ()
    # An earlier survey whose replies may answer an item's first request.
    shares_with: ClassVar[str] = ""

    # How far each strand has come, in a run that stops early. It alone changes as the run goes.
    reach: dict[str, Reach] | None = None

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        """What the user's data lacks for this survey, for a note in the report.

        Raises `InputError` for data of another kind altogether, which needs no note. By default
        a survey needs questions with a gold answer.
        """
        refuse_pairs(table)
        if not settings.gold:
            table.require("answer")
        return None

    @classmethod
    def called_for(cls, settings: Settings) -> bool:
        """Whether an option was given that only this survey's data has any use for."""
        return False

    @classmethod
    def claims(cls, table: Table) -> bool:
        """Whether the data has this survey's own shape, which others would misread."""
        return False

    @classmethod
    @abstractmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]: ...

    @abstractmethod
    def plan(self, item: Item, records: ItemRecords) -> Iterable[Request]:
        """Every request that the item needs, as far as its records so far can tell."""

    @abstractmethod
    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        """Whether a reply to one of the item's first requests holds an answer."""

    @abstractmethod
    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Any:
        """The evidence that this survey's audits analyze."""

    def expectation(self) -> str:
        """`expected`, unless this run asked for a form of its own."""
        return self.expected

    def adapted(self, records: Records) -> Self:
        """This survey, with a fallback for whatever the records show that the model cannot do."""
        return self

    def follow_ups(self) -> int:
        """How many short calls follow each first request."""
        return 0

    def foreseen(self, item: Item, records: ItemRecords) -> Iterable[Request]:
        """The plan, with stand-ins for requests that wait on a reply, for the estimate of cost."""
        return self.plan(item, records)

    def usual(self) -> Self:
        """This survey, foreseeing what it is likely to ask in place of all that it may."""
        return self

    def settled(self, items: Sequence[Item], records: Records) -> tuple[Self, list[Item]]:
        """The survey and items for another run that is to face exactly what this one faced."""
        return self, list(items)

    def drawn(self, item: Item, cutoff: int) -> bool:
        """Whether the item is in the subsample that `Setup.cutoff` chose."""
        return bool(cutoff) and self.rank(item) < cutoff

    def strands(self) -> Mapping[str, Strand]:
        """The streams of calls that may stop when their checks are decided."""
        return {}

    def reaching(self, reach: Reaches) -> Self:
        return self.model_copy(update={"reach": dict(reach)})

    def reached(self, item: Item, strand: str = BASIC) -> bool:
        """Whether the item has that strand so far. At a fixed size, all have."""
        at = self.reach.get(strand) if self.reach else None
        return at is None or self.rank(item) < at.cutoff

    def asked(self, items: Sequence[Item]) -> Sequence[Item]:
        return [item for item in items if self.reached(item)] if self.reach else items

    def looks(self, strand: str = BASIC) -> int:
        """For `stats.looks.widened`. An extra with no reach of its own grows with the items."""
        reach = self.reach or {}
        return reach.get(strand, reach.get(BASIC, NOTHING)).looks

    def may_grow(self, strand: str = BASIC) -> bool:
        at = self.reach.get(strand) if self.reach else None
        return at is not None and at.items < at.most

    def request(
        self,
        item: Item,
        key: Key,
        messages: tuple[Message, ...],
        decoding: Decoding | None = None,
        labels: tuple[str, ...] = (),
    ) -> Request:
        draw = [self.draw] if self.draw else []
        seed = derive_seed(self.seed, self.name, item.id, *key, *draw)
        return Request(self.name, item.id, key, messages, decoding or self.decoding, seed, labels)


@dataclass(frozen=True)
class Audit:
    survey: type[Survey]
    # Takes what the survey's `read` returns.
    analyze: Callable[[Any, Analysis], Result]
    # Reads the same evidence from outputs recorded elsewhere.
    recorded: Callable[[Table, Recorded], Any] | None = None


def refuse_pairs(table: Table) -> None:
    if table.find("answer_a") and table.find("answer_b") and "answer" not in table.chosen:
        raise InputError(
            "The data holds pairs of answers, which `pairwise` audits. For this audit, name a "
            "gold answer with `--column answer=HEADER`."
        )


def too_many_options(items: Sequence[Item]) -> str | None:
    """Why an audit that asks for a letter cannot run."""
    if all(item.lettered for item in items):
        return None
    return (
        "it asks for an option's letter, and there are only 26; each further option would also "
        "cost a call an item to rotate. `calibration`, `cisc` and `cct` ask for labels by name"
    )


def question_text(item: Item) -> str:
    options = lettered(item.choices) if item.lettered else ""
    parts = (item.fields.get("context"), item.fields.get("question"), options)
    return "\n".join(filter(None, parts))


def case_texts(item: Item) -> list[tuple[str, str]]:
    """What a judge was shown, for an `Example`."""
    held = [name for name in _CASE_FIELDS if name in item.fields]
    return [("Item", item.id), *((k.replace("_", " ").title(), item.fields[k]) for k in held)]


def worked_answer(item: Item) -> str:
    """The reply in an example that precedes the question."""
    answer = item.gold if item.lettered else item.choices[CODES.index(item.gold or "")]
    return f"{item.fields.get('rationale', '')}\nAnswer: {answer}".strip()
