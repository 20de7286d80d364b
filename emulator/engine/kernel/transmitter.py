"""What puts one packet after another on a wire, and counts them."""

from typing import Final

from emulator.engine.kernel.departures import Departures, nearest, retimed
from emulator.network.topology import byte_time
from emulator.network.units import LONG_AGO, MS, NEVER
from emulator.routers.port import Port

CONTROL_QUEUE: Final = 1_000


class Transmitter:
    """Its port's `busy_until_ns` is when it will have sent all that it has accepted.

    It counts real packets and bytes. `unsent_bytes` are of messages that took none of the link.
    """

    __slots__ = (
        "_busy_time",
        "_control",
        "_port",
        "_timed_bytes",
        "bandwidth",
        "byte_time",
        "bytes",
        "message_bytes",
        "messages",
        "packets",
        "size",
        "time",
        "unsent_bytes",
    )

    def __init__(self, port: Port, bandwidth: float) -> None:
        self._port = port
        self.packets = self.bytes = 0
        self.messages = self.message_bytes = self.unsent_bytes = 0
        # What the first so many bytes that were offered needed, at the speeds of their time.
        self._timed_bytes, self._busy_time = 0, 0.0
        # Nearly every packet is the size of the last, so its time is worked out once.
        self.size = self.time = 0
        self._control = Departures(LONG_AGO)
        self.byte_time = 0.0
        self.set_speed(bandwidth)

    def set_speed(self, bandwidth: float) -> None:
        self._busy_time, self._timed_bytes = self.busy_time(), self._offered_bytes()
        self.bandwidth, self.byte_time = bandwidth, byte_time(bandwidth)
        self._port.byte_time = self.byte_time / MS
        self.expect_size(self.size)

    def expect_size(self, size: int) -> None:
        self.size, self.time = size, self.time_for(size)

    def time_for(self, size: int) -> int:
        return nearest(size * self.byte_time)

    def busy_time(self) -> float:
        """The ns that all it was offered needs."""
        return self._busy_time + (self._offered_bytes() - self._timed_bytes) * self.byte_time

    def _offered_bytes(self) -> int:
        return self._port.offered + self.message_bytes - self.unsent_bytes

    def count_on_from(self, old: "Transmitter") -> None:
        self.packets, self.bytes = old.packets, old.bytes
        self.messages, self.message_bytes = old.messages, old.message_bytes
        self.unsent_bytes, self._busy_time = old.unsent_bytes, old._busy_time
        # Its port is new, and counts what it is offered from 0.
        self._timed_bytes = old._timed_bytes - old._port.offered

    def admit_message(self, size: int, now: int, idle_since: int) -> int:
        """When it will have left, or NEVER.

        Control goes ahead of queued data, in order among itself, and delays the data that comes later.
        """
        control, port = self._control, self._port
        if not control.make_way(now, CONTROL_QUEUE):
            return NEVER
        time = self.time_for(size)
        control.latest = max(control.latest, now) + time
        port.busy_until_ns = max(port.busy_until_ns, idle_since) + time
        return control.latest

    def cut(self, now: int, idle_since: int, keeps_control: bool) -> None:
        if not keeps_control:
            self._control = Departures(LONG_AGO)
        self._port.busy_until_ns = self._control.latest if self._control.latest > now else idle_since

    def retime(self, now: int, slowdown: float) -> None:
        self._control.retime(now, slowdown)
        self._port.busy_until_ns = retimed(self._port.busy_until_ns, now, slowdown)

    def skip(self, length: int) -> None:
        self._control.delay_all(length)
        self._port.busy_until_ns += length
