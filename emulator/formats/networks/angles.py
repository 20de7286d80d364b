"""A latitude or longitude as people write it: -33.87, 33.87 S, or 33°52'12"S."""

import re

from emulator.errors import InputError, quoted
from emulator.formats.numbers import NumberStyle

HEMISPHERES = {"latitude": ("N", "S"), "longitude": ("E", "W")}
_LIMITS = {"latitude": (-90, 90), "longitude": (-180, 360)}
_WORDS = re.compile(r"(?<=N)ORTH|(?<=S)OUTH|(?<=E)AST|(?<=W)EST")
_PART = r"(\d+(?:[.,]\d*)?|[.,]\d+)"
_ANGLE = re.compile(
    rf"([NSEW]?) ?([-+]?){_PART}(E[-+]?\d{{1,2}})?"
    rf"(?:[°º: ]+{_PART}(?:['\u2032\u2019: ]+{_PART})?)?[°º'\"\u2032\u2033\u2019\u201d ]*([NSEW]?)"
)


def degrees_of(axis: str, cell: str, style: NumberStyle, side: str = "") -> float:
    """North or east. `side` is the hemisphere that the heading or another column gives."""
    unreadable = InputError(f"a {axis} is in degrees, as in -33.87, not {quoted(cell)}")
    if not (match := _ANGLE.fullmatch(_WORDS.sub("", cell[:100].upper()).replace("\u2212", "-"))):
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
    degrees, (least, most) = -size if sign == "-" or letter == backward else size, _LIMITS[axis]
    if not least <= degrees <= most:
        raise InputError(f"a {axis} is from {least} to {most} degrees, not {quoted(cell)}")
    return degrees - 360 if degrees > 180 else degrees
