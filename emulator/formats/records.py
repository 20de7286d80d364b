"""A table of records, as one list of cells for each role."""

import re
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from sys import intern
from typing import TypeVar

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.columns import Column, Headings, find_columns, ignored_note, lacking, with_unit
from emulator.formats.numbers import NumberStyle
from emulator.formats.table import Table, read_table
from emulator.formats.text import TextSource, name_of
from emulator.formats.times import TimeReading, Times, read_time_column
from emulator.formats.writing import from_spreadsheet_text
from emulator.network.limits import MAX_HISTORY_BYTES, MAX_RECORDS, check_count
from emulator.network.units import TIME, Quantity

T = TypeVar("T")

# The columns that complete a time.
TIME_PARTS = {"day": "date$,day$", "zone": "time zone$,tz$,utc offset$"}
_OFTEN_MISSPELT = {"time", "size", "demand", "duration"}
_SMALL_NUMBER = re.compile(r"\d{1,8}([.,]\d*)?")
_TIME_OF_DAY = re.compile(r"(?i)\d\d?:[\d:.,]+ ?([AP]M)? ?(Z|UTC|GMT|[-+][\d:]+)?$")
_LOCAL_TIME = re.compile(r".*\d:\d\d(?<![-+]\d\d:\d\d)([.,]\d+)?( ?[AP]M)?", re.I)


@dataclass
class Records:
    source: TextSource
    separator: str
    header_line: int
    columns: dict[str, Column]
    lines: Sequence[int]
    cells: dict[str, list[str]]
    notes: list[str]

    def where(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"

    def names(self, role: str) -> list[str]:
        return self.converted(from_spreadsheet_text, role)

    def times(self, role: str, reading: TimeReading) -> Times:
        return read_time_column(self.cells[role], self.where, self.columns[role].unit, reading)

    def amounts(self, role: str, quantity: Quantity, unit: str = "") -> list[float]:
        if "" in (cells := self.cells[role]):
            raise InputError(f"the row has no {role}", self.where(cells.index("")))
        style = NumberStyle(set(cells), self.separator, whole=quantity.whole and not unit)
        return self.converted(lambda cell: quantity.parse(style.plain(cell), unit), role)

    def converted(self, convert: Callable[..., T], *roles: str) -> list[T]:
        """`convert` takes a row's cells of these roles. Cells repeat, so it is called once for each."""
        values: list[T] = []
        try:
            values.extend(map(cache(convert), *(self.cells[role] for role in roles)))
        except InputError as error:
            raise InputError(error.cause, self.where(len(values))) from None
        return values


def read_records(
    source: TextSource, roles: Headings, any_of: list[list[str]], example: str, what: str
) -> Records:
    """The header is the row that names all the roles of one of the lists in `any_of`."""
    advice = f"the header should be like {example}"
    table = read_table(source, lambda cells: lacking(cells, roles, *any_of), advice, MAX_HISTORY_BYTES)
    with located(f"{source}:{table.header.line}"):
        columns = find_columns(table.header.cells, roles)
        notes = ignored_note("column", table.header.cells, columns, _OFTEN_MISSPELT & roles.keys())
    records = records_of(source, table, columns, MAX_RECORDS, what)
    records.notes += [Caveat(f"{name_of(source)}: {note}") for note in notes]
    return records


def records_of(source: TextSource, table: Table, columns: dict[str, Column], most: int, what: str) -> Records:
    lines, cells = array("q"), {role: list[str]() for role in columns}
    targets = [(cells[role].append, column.position) for role, column in columns.items()]
    for line, row in islice(table.rows, most + 1):
        lines.append(line)
        for append, position in targets:
            # Names and sizes repeat, so each is kept once.
            append(intern(row[position]))
    if not lines:
        raise InputError(f"the table lists no {what}", f"{source}:{table.header.line}")
    records = Records(source, table.separator, table.header.line, columns, lines, cells, [])
    with located(records.where(-1)):
        check_count(len(lines), most, what)
    for role in [role for role in columns if f"{role} unit" in columns]:
        cells[role] = records.converted(with_unit, role, f"{role} unit")
    _complete_times(records)
    return records


def _complete_times(records: Records) -> None:
    cells, columns = records.cells, records.columns
    # A column of dates that holds whole times is better than one of times of day.
    is_whole = "day" in cells and ":" in cells["day"][0]
    if "day" in cells and ("time" not in cells or (is_whole and _TIME_OF_DAY.match(cells["time"][0]))):
        cells["time"], columns["time"] = cells.pop("day"), columns.pop("day")
    for role in cells.keys() & {"time", "start", "end", "duration"}:
        (_, heading, unit), first = columns[role], next(filter(None, cells[role]), "")
        if heading[-1] in ")]" and unit and not TIME.has_unit(unit) and _SMALL_NUMBER.fullmatch(first):
            raise InputError(f"unknown time unit in {quoted(heading)}", records.where(0))
        if "day" in cells and role != "duration":
            pairs = zip(cells["day"], cells[role], strict=True)
            cells[role] = [f"{day} {time}" if _TIME_OF_DAY.match(time) else time for day, time in pairs]
        if "zone" in cells and role != "duration":
            pairs = zip(cells[role], cells["zone"], strict=True)
            cells[role] = [f"{time} {zone}" if _LOCAL_TIME.fullmatch(time) else time for time, zone in pairs]
