"""Rotations recorded elsewhere: a row for each showing, with letters as the model saw them."""

from collections import Counter, defaultdict
from dataclasses import replace
from string import ascii_uppercase as LETTERS

from voirdire.audits.base.checks import count_recorded
from voirdire.audits.base.groups import group_fields
from voirdire.audits.base.rows import reply_role
from voirdire.audits.base.settings import Recorded
from voirdire.audits.options.evidence import UNREAD, Picks, Showing, Shown
from voirdire.audits.options.placement import rotation
from voirdire.data.gold import gold_letters
from voirdire.data.items import read_choices
from voirdire.data.logs.cases import failed_rows
from voirdire.data.repeated import first_of_each
from voirdire.data.table import Table
from voirdire.reading.choices import find_choice
from voirdire.reading.reasoning import visible
from voirdire.types import Item
from voirdire.wording import counted

_UNKNOWN = tuple(f"({letter})" for letter in LETTERS)


def from_table(table: Table, settings: Recorded) -> Picks:
    ids = table.role("id", filled=True) or table.role("question", required=True, filled=True) or []
    table.item_ids = ids
    choices = read_choices(table, ())
    texts = table.role(reply_role(table), required=True) or []
    role = "gold_position" if table.find("gold_position") else "answer"
    golds = _positions(table, table.role(role, required=True, filled=True) or [], choices, settings)
    slots = _picked(table, texts, choices, settings)
    rows_by_id = defaultdict(list)
    for row, key in enumerate(ids):
        rows_by_id[key].append(row)
    fields = group_fields(table, settings.group_by)
    fields |= {role: cells for role in ("question", "context") if (cells := table.role(role))}
    # A letter beyond every right answer is a position too, unless it is a rare slip.
    often = [slot for slot, times in Counter(slots).items() if times >= max(3, len(slots) / 50)]
    widest, longest = max(*golds, *often, 1) + 1, max(map(len, rows_by_id.values()))
    failed = failed_rows(table, texts)
    shown = []
    lost = []
    for key, rows in rows_by_id.items():
        first, standing = rows[0], [golds[row] for row in rows]
        # Without the options' text, right answers that visit A to C once each show three options.
        whole = sorted(standing) == list(range(len(rows))) and len(rows) > 1
        whole = whole and not (len(rows) < widest and len(rows) == longest)
        count = len(choices[first]) or (len(rows) if whole else widest)
        orders = [
            _order(table, choices, first, row, golds[row] - golds[first], count) for row in rows
        ]
        showings = [
            Showing(order, slots[row] if slots[row] < count else UNREAD, None, texts[row])
            for row, order in zip(rows, orders, strict=True)
        ]
        item = Item(key, {name: cells[first] for name, cells in fields.items()}, choices[first])
        if failed.issuperset(rows):
            lost.append(item)
        else:
            answered = [one for row, one in zip(rows, showings, strict=True) if row not in failed]
            shown.append(_exchanged(Shown(item, golds[first], (), answered)))
    # Without the options' text, the right one's letter says nothing of which question it is.
    asked = [
        replace(one.item, gold=LETTERS[one.gold] if one.item.choices else None) for one in shown
    ]
    firsts, notes = first_of_each(asked)
    shown = [shown[row] for row in firsts]
    showings = [showing for one in shown for showing in one.showings]
    unread = [showing.text for showing in showings if showing.slot == UNREAD] + [""] * len(failed)
    planned = len(showings) + len(failed)
    counts = count_recorded(len(shown) + len(lost), planned, unread, "pick")
    if not any(choices):
        notes.append("The options' text is not given, so they are taken to turn in a cycle.")
    if len(showings) > len(shown) and (uneven := sum(not one.balanced for one in shown)):
        notes.append(
            f"In {counted(uneven, 'question')} the options do not visit their positions equally "
            "often. Those count for accuracy, but not for the figures on position."
        )
    return Picks(shown, counts, planned, notes=notes, lost=lost)


def _positions(
    table: Table, texts: list[str], choices: list[tuple[str, ...]], settings: Recorded
) -> list[int]:
    known = [options or _UNKNOWN for options in choices]
    letters = gold_letters(table, dict(enumerate(texts)), known, settings.gold_as)
    return [LETTERS.index(letters[row]) for row in range(len(texts))]


def _picked(
    table: Table, texts: list[str], choices: list[tuple[str, ...]], settings: Recorded
) -> list[int]:
    numbers = [
        row for row, text in enumerate(texts) if text.isdecimal() and text not in choices[row]
    ]
    if numbers and len(numbers) >= sum(map(bool, texts)) / 2:
        some = table.take(numbers)
        read = _positions(
            some, [texts[r] for r in numbers], [choices[r] for r in numbers], settings
        )
        by_row = dict(zip(numbers, read, strict=True))
        return [by_row.get(row, UNREAD) for row in range(len(texts))]
    picks = {
        (text, options): find_choice(
            visible(text) or "", options or _UNKNOWN, field=settings.reply_field
        )
        for text, options in set(zip(texts, choices, strict=True))
    }
    found = (picks[key] for key in zip(texts, choices, strict=True))
    return [pick.option if pick else UNREAD for pick in found]


def _order(
    table: Table, choices: list[tuple[str, ...]], first: int, row: int, turns: int, count: int
) -> list[int]:
    if sorted(choices[row]) != sorted(choices[first]):
        table.reject(row, "the options differ from those of this id's first row.")
        return list(range(count))
    if len(set(choices[first])) < count:
        return rotation(count, range(count), turns)
    return [choices[first].index(option) for option in choices[row]]


def _exchanged(one: Shown) -> Shown:
    """With the positions whose options changed, and whether each came to each equally often."""
    orders = [showing.order for showing in one.showings]
    slots = tuple(slot for slot, seen in enumerate(zip(*orders, strict=True)) if len(set(seen)) > 1)
    visits = Counter((slot, order[slot]) for order in orders for slot in slots)
    even = len(visits) == len(slots) ** 2 and len(set(visits.values())) == 1
    return one._replace(slots=slots, balanced=even)
