"""Two-line element sets, with or without a name above each, and perhaps Hypatia's count of planes first."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from emulator.errors import InputError
from emulator.formats.text import TextSource, read_lines
from emulator.network.limits import MAX_NETWORK_BYTES, check_size
from emulator.network.names import UniqueNames, clean_name

_FIRST = re.compile(r"1 [ \w]{5}. .{8} (?P<year>\d\d)(?P<day>[ \d]{3}\.\d{8}) .{28,}")
_SECOND = re.compile(r"2 [ \w]{5} [ \d.]{8} [ \d.]{8} \d{7} [ \d.]{8} [ \d.]{8} [ \d.]{11}.*")
_SHAPE = re.compile(r"(\d{1,5})\s+(\d{1,5})")
# Two-digit years begin with Sputnik's.
_FIRST_YEAR = 1957


class Elements(NamedTuple):
    """`epoch` is the latest of theirs. `shape` is the planes and the satellites in each, if stated."""

    names: list[str]
    lines: list[tuple[str, str]]
    epoch: datetime
    shape: tuple[int, int] | None


def read_elements(source: TextSource) -> Elements:
    lines = (
        (at, line.strip()) for at, line in enumerate(read_lines(source, MAX_NETWORK_BYTES), 1) if line.strip()
    )
    sets: list[tuple[str, str]] = []
    names, epochs, taken = [], [], UniqueNames(set())
    name, shape = "", None
    for number, line in lines:
        if not (sets or name or shape) and (stated := _SHAPE.fullmatch(line)):
            shape = int(stated[1]), int(stated[2])
        elif line[:2] in ("1 ", "2 ") and len(line) > 40:
            first, (_, second) = _FIRST.fullmatch(line), next(lines, (0, ""))
            if not (first and _SECOND.fullmatch(second)):
                raise InputError(
                    "expected two lines of elements, in their fixed columns", f"{source}:{number}"
                )
            year = _FIRST_YEAR + (int(first["year"]) - _FIRST_YEAR) % 100
            epochs.append(datetime(year, 1, 1, tzinfo=UTC) + timedelta(float(first["day"]) - 1))
            names.append(taken.claim(clean_name(name or line[2:7])))
            sets.append((line, second))
            check_size(len(sets), 0)
            name = ""
        else:
            name = line.removeprefix("0 ")
    if not sets:
        raise InputError("the file holds no two-line element sets", str(source))
    return Elements(names, sets, max(epochs), shape)
