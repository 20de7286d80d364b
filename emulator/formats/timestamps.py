"""A column of times, however it is spelled, as microseconds since 1970 in UTC."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError, quoted, spelling, unknown

_DAY_FIRST, _MONTH_FIRST = "day-first", "month-first"
_SECONDS_IN = {
    "s": 1,
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
    "min": 60,
    "h": 3_600,
    "d": 86_400,
    "excel": 86_400,
}
_MONTHS = {
    name.casefold(): month
    for names in (calendar.month_name, calendar.month_abbr)
    for month, name in enumerate(names)
    if name
}
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_NAIVE_EPOCH = datetime(1970, 1, 1)

_NUMBER = re.compile(r"-?\d{1,19}([.,]\d+)?")
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?")
_CLOCK = re.compile(
    r"[\sT,](\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s*(?:([AP])\.?M\.?)?\s*(Z|UTC|GMT)?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.I,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?\d\d")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.I)
_DATE_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)")


class OptionNames(NamedTuple):
    """What the user's settings are called, for a message that points to one."""

    form: str
    zone: str


FLAGS = OptionNames("--time-format", "--timezone")


def zone_named(name: str | None) -> tzinfo | None:
    return None if name is None else ZoneInfo(spelling("time zone", name, available_timezones()))


def read_times(
    texts: list[str],
    where: Callable[[int], str],
    form: str | None,
    zone: tzinfo | None,
    options: OptionNames = FLAGS,
) -> NDArray[np.int64]:
    """`where` gives a row's place. `form` is a unit, day-first, month-first or a strptime pattern."""
    if form and "%" not in form and form not in (*_SECONDS_IN, _DAY_FIRST, _MONTH_FIRST):
        raise InputError(
            unknown("time format", form, [_DAY_FIRST, _MONTH_FIRST, *_SECONDS_IN]).cause, options.form
        )
    if form in _SECONDS_IN or (
        not form and _NUMBER.fullmatch(texts[0]) and not COMPACT_DATE.fullmatch(texts[0])
    ):
        return _read_numbers(texts, where, form, options.form)
    read = _reader(form or _order_of_day_and_month(texts, where, options.form))
    times = np.empty(len(texts), np.int64)
    first_of_kind: dict[bool, int] = {}
    for row, text in enumerate(texts):
        try:
            moment = read(text)
            if moment.tzinfo is None and zone:
                moment = moment.replace(tzinfo=zone)
        except (ValueError, OverflowError, re.error):
            hint = "" if form else f"; {options.form} takes a pattern such as '%d.%m.%Y %H:%M'"
            raise InputError(f"cannot read the time {quoted(text)}{hint}", where(row)) from None
        is_naive = moment.tzinfo is None
        first_of_kind.setdefault(is_naive, row)
        times[row] = (moment - (_NAIVE_EPOCH if is_naive else _EPOCH)) // _MICROSECOND
    if len(first_of_kind) == 2:
        naive, aware = (quoted(texts[first_of_kind[kind]]) for kind in (True, False))
        raise InputError(
            f"{naive} has no time zone but {aware} has; give its zone with {options.zone}",
            where(first_of_kind[True]),
        )
    return times


def _reader(form: str) -> Callable[[str], datetime]:
    if "%" in form:
        return lambda text: datetime.strptime(text, form)
    read_date = cache(lambda text: _date(text, day_first=form == _DAY_FIRST))

    def read(text: str) -> datetime:
        if text[4:5] == "-" or text[:8].isdigit():
            try:
                return datetime.fromisoformat(
                    f"{text[:8]}T{text[8:]}" if len(text) == 14 and text.isdigit() else text
                )
            except ValueError:
                pass
        # A log has far fewer dates and times of day than events, so each is read once.
        colon = text.find(":")
        if colon < 3:
            return datetime.combine(read_date(text), time())
        clock = colon - 3 if text[colon - 2].isdigit() else colon - 2
        return datetime.combine(read_date(text[:clock]), _time_of_day(text[clock:]))

    return read


@lru_cache(2**17)
def _time_of_day(text: str) -> time:
    if not (clock := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour, minute, second, fraction, half, utc, sign, zone_hours, zone_minutes = clock.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(text)
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    offset = int(f"{sign}1") * timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    return time(
        hours,
        int(minute),
        int(second or 0),
        int(f"{fraction:0<6.6}"),
        timezone(offset) if sign or utc else None,
    )


def _order_of_day_and_month(texts: list[str], where: Callable[[int], str], option: str) -> str:
    proofs: dict[str, int] = {}
    first_rows: dict[str, int] = {}
    for row, text in enumerate(texts):
        first_rows.setdefault(text[: 10 if text[0].isdigit() else 20], row)
    for row in first_rows.values():
        if match := _YEAR_LAST.match(_WEEKDAY.sub("", texts[row])):
            first, second = int(match[1]), int(match[3])
            if first != second:
                order = _DAY_FIRST if first > 12 else _MONTH_FIRST if second > 12 else "either"
                proofs[order] = min(row, proofs.get(order, row))
    orders = proofs.keys() - {"either"}
    if len(orders) == 2:
        earlier, later = sorted(proofs[order] for order in orders)
        cause = f"{quoted(texts[earlier])} and {quoted(texts[later])} have day and month in different orders"
        raise InputError(cause, where(later))
    if proofs and not orders:
        cause = f"cannot tell the day from the month in {quoted(texts[proofs['either']])}"
        raise InputError(f"{cause}; give {option} {_DAY_FIRST} or {_MONTH_FIRST}", where(proofs["either"]))
    return orders.pop() if orders else _DAY_FIRST


def _date(text: str, day_first: bool) -> date:
    parts = _DATE_PART.findall(_WEEKDAY.sub("", text))
    numbers = [number for number, _ in parts if number]
    months = [
        _MONTHS.get(word.casefold().replace("sept", "sep") if len(word) < 5 else word.casefold())
        for _, word in parts
        if word
    ]
    if len(parts) != 3 or len(months) > 1 or None in months or ":" in text:
        raise ValueError(text)
    year = numbers.pop(0) if len(numbers[0]) == 4 else numbers.pop()
    if months:
        month, day = months[0] or 0, int(numbers[0])
    else:
        month, day = map(int, numbers[::-1] if day_first and year != parts[0][0] else numbers)
    if len(year) not in (2, 4):
        raise ValueError(text)
    # Two-digit years as POSIX has them: 69 is 1969, and 68 is 2068.
    return date(int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100, month, day)


def _read_numbers(
    texts: list[str], where: Callable[[int], str], unit: str | None, option: str
) -> NDArray[np.int64]:
    for row, text in enumerate(texts):
        if not _NUMBER.fullmatch(text):
            raise InputError(f"cannot read the time {quoted(text)}: the column holds numbers", where(row))
    numbers = np.array([float(text.replace(",", ".")) for text in texts])
    if not unit:
        # Since 1970, the size of a recent date gives its unit away.
        units = [
            unit
            for unit in ("s", "ms", "us", "ns")
            if 3e8 <= numbers.min() * _SECONDS_IN[unit] <= numbers.max() * _SECONDS_IN[unit] < 1e10
        ]
        if not units:
            cause = f"the time {quoted(texts[0])} has no unit; give {option} s, min, h, d or excel"
            raise InputError(cause, where(0))
        (unit,) = units
    seconds = numbers * _SECONDS_IN[unit]
    row = int(np.abs(seconds).argmax())
    if abs(seconds[row]) > 1e12:
        raise InputError(f"the time {quoted(texts[row])} is too large to be in {unit}", where(row))
    return np.array(np.rint(seconds * 1e6), np.int64)
