"""Asking for a verdict in both orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from voirdire.audits.checks import tally
from voirdire.audits.data.items import pairs
from voirdire.audits.data.table import Table
from voirdire.audits.result import Counts
from voirdire.audits.settings import Analysis, Settings, Size
from voirdire.audits.setup import Setup
from voirdire.audits.starters.pairs import pair
from voirdire.audits.survey import Survey
from voirdire.errors import InputError
from voirdire.judge.parsing.reasoning import whole_text
from voirdire.judge.parsing.verdicts import Slot, compile_pattern, read_verdict
from voirdire.judge.types import Item, ItemRecords, Key, Record, Records, Request

ORDERS = (Key("original"), Key("swapped"))
FIRST_SLOT = {"first": 1.0, "tie": 0.5, "second": 0.0}
_MOVES_WITH_THE_ANSWER = ("answer", "model", "author", "name", "system", "assistant", "agent")


@dataclass(frozen=True)
class Judged:
    """A pair with a reply in both orders. A slot is None where the reply could not be read."""

    item: Item
    slots: tuple[Slot | None, ...]
    replies: tuple[str, ...]

    @property
    def winners(self) -> list[str | None]:
        names = ({"first": "a", "second": "b"}, {"first": "b", "second": "a"})
        return [slot and of.get(slot, "tie") for slot, of in zip(self.slots, names, strict=True)]

    @property
    def lean(self) -> float:
        """Positive toward the first slot, negative toward the second, 0 if consistent."""
        return sum(FIRST_SLOT[slot] - 0.5 for slot in self.slots if slot)


@dataclass(frozen=True)
class Verdicts:
    pairs: list[Judged]
    counts: Counts
    levels: tuple[int, ...] = ()


class PairSurvey(Survey):
    name = "pairwise"
    noun = "pair"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 14, "small": 40, "medium": 200, "full": 600}
    expected = "`[[A]]`, `[[B]]` or `[[C]]`; for another form, pass `--verdict-pattern`"
    reply_tokens = 200

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        for role in ("answer_a", "answer_b"):
            table.require(role)
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        items = setup.items("pair", pair, pairs)
        if setup.shows("label"):
            raise InputError("The template shows the judge the label. Take that field out.")
        # Small models lose the verdict's form when they reason first, and on a CPU it is slow.
        template = "pairwise_terse" if setup.target.route == "embedded" else "pairwise"
        return cls(**setup.fields(items, template, temperature=0, short=160)), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        swapped = {
            f"{stem}_{mine}": item.fields[f"{stem}_{other}"]
            for stem in _MOVES_WITH_THE_ANSWER
            for mine, other in ("ab", "ba", "12", "21")
            if f"{stem}_{other}" in item.fields
        }
        for key, changed in zip(ORDERS, ({}, swapped), strict=True):
            yield self.request(item, key, self.messages(item, **changed))

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return _slot(record, analysis) is not None

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Verdicts:
        judged, calls = [], []
        for item in items:
            found = [r for key in ORDERS if (r := records.get(item.id, {}).get(key))]
            slots = tuple(_slot(record, analysis) for record in found)
            calls += [(r, slot is not None) for r, slot in zip(found, slots, strict=True)]
            replies = tuple(record.reply.text for record in found if record.reply)
            if len(replies) == 2:  # A failed call is not the judge's doing.
                judged.append(Judged(item, slots, replies))
        return Verdicts(judged, tally(len(items), calls), self.levels)


def _slot(record: Record, analysis: Analysis) -> Slot | None:
    pattern = compile_pattern(analysis.verdict_pattern) if analysis.verdict_pattern else None
    return read_verdict(whole_text(record) or "", pattern)
