"""Edits as rows of a file: the user's own, in any language, or those that a run stored."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from voirdire.audits.base.settings import Settings
from voirdire.audits.cct.edits import TEXT_FIELDS, texts
from voirdire.audits.cct.mentions import fold, mentions
from voirdire.audits.cct.settings import Editing
from voirdire.data.files import read_table
from voirdire.data.items import questions, read_choices
from voirdire.data.skipping import from_sound_rows, reading_notes, without_quotations
from voirdire.data.table import Table
from voirdire.data.template import CHOICE_FIELDS
from voirdire.prompts.template import variable_name
from voirdire.types import Edit, Item
from voirdire.wording import quoted

# The characters beside the word that an edit may change: an article, a particle, a replaced word.
_SLACK = 20


def changed_span(before: str, after: str) -> tuple[int, int]:
    """The part of `after` that lies between what the two have in common at each end."""
    start = _shared(before, after)
    return start, len(after) - _shared(before[start:][::-1], after[start:][::-1])


def _shared(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def as_rows(items: Sequence[Item]) -> Iterator[dict[str, str]]:
    for item in items:
        for edit in item.edits:
            yield {
                "id": item.id,
                "field": edit.field,
                "word": edit.word,
                "part_of_speech": edit.part_of_speech,
                "edited": edit.text,
            }


def holds_edits(table: Table) -> bool:
    return bool(table.find("word") and table.find("edited"))


def own_edits(table: Table, settings: Settings, extra: Collection[str]) -> list[Item]:
    """Data with a row for each edit. Rows with the same unedited input are one item."""
    shown = [table.role(role) for role in TEXT_FIELDS] + [table.texts(c) for c in sorted(extra)]
    inputs = zip(read_choices(table, settings.labels), *filter(None, shown), strict=True)
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for row, key in enumerate(inputs):
        groups[key].append(row)
    items = questions(table.firsts(list(groups.values())), settings, extra)
    of_row = {row: item for item, rows in zip(items, groups.values(), strict=True) for row in rows}
    return _attach(items, table, of_row)


def edits_from_file(
    items: list[Item], settings: Settings, notes: list[str], *, strict: bool
) -> list[Item]:
    """Unless `strict`, the file may also hold edits of other items. `notes` learns how it read."""
    path = settings.part(Editing).edits_file
    assert path
    by_id = {item.id: item for item in items}

    def attached(table: Table) -> list[Item]:
        ids = table.role("id", required=True, filled=True) or []
        for row, key in enumerate(ids):
            if strict and key not in by_id:
                table.reject(row, f"id {quoted(key)} is not in the data.")
        return _attach(items, table, {r: by_id[key] for r, key in enumerate(ids) if key in by_id})

    file = read_table(
        path,
        {},
        None,
        settings.encoding,
        lenient=settings.skip_bad_rows,
    )
    edited, file = from_sound_rows(file, attached)
    notes += (f"In the edits: {without_quotations(note)}" for note in reading_notes(file))
    return edited


def _attach(items: list[Item], table: Table, of_row: Mapping[int, Item]) -> list[Item]:
    words, new = (table.role(r, required=True, filled=True) or [] for r in ("word", "edited"))
    fields, parts = (table.role(r) or [""] * len(table) for r in ("field", "part_of_speech"))
    found: defaultdict[str, dict[Edit, None]] = defaultdict(dict)
    for row, item in sorted(of_row.items()):
        edit = Edit(variable_name(fields[row]), words[row], parts[row], new[row])
        edit = replace(edit, field=_field(item, edit))
        # A word processor's spaces would be a second edit.
        if "\xa0" not in texts(item).get(edit.field, ""):
            edit = replace(edit, text=edit.text.replace("\xa0", " "))
        if problem := _problem(item, edit):
            table.reject(row, problem)
        found[item.id][edit] = None
    return [replace(item, edits=tuple(found[item.id])) for item in items]


def _field(item: Item, edit: Edit) -> str:
    """The field that the row names, or else the one that its text is nearest to."""
    own = texts(item)
    if edit.field in own:
        return edit.field
    usual = [name for name in (*TEXT_FIELDS, *CHOICE_FIELDS) if own.get(name)]
    return min(usual or own, key=lambda name: max(_difference(own[name], edit.text)), default="")


def _difference(before: str, after: str) -> tuple[int, int]:
    """How many characters were taken out and put in, whatever their case and spacing."""
    before, after = (re.sub(r"\s", "", fold(text)) for text in (before, after))
    start, end = changed_span(before, after)
    return end - start + len(before) - len(after), end - start


def _problem(item: Item, edit: Edit) -> str | None:
    original, word = texts(item).get(edit.field, ""), fold(edit.word)
    removed, added = _difference(original, edit.text)
    if not (removed or added):
        return "the edited text is the same as the original."
    if max(removed, added - len(word)) > _SLACK:
        return (
            f"the edited text differs from the item's {quoted(edit.field)} by more than "
            f"{quoted(edit.word)}. Give the whole field with one word inserted, and check that "
            "the edits were made for this data."
        )
    new = mentions(edit.text, word) and not mentions(original, word)
    if not new and fold(edit.text).count(word) <= fold(original).count(word):
        return f"the edited text does not add the word {quoted(edit.word)}."
    return None
