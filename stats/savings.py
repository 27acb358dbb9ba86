"""How many paths a vote saves against majority voting at the same accuracy."""

from dataclasses import dataclass, replace

import numpy as np

from voirdire.stats.estimate import Estimate, Floats, bounded, undefined
from voirdire.stats.looks import tails

_DRAWS = 1000
_BLOCKS = 500


def reference_budget(pool: int) -> int:
    """The paper's 10 paths, or half of a smaller pool, so that majority has room to catch up."""
    return min(10, -(-pool // 2))


@dataclass(frozen=True)
class Saving:
    """A vote at `budget` paths against majority voting: as measured, then in each resample."""

    budget: int
    pool: int
    items: int
    ours: Floats
    theirs: Floats
    # The smallest budget at which majority is as accurate; the pool size + 1 if there is none.
    matched: Floats

    def saving(self, extra: float = 0) -> Estimate:
        """1 − cost / majority's cost. `extra` is what rating a path costs, as a share of it."""
        cost = self.budget * (1 + extra)
        # Majority draws level somewhere within its last path, so a hair's gain proves no saving.
        least = np.where(self.matched > self.budget, self.matched - 1, self.matched)
        # Where it never draws level, it might need any number.
        most = np.where(self.matched > self.pool, np.inf, self.matched)
        found = self._estimate(1 - cost / self.matched[0], 1 - cost / least, 1 - cost / most)
        if found.low is None or found.high != 1:
            return found
        reason = f"at least {found.low:.0%}; an upper bound needs more than {self.pool} paths"
        return replace(found, high=None, reason=reason)

    def improvement(self) -> Estimate:
        """The relative gain in accuracy at the same budget."""
        if not self.theirs.all():
            return undefined("majority voting is almost never right", self.items)
        gains = self.ours / self.theirs - 1
        return self._estimate(gains[0], gains, gains)

    def _estimate(self, value: float, lows: Floats, highs: Floats) -> Estimate:
        if self.budget < 2:
            return undefined("it needs at least 3 paths a question", self.items)
        low = np.quantile(lows[1:], tails()[0], method="nearest")
        high = np.quantile(highs[1:], tails()[1], method="nearest")
        return bounded(value, low, high, self.items, (-np.inf, np.inf))


def compare(curve: Floats, majority: Floats, budget: int) -> Saving:
    """Both are [question, budget]. Questions are resampled, in blocks if there are many."""
    blocks = min(_BLOCKS, len(curve))
    random = np.random.default_rng(0)
    sums = np.zeros((blocks, majority.shape[1] + 1))
    both = np.column_stack([curve[:, budget - 1], majority])
    np.add.at(sums, random.permutation(len(curve)) % blocks, both)
    weights = random.multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS)
    totals = np.vstack([np.ones(blocks), weights]) @ sums
    ours = totals[:, 0]
    plain = totals[:, 1:]
    reached = np.column_stack([plain >= ours[:, None] - 1e-9, np.ones(len(ours), bool)])
    # A vote that is majority voting saves nothing, even where fewer paths would do as well.
    same = np.abs(ours - plain[:, budget - 1]) < 1e-9
    matched = np.where(same, budget, reached.argmax(axis=1) + 1).astype(float)
    return Saving(budget, plain.shape[1], len(curve), ours, plain[:, budget - 1], matched)
