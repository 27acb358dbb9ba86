"""The user's own columns in a run folder, so that `results.csv` can be made again without them."""

import json
from collections.abc import Mapping, Sequence

from voirdire.client.store import RunFolder
from voirdire.data.itemised import Itemised, of_items
from voirdire.files import write_whole
from voirdire.types import Item


def keep_columns(folder: RunFolder, own: Itemised | None) -> None:
    if own:
        stored = {"ids": own.ids, "columns": own.columns}
        write_whole(folder.columns, json.dumps(stored, ensure_ascii=False).encode())


def own_columns(folder: RunFolder, items: Mapping[str, Sequence[Item]]) -> Itemised:
    """A starter suite has none, nor has a run of an earlier release: the items' fields stand in."""
    try:
        return Itemised(**json.loads(folder.columns.read_bytes()))
    except (FileNotFoundError, ValueError):
        return of_items(items.values())


def asked_columns(home: RunFolder, items: Mapping[str, Sequence[Item]], run: RunFolder) -> Itemised:
    """Those in `home`, of the items that `run` has asked about."""
    asked = {key for survey in run.records.values() for key, found in survey.items() if found}
    return own_columns(home, items).among(asked)
