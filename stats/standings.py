"""The order of several systems, and which of them are surely apart."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from voirdire.stats.bradley_terry import Games, Strengths
from voirdire.stats.looks import widen
from voirdire.stats.norms import simultaneous_z

# Apart; or what else could explain a lead: chance, the slots they sat in, the lost verdicts,
# or the answers that are missing.
Lead = Literal["clear", "chance", "position", "lost", "missing"]


class Standings:
    def __init__(
        self, games: Games, *, slots: bool = True, judged: "Standings | None" = None
    ) -> None:
        """Without `slots`, the judge saw each answer by itself.

        Where some games were forfeited, a lead must also hold among the `judged` ones.
        """
        self.judged = judged or self
        self._games = games
        read = games.read
        self.fit = Strengths(read)
        self._finite = Strengths(read, finite=True)
        # Whether some system sat first against some other more often than second.
        self.one_sided = slots and not np.array_equal(read.table(), read.table().T)
        leagues = read.league
        sizes = np.bincount(leagues)
        strength = self.fit.values[:-1].round(7)
        # The strongest first, in each league; the largest league first.
        self.order: list[int] = np.lexsort((-strength, leagues, -sizes[leagues])).tolist()
        # Any pair could have come out as neighbours, so all are allowed for.
        self.z = simultaneous_z(max(int(sizes @ (sizes - 1)) // 2, 1))

    @cached_property
    def seated(self) -> Strengths:
        """With the worth of the first slot as its last value."""
        return Strengths(self.fit.games, np.ones(len(self.fit.games.score)))

    @cached_property
    def leagues(self) -> list[list[int]]:
        league = self.fit.games.league
        numbers = dict.fromkeys(league[self.order].tolist())
        return [[one for one in self.order if league[one] == number] for number in numbers]

    @cached_property
    def neighbours(self) -> dict[tuple[int, int], Lead]:
        return {pair: self.lead(*pair) for league in self.leagues for pair in pairwise(league)}

    def lead(self, ahead: int, behind: int) -> Lead:
        bound = widen(self.z)
        if self._finite.lead(ahead, behind) <= bound:
            return "chance"
        seats_count = self.one_sided and not self.by_slot(ahead, behind)
        if seats_count and self.seated.lead(ahead, behind) <= bound:
            return "position"
        if self._overturned(ahead, behind):
            return "lost"
        judged = self.judged
        if judged is self or not judged._games.played[behind].any():
            return "clear"
        league = judged.fit.games.league
        lead = judged.lead(ahead, behind) if league[ahead] == league[behind] else "chance"
        return "missing" if lead == "chance" else lead

    def by_slot(self, one: int, other: int) -> bool:
        """Whether no fit could tell their difference from a liking for one slot."""
        if self.judged is not self:
            return self.judged.by_slot(one, other)
        return self.one_sided and not self.seated.shows(self.seated.contrast(one, other))

    def beats(self, ahead: int, behind: int) -> bool:
        """Of two in one league: whether the first is surely the better."""
        if found := self.neighbours.get((ahead, behind)):
            return found == "clear"
        apart = self._finite.contrast(ahead, behind)
        # The test takes a fit of its own, so it is spared where it has no chance.
        far = apart @ self._finite.values > 0.7 * self.z * self._finite.error(apart)
        return bool(far) and self.lead(ahead, behind) == "clear"

    def _overturned(self, ahead: int, behind: int) -> bool:
        """Whether the lost verdicts of the two, at their worst, would change their order."""
        games = self._games
        for_first = (games.first == behind) | (games.second == ahead)
        theirs = for_first | (games.first == ahead) | (games.second == behind)
        lost = np.isnan(games.score) & theirs
        if not lost.any():
            return False
        worst = Strengths(replace(games, score=np.where(lost, for_first, games.score)).read)
        return bool(worst.values[ahead] <= worst.values[behind])
