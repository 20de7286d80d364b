"""An event log in memory, and the checks that every reader's events go through."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError, located, quoted
from emulator.formats.numbers import NumberStyle
from emulator.formats.timestamps import read_times
from emulator.network.limits import MAX_ACTIVITIES, MAX_EVENTS, check_count
from emulator.network.names import clean_name, likeness

Codes = NDArray[np.int64]
NOBODY = "(none)"


@dataclass(frozen=True)
class ReadingOptions:
    """`columns` names a column, or an XES key, for any role that a reader would otherwise look for."""

    columns: Mapping[str, str] = field(default_factory=dict)
    time_format: str | None = None
    zone: tzinfo | None = None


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


class _Names(dict[str, int]):
    """Numbers each name as it is first met. Spellings that differ only in case or the like share one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.merged: list[str] = []
        self._by_likeness: dict[str, int] = {}

    def __missing__(self, text: str) -> int:
        name = clean_name(text or NOBODY)
        code = self[text] = self._by_likeness.setdefault(likeness(name), len(self.names))
        if code == len(self.names):
            self.names.append(name)
        elif name != self.names[code]:
            self.merged.append(f"{quoted(name)} as {quoted(self.names[code])}")
        return code


class LogBuilder:
    def __init__(self, path: Path, options: ReadingOptions) -> None:
        self._path = path
        self._options = options
        # Five numbers an event: line, case, activity, lifecycle and performer.
        self._codes = array("q")
        self._times: list[str] = []
        self._starts: list[str] = []
        self._costs: list[str] = []
        self._activities, self._lifecycles, self._performers = _Names(), _Names(), _Names()

    def add(
        self,
        line: int,
        case: int,
        activity: str,
        time: str,
        start: str,
        lifecycle: str,
        performer: str,
        cost: str,
    ) -> None:
        try:
            if not (activity and (time or start)):
                raise InputError(f"the event has no {'time' if activity else 'activity'}")
            code = self._activities[activity]
            if code >= MAX_ACTIVITIES or len(self._times) >= MAX_EVENTS:
                check_count(code + 1, MAX_ACTIVITIES, "activities (is this the right column?)")
                check_count(len(self._times) + 1, MAX_EVENTS, "events")
            self._codes.extend((line, case, code, self._lifecycles[lifecycle], self._performers[performer]))
        except InputError as error:
            raise InputError(error.cause, f"{self._path}:{line}") from None
        # With only one of its two times, an event is an instant.
        self._times.append(time or start)
        self._starts.append(start)
        self._costs.append(cost)

    def finish(self, case_count: int, columns: dict[str, str]) -> EventLog:
        if not self._times:
            raise InputError("the log has no events", str(self._path))
        lines, cases, activities, lifecycles, performers = (
            np.frombuffer(self._codes, np.int64).reshape(-1, 5).T
        )
        count = len(lines)

        def where(row: int) -> str:
            return f"{self._path}:{lines[row % count]}"

        # Read as one column, so that either can settle the order of day and month for both.
        starts = (
            [start or time for start, time in zip(self._starts, self._times, strict=True)]
            if any(self._starts)
            else []
        )
        moments = read_times(self._times + starts, where, self._options.time_format, self._options.zone)
        if backwards := np.flatnonzero(moments[count:] > moments[: len(starts)]).tolist():
            row = backwards[0]
            raise InputError(
                f"the event ends at {quoted(self._times[row])}, before its start at {quoted(starts[row])}",
                where(row),
            )

        has = {
            "lifecycle": self._lifecycles.keys() != {""},
            "performer": self._performers.keys() != {""},
            "start": bool(starts),
        }
        merged = [*self._activities.merged, *self._performers.merged]
        notes = [f"other spellings read as one name: {len(merged):,}, such as {merged[0]}"] if merged else []
        costs = None
        if "cost" in columns:
            style = NumberStyle(set(self._costs))
            amounts = {}
            for cell, row in {cell: row for row, cell in reversed(list(enumerate(self._costs)))}.items():
                with located(where(row)):
                    amounts[cell] = _cost(style.plain(cell))
            costs = np.array([amounts[cell] for cell in self._costs])
            if (empty := self._costs.count("")) == count:
                raise InputError(f"no event has a value for {quoted(columns['cost'])}", str(self._path))
            notes += [f"events with no {columns['cost']}, which cost 0: {empty:,}"] if empty else []
        return EventLog(
            case_count,
            cases,
            activities,
            self._activities.names,
            moments[:count],
            moments[count:] if starts else None,
            lifecycles if has["lifecycle"] else None,
            self._lifecycles.names,
            performers if has["performer"] else None,
            self._performers.names,
            costs,
            {role: column for role, column in columns.items() if has.get(role, True)},
            notes,
        )


def _cost(text: str) -> float:
    try:
        amount = float(text.strip("$€£¥ ") or 0)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < 1e18:
        raise InputError(f"a cost must be a number from 0 up, not {quoted(text)}")
    return amount
