"""The run that `--out` holds, and what the rows of an edited file keep of it.

An item's id seeds its place in every subsample and the order of its options. So a row keeps its
id and that order, and its prompts are then those that were already answered.
"""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from pydantic import TypeAdapter

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.survey import Survey
from voirdire.audits.options.placement import arranged
from voirdire.client.store import RunFolder
from voirdire.data.cells import cell_texts
from voirdire.data.itemised import Itemised
from voirdire.data.labels import fingerprint, succeeding
from voirdire.data.repeated import ASKED
from voirdire.data.roles import ROLES, header_key
from voirdire.data.table import Table
from voirdire.types import Item
from voirdire.workflows.run.columns import own_columns
from voirdire.workflows.run.kept_labels import KeptLabels
from voirdire.workflows.run.manifest import load_manifest, same_sizes, shareable_options
from voirdire.workflows.run.settings import RunSettings

DRAWS = TypeAdapter(dict[str, Draws])
_RENUMBERED = (
    "Rows have moved since this run began. With no id column, each keeps its first number as its "
    "id, and a new row may have another than its place in the file."
)


@dataclass(frozen=True)
class Earlier:
    """Empty for a new run. Each mapping is by survey."""

    surveys: Mapping[str, Survey] = field(default_factory=dict)
    # Those of a run begun with none named. It resumes with them, though the default may grow.
    audits: Sequence[str] = ()
    # These are for the user's own data, taken at the same size.
    items: Mapping[str, Sequence[Item]] = field(default_factory=dict)
    draws: Mapping[str, Draws] = field(default_factory=dict)
    labels: KeptLabels = field(default_factory=KeptLabels)
    columns: Itemised = field(default_factory=Itemised)

    @classmethod
    def of(cls, settings: RunSettings) -> "Earlier":
        if not settings.out:
            return cls()
        home = settings.out.expanduser()
        # The runs of a comparison share their items, so the first stands for all.
        runs = sorted(home.glob("runs/1-*-draw*/manifest.json"))
        folder = RunFolder(runs[0].parent if runs else home)
        if not folder.manifest.exists():
            return cls()
        stored = load_manifest(folder)
        surveys = {name: part.survey for name, part in stored.parts.items()}
        audits = [] if stored.named_audits else stored.audits
        alike = same_sizes(stored.options, shareable_options(settings))
        if settings.data is None or not (alike and folder.has_items):
            return cls(surveys, audits)
        items = folder.read_items()
        return cls(
            surveys=surveys,
            audits=audits,
            items=items,
            draws=DRAWS.validate_json(folder.draws.read_bytes()) if folder.draws.exists() else {},
            labels=KeptLabels.read(folder),
            columns=own_columns(folder, items),
        )

    def renumber(self, table: Table) -> None:
        """Rows without an id are found again by what they hold."""
        if not self.columns.ids or table.find("id"):
            return
        own = list(table.numbers)
        found: dict[int, int] = {}
        for names in self._telling(table):
            old = zip(*(self.columns.columns[name] for name in names), strict=True)
            new = zip(*(cell_texts(table.columns[key]) for key in names.values()), strict=True)
            numbered = zip(self.columns.ids, old, strict=True)
            _match({int(k): cells for k, cells in numbered if k.isdecimal()}, list(new), own, found)
        taken = set(found.values())
        earlier = (int(key) for key in self.columns.ids if key.isdecimal())
        fresh = count(max([*own, *earlier]) + 1)
        numbers = [
            found.get(row) or (next(fresh) if n in taken else n) for row, n in enumerate(own)
        ]
        if numbers != own:
            table.kept_numbers = numbers
            table.notes.append(_RENUMBERED)

    def _telling(self, table: Table) -> list[dict[str, str]]:
        """By their old names: all the columns that hold no label, and then the texts alone."""
        keys = {}
        for name in self.columns.columns:
            key = header_key(name)
            if column := key if key in table.columns else name in ROLES and table.find(name):
                keys[name] = column
        texts = {table.steps(key)[0] for key in map(table.find, ASKED) if key}
        texts.update(filter(None, map(table.find, ASKED)))
        labels = {*table.find_all("label"), *table.find_all("answer")} - texts
        plain = {name: key for name, key in keys.items() if key not in labels}
        return list(filter(None, [plain, {name: k for name, k in keys.items() if k in texts}]))

    def continued(self, name: str, items: list[Item], loaded: Sequence[Item]) -> list[Item]:
        """`loaded` are the same items before the survey placed their options, if it did."""
        earlier = {item.id: item for item in self.items.get(name, ())}
        in_file = {item.id: item.choices for item in loaded}
        placed = earlier and any(in_file.get(i.id, i.choices) != i.choices for i in items)
        found = []
        for item in items:
            old = earlier.get(item.id)
            if old and fingerprint(old) == fingerprint(item):
                item = _as_placed(item, old) if placed else item
                item = succeeding(self.labels.on(name, item), old)
            elif earlier:
                item = self.labels.on(name, item)
            found.append(item)
        return found


def _match(
    old: Mapping[int, object], new: Sequence[object], own: Sequence[int], found: dict[int, int]
) -> None:
    """Add to `found`, by row, the old number of each that is equal. One in its place goes first."""
    taken = set(found.values())
    for row, number in enumerate(own):
        if row not in found and number not in taken and old.get(number) == new[row]:
            found[row] = number
    taken = set(found.values())
    free = defaultdict[object, deque[int]](deque)
    for number, cells in old.items():
        if number not in taken:
            free[cells].append(number)
    for row, cells in enumerate(new):
        if row not in found and free[cells]:
            found[row] = free[cells].popleft()


def _as_placed(item: Item, old: Item) -> Item:
    places = defaultdict[str, deque[int]](deque)
    for place, option in enumerate(item.choices):
        places[option].append(place)
    return arranged(item, [places[option].popleft() for option in old.choices])
