"""A ticket fails a link only when, and for as long as, its own words say."""

import json
from zoneinfo import ZoneInfo

import openpyxl
import pytest

import emulator
from emulator.errors import Caveat, InputError
from emulator.formats.history.outages.log import read_outages
from emulator.formats.tables.times import TimeReading
from emulator.formats.text import Inline
from emulator.scenario.loader import load
from tests.helpers import scenario, steady
from tests.scenario.history.outage_logs import outages_of, plan_of

LINK = "CKT-101 10-40"


def warnings_of(plan):
    return [note for note in plan.notes if isinstance(note, Caveat) and "log.csv" in note]


def two_tickets(heading, first, second):
    return f"Circuit,Start,End,{heading}\nCKT-101,@10,@40,{first}\nCKT-102,@45,@50,{second}"


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Outage (min)", "15"), ("Outage [h]", "2"), ("Outage", "15 min"), ("Impact (hours)", "3"),
     ("Downtime (min)", "15"), ("Downtime (min)", "0"), ("Duration", "1h 5m"), ("Duration", "00:15:00"),
     ("Duration", "15"), ("Hours", "0.2"), ("Duration,Downtime", "30m,10m")],
)  # fmt: skip
def test_a_duration_that_contradicts_the_end_is_refused(tmp_path, heading, cell):
    with pytest.raises(InputError, match=r"'End' is 30 min after the start.*`columns: \{End: ignore\}`"):
        plan_of(tmp_path, f"Circuit,Start,End,{heading}\nCKT-101,@10,@40,{cell}")


@pytest.mark.parametrize(("ignored", "happened"), [("End", "CKT-101 10-25"), ("Downtime (min)", LINK)])
def test_columns_settles_which_of_the_two_counts(tmp_path, ignored, happened):
    log = "Circuit,Start,End,Downtime (min)\nCKT-101,@10,@40,15"
    assert outages_of(plan_of(tmp_path, log, columns={ignored: "ignore"})) == happened


@pytest.mark.parametrize("cell", ["30", "1800", "0.5", "29m 40s", "0:30", "30:00", "1 h", "", "n/a"])
def test_a_duration_may_be_rounded_or_in_any_unit(tmp_path, cell):
    assert outages_of(plan_of(tmp_path, f"Circuit,Start,End,Duration\nCKT-101,@10,@40,{cell}")) == LINK


@pytest.mark.parametrize("heading", ["Resolution", "Close notes", "Closure Code"])
@pytest.mark.parametrize("cell", ["False alarm - monitoring fault", "Duplicate of T1", "Logged in error"])
def test_a_resolution_can_say_that_there_was_no_outage(tmp_path, heading, cell):
    log = two_tickets(f"Description,{heading}", "Circuit down,Fibre spliced", f"Circuit down alarm,{cell}")
    assert outages_of(plan_of(tmp_path, log)) == LINK


@pytest.mark.parametrize("cell", ["Not a false alarm", "Dispatch cancelled as it came back", "PSU replaced"])
def test_other_resolutions_leave_the_outage(tmp_path, cell):
    assert outages_of(plan_of(tmp_path, f"Circuit,Start,End,Resolution\nCKT-101,@10,@40,{cell}")) == LINK


@pytest.mark.parametrize("heading", ["Summary", "Category"])
@pytest.mark.parametrize("cell", ["Request for LOA / billing query", "Contract renewal", "Site survey"])
def test_paperwork_is_left_out_with_a_warning(tmp_path, heading, cell):
    plan = plan_of(tmp_path, two_tickets(heading, "Circuit down so we request an update", cell))
    assert outages_of(plan) == LINK
    assert cell in warnings_of(plan)[0]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Summary", "Update the rack labels"), ("Summary", "RFO request for circuit down"),
     ("Resolution", "No fault found"), ("Remarks", "It was a false alarm")],
)  # fmt: skip
def test_a_ticket_that_may_be_no_outage_is_refused(tmp_path, heading, cell):
    with pytest.raises(InputError, match=rf"columns: \{{{heading}: ignore"):
        plan_of(tmp_path, two_tickets(heading, "Fibre cut", cell))


