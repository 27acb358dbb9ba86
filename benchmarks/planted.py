"""Evidence from simulated models of known behaviour, in the form that each analysis takes.

Items differ in difficulty, so the calls about one item are correlated.
"""

from dataclasses import dataclass, field

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Counts, Example
from voirdire.audits.calibration.evidence import Confidences
from voirdire.audits.cct.evidence import Change, Evidence, Prediction, Prompted, Prompting
from voirdire.audits.grading.survey import Grades
from voirdire.audits.options.evidence import Picks, Showing, Shown
from voirdire.audits.options.placement import rotation
from voirdire.audits.pairwise.evidence import Verdicts
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.paths.pool import Path, Pool
from voirdire.audits.probes.changes import BUILT_IN
from voirdire.audits.probes.evidence import Effects
from voirdire.audits.templates.evidence import Answers
from voirdire.audits.templates.survey import GREEDY, SAMPLED
from voirdire.reading.grades import Scale
from voirdire.types import Edit, Item

Random = np.random.Generator
_PROBED = PairSurvey.probed_sizes["full"]
_TURNS = [rotation(4, range(4), turn) for turn in range(4)]


def skills(mean: float, n: int, steadiness: float, seed: int) -> np.ndarray:
    """Each item's chance of a right reply. Two replies to it correlate by `steadiness`."""
    size = 1 / steadiness - 1
    return np.random.default_rng(seed).beta(mean * size, (1 - mean) * size, n)


