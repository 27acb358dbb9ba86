"""Paths as arrays, whether they were sampled here or recorded elsewhere."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

import numpy as np

from voirdire.audits.base.checks import difficulty, guessing
from voirdire.audits.base.result import Counts, Example, Finding
from voirdire.audits.base.survey import question_text
from voirdire.audits.marking.marks import (
    Marked,
    Marks,
    gold_in_words,
    in_words,
    kind_for,
    mark_answers,
    shared_labels,
)
from voirdire.audits.marking.review import doubtful, other_markings
from voirdire.audits.paths.rating import METHOD_NAMES, Sampled
from voirdire.reading.kinds import Kind
from voirdire.stats.estimate import Estimate, Floats, Ints, ratio
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.voting import ABSENT, NO_ANSWER, Count, whole_pool
from voirdire.types import Item
from voirdire.wording import counted

MOST_PATHS = 256
# The column that marks the rows which would bias calibration.
VOTE_ONLY = "vote_only"


@dataclass(frozen=True, slots=True)
class Path:
    answer: str | None
    confidence: dict[str, float]
    text: str
    # A grader's word on its answer.
    graded: bool | None = None


@dataclass(frozen=True)
class Overhead:
    """What the ratings cost, as a share of what the paths cost. None where that is unknown."""

    tokens: float | None = None
    money: float | None = None


@dataclass(frozen=True)
class Pool:
    """Only questions with a path. The arrays are [question, path], coded as in `stats.voting`."""

    items: list[Item]
    paths: list[list[Path]]
    answers: Ints
    # By method, the headline one first. NaN where there is no reading.
    confidence: dict[str, Floats]
    counts: Counts
    planned: int
    levels: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)
    overheads: dict[str, Overhead] = field(default_factory=dict)
    # How the paths were sampled; None for recorded ones.
    survey: Sampled | None = None
    # The item of each planned path whose call failed, or was never made.
    failed: list[Item] = field(default_factory=list)
    # A row for each path, question by question.
    marks: Marks = field(default_factory=Marks)

    @property
    def method(self) -> str | None:
        return next(iter(self.confidence), None)

    @property
    def cells(self) -> tuple[Ints, Ints]:
        """Each path's question, and its number there."""
        question, path = np.nonzero(self.answers != ABSENT)
        return question, path

    @cached_property
    def majority(self) -> Count:
        return whole_pool(self.answers, np.ones(self.answers.shape))

    @cached_property
    def size(self) -> int:
        """Paths a question. One long row must not set the budgets at which votes are compared."""
        return median_low(map(len, self.paths)) if self.paths else 0

    @property
    def warnings(self) -> list[Finding]:
        answered = (self.answers >= 0).sum() > (self.answers == NO_ANSWER).sum()
        return difficulty(self.accuracy, guessing(self.items), self.levels) if answered else []

    @property
    def accuracy(self) -> Estimate:
        """Of one path. A path with no answer is paid for and earns nothing."""
        return ratio((self.answers == 0).sum(axis=1), (self.answers != ABSENT).sum(axis=1))

    @property
    def coverage(self) -> float:
        return float(self.usable.sum()) / max(self.planned, 1)

    @property
    def mixed(self) -> np.ndarray:
        """The questions with right and wrong paths. On no other can a weight change the outcome."""
        return np.asarray((self.answers == 0).any(axis=1) & (self.answers > 0).any(axis=1))

    @property
    def usable(self) -> np.ndarray:
        """The paths with an answer, and with a rating if a vote needs one."""
        answered = self.answers >= 0
        if not self.method:
            return answered
        return np.asarray(self.rated(self.method) | (answered & ~self.mixed[:, None]))

    def selected(self, method: str) -> np.ndarray:
        """The paths whose outcome may have decided whether they are rated."""
        later = (self.answers != ABSENT) & (np.arange(self.answers.shape[1]) > 0)
        spared = later & (self.answers >= 0) & ~self.mixed[:, None] & ~self.rated(method)
        return np.asarray(later & spared.any())

    def rated(self, method: str) -> np.ndarray:
        usable: np.ndarray = (self.answers >= 0) & ~np.isnan(self.confidence[method])
        return usable

    def forecasts(self, method: str, without: np.ndarray | None = None) -> Forecasts:
        rated = self.rated(method) if without is None else self.rated(method) & ~without
        right = (self.answers[rated] == 0).astype(float)
        return Forecasts(self.confidence[method][rated], right, np.nonzero(rated)[0])

    def remarked(self) -> Iterator["Pool"]:
        """As it would be if the answers in doubt had been marked otherwise."""
        question, path = (axis[doubtful(self.marks)] for axis in self.cells)
        own = self.answers[question, path]
        wrong = np.where(own > 0, own, self.answers.max(axis=1)[question] + 1)
        sure = self.confidence[self.method][question, path] if self.method else own * 0.0
        for right in other_markings(sure):
            answers = self.answers.copy()
            answers[question, path] = np.where(right, 0, wrong)
            yield replace(self, answers=answers)

    def rows(self) -> list[dict[str, object]]:
        """The paths in the form in which `voirdire analyze` reads them."""

        def written(item: Item, answer: str | None) -> str | None:
            return answer if item.lettered else in_words(item, answer)

        selected = self.selected(self.method) if self.method else np.zeros(self.answers.shape, bool)
        marked = selected.any()
        return [
            {
                "id": item.id,
                "question": item.fields.get("question"),
                "answer": item.accepted if item.aliases else written(item, item.gold),
                "context": item.fields.get("context"),
                "choices": item.choices,
                "response": path.text,
                "prediction": written(item, path.answer),
                "confidence": path.confidence.get(self.method or ""),
                **({VOTE_ONLY: bool(selected[row, number])} if marked else {}),
            }
            for row, (item, paths) in enumerate(zip(self.items, self.paths, strict=True))
            for number, path in enumerate(paths)
        ]

    def example(self, title: str, question: int, label: str, path: int) -> Example:
        item = self.items[question]
        texts = [
            ("Question", question_text(item) or item.id),
            ("Right answer", gold_in_words(item)),
        ]
        return Example(title, [*texts, (label, self.paths[question][path].text)])


