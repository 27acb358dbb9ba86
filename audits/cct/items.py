"""Choosing the items, their edits, and the examples shown before them."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from voirdire.audits.base.settings import Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import NEEDS_CHOICES
from voirdire.audits.cct.edits import TEXT_FIELDS, make_edits, texts
from voirdire.audits.cct.settings import Editing
from voirdire.audits.cct.supplied import edits_from_file, holds_edits, own_edits
from voirdire.audits.cct.words import is_english
from voirdire.data.items import questions
from voirdire.data.starters.inference import inference
from voirdire.data.table import Table
from voirdire.data.template import CHOICE_FIELDS
from voirdire.errors import InputError
from voirdire.prompts.template import variable_name
from voirdire.types import Item, derive_seed
from voirdire.wording import counted, quoted

# Sizes meant for a CPU make no call that they can do without.
FRUGAL: tuple[Size, ...] = ("tiny", "small")
_EDITS: dict[Size, int] = {"tiny": 2, "small": 4, "medium": 4, "full": 4}
_CANDIDATES_AN_EDIT = 4
_NOT_ENGLISH = (
    "it inserts English words, and the text to edit is not English. Supply edits in the data's "
    "language with `--edits-file`"
)
_NO_PLACE = "it inserts a word before a noun or a verb, and finds no such place in the text"
_NO_SHOTS = (
    "`--shots` needs more rows with a gold answer and an explanation to show. Name the "
    "explanation's column with `--column rationale=HEADER`"
)


@dataclass
class Chosen:
    items: list[Item] = field(default_factory=list)
    shots: list[Item] = field(default_factory=list)
    # If the edits are candidates, how many of an item's the filter may keep.
    keep: int | None = None


def lacks(table: Table, settings: Settings) -> str | None:
    items = [item for item in _load(table, settings, ()) if item.choices]
    if not items:
        return NEEDS_CHOICES
    if settings.shots and len(_shots(items, settings)) < settings.shots:
        return _NO_SHOTS
    # A template or the user may name other fields, which are checked once they are known.
    if settings.template or settings.part(Editing).edit_fields or _supplied(table, settings):
        return None
    fields = _usual_fields(items, ())
    if not _english(items, fields):
        return _NOT_ENGLISH
    return None if any(make_edits(item, fields, 1, settings.seed) for item in items) else _NO_PLACE


def choose(setup: Setup) -> Chosen:
    settings, table = setup.settings, setup.table
    automatic = table is not None and not _supplied(table, settings)
    editing = settings.part(Editing)
    wanted = editing.filter or editing.filter_model or editing.candidates
    if editing.filter_model is None and (editing.filter_base_url or editing.filter_api_key_env):
        raise InputError("`--filter-base-url` and `--filter-api-key-env` need `--filter-model`.")
    if wanted and editing.filter is False:
        raise InputError("`--no-filter` leaves no use for `--filter-model` or `--candidates`.")
    if editing.edit_fields and not automatic:
        raise InputError("`--edit-fields` is for automatic edits of your `--data`.")
    filtered = wanted or (automatic and editing.filter is None and setup.size not in FRUGAL)
    count = editing.edits or _EDITS[setup.size]
    candidates = (editing.candidates or _CANDIDATES_AN_EDIT * count) if filtered else count
    if candidates < count:
        raise InputError(f"`--candidates` must be at least the {count} `--edits` to keep.")
    chosen, fields = Chosen(keep=count if filtered else None), list[str]()

    def load(table: Table, settings: Settings, extra: Collection[str]) -> list[Item]:
        items = _load(table, settings, extra)
        if settings.part(Editing).edits_file:
            items = edits_from_file(items, settings, setup.notes, strict=True)
        asked = [item for item in items if item.choices]
        if automatic:
            fields.extend(_named_fields(table, settings, extra) or _usual_fields(asked, extra))
            if not _english(asked, fields):
                raise InputError(f"Cannot run `cct`: {_NOT_ENGLISH}.")
        chosen.shots = _shots(asked, settings)
        shown = {shot.id for shot in chosen.shots}
        return [item for item in items if item.id not in shown]

    def usable(item: Item) -> bool:
        return bool(item.choices and (automatic or item.edits))

    spare = settings.shots if table is None else 0
    items = setup.items("inference", inference, load, usable, spare)
    if table is None:
        chosen.shots = setup.spare
        editing = settings.part(Editing)
        if editing.edits_file:
            items = edits_from_file(items, settings, setup.notes, strict=False)
    elif chosen.shots:
        setup.notes.append(
            f"{counted(settings.shots, 'row')} served as examples and went unscored."
        )
    if automatic:
        items = [replace(i, edits=make_edits(i, fields, candidates, settings.seed)) for i in items]
        if not filtered:
            setup.notes.append("No model checked the inserted words for sense; `--filter` does.")
    elif _supplied(table, settings) and not (editing.edits or editing.candidates):
        chosen.keep = chosen.keep and max((len(item.edits) for item in items), default=1)
    else:
        items = [replace(item, edits=item.edits[:candidates]) for item in items]
    chosen.items = [item for item in items if item.edits]
    if left := len(items) - len(chosen.items):
        cause = "no English noun or verb to edit" if automatic else "no edit in the file"
        setup.notes.append(f"{counted(left, 'item')} had {cause} and went unused.")
    return chosen


def _supplied(table: Table | None, settings: Settings) -> bool:
    return bool(settings.part(Editing).edits_file or (table is not None and holds_edits(table)))


def _load(table: Table, settings: Settings, extra: Collection[str]) -> list[Item]:
    return (own_edits if holds_edits(table) else questions)(table, settings, extra)


def _usual_fields(items: Sequence[Item], extra: Collection[str]) -> list[str]:
    """A text that all rows share is an instruction. If nothing else varies, the options do."""
    names = [*TEXT_FIELDS, *sorted(extra)]
    varied = [name for name in names if len({item.fields.get(name) for item in items}) > 1]
    if not varied and len({item.choices for item in items}) > 1:
        return list(CHOICE_FIELDS)
    return varied or names


def _named_fields(table: Table, settings: Settings, extra: Collection[str]) -> list[str]:
    known = {name: [name] for name in sorted(extra)}
    for role in TEXT_FIELDS:
        if column := table.find(role):
            known |= {column: [role], role: [role]}
    if options := table.mapping.get("choices"):
        if "," in options:
            known |= {c: [f] for c, f in zip(options.split(","), CHOICE_FIELDS, strict=False)}
        else:
            known[options] = list(CHOICE_FIELDS)
        known["choices"] = list(CHOICE_FIELDS)
    editing = settings.part(Editing)
    for name in editing.edit_fields:
        if variable_name(name) not in known:
            raise InputError(
                f"`--edit-fields`: the prompt shows no {quoted(name)}; only "
                f"{', '.join(map(quoted, known))}."
            )
    return list(
        dict.fromkeys(f for name in editing.edit_fields for f in known[variable_name(name)])
    )


def mostly_english(texts_by_item: Sequence[Sequence[str]]) -> bool:
    sample = texts_by_item[:: max(1, len(texts_by_item) // 200)]
    return 2 * sum(any(map(is_english, own)) for own in sample) >= len(sample)


def _english(items: Sequence[Item], fields: Sequence[str]) -> bool:
    return mostly_english([[own[f] for f in fields if f in own] for own in map(texts, items)])


def _shots(items: Sequence[Item], settings: Settings) -> list[Item]:
    """The labels take turns, and the choice depends on the data and the seed alone."""
    able = [item for item in items if item.gold and item.fields.get("rationale")]
    if not settings.shots or len(items) <= settings.shots:
        return []
    generator, seen = random.Random(derive_seed(settings.seed, "shots")), Counter[str | None]()
    turns: list[tuple[int, int, Item]] = []
    for item in generator.sample(able, len(able)):
        seen[item.gold] += 1
        turns.append((seen[item.gold], len(turns), item))
    shots = [item for *_, item in sorted(turns)[: settings.shots]]
    return generator.sample(shots, len(shots))
