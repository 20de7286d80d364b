"""A column of times: counted from the start of the run, or dated."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError, quoted
from emulator.formats.numbers import NumberStyle
from emulator.formats.timestamps import COMPACT_DATE, OptionNames, read_times
from emulator.network import units
from emulator.network.units import SECOND, US

HEADINGS = "time,timestamp,time stamp,date time,event time,frame.time,at,when,t,ts,epoch,elapsed,seconds"
# A count of seconds this large is a date since 1970, and no run is that long.
_EARLIEST_EPOCH = 3e8 * SECOND
_SPAN = replace(units.TIME, most="1e12 s")
_RELATIVE = re.compile(r"[-+]?[\d.,' ]+([eE][-+]?\d+)?[ a-zµ]*")
_NUMBER = re.compile(r"[\d.,]+")
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_OPTIONS = OptionNames("`history.time_format`", "`history.timezone`")
_HOUR = 3_600 * SECOND
_EXCEL_1970 = 25_569 * 86_400 * SECOND

Where = Callable[[int], str]


@dataclass(frozen=True)
class TimeReading:
    """`form` is a unit, day-first, month-first, excel or a strptime pattern."""

    form: str | None = None
    zone: tzinfo | None = None


class Times(NamedTuple):
    """In ns: since 1970 in UTC if `dated`, else since the start."""

    values: NDArray[np.int64]
    dated: bool


def read_time_column(texts: list[str], where: Where, unit: str, reading: TimeReading) -> Times:
    """`unit` is what follows the column's name, which may be no unit at all."""
    if "" in texts:
        raise InputError("the row has no time", where(texts.index("")))
    if _CLOCK.fullmatch(texts[0]):
        values = read_spans(texts, where, "")
        # 00:00:05 is five seconds in, but 14:30 is a time of day.
        return Times(values, dated=bool(values.min() >= _HOUR))
    form = reading.form or ""
    unit = form if _is_unit(form) else unit if _is_unit(unit) else ""
    if (
        _RELATIVE.fullmatch(texts[0])
        and form != "excel"
        and "%" not in form
        and (unit or not _is_date(texts[0]))
    ):
        amounts = _amounts(texts, where, unit)
        if (
            not unit
            and 25_569 * SECOND < amounts.min() <= amounts.max() < 80_000 * SECOND
            and _NUMBER.fullmatch(texts[0])
        ):
            cause = f"{quoted(texts[0])} could be seconds or a spreadsheet's date"
            raise InputError(f"{cause}; set `history.time_format` to s or excel", where(0))
        if amounts.min() < _EARLIEST_EPOCH:
            return Times(_whole(amounts, texts, where), dated=False)
        if unit:
            return Times(_whole(amounts, texts, where), dated=True)
        form = ""
    elif _is_unit(form):
        form = ""
    microseconds = read_times(texts, where, form or None, reading.zone, _OPTIONS)
    _whole(microseconds.astype(np.float64) * US, texts, where)
    return Times(microseconds * US - (_EXCEL_1970 if form == "excel" else 0), dated=True)


def read_spans(texts: list[str], where: Where, unit: str) -> NDArray[np.int64]:
    """Lengths of time, as in 90, 1.5 min or 0:01:30."""
    return _whole(_amounts(texts, where, unit if _is_unit(unit) else ""), texts, where)


def _is_unit(text: str) -> bool:
    with suppress(InputError):
        return bool(_SPAN.scale(text))
    return False


def _is_date(text: str) -> bool:
    return bool(COMPACT_DATE.fullmatch(text) or re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{2}(\d\d)?", text))


def _amounts(texts: list[str], where: Where, unit: str) -> NDArray[np.float64]:
    with suppress(ValueError):
        # Nearly every long column is plain numbers.
        if np.isfinite(numbers := np.array(texts, np.float64)).all() and np.abs(numbers).max() < 1e20:
            return numbers * _SPAN.scale(unit or "s")
    style, amounts = NumberStyle(texts), np.empty(len(texts))
    for row, text in enumerate(texts):
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
            amounts[row] = (hours * 3_600 + minutes * 60 + seconds) * SECOND
            continue
        try:
            amounts[row] = _SPAN.parse(style.plain(text), unit)
        except InputError as error:
            raise InputError(error.cause, where(row)) from None
    return amounts


def _whole(amounts: NDArray[np.float64], texts: list[str], where: Where) -> NDArray[np.int64]:
    if abs(amounts[row := int(np.abs(amounts).argmax())]) > 4.5e18:
        raise InputError(f"the time {quoted(texts[row])} is out of range", where(row))
    return np.rint(amounts).astype(np.int64)
