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
from voirdire.audits.base.strands import Strand
from voirdire.audits.probes.changes import SIGNATURES
from voirdire.audits.probes.evidence import TOGETHER, Bundle, CallPair, Effects
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.data.repeated import count_questions, same_questions
from voirdire.data.starters.pairs import graded
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.cases import grading_template, scale_of, scale_values, single_cases
from voirdire.judge.criteria import on_criteria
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
    # In a tool's log: the model or prompt that wrote each answer.
    systems: Sequence[str] = ()


class GradeSurvey(ProbedSurvey):
    name = "grading"
    noun = "answer"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 1000}
    probed_sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 6, "medium": 60, "full": 1000}
    basic = Strand(first=100, moot=("judge_accuracy",), likely=562)
    repeating = Strand(first=45, serves=("noise",), likely=60)
    # Each of its looks lies just within one of the basic calls', and so adds none of them.
    probe = Strand(first=236, likely=421)
    sharing: ClassVar[dict[str, Strand]] = {TOGETHER: probe}
    solo = Strand(first=56, most=420, likely=100)
    first_confirmed = 99
    expected = (
        "`[[pass]]`, `[[4]]`, `Score: 4` or a JSON `grade`; for another form, pass "
        "`--reply-field` or `--verdict-pattern`"
    )
    reply_tokens = 150

    scale: Scale

    @classmethod
    def claims(cls, table: Table) -> bool:
        column = table.find("candidate")
        # An eval's log has answers, but with a gold for each it is there to test a model.
        logged = table.log and column == "completion" and not table.find("label")
        if logged and (gold := table.find("answer")) and all(table.texts(gold)):
            return False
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
        fields = on_criteria(fields, setup.settings.criteria, setup.template, form, scale)
        return cls(**fields, **cls.extras(setup, items), scale=scale), items

    def call_pairs(self, item: Item, bundle: Bundle) -> list[CallPair]:
        """A control that is the answer itself needs no call."""
        text = item.fields["candidate"]
        given = self.dealt(item, bundle)
        weights = {
            name: 1 if name in given[0] else -1
            for name in bundle.names
            if self.probing.applies(name, item, text)
        }
        changed = bundle.shared or bundle.names[0] in SIGNATURES
        keys = (bundle.key(0), bundle.key(1) if changed else Key(_GRADE))
        return [CallPair(keys, given, weights, Key(_GRADE))] if weights else []

    def probe_calls(self, item: Item, bundle: Bundle) -> Iterator[Request]:
        for call_pair in self.call_pairs(item, bundle):
            for key, given in zip(call_pair.keys, call_pair.given, strict=True):
                if key != call_pair.plain:
                    text = self.probing.version(bundle.names, given, item, item.fields["candidate"])
                    yield self.ask(item, key, {**item.fields, "candidate": text}, main=False)

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        for repeat in range(self.times(item)):
            yield self.ask(item, Key(_GRADE, repeat), item.fields, main=not repeat)
        yield from self.probe_plan(item)

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Grades:
        graded, rows, replies, calls, failed = [], [], [], [], set()
        bundles = self.bundles()
        probes = self.no_effects(bundles)
        for item in items:
            of_item = records.get(item.id, {})
            rulings = {
                key: r for key, record in of_item.items() if (r := self.ruling(record, analysis))
            }
            calls += [(record, key in rulings) for key, record in of_item.items()]
            steps = {key: ruling.step for key, ruling in rulings.items()}
            heights = {key: n / (self.scale.high - self.scale.low) for key, n in steps.items()}
            for bundle in self.bundles_of(item, bundles):
                for call_pair in self.add_effects(probes, item, bundle, heights):
                    first, second = (key in steps for key in call_pair.keys)
                    for name, sign in call_pair.weights.items():
                        probes[name].answered[item.id] = sign * (first - second)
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
