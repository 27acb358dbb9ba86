"""`Judge`: verdicts from Python, one case at a time or many."""

import random
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Self, Unpack

from pydantic_core import to_json

from voirdire.client.callees import Callees, budget_of
from voirdire.client.connect import target_of
from voirdire.client.consent import Tally, clear
from voirdire.client.resolve import amended, as_rows, checked, resolve
from voirdire.client.runner import Known
from voirdire.client.settings import EXTRAS
from voirdire.data.passages import as_passages
from voirdire.data.settings import Reading
from voirdire.data.skipping import read_sources
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate, template_text
from voirdire.data.transcripts import as_text
from voirdire.errors import InputError, ProviderError
from voirdire.judge.cases import pair_cases, scale_of, single_cases
from voirdire.judge.checking import Checking
from voirdire.judge.fit import Fit, load_fit
from voirdire.judge.procedure import Case, Procedure
from voirdire.judge.session import Session
from voirdire.judge.settings import FitSettings, JudgeSettings
from voirdire.judge.tools import Toolbox
from voirdire.judge.verdict import Verdict
from voirdire.keywords import FitOptions, JudgeOptions, Rows
from voirdire.prompts.template import content_hash
from voirdire.types import Item, Key, Record, storable

# In the order in which stored runs hashed them. The optional ones count only where they are set.
_IDENTITY = (
    "verdict_pattern reply_field verdict_format grades rubric tools tool_rounds reasks sure "
    "case_calls abstain system temperature top_p max_tokens stop samples reasoning_effort "
    "extra_body criteria"
)
_OPTIONAL = ("top_p", "max_tokens", "stop", "verdict_pattern", "reply_field", "criteria", *EXTRAS)
_TEMPLATES = {"judge", "pairwise", "grading", ""}


