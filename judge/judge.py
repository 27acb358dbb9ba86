"""`Judge`: verdicts from Python, one case at a time or many."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Self, Unpack

from pydantic_core import to_json

from voirdire.audits.base.settings import Settings
from voirdire.audits.base.setup import Setup
from voirdire.audits.grading.cases import scale_of
from voirdire.audits.judging.analysis import fit_on
from voirdire.audits.judging.survey import Docket, JudgeSurvey, panel_of
from voirdire.client.callees import Callees, budget_of, collector
from voirdire.client.connect import identify
from voirdire.client.consent import Tally, clear
from voirdire.client.resolve import amended, as_rows, checked, resolve
from voirdire.client.store import RunFolder
from voirdire.data.passages import as_passages
from voirdire.data.skipping import read_sources
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate, template_text
from voirdire.data.transcripts import as_text
from voirdire.errors import InputError, ProviderError, VoirdireError
from voirdire.judge.checking import Checking
from voirdire.judge.fit import Fit, load_fit
from voirdire.judge.session import Session
from voirdire.judge.settings import FitSettings, JudgeSettings
from voirdire.judge.tools import Toolbox
from voirdire.judge.verdict import Verdict
from voirdire.keywords import FitOptions, JudgeOptions, Rows
from voirdire.prompts.template import content_hash
from voirdire.types import SUBJECT, Item, Key, Record, storable
from voirdire.workflows.run.settings import RunSettings

# In the order in which stored runs hashed them. The optional ones count only where they are set.
_IDENTITY = (
    "verdict_pattern reply_field verdict_format grades rubric tools tool_rounds reasks sure "
    "case_calls abstain system temperature top_p max_tokens stop samples"
)
_OPTIONAL = ("top_p", "max_tokens", "stop", "verdict_pattern", "reply_field")


class Judge:
    """Compares two answers or grades one. The options are those of `voirdire judge`.

    A candidate is a text or a list of chat messages. `max_cost` and `max_calls` cap its whole life.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        settings: JudgeSettings | None = None,
        **options: Unpack[JudgeOptions],
    ) -> None:
        settings = settings or resolve(JudgeSettings, {"model": model, **options})
        self.settings = settings.model_copy(update={"batch": False, "fit": None}).part(RunSettings)
        self.target = identify(settings.model, settings.base_url)
        self.toolbox, self._budget = Toolbox(settings.tools), budget_of(settings)
        self._fit = load_fit(settings.fit) if settings.fit else None
        self._records: dict[str, dict[Key, Record]] = {}
        self._numbers, self._open = count(), Session()
        weakref.finalize(self, self._open.close)
        self.__name__ = f"judge/{self.target.name}"

    def compare(self, question: str, answer_a: Any, answer_b: Any, **fields: str) -> Verdict:
        """`fields` are a `context`, a `rubric`, or others that your template uses."""
        return self(question=question, answer_a=answer_a, answer_b=answer_b, **fields)

    async def compare_async(
        self, question: str, answer_a: Any, answer_b: Any, **fields: str
    ) -> Verdict:
        return await self.rule_async(
            question=question, answer_a=answer_a, answer_b=answer_b, **fields
        )

    def grade(self, question: str, candidate: Any, **fields: str) -> Verdict:
        """`fields` are a `rubric`, a `reference`, a `context`, or others for your template."""
        return self(question=question, candidate=candidate, **fields)

    async def grade_async(self, question: str, candidate: Any, **fields: str) -> Verdict:
        return await self.rule_async(question=question, candidate=candidate, **fields)

    def __call__(self, **fields: Any) -> Verdict:
        return self._open.run(self._rule(fields))

    async def rule_async(self, **fields: Any) -> Verdict:
        """Compares if the fields hold `answer_a` and `answer_b`, and else grades `candidate`."""
        return await self._open.run_async(self._rule(fields))

    def fit(self, data: Rows, **options: Unpack[FitOptions]) -> Fit:
        """Learn from labelled cases, and judge by that from now on. `Fit.save` keeps it.

        `data` is a file, a list of dicts or a pandas frame. The options are `target_agreement`,
        `guarantee`, and those that say how to read the data.
        """
        return self._open.run(self._learn(data, options))

    async def fit_async(self, data: Rows, **options: Unpack[FitOptions]) -> Fit:
        return await self._open.run_async(self._learn(data, options))

    @property
    def calls(self) -> int:
        """To models, so far."""
        return self._budget.calls

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes its verdicts, but for the seed."""
        values = self.settings.model_dump(mode="json")
        own = {k: values[k] for k in _IDENTITY.split() if values[k] or k not in _OPTIONAL}
        chosen = to_json(own).decode()
        templates = [template_text(file) for file in self.settings.template.values()]
        panel = [end.model for end in panel_of(self.settings).values()]
        return content_hash(repr((chosen, templates, panel, self._fit)))

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _setup(self, settings: Settings, table: Table) -> Setup:
        own = "pairwise" if table.find("answer_a") else "grading"
        file = next(filter(None, map(settings.template.get, ("judge", own, ""))), None)
        template = UserTemplate(file, table)
        return Setup(settings, self.target, ("judge",), "full", len(table), table, template)

    def survey_for(self, case: dict[str, str]) -> JudgeSurvey:
        """How it judges cases that have these fields."""
        if not ({"answer_a", "answer_b"} <= case.keys() or "candidate" in case):
            raise InputError(
                "A case needs two answers to compare, or a candidate to grade. None is no text."
            )
        plain = self.settings.model_copy(update={"column": {}, "skip_bad_rows": False})
        setup = self._setup(plain, read_sources([[case]], plain))
        scale = None if "answer_a" in case else scale_of(self.settings)
        if scale:
            setup.for_grading()
        survey = JudgeSurvey.of(setup, [Item("", case)], scale)
        return survey.fitted(self._fit) if self._fit else survey

    async def _rule(self, fields: dict[str, Any]) -> Verdict:
        fields = {k: as_passages(v) if k == "context" else v for k, v in fields.items()}
        texts = {k: storable(as_text(v)) for k, v in fields.items() if v is not None}
        docket = await self._hear(self.survey_for(texts), [Item("", texts)])
        verdict = docket.cases[0].verdict
        if verdict.failure:
            raise ProviderError(f"A call for this case failed: {verdict.failure}")
        return verdict

    async def _learn(self, data: Rows, options: Mapping[str, Any]) -> Fit:
        chosen = amended(self.settings, checked(FitSettings, options))
        source = Path(data) if isinstance(data, str | Path) else as_rows(data)
        survey, items = JudgeSurvey.prepare(self._setup(chosen, read_sources([source], chosen)))
        if not (labelled := [item for item in items if item.gold]):
            raise InputError("No row of the data has a `label`.")
        docket = await self._hear(survey, labelled)
        self._fit = fit_on([c for c in docket.cases if not c.verdict.failure], docket, chosen)
        return self._fit

    async def _hear(self, survey: JudgeSurvey, given: Sequence[Item]) -> Docket:
        items = [replace(item, id=str(next(self._numbers))) for item in given]
        panel = panel_of(self.settings)
        targets = {role: identify(end.model, end.base_url) for role, end in panel.items()}
        callees = Callees(self.settings, {SUBJECT: self.target, **targets}, survey.prices, panel)
        estimate, records = Tally(), self._records
        for request in (request for item in items for request in survey.foreseen(item, {})):
            estimate.add(request, survey.usual_reply(request))
        clear(estimate.quote(callees), [callees], self._budget, lambda _: False)

        def keep(record: Record) -> None:
            records.get(record.request.item, {})[record.request.key] = record

        records |= {item.id: {} for item in items}
        opening = collector(callees, self._budget, RunFolder(Path()), keep, lambda _: None)
        try:
            calls = Checking(await self._open.opened(opening), survey, self.toolbox, keep)
            await calls.collect(survey.plan, items, records.__getitem__)
            return survey.read(items, records, self.settings)
        except VoirdireError:
            self._open.forget()  # An outage must not end the judge for good.
            raise
        finally:
            for item in items:
                del records[item.id]
