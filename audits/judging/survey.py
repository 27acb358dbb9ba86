"""The judge's calls as a survey, so that they are stored, capped, batched and resumed alike."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from pydantic import Field

from voirdire.audits.base.checks import tally as count_calls
from voirdire.audits.base.result import Counts
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey
from voirdire.audits.grading.cases import case_items, grading_template, scale_values
from voirdire.audits.pairwise.survey import ANSWERS, pair_items, pair_template, swapped
from voirdire.changes import changes
from voirdire.client.connect import identify
from voirdire.client.prices import Price, find_price, total_cost
from voirdire.client.settings import Endpoint, endpoint_of
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.deliberation import Deliberation, Rules, Seat, deliberate, measures_confidence
from voirdire.judge.fit import Fit, decide, load_fit
from voirdire.judge.hearing import Hearing, Limits, fenced, hear, without_echoes
from voirdire.judge.settings import JudgeSettings, Judging
from voirdire.judge.tools import TOOL, Toolbox
from voirdire.judge.verdict import WINNERS, Verdict, labels_of, reply_type
from voirdire.prompts.template import content_hash
from voirdire.reading import verdicts
from voirdire.reading.grades import Scale
from voirdire.reading.reasoning import whole_text
from voirdire.reading.rulings import Judgment, read_ruling
from voirdire.reading.structured import read_object, response_format
from voirdire.stats.voting import USUAL_TEMPERATURE
from voirdire.types import (
    SUBJECT,
    Callee,
    Item,
    ItemRecords,
    Key,
    Record,
    Records,
    Reply,
    Request,
    derive_seed,
)

SAMPLING_TEMPERATURE = 0.7
_SAMPLES = 6
_JUDGED = (*ANSWERS, "candidate")


@dataclass(frozen=True)
class Case:
    item: Item
    verdict: Verdict
    deliberation: Deliberation
    # The name of each outcome that the deliberation's votes number.
    outcomes: tuple[str, ...]


@dataclass(frozen=True)
class Docket:
    cases: list[Case]
    counts: Counts
    survey: "JudgeSurvey"


class JudgeSurvey(Survey):
    name = "judge"
    noun = "case"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 10, "small": 30, "medium": 200, "full": 600}
    expected = "a verdict: JSON with a `winner` or a `grade`, `[[A]]`, or `[[pass]]`"
    reply_tokens = 200

    # None compares pairs.
    scale: Scale | None
    typed: bool
    pattern: str | None
    # Stored only when set, so that older runs and fits still match.
    field: str | None = Field(None, exclude_if=lambda value: value is None)
    rules: Rules
    limits: Limits
    tools: tuple[dict[str, Any], ...]
    # By role, the judge's own first.
    models: dict[Callee, str]
    prices: dict[Callee, Price | None]
    abstain: bool
    fit: Fit | None = None

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        for role in ANSWERS if any(map(table.find, ANSWERS)) else ("candidate",):
            table.require(role)
        return None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        if setup.table is None or setup.table.find("answer_a"):
            items, scale = pair_items(setup), None
        else:
            items, scale = case_items(setup)
        return cls.of(setup, items, scale), items

    @classmethod
    def of(cls, setup: Setup, items: Sequence[Item], scale: Scale | None) -> Self:
        settings = setup.settings.part(JudgeSettings)
        form = settings.verdict_format or ("terse" if setup.embedded else "json")
        if scale:
            parts = grading_template(form, scale)
        else:
            parts = ["judge_json", "pair_shown"] if form == "json" else pair_template(form)
        fields = setup.fields(items, parts, SAMPLING_TEMPERATURE, short=160, top_logprobs=20)
        fields["constants"] |= scale_values(scale) if scale else {}
        setup.helpers |= panel_of(settings)
        others = {role: identify(end.model, end.base_url) for role, end in setup.helpers.items()}
        samples = _SAMPLES if settings.samples is None else settings.samples
        outcomes, orders = (len(scale.labels), 1) if scale else (len(WINNERS), 2)
        if settings.case_calls < (least := orders * (1 + len(others))):
            raise InputError(f"`--case-calls` must be at least {least}, to ask each model.")
        survey = cls(
            **fields,
            scale=scale,
            typed=form == "json" and (not setup.template.source or bool(settings.verdict_format)),
            pattern=settings.verdict_pattern,
            field=settings.reply_field,
            rules=Rules(
                orders=orders,
                outcomes=outcomes,
                sure=settings.sure,
                samples=samples,
                panel=tuple(others),
                calls=settings.case_calls,
                trusts_bare=False,
                samples_vary=fields["decoding"].temperature != 0,
            ),
            limits=Limits(settings.case_calls, settings.tool_rounds, settings.reasks),
            tools=Toolbox(settings.tools).schemas,
            models={SUBJECT: setup.target.name} | {role: one.name for role, one in others.items()},
            prices={SUBJECT: settings.price or find_price(setup.target)}
            | {k: find_price(t) for k, t in others.items()},
            abstain=settings.abstain,
        )
        return survey.fitted(load_fit(settings.fit)) if settings.fit else survey

    @property
    def terms(self) -> dict[str, Any]:
        """All that a fit depends on. Prompts are hashed, so a fit holds none of the user's text."""
        texts = self.model_dump_json(
            include={"prompts", "aliases", "system", "constants", "tools", "pattern", "field"}
        )
        plain = self.model_dump(
            mode="json", include={"scale", "typed", "rules", "limits", "decoding"}
        )
        return {"model": ", ".join(self.models.values()), "prompt": content_hash(texts)} | plain

    def fitted(self, fit: Fit) -> Self:
        survey = self.model_copy(update={"fit": fit, "rules": fit.own_rules(self.rules)})
        if found := list(changes(fit.terms, survey.terms)):
            raise InputError(
                f"That fit was made for another judge: {'; '.join(found[:3])}. Fit again."
            )
        return survey

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        return (r for r in self.deliberation(item, records).due if r.helper != TOOL)

    def tools_due(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        return (r for r in self.deliberation(item, records).due if r.helper == TOOL)

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        """The estimate allows for one case in four going through every further stage."""
        yield from self.plan(item, records)
        if not records and self.rank(item) % 4 == 0:
            seats = [Seat(SUBJECT, 0, n + 1) for n in range(self.rules.samples)]
            seats += [
                Seat(role, n, 0) for role in self.rules.panel for n in range(self.rules.orders)
            ]
            yield from (self._request(item, item.fields, seat) for seat in seats)

    def _turned(self, item: Item) -> bool:
        """A pair has an order of its own, so exchanging its answers exchanges the verdict."""

        def text(fields: dict[str, str]) -> list[str]:
            return [*(fields[role] for role in ANSWERS), self.prompt(item, **fields)]

        return self.scale is None and text(swapped(item.fields)) < text(item.fields)

    def _request(self, item: Item, fields: dict[str, str], seat: Seat) -> Request:
        safe = {name: fenced(text) for name, text in fields.items()}
        messages = self.messages(item, **(swapped(safe) if seat.order else safe))
        decoding = self.decoding if seat.sample else replace(self.decoding, temperature=0)
        return Request(
            self.name,
            item.id,
            Key(seat.name),
            messages,
            decoding,
            derive_seed(self.seed, self.draw, messages[-1].content, seat.name),
            labels_of(self.scale),
            response_format(reply_type(self.scale, confident=True)) if self.typed else None,
            seat.helper,
            self.tools,
        )

    def deliberation(self, item: Item, records: ItemRecords) -> Deliberation:
        return self._deliberated(item, records)[0]

    def _deliberated(self, item: Item, records: ItemRecords) -> tuple[Deliberation, list[str]]:
        """Also a scale's outcomes: its labels, then each grade given that lies between them."""
        grades = list(self.scale.labels) if self.scale else []
        fields = swapped(item.fields) if self._turned(item) else item.fields
        shown = [fenced(fields[role]) for role in _JUDGED if role in fields]

        def read(reply: Reply, text: str) -> Judgment | None:
            ruling = self._ruling(reply, text, shown)
            if not (ruling and self.scale and ruling.step % 1):
                return ruling
            if (name := self.scale.name(ruling.step)) not in grades:
                grades.append(name)
            outcome = grades.index(name)
            shares = ruling.shares and [0.0] * outcome + ruling.shares[-1:]
            return ruling._replace(outcome=outcome, shares=shares)

        def hold(seat: Seat, calls: int) -> Hearing:
            request, limits = self._request(item, fields, seat), replace(self.limits, calls=calls)
            return hear(request, records, read, limits)

        return deliberate(self.rules, hold), grades

    def _ruling(self, reply: Reply, text: str, shown: Sequence[str] = ()) -> Judgment | None:
        pattern = verdicts.compile_pattern(self.pattern) if self.pattern else None
        return read_ruling(reply, without_echoes(text, shown), self.scale, pattern, self.field)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        reply = record.reply
        return bool(reply and (reply.tool_calls or self._ruling(reply, whole_text(record) or "")))

    def case(self, item: Item, records: ItemRecords) -> Case:
        found, grades = self._deliberated(item, records)
        turned = self._turned(item)
        fit = self.fit
        winners = ("b", "a", "tie") if turned else WINNERS
        names = tuple(dict.fromkeys([*grades, item.gold or grades[0]])) if grades else winners
        outcome, sure = decide(
            [] if found.due else found.votes, fit.vote_temperature if fit else USUAL_TEMPERATURE
        )
        accepted = found.settled or not self.abstain
        if fit and fit.threshold is not None and self.abstain:
            accepted = outcome is not None and sure >= fit.threshold
        # A fit's labels are evidence too.
        measured = bool(fit) or outcome is None or measures_confidence(found.votes)
        said: Any = None if outcome is None else names[outcome]
        if self.scale is None and found.votes and not found.due:
            # A level vote is a tie, and so is a pair that reads the same in both orders.
            said = said or "tie"
            if self.prompt(item, **swapped(item.fields)) == self.prompt(item):
                said, sure, accepted, measured = "tie", 1.0, True, True
        elif self.scale and said and not self.scale.binary:
            said = int(said) if said.isdecimal() else float(said)
        calibrated = float(fit.calibrator(sure)) if fit and outcome is not None else sure
        calls = [r for r in records.values() if r.request.helper != TOOL]
        failures = (record.failure.message for record in calls if record.failure)
        failure = next(failures, None) or "The run stopped before this case was decided."
        decided = said if accepted else None
        abstained = decided is None and not found.due
        verdict = Verdict(
            winner=None if self.scale else decided,
            grade=decided if self.scale else None,
            confidence=calibrated if said is not None and measured else None,
            abstained=abstained,
            leaning=said,
            rationale=self._rationale(found, outcome, int(turned)),
            calls=len(calls),
            reasks=found.reasks,
            cost=total_cost(self.prices, calls),
            escalated=found.escalated,
            steps=(*found.steps, "Abstained.") if abstained else tuple(found.steps),
            failure=failure if found.due else None,
        )
        return Case(item, verdict, found, names)

    def _rationale(self, found: Deliberation, outcome: int | None, as_given: int) -> str:
        agreeing = [vote for vote in found.votes if outcome in (None, vote.outcome)]
        if not agreeing:
            return ""
        vote = max(agreeing, key=lambda vote: vote.seat.order == as_given)
        typed = (
            read_object(vote.text, reply_type(self.scale, confident=True)) if self.typed else None
        )
        reasons = str(json.loads(typed.model_dump_json())["reasons"]) if typed else vote.text
        return reasons if vote.seat.order == as_given else f"(With A and B exchanged.) {reasons}"

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Docket:
        if analysis.reply_field not in (None, self.field):
            anew = self.model_copy(update={"field": analysis.reply_field})
            return anew.read(items, records, analysis)
        calls = [
            (record, self.readable(item, record, analysis))
            for item in items
            for record in records.get(item.id, {}).values()
            if record.request.helper != TOOL
        ]
        cases = [self.case(item, records.get(item.id, {})) for item in items]
        return Docket(cases, count_calls(len(items), calls), self)


def panel_of(settings: Judging) -> dict[Callee, Endpoint]:
    return {
        Callee(f"panel {n}"): endpoint_of(model) for n, model in enumerate(settings.escalate, 1)
    }
