"""A column of times, cut into a readable number of periods."""

import math
import re
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from voirdire.data.table import Table
from voirdire.stats.estimate import Ints
from voirdire.wording import quoted

if TYPE_CHECKING:
    import pandas as pd

MOST_PERIODS = 24

_NO_TIME = ("", "na", "n/a", "nan", "null", "nat")
_YEAR_FIRST = r"(\d{4})[-/.년] ?(\d\d?)[-/.월] ?(\d\d?)(?:\D.*)?"
_COMPACT = r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:T.*)?"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:\D.*)?"
_SHORT_YEAR_LAST = _YEAR_LAST.replace("{4}", "{2}")
_MONTH_NAME = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NUMBER = r"-?\d+(?:\.\d+)?"


def periods(table: Table, column: str, day_first: bool | None) -> tuple[list[str], Ints]:
    """The periods in order, and each row's number among them; -1 for a row with no time."""
    import pandas as pd

    texts = pd.Series(table.texts(column), dtype="str")
    texts = texts[~texts.str.lower().isin(_NO_TIME)]
    if day_first is None:
        day_first = _day_first(table, texts)
    days = _days(texts, day_first, serial="date" in column)
    for row in days.index[days.isna()]:
        table.reject(row, f"{quoted(texts[row])} is not a date.")
    for row in texts.index.difference(days.index) if days.notna().any() else ():
        table.reject(row, f"{quoted(texts[row])} is not a date, as the other rows are.")
    keys: pd.Series[Any]
    if days.notna().any():
        keys, labels = days, _by_calendar(pd.DatetimeIndex(days.dropna().unique()).sort_values())
    else:
        keys, labels = texts, pd.Series(_in_order(texts.unique().tolist()), dtype="str")
    numbers, names = pd.factorize(labels)
    index = np.full(len(table), -1)
    index[keys.index] = np.append(numbers, -1)[labels.index.get_indexer(pd.Index(keys))]
    return list(names), index


def _by_calendar(days: "pd.DatetimeIndex") -> "pd.Series[str]":
    """By day, its label in the finest unit that gives few enough."""
    fine = map(days.strftime, ("%Y-%m-%d", "%G-W%V", "%Y-%m"))
    units = [*fine, days.to_period("Q").strftime("%Y-Q%q"), days.strftime("%Y")]
    return next((u for u in units if u.nunique() <= MOST_PERIODS), units[-1]).to_series(days)


def _day_first(table: Table, texts: "pd.Series[str]") -> bool:
    texts = texts[texts.str.fullmatch(f"{_YEAR_LAST}|{_SHORT_YEAR_LAST}")].drop_duplicates()
    first, second = texts.str.extract(r"(\d+)\D(\d+)").to_numpy(int).T
    if (first > 12).any() or texts.str.match(r"\d+\.").any():
        return True
    if len(unclear := texts[first != second]) and not (second > 12).any():
        advice = "Pass `--day-first` or `--no-day-first`."
        raise table.unclear(
            unclear.index[0], f"{quoted(unclear.iloc[0])} can be read two ways. {advice}"
        )
    return False


def _days(texts: "pd.Series[str]", day_first: bool, *, serial: bool) -> "pd.Series[pd.Timestamp]":
    """Of the rows that look like a date: the day as written, whatever its time zone, or NaT."""
    import pandas as pd

    order = "%d/%m" if day_first else "%m/%d"
    forms = {
        _YEAR_FIRST: "%Y/%m/%d",
        _COMPACT: "%Y/%m/%d",
        _YEAR_LAST: f"{order}/%Y",
        _SHORT_YEAR_LAST: f"{order}/%y",
    }
    found = []
    for pattern, form in forms.items():
        fits = texts.str.fullmatch(pattern)
        written = texts[fits].str.replace(pattern, r"\1/\2/\3", regex=True)
        found.append(pd.to_datetime(written, format=form, errors="coerce"))
        texts = texts[~fits]
    numbers = texts[texts.str.fullmatch(_NUMBER)].astype(float)
    epochs = numbers[numbers > 1e8]  # Seconds or milliseconds since 1970.
    seconds = epochs.where(epochs <= 1e11, epochs / 1000) // 1
    found.append(pd.to_datetime(seconds.where(seconds < 1e11), unit="s"))
    # A spreadsheet counts days from the end of 1899.
    counted = numbers[numbers.between(3e4, 8e4) & serial]
    found.append(pd.to_datetime(counted, unit="D", origin="1899-12-30"))
    spelled = texts[texts.str.contains(_MONTH_NAME, case=False) & texts.str.contains(r"\d")]
    found.append(pd.to_datetime(spelled.map({text: _spelled(text) for text in set(spelled)})))
    return pd.concat(found).sort_index().dt.normalize()


def _spelled(text: str) -> datetime | None:
    """pandas has no way to ignore a time zone."""
    from dateutil.parser import parse

    try:
        return parse(text, default=datetime(2000, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        return None


def _in_order(texts: list[str]) -> dict[str, str]:
    """Steps, versions or names such as `week 3`: neighbours share a period if there are many."""
    if all(re.fullmatch(_NUMBER, text) for text in texts):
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
