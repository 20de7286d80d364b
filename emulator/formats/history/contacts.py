"""A table of how links move: their latencies over time, or their contacts."""

import math
import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.history.contact_columns import (
    NO_CONTACT,
    RULES,
    STATES,
    recognise,
    refuse_what_is_not_modelled,
)
from emulator.formats.history.contact_times import read_contact_times
from emulator.formats.tables.columns import ENDS, settled_by
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records, read_records
from emulator.formats.tables.spans import ends_in
from emulator.formats.text import TextSource, read_lines
from emulator.network.limits import MAX_HISTORY_BYTES
from emulator.network.orbits.earth import LIGHT_KM_PER_NS
from emulator.network.units import BANDWIDTH, DISTANCE, LATENCY, TIME, Quantity, unit_in

# STK prints these below its accesses.
_STATISTIC = re.compile(r"(Global |Section )?Statistics|(Min|Max|Mean|Total) Duration")
_OTHER_FORMATS = {
    "a file of ION's commands": re.compile(r"^\s*a\s+(contact|range)\s", re.M),
    "a contact plan in HDTN's JSON": re.compile(r'"contacts"\s*:'),
    "STK's report for one pair, with no columns that name the two": re.compile(r'^"?Access"?,"?Start', re.M),
    "GMAT's own report": re.compile(r"^Observer: ", re.M),
}
_LINES_TO_KNOW_BY = 200
_RANGE = replace(DISTANCE, units={unit: km / LIGHT_KM_PER_NS for unit, km in DISTANCE.units.items()})


class Move(NamedTuple):
    """Times and latencies are in ns. A latency of NaN is no contact, and None is the link's own.

    A row with an `end` is one contact, which was cancelled if it ends as it starts. Times count from
    `origin`, which is in ns since 1970, if the table has dates.
    """

    time: int
    source: str
    target: str
    latency: float | None
    where: str
    end: int | None = None
    bandwidth: float | None = None
    origin: int | None = None


def read_moves(source: TextSource) -> tuple[list[Move], list[str]]:
    """With notes."""
    try:
        records = read_records(source, RULES, [[*ENDS, "time"]], "time,from,to,latency", "moves", recognise)
    except InputError:
        _refuse_other_formats(source)
        raise
    records.split_column(ENDS, ends_in)
    _drop_statistics(records)
    refuse_what_is_not_modelled(records)
    starts, ends, origin = read_contact_times(records)
    nothing = [None] * len(starts)
    bandwidths = _bandwidths(records) if "bandwidth" in records.cells else nothing
    states = _states(records) if "status" in records.cells else nothing
    latencies, sources, targets = _latencies(records), records.names("source"), records.names("target")
    moves = []
    for row, (start, end, state) in enumerate(zip(starts, ends, states, strict=True)):
        where, latency, bandwidth = records.where(row), latencies[row] if latencies else None, bandwidths[row]
        if not (sources[row] and targets[row]) or sources[row] == targets[row]:
            raise InputError("the row must name two different nodes", where)
        if end is not None and end <= start:
            raise InputError("the contact must end after it starts", where)
        if state in ("down", "cancelled"):
            latency, bandwidth, end = math.nan, None, start if state == "cancelled" else end
        elif latencies and latency is None:
            if end is not None or state:
                raise InputError("the contact has no latency; give it one, or write `down`", where)
            latency = math.nan
        moves.append(Move(start, sources[row], targets[row], latency, where, end, bandwidth, origin))
    return moves, records.notes


def _refuse_other_formats(source: TextSource) -> None:
    top = "".join(islice(read_lines(source, MAX_HISTORY_BYTES), _LINES_TO_KNOW_BY))
    for name, sign in _OTHER_FORMATS.items():
        if sign.search(top):
            advice = "write its contacts as a table like from,to,start,end,rate_bps,owlt"
            raise InputError(f"this is {name}; {advice}", str(source)) from None


def _drop_statistics(records: Records) -> None:
    first = next((records.cells[role] for role, one in records.columns.items() if not one.position), None)
    kept = [not _STATISTIC.fullmatch(cell) for cell in first or next(iter(records.others.values()), [])]
    if any(kept):
        records.keep(kept)


def _amounts(records: Records, role: str, quantity: Quantity, unit: str) -> list[float | None]:
    """None for a blank, and NaN for no contact."""
    style = records.style(role)

    def amount(cell: str) -> float | None:
        if cell.casefold() in BLANKS | NO_CONTACT:
            return None if cell.casefold() in BLANKS else math.nan
        if not (unit or unit_in(plain := style.plain(cell))) and quantity in (_RANGE, BANDWIDTH):
            raise _has_no_unit(records.columns[role].heading, plain, quantity)
        return quantity.parse(style.plain(cell), unit)

    return records.converted(amount, role)


def _has_no_unit(heading: str, cell: str, quantity: Quantity) -> InputError:
    why, meaning = (
        ("bytes a second in ION, and Mbit/s in older plans of HDTN", "rate_bps")
        if quantity == BANDWIDTH
        else ("light seconds in ION (`owlt`), and km elsewhere", "range_km")
    )
    cause = f"{quoted(cell)} under {quoted(heading)} has no unit, and means {why}"
    return InputError(f"{cause}; say which, as in {settled_by(heading, meaning)}")


def _latencies(records: Records) -> list[float | None]:
    """Empty if no column gives them."""
    for role, quantity, share in (
        ("latency", LATENCY, 1),
        ("light time", replace(LATENCY, bare_unit=TIME.bare_unit), 1),
        ("round trip", LATENCY, 0.5),
        ("distance", _RANGE, 1),
    ):
        if column := records.columns.get(role):
            amounts = _amounts(records, role, quantity, column.unit_of(quantity))
            return [amount and amount * share for amount in amounts]
    return []


def _bandwidths(records: Records) -> list[float | None]:
    # As in HDTN's `rateBitsPerSec`.
    unit = records.columns["bandwidth"].unit_of(BANDWIDTH)
    unit = re.sub(r"(?i)s?[ _]?(per|/)[ _]?s(ec|econd)?$", "/s", unit)
    rates = _amounts(records, "bandwidth", BANDWIDTH, unit)
    return [None if rate is None or math.isnan(rate) else rate for rate in rates]


def _states(records: Records) -> list[str]:
    def state(cell: str) -> str:
        for name, words in STATES.items():
            if cell.casefold() in words:
                return name
        advice = f"count every row with {settled_by(records.columns['status'].heading, 'ignore')}"
        raise InputError(
            f"cannot tell whether {quoted(cell)} is a contact; write `up`, `down` or `cancelled`, or {advice}"
        )

    return records.converted(state, "status")
