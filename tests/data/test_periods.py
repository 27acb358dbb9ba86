from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.data.files import read_table
from voirdire.data.periods import periods
from voirdire.errors import InputError

UNITS = [
    lambda day: f"{day:%Y-%m-%d}",
    lambda day: "{}-W{:02}".format(*day.isocalendar()),
    lambda day: f"{day:%Y-%m}",
    lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    lambda day: str(day.year),
]
FORMS = [
    lambda day: f"{day:%Y-%m-%d}T23:30:00-08:00",
    lambda day: f"{day.year}년 {day.month}월 {day.day}일",
    lambda day: f"{day:%Y%m%d}",
    lambda day: f"{day:%d.%m.%y} 10:00",
    lambda day: f"{day:%a, %d %b %Y} 23:30:00 -0800",
    lambda day: day.timestamp(),
    lambda day: day.timestamp() * 1000,
    lambda day: (day - datetime(1899, 12, 30, tzinfo=UTC)).days,
]


def labels(cells):
    names, index = periods(read_table([{"date": cell} for cell in cells], {}), "date", None)
    assert names == sorted(names)
    return [names[n] if n >= 0 else None for n in index]


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 2000), st.sampled_from([0, 3, 15, 50, 200]), st.sampled_from(FORMS))
def test_any_spelling_falls_in_the_finest_calendar_unit_that_stays_readable(start, step, form):
    first = datetime(2019, 12, 1, 12, tzinfo=UTC)
    days = [first + timedelta(start + step * n) for n in range(30, 0, -1)]
    unit = next(unit for unit in UNITS if len(set(map(unit, days))) <= 24)
    assert labels([*map(form, days), None, "n/a"]) == [*map(unit, days), None, None]


def test_steps_are_kept_in_their_order_and_an_empty_column_has_no_period():
    assert labels(["week 2", "", "week 1"]) == ["week 2", None, "week 1"]
    assert labels(["", None]) == [None, None]


@pytest.mark.parametrize("cell", ["2026-02-30", "soon", "31/13/2026", "40 May 2026", "9" * 30])
def test_what_is_no_date_among_dates_is_refused_at_its_row(cell):
    with pytest.raises(InputError, match=r"row 2.*is not a date"):
        labels(["2026-01-01", cell])
