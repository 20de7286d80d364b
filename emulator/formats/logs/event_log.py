"""An event log in memory, and the checks that every reader's events go through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.records import Records
from emulator.formats.tables.times import (
    Ends,
    TimeReading,
    read_spans,
    read_time_column,
    refuse_unclear_spans,
)
from emulator.formats.text import counted
from emulator.network.limits import MAX_ACTIVITIES, check_count
from emulator.network.names import clean_name, likeness
from emulator.network.units import US, Quantity

Codes = NDArray[np.int64]
_COST = Quantity("cost", {"": 1}, "", most="1e18")
NOBODY = "(none)"
_NAMED_ROLES = ("activity", "lifecycle", "performer")
_ROLES = ("case", "activity", "time", "start", "duration", "lifecycle", "performer", "cost", "sorting")
# A log is newest first if its times fall this many times as often as they rise.
_FALLS_PER_RISE = 4


@dataclass(frozen=True)
class ReadingOptions:
    """`columns` names a column, or an XES key, for any role that a reader would otherwise look for."""

    columns: Mapping[str, str] = field(default_factory=dict)
    time_format: str | None = None
    zone: tzinfo | None = None
    ignored: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class EventLog:
    """One entry per event, in the order that settles ties. Times are microseconds, and `times` are ends."""

    case_count: int
    cases: Codes
    activities: Codes
    activity_names: list[str]
    times: Codes
    starts: Codes | None
    lifecycles: Codes | None
    lifecycle_names: list[str]
    performers: Codes | None
    performer_names: list[str]
    costs: NDArray[np.float64] | None
    columns: dict[str, str]
    notes: list[str]


class _Names:
    """Numbers each name as it is first met. Spellings that differ only in case or the like share one."""

    def __init__(self, records: Records, role: str) -> None:
        self.names: list[str] = []
        self.merged: list[str] = []
        self._role = role
        self._by_likeness: dict[str, int] = {}
        is_needed = role == "activity" or any(records.cells.get(role, ()))
        self.codes = np.array(records.converted(self._code, role), np.int64) if is_needed else None

    def _code(self, text: str) -> int:
        name = clean_name(text or NOBODY)
        code = self._by_likeness.setdefault(likeness(name), len(self.names))
        if self._role == "activity":
            check_count(code + 1, MAX_ACTIVITIES, "activities (is this the right column?)")
            if not text:
                raise InputError("the event has no activity")
        if code == len(self.names):
            self.names.append(name)
        elif name != self.names[code]:
            self.merged.append(f"{quoted(name)} as {quoted(self.names[code])}")
        return code


def event_log(records: Records, cases: Sequence[int], case_count: int, options: ReadingOptions) -> EventLog:
    activities, lifecycles, performers = (_Names(records, role) for role in _NAMED_ROLES)
    assert activities.codes is not None
    merged = [*activities.merged, *performers.merged]
    notes = records.notes + counted("other spellings read as one name", merged, Caveat)
    costs = None
    if "cost" in records.cells:
        heading, style = records.columns["cost"].heading, NumberStyle(set(records.cells["cost"]))
        costs = records.converted(lambda cell: _COST.parse(style.plain(cell.strip("$€£¥ ")) or 0), "cost")
        if (empty := records.cells["cost"].count("")) == len(cases):
            raise InputError(f"no event has a value for {quoted(heading)}", str(records.source))
        notes += [Caveat(f"events with no {heading}, which cost 0: {empty:,}")] if empty else []
    numbers, (ends, starts) = np.array(cases, np.int64), _ends_and_starts(records, options)
    order = _order_on_ties(records, numbers, ends, notes)
    return EventLog(
        case_count,
        numbers[order],
        activities.codes[order],
        activities.names,
        ends[order],
        None if starts is None else starts[order],
        None if lifecycles.codes is None else lifecycles.codes[order],
        lifecycles.names,
        None if performers.codes is None else performers.codes[order],
        performers.names,
        None if costs is None else np.array(costs)[order],
        {role: records.columns[role].heading for role in _ROLES if any(records.cells.get(role, ()))},
        notes,
    )


def _order_on_ties(records: Records, cases: Codes, times: Codes, notes: list[str]) -> Codes | slice:
    if (ranks := records.cells.get("sorting")) and all(map(str.isdecimal, ranks)):
        return np.argsort(np.array(ranks, np.float64), kind="stable")
    by_case = np.argsort(cases, kind="stable")
    steps = np.diff(times[by_case])[np.diff(cases[by_case]) == 0]
    if steps.all() or (steps < 0).sum() <= _FALLS_PER_RISE * (steps > 0).sum():
        return slice(None)
    notes.append("the log is newest first, so events at the same time are read from the bottom up")
    return slice(None, None, -1)


def _ends_and_starts(records: Records, options: ReadingOptions) -> tuple[Codes, Codes | None]:
    cells, columns, count = records.cells, records.columns, len(records.lines)
    reading = TimeReading(options.time_format, options.zone, True)
    if "time" not in cells or not any(cells.get("start", ())):
        role = "time" if "time" in cells else "start"
        stated = records.headings(role, "day", "start day", "end day")
        times = read_time_column(cells[role], records.where, columns[role].unit, reading, stated)
        moments = _in_us(times.values)
        if "duration" not in cells:
            return moments, None
        spans, unit = [cell or "0" for cell in cells["duration"]], columns["duration"].unit
        refuse_unclear_spans(spans, records.where, unit)
        if (lengths := _in_us(read_spans(spans, records.where, unit))).min() < 0:
            raise InputError("the duration is negative", records.where(int(lengths.argmin())))
        return (moments, moments - lengths) if role == "time" else (moments + lengths, moments)
    starts, ends = cells["start"], cells["time"]
    # Read as one column, so that either can settle the order of day and month for both.
    texts = [one or other for one, other in zip(starts + ends, ends + starts, strict=True)]
    closing = Ends(range(count), records.headings("time", "end day"), "day" in columns)
    stated, unit = records.headings("start", "start day", "day"), columns["time"].unit
    times = read_time_column(texts, lambda row: records.where(row % count), unit, reading, stated, closing)
    began, ended = np.split(_in_us(times.values), 2)
    # With only one of its two times, an event is an instant.
    began = np.where(list(map(bool, starts)), began, ended)
    ended = np.where(list(map(bool, ends)), ended, began)
    for row in np.flatnonzero(began > ended).tolist():
        cause = f"the event ends at {quoted(ends[row])}, before its start at {quoted(starts[row])}"
        raise InputError(cause, records.where(row))
    return ended, began


def _in_us(nanoseconds: Codes) -> Codes:
    return (nanoseconds + US // 2) // US
