"""Which pairs of systems to judge on more questions.

Every pair is judged on the first few questions. From then on only neighbours that are not yet
apart go on, and their games against the systems beside them, which also tell them apart.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from voirdire.stats.looks import sizes
from voirdire.stats.standings import Standings

# The lower number first.
Pair = tuple[int, int]
_FIRST = (16, 40)
# How many places up and down the order a third system may stand.
_REACH = 2


@dataclass(frozen=True)
class Pairing:
    systems: int
    questions: int

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(range(self.systems), 2))

    @property
    def _allowance(self) -> int:
        """Half a round robin. With few systems, enough for neighbours and next neighbours."""
        return max(len(self.pairs) // 2, 2 * self.systems - 3) * self.questions

    @property
    def first(self) -> int:
        """The questions on which every pair is judged."""
        usual = min(max(self.questions // 5, _FIRST[0]), _FIRST[1])
        return max(min(usual, self._allowance // (2 * len(self.pairs))), 1)

    @property
    def later(self) -> int:
        """The most pairs for each further question, on average."""
        left = self._allowance - self.first * len(self.pairs)
        return max(left // max(self.questions - self.first, 1), 0)

    @property
    def looks(self) -> list[int]:
        return sizes(self.first, self.questions)

    def advance(
        self, depths: Mapping[Pair, int], standings: Standings, stride: int = 1
    ) -> dict[Pair, int]:
        """On how many questions each pair has been judged after the next look, if there is one."""
        found = dict(depths)
        ahead = [size for size in self.looks if size > max(depths.values())]
        # A look that the allowance leaves nothing for is passed over.
        for size in ahead[stride - 1 :] or ahead[-1:]:
            left = self.first * len(self.pairs) + self.later * (size - self.first)
            left -= sum(found.values())
            for together in self._wanted(standings):
                if (cost := sum(size - found[pair] for pair in together)) <= left:
                    found |= dict.fromkeys(together, size)
                    left -= cost
            if found != depths:
                break
        return found

    def _wanted(self, standings: Standings) -> Iterator[list[Pair]]:
        """The most telling first. A third system plays both, so that it favours neither."""
        order = standings.order
        # The last of a league has no neighbour below, and may gain one by more games.
        places = [
            place
            for place in range(self.systems - 1)
            if standings.neighbours.get((order[place], order[place + 1])) != "clear"
        ]
        strength = standings.fit.values[order]
        places.sort(key=lambda place: strength[place] - strength[place + 1])

        def pair(one: int, other: int) -> Pair:
            return min(order[one], order[other]), max(order[one], order[other])

        yield from ([pair(place, place + 1)] for place in places)
        for away in range(1, _REACH + 1):
            for place in places:
                for third in (place - away, place + 1 + away):
                    if 0 <= third < self.systems:
                        yield [pair(third, place), pair(third, place + 1)]
