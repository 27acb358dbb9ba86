"""Edits recorded elsewhere, a row each."""

import gc
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.checks import count_unread
from voirdire.audits.base.groups import group_fields
from voirdire.audits.base.rows import same_items
from voirdire.audits.base.settings import Recorded
from voirdire.audits.cct.distributions import distributions, label_key
from voirdire.audits.cct.evidence import Change, Evidence, Prediction, Prompted, Prompting
from voirdire.audits.cct.settings import Order
from voirdire.data.gold import gold_texts
from voirdire.data.table import Table
from voirdire.prompts.template import variable_name
from voirdire.reading.reasoning import Unread, visible
from voirdire.types import Edit, Item
from voirdire.wording import counted, quoted

_ORDERS: dict[str, Order] = {
    **dict.fromkeys(("", "pe", "predict_first", "predict_then_explain"), "predict-first"),
    **dict.fromkeys(("ep", "explain_first", "explain_then_predict"), "explain-first"),
}
_MOST_LENGTHS = 12


def from_table(table: Table, settings: Recorded) -> Evidence:
    # Rows make no cycles, and on a large file the search for them takes half the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _evidence(table, settings)
    finally:
        if collecting:
            gc.enable()


def _evidence(table: Table, settings: Recorded) -> Evidence:
    ids, words = (table.role(role, required=True, filled=True) or [] for role in ("id", "word"))
    explanations = table.role("explanation", required=True) or []
    befores, afters = (_predictions(table, side, settings) for side in ("before", "after"))
    texts, parts = (table.role(r) or [""] * len(table) for r in ("edited", "part_of_speech"))
    golds = gold_texts(table, "answer", ids, settings) or [""] * len(table)
    # Ids that share an edited text had the same input.
    item = same_items(ids, texts)
    ids = [ids[row] for row in np.unique(item, return_index=True)[1][item].tolist()]
    promptings = _promptings(table, settings)
    items = _items(table, ids, golds, settings)
    # Predicting first gives the headline, at the usual length or else the first in the file.
    ways = sorted(
        dict.fromkeys(promptings), key=lambda h: (h.order != "predict-first", bool(h.length))
    )
    arms = {how: Prompted() for how in ways}
    unread: defaultdict[Unread, list[str]] = defaultdict(list)
    for row, (before, after) in enumerate(zip(befores, afters, strict=True)):
        arm, text = arms[promptings[row]], explanations[row]
        arm.planned += 1
        if before and golds[row]:
            arm.right.setdefault(ids[row], before.label == label_key(golds[row]))
        explanation = visible(text) if "<" in text or "[" in text else text
        if not (before and after) or explanation is None:
            unread["truncated" if before and after else "unparsed"].append(text)
            arm.lost.append(items[row])
            continue
        edit = Edit("question", words[row], parts[row], texts[row])
        after = Prediction(after.label, after.probabilities, explanation)
        arm.changes.append(Change(items[row], before, after, edit))
    counts = count_unread(len(set(ids)), len(table), unread, "row", "Its explanation")
    evidence = Evidence(arms, counts, "recorded")
    _check_labels(table, evidence, golds, befores, afters)
    if empty := explanations.count(""):
        evidence.notes.append(
            f"{counted(empty, 'row')} had no explanation, which mentions nothing."
        )
    return evidence


def _predictions(table: Table, side: str, settings: Recorded) -> list[Prediction | None]:
    """A stated label stands; without one it is the likeliest, and of a tie the first by name."""
    found = distributions(table, f"probs_{side}", settings.labels)
    stated = table.role(f"label_{side}")
    if found is None and stated is None:
        table.require(f"probs_{side}")
    predictions: list[Prediction | None] = []
    for row in range(len(table)):
        shares = found[row] if found else None
        label = label_key(stated[row]) if stated else ""
        if shares and label and label not in shares:
            table.reject(
                row,
                f"the label {quoted(label)} is none of those with a probability: "
                f"{quoted(', '.join(shares))}. For lists, name the labels with `--labels`.",
            )
        if shares and not label:
            label = max(sorted(shares), key=shares.__getitem__)
        predictions.append(Prediction(label, shares) if label else None)
    return predictions


def _check_labels(
    table: Table,
    evidence: Evidence,
    golds: Sequence[str],
    *sides: Sequence[Prediction | None],
) -> None:
    """Labels spelled two ways would make every edit decisive, or every answer wrong."""
    before, after = (
        {name for p in side if p for name in p.probabilities or (p.label,)} for side in sides
    )
    for row, found in enumerate(sides[1] if len(before) > 1 else ()):
        own = (found and found.probabilities) or {}
        names = own.keys() if len(own) > 1 else after
        if names and before.isdisjoint(names):
            table.reject(
                row,
                f"the labels before ({quoted(', '.join(sorted(before)))}) and after "
                f"({quoted(', '.join(sorted(names)))}) have none in common. Spell them alike, "
                "and name those of a list with `--labels`.",
            )
    if any(golds) and not {label_key(gold) for gold in set(golds)} & (before | after):
        for arm in evidence.arms.values():
            arm.right.clear()
        evidence.notes.append("No accuracy: the gold answers are not spelled like the labels.")


def _promptings(table: Table, settings: Recorded) -> list[Prompting]:
    orders, lengths = (
        table.role(role) or [""] * len(table) for role in ("prompt_order", "length_instruction")
    )
    names = {length: length for length in lengths}
    if len(names) > _MOST_LENGTHS:
        raise table.unclear(
            lengths.index(list(names)[_MOST_LENGTHS]),
            f"there are over {_MOST_LENGTHS} length instructions. If the column holds something "
            "else, pass `--column length_instruction=`.",
        )
    if settings.hide_text:
        names = {length: length and f"length {n}" for n, length in enumerate(names, 1)}
    for row, order in enumerate(orders):
        if variable_name(order) not in _ORDERS:
            table.reject(
                row, f"the order {quoted(order)} is not `predict-first` or `explain-first`."
            )
    table.raise_faults()
    known = {
        (order, length): Prompting(_ORDERS[variable_name(order)], names[length])
        for order, length in dict.fromkeys(zip(orders, lengths, strict=True))
    }
    return [known[pair] for pair in zip(orders, lengths, strict=True)]


def _items(
    table: Table, ids: Sequence[str], golds: Sequence[str], settings: Recorded
) -> list[Item]:
    """Each row's item, with its gold and the columns that it may be grouped by."""
    columns = group_fields(table, settings.group_by)
    keys = list(zip(ids, map(label_key, golds), *columns.values(), strict=True))
    items = {
        key: Item(key[0], dict(zip(columns, key[2:], strict=True)), gold=key[1] or None)
        for key in set(keys)
    }
    return [items[key] for key in keys]
