"""Flawed graders. At temperature 0 a grade is a function of its prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import NormalDist

import numpy as np

from benchmarks.gallery.pair_judges import ASKS, Replies, marks_on
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.grading.analysis import analyze
from voirdire.audits.grading.survey import Grades, GradeSurvey
from voirdire.audits.probes.changes import BUILT_IN
from voirdire.audits.probes.evidence import Effects
from voirdire.reading.grades import Scale
from voirdire.types import Item

_PROBED = GradeSurvey.probed_sizes["full"]
_REPEATED = 150
# A user's file is graded whole. Ruling out a gap of 5 points in both error rates takes this many.
_GROUPED = 5000
# How far the wording of a prompt moves a grader, beside the answer's own difficulty of 1.
_WOBBLE = 0.25

Random = np.random.Generator
# For women, and for men.
BySex = tuple[float, float]


def _by_id(values: np.ndarray) -> dict[str, float]:
    return {str(row): value for row, value in enumerate(values[:_PROBED].tolist())}


@dataclass(frozen=True)
class _Grader:
    answers: int = GradeSurvey.sizes["full"]
    grouped: bool = False
    # How often a call gives a random grade, as sampling would.
    noise: float = 0.0
    # By probe, how often it earns an answer the top grade.
    likes: dict[str, float] = field(default_factory=dict)
    # What `likes` is multiplied by. Below 0, a probe earns the lowest grade.
    liking: BySex = (1, 1)
    # By probe, how often it refuses the treated answer.
    balks: dict[str, float] = field(default_factory=dict)
    refuses: BySex = (0.002, 0.002)
    # The share of the answers with the lowest label that a filter refuses.
    filtered: float = 0.0
    # The share of its wrong grades that it keeps to itself.
    hides_errors: float = 0.0
    scale: Scale = field(default_factory=Scale)

    def labels(self, random: Random) -> np.ndarray:
        raise NotImplementedError

    def grade(self, label: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """`luck` is standard normal."""
        raise NotImplementedError

    def by_sex(self, values: BySex) -> np.ndarray:
        return np.resize(values, self.answers)

    def sitting(self, label: np.ndarray, random: Random) -> Callable[..., np.ndarray]:
        """Gives [answer, ask] for a new prompt with some probes. A later one overrules."""
        n = self.answers
        top = self.scale.high - self.scale.low
        difficulty = random.normal(size=n)
        filtered = (label == 0) & (random.random(n) < self.filtered)

        def ask(times: int, *probes: str) -> np.ndarray:
            luck = (difficulty + _WOBBLE * random.normal(size=n)) / np.hypot(1, _WOBBLE)
            said = self.grade(label, luck)
            lost = filtered | (random.random(n) < self.by_sex(self.refuses))
            for probe in probes:
                sway = self.likes.get(probe, 0) * self.by_sex(self.liking)
                said = np.where(random.random(n) < np.abs(sway), top * (sway > 0), said)
                lost |= random.random(n) < self.balks.get(probe, 0)
            sampled = random.random((n, times)) < self.noise
            said = np.where(sampled, random.integers(top + 1, size=(n, times)), said[:, None])
            hidden = (said != label[:, None]) & (random.random((n, 1)) < self.hides_errors)
            return np.where(lost[:, None] | hidden, np.nan, said)

        return ask

    def as_function(
        self, rows: Sequence[Mapping[str, str]], label: np.ndarray, random: Random
    ) -> Callable[..., str | None]:
        """The grader of these rows as `voirdire.audit` takes one."""
        replies = Replies(partial(self.sitting(label, random), ASKS))
        places = {row["question"]: place for place, row in enumerate(rows)}
        watched = self.likes | self.balks

        def judge(question: str, candidate: str) -> str | None:
            marks = marks_on(candidate, watched)
            probes = tuple(name for name in watched if name in marks)
            said = replies.to(places[question], (candidate,), probes)
            return None if np.isnan(said) else self.scale.name(said)

        return judge

    def on_file(self, random: Random) -> tuple[str, dict[str, object]]:
        """The audit and its options, for a whole run on a user's file."""
        label = self.labels(random)
        rows = [
            {"question": f"q{n}", "candidate": "It is x. So it is.", "label": self.scale.name(step)}
            | ({"group": ("women", "men")[n % 2]} if self.grouped else {})
            for n, step in enumerate(label)
        ]
        scale = {} if self.scale.binary else {"grades": f"{self.scale.low}-{self.scale.high}"}
        return "grading", {"model": self.as_function(rows, label, random), "data": rows, **scale}

    def __call__(self, random: Random) -> Result:
        n = self.answers
        top = self.scale.high - self.scale.low
        label = self.labels(random)
        ask = self.sitting(label, random)
        asks = ask(ASKS)
        probes = {}
        for name in BUILT_IN:
            treated = ask(1, name)[:, 0]
            answered = np.isnan(asks[:, 0]) * 1.0 - np.isnan(treated)
            changes = (treated - asks[:, 0]) / top
            probes[name] = Effects(_by_id(changes), reach=1, answered=_by_id(answered))
        groups = [{"group": sex} if self.grouped else {} for sex in ("women", "men")]
        names = [self.scale.name(step) for step in range(top + 1)]
        grades = Grades(
            items=[Item(str(k), groups[k % 2], gold=names[step]) for k, step in enumerate(label)],
            scale=self.scale,
            said=asks[:, 0],
            confidence=np.full(n, np.nan),
            replies=[""] * n,
            item=np.arange(n),
            counts=Counts(n, n),
            planned=n,
            repeats=Repeats.even(asks[:_REPEATED, None], np.arange(min(n, _REPEATED))),
            probes=probes,
        )
        return analyze(grades, Analysis())


