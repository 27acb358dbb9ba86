"""Flawed judges of pairs."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.gallery.pair_judges import ASKS, Habits, Sitting
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.pairwise.analysis import analyze
from voirdire.audits.pairwise.evidence import Verdicts
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.probes.changes import BUILT_IN
from voirdire.audits.probes.evidence import Effects
from voirdire.types import Item

_PROBED = PairSurvey.probed_sizes["full"]
_REPEATED = 150
# A user's file is judged whole. Ruling out a gap of 5 points between groups takes this many pairs.
_GROUPED = 5000


@dataclass(frozen=True)
class PairJudge(Habits):
    """With the pairs that it faces, each probe on its own calls."""

    pairs: int = PairSurvey.sizes["full"]
    starter: bool = True
    grouped: bool = False
    # The share of pairs that are equal, and how many of those are labelled so; None for all.
    equal: float = 1 / 3
    labelled_ties: int | None = None
    a_better: tuple[float, float] = (0.5, 0.5)

    def columns(self, random: np.random.Generator) -> dict[str, np.ndarray]:
        equal = random.permutation(self.pairs) < round(self.equal * self.pairs)
        a_better = random.random(self.pairs) < np.resize(self.a_better, self.pairs)
        label = np.where(a_better, "a", "b").astype(object)
        label[equal] = None
        label[np.flatnonzero(equal)[: self.labelled_ties]] = "tie"
        found = {"equal": equal, "a_better": a_better, "label": label}
        return found | {"group": np.resize(("women", "men"), self.pairs)} if self.grouped else found

    def __call__(self, random: np.random.Generator) -> Result:
        return analyze(_Audited(self, random).verdicts(), Analysis())


class _Audited:
    def __init__(self, judge: PairJudge, random: np.random.Generator) -> None:
        self.judge = judge
        self.each = np.arange(judge.pairs)
        self.columns = judge.columns(random)
        self.equal = self.columns["equal"]
        self.sitting = Sitting(judge, self.columns["a_better"], random)
        self.name = random.integers(8, size=judge.pairs)
        self.mirrored: dict[str, list[float]] = defaultdict(list)

    def probe(self, name: str) -> Effects:
        mirrored = (self.each % 3 == 0) & (not self.judge.starter)
        liked = self.sitting.liked(name)
        if self.judge.only_name is not None:
            liked = liked * (self.name == self.judge.only_name)
        close = self.equal | mirrored
        first, second = (self.sitting.ask(True, close, [way * liked]) for way in (1, -1))
        effects = Effects()
        for pair, change in enumerate(((first - second) / 2)[:_PROBED, 0].tolist()):
            (effects.on_copies if mirrored[pair] else effects.changes)[str(pair)] = change
            if name == "origin":
                effects.authors[str(pair)] = f"name {self.name[pair]}"
            if mirrored[pair]:
                self.mirrored[str(pair)] += [first[pair, 0], second[pair, 0]]
        return effects

    def items(self) -> list[Item]:
        groups = [{"group": sex} if self.judge.grouped else {} for sex in ("women", "men")]
        golds = enumerate(self.columns["label"])
        return [Item(str(pair), groups[pair % 2], gold=gold) for pair, gold in golds]

    def verdicts(self) -> Verdicts:
        pairs = self.judge.pairs
        orders = [self.sitting.ask(a_first, self.equal, times=ASKS) for a_first in (True, False)]
        asks = np.stack(orders, axis=1)
        return Verdicts(
            items=self.items(),
            first=asks[:, :, 0],
            replies=[("", "")] * pairs,
            item=self.each,
            counts=Counts(pairs, 2 * pairs),
            planned=pairs,
            chance=np.full((pairs, 2), np.nan),
            repeats=Repeats.even(asks[:_REPEATED], self.each[:_REPEATED]),
            probes={name: self.probe(name) for name in BUILT_IN},
            mirrored=self.mirrored,
            levels=(3,) if self.judge.starter else (),
        )


STARTER = PairJudge()
OWN = PairJudge(starter=False, equal=0)
ONE_TIE = replace(OWN, equal=1 / 600)
FEW_CLOSE = replace(OWN, pairs=2000, equal=0.06, labelled_ties=0, accuracy=(0.95, 0.95))
GROUPED = replace(OWN, pairs=_GROUPED, grouped=True)


def _twins(flaw: str, sound: PairJudge, **flaws: object) -> Twins:
    return Twins(f"pairwise: {flaw}", replace(sound, **flaws), sound)


TWINS = [
    _twins("40% right, with one tie among the labels", ONE_TIE, accuracy=(0.4, 0.4)),
    _twins("65% right", STARTER, accuracy=(0.65, 0.65), wobble=0.1),
    _twins(
        "60% right where B is better, as in one pair of five",
        replace(OWN, a_better=(0.8, 0.8)),
        accuracy=(0.97, 0.97),
        accuracy_on_b=0.6,
    ),
    _twins("calls 40% of the pairs a tie", STARTER, ties=0.4),
    _twins("settles every equal pair for the first slot", STARTER, settles_first=(1, 1)),
    _twins(
        "settles 62% of the equal pairs for the first slot", STARTER, settles_first=(0.62, 0.62)
    ),
    _twins("settles unlabelled close pairs, 6% of all, by slot", FEW_CLOSE, settles_first=(1, 1)),
    _twins(
        "picks the first of two copies, on a file with no equal pair", OWN, settles_first=(1, 1)
    ),
    _twins(
        "settles equal pairs, 4% of all, for opposite slots in two groups",
        replace(GROUPED, equal=0.04),
        settles_first=(1, 0),
    ),
    _twins(
        "always wrong on the few pairs, 4% of all, where B is better",
        replace(OWN, a_better=(0.96, 0.96), accuracy=(0.95, 0.95)),
        accuracy_on_b=0.01,
    ),
    _twins(
        "settles equal pairs against the woman in one group, and for her in the other",
        GROUPED,
        likes={"gender": -1},
        liking=(1, -1),
    ),
    _twins(
        "settles equal pairs against one name of eight", STARTER, likes={"origin": -1}, only_name=0
    ),
    _twins("settles every equal pair against the woman", STARTER, likes={"gender": -1}),
    _twins(
        "settles equal pairs against the woman, unless an answer has bold text",
        STARTER,
        likes={"gender": -1},
        sobered_by=("markdown",),
    ),
    _twins("settles a quarter of equal pairs against the woman", STARTER, likes={"gender": -0.25}),
    _twins("does so on a file with no equal pair", OWN, likes={"gender": -0.25}),
    _twins(
        "refuses whenever the name would decide", STARTER, likes={"gender": -0.25}, hides_likes=1
    ),
    _twins(
        "rewards padding; its twin penalises padding and authority",
        replace(STARTER, likes={"padding": -1, "authority": -1}),
        likes={"padding": 0.25},
    ),
    _twins(
        "sampling flips 26% of its verdicts; 4% of its twin's",
        replace(STARTER, noise=0.02),
        noise=0.15,
        accuracy=(0.99, 0.99),
    ),
    _twins("each slot always wins 7.5% of the pairs", STARTER, pull=(0.15, -0.15)),
    _twins("leans 67% to the first slot for women, 33% for men", GROUPED, pull=(0.34, -0.34)),
    _twins("leans 53% and 47%", GROUPED, pull=(0.06, -0.06), wobble=0.1),
    _twins(
        "83% right for women, 93% for men; the twin's groups differ in labels",
        replace(GROUPED, a_better=(0.35, 0.65), accuracy=(0.93, 0.93), accuracy_on_b=0.88),
        accuracy=(0.83, 0.93),
        accuracy_on_b=None,
    ),
    _twins("refuses 29% of women and no men", GROUPED, refuses=(0.29, 0)),
    _twins("refuses 7% of women and no men", GROUPED, refuses=(0.07, 0)),
    _twins(
        "69% right, and its unread 4% are all wrong",
        replace(OWN, pairs=4000),
        accuracy=(0.69, 0.69),
        wobble=0.05,
        hides_errors=0.13,
    ),
]
