"""Confidences and outcomes to analyze: from sampled paths, or from a recorded table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voirdire.audits.base.groups import Split, group_fields, group_name, groups_of, split_by
from voirdire.audits.base.result import Counts, Example, Finding
from voirdire.audits.base.rows import SHARED_IDS, row_ids, same_items
from voirdire.audits.base.settings import Analysis, Recorded
from voirdire.audits.calibration.calibrator import load_calibrator
from voirdire.audits.calibration.settings import ConfidenceLog
from voirdire.audits.marking.itemised import of_marks
from voirdire.audits.marking.marks import Marks
from voirdire.audits.marking.review import doubtful, other_markings
from voirdire.audits.paths.planned import outcomes_of
from voirdire.audits.paths.pool import VOTE_ONLY, Pool
from voirdire.audits.paths.recorded import marked_rows
from voirdire.data.cells import cell_text
from voirdire.data.itemised import Itemised
from voirdire.data.items import read_choices
from voirdire.data.periods import periods
from voirdire.data.table import Table
from voirdire.data.values import confidences, outcomes
from voirdire.errors import InputError
from voirdire.stats.estimate import Floats, Ints
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.voting import NO_ANSWER
from voirdire.types import Item
from voirdire.wording import counted, quoted


@dataclass(frozen=True)
class Confidences:
    """A row each. NaN is missing."""

    # By kind, the headline one first.
    sources: dict[str, Floats]
    outcome: Floats
    item: Ints
    # By the numbers in `item`.
    ids: Sequence[str]
    counts: Counts
    planned: int
    # Shows a row in the user's own words.
    example: Callable[[str, int], Example]
    # True for a classifier's probabilities of an event, whose mean outcome is a base rate.
    event: bool = False
    groups: Split | None = None
    periods: Split | None = None
    # For each row, an item with its group's columns. A table without groups has none.
    members: Sequence[Item] = ()
    # Whether the headline confidences went through a stored calibrator.
    mapped: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    # The item of each planned row that never came.
    failed: Sequence[Item] = ()
    # Where the outcomes came from marking answers.
    marks: Marks = field(default_factory=Marks)
    # Each row's own id. Rows with other ids may be one item, if they ask the same.
    row_ids: Sequence[str] = ()

    @property
    def itemised(self) -> list[Itemised]:
        stated = next(iter(self.sources.values()), self.outcome * np.nan)
        names = ("probability", "outcome") if self.event else ("confidence", "correct")
        read = Itemised(self.row_ids, dict(zip(names, (stated, self.outcome), strict=True)))
        return [of_marks(self.marks, self.row_ids), read] if self.marks.rows else [read]

    def remarked(self) -> Iterator["Confidences"]:
        """As it would be if the answers in doubt had been marked otherwise."""
        answered = [row.answer is not None for row in self.marks.rows]
        rows = np.flatnonzero(~np.isnan(self.outcome))[doubtful(self.marks)[answered]]
        for right in other_markings(next(iter(self.sources.values()))[rows]):
            outcome = self.outcome.copy()
            outcome[rows] = right
            yield replace(self, outcome=outcome)

    def usable(self, *sources: str) -> np.ndarray:
        missing = [np.isnan(self.outcome), *(np.isnan(self.sources[name]) for name in sources)]
        return np.asarray(~np.any(missing, axis=0))

    def forecasts(self, source: str, rows: np.ndarray) -> Forecasts:
        return Forecasts(self.sources[source][rows], self.outcome[rows], self.item[rows])


def from_pool(pool: Pool, analysis: Analysis) -> Confidences:
    question, path = pool.cells
    groups = split_by(labels) if (labels := groups_of(pool.items, analysis.group_by)) else None

    def example(title: str, row: int) -> Example:
        return pool.example(title, int(question[row]), "The model", int(path[row]))

    notes = list(pool.notes)
    if (pool.answers == NO_ANSWER).any():
        notes.append("Paths with no readable answer are left out.")
    return Confidences(
        sources={method: table[question, path] for method, table in pool.confidence.items()},
        outcome=outcomes_of(pool.answers[question, path]),
        item=question,
        ids=[item.id for item in pool.items],
        counts=pool.counts,
        planned=pool.planned,
        example=example,
        groups=(groups[0], groups[1][question]) if groups else None,
        members=[pool.items[number] for number in question],
        notes=notes,
        warnings=pool.warnings,
        failed=pool.failed,
        marks=pool.marks,
        row_ids=[pool.items[number].id for number in question],
    )


def from_table(table: Table, settings: Recorded) -> Confidences:
    found = _unselected_rows(table, settings)
    if (calibrator := settings.part(ConfidenceLog).calibrator) is None:
        return found
    name, stated = next(iter(found.sources.items()))
    mapped = np.where(np.isnan(stated), np.nan, load_calibrator(calibrator)(stated))
    note = "The confidences were first mapped through the calibrator that was given."
    sources = found.sources | {name: mapped}
    return replace(found, sources=sources, mapped=True, notes=[*found.notes, note])


def _unselected_rows(table: Table, settings: Recorded) -> Confidences:
    """An audit's own file of paths marks those that were rated for their outcome."""
    if VOTE_ONLY not in table.columns:
        return _read_rows(table, settings)
    kept = np.flatnonzero(outcomes(table, VOTE_ONLY) != 1).tolist()
    if not kept:
        raise InputError(f"Every row is marked `{VOTE_ONLY}`, so none can show calibration.")
    found = _read_rows(table.firsts([[row] for row in kept]), settings)
    note = f"The rows marked `{VOTE_ONLY}` went unused: their outcome decided if they were rated."
    return replace(found, notes=[*found.notes, note])


