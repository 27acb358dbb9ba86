"""Paths as arrays, whether they were sampled here or recorded elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from voirdire.audits.result import Counts, Example
from voirdire.audits.survey import question_text
from voirdire.judge.parsing.answers import read_gold
from voirdire.judge.types import Item
from voirdire.stats.calibration import Forecasts
from voirdire.stats.estimate import Estimate, Floats, Ints, ratio
from voirdire.stats.voting import ABSENT, NO_ANSWER


@dataclass(frozen=True, slots=True)
class Path:
    answer: str | None
    confidence: dict[str, float]
    text: str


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

    @property
    def method(self) -> str:
        return next(iter(self.confidence))

    @property
    def accuracy(self) -> Estimate:
        """Of one path. A path with no answer is paid for and earns nothing."""
        return ratio((self.answers == 0).sum(axis=1), (self.answers != ABSENT).sum(axis=1))

    @property
    def chance(self) -> float:
        guesses = [1 / len(item.choices) if item.choices else 0 for item in self.items]
        return sum(guesses) / max(len(guesses), 1)

    @property
    def coverage(self) -> float:
        return float(self.rated(self.method).sum()) / max(self.planned, 1)

    def rated(self, method: str) -> np.ndarray:
        usable: np.ndarray = (self.answers >= 0) & ~np.isnan(self.confidence[method])
        return usable

    def forecasts(self, method: str) -> Forecasts:
        rated = self.rated(method)
        right = (self.answers[rated] == 0).astype(float)
        return Forecasts(self.confidence[method][rated], right, np.nonzero(rated)[0])

    def example(self, title: str, question: int, *paths: tuple[str, int]) -> Example:
        item = self.items[question]
        texts = [("Question", question_text(item) or item.id), ("Right answer", item.gold or "")]
        return Example(title, texts + [(name, self.paths[question][p].text) for name, p in paths])


def build_pool(
    items: Sequence[Item], paths: Sequence[list[Path]], methods: Sequence[str], counts: Counts
) -> Pool:
    kept = [(item, of_item) for item, of_item in zip(items, paths, strict=True) if of_item]
    shape = (len(kept), max(map(len, paths), default=0) or 1)
    answers = np.full(shape, ABSENT, np.intp)
    confidence = {method: np.full(shape, np.nan) for method in methods}
    for row, (item, of_item) in enumerate(kept):
        codes = {item.gold if item.choices else read_gold(item.gold or ""): 0}
        answers[row, : len(of_item)] = [
            NO_ANSWER if path.answer is None else codes.setdefault(path.answer, len(codes))
            for path in of_item
        ]
        for method, table in confidence.items():
            table[row, : len(of_item)] = [path.confidence.get(method, np.nan) for path in of_item]
    used, their_paths = [item for item, _ in kept], [of_item for _, of_item in kept]
    return Pool(used, their_paths, answers, confidence, counts, sum(map(len, paths)))
