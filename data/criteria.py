"""Which column holds each criterion's label, grade or verdict."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from voirdire.data.roles import ROLES, header_key
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.wording import quoted

# Whose it is says as much as what it is, as in `human_tone` beside `judge_tone`.
_ALSO = {
    "label": "labels human human_score human_grade rating ratings",
    "grade": "grades scores judge",
    "verdict": "verdicts judge",
}


def chosen_for(table: Table, role: str, criterion: str) -> str | None:
    """What `--column ROLE.CRITERION=` names."""
    for key, headers in table.chosen.items():
        of, _, name = key.partition(".")
        if name and (of, header_key(name)) == (role, header_key(criterion)):
            return headers
    return None


def columns_for(table: Table, role: str, criterion: str, criteria: Sequence[str]) -> list[str]:
    """As the user named them, or else as in `label_tone`, `tone_label` or `label.tone`."""
    if (own := chosen_for(table, role, criterion)) is not None:
        return [table.column(header) for header in own.split(",") if header]
    if role not in table.chosen:
        stems = f"{ROLES[role]} {_ALSO.get(role, '')}".split()
        return _spelled(table, stems, header_key(criterion))
    named = table.find_all(role) if "," in table.chosen[role] else []
    if len(named) == len(criteria):
        return [named[criteria.index(criterion)]]
    if named:
        raise InputError(
            f"With `--criteria`, `--column {role}=` takes one column for each. For several raters, "
            f"write {quoted(f'--column label.{criterion}=r1,r2,r3')}."
        )
    stem = table.chosen[role]
    return _spelled(table, [stem] if stem else [], header_key(criterion))


def _spelled(table: Table, stems: Sequence[str], key: str) -> list[str]:
    for stem in stems:
        for name in map(header_key, (f"{stem}_{key}", f"{key}_{stem}")):
            if name in table.columns:
                return [table.column(name)]
        for path in (f"{stem}.{key}", f"{key}.{stem}"):
            with suppress(InputError):  # No row has such a field.
                return [table.column(path)]
    return []


def label_columns(table: Table, criteria: Sequence[str]) -> dict[str, list[str]]:
    """By criterion, or under "" if there are none. Each of several columns is a rater's."""
    known = {header_key(name) for name in criteria}
    for key in table.chosen:
        if "." in key and header_key(key.partition(".")[2]) not in known:
            raise InputError(f"{quoted(f'--column {key}')} names none of the `--criteria`.")
    if not criteria:
        if "label" in table.chosen:
            return {"": table.find_all("label")}
        return {"": list(filter(None, [table.find("label")]))}
    found = {name: columns_for(table, "label", name, criteria) for name in criteria}
    taken = {header_key(header) for some in table.chosen.values() for header in some.split(",")}
    for name, columns in found.items():
        unnamed = "label" not in table.chosen and chosen_for(table, "label", name) is None
        if (
            unnamed
            and not columns
            and header_key(name) in table.columns.keys() - taken - table.reserved
        ):
            columns.append(table.column(name))
    return found


def refuse_one_label(table: Table, columns: Mapping[str, Sequence[str]]) -> None:
    """Labels of the whole would go unused, and every criterion seem to have none."""
    if not any(columns.values()) and (column := table.find("label")) and any(table.texts(column)):
        raise InputError(
            f"{quoted(column)} is the label of none of the `--criteria`. Give each a column, as in "
            "`label_NAME` or `--column label.NAME=HEADER`; or go without: `--column label=`."
        )
