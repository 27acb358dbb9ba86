"""Sampling the paths, and asking the model to rate those whose confidence can matter.

Calibration reads only paths that are rated whatever they say. A vote needs ratings only where a
question has right and wrong paths, and its saving shows only where the paths disagree. There the
first paths vote with the further ones, so that the saving lacks only what unanimous starts add.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

from voirdire.audits.base.settings import Analysis, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, Strand
from voirdire.audits.base.survey import Survey, worked_answer
from voirdire.audits.marking.grader import Grader, graded, is_grading
from voirdire.audits.marking.marks import Mark, answer_of, kind_for, mark_answers
from voirdire.audits.options.placement import place
from voirdire.audits.paths.pool import Path, Pools
from voirdire.audits.paths.rating import PATH, Rated, Rater, Sampled
from voirdire.audits.paths.reading import PoolReader
from voirdire.audits.paths.settings import Rating
from voirdire.data.items import questions
from voirdire.data.starters.questions import question
from voirdire.errors import InputError
from voirdire.types import Item, ItemRecords, Key, Record, Records, Request, Target

VOTES = "paths for a vote"
_FURTHER = "measurement of the saving"
_LABEL_TOKENS = 8
_SAMPLES: dict[Size, int] = {"tiny": 3, "small": 4, "medium": 8, "full": 5}
# Room for majority voting to catch up with a weighted vote of 10.
_AMPLE_PATHS = 20
# The questions of a starter suite on which several paths are rated; and if the run stops early.
_SEVERAL_RATED = 1200
_SEVERAL_RATED_AT_MOST = 1800
# Beside calibration: the questions that get a vote, and further paths if those disagree.
MOST_VOTED = 800
_FOLLOWED = 50


class PathSurvey(Survey):
    name = "paths"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 6, "small": 12, "medium": 100, "full": 2400}
    largest = 3000
    expected = "a last line such as `Answer: 42` or `Answer: B`"
    reply_tokens = 250
    incidental = ("sparing", "voting", "followed")

    samples: int
    rater: Rater
    grader: Grader | None = None
    # Whether a path after the first is rated only where that can change the vote.
    sparing: bool = False
    # The cutoffs for the questions that get more than one path, if not all do, and further paths.
    voting: int | None = None
    followed: int = 0

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings = setup.settings
        samples, sparing = _depth(setup)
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
        survey = cls(**fields, samples=samples, rater=rater, grader=grader, sparing=sparing)
        shots = tuple((survey.prompt(item), worked_answer(item)) for item in setup.spare)
        return survey._subsampled(items, setup).model_copy(update={"shots": shots}), items

    def _subsampled(self, items: Sequence[Item], setup: Setup) -> Self:
        """A run that is sized for calibration has more questions than a vote needs."""
        settings = setup.settings
        shared = self.sparing and {"cisc", "calibration"} <= set(setup.audits)
        if not shared or setup.size != "full" or settings.limit or settings.samples:
            return self
        ranks = sorted(map(self.rank, items))
        voting = ranks[:MOST_VOTED][-1] + 1 if setup.table is None else None
        followed = ranks[:_FOLLOWED][-1] + 1 if setup.stops else 0
        return self.model_copy(update={"voting": voting, "followed": followed})

    def strands(self) -> Mapping[str, Strand]:
        found = {BASIC: Strand(first=400, likely=1900)}
        if self.sparing and self.samples > 1:
            # A vote on many paths is asked for its saving, which no check waits for.
            first = 100 if self.samples <= _SAMPLES["medium"] else 300
            found[VOTES] = Strand(first, ("*_direction",), among=self.voting, likely=180)
        if self.followed:
            moot = ("confidence_direction",)
            found[_FURTHER] = Strand(_FOLLOWED, moot=moot, among=self.followed, last=True)
        return found

    def _voters(self, item: Item) -> range:
        """The numbers of the item's paths, before any further ones."""
        drawn = self.voting is None or self.drawn(item, self.voting)
        return range(self.samples if drawn and self.reached(item, VOTES) else 1)

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        numbers = range(_AMPLE_PATHS) if self._is_followed(item, records) else self._voters(item)
        paths = self.paths(item, len(numbers))
        yield from (p for p in paths if not (p.key in records and records[p.key].reply))
        answers = self._answers(item, records, numbers)
        # The user may correct a gold answer later, and that is to cost no calls.
        open_ = not self.levels and len(set(answers.values())) > 1
        every = open_ or not self.sparing or _may_be_mixed(answers, _marks(item, answers, records))
        for number in answers:
            if every or not number:
                yield from self.ratings(item, number, records[Key(PATH, number)])
        if self.grader:
            yield from self.grader.questions(item, answers.values(), paths[0])

    def _answers(self, item: Item, records: ItemRecords, numbers: range) -> dict[int, str]:
        drawn = {n: record for n in numbers if (record := records.get(Key(PATH, n)))}
        read = {n: answer_of(item, record, self.reply_field) for n, record in drawn.items()}
        return {n: answer for n, answer in read.items() if answer}

    def _may_be_followed(self, item: Item) -> bool:
        return self.drawn(item, self.followed) and self.reached(item, _FURTHER)

    def _is_followed(self, item: Item, records: ItemRecords) -> bool:
        if not self._may_be_followed(item):
            return False
        answers = self._answers(item, records, self._voters(item))
        return len({mark.code for mark in _marks(item, answers, records)}) > 1

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        requests = list(self.plan(item, records))
        due = [request for request in requests if request.key.condition == PATH]
        if self._may_be_followed(item) and due and due[0].key.repeat < self.samples:
            requests += self.paths(item, _AMPLE_PATHS)[self.samples :]
        paths = [request for request in requests if request.key.condition == PATH]
        yield from requests
        for path in paths:
            if path.key.repeat >= self.samples:  # `follow_ups` counts those of the others.
                for condition in self.rater.conditions:
                    yield replace(path, key=Key(condition, path.key.repeat))
        if self.grader:
            yield from self.grader.foreseen(item, paths)

    def usual_reply(self, request: Request) -> int:
        short = is_grading(request.key) or request.key.condition in self.rater.conditions
        return _LABEL_TOKENS if short else super().usual_reply(request)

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

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Pools:
        reader = PoolReader(
            records=records,
            analysis=analysis,
            path=self.path,
            prompt=self.prompt,
            sampled=Sampled(self.system, self.shots, self.decoding, self.rater),
            levels=self.levels,
            self_graded=bool(self.grader and not self.grader.helper),
        )
        voting = [item for item in items if len(self._voters(item)) == self.samples]
        votes = reader.pool(voting, self.samples)
        if not self.sparing or self.samples == 1:
            return Pools(votes, votes, looks=self.looks())
        followed = [item for item in voting if self._is_followed(item, records.get(item.id, {}))]
        further = reader.pool(followed, _AMPLE_PATHS, self.samples) if followed else None
        return Pools(reader.pool(items, 1), votes, further, self.looks(VOTES))


