"""From a table to items: questions or pairs."""

import re
from collections.abc import Collection
from functools import partial
from string import ascii_lowercase, ascii_uppercase

from voirdire.data import nested
from voirdire.data.accepted import accepted_answers, is_label_column, labels_in
from voirdire.data.cells import cell_text
from voirdire.data.gold import Choices, free_gold, gold_letters, gold_texts, pair_labels
from voirdire.data.logs.cases import each_question, name_answers
from voirdire.data.ratings import by_case, labelled
from voirdire.data.settings import Reading, Wording
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.types import MOST_LABELS, Item
from voirdire.wording import quoted

_SHORT = 100
_INLINE = re.compile(r"\n(?:Options:\n)?((?:\(?[A-Z][.)] [^\n]+(?:\n|\Z)){2,26})\Z")
_OWN_LETTER = re.compile(r"\(?([A-Za-z])[.)] +")
_CHOICE_PREFIXES = (
    "option_",
    "option",
    "choice_",
    "choice",
    "q_op",
    "sent",
    "보기",
    "보기_",
    "선택지",
    "선택지_",
    "선지",
    "",
)
# ComVE's files hold no question: the task is known from their columns.
_IMPLIED_QUESTIONS = {
    "sent0": "Which of these sentences is against common sense?",
    "falsesent": "Why is this sentence against common sense?",
}


def questions(
    table: Table, settings: Reading, extra: Collection[str], *, asked: bool = True
) -> list[Item]:
    """`extra` names the columns that a template uses. Recorded questions are not `asked`."""
    table = each_question(table) if asked else table
    ids, rows = item_ids(table), item_fields(table, ("question", "context"), extra)
    if "question" not in table.mapping and not settings.part(Wording).template:
        for header in _IMPLIED_QUESTIONS.keys() & table.columns.keys():
            rows = [fields | {"question": _IMPLIED_QUESTIONS[header]} for fields in rows]
    texts = gold_texts(table, "answer", ids, settings) or [""] * len(table)
    labels = settings.labels or (_own_labels(table, texts) if asked else ())
    choices = read_choices(table, labels)
    if settings.gold_as == "text":
        accepted = [[text] if text else [] for text in texts]
    else:
        accepted = accepted_answers(table, texts, None if settings.gold else table.find("answer"))
    worked = table.texts(column) if (column := table.find("rationale")) else texts
    for row, fields in enumerate(rows):
        if column or "####" in worked[row]:
            fields["rationale"] = re.sub("<<.*?>>", "", worked[row].partition("####")[0]).strip()
        lettered = re.fullmatch(r"\(?[A-Z]\)?", texts[row])
        if lettered and not choices[row] and "question" in fields:
            fields["question"], choices[row] = split_options(fields["question"])
    picked = {
        row: accepted[row][0] if len(accepted[row]) == 1 and gold not in choices[row] else gold
        for row, gold in enumerate(texts)
        if choices[row] and accepted[row]
    }
    if (cells := table.columns.get(table.mapping.get("choices", ""))) and not settings.gold_as:
        picked = {row: _by_own_key(cells[row], gold) for row, gold in picked.items()}
    letters = gold_letters(table, picked, choices, settings.gold_as) if picked else {}
    items = []
    for row, answers in enumerate(accepted):
        golds = [letters[row]] if row in letters else [free_gold(table, row, a) for a in answers]
        gold, *aliases = [one for one in golds if one] or [""]
        items.append(Item(ids[row], rows[row], choices[row], gold or None, aliases=tuple(aliases)))
    return items


def _by_own_key(options: object, gold: str) -> str:
    """Options that carry their own keys, such as 1 to 4, say which one the gold means."""
    options = nested.parsed(options)
    if isinstance(options, dict):
        keys = nested.parsed(options.get("label", list(options)))
    elif isinstance(options, list):
        keys = [one.get("label") if isinstance(one, dict) else None for one in options]
    else:
        return gold
    named = list(map(cell_text, keys))[:26] if isinstance(keys, list) else []
    return ascii_uppercase[named.index(gold)] if gold in named else gold


def _own_labels(table: Table, golds: list[str]) -> Choices:
    """A model cannot guess the labels of a classification task, so it is shown them."""
    column = table.find("answer")
    if "choices" in table.chosen or table.find("choices") or not is_label_column(column):
        return ()
    labels = labels_in(golds, table.role("question") or [""] * len(golds), named=True)
    if labels and not _choice_columns(table):
        table.notes.append(
            f"The {len(labels)} values of the gold column are the labels to choose from. "
            "`--labels` lists others, and `--column choices=` asks for a free-form answer."
        )
    return labels


def pairs(table: Table, settings: Reading, extra: Collection[str]) -> list[Item]:
    for role in ("answer_a", "answer_b"):
        table.require(role)
    name_answers(table)
    table = by_case(table, settings)
    ids = item_ids(table)
    rows = item_fields(table, ("question", "context", "answer_a", "answer_b", "rubric"), extra)
    items = list(map(Item, ids, rows))
    return labelled(items, table, settings, partial(pair_labels, given=settings.labels))


def item_ids(table: Table) -> list[str]:
    ids = table.role("id", filled=True) or list(map(str, table.numbers))
    first: dict[str, int] = {}
    for row, key in enumerate(ids):
        if first.setdefault(key, row) != row:
            table.reject(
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
        if labels and not (1 < len(set(labels)) == len(labels) <= MOST_LABELS and all(labels)):
            raise InputError(f"`--labels` takes 2 to {MOST_LABELS} different labels, none empty.")
        return [_without_letters(list(labels))] * len(table)
    for row, options in enumerate(found):
        while options and not options[-1]:
            options.pop()
        if "" in options or len(options) == 1 or len(options) > MOST_LABELS:
            table.reject(row, f"a question needs 2 to {MOST_LABELS} options, none of them empty.")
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
    known = table.columns.keys() - table.reserved
    for prefix in _CHOICE_PREFIXES:
        numbers = [[str(n) for n in range(start, 27)] for start in (0, 1)] if prefix else []
        for marks in (list(ascii_lowercase), *numbers):
            names = [prefix + mark for mark in marks]
            count = next((i for i, n in enumerate(names) if n not in known), len(names))
            if count > 1:
                return [table.column(name) for name in names[:count]]
    return []


def _listed(table: Table, row: int, cell: object, text: str) -> list[str]:
    if isinstance(cell, str) or not text:
        cell = _parse_list(table, row, text)
    if isinstance(cell, dict):
        cell = cell.get("text", list(cell.values()))
    if not hasattr(cell, "__iter__"):
        table.reject(row, "the options are not a list.")
        return []
    return [cell_text(one.get("text", one) if isinstance(one, dict) else one) for one in cell]


def _parse_list(table: Table, row: int, text: str) -> object:
    if not text:
        return []
    if text[0] not in "[{" and text[:2] not in ("('", '("'):
        mark = next((mark for mark in "\n|;" if mark in text), None)
        if mark:
            return text.split(mark)
    elif (listed := nested.parsed(text)) is not text:
        return listed
    table.reject(
        row, f'cannot read the options {quoted(text)}. Write `["one", "two"]` or `one|two`.'
    )
    return []


def _without_letters(options: list[str]) -> Choices:
    """`A) red` is `red`, if every option carries its own letter."""
    marks = [_OWN_LETTER.match(option) for option in options]
    if all(m and m[1].upper() == letter for m, letter in zip(marks, ascii_uppercase, strict=False)):
        return tuple(_OWN_LETTER.sub("", option, count=1) for option in options)
    return tuple(options)
