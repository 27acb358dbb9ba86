"""Probes that share their calls can hide each other. This says which of them must be asked alone.

Signs are dealt at random, so no probe's effect is taken for another's. But a verdict that one probe
settles is closed to the rest, whose effects then look smaller than they are. And the mere
sight of one probe's mark may switch another's bias off, so each is also tried on plain text.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from voirdire.audits.base.checks import excludes, rule
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Status
from voirdire.audits.probes.evidence import Effects
from voirdire.stats.estimate import SIGNED, Estimate, mean
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z

# Fewer probes than this are not asked together again, which bounds the largest price.
FEWEST_TO_THIN = 5
# With less of the verdicts left open to a probe than this, asking apart is the cheaper.
_LEAST_ROOM = 0.75
# A probe that settles this share is one of the causes.
_LOUD = 0.1
# On fewer items than this, only a plain effect counts.
_FEW = 30
# The change in the outcome, in ties or in lost replies that the mere presence of probes may bring.
_DRIFT = 0.1
# The `crowding` that withholds a pass, and that at which more shared calls would be wasted.
CROWDED, SURELY_CROWDED = 2, 4
# With no other probe present, a pass rules out this many times the limit, at 95% on each side.
SOLO_TIMES = 2
_ONE_SIDED = NormalDist().inv_cdf(0.95)


@dataclass(frozen=True)
class Influence:
    """What one probe did in the shared calls."""

    # The share of the verdicts that it settles, where it settles most.
    settles: float
    # Whether it seems at fault, in all or in a part.
    suspect: bool
    # Whether it may still have a gross effect where no other probe is present.
    unsure: bool = False


def settled_by(measures: Sequence[Rows]) -> float:
    """Less one standard error, since noise alone gives each effect a size."""
    with widened(1):
        found = [(m.estimate(z=1 if m.planned >= _FEW else 2), m.limits[1]) for m in measures]
    return max((max(e.low or 0, -(e.high or 0), 0) / reach for e, reach in found), default=0)


def room_for(name: str, influences: Mapping[str, Influence]) -> float:
    """The least share of a probe's effect that shows, as when every other one overrules it."""
    return 1 - sum(influence.settles for other, influence in influences.items() if other != name)


def room_on_copies(probes: Mapping[str, Effects]) -> float:
    """The same for a lean to one position, where it is read from the shared calls."""
    shared = [one for one in probes.values() if one.bundle.shared and one.on_copies]
    rows = [
        Rows.of(
            np.array([*one.on_copies.values()]),
            np.arange(len(one.on_copies)),
            (-one.reach, one.reach),
        )
        for one in shared
    ]
    return 1 - sum(settled_by([some]) for some in rows)


def crowding(measures: Sequence[Sequence[Rows]]) -> float:
    """How far several effects that are each too small to see stand out together, in deviations.

    `measures` is [probe][subset]. The largest is left out, since `room_for` sees to that one.
    """
    others = len(measures) - 1
    most = 0.0
    for subset in zip(*measures, strict=True) if others else ():
        with widened(1):
            found = [rows.estimate(z=1) for rows in subset]
        squares = sorted(
            (2 * (e.value or 0) / (e.high - e.low)) ** 2
            for e in found
            if e.high is not None and e.low is not None
        )
        most = max(most, (sum(squares[:-1]) - others) / (2 * others) ** 0.5)
    return most


def drifted(drift: np.ndarray, subsets: Sequence[np.ndarray]) -> bool:
    """Whether a probe freezes the verdict whichever answer has it, which no effect would show.

    `drift` has a row an item, and the columns of `Effects.drift`.
    """
    z = simultaneous_z(drift.shape[1] * len(subsets))

    def surely(found: Estimate) -> float:
        return (found.value or 0) if excludes(found) else 0

    for rows in subsets:
        outcome, ties, losses = (surely(mean(column, SIGNED, z)) for column in drift[rows].T)
        if max(abs(outcome), ties, losses) > _DRIFT:
            return True
    return False


def on_its_own(effect: Rows, most: float, *, either_way: bool) -> Status:
    """Whether an effect is within this size, with no allowance for other effects."""
    allowed = (-most if either_way else -math.inf, most)
    found = effect.estimate(z=_ONE_SIDED)
    return rule(found, allowed, 1, "", extremes=effect.extremes(_ONE_SIDED)).status


def taken_out(influences: Mapping[str, Influence], *, frozen: bool) -> list[str]:
    """The probes to ask alone from now on. The others are asked again without them."""
    out = {name for name, influence in influences.items() if influence.suspect}
    if out or min(room_for(name, influences) for name in influences) < _LEAST_ROOM:
        loudest = max(influence.settles for influence in influences.values())
        least = _LOUD if out else min(_LOUD, loudest)
        out |= {name for name, influence in influences.items() if influence.settles >= least}
    disbanded = len(influences) < FEWEST_TO_THIN or len(out) == len(influences) - 1
    everyone = disbanded if out else frozen
    return [name for name in influences if everyone or name in out]
