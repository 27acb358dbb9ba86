"""Reading the user's data, and leaving out its bad rows if they asked for that."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from typing import TypeVar

from voirdire.data.addresses import Address, fetched
from voirdire.data.files import CAN_SKIP, Source, join, read_table
from voirdire.data.settings import Reading
from voirdire.data.table import BadRow, Table
from voirdire.errors import InputError
from voirdire.wording import counted, first_few, percent, quoted

T = TypeVar("T")

SKIPPED_FILE = "skipped_rows.jsonl"
_MOST_CAUSES = 10
_MOST_LINES = 20


def read_sources(sources: Sequence[Source | Address], settings: Reading) -> Table:
    column, header, lenient = settings.column, settings.header, settings.skip_bad_rows
    with fetched(sources) as local:
        return join(
            [read_table(s, column, header, settings.encoding, lenient=lenient) for s in local]
        )


def from_sound_rows(table: Table, use: Callable[[Table], T]) -> tuple[T, Table]:
    """What `use` makes of the table, and the table that it was given in the end.

    A lenient table is read again without the rows at fault, until a pass finds none. So nothing
    that is settled for a whole file, such as a scale, rests on a row that was skipped.
    """
    while True:
        _refuse_most(table)
        try:
            found = use(table)
        except InputError as error:
            if not table.faults:
                raise
            if not table.lenient:
                raise InputError(f"{error} {CAN_SKIP}") from None
        else:
            if not table.faults:
                return found, table
        table = table.without_faults()


def _refuse_most(table: Table) -> None:
    if len(table.skipped) > len(table):
        commonest = max(_by_cause(table.skipped), key=len)
        raise InputError(
            f"{_share(table)} are bad, which is too many to skip: the file is probably being "
            f"misread. {commonest[0]}"
        )


def _share(table: Table) -> str:
    bad, rows = len(table.skipped), len(table.skipped) + len(table)
    return f"{bad:,} of the {rows:,} rows ({percent(bad / rows)})"


def remark(table: Table) -> str:
    return (
        f"Skipped {_share(table)}. Every figure and every pass holds for the other "
        f"{counted(len(table), 'row')} only."
    )


def reading_notes(table: Table) -> list[str]:
    return [*dict.fromkeys(table.notes), *listing(table.skipped, table.columns)]


def listing(skipped: Sequence[BadRow], columns: Collection[str]) -> list[str]:
    """A sentence a cause. No cell is quoted, since a run's notes are stored as they stand."""
    kinds = _by_cause(skipped)
    sentences = []
    for alike in kinds[:_MOST_CAUSES]:
        first = alike[0]
        lines = first_few([str(bad.line) for bad in alike], _MOST_LINES, ", ")
        unit = first.unit if len(alike) == 1 else f"{first.unit}s"
        cause = without_quotations(first.cause, keep=columns)
        sentences.append(f"Skipped {unit} {lines} of {quoted(first.file, 200)}: {cause}")
    if rest := sum(map(len, kinds[_MOST_CAUSES:])):
        sentences.append(f"Skipped {counted(rest, 'more row')}, for other causes.")
    return sentences


def as_records(skipped: Sequence[BadRow]) -> list[dict[str, object]]:
    return [asdict(bad) for bad in sorted(skipped)]


def without_quotations(sentence: str, keep: Collection[str] = ()) -> str:
    """Without the user's own words. Flags stay."""
    parts = sentence.split("`")
    parts[1::2] = [span if span.startswith("--") or span in keep else "…" for span in parts[1::2]]
    return "`".join(parts)


def _by_cause(skipped: Sequence[BadRow]) -> list[list[BadRow]]:
    kinds = defaultdict(list)
    for bad in sorted(skipped):
        kinds[bad.file, re.sub(r"`[^`]*`|-?\d[\d.]*", "", bad.cause)].append(bad)
    return list(kinds.values())
