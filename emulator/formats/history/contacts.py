"""A table of how links move: their latencies over time, or their contacts."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.columns import ENDS, settled_by
from emulator.formats.history.contact_times import read_contact_times
from emulator.formats.numbers import BLANKS, NO, YES, NumberStyle
from emulator.formats.records import TIME_PARTS, Records, judge_columns, read_records
from emulator.formats.text import TextSource
from emulator.formats.unknown_columns import Rules
from emulator.network.units import BANDWIDTH, DISTANCE, LATENCY, SHARE, TIME, Quantity, unit_in

_ROLES = {
    "source": f"{ENDS['source']},sender$,transmitter$,tx$,tx node,satellite$,spacecraft$",
    "target": f"{ENDS['target']},receiver$,rx$,rx node,ground station$,station$",
    "time": "time,start time,start,at,begin time,begin,from time,t start,aos,rise$,window open,window start,"
    "contact start,valid from,time stamp,t$",
    "end": "end$,stop time,stop,until,end time,to time,t end,t stop,los$,set$,window close,window end,"
    "contact end,valid until,valid to,finish$",
    "duration": "duration,contact duration,length$",
    **TIME_PARTS,
    "latency": "latency,delay,one way delay,propagation delay",
    "light time": "owlt,one way light time,light time",
    "round trip": "rtt,round trip time,round trip",
    "distance": "slant range$,range$,distance$",
    "bandwidth": "bandwidth,data rate,bit rate,rate,capacity",
    "status": "state$,status$,link state$,link status$",
    "confidence": "confidence$,probability$",
}
_UP = {"up", "on", "active", "aos", "confirmed", "scheduled", "booked"}
_DOWN = {"down", "off", "inactive", "los"}
_CANCELLED = {"cancelled", "canceled"}
_RULES = Rules(
    key=("source", "target", "time"),
    harmless="pass access orbit rev revolution elevation azimuth el az tca culmination db dbm snr",
    suspect={
        "bandwidth": "rate speed bandwidth throughput bps kbps mbps gbps",
        "loss": "loss ber",
        "period": "period repeat every",
        "direction": "direction duplex simplex bidirectional",
    },
    holds={"status": lambda cells: {cell.casefold() for cell in cells} == {"up", "down"}},
)
_LIGHT_KM_PER_NS = 299_792.458e-9
_NO_CONTACT = {"down", "off", "inf"}
_RANGE = replace(DISTANCE, units={unit: km / _LIGHT_KM_PER_NS for unit, km in DISTANCE.units.items()})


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
    records = read_records(source, _ROLES, [[*ENDS, "time"]], "time,from,to,latency", "moves", _RULES)
    _refuse_what_is_not_modelled(records)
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


def _refuse_what_is_not_modelled(records: Records) -> None:
    columns = records.columns
    if not ({"end", "duration", "status"} & columns.keys() or _says_down(records)):
        # Nothing else ends a contact.
        judge_columns(replace(records, notes=[]), _ROLES, replace(_RULES, numbers=("end",)))
    for row, share in enumerate(records.amounts("confidence", SHARE) if "confidence" in columns else ()):
        if share < 1:
            advice = f"count every row with {settled_by(columns['confidence'].heading, 'ignore')}"
            raise InputError(f"a contact that may not happen is not modelled; {advice}", records.where(row))


def _says_down(records: Records) -> bool:
    return any(cell.casefold() in _NO_CONTACT or not cell for cell in set(records.cells.get("latency", ())))


def _amounts(records: Records, role: str, quantity: Quantity, unit: str) -> list[float | None]:
    """None for a blank, and NaN for no contact."""
    style = NumberStyle(set(records.cells[role]), records.separator)

    def amount(cell: str) -> float | None:
        if cell.casefold() in BLANKS | _NO_CONTACT:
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
    unit = re.sub(
        r"(?i)s?[ _]?(per|/)[ _]?s(ec|econd)?$", "/s", records.columns["bandwidth"].unit_of(BANDWIDTH)
    )
    rates = _amounts(records, "bandwidth", BANDWIDTH, unit)
    return [None if rate is None or math.isnan(rate) else rate for rate in rates]


def _states(records: Records) -> list[str]:
    def state(cell: str) -> str:
        for name, words in (("up", {*_UP, *YES}), ("down", {*_DOWN, *NO}), ("cancelled", _CANCELLED)):
            if cell.casefold() in words:
                return name
        advice = f"count every row with {settled_by(records.columns['status'].heading, 'ignore')}"
        raise InputError(
            f"cannot tell whether {quoted(cell)} is a contact; write `up`, `down` or `cancelled`, or {advice}"
        )

    return records.converted(state, "status")
