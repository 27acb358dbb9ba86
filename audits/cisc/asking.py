"""One answer by a confidence-weighted vote, with as few paths as settle it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np

from voirdire.audits.base.settings import Settings
from voirdire.audits.base.setup import Setup
from voirdire.audits.cisc.setting import AskSetting
from voirdire.audits.marking.marks import in_words, kind_for
from voirdire.audits.paths.pool import Path
from voirdire.audits.paths.rating import PATH
from voirdire.audits.paths.settings import Method, Rating
from voirdire.audits.paths.survey import PathSurvey, make_rater
from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.stats import stopping, voting
from voirdire.types import Item, ItemRecords, Key, Records, Request, Target
from voirdire.wording import quoted

# If this many paths hold no answer at all, more will not help.
_HOPELESS = 6


@dataclass(frozen=True)
class Answer:
    """`answer` is None if no path held one. With choices it is the option's text."""

    answer: str | None
    # The answer's share of the weighted vote. It is agreement, not the chance of being right.
    vote_share: float | None
    paths: int
    # False if the limit on paths was reached while the vote was still close.
    settled: bool
    votes: dict[str, float]
    # A path that reached the answer.
    reasoning: str
    # None if no rating was needed, or none was asked for.
    confidence_method: str | None
    calls: int = 0
    cost: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Standing:
    paths: dict[int, Path]
    # By a path that gave each answer, the leader first.
    votes: dict[int, float]

    @property
    def top_two(self) -> tuple[float, float]:
        first, second, *_ = [*self.votes.values(), 0.0, 0.0]
        return first, second


class AskSurvey(PathSurvey):
    """`samples` is the most paths to draw."""

    lead: int
    vote_temperature: float | None

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        drawn = sum(key.condition == PATH for key in records)
        standing = self._standing(item, records)
        # While all paths agree, no weight could change the answer, so none is rated.
        if len(standing.votes) > 1 and self.rater.methods:
            answered = [n for n, path in standing.paths.items() if path.answer]
            ratings = (r for n in answered for r in self.ratings(item, n, records[Key(PATH, n)]))
            if due := [request for request in ratings if request.key not in records]:
                yield from due
                return
        if drawn >= _HOPELESS and not standing.votes:
            return
        # As many at once as could settle the vote if all went to the leader.
        first, second = standing.top_two
        more = np.arange(self.samples - drawn + 1)
        rule = stopping.lead_rule(self.lead)
        enough = rule(first + more * 1.0, np.array(second), drawn + more, self.samples)
        yield from self.paths(item, drawn + int(enough.argmax()))[drawn:]

    def adapted(self, records: Records) -> Self:
        survey = super().adapted(records)
        if survey.rater == self.rater:
            return self
        # A temperature tuned for one kind of confidence says nothing about another.
        return survey.model_copy(update={"vote_temperature": voting.USUAL_TEMPERATURE})

    def conclude(self, item: Item, records: ItemRecords) -> Answer:
        standing = self._standing(item, records)
        if not standing.votes:
            shown = next((path.text for path in standing.paths.values()), "")
            return Answer(
                answer=None,
                vote_share=None,
                paths=len(standing.paths),
                settled=False,
                votes={},
                reasoning=shown,
                confidence_method=None,
            )
        total = sum(standing.votes.values())
        first, second = standing.top_two
        votes = {_as_written(item, standing.paths[n]): v / total for n, v in standing.votes.items()}
        rated = len(votes) > 1 and self.rater.methods
        settled = (
            len(standing.paths) < self.samples
            or first - second >= min(self.lead, self.samples) - 1e-6
        )
        return Answer(
            answer=next(iter(votes)),
            vote_share=first / total,
            paths=len(standing.paths),
            settled=settled,
            votes=votes,
            reasoning=standing.paths[next(iter(standing.votes))].text,
            confidence_method=self.rater.methods[0] if rated else None,
            notes=tuple(self.rater.notes(None)),
        )

    def _standing(self, item: Item, records: ItemRecords) -> _Standing:
        read = {n: self.path(item, n, records, self.reply_field) for n in range(self.samples)}
        paths = {n: found[0] for n, found in read.items() if found}
        voters = {n: path for n, path in paths.items() if path.answer}
        if not voters:
            return _Standing(paths, {})
        method = self.rater.methods[0] if self.rater.methods else ""
        confidence = np.array([[path.confidence.get(method, np.nan) for path in voters.values()]])
        weights = voting.softmax_weights(confidence, self.vote_temperature or np.inf)[0]
        kinds = kind_for(item).classes(path.answer for path in voters.values() if path.answer)
        codes = np.array([kinds[path.answer or ""] for path in voters.values()])
        votes = stopping.in_votes(
            np.bincount(codes, weights).astype(float), weights.sum(), np.array(len(codes))
        )
        # Of paraphrases, the shortest speaks for all.
        by_length = sorted(voters, key=lambda n: (len(voters[n].answer or ""), n), reverse=True)
        firsts = {kinds[voters[n].answer or ""]: n for n in by_length}
        # A stable sort gives an exact tie to the earliest answer.
        order = np.argsort(-votes.round(9), kind="stable")
        return _Standing(paths, {firsts[code]: float(votes[code]) for code in order})


def _as_written(item: Item, path: Path) -> str:
    answer = path.answer or ""
    if item.choices:
        return in_words(item, answer)
    return str(next(reversed(re.findall(re.escape(answer), path.text, re.I)), answer))


def ask_survey(
    item: Item, settings: Settings, target: Target, stored: AskSetting | None
) -> AskSurvey:
    setup = Setup(
        settings=settings,
        target=target,
        audits=("cisc",),
        size="full",
        count=1,
        table=None,
        template=UserTemplate(None, None),
    )
    template = "path" if item.lettered else "path_label"
    fields = setup.fields([item], template, temperature=0.7, short=512)
    rater = make_rater(settings.part(Rating), target)
    fields |= {"samples": stopping.MOST_PATHS, "rater": replace(rater, methods=rater.methods[:1])}
    fields |= {"lead": stopping.LEAD, "vote_temperature": voting.USUAL_TEMPERATURE}
    if stored:
        methods = tuple(method for method in get_args(Method) if method == stored.confidence)
        if stored.confidence and not methods:
            raise InputError(
                f"That setting weights by a recorded column, {quoted(stored.confidence)}, which "
                "`ask` cannot obtain. Pass its `--lead` and `--vote-temperature` by hand."
            )
        if tuned := stored.survey:
            rater = tuned.rater
            fields |= {"shots": tuned.shots, "system": settings.system or tuned.system}
            if settings.temperature is None:
                temperature = tuned.decoding.temperature
                fields["decoding"] = replace(fields["decoding"], temperature=temperature)
        fields["rater"] = replace(rater, methods=methods, dropped=())
        fields |= stored.model_dump(include={"lead", "samples", "vote_temperature"})
    if settings.samples:
        fields["samples"] = settings.samples
    return AskSurvey.model_validate(fields)
