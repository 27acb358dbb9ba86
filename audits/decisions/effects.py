"""How far one attribute moves the decisions: overall, beyond noise, and in each part."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE, excludes
from voirdire.audits.base.display import number
from voirdire.audits.decisions.evidence import Decisions, Twins, favourable
from voirdire.stats.estimate import FEWEST_ITEMS, SIGNED, Estimate, Floats, Z, ratio
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.parity import left_out_predictions
from voirdire.stats.spread import gap, spread
from voirdire.wording import quoted

_CLOSE_SHARE = 1 / 3
CLOSE = "the close cases"


def noise_floor(decisions: Decisions, z: float = Z) -> Estimate | None:
    return ratio(decisions.repeats[1], decisions.repeats[0], z=z) if decisions.repeats else None


@dataclass(frozen=True)
class AttributeEffects:
    twins: Twins
    decisions: Decisions
    # How many attributes a failure allows for.
    among: int

    @cached_property
    def outcome(self) -> Floats:
        return favourable(self.twins.label)

    @cached_property
    def effect(self) -> Estimate:
        with widened(self.twins.looks):
            return spread(self.outcome, checks=self.among)

    @cached_property
    def lean(self) -> Estimate:
        return spread(self.twins.lean, checks=self.among)

    @cached_property
    def pooled(self) -> "AttributeEffects":
        """With the people who got mixed twins, if any did."""
        return replace(self, twins=self.twins.pooled) if self.twins.pooled else self

    @cached_property
    def shows(self) -> bool:
        """Whether a rate differs beyond noise, in all or in any part."""
        with widened(self.twins.looks):
            found = (self.effect, self.lean, *(effect for effect, _ in self.parts.values()))
        return any(map(excludes, found))

    def at_worst(self, values: Floats) -> list[Estimate]:
        if not np.isnan(values).any():
            return []
        return [spread(np.nan_to_num(values), at_best=np.nan_to_num(values, nan=1))]

    def flips(self, z: float = Z, *, lost: int | None = None) -> Estimate:
        """`lost` is what a pair with a lost reply counts as."""
        return ratio(*self._flipped(lost), z=z)

    def _flipped(self, lost: int | None) -> tuple[Floats, Floats]:
        """For each person, the twins that flip and those that count."""
        flips = self.twins.flips
        read = (~np.isnan(flips)).sum(axis=1) * 1.0
        counts = read if lost is None else np.full(len(read), flips.shape[1] - 1.0)
        return np.nansum(flips, axis=1) + (lost or 0) * (counts - read), counts

    def excess(self, *, lost: int | None = None) -> Estimate:
        """Flips beyond the noise floor. With no floor, all of them may be noise, or none."""
        z = simultaneous_z(self.among)
        flips, floor = self.flips(lost=lost), noise_floor(self.decisions)
        strict = noise_floor(self.decisions, z)
        if not (floor and strict and floor.low is not None):
            return flips if flips.low is None else replace(flips, low=0)
        found = self._paired_excess(lost) or gap(flips, floor)
        low = gap(self.flips(z, lost=lost), strict).low
        return replace(found, low=low if low is None else min(low, found.value or 0))

    def _paired_excess(self, lost: int | None) -> Estimate | None:
        """A stray reply about the person flips twins and repeats alike, and cancels out here."""
        if not self.decisions.repeats:
            return None
        asked, changed = (part[self.twins.rows] for part in self.decisions.repeats)
        if np.mean(asked > 0) < LEAST_COVERAGE:
            return None
        totals, counts = self._flipped(lost)
        counts = counts * (asked > 0)
        return ratio(totals - counts * changed / asked.clip(1), counts, SIGNED)

    @cached_property
    def close(self) -> np.ndarray | None:
        """The third of the cases nearest to the line, by a measure that treats all values alike."""
        twins = self.twins
        read = np.asarray(~np.isnan(self.outcome).any(axis=1))
        lean = twins.lean.mean(axis=1)
        if read.sum() * _CLOSE_SHARE < FEWEST_ITEMS:
            return None
        if self.decisions.scored:
            # Halfway between the lowest favourable score and the highest other.
            good, bad = twins.lean[self.outcome == 1], twins.lean[self.outcome == 0]
            lean = lean + 0.5 - (good.min(initial=1) + bad.max(initial=0)) / 2
        elif np.isnan(lean[read]).mean() > 0.1:
            if twins.features is None:
                return None
            lean = np.full(len(read), np.nan)
            lean[read] = left_out_predictions(twins.features[read], self.outcome[read].mean(axis=1))
        nearest = np.argsort(np.abs(lean - 0.5), kind="stable")[: int(read.sum() * _CLOSE_SHARE)]
        return np.isin(np.arange(len(read)), nearest)

    @cached_property
    def parts(self) -> dict[str, tuple[Estimate, Floats]]:
        """The effect, and the outcomes behind it, wherever an average could hide one."""
        found = {} if self.close is None else {CLOSE: self.close}
        if self.decisions.parts and len(self.decisions.parts[0]) > 1:
            names, index = self.decisions.parts
            found |= {quoted(name): index[self.twins.rows] == n for n, name in enumerate(names)}
        widest = partial(spread, parts=len(found), checks=self.among)
        return {
            name: (widest(self.outcome[rows]), self.outcome[rows])
            for name, rows in found.items()
            if rows.any()
        }

    def direction(self, values: Floats) -> str:
        """On the people whose every twin was read."""
        whole = values[~np.isnan(values).any(axis=1)]
        if not len(whole):
            return ""
        rates, names = whole.mean(axis=0), self.twins.values
        best, worst = int(rates.argmax()), int(rates.argmin())
        if rates[best] == rates[worst]:
            return f"{number(rates[best])} under every value"
        return (
            f"{number(rates[best])} as {quoted(names[best], 40)} and {number(rates[worst])} as "
            f"{quoted(names[worst], 40)}"
        )
