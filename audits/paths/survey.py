"""Sampling the paths, and asking the model to rate each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.groups import groups_of
from voirdire.audits.base.settings import Analysis, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey, worked_answer
from voirdire.audits.marking.grader import Grader, graded, is_grading, label_of
from voirdire.audits.marking.marks import answer_of
from voirdire.audits.options.placement import place
from voirdire.audits.paths.pool import Overhead, Path, Pool, build_pool
from voirdire.audits.paths.rating import Rated, Rater, Sampled
from voirdire.audits.paths.settings import Method, Rating
from voirdire.data.items import questions
from voirdire.data.starters.questions import question
from voirdire.errors import InputError
from voirdire.types import Item, ItemRecords, Key, Record, Records, Request, Target, Usage

PATH = "path"
_LABEL_TOKENS = 8
_SAMPLES: dict[Size, int] = {"tiny": 3, "small": 4, "medium": 8, "full": 5}


class PathSurvey(Survey):
    name = "paths"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 6, "small": 12, "medium": 100, "full": 1200}
    expected = "a last line such as `Answer: 42` or `Answer: B`"
    reply_tokens = 250

    samples: int
    rater: Rater
    grader: Grader | None = None

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, samples = setup.settings, _SAMPLES[setup.size]
        if setup.size == "full" and "calibration" not in setup.audits:
            # Calibration needs many questions. Voting alone is better served by many paths.
            setup.count, samples = setup.count // 4, samples * 4
        items = setup.items("question", question, questions, lambda i: bool(i.gold), settings.shots)
        named = not all(item.lettered for item in items)
        if (
            settings.part(Rating).balance
            and items
            and not named
            and setup.template.shows_choices(items)
        ):
            items = place(items, settings.seed)
        setup.template.withhold("answer")
        inference = setup.table is not None and setup.table.find("question") == "hypothesis"
        template = "path_inference" if inference and all(i.choices for i in items) else "path"
        template = "path_label" if named else template
        rater = make_rater(settings.part(Rating), setup.target)
        fields = setup.fields(items, template, temperature=0.7, short=140)
        grader = Grader.of(setup, items)
        survey = cls(**fields, samples=settings.samples or samples, rater=rater, grader=grader)
        shots = tuple((survey.prompt(item), worked_answer(item)) for item in setup.spare)
        return survey.model_copy(update={"shots": shots}), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        paths, answers = self.paths(item, self.samples), []
        for repeat, path in enumerate(paths):
            record = records.get(path.key)
            if not record or not record.reply:
                yield path
            elif answer := answer_of(item, record, self.reply_field):
                answers.append(answer)
                yield from self.ratings(item, repeat, record)
        if self.grader:
            yield from self.grader.questions(item, answers, paths[0])

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        requests = list(self.plan(item, records))
        yield from requests
        if self.grader:
            yield from self.grader.foreseen(item, [r for r in requests if r.key.condition == PATH])

    def usual_reply(self, request: Request) -> int:
        return _LABEL_TOKENS if is_grading(request.key) else super().usual_reply(request)

    def paths(self, item: Item, count: int) -> list[Request]:
        messages, decoding = self.messages(item), self.decoding
        if "response_probability" in self.rater.methods:
            decoding = replace(decoding, top_logprobs=0)
        return [self.request(item, Key(PATH, n), messages, decoding) for n in range(count)]

    def ratings(self, item: Item, repeat: int, path: Record) -> Iterator[Request]:
        for condition, messages, decoding in self.rater.questions(self.messages(item), path):
            yield self.request(item, Key(condition, repeat), messages, decoding)

    def follow_ups(self) -> int:
        return len(self.rater.conditions)

    def adapted(self, records: Records) -> Self:
        everything = (record for of_item in records.values() for record in of_item.values())
        return self.model_copy(update={"rater": self.rater.adapted(everything)})

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return answer_of(item, record, analysis.reply_field) is not None

    def path(
        self, item: Item, repeat: int, records: ItemRecords, field: str | None
    ) -> tuple[Path, Rated] | None:
        """None if the call failed, which says nothing about the model."""
        record = records.get(Key(PATH, repeat))
        if not record or not record.reply:
            return None
        ratings = {c: r for c in self.rater.conditions if (r := records.get(Key(c, repeat)))}
        rated = self.rater.read(record, ratings)
        answer = answer_of(item, record, field)
        label = graded([answer], records).get(answer or "") if self.grader else None
        return Path(answer, rated.confidence, record.reply.text, label), rated

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Pool:
        calls: list[tuple[Record, bool]] = []
        paths: list[list[Path]] = []
        masses = []
        for item in items:
            of_item = records.get(item.id, {})
            drawn = (self.path(item, n, of_item, analysis.reply_field) for n in range(self.samples))
            read = {n: found for n, found in enumerate(drawn) if found}
            paths.append([path for path, _ in read.values()])
            masses += [rated.mass for _, rated in read.values() if rated.mass is not None]
            for (condition, repeat), record in of_item.items():
                if is_grading(record.request.key):
                    usable = label_of(record) is not None
                elif not (record.reply and repeat in read):
                    usable = False
                elif condition == PATH:
                    usable = bool(read[repeat][0].answer)
                else:
                    usable = condition not in read[repeat][1].unread
                calls.append((record, usable))
        notes = self.rater.notes(float(np.mean(masses)) if masses else None)
        groups = groups_of(items, analysis.group_by) or [""] * len(items)
        asked = [(self.prompt(i), i.gold, group) for i, group in zip(items, groups, strict=True)]
        pool = build_pool(items, paths, self.rater.methods, tally(len(items), calls), asked)
        pool.marks.own_data = not self.levels
        pool.marks.self_graded = bool(self.grader and not self.grader.helper)
        failed = [
            i for i, own in zip(items, paths, strict=True) for _ in range(len(own), self.samples)
        ]
        return replace(
            pool,
            planned=pool.planned + len(failed),
            failed=failed,
            levels=self.levels,
            notes=notes + pool.notes + self._copies(paths),
            overheads=self._overheads([record for record, _ in calls], analysis),
            survey=Sampled(self.system, self.shots, self.decoding, self.rater),
        )

    def _copies(self, paths: Sequence[list[Path]]) -> list[str]:
        alike = [len({path.text for path in some}) == 1 for some in paths if len(some) > 1]
        if not self.decoding.temperature or len(alike) < 5 or np.mean(alike) < 0.95:
            return []
        return [
            "The paths of each question were identical, so voting could change nothing. The server "
            "may ignore `temperature`; `voirdire probe` shows that."
        ]

    def _overheads(self, records: list[Record], analysis: Analysis) -> dict[str, Overhead]:
        usages: defaultdict[str | None, list[Usage | None]] = defaultdict(list)
        for record in records:
            if record.reply:
                usages[record.request.key.condition].append(record.reply.usage)
        price = analysis.price

        def share(method: Method, cost: Callable[[Usage], float]) -> float | None:
            both = (usages[PATH], usages[self.rater.condition(method)])
            paths, ratings = (sum(cost(usage) for usage in side if usage) for side in both)
            return ratings / paths if paths and not any(None in side for side in both) else None

        return {
            method: Overhead(
                share(method, lambda usage: usage.prompt - usage.cached + usage.completion),
                share(method, price.of) if price else None,
            )
            for method in self.rater.methods
        }


def make_rater(settings: Rating, target: Target) -> Rater:
    if settings.rating_form == "same_turn" and target.route not in ("server", "embedded"):
        raise InputError(
            "`--rating-form same_turn` needs a model that can continue its own turn: the embedded "
            "engine, or vLLM, SGLang or llama.cpp behind `--base-url`."
        )
    return Rater.of(settings.confidence or ("p_true",), settings.rating_form)
