"""Gives each TCP transfer one exit, as it takes reordering for loss: the one by which it would finish first.

time(y) = round trips * (Q(d,y) + wait) + bytes / the speed that its share and its window allow
"""

from math import inf, log2
from typing import TYPE_CHECKING

from emulator.network.packet import Packet
from emulator.routers.interface import DRAINED_MS
from emulator.routers.learners.q_multipath.adjacency import byte_time_of
from emulator.routers.learners.q_multipath.windows import Gauge, Windows
from emulator.routers.pins import Pin, has_data
from emulator.routers.port import Port
from emulator.routers.split import Split

if TYPE_CHECKING:
    from emulator.routers.learners.q_multipath.router import SplitRouter

_INITIAL_WINDOW = 15_000
# Its exit is reviewed now and then, and once it is long, each time that its bytes double.
_PAUSES_TO_REVIEW, _LEAST_REVIEW_MS = 8, 500
_LONG = 10 * _INITIAL_WINDOW
# A move reorders its packets, so another exit must take less than this share of the time.
_TIME_TO_MOVE = 0.7
_LEAST_FREE = 0.05


class TransferPlacer:
    def __init__(self, router: "SplitRouter") -> None:
        self._router, self._routes, self._table = router, router.routes, router.table
        self._pins, self._windows = router.table.pins, Windows()

    def place(self, packet: Packet, came_by: Port | None, split: Split) -> Port:
        router, pins, now = self._router, self._pins, self._router.now
        self._table.take_measure_of_network()
        pin = pins.record_of(packet, now)
        self._measure_window(packet, pin)
        # The handshake's exit does not bind the data.
        present = pins.exit_of(packet, now) if pin.bytes or not has_data(packet) else None
        if packet.hops >= split.most_hops:
            port = self._routes.next_hop(packet.destination)
        else:
            port = self._quickest(packet, pin, present, came_by)
        port = port or split.pick(packet, now)
        review_ms = max(_LEAST_REVIEW_MS, _PAUSES_TO_REVIEW * pins.pause_ms)
        review_at = now + router.random.uniform(1, 3) * review_ms
        if has_data(packet) and (gauge := self._gauge(packet, pin, port)).is_on_trial:
            review_at = min(review_at, gauge.due)
        pins.pin(packet, port, now, review_at, max(2 * pin.bytes, _LONG))
        return port

    def _quickest(self, packet: Packet, pin: Pin, present: Port | None, came_by: Port | None) -> Port | None:
        # A handshake or an ACK needs a short way, and no wide one.
        d, size = packet.destination, 0.0
        if pin.bytes or has_data(packet):
            # A transfer that has sent much is likely to send as much again.
            size = max(pin.bytes, self._pins.usual_bytes()) or _INITIAL_WINDOW
        # One for the first window, and one for each doubling.
        round_trips = 1 + log2(max(size / _INITIAL_WINDOW, 1))
        window = self._windows.limit((packet.source, d), self._router.now)
        choices = []
        for q, surcharge, port in self._table.ways_to(d, present):
            if port is not came_by:
                # The queue on its present exit is partly of its own making.
                wait = 0 if present else port.wait
                byte_time = self._byte_time(d, pin, port, surcharge)
                if window < inf:
                    byte_time = max(byte_time, self._round_trip(packet, port) / window)
                time = round_trips * (q + wait) + size * byte_time
                time *= _TIME_TO_MOVE if port is present else 1
                choices.append((time, self._router.random.random(), port))
        return min(choices)[2] if choices else None

    def _gauge(self, packet: Packet, pin: Pin, port: Port) -> Gauge:
        """A way that is much longer than the shortest is on trial until it gives the promised speed."""
        gauge: Gauge | None = pin.notes
        if gauge is None or gauge.port is not port:
            round_trip, shortest = self._round_trip(packet, port), 2 * self._shortest(packet)
            window = self._windows.last_limit((packet.source, packet.destination))
            is_longer = _TIME_TO_MOVE * round_trip > shortest
            widest = gauge.widest if gauge else 0.0
            gauge = Gauge(port, round_trip, self._router.now, pin.bytes, window, widest, is_longer)
            pin.notes = gauge
        return gauge

    def _measure_window(self, packet: Packet, pin: Pin) -> None:
        gauge, now = pin.notes, self._router.now
        if gauge and now >= gauge.due and now > gauge.since and gauge.port in self._routes.neighbours:
            byte_time = self._byte_time(packet.destination, pin, gauge.port, 0)
            self._windows.measure(gauge, (packet.source, packet.destination), pin.bytes, now, byte_time)

    def _round_trip(self, packet: Packet, port: Port) -> float:
        """By this exit in an idle network, with ACKs on the shortest way back."""
        y, d = self._routes.neighbours[port], packet.destination
        return 2 * self._shortest(packet) + y.cost + y.value[d] - self._routes.value[d]

    def _shortest(self, packet: Packet) -> float:
        """From its source through this node. The way here is taken to be as long as the way back."""
        behind = self._routes.value[packet.source]
        return (behind if behind < DRAINED_MS else 0) + self._routes.value[packet.destination]

    def _byte_time(self, d: int, pin: Pin, port: Port, surcharge: float) -> float:
        """At the narrower of this exit and the route beyond, whose crowding is known only by its prices."""
        router, pins = self._router, self._pins
        # A short transfer that fled every crowd would take long ways, on which it slows more than it gains.
        others = pins.load_on(port).others(pin, router.now, pins.pause_ms) if pin.bytes >= _LONG else 0
        free = max(1 - router.balancer.meters[port].open_loop_use, _LEAST_FREE)
        beyond = byte_time_of(self._routes.neighbours[port].slowness[d])
        return max(port.byte_time * (1 + others) / free, beyond * (1 + surcharge / self._table.scale))
