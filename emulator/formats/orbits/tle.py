"""Two-line element sets, with or without a name above each, and perhaps Hypatia's count of planes first."""

import re
from datetime import UTC, datetime, timedelta

from sgp4.io import compute_checksum

from emulator.errors import InputError, located, quoted
from emulator.formats.text import TextSource, read_lines
from emulator.network.limits import MAX_NETWORK_BYTES, check_size
from emulator.network.names import clean_name
from emulator.network.orbits.element_set import SGP4_XP_TYPE, ElementSet, TwoLines

_FIRST = re.compile(r"1 [ \w]{5}. .{8} (?P<year>\d\d)(?P<day>[ \d]{3}\.\d{8}) .{28,}", re.ASCII)
_SECOND = re.compile(r"2 [ \w]{5} [ \d.]{8} [ \d.]{8} \d{7} [ \d.]{8} [ \d.]{8} [ \d.]{11}.*", re.ASCII)
_SHAPE = re.compile(r"([1-9]\d{0,4})\s+(\d{1,5})")
_NUMBER, _EPHEMERIS_TYPE, _CHECKSUM = slice(2, 7), slice(62, 63), slice(68, 69)
# Two-digit years begin with Sputnik's.
FIRST_YEAR = 1957


def is_line_of_elements(line: str) -> bool:
    return line[:2] in ("1 ", "2 ") and len(line) > 40


def read_tle(source: TextSource, checks_sums: bool) -> tuple[list[ElementSet], tuple[int, int] | None]:
    """The sets; and the planes and the satellites in each, if they are stated."""
    numbered = enumerate(map(str.strip, read_lines(source, MAX_NETWORK_BYTES)), 1)
    lines = ((at, line) for at, line in numbered if line)
    sets: list[ElementSet] = []
    name, shape = "", None
    for at, line in lines:
        if not (sets or name or shape) and (stated := _SHAPE.fullmatch(line)):
            shape = int(stated[1]), int(stated[2])
        elif is_line_of_elements(line):
            below, second = next(lines, (0, ""))
            with located(f"{source}:{at}"):
                sets.append(_element_set(name, TwoLines(line, second)))
                _check_line(line, checks_sums)
                check_size(len(sets), 0)
            with located(f"{source}:{below}"):
                _check_line(second, checks_sums)
            name = ""
        else:
            name = line.removeprefix("0 ")
    return sets, shape


def check_ephemeris_type(stated: str) -> None:
    if stated == SGP4_XP_TYPE:
        raise InputError("these elements are of ephemeris type 4, for SGP4-XP, and only SGP4 is modelled")


def tle_text(name: str, lines: TwoLines) -> str:
    return f"0 {name}\n{lines.first}\n{lines.second}\n"


def _element_set(name: str, lines: TwoLines) -> ElementSet:
    if not ((first := _FIRST.fullmatch(lines.first)) and _SECOND.fullmatch(lines.second)):
        raise InputError("expected two lines of elements, in their fixed columns")
    number, other = (line[_NUMBER].strip() for line in lines)
    if number.zfill(5) != other.zfill(5):
        raise InputError(
            f"this line is of satellite {quoted(number)}, but the next is of {quoted(other)}; "
            "both lines of a set must be of one satellite"
        )
    check_ephemeris_type(lines.first[_EPHEMERIS_TYPE])
    year = FIRST_YEAR + (int(first["year"]) - FIRST_YEAR) % 100
    epoch = datetime(year, 1, 1, tzinfo=UTC) + timedelta(float(first["day"].replace(" ", "0")) - 1)
    return ElementSet(clean_name(name or number), number.zfill(5), epoch, lines)


def _check_line(line: str, checks_sum: bool) -> None:
    """Some programs write no checksum."""
    if not line.isascii():
        raise InputError("a line of elements holds only plain letters, digits, signs and spaces")
    stated, right = line[_CHECKSUM], compute_checksum(line)
    if checks_sum and stated.isdigit() and int(stated) != right:
        raise InputError(
            f"the line's checksum is {stated}, but its digits give {right}, so it is damaged; "
            f"fetch it again, or end it in {right} if you changed it on purpose"
        )
