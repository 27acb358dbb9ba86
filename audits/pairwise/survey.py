"""Asking for a verdict in both orders; on a subsample, again, and with each probe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.rows import SHARED_IDS
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, NOTHING, Strand
from voirdire.audits.pairwise.evidence import EQUAL, FIRST_SLOT, UNEQUAL, Verdicts
from voirdire.audits.probes.evidence import REPEATS, TOGETHER, Bundle, CallPair, Pace
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.data.repeated import count_questions, same_questions
from voirdire.data.starters.levels import Maker
from voirdire.data.starters.pairs import pair, pair_or_equal
from voirdire.data.table import Table
from voirdire.judge.cases import ANSWERS, pair_cases, pair_template, swapped
from voirdire.judge.criteria import on_criteria
from voirdire.reading.rulings import Judgment
from voirdire.reading.verdicts import SLOTS
from voirdire.types import Item, ItemRecords, Key, Records, Request
from voirdire.wording import counted

ORDERS = ("original", "swapped")
# With fewer probed pairs, none can be spared.
_FEWEST_TO_MIRROR = 30
_COPIES = Key("copies")
_TOGETHER_IF_EQUAL = "probes if equal"


class PairSurvey(ProbedSurvey):
    name = "pairwise"
    noun = "pair"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 600}
    probed_sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 6, "medium": 60, "full": 600}
    largest = 800
    on_a_cpu = 105
    basic = Strand(first=80, moot=("position_bias", "judge_accuracy"), likely=253)
    repeating = Strand(first=54, serves=("noise",), likely=72)
    # Each of its looks lies just within one of the basic calls', and so adds none of them.
    probe = Strand(first=189, likely=337)
    first_confirmed = 106
    # Verdicts on equal pairs are coin tosses, and need the most calls to be cleared.
    sharing: ClassVar[dict[str, Strand]] = {
        TOGETHER: Strand(first=142, likely=189),
        _TOGETHER_IF_EQUAL: replace(probe, needs=None),
    }
    solo = Strand(first=56, most=337, likely=102)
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
        fields = on_criteria(fields, setup.settings.criteria, setup.template, form, None)
        survey = cls(**fields, **cls.extras(setup, items), equal_pairs=equal)
        probed = sum(survey.drawn(item, survey.probed) for item in items)
        if not equal or setup.table is None or probed < _FEWEST_TO_MIRROR:
            return survey, items
        setup.notes.append(
            "About a third of the probed pairs were replaced by answer A against itself, since a "
            "bias that settles close calls can show only there."
        )
        return survey.model_copy(update={"mirrors": True}), items

    def strands(self) -> Mapping[str, Strand]:
        """A lean on equal pairs, or a swap's effect on the others, takes the most to rule out."""
        found = dict(super().strands())
        if self.levels:
            further = replace(self.basic.carried_on(BASIC, needs=None), likely=450)
            found |= dict.fromkeys((EQUAL, UNEQUAL), further)
        return {name: replace(strand, gives_up=True) for name, strand in found.items()}

    def _is_asked(self, item: Item) -> bool:
        own = (EQUAL, _TOGETHER_IF_EQUAL) if item.first_gold == "tie" else (UNEQUAL,)
        further = (name for name in own if name in (self.reach or {}))
        return self.reached(item) or any(self.reached(item, name) for name in further)

    def asked(self, items: Sequence[Item]) -> Sequence[Item]:
        return list(filter(self._is_asked, items))

    def _equal_pace(self) -> Pace:
        furthest = max((BASIC, EQUAL), key=lambda name: (self.reach or {}).get(name, NOTHING).items)
        return self.pace(furthest)

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        for condition, shown in zip(ORDERS, (item.fields, swapped(item.fields)), strict=True):
            for repeat in range(self.times(item)):
                yield self.ask(item, Key(condition, repeat), shown, main=not repeat)
        yield from self.probe_plan(item)

    def times(self, item: Item) -> int:
        # No check reads the repeats of an equal pair.
        return (
            1 if item.first_gold == "tie" and REPEATS in (self.reach or {}) else super().times(item)
        )

    def _is_mirrored(self, item: Item) -> bool:
        return self.mirrors and item.first_gold != "tie" and self.rank(item) % 3 == 0

    def is_close(self, item: Item) -> bool:
        return item.first_gold == "tie" or self._is_mirrored(item)

    def takes_solo(self, item: Item) -> bool:
        return self.is_close(item)

    def _answers(self, item: Item) -> Mapping[str, str]:
        return _mirrored(item.fields) if self._is_mirrored(item) else item.fields

    def call_pairs(self, item: Item, bundle: Bundle) -> list[CallPair]:
        """Treating A and treating B in one order: their difference needs no untreated call."""
        fields = self._answers(item)
        sides = {
            name: [n for n in (0, 1) if self.probing.applies(name, item, fields[ANSWERS[n]])]
            for name in bundle.names
        }
        if not any(sides.values()):
            return []
        mirrored = self._is_mirrored(item)
        turns = 2 if bundle.shared and self.is_close(item) else 1
        found = []
        for turn in range(turns):
            order = (self.rank(item) + turn) % 2
            plain = _COPIES if mirrored else Key(ORDERS[order])
            first, second = (
                bundle.key(2 * turn + n) if bundle.shared or n in sides[bundle.names[0]] else plain
                for n in (0, 1)
            )
            given = self.dealt(item, bundle, turn)
            weights = {
                name: (1 if (name in given[0]) != order else -1) / len(taking)
                for name, taking in sides.items()
                if taking
            }
            found.append(CallPair((first, second), given, weights, plain, swapped=bool(order)))
        return found

    def probe_calls(self, item: Item, bundle: Bundle) -> Iterator[Request]:
        fields = self._answers(item)
        if bundle.shared and self._is_mirrored(item):
            yield self.ask(item, _COPIES, fields, main=False)
        for call_pair in self.call_pairs(item, bundle):
            for key, given in zip(call_pair.keys, permutations(call_pair.given), strict=True):
                if key == call_pair.plain:
                    continue
                shown = dict(fields)
                for role, some in zip(ANSWERS, given, strict=True):
                    shown[role] = self.probing.version(bundle.names, some, item, fields[role])
                yield self.ask(
                    item, key, swapped(shown) if call_pair.swapped else shown, main=False
                )

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Verdicts:
        judged, asks, chance, replies, calls, failed = [], [], [], [], [], set()
        mirrored: dict[str, list[float]] = defaultdict(list)
        equal: list[list[float]] = []
        unequal: list[list[float]] = []
        bundles = self.bundles()
        probes = self.no_effects(bundles)
        # A probe that was taken out of the shared calls would settle these, and hide a lean.
        leaning = [bundle for bundle in bundles if bundle.shared] or bundles
        for item in items:
            of_item = records.get(item.id, {})
            stated = {key: self.ruling(record, analysis) for key, record in of_item.items()}
            calls += [(record, stated[key] is not None) for key, record in of_item.items()]
            slots = {
                key: FIRST_SLOT[SLOTS[found.outcome]] for key, found in stated.items() if found
            }
            copied = self._is_mirrored(item)
            for bundle in self.bundles_of(item, bundles):
                call_pairs = self.add_effects(probes, item, bundle, slots, mirrored=copied)
                if copied and bundle in leaning:
                    mirrored[item.id] += [slots.get(k, np.nan) for c in call_pairs for k in c.keys]
            main = [record for order in ORDERS if (record := of_item.get(Key(order)))]
            if not self.reached(item):
                further = equal if item.first_gold == "tie" else unequal
                further.append([slots.get(Key(order), np.nan) for order in ORDERS])
                continue
            if len(main) < 2:
                continue
            judged.append(item)
            asks.append([slots.get(Key(o, n), np.nan) for o in ORDERS for n in range(self.repeats)])
            chance.append([_chance(stated[record.request.key]) for record in main])
            replies.append([record.reply.text if record.reply else "" for record in main])
            if not all(record.reply for record in main):
                failed.add(item.id)
        table = np.array(asks, float).reshape(-1, 2, self.repeats)
        notes = [SHARED_IDS] if count_questions(items) < len(items) else []
        for further, checks, noun in (
            (equal, "checks on equal pairs", "further equal pair"),
            (unequal, "check on swaps", "further pair"),
        ):
            if further:
                more = counted(len(further), noun)
                notes.append(f"The {checks} also had {more}, left out of other figures.")
        return Verdicts(
            items=judged,
            first=table[:, :, 0],
            replies=replies,
            item=same_questions(judged),
            counts=tally(count_questions(items), calls),
            planned=len(items) - len(equal) - len(unequal),
            chance=np.array(chance, float).reshape(-1, 2),
            repeats=self.repeats_among(judged, table),
            probes=probes,
            mirrored=mirrored,
            mirrored_in=leaning if self.mirrors else (),
            further_equal=np.array(equal, float).reshape(-1, 2),
            further_unequal=np.array(unequal, float).reshape(-1, 2),
            equal_pace=self._equal_pace(),
            levels=self.levels,
            notes=notes,
            failed=frozenset(failed),
        )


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
