"""A zone in a time's heading is understood or refused."""

from datetime import UTC, datetime

import pytest

from emulator.errors import InputError
from emulator.formats.history.trace import read_trace
from emulator.formats.tables.times import TimeReading, read_time_column, zone_named

WINTER, SUMMER = "2026-01-15 12:00", "2026-07-15 12:00"


def in_utc(times):
    return f"{datetime.fromtimestamp(round(times.values[0] / 1e9), UTC):%H:%M}"


def read(heading, cell, zone=None, form=None):
    return in_utc(read_time_column([cell], str, "", TimeReading(form, zone_named(zone)), [heading]))


@pytest.mark.parametrize(
    ("heading", "cell", "zone", "utc"),
    [
        ("Start (CET)", WINTER, None, "11:00"),
        ("start_cet", WINTER, "Asia/Tokyo", "11:00"),
        ("Start (CET)", SUMMER, "Europe/Oslo", "10:00"),
        ("Start (CET/CEST)", SUMMER, None, "10:00"),
        ("Start (CET)", f"{SUMMER}Z", None, "12:00"),
        ("Start [PDT]", SUMMER, None, "19:00"),
        ("Time (UTC+05:30)", WINTER, None, "06:30"),
        ("Time GMT-5", WINTER, None, "17:00"),
        ("Time (America/New_York)", SUMMER, None, "16:00"),
        ("UTC time", SUMMER, "Europe/London", "12:00"),
        ("Time (IST)", WINTER, "Asia/Kolkata", "06:30"),
        ("Local time", WINTER, "Europe/Oslo", "11:00"),
        ("START (yyyy-mm-dd hh:mm)", WINTER, None, "12:00"),
    ],
)
def test_a_stated_zone_is_applied(heading, cell, zone, utc):
    assert read(heading, cell, zone) == utc


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Start (CET)", SUMMER), ("Start (CET)", "12:00"), ("Time (IST)", WINTER), ("Local time", WINTER),
     ("Time (PKT)", WINTER), ("Start (New York time)", WINTER)],
)  # fmt: skip
def test_a_zone_in_doubt_is_refused(heading, cell):
    with pytest.raises(InputError, match=r"time zone|winter time"):
        read(heading, cell)


def test_a_spreadsheets_days_have_a_zone_too():
    assert read("Start (CET)", "46037.5", form="excel") == "11:00"
    assert read("Start", "46037.5", "Asia/Tokyo", "excel") == "03:00"


def test_a_trace_takes_its_headings_zone(tmp_path):
    (path := tmp_path / "trace.csv").write_text(f"Time (UTC+2),source,target\n{WINTER},a,b\n")
    assert in_utc(read_trace(path, TimeReading()).times) == "10:00"
