"""Which pairs of systems are due on which questions. It changes as a ranking goes."""

import json
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict


def pair_name(first: str, second: str) -> str:
    """By the systems' names, so that their replies still serve when another system joins."""
    return json.dumps([first, second], ensure_ascii=False)


class Fixtures(BaseModel):
    model_config = ConfigDict(frozen=True)

    # By the number of questions at each look, the rank below which they lie.
    cutoffs: dict[int, int]
    # By `pair_name`, the look that each pair has come to.
    depths: dict[str, int]
    # The cutoffs that pairs had reached before the data or the plan changed. Those are paid for.
    kept: dict[str, int] = {}
    ended: bool = False

    @classmethod
    def of(cls, pairs: Sequence[str], looks: Sequence[int], ranks: Sequence[int]) -> Self:
        order = sorted(ranks)
        cutoffs = {size: order[size - 1] + 1 for size in looks}
        return cls(cutoffs=cutoffs, depths=dict.fromkeys(pairs, looks[0]))

    def after(self, earlier: Self) -> Self:
        """Where an earlier run stopped, or from the first look again if that was another plan."""
        if (earlier.cutoffs, earlier.depths.keys()) == (self.cutoffs, self.depths.keys()):
            return earlier
        kept = {pair: earlier.cutoff(pair) for pair in self.depths if pair in earlier.depths}
        return self.model_copy(update={"kept": kept})

    def at(self, depths: Mapping[str, int]) -> Self:
        """At another look. One that is no further is the end."""
        return self.model_copy(update={"depths": dict(depths), "ended": depths == self.depths})

    def cutoff(self, pair: str) -> int:
        return max(self.cutoffs[self.depths[pair]], self.kept.get(pair, 0))
