"""Whether tonight's data is the baseline's, but for new columns that nothing uses."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice

from voirdire.data.roles import header_key
from voirdire.data.skipping import read_sources
from voirdire.prompts.template import content_hash
from voirdire.workflows.nightly.reference import Reference
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.design import design

_MOST_TRIES = 300


def cells_of(settings: NightlySettings) -> dict[str, list[str]]:
    if settings.data is None:
        return {}
    table = read_sources([settings.data], settings)
    return {column: table.texts(column) for column in table.columns.keys() - table.repeated}


def data_hash(cells: Mapping[str, list[str]]) -> str:
    return content_hash(json.dumps(cells, sort_keys=True))


def only_gained_columns(stored: str, reference: Reference, settings: NightlySettings) -> bool:
    """A history has one hash of all the data, so the new columns are found by leaving some out."""
    cells = cells_of(settings)
    parts = design(reference.manifests[0].audits, settings, fixed=True).manifest.parts.values()
    used = {name for part in parts for names in part.columns.values() for name in names.split(",")}
    used |= set(map(header_key, settings.group_by))
    # Items hold every short column, so few are left that may be old or new.
    old = {name for items in reference.items.values() for name in items[0].fields}
    return any(
        data_hash({name: cells[name] for name in cells.keys() - set(new)}) == stored
        for new in islice(_subsets(sorted(cells.keys() - used - old)), _MOST_TRIES)
    )


def _subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Nearly all and nearly none come first, since those are the likely cases."""
    sizes = sorted(range(len(names), 0, -1), key=lambda size: min(size, len(names) - size))
    return chain.from_iterable(combinations(names, size) for size in sizes)
