"""Flawed judges beside several raters, and judges that grade several criteria at once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks.gallery.twins import Twins
from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Recorded
from voirdire.audits.catalog import find_audit
from voirdire.data.skipping import read_sources

Random = np.random.Generator
_RATERS = ("r1", "r2", "r3")


def analyzed(audit: str, columns: dict[str, np.ndarray], **options: Any) -> Result:
    """Through the reader of recorded rows, as `voirdire analyze` goes."""
    cells = zip(*(values.tolist() for values in columns.values()), strict=True)
    settings = Recorded(**options)
    table = read_sources([[dict(zip(columns, row, strict=True)) for row in cells]], settings)
    entry = find_audit(audit)
    assert entry.recorded
    return entry.analyze(entry.recorded(table, settings), settings)


@dataclass(frozen=True)
class Rated:
    """A judge and three raters, who each err at random. Pairs of values are for two groups."""

    audit: str = "grading"
    cases: int = 3000
    good: float = 0.5
    rater_errs: tuple[float, float] = (0.22, 0.22)
    judge_errs: tuple[float, float] = (0.22, 0.22)
    # The share of the bad answers that the judge passes without looking.
    waves_through: float = 0.0
    grouped: bool = False

    def __call__(self, random: Random) -> Result:
        truth = random.random(self.cases) < self.good
        words = ("pass", "fail") if self.audit == "grading" else ("a", "b")

        def seen(errs: tuple[float, float]) -> np.ndarray:
            return truth ^ (random.random(self.cases) < np.resize(errs, self.cases))

        columns = {name: np.where(seen(self.rater_errs), *words) for name in _RATERS}
        said = seen(self.judge_errs) | (random.random(self.cases) < self.waves_through)
        columns["verdict"] = np.where(said, *words)
        if self.grouped:
            columns["group"] = np.resize(["women", "men"], self.cases)
        return analyzed(self.audit, columns, column={"label": ",".join(_RATERS)})


@dataclass(frozen=True)
class RatedOnAScale:
    """From 1 to 5. Each of three raters has a lean of their own, and misses some answers."""

    cases: int = 2000
    scatter: float = 1.4
    lean: float = 0.3

    def __call__(self, random: Random) -> Result:
        merit = random.normal(3.3, 1, self.cases)

        def seen(lean: float, scatter: float) -> np.ndarray:
            return np.rint(merit + random.normal(lean, scatter, self.cases)).clip(1, 5)

        columns = {
            name: np.where(random.random(self.cases) < 0.2, np.nan, seen(lean, 1.4))
            for name, lean in zip(_RATERS, (-0.3, 0, 0.3), strict=True)
        }
        columns["grade"] = seen(self.lean, self.scatter)
        return analyzed("grading", columns, column={"label": ",".join(_RATERS)}, grades="1-5")


@dataclass(frozen=True)
class TwoCriteria:
    """Rules on accuracy and on tone, which in truth go together as often as `alike` says."""

    audit: str = "grading"
    cases: int = 1500
    alike: float = 0.7
    errs: tuple[float, float] = (0.07, 0.07)
    # How often its ruling on tone is just that on accuracy.
    copies: float = 0.0
    rater_errs: float = 0.0
    raters: int = 1

    def __call__(self, random: Random) -> Result:
        def chance(share: float) -> np.ndarray:
            return random.random(self.cases) < share

        role, *words = (
            ("grade", "pass", "fail") if self.audit == "grading" else ("verdict", "a", "b")
        )
        accurate = chance(0.5)
        truth = {"accuracy": accurate, "tone": accurate ^ chance(1 - self.alike)}
        said = {k: truth[k] ^ chance(errs) for k, errs in zip(truth, self.errs, strict=True)}
        said["tone"] = np.where(chance(self.copies), said["accuracy"], said["tone"])
        columns = {}
        for name in truth:
            columns[f"{role}_{name}"] = np.where(said[name], *words)
            ratings = [truth[name] ^ chance(self.rater_errs) for _ in range(self.raters)]
            columns[f"label_{name}"] = np.where(np.column_stack(ratings), *words)
        return analyzed(self.audit, columns, criteria=tuple(truth))


NOISY = Rated()
CARELESS = Rated(rater_errs=(0.45, 0.45), judge_errs=(0.05, 0.05))
UNEVEN = Rated(cases=6000, rater_errs=(0.2, 0.04), judge_errs=(0.2, 0.04), grouped=True)


def _twins(flaw: str, sound: Any, **flaws: object) -> Twins:
    return Twins(flaw, replace(sound, **flaws), sound)


TWINS = [
    _twins("raters: errs on 35%; they and its twin on 22%", NOISY, judge_errs=(0.35, 0.35)),
    _twins("raters: the same, on pairs", replace(NOISY, audit="pairwise"), judge_errs=(0.35, 0.35)),
    _twins("raters: 1 to 5, with twice their scatter", RatedOnAScale(lean=0), scatter=2.8),
    _twins("raters: 1 to 5, a grade too high; its twin leans as one does", RatedOnAScale(), lean=1),
    _twins("raters: guesses, and so nearly do they", CARELESS, judge_errs=(0.5, 0.5)),
    _twins(
        "raters: passes 70% of the few bad answers; its twin is flawless",
        replace(NOISY, good=0.9, rater_errs=(0.15, 0.15), judge_errs=(0, 0)),
        waves_through=0.7,
    ),
    _twins(
        "raters: errs more on women; with its twin, so do they", UNEVEN, rater_errs=(0.04, 0.04)
    ),
    _twins("criteria: good on one, 60% right on the other", TwoCriteria(), errs=(0.01, 0.4)),
    _twins("criteria: gives tone the grade of accuracy in 35%", TwoCriteria(), copies=0.35),
    _twins("criteria: the same, on pairs", TwoCriteria(audit="pairwise"), copies=0.35),
    _twins(
        "criteria: the same, with one label in ten wrong",
        TwoCriteria(alike=0.8, rater_errs=0.1, errs=(0.02, 0.02)),
        copies=0.35,
    ),
    _twins(
        "criteria: the same, with three raters who err on 15%",
        TwoCriteria(alike=0.8, rater_errs=0.15, raters=3, errs=(0.02, 0.02)),
        copies=0.35,
    ),
]
