"""What an exit charges, in ms, for being nearly full.

A fast link's queue is too short in time to make any detour look worth while, so delay alone cannot warn of
overload. A price can. It is the Lagrange multiplier of the link's capacity, found by gradient steps.

`scale` is the node's mean distance to the others, so that one rule fits a data centre and a continent.
"""

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.port import Port

# The use is smoothed over about this many packets' time.
PACKETS_TO_TRUST = 80
_MOST_EXCESS = 0.5
# In scales: the price at which the target is half way to a full link, and the highest price.
_HALF_LIFT, _HIGHEST_PRICE = 2, 30
_KNEE, _SLOPE = 0.85, 2.5


def lifted_target(target: float, price: float, scale: float) -> float:
    """If even a high price finds no detour, the link may as well be filled further."""
    return target + (1 - target) * price / (price + _HALF_LIFT * scale)


def next_price(price: float, use: float, target: float, rate: float, scale: float) -> float:
    """It grows in proportion to itself, which is what reaches a far detour in time."""
    excess = min(max(use - lifted_target(target, price, scale), -_MOST_EXCESS), _MOST_EXCESS)
    return min(max(price + rate * (scale + price) * excess, 0.0), _HIGHEST_PRICE * scale)


def toll(price: float, use: float, scale: float) -> float:
    """The price remembers past overload. The second term answers the present load, and damps the swings."""
    return price + _SLOPE * (scale + price) * min(max(use - _KNEE, 0.0), 1.0)


class ExitMeter:
    """One exit's use, which is the bytes offered to it over its capacity, and the toll that follows."""

    def __init__(self, port: Port, now: float) -> None:
        self.port = port
        self.use = self.price = self.toll = 0.0
        # How much of what the use is smoothed over was in the last reading.
        self.trust = 1.0
        # Bytes that were meant for this exit, and went another way because of its queue.
        self.turned_away = 0.0
        self._read_at, self._offered, self._sent = now, port.offered, port.sent
        self._packet_size = float(REFERENCE_SIZE)

    def read(self, now: float) -> None:
        port, span = self.port, now - self._read_at
        if span <= 0:
            return
        offered, packets = port.offered - self._offered, port.sent - self._sent
        if offered and packets:
            self._packet_size = offered / packets
        self.trust = span / max(PACKETS_TO_TRUST * self._packet_size * port.byte_time, span)
        self.use += self.trust * ((offered + self.turned_away) * port.byte_time / span - self.use)
        self._read_at, self._offered, self._sent, self.turned_away = now, port.offered, port.sent, 0

    def reprice(self, target: float, rate: float, scale: float) -> None:
        """A reading of few packets is noisy, so it moves the price less."""
        self.price = next_price(self.price, self.use, target, rate * self.trust**0.5, scale)
        self.toll = toll(self.price, self.use, scale)
