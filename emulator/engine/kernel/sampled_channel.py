"""A channel for packet objects that each stand for many real packets.

An object takes the link's capacity for all its packets, but is delayed as one of them would be. Objects
bunch far more than the packets that they stand for, so a token bucket comes before the queue: only work
beyond the bucket waits, and only that fills the buffer. The short waits that real packets cause each other
on a link that is not full come from queueing theory instead.
"""

from typing import Final

from emulator.engine.kernel.channel import Channel
from emulator.network.packet import REFERENCE_SIZE, Packet
from emulator.network.units import LONG_AGO, MS, NEVER, SECOND

BUCKET_OBJECTS: Final = 20
# The load is measured over about a thousand objects. One in so many is noted, with the link that it came by.
_OBJECTS_A_NOTE: Final = 7
_NOTES_A_LOOK: Final = 18
_MEMORY: Final = 7 / 8
_ORIGIN: Final = -1


def mean_wait(load: float) -> float:
    """Of an M/D/1 queue, in transmit times (Pollaczek and Khinchine)."""
    return load / (2 * (1 - load)) if load < 1 else float("inf")


class SampledChannel(Channel):
    __slots__ = (
        "_bucket_bytes",
        "_bytes_by_input",
        "_has_random_arrivals",
        "_hidden_bytes",
        "_inputs",
        "_looked_at",
        "_mean_size",
        "_measured_for",
        "_noted_packets",
        "_queue_places",
        "_until_look",
        "_until_note",
        "_usual_wait",
        "_work",
    )

    def expect_samples(self, has_random_arrivals: bool, channels: list[Channel]) -> None:
        """`channels` are all of the network's."""
        self._has_random_arrivals = has_random_arrivals
        self._inputs = channels
        # The buffer is a limit on the wait here, since objects are not its packets.
        self._queue_places, self._most_packets = self._most_packets, float("inf")
        self._bytes_by_input: dict[int, float] = {}
        self._looked_at, self._measured_for = LONG_AGO, 0.0
        self._until_note = self._until_look = 1
        self._usual_wait = self._work = 0
        # A buffer of so many packets is as many bytes for a small one as for a large one. 0 until measured.
        self._mean_size, self._noted_packets = 0, 0.0
        # The most that an object here has stood for, beyond one packet. While that is 0, nothing is sampled.
        self._hidden_bytes = self._bucket_bytes = 0

    @property
    def object_time(self) -> float:
        return (REFERENCE_SIZE + self._hidden_bytes) * self.byte_time

    def set_quality(self, latency: int, bandwidth: float, loss: float, now: int) -> None:
        room = min(now - self.port.busy_until_ns, self._slack) / (self._slack or 1)
        super().set_quality(latency, bandwidth, loss, now)
        self._expect_object(self._size, self._weight)
        if room > 0:
            # The bucket stays as full as it was.
            self.port.busy_until_ns = now - round(room * self._slack)

    def _expect_object(self, size: int, weight: int) -> None:
        self._expect_size(size)
        self._weight, self._work = weight, self.transmit_time(size * weight)
        buffer = min(self._most_bytes, self._queue_places * (self._mean_size or max(size, 1)))
        self._longest_wait = round(min(buffer * self.byte_time, NEVER)) if self.byte_time else NEVER
        if (hidden := size * (weight - 1)) > self._hidden_bytes:
            # A buffer absorbs bunching too, and the sooner it is reached, the sooner an overload shows.
            bucket = round(
                max(BUCKET_OBJECTS * hidden - buffer, BUCKET_OBJECTS * hidden / 2, self._bucket_bytes)
            )
            self.port.busy_until_ns -= self.transmit_time(bucket - self._bucket_bytes)
            self._hidden_bytes, self._bucket_bytes = hidden, bucket
        self._slack = self.transmit_time(self._bucket_bytes)
        # Work in the bucket is no sign of congestion until the bucket is nearly full.
        self.port.congested_past_ns = (
            min(self.port.congested_past_ns, self._longest_wait // 2) - self._slack // 4
        )

    def send_packet(self, packet: Packet, now: int, order: int) -> None:
        port = self.port
        if not self.up:
            self._lose_to_cut(packet, now)
            return
        if packet.size != self._size or packet.weight != self._weight:
            self._expect_object(packet.size, packet.weight)
        port.offered += packet.size * packet.weight
        self._until_note -= 1
        if not self._until_note:
            self._note(packet, now)
        packet.last_channel = self.index

        wait, longest, least = port.busy_until_ns - now, self._longest_wait, -self._slack
        if wait > longest:
            self._refuse(packet, now)
            return
        port.busy_until_ns = now + (wait if wait > least else least) + self._work
        wait = wait + self._usual_wait if wait > 0 else self._usual_wait
        start = now + (wait if wait < longest else longest)
        if self._latest_leaves > now:
            self._join_queue(now)
            start = max(start, self._latest_leaves)
        port.waited += (start - now) / MS
        port.sent += 1
        self._latest_leaves = start + self._transmit
        if self.is_traced or self.loss or self.moves:
            self._put_on_wire(packet, now, start, order)
        else:
            packet.cost += self._cost
            self._far_inbox.put(start + self._cost, order, self._receive_packet, packet, self._far_port)

    def _note(self, packet: Packet, now: int) -> None:
        noted, came_by = self._bytes_by_input, packet.last_channel
        noted[came_by] = noted.get(came_by, 0.0) + _OBJECTS_A_NOTE * packet.size * packet.weight
        self._noted_packets += _OBJECTS_A_NOTE * packet.weight
        self._until_note = _OBJECTS_A_NOTE
        self._until_look -= 1
        if not self._until_look:
            self._look_at_load(now)

    def _look_at_load(self, now: int) -> None:
        is_first, self._until_look = self._looked_at == LONG_AGO, _NOTES_A_LOOK
        span, self._looked_at = self._measured_for + (now - self._looked_at), now
        if not is_first:
            self._mean_size = round(sum(self._bytes_by_input.values()) / self._noted_packets)
        self._noted_packets *= _MEMORY
        self._expect_object(self._size, self._weight)
        if is_first or not span or not self.byte_time:
            self._bytes_by_input, self._measured_for, self._usual_wait = {}, 0.0, 0
            self._noted_packets = 0.0
            return
        loads = {one: size * self.byte_time / span for one, size in self._bytes_by_input.items()}
        # One object's time is as long a wait as sampling hides. The bucket shows any more.
        self._usual_wait = round(
            min(self._hidden_wait(loads) * self._size, self._hidden_bytes) * self.byte_time
        )
        self._bytes_by_input = {one: size * _MEMORY for one, size in self._bytes_by_input.items()}
        self._measured_for = span * _MEMORY

    def _hidden_wait(self, loads: dict[int, float]) -> float:
        """Packets that came over one link, no faster than this one, have already waited for each other."""
        load = sum(loads.values())
        if load >= 1:
            return mean_wait(load)
        paced = [
            own
            for one, own in loads.items()
            if one != _ORIGIN and self._inputs[one].bandwidth <= self.bandwidth
        ]
        wait = mean_wait(load) - sum([own / load * mean_wait(own) for own in paced])
        return wait if self._has_random_arrivals else 0.0

    def waiting(self, now: int) -> int:
        wait = min(max(self.port.busy_until_ns - now, 0) + self._usual_wait, self._longest_wait)
        packet_time = self._size * self.byte_time
        return round(wait / packet_time) if packet_time and self.work(now) else 0

    def half_empty_at(self, now: int) -> int:
        return max(now, self.port.busy_until_ns + (self._slack - min(self._longest_wait, SECOND)) // 2)

    def skip(self, length: int) -> None:
        super().skip(length)
        if self._looked_at != LONG_AGO:
            self._looked_at += length
