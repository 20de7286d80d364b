"""Which column of a table of stations holds what, by its heading and by its cells."""

import re
from functools import partial

from emulator.errors import InputError, quoted
from emulator.formats.tables import states
from emulator.formats.tables.angles import HEMISPHERES, axes_in, goes_beyond_the_poles, is_pair, sides_in
from emulator.formats.tables.columns import settled_by
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.numbers import UNSTATED
from emulator.formats.tables.unknown_columns import Cells, Rules, has_word, is_harmless

SIDES = {"latitude": "north or south", "longitude": "east or west"}
NEEDED = ["name", "latitude", "longitude"]
PARTS = {"minutes": "minutes minute mins min", "seconds": "seconds second secs sec"}
_SIDE_WORDS = "direction dir hemisphere hem ref"
_NO_NAME = "country nation state province region owner operator provider note remark comment description"
_DECIMAL_ANGLE = re.compile(r"[-+\u2212]?[0-3]?\d?\d[.,]\d+°?")


def _of_axis(axis: str, parts: str) -> str:
    names = "latitude|lat" if axis == "latitude" else "longitude|lon|long|lng"
    return f"{names} {parts.replace(' ', '|')}$"


ROLES = {
    "name": "name,station name,station,city,site name,site,node,place,id,"
    "ground station,earth station,gateway,teleport,location,town,label,code,gs name",
    "latitude": "latitude,lat,north latitude,"
    "station lat,site lat,gs lat,south latitude,geodetic latitude,geodetic lat",
    "longitude": "longitude,lon,long,lng,east longitude,"
    "station lon,site lon,gs lon,west longitude,geodetic longitude,geodetic lon",
    "north or south": "n s$," + _of_axis("latitude", f"{_SIDE_WORDS} ns"),
    "east or west": "e w$," + _of_axis("longitude", f"{_SIDE_WORDS} ew"),
    **{f"{axis} {part}": _of_axis(axis, words) for axis in SIDES for part, words in PARTS.items()},
    **states.HEADINGS,
    # Beside a city, a state is a part of a country.
    "status": states.HEADINGS["status"].replace(",state$,", ","),
}


def _are_sides(axis: str, cells: Cells) -> bool:
    forward, backward = HEMISPHERES[axis]
    return {cell.upper() for cell in cells} - {forward} == {backward}


def _settled_by(heading: str, meaning: str) -> str:
    line = settled_by(heading, meaning)
    if has_word(heading, " ".join([*PARTS.values(), _SIDE_WORDS])):
        return f"{line} only if it is no part of an angle. Head such parts `Lat Min`, `Lat Sec` and `Lat Dir`"
    return line


RULES = Rules(
    ROLES,
    harmless="id gid name code state province county continent population iata iso callsign licence license",
    suspect={"minutes or seconds of an angle": "min minute sec second", "hemisphere": "hemisphere"},
    holds={side: partial(_are_sides, axis) for axis, side in SIDES.items()},
    settled_by=_settled_by,
)


def recognise(table: Contents) -> None:
    _find_angles(table)
    if table.taken.keys() >= SIDES.keys() and "name" not in table.taken:
        _find_name(table)
    for heading in table.free(but=RULES.harmless):
        is_least_angle = has_word(heading, "min") and has_word(heading, "el elev elevation")
        if is_least_angle or has_word(heading, "minimum mask horizon angle reach range"):
            raise InputError(
                f"the column {quoted(heading)} could limit what a station sees, which only `reach_km` does; "
                f"set that to suit, and pass over the column with {settled_by(heading, 'ignore')}"
            )


def _find_angles(table: Contents) -> None:
    taken = table.taken
    if taken.keys() >= SIDES.keys():
        return
    stated = {
        one: [cell for cell in its if cell.casefold() not in UNSTATED] for one, its in table.cells.items()
    }
    free = [one for one in table.free() if stated[one]]
    lone = [taken[role] for role in NEEDED if role in taken]
    pairs = [one for one in lone + free if stated[one] and all(map(is_pair, stated[one]))]
    for axis in (axis for axis in SIDES if axis not in taken):
        worded = [one for one in free if axes_in(one) == [axis]]
        lettered = (one for one in free if sides_in(stated[one]) <= {*HEMISPHERES[axis]})
        # `X` and `Y` may be metres on some map.
        table.take(axis, (one for one in worded if not has_word(one, "x y")), lettered, pairs, worded)
    if taken.get("name") in pairs:
        del taken["name"]
    decimals = [one for one in free if all(map(_DECIMAL_ANGLE.fullmatch, stated[one]))]
    wide = [one for one in decimals if goes_beyond_the_poles(stated[one])]
    if not taken.keys() & SIDES.keys() and (len(decimals), len(wide)) == (2, 1):
        decimals.remove(*wide)
        taken |= {"latitude": decimals[0], "longitude": wide[0]}


def _find_name(table: Contents) -> None:
    texts = list(filter(table.is_text, table.free(but=_NO_NAME)))
    distinct = [one for one in texts if table.count(one) == len(table.cells[one])]
    worded = [one for one in distinct if not all(map(str.isupper, table.cells[one]))]
    table.take(
        "name",
        (one for one in texts if "name" in one.casefold()),
        (one for one in distinct if has_word(one, "station site facility city town")),
        (one for one in worded if not is_harmless(one, RULES)),
        worded,
        distinct,
    )
