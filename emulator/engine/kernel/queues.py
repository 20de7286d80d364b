"""A link's queue, which decides when each packet is sent and which are dropped."""

from collections.abc import Callable
from math import inf
from typing import Final

from emulator.engine.kernel.departures import Departures, nearest
from emulator.engine.kernel.sampled_queue import Outflow, SampledQueue
from emulator.engine.kernel.transmitter import Transmitter
from emulator.engine.measures.monitor import Monitor
from emulator.network.packet import QUEUE_FULL, REFERENCE_SIZE, Packet
from emulator.network.topology import DEEP_QUEUE, Link
from emulator.network.units import LONG_AGO, MS, NEVER, SECOND
from emulator.planning.sharing import ORIGIN
from emulator.routers.port import Port

_OBJECTS_OF_ONE_FEEDER: Final = 200


class LinkQueue:
    """`slack` is the work that the transmitter may hold with no packet waiting. Only sampling gives any."""

    __slots__ = ("_monitor", "_most_bytes", "_most_packets", "_port", "_transmitter", "slack")

    def __init__(self, way: Link, port: Port, transmitter: Transmitter, monitor: Monitor) -> None:
        self._port, self._transmitter, self._monitor = port, transmitter, monitor
        self._most_packets, self._most_bytes = way.queue_packets, way.queue_bytes
        self.slack = 0

    def follow_speed(self, latency: int, now: int) -> None:
        """Call once the link has its speed and latency, and after each change to them."""
        raise NotImplementedError

    def admit(self, packet: Packet, now: int) -> int:
        """When the transmitter will start on it. NEVER if it is dropped, or the queue will send it itself."""
        raise NotImplementedError

    def wait(self, now: int) -> int:
        """For a packet that came now, and went last."""
        return max(self._port.busy_until_ns - now, 0)

    def waiting(self, now: int) -> int:
        """Real packets."""
        raise NotImplementedError

    def backlog(self, at: int) -> int:
        """Packet objects that the wire already has, and that will not have left by this time."""
        raise NotImplementedError

    def half_empty_at(self, now: int) -> int:
        """Or, if that is not known yet, when to ask again."""
        raise NotImplementedError

    def lengthen(self, wait: int, now: int) -> None:
        """By packets that were counted and not played, until a new one would wait this long."""

    def retime(self, now: int, slowdown: float) -> None:
        raise NotImplementedError

    def empty(self) -> list[Packet]:
        """Returns those that the wire does not have yet."""
        raise NotImplementedError

    def skip(self, length: int) -> None:
        raise NotImplementedError

    @property
    def object_time(self) -> float:
        """How long the transmitter takes over a packet object of the usual size."""
        return REFERENCE_SIZE * self._transmitter.byte_time

    def _expect_size(self, size: int) -> None:
        self._transmitter.expect_size(size)
        self._mark_congestion()

    def _mark_congestion(self) -> None:
        queue = min(self._most_packets, DEEP_QUEUE) * (self._transmitter.size or REFERENCE_SIZE)
        self._port.congested_past_ns = (
            nearest(min(queue, self._most_bytes) * self._transmitter.byte_time) // 2
        )


