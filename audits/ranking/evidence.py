"""What a ranking rests on, whether it was judged here or recorded elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voirdire.audits.base.result import Counts
from voirdire.reading.grades import Scale
from voirdire.stats.bradley_terry import Games
from voirdire.stats.estimate import Floats, Ints
from voirdire.stats.standings import Standings
from voirdire.types import Item


@dataclass(frozen=True)
class Gradebook:
    """[case, system]: where single answers were graded. NaN is missing."""

    scale: Scale
    grades: Floats
    labels: Floats
    # The question of each case. A conversation has a case for each turn.
    question: Ints


@dataclass(frozen=True)
class Tournament:
    names: Sequence[str]
    games: Games
    # For each game: its label, coded as the score; and how many characters longer the first
    # answer is. NaN is unknown.
    labels: Floats
    longer: Floats
    # For each game: whether it was decided by a missing answer, with no judge.
    forfeit: np.ndarray
    # The mean length of an answer.
    length: float
    # The rows or questions, and the one that each game comes from.
    items: Sequence[Item]
    source: Ints
    counts: Counts
    graded: Gradebook | None = None
    # For a run that stops early: how many looks it could take, and a round robin's calls.
    looks: int = 1
    round_robin: int = 0
    # Where a judge was called: its verdicts as rows that can be labelled and ranked again.
    rows: Sequence[dict[str, object]] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def judged(self) -> "Tournament":
        """Without the forfeits."""
        if not self.forfeit.any():
            return self
        kept = ~self.forfeit
        return replace(
            self,
            games=self.games.take(kept),
            labels=self.labels[kept],
            longer=self.longer[kept],
            forfeit=self.forfeit[kept],
            source=self.source[kept],
        )

    def standings(self) -> Standings:
        slots = not self.graded
        if not self.forfeit.any():
            return Standings(self.games, slots=slots)
        return Standings(self.games, judged=Standings(self.judged.games, slots=slots), slots=False)
