"""Event logs as other systems export them."""

import json
from pathlib import Path

import pytest

from tests.helpers import ROOT

STEPS = [("Intake", "08:00", "08:30"), ("Scan", "10:00", "12:00"), ("Release", "13:00", "13:30")]


def log(header, *rows):
    """Three cases of three steps, with these rows for each step."""
    lines = [
        row.format(case=f"V{day}", step=step, day=day, n=day * 3 + n, **times)
        for day in (14, 15, 16)
        for n, (step, start, end) in enumerate(STEPS)
        for times in [{"start": f"2025-04-{day} {start}", "end": f"2025-04-{day} {end}"}]
        for row in rows
    ]
    return "\n".join([header, *lines])


def marked(heading, start, complete):
    rows = f"{{case}},{{step}},{{start}},{start}", f"{{case}},{{step}},{{end}},{complete}"
    return log(f"case,activity,timestamp,{heading}", *rows)


def mined(qroute, content, *options, name="log.csv"):
    Path(name).write_text(content)
    return qroute("mine", name, "--json", *options)


def best(result):
    """Its hours, its cases, and the hours of work on the scan."""
    assert result.exit_code == 0, result.stderr
    found = json.loads(result.stdout)
    (path,), stages = found["optima"], {stage["activity"]: stage for stage in found["stages"]}
    working = stages.get("Scan", {}).get("in_stage_s")
    return path["duration_s"] / 3600, path["cases"], working and working / 3600


@pytest.mark.parametrize(
    ("file", "right"), [("lifecycle-heading/log.csv", (5, 3, 2)), ("shifted-dates/log.xes", (7, 2, None))]
)
def test_logs_give_their_right_values(qroute, file, right):
    assert best(qroute("mine", ROOT / "tests/files" / file, "--json")) == right


@pytest.mark.parametrize(
    "content",
    [
        marked("Event Type", "START", "COMPLETE"),
        marked("phase", "begin", "end"),
        marked("State", "Started", "Finished"),
        marked("Order status", "started", "completed"),
        marked("", "start", "stop"),
        marked("In/Out", "IN", "OUT"),
        marked("intent", "ELEMENT_ACTIVATED", "ELEMENT_COMPLETED").replace("activity", "elementId"),
        marked("Status", "Beginn", "Ende").replace("case,activity,timestamp", "Vorgang,Schritt,Zeit"),
        log("Fall,Wer,Was,Bis,Von", "{case},Ida,{step},{end},{start}").replace("Ida", "Jon", 4),
        log("case,event,time", "{case},{step} - start,{start}", "{case},{step} - complete,{end}"),
        log("case,event,time", "{case},Begin {step},{start}", "{case},End {step},{end}"),
        marked("Info", "Start", "Done"),
        marked("lifecycle", "Beginn", "Ende"),
        marked("status", "In Progress", "Done"),
        marked("kind", "ACTIVITY_STARTED", "ACTIVITY_COMPLETED"),
        log("case,task,event,time", "{case},{step},start,{start}", "{case},{step},complete,{end}"),
        log("time,type,step,ticket", "{end},complete,{step},{case}", "{start},start,{step},{case}"),
        log("Case ID;Activity;Started at;Finished at", "{case};{step};{start};{end}"),
        log("case_id,activity,start_ts,end_ts", "{case},{step},{start},{end}"),
        log("CaseId,ActivityName,StartDateTime,EndDateTime", "{case},{step},{start},{end}"),
        log("case,activity,start,end,due date,status", "{case},{step},{start},{end},2025-05-{day},Cancelled"),
        log("case,activity,start,end,amount,automatic", "{case},{step},{start},{end},{n}.50,no"),
        log("case,activity,start,end", "{case},{step},{start},{end}").replace("2025", "2187"),
        log("case,activity,timestamp,start_time,exported", "{case},{step},{end},{start},2025-06-01 10:{n}"),
    ],
    ids=lambda content: content.partition("\n")[0],
)
def test_other_headings_and_habits(qroute, content):
    assert best(mined(qroute, content)) == (5, 3, 2)


@pytest.mark.parametrize(
    ("content", "option", "working"),
    [
        (log("case,activity,time,picked up", "{case},{step},{end},{start}"), "--start-time 'picked up'", 2),
        (log("case,activity,start,Fertig", "{case},{step},{start},{end}"), "--time Fertig", 2),
        (log("case,activity,time,alarm", "{case},{step},{end},{start}"), "--ignore alarm", None),
        (log("case,activity,start,updated", "{case},{step},{start},{end}"), "--time updated", 2),
        (marked("a,b", "start,start", "complete,end"), "--lifecycle a", 2),
        (
            log("case,activity,time UTC,time GMT", "{case},{step},{end},{start}"),
            "--ignore 'time GMT'",
            None,
        ),
    ],
    ids=lambda value: str(value).partition("\n")[0],
)
def test_a_refusal_shows_the_option_that_settles_it(qroute, content, option, working):
    refused = mined(qroute, content)
    assert refused.exit_code == 2 and option in refused.stderr and "columns:" not in refused.stderr
    flag, _, heading = option.partition(" ")
    assert best(mined(qroute, content, flag, heading.strip("'"))) == (5, 3, working)


