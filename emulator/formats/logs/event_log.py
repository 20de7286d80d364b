"""An event log in memory, and the checks that every reader's events go through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.numbers import NumberStyle
from emulator.formats.records import Records
from emulator.formats.times import TimeReading, read_time_column
from emulator.network.limits import MAX_ACTIVITIES, check_count
from emulator.network.names import clean_name, likeness
from emulator.network.units import US, Quantity

Codes = NDArray[np.int64]
_COST = Quantity("cost", {"": 1}, "", most="1e18")
NOBODY = "(none)"
_NAMED_ROLES = ("activity", "lifecycle", "performer")
_ROLES = ("case", "activity", "time", "start", "lifecycle", "performer", "cost")


@dataclass(frozen=True)
class ReadingOptions:
    """`columns` names a column, or an XES key, for any role that a reader would otherwise look for."""

    columns: Mapping[str, str] = field(default_factory=dict)
    time_format: str | None = None
    zone: tzinfo | None = None
    ignored: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class EventLog:
    """One entry per event, in the file's order. Times are microseconds; `times` is when an event ended."""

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
    notes = list(records.notes)
    if merged:
        notes.append(Caveat(f"other spellings read as one name: {len(merged):,}, such as {merged[0]}"))
    costs = None
    if "cost" in records.cells:
        heading, style = records.columns["cost"].heading, NumberStyle(set(records.cells["cost"]))
        costs = records.converted(lambda cell: _COST.parse(style.plain(cell.strip("$€£¥ ")) or 0), "cost")
        if (empty := records.cells["cost"].count("")) == len(cases):
            raise InputError(f"no event has a value for {quoted(heading)}", str(records.source))
        notes += [Caveat(f"events with no {heading}, which cost 0: {empty:,}")] if empty else []
    return EventLog(
        case_count,
        np.array(cases, np.int64),
        activities.codes,
        activities.names,
        *_ends_and_starts(records, options),
        lifecycles.codes,
        lifecycles.names,
        performers.codes,
        performers.names,
        None if costs is None else np.array(costs),
        {role: records.columns[role].heading for role in _ROLES if any(records.cells.get(role, ()))},
        notes,
    )


def _ends_and_starts(records: Records, options: ReadingOptions) -> tuple[Codes, Codes | None]:
    ends, starts, count = records.cells["time"], [], len(records.lines)
    if any(records.cells.get("start", ())):
        # With only one of its two times, an event is an instant.
        ends = [end or start for start, end in zip(records.cells["start"], ends, strict=True)]
        starts = [start or end for start, end in zip(records.cells["start"], ends, strict=True)]
    # Read as one column, so that either can settle the order of day and month for both.
    reading, unit = TimeReading(options.time_format, options.zone, True), records.columns["time"].unit
    headings = [records.columns[role].heading for role in ("time", "start") if role in records.columns]
    times = read_time_column(ends + starts, lambda row: records.where(row % count), unit, reading, headings)
    moments = (times.values + US // 2) // US
    for row in np.flatnonzero(moments[count:] > moments[: len(starts)]).tolist():
        cause = f"the event ends at {quoted(ends[row])}, before its start at {quoted(starts[row])}"
        raise InputError(cause, records.where(row))
    return moments[:count], moments[count:] if starts else None
