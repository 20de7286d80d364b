"""A latitude or longitude as people write it: -33.87, 33.87 S, or 33°52'12"S."""

import re
from collections.abc import Iterable

from emulator.errors import InputError, quoted
from emulator.formats.tables.columns import words_of
from emulator.formats.tables.numbers import NumberStyle

HEMISPHERES = {"latitude": ("N", "S"), "longitude": ("E", "W")}
_LIMITS = {"latitude": (-90, 90), "longitude": (-180, 360)}
_AXIS_WORDS = {
    "latitude": re.compile(r"\w*lat(itud\w*)?|y"),
    "longitude": re.compile(r"\w*(lon(g|gitud\w*)?|lng)|x"),
}
_WORDS = re.compile(r"(?<=N)ORTH|(?<=S)OUTH|(?<=E)AST|(?<=W)EST")
_LETTERED_UNITS = re.compile(r"(\d+)d ?(\d+)m ?([\d.]+)s")
_PART = r"(\d+(?:[.,]\d*)?|[.,]\d+)"
_ANGLE = re.compile(
    rf"([NSEW]?) ?([-+]?){_PART}(E[-+]?\d{{1,2}})?"
    rf"(?:[-°º: ]+{_PART}(?:[-'\u2032\u2019: ]+{_PART})?)?[°º'\"\u2032\u2033\u2019\u201d ]*([NSEW]?)"
)
# Well-known text has the longitude first.
_POINT = re.compile(r"(?i)(?:SRID=4326;)?POINT ?Z? ?\( ?(\S+) (\S+)(?: \S+)? ?\)")
_LETTERED_PAIR = re.compile(r"([^NSEW]+[NS]|[NS][^NSEW]+?)[,;/ ]+([^NSEW]+[EW]|[EW][^NSEW]+)")
_PLAIN_PAIR = re.compile(r"[(\[]?([-+\u2212]?\d+\.\d+)°?[,;/ ]+([-+\u2212]?\d+\.\d+)°?[)\]]?")


def sides_in(cells: Iterable[str]) -> set[str]:
    """The hemisphere that each angle names. A cell that is no angle, or that names none, gives a blank."""
    return {match[1] + match[7] if (match := _ANGLE.fullmatch(cell[:100])) else "" for cell in cells}


def is_pair(cell: str) -> bool:
    return any(form.fullmatch(cell[:100]) for form in (_POINT, _LETTERED_PAIR, _PLAIN_PAIR))


def pair_in(cell: str, first: str) -> tuple[str, str] | None:
    """Its latitude and longitude. Of two plain numbers, `first` must say which is which."""
    if point := _POINT.fullmatch(cell := cell[:100]):
        return point[2], point[1]
    if pair := _LETTERED_PAIR.fullmatch(cell):
        return pair[1].strip(), pair[2].strip()
    if not (pair := _PLAIN_PAIR.fullmatch(cell)):
        raise InputError(f"a place is two angles, as in 33.87 S, 151.21 E, not {quoted(cell)}")
    return {"latitude": (pair[1], pair[2]), "longitude": (pair[2], pair[1])}.get(first)


def first_axis(cells: Iterable[str]) -> str:
    """Of plain pairs, as only a longitude goes beyond 90."""
    pairs = [pair.groups() for cell in cells if (pair := _PLAIN_PAIR.fullmatch(cell[:100]))]
    beyond = tuple(map(goes_beyond_the_poles, zip(*pairs, strict=True)))
    return "latitude" if beyond == (False, True) else "longitude" if beyond == (True, False) else ""


def goes_beyond_the_poles(cells: Iterable[str]) -> bool:
    return any(90 < float(whole[0]) <= 360 for cell in cells if (whole := re.search(r"\d+", cell[:100])))


def axes_in(heading: str) -> list[str]:
    return [axis for word in words_of(heading) for axis, form in _AXIS_WORDS.items() if form.fullmatch(word)]


def degrees_of(axis: str, cell: str, style: NumberStyle, side: str = "", scale: float = 1) -> float:
    """Of a place on the globe, so that a longitude is from -180 to 180."""
    degrees, (least, most) = coordinate_of(axis, cell, style, side, scale), _LIMITS[axis]
    degrees += 360 * (scale < 0 and axis == "longitude" and degrees < least)
    if not least <= degrees <= most:
        raise InputError(f"a {axis} is from {least} to {most} degrees, not {quoted(cell)}")
    return degrees - 360 if degrees > 180 else degrees


def coordinate_of(axis: str, cell: str, style: NumberStyle, side: str = "", scale: float = 1) -> float:
    """North or east. `side` is the hemisphere that the heading or another column gives.

    A plain number counts `scale` degrees, which is negative if it is counted to the south or west.
    """
    unreadable = InputError(f"a {axis} is in degrees, as in -33.87, not {quoted(cell)}")
    tidied = _WORDS.sub("", _LETTERED_UNITS.sub(r"\1 \2 \3", cell[:100]).upper()).replace("\u2212", "-")
    if not (match := _ANGLE.fullmatch(tidied)):
        raise unreadable
    before, sign, whole, exponent, minutes, seconds, after = match.groups("")
    parts = [float(part.replace(",", ".")) for part in (minutes, seconds) if part]
    is_malformed = parts and not (whole.isdigit() and max(parts) < 60 and (minutes.isdigit() or not seconds))
    letter, (forward, backward) = before + after or side, HEMISPHERES[axis]
    if is_malformed or letter not in ("", forward, backward):
        raise unreadable
    if sign == "-" and letter == backward:
        raise InputError(f"the {axis} {quoted(cell)} is both negative and {backward}; keep one of them")
    size = float(style.plain(whole).replace(",", ".") + exponent)
    size += sum(part / 60**place for place, part in enumerate(parts, start=1))
    size *= 1 if letter else scale
    return -size if sign == "-" or letter == backward else size
