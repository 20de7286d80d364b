"""Event logs in XES (IEEE 1849), plain or gzipped, read as a stream."""

from array import array
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from sys import intern
from xml.parsers import expat

from emulator.errors import InputError
from emulator.formats.logs.event_log import EventLog, ReadingOptions, event_log
from emulator.formats.logs.lifecycle import are_marks
from emulator.formats.tables.columns import Column, rivals
from emulator.formats.tables.records import Records
from emulator.formats.text import opened_bytes
from emulator.formats.xml_tree import xml_error
from emulator.network.limits import MAX_EVENTS, MAX_LOG_BYTES

_KEYS = {
    "activity": "concept:name",
    "time": "time:timestamp",
    "start": "start_timestamp",
    "lifecycle": "lifecycle:transition",
    "performer": "org:resource",
}
_NEEDED = ("activity", "time")
_CHUNK = 2**20
_LONGEST_TAG = 8 * 2**20
_DEEPEST = 50
_EVENTS_TO_JUDGE_BY = 5_000
_TRACE, _EVENT, _EVENT_ATTRIBUTE = 2, 3, 4


def read_xes(path: Path, options: ReadingOptions) -> EventLog:
    if "case" in options.columns:
        raise InputError("in XES each trace is a case, so there is no column to name", "--case")
    reader = _XesReader(path, options)
    try:
        with opened_bytes(path, MAX_LOG_BYTES) as file:
            size = 0
            while chunk := file.read(_CHUNK):
                reader.parser.Parse(chunk)
                reader.store(len(reader.events) - 1)
                if (size := size + len(chunk)) - reader.parser.CurrentByteIndex > _LONGEST_TAG:
                    raise reader.refusal(f"one tag is past the limit of {_LONGEST_TAG // 2**20} MiB")
        reader.parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise xml_error(error, path) from None
    reader.store(len(reader.events))
    if not reader.lines:
        raise InputError("the log has no events", str(path))
    if "lifecycle" not in options.columns and not any(reader.cells.get("lifecycle", ())):
        unused = reader.first_values.keys() - {*reader.keys.values(), *options.ignored}
        marked = sorted(key for key in unused if are_marks(reader.first_values[key]))
        if len(marked) > 1:
            raise rivals("lifecycle", marked[0], marked[1], "name one with --lifecycle", str(path))
        if marked:
            del reader
            return read_xes(path, replace(options, columns={**options.columns, "lifecycle": marked[0]}))
    columns = {role: Column(0, key, "") for role, key in reader.keys.items()}
    records = Records(path, "", 1, columns, reader.lines, reader.cells)
    return event_log(records, reader.cases, reader.traces, options)


class _XesReader:
    def __init__(self, path: Path, options: ReadingOptions) -> None:
        usual = {role: key for role, key in _KEYS.items() if role in _NEEDED or key not in options.ignored}
        self.keys = {**usual, **options.columns}
        self.lines, self.cases = array("q"), array("q")
        self.cells = {role: list[str]() for role in self.keys}
        self.traces = 0
        # By key, what the first events hold.
        self.first_values: defaultdict[str, set[str]] = defaultdict(set)
        self._path = path
        self.events: list[dict[str, str]] = []
        self._open_tags: list[str] = []
        self._in_trace = False
        self._event: dict[str, str] | None = None
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._open
        # Only the depth matters, and a list's own method is far quicker to call than one of ours.
        self.parser.EndElementHandler = self._open_tags.remove
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype

    def refusal(self, cause: str) -> InputError:
        return InputError(cause, f"{self._path}:{self.parser.CurrentLineNumber}")

    def _refuse_doctype(self, *declaration: object) -> None:
        raise self.refusal("XES has no DOCTYPE, and XML entities are never expanded")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._open_tags.append(tag)
        depth = len(self._open_tags)
        if depth == _EVENT_ATTRIBUTE and self._event is not None:
            self._event[attributes.get("key", "")] = attributes.get("value", "")
        elif tag == "event" or tag.endswith(":event"):
            if depth != _EVENT or not self._in_trace:
                raise self.refusal("the event is not directly inside a trace, so it has no case")
            self._event = {}
            self.events.append(self._event)
            self.lines.append(self.parser.CurrentLineNumber)
            self.cases.append(self.traces)
        elif depth == 1 and tag.rpartition(":")[2] != "log":
            raise self.refusal("this is not an XES log: its root is not <log>")
        elif depth == _TRACE:
            self._event, self._in_trace = None, tag.rpartition(":")[2] == "trace"
            self.traces += self._in_trace
        elif depth == _EVENT:
            self._event = None
        elif depth > _DEEPEST:
            raise self.refusal(f"tags are nested past the limit of {_DEEPEST} levels")

    def store(self, count: int) -> None:
        """Moves the first events into the columns, which is quicker for many at once."""
        if len(self.lines) > MAX_EVENTS:
            raise self.refusal(f"the log is past the limit of {MAX_EVENTS:,} events")
        done, self.events = self.events[:count], self.events[count:]
        for event in done[: max(_EVENTS_TO_JUDGE_BY - len(self.cells["activity"]), 0)]:
            for key, value in event.items():
                self.first_values[key].add(value)
        for role, key in self.keys.items():
            self.cells[role] += [intern(event[key].strip()) if key in event else "" for event in done]
