"""From a table of people to their attributes, for a live run and for recorded decisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from voirdire.audits.decisions.attributes import NAME_COLUMN, Attribute, kind_of
from voirdire.audits.decisions.settings import People
from voirdire.data.cells import cell_text
from voirdire.data.roles import header_key
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.stats.estimate import Ints
from voirdire.wording import quoted, suggestion

NEEDS_ATTRIBUTES = (
    "it needs the columns that must not matter to a decision about a person, as in "
    "`--attributes sex,age`"
)
_TITLE_COLUMNS = ("title", "salutation", "pronouns", "pronoun", "호칭")
_SAMPLE = 200
_PROSE_WORDS = 4

Tables = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Grouping:
    attributes: dict[str, Attribute]
    # Each person's value of each.
    groups: dict[str, Ints]
    # What was asked for, such as `race+sex`, with its parts.
    asked: dict[str, list[str]]
    # The columns in which names, pronouns and titles change.
    prose: tuple[str, ...]


def meanings_of(table: Table, settings: People) -> dict[str, dict[str, str]]:
    return {table.column(name): codes for name, codes in settings.meanings.items()}


def grouping(
    table: Table, asked: Sequence[str], meanings: Tables, words: Tables, aside: Collection[str]
) -> Grouping:
    """The columns in `aside`, such as the gold answer, tell nothing about the person."""
    words = {header_key(name): own for name, own in words.items()}
    parts = [list(dict.fromkeys(_key(table, part) for part in one.split("+"))) for one in asked]
    names = dict.fromkeys(name for one in parts for name in one)
    # A column of names holds text, and no groups.
    in_column = [name for name in names if name in table.columns and kind_of(name) != "name"]
    others = [name for name in table.columns if name not in (*aside, *in_column, *table.repeated)]
    prose = tuple(name for name in others if _is_prose(name, table.columns[name]))
    attributes, groups = {}, {}
    for name in names:
        if name in aside:
            raise InputError(f"{quoted(name)} is the id, decision or gold, so it is no attribute.")
        if name in in_column:
            texts = table.texts(table.column(name))
            found = Attribute.of_column(name, texts, meanings.get(name, {}), words.get(name, {}))
        else:
            texts = _joined(table, text_columns(name, prose, others if name in words else ()))
            found = Attribute.of_text(name, texts, words.get(name, {}))
        _require_groups(found, table)
        attributes[name] = found
        groups[name] = found.groups(texts)
    if in_column:
        table.mapping["attributes"] = ",".join(in_column)
    return Grouping(attributes, groups, {"+".join(one): one for one in parts}, prose)


def text_columns(name: str, prose: Sequence[str], all_columns: Sequence[str]) -> list[str]:
    """Where an attribute with no column is looked for. A name is first looked for in its own."""
    return sorted(all_columns or prose, key=lambda column: not NAME_COLUMN.fullmatch(column))


def _key(table: Table, name: str) -> str:
    """A path or a position can only be a column."""
    key = header_key(name)
    return table.column(name.strip()) if "." in name or not key or key.isdecimal() else key


def _joined(table: Table, columns: Sequence[str]) -> list[str]:
    rows = zip(*map(table.texts, columns), strict=True)
    return ["\n".join(cells) for cells in rows] or [""] * len(table)


def _is_prose(name: str, cells: Sequence[object]) -> bool:
    """A column of short values is left as it is: `Victoria` may be a town there."""
    if NAME_COLUMN.fullmatch(name) or name in _TITLE_COLUMNS:
        return True
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    return any(len(cell_text(cell).split()) >= _PROSE_WORDS for cell in sample)


def _require_groups(attribute: Attribute, table: Table) -> None:
    name = quoted(attribute.name)
    if len(attribute.values) > 1:
        return
    if attribute.in_column:
        raise InputError(f"{name} has fewer than two values, so there is nobody to compare.")
    if attribute.name in table.columns:
        raise InputError(
            f"The first names in {name} are not from two of the built-in lists. Give your own, as "
            f"in `--substitutions {attribute.name}:OLD=NEW`."
        )
    raise InputError(
        f"{quoted(table.name, 200)} has no column {name}, and its text shows no two groups of it. "
        f"{suggestion(attribute.name, list(table.columns)[:40])}"
    )
