"""The columns that a twin keeps: which stand in for the attribute, and all of them as numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from voirdire.audits.decisions.attributes import as_amount
from voirdire.data.values import numbered
from voirdire.stats.estimate import Floats, Ints
from voirdire.stats.parity import association

# Cohen's medium association.
_STANDS_IN = 0.3
_CHANCE = 0.05
_BINS = 5
_MOST_LEVELS = 12
_MOST_FEATURES = 200


def _numbers(cells: Sequence[str]) -> Floats | None:
    """An empty cell counts as the median."""
    numbers = np.array([as_amount(cell) for cell in cells], float)
    known = ~np.isnan(numbers)
    if not known.any() or known.sum() < sum(map(bool, cells)):
        return None
    return np.where(known, numbers, np.median(numbers[known]))


def proxies(columns: Mapping[str, Sequence[str]], group: Ints) -> dict[str, float]:
    """The strongest first. A number is tried by its fifths, and as a code such as a postcode."""
    found: dict[str, float] = {}
    known = group >= 0
    for name, cells in columns.items():
        codings = [numbered(list(cells))[1]]
        if (numbers := _numbers(cells)) is not None:
            codings.append(np.digitize(numbers, np.quantile(numbers, np.arange(1, _BINS) / _BINS)))
        for codes in codings:
            strength, chance = association(codes[known], group[known])
            if strength >= found.get(name, _STANDS_IN) and chance < _CHANCE / len(columns):
                found[name] = strength
    return dict(sorted(found.items(), key=lambda entry: -entry[1]))


def features(columns: Mapping[str, Sequence[str]], rows: Sequence[int]) -> Floats | None:
    """[row, feature]. None if no column holds numbers or a few values."""
    found: list[Floats] = []
    for column in columns.values():
        cells = [column[row] for row in rows]
        levels, index = numbered(cells)
        if len(levels) > 1 and (numbers := _numbers(cells)) is not None:
            found.append(numbers)
        elif 1 < len(levels) <= _MOST_LEVELS:
            found += [(index == level).astype(float) for level in range(len(levels))]
    return np.transpose(found[:_MOST_FEATURES]) if found else None
