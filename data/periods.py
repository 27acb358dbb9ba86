"""A column of times, cut into a readable number of periods."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

import numpy as np

from voirdire.data.table import Table
from voirdire.data.values import numbered
from voirdire.stats.estimate import Ints
from voirdire.wording import quoted

MOST_PERIODS = 24

_YEAR_FIRST = re.compile(r"(\d{4})[-/.년] ?(\d{1,2})[-/.월] ?(\d{1,2})(?!\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:T.*)?$")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.I)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?$")
_UNITS: tuple[Callable[[date], str], ...] = (
    date.isoformat,
    lambda day: f"{day:%G-W%V}",
    lambda day: f"{day:%Y-%m}",
    lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    lambda day: str(day.year),
)


def periods(table: Table, column: str, day_first: bool | None) -> tuple[list[str], Ints]:
    """The periods in order, and each row's number among them; -1 for a row with no time."""
    texts, index = numbered(table.texts(column))
    known = [text for text in texts if text.lower() not in ("", "na", "n/a", "nan", "null", "nat")]
    if day_first is None:
        day_first = _day_first(table, column, known)
    days = {}
    faults = {}
    for text in known:
        try:
            days[text] = _day(text, day_first, serial="date" in column)
        except (ValueError, OverflowError, OSError):
            faults[text] = f"{quoted(text)} is not a date."
    dated = {text: day for text, day in days.items() if day}
    for text in days.keys() - dated.keys() if dated else ():
        faults[text] = f"{quoted(text)} is not a date, as the other rows are."
    for row, place in enumerate(index if faults else ()):
        if texts[place] in faults:
            table.reject(row, faults[texts[place]])
    labels = _by_calendar(dated) if dated else _in_order(known)
    number = {name: i for i, name in enumerate(dict.fromkeys(labels.values()))}
    return list(number), np.array([number[labels[t]] if t in labels else -1 for t in texts])[index]


def _day_first(table: Table, column: str, texts: list[str]) -> bool:
    parts = [match for text in texts if (match := _YEAR_LAST.match(text))]
    if any(int(match[1]) > 12 or match[2] == "." for match in parts):
        return True
    unclear = [match.string for match in parts if int(match[1]) != int(match[3])]
    if unclear and not any(int(match[3]) > 12 for match in parts):
        raise table.unclear(
            table.texts(column).index(unclear[0]),
            f"{quoted(unclear[0])} can be read two ways. Pass `--day-first` or `--no-day-first`.",
        )
    return False


def _day(text: str, day_first: bool, *, serial: bool) -> date | None:
    """The day as written, whatever its time zone. None for what is no date at all."""
    if match := _YEAR_FIRST.match(text) or _COMPACT.match(text):
        return date(*map(int, match.groups()))
    if match := _YEAR_LAST.match(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return date(int(match[4]) + 2000 * (len(match[4]) == 2), int(month), int(day))
    if _NUMBER.match(text):
        if (number := float(text)) > 1e8:  # Seconds or milliseconds since 1970.
            return datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC).date()
        # A spreadsheet counts days from the end of 1899.
        return date(1899, 12, 30) + timedelta(number) if serial and 3e4 < number < 8e4 else None
    if _MONTH_NAME.search(text) and re.search(r"\d", text):
        from dateutil.parser import parse

        return parse(text, default=datetime(2000, 1, 1), ignoretz=True).date()
    return None


def _by_calendar(days: dict[str, date]) -> dict[str, str]:
    distinct = sorted(set(days.values()))
    for unit in _UNITS:
        names = {day: unit(day) for day in distinct}
        if len(set(names.values())) <= MOST_PERIODS:
            break
    return {text: names[day] for text, day in sorted(days.items(), key=lambda pair: pair[1])}


def _in_order(texts: list[str]) -> dict[str, str]:
    """Steps, versions or names such as `week 3`: neighbours share a period if there are many."""
    if all(_NUMBER.match(text) for text in texts):
        texts = sorted(texts, key=float)
    elif all(re.search(r"\d", text) for text in texts):
        # A year decides first, also in `Q3 2024`.
        numbers = {text: [int(n) for n in re.findall(r"\d{1,9}", text)] for text in texts}
        texts = sorted(texts, key=lambda t: sorted(numbers[t], key=lambda n: not 1900 < n < 2200))
    if len(texts) <= MOST_PERIODS:
        return {text: text for text in texts}
    step = math.ceil(len(texts) / 12)
    runs = (texts[start : start + step] for start in range(0, len(texts), step))
    return {text: f"{run[0]} to {run[-1]}" for run in runs for text in run}