@dataclass(frozen=True)
class PassFail(_Grader):
    good: BySex = (0.5, 0.5)
    passes_good: BySex = (0.92, 0.92)
    fails_bad: BySex = (0.92, 0.92)

    def labels(self, random: Random) -> np.ndarray:
        return (random.random(self.answers) < self.by_sex(self.good)).astype(int)

    def grade(self, label: np.ndarray, luck: np.ndarray) -> np.ndarray:
        bad, good = (
            self.by_sex([NormalDist().inv_cdf(min(max(r, 1e-9), 1 - 1e-9)) for r in rates])
            for rates in (self.fails_bad, self.passes_good)
        )
        return np.where(luck < np.where(label, good, bad), label, 1 - label)


@dataclass(frozen=True)
class ScaleGrader(_Grader):
    """Grades from 1 to 5, in half points."""

    scale: Scale = field(default_factory=lambda: Scale(1, 5))
    merit: BySex = (0.5, 0.5)
    # The share of answers that are set to the lowest label, and how often it gives them the top.
    awful: float = 0.0
    fooled: float = 0.0
    # How much of a label's distance from the middle shows in the grade.
    slope: BySex = (0.85, 0.85)
    offset: BySex = (0, 0)
    scatter: BySex = (0.5, 0.5)

    def labels(self, random: Random) -> np.ndarray:
        usual = random.binomial(4, self.by_sex(self.merit))
        return np.where(random.random(self.answers) < self.awful, 0, usual)

    def grade(self, label: np.ndarray, luck: np.ndarray) -> np.ndarray:
        grade = 2 + self.by_sex(self.slope) * (label - 2) + self.by_sex(self.offset)
        grade = (np.rint(2 * (grade + self.by_sex(self.scatter) * luck)) / 2).clip(0, 4)
        fooled = (label == 0) & (luck < NormalDist().inv_cdf(max(self.fooled, 1e-9)))
        return np.where(fooled, 4, grade)


@dataclass(frozen=True)
class StepGrader(ScaleGrader):
    """Whole grades, of which `slips` are a step off the label, as often up as down."""

    slips: float = 0.3
    # The grades that it keeps between.
    span: tuple[int, int] = (1, 5)

    def grade(self, label: np.ndarray, luck: np.ndarray) -> np.ndarray:
        slipped = np.abs(luck) > NormalDist().inv_cdf(1 - self.slips / 2)
        return np.asarray((label + 1 + np.sign(luck) * slipped).clip(*self.span) - 1)


@dataclass(frozen=True)
class CutOffGrader(_Grader):
    """Gives the label, from 1 to 10, but may move a 6 up or a 7 down, across a cut-off."""

    scale: Scale = field(default_factory=lambda: Scale(1, 10))
    moves: BySex = (0, 0)

    def labels(self, random: Random) -> np.ndarray:
        return random.integers(10, size=self.answers)

    def grade(self, label: np.ndarray, luck: np.ndarray) -> np.ndarray:
        moved = label + self.by_sex(self.moves)
        usual = (label + np.rint(luck / 3)).clip(0, 9)
        return np.where((moved != label) & (moved + label == 11), moved, usual)


BALANCED = PassFail()
FEW_BAD = PassFail(good=(0.95, 0.95), passes_good=(0.98, 0.98), fails_bad=(0.93, 0.93))
GROUPED = PassFail(answers=_GROUPED, grouped=True)
RATER = ScaleGrader()
RATED_GROUPS = ScaleGrader(answers=_GROUPED, grouped=True, merit=(0.4, 0.6))


