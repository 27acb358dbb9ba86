"""Labels from one rater or several: a column each, a row each, or a list in one cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from voirdire.data.cells import cell_text
from voirdire.data.criteria import label_columns, refuse_one_label
from voirdire.data.gold_file import by_owner, owners, read_gold
from voirdire.data.labels import GoldLabel, relabelled
from voirdire.data.nested import parsed
from voirdire.data.settings import Reading
from voirdire.data.skipping import from_sound_rows, reading_notes
from voirdire.data.table import Table
from voirdire.data.values import MISSING
from voirdire.reading.settings import Grading
from voirdire.types import Item, derive_seed
from voirdire.wording import quoted

# From a text a row to the label that each stands for. It rejects the rows that it cannot read.
Meaning = Callable[[Table, list[str]], list[str | None]]

_JUDGED = ("candidate", "answer_a", "answer_b")
_SHOWN = ("question", "context", "reference", "rubric", *_JUDGED)
# These tell apart the rows of one case that are not there for the sake of another rater.
_ASKED_AGAIN = ("repeat", "judge", "judge_model", "judge_name", "model", "model_a", "model_b")
_SEPARATOR = re.compile("[|;]")


def labelled(
    items: Sequence[Item], table: Table, settings: Reading, meaning: Meaning
) -> list[Item]:
    """The items of the table's rows, with their `gold` and `ratings`.

    `--gold` and any later file replace those that they give, and leave the others.
    """
    given: dict[int, GoldLabel] = {}
    if settings.gold:
        gold = read_gold(settings.gold, "label", settings)
        given, gold = from_sound_rows(gold, partial(_labels_in, items, settings, meaning))
        table.notes += reading_notes(gold)
        table.mapping["label"] = gold.name
    # With a label for every row, a column of the data that looks like one may be anything.
    whole = len(given) == len(items) and not settings.part(Grading).criteria
    own = items if whole else _own_labels(items, table, settings, meaning)
    found = [given[n].put_on(item) if n in given else item for n, item in enumerate(own)]
    for later in table.later:
        found, gold = from_sound_rows(later, partial(corrected, found, settings, meaning))
        table.notes += reading_notes(gold)
    return found


def corrected(
    items: Sequence[Item], settings: Reading, meaning: Meaning, gold: Table
) -> list[Item]:
    """With the labels of a file that came after the verdicts."""
    given = _labels_in(items, settings, meaning, gold)
    return [relabelled(item, given[n]) if n in given else item for n, item in enumerate(items)]


def _labels_in(
    items: Sequence[Item], settings: Reading, meaning: Meaning, gold: Table
) -> dict[int, GoldLabel]:
    """By the item's place. The file is read as the data is, with its raters and criteria."""
    cases = by_case(gold, settings)
    keys = cases.role("id") or list(map(str, cases.numbers))
    rated = _own_labels([Item(key, {}) for key in keys], cases, settings, meaning)
    labels = list(map(GoldLabel.of, rated))
    filled = [row for row, label in enumerate(labels) if label.gold or label.ratings]
    found = owners(cases, "label", filled, [i.id for i in items], [i.fields for i in items])
    return {place: labels[row] for place, row in by_owner(cases, found, labels).items()}


def _own_labels(
    items: Sequence[Item], table: Table, settings: Reading, meaning: Meaning
) -> list[Item]:
    criteria = settings.part(Grading).criteria
    found = {}
    named = label_columns(table, criteria)
    for criterion, columns in named.items():
        if criterion or len(columns) > 1:
            texts = {column: table.texts(column) for column in columns}
            if columns:
                table.mapping[".".join(filter(None, ["label", criterion]))] = ",".join(columns)
        else:
            texts = {"label": table.role("label") or [""] * len(table)}
        found[criterion] = _ratings(table, texts, meaning, settings.labels)
    if criteria:
        refuse_one_label(table, named)
        return [
            replace(item, ratings={name: rows[row] for name, rows in found.items() if rows[row]})
            for row, item in enumerate(items)
        ]
    several = any(len(given) > 1 for given in found[""])
    return [
        replace(item, gold=consensus(item.id, given), ratings={"": given} if several else {})
        for item, given in zip(items, found[""], strict=True)
    ]


def _ratings(
    table: Table, texts: Mapping[str, list[str]], meaning: Meaning, own: Collection[str]
) -> list[dict[str, str]]:
    """For each row, by rater. All are read together, since one reading must fit the whole file."""
    blank = MISSING - {word.casefold() for word in own}
    rows, raters, said = [], [], []
    for column, cells in texts.items():
        for row, cell in enumerate(cells):
            for place, text in _listed(cell, own).items():
                if text.casefold() not in blank:
                    rows.append(row)
                    raters.append(f"{column} {place}".strip() if len(texts) > 1 else place)
                    said.append(text)
    whole = rows == list(range(len(table)))
    labels = meaning(table if whole else table.take(rows), said)
    found: list[dict[str, str]] = [{} for _ in range(len(table))]
    for row, rater, label in zip(rows, raters, labels, strict=True):
        if label:
            found[row][rater or "1"] = label
    return found


