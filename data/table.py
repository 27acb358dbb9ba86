"""A table of named columns, and which column plays which role."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from voirdire.data import nested, roles
from voirdire.data.cells import cell_texts
from voirdire.data.logged import Log
from voirdire.data.nested import Steps
from voirdire.data.passages import as_passages
from voirdire.data.roles import ROLES, header_key
from voirdire.data.transcripts import as_text
from voirdire.errors import InputError
from voirdire.wording import quoted

LONGEST_FIELD = 2_000_000
MOST_COLUMNS = 2000


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{quoted(name, 200)} is over the limit of {MOST_COLUMNS:,} columns.")


@dataclass(frozen=True, order=True)
class BadRow:
    file: str
    unit: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{quoted(self.file, 200)}, {self.unit} {self.line}: {self.cause}"


@dataclass
class Table:
    name: str
    # Keyed by `header_key` of the header.
    columns: dict[str, list[object]]
    # Where each row stands in its file, for messages.
    lines: Sequence[int]
    unit: str = "line"
    chosen: Mapping[str, str] = field(default_factory=dict)
    # Semicolons separate the cells where the comma is the decimal mark.
    decimal_comma: bool = False
    repeated: frozenset[str] = frozenset()
    # The roles looked up so far, to show the user how the file was read.
    mapping: dict[str, str] = field(default_factory=dict)
    # Each row's file, where several were joined.
    origins: Sequence[str] = ()
    # The columns that were taken out of another, and the way to each.
    paths: dict[str, Steps] = field(default_factory=dict)
    # Where rows were left out: the number that each of the others has in its file, from 1.
    kept_numbers: Sequence[int] = ()
    skipped: Sequence[BadRow] = ()
    # Whether `reject` lets the reading go on, and the rows found at fault, with the cause.
    lenient: bool = False
    faults: dict[int, str] = field(default_factory=dict)
    # For a part of a table: the whole, and those of its rows that each row stands for.
    whole: "tuple[Table, Sequence[Sequence[int]]] | None" = None
    # By key, the file's own columns as it spells them.
    headers: dict[str, str] = field(default_factory=dict)
    # Where several rows without an id make up an item: the id that each row's item was given.
    item_ids: Sequence[str] = ()
    # How it and the files beside it were read, where a user would not assume it.
    notes: list[str] = field(default_factory=list)
    # Where a known tool wrote the file.
    log: Log | None = None
    # The files of labels that came later, oldest first.
    later: "Sequence[Table]" = ()
    # By role and column. Cells that hold lists take long to write out.
    _written: dict[tuple[str, str], list[str]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def numbers(self) -> Sequence[int]:
        """What names a row that has no id. Skipping a row does not renumber the others."""
        return self.kept_numbers or range(1, len(self) + 1)

    @property
    def reserved(self) -> frozenset[str]:
        return self.log.reserved if self.log else frozenset()

    def bad_row(self, row: int, cause: str) -> BadRow:
        name = self.origins[row] if self.origins else self.name
        return BadRow(name, self.unit, self.lines[row], cause)

    def unclear(self, row: int, message: str) -> InputError:
        """A fault of the whole file, shown at one row. Skipping that row would not mend it."""
        return InputError(str(self.bad_row(row, message)))

    def reject(self, row: int, message: str) -> None:
        """A fault of this row. Under `--skip-bad-rows` it returns, so one pass finds them all.

        The caller goes on with any stand-in: what a pass with a fault has read is thrown away.
        """
        self._blame(row, message)
        if not self.lenient:
            raise self.unclear(row, message)

    def raise_faults(self) -> None:
        """End a pass in which rows were rejected, where no stand-in lets it go on."""
        for row, cause in self.faults.items():
            raise self.unclear(row, cause)

    def _blame(self, row: int, message: str) -> None:
        self.faults.setdefault(row, message)
        if self.whole:
            table, groups = self.whole
            for one in groups[row]:
                table._blame(one, message)

    def leave_out(self, broken: Sequence[BadRow]) -> None:
        """Account for the lines of its file that gave no row."""
        if broken:
            self.skipped = sorted(broken)
            gaps = [bad.line for bad in self.skipped]
            self.kept_numbers = [n + bisect_left(gaps, at) for n, at in enumerate(self.lines, 1)]

    def without_faults(self) -> "Table":
        rows = [row for row in range(len(self)) if row not in self.faults]
        numbers = self.numbers
        return replace(
            self.only(rows),
            kept_numbers=[numbers[row] for row in rows],
            skipped=[*self.skipped, *(self.bad_row(*fault) for fault in self.faults.items())],
        )

    def only(self, rows: Sequence[int]) -> "Table":
        """As `take`, but it stands alone: a fault in it is none of this table's."""
        return replace(self.take(rows), whole=None)

    def take(self, rows: Sequence[int]) -> "Table":
        return self.firsts([(row,) for row in rows])

    def firsts(self, groups: Sequence[Sequence[int]]) -> "Table":
        """The first row of each group. A fault in it is a fault in the whole group."""
        rows = [group[0] for group in groups]
        part = replace(
            self,
            columns={name: [cells[row] for row in rows] for name, cells in self.columns.items()},
            lines=[self.lines[row] for row in rows],
            origins=[self.origins[row] for row in rows] if self.origins else (),
            kept_numbers=self.kept_numbers if len(rows) == len(self) else (),
            faults={},
            item_ids=(),
            whole=(self, groups),
        )
        part._written = {key: [texts[row] for row in rows] for key, texts in self._written.items()}
        return part

    def find_all(self, role: str) -> list[str]:
        """Every column of a role that may have several, as in `--column confidence=a,b`."""
        if role in self.chosen:
            given = self.chosen[role]
            headers = [given] if header_key(given) in self.columns else given.split(",")
            return [self.column(header) for header in headers if header]
        names = (name for name in ROLES[role].split() if name not in self.reserved)
        named = [self.column(name) for name in names if name in self.columns]
        return named or [column for column in [self.find(role)] if column]

    def find(self, role: str) -> str | None:
        """The role's column. `--column ROLE=` says that there is none."""
        if role == "label" and role in self.chosen:
            return next(iter(self.find_all(role)), None)
        if role in self.chosen:
            return self.column(self.chosen[role]) if self.chosen[role] else None
        taken = self._taken()
        if role == "context" and (question := self.find("question")):
            taken |= {question, self.steps(question)[0]}
        names = ROLES[role].split()
        if role == "answer" and self.find("question") in roles.CLASSIFIED:
            names += () if self.find("choices") else roles.CLASSES
        name = next((n for n in names if n in self.columns and n not in taken), None)
        if name is None:
            return self._find_nested(role, taken)
        return self.own_field(role, self.column(name)) or name

    def _taken(self) -> set[str]:
        headers = (part for one in self.chosen.values() for part in (one, *one.split(",")))
        return set(map(header_key, headers)) | self.reserved

    def raw_replies(self) -> dict[str, str]:
        """By role, the columns of a judge's whole replies, which it may have beside its rulings."""
        free = self.columns.keys() - self._taken()
        names = ("reply",) if "reply_swapped" in free else roles.RAW_REPLIES
        raw = next((name for name in names if name in free), None)
        if raw is None:
            return {}
        found = {"grade": raw, "verdict": raw}
        if f"{raw}_swapped" in free:
            found["verdict_swapped"] = f"{raw}_swapped"
        elif {"verdict", "verdict_swapped"} <= free:
            del found["verdict"]  # Replies in one order do not stand in for verdicts in two.
        return found

    def own_field(self, role: str, column: str) -> str | None:
        """The field that plays the role, where its column holds objects, such as a `stem`."""
        steps = nested.own_field(role, column, self.columns[column])
        return self._extract((*self.steps(column), *steps)) if steps else None

    @cached_property
    def _nested_headers(self) -> list[Steps]:
        closed = self.paths.keys() | self.reserved
        return nested.headers({k: cells for k, cells in self.columns.items() if k not in closed})

    def _find_nested(self, role: str, taken: set[str]) -> str | None:
        steps = nested.role_field(role, self._nested_headers, taken)
        column = self._extract(steps) if steps else None
        return column and (self.own_field(role, column) or column)

    def steps(self, column: str) -> Steps:
        return self.paths.get(column, (column,))

    def _extract(self, steps: Steps) -> str | None:
        """This field's column, made when it is first asked for. None if no row has the field."""
        key = nested.key_of(steps)
        if key not in self.columns:
            cells = [nested.pluck(cell, steps[1:]) for cell in self.columns[steps[0]]]
            if all(cell is None for cell in cells):
                return None
            self.columns[key], self.paths[key] = cells, steps
        return key

    def require(self, role: str) -> str:
        if column := self.find(role):
            return column
        raise InputError(
            f"{quoted(self.name, 200)} has no `{role}` column. {self._listing()} "
            f"Name it with `--column {role}=HEADER`, or by position: `--column {role}=1`."
        )

    def column(self, header: str) -> str:
        """The key of the column with this header, path (`a.b.0`) or position from 1."""
        key = header_key(header)
        if steps := nested.steps_of(header, self.columns):
            key = self._extract(steps) or nested.key_of(steps)
        elif key not in self.columns and key.isdecimal() and 0 < int(key) <= len(self.columns):
            key = list(self.columns)[int(key) - 1]
        if key not in self.columns:
            raise InputError(
                f"{quoted(self.name, 200)} has no column {quoted(header)}. {self._listing()}"
            )
        if key in self.repeated:
            raise InputError(f"{quoted(self.name, 200)} has two columns named {quoted(header)}.")
        return key

    def texts(self, column: str) -> list[str]:
        return self._within_limit(cell_texts(self.columns[column]))

    def _within_limit(self, texts: list[str]) -> list[str]:
        if max(map(len, texts), default=0) > LONGEST_FIELD:
            for row, text in enumerate(texts):
                if len(text) > LONGEST_FIELD:
                    self.reject(row, f"a cell is over the limit of {LONGEST_FIELD:,} characters.")
        return texts

    def role(self, role: str, *, required: bool = False, filled: bool = False) -> list[str] | None:
        column = self.require(role) if required else self.find(role)
        if column is None:
            return None
        if role == "label" and role in self.chosen and len(self.find_all(role)) > 1:
            raise InputError("Here `--column label=` takes one column, not one for each rater.")
        self.mapping[role] = column
        cells = self.columns[column]
        if role == "context":
            cells = list(map(as_passages, cells))
        elif role == "answer" and role not in self.chosen and (more := self._aliases(column)):
            self.mapping[role] = f"{column},{more}"
            cells = list(map(nested.merged, cells, self.columns[more]))
        elif role == "question":
            cells = [as_text(cell) if isinstance(cell, list) else cell for cell in cells]
        if (role, column) not in self._written:
            self._written[role, column] = cell_texts(cells)
        texts = self._within_limit(list(self._written[role, column]))
        if filled and "" in texts:
            for row, text in enumerate(texts):
                if not text:
                    self.reject(row, f"{quoted(column)} is empty.")
        return texts

    def _aliases(self, answer: str) -> str | None:
        return next((n for n in roles.ALIASES if n in self.columns and n != answer), None)

    def _listing(self) -> str:
        return f"Its columns: {', '.join(quoted(name, 30) for name in list(self.columns)[:20])}."
