"""The `history` section: puts the scenario's matrices, traces and outage logs on the run's clock."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Annotated

import numpy as np
from pydantic import Field

from emulator.errors import Caveat, InputError
from emulator.formats.history.contact_times import origin_text
from emulator.formats.history.syslog.stamps import Dating
from emulator.formats.tables.times import TimeReading, Times, read_time_column, zone_named
from emulator.network.strict import StrictModel
from emulator.network.units import MS, SECOND, TIME, US, YEAR
from emulator.scenario import fields
from emulator.scenario.fields import LinkRef, Name
from emulator.scenario.notes import Notes
from emulator.scenario.traffic.pairs import Integers

_LONGEST_LEAD = 1 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class HistorySpec(StrictModel):
    """How matrices, traces and outage logs are put on the run's clock."""

    start: Annotated[str | None, fields.AS_TEXT] = Field(
        default=None, description="the recorded time at which the run starts"
    )
    compress: fields.Scale | None = Field(
        default=None, description="recorded seconds to each second of the run"
    )
    time_format: str | None = Field(
        default=None,
        description="`day-first`, `month-first`, `year-first`, `excel`, a unit, or a strptime pattern",
    )
    timezone: str | None = Field(
        default=None, description="of dates that state none, as in `Europe/Oslo`. By default UTC"
    )
    year: int | None = Field(
        default=None, ge=1970, le=2099, description="of the first line of a syslog whose dates have none"
    )
    names: dict[Name, LinkRef] = Field(
        default_factory=dict, description="for each name in the files, the node or link that it means"
    )

    def reading(self) -> TimeReading:
        return TimeReading(self.time_format, zone_named(self.timezone))


class CalendarSpec(StrictModel):
    """Gives events their calendar times. Dated matrices, traces and outage logs set it."""

    start: datetime = Field(
        description="the date and time at 0 s, as in `2026-03-02T08:00+01:00`. By default UTC"
    )
    pace: fields.Scale = Field(1.0, description="calendar seconds to each second of the run")

    def time_at(self, time: int) -> str:
        """In ISO 8601, to the millisecond."""
        start = self.start if self.start.tzinfo else self.start.replace(tzinfo=UTC)
        milliseconds = round(start.microsecond / 1_000 + time * self.pace / MS)
        try:
            moment = start.replace(microsecond=0) + timedelta(milliseconds=milliseconds)
        except OverflowError:
            raise InputError("the run would end after the year 9999") from None
        return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


@dataclass(frozen=True)
class Span:
    """When one file's records begin and end, on its own clock."""

    first: int
    last: int
    dated: bool
    kind: str


@dataclass
class RunClock:
    """Recorded time as run time. Dates count from `origin`, which falls `lead` into the run."""

    duration: int
    compress: float = 1.0
    origin: int = 0
    lead: int = 0
    offset: int = 0

    def run_times(self, times: Times) -> Integers:
        elapsed = times.values - (self.origin if times.dated else self.offset)
        scaled = elapsed if self.compress == 1 else np.rint(elapsed / self.compress).clip(-1e17, 1e17)
        return scaled.astype(np.int64) + (self.lead if times.dated else 0)

    def calendar(self, zone: tzinfo | None) -> CalendarSpec:
        start = _EPOCH + timedelta(microseconds=round((self.origin - self.lead * self.compress) / US))
        # A fixed offset, so that adding seconds to it stays right when the clocks change.
        offset = start.astimezone(zone or UTC).utcoffset() or timedelta()
        return CalendarSpec.model_construct(start=start.astimezone(timezone(offset)), pace=self.compress)


def run_clock(
    spec: HistorySpec, spans: list[Span], duration: int, is_fixed: bool, warmup: int, notes: Notes
) -> RunClock:
    """`duration` gives way to the records unless it `is_fixed`."""
    clock, dated = RunClock(duration, spec.compress or 1.0), [span for span in spans if span.dated]
    traffic = [span for span in dated if span.kind != "outages"]
    start = _start(spec)
    if start and start.dated and not dated:
        raise InputError("`start` is a date, but no record has one")
    if start and not start.dated:
        clock.offset = int(start.values[0])
    if dated:
        first = min(span.first for span in traffic or dated) + clock.offset
        clock.origin = int(start.values[0]) if start and start.dated else first
        # Routes must settle before the first outage, and after the last.
        margin = 0 if traffic else min(_LONGEST_LEAD, (duration - warmup) // 10)
        clock.lead = warmup + (0 if start else margin)
        recorded = max(span.last for span in traffic or dated) - clock.origin
        notes.add(_described(clock))
        room = duration - clock.lead
        if is_fixed and recorded > room > margin and not (spec.compress or start):
            notes.add(_only_their_start(room, recorded, fitting=recorded / (room - margin)))
    if not is_fixed and spans:
        ends = [
            int(clock.run_times(Times(np.array([span.last]), span.dated))[0])
            + (0 if span.kind == "matrices" else _LONGEST_LEAD)
            for span in spans
            if not (traffic and span.dated and span.kind == "outages")
        ]
        needed = math.ceil(round(max(ends) / SECOND, 6)) * SECOND
        if needed > duration or (spec.compress and needed > warmup):
            if needed > TIME.parse(TIME.most):
                raise InputError(
                    f"the records span more than {TIME.most}; give a `duration` to play their start, "
                    "or speed them up with `history.compress`"
                )
            clock.duration = needed
            held = "the traffic's records" if traffic and len(traffic) < len(dated) else "the records"
            notes.add(f"the run lasts {needed // SECOND:,} s, to hold {held}; `duration` changes that")
    return clock


def syslog_dating(spec: HistorySpec, spans: list[Span]) -> Dating:
    """`spans` are those of the other records."""
    known = [int(start.values[0])] if (start := _start(spec)) and start.dated else []
    # A time of day is dated too, in 1970.
    known = [time for time in (*known, *(span.first for span in spans if span.dated)) if time > YEAR]
    near = _EPOCH + timedelta(seconds=known[0] // SECOND) if known else None
    return Dating(spec.reading().zone, spec.year, near)


def _start(spec: HistorySpec) -> Times | None:
    if spec.start is None:
        return None
    try:
        return read_time_column([spec.start], lambda row: "", "", TimeReading(zone=spec.reading().zone))
    except InputError:
        return read_time_column([spec.start], lambda row: "", "", spec.reading())


def _described(clock: RunClock) -> str:
    pace = f", and time runs {clock.compress:,.6g} times as fast" if clock.compress != 1 else ""
    return f"the records' {origin_text(clock.origin)} is {clock.lead / SECOND:g} s into the run{pace}"


def _only_their_start(played: int, recorded: int, fitting: float) -> Caveat:
    return Caveat(
        f"`duration` holds only the first {played / SECOND:,.9g} s of the records' "
        f"{recorded / SECOND:,.9g} s. Leave it out to play them all, choose a stretch with `history.start`, "
        f"or squeeze them in with `history.compress: {fitting:.12g}`, "
        "which overstates what a reroute loses"
    )
