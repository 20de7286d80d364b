"""Event logs as tables: a row per event."""

import unicodedata
from pathlib import Path

from emulator.errors import InputError, located, quoted, spelling
from emulator.formats.columns import Column, find_columns, lacking
from emulator.formats.logs.event_log import EventLog, ReadingOptions, event_log
from emulator.formats.records import TIME_PARTS, records_of
from emulator.formats.table import read_table
from emulator.network.limits import MAX_EVENTS, MAX_LOG_BYTES

_USUAL_NAMES = {
    "case": "case concept name,case id,case,trace id,trace,process id,process instance,instance id,"
    "case number,case no,order id,order nr,order no,order number,ticket id,ticket,incident id,request id,id",
    "activity": "concept name,activity,activity name,event name,event,task,task name,stage,stages,step,"
    "action,status",
    "time": "time time stamp,complete time stamp,end time stamp,complete time,end time,end date,completed,"
    "complete,end,finish,time stamp,event time,date time,time,dt",
    "start": "start time stamp,start time,start date,started,start,begin",
    "lifecycle": "life cycle transition,life cycle,transition",
    "performer": "org resource,resource,performer,user,users,employee,agent,worker,operator,assignee",
}
_HEADINGS = {role: names.replace(",", "$,") + "$" for role, names in _USUAL_NAMES.items()} | TIME_PARTS
_NEEDED = [["case", "activity", when] for when in ("time", "start", "day")]
# Taken for ids, these would join unrelated events into one case.
_MISSING = {"", "nan", "null", "n/a", "#n/a", "#div/0!", "#ref!", "#value!", "#name?"}


def read_log_table(path: Path, options: ReadingOptions) -> EventLog:
    named = options.columns
    usual = {role: names for role, names in _HEADINGS.items() if role not in named}
    needed = [[role for role in roles if role in usual] for roles in _NEEDED]

    def lacks(cells: list[str]) -> list[str]:
        absent = [name for name in named.values() if name.casefold() not in map(str.casefold, cells)]
        return [f"column {quoted(name)}" for name in absent] + lacking(cells, usual, *needed)

    table = read_table(path, lacks, "--case, --activity and --time name other columns", MAX_LOG_BYTES)
    line, headings = table.header
    with located(f"{path}:{line}"):
        chosen = {role: spelling("column", name, headings) for role, name in named.items()}
        columns = find_columns(["" if heading in chosen.values() else heading for heading in headings], usual)
    columns |= {role: Column(headings.index(heading), heading, "") for role, heading in chosen.items()}
    if "time" not in columns and "start" in columns:
        columns["time"] = columns.pop("start")
    records, cases = records_of(path, table, columns, MAX_EVENTS, "events"), dict[str, int]()

    def case_number(cell: str) -> int:
        if (case := unicodedata.normalize("NFKC", cell)).casefold() in _MISSING:
            raise InputError("the event has no case" + (f", only {quoted(case)}" if case else ""))
        return cases.setdefault(case, len(cases))

    return event_log(records, records.converted(case_number, "case"), len(cases), options)
