"""From an event log's name to its reader."""

from pathlib import Path

from emulator.errors import InputError, quoted
from emulator.formats.logs.event_log import EventLog, ReadingOptions
from emulator.formats.logs.log_table import read_log_table
from emulator.formats.logs.xes import read_xes
from emulator.formats.text import ending_of
from emulator.network.progress import progress


@progress("reading the log")
def read_log(path: Path, options: ReadingOptions) -> EventLog:
    if ending_of(path) in (".zip", ".xls", ".ods"):
        raise InputError(f"cannot read {quoted(path.name)}: an event log is a CSV, .xlsx or .xes file")
    return (read_xes if ending_of(path) in (".xes", ".xml") else read_log_table)(path, options)
