"""When each row of a timetable starts and ends."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.tables.columns import settled_by
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records
from emulator.formats.tables.times import (
    Ends,
    TimeReading,
    clock_form,
    in_one_unit,
    read_spans,
    read_time_column,
    refuse_unclear_spans,
)
from emulator.network.units import SECOND, TIME, unit_in

_NO_END = {*BLANKS, "inf", "never", "down", "off"}
# A time of day, a date, or a count of seconds since 1970.
_BY_THE_CLOCK = re.compile(r".*:.*|\d+[-/]\w+[-/]\d+|\d{10,}([.,]\d*)?")


class ContactTimes(NamedTuple):
    """In ns. Dates count from the first of them, `origin`, which is since 1970."""

    starts: list[int]
    ends: list[int | None]
    origin: int | None


def read_contact_times(records: Records) -> ContactTimes:
    first, unit = records.cells["time"][0], records.columns["time"].unit_of(TIME)
    if _BY_THE_CLOCK.fullmatch(first) and (":" in first or not TIME.has_unit(unit)):
        starts, ends, origin = _by_the_clock(records)
    else:
        starts, origin = [round(start) for start in records.amounts("time", TIME, unit)], None
        ends = _amounts(records, "end", is_in_seconds=TIME.scale(unit or "s") == SECOND)
    is_in_seconds = origin is None and (not TIME.has_unit(unit) or TIME.scale(unit) == SECOND)
    if "duration" in records.columns:
        pairs = zip(records.cells["duration"], ends, strict=True)
        needed = [cell if end is None else "" for cell, end in pairs]
        refuse_unclear_spans(needed, records.where, records.columns["duration"].unit)
    lengths = _amounts(records, "duration", is_in_seconds) if None in ends else ends
    for row, length in enumerate(lengths):
        if ends[row] is None and length is not None:
            ends[row] = starts[row] + length
    return ContactTimes(starts, ends, origin)


def origin_text(origin: int) -> str:
    moment = datetime.fromtimestamp(origin / SECOND, UTC)
    return f"{moment:%H:%M:%S}" if moment.year == 1970 else f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _amounts(records: Records, role: str, is_in_seconds: bool) -> list[int | None]:
    """A plain number is seconds only beside starts that are."""
    if role not in records.columns:
        return [None] * len(records.lines)
    column, style = records.columns[role], records.style(role)
    unit = column.unit_of(TIME)

    def amount(cell: str) -> int | None:
        if cell.casefold() in _NO_END:
            return None
        if ":" in cell or in_one_unit(cell) != cell:
            return int(read_spans([cell], lambda row: "", unit)[0])
        if not (is_in_seconds or unit or unit_in(style.plain(cell))):
            cause = f"{quoted(column.heading)} has no unit, and the starts are not seconds"
            raise InputError(f"{cause}; say it, as in {settled_by(column.heading, f'{role}_s')}")
        return round(TIME.parse(style.plain(cell), unit))

    return records.converted(amount, role)


def _by_the_clock(records: Records) -> ContactTimes:
    count, stated = len(records.lines), records.cells.get("end", [])
    ended = [row for row, cell in enumerate(stated) if cell.casefold() not in _NO_END]
    rows = [*range(count), *ended]
    # Read as one column, so that either can settle the order of day and month for both.
    texts = records.cells["time"] + [stated[row] for row in ended]
    # Times of day count from the first, whatever their zone.
    has_dates = re.search(r"\d{4}|[-/]", texts[0])

    def headings(*roles: str) -> list[str]:
        columns = [records.columns[role] for role in roles if role in records.columns]
        return [text for one in columns for text in (one.heading, one.unit) if has_dates or clock_form(text)]

    opening, closing = headings("time", "day"), Ends(ended, headings("end"), "day" in records.columns)
    try:
        times = read_time_column(
            texts, lambda at: records.where(rows[at]), "", TimeReading(), opening, closing
        )
    except InputError as error:
        # Its advice is of `history`, which a timetable does not follow.
        cause = error.cause.partition("; ")[0]
        raise InputError(f"{cause}; write dates as in 2025-03-14 09:30:00Z", error.where) from None
    origin = int(times.values.min()) if times.dated else None
    if origin is not None:
        records.note(f"{origin_text(origin)} is the start of the run")
    values = (times.values - (origin or 0)).tolist()
    ends = dict(zip(ended, values[count:], strict=True))
    return ContactTimes(values[:count], [ends.get(row) for row in range(count)], origin)
