"""A flow table: the exit that each of TCP's conversations has been given."""

from typing import Final

from emulator.network.packet import Packet
from emulator.network.units import LONG_AGO
from emulator.routers.port import Port

_LEAST_TO_SWEEP: Final = 1_000
_LARGEST_ACK: Final = 100


class PinnedLoad:
    """One exit's pinned bytes so far, and when it last carried the data of two conversations in turn."""

    __slots__ = ("bytes", "conversation", "port", "shared_at")

    def __init__(self, port: Port) -> None:
        self.port = port
        self.bytes, self.conversation = 0, -1
        self.shared_at = float(LONG_AGO)

    def add(self, packet: Packet, now: float) -> None:
        self.bytes += packet.size
        if packet.size > _LARGEST_ACK and packet.conversation != self.conversation:
            if self.conversation >= 0:
                self.shared_at = now
            self.conversation = packet.conversation


class _Pin:
    __slots__ = ("load", "review_at", "used_at")

    def __init__(self, load: PinnedLoad, used_at: float, review_at: float) -> None:
        self.load, self.used_at, self.review_at = load, used_at, review_at


class Pins:
    """A pin lasts until its conversation pauses for `pause_ms`. Times are in ms."""

    __slots__ = ("_by_destination", "_loads", "_pinned", "_sweep_at", "pause_ms")

    def __init__(self, pause_ms: float) -> None:
        self.pause_ms = float(pause_ms)
        self._by_destination: dict[int, dict[int, _Pin]] = {}
        self._loads: dict[Port, PinnedLoad] = {}
        self._pinned, self._sweep_at = 0, _LEAST_TO_SWEEP

    def follow(self, packet: Packet, came_by: Port | None, now: float) -> Port | None:
        """The packet's exit, or None if the router should decide."""
        pin = self._live_pin(packet, now)
        if pin is None or now >= pin.review_at or pin.load.port is came_by or not pin.load.port.up:
            return None
        pin.used_at = now
        pin.load.add(packet, now)
        return pin.load.port

    def exit_of(self, packet: Packet, now: float) -> Port | None:
        pin = self._live_pin(packet, now)
        return None if pin is None else pin.load.port

    def pin(self, packet: Packet, port: Port, now: float, review_at: float) -> None:
        pin = _Pin(self.load_on(port), now, review_at)
        self._by_destination.setdefault(packet.destination, {})[packet.conversation] = pin
        pin.load.add(packet, now)
        self._pinned += 1
        if self._pinned > self._sweep_at:
            self._sweep(now)

    def load_on(self, port: Port) -> PinnedLoad:
        if port not in self._loads:
            self._loads[port] = PinnedLoad(port)
        return self._loads[port]

    def forget(self, destination: int) -> None:
        if self._by_destination:
            self._by_destination.pop(destination, None)

    def forget_port(self, port: Port) -> None:
        self._loads.pop(port, None)

    def _live_pin(self, packet: Packet, now: float) -> _Pin | None:
        pins = self._by_destination.get(packet.destination)
        pin = None if pins is None else pins.get(packet.conversation)
        return None if pin is None or now - pin.used_at > self.pause_ms else pin

    def _sweep(self, now: float) -> None:
        self._pinned = 0
        for destination, pins in self._by_destination.items():
            live = {key: pin for key, pin in pins.items() if now - pin.used_at <= self.pause_ms}
            self._by_destination[destination] = live
            self._pinned += len(live)
        self._sweep_at = _LEAST_TO_SWEEP + 2 * self._pinned
