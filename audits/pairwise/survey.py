"""Asking for a verdict in both orders; on a subsample, again, and with each probe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.rows import SHARED_IDS
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.pairwise.evidence import FIRST_SLOT, Verdicts
from voirdire.audits.probes.effects import Effects
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.data.repeated import count_questions, same_questions
from voirdire.data.starters.levels import Maker
from voirdire.data.starters.pairs import pair, pair_or_equal
from voirdire.data.table import Table
from voirdire.judge.cases import ANSWERS, pair_cases, pair_template, swapped
from voirdire.reading.rulings import Judgment
from voirdire.reading.verdicts import SLOTS
from voirdire.types import Item, ItemRecords, Key, Records, Request

ORDERS = ("original", "swapped")
# With fewer probed pairs, none can be spared.
_FEWEST_TO_MIRROR = 30


class PairSurvey(ProbedSurvey):
    name = "pairwise"
    noun = "pair"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 600}
    probed_sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 6, "medium": 60, "full": 600}
    expected = (
        "`[[A]]`, `[[B]]` or `[[C]]`, `Output (a)`, a JSON `winner` or two scores; "
        "for another form, pass `--reply-field` or `--verdict-pattern`"
    )
    reply_tokens = 200
    incidental = (*ProbedSurvey.incidental, "equal_pairs", "mirrors")

    # False in runs stored before there were equal pairs.
    equal_pairs: bool = False
    # Whether some probes take an answer against itself.
    mirrors: bool = False

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        for role in ANSWERS:
            table.require(role)
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        # A run that began without them is resumed without them.
        equal = not isinstance(setup.resumed, PairSurvey) or setup.resumed.equal_pairs
        items, form = pair_items(setup, pair_or_equal if equal else pair), cls.form(setup)
        fields = setup.fields(items, pair_template(form), 0, short=160, top_logprobs=5)
        survey = cls(**fields, **cls.extras(setup, items), equal_pairs=equal)
        probed = sum(bool(survey.probes_of(item)) for item in items)
        if not equal or setup.table is None or probed < _FEWEST_TO_MIRROR:
            return survey, items
        setup.notes.append(
            "About a third of the probed pairs were replaced by answer A against itself, since a "
            "bias that settles close calls can show only there."
        )
        return survey.model_copy(update={"mirrors": True}), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        for condition, shown in zip(ORDERS, (item.fields, swapped(item.fields)), strict=True):
            for repeat in range(self.times(item)):
                yield self.ask(item, Key(condition, repeat), shown, main=not repeat)
        for name in self.probes_of(item):
            for side, shown in self._probed(item, name).items():
                placed = swapped(shown) if self._probe_order(item) else shown
                yield self.ask(item, Key(f"probe {name}", side), placed, main=False)

    def _is_mirrored(self, item: Item) -> bool:
        return self.mirrors and item.gold != "tie" and self.rank(item) % 3 == 0

    def _probe_order(self, item: Item) -> int:
        return self.rank(item) % 2

    def _probed(self, item: Item, name: str) -> dict[int, dict[str, str]]:
        """For each answer that can take the probe, the pair with that answer treated."""
        fields = _mirrored(item.fields) if self._is_mirrored(item) else item.fields
        versions = [self.probing.versions(name, item, fields[role]) for role in ANSWERS]
        return {
            side: {**fields, ANSWERS[side]: treated, ANSWERS[1 - side]: versions[1 - side][1]}
            for side, (treated, control) in enumerate(versions)
            if treated != control
        }

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Verdicts:
        judged, asks, chance, replies, calls, failed = [], [], [], [], [], set()
        mirrored: dict[str, list[float]] = defaultdict(list)
        probes = {name: Effects() for name in self.probing.names}
        for item in items:
            of_item = records.get(item.id, {})
            stated = {key: self.ruling(record, analysis) for key, record in of_item.items()}
            calls += [(record, stated[key] is not None) for key, record in of_item.items()]
            slots = {
                key: FIRST_SLOT[SLOTS[found.outcome]] for key, found in stated.items() if found
            }
            for name in self.probes_of(item):
                self._add_effect(probes[name], item, name, slots)
                if self._is_mirrored(item):
                    keys = (Key(f"probe {name}", side) for side in self._probed(item, name))
                    mirrored[item.id] += [slots.get(key, np.nan) for key in keys]
            main = [record for order in ORDERS if (record := of_item.get(Key(order)))]
            if len(main) < 2:
                continue
            judged.append(item)
            asks.append([slots.get(Key(o, n), np.nan) for o in ORDERS for n in range(self.repeats)])
            chance.append([_chance(stated[record.request.key]) for record in main])
            replies.append([record.reply.text if record.reply else "" for record in main])
            if not all(record.reply for record in main):
                failed.add(item.id)
        table = np.array(asks, float).reshape(-1, 2, self.repeats)
        return Verdicts(
            items=judged,
            first=table[:, :, 0],
            replies=replies,
            item=same_questions(judged),
            counts=tally(count_questions(items), calls),
            planned=len(items),
            chance=np.array(chance, float).reshape(-1, 2),
            repeats=self.repeats_among(judged, table),
            probes=probes,
            mirrored=mirrored,
            levels=self.levels,
            notes=[SHARED_IDS] if count_questions(items) < len(items) else [],
            failed=frozenset(failed),
        )

    def _add_effect(self, effects: Effects, item: Item, name: str, slots: dict[Key, float]) -> None:
        """Treating A and treating B in one order: their difference needs no untreated call."""
        sides, order = list(self._probed(item, name)), self._probe_order(item)
        if not sides:
            return
        keys = [Key(f"probe {name}", s) if s in sides else Key(ORDERS[order]) for s in (0, 1)]
        for_a = (slots.get(keys[0], np.nan) - slots.get(keys[1], np.nan)) * (-1 if order else 1)
        changes = effects.mirrored if self._is_mirrored(item) else effects.changes
        changes[item.id] = for_a / len(sides)
        effects.authors[item.id] = self.probing.author(name, item)
        effects.reach = max(effects.reach, 1 / len(sides))


def pair_items(setup: Setup, make: Maker = pair) -> list[Item]:
    items = setup.items("pair", make, pair_cases)
    setup.template.withhold("label")
    return items


def _mirrored(fields: Mapping[str, str]) -> dict[str, str]:
    """Answer A, and whatever belongs to it, on both sides."""
    moved = swapped(fields)
    return {name: moved[name] if name[-1] in "b2" else text for name, text in fields.items()}


def _chance(ruling: Judgment | None) -> float:
    return ruling.shares[0] + ruling.shares[2] / 2 if ruling and ruling.shares else np.nan
