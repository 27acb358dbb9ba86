"""Verdicts on pairs, or grades of single answers, that were recorded elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.rows import row_ids, same_items
from voirdire.audits.base.settings import Recorded
from voirdire.audits.grading import recorded as grading
from voirdire.audits.pairwise import recorded as pairwise
from voirdire.audits.pairwise.evidence import A_WINS
from voirdire.audits.ranking import columns
from voirdire.audits.ranking.evidence import Gradebook, Tournament
from voirdire.audits.ranking.forfeits import FORFEIT, owed
from voirdire.data.logs.cases import question_ids
from voirdire.data.ratings import by_case
from voirdire.data.table import Table
from voirdire.data.values import MISSING, numbered
from voirdire.errors import InputError
from voirdire.reading.settings import SCORE
from voirdire.stats.bradley_terry import Games
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item
from voirdire.wording import counted, quoted

_TIES = {"tie (bothbad)": "tie", "both_bad": "tie"}


def judged_in(table: Table) -> tuple[str, str] | None:
    """The role and the column of what a judge said, if the table holds that."""
    if table.find("model_a") or table.find("answer_a"):
        # With no verdict beside it, a `winner` is what there is to rank by.
        column = table.find("verdict") or table.find("label")
        return ("verdict", column) if column else None
    column = table.find("grade") or table.find("correct")
    return ("grade", column) if column else None


def from_table(table: Table, settings: Recorded) -> Tournament:
    if not (judged := judged_in(table)):
        raise InputError(
            f"{quoted(table.name, 200)} has no `verdict` or `grade` column. Name it with "
            "`--column verdict=HEADER` or `--column grade=HEADER`; or have the answers judged, "
            "with `--model`."
        )
    role, column = judged
    if not table.find(role):
        table.chosen = {**table.chosen, role: column}
        if role == "verdict":
            table.chosen = {**table.chosen, "label": ""}
    if role == "grade":
        return _of_grades(table, column, settings)
    settings.refuse("grades", why="the rows are pairs, which get no grade")
    return _of_pairs(table, column, settings)


def _row_a_verdict(table: Table, settings: Recorded, said: Sequence[list[str]]) -> Table:
    """Raters' rows are merged here, so that the audits' readers keep the rows as they are."""
    table = by_case(table, settings, said)
    table.chosen = {**table.chosen, "rater": ""}
    return table


def _questions(table: Table) -> Ints:
    shown = [texts] if (texts := table.role("context")) else []
    return same_items(question_ids(table) or row_ids(table), table.role("question"), *shown)


def _lengths(items: Sequence[Item], role: str) -> Floats:
    return np.array([len(item.fields.get(role, "")) or np.nan for item in items])


def _mean_known(values: Floats) -> float:
    return float(np.nansum(values) / max(int(np.count_nonzero(~np.isnan(values))), 1))


def _of_pairs(table: Table, column: str, settings: Recorded) -> Tournament:
    sides = columns.sides_of(table)
    table.columns[column] = [_TIES.get(text, text) for text in table.texts(column)]
    for name in filter(None, (column, table.find("label"))):
        columns.winners_as_slots(table, name, sides)
    if other := table.find("verdict_swapped"):
        columns.winners_as_slots(table, other, (sides[1], sides[0]))
    table = _row_a_verdict(table, settings, [table.texts(column), *sides])
    first, second = columns.sides_of(table)
    rivals = np.flatnonzero(np.array(first, object) != np.array(second, object))
    if not len(rivals):
        raise InputError(f"Each pair in {quoted(table.name, 200)} has one system on both sides.")
    names, systems = numbered([side[row] for side in (first, second) for row in rivals.tolist()])
    columns.check_count(names)
    seats = systems.reshape(2, -1)
    verdicts = pairwise.from_table(table, settings)
    scores = np.where(np.isnan(verdicts.chance), verdicts.first, verdicts.chance)
    pair, order = np.indices((len(rivals), verdicts.orders)).reshape(2, -1)
    row = rivals[pair]
    labels = np.array([A_WINS[item.gold] for item in verdicts.items])[row]
    lengths = np.array([_lengths(verdicts.items, role) for role in ("answer_a", "answer_b")])
    longer = lengths[0] - lengths[1]
    marks = table.texts(FORFEIT) if FORFEIT in table.columns else [""] * len(table)
    question = _questions(table)
    notes = []
    if alone := len(first) - len(rivals):
        notes.append(f"Left out: {counted(alone, 'row')} of a system against itself.")
    if not np.isnan(verdicts.chance).all():
        notes.append("A verdict counts by its probability: at 70%, it is 0.7 of a win.")
    return Tournament(
        names=names,
        games=Games(
            systems=len(names),
            first=seats[order, pair],
            second=seats[1 - order, pair],
            score=scores[row, order],
            question=question[row],
        ),
        labels=np.where(order, 1 - labels, labels),
        longer=np.where(order, -longer[row], longer[row]),
        forfeit=(np.array(marks) == "yes")[row] & np.isin(scores[row, order], (0, 1)),
        length=_mean_known(lengths),
        items=verdicts.items,
        source=row,
        counts=replace(verdicts.counts, items=int(question.max()) + 1),
        notes=notes,
    )


def _with_scale(table: Table, column: str, settings: Recorded) -> Recorded:
    """An order needs no scale, so the usual one that holds the grades will do."""
    if settings.grades or (table.log and table.log.grades):
        return settings
    try:
        grades = {float(text) for text in set(table.texts(column)) if text.lower() not in MISSING}
    except ValueError:
        return settings
    if grades <= {0, 1} or not all(map(math.isfinite, grades)):
        return settings
    if min(grades) < 0 or max(grades) > 100:
        span = max(grades) - min(grades) or 1
        table.columns[column] = [
            "" if text.lower() in MISSING else f"{(float(text) - min(grades)) / span:.10f}"
            for text in table.texts(column)
        ]
        table.notes.append(
            "The scores have no usual scale, so the lowest is shown as 0 and the highest as 1."
        )
        return settings.model_copy(update={"grades": SCORE})
    top = next((top for top in (1, 5, 10) if max(grades) <= top), 100)
    return settings.model_copy(update={"grades": SCORE if top == 1 else (0, top)})


def _of_grades(table: Table, column: str, settings: Recorded) -> Tournament:
    if not (systems := columns.systems_of(table)):
        raise InputError(
            f"{quoted(table.name, 200)} has the grades of one system. Give a file for each, or "
            "name their column with `--column model=HEADER`."
        )
    table = _row_a_verdict(table, settings, [table.texts(column), systems])
    systems = columns.systems_of(table) or []
    names, system = numbered(systems)
    columns.check_count(names)
    case = numbered(columns.cases_of(table, systems))[1]
    rows = np.unique(case, return_index=True)[1]
    question = numbered(list(map(str, _questions(table)[rows])))[1]
    found = grading.from_table(table, _with_scale(table, column, settings))
    cells = case * len(names) + system

    def by_system(values: Floats) -> Floats:
        """[case, system]. An answer that was graded several times has the mean."""
        known = ~np.isnan(values)
        sums, counts = (
            np.bincount(cells[known], part, len(rows) * len(names))
            for part in (values[known], None)
        )
        return np.where(counts, sums / np.maximum(counts, 1), np.nan).reshape(len(rows), -1)

    grades = by_system(found.said)
    steps = [found.scale.step(item.gold or "") for item in found.items]
    labels = by_system(np.array(steps, float))
    lengths = by_system(_lengths(found.items, "candidate"))
    answered = ~np.isnan(by_system(np.zeros(len(cells))))
    entered = answered | owed(answered)
    meet = answered[:, :, None] & entered[:, None]
    at, first, second = np.nonzero(np.triu(meet | meet.transpose(0, 2, 1), 1))
    forfeit = answered[at, first] != answered[at, second]

    def compared(values: Floats) -> Floats:
        return np.asarray((np.sign((values[at, first] - values[at, second]).round(9)) + 1) / 2)

    scores = np.where(forfeit, answered[at, first], compared(grades))
    return Tournament(
        names=names,
        games=Games(len(names), first, second, scores, question[at]),
        labels=compared(labels),
        longer=lengths[at, first] - lengths[at, second],
        forfeit=forfeit,
        length=_mean_known(lengths),
        items=found.items,
        source=rows[at],
        counts=replace(found.counts, items=int(question.max()) + 1),
        graded=Gradebook(found.scale, grades, labels, question),
        notes=["On each question the higher grade wins, and equal grades tie."],
    )
