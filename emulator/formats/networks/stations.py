"""A table of ground stations."""

from emulator.errors import InputError, quoted
from emulator.formats.numbers import NumberStyle
from emulator.formats.records import read_records
from emulator.formats.text import TextSource

_ROLES = {
    "name": "name,station,city,site,node,place,id",
    "latitude": "latitude,lat",
    "longitude": "longitude,lon,long,lng",
}
_SIGNS = {"latitude": {"N": 1, "S": -1}, "longitude": {"E": 1, "W": -1}}


def read_stations(source: TextSource) -> tuple[list[dict[str, object]], list[str]]:
    """Each one's name, latitude and longitude; and notes."""
    records = read_records(source, _ROLES, [list(_ROLES)], "name,latitude,longitude", "stations")
    style = NumberStyle({*records.cells["latitude"], *records.cells["longitude"]}, records.separator)

    def degrees(role: str) -> list[float]:
        def parse(cell: str) -> float:
            signs, text = _SIGNS[role], cell.upper().replace("\u2212", "-")
            try:
                return signs.get(text[-1:], 1) * float(style.plain(text.rstrip("".join(signs) + "° ")))
            except ValueError:
                raise InputError(f"a {role} is in degrees, as in -33.87, not {quoted(cell)}") from None

        return records.converted(parse, role)

    rows = zip(records.names("name"), degrees("latitude"), degrees("longitude"), strict=True)
    return [dict(zip(_ROLES, row, strict=True)) for row in rows], records.notes
