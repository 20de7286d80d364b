"""A flow table: the exit that each of TCP's conversations has been given."""

from math import inf
from typing import Any, Final

from emulator.network.packet import REFERENCE_SIZE, Packet
from emulator.network.units import LONG_AGO
from emulator.routers.port import Port

_LEAST_TO_SWEEP: Final = 1_000
_LARGEST_ACK: Final = 100
# A sender that the network holds back sends full segments, and every host accepts this size (RFC 1122).
_LEAST_FULL_SEGMENT: Final = 576
_KEPT_MS: Final = 1_000.0
# The weight that earlier conversations keep as each new one begins.
_MEMORY: Final = 0.98


def has_data(packet: Packet) -> bool:
    return packet.size > _LARGEST_ACK


class PinnedLoad:
    """One exit's pinned bytes so far, and the conversations whose data it has carried of late."""

    __slots__ = (
        "_count",
        "_count_before",
        "_period",
        "_period_ends",
        "bytes",
        "conversation",
        "port",
        "shared_at",
    )

    def __init__(self, port: Port) -> None:
        self.port = port
        self.bytes, self.conversation = 0, -1
        # When it last carried the data of two conversations in turn.
        self.shared_at = float(LONG_AGO)
        self._period = self._count = self._count_before = 0
        self._period_ends = float(LONG_AGO)

    def add(self, packet: Packet, size: int, now: float) -> None:
        self.bytes += size
        if has_data(packet) and packet.conversation != self.conversation:
            if self.conversation >= 0:
                self.shared_at = now
            self.conversation = packet.conversation

    def count(self, pin: "Pin", now: float, period_ms: float) -> None:
        """Each conversation is counted once a period."""
        self._begin_period(now, period_ms)
        if pin.counted_in != self._period:
            pin.counted_in, self._count = self._period, self._count + 1

    def others(self, pin: "Pin", now: float, period_ms: float) -> int:
        """How many conversations but this one are sending in bulk here."""
        self._begin_period(now, period_ms)
        is_among = pin.load is self and pin.counted_in >= self._period - 1
        return max(self._count, self._count_before) - is_among

    def _begin_period(self, now: float, period_ms: float) -> None:
        if now >= self._period_ends:
            is_next = now < self._period_ends + period_ms
            self._count_before, self._count = self._count if is_next else 0, 0
            self._period, self._period_ends = self._period + (1 if is_next else 2), now + period_ms


class Pin:
    """A conversation at this node. `bytes` is the data that it has sent, and `notes` is the router's."""

    __slots__ = ("bytes", "counted_in", "load", "notes", "review_at", "review_bytes", "used_at")

    def __init__(self, now: float) -> None:
        self.load: PinnedLoad | None = None
        self.bytes, self.counted_in = 0, -1
        self.used_at = self.review_at = now
        self.review_bytes = inf
        self.notes: Any = None


class Pins:
    """A pin lasts until its conversation pauses for `pause_ms`. Times are in ms."""

    __slots__ = (
        "_by_destination",
        "_bytes",
        "_loads",
        "_pinned",
        "_senders",
        "_sweep_at",
        "passing",
        "pause_ms",
    )

    def __init__(self, pause_ms: float) -> None:
        self.pause_ms = float(pause_ms)
        # If set, it is given each packet that came from another node.
        self.passing: PinnedLoad | None = None
        self._by_destination: dict[int, dict[int, Pin]] = {}
        self._loads: dict[Port, PinnedLoad] = {}
        self._pinned, self._sweep_at = 0, _LEAST_TO_SWEEP
        self._bytes = self._senders = 0.0

    def follow(self, packet: Packet, came_by: Port | None, now: float) -> Port | None:
        """The packet's exit, or None if the router should decide, as it does for the first with data."""
        pin = self._live_pin(packet, now)
        if pin is None or now >= pin.review_at or pin.bytes >= pin.review_bytes:
            return None
        if not pin.bytes and has_data(packet):
            return None
        load = pin.load
        if load is None or load.port is came_by or not load.port.up:
            return None
        self._carry(packet, pin, load, now)
        return load.port

    def exit_of(self, packet: Packet, now: float) -> Port | None:
        pin = self._live_pin(packet, now)
        return None if pin is None or pin.load is None else pin.load.port

    def pin(
        self, packet: Packet, port: Port, now: float, review_at: float, review_bytes: float = inf
    ) -> None:
        """The router is asked again at that time, or once the conversation has sent that much."""
        pin, load = self.record_of(packet, now), self.load_on(port)
        if load is not pin.load:
            pin.load, pin.counted_in = load, -1
        pin.review_at, pin.review_bytes = review_at, review_bytes
        self._carry(packet, pin, load, now)

    def record_of(self, packet: Packet, now: float) -> Pin:
        """It outlasts a pause."""
        pins = self._by_destination.get(packet.destination)
        pin = None if pins is None else pins.get(packet.conversation)
        if pin is None:
            self._pinned += 1
            if self._pinned > self._sweep_at:
                self._sweep(now)
            pin = self._by_destination.setdefault(packet.destination, {})[packet.conversation] = Pin(now)
        return pin

    def usual_bytes(self) -> float:
        """What the recent conversations with any data have sent, on average."""
        return self._bytes / max(self._senders, 1.0)

    def load_on(self, port: Port) -> PinnedLoad:
        if port not in self._loads:
            self._loads[port] = PinnedLoad(port)
        return self._loads[port]

    def forget(self, destination: int) -> None:
        if self._by_destination and destination in self._by_destination:
            for pin in self._by_destination[destination].values():
                pin.load = None

    def forget_port(self, port: Port) -> None:
        self._loads.pop(port, None)

    def _carry(self, packet: Packet, pin: Pin, load: PinnedLoad, now: float) -> None:
        pin.used_at = now
        load.add(packet, packet.size, now)
        if self.passing is not None and packet.hops:
            self.passing.add(packet, REFERENCE_SIZE, now)
        if has_data(packet):
            if not pin.bytes:
                self._bytes, self._senders = _MEMORY * self._bytes, _MEMORY * self._senders + 1
            pin.bytes, self._bytes = pin.bytes + packet.size, self._bytes + packet.size
        if packet.size >= _LEAST_FULL_SEGMENT:
            load.count(pin, now, self.pause_ms)

    def _live_pin(self, packet: Packet, now: float) -> Pin | None:
        pins = self._by_destination.get(packet.destination)
        pin = None if pins is None else pins.get(packet.conversation)
        return None if pin is None or now - pin.used_at > self.pause_ms else pin

    def _sweep(self, now: float) -> None:
        self._pinned, oldest = 0, now - max(self.pause_ms, _KEPT_MS)
        for destination, pins in self._by_destination.items():
            live = {key: pin for key, pin in pins.items() if pin.used_at >= oldest}
            self._by_destination[destination] = live
            self._pinned += len(live)
        self._sweep_at = _LEAST_TO_SWEEP + 2 * self._pinned
