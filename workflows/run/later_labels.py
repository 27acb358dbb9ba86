"""Reading a later file of labels: onto the items of a stored run, or onto recorded rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isnan

from voirdire.audits.base.rows import row_ids
from voirdire.audits.base.survey import Survey
from voirdire.audits.decisions.gold import gold_labels
from voirdire.audits.decisions.survey import TwinSurvey
from voirdire.data.gold import pair_labels_or_own
from voirdire.data.gold_file import answers_in
from voirdire.data.itemised import Itemised
from voirdire.data.items import questions, read_choices, split_options
from voirdire.data.labels import GoldLabel, relabelled
from voirdire.data.objects import from_rows
from voirdire.data.ratings import corrected
from voirdire.data.settings import Reading
from voirdire.data.skipping import from_sound_rows, reading_notes
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.cases import on_scale
from voirdire.types import CODES, Item
from voirdire.wording import quoted

_JUDGES = ("pairwise", "grading", "judge")


def label_role(survey: str) -> str:
    return "label" if survey in _JUDGES else "answer"


def with_labels(
    survey: Survey,
    items: Sequence[Item],
    gold: Table,
    *,
    reading: Reading,
    data: Reading,
    columns: Itemised,
) -> list[Item]:
    """`reading` is for the file; `data` and `columns` are those of the run."""
    if label_role(survey.name) == "label":
        if "candidate" in items[0].fields and "answer_a" not in items[0].fields:
            return corrected(items, reading, partial(on_scale, settings=reading), gold)
        return corrected(items, reading, partial(pair_labels_or_own, given=reading.labels), gold)
    rows = answers_in(gold, "answer", [i.id for i in items], [i.fields for i in items])
    named = [items[place] for place in rows]
    # One row an item, which keeps its line in the file for any message.
    part = gold.take(list(rows.values()))
    header = gold.require("answer")
    if isinstance(survey, TwinSurvey):
        part.chosen = {"answer": header}
        labels = _decisions(survey, named, part, reading)
    else:
        orders = _own_orders(named, data, columns)
        labels = _answers(named, part, part.columns[header], orders, reading)
    found = dict(zip(rows, labels, strict=True))
    return [relabelled(one, found[n]) if n in found else one for n, one in enumerate(items)]


def _decisions(
    survey: TwinSurvey, items: Sequence[Item], part: Table, reading: Reading
) -> list[GoldLabel]:
    ids = [item.id for item in items]
    codes = gold_labels(part, ids, reading, survey.outcomes, survey.meanings)[0]
    return [
        GoldLabel.of(item if isnan(code) else replace(item, gold=CODES[int(code)]))
        for item, code in zip(items, codes.tolist(), strict=True)
    ]


def _own_orders(
    items: Sequence[Item], data: Reading, columns: Itemised
) -> list[tuple[str, ...]] | None:
    """The options as the data has them, which is what a letter means. None if that is not kept."""
    if not any(item.choices for item in items):
        return [()] * len(items)
    cells = columns.on([item.id for item in items]).columns
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    with suppress(InputError):
        table = from_rows("the data", enumerate(rows, 1), "row")
        table.chosen = data.column
        asked = table.role("question") or [""] * len(table)
        listed = zip(read_choices(table, data.labels), asked, strict=True)
        orders = [options or split_options(question)[1] for options, question in listed]
        if [sorted(order) for order in orders] == [sorted(item.choices) for item in items]:
            return orders
    return None


def _answers(
    items: Sequence[Item],
    part: Table,
    said: list[object],
    orders: list[tuple[str, ...]] | None,
    reading: Reading,
) -> list[GoldLabel]:
    options: list[object] = [list(order) for order in orders or (item.choices for item in items)]
    part = replace(part, columns={"answer": said, "choices": options}, chosen={}, log=None)
    part.kept_numbers = ()
    form = reading.gold_as if orders else "text"
    try:
        read = questions(part, Reading(gold_as=form), (), asked=False)
    except InputError as error:
        hint = "" if orders else " This run takes an option's text, and not its letter."
        raise InputError(f"{error}{hint}") from None
    return list(map(GoldLabel.of, read))


def add_to_recorded(table: Table, survey: str, golds: Sequence[Table]) -> set[str]:
    """Returns the columns that were written to, which the analysis must then read."""
    if label_role(survey) == "label":
        table.later = golds
        return set()
    written = set()
    for gold in golds:
        column, read = from_sound_rows(gold, partial(_put_answers, table))
        table.notes += reading_notes(read)
        written.add(column)
    return written


def _put_answers(table: Table, gold: Table) -> str:
    outcomes = (role for role in ("correct", "outcome") if table.find(role) and gold.find(role))
    role = "answer" if table.find("answer") and gold.find("answer") else next(outcomes, "answer")
    column = table.find(role) or "answer"
    asked = table.texts(key) if (key := table.find("question")) else None
    fields = [{"question": text} for text in asked] if asked else [{}] * len(table)
    rows = answers_in(gold, role, row_ids(table), fields)
    said = gold.columns[gold.require(role)]
    cells = table.columns.get(column, [None] * len(table))
    table.columns[column] = [said[rows[n]] if n in rows else cell for n, cell in enumerate(cells)]
    return column


def refuse_unread(table: Table, columns: set[str]) -> None:
    if columns.difference(",".join(table.mapping.values()).split(",")):
        read = ", ".join(map(quoted, dict.fromkeys(table.mapping.values())))
        raise InputError(
            f"These labels would have no effect: the analysis reads only {read}. Give the file "
            "a column with the name of the one to correct."
        )
