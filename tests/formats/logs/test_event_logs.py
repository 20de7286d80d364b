import gzip
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from emulator import InputError
from emulator.formats.logs import xes
from emulator.formats.logs.event_log import ReadingOptions
from emulator.formats.logs.sources import read_log
from emulator.formats.tables.times import TimeReading, read_time_column

CLEAN = "case,activity,timestamp\n#1,Open,2024-03-14 09:00\n#1,Close,2024-03-14 15:30\n"
XES = """<?xml version="1.0" encoding="ISO-8859-1"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="__INVALID__"/></global>
<trace><string key="concept:name" value="1"/>
<event><string key="concept:name" value="Öffnen &amp; lesen"/>
<date key="time:timestamp" value="2024-03-14T10:00:00+01:00"/>
  <container key="note"><string key="concept:name" value="nested"/></container></event>
<event><date key="time:timestamp" value="2024-03-14T15:30:00.000Z"/>
<string key="concept:name" value="Close"/></event>
</trace><trace/>
</log>"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **columns):
        (tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode("latin-1" if "xes" in name else "utf-8")
        )
        return read_log(tmp_path / name, ReadingOptions(columns))

    return read


def times(*texts, form=None, zone=None):
    reading = TimeReading(form, zone and ZoneInfo(zone), is_event_log=True)
    found = read_time_column(list(texts), lambda row: f"row {row}", "", reading).values
    return [datetime.fromtimestamp(time / 1e9, UTC).strftime("%Y-%m-%d %H:%M:%S") for time in found]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-03-14T15:04:00",
            "2024-03-14 15:04Z",
            "2024-03-14 10:04:00.000-05:00",
            "2024-03-14 15:04:00 UTC",
        ),
        *(
            "2024/3/14 15:04",
            "2024-3-14 3:04 pm",
            "2024-03-14 16:04:00 +0100",
            "20240314150400",
            "20240314T150400",
        ),
        *(
            "14.03.2024 15:04",
            "14/3/24 15:04:00",
            "3/14/2024 3:04 PM",
            "03-14-24 15:04",
            "14.03.2024, 15:04:00,25",
        ),
        *(
            "14 Mar 2024 15:04",
            "March 14th, 2024 3:04 p.m.",
            "14-MAR-24 15:04",
            "Thu, 14 Mar 2024 15:04:00 GMT",
        ),
        *("1710428640", "1710428640000", "1710428640.5"),
    ],
)
def test_spellings_of_one_time(text):
    assert times(text) == ["2024-03-14 15:04:00"]


def test_any_value_in_the_column_settles_day_and_month():
    assert (
        times("01/02/2024", "13/02/2024")[0] == times("02/01/2024", "02/13/2024")[0] == "2024-02-01 00:00:00"
    )
    assert (
        times("01/02/2024", form="month-first")
        == times("02|01|2024", form="%d|%m|%Y")
        == ["2024-01-02 00:00:00"]
    )
    assert times("1/1/99 12:05 AM", "2/2/05 12:05 PM") == ["1999-01-01 00:05:00", "2005-02-02 12:05:00"]


def test_a_zone_gives_the_hour_that_the_clocks_skip():
    night = times("2024-03-31 01:30", "2024-03-31 03:30", "2024-03-31 03:30Z", zone="Europe/Oslo")
    assert [time[11:16] for time in night] == ["00:30", "01:30", "03:30"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 1: cannot tell the day from the month .* --time-format"),
        (["13/01/2024", "01/13/2024"], "row 1: cannot read .* one format"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "row 1: .* no time zone .* --timezone"),
        (["2024-01-01", "2024-02-30"], "row 1: cannot read"),
        (["2024-01-01 10:00 CET"], "row 0: cannot read"),
        (["2024-01-01 13:00 AM"], "row 0: cannot read"),
        (["10:30"], "row 0: cannot read"),
        (["45365.5"], "row 0: .* has no unit"),
        (["1710428640", "soon"], "row 1: time must be a number"),
    ],
)
def test_times_that_are_unclear_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        times(*texts)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffTicket export\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n"),
        CLEAN.replace("case,activity,timestamp", "Case ID,EVENT NAME,Start Time").replace("\n", "\r"),
        CLEAN.replace("timestamp", "timestamp,note").replace("09:00", '09:00,"rang twice,\nno answer"'),
    ],
)
def test_however_a_table_was_saved_it_is_the_same_log(read, text):
    log = read(text)
    assert (log.case_count, log.activity_names, log.times[1] - log.times[0]) == (
        1,
        ["Open", "Close"],
        6.5 * 3600e6,
    )


def test_flags_name_other_columns_and_spellings_of_an_activity_are_one(read):
    log = read(
        "Vorgang,Schritt,Zeit\n1,Open,2024-03-14\n01,OPEN ,2024-03-14\n",
        case="vorgang",
        activity="Schritt",
        time="Zeit",
    )
    assert (log.case_count, log.activity_names) == (2, ["Open"])


@pytest.mark.parametrize(("name", "pack"), [("log.xes", bytes), ("log.XES.gz", gzip.compress)])
def test_xes(read, name, pack):
    log = read(pack(XES.encode("latin-1")), name)
    assert (log.case_count, log.activity_names) == (2, ["Öffnen & lesen", "Close"])
    assert log.times[1] - log.times[0] == 6.5 * 3600e6


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN + "\n2,,2024-03-15\n", "log.csv", "log.csv:5: the event has no activity"),
        (CLEAN + ",Open,2024-03-15\n", "log.csv", "log.csv:4: the event has no case"),
        (CLEAN + "#N/A,Open,2024-03-15\n", "log.csv", "log.csv:4: the event has no case, only '#N/A'"),
        (CLEAN + "2,Open\n", "log.csv", "log.csv:4: the row has no time"),
        (CLEAN + "#2\n", "log.csv", "log.csv:4: the event has no activity"),
        (CLEAN + "# 2,Open,later\n", "log.csv", "log.csv:4: cannot read the time"),
        (CLEAN + "2,Open,2024-03-15,extra\n", "log.csv", "log.csv:4: the row has 4 values"),
        (CLEAN + '2,"Open,2024-03-15\n2,Close,2024-03-16\n', "log.csv", "log.csv:4: a quotation mark"),
        (
            "case,activity,start,end\n1,A,2024-03-15,2024-03-14\n",
            "log.csv",
            "log.csv:2: the event ends .* before its start",
        ),
        ("case,activity,when\n1,A,2024-03-15\n", "log.csv", "log.csv:1: no column gives the time.*--time"),
        ("case,activity,time\n", "log.csv", "no events"),
        (XES.replace('"2024-03-14T15', '"x'), "log.xes", "log.xes:8: cannot read the time"),
        (XES.replace('"Close"', '""'), "log.xes", "log.xes:8: the event has no activity"),
        (XES[:-20], "log.xes", r"log.xes:\d+: not valid XML, or cut short"),
        ("<log><event/></log>", "log.xes", "log.xes:1: .* no case"),
        ('<!DOCTYPE log [<!ENTITY a "aaaa">]><log>&a;</log>', "log.xes", "never expanded"),
        ("<log>" + "<a>" * 99, "log.xes", "nested past the limit"),
        ("<html/>", "log.xes", "not an XES log"),
        (XES, "log.xes.gz", "cannot read the file"),
        (gzip.compress(XES.encode(), mtime=0)[:-30], "log.xes.gz", "cannot read the file"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_row_is_reported_by_line(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("trailer", [b"", gzip.compress(b"")], ids=["honest", "understated"])
def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch, trailer):
    monkeypatch.setattr(xes, "MAX_LOG_BYTES", 2**21)
    with pytest.raises(InputError, match="past the size limit"):
        read(gzip.compress(b"<log>" + b" " * 2**22) + trailer, "log.xes.gz")
