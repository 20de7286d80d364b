"""A column of times: counted from a start, or dated."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError, located, quoted, spelling, unknown
from emulator.formats.tables.dates import ORDERS, Where, read_dates
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.zones import stated_zone
from emulator.network import units
from emulator.network.units import DAY, HOUR, SECOND, US

HEADINGS = "time,timestamp,time stamp,date time,event time,frame.time,at,when,t,ts,epoch,elapsed,seconds"
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
# As in `Duration (mm:ss)`.
_CLOCK_FORM = re.compile(r"(?i)(?<![a-z:])([dhm])(?:[dhm]*|ays?|(?:ou)?rs?|in(?:ute)?s?)\]? ?: ?[hms]")
_SPAN_PART = re.compile(
    r"(?i)(\d+(?:\.\d+)?) ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z])[ ,]*"
)
_SECONDS_IN = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DAYS_AND_CLOCK = re.compile(r"^(\d{1,6}) days?,? (\d\d?):(\d\d):(\d\d(?:\.\d+)?)$")
_ISO_SPAN = re.compile(r"P(?=.*\d)(\d+D)?(T(\d+H)?(\d+M)?([\d.]+S)?)?")
_SPAN = replace(units.TIME, most="1e20 s")
_AMOUNT = re.compile(r"[-+]?[\d.,' ]+([eE][-+]?\d+)?[ a-zµ]*")
_DATE = re.compile(r"(19|2[01])\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?|\d+[. ]+\d\d?[. ]+\d\d(\d\d)?")
_FORMS = [*ORDERS, "excel", "s", "ms", "us", "min", "h", "d"]
_CLOCK_SCALES = DAY, HOUR, 60 * SECOND, SECOND
# In seconds, 1979 and 2286. A count this large is a date since 1970, and its size gives its unit away.
_RECENT = 3e8, 1e10
# In ns from 1970. An anonymised log may be dated in the 2100s, so its times run to the year 2261.
_FURTHEST, _LATEST_EVENT = 4.5e18, 9.2e18
# In ns, 13 days. A float rounds a count since 1970 to 256 ns.
_EXACT_IN_A_FLOAT = 2**50
# In a spreadsheet's days, 1970 and 2119.
_SERIALS = 25_569, 80_000


@dataclass(frozen=True)
class TimeReading:
    """`form` is a unit, an order of day and month, `excel` or a strptime pattern."""

    form: str | None = None
    zone: tzinfo | None = None
    # An event log's times may be of any scale, so there a bare number is not taken for seconds.
    is_event_log: bool = False

    @property
    def zone_option(self) -> str:
        return "--timezone" if self.is_event_log else "`history.timezone`"


class Times(NamedTuple):
    """In ns: since 1970 in UTC if `dated`, else since the start."""

    values: NDArray[np.int64]
    dated: bool


class Ends(NamedTuple):
    """The last of the times that are read together, each of which ends one of the others."""

    starts: Sequence[int]
    headings: Sequence[str]
    # They took their starts' dates, so one may be after midnight.
    are_undated: bool
    # One that is less than this before its start is more likely a slip.
    least_step_back: timedelta = timedelta(hours=12)


def clock_form(heading: str) -> str:
    """`d`, `h` or `m`, if the heading says what the first part of a time such as 12:30 counts."""
    return match[1].casefold() if (match := _CLOCK_FORM.search(heading)) else ""


def zone_named(name: str | None) -> tzinfo | None:
    return None if name is None else ZoneInfo(spelling("time zone", name, available_timezones()))


def read_time_column(
    texts: list[str],
    where: Where,
    unit: str,
    reading: TimeReading,
    headings: Sequence[str] = (),
    ends: Ends | None = None,
) -> Times:
    """`unit` is what follows the column's name, and may be no unit. It or `headings` may give a zone."""
    form, is_log = reading.form or "", reading.is_event_log
    option = "--time-format" if is_log else "`history.time_format`"
    if form and "%" not in form and form not in _FORMS and not _SPAN.has_unit(form):
        raise InputError(unknown("time format", form, _FORMS).cause, option)
    if "" in texts:
        raise InputError("the row has no time", where(texts.index("")))
    latest = _LATEST_EVENT if is_log else _FURTHEST
    own_headings = headings or [unit]
    headings = [*own_headings, *(ends.headings if ends else ())]
    clock = next(filter(clock_form, [unit, *headings]), "")
    is_elapsed = clock_form(clock) in ("d", "m")
    if _CLOCK.fullmatch(texts[0]) and (is_elapsed or not is_log):
        values = read_spans(texts, where, clock)
        with located(where(0)):
            stated = stated_zone(headings, reading.zone, None)
            if stated and stated.zone not in (UTC, reading.zone):
                raise InputError(
                    f"{quoted(stated.heading)} states a time zone, so its times need their dates"
                )
        # 00:00:05 is five seconds in, but 14:30 is a time of day.
        return Times(values, dated=bool(values.min() >= HOUR) and not is_elapsed)
    unit = "d" if form == "excel" else next(filter(_SPAN.has_unit, (form, unit)), "")
    if "%" in form or not _AMOUNT.fullmatch(texts[0]) or (_DATE.fullmatch(texts[0]) and not unit):
        moments = read_dates(texts, where, form, option)
        if ends and ends.starts:
            with located(where(0)):
                _place_ends(moments, own_headings, ends, reading.zone, reading.zone_option)
        microseconds = _since_1970(moments, texts, where, headings, reading)
        _whole(microseconds.astype(np.float64) * US, texts, where, latest)
        return Times(microseconds * US, dated=True)
    amounts = _amounts(texts, where, unit) - (_SERIALS[0] * DAY if form == "excel" else 0)
    scale = Decimal(str(_SPAN.scale(unit or "s")))
    if not unit and not texts[0][-1].isalpha():
        least, most = amounts.min() / SECOND, amounts.max() / SECOND
        if fits := [n for n in (1, 1e3, 1e6, 1e9) if _RECENT[0] <= least / n <= most / n < _RECENT[1]]:
            amounts, scale = amounts / fits[0], scale / int(fits[0])
        elif is_log:
            raise InputError(f"{quoted(texts[0])} has no unit; give {option} s, min, h, d or excel", where(0))
        elif _SERIALS[0] < least <= most < _SERIALS[1]:
            cause = f"{quoted(texts[0])} could be seconds or a spreadsheet's date"
            raise InputError(f"{cause}; set {option} to s or excel", where(0))
    values = _whole(amounts, texts, where, latest)
    if form == "excel":
        # A spreadsheet's days are those of the clock on the wall.
        moments = (values // US).astype("datetime64[us]").tolist()
        return Times(_since_1970(moments, texts, where, headings, reading) * US + values % US, dated=True)
    if amounts.max() > _EXACT_IN_A_FLOAT:
        with suppress(InvalidOperation):
            # A comma may group digits instead, and then the two disagree.
            exact = [round(Decimal(text.replace(",", ".")) * scale) for text in texts]
            if np.allclose(np.array(exact, np.float64), amounts, rtol=1e-12):
                values = np.array(exact, np.int64)
    return Times(values, dated=bool(amounts.min() >= _RECENT[0] * SECOND))


def in_one_unit(span: str) -> str:
    """`1h 5m`, ISO 8601's `PT1H5M` and pandas' `0 days 01:05:00` as seconds. Any other is left as it is."""
    if not 0 < len(span) < 50:
        return span
    parts = _DAYS_AND_CLOCK.sub(r"\1d \2h \3m \4s", span)
    parts = re.sub("[PT]", "", span) if _ISO_SPAN.fullmatch(span) else parts
    if _SPAN_PART.sub("", parts):
        return span
    seconds = sum(float(count) * _SECONDS_IN[unit[0].casefold()] for count, unit in _SPAN_PART.findall(parts))
    return f"{seconds:.9f} s"


def read_spans(texts: list[str], where: Where, unit: str) -> NDArray[np.int64]:
    """Lengths of time, as in 90, 1.5 min or 0:01:30."""
    plain = list(map(cache(in_one_unit), texts))
    amounts = _amounts(plain, where, unit if _SPAN.has_unit(unit) else "", clock_form(unit))
    return _whole(amounts, texts, where)


def refuse_unclear_spans(texts: list[str], where: Where, unit: str) -> None:
    """A duration of 12:30 may be in hours or in minutes."""
    if clock_form(unit) or (_SPAN.has_unit(unit) and _SPAN.scale(unit) == HOUR):
        return
    for row, text in enumerate(texts):
        if text.count(":") == 1 and text.strip("0:"):
            cause = f"the duration {quoted(text)} could be hours and minutes, or minutes and seconds"
            raise InputError(f"{cause}; head its column `Duration (hh:mm)` or `Duration (mm:ss)`", where(row))


def _place_ends(
    moments: list[datetime], headings: Sequence[str], ends: Ends, given: tzinfo | None, option: str
) -> None:
    """Gives starts and ends their own zones if those differ, and an end after midnight the next day."""
    first, both = len(moments) - len(ends.starts), (headings, ends.headings)
    if len({(one := stated_zone(its, given, None)) and one.zone for its in both}) > 1:
        zones = [stated_zone(its, given, option) for its in both]
        for part, stated in zip((slice(first), slice(first, None)), zones, strict=True):
            if stated and all(zones):
                stated.check(moments[part])
                moments[part] = [one.replace(tzinfo=one.tzinfo or stated.zone) for one in moments[part]]
    for at, start in enumerate(ends.starts if ends.are_undated else (), first):
        is_comparable = bool(moments[start].tzinfo) == bool(moments[at].tzinfo)
        if is_comparable and ends.least_step_back <= moments[start] - moments[at] < timedelta(days=1):
            moments[at] += timedelta(days=1)


def _since_1970(
    moments: list[datetime], texts: list[str], where: Where, headings: Sequence[str], reading: TimeReading
) -> NDArray[np.int64]:
    """In microseconds. The headings, or else `reading`, give the zone of times that state none."""
    zone, are_naive = reading.zone, [moment.tzinfo is None for moment in moments]
    with located(where(0)):
        option = None if reading.is_event_log else reading.zone_option
        if any(are_naive) and (stated := stated_zone(headings, zone, option)):
            stated.check(moments)
            zone = stated.zone
    if zone:
        moments = [moment if moment.tzinfo else moment.replace(tzinfo=zone) for moment in moments]
    elif any(are_naive) and not all(are_naive):
        naive, aware = (are_naive.index(kind) for kind in (True, False))
        cause = f"{quoted(texts[naive])} has no time zone but {quoted(texts[aware])} has"
        raise InputError(f"{cause}; give its zone with {reading.zone_option}", where(naive))
    epoch, tick = datetime(1970, 1, 1, tzinfo=UTC if moments[0].tzinfo else None), timedelta(microseconds=1)
    return np.array([(moment - epoch) // tick for moment in moments], np.int64)


def _amounts(texts: list[str], where: Where, unit: str, form: str = "") -> NDArray[np.float64]:
    with suppress(ValueError):
        # Nearly every long column is plain numbers.
        if np.isfinite(numbers := np.array(texts, np.float64)).all() and np.abs(numbers).max() < 1e20:
            return numbers * _SPAN.scale(unit or "s")
    style, amounts = NumberStyle(texts), np.empty(len(texts))
    for row, text in enumerate(texts):
        if clock := _CLOCK.fullmatch(text):
            parts = [float(part.replace(",", ".")) for part in clock.groups() if part]
            scales = _CLOCK_SCALES[0 if form == "d" else 2 if form == "m" and len(parts) == 2 else 1 :]
            amounts[row] = sum(part * scale for part, scale in zip(parts, scales, strict=False))
        else:
            with located(where(row)):
                amounts[row] = _SPAN.parse(style.plain(text), unit)
    return amounts


def _whole(
    amounts: NDArray[np.float64], texts: list[str], where: Where, latest: float = _FURTHEST
) -> NDArray[np.int64]:
    if (is_outside := (amounts < -_FURTHEST) | (amounts > latest)).any():
        row = int(is_outside.argmax())
        raise InputError(f"the time {quoted(texts[row])} is out of range", where(row))
    return np.rint(amounts).astype(np.int64)