@pytest.mark.parametrize("heading", ["Number", "Alarm ID", "event_id", "Issue key"])
def test_a_serial_number_needs_no_warning(tmp_path, heading):
    assert warnings_of(plan_of(tmp_path, two_tickets(heading, "A17", "A18"))) == []


def test_the_log_is_found_among_a_workbooks_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Kept by the NOC"])
    sheet = book.create_sheet("Outages")
    sheet.append(["Circuit", "Down at", "Duration"])
    sheet.append(["CKT-101", "2026-11-20 10:10", "30 min"])
    book.save(path := tmp_path / "log.xlsx")
    assert outages_of(plan_of(tmp_path, "", outages=str(path))) == LINK


def test_the_headings_zone_moves_an_outage(tmp_path):
    log = "Circuit,Start (CET),End (CET)\nCKT-101,2026-11-20 11:10,2026-11-20 11:40"
    assert outages_of(plan_of(tmp_path, log)) == LINK
    with pytest.raises(InputError, match="one time zone"):
        plan_of(tmp_path, log.replace("End (CET)", "End (UTC)"))


@pytest.mark.parametrize(
    "dates", ["2024-03-04,2024-03-06", "Mar 4 2024,Mar 6 2024", "Mon 4 Mar 2024,Wed 6 Mar 2024"]
)
def test_an_end_has_the_date_in_its_own_column(dates):
    log = Inline(f"Circuit,Start Date,End Date,Start Time,End Time\nC1,{dates},10:00,11:00\n", "log")
    (report,) = read_outages(log, TimeReading()).reports
    assert report.until - report.at == 49 * 3600 * 10**9


@pytest.mark.parametrize(
    ("row", "hours"),
    [
        ("2024-03-23,23:00,03:00", 4),
        ("2024-03-23,16:00,10:00", 18),
        ("2024-03-23,10:00,2024-03-24 09:00", 23),
        # The clocks go forward in the first of these nights, and back in the second.
        ("2024-03-30,23:00,03:00", 3),
        ("2024-10-26,23:00,03:00", 5),
    ],
)
def test_an_end_after_midnight_is_by_the_next_days_clock(row, hours):
    log = Inline(f"Circuit,Date,Start,End\nC1,{row}\n", "log")
    (report,) = read_outages(log, TimeReading(zone=ZoneInfo("Europe/London"))).reports
    assert report.until - report.at == hours * 3600 * 10**9


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("Date,Start,End\nC1,2024-03-23,10:00,09:55", "log:2: .* or lasts 23 h 55 min; correct the end"),
        ("Start Date,Start Time,End Time\nC1,2024-03-23,16:00,10:01", "or lasts 18 h 1 min"),
        ("Date,Start,End,Duration\nC1,2024-03-23,10:00,09:55,n/a", "or lasts 23 h 55 min"),
        ("Start,End\nC1,23:50,00:10", "past midnight, give the log a `date` column"),
    ],
)
def test_an_end_before_its_start_that_may_be_a_slip_is_refused(table, words):
    with pytest.raises(InputError, match=words):
        read_outages(Inline(f"Circuit,{table}\n", "log"), TimeReading())


def test_a_duration_shows_that_an_outage_did_last_nearly_a_day():
    log = Inline("Circuit,Date,Start,End,Duration\nC1,2024-03-23,10:00,09:55,23h 55m\n", "log")
    (report,) = read_outages(log, TimeReading()).reports
    assert report.until - report.at == 1_435 * 60 * 10**9


