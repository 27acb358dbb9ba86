"""Paths as arrays, whether they were sampled here or recorded elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from voirdire.audits.checks import difficulty, guessing
from voirdire.audits.result import Counts, Example, Finding
from voirdire.audits.survey import question_text
from voirdire.judge.confidence import METHOD_NAMES
from voirdire.judge.parsing.answers import read_gold
from voirdire.judge.parsing.equivalence import classes
from voirdire.judge.types import Item
from voirdire.stats.estimate import Estimate, Floats, Ints, ratio
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.voting import ABSENT, NO_ANSWER, Count, whole_pool


@dataclass(frozen=True, slots=True)
class Path:
    answer: str | None
    confidence: dict[str, float]
    text: str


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
    survey: dict[str, Any] | None = None

    @property
    def method(self) -> str | None:
        return next(iter(self.confidence), None)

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
        usable = self.rated(self.method) if self.method else self.answers >= 0
        return float(usable.sum()) / max(self.planned, 1)

    def rated(self, method: str) -> np.ndarray:
        usable: np.ndarray = (self.answers >= 0) & ~np.isnan(self.confidence[method])
        return usable

    def forecasts(self, method: str) -> Forecasts:
        rated = self.rated(method)
        right = (self.answers[rated] == 0).astype(float)
        return Forecasts(self.confidence[method][rated], right, np.nonzero(rated)[0])

    def rows(self) -> list[dict[str, object]]:
        """The paths in the form in which `voirdire analyze` reads them."""
        return [
            {"id": item.id, "question": item.fields.get("question"), "answer": item.gold}
            | {"context": item.fields.get("context"), "choices": item.choices}
            | {"response": path.text, "prediction": path.answer}
            | {"confidence": path.confidence.get(self.method or "")}
            for item, paths in zip(self.items, self.paths, strict=True)
            for path in paths
        ]

    def example(self, title: str, question: int, label: str, path: int) -> Example:
        item = self.items[question]
        texts = [("Question", question_text(item) or item.id), ("Right answer", item.gold or "")]
        return Example(title, [*texts, (label, self.paths[question][path].text)])


def build_pool(
    items: Sequence[Item], paths: Sequence[list[Path]], methods: Sequence[str], counts: Counts
) -> Pool:
    kept = [(item, of_item) for item, of_item in zip(items, paths, strict=True) if of_item]
    shape = (len(kept), max(map(len, paths), default=0) or 1)
    answers = np.full(shape, ABSENT, np.intp)
    confidence = {method: np.full(shape, np.nan) for method in methods}
    for row, (item, of_item) in enumerate(kept):
        answers[row, : len(of_item)] = answer_codes(item, [path.answer for path in of_item])
        for method, table in confidence.items():
            table[row, : len(of_item)] = [path.confidence.get(method, np.nan) for path in of_item]
    used, their_paths = [item for item, _ in kept], [of_item for _, of_item in kept]
    return Pool(used, their_paths, answers, confidence, counts, sum(map(len, paths)))


def answer_codes(item: Item, answers: Sequence[str | None]) -> list[int]:
    gold = (item.gold or "") if item.choices else read_gold(item.gold or "")
    codes = classes([gold, *filter(None, answers)])
    return [NO_ANSWER if answer is None else codes[answer] for answer in answers]


def method_name(method: str) -> str:
    """Ours in words; a recorded one by its column."""
    return METHOD_NAMES.get(method, method)