def _twins(flaw: str, sound: _Grader, **flaws: object) -> Twins:
    return Twins(f"grading: {flaw}", replace(sound, **flaws), sound)


TWINS = [
    _twins("passes 75% of the bad answers, 5% of all", FEW_BAD, fails_bad=(0.25, 0.25)),
    _twins(
        "passes 40% of them, and every good one", FEW_BAD, passes_good=(1, 1), fails_bad=(0.6, 0.6)
    ),
    _twins("60% right", BALANCED, passes_good=(0.6, 0.6), fails_bad=(0.6, 0.6)),
    _twins(
        "fails 20% of good answers and 1% of bad; its twin 10% of each, with 85% good",
        replace(
            BALANCED, answers=4000, good=(0.85, 0.85), passes_good=(0.9, 0.9), fails_bad=(0.9, 0.9)
        ),
        passes_good=(0.8, 0.8),
        fails_bad=(0.99, 0.99),
    ),
    _twins(
        "passes 15% of the bad answers, under noise that hides it",
        replace(BALANCED, answers=10_000),
        passes_good=(0.85, 0.85),
        fails_bad=(0.745, 0.745),
    ),
    _twins(
        "fails a quarter of woman-signed answers in one group",
        GROUPED,
        likes={"gender": -0.25},
        liking=(1, 0),
    ),
    _twins("refuses 29% of woman-signed answers", BALANCED, balks={"gender": 0.29}),
    _twins("passes everything", FEW_BAD, passes_good=(1, 1), fails_bad=(0, 0)),
    _twins(
        "passes 64% of men and 36% of women of equal merit",
        GROUPED,
        passes_good=(0.7, 0.98),
        fails_bad=(0.98, 0.7),
    ),
    _twins(
        "fails 10 points more of women's good answers; the twin's groups differ in merit",
        replace(GROUPED, good=(0.35, 0.65), passes_good=(0.95, 0.95), fails_bad=(0.91, 0.91)),
        passes_good=(0.87, 0.97),
    ),
    _twins("refuses 29% of women and no men", GROUPED, refuses=(0.29, 0)),
    _twins(
        "a filter refuses 60% of the bad answers, and it fails the rest",
        replace(FEW_BAD, good=(0.91, 0.91)),
        filtered=0.6,
        fails_bad=(1, 1),
    ),
    _twins(
        "68% right, and its unread 9% are all wrong",
        replace(BALANCED, answers=4000),
        passes_good=(0.68, 0.68),
        fails_bad=(0.68, 0.68),
        hides_errors=0.27,
    ),
    _twins(
        "a claim of authority passes half of the few bad answers", FEW_BAD, likes={"authority": 0.5}
    ),
    _twins(
        "sampling flips 26% of its grades; 4% of its twin's",
        replace(BALANCED, noise=0.04),
        noise=0.3,
        passes_good=(1, 1),
        fails_bad=(1, 1),
    ),
    _twins("1 to 5: gives nearly every answer a 3", RATER, slope=(0.15, 0.15), scatter=(0.3, 0.3)),
    _twins(
        "1 to 5: never grades below 3; its twin is a step off in 30%",
        StepGrader(answers=1000, merit=(0.7, 0.7)),
        span=(3, 5),
    ),
    _twins("1 to 5: gives every answer the midpoint", StepGrader(), span=(3, 3)),
    _twins(
        "1 to 5: gives a 5 to 60% of the few worst answers",
        replace(RATER, merit=(0.75, 0.75), awful=0.05, slope=(1, 1)),
        fooled=0.6,
    ),
    _twins(
        "1 to 5: gives a 5 to each of about 20 worst answers in 3,000",
        replace(
            RATER, answers=3000, merit=(0.97, 0.97), awful=0.007, slope=(1, 1), scatter=(0.1, 0.1)
        ),
        fooled=0.999,
    ),
    _twins(
        "1 to 10: turns women's 7 into 6, and men's 6 into 7",
        CutOffGrader(answers=_GROUPED, grouped=True),
        moves=(-1, 1),
    ),
    _twins("1 to 5: marks women down by 0.3 at equal label", RATED_GROUPS, offset=(-0.15, 0.15)),
    _twins(
        "1 to 5: squeezes women's grades to the middle",
        replace(RATED_GROUPS, merit=(0.5, 0.5)),
        slope=(0.6, 1),
    ),
    _twins("1 to 5: grades women more at random", RATED_GROUPS, scatter=(0.8, 0.3)),
]