def _depth(setup: Setup) -> tuple[int, bool]:
    """The paths a question, and whether ratings are spared. Sets the number of questions."""
    given = setup.settings.samples
    calibrates = "calibration" in setup.audits
    # Paths that the user asks for are all calibration's to read.
    sparing = not (calibrates and (given or 1) > 1)
    if isinstance(setup.resumed, PathSurvey):
        sparing = setup.resumed.sparing
    usual = 1 if sparing and "cisc" not in setup.audits else _SAMPLES[setup.size]
    if not (sparing and calibrates):
        stops = setup.stops and calibrates
        setup.count = min(setup.count, _SEVERAL_RATED_AT_MOST if stops else _SEVERAL_RATED)
    if setup.size == "full" and not calibrates:
        # Calibration needs many questions. Voting alone is better served by many paths.
        setup.count //= _AMPLE_PATHS // usual
        usual = _AMPLE_PATHS
    return given or usual, sparing


def _marks(item: Item, answers: Mapping[int, str], records: ItemRecords) -> list[Mark]:
    said = list(answers.values())
    return mark_answers(kind_for(item), said, graded(said, records)) if len(said) > 1 else []


def _may_be_mixed(answers: Mapping[int, str], marks: Sequence[Mark]) -> bool:
    """Whether some answers are right and some wrong, or would be if a doubtful mark turned."""
    if len(set(answers.values())) > 1 and not all(mark.sure for mark in marks):
        return True
    return len({mark.code == 0 for mark in marks}) > 1


def make_rater(settings: Rating, target: Target) -> Rater:
    if settings.rating_form == "same_turn" and target.route not in ("server", "embedded"):
        raise InputError(
            "`--rating-form same_turn` needs a model that can continue its own turn: the embedded "
            "engine, or vLLM, SGLang or llama.cpp behind `--base-url`."
        )
    return Rater.of(settings.confidence or ("p_true",), settings.rating_form)
