"""A table of how links move: their latencies over time, or their contacts."""

import math
from typing import NamedTuple

from emulator.errors import InputError
from emulator.formats.columns import ENDS
from emulator.formats.numbers import BLANKS, NumberStyle
from emulator.formats.records import read_records
from emulator.formats.text import TextSource
from emulator.network.units import LATENCY, TIME

_ROLES = {
    **ENDS,
    "time": "time,start,at,begin",
    "end": "end$,stop,until,end time",
    "latency": "latency,delay",
}
_NO_CONTACT = {*BLANKS, "down", "off", "inf"}


class Move(NamedTuple):
    """In ns. A latency of NaN ends the contact."""

    time: int
    source: str
    target: str
    latency: float
    where: str


def read_moves(source: TextSource) -> tuple[list[Move], list[str]]:
    """With notes."""
    needed = [["source", "target", "time", "latency"]]
    records = read_records(source, _ROLES, needed, "time,from,to,latency", "moves")
    columns, cells = records.columns, records.cells

    def amounts(role: str) -> list[float]:
        quantity, style = (
            LATENCY if role == "latency" else TIME,
            NumberStyle(set(cells[role]), records.separator),
        )
        unit, blanks = columns[role].unit_of(quantity), set() if role == "time" else _NO_CONTACT
        return records.converted(
            lambda cell: math.nan if cell.casefold() in blanks else quantity.parse(style.plain(cell), unit),
            role,
        )

    times, moves = amounts("time"), []
    ends = amounts("end") if "end" in columns else [math.nan] * len(times)
    rows = zip(times, records.names("source"), records.names("target"), amounts("latency"), ends, strict=True)
    for row, (time, here, there, latency, end) in enumerate(rows):
        where = records.where(row)
        if not (here and there) or here == there:
            raise InputError("the row must name two different nodes", where)
        if end <= time:
            raise InputError("the contact must end after it starts", where)
        moves.append(Move(round(time), here, there, latency, where))
        if not math.isnan(end):
            moves.append(Move(round(end), here, there, math.nan, where))
    return moves, records.notes