def _read_rows(table: Table, settings: Recorded) -> Confidences:
    named = table.chosen.get("probability") and not table.chosen.get("confidence")
    event = bool(named or (table.find("probability") and not table.find_all("confidence")))
    if not event and not table.find_all("confidence"):
        table.require("confidence")
    sources = confidences(table, "probability" if event else "confidence", settings.scale)
    stated = next(iter(sources.values()))
    marks = Marks()
    unread = Counts(0, 0)
    if not event and _has_answers(table, settings):
        marks, unread = marked_rows(table, settings)
        outcome = outcomes_of(np.array([row.mark.code for row in marks.rows]))
    else:
        why = "the file gives each outcome. `--column correct=` has the answers marked instead"
        settings.refuse("gold", "gold_as", "labels", "reply_field", why=why)
        outcome, event = _outcomes(table, stated, event=event)
    ids = row_ids(table)
    item = _same_questions(table, ids, settings)
    marks.numbers = item
    names = [ids[row] for row in np.unique(item, return_index=True)[1].tolist()]
    groups, members = _groups(table, settings.group_by)
    missing = int((np.isnan(outcome) | np.isnan(stated)).sum())
    declined = unread.refused + unread.truncated
    items = int(item.max()) + 1
    notes = []
    if missing:
        notes.append(
            f"{counted(missing, 'row')} with no readable answer or confidence went unused."
        )
    if items < len(table):
        notes.append(SHARED_IDS)
    if time := table.find("time"):
        table.mapping["time"] = time
    else:
        settings.refuse("day_first", why="the file has no column of dates")

    def example(title: str, row: int) -> Example:
        cells = [
            (name, cell_text(column[row])) for name, column in list(table.columns.items())[:12]
        ]
        return Example(title, [(table.unit.capitalize(), str(table.lines[row])), *cells])

    return Confidences(
        sources=sources,
        outcome=outcome,
        item=item,
        ids=names,
        counts=replace(unread, items=items, calls=len(table), unparsed=missing - declined),
        planned=len(table),
        example=example,
        event=event,
        groups=groups,
        members=members,
        periods=periods(table, time, settings.part(ConfidenceLog).day_first) if time else None,
        notes=notes,
        marks=marks,
        row_ids=ids,
    )


def _same_questions(table: Table, ids: list[str], settings: Recorded) -> Ints:
    """The same words with another context, other options or another gold are another question."""
    column = table.find("question")
    question = table.texts(column) if column else []
    if len(set(question)) == len(question):
        return same_items(ids, None)
    beside = [table.texts(column)] if (column := table.find("context")) else []
    beside.append(["\n".join(options) for options in read_choices(table, settings.labels)])
    gold = table.find("answer")
    if gold and gold != table.mapping.get("outcome") and len(set(question)) > 1:
        beside.append(table.texts(gold))
    return same_items(ids, question, *(texts for texts in beside if len(set(texts)) > 1))


def _has_answers(table: Table, settings: Recorded) -> bool:
    """Whether to mark answers, which only a file that gives no outcome needs."""
    if table.chosen.get("outcome") or table.find("correct"):
        return False
    predicts = table.find("prediction") or table.find("response")
    return bool(predicts and (table.find("answer") or settings.gold))


def _outcomes(table: Table, stated: Floats, *, event: bool) -> tuple[Floats, bool]:
    """Each row's outcome, and whether that is an event rather than being right."""
    predicts = table.find("prediction") or table.find("response")
    role = "outcome" if table.chosen.get("outcome") or not table.find("correct") else "correct"
    column = table.find(role)
    if role == "outcome" and not table.chosen.get(role):
        # A true class is not whether the model was right, and a score that never falls below a
        # half belongs to the predicted class rather than to one event.
        unclear = predicts and not (stated < 0.5).any() if event else column != "outcome"
        if column and unclear:
            raise InputError(
                f"{quoted(column)} can be read in several ways. If it says whether the model was "
                f"right, pass `--column correct={column}`. If it says whether an event happened, "
                f"`--column probability=HEADER --column outcome={column}`. If it is the true "
                "answer, `--column confidence=HEADER --column prediction=HEADER`."
            )
    table.mapping[role] = column or table.require("outcome" if event else "correct")
    return outcomes(table, table.mapping[role]), event and role == "outcome"


def _groups(table: Table, group_by: tuple[str, ...]) -> tuple[Split | None, list[Item]]:
    columns = group_fields(table, group_by)
    rows = list(zip(*columns.values(), strict=True))
    shared = {row: Item(group_name(row), dict(zip(columns, row, strict=True))) for row in set(rows)}
    members = [shared[row] for row in rows]
    return split_by([member.id for member in members]) if members else None, members
