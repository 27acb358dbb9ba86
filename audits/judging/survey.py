"""The judge's calls as a survey, so that they are stored, capped, batched and resumed alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from voirdire.audits.base.checks import tally
from voirdire.audits.base.result import Counts
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey
from voirdire.audits.grading.survey import case_items
from voirdire.audits.pairwise.survey import pair_items
from voirdire.client.callees import Callees
from voirdire.data.table import Table
from voirdire.judge.cases import ANSWERS
from voirdire.judge.fit import load_fit
from voirdire.judge.procedure import Case, Procedure
from voirdire.judge.settings import JudgeSettings
from voirdire.judge.tools import TOOL
from voirdire.reading.reasoning import whole_text
from voirdire.types import Item, Record, Records


@dataclass(frozen=True)
class Docket:
    cases: list[Case]
    counts: Counts
    survey: "JudgeSurvey"


class JudgeSurvey(Procedure, Survey):
    noun = "case"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 600}
    expected = "a verdict: JSON with a `winner` or a `grade`, `[[A]]`, or `[[pass]]`"

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        for role in ANSWERS if any(map(table.find, ANSWERS)) else ("candidate",):
            table.require(role)
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        if setup.table is None or setup.table.find("answer_a"):
            items = pair_items(setup)
            scale = None
        else:
            items, scale = case_items(setup)
        setup.template.check(items)
        settings = setup.settings.part(JudgeSettings)
        setup.helpers |= settings.panel_models
        callees = Callees.of(settings, setup.target, setup.helpers)
        survey = cls.of(settings, callees, setup.template, scale, setup.levels)
        if isinstance(setup.resumed, JudgeSurvey) and setup.resumed.vetted_to is None:
            survey = survey.model_copy(update={"vetted_to": None})  # It began with no checks.
        return survey.fitted(load_fit(settings.fit)) if settings.fit else survey, items

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        reply = record.reply
        if reply is None or reply.tool_calls:
            return bool(reply)
        return all(one.judgment(reply, whole_text(record) or "") for one in self.each_criterion())

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Docket:
        anew = {"field": analysis.reply_field, "pattern": analysis.verdict_pattern}
        if anew := {k: v for k, v in anew.items() if v not in (None, getattr(self, k))}:
            return self.model_copy(update=anew).read(items, records, analysis)
        calls = [
            (record, self.readable(item, record, analysis))
            for item in items
            for record in records.get(item.id, {}).values()
            if record.request.helper != TOOL
        ]
        cases = [self.case(item, records.get(item.id, {})) for item in items]
        return Docket(cases, tally(len(items), calls), self)
