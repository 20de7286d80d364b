"""What an exit charges, in ms, for being nearly full.

A fast link's queue is too short in time to make any detour look worth while, so delay alone cannot warn of
overload. A price can. It is the Lagrange multiplier of the link's capacity, found by gradient steps.

`scale` is the node's mean distance to the others, so that one rule fits a data centre and a continent.
"""

from typing import Final

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.pins import Pins
from emulator.routers.port import Port

# The use is smoothed over about this many packets' time.
PACKETS_TO_TRUST: Final = 80
# Sampled objects come evenly spaced, so fewer of them measure it as well.
_OBJECTS_TO_TRUST: Final = 20
_MOST_EXCESS: Final = 0.5
# In scales: the price at which the target is half way to a full link.
_HALF_LIFT: Final = 2
_KNEE: Final = 0.85
_USE_TO_WAKE: Final = 0.7
_TCP_HEADROOM: Final = 0.25


class PriceResponse:
    """How an exit's price answers its load, given the share of that load that is TCP.

    TCP comes in bursts that need more room, and fills a link without overloading it. `headroom` lowers the
    target, and the uses at which learning and the toll begin. `pace` scales the price's steps. `steepness` is
    the toll's, and `highest` the price's limit in scales.
    """

    def __init__(self, tcp_share: float) -> None:
        self.headroom = tcp_share * _TCP_HEADROOM
        self.pace = _between(1.0, 0.15, tcp_share)
        self.steepness = _between(2.5, 0.5, tcp_share)
        self.highest = _between(30.0, 5.0, tcp_share)


def _between(open_loop: float, tcp: float, share: float) -> float:
    return open_loop + share * (tcp - open_loop)


def lifted_target(target: float, price: float, scale: float) -> float:
    """If even a high price finds no detour, the link may as well be filled further."""
    return target + (1 - target) * price / (price + _HALF_LIFT * scale)


def next_price(
    price: float, use: float, target: float, rate: float, scale: float, response: PriceResponse
) -> float:
    """It grows in proportion to itself, which is what reaches a far detour in time."""
    lifted = lifted_target(target - response.headroom, price, scale)
    excess = min(max(use - lifted, -_MOST_EXCESS), _MOST_EXCESS)
    return min(max(price + response.pace * rate * (scale + price) * excess, 0.0), response.highest * scale)


def toll(price: float, use: float, scale: float, response: PriceResponse) -> float:
    """The price remembers past overload. The second term answers the present load, and damps the swings."""
    return price + response.steepness * (scale + price) * min(max(use - _KNEE + response.headroom, 0.0), 1.0)


class ExitMeter:
    """One exit's use, which is the bytes offered to it over its capacity, and the toll that follows."""

    def __init__(self, port: Port, pins: Pins, now: float) -> None:
        self.port = port
        self._pins, self._pinned = pins, pins.load_on(port)
        self._pinned_bytes, self._tcp_share = 0, 0.0
        self.use = self.price = self.toll = 0.0
        # How much of what the use is smoothed over was in the last reading.
        self.trust = 1.0
        # Bytes that were meant for this exit, and went another way because of its queue.
        self.turned_away = 0.0
        self._read_at, self._offered, self._sent = now, port.offered, port.sent
        self._packet_size = float(REFERENCE_SIZE)

    def is_busy(self) -> bool:
        return self.use > _USE_TO_WAKE - self._tcp_share * _TCP_HEADROOM

    def read(self, now: float) -> None:
        port, span = self.port, now - self._read_at
        if span <= 0:
            return
        offered, packets = port.offered - self._offered, port.sent - self._sent
        if offered and packets:
            self._packet_size = offered / packets
        enough = PACKETS_TO_TRUST * self._packet_size
        if port.is_sampled:
            in_objects = max(_OBJECTS_TO_TRUST * self._packet_size, PACKETS_TO_TRUST * REFERENCE_SIZE)
            enough = min(enough, in_objects)
        self.trust = span / max(enough * port.byte_time, span)
        pinned, self._pinned_bytes = self._pinned.bytes - self._pinned_bytes, self._pinned.bytes
        if offered:
            self._tcp_share += self.trust * (min(pinned / offered, 1.0) - self._tcp_share)
        if pinned and now - self._pinned.shared_at > self._pins.pause_ms:
            # A transfer that has the link to itself takes what it finds, and crowds nobody out.
            offered = max(offered - pinned, 0)
        self.use += self.trust * ((offered + self.turned_away) * port.byte_time / span - self.use)
        self._read_at, self._offered, self._sent, self.turned_away = now, port.offered, port.sent, 0.0

    def reprice(self, target: float, rate: float, scale: float) -> None:
        """A reading of few packets is noisy, so it moves the price less."""
        response = PriceResponse(self._tcp_share)
        self.price = next_price(self.price, self.use, target, rate * self.trust**0.5, scale, response)
        self.toll = toll(self.price, self.use, scale, response)
