"""A table of records, as one list of cells for each role."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, islice, repeat
from sys import intern
from typing import TypeVar

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.tables import states
from emulator.formats.tables.columns import (
    Column,
    find_columns,
    lacking,
    missing_roles,
    named,
    refuse_slips,
    unit_in_heading,
    with_unit,
    words_of,
)
from emulator.formats.tables.contents import Contents, read_any_headings
from emulator.formats.tables.dates import Where
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.sections import Sections
from emulator.formats.tables.sheets import with_sheet
from emulator.formats.tables.table import Table, no_column, read_table
from emulator.formats.tables.times import TimeReading, Times, read_time_column
from emulator.formats.tables.unknown_columns import Cells, Rules, judge_others
from emulator.formats.text import TextSource, name_of
from emulator.formats.writing import from_spreadsheet_text
from emulator.network.limits import MAX_HISTORY_BYTES, MAX_RECORDS, check_count
from emulator.network.units import TIME, Quantity

T = TypeVar("T")
# Gives columns the roles that they are seen to hold.
Recognise = Callable[[Contents], None]

# The columns that complete a time.
TIME_PARTS = {"day": "date$,day$", "zone": "time zone$,tz$,utc offset$"}
_OFTEN_MISSPELT = {"time", "size", "demand", "duration"}
_ROWS_AT_ONCE = 2_000
_ENOUGH_TO_JUDGE = 1_000
_SMALL_NUMBER = re.compile(r"\d{1,8}([.,]\d*)?")
_TIME_OF_DAY = re.compile(r"(?i)\d\d?:[\d:.,]+ ?([AP]M)? ?(Z|UTC|GMT|[-+][\d:]+)?$")
_PACKED_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d){2}")
_LOCAL_TIME = re.compile(r".*\d:\d\d(?<![-+]\d\d:\d\d)([.,]\d+)?( ?[AP]M)?", re.I)


@dataclass
class Records:
    source: TextSource
    separator: str
    header_line: int
    columns: dict[str, Column]
    lines: Sequence[int]
    cells: dict[str, list[str]]
    notes: list[str] = field(default_factory=list)
    # By heading, the cells of the columns that no role takes, or enough of them to judge by.
    others: dict[str, list[str]] = field(default_factory=dict)
    # Those of the rows under a heading such as `Planned`.
    idle_lines: set[int] = field(default_factory=set)

    @property
    def header(self) -> str:
        return f"{self.source}:{self.header_line}"

    def where(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"

    def note(self, text: str, kind: type[str] = str) -> None:
        self.notes.append(kind(f"{name_of(self.source)}: {text}"))

    def headings(self, *roles: str) -> list[str]:
        """Of those that the table has."""
        return [self.columns[role].heading for role in roles if role in self.columns]

    def style(self, *roles: str) -> NumberStyle:
        return NumberStyle({cell for role in roles for cell in self.cells[role]}, self.separator)

    def names(self, role: str) -> list[str]:
        return self.converted(from_spreadsheet_text, role)

    def times(self, role: str, reading: TimeReading) -> Times:
        _, heading, unit = self.columns[role]
        return read_time_column(self.cells[role], self.where, unit, reading, [heading])

    def amounts(self, role: str, quantity: Quantity, unit: str = "") -> list[float]:
        if "" in (cells := self.cells[role]):
            raise InputError(f"the row has no {role}", self.where(cells.index("")))
        style = NumberStyle(set(cells), self.separator, whole=quantity.whole and not unit)
        style.learn_from_rates(cells, unit)
        return self.converted(lambda cell: quantity.parse(style.plain(cell), unit), role)

    def converted(self, convert: Callable[..., T], *roles: str) -> list[T]:
        """`convert` takes a row's cells of these roles."""
        return converted(convert, self.where, *(self.cells[role] for role in roles))

    def split_column(self, roles: Iterable[str], pairs_in: Callable[[list[str]], Iterable[Cells]]) -> None:
        """If these two roles have one column, each gets its part of every cell."""
        first, second = roles
        if self.columns[first].position == self.columns[second].position:
            self.cells[first], self.cells[second] = map(list, zip(*pairs_in(self.cells[first]), strict=True))

    def give_own_dates(self, role: str, day: str) -> None:
        """Where the column of that `day` has one, it takes the place of the date that the row gave."""
        rows = zip(self.cells[role], self.cells[day], self.cells.get("day", repeat("")), strict=False)
        self.cells[role] = [
            f"{own} {time.removeprefix(rows_date).strip()}" if time and re.search(r"\d", own) else time
            for time, own, rows_date in rows
        ]

    def doubts(self, rules: Rules) -> list[str]:
        """Of the columns that no role takes. One that could change the answer is refused."""
        with located(self.header):
            # Without a key, only some of the other columns' cells are kept.
            return judge_others(
                self.others, self.cells, rules, self.where if rules.key else None, self.columns
            )

    def judge_columns(self, rules: Rules) -> None:
        for doubt in self.doubts(rules):
            self.note(doubt, Caveat)

    def keep(self, are_kept: list[bool]) -> None:
        self.lines = list(compress(self.lines, are_kept))
        for columns in (self.cells, self.others):
            columns.update({name: list(compress(cells, are_kept)) for name, cells in columns.items()})

    def keep_in_service(self, what: str) -> None:
        """By each row's status, and by its section."""
        verdicts = [
            states.in_service(role, self.columns[role].heading, self.cells[role], self.where)
            for role in states.HEADINGS
            if role in self.columns
        ]
        verdicts.append([line not in self.idle_lines for line in self.lines])
        if not any(are_kept := list(map(all, zip(*verdicts, strict=True)))):
            raise InputError(f"none of the {what} is in service", self.header)
        if not all(are_kept):
            self.note(f"left out the {what} that are not in service: {are_kept.count(False):,}")
            self.keep(are_kept)


