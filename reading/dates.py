"""Dates and times of day, which are written in many orders."""

import re

from voirdire.reading.patterns import regex

MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
_YEAR_FIRST = regex(
    r"(?<![\d.])(\d{4})(?:[-/.]|[년年] ?)(\d\d?)(?:[-/.]|[월月] ?)(\d\d?)(?![\d]|\.\d)[일日]?"
)
_YEAR_LAST = regex(r"(?<![\d.])(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b")
_TIME = regex(r"(\d\d?)(?::(\d\d))? ?(?:([ap])\.?m\.?)?", re.I)
_YEAR = regex(r"[-/.년年](?:(?<=\d{4}.)\s?\d|(?<=\d.)\d{4})")


def with_named_months(text: str) -> str:
    """`2024-03-05` as `5 march 2024`. In `3/5/2024` either may be the month, so both stay."""
    if not _YEAR.search(text):
        return text
    text = _YEAR_FIRST.sub(lambda date: _named(date[3], date[2], date[1]) or date[0], text)
    return _YEAR_LAST.sub(_year_last, text)


def on_the_other_clock(text: str) -> str | None:
    """`2:30 pm` for `14:30`, and the reverse."""
    time = _TIME.fullmatch(text)
    if not time or not (time[2] or time[3]):
        return None
    hour, minutes = int(time[1]), time[2] or "00"
    if time[3]:
        return f"{hour % 12 + 12}:{minutes}" if time[3] in "pP" else None
    return f"{hour - 12}:{minutes} pm" if 12 < hour < 24 else None


def _year_last(date: re.Match[str]) -> str:
    readings = {_named(date[1], date[2], date[3]), _named(date[2], date[1], date[3])} - {""}
    return readings.pop() if len(readings) == 1 else " ".join(date.groups())


def _named(day: str, month: str, year: str) -> str:
    fits = 1 <= int(month) <= len(MONTHS) and 1 <= int(day) <= 31
    return f"{int(day)} {MONTHS[int(month) - 1]} {year}" if fits else ""
