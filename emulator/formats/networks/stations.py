"""A table of ground stations, with a header or as Hypatia publishes them."""

import csv
import re
from functools import partial

from emulator.errors import Caveat, InputError, quoted
from emulator.formats import states
from emulator.formats.columns import Column, find_columns, settled_by, words_of
from emulator.formats.networks.angles import HEMISPHERES, degrees_of
from emulator.formats.numbers import NumberStyle
from emulator.formats.records import Records, judge_columns, read_records, records_of
from emulator.formats.rows_in_service import only_in_service
from emulator.formats.table import NoHeaderError, Row, Table
from emulator.formats.text import TextSource, name_of, read_lines
from emulator.formats.unknown_columns import Cells, Rules, has_word
from emulator.network.limits import MAX_ENDPOINTS, MAX_TABLE_BYTES
from emulator.network.names import UniqueNames, clean_name

_SIDES = {"latitude": "north or south", "longitude": "east or west"}
_NEEDED = ["name", "latitude", "longitude"]


def _of_axis(axis: str, parts: str) -> str:
    names = ("latitude", "lat") if axis == "latitude" else ("longitude", "lon", "long", "lng")
    return ",".join(f"{name} {part}$" for name in names for part in parts.split())


_PARTS = {"minutes": "minutes minute mins min", "seconds": "seconds second secs sec"}
_SIDE_WORDS = "direction dir hemisphere hem ref"
_ROLES = {
    "name": "name,station name,station,city,site name,site,node,place,id,"
    "ground station,earth station,gateway,teleport,location,town,label,code,gs name",
    "latitude": "latitude,lat,north latitude,"
    "station lat,site lat,gs lat,south latitude,geodetic latitude,geodetic lat",
    "longitude": "longitude,lon,long,lng,east longitude,"
    "station lon,site lon,gs lon,west longitude,geodetic longitude,geodetic lon",
    "north or south": "n s$," + _of_axis("latitude", f"{_SIDE_WORDS} ns"),
    "east or west": "e w$," + _of_axis("longitude", f"{_SIDE_WORDS} ew"),
    **{f"{axis} {part}": _of_axis(axis, words) for axis in _SIDES for part, words in _PARTS.items()},
    **states.HEADINGS,
    # Beside a city, a state is a part of a country.
    "status": states.HEADINGS["status"].replace(",state$,", ","),
}


def _are_sides(axis: str, cells: Cells) -> bool:
    forward, backward = HEMISPHERES[axis]
    return {cell.upper() for cell in cells} - {forward} == {backward}


def _settled_by(heading: str, meaning: str) -> str:
    line = settled_by(heading, meaning)
    if has_word(heading, " ".join([*_PARTS.values(), _SIDE_WORDS])):
        return f"{line} only if it is no part of an angle. Head such parts `Lat Min`, `Lat Sec` and `Lat Dir`"
    return line


_RULES = Rules(
    harmless="id gid name code state province county continent population iata iso callsign licence license",
    suspect={
        "minutes or seconds of an angle, or a limit on what a station sees": "min minute sec second "
        "minimum mask horizon angle reach range",
        "hemisphere": "hemisphere",
    },
    holds={side: partial(_are_sides, axis) for axis, side in _SIDES.items()},
    settled_by=_settled_by,
)
_PLAIN = re.compile(r"(?i)[nsew]? ?[-+\u2212]?[\d.,]+ ?[nsew]?")
# Hypatia's basic table. Its extended one goes on with the same place in Cartesian metres.
_HYPATIA = ["id", "name", "latitude", "longitude", "elevation"]
_HYPATIA_WIDTHS = (5, 8)


def read_stations(source: TextSource) -> tuple[list[dict[str, object]], list[str]]:
    """Each one's name, latitude and longitude; and notes."""
    try:
        records = read_records(source, _ROLES, [_NEEDED], ",".join(_NEEDED), "stations", _RULES)
    except NoHeaderError:
        if not (headless := _as_hypatia_has_them(source)):
            raise
        records = headless
    records = only_in_service(records, "stations")
    style = NumberStyle({*records.cells["latitude"], *records.cells["longitude"]}, records.separator)
    records.cells["name"] = records.names("name")
    names = records.converted(clean_name, "name")
    rows = list(zip(names, *(_degrees(records, axis, style) for axis in _SIDES), strict=True))
    stations, notes = _distinct(rows)
    return [dict(zip(_NEEDED, one, strict=True)) for one in stations], records.notes + [
        Caveat(f"{name_of(source)}: {note}") for note in notes
    ]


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
    records = records_of(source, table, find_columns(_HYPATIA, _ROLES), MAX_ENDPOINTS, "stations", _RULES)
    judge_columns(records, _ROLES, _RULES)
    return records


