"""Finds the transfers that their windows hold back, for which a longer way is slower however wide it is.

window = the rate that a transfer reached * its round trip
"""

from dataclasses import dataclass
from math import inf

from emulator.routers.port import Port

_ROUND_TRIPS_TO_MEASURE = 2
# Two measures within this factor show a window that has stopped growing. Slow start would give 4.
_STEADY = 1.3
# A transfer is held back if it gets less than this share of the speed that its way promised.
_HELD_BACK = 0.5
# Then the wide way is tried again, as the window may have been small only for a while.
_ROUND_TRIPS_KEPT = 100

Ends = tuple[int, int]


@dataclass(slots=True)
class Gauge:
    """Measures one transfer on one exit. `window` is the last measure, and `widest` the most on any exit."""

    port: Port
    round_trip: float
    since: float
    bytes_before: int
    window: float
    widest: float
    is_on_trial: bool

    @property
    def due(self) -> float:
        return self.since + _ROUND_TRIPS_TO_MEASURE * self.round_trip


class Windows:
    """As hosts do, it expects a transfer to have the window that the last between the same ends had."""

    def __init__(self) -> None:
        self._limits: dict[Ends, tuple[float, float]] = {}

    def limit(self, ends: Ends, now: float) -> float:
        """In bytes, or infinite if none has been met of late."""
        window, until = self._limits.get(ends, (inf, inf))
        return window if now < until else inf

    def last_limit(self, ends: Ends) -> float:
        return self._limits.get(ends, (inf, inf))[0]

    def measure(self, gauge: Gauge, ends: Ends, sent: int, now: float, byte_time: float) -> None:
        """`byte_time` is what the way promises."""
        rate, round_trip = (
            (sent - gauge.bytes_before) / (now - gauge.since),
            gauge.round_trip + gauge.port.wait,
        )
        earlier, window = gauge.window, rate * round_trip
        gauge.since, gauge.bytes_before, gauge.window = now, sent, window
        # A window that has shrunk for a loss will grow again.
        gauge.widest = max(gauge.widest, window)
        gauge.is_on_trial = gauge.is_on_trial and rate * byte_time < _HELD_BACK
        if gauge.is_on_trial and earlier / _STEADY < window < earlier * _STEADY:
            self._limits[ends] = gauge.widest, now + _ROUND_TRIPS_KEPT * round_trip
            gauge.is_on_trial = False
        elif window > self.last_limit(ends):
            self._limits[ends] = window, self._limits[ends][1]
