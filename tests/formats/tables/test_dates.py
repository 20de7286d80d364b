from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emulator import InputError
from emulator.formats.tables.times import TimeReading, read_spans, read_time_column

DAYS = {
    "day-first": ["%d/%m/%Y", "%d.%m.%y", "{0.day}.{0.month}.%y", "%d-%b-%y", "%a, %d %B %Y", "%d-%m-%y"],
    "month-first": ["%m/%d/%Y", "{0.month}/{0.day}/%y", "%m-%d-%y", "%B {0.day}, %Y", "%b %d %y"],
    "year-first": ["%Y-%m-%d", "%Y/{0.month}/{0.day}", "%Y.%m.%d", "%Y%m%d", "%Y-%b-%d"],
}
CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M %p", ", {0.hour}:%M:%S.000", " %H:%M UTC", " %H:%M:%S+00:00", ""]
SPELLINGS = [(order, day) for order, days in DAYS.items() for day in days]


def read(texts, form=None):
    found = read_time_column(texts, str, "", TimeReading(form, is_event_log=True)).values
    return [datetime.fromtimestamp(time // 10**9, UTC).replace(tzinfo=None) for time in found]


# In 2001 to 2031 the year can pass for a day, or for a month.
@settings(max_examples=400)
@given(
    st.datetimes(datetime(1999, 1, 1), datetime(2033, 1, 1)),
    st.lists(st.integers(0, 40 * 1440) | st.integers(0, 4_000 * 1440), min_size=1, max_size=4),
    st.sampled_from(SPELLINGS),
    st.sampled_from(CLOCKS),
)
def test_dates_read_back_equal_or_are_refused_as_ambiguous(first, minutes, spelling, clock):
    order, day = spelling
    moments = [first.replace(second=0, microsecond=0) + timedelta(minutes=later) for later in minutes]
    moments = moments if clock else [moment.replace(hour=0, minute=0) for moment in moments]
    texts = [moment.strftime((day + clock).format(moment)) for moment in moments]
    assert read(texts, order) == moments
    try:
        found = read(texts)
    except InputError as error:
        assert "cannot tell the day from the month or year" in str(error)
        assert "%y" in day or (day[:2] in ("%d", "%m") and all(moment.day <= 12 for moment in moments))
    else:
        assert found == moments


def test_a_day_may_equal_its_year():
    assert read(["26.3.26", "27.3.26"]) == [datetime(2026, 3, 26), datetime(2026, 3, 27)]


def test_a_short_year_that_may_come_first_is_asked_about():
    with pytest.raises(InputError, match="day-first or year-first"):
        read(["24-03-14", "24-03-15"])
    assert read(["24-03-14"], "year-first") == [datetime(2024, 3, 14)]


@pytest.mark.parametrize(
    ("form", "text", "seconds"),
    [
        ("mm:ss", "12:30", 750),
        ("min:sec", "12:30", 750),
        ("mm:ss", "1:02:03", 3_723),
        ("[h]:mm", "12:30", 45_000),
        ("hh:mm:ss", "0:12:30", 750),
        ("dd:hh:mm", "1:02:03", 93_780),
    ],
)
def test_a_headings_clock_form_is_followed(form, text, seconds):
    assert read_spans([text], str, form).tolist() == [seconds * 10**9]
    assert read_time_column([text], str, form, TimeReading()).values.tolist() == [seconds * 10**9]
