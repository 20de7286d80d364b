"""A column of calendar dates, with any times of day. `datetime` parses them, in one format for the column."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from emulator.errors import InputError, quoted

Where = Callable[[int], str]

# For dates as `_tidied` leaves them. With a year of four digits first, the order is never in doubt.
_ISO_ORDER = ["%Y %m %d", "%Y %b %d", "%Y%m%d"]
ORDERS = {
    "day-first": ["%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y"],
    "month-first": ["%m %d %Y", "%m %d %y", "%b %d %Y", "%b %d %y"],
    "year-first": ["%y %m %d", "%y %b %d"],
}
_ZONE = r"(?:z|utc|gmt)?\s*[-+]\d\d?(?::?\d\d)?|z|utc|gmt|[a-z]+/[\w/+-]+"
_CLOCK = re.compile(rf"(?i)(?:T|\b)(\d\d?:\d\d(?::\d\d)?)(?:[.,:](\d+))? *(?:([ap])\.?m\b\.?)? *({_ZONE})?")
# Oracle writes 11-MAR-24 09.05.00.000000 AM.
_DOTTED_CLOCK = re.compile(r"(?<=\d\d )(\d\d?)\.(\d\d)\.(\d\d)\b")
_DECORATION = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=\b[a-z]{3})[a-z]+")


def read_dates(texts: list[str], where: Where, form: str, option: str) -> list[datetime]:
    """`form` may be one of `ORDERS` or a strptime pattern, and `option` is how the user gives it."""
    pattern = form if "%" in form else "%Y%m%d%H%M%S" if re.fullmatch(r"\d{14}", texts[0]) else ""
    with suppress(ValueError):
        if not pattern:
            return list(map(datetime.fromisoformat, texts))
    # A log has far fewer days and times of day than events, so each is parsed once.
    tidied, split_clock, moments, days, clocks = cache(_tidied), lru_cache(2**17)(_split_clock), [], [], []
    for row, text in enumerate(texts):
        try:
            if pattern:
                moments.append(datetime.strptime(text, pattern))
                continue
            text = text if ":" in text else _DOTTED_CLOCK.sub(r"\1:\2:\3", text)
            cut = max(text.find(":") - 3, 0) if ":" in text else len(text)
            rest_of_day, clock = split_clock(text[cut:])
        except (ValueError, LookupError, OSError, re.error):
            raise _unreadable(text, where(row), option) from None
        days.append(tidied(text[:cut] + rest_of_day))
        clocks.append(clock)
    return moments or list(map(datetime.combine, _dates(days, texts, where, form, option), clocks))


def _split_clock(text: str) -> tuple[str, time]:
    before, *parts = _CLOCK.split(text, maxsplit=1)
    digits, fraction, half, zone, after = parts or ("0:00", "", "", "", "")
    microsecond = int(f"{fraction or '':0<6.6}")
    return f"{before} {after}", _time_of_day(digits, half, zone).replace(microsecond=microsecond)


def _tidied(day: str) -> str:
    """`Thursday, March 14th, 2024` as `mar 14 2024`, and `14/3/24` as `14 3 24`."""
    return " ".join(re.split(r"[-/.,\s]+", _DECORATION.sub("", day.casefold()))).strip()


@lru_cache(2**17)
def _time_of_day(digits: str, half: str | None, zone: str | None) -> time:
    pattern = ("%I:%M" if half else "%H:%M") + ":%S" * (digits.count(":") - 1)
    clock = datetime.strptime(f"{digits} {half or 'a'}m", f"{pattern} %p").time()
    if not zone or "/" in zone:
        return clock.replace(tzinfo=ZoneInfo(zone) if zone else None)
    offset = re.sub(r"(?<=[-+])(\d)(?=(\d\d)?$)", r"0\1", re.sub(r"[^-+\d]", "", zone)) or "+00"
    return clock.replace(tzinfo=time.fromisoformat(f"00:00{offset}").tzinfo)


def _dates(days: list[str], texts: list[str], where: Where, form: str, option: str) -> list[date]:
    """By the format that reads every day. If several do, they must agree."""
    distinct, readings, furthest = list(dict.fromkeys(days)), dict[str, list[date]](), 0
    day_of_year = ["%Y %j"] if all(re.fullmatch(r"\d{4} \d{3}", day) for day in distinct) else []
    for order, patterns in ({form: ORDERS[form]} if form in ORDERS else ORDERS).items():
        for pattern in patterns + _ISO_ORDER + day_of_year:
            dates: list[date] = []
            with suppress(ValueError):
                dates.extend(datetime.strptime(day, pattern).date() for day in distinct)
                readings[order] = dates
            furthest = max(furthest, len(dates))
    if not readings:
        raise _unreadable(texts[row := days.index(distinct[furthest])], where(row), option)
    # A year of two digits is taken to come last, unless the dates lie closer together with it first.
    if min(readings, key=lambda order: max(readings[order]) - min(readings[order])) != "year-first":
        readings.pop("year-first", None)
    for day, *dates in zip(distinct, *readings.values(), strict=True):
        if len(set(dates)) > 1:
            cause = f"cannot tell the day from the month or year in {quoted(texts[row := days.index(day)])}"
            raise InputError(f"{cause}; give {option} {' or '.join(readings)}", where(row))
    return list(map(dict(zip(distinct, readings.popitem()[1], strict=True)).__getitem__, days))


def _unreadable(text: str, where: str, option: str) -> InputError:
    advice = f"a column has one format, and {option} takes a pattern such as '%d.%m.%Y %H:%M'"
    return InputError(f"cannot read the time {quoted(text)}; {advice}", where)
