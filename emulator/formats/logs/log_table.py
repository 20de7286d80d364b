"""Event logs as tables: a row per event."""

import unicodedata
from itertools import chain, islice
from pathlib import Path

from emulator.errors import Caveat, InputError, located, quoted, spelling
from emulator.formats.logs.attributes import judge_attributes, option_for
from emulator.formats.logs.event_log import EventLog, ReadingOptions, event_log
from emulator.formats.logs.lifecycle import part_marks
from emulator.formats.logs.roles import Roles, may_be_among, time_unit_in
from emulator.formats.tables.columns import (
    Column,
    find_columns,
    lacking,
    missing_roles,
    stated_meaning,
    stating,
    whole,
)
from emulator.formats.tables.columns import named as with_names
from emulator.formats.tables.contents import read_any_headings
from emulator.formats.tables.records import TIME_PARTS, Records, records_of
from emulator.formats.tables.table import Table, no_column
from emulator.formats.tables.unknown_columns import Rules
from emulator.network.limits import MAX_EVENTS, MAX_LOG_BYTES

_USUAL_NAMES = {
    "case": "case concept name,case id,case,trace id,trace,process id,process instance,instance id,"
    "case number,case no,order id,order nr,order no,order number,ticket id,ticket,incident id,request id,id",
    "activity": "concept name,activity,activity name,event name,event,task,task name,stage,stages,step,"
    "action,status",
    "time": "time time stamp,complete time stamp,end time stamp,complete time,end time,end date,completed,"
    "complete,end,finish,completed at,finished at,ended at,finished,stop,end date time,end ts,time stamp,"
    "event time,date time,time,dt",
    "start": "start time stamp,start time,start date,started,start,begin,started at,start date time,start ts",
    "lifecycle": "life cycle transition,life cycle,transition",
    "performer": "org resource,resource,performer,user,users,employee,agent,worker,operator,assignee",
    "sorting": "sorting",
}
_HEADINGS = {role: whole(names) for role, names in _USUAL_NAMES.items()} | TIME_PARTS
_NEEDED = [["case", "activity", when] for when in ("time", "start", "day")]
_ADVICE = "--case, --activity and --time name other columns"
_ROWS_TO_CHOOSE_BY = 20_000
# Taken for ids, these would join unrelated events into one case.
_MISSING = {"", "nan", "null", "n/a", "#n/a", "#div/0!", "#ref!", "#value!", "#name?"}
# With a key, every column is kept whole, so that it can be judged case by case.
_RULES = Rules(_HEADINGS, key=("case",))


def read_log_table(path: Path, options: ReadingOptions) -> EventLog:
    with stating(dict.fromkeys(options.ignored, "ignore")):
        records, cases = _read_records(path, options), dict[str, int]()

        def case_number(cell: str) -> int:
            if (case := unicodedata.normalize("NFKC", cell)).casefold() in _MISSING:
                raise InputError("the event has no case" + (f", only {quoted(case)}" if case else ""))
            return cases.setdefault(case, len(cases))

        numbers = records.converted(case_number, "case")
        if "case" not in options.columns and len(cases) == len(numbers) > 2:
            cause = f"no value of {quoted(records.columns['case'].heading)} repeats, so it is not the case"
            raise InputError(f"{cause}; name the column with --case", records.header)
        judge_attributes(records, numbers)
    records.others.clear()
    return event_log(records, numbers, len(cases), options)


def _read_records(path: Path, options: ReadingOptions) -> Records:
    named = options.columns
    usual = {role: names for role, names in _HEADINGS.items() if role not in named}
    needed = [[role for role in roles if role in usual] for roles in _NEEDED]

    def lacks(cells: list[str]) -> list[str]:
        headings = {heading.casefold() for heading in with_names(cells)}
        absent = [name for name in named.values() if name.casefold() not in headings]
        missing = [role for role in lacking(cells, usual, *needed) if not may_be_among(role, cells)]
        return [f"column {quoted(name)}" for name in absent] + missing

    table = read_any_headings(path, lacks, _ADVICE, MAX_LOG_BYTES)
    sample = list(islice(table.rows, _ROWS_TO_CHOOSE_BY))
    line, headings = table.header.line, with_names(table.header.cells)
    with located(f"{path}:{line}"):
        chosen = {role: spelling("column", name, headings) for role, name in named.items()}
        for name in options.ignored:
            spelling("column", name, headings)
        unchosen = ["" if one in chosen.values() else one for one in headings]
        columns = find_columns(unchosen, usual, settled_by=option_for)
        taken, spare = {role: column.heading for role, column in columns.items()} | chosen, []
        if sample:
            by_heading = zip(headings, zip(*(row.cells for row in sample), strict=True), strict=True)
            cells = {one: its for one, its in by_heading if one in taken.values() or not stated_meaning(one)}
            spare = Roles(cells, taken, named).spare
    if missing := missing_roles(taken, _NEEDED):
        advice = "give " + " ".join(option_for("COLUMN", role) for role in missing)
        raise no_column(missing, headings, advice, f"{path}:{line}")
    columns = {
        role: Column(headings.index(one), one, "" if role == "day" else time_unit_in(one))
        for role, one in taken.items()
    }
    if has_only_starts := "time" not in columns and "start" in columns:
        columns["time"] = columns.pop("start")
    table = Table(table.separator, table.header, chain(sample, table.rows))
    records = records_of(path, table, columns, MAX_EVENTS, "events", _RULES)
    for heading in spare:
        del records.others[heading]
    if has_only_starts and "duration" in columns:
        columns["start"], records.cells["start"] = columns.pop("time"), records.cells.pop("time")
    for role, day in (("start", "start day"), ("time", "end day")):
        if day in columns:
            records.give_own_dates(role if role in columns else "time", day)
    if "lifecycle" not in columns:
        _part_marks_from_activities(records, is_named="activity" in named)
    return records


def _part_marks_from_activities(records: Records, is_named: bool) -> None:
    cells, column = records.cells, records.columns["activity"]
    if not (parts := part_marks(set(cells["activity"]))):
        return
    if is_named:
        advice = "without --activity they start and complete steps"
        records.notes.append(Caveat(f"names such as {quoted(min(parts))} are kept whole; {advice}"))
        return
    rows = [parts.get(name, (name, "complete")) for name in cells["activity"]]
    cells["activity"], cells["lifecycle"] = map(list, zip(*rows, strict=True))
    records.columns["lifecycle"] = column
    records.notes.append(
        f"names such as {quoted(min(parts))} are an activity and its mark; --activity keeps them whole"
    )
