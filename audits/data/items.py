"""From a table to items: questions or pairs."""

import ast
import json
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase

from voirdire.audits.data.gold import Choices, free_gold, gold_letters, gold_texts, pair_labels
from voirdire.audits.data.table import Table, cell_text
from voirdire.audits.settings import Settings
from voirdire.audits.wording import quoted
from voirdire.judge.types import Item

_SHORT = 100
_INLINE = re.compile(r"\n(?:Options:\n)?((?:\(?[A-Z][.)] [^\n]+(?:\n|\Z)){2,26})\Z")
_OWN_LETTER = re.compile(r"\(?([A-Za-z])[.)] +")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_STRING}))++\s*\]")
# ComVE's files hold no question: the task is known from their columns.
_IMPLIED_QUESTIONS = {
    "sent0": "Which of these sentences is against common sense?",
    "falsesent": "Why is this sentence against common sense?",
}


def questions(table: Table, settings: Settings, extra: Collection[str]) -> list[Item]:
    """`extra` names the columns that a template uses."""
    ids, rows = item_ids(table), item_fields(table, ("question", "context"), extra)
    if "question" not in table.mapping and not settings.template:
        for header in _IMPLIED_QUESTIONS.keys() & table.columns.keys():
            rows = [fields | {"question": _IMPLIED_QUESTIONS[header]} for fields in rows]
    choices = read_choices(table, settings.labels)
    texts = gold_texts(table, "answer", ids, settings) or [""] * len(table)
    worked = table.texts(column) if (column := table.find("rationale")) else texts
    for row, fields in enumerate(rows):
        if column or "####" in worked[row]:
            fields["rationale"] = re.sub("<<.*?>>", "", worked[row].partition("####")[0]).strip()
        lettered = re.fullmatch(r"\(?[A-Z]\)?", texts[row])
        if lettered and not choices[row] and "question" in fields:
            fields["question"], choices[row] = split_options(fields["question"])
    picked = {row: gold for row, gold in enumerate(texts) if gold and choices[row]}
    letters = gold_letters(table, picked, choices, settings.gold_as) if picked else {}
    golds = [letters.get(row) or free_gold(table, row, gold) for row, gold in enumerate(texts)]
    return [
        Item(ids[row], rows[row], choices[row], golds[row] or None) for row in range(len(table))
    ]


def pairs(table: Table, settings: Settings, extra: Collection[str]) -> list[Item]:
    for role in ("answer_a", "answer_b"):
        table.require(role)
    ids = item_ids(table)
    rows = item_fields(table, ("question", "context", "answer_a", "answer_b", "rubric"), extra)
    texts = gold_texts(table, "label", ids, settings) or [""] * len(table)
    labels = pair_labels(table, texts, settings.labels)
    return [Item(ids[row], rows[row], gold=labels[row]) for row in range(len(table))]


def item_ids(table: Table) -> list[str]:
    ids = table.role("id", filled=True) or [str(row) for row in range(1, len(table) + 1)]
    first: dict[str, int] = {}
    for row, key in enumerate(ids):
        if first.setdefault(key, row) != row:
            raise table.problem(
                row,
                f"id {quoted(key)} is also on {table.unit} {table.lines[first[key]]}. Name another "
                "column with `--column id=HEADER`, or number the rows with `--column id=`.",
            )
    return ids


def item_fields(
    table: Table, roles: tuple[str, ...], extra: Collection[str]
) -> list[dict[str, str]]:
    columns = {name: table.texts(table.column(name)) for name in sorted(extra)}
    # Short columns are kept as well, so that a stored run can be grouped by any of them.
    skipped = table.repeated | {table.find(role) for role in (*roles, "id")}
    for name, cells in table.columns.items():
        if name not in skipped and all(len(cell_text(cell)) <= _SHORT for cell in cells):
            columns.setdefault(name, table.texts(name))
    for role in (*roles, "group"):
        columns.pop(role, None)
        if (texts := table.role(role, filled=role == "question")) is not None:
            columns[role] = texts
    return [{name: texts[row] for name, texts in columns.items()} for row in range(len(table))]


def read_choices(table: Table, labels: Choices) -> list[Choices]:
    """From a list, a list in a string, one column each, or the labels that all rows share."""
    if several := _choice_columns(table):
        table.mapping["choices"] = ",".join(several)
        found = [list(cells) for cells in zip(*map(table.texts, several), strict=True)]
    elif column := table.find("choices"):
        table.mapping["choices"] = column
        cells = zip(table.columns[column], table.texts(column), strict=True)
        found = [_listed(table, row, *cell) for row, cell in enumerate(cells)]
    else:
        found = [list(labels) for _ in range(len(table))]
    for row, options in enumerate(found):
        while options and not options[-1]:
            options.pop()
        if "" in options or len(options) == 1 or len(options) > 26:
            raise table.problem(row, "a question needs 2 to 26 options, none of them empty.")
    return [_without_letters(options) for options in found]


def split_options(question: str) -> tuple[str, Choices]:
    """Options typed as the last lines of the question, taken out of it."""
    match = _INLINE.search(question[-20_000:])
    lines = match[1].splitlines() if match else []
    options = _without_letters(lines)
    if not match or list(options) == lines:
        return question, ()
    return question.removesuffix(match[0]).rstrip(), options


def _choice_columns(table: Table) -> list[str]:
    chosen = table.chosen.get("choices", "")
    if "," in chosen:
        return [table.column(header) for header in chosen.split(",")]
    if "choices" in table.chosen or table.find("choices"):
        return []
    for prefix in ("option_", "option", "choice_", "choice", "q_op", "sent", ""):
        numbers = [[str(n) for n in range(start, 27)] for start in (0, 1)] if prefix else []
        for marks in (list(ascii_lowercase), *numbers):
            names = [prefix + mark for mark in marks]
            count = next((i for i, n in enumerate(names) if n not in table.columns), len(names))
            if count > 1:
                return [table.column(name) for name in names[:count]]
    return []


def _listed(table: Table, row: int, cell: object, text: str) -> list[str]:
    if isinstance(cell, str) or not text:
        cell = _parse_list(table, row, text)
    if isinstance(cell, dict):
        cell = cell.get("text", list(cell.values()))
    if not hasattr(cell, "__iter__"):
        raise table.problem(row, "the options are not a list.")
    return [cell_text(one.get("text", one) if isinstance(one, dict) else one) for one in cell]


def _parse_list(table: Table, row: int, text: str) -> object:
    if not text:
        return []
    if text[0] not in "[{" and text[:2] not in ("('", '("'):
        mark = next((mark for mark in "\n|;" if mark in text), None)
        if mark:
            return text.split(mark)
    else:
        # Numbers stay as written, and JSON's escapes are not Python's.
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_float=str, parse_int=str, strict=False)
        # NumPy prints a list with no commas, which Python would read as one joined string.
        listed = text
        if _NUMPY_LIST.fullmatch(text):
            listed = f"[{','.join(re.findall(_STRING, text))}]"
        unreadable = ValueError, SyntaxError, RecursionError, MemoryError, TypeError
        with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(listed)
    raise table.problem(
        row, f'cannot read the options {quoted(text)}. Write `["one", "two"]` or `one|two`.'
    )


def _without_letters(options: list[str]) -> Choices:
    """`A) red` is `red`, if every option carries its own letter."""
    marks = [_OWN_LETTER.match(option) for option in options]
    if all(m and m[1].upper() == letter for m, letter in zip(marks, ascii_uppercase, strict=False)):
        return tuple(_OWN_LETTER.sub("", option, count=1) for option in options)
    return tuple(options)
