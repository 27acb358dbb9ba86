"""A file of labels beside the data: which of its columns hold them, and whose each row is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voirdire.data.files import read_table
from voirdire.data.roles import ROLES
from voirdire.data.settings import Reading
from voirdire.data.table import Table
from voirdire.data.transcripts import as_text
from voirdire.errors import InputError
from voirdire.wording import counted, quoted

# By the role of the label, the texts that it is about.
_ABOUT = {"label": ("question", "answer_a", "answer_b", "candidate"), "answer": ("question",)}
# A spreadsheet cuts long cells short.
_COMPARED = 2000


def read_gold(path: Path, role: str, settings: Reading) -> Table:
    """Read by its headers if it has the usual ones, and else as an id and then an answer."""
    places = {"id": "1", role: "2"}
    by_position = read_table(path, places, None, settings.encoding, lenient=settings.skip_bad_rows)
    chosen = {}
    for name, headers in settings.column.items():
        with suppress(InputError):  # It names a column of the data alone.
            if all(not h.isdecimal() and by_position.column(h) for h in headers.split(",")):
                chosen[name] = headers
    by_header = replace(by_position, chosen=chosen)
    if (by_header.find("id") or _texts(by_header, role)) and _has_labels(by_header, role):
        return by_header
    if "id" in by_header.columns and len(by_header.columns) > 2:
        raise InputError(
            f"Cannot tell which column of {quoted(path.name, 200)} is the gold. Name one `{role}`."
        )
    return by_position


def _has_labels(table: Table, role: str) -> bool:
    """Each criterion has a column of its own, such as `label_tone`."""
    parts = {part for name in (*table.columns, *table.chosen) for part in re.split("[._]", name)}
    return bool(table.find(role)) or (role == "label" and role in parts)


def _texts(table: Table, role: str) -> dict[str, list[str]]:
    columns = {name: table.find(name) for name in _ABOUT.get(role, ())}
    own = {table.find(role), *ROLES["id"].split()}
    return {name: table.role(name) or [] for name, key in columns.items() if key and key not in own}


def _plain_text(text: str) -> str:
    return re.sub(r"\W+", "", as_text(text)[:_COMPARED].casefold())[: _COMPARED // 2]


def _plain_id(key: str) -> str:
    """A spreadsheet drops leading zeros, and may show the quote that disarmed a formula."""
    return re.sub(r"^'|^0+(?=\d+$)|(?<=\d)\.0+$", "", key)


def owners(
    gold: Table, role: str, rows: Sequence[int], ids: Sequence[str], of: Sequence[Mapping[str, str]]
) -> dict[int, list[int]]:
    """For these `rows` of the file, their rows in the data, which has the `ids` and texts `of`.

    Where the file shows the texts, they count for more than an id: they are what was labelled.
    """
    if not rows:
        raise InputError(f"{quoted(gold.name, 200)} has no label filled in.")
    shown = {k: v for k, v in _texts(gold, role).items() if any(k in fields for fields in of)}
    by_id = defaultdict[str, list[int]](list)
    by_plain_id = defaultdict[str, list[int]](list)
    by_text = defaultdict[tuple[str, ...], list[int]](list)
    for place, (key, fields) in enumerate(zip(ids, of, strict=True)):
        by_id[key].append(place)
        by_plain_id[_plain_id(key)].append(place)
        by_text[tuple(_plain_text(fields.get(name, "")) for name in shown)].append(place)
    keys = gold.role("id")
    found = {}
    by_id_alone = 0
    for row in rows:
        key = keys[row] if keys else str(gold.numbers[row])
        alike = by_plain_id.get(_plain_id(key), [])
        named = by_id.get(key) or (alike if len({ids[place] for place in alike}) == 1 else [])
        text = tuple(_plain_text(cells[row]) for cells in shown.values())
        if any(text) and (same := by_text.get(text)):
            both = sorted(set(named) & set(same))
            # One text under many ids, such as an instruction, does not say which is meant.
            found[row] = both or (same if len(same) == 1 or not keys else [])
        elif keys:
            found[row] = named
            by_id_alone += bool(named and any(text))
    found = {row: places for row, places in found.items() if places}
    _account(gold, [row for row in rows if row not in found], by_id_alone, found=bool(found))
    return found


def _account(gold: Table, unknown: Sequence[int], by_id_alone: int, *, found: bool) -> None:
    if not found:
        raise gold.unclear(
            unknown[0],
            "this row is none of the data's, nor is any other. The file needs an `id` column, "
            "with the ids that `results.csv` lists.",
        )
    if unknown:
        gold.notes.append(
            f"{counted(len(unknown), 'label')} in {quoted(gold.name, 200)} went unused, for no "
            f"row of this run has that id; the first is on {gold.unit} {gold.lines[unknown[0]]}."
        )
    if by_id_alone:
        gold.notes.append(
            f"In {counted(by_id_alone, 'row')} of {quoted(gold.name, 200)} the texts are not the "
            "data's, so the label went by the id alone."
        )


def by_owner(
    gold: Table, found: Mapping[int, Sequence[int]], said: Sequence[object]
) -> dict[int, int]:
    """For each row of the data, its row in the file. `said` has the label on each of those."""
    rows: dict[int, int] = {}
    for row, places in found.items():
        for place in places:
            if said[first := rows.setdefault(place, row)] != said[row]:
                for one, other in ((row, first), (first, row)):
                    where = f"{gold.unit} {gold.lines[other]}"
                    gold.reject(one, f"this case has another label on {where}.")
    return rows


def answers_in(
    gold: Table, role: str, ids: Sequence[str], of: Sequence[Mapping[str, str]]
) -> dict[int, int]:
    """For each row of the data that the file gives an answer, the row that gives it."""
    said = gold.role(role, required=True) or []
    filled = [row for row, text in enumerate(said) if text]
    return by_owner(gold, owners(gold, role, filled, ids, of), said)
