"""What a tool's format is, and how the rows of its log gain our columns.

These columns are added, where the log has the like:

    question_id, question, choices, correct_answer, reference    the case
    model, epoch, completion, prediction, confidence, correct    one answer to it
    judge, grade, reply                                          its grade, and the judge's words
    model_a, model_b, answer_a, answer_b                         a pair
    verdict, verdict_swapped, reply, reply_swapped               the slots that won, in each order
    chance_a                                                     the probability that A is better
    error                                                        why a call gave nothing
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from voirdire.data.logged import Log
from voirdire.data.table import Table
from voirdire.wording import quoted

Row = dict[str, Any]

# Any other name, such as `label`, may be that of a class or of a tool's own score.
_HUMAN = "human_label"
_MISSHAPEN = TypeError, LookupError, ValueError, AttributeError, ArithmeticError


@dataclass(frozen=True)
class Format:
    kind: str
    # The fields that give it away.
    marks: str
    # From one of its rows to ours: several where it holds several answers.
    read: Callable[[Row], Iterable[Row]]
    # Its fields that could be mistaken for a role, or are replaced. None: all but a label.
    reserved: str | None = None
    grades: tuple[int, int] | None = None
    # Its objects that hold the user's own fields, such as a sample's metadata.
    carries: str = ""
    # Rows of the tool's older versions, in the shape of its newer ones.
    updated: Callable[[Table], None] = lambda table: None
    # What is settled for the whole file. Every row is given these fields before it is read.
    shared: Callable[[Sequence[Row]], Row] = lambda rows: {}
    # What a reader of the report should know, from the rows as they were written.
    notes: Callable[[Sequence[Row]], Iterable[str]] = lambda rows: ()
    # As in `Log`, from the same rows.
    about_grades: Callable[[Sequence[Row]], str] = lambda rows: ""
    sources: Callable[[Sequence[Row]], dict[str, str]] = lambda rows: {}

    def fits(self, table: Table) -> bool:
        return table.columns.keys() >= set(self.marks.split())


def converted(table: Table, form: Format) -> Table | None:
    """None if no row has the format's shape: then its marks were there by chance."""
    form.updated(table)
    names = [name for name in table.columns if name not in table.paths]
    cells = zip(*(table.columns[name] for name in names), strict=True)
    rows = [dict(zip(names, row, strict=True), file=table.name) for row in cells]
    try:
        shared = form.shared(rows)
    except _MISSHAPEN:
        return None
    trial = replace(table, lenient=True, faults={})
    sound, made = [], []
    for number, row in enumerate(rows):
        row |= shared
        try:
            made.append(list(form.read(row)))
            sound.append(row)
        except _MISSHAPEN as error:
            fault = "a field is missing or holds something else"
            if isinstance(error, KeyError):
                fault = f"there is no field {quoted(error.args[0])}"
            trial.reject(number, f"the file is read as {form.kind}, but in this row {fault}.")
    if not any(made):
        return None
    log = trial.without_faults().only([n for n, some in enumerate(made) for _ in some])
    own = {*names} - {"label", _HUMAN} if form.reserved is None else form.reserved.split()
    reserved = {name for name in log.columns if log.steps(name)[0] in own}
    added = _add_columns(log, [one for some in made for one in some], reserved)
    log.headers = {k: h for k, h in log.headers.items() if k not in reserved}
    log.headers = {name: name for name in added} | log.headers
    carried = _carry(log, form.carries.split())
    reserved = (reserved - set(added)) | (carried - {_HUMAN})
    users = frozenset(log.headers.keys() - added)
    log.log = Log(
        kind=form.kind,
        reserved=frozenset(reserved),
        carried=users,
        grades=form.grades,
        about_grades=form.about_grades(sound),
        sources=form.sources(sound),
    )
    log.notes = [*log.notes, *form.notes(sound)]
    return log


def _add_columns(table: Table, rows: Sequence[Row], reserved: set[str]) -> list[str]:
    """Returns their names. A column that the user added to the log stands."""
    filled = dict.fromkeys(k for row in rows for k, cell in row.items() if cell is not None)
    added = [name for name in filled if name in reserved or name not in table.columns]
    for name in added:
        table.columns[name] = [row.get(name) for row in rows]
        table.paths.pop(name, None)
    return added


def _carry(table: Table, objects: Sequence[str]) -> set[str]:
    """Make columns of the user's own fields. Returns their names."""
    carried = set()
    for key, (*within, name) in list(table.paths.items()):
        if within and within[0] in objects and name not in table.columns:
            table.columns[name] = table.columns[key]
            table.headers[name] = f"{within[0]}.{name}"
            carried.add(name)
    return carried


def between(text: str, start: str, end: str) -> str | None:
    """What a judge's prompt holds between two of its marks."""
    inside, found, _ = text.partition(start)[2].partition(end)
    return inside.strip() if found else None


def slot(winner: object, first: str, second: str) -> str:
    """The slot that a winner sat in. Empty where the tool recorded an error."""
    return {first: "A", second: "B", "tie": "tie"}.get(str(winner).removesuffix(".0"), "")
