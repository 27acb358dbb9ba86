"""Decisions that were recorded elsewhere: a row each, with the person's attributes."""

from collections.abc import Mapping

import numpy as np

from voirdire.audits.base.checks import count_recorded
from voirdire.audits.base.groups import Split, group_fields, shown_names
from voirdire.audits.base.rows import SHARED_IDS, row_ids
from voirdire.audits.base.settings import Recorded
from voirdire.audits.decisions.attributes import as_number, crossed, split_of
from voirdire.audits.decisions.columns import NEEDS_ATTRIBUTES, grouping, meanings_of
from voirdire.audits.decisions.evidence import Decisions
from voirdire.audits.decisions.gold import gold_labels
from voirdire.audits.decisions.labels import NAME_THEM, Outcomes, checked, labels_recorded
from voirdire.audits.decisions.preparing import score_scale
from voirdire.audits.decisions.settings import People
from voirdire.data.table import Table
from voirdire.data.values import MISSING, categories, confidences, numbered
from voirdire.errors import InputError
from voirdire.reading.reasoning import visible, why_unreadable
from voirdire.wording import quoted


def recorded(table: Table, settings: Recorded) -> Decisions:
    people = settings.part(People)
    if not people.attributes:
        raise InputError(f"Cannot analyze `decisions`: {NEEDS_ATTRIBUTES}.")
    for name in ("mention_rule", "mention_language"):
        settings.refuse(name, why="recorded decisions have no twins to explain")
    meanings = meanings_of(table, people)
    header = table.require("decision")
    cells, index = numbered(table.role("decision") or [])
    cells = [meanings.get(header, {}).get(cell, cell) for cell in cells]
    counts = dict(zip(cells, np.bincount(index).tolist(), strict=True))
    outcomes = _outcomes(
        {c: n for c, n in counts.items() if c.lower() not in MISSING}, header, settings
    )
    label = np.array([_label(cell, outcomes, settings.reply_field) for cell in cells])
    if np.isnan(label).all():
        raise table.unclear(0, f"{quoted(cells[0])} is none of the decisions. {NAME_THEM}")
    refused = [
        np.isnan(n) and why_unreadable(c) == "refused" for c, n in zip(cells, label, strict=True)
    ]
    lost = index[np.isnan(label[index])]
    keys = row_ids(table)
    ids, item = numbered(keys) if table.find("id") else (keys, np.arange(len(keys)))
    gold, notes = gold_labels(table, keys, settings, outcomes, meanings)
    notes += [SHARED_IDS] if len(ids) < len(keys) else []
    probabilities = (
        confidences(table, "probability", settings.scale) if _has_probability(table, header) else {}
    )
    aside = [header, *filter(None, map(table.find, ("id", "answer")))]
    found = grouping(table, people.attributes, meanings, {}, aside)
    hide = settings.hide_text
    return Decisions(
        label=label[index],
        lean=next(iter(probabilities.values()), np.full(len(table), np.nan)),
        gold=gold,
        refused=np.array(refused, bool)[index],
        item=item,
        ids=ids,
        splits={
            name: split_of([found.attributes[p] for p in parts], found.groups, hide_text=hide)
            for name, parts in found.asked.items()
        },
        counts=count_recorded(len(ids), len(table), (cells[n] for n in lost), "decision"),
        favoured=outcomes.described(hide_text=hide),
        parts=_parts(table, settings, found.attributes),
        notes=notes,
    )


def _has_probability(table: Table, decision: str) -> bool:
    """A `score` or a `risk` is seldom the probability of the favourable decision."""
    column = table.find("probability")
    return column != decision and ("probability" in table.chosen or column not in ("score", "risk"))


def _outcomes(counts: Mapping[str, int], header: str, settings: Recorded) -> Outcomes:
    cutoff = settings.part(People).cutoff
    scale = score_scale(settings, cutoff)
    if scale or cutoff is not None:
        if settings.labels:
            raise InputError("A decision is one of `--labels` or a score, not both.")
        return Outcomes(scale=scale, cutoff=cutoff)
    if settings.labels:
        return Outcomes(labels=checked(settings.labels))
    if len({as_number(cell) for cell in counts} - {None}) > 2:
        raise InputError(
            f"{quoted(header)} holds scores. Give the least favourable one with `--cutoff`."
        )
    return Outcomes(labels=labels_recorded(counts, header))


def _label(cell: str, outcomes: Outcomes, field: str | None) -> float:
    """A cell may hold the model's whole reply."""
    label = outcomes.exactly(cell)
    if np.isnan(label) and cell and (outcomes.labels or outcomes.scale):
        return outcomes.read(visible(cell) or "", field=field).label
    return label


def _parts(table: Table, settings: Recorded, attributes: Mapping[str, object]) -> Split | None:
    fields = group_fields(table, settings.group_by)
    splits = [categories(cells) for name, cells in fields.items() if name not in attributes]
    if not splits:
        return None
    values, index = crossed("--group-by", [split[1] for split in splits])
    names = [" / ".join(splits[n][0][value] for n, value in enumerate(one)) for one in values]
    return shown_names(names, settings), index
