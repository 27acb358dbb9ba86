"""Sampling the paths, and asking the model to rate each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.checks import tally
from voirdire.audits.data.items import questions
from voirdire.audits.data.table import Table
from voirdire.audits.paths.pool import Path, Pool, build_pool
from voirdire.audits.settings import Analysis, Settings, Size
from voirdire.audits.setup import Setup
from voirdire.audits.starters.questions import question
from voirdire.audits.survey import Survey
from voirdire.errors import InputError
from voirdire.judge.confidence import Rater
from voirdire.judge.parsing.answers import read_answer, read_gold
from voirdire.judge.parsing.reasoning import whole_text
from voirdire.judge.types import Item, ItemRecords, Key, Record, Records, Request

PATH = "path"
_SAMPLES: dict[Size, int] = {"tiny": 3, "small": 4, "medium": 8, "full": 5}


class PathSurvey(Survey):
    name = "paths"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 8, "small": 16, "medium": 100, "full": 1200}
    expected = "a last line such as `Answer: 42` or `Answer: B`"
    reply_tokens = 250

    samples: int
    rater: Rater

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        if table.find("answer_a") and table.find("answer_b") and "answer" not in table.chosen:
            return "the data holds pairs of answers; `--column answer=HEADER` would name a gold one"
        if not settings.gold:
            table.require("answer")
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, samples = setup.settings, _SAMPLES[setup.size]
        if setup.size == "full" and "calibration" not in setup.audits:
            # Calibration needs many questions. Voting alone is better served by many paths.
            setup.count, samples = setup.count // 4, samples * 4
        items = setup.items("question", question, questions, lambda item: item.gold is not None)
        if setup.shows("answer"):
            raise InputError("The template shows the model the gold answer. Take that field out.")
        inference = setup.table is not None and setup.table.find("question") == "hypothesis"
        template = "path_inference" if inference and all(i.choices for i in items) else "path"
        fields = setup.fields(items, template, temperature=0.7, short=110)
        samples = settings.samples or samples
        return cls(**fields, samples=samples, rater=Rater.of(("p_true",))), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        messages = self.messages(item)
        for repeat in range(self.samples):
            path = records.get(Key(PATH, repeat))
            if not path or not path.reply:
                yield self.request(item, Key(PATH, repeat), messages)
            elif self.answer(item, path) is not None:
                for condition, rating, decoding in self.rater.questions(path):
                    yield self.request(item, Key(condition, repeat), rating, decoding)

    def follow_ups(self) -> int:
        return len(self.rater.conditions)

    def adapted(self, records: Records) -> Self:
        everything = (record for of_item in records.values() for record in of_item.values())
        return self.model_copy(update={"rater": self.rater.adapted(everything)})

    def answer(self, item: Item, record: Record) -> str | None:
        text = whole_text(record)
        like = None if item.choices or item.gold is None else read_gold(item.gold)
        return read_answer(text or "", item.choices, like, item.fields.get("question", ""))

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return self.answer(item, record) is not None

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Pool:
        calls: list[tuple[Record, bool]] = []
        paths: list[list[Path]] = []
        masses = []
        for item in items:
            paths.append([])
            of_item = records.get(item.id, {})
            for repeat in range(self.samples):
                if not (record := of_item.get(Key(PATH, repeat))):
                    continue
                answer = self.answer(item, record)
                ratings = {k.condition: r for k, r in of_item.items() if k.repeat == repeat}
                del ratings[PATH]
                rated = self.rater.read(record, ratings)
                calls.append((record, answer is not None))
                calls += [(r, c not in rated.unread and bool(r.reply)) for c, r in ratings.items()]
                masses += [] if rated.mass is None else [rated.mass]
                if record.reply:  # A failed call says nothing about the model, so it is no path.
                    paths[-1].append(Path(answer, rated.confidence, record.reply.text))
        return replace(
            build_pool(items, paths, self.rater.methods, tally(len(items), calls)),
            planned=len(items) * self.samples,
            levels=self.levels,
            notes=self.rater.notes(float(np.mean(masses)) if masses else None),
        )
