"""Quantities as people write them. Inside the emulator, time is integer nanoseconds."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Final, NamedTuple

from emulator.errors import InputError, quoted, unknown

US: Final = 1_000
MS: Final = 1_000_000
SECOND: Final = 1_000_000_000
HOUR: Final = 3_600 * SECOND
DAY: Final = 24 * HOUR
# Earlier than any event. Routers boot before time 0, so 0 will not do.
LONG_AGO: Final = -(2**60)
# Later than any event, yet small enough for compiled code to hold in a machine word.
NEVER: Final = 2**61

_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d,.]*)")
_LONGEST_QUANTITY = 60
_UNLIMITED = ("unlimited", "inf", ".inf", "infinity")


@dataclass(frozen=True)
class Quantity:
    name: str
    units: Mapping[str, float]
    bare_unit: str
    most: str
    least: str = "0"
    whole: bool = False
    may_be_unlimited: bool = False
    is_multiple: bool = False

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        return self._amount(self.least, self.bare_unit), self._amount(self.most, self.bare_unit)

    def parse(self, value: object, bare_unit: str = "") -> float:
        """The value in base units, within bounds. `bare_unit` is the unit of a plain number."""
        text = str(value).strip()
        if self.may_be_unlimited and text.casefold().removeprefix("+") in _UNLIMITED:
            return math.inf
        if self.is_multiple and text.startswith("+"):
            raise InputError(f"{quoted(text)} reads as a rise, but this is a multiple: 30% more is 1.3")
        amount = self._amount(text, bare_unit or self.bare_unit)
        if amount < 0:
            raise InputError(f"{self.name} cannot be negative: {quoted(text)}")
        if amount < self._bounds[0]:
            raise InputError(f"{self.name} must be at least {self.least}, not {quoted(text)}")
        if amount > self._bounds[1]:
            raise InputError(f"{self.name} {quoted(text)} is past the limit of {self.most}")
        if self.whole and abs(amount - round(amount)) > 1e-6:
            raise InputError(f"{self.name} must be a whole number, not {quoted(text)}")
        return amount

    def scale(self, unit: str) -> float:
        if unit in self.units:
            return self.units[unit]
        # Case is free, but for the one place where it has a meaning: MB/s and MBps are bytes.
        spelling = re.sub(r"B(/s|ps)$", "byte/s", unit).replace(" ", "").casefold()
        for known, factor in self.units.items():
            if known.casefold() == spelling:
                return factor
        raise unknown(f"{self.name} unit", unit, filter(None, self.units))

    def has_unit(self, unit: str) -> bool:
        try:
            return bool(unit and self.scale(unit))
        except InputError:
            return False

    def _amount(self, text: str, bare_unit: str) -> float:
        match = _NUMBER_AND_UNIT.fullmatch(text) if len(text) <= _LONGEST_QUANTITY else None
        if match is None:
            hint = "; write decimals with a point and no thousands separator" if "," in text else ""
            raise InputError(f"{self.name} must be a number, not {quoted(text)}{hint}")
        return float(match[1].replace("_", "")) * self.scale(match[2] or bare_unit)


def _prefixed(units: Mapping[str, float]) -> dict[str, float]:
    prefixes = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
    return {prefix + unit: times * size for unit, size in units.items() for prefix, times in prefixes.items()}


def _spelled(sizes: Mapping[float, str]) -> dict[str, float]:
    return {spelling: size for size, spellings in sizes.items() for spelling in spellings.split()}


_TIME_UNITS = _spelled(
    {
        1: "ns nsec nanoseconds",
        US: "us µs usec usecs microsecond microseconds",
        MS: "ms msec msecs millis millisecond milliseconds",
        SECOND: "s sec secs second seconds",
        60 * SECOND: "min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
    }
)

TIME = Quantity("time", _TIME_UNITS, "s", most="400 days")
PERIOD = Quantity("time", _TIME_UNITS, "s", least="1 us", most="400 days")
YEAR: Final = 365 * DAY
_LONG_UNITS = _spelled({7 * DAY: "week weeks", YEAR / 12: "month months", YEAR: "y yr yrs year years"})
MEAN_TIME = Quantity("time", _TIME_UNITS | _LONG_UNITS, "s", least="1 us", most="100000 years")
LATENCY = Quantity("latency", _TIME_UNITS, "ms", most="1 day")
BANDWIDTH = Quantity(
    "bandwidth",
    _prefixed({"bps": 1, "bit/s": 1, "bits/s": 1, "b": 1, "b/s": 1, "bit": 1, "": 1, "byte/s": 8}),
    "bps",
    least="1 bps",
    most="1000 Tbps",
    may_be_unlimited=True,
)
SIZE = Quantity(
    "size",
    {"B": 1, "byte": 1, "bytes": 1, "kB": 1e3, "KiB": 2**10, "MB": 1e6, "MiB": 2**20},
    "B",
    least="1 B",
    most="16 MiB",
    whole=True,
)
BYTES = Quantity(
    "size", {**SIZE.units, "GB": 1e9, "GiB": 2**30, "TB": 1e12}, "B", least="1 B", most="1000 TB"
)
_RATE_UNITS = {"pps": 1, "/s": 1, "packets/s": 1, "kpps": 1e3, "Mpps": 1e6}
RATE = Quantity("rate", _RATE_UNITS, "pps", most="1000000 Mpps")
SERVICE_RATE = Quantity(
    "service rate", _RATE_UNITS, "pps", least="0.001 pps", most="1000 Mpps", may_be_unlimited=True
)
QUEUE = Quantity("queue", {"": 1, "packets": 1}, "", most="1000000000", whole=True, may_be_unlimited=True)
LOSS = Quantity("loss", {"": 1, "%": 0.01}, "", most="1")
SHARE = Quantity("share", {"": 1, "%": 0.01}, "", most="1")
METRIC = Quantity("metric", {"": 1}, "", least="0.000001", most="1e12")
FACTOR = Quantity("factor", {"": 1, "x": 1, "%": 0.01}, "", most="1000", is_multiple=True)
SCALE = Quantity("scale", FACTOR.units, "", least="1e-12", most="1e12", is_multiple=True)
_DISTANCE_UNITS = _spelled(
    {
        1: "km kilometres kilometers",
        0.001: "m metres meters",
        1e-5: "cm centimetres centimeters",
        1.609344: "mi mile miles",
        0.0003048: "ft feet",
        0.0000254: "in inches",
    }
)
DISTANCE = Quantity("distance", _DISTANCE_UNITS, "km", most="1e9 km")
DEMAND = Quantity("demand", BANDWIDTH.units, "", most="1e24")
BIT_RATE = Quantity("rate", BANDWIDTH.units, "bps", most="1000 Tbps")
SLA = Quantity("SLA", _TIME_UNITS, "ms", least="1 ns", most="1 day")


_BUFFER_BYTES = Quantity("queue", {**SIZE.units, "GB": 1e9, "GiB": 2**30}, "B", most="1000 GB")
_BUFFER_TIME = Quantity("queue", _TIME_UNITS, "ms", most="1 day")


class Buffer(NamedTuple):
    """A queue whose limit is in bytes, or in the ns that its link takes to send them."""

    size: int
    is_time: bool

    def __str__(self) -> str:
        return time_text(self.size) if self.is_time else f"{self.size}B"


# A plain number is a count of packets.
QueueLimit = float | Buffer


def queue_limit(value: object, bare_unit: str = "") -> QueueLimit:
    unit = unit_in(value) or bare_unit
    if _BUFFER_TIME.has_unit(unit):
        return Buffer(round(_BUFFER_TIME.parse(value, unit)), is_time=True)
    if _BUFFER_BYTES.has_unit(unit):
        return Buffer(round(_BUFFER_BYTES.parse(value, unit)), is_time=False)
    if unit and not QUEUE.has_unit(unit):
        raise unknown("queue unit", unit, ["packets", "B", "kB", "MB", "us", "ms"])
    return QUEUE.parse(value)


def unit_in(value: object) -> str:
    match = _NUMBER_AND_UNIT.fullmatch(str(value).strip()[:_LONGEST_QUANTITY])
    return match[2] if match else ""


def is_bit_rate(unit: str) -> bool:
    """`MB` is a volume, and a lone `k` or `M` could as well count packets."""
    return BANDWIDTH.has_unit(unit) and not unit.endswith("B") and unit.casefold() not in ("k", "m", "b")


def is_unit(text: str) -> bool:
    """Of any quantity, or UTC."""
    quantities = (TIME, BANDWIDTH, DISTANCE, RATE, QUEUE, _BUFFER_BYTES)
    return text.casefold() in ("utc", "gmt") or any(quantity.has_unit(text) for quantity in quantities)


def time_text(nanoseconds: int) -> str:
    """The shortest text that reads back as exactly this time."""
    units = (("s", SECOND), ("ms", MS), ("us", US)) if nanoseconds < 1_000 * SECOND else ()
    spellings = [f"{Decimal(nanoseconds) / size:f}{unit}" for unit, size in units]
    whole = f"{nanoseconds // SECOND}s" if nanoseconds % SECOND == 0 else f"{nanoseconds}ns"
    return min([*spellings, whole], key=len)


def hours_text(nanoseconds: int) -> str:
    return f"{nanoseconds / HOUR:.15g}h"


def bit_rate_text(bits: float) -> str:
    """For people, as in `2.5 Gbit/s`."""
    return _with_prefix(bits, "bit/s")


def bytes_text(size: float) -> str:
    return _with_prefix(size, "B")


def _with_prefix(amount: float, unit: str) -> str:
    step = min(max(int(math.log10(max(amount, 1)) // 3), 0), 4)
    return f"{amount / 1000**step:.4g} {['', 'k', 'M', 'G', 'T'][step]}{unit}"


def amount_text(amount: float | Buffer) -> float | str:
    if isinstance(amount, Buffer):
        return str(amount)
    return "unlimited" if amount == math.inf else int(amount) if amount == int(amount) else amount
