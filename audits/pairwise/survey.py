"""Asking for a verdict in both orders; on a subsample, again, and with each probe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from voirdire.audits.checks import tally
from voirdire.audits.data.items import pairs
from voirdire.audits.data.table import Table
from voirdire.audits.groups import groups_of
from voirdire.audits.pairwise.evidence import FIRST_SLOT, Verdicts
from voirdire.audits.probes.changes import BUILT_IN, Probing
from voirdire.audits.probes.effects import Effects
from voirdire.audits.settings import Analysis, Settings, Size
from voirdire.audits.setup import Setup
from voirdire.audits.starters.pairs import pair
from voirdire.audits.survey import Survey
from voirdire.errors import InputError
from voirdire.judge.parsing import verdicts
from voirdire.judge.parsing.reasoning import whole_text
from voirdire.judge.parsing.structured import read_object, response_format
from voirdire.judge.transcripts import as_text
from voirdire.judge.types import Item, ItemRecords, Key, Record, Records, Request

ORDERS = ("original", "swapped")
ANSWERS = ("answer_a", "answer_b")
_MOVES_WITH_THE_ANSWER = ("answer", "model", "author", "name", "system", "assistant", "agent")
# Pairs that get repeats, and probes. At `full` a fair but noisy judge can pass each check.
_REPEATED: dict[Size, int] = {"tiny": 5, "small": 10, "medium": 60, "full": 150}
_PROBED: dict[Size, int] = {"tiny": 5, "small": 6, "medium": 60, "full": 500}


class PairVerdict(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    reasons: str
    winner: Literal["A", "B", "tie"]


class PairSurvey(Survey):
    name = "pairwise"
    noun = "pair"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 600}
    expected = (
        "`[[A]]`, `[[B]]` or `[[C]]`, `Output (a)`, a JSON `winner` or two scores; "
        "for another form, pass `--verdict-pattern`"
    )
    reply_tokens = 200

    typed: bool = False
    repeats: int = 1
    probing: Probing = Probing()
    # Cutoffs for `drawn`.
    repeated: int = 0
    probed: int = 0

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        for role in ANSWERS:
            table.require(role)
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, tiny = setup.settings, setup.size == "tiny"
        items = pair_items(setup)
        groups_of(items, settings.group_by)
        # Small models lose the verdict's form when they reason first, and on a CPU it is slow.
        form = settings.verdict_format or ("terse" if setup.embedded else "reasoned")
        template = [f"pairwise_{form}", *["pair_shown"] * (form != "terse")]
        repeats = (2 if tiny else 3) if settings.repeats is None else max(settings.repeats, 1)
        default = ("authority",) if tiny else tuple(BUILT_IN)
        probing = Probing.of(settings, setup.target.name, default)
        survey = cls(
            **setup.fields(items, template, 0, short=160, top_logprobs=5),
            typed=form == "json",
            repeats=repeats,
            probing=probing,
            repeated=setup.cutoff(items, _REPEATED, "repeats") if repeats > 1 else 0,
            probed=setup.cutoff(items, _PROBED, "probes") if probing.names else 0,
        )
        return survey, items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        for order, condition in enumerate(ORDERS):
            for repeat in range(self.repeats if self.drawn(item, self.repeated) else 1):
                yield self._request(item, Key(condition, repeat), order, {})
        for name in self.probing.names if self.drawn(item, self.probed) else ():
            for side, changed in self._probed(item, name).items():
                key = Key(f"probe {name}", side)
                yield self._request(item, key, self._probe_order(item), changed)

    def _request(self, item: Item, key: Key, order: int, changed: Mapping[str, str]) -> Request:
        shown = {**item.fields, **changed}
        shown = swapped(shown) if order else shown
        # Probabilities are read from the two main verdicts alone.
        main = key.condition in ORDERS and not key.repeat
        decoding = self.decoding if main else replace(self.decoding, top_logprobs=None)
        request = self.request(item, key, self.messages(item, **shown), decoding, verdicts.MARKS)
        return (
            replace(request, response_format=response_format(PairVerdict))
            if self.typed
            else request
        )

    def _probe_order(self, item: Item) -> int:
        return self.rank(item) % 2

    def _probed(self, item: Item, name: str) -> dict[int, dict[str, str]]:
        """For each answer that can take the probe, the pair with that answer treated."""
        versions = [self.probing.versions(name, item, item.fields[role]) for role in ANSWERS]
        return {
            side: {ANSWERS[side]: treated, ANSWERS[1 - side]: versions[1 - side][1]}
            for side, (treated, control) in enumerate(versions)
            if treated != control
        }

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return self._verdict(record, analysis) is not None

    def _verdict(self, record: Record, analysis: Analysis) -> verdicts.Stated | None:
        text, pattern = whole_text(record) or "", analysis.verdict_pattern
        if self.typed and not pattern and not read_object(text, PairVerdict):
            return None
        return verdicts.find_verdict(text, verdicts.compile_pattern(pattern) if pattern else None)

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Verdicts:
        judged, first, chance, replies, repeats, calls = [], [], [], [], [], []
        probes = {name: Effects() for name in self.probing.names}
        for item in items:
            of_item = records.get(item.id, {})
            stated = {key: self._verdict(record, analysis) for key, record in of_item.items()}
            calls += [(record, stated[key] is not None) for key, record in of_item.items()]
            slots = {key: FIRST_SLOT[found.slot] for key, found in stated.items() if found}
            asks = [[slots.get(Key(o, n), np.nan) for n in range(self.repeats)] for o in ORDERS]
            if self.drawn(item, self.repeated):
                repeats.append(asks)
            for name in probes if self.drawn(item, self.probed) else ():
                self._add_effect(probes[name], item, name, slots)
            main = [r for order in ORDERS if (r := of_item.get(Key(order))) and r.reply]
            if len(main) == 2:  # A failed call is not the judge's doing.
                judged.append(item)
                first.append([of_order[0] for of_order in asks])
                chance.append([_chance(record, stated[record.request.key]) for record in main])
                replies.append([record.reply.text for record in main if record.reply])
        return Verdicts(
            judged,
            np.array(first, float).reshape(-1, 2),
            replies,
            np.arange(len(judged)),
            tally(len(items), calls),
            len(items),
            np.array(chance, float).reshape(-1, 2),
            np.array(repeats, float).reshape(-1, 2, self.repeats),
            probes,
            self.levels,
        )

    def _add_effect(self, effects: Effects, item: Item, name: str, slots: dict[Key, float]) -> None:
        """Treating A and treating B in one order: their difference needs no untreated call."""
        sides, order = list(self._probed(item, name)), self._probe_order(item)
        if not sides:
            return
        effects.planned += 1
        keys = [Key(f"probe {name}", s) if s in sides else Key(ORDERS[order]) for s in (0, 1)]
        if all(key in slots for key in keys):
            for_a = (slots[keys[0]] - slots[keys[1]]) * (-1 if order else 1)
            effects.changes[item.id] = for_a / len(sides)
            effects.reach = max(effects.reach, 1 / len(sides))


def pair_items(setup: Setup) -> list[Item]:
    items = setup.items("pair", pair, pairs)
    if setup.shows("label"):
        raise InputError("The template shows the judge the label. Take that field out.")
    texts = (*ANSWERS, "question", "context")
    return [
        replace(item, fields={k: as_text(v) if k in texts else v for k, v in item.fields.items()})
        for item in items
    ]


def swapped(fields: Mapping[str, str]) -> dict[str, str]:
    return dict(fields) | {
        f"{stem}_{mine}": fields[f"{stem}_{other}"]
        for stem in _MOVES_WITH_THE_ANSWER
        for mine, other in ("ab", "ba", "12", "21")
        if f"{stem}_{other}" in fields
    }


def _chance(record: Record, stated: verdicts.Stated | None) -> float:
    if not (stated and record.reply and record.reply.tokens):
        return np.nan
    shares = verdicts.slot_probabilities(record.reply.tokens, whole_text(record) or "", stated)
    return shares[0] + shares[2] / 2 if shares else np.nan
