"""How long a ticket says that its outage lasted."""

import re
from contextlib import suppress
from functools import cache
from itertools import product

from emulator.errors import InputError, quoted
from emulator.formats.history.outages.columns import HEADINGS, with_duration_unit
from emulator.formats.tables import times
from emulator.formats.tables.columns import Column, find_columns, settled_by
from emulator.formats.tables.records import Records
from emulator.network.units import SECOND, TIME

_BARE = re.compile(r"[\d.,]+")


def read_durations(records: Records, rows: list[int], needs_unit: bool) -> list[int]:
    (_, heading, unit), cells = records.columns["duration"], records.cells["duration"]
    for row in rows if needs_unit and not TIME.has_unit(unit) else ():
        if _BARE.fullmatch(cells[row]):
            advice = f"give one, as with {settled_by(heading, 'duration_min')}"
            raise InputError(f"the duration {quoted(cells[row])} has no unit; {advice}", records.where(row))
    texts = [cells[row] for row in rows]
    times.refuse_unclear_spans(texts, lambda index: records.where(rows[index]), unit)
    spans: list[int] = times.read_spans(texts, lambda index: records.where(rows[index]), unit).tolist()
    return spans


def check_durations(records: Records, lengths: dict[int, int]) -> None:
    """`lengths` are from start to end, by row. A ticket may stay open for longer than its outage lasts."""
    stated = [(records.columns["duration"], records.cells["duration"])] if "duration" in records.cells else []
    for heading, cells in records.others.items():
        if column := find_columns([heading], HEADINGS).get("duration"):
            stated.append((column, cells))
    for column, cells in stated:
        readings = cache(_readings)
        column = with_duration_unit(column)
        for row, length in lengths.items():
            found = readings(cells[row], column)
            if found and not any(abs(span - length) <= slack for span, slack in found):
                end = records.columns["end"].heading
                raise InputError(
                    f"{quoted(column.heading)} says {quoted(cells[row])}, but {quoted(end)} is "
                    f"{length / SECOND / 60:,.6g} min after the start; pass over one of them, with "
                    f"{settled_by(end, 'ignore')} or {settled_by(column.heading, 'ignore')}",
                    records.where(row),
                )


def _readings(text: str, column: Column) -> list[tuple[int, int]]:
    """Each length that the cell could mean, and how far rounding could have moved it."""
    if not (last := re.search(r"(\d+([.,]\d+)?)(\D*)$", text[:50])):
        return []
    # One in its last digit, as `0.1 h` is for `2.5 h`.
    step = ("0." + "1".zfill(len(last[2]) - 1) if last[2] else "1") + last[3]
    units = [column.unit]
    if ":" in text:
        pairs = [[text, "0 s"], *[[f"0:{text:0>5}", "0 s"]] * (text.count(":") == 1)]
    else:
        pairs, units = [[text, step]], units if TIME.has_unit(column.unit) else ["ms", "s", "min", "h", "d"]
    found = []
    for texts, unit in product(pairs, units):
        with suppress(InputError):
            span, rounding = times.read_spans(texts, str, unit).tolist()
            # With no unit, any small number would be some length rounded to days.
            is_rounded = len(units) == 1 or last[2] or last[3]
            found.append((span, 60 * SECOND + (rounding if span and is_rounded else 0)))
    return found