@pytest.mark.parametrize(
    ("heading", "cells", "labels"),
    [
        ("Ticket ID", ("4711", "4712"), ["4711", "4712"]),
        ("Number", ("INC0011", "INC0012"), ["INC0011", "INC0012"]),
        ("Issue key", ("NOC-1", "n/a"), ["NOC-1", None]),
        ("ID,Ticket", ("R1,TT-7", "R2,TT-8"), ["TT-7", "TT-8"]),
        ("No", ("1", "2"), [None, None]),
    ],
)
def test_a_tickets_id_labels_its_event(tmp_path, heading, cells, labels):
    assert [one.label for one in plan_of(tmp_path, two_tickets(heading, *cells)).scenario.events] == labels


def test_a_down_and_its_up_have_the_ticket_too(tmp_path):
    log = "Time,Circuit,State,Ticket\n@10,CKT-101,down,T1\n@20,CKT-101,up,T1\n@30,CKT-101,down,T2"
    assert [one.label for one in plan_of(tmp_path, log).scenario.events] == ["T1", "T2"]


def test_losses_are_told_by_ticket_and_the_record_keeps_them(qroute):
    log = "ticket,start,end,link\nT1,1,2,A-B\nT2,3,4,A-B\nT3,3.5,5,A-B\n"
    given = scenario("A B 1", traffic=[steady("A", "B", 100)], duration=6, outages=log)
    lost = dict.fromkeys(["T1", "T2 and T3"], 0)
    for event in emulator.run(given, router="shortest-path", out="run")["events"]:
        lost[event["label"]] += event["lost"]
    assert lost == pytest.approx({"T1": 100, "T2 and T3": 200}, abs=2)
    assert "fail A-B (T2 and T3)" in qroute("run", "run").stdout


def ticket(tmp_path, heading, cell, **settings):
    return plan_of(tmp_path, f"Ticket,Circuit,Start,End,{heading}\nT1,CKT-101,@10,@40,{cell}\n", **settings)


@pytest.mark.parametrize(
    ("cell", "way"),
    [
        ("par1 to lon1 only", ("par1", "lon1")),
        ("LON1->PAR1", ("lon1", "par1")),
        ("Z to A", ("par1", "lon1")),
        ("A-end > Z-end", ("lon1", "par1")),
        ("Both ways", None),
        ("lon1 <-> par1", None),
        ("", None),
    ],
)
def test_a_ticket_fails_only_the_direction_that_it_names(tmp_path, cell, way):
    (event,) = ticket(tmp_path, "Direction", cell).scenario.events
    assert (event.fail, event.one_way) == (way or "CKT-101", bool(way))


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("Direction", cell) for cell in ("Tx", "one way", "lon1 to ams1")),
        *(("Cause", cell) for cell in ("High latency", "Packet loss", "Flapping", "Unidirectional fault")),
        *(("Cause", cell) for cell in ("Repair postponed", "Maintenance rescheduled", "Maintenance aborted")),
        ("Notes", "Maintenance was postponed by the carrier"),
        ("Notes", "par1 to lon1 only"),
    ],
)
def test_a_ticket_that_may_be_less_than_a_full_cut_is_refused(tmp_path, heading, cell):
    with pytest.raises(InputError, match=heading):
        ticket(tmp_path, heading, cell)


@pytest.mark.parametrize(
    ("heading", "cell", "outages"),
    [
        ("Cause", "Maintenance postponed", ""),
        ("Cause", "Planned maintenance was cancelled by the carrier", ""),
        ("Summary", "Change CHG0012 deferred to May", ""),
        ("Cause", "Postponed", ""),
        ("Cause", "Fibre cut; repair postponed", "CKT-101 10-40"),
        ("Cause,Service affecting", "CRC errors,yes", "CKT-101 10-40"),
        ("Cause", "Power failure", "CKT-101 10-40"),
    ],
)
def test_work_that_was_put_off_is_no_outage(tmp_path, heading, cell, outages):
    assert outages_of(ticket(tmp_path, heading, cell)) == outages


