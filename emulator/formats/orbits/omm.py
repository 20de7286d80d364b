"""Orbit Mean-Elements Messages (CCSDS 502.0-B) as CelesTrak and Space-Track publish them: CSV and JSON."""

import csv
import io
import json
import math
import re
from datetime import UTC, datetime
from functools import partial

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.orbits.tle import FIRST_YEAR, check_ephemeris_type
from emulator.formats.tables import states
from emulator.formats.tables.columns import find_columns, lacking
from emulator.formats.tables.numbers import BLANKS, NumberStyle
from emulator.formats.tables.records import Records, converted, read_records, records_of
from emulator.formats.tables.table import Row, Table
from emulator.formats.tables.unknown_columns import Rules
from emulator.formats.text import TextSource, name_of
from emulator.formats.writing import as_spreadsheet_text
from emulator.network.limits import MAX_COLUMNS, MAX_NODES, check_count
from emulator.network.names import clean_name
from emulator.network.orbits.element_set import ElementSet, MeanElements

# The roles are OMM's keywords.
_ROLES = {
    "object_name": "object name,satellite name,sat name,name,satellite,sat$",
    "norad_cat_id": "norad cat id,norad,catalog number,catalogue number,satnum,sat num,catnr",
    "epoch": "epoch",
    "mean_motion": "mean motion",
    "eccentricity": "eccentricity,ecc",
    "inclination": "inclination,incl,inc",
    "ra_of_asc_node": "ra of asc node,raan,right ascension of the ascending node,"
    "right ascension of ascending node,right ascension",
    "arg_of_pericenter": "arg of pericenter,argument of pericenter,argument of perigee,arg of perigee,"
    "arg perigee,argument of periapsis,argp",
    "mean_anomaly": "mean anomaly",
    "bstar": r"bstar,b star,b\*,drag term",
    "mean_motion_dot": "mean motion dot",
    "mean_motion_ddot": "mean motion ddot",
    "center_name": "center name",
    "ref_frame": "ref frame$,reference frame$,frame$",
    "time_system": "time system",
    "mean_element_theory": "mean element theory,theory$",
    "ephemeris_type": "ephemeris type",
    "object_type": "object type",
    "decay_date": "decay date",
    **states.HEADINGS,
    "out of service": states.HEADINGS["out of service"] + ",decayed$",
}
_NEEDED = [key for key in MeanElements._fields if key != "bstar"]
_RULES = Rules(
    _ROLES,
    harmless="ccsds creation originator id classification set rev semimajor period apoapsis periapsis apogee "
    "perigee rcs launch file tle rms source",
    suspect={"bstar": "drag", "status": "status"},
)
# SGP4 takes no other.
_REQUIRED = {"center_name": "EARTH", "ref_frame": "TEME", "time_system": "UTC", "mean_element_theory": "SGP4"}
_DEGREES = "in degrees", "deg(rees?)?|°"
# For each number: its range, and its unit in words and as a heading may give it.
_NUMBERS = {
    "mean_motion": (1e-3, 20, "in revolutions a day", r"rev(olution)?s?[\W_]*(per|a)?[\W_]*d(ay)?"),
    "eccentricity": (0, 1, "a share", "-"),
    "inclination": (0, 180, *_DEGREES),
    "ra_of_asc_node": (-360, 720, *_DEGREES),
    "arg_of_pericenter": (-360, 720, *_DEGREES),
    "mean_anomaly": (-360, 720, *_DEGREES),
    "bstar": (-1e3, 1e3, "in inverse Earth radii", r"drag( term)?|1/(er|earth radii)"),
}
_DEBRIS = ("debris", "deb", "rocket body", "r/b")
_DAY_OF_YEAR = re.compile(r"\d{4}-\d{3}(?=T|$)")


def read_omm_table(source: TextSource) -> tuple[list[ElementSet], list[str]]:
    """The sets, and notes."""
    example = ",".join(["object_name", *MeanElements._fields]).upper()
    return _sets_of(read_records(source, _RULES, [_NEEDED], example, "satellites"))


