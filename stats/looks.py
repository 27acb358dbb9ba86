"""When to look at growing evidence, and how much wider an interval must be for it.

Each look has `GROWTH` times the items of the last, and every look has the same bound (Pocock,
1977). Such intervals hold at all the looks at once (Jennison and Turnbull, 1989), so they hold
whatever the reason for stopping was, and under any tolerance that is chosen afterwards.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from statistics import NormalDist

import numpy as np

GROWTH = 1.35
# A round of a batch may take a day, so it passes over this many looks at a time.
BATCH_STRIDE = 3

_NORMAL = NormalDist()
_GRID = 160
# Every interval of an analysis needs the same allowance, and one that was forgotten would be wrong
# unseen. So it is set around the analysis, and not handed to each function.
_looks = ContextVar("looks", default=1)


def sizes(first: int, most: int) -> list[int]:
    """The items at each look, from `first` to `most`. No step is larger than `GROWTH`."""
    if first * GROWTH > most:  # So short a step would save less than its wider intervals cost.
        return [most]
    steps = math.ceil(math.log(most / first, GROWTH))
    return sorted({round(first * (most / first) ** (k / steps)) for k in range(steps + 1)})


@contextmanager
def widened(looks: int) -> Iterator[None]:
    """Within this, each interval holds at all of so many looks. One look is a fixed size."""
    token = _looks.set(looks)
    try:
        yield
    finally:
        _looks.reset(token)


def widen(z: float) -> float:
    """The z that errs as seldom over the looks as this one does at a fixed size.

    Only a function that turns a z into a width calls this. Others pass the z on as it is.
    """
    looks = _looks.get()
    return z if looks == 1 else pocock(z, looks)


def narrow(risk: float) -> float:
    """The same for the chance that is left in one tail."""
    return risk if _looks.get() == 1 else _NORMAL.cdf(-widen(-_NORMAL.inv_cdf(risk)))


def tails() -> tuple[float, float]:
    """The quantiles at the two ends of a 95% interval."""
    return narrow(0.025), 1 - narrow(0.025)


@cache
def pocock(z: float, looks: int) -> float:
    bound = z
    for _ in range(6):
        bound += z + _NORMAL.inv_cdf(_crossing(bound, looks))
    return bound


def _crossing(bound: float, looks: int) -> float:
    """The chance that noise ever passes the bound (Armitage, McPherson and Rowe, 1969)."""
    kept = GROWTH**-0.5
    fresh = math.sqrt(1 - kept**2)
    step = (bound + 6) / _GRID
    at = bound - step * (np.arange(_GRID) + 0.5)
    over = np.array([_NORMAL.cdf((kept * z - bound) / fresh) for z in at])
    scale = step / math.sqrt(2 * math.pi)
    moves = np.exp(-(((at[:, None] - kept * at) / fresh) ** 2) / 2) * scale / fresh
    mass = np.exp(-(at**2) / 2) * scale
    total = _NORMAL.cdf(-bound)
    for _ in range(looks - 1):
        total += float(mass @ over)
        mass = moves @ mass
    return total
