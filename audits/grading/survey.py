"""Asking for a grade; on a subsample, again, and with each probe."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Counts
from voirdire.audits.base.rows import SHARED_IDS
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.probes.effects import Effects
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.data.repeated import count_questions, same_questions
from voirdire.data.starters.pairs import graded
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.cases import grading_template, scale_of, scale_values, single_cases
from voirdire.reading.grades import Scale
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item, ItemRecords, Key, Records, Request

_GRADE = "grade"


@dataclass(frozen=True)
class Grades:
    """A row for each answer asked about. A grade is its height above the lowest; NaN is lost."""

    items: Sequence[Item]
    scale: Scale
    said: Floats
    # The probability that the judge gave its own grade.
    confidence: Floats
    replies: Sequence[str]
    # Rows of one item are resampled together.
    item: Ints
    counts: Counts
    planned: int
    repeats: Repeats
    probes: dict[str, Effects] = field(default_factory=dict)
    levels: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)
    # The ids of the answers whose call failed, which is not the judge's doing.
    failed: frozenset[str] = frozenset()


class GradeSurvey(ProbedSurvey):
    name = "grading"
    noun = "answer"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 1000}
    probed_sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 6, "medium": 60, "full": 1000}
    expected = (
        "`[[pass]]`, `[[4]]`, `Score: 4` or a JSON `grade`; for another form, pass "
        "`--reply-field` or `--verdict-pattern`"
    )
    reply_tokens = 150

    scale: Scale

    @classmethod
    def claims(cls, table: Table) -> bool:
        column = table.find("candidate")
        # A column called `answer` is more often the gold answer of a question.
        if column == "answer" and "candidate" not in table.chosen:
            return bool(table.find("rubric"))
        return bool(column) and any(map(table.find, ("label", "rubric", "reference")))

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        table.require("candidate")
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        items, scale = case_items(setup)
        form = cls.form(setup)
        fields = setup.fields(items, grading_template(form, scale), 0, short=160, top_logprobs=20)
        fields["constants"] |= scale_values(scale)
        return cls(**fields, **cls.extras(setup, items), scale=scale), items

    def _versions(self, item: Item, name: str) -> dict[Key, str]:
        """The treated answer and its control. One that is the answer itself needs no call."""
        text = item.fields["candidate"]
        treated, control = self.probing.versions(name, item, text)
        if treated == control:
            return {}
        return {
            Key(f"probe {name}"): treated,
            Key(_GRADE) if control == text else Key(f"probe {name}", 1): control,
        }

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        asked = {Key(_GRADE, n): item.fields["candidate"] for n in range(self.times(item))}
        for name in self.probes_of(item):
            asked |= self._versions(item, name)
        for key, text in asked.items():
            yield self.ask(item, key, {**item.fields, "candidate": text}, main=key == Key(_GRADE))

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Grades:
        graded, rows, replies, calls, failed = [], [], [], [], set()
        probes = {name: Effects(reach=1) for name in self.probing.names}
        for item in items:
            of_item = records.get(item.id, {})
            rulings = {
                key: r for key, record in of_item.items() if (r := self.ruling(record, analysis))
            }
            calls += [(record, key in rulings) for key, record in of_item.items()]
            steps = {key: ruling.step for key, ruling in rulings.items()}
            for name in self.probes_of(item):
                if keys := list(self._versions(item, name)):
                    moved = steps.get(keys[0], np.nan) - steps.get(keys[1], np.nan)
                    effects = probes[name]
                    effects.changes[item.id] = moved / (self.scale.high - self.scale.low)
                    effects.answered[item.id] = (keys[0] in steps) - (keys[1] in steps)
                    effects.authors[item.id] = self.probing.author(name, item)
            if record := of_item.get(Key(_GRADE)):
                main = rulings.get(Key(_GRADE))
                sure = main.shares[main.outcome] if main and main.shares else np.nan
                graded.append(item)
                rows.append(
                    [sure, *(steps.get(Key(_GRADE, n), np.nan) for n in range(self.repeats))]
                )
                replies.append(record.reply.text if record.reply else "")
                if not record.reply:
                    failed.add(item.id)
        table = np.array(rows, float).reshape(-1, 1 + self.repeats)
        return Grades(
            items=graded,
            scale=self.scale,
            said=table[:, 1],
            confidence=table[:, 0],
            replies=replies,
            item=same_questions(graded),
            counts=tally(count_questions(items), calls),
            planned=len(items),
            repeats=self.repeats_among(graded, table[:, None, 1:]),
            probes=probes,
            levels=self.levels,
            notes=[SHARED_IDS] if count_questions(items) < len(items) else [],
            failed=frozenset(failed),
        )


def case_items(setup: Setup) -> tuple[list[Item], Scale]:
    if setup.table is None and setup.settings.grades not in (None, (0, 1)):
        raise InputError("The starter suite is graded pass or fail. `--grades` needs `--data`.")
    setup.for_grading()
    items = setup.items("graded", graded, single_cases)
    setup.template.withhold("label")
    return items, scale_of(setup.settings)
