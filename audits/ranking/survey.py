"""Asking which of two systems' answers is better, in both orders, for the pairs that are due."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.rows import same_items
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import Strand
from voirdire.audits.pairwise.evidence import FIRST_SLOT
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.probes.evidence import Bundle, Mirror
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.audits.ranking.evidence import Tournament
from voirdire.audits.ranking.fixtures import Fixtures, pair_name
from voirdire.audits.ranking.settings import Entrants
from voirdire.client.prompting import rank
from voirdire.data.items import item_fields, item_ids
from voirdire.data.starters.pairs import pair
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.cases import pair_template
from voirdire.judge.hearing import fenced
from voirdire.reading.verdicts import SLOTS
from voirdire.stats.bradley_terry import Games
from voirdire.stats.looks import widened
from voirdire.stats.pairing import Pair, Pairing
from voirdire.stats.standings import Standings
from voirdire.types import Item, ItemRecords, Key, Records, Request

# The column with a question's labels: as JSON, by `pair_name`, the score of the first system.
LABELS = "pair_labels"
_SLOT_WORDS = {1.0: "A", 0.5: "tie", 0.0: "B"}


def answer_field(system: int) -> str:
    return f"answer_no{system}"


class RankSurvey(ProbedSurvey):
    name = "rank"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = PairSurvey.sizes
    expected = PairSurvey.expected
    reply_tokens = PairSurvey.reply_tokens

    systems: tuple[str, ...]
    fixtures: Fixtures

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        entrants = setup.settings.part(Entrants)
        if not (systems := entrants.systems):
            raise InputError("`rank` is a command of its own: `voirdire rank FILE...`.")
        answers = list(map(answer_field, range(len(systems))))
        items = setup.items(
            "pair", pair, lambda table, _, extra: _questions(table, {*extra, *answers})
        )
        pairing = Pairing(len(systems), len(items))
        possible = sum(len(_answered(item, pairing.pairs)) for item in items)
        # Where each question has few answers, there is little to save and no look to spare.
        whole = entrants.all_pairs or 2 * possible <= len(pairing.pairs) * len(items)
        fixtures = Fixtures.of(
            pairs=[pair_name(systems[one], systems[other]) for one, other in pairing.pairs],
            looks=[len(items)] if whole else pairing.looks,
            ranks=[rank(setup.settings.seed, item) for item in items],
        )
        if isinstance(setup.resumed, RankSurvey):
            fixtures = fixtures.after(setup.resumed.fixtures)
        shown = [replace(i, fields=i.fields | {"answer_a": "a", "answer_b": "b"}) for i in items]
        cases = setup.target.route == "function"
        survey = cls(
            **setup.fields(shown, pair_template(cls.form(setup)), 0, short=160),
            typed=cls.form(setup) == "json" and not cases,
            cases=cases,
            judged_with=3 if setup.target.name.startswith("judge/") else 1,
            systems=systems,
            fixtures=fixtures,
        )
        return survey, items

    def strands(self) -> Mapping[str, Strand]:
        """Its looks follow the standings, and no check."""
        return {}

    def contrasts(self, item: Item, bundle: Bundle) -> list[Mirror]:
        """It has no probes."""
        return []

    def probe_calls(self, item: Item, bundle: Bundle) -> Iterator[Request]:
        return iter(())

    @property
    def pairing(self) -> Pairing:
        return Pairing(len(self.systems), max(self.fixtures.cutoffs))

    def named(self, first: int, second: int) -> str:
        return pair_name(self.systems[first], self.systems[second])

    def advanced(self, games: Games, stride: int) -> Self:
        """At the look that these games call for."""
        pairing = self.pairing
        # The fixtures list the pairs in this order.
        depths = dict(zip(pairing.pairs, self.fixtures.depths.values(), strict=True))
        if len(games.read.score):
            with widened(len(self.fixtures.cutoffs)):
                depths = pairing.advance(depths, Standings(games), stride)
        fixtures = self.fixtures.at({self.named(*pair): size for pair, size in depths.items()})
        return self.model_copy(update={"fixtures": fixtures})

    def due(self, item: Item) -> list[Pair]:
        place = self.rank(item)
        pairs = zip(self.pairing.pairs, self.fixtures.depths, strict=True)
        return _answered(item, [pair for pair, name in pairs if place < self.fixtures.cutoff(name)])

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        return self._requests(item, self.due(item))

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        """With as many pairs as the later looks may add."""
        fixtures = self.fixtures
        due = self.due(item)
        others = [pair for pair in _answered(item, self.pairing.pairs) if pair not in due]
        scheduled = sum(self.rank(item) < fixtures.cutoffs[n] for n in fixtures.depths.values())
        more = 0 if fixtures.ended else max(self.pairing.later - scheduled, 0)
        start = self.rank(item) % max(len(others), 1)
        return self._requests(item, due + (others[start:] + others[:start])[:more])

    def _requests(self, item: Item, pairs: Sequence[Pair]) -> Iterator[Request]:
        for one, other in pairs:
            texts = _texts(item, one, other)
            # The same answer twice is a tie, with no need to ask.
            if texts[0] == texts[1]:
                continue
            a, b = texts if self.cases else map(fenced, texts)
            for key, first, second in (((one, other), a, b), ((other, one), b, a)):
                shown = item.fields | {"answer_a": first, "answer_b": second}
                yield self.ask(item, Key(self.named(*key)), shown, main=False)

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Tournament:
        games = []
        calls = []
        rows: list[dict[str, object]] = []
        for number, item in enumerate(items):
            of_item = records.get(item.id, {})
            rulings = {key: self.ruling(record, analysis) for key, record in of_item.items()}
            calls += [(of_item[key], found is not None) for key, found in rulings.items()]
            labels = json.loads(item.fields.get(LABELS) or "{}")
            for one, other in self.due(item):
                a, b = _texts(item, one, other)
                keys = Key(self.named(one, other)), Key(self.named(other, one))
                if a != b and not all(key in rulings for key in keys):
                    continue
                scores = [
                    0.5 if a == b else FIRST_SLOT[SLOTS[found.outcome] if found else None]
                    for found in map(rulings.get, keys)
                ]
                label = labels.get(self.named(one, other), np.nan)
                games.append((number, one, other, scores[0], label, len(a) - len(b)))
                games.append((number, other, one, scores[1], 1 - label, len(b) - len(a)))
                rows.append(self._row(item, (one, other), [*scores, label]))
        table = np.array(games, float).reshape(-1, 6).T
        source, first, second = table[:3].astype(np.intp)
        shown = ([item.fields.get(role, "") for item in items] for role in ("question", "context"))
        question = same_items([item.id for item in items], *shown)
        possible = (_texts(i, *pair) for i in items for pair in _answered(i, self.pairing.pairs))
        return Tournament(
            names=self.systems,
            games=Games(len(self.systems), first, second, table[3], question[source]),
            labels=table[4],
            longer=table[5],
            items=items,
            source=source,
            counts=tally(len(set(question[source].tolist())), calls),
            looks=len(self.fixtures.cutoffs),
            round_robin=2 * sum(a != b for a, b in possible),
            rows=rows,
        )

    def _row(self, item: Item, pair: Pair, scores: Sequence[float]) -> dict[str, object]:
        row: dict[str, object] = {"question_id": item.id}
        row |= {k: item.fields[k] for k in ("question", "context") if k in item.fields}
        row |= zip(("model_a", "model_b"), (self.systems[n] for n in pair), strict=True)
        row |= zip(("answer_a", "answer_b"), _texts(item, *pair), strict=True)
        words = (_SLOT_WORDS.get(score, "") for score in scores)
        return row | dict(zip(("verdict", "verdict_swapped", "label"), words, strict=True))


def _questions(table: Table, extra: set[str]) -> list[Item]:
    table.mapping["candidate"] = ",".join(sorted(extra))
    kept = extra | ({LABELS} & table.columns.keys())
    rows = item_fields(table, ("question", "context", "reference", "rubric"), kept)
    return list(map(Item, item_ids(table), rows))


def _texts(item: Item, one: int, other: int) -> tuple[str, str]:
    return item.fields[answer_field(one)], item.fields[answer_field(other)]


def _answered(item: Item, pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if all(_texts(item, *pair))]