def test_a_degraded_ticket_is_left_out_with_a_warning(tmp_path):
    plan = ticket(tmp_path, "Impact", "Degraded")
    assert not plan.scenario.events and "degraded but not down" in warnings_of(plan)[0]


def two_matrices(tmp_path, start, end, second="2026-03-02 12:00"):
    (tmp_path / "links.csv").write_text("id,from,to,Gbps,metric\nAB,A,B,100,1\nAC,A,C,40,1\nCB,C,B,40,1\n")
    return {
        "topology": str(tmp_path / "links.csv"),
        "router": "link-state",
        "traffic": [{"matrix": f"Time,From,To,Gbps\n2026-03-02 00:00,A,B,60\n{second},A,B,60\n"}],
        "outages": f"Circuit,Start,End\nAB,2026-03-{start},2026-03-{end}\n",
    }


def test_an_outage_that_outlasts_the_matrices_costs_its_whole_length(tmp_path):
    summary = emulator.run(two_matrices(tmp_path, "02 23:30", "03 00:30"))
    assert summary["lost_bytes"] == pytest.approx(20e9 / 8 * 3600, rel=0.01)


@pytest.mark.parametrize("span", [("01 23:30", "02 00:30"), ("02 23:30", "20 00:30")])
def test_an_outage_that_the_run_cuts_short_is_warned_of(tmp_path, span):
    notes = load(two_matrices(tmp_path, *span)).notes
    assert any(isinstance(note, Caveat) and note.endswith("count only in part: 1") for note in notes)


@pytest.mark.parametrize(("second", "shown"), [("02 12:00", "  09:00"), ("03 00:00", "  2026-03-02 09:00")])
def test_events_have_their_dates_in_a_run_of_several_days(tmp_path, qroute, second, shown):
    given = two_matrices(tmp_path, "02 09:00", "02 10:00", f"2026-03-{second}")
    (tmp_path / "s.yaml").write_text(json.dumps(given))
    assert f"\n{shown}:00 fail AB" in qroute("run", str(tmp_path / "s.yaml")).stdout


@pytest.mark.parametrize("heading", ["Notes", "Description"])
@pytest.mark.parametrize(
    ("remark", "is_partial"),
    [
        ("one of two members down", True),
        ("1 of 4 LAG members failed", True),
        ("1/2 members down", True),
        ("Fibre cut; one leg only", True),
        ("link down on one of the 100G waves", True),
        ("fibre cut - running at half capacity", True),
        ("fibre cut - 50% capacity", True),
        ("fibre cut and partial outage", True),
        ("both members down", False),
        ("2 of 2 members down", False),
        ("fibre cut took every LAG member", False),
        ("fibre cut; one of our engineers is on site", False),
        ("fibre cut; not a partial outage", False),
    ],
)
def test_a_partial_outage_that_fails_a_whole_circuit_is_warned_of(tmp_path, heading, remark, is_partial):
    plan = plan_of(tmp_path, f"Circuit,Start,End,{heading}\nCKT-101,@10,@40,{remark}")
    assert outages_of(plan) == LINK
    assert [remark in one for one in warnings_of(plan) if "a partial outage, but" in one] == [
        True
    ] * is_partial


@pytest.mark.parametrize(
    ("heading", "cell", "happened"),
    [
        ("Circuits affected", "CKT-101; CKT-103", f"{LINK}, CKT-103 10-40"),
        *(
            (one, "CKT-101", LINK)
            for one in ("Circuit(s) Affected", "Impacted links", "Circuit IDs", "CIs affected")
        ),
        *((one, "fra1", "fra1 10-40") for one in ("Devices affected", "Affected router", "impacted_nodes")),
    ],
)
def test_a_heading_may_say_what_was_affected(tmp_path, heading, cell, happened):
    plan = plan_of(tmp_path, f"Ticket,{heading},Start,Duration (min),Impact\nI1,{cell},@10,30,Hard down")
    assert outages_of(plan) == happened
