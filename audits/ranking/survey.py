"""Asking which of two systems' answers is better, in both orders, for the pairs that are due."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.rows import same_items
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.pairwise.evidence import FIRST_SLOT
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.probes.asking import VerdictSurvey
from voirdire.audits.ranking.contexts import answer_field, context_field, entry_of, side_by_side
from voirdire.audits.ranking.evidence import Tournament
from voirdire.audits.ranking.fixtures import Fixtures, pair_name
from voirdire.audits.ranking.forfeits import FORFEIT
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
from voirdire.types import Item, ItemRecords, Key, Records, Request

# The column with a question's labels: as JSON, by `pair_name`, the score of the first system.
LABELS = "pair_labels"
# The column with the systems that owe a question an answer: their names, as JSON.
OWING = "systems_owing"
_SLOT_WORDS = {1.0: "A", 0.5: "tie", 0.0: "B"}


class RankSurvey(VerdictSurvey):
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
        optional = {LABELS, OWING, *map(context_field, range(len(systems)))}
        items = setup.items(
            "pair", pair, lambda table, _, extra: _questions(table, {*extra, *answers}, optional)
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
        sample = {"answer_a": "a", "answer_b": "b"}
        if context_field(0) in items[0].fields:
            sample["context"] = "c"
        shown = [replace(item, fields=item.fields | sample) for item in items]
        survey = cls(
            **setup.fields(shown, pair_template(cls.form(setup)), 0, short=160),
            **cls.asking(setup),
            systems=systems,
            fixtures=fixtures,
        )
        return survey, items

    @property
    def pairing(self) -> Pairing:
        return Pairing(len(self.systems), max(self.fixtures.cutoffs))

    def named(self, first: int, second: int) -> str:
        return pair_name(self.systems[first], self.systems[second])

    def advanced(self, contest: Tournament, stride: int) -> Self:
        """At the look that the games so far call for."""
        pairing = self.pairing
        # The fixtures list the pairs in this order.
        depths = dict(zip(pairing.pairs, self.fixtures.depths.values(), strict=True))
        if len(contest.judged.games.read.score):
            with widened(len(self.fixtures.cutoffs)):
                depths = pairing.advance(depths, contest.standings(), stride)
        fixtures = self.fixtures.at({self.named(*pair): size for pair, size in depths.items()})
        return self.model_copy(update={"fixtures": fixtures})

    def _scheduled(self, item: Item) -> list[Pair]:
        place = self.rank(item)
        pairs = zip(self.pairing.pairs, self.fixtures.depths, strict=True)
        return [pair for pair, name in pairs if place < self.fixtures.cutoff(name)]

    def due(self, item: Item) -> list[Pair]:
        return _answered(item, self._scheduled(item))

    def _forfeited(self, item: Item) -> Iterator[tuple[Pair, float]]:
        """With the score of the first."""
        owing = json.loads(item.fields.get(OWING) or "[]")
        for one, other in self._scheduled(item) if owing else ():
            a, b = _texts(item, one, other)
            if (a and self.systems[other] in owing) or (b and self.systems[one] in owing):
                yield (one, other), float(bool(a))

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
            if _alike(item, one, other):
                continue
            a, b = (entry_of(item, system) for system in (one, other))
            if not self.cases:
                a, b = (entry._replace(text=fenced(entry.text)) for entry in (a, b))
            for key, first, second in (((one, other), a, b), ((other, one), b, a)):
                shown = item.fields | side_by_side(first, second, swaps=self.judged_with > 1)
                yield self.ask(item, Key(self.named(*key)), shown, main=False)

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Tournament:
        games: list[tuple[float, ...]] = []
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
                alike = _alike(item, one, other)
                if not alike and not all(key in rulings for key in keys):
                    continue
                scores = [
                    0.5 if alike else FIRST_SLOT[SLOTS[found.outcome] if found else None]
                    for found in map(rulings.get, keys)
                ]
                label = labels.get(self.named(one, other), np.nan)
                games.append((number, one, other, scores[0], label, len(a) - len(b), 0))
                games.append((number, other, one, scores[1], 1 - label, len(b) - len(a), 0))
                rows.append(self._row(item, (one, other), [*scores, label]))
            for (one, other), score in self._forfeited(item):
                games.append((number, one, other, score, np.nan, np.nan, 1))
                games.append((number, other, one, 1 - score, np.nan, np.nan, 1))
                row = self._row(item, (one, other), [score, 1 - score, np.nan])
                rows.append(row | {FORFEIT: "yes"})
        if any(FORFEIT in row for row in rows):
            rows = [row | {FORFEIT: row.get(FORFEIT, "")} for row in rows]
        table = np.array(games, float).reshape(-1, 7).T
        source, first, second = table[:3].astype(np.intp)
        shown = ([item.fields.get(role, "") for item in items] for role in ("question", "context"))
        question = same_items([item.id for item in items], *shown)
        possible = ((i, *pair) for i in items for pair in _answered(i, self.pairing.pairs))
        texts = (i.fields[answer_field(n)] for i in items for n in range(len(self.systems)))
        return Tournament(
            names=self.systems,
            games=Games(len(self.systems), first, second, table[3], question[source]),
            labels=table[4],
            longer=table[5],
            forfeit=table[6] > 0,
            length=float(np.mean([len(text) for text in texts if text] or [0])),
            items=items,
            source=source,
            counts=tally(len(set(question[source].tolist())), calls),
            looks=len(self.fixtures.cutoffs),
            round_robin=2 * sum(not _alike(*meeting) for meeting in possible),
            rows=rows,
        )

    def _row(self, item: Item, pair: Pair, scores: Sequence[float]) -> dict[str, object]:
        row: dict[str, object] = {"question_id": item.id}
        row |= {k: item.fields[k] for k in ("question", "context") if k in item.fields}
        if context_field(0) in item.fields:
            row.pop("context", None)
            own = (entry_of(item, system).context for system in pair)
            row |= zip(("context_a", "context_b"), own, strict=True)
        row |= zip(("model_a", "model_b"), (self.systems[n] for n in pair), strict=True)
        row |= zip(("answer_a", "answer_b"), _texts(item, *pair), strict=True)
        words = (_SLOT_WORDS.get(score, "") for score in scores)
        return row | dict(zip(("verdict", "verdict_swapped", "label"), words, strict=True))


def _questions(table: Table, extra: set[str], optional: set[str]) -> list[Item]:
    kept = extra | (optional & table.columns.keys())
    table.mapping["candidate"] = ",".join(sorted(kept))
    rows = item_fields(table, ("question", "context", "reference", "rubric"), kept)
    return list(map(Item, item_ids(table), rows))


def _texts(item: Item, one: int, other: int) -> tuple[str, str]:
    return item.fields[answer_field(one)], item.fields[answer_field(other)]


def _alike(item: Item, one: int, other: int) -> bool:
    """The same answer from the same context is a tie, with no need to ask."""
    return entry_of(item, one) == entry_of(item, other)


def _answered(item: Item, pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if all(_texts(item, *pair))]
