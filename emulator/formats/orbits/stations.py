"""A table of ground stations, with a header or as Hypatia publishes them."""

import csv
import math
import re
from functools import partial

from emulator.errors import Caveat, InputError, listed, quoted
from emulator.formats.orbits.station_columns import NEEDED, PARTS, ROLES, RULES, SIDES, recognise
from emulator.formats.tables.angles import HEMISPHERES, axes_in, degrees_of, first_axis, pair_in
from emulator.formats.tables.columns import Column, find_columns, settled_by, stated_meaning, words_of
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.records import Records, read_records, records_of
from emulator.formats.tables.table import Row, Table
from emulator.formats.tables.unknown_columns import has_word
from emulator.formats.text import TextSource, read_lines
from emulator.network.limits import MAX_ENDPOINTS, MAX_TABLE_BYTES
from emulator.network.names import UniqueNames, clean_name

_PLAIN = re.compile(r"(?i)[nsew]? ?[-+\u2212]?[\d.,]+ ?[nsew]?")
# Hypatia's basic table. Its extended one goes on with the same place in Cartesian metres.
_HYPATIA = ["id", "name", "latitude", "longitude", "elevation"]
_HYPATIA_WIDTHS = (5, 8)


def read_stations(source: TextSource) -> tuple[list[dict[str, object]], list[str]]:
    """Each one's name, latitude and longitude; and notes."""
    try:
        records = read_records(source, RULES, [NEEDED], ",".join(NEEDED), "stations", recognise)
    except InputError:
        if not (headless := _as_hypatia_has_them(source)):
            raise
        records = headless
    records.keep_in_service("stations")
    records.split_column(SIDES, partial(_pairs_of_angles, records))
    style = records.style(*SIDES)
    records.cells["name"] = records.names("name")
    names = records.converted(clean_name, "name")
    rows = list(zip(names, *(_degrees(records, axis, style) for axis in SIDES), strict=True))
    return [dict(zip(NEEDED, one, strict=True)) for one in _distinct(rows, records)], records.notes


def _as_hypatia_has_them(source: TextSource) -> Records | None:
    """Its names may hold semicolons, so the separator is the first that gives Hypatia's columns."""
    for separator in ",\t;":
        if (rows := _rows(source, separator)) and _is_hypatias(rows[0]):
            break
    else:
        return None
    for row in rows:
        if not _is_hypatias(row):
            cause = f"a table with no header has Hypatia's columns in each row: {', '.join(_HYPATIA)}"
            raise InputError(cause, f"{source}:{row.line}")
    body = (Row(line, cells[: len(_HYPATIA)]) for line, cells in rows)
    table = Table(separator, Row(rows[0].line, _HYPATIA), body)
    records = records_of(source, table, find_columns(_HYPATIA, ROLES), MAX_ENDPOINTS, "stations", RULES)
    records.judge_columns(RULES)
    return records


def _rows(source: TextSource, separator: str) -> list[Row]:
    rows = []
    try:
        for at, line in enumerate(read_lines(source, MAX_TABLE_BYTES), start=1):
            if not line.startswith(("#", "sep=")) and (text := line.rstrip(f"{separator} \n")):
                rows.append(Row(at, [cell.strip() for cell in next(csv.reader([text], delimiter=separator))]))
    except csv.Error:
        return []
    return rows


def _is_hypatias(row: Row) -> bool:
    return len(row.cells) in _HYPATIA_WIDTHS and row.cells[0].isdecimal()


def _pairs_of_angles(records: Records, cells: list[str]) -> list[tuple[str, str]]:
    heading = records.columns["latitude"].heading
    first = next(iter(axes_in(stated_meaning(heading) or heading)), "") or first_axis(cells)

    def angles(cell: str) -> tuple[str, str]:
        if not (pair := pair_in(cell, first)):
            advice = f"say {settled_by(heading, 'lat_lon')} or {settled_by(heading, 'lon_lat')}"
            raise InputError(f"cannot tell which of {quoted(cell)} is the latitude; {advice}")
        return pair

    return records.converted(angles, "latitude")


def _degrees(records: Records, axis: str, style: NumberStyle) -> list[float]:
    column, header = records.columns[axis], records.header
    words, cells = words_of(column.unit or column.heading), records.cells[axis]
    parts = [role for part in PARTS if (role := f"{axis} {part}") in records.columns]
    # Under `DD.MM`, 40.30 is 40° 30'.
    has_parts = has_word(column.heading, "mm mmss mmm dm dms ddm min minute")
    is_packed = has_parts and any(map(_PLAIN.fullmatch, cells))
    if is_packed or any(word.startswith(("ddmm", "dddmm")) for word in words):
        cause = f"a {axis} is in degrees, but its column is {quoted(column.heading)}"
        raise InputError(f"{cause}; write it as in 40.5 or 40°30'", header)
    if parts == [f"{axis} seconds"]:
        raise InputError(f"the {axis} has a column of seconds, but none of minutes", header)
    angles = [axis, *parts]

    def degrees(side: str, *angle: str, scale: float = 1) -> float:
        return degrees_of(axis, " ".join(angle).strip(), style, side.upper(), scale)

    if sides := records.columns.get(SIDES[axis]):
        is_apart = all(abs(sides.position - records.columns[one].position) > 1 for one in angles)
        if is_apart and not has_word(sides.heading, f"{axis} {axis[:3]}"):
            advice = f"move it next to that, or pass over it with {settled_by(sides.heading, 'ignore')}"
            raise InputError(
                f"the column {quoted(sides.heading)} could be the {axis}'s side; {advice}", header
            )
        return records.converted(degrees, SIDES[axis], *angles)
    side, scale = _side_in(column), math.degrees(1) if {"rad", "radian", "radians"} & {*words} else 1
    forward, backward = HEMISPHERES[axis]
    # Beside positive angles, a negative one is on the other side. With none, its sign may repeat the heading.
    if side == forward or (side == backward and any(one[:1].isdigit() for one in cells)):
        side, scale = "", scale if side == forward else -scale
    return records.converted(partial(degrees, side, scale=scale), *angles)


def _side_in(column: Column) -> str:
    """As in `West Longitude` or `Longitude (°W)`. `Longitude (E/W)` says nothing."""
    words = [*words_of(column.unit), *words_of(column.heading)]
    stated = {word[0].upper() for word in words if re.fullmatch("[nsew]|north|south|east|west", word)}
    side = stated.pop() if len(stated) == 1 else ""
    return side.translate(str.maketrans("NSEW", "SNWE")) if has_word(column.heading, "negative neg") else side


def _distinct(rows: list[tuple[str, float, float]], records: Records) -> list[tuple[str, float, float]]:
    """Rows of one name are one station if they are at one place, and otherwise are numbered."""
    once = list(dict.fromkeys(rows))
    if repeats := len(rows) - len(once):
        records.note(f"rows that repeat another's name and place are one station: {repeats:,}", Caveat)
    unique, seen = UniqueNames({name for name, _, _ in once}), set()
    stations, renamed = [], []
    for name, latitude, longitude in once:
        if name in seen:
            renamed.append(unique.claim(name))
        stations.append((renamed[-1] if name in seen else name, latitude, longitude))
        seen.add(name)
    if renamed:
        names = listed(list(map(quoted, renamed)), 5)
        records.note(
            f"stations at different places share a name, so the later ones are named {names}", Caveat
        )
    return stations
