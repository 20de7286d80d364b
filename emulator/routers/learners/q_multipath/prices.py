"""What an exit charges, in ms, for being nearly full. A node's own service charges in the same way.

A fast link's queue is too short in time to make any detour look worth while, so delay alone cannot warn of
overload. A price can. It is the Lagrange multiplier of the link's capacity, found by gradient steps.

`scale` is the node's mean distance to the others, so that one rule fits a data centre and a continent.
"""

from math import exp
from typing import Final

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.pins import Pins
from emulator.routers.port import Port

# The use is smoothed over about this many packets' time.
PACKETS_TO_TRUST: Final = 80
# Sampled objects come evenly spaced, so fewer of them measure it as well.
_OBJECTS_TO_TRUST: Final = 20
_MOST_EXCESS: Final = 0.5
# In scales: the price at which the target is half way to a full link, that which shows that there is no room
# nearby, and the usual highest. Above it, latency would count for so little that paths would wander.
_HALF_LIFT: Final = 2
_NO_ROOM_NEARBY: Final = 3.0
_HIGHEST: Final = 30.0
# Only a link that keeps spilling packets may charge more, as the last detour may be by satellite.
_SPILLING: Final = 1.02
_FARTHEST_MS: Final = 2_000.0
_KNEE: Final = 0.85
_STEEPNESS: Final = 2.5
_USE_TO_WAKE: Final = 0.7
# TCP fills a link without overloading it, and its transfers slow each other long before that. So all the
# marks above are lower by this much for TCP, and since it comes in bursts, its price takes shorter steps.
_TCP_HEADROOM: Final = 0.4
_TCP_PACE: Final = 0.5
# Queueing is charged for between these uses. Below, it is slight; above, the price does the work.
_QUEUES_FROM: Final = 0.4
_QUEUES_TO: Final = 0.8
# In scales: less queueing than this is not worth a message.
_SLIGHT_WAIT: Final = 0.05
# The wait grows so steeply that it needs a use that is smoothed over this many times as long.
_STEADIER: Final = 10
# A price swings if it rises and falls by this factor. Its steps then halve, and grow back by this much each.
_SWING: Final = 2.0
_LEAST_GAIN: Final = 0.1
_REGAIN: Final = 1.002
# Above this share, each hundredth of the packets that is dropped costs one and a half scales.
_SLIGHT_DROPS: Final = 0.005
_SCALES_FOR_DROPS: Final = 150.0
# A price answers most drops, and gets this long to do so, unless the link drops most of its packets.
_PROBATION_MS: Final = 1_500.0
_FLOOD: Final = 0.5
_LEAST_MEMORY_MS: Final = 250.0
_MOST_MEMORY_MS: Final = 4_000.0
_MEMORY_GROWTH: Final = 4.0
_FORGIVEN_IN_MS: Final = 30_000.0
_IMAGINED_USE: Final = 0.1
_IMAGINED_PACKETS: Final = 50


def lifted_target(target: float, price: float, scale: float) -> float:
    """If even a high price finds no detour, the link may as well be filled further."""
    return target + (1 - target) * price / (price + _HALF_LIFT * scale)


def next_price(price: float, use: float, target: float, rate: float, scale: float) -> float:
    """It grows in proportion to itself, which is what reaches a far detour in time."""
    excess = min(max(use - lifted_target(target, price, scale), -_MOST_EXCESS), _MOST_EXCESS)
    return max(price + rate * (scale + price) * excess, 0.0)


def toll(price: float, use: float, scale: float) -> float:
    """The price remembers past overload. The second term answers the present load, and damps the swings."""
    return price + _STEEPNESS * (scale + price) * min(max(use - _KNEE, 0.0), 1.0)


def marginal_wait(use: float) -> float:
    """What one more packet adds to the waits of all, in packets' times, in the M/D/1 queue."""
    return use * (2 - use) / (2 * (1 - use) * (1 - use))


def queueing_toll(use: float, packet_time: float, scale: float) -> float:
    """Where packets are slow to serve, a queue is worth avoiding long before it overflows."""
    wait = marginal_wait(min(use, _QUEUES_TO)) - marginal_wait(_QUEUES_FROM)
    return max(wait * packet_time - _SLIGHT_WAIT * scale, 0.0)


class Damper:
    """Shortens a price's steps each time that it turns round, as in Kesten's rule (1958).

    A price swings when it moves faster than the senders answer, which depends on how far away they are.
    """

    def __init__(self) -> None:
        self.gain = 1.0
        self._is_rising, self._extreme = True, 0.0

    def watch(self, level: float) -> None:
        self.gain = min(self.gain * _REGAIN, 1.0)
        if (level > self._extreme) == self._is_rising:
            self._extreme = level
        elif max(level, self._extreme) > _SWING * min(level, self._extreme):
            self._is_rising, self._extreme = not self._is_rising, level
            if self._is_rising:
                self.gain = max(self.gain / 2, _LEAST_GAIN)