def test_headings_that_are_not_known_are_named_by_options(qroute):
    content = log("case,activity,from,to", "{case},{step},{start},{end}")
    assert best(mined(qroute, content, "--start-time", "from", "--time", "to")) == (5, 3, 2)


def test_a_refusal_names_all_that_is_missing(qroute):
    assert "--case COLUMN --activity COLUMN --time COLUMN" in mined(qroute, "a,b,c\n1,2,3\n4,5,6").stderr


def test_three_marks_that_are_not_known_are_refused(qroute):
    rows = "{case},{step},{start},Neu", "{case},{step},{start},Aktiv", "{case},{step},{end},Fertig"
    content = log("case,activity,time,Lage", *rows)
    assert "--lifecycle Lage" in mined(qroute, content).stderr
    assert "write `start` and `complete`" in mined(qroute, content, "--lifecycle", "Lage").stderr


def test_a_state_of_each_step_is_refused_and_one_of_a_whole_case_is_not(qroute):
    content = log("case,activity,time,result", "{case},{step},{end},completed")
    skipped = mined(qroute, content.replace("14 12:00,completed", "14 12:00,skipped"))
    assert skipped.exit_code == 2 and "--lifecycle result" in skipped.stderr
    cancelled = "\n".join(
        line.replace("completed", "cancelled") if "V14" in line else line for line in content.split("\n")
    )
    assert best(mined(qroute, cancelled)) == (5, 3, None)
    assert "unknown column 'reslt'" in mined(qroute, content, "--ignore", "reslt").stderr


def test_xes_may_hold_its_marks_under_another_key(qroute):
    event = '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="2025-04-14T{}"/>'
    events = [
        event.format(step, time) + f'<string key="status" value="{mark}"/></event>'
        for step, *times in STEPS
        for time, mark in zip(times, ("start", "complete"), strict=True)
    ]
    assert best(mined(qroute, f"<log><trace>{''.join(events)}</trace></log>", name="log.xes")) == (5, 1, 2)


def test_a_date_that_stands_for_never_is_still_refused(qroute):
    content = log("case,activity,time", "{case},{step},{end}").replace("2025-04-16 13:30", "9999-12-31 00:00")
    assert "out of range" in mined(qroute, content).stderr


@pytest.mark.parametrize(
    ("header", "row", "working"),
    [
        ("_CASE_KEY,ACTIVITY_EN,EVENTTIME,_SORTING", "{case},{step},{end},{n}", None),
        (
            "ID_,PROC_INST_ID_,ACT_ID_,ACT_NAME_,START_TIME_,END_TIME_",
            "{n},{case},T{step},{step},{start},{end}",
            2,
        ),
        ("Issue key,Issue id,From Status,To Status,Changed", "{case},{day},x{step},{step},{end}", None),
        ("number,incident_state,opened_at,sys_updated_at", "{case},{step},2025-04-{day} 07:00,{end}", None),
        ("Id,CaseId,Field,NewValue,CreatedDate", "{n},{case},Status,{step},{end}", None),
        ("Ticket #,Status,Date/Time", "{case},{step},{end}", None),
        ("Claim No,Step,Entered,Exited", "{case},{step},{start},{end}", 2),
        ("Work Order,Operation,Machine,Start,End", "{case},{step},M1,{start},{end}", 2),
        ("user_id,event_type,created_at", "{case},{step},{end}", None),
        ("user_id,session_id,event,ts", "7,{case},{step},{end}", None),
        ("dag_id,task_id,run_id,state,start_date,end_date", "etl,{step},{case},success,{start},{end}", 2),
        ("run_id,name,status,started_at,completed_at", "{case},{step},completed,{start},{end}", 2),
        ("Patient ID,Encounter ID,Activity,Timestamp", "P1,{case},{step},{end}", None),
        ("Loan Ref,Milestone,Reached On,Due Date", "{case},{step},{end},2025-05-01 10:{n}", None),
        ("Shipment,Event Description,Scan Time", "{case},{step},{end}", None),
        ("Candidate,Stage,Moved At", "{case},{step},{end}", None),
    ],
)
def test_columns_are_found_by_their_words_and_contents(qroute, header, row, working):
    assert best(mined(qroute, log(header, row))) == (5, 3, working)