def _rows(source: TextSource, separator: str) -> list[Row]:
    lines = enumerate(read_lines(source, MAX_TABLE_BYTES), start=1)
    filled = [
        (at, line.rstrip(f"{separator} \n")) for at, line in lines if not line.startswith(("#", "sep="))
    ]
    try:
        return [
            Row(at, [cell.strip() for cell in next(csv.reader([line], delimiter=separator))])
            for at, line in filled
            if line
        ]
    except csv.Error:
        return []


def _is_hypatias(row: Row) -> bool:
    return len(row.cells) in _HYPATIA_WIDTHS and row.cells[0].isdecimal()


def _degrees(records: Records, axis: str, style: NumberStyle) -> list[float]:
    column, header = records.columns[axis], f"{records.source}:{records.header_line}"
    words, cells = words_of(column.unit), records.cells[axis]
    parts = [role for part in _PARTS if (role := f"{axis} {part}") in records.columns]
    # Under `DD.MM`, 40.30 is 40° 30'.
    is_packed = has_word(column.heading, "mm mmss mmm dm dms ddm min minute") and any(
        map(_PLAIN.fullmatch, cells)
    )
    if is_packed or any(word.startswith(("rad", "ddmm", "dddmm")) for word in words):
        cause = f"a {axis} is in degrees, but its column is {quoted(column.heading)}"
        raise InputError(f"{cause}; write it as in 40.5 or 40°30'", header)
    if parts == [f"{axis} seconds"]:
        raise InputError(f"the {axis} has a column of seconds, but none of minutes", header)
    sides = records.columns.get(_SIDES[axis])
    is_apart = sides and all(
        abs(sides.position - records.columns[one].position) > 1 for one in [axis, *parts]
    )
    if sides and is_apart and not has_word(sides.heading, f"{axis} {axis[:3]}"):
        advice = f"move it next to that, or pass over it with {settled_by(sides.heading, 'ignore')}"
        raise InputError(f"the column {quoted(sides.heading)} could be the {axis}'s side; {advice}", header)
    if sides:
        return records.converted(
            lambda side, *angle: degrees_of(axis, " ".join(angle).strip(), style, side.upper()),
            _SIDES[axis],
            axis,
            *parts,
        )
    side = _side_in(column)
    return records.converted(
        lambda *angle: degrees_of(axis, " ".join(angle).strip(), style, side), axis, *parts
    )


def _side_in(column: Column) -> str:
    """As in `West Longitude` or `Longitude (°W)`. `Longitude (E/W)` says nothing."""
    words = [*words_of(column.unit), *(word for word in words_of(column.heading) if len(word) > 1)]
    stated = {word[0].upper() for word in words if re.fullmatch("[nsew]|north|south|east|west", word)}
    side = stated.pop() if len(stated) == 1 else ""
    return side.translate(str.maketrans("NSEW", "SNWE")) if has_word(column.heading, "negative neg") else side


def _distinct(rows: list[tuple[str, float, float]]) -> tuple[list[tuple[str, float, float]], list[str]]:
    """Rows of one name are one station if they are at one place, and otherwise are numbered."""
    once, notes = list(dict.fromkeys(rows)), []
    if len(once) < len(rows):
        notes.append(f"rows that repeat another's name and place are one station: {len(rows) - len(once):,}")
    unique, seen = UniqueNames({name for name, _, _ in once}), set()
    stations, renamed = [], []
    for name, latitude, longitude in once:
        if name in seen:
            renamed.append(unique.claim(name))
        stations.append((renamed[-1] if name in seen else name, latitude, longitude))
        seen.add(name)
    if renamed:
        listed = ", ".join(map(quoted, renamed[:5])) + ", …" * (len(renamed) > 5)
        notes.append(f"stations at different places share a name, so the later ones are named {listed}")
    return stations, notes