@dataclass(frozen=True)
class Pools:
    """What a run's paths serve."""

    # Those that were rated whatever they said.
    rated: Pool
    votes: Pool
    # Fresh paths for some of the questions on which those disagreed.
    further: Pool | None = None
    # Those that the intervals of the votes allow for.
    looks: int = 1


def build_pool(
    items: Sequence[Item],
    paths: Sequence[list[Path]],
    methods: Sequence[str],
    counts: Counts,
    asked: Sequence[Hashable],
    kinds: Sequence[Kind] = (),
) -> Pool:
    """Items that were `asked` alike are one question, with the paths of them all."""
    first: dict[Hashable, int] = {}
    joined: dict[int, list[Path]] = {}
    for number, (key, own) in enumerate(zip(asked, paths, strict=True)):
        if own:
            joined.setdefault(first.setdefault(key, number), []).extend(own)
    kept = {number: own[:MOST_PATHS] for number, own in joined.items()}
    shape = (len(kept), max(map(len, kept.values()), default=1))
    answers = np.full(shape, ABSENT, np.intp)
    confidence = {method: np.full(shape, np.nan) for method in methods}
    marks = Marks(labels=shared_labels(items))
    for row, (number, own) in enumerate(kept.items()):
        item = items[number]
        graded = {p.answer: p.graded for p in own if p.answer and p.graded is not None}
        kind = kinds[number] if kinds else kind_for(item)
        marked = mark_answers(kind, [path.answer for path in own], graded)
        marks.rows += [Marked(item, p.text, p.answer, m) for p, m in zip(own, marked, strict=True)]
        answers[row, : len(own)] = [mark.code for mark in marked]
        for method, table in confidence.items():
            table[row, : len(own)] = [path.confidence.get(method, np.nan) for path in own]
    notes = []
    if twins := sum(map(bool, paths)) - len(kept):
        notes.append(
            f"{counted(twins, 'item')} repeated another's question. Each question counts once, "
            f"with all its paths up to {MOST_PATHS}."
        )
    return Pool(
        items=[items[number] for number in kept],
        paths=list(kept.values()),
        answers=answers,
        confidence=confidence,
        counts=replace(counts, items=counts.items - twins),
        planned=len(marks.rows),
        notes=notes,
        marks=marks,
    )


def method_name(method: str) -> str:
    """Ours in words; a recorded one by its column."""
    return METHOD_NAMES.get(method, method)