def read_omm_json(text: str, source: TextSource) -> tuple[list[ElementSet], list[str]]:
    """One message or a list of them, which is a table with their keys for headings."""
    try:
        messages = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON, or cut short: {error}", str(source)) from None
    entries = messages if isinstance(messages, list) else [messages]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("OMM in JSON is a list with an object for each satellite", str(source))
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    rows = (Row(at, [_cell(entry.get(key)) for key in keys]) for at, entry in enumerate(entries, start=1))
    try:
        check_count(len(keys), MAX_COLUMNS, "keys")
        if missing := lacking(keys, _ROLES, _NEEDED):
            raise InputError(f"the JSON is no list of OMM, as it has no {missing[0].upper()}")
        table, columns = Table(",", Row(0, keys), rows), find_columns(keys, _ROLES)
        records = records_of(source, table, columns, MAX_NODES, "satellites", _RULES)
        records.judge_columns(_RULES)
        return _sets_of(records)
    except InputError as error:
        # JSON's values have no lines.
        entry = error.where.rpartition(":")[2].lstrip("0")
        raise InputError(error.cause, f"{source}, entry {entry}" if entry else str(source)) from None


def omm_text(sets: list[ElementSet]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(key.upper() for key in ("object_name", *MeanElements._fields, "decay_date"))
    table.writerows((as_spreadsheet_text(one.name), *one.orbit, one.decay_date) for one in sets)
    return text.getvalue()


def _cell(value: object) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def _sets_of(records: Records) -> tuple[list[ElementSet], list[str]]:
    records.keep_in_service("satellites")
    cells, count = records.cells, len(records.lines)
    with located(records.where(-1)):
        check_count(count, MAX_NODES, "satellites")
    for key in [key for key in _REQUIRED if key in cells]:
        records.converted(partial(_check_theory, key), key)
    converted(check_ephemeris_type, records.where, cells.get("ephemeris_type", ()))
    if "bstar" not in cells:
        cells["bstar"] = ["0"] * count
        records.notes.append(Caveat(f"{name_of(records.source)} gives no BSTAR, so its orbits have no drag"))
    cells.setdefault("decay_date", [""] * count)
    numbers = cells.get("norad_cat_id", [""] * count)
    given = records.names("object_name") if "object_name" in cells else numbers
    cells["object_name"] = [name or numbers[row] or f"sat{row}" for row, name in enumerate(given)]
    _check_units(records)
    style, epochs = records.style(*_NUMBERS), records.converted(_moment, "epoch")
    elements = [records.converted(partial(_number, key, style), key) for key in _NUMBERS]
    decays = records.converted(
        lambda cell: None if cell.casefold() in BLANKS else _moment(cell), "decay_date"
    )
    names = records.converted(clean_name, "object_name")
    sets = list(map(ElementSet, names, numbers, epochs, map(MeanElements, epochs, *elements), decays))
    return _without_debris(sets, records), records.notes


def _without_debris(sets: list[ElementSet], records: Records) -> list[ElementSet]:
    debris = {
        at for at, kind in enumerate(records.cells.get("object_type", ())) if kind.casefold() in _DEBRIS
    }
    if len(debris) == len(sets):
        raise InputError("the file lists only debris and rocket bodies", str(records.source))
    if debris:
        example = quoted(sets[min(debris)].name)
        records.note(f"left out debris and rocket bodies: {len(debris):,}, such as {example}")
    return [one for at, one in enumerate(sets) if at not in debris]


def _check_theory(key: str, cell: str) -> None:
    if cell.upper().removeprefix("SGP/") not in ("", _REQUIRED[key]):
        raise InputError(f"{key.upper()} is {quoted(cell)}, but SGP4 needs {_REQUIRED[key]}")


def _check_units(records: Records) -> None:
    units = {key: number[2:] for key, number in _NUMBERS.items()} | {"epoch": ("in UTC", "utc|gmt|z")}
    for key, (words, pattern) in units.items():
        if (column := records.columns.get(key)) and not re.fullmatch(f"|{pattern}", column.unit, re.I):
            cause = f"OMM's {key.upper()} is {words}, but its column is {quoted(column.heading)}"
            raise InputError(cause, records.header)


def _number(key: str, style: NumberStyle, cell: str) -> float:
    least, most, words, _ = _NUMBERS[key]
    plain = style.plain(cell.replace("\u2212", "-").rstrip("° "))
    try:
        number = float(plain)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise InputError(f"{key.upper()} is {words}, from {least:g} to {most:g}, not {quoted(cell)}")
    return number


def _moment(cell: str) -> datetime:
    try:
        dated = _DAY_OF_YEAR.sub(lambda day: f"{datetime.strptime(day[0], '%Y-%j'):%Y-%m-%d}", cell)
        moment = datetime.fromisoformat(dated.removesuffix("UTC").strip())
        if moment.year >= FIRST_YEAR:
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"a time in OMM is written as in 2026-04-10T06:30:15.25, not {quoted(cell)}")