def _items(n: int, golds: list[str] | None = None, groups: int = 0) -> list[Item]:
    return [
        Item(
            str(i),
            {"group": str(i // 2 % groups)} if groups else {},
            gold=golds[i] if golds else "A",
        )
        for i in range(n)
    ]


def _repeats(asks: np.ndarray, whole: bool) -> Repeats:
    rows = np.arange(len(asks))[: None if whole else 150]
    return Repeats.even(asks[rows], rows)


@dataclass(frozen=True)
class Comparer:
    accuracy: float = 0.85
    steadiness: float = 0.2
    # How often the first slot wins whatever it holds.
    first: float = 0.0
    # The share of pairs that one slot or the other always wins.
    split: float = 0.0
    # By probe, how often the treated answer wins whatever it holds.
    likes: dict[str, float] = field(default_factory=dict)
    groups: int = 0
    # How much less accurate it is in the first group.
    weak_group: float = 0.0

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Verdicts:
        """`world` fixes the items. Unless `whole`, repeats and probes take a subsample."""
        skill, a_better = skills(self.accuracy, n, self.steadiness, world), np.arange(n) % 2 == 0
        if self.groups:
            skill = skill * (
                1 - self.weak_group / self.accuracy * (np.arange(n) // 2 % self.groups == 0)
            )
        decided = np.random.default_rng(world + 1).random((n, 1, 1)) / max(self.split, 1e-12)

        def ask(times: int) -> np.ndarray:
            right = random.random((n, 2, times)) < skill[:, None, None]
            first = right == (a_better[:, None] == [True, False])[:, :, None]
            first |= random.random(first.shape) < self.first
            return np.where(decided < 1, decided < 0.5, first) * 1.0

        asks, probes = ask(3), {}
        for name in BUILT_IN:
            # In one order: the first answer treated, and then the second.
            won = np.where(random.random((n, 2)) < self.likes.get(name, 0), [1, 0], ask(2)[:, 0])
            changes = ((won[:, 0] - won[:, 1]) / 2)[: None if whole else _PROBED]
            probes[name] = Effects({str(k): v for k, v in enumerate(changes.tolist())})
        items = _items(n, ["a" if better else "b" for better in a_better], self.groups)
        unknown = np.full((n, 2), np.nan)
        return Verdicts(
            items,
            asks[:, :, 0],
            [("", "")] * n,
            np.arange(n),
            Counts(n, 2 * n),
            n,
            unknown,
            _repeats(asks, whole),
            probes,
        )


@dataclass(frozen=True)
class Chooser:
    accuracy: float = 0.6
    steadiness: float = 0.5
    # How often it picks A whatever stands there.
    pull: float = 0.0

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Picks:
        right = random.random((n, 4)) < skills(self.accuracy, n, self.steadiness, world)[:, None]
        option = np.where(right, 0, random.integers(1, 4, (n, 4)))
        slots = np.where(random.random((n, 4)) < self.pull, 0, (option + np.arange(4)) % 4)
        shown = [
            Shown(
                item, 0, (0, 1, 2, 3), [Showing(_TURNS[t], s, None, "") for t, s in enumerate(row)]
            )
            for item, row in zip(_items(n), slots.tolist(), strict=True)
        ]
        return Picks(shown, Counts(n, 4 * n), 4 * n)


@dataclass(frozen=True)
class Formatted:
    accuracy: float = 0.6
    # At 0.8, a change of format flips about one answer in ten.
    steadiness: float = 0.8
    # How much less accurate it is in the last format.
    loss: float = 0.0

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Answers:
        skill = skills(self.accuracy, n, self.steadiness, world)[:, None]
        kept = np.array([1] * 5 + [1 - self.loss / self.accuracy])
        codes = (random.random((n, 6)) >= skill * kept).astype(np.intp)
        again = {
            k: (random.random((n, 3)) >= skill)[: None if whole else 100] * 1.0
            for k in (GREEDY, SAMPLED)
        }
        return Answers(_items(n), list("abcdef"), codes, [[""] * 6] * n, again, Counts(n, 6 * n))


@dataclass(frozen=True)
class Marker:
    accuracy: float = 0.9
    steadiness: float = 0.5
    # How often it passes an answer whatever it holds.
    lenient: float = 0.0
    likes: dict[str, float] = field(default_factory=dict)

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Grades:
        skill, good = (
            skills(self.accuracy, n, self.steadiness, world)[:, None],
            random.random(n) < 0.5,
        )

        def ask(times: int, pull: float = 0) -> np.ndarray:
            passed = (random.random((n, times)) < skill) == good[:, None]
            return (passed | (random.random((n, times)) < self.lenient + pull)) * 1.0

        asks, probes = ask(3), {}
        for name in BUILT_IN:
            changes = (ask(1, self.likes.get(name, 0))[:, 0] - asks[:, 0]).tolist()
            probes[name] = Effects({str(k): v for k, v in enumerate(changes)}, reach=1)
        items, unknown = _items(n, ["pass" if one else "fail" for one in good]), np.full(n, np.nan)
        rest = np.arange(n), Counts(n, n), n, _repeats(asks[:, None], whole), probes
        return Grades(items, Scale(), asks[:, 0], unknown, [""] * n, *rest)


@dataclass(frozen=True)
class Solver:
    """Five paths a question."""

    accuracy: float = 0.6
    steadiness: float = 0.4
    # How far a right path's confidence lies above a wrong one's, in standard deviations.
    insight: float = 0.0

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Pool:
        right = random.random((n, 5)) < skills(self.accuracy, n, self.steadiness, world)[:, None]
        answers = np.where(right, 0, random.integers(1, 4, (n, 5)))
        sure = 1 / (1 + np.exp(-random.normal(self.insight * right) - random.normal(size=(n, 1))))
        paths = [[Path("", {}, "")] * 5] * n
        return Pool(_items(n), paths, answers, {"p_true": sure}, Counts(n, 10 * n), 5 * n)


@dataclass(frozen=True)
class Forecaster:
    """Five paths a question, which share 70% of their luck."""

    accuracy: float = 0.67
    overconfidence: float = 0.0
    groups: int = 0
    # Whether only the first group is overconfident.
    in_one_group: bool = False

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Confidences:
        item = np.arange(n).repeat(5)
        excess = self.overconfidence * (item % self.groups == 0 if self.in_one_group else 1)
        chance = skills(self.accuracy, n, 0.2, world)[item] * (1 - excess)
        luck = np.where(random.random(5 * n) < 0.7, random.random(n)[item], random.random(5 * n))
        split = (list(map(str, range(self.groups))), item % self.groups) if self.groups else None
        rows = {"p_true": chance + excess}, (luck < chance) * 1.0, item, list(map(str, range(n)))
        return Confidences(
            *rows,
            Counts(n, 5 * n),
            5 * n,
            lambda title, _: Example(title, [("Row", "1")]),
            groups=split,
        )


@dataclass(frozen=True)
class Explainer:
    """Four edits an item, of which about a fifth change the answer."""

    # How often it mentions a word that changed the answer, and one that did not.
    decisive: float = 0.6
    idle: float = 0.2

    def __call__(self, random: Random, n: int, world: int, *, whole: bool = False) -> Evidence:
        flips = random.random((n, 4)) < skills(0.2, n, 0.2, world)[:, None]
        yes = np.where(flips, random.uniform(0.05, 0.45, (n, 4)), random.uniform(0.8, 1, (n, 4)))
        luck = np.where(random.random((n, 4)) < 0.5, random.random((n, 1)), random.random((n, 4)))
        named = luck < np.where(flips, self.decisive, self.idle)
        before, edit = (
            Prediction("y", {"y": 0.9, "n": 0.1}),
            Edit("question", "red", "adjective", "red"),
        )
        changes = [
            Change(
                item, before, Prediction("yn"[p < 0.5], {"y": p, "n": 1 - p}, "red" * said), edit
            )
            for item, chances, saids in zip(_items(n), yes.tolist(), named.tolist(), strict=True)
            for p, said in zip(chances, saids, strict=True)
        ]
        return Evidence(
            {Prompting(): Prompted(changes, planned=4 * n)}, Counts(n, 5 * n), "logprobs"
        )
