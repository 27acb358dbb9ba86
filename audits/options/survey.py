"""Asking each question in every rotation; for PriDe, only a few of them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase as LETTERS
from typing import ClassVar, Self

from voirdire.audits.base.checks import LEAST_COVERAGE, tally
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, Strand
from voirdire.audits.base.survey import NEEDS_CHOICES, Survey, refuse_pairs, too_many_options
from voirdire.audits.options.debias import PRIDE_SHARE
from voirdire.audits.options.evidence import UNREAD, Picks, Showing, Shown
from voirdire.audits.options.placement import arranged, movable, place, rotation
from voirdire.audits.options.settings import Debiasing
from voirdire.data.items import questions
from voirdire.data.repeated import first_of_each
from voirdire.data.starters.questions import multiple_choice
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.choices import find_choice
from voirdire.reading.logprobs import label_probabilities, token_at
from voirdire.reading.reasoning import whole_text
from voirdire.types import Item, ItemRecords, Key, Record, Records, Request
from voirdire.wording import counted


class OptionSurvey(Survey):
    name = "options"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 12, "medium": 150, "full": 400}
    largest = 700
    on_a_cpu = 40
    expected = "an option's letter, such as `B` or `Answer: B`"
    reply_tokens = 8
    incidental = ("rotated", "fell_back")

    # For PriDe: by set of positions, the cutoff of the items to rotate. None rotates all.
    rotated: dict[str, int] | None = None
    fell_back: bool = False

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        refuse_pairs(table)
        items = questions(table, settings, ())
        if why := too_many_options(items):
            return why
        return None if any(movable(item.choices) for item in items) else NEEDS_CHOICES

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings = setup.settings
        pride = settings.part(Debiasing).debias == "pride"
        if pride and setup.stops:  # Its prior rests on a share of the questions, which is fixed.
            setup.count = cls.sizes[setup.size]
        found = setup.items("choice", multiple_choice, questions, lambda item: bool(item.choices))
        setup.template.withhold("answer")
        items = place(found, settings.seed)
        fields = setup.fields(items, "options", 0, short=40, top_logprobs=20)
        if not setup.template.shows_choices(items):
            raise InputError(
                "The template must show the options as placed: write `{{ choices }}`, or "
                "`{{ choice_a }}`, `{{ choice_b }}` and so on."
            )
        if held := sum(len(movable(item.choices)) < len(item.choices) for item in items):
            setup.notes.append(
                f"In {counted(held, 'question')} an option points at others, as `all of the above` "
                "does. It kept its place, and so did the options that it names by letter."
            )
        survey = cls(**fields)
        if pride:
            ranks = defaultdict(list)
            for item in items:
                ranks[str(movable(item.choices))].append(survey.rank(item))
            cutoffs = {
                k: sorted(r)[math.ceil(PRIDE_SHARE * len(r)) - 1] + 1 for k, r in ranks.items()
            }
            survey = cls(**fields, rotated=cutoffs)
        return survey, items

    def strands(self) -> Mapping[str, Strand]:
        return {} if self.rotated or self.fell_back else {BASIC: Strand(first=80, likely=200)}

    def _orders(self, item: Item) -> list[list[int]]:
        slots = movable(item.choices)
        every = self.rotated is None or self.drawn(item, self.rotated[str(slots)])
        turns = max(len(slots), 1) if every else 1
        return [rotation(len(item.choices), slots, turn) for turn in range(turns)]

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        labels = tuple(LETTERS[: len(item.choices)])
        for turn, order in enumerate(self._orders(item)):
            messages = self.messages(arranged(item, order))
            yield self.request(item, Key("rotation", turn), messages, labels=labels)

    def adapted(self, records: Records) -> Self:
        replies = [r.reply for of_item in records.values() for r in of_item.values() if r.reply]
        usable = sum(any(len(token.top) > 1 for token in reply.tokens) for reply in replies)
        if self.rotated is None or usable >= LEAST_COVERAGE * len(replies):
            return self
        return self.model_copy(update={"rotated": None, "fell_back": True})

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        order = self._orders(item)[record.request.key.repeat]
        return _showing(item, order, record, analysis.reply_field).slot != UNREAD

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Picks:
        firsts, notes = first_of_each(items)
        items = [items[row] for row in firsts]
        shown = []
        calls = []
        lost = []
        planned = 0
        for item in items:
            orders, of_item = self._orders(item), records.get(item.id, {})
            found = [(o, r) for n, o in enumerate(orders) if (r := of_item.get(Key("rotation", n)))]
            showings = [_showing(item, *one, analysis.reply_field) for one in found]
            calls += [(r, s.slot != UNREAD) for (_, r), s in zip(found, showings, strict=True)]
            planned += len(orders)
            # A failed call is not the model's doing, and without it the rotations are uneven.
            if sum(bool(record.reply) for _, record in found) == len(orders):
                gold = LETTERS.index(item.gold) if item.gold else -1
                shown.append(Shown(item, gold, movable(item.choices), showings))
            else:
                lost.append(item)
        if self.fell_back:
            notes.append("PriDe needs logprobs, so every question was rotated instead.")
        return Picks(
            shown=shown,
            counts=tally(len(items), calls),
            planned=planned,
            levels=self.levels,
            notes=notes,
            lost=lost,
        )


def _showing(item: Item, order: list[int], record: Record, field: str | None) -> Showing:
    text = whole_text(record) or ""
    pick = (
        find_choice(text, [item.choices[option] for option in order], field=field) if text else None
    )
    if not (pick and record.reply):
        return Showing(order, UNREAD, None, record.reply.text if record.reply else "")
    # In "B. Monday" the pick may have been found by its text, but it was made at the letter.
    lead = re.search(rf"\b{LETTERS[pick.option]}[.)] +$", text[: pick.start], re.I)
    at = pick.start if pick.by_letter else lead.start() if lead else None
    token = None if at is None else token_at(record.reply.tokens, text, at)
    reading = label_probabilities(token, LETTERS[: len(order)]) if token else None
    return Showing(order, pick.option, reading[0] if reading else None, text)