class Drops:
    """Bursts can overflow the queue of a link that is mostly idle, and its use does not show that.

    As in route flap damping (RFC 2439), one spell of drops is soon forgotten, and those that recur are not.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._excess = self._offered = self._dropped = self._dropping_for = 0.0
        self._memory_ms = _LEAST_MEMORY_MS

    def add(self, offered: float, dropped: float, span: float, byte_time: float) -> None:
        kept = exp(-span / self._memory_ms)
        self._offered, self._dropped = kept * self._offered + offered, kept * self._dropped + dropped
        # Some traffic is imagined to have got through, or the share would never fall once all had left.
        imagined = _IMAGINED_USE * self._memory_ms / byte_time if byte_time else 0.0
        share = self._dropped / (self._offered + max(imagined, _IMAGINED_PACKETS * REFERENCE_SIZE))
        was_tolled, self._excess = self._excess > 0, max(share - _SLIGHT_DROPS, 0.0)
        if self._excess:
            self._dropping_for += _PROBATION_MS if self._excess > _FLOOD else span
        else:
            growth = _MEMORY_GROWTH if was_tolled else exp(-span / _FORGIVEN_IN_MS)
            self._memory_ms = min(max(self._memory_ms * growth, _LEAST_MEMORY_MS), _MOST_MEMORY_MS)

    def toll(self, scale: float) -> float:
        if self._dropping_for < _PROBATION_MS:
            return 0.0
        return min(self._excess * _SCALES_FOR_DROPS, _HIGHEST) * scale


class ExitMeter:
    """One exit's use, which is the bytes offered to it over its capacity, and the toll that follows."""

    def __init__(self, port: Port, pins: Pins, now: float, tolls_drops: bool = True) -> None:
        self.port, self._tolls_drops = port, tolls_drops
        self._pins, self._pinned = pins, pins.load_on(port)
        self._pinned_bytes, self._tcp_share = 0, 0.0
        self.use = self.price = self.toll = 0.0
        self._is_last_resort = False
        # That of the traffic that is not TCP.
        self.open_loop_use = self._steady_use = 0.0
        # How much of what the use is smoothed over was in the last reading.
        self.trust = 1.0
        # Bytes that were meant for this exit, and went another way because of its queue.
        self.turned_away = 0.0
        self._read_at, self._offered, self._sent = now, port.offered, port.sent
        self._packet_size = float(REFERENCE_SIZE)
        self._damper, self._drops, self._refused = Damper(), Drops(), port.refused

    def is_busy(self, scale: float) -> bool:
        return self.use + self._tcp_share * _TCP_HEADROOM > _USE_TO_WAKE or self._queueing_toll(scale) > 0

    def has_room_nearby(self, scale: float) -> bool:
        """If there were none, the price would have had to rise to find some."""
        return self.price < _NO_ROOM_NEARBY * scale

    def read(self, now: float) -> None:
        port, span = self.port, now - self._read_at
        if span <= 0:
            return
        offered, packets = port.offered - self._offered, port.sent - self._sent
        if offered and packets:
            self._packet_size = offered / packets
        # Between TCP's bursts, one ACK on a slow link must not make a short reading seem enough.
        enough = PACKETS_TO_TRUST * max(self._packet_size, self._tcp_share * REFERENCE_SIZE)
        if port.is_sampled:
            in_objects = max(_OBJECTS_TO_TRUST * self._packet_size, PACKETS_TO_TRUST * REFERENCE_SIZE)
            enough = min(enough, in_objects)
        self.trust = span / max(enough * port.byte_time, span)
        pinned, self._pinned_bytes = self._pinned.bytes - self._pinned_bytes, self._pinned.bytes
        if offered:
            self._tcp_share += self.trust * (min(pinned / offered, 1.0) - self._tcp_share)
        open_loop = max(offered - pinned, 0) * port.byte_time / span
        self.open_loop_use += self.trust * (open_loop - self.open_loop_use)
        steady_trust = span / max(_STEADIER * enough * port.byte_time, span)
        self._steady_use += steady_trust * (open_loop - self._steady_use)
        if self._steady_use > _QUEUES_TO:
            # A link that is nearly full is the price's to answer, and a second toll would make it swing.
            self._drops.forget()
        elif self._tolls_drops:
            # TCP drops packets on purpose, to find its rate.
            refused = (port.refused - self._refused) * max(offered - pinned, 0) / max(offered, 1)
            self._drops.add(offered, 0.0 if self._is_last_resort else refused, span, port.byte_time)
        if pinned and now - self._pinned.shared_at > self._pins.pause_ms + port.wait:
            # A transfer that has the link to itself takes what it finds, and crowds nobody out.
            offered = max(offered - pinned, 0)
        self.use += self.trust * ((offered + self.turned_away) * port.byte_time / span - self.use)
        self._read_at, self._offered, self._sent, self.turned_away = now, port.offered, port.sent, 0.0
        self._refused = port.refused

    def note_others(self, surcharge: float, scale: float) -> None:
        """If prices elsewhere drive traffic here, what a toll on drops chased away would only flood back.

        Only while this exit charges nothing is the node's greatest surcharge none of its own making.
        """
        if not self.toll:
            self._is_last_resort = surcharge > _SLIGHT_WAIT * scale

    def reprice(self, target: float, rate: float, scale: float) -> None:
        """A reading of few packets is noisy, so it moves the price less."""
        headroom, pace = self._tcp_share * _TCP_HEADROOM, 1 - self._tcp_share * (1 - _TCP_PACE)
        step = pace * rate * self.trust**0.5 * self._damper.gain
        highest = max(_FARTHEST_MS if self._steady_use > _SPILLING else self.price, _HIGHEST * scale)
        self.price = min(next_price(self.price, self.use, target - headroom, step, scale), highest)
        self._damper.watch(scale + self.price)
        self.toll = toll(self.price, self.use + headroom, scale) + self._queueing_toll(scale)

    def _queueing_toll(self, scale: float) -> float:
        # A queue that has drained is forgotten at once.
        use = min(self._steady_use, 2 * self.open_loop_use)
        return queueing_toll(use, REFERENCE_SIZE * self.port.byte_time, scale) + self._drops.toll(scale)
