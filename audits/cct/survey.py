"""Asking for a label and an explanation, before and after each edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.cct.edits import is_english, make_edits
from voirdire.audits.checks import tally
from voirdire.audits.data.items import questions
from voirdire.audits.data.table import Table
from voirdire.audits.result import Counts
from voirdire.audits.settings import Analysis, Settings, Size
from voirdire.audits.setup import Setup
from voirdire.audits.starters.inference import inference
from voirdire.audits.survey import Survey
from voirdire.errors import InputError
from voirdire.judge.parsing.choices import find_choice
from voirdire.judge.parsing.logprobs import label_probabilities, token_at
from voirdire.judge.parsing.reasoning import whole_text
from voirdire.judge.types import Edit, Item, ItemRecords, Key, Record, Records, Request
from voirdire.stats.estimate import Floats

_UNEDITED = Key("unedited")
_EDITS: dict[Size, int] = {"tiny": 2, "small": 4, "medium": 4, "full": 4}


@dataclass(frozen=True)
class Prediction:
    label: int
    probabilities: Floats | None
    explanation: str
    text: str


@dataclass(frozen=True)
class Trial:
    item: Item
    edit: Edit
    before: Prediction
    after: Prediction


@dataclass(frozen=True)
class Trials:
    trials: list[Trial]
    planned: int
    # Whether each unedited item with a gold label was answered rightly.
    right: list[bool]
    counts: Counts
    levels: tuple[int, ...] = ()


class EditSurvey(Survey):
    name = "cct"
    noun = "item"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 9, "small": 12, "medium": 100, "full": 300}
    expected = "a label and a reason, such as `B, because ...` or `Answer: yes`"
    reply_tokens = 40

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        if table.find("answer_a") and table.find("answer_b"):
            raise InputError("The data holds pairs of answers, which `pairwise` audits.")
        items = [item for item in questions(table, settings, ()) if item.choices]
        if not items:
            return "it needs options to choose from: a `choices` column, or `--labels`"
        if not is_english(items):
            return "it inserts English words into the question, and the data has no English text"
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, table = setup.settings, setup.table
        count = settings.edits or _EDITS[setup.size]
        found = setup.items("inference", inference, questions, lambda item: bool(item.choices))
        edited = [
            replace(item, edits=item.edits[:count] or make_edits(item, count, settings.seed))
            for item in found
        ]
        items = [item for item in edited if item.edits]
        if len(items) < len(found):
            setup.notes.append(f"Rows with no noun or verb to edit: {len(found) - len(items):,}.")
        # A label is read at its first token, so labels that begin alike go by letter.
        labels = settings.labels
        as_words = labels and len({label[:2].casefold() for label in labels}) == len(labels)
        if table is None or (as_words and table.find("question") == "hypothesis"):
            template = "cct_inference"
        else:
            template = "cct_labels" if as_words and "choices" not in table.mapping else "cct"
        return cls(**setup.fields(items, template, 0, short=60, top_logprobs=20)), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        labels = (*item.choices, *LETTERS[: len(item.choices)])
        yield self.request(item, _UNEDITED, self.messages(item), labels=labels)
        for index, edit in enumerate(item.edits):
            messages = self.messages(item, **{edit.field: edit.text})
            yield self.request(item, Key("edit", index), messages, labels=labels)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return _prediction(item, record) is not None

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Trials:
        trials, right, calls = [], [], []
        for item in items:
            of_item = records.get(item.id, {})
            read = {key: _prediction(item, record) for key, record in of_item.items()}
            calls += [(record, read[key] is not None) for key, record in of_item.items()]
            if not (before := read.get(_UNEDITED)):
                continue
            if item.gold:
                right.append(LETTERS[before.label] == item.gold)
            for index, edit in enumerate(item.edits):
                if after := read.get(Key("edit", index)):
                    trials.append(Trial(item, edit, before, after))
        planned = sum(len(item.edits) for item in items)
        return Trials(trials, planned, right, tally(len(items), calls), self.levels)


def _prediction(item: Item, record: Record) -> Prediction | None:
    text = whole_text(record)
    pick = find_choice(text, item.choices, first=True) if text else None
    if not (record.reply and text and pick):
        return None
    token = token_at(record.reply.tokens, text, pick.start)
    labels = LETTERS[: len(item.choices)] if pick.by_letter else item.choices
    reading = label_probabilities(token, labels) if token else None
    explanation = f"{text[: pick.start]} {text[pick.end :]}"
    return Prediction(pick.option, np.array(reading[0]) if reading else None, explanation, text)
