"""Event logs as tables: a row per event."""

import re
import unicodedata
from operator import itemgetter
from pathlib import Path

from emulator.errors import InputError, located, quoted, unknown
from emulator.formats.logs.event_log import EventLog, LogBuilder, ReadingOptions
from emulator.formats.table import read_table
from emulator.network.limits import MAX_LOG_BYTES

# In letters and digits only, the likeliest first.
_USUAL_NAMES = {
    "case": "caseconceptname caseid case traceid trace processid processinstance instanceid casenumber "
    "caseno orderid ordernr orderno ordernumber ticketid ticket incidentid requestid id",
    "activity": "conceptname activity activityname eventname event task taskname stage stages step "
    "action status",
    "time": "timetimestamp completetimestamp endtimestamp completetime endtime enddate completed complete "
    "end finish timestamp eventtime datetime time dt date",
    "start": "starttimestamp starttime startdate started start begin",
    "lifecycle": "lifecycletransition lifecycle transition",
    "performer": "orgresource resource performer user users employee agent worker operator assignee",
    "cost": "",
}
# Taken for ids, these would join unrelated events into one case.
_MISSING = {"", "nan", "null", "n/a", "#n/a", "#div/0!", "#ref!", "#value!", "#name?"}
_FLAGS = {"case": "--case", "activity": "--activity", "time": "--time"}


def read_log_table(path: Path, options: ReadingOptions) -> EventLog:
    def is_header(cells: list[str]) -> bool:
        found = _find_columns(cells, options)
        return len({"case", "activity"} & found.keys()) + bool({"time", "start"} & found.keys()) >= 2

    example = "case,activity,timestamp; --case, --activity and --time name other columns"
    rows = read_table(path, is_header, example, MAX_LOG_BYTES)
    line, headings = next(rows)
    with located(f"{path}:{line}"):
        columns = _checked(_find_columns(headings, options), headings, options)
    # A role with no column reads the empty cell that is added to each row.
    pick = itemgetter(*(columns.get(role, -1) for role in _USUAL_NAMES if role != "case"))
    case_column, builder = columns["case"], LogBuilder(path, options)
    cases: dict[str, int] = {}
    for line, cells in rows:
        case = unicodedata.normalize("NFKC", cells[case_column])
        if case not in cases and case.casefold() in _MISSING:
            only = f", only {quoted(case)}" if case else ""
            raise InputError(f"the event has no case{only}", f"{path}:{line}")
        cells.append("")
        builder.add(line, cases.setdefault(case, len(cases)), *pick(cells))
    return builder.finish(len(cases), {role: headings[column] for role, column in columns.items()})


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]|\((utc|gmt)\)", "", heading.casefold())


def _find_columns(headings: list[str], options: ReadingOptions) -> dict[str, int]:
    plain = [_plain(heading) for heading in headings]
    columns = {
        role: headings.index(name) if name in headings else plain.index(_plain(name))
        for role, name in options.columns.items()
        if _plain(name) in plain
    }
    for role, names in _USUAL_NAMES.items():
        free = (
            plain.index(name)
            for name in names.split()
            if name in plain and plain.index(name) not in columns.values()
        )
        if role not in options.columns and (column := next(free, None)) is not None:
            columns[role] = column
    return {role: columns[role] for role in _USUAL_NAMES if role in columns}


def _checked(columns: dict[str, int], headings: list[str], options: ReadingOptions) -> dict[str, int]:
    for role, name in options.columns.items():
        if role not in columns:
            raise unknown("column", name, headings)
    if "time" not in columns and "start" in columns:
        columns["time"] = columns.pop("start")
    for role, flag in _FLAGS.items():
        if role not in columns:
            raise InputError(
                f"which column is the {role}? Name one of {quoted(', '.join(headings))} with {flag}"
            )
    for column in columns.values():
        if headings.count(headings[column]) > 1:
            raise InputError(f"two columns are called {quoted(headings[column])}")
    return columns
