"""From an event log's name to its reader."""

from pathlib import Path

from emulator.errors import InputError, quoted
from emulator.formats.logs.event_log import EventLog, ReadingOptions
from emulator.formats.logs.log_table import read_log_table
from emulator.formats.logs.xes import read_xes


def read_log(path: Path, options: ReadingOptions) -> EventLog:
    if path.name.casefold().endswith((".xes", ".xes.gz", ".xml")):
        return read_xes(path, options)
    if path.suffix.casefold() in (".gz", ".zip", ".xlsx", ".xls"):
        raise InputError(f"cannot read {quoted(path.name)}: an event log is a CSV, .xes or .xes.gz file")
    return read_log_table(path, options)
