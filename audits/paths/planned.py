"""The paths that were asked for, whether or not they came, and where the lost ones fall."""

from collections.abc import Sequence

import numpy as np

from voirdire.audits.paths.pool import Pool
from voirdire.judge.types import Item
from voirdire.stats.estimate import Floats, Ints
from voirdire.stats.voting import ABSENT


def planned_paths(pool: Pool) -> tuple[Ints, Ints]:
    """Each one's question and number. In recorded paths a short row is no loss."""
    present = pool.answers != ABSENT
    question, path = np.nonzero(present | (pool.planned > present.sum()))
    return question, path


def outcomes_of(answers: Ints) -> Floats:
    """Whether each path is right; NaN where it has no answer."""
    return np.where(answers >= 0, answers == 0, np.nan)


def loss_classes(
    items: Sequence[Item], outcome: Floats, usable: np.ndarray, names: tuple[str, str]
) -> list[str | None]:
    """The outcome, by `names`, if a lost row has one. Else the right option, if there is one."""
    known = ~np.isnan(outcome)
    if (known & ~usable).any():
        return list(np.array([*names, None])[np.where(known, outcome, 2).astype(int)])
    return [item.gold if item.choices else None for item in items]
