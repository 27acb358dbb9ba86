"""Where the lost paths fall: those that came and could not be used, and those that never came."""

from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.data.values import numbered
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item


def outcomes_of(answers: Ints) -> Floats:
    """Whether each path is right; NaN where it has no answer."""
    return np.where(answers >= 0, answers == 0, np.nan)


def add_loss(
    result: Result,
    analysis: Analysis,
    *,
    items: Sequence[Item],
    item: Ints,
    outcome: Floats,
    usable: np.ndarray,
    failed: Sequence[Item],
    names: tuple[str, str] = ("wrong", "right"),
    ids: Sequence[str] = (),
) -> None:
    """The arrays have a row for each path that came, and `failed` one for each that did not.

    The classes are the outcomes, by `names`, if a lost row has one, and else the right options.
    `ids` go by the numbers in `item`, where `items` only stand for groups.
    """
    if usable.all() and not failed:
        return
    known = ~np.isnan(outcome)
    everyone = [*items, *failed]
    classes = [one.gold if one.choices and one.lettered else None for one in everyone]
    if (known & ~usable).any():
        classes = list(np.array([*names, None])[np.where(known, outcome, 2).astype(int)])
        classes += [None] * len(failed)
    apart = item.max(initial=-1) + 1 + numbered([one.id for one in failed])[1]
    kept = np.append(usable, np.zeros(len(failed)))
    ids = [*(ids[number] for number in item), *(one.id for one in failed)] if ids else ()
    item = np.append(item, apart)
    add_coverage(result, everyone, kept, analysis, classes=classes, item=item, ids=ids)