class DropTail(LinkQueue):
    """First in, first out, so a packet's time is known as it comes and a hop is one event."""

    __slots__ = ("_departures", "_longest_wait")

    def __init__(self, way: Link, port: Port, transmitter: Transmitter, monitor: Monitor) -> None:
        LinkQueue.__init__(self, way, port, transmitter, monitor)
        self._departures, self._longest_wait = Departures(LONG_AGO), 0

    def follow_speed(self, latency: int, now: int) -> None:
        byte_time = self._transmitter.byte_time
        self._longest_wait = round(min(self._most_bytes * byte_time, NEVER)) if byte_time else NEVER
        self._mark_congestion()

    def admit(self, packet: Packet, now: int) -> int:
        port, transmitter = self._port, self._transmitter
        port.offered += packet.size
        start = port.busy_until_ns
        if start <= now:
            start = now
        elif start - now <= self._longest_wait and self._departures.make_way(now, self._most_packets):
            port.waited += (start - now) / MS
        else:
            self._refuse(packet, packet.weight, now)
            return NEVER
        if packet.size != transmitter.size:
            self._expect_size(packet.size)
        port.busy_until_ns = self._departures.latest = start + transmitter.time
        return start

    def _refuse(self, packet: Packet, count: int, now: int) -> bool:
        """Returns whether any of the object's packets are left."""
        self._port.refused += packet.size * count
        return self._monitor.thin(packet, count, QUEUE_FULL, now, ~self._port.arc)

    def waiting(self, now: int) -> int:
        return max(self.backlog(now) - 1, 0)

    def backlog(self, at: int) -> int:
        return self._departures.count_after(at)

    def half_empty_at(self, now: int) -> int:
        if self._longest_wait < NEVER:
            return max(now, self._port.busy_until_ns - self._longest_wait // 2)
        half, departures = self._most_packets / 2, self._departures
        if self.backlog(now) <= half:
            return now
        return departures.time_at(departures.ahead - int(half)) if half >= 1 else departures.latest

    def lengthen(self, wait: int, now: int) -> None:
        step = max(self._transmitter.time, 1)
        leaves = max(self._port.busy_until_ns, now) + step
        while leaves <= now + wait and self._departures.make_way(now, self._most_packets):
            self._port.busy_until_ns = self._departures.latest = leaves
            leaves += step

    def retime(self, now: int, slowdown: float) -> None:
        self._departures.retime(now, slowdown)

    def empty(self) -> list[Packet]:
        self._departures = Departures(LONG_AGO)
        return []

    def skip(self, length: int) -> None:
        self._departures.delay_all(length)


class SampledDropTail(DropTail):
    """For packet objects that each stand for many real packets.

    An object takes the link's capacity for all its packets, but is delayed as one of them would be. It may
    lose some of them and go on with the rest.
    """

    __slots__ = ("_feeder", "_in_a_row", "_noticeable_spread", "_outflow", "_places", "_sampled")

    def expect_samples(self, noticeable_spread: float, draw: Callable[[], float]) -> None:
        self._places, self._noticeable_spread = self._most_packets, noticeable_spread
        self._sampled = SampledQueue(self._places, self._most_bytes, draw)
        # The channel by which the latest object came, and how many before it did too.
        self._feeder, self._in_a_row = ORIGIN, 0
        self._follow_outflow()

    def follow_speed(self, latency: int, now: int) -> None:
        DropTail.follow_speed(self, latency, now)
        least_spread = self._noticeable_spread * (latency + self._transmitter.time_for(REFERENCE_SIZE))
        wait = self._port.busy_until_ns - now
        wait = self._sampled.set_speed(self._transmitter.byte_time, 0.0, least_spread, wait)
        self._port.busy_until_ns = now + wait
        self._follow_bucket()
        self._follow_outflow()

    def _follow_outflow(self) -> None:
        (peak, bunching, _), bandwidth = self._sampled.outflow, self._transmitter.bandwidth
        self._outflow = Outflow(min(bandwidth, peak), bunching, bandwidth)

    def _follow_bucket(self) -> None:
        self.slack = self._sampled.slack
        self._port.is_sampled = self.slack > 0
        # Objects are not the buffer's packets, so there is no counting them.
        self._most_packets = inf if self.slack else self._places
        self._mark_congestion()

    def _mark_congestion(self) -> None:
        DropTail._mark_congestion(self)
        if self.slack:
            # Work in the bucket is no sign of congestion until the bucket is nearly full.
            usual = min(self._port.congested_past_ns, self._sampled.longest_wait // 2)
            self._port.congested_past_ns = usual - self.slack // 4

    def admit(self, packet: Packet, now: int) -> int:
        port, sampled, departures = self._port, self._sampled, self._departures
        if packet.weight == 1 and not self.slack:
            packet.last_channel, packet.outflow = port.arc, self._outflow
            return DropTail.admit(self, packet, now)
        port.offered += packet.size * packet.weight
        found, outflow = port.busy_until_ns - now, sampled.outflow
        left = sampled.admit(packet, found, now)
        if sampled.outflow is not outflow:
            self._follow_outflow()
        self._in_a_row = self._in_a_row + 1 if packet.last_channel == self._feeder else 0
        self._feeder = packet.last_channel
        # Objects bunch past the bucket, but what comes by one link that is no faster can start no queue.
        is_paced = left > 0 and found < sampled.object_time and self._has_one_slow_feeder(packet)
        port.busy_until_ns = now if is_paced else now + left
        packet.last_channel, packet.outflow = port.arc, self._outflow
        if sampled.slack != self.slack:
            self._follow_bucket()
        if sampled.refused and not self._refuse(packet, sampled.refused, now):
            return NEVER
        if packet.size != self._transmitter.size:
            self._expect_size(packet.size)
        if sampled.hidden_wait is not None:
            packet.hide_wait(sampled.hidden_wait)
        start = now + sampled.delay
        if departures.latest > now:
            departures.make_way(now, self._most_packets)
            start = max(start, departures.latest - self._transmitter.time)
        port.waited += (start - now) / MS
        departures.latest = start + self._transmitter.time
        return start

    def _has_one_slow_feeder(self, packet: Packet) -> bool:
        if self._feeder == ORIGIN or self._in_a_row < _OBJECTS_OF_ONE_FEEDER:
            return False
        return bool(packet.outflow.bandwidth <= self._transmitter.bandwidth)

    @property
    def object_time(self) -> float:
        return max(REFERENCE_SIZE * self._transmitter.byte_time, self._sampled.object_time)

    def has_rough_loss(self, is_dealt: bool) -> bool:
        """A router that deals packets out makes them arrive more evenly than the formulas know."""
        return self._sampled.is_rough or (is_dealt and self._sampled.has_lost_much)

    def waiting(self, now: int) -> int:
        if not self.slack:
            return DropTail.waiting(self, now)
        packet_time = self._transmitter.size * self._transmitter.byte_time
        wait = self._port.busy_until_ns - now
        return (
            round(self._sampled.usual_delay(wait) / packet_time) if packet_time and wait > -self.slack else 0
        )

    def half_empty_at(self, now: int) -> int:
        if not self.slack:
            return DropTail.half_empty_at(self, now)
        return max(
            now, self._port.busy_until_ns + (self.slack - min(self._sampled.longest_wait, SECOND)) // 2
        )

    def lengthen(self, wait: int, now: int) -> None:
        if self.slack:
            self._port.busy_until_ns = max(self._port.busy_until_ns, now + wait)
        else:
            DropTail.lengthen(self, wait, now)

    def empty(self) -> list[Packet]:
        self._sampled.empty()
        self._follow_outflow()
        return DropTail.empty(self)

    def skip(self, length: int) -> None:
        DropTail.skip(self, length)
        self._sampled.skip(length)
