"""A table of records, as one list of cells for each role."""

from dataclasses import dataclass
from itertools import islice

from emulator.errors import InputError, located
from emulator.formats.columns import Column, Headings, find_columns, ignored_note, roles_in, unused_headings
from emulator.formats.history.times import TimeReading, Times, read_time_column
from emulator.formats.numbers import NumberStyle, separator_of
from emulator.formats.table import read_table
from emulator.formats.text import TextSource
from emulator.formats.writing import from_spreadsheet_text
from emulator.network.limits import MAX_HISTORY_BYTES, MAX_RECORDS, check_count
from emulator.network.units import Quantity


@dataclass
class Records:
    source: TextSource
    header_line: int
    columns: dict[str, Column]
    lines: list[int]
    cells: dict[str, list[str]]
    notes: list[str]

    def where(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"

    def require(self, role: str, example: str) -> None:
        if role not in self.cells:
            cause = f"no column gives the {role}; the header should be like {example}"
            raise InputError(cause, f"{self.source}:{self.header_line}")

    def names(self, role: str) -> list[str]:
        names = {cell: from_spreadsheet_text(cell) for cell in set(self.cells[role])}
        return [names[cell] for cell in self.cells[role]]

    def times(self, role: str, reading: TimeReading) -> Times:
        return read_time_column(self.cells[role], self.where, self.columns[role].unit, reading)

    def amounts(self, role: str, quantity: Quantity, unit: str = "") -> list[float]:
        cells = self.cells[role]
        style, amounts = (
            NumberStyle(set(cells), separator_of(self.source), whole=quantity.whole and not unit),
            dict[str, float](),
        )
        for row, cell in enumerate(cells):
            if cell not in amounts:
                try:
                    amounts[cell] = quantity.parse(style.plain(cell), unit)
                except InputError as error:
                    raise InputError(
                        error.cause if cell else f"the row has no {role}", self.where(row)
                    ) from None
        return [amounts[cell] for cell in cells]


def read_records(
    source: TextSource, roles: Headings, any_of: list[set[str]], example: str, what: str
) -> Records:
    """The header is the row that names all the roles of one of the sets in `any_of`."""

    def is_header(cells: list[str]) -> bool:
        found = roles_in(cells, roles)
        return any(needed <= found for needed in any_of)

    table = read_table(source, is_header, example, MAX_HISTORY_BYTES)
    header_line, headings = next(table)
    with located(f"{source}:{header_line}"):
        columns = find_columns(headings, roles)
        notes = ignored_note(
            "column",
            unused_headings(headings, columns, {"time", "size", "demand", "duration"} & roles.keys()),
        )
    records = Records(
        source,
        header_line,
        columns,
        [],
        {role: [] for role in columns},
        [f"{source}: {note}" for note in notes],
    )
    targets = [(records.cells[role].append, column.position) for role, column in columns.items()]
    # Names and sizes repeat, so each is kept once.
    kept: dict[str, str] = {}
    for line, cells in islice(table, MAX_RECORDS + 1):
        records.lines.append(line)
        for append, position in targets:
            append(kept.setdefault(cell := cells[position], cell))
    if not records.lines:
        raise InputError(f"the table lists no {what}", f"{source}:{header_line}")
    with located(records.where(-1)):
        check_count(len(records.lines), MAX_RECORDS, what)
    if "day" in columns and "time" in columns and ":" not in records.cells["day"][0]:
        records.cells["time"] = [
            f"{day} {time}".strip()
            for day, time in zip(records.cells["day"], records.cells["time"], strict=True)
        ]
    elif "day" in columns:
        records.cells["time"], columns["time"] = records.cells["day"], columns["day"]
    return records