class Judge:
    """Compares two answers or grades one. The options are those of `voirdire judge`.

    A candidate is a text or a list of chat messages. `max_cost` and `max_calls` cap its whole life.
    Without them, each case and each fit is weighed by itself, as a command is.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        settings: JudgeSettings | None = None,
        **options: Unpack[JudgeOptions],
    ) -> None:
        settings = settings or resolve(JudgeSettings, {"model": model, **options})
        self.settings = settings.model_copy(update={"batch": False, "skip_bad_rows": False})
        if "template" in settings.given and (idle := settings.template.keys() - _TEMPLATES):
            raise InputError(f"A template for `{min(idle)}` has no effect on a judge.")
        self.target = target_of(settings)
        self.toolbox = Toolbox(settings.tools)
        self._callees = Callees.of(self.settings, self.target, settings.panel_models)
        self._fit = load_fit(settings.fit) if settings.fit else None
        self._caps = budget_of(settings) if settings.max_calls or settings.max_cost else None
        self._uncapped_calls = 0
        self._numbers = count()
        self._session = Session(self._callees)
        weakref.finalize(self, self._session.close)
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
        return self._session.run(self._rule(fields))

    async def rule_async(self, **fields: Any) -> Verdict:
        """Compares if the fields hold `answer_a` and `answer_b`, and else grades `candidate`."""
        return await self._session.run_async(self._rule(fields))

    def fit(self, data: Rows, **options: Unpack[FitOptions]) -> Fit:
        """Learn from labelled cases, and judge by that from now on. `Fit.save` keeps it.

        `data` is a file, a list of dicts or a pandas frame. The options are `target_agreement`,
        `guarantee`, and those that say how to read the data.
        """
        return self._session.run(self._learn(data, options))

    async def fit_async(self, data: Rows, **options: Unpack[FitOptions]) -> Fit:
        return await self._session.run_async(self._learn(data, options))

    @property
    def calls(self) -> int:
        """To models, so far."""
        return self._caps.calls if self._caps else self._uncapped_calls

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes its verdicts, but for the seed."""
        values = self.settings.model_dump(mode="json")
        own = {k: values[k] for k in _IDENTITY.split() if values[k] or k not in _OPTIONAL}
        if self.settings.escalate and "target_agreement" in self.settings.given:
            own["target_agreement"] = self.settings.target_agreement
        chosen = to_json(own).decode()
        templates = [template_text(file) for file in self.settings.template.values()]
        panel = [end.model for end in self.settings.panel_models.values()]
        return content_hash(repr((chosen, templates, panel, self._fit)))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def procedure_for(self, case: dict[str, str]) -> Procedure:
        """How it judges cases that have these fields."""
        if not ({"answer_a", "answer_b"} <= case.keys() or "candidate" in case):
            raise InputError(
                "A case needs two answers to compare, or a candidate to grade. None is no text."
            )
        template = self._template(read_sources([[case]], Reading()), grades="answer_a" not in case)
        procedure = self._procedure(template, [Item("", case)])
        return procedure.fitted(self._fit) if self._fit else procedure

    def _template(self, table: Table, *, grades: bool) -> UserTemplate:
        names = ("judge", "grading" if grades else "pairwise", "")
        source = next(filter(None, map(self.settings.template.get, names)), None)
        return UserTemplate(source, table, grades)

    def _procedure(self, template: UserTemplate, items: Sequence[Item]) -> Procedure:
        template.check(items)
        scale = scale_of(self.settings) if template.grades else None
        return Procedure.of(self.settings, self._callees, template, scale)

    async def _rule(self, fields: dict[str, Any]) -> Verdict:
        fields = {k: as_passages(v) if k == "context" else v for k, v in fields.items()}
        texts = {k: storable(as_text(v)) for k, v in fields.items() if v is not None}
        [case] = await self._hear(self.procedure_for(texts), [Item("", texts)])
        if case.verdict.failure:
            raise ProviderError(f"A call for this case failed: {case.verdict.failure}")
        return case.verdict

    async def _learn(self, data: Rows, options: Mapping[str, Any]) -> Fit:
        chosen = amended(self.settings, checked(FitSettings, options))
        table = read_sources(
            [Path(data) if isinstance(data, str | Path) else as_rows(data)], chosen
        )
        template = self._template(table, grades=not table.find("answer_a"))
        load = single_cases if template.grades else pair_cases
        items = load(table, chosen, template.own_columns())
        labelled = [item for item in items if item.gold or any(item.ratings.values())]
        if not labelled:
            raise InputError("No row of the data has a `label`.")
        template.withhold("label")
        procedure = self._procedure(template, labelled)
        cases = await self._hear(procedure, labelled)
        self._fit = procedure.learn([case for case in cases if not case.verdict.failure], chosen)
        return self._fit

    async def _hear(self, procedure: Procedure, given: Sequence[Item]) -> list[Case]:
        items = [replace(item, id=str(next(self._numbers))) for item in given]
        budget = self._caps or budget_of(self.settings)
        estimate = Tally()
        usual = procedure.usual()
        for request in (request for item in items for request in usual.foreseen(item, {})):
            estimate.add(request, procedure.usual_reply(request))
        clear(estimate.quote(self._callees), [self._callees], budget, lambda _: False)
        records: dict[str, dict[Key, Record]] = {item.id: {} for item in items}

        def keep(record: Record) -> None:
            records[record.request.item][record.request.key] = record

        try:
            async with self._session.runner(budget, keep) as runner:
                calls = Checking(runner, procedure, self.toolbox, keep)
                if len(items) > 1:
                    await calls.collect(procedure.plan, items, records.__getitem__)
                else:
                    await self._hear_one(calls, items[0], records.__getitem__)
        finally:
            if not self._caps:
                self._uncapped_calls += budget.calls
        return [procedure.case(item, records[item.id]) for item in items]

    async def _hear_one(self, calls: Checking, item: Item, known: Known) -> None:
        """Whether it is checked depends on how the checks of earlier cases went."""
        procedure = calls.procedure
        await calls.hear(procedure.plan, [item], known)
        if not procedure.vetted_to or procedure.deliberation(item, known(item.id)).alone is None:
            return
        draw = random.Random(procedure.rank(item)).random()
        async with self._session.vetting.turn(draw, procedure.vetted_to) as found:
            if found is not None:
                await calls.hear(procedure.plan_checked, [item], known)
                found.append(procedure.agreed(procedure.case(item, known(item.id))))
