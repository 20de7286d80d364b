"""Bandwidths as operators name them."""

import re
from collections.abc import Sequence

from emulator.network.units import BANDWIDTH, is_bit_rate, unit_in

_CARRIER = re.compile(r"\b(OC|STM|DS|T|E)[- ]?(\d{1,3})c?\b|\b(\d{0,3}) ?(GE|GbE|GigE)\b")
_WHOLE_CELL = re.compile(r"(OC|STM|DS|T|E)[- ]?(\d{1,3})c?|(\d{0,3}) ?(GE|GbE|GigE|Gig)", re.I)
_STEP = {"OC": 51.84e6, "STM": 155.52e6}
_RATE = {"T1": 1.544e6, "T3": 44.736e6, "E1": 2.048e6, "E3": 34.368e6}
_TIMES = re.compile(r"(\d{1,3}) ?[x\u00d7*] ?(\d.*)", re.I)


def named_rate(label: str) -> float | None:
    """The line rate of OC-192c, STM16, DS-3, 10GE or the like, anywhere in a text."""
    return _rate(match) if label and (match := _CARRIER.search(label)) else None


def line_rate(cell: str, unit: str) -> float:
    """An amount or such a name, perhaps several times over, as in 4x100G."""
    count, each = (int(match[1]), match[2]) if (match := _TIMES.fullmatch(cell)) else (1, cell)
    rate = (_rate(match) if (match := _WHOLE_CELL.fullmatch(each)) else None) or BANDWIDTH.parse(each, unit)
    return BANDWIDTH.parse(count * rate)


def are_line_rates(cells: Sequence[str]) -> bool:
    """Each with its own unit or name."""
    stated = {_TIMES.sub(r"\2", cell) for cell in cells if cell}
    return bool(stated) and all(_WHOLE_CELL.fullmatch(cell) or is_bit_rate(unit_in(cell)) for cell in stated)


def _rate(match: re.Match[str]) -> float | None:
    kind, number, gigabits, ethernet = match.groups()
    if ethernet:
        return int(gigabits or 1) * 1e9 or None
    return _STEP.get(kind.upper(), 0) * int(number) or _RATE.get(kind.upper().replace("DS", "T") + number)