def converted(convert: Callable[..., T], where: Where, *columns: Iterable[str]) -> list[T]:
    """Row by row. Cells repeat, so `convert` is called once for each."""
    values: list[T] = []
    try:
        values.extend(map(cache(convert), *columns))
    except InputError as error:
        raise InputError(error.cause, where(len(values))) from None
    return values


def read_records(
    source: TextSource,
    rules: Rules,
    any_of: list[list[str]],
    example: str,
    what: str,
    recognise: Recognise | None = None,
) -> Records:
    """The table must have all the roles of one of the lists in `any_of`."""

    def advice(meanings: str) -> str:
        return f"the header should be like {example}, or write `columns: {{{meanings}}}`"

    def lacks(cells: list[str]) -> list[str]:
        return lacking(cells, rules.roles, *any_of)

    read = read_any_headings if recognise else read_table
    table = read(
        source := with_sheet(source, what, lacks), lacks, advice("HEADING: MEANING"), MAX_HISTORY_BYTES
    )
    with located(header := f"{source}:{table.header.line}"):
        columns = find_columns(headings := named(table.header.cells), rules.roles)
        refuse_slips(headings, columns, _OFTEN_MISSPELT & rules.roles.keys())
    sections = Sections(source, table.comments)
    if rules.has_sections:
        table = table._replace(rows=sections.rows(table.rows))
    records = records_of(source, table, columns, MAX_RECORDS, what, rules, recognise)
    records.idle_lines = sections.idle_lines
    if missing := missing_roles(columns, any_of):
        raise no_column(missing, headings, advice(", ".join(f"HEADING: {one}" for one in missing)), header)
    records.judge_columns(rules)
    return records


def records_of(
    source: TextSource,
    table: Table,
    columns: dict[str, Column],
    most: int,
    what: str,
    rules: Rules,
    recognise: Recognise | None = None,
) -> Records:
    """`columns` have their roles by their headings. The others may get one by what they hold."""
    headings = named(table.header.cells)
    lines, by_position = array("q"), [list[str]() for _ in headings]
    spare = sorted(set(range(len(headings))) - {column.position for column in columns.values()})
    sampled = set() if rules.key or rules.holds else set(spare)
    rows = islice(table.rows, most + 1)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        lines.extend(row.line for row in batch)
        for position, column in enumerate(zip(*(row.cells for row in batch), strict=True)):
            if position not in sampled:
                # Names and sizes repeat, so each is kept once.
                by_position[position] += map(intern, column)
            elif len(kept := by_position[position]) < _ENOUGH_TO_JUDGE:
                kept[:] = dict.fromkeys([*kept, *column])
    cells = {role: by_position[column.position] for role, column in columns.items()}
    others = {headings[at]: by_position[at] for at in spare}
    records = Records(source, table.separator, table.header.line, columns, lines, cells, others=others)
    with located(records.header):
        if not lines:
            raise InputError(f"the table lists no {what}")
        _give_roles(records, headings, rules, recognise)
    with located(records.where(-1)):
        check_count(len(lines), most, what)
    for role in [role for role in columns if f"{role} unit" in columns]:
        cells[role] = records.converted(with_unit, role, f"{role} unit")
    _complete_times(records)
    return records


def _give_roles(records: Records, headings: Sequence[str], rules: Rules, recognise: Recognise | None) -> None:
    taken = {role: column.heading for role, column in records.columns.items()}
    cells = {heading: records.cells[role] for role, heading in taken.items()} | records.others
    table = Contents(cells, dict(taken))
    held = table.take_held(rules)
    if recognise:
        recognise(table)
    found = {role: heading for role, heading in table.taken.items() if heading != taken.get(role)}
    guessed = {role: one for role, one in found.items() if one != held.get(role) or role in rules.telltales}
    # A column that gives up its role keeps its unit. Any other's may be the last word, as in `meanRangeKm`.
    units = {
        one: unit_in_heading(one) or unit_in_heading(" ".join(words_of(one))) for one in guessed.values()
    }
    units |= {column.heading: column.unit for column in records.columns.values()}
    for role in taken.keys() - table.taken.keys():
        del records.cells[role], records.columns[role]
    for role, heading in found.items():
        records.cells[role] = cells[heading]
        records.columns[role] = Column(headings.index(heading), heading, units.get(heading, ""))
        records.others.pop(heading, None)
    if guessed:
        records.note(
            "took " + ", ".join(f"{quoted(heading)} as the {role}" for role, heading in guessed.items())
        )


def are_packed_clocks(cells: Sequence[str]) -> bool:
    """As SAP writes 20:05:00, which is 200500. One of them must show that they do not count seconds."""
    return all(_PACKED_CLOCK.fullmatch(cell and cell.zfill(6)) for cell in cells) and any(
        len(cell) == 6 for cell in cells
    )


def _complete_times(records: Records) -> None:
    cells, columns = records.cells, records.columns
    # A column of dates that holds whole times is better than one of times of day.
    is_whole = "day" in cells and ":" in cells["day"][0]
    if "day" in cells and ("time" not in cells or (is_whole and _TIME_OF_DAY.match(cells["time"][0]))):
        cells["time"], columns["time"] = cells.pop("day"), columns.pop("day")
    if "day" in cells and "time" in cells and not columns["time"].unit and are_packed_clocks(cells["time"]):
        cells["time"] = [":".join(re.findall("..", cell.zfill(6))) for cell in cells["time"]]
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