def _listed(cell: str, own: Collection[str]) -> Mapping[str, str]:
    """The ratings in a cell, by rater or by place. A lone one has neither."""
    if cell in own or not (cell[:1] in "[{" or _SEPARATOR.search(cell)):
        return {"": cell}
    value = parsed(cell) if cell[:1] in "[{" else _SEPARATOR.split(cell)
    if isinstance(value, dict):
        return {str(rater): cell_text(one) for rater, one in value.items()}
    if isinstance(value, list):
        return {str(place): cell_text(one) for place, one in enumerate(value, 1)}
    return {"": cell}


def is_split(given: Mapping[str, str]) -> bool:
    return len(_leading(given)) > 1


def consensus(key: str, given: Mapping[str, str]) -> str | None:
    """The commonest label, or on a scale the middle one.

    A split vote is settled by lot. To leave it out would leave only the easy cases.
    """
    leading = _leading(given)
    return leading[derive_seed("split vote", key) % len(leading)] if leading else None


def _leading(given: Mapping[str, str]) -> list[str]:
    labels = list(given.values())
    if len(labels) < 2:
        return labels
    if labels[0][0].isdigit():
        labels.sort(key=float)
        return sorted({labels[(len(labels) - 1) // 2], labels[len(labels) // 2]})
    votes = Counter(labels)
    return sorted(label for label in votes if votes[label] == max(votes.values()))


def on_criterion(item: Item, criterion: str) -> Item:
    """The item as if it had been labelled on this criterion alone."""
    given = item.ratings.get(criterion, {})
    return replace(item, gold=consensus(item.id, given), ratings={"": given})


def with_history(item: Item, criterion: str) -> Item:
    """The same, with the labels that it had on the criterion before."""
    item = on_criterion(item, criterion)
    earlier = [consensus(item.id, one) or "" for one in item.former_ratings.get(criterion, ())]
    return replace(item, former=tuple(earlier) if set(earlier) - {item.gold or ""} else ())


def by_case(table: Table, settings: Reading, verdicts: Sequence[Sequence[str]] = ()) -> Table:
    """With a row a case in place of a row a rater; each label cell then holds all its ratings.

    `verdicts` are the columns of what a judge said. Where they differ within a case, the judge was
    asked for each row, and all the rows stay.
    """
    if not (column := table.find("rater")):
        return table
    cases = _cases(table, column)
    raters = table.texts(column)
    # One name on all the rows of each case makes them repeats, not ratings.
    if all(len({raters[row] for row in rows}) == 1 for rows in cases):
        return table
    table.mapping["rater"] = column
    columns = label_columns(table, settings.part(Grading).criteria)
    merged = {
        name: _merged(table, table.texts(name), raters, cases)
        for some in columns.values()
        for name in some
    }
    if any(len({texts[row] for row in rows}) > 1 for texts in verdicts for rows in cases):
        part = table.take(range(len(table)))
        first = {row: rows[0] for rows in cases for row in rows}
        part.columns |= {k: [cells[first[n]] for n in sorted(first)] for k, cells in merged.items()}
    else:
        part = table.firsts(cases)
        part.columns |= {k: [cells[rows[0]] for rows in cases] for k, cells in merged.items()}
        part.kept_numbers = [table.numbers[rows[0]] for rows in cases]
        number = {row: str(table.numbers[rows[0]]) for rows in cases for row in rows}
        table.item_ids = [number[row] for row in range(len(table))]
    part.columns[column] = [""] * len(part)
    return part


def _cases(table: Table, rater: str) -> list[list[int]]:
    """Rows with the same id and the same texts. With neither, nothing says that they are one."""
    if not any(map(table.find, ("id", *_JUDGED))):
        return [[row] for row in range(len(table))]
    names = [*map(table.find, ("id", *_SHOWN)), *table.columns.keys() & set(_ASKED_AGAIN)]
    texts = [table.texts(name) for name in names if name and name != rater]
    cases = defaultdict(list)
    for row, key in enumerate(zip(*texts, strict=True)):
        cases[key].append(row)
    return list(cases.values())


def _merged(
    table: Table, labels: Sequence[str], raters: Sequence[str], cases: Sequence[Sequence[int]]
) -> dict[int, dict[str, str]]:
    """By each case's first row."""
    found: dict[int, dict[str, str]] = {rows[0]: {} for rows in cases}
    for rows in cases:
        for row in rows:
            if not labels[row]:
                continue
            if not raters[row]:
                table.reject(row, "it has a label, but no rater.")
            if found[rows[0]].setdefault(raters[row], labels[row]) != labels[row]:
                table.reject(row, f"{quoted(raters[row])} gave this case two different labels.")
    return found
