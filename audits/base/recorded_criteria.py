"""Recorded rulings on several criteria: a column for each, or raw replies that hold them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from voirdire.audits.base.criteria import ByCriterion
from voirdire.audits.base.halo import Heights
from voirdire.audits.base.settings import Recorded
from voirdire.data.criteria import chosen_for, columns_for, label_columns, refuse_one_label
from voirdire.data.gold_file import read_gold
from voirdire.data.logs.cases import name_answers
from voirdire.data.ratings import by_case
from voirdire.data.roles import header_key
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.criteria import Criterion
from voirdire.wording import quoted

E = TypeVar("E")


def for_recorded_criteria(
    read: Callable[[Table, Recorded], E], heights: Callable[[E], Heights], role: str
) -> Callable[[Table, Recorded], E | ByCriterion[E]]:
    """The same reader, which also takes `--criteria`. `role` is `grade` or `verdict`."""

    def of_any(table: Table, settings: Recorded) -> E | ByCriterion[E]:
        criteria = settings.criteria
        labels = label_columns(table, criteria)
        if not criteria:
            return read(table, settings)
        name_answers(table)
        said = {name: _said(table, role, name, criteria, labels[name]) for name in criteria}
        own = {f"{role}.{name}": columns[role] for name, (columns, _) in said.items()}
        table.chosen = {**own, **table.chosen}
        labels = label_columns(table, criteria)
        refuse_one_label(table, labels)
        texts = [table.texts(c) for columns, _ in said.values() for c in columns.values() if c]
        table = by_case(table, settings, texts)
        later = _later(table, settings)
        parts = {}
        for name, (columns, raw) in said.items():
            stated = columns_for(table, "confidence", name, criteria)
            columns |= {"label": ",".join(labels[name]), "confidence": ",".join(stated)}
            chosen = {k: header for k, header in table.chosen.items() if "." not in k} | columns
            view = replace(table, chosen=chosen, mapping={}, later=later[name])
            place = Criterion(name, criteria, settings.reply_field, role == "verdict")
            focus = {"criteria": (), "gold": None, "criterion": place if raw else None}
            parts[name] = read(view, settings.model_copy(update=focus))
            if raw and labels[name] == [header_key(name)]:
                _refuse_copy(table, role, name, heights(parts[name]))
            table.mapping |= {
                f"{k}.{name}" if k in columns else k: v for k, v in view.mapping.items()
            }
        return ByCriterion(parts)

    return of_any


def _later(table: Table, settings: Recorded) -> dict[str, list[Table]]:
    """By criterion, the files that have labels for it, each as if it had no others."""
    first = [read_gold(settings.gold, "label", settings)] if settings.gold else []
    found: dict[str, list[Table]] = {name: [] for name in settings.criteria}
    for gold in (*first, *table.later):
        named = label_columns(gold, settings.criteria)
        refuse_one_label(gold, named)
        filled = {k: some for k, some in named.items() if any(any(gold.texts(c)) for c in some)}
        if not filled:
            raise InputError(f"{quoted(gold.name, 200)} has no label filled in.")
        chosen = {role: header for role, header in gold.chosen.items() if "." not in role}
        for name, columns in filled.items():
            found[name].append(replace(gold, chosen=chosen | {"label": ",".join(columns)}))
    return found


def _said(
    table: Table, role: str, name: str, criteria: Sequence[str], labels: Sequence[str]
) -> tuple[dict[str, str], bool]:
    """By role, the columns of the judge's rulings on a criterion, and whether they are raw."""
    raw = _raw(table, role)
    own = columns_for(table, role, name, criteria)[:1]
    if own and table.steps(own[0])[0] == raw and chosen_for(table, role, name) is None:
        own = []
    bare = header_key(name)
    if not own and bare in table.columns and (bare not in labels or not raw):
        own = [bare] if role not in table.chosen else []
    if not (own or raw):
        raise InputError(
            f"No column holds the judge's {role} on {quoted(name)}. Name it with "
            f"{quoted(f'--column {role}.{name}=HEADER')}, or its raw replies with "
            f"`--column {role}=HEADER`."
        )
    columns = {role: own[0] if own else raw or ""}
    if role == "verdict":
        columns["verdict_swapped"] = _swapped(table, name, criteria, own)
    return columns, not own


def _refuse_copy(table: Table, role: str, name: str, found: Heights) -> None:
    """Taken for labels, a column of what was read from the replies would make any judge perfect."""
    named = "label" in table.chosen or chosen_for(table, "label", name) is not None
    both = ~np.isnan(found.said + found.label)
    if not named and both.any() and (found.said == found.label)[both].all():
        either = [quoted(f"--column {one}.{name}={header_key(name)}") for one in ("label", role)]
        raise InputError(
            f"{quoted(name)} never differs from the replies, so it may be no column of labels. "
            f"Pass {' or '.join(either)}."
        )


def _raw(table: Table, role: str) -> str | None:
    if role in table.chosen:
        return next(iter(table.find_all(role)), None) if "," not in table.chosen[role] else None
    return table.raw_replies().get(role) or table.find(role)


def _swapped(table: Table, name: str, criteria: Sequence[str], own: Sequence[str]) -> str:
    if not own:
        raw = {} if "verdict_swapped" in table.chosen else table.raw_replies()
        return raw.get("verdict_swapped") or table.find("verdict_swapped") or ""
    beside = [column for column in [f"{own[0]}_swapped"] if column in table.columns]
    return next(iter(columns_for(table, "verdict_swapped", name, criteria) or beside), "")
