"""A channel for packet objects that each stand for many real packets.

An object takes the link's capacity for all its packets, but is delayed as one of them would be. It may lose
some of them and go on with the rest.
"""

from collections.abc import Callable
from functools import partial

from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.sampled_queue import Outflow, SampledQueue
from emulator.network.packet import LINK_LOSS, QUEUE_FULL, REFERENCE_SIZE, Packet
from emulator.network.units import MS, SECOND


class SampledChannel(Channel):
    __slots__ = ("_noticeable_spread", "_places", "_queue")

    def expect_samples(self, outflow_of: Callable[[int], Outflow], noticeable_spread: float) -> None:
        """`outflow_of` is that of any channel, by its index."""
        self._places, self._noticeable_spread = self._most_packets, noticeable_spread
        draw = partial(self._losses.draw, "queue")
        self._queue = SampledQueue(self._places, self._most_bytes, outflow_of, draw)
        self._follow_speed(0)

    @property
    def object_time(self) -> float:
        return max(REFERENCE_SIZE * self.byte_time, self._queue.object_time)

    @property
    def outflow(self) -> Outflow:
        peak, bunching = self._queue.outflow
        return Outflow(min(self.bandwidth, peak), bunching)

    def has_rough_loss(self, is_dealt: bool) -> bool:
        """A router that deals packets out makes them arrive more evenly than the formulas know."""
        return self._queue.is_rough or (is_dealt and self._queue.has_lost_much)

    def set_quality(self, latency: int, bandwidth: float, loss: float, now: int) -> None:
        super().set_quality(latency, bandwidth, loss, now)
        self._follow_speed(now)
        self._follow_bucket()

    def _follow_speed(self, now: int) -> None:
        least_spread, wait = (
            self._noticeable_spread * self.cost(REFERENCE_SIZE),
            self.port.busy_until_ns - now,
        )
        self.port.busy_until_ns = now + self._queue.set_speed(self.byte_time, 0.0, least_spread, wait)

    def _follow_bucket(self) -> None:
        self._slack = self._queue.slack
        self.port.is_sampled = self._slack > 0
        # Objects are not the buffer's packets, so there is no counting them.
        self._most_packets = float("inf") if self._slack else self._places
        self._mark_congestion()

    def _mark_congestion(self) -> None:
        super()._mark_congestion()
        if self._slack:
            # Work in the bucket is no sign of congestion until the bucket is nearly full.
            usual = min(self.port.congested_past_ns, self._queue.longest_wait // 2)
            self.port.congested_past_ns = usual - self._slack // 4

    def send_packet(self, packet: Packet, now: int, order: int) -> None:
        port, queue, size, weight = self.port, self._queue, packet.size, packet.weight
        if not self.up or (weight == 1 and not self._slack):
            packet.last_channel = self.index
            super().send_packet(packet, now, order)
            return
        port.offered += size * weight
        port.busy_until_ns = now + queue.admit(packet, port.busy_until_ns - now, now)
        packet.last_channel = self.index
        if queue.slack != self._slack:
            self._follow_bucket()
        counted = self._counted
        if queue.refused:
            counted.refused_bytes += size * queue.refused
            if not self._monitor.thin(packet, queue.refused, QUEUE_FULL, now, ~self.index):
                return
            weight = packet.weight
        if size != self._size:
            self._expect_size(size)
        # One of its packets is counted with the object.
        counted.packets += weight - 1
        counted.bytes += (weight - 1) * size
        if queue.hidden_wait is not None:
            packet.hide_wait(queue.hidden_wait)
        start = now + queue.delay
        if self._latest_leaves > now:
            self._join_queue(now)
            start = max(start, self._latest_leaves - self._transmit)
        port.waited += (start - now) / MS
        port.sent += 1
        self._latest_leaves = start + self._transmit
        if self.is_followed or self.loss or self.moves:
            self._put_on_wire(packet, now, start, order)
        else:
            packet.cost += self._cost
            self._far_inbox.put(start + self._cost, order, self._receive_packet, packet, self._far_port)

    def _survives(self, packet: Packet, now: int) -> bool:
        lost = int(packet.weight * self.loss + 1 - self._losses.draw("data"))
        if 0 < lost < packet.weight:
            # Routers measure loss by counting objects, of which the same share must seem to be missing.
            self._lost_in_part += lost / (packet.weight - lost)
        return not lost or self._monitor.thin(packet, lost, LINK_LOSS, now, ~self.index, self.blame_for_loss)

    def waiting(self, now: int) -> int:
        if not self._slack:
            return super().waiting(now)
        packet_time = self._size * self.byte_time
        wait = self._queue.usual_delay(self.port.busy_until_ns - now)
        return round(wait / packet_time) if packet_time and self.work(now) else 0

    def half_empty_at(self, now: int) -> int:
        if not self._slack:
            return super().half_empty_at(now)
        return max(now, self.port.busy_until_ns + (self._slack - min(self._queue.longest_wait, SECOND)) // 2)

    def lengthen_queue(self, wait: int, now: int) -> None:
        if self._slack:
            self.port.busy_until_ns = max(self.port.busy_until_ns, now + wait)
        else:
            super().lengthen_queue(wait, now)

    def cut(self, now: int) -> None:
        super().cut(now)
        self._queue.empty()

    def skip(self, length: int) -> None:
        super().skip(length)
        self._queue.skip(length)
