"""What a direction of a link does once a packet has left: it delays it, and may lose it."""

from random import Random

from emulator.engine.kernel.convoy import Convoy
from emulator.engine.kernel.departures import retimed
from emulator.network.packet import Carried, Packet
from emulator.network.streams import stream
from emulator.network.units import LONG_AGO, MS


class Envelope(Carried):
    """A control message, its time on the wire in ms, and how many packets and messages have been sent."""

    __slots__ = ("count", "flight_time", "message")

    def fill(self, message: object, flight_time: float, count: int) -> None:
        self.message, self.flight_time, self.count, self.behind = message, flight_time, count, None


class LossStreams:
    """Apart for data and control, so that a chattier router does not change which packets are lost."""

    def __init__(self, seed: int, *name: object) -> None:
        self._name = seed, name
        self._streams: dict[str, Random] = {}

    def draw(self, kind: str) -> float:
        if kind not in self._streams:
            self._streams[kind] = stream(self._name[0], *self._name[1], kind)
        return self._streams[kind].random()


class Wire:
    """It owns all that the transmitter has accepted, each with the time at which it will arrive."""

    __slots__ = (
        "_departed",
        "_drift",
        "_drift_from",
        "_drifts_since",
        "_latest_arrives",
        "latency",
        "least_latency",
        "loss",
        "losses",
        "messages",
        "packets",
    )

    def __init__(self, latency: int, loss: float, losses: LossStreams, packets: Convoy, messages: Convoy):
        self.loss, self.losses = loss, losses
        self.packets, self.messages = packets, messages
        self._latest_arrives = LONG_AGO
        # The orders of those that had already left when it was last retimed. They keep their arrival times.
        self._departed: frozenset[int] = frozenset()
        self.move(latency, 0.0, latency, 0)

    def put_message(self, message: object, count: int, due: int, order: int) -> None:
        envelope: Envelope = Envelope.__new__(Envelope)
        envelope.fill(message, self.latency / MS, count)
        self.messages.put(envelope, due, order)

    def move(self, latency: int, drift: float, least: int, now: int) -> None:
        """From now on the latency changes by `drift` in each ns. What is under way keeps its time."""
        self.latency, self.least_latency = latency, least
        self._drift, self._drift_from, self._drifts_since = drift, latency, now

    def follow_drift(self, now: int, leaves: int) -> None:
        """A falling latency must not let a packet overtake the one before it."""
        latency = self._drift_from + int(self._drift * (now - self._drifts_since))
        self.latency = max(latency, self.least_latency, self._latest_arrives - leaves)
        self._latest_arrives = leaves + self.latency

    def retime(self, latency: int, byte_time: float, slowdown: float, now: int) -> None:
        """What has not yet left goes so much slower than at `byte_time`, and with the new latency."""
        departed = set()
        for convoy in (self.packets, self.messages):
            for item in convoy.take_all():
                arrives, leaves = item.due, item.due - self.latency
                if leaves <= now or item.order in self._departed:
                    departed.add(item.order)
                elif isinstance(item, Packet):
                    arrives = retimed(leaves, now, slowdown) + latency
                    unsent = min(leaves - now, round(item.size * byte_time))
                    item.cost += round(unsent * (slowdown - 1)) + latency - self.latency
                else:
                    arrives, item.flight_time = retimed(leaves, now, slowdown) + latency, latency / MS
                convoy.put(item, arrives, item.order)
        self._departed = frozenset(departed)
        if latency != self.latency:
            self.move(latency, 0.0, latency, now)