@pytest.mark.parametrize(
    ("header", "row", "advice"),
    [
        ("id,activity,time", "{n},{step},{end}", "no value of 'id' repeats"),
        ("Case ID,customer_id,activity,time", "{n},{case},{step},{end}", "no value of 'Case ID' repeats"),
        ("Claim No,Invoice No,activity,time", "{case},I{step},{step},{end}", "--case 'Claim No'"),
        ("Vorgang,user_id,activity,time", "{case},u{step},{step},{end}", "--case"),
        ("case,Operation,Status,time", "{case},{step},s{n},{end}", "--activity Operation"),
        ("case,Field,NewValue,time", "{case},f{step},{step},{end}", "no column gives the activity"),
        ("case,activity,created,changed", "{case},{step},{start},{end}", "both 'created' and 'changed'"),
        ("case,activity,timestamp,Duration (s)", "{case},{step},{end},{n}", "--start-time timestamp"),
        ("case,activity,start,Duration", "{case},{step},{start},{n}", "has no unit"),
        ("case,activity,start,Duration", "{case},{step},{start},1:{n}", r"(mm:ss)"),
        ("case,activity,Start (local),End (UTC)", "{case},{step},{start},{end}", "--timezone"),
    ],
)
def test_columns_that_are_in_doubt_are_refused(qroute, header, row, advice):
    refused = mined(qroute, log(header, row))
    assert refused.exit_code == 2 and advice in refused.stderr


@pytest.mark.parametrize(
    "table",
    [
        "Start Time,Duration (min) / 2025-04-14 22:00,30 / 2025-04-14 23:30,120",
        "Start Time,Duration (mm:ss) / 2025-04-14 22:00,30:00 / 2025-04-14 23:30,120:00",
        "End Time,Duration (hh:mm) / 2025-04-14 22:30,0:30 / 2025-04-15 01:30,2:00",
        "Date,Start Time,Hours / 2025-04-14,22:00,0.5 / 2025-04-14,23:30,2",
        "Date,Start Time,End Time / 2025-04-14,22:00,22:30 / 2025-04-14,23:30,01:30",
        "Start Date,Start Time,End Time / 2025-04-14,22:00,22:30 / 2025-04-14,23:30,01:30",
        "Start Date,Start Time,End Date,End Time / 14.4.2025,22:00,14.4.2025,22:30"
        " / 14.4.2025,23:30,15.4.2025,01:30",
        "Date,Start Time,End Date,End Time / 14.4.2025,22:00,14.4.2025,22:30"
        " / 14.4.2025,23:30,15.4.2025,01:30",
        "Start (CET),End (UTC) / 2025-01-14 23:00,2025-01-14 22:30 / 2025-01-15 00:30,2025-01-15 01:30",
        "Started,Finished / 14/Apr/25 10:00 PM,14/Apr/25 10:30 PM / 14/Apr/25 11:30 PM,15/Apr/25 01:30 AM",
        "START_TS,END_TS / 14-APR-25 10.00.00.000 PM,14-APR-25 10.30.00.000 PM"
        " / 14-APR-25 11.30.00.000 PM,15-APR-25 01.30.00.000 AM",
    ],
)
def test_an_hour_of_waiting_and_two_of_work_however_the_times_are_written(qroute, table):
    rows = map("{},{}".format, ["case,activity", "1,Intake", "1,Scan"], table.split(" / "))
    assert best(mined(qroute, "\n".join(rows))) == (3, 1, 2)


def test_named_columns_keep_their_zones_and_an_event_with_one_time_is_an_instant(qroute):
    content = "case,activity,A (CET),B (UTC)\n1,Intake,@09:00,\n1,Scan,@10:00,@11:00".replace(
        "@", "2025-01-14 "
    )
    assert best(mined(qroute, content, "--start-time", "A (CET)", "--time", "B (UTC)")) == (3, 1, 2)


def test_entering_is_the_event_where_each_state_lasts_until_the_next(qroute):
    content = "Ticket,Status,Entered,Exited\n1,New,@09:00,@10:00\n1,Fix,@10:00,@12:00\n1,Done,@12:00,"
    assert best(mined(qroute, content.replace("@", "2025-04-14 "))) == (3, 1, None)


@pytest.mark.parametrize(
    "table",
    [
        "case,activity,time / 1,Close,@12:00 / 1,Assign,@09:00 / 1,Open,@09:00",
        "case,activity,time / 1,Open,@09:00 / 1,Assign,@09:00 / 1,Close,@12:00",
        "case,activity,time,_SORTING / 1,Assign,@09:00,20 / 1,Open,@09:00,3 / 1,Close,@12:00,30",
    ],
)
def test_ties_follow_the_direction_of_the_log(qroute, table):
    result = mined(qroute, table.replace(" / ", "\n").replace("@", "2025-04-14 "))
    assert json.loads(result.stdout)["optima"][0]["path"] == ["Open", "Assign", "Close"]


def test_a_time_of_day_may_have_no_colons(qroute):
    content = "case;activity;UDATE;UTIME\n1;Intake;20250414;090000\n1;Scan;20250415;103000"
    assert best(mined(qroute, content)) == (25.5, 1, None)
