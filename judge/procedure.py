"""From a case to its verdict: which requests are due, and what the replies so far decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Self

from pydantic import Field

from voirdire.changes import changes
from voirdire.client.callees import Callees
from voirdire.client.prices import Price, total_cost
from voirdire.client.prompting import Prompter, prompting_fields
from voirdire.data.ratings import on_criterion
from voirdire.data.repeated import first_of_each
from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.judge.cases import ANSWERS, grading_template, pair_template, scale_values, swapped
from voirdire.judge.criteria import joint_deliberation, joint_verdict, on_criteria
from voirdire.judge.deliberation import Deliberation, Rules, Seat, deliberate, measures_confidence
from voirdire.judge.fit import Fit, decide, joint_fit, learn
from voirdire.judge.hearing import Hearing, Limits, fenced, hear, without_echoes
from voirdire.judge.settings import Guarantee, JudgeSettings
from voirdire.judge.tools import TOOL, Toolbox
from voirdire.judge.verdict import WINNERS, Verdict, labels_of, reply_type
from voirdire.judge.vetting import Agreed
from voirdire.prompts.template import content_hash
from voirdire.reading import verdicts
from voirdire.reading.grades import Scale
from voirdire.reading.objects import at_path
from voirdire.reading.rulings import Judgment, read_ruling
from voirdire.reading.structured import response_format
from voirdire.stats.voting import USUAL_TEMPERATURE
from voirdire.types import SUBJECT, Callee, Item, ItemRecords, Key, Reply, Request, derive_seed

SAMPLING_TEMPERATURE = 0.7
CUT_SHORT = "The run stopped before this case was decided."
_SAMPLES = 6
_USUALLY_HARD = 10
# Grades agree within this share of their scale: one step from 1 to 10, and none from 1 to 5.
_NEAR = 1 / 8
_JUDGED = (*ANSWERS, "candidate")


@dataclass(frozen=True)
class Case:
    item: Item
    verdict: Verdict
    deliberation: Deliberation
    # The name of each outcome that the deliberation's votes number.
    outcomes: tuple[str, ...]
    # With criteria, the case on each.
    parts: tuple["Case", ...] = ()


class Procedure(Prompter):
    """Its fields are all that a verdict depends on, beside the replies."""

    name = "judge"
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
    # The agreement with the panel that its own model must show. None in runs stored without it.
    vetted_to: float | None = None
    # For an estimate of cost: one case in so many is foreseen to go through every stage.
    hard_one_in: int = Field(1, exclude=True)

    @classmethod
    def of(
        cls,
        settings: JudgeSettings,
        callees: Callees,
        template: UserTemplate,
        scale: Scale | None,
        levels: tuple[int, ...] = (),
    ) -> Self:
        target = callees.targets[SUBJECT]
        form = settings.verdict_format or ("terse" if "device" in target.engine else "json")
        if scale:
            parts = grading_template(form, scale)
        else:
            parts = ["judge_json", "pair_shown"] if form == "json" else pair_template(form)
        fields = prompting_fields(
            settings,
            target,
            template,
            parts=parts,
            temperature=SAMPLING_TEMPERATURE,
            short=160,
            top_logprobs=20,
            levels=levels,
        )
        fields["constants"] |= scale_values(scale) if scale else {}
        fields = on_criteria(fields, settings.criteria, template, form, scale)
        orders = 1 if scale else 2
        if settings.case_calls < (least := orders * len(callees.targets)):
            raise InputError(f"`--case-calls` must be at least {least}, to ask each model.")
        return cls(
            **fields,
            scale=scale,
            typed=form == "json" and (not template.source or bool(settings.verdict_format)),
            pattern=settings.verdict_pattern,
            field=settings.reply_field,
            rules=Rules(
                orders=orders,
                outcomes=len(scale.labels if scale else WINNERS),
                sure=settings.sure,
                samples=settings.samples or _SAMPLES,
                panel=tuple(callees.helpers),
                calls=settings.case_calls,
                trusts_bare=False,
                samples_vary=fields["decoding"].temperature != 0,
            ),
            limits=Limits(settings.case_calls, settings.tool_rounds, settings.reasks),
            tools=Toolbox(settings.tools).schemas,
            models={role: one.name for role, one in callees.targets.items()},
            prices=dict(callees.prices),
            abstain=settings.abstain,
            vetted_to=settings.target_agreement if callees.helpers else None,
        )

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

    def on(self, criterion: str) -> Self:
        fit = self.fit and self.fit.criteria.get(criterion)
        return self.model_copy(update={"criterion": criterion, "fit": fit})

    def fitted(self, fit: Fit) -> Self:
        survey = self.model_copy(update={"fit": fit, "rules": fit.own_rules(self.rules)})
        if found := list(changes(fit.terms, survey.terms)):
            raise InputError(
                f"That fit was made for another judge: {'; '.join(found[:3])}. Fit again."
            )
        return survey

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        return (r for r in self.deliberation(item, records).due if r.helper != TOOL)

    def plan_checked(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        """The plan of a case that was drawn for a check. After its first reply, `plan` knows."""
        found, _ = self._deliberated(item, records, check=True)
        return (r for r in found.due if r.helper != TOOL)

    def agreed(self, case: Case) -> Agreed:
        """Of a checked case. On a fine scale, two sound models seldom give the very same grade."""
        if case.parts:
            each = [found for found in map(self.agreed, case.parts) if found is not None]
            return all(each) if each else None
        alone, second = case.deliberation.alone, case.deliberation.second
        if alone is None or second is None:
            return None
        if self.scale is None or self.scale.binary:
            return alone == second
        apart = abs(float(case.outcomes[alone]) - float(case.outcomes[second]))
        return apart <= _NEAR * (self.scale.high - self.scale.low)

    def tools_due(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        return (r for r in self.deliberation(item, records).due if r.helper == TOOL)

    def usual(self) -> Self:
        return self.model_copy(update={"hard_one_in": _USUALLY_HARD})

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        """A hard case is heard at every seat, with every turn of tools. Re-asks come on top."""
        due = {request.key: request for request in self.plan(item, records)}
        yield from due.values()
        if self.rank(item) % self.hard_one_in:
            return
        rules = self.rules
        seats = rules.panel_seats if due or self.vetted_to else []
        if due:
            seats = [*rules.greedy_seats, *chain(*rules.sample_seats), *seats]
        turns = range(1 + self.limits.tool_rounds if self.tools else 1)
        calls = ((seat, Key(seat.name, turn)) for seat in seats for turn in turns)
        for seat, key in islice(calls, rules.calls):
            if key not in due:
                yield replace(self._request(item, item.fields, seat), key=key)

    def _turned(self, item: Item) -> bool:
        """A pair has an order of its own, so exchanging its answers exchanges the verdict."""

        def text(fields: dict[str, str]) -> list[str]:
            return [*(fields[role] for role in ANSWERS), self.prompt(item, **fields)]

        return self.scale is None and text(swapped(item.fields)) < text(item.fields)

    def _request(self, item: Item, fields: dict[str, str], seat: Seat) -> Request:
        safe = {name: fenced(text) for name, text in fields.items()}
        messages = self.messages(item, **(swapped(safe) if seat.order else safe))
        decoding = self.decoding if seat.sample else replace(self.decoding, temperature=0)
        schema = reply_type(self.scale, self.criteria, confident=True)
        return Request(
            survey=self.name,
            item=item.id,
            key=Key(seat.name),
            messages=messages,
            decoding=decoding,
            seed=derive_seed(self.seed, self.draw, messages[-1].content, seat.name),
            labels=labels_of(self.scale),
            response_format=response_format(schema) if self.typed else None,
            helper=seat.helper,
            tools=self.tools,
        )

    def deliberation(self, item: Item, records: ItemRecords) -> Deliberation:
        return self._deliberated(item, records)[0]

    def _deliberated(
        self, item: Item, records: ItemRecords, *, check: bool = False
    ) -> tuple[Deliberation, list[str]]:
        """Also a scale's outcomes: its labels, then each grade given that lies between them."""
        if self.is_joint:
            each = [one._deliberated(item, records, check=check) for one in self.each_criterion()]
            return joint_deliberation([found for found, _ in each]), []
        grades = list(self.scale.labels) if self.scale else []
        fields = swapped(item.fields) if self._turned(item) else item.fields
        shown = [fenced(fields[role]) for role in _JUDGED if role in fields]

        def read(reply: Reply, text: str) -> Judgment | None:
            ruling = self.judgment(reply, text, shown)
            if not (ruling and self.scale and ruling.step % 1):
                return ruling
            if (name := self.scale.name(ruling.step)) not in grades:
                grades.append(name)
            outcome = grades.index(name)
            shares = ruling.shares and [0.0] * outcome + ruling.shares[-1:]
            return ruling._replace(outcome=outcome, shares=shares)

        def hold(seat: Seat, calls: int) -> Hearing:
            request = self._request(item, fields, seat)
            return hear(request, records, read, replace(self.limits, calls=calls))

        if self.vetted_to and any(r.request.helper in self.rules.panel for r in records.values()):
            check = True
        return deliberate(self.rules, hold, check=check), grades

    def judgment(self, reply: Reply, text: str, shown: Sequence[str] = ()) -> Judgment | None:
        pattern = verdicts.compile_pattern(self.pattern) if self.pattern else None
        place = self.place(self.field, pairs=self.scale is None)
        return read_ruling(reply, without_echoes(text, shown), self.scale, pattern, place)

    def case(self, item: Item, records: ItemRecords) -> Case:
        if self.is_joint:
            parts = {k: self.on(k).case(on_criterion(item, k), records) for k in self.criteria}
            verdict = joint_verdict({k: part.verdict for k, part in parts.items()}, self.scale)
            found = joint_deliberation([part.deliberation for part in parts.values()])
            return Case(item, verdict, found, (), tuple(parts.values()))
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
                said = "tie"
                sure = 1.0
                accepted = True
                measured = True
        elif self.scale and said and not self.scale.binary:
            said = int(said) if said.isdecimal() else float(said)
        calibrated = float(fit.calibrator(sure)) if fit and outcome is not None else sure
        calls = [r for r in records.values() if r.request.helper != TOOL]
        failures = (record.failure.message for record in calls if record.failure)
        failure = next(failures, None) or CUT_SHORT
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
            checked=found.checked,
            steps=(*found.steps, "Abstained.") if abstained else tuple(found.steps),
            failure=failure if found.due else None,
        )
        return Case(item, verdict, found, names)

    def _rationale(self, found: Deliberation, outcome: int | None, as_given: int) -> str:
        agreeing = [vote for vote in found.votes if outcome in (None, vote.outcome)]
        if not agreeing:
            return ""
        vote = max(agreeing, key=lambda vote: vote.seat.order == as_given)
        given = at_path(vote.text, f"{self.criterion}.reasons") if self.typed else []
        reasons = given[-1].text if given else vote.text
        return reasons if vote.seat.order == as_given else f"(With A and B exchanged.) {reasons}"

    def learn(self, cases: Sequence[Case], goal: Guarantee) -> Fit:
        """From labelled cases. One that is logged again adds nothing to a guarantee."""
        if self.is_joint:
            fits = {}
            for place, name in enumerate(self.criteria):
                own = [case.parts[place] for case in cases if case.parts[place].item.gold]
                fits[name] = self.on(name).learn(own, goal)
            return joint_fit(fits)
        distinct = (cases[row] for row in first_of_each([case.item for case in cases])[0])
        votes = [(c.deliberation.votes, c.outcomes.index(c.item.gold or "")) for c in distinct]
        return learn(votes, self.terms, goal.target_agreement, goal.guarantee)
