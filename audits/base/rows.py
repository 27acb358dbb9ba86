"""What the readers of recorded outputs share. There an id may stand on several rows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.groups import group_fields
from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.settings import Recorded
from voirdire.data.logs.cases import name_answers
from voirdire.data.table import Table
from voirdire.data.values import numbered
from voirdire.stats.estimate import Floats, Ints
from voirdire.types import Item

SHARED_IDS = (
    "Rows that share an id, or have the same texts, count as one item, which widens the intervals."
)
JUDGE_COLUMNS = ("judge", "judge_model", "judge_name")
_BACKGROUND = ("context", "reference", "rubric")
_MOST_REPEATS = 50
# Without the question, texts this short may be the same by chance, as "Yes" is.
_COINCIDING = 40


def row_ids(table: Table) -> list[str]:
    return table.role("id", filled=True) or list(map(str, table.numbers))


def same_items(ids: Sequence[str], question: Sequence[str] | None, *texts: Sequence[str]) -> Ints:
    """Each row's item, numbered in order of arrival. Rows that share an id are one item.

    So are rows with the same question and the same `texts`: all else that the model was shown.
    """
    names, item = numbered(list(ids))
    # One question for every row, with nothing beside it, is an instruction and names no item.
    if not texts and len(set(question or ())) < 2:
        return item
    first: dict[tuple[str, ...], int] = {}
    twin = item.copy()
    for row, cells in enumerate(zip(question or [""] * len(ids), *texts, strict=True)):
        if cells[0].strip() or sum(map(len, cells)) > _COINCIDING:
            twin[row] = first.setdefault(tuple(map(str.strip, cells)), item[row])
    if (twin == item).all():
        return item
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(item)), (item, twin)), shape=(len(names), len(names)))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][item], np.intp)


def row_items(
    table: Table, ids: Sequence[str], roles: Sequence[str], settings: Recorded
) -> list[Item]:
    """An item a row, with those of the roles that the table has, and the columns to group by."""
    columns = {role: texts for role in roles if (texts := table.role(role))}
    columns |= group_fields(table, settings.group_by)
    return [
        Item(key, {name: cells[row] for name, cells in columns.items()})
        for row, key in enumerate(ids)
    ]


def reply_role(table: Table) -> str:
    """An extracted answer is read in place of the raw reply, unless the user named that."""
    extracted = table.find("prediction") and not table.chosen.get("response")
    return "prediction" if extracted else "response"


def recorded_items(
    table: Table, items: Sequence[Item], judged: Sequence[str]
) -> tuple[Ints, list[str]]:
    """Each row's item, and a note if rows share one. `judged` are the roles of the judged texts."""
    texts = [cells for role in (*judged, *_BACKGROUND) if (cells := table.role(role))]
    ids = name_answers(table) or [one.id for one in items]
    item = same_items(ids, table.role("question"), *texts)
    if not item.any() and len({one.gold for one in items}) > 1:
        item = numbered(ids)[1]  # One text under different labels is a placeholder.
    return item, [SHARED_IDS] if item.max() + 1 < len(items) else []


def recorded_repeats(
    table: Table, items: Sequence[Item], item: Ints, said: Floats, shown_role: str
) -> Repeats:
    """`said` is [row, prompt].

    Rows of one item are repeats if they show the same text, or are numbered as repeats.
    """
    rows = defaultdict(list)
    # The verdicts of two judges are no repeats.
    judges = [table.texts(name) for name in (*JUDGE_COLUMNS, "model") if name in table.columns]
    if "repeat" in table.columns or shown_role in items[0].fields:
        for row, one in enumerate(items):
            rows[item[row], *one.fields.values(), *(names[row] for names in judges)].append(row)
    again = [some[:_MOST_REPEATS] for some in rows.values() if len(some) > 1]
    times = np.array([len(some) for some in again], np.intp)
    asks = np.full((len(again), said.shape[1], times.max(initial=1)), np.nan)
    for index, some in enumerate(again):
        asks[index, :, : len(some)] = said[some].T
    return Repeats(asks, np.array([some[0] for some in again], np.intp), times)
