"""Puts the parts together: idle routes, tolls, the learner, and the forwarding table."""

from abc import abstractmethod
from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np

from emulator.network.packet import REFERENCE_SIZE, Packet
from emulator.routers.interface import DRAINED_MS, HOLD, Decision
from emulator.routers.learners.q_multipath.advertising import (
    LoadAdvert,
    advert_bytes,
    advert_interval,
    as_sent,
    validity,
)
from emulator.routers.learners.q_multipath.idle_routes import IdleRoutes
from emulator.routers.learners.q_multipath.learner import SplitLearner
from emulator.routers.learners.q_multipath.loop_avoidance import hop_budget
from emulator.routers.learners.q_multipath.policy import FAR, TIE
from emulator.routers.learners.q_multipath.prices import ExitMeter
from emulator.routers.learners.q_multipath.settings import QMultipathSettings
from emulator.routers.pins import Pins
from emulator.routers.port import Port
from emulator.routers.split import SharesTable, Split

# Learning stops after this many steps with nothing to balance.
_STEPS_TO_SLEEP = 10
# In packets' transmit times: the shortest step, and the wait at which a packet looks for a quicker exit.
_PACKETS_A_STEP, _PACKETS_TO_LOOK_ROUND = 20, 16
# Under load a conversation moves after a pause of so many scales, or if its exit is so many packets ahead.
_PAUSE, _SLACK = 0.5, 2
# A step's effect is heard a round trip later. Steps that are shorter than this many scales are smaller.
_LEAST_STEP_IN_SCALES = 0.5
_MOST_HELD = 500
# A transfer meets a queue in each of its round trips, so that counts for more than it does for one packet.
_WAITS_A_TRANSFER = 2
# A transfer may change exit after a pause as long as a queue of this many packets.
_PACKETS_TO_PAUSE = 100
# Its exit is also reviewed now and then, and left if prices have made that path dearer by this share.
_PAUSES_TO_REVIEW, _LEAST_REVIEW_MS, _PRICE_TO_MOVE = 8, 500, 0.2
# How much a packet that left a short queue counts towards that exit's use. From a long one it counts in full.
_HINT = 0.5


class SplitRouter(IdleRoutes):
    """Learns a split for each destination, from tolls that a subclass sets."""

    can_freeze = True
    # Whether a packet that meets a long queue looks for a quicker exit, whatever the split says.
    dodges_queues = True

    def start(self) -> None:
        self.learns_splits = not self.is_frozen
        self.splits = self.forwarding_table
        self.learned_shares = SharesTable()
        self.idle_splits: dict[tuple[Port, ...], Split] = {}
        self.detours: dict[int, list[tuple[float, Port]]] = {}
        self.pins = Pins(0)
        self.meters = {port: ExitMeter(port, self.pins, self.now) for port in self.exits}
        self.learner: SplitLearner | None = None
        # The destinations whose idle route has changed since the last step.
        self.rerouted: set[int] = set()
        self.advertised_at: dict[Port, float] = {}
        self.calm_steps = self.held = 0
        self.scale, self.hop_budget = 1.0, 0
        self.salt = self.random.getrandbits(29)
        super().start()

    # Forwarding

    def next_hop(self, destination: int) -> Port | None:
        if learner := self._learner_for(destination):
            return learner.exits[int(learner.policy[:, destination].argmax())]
        return super().next_hop(destination)

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        d = packet.destination
        if not (split := self.splits.get(d) or self._split_for(d)):
            return self._without_route(packet)
        self.splits[d] = split
        if packet.is_tcp:
            return self._place(packet, came_by, split)
        port = split.pick(packet, self.now)
        is_slow = port.is_congested or port.wait > split.most_wait_ms
        if is_slow or port is came_by or packet.hops >= split.most_hops:
            return self.divert(packet, came_by, port)
        return port

    def _place(self, packet: Packet, came_by: Port | None, split: Split) -> Port:
        """TCP takes reordering for loss, so a transfer is given one exit."""
        d, pins, now = packet.destination, self.pins, self.now
        if not pins.pause_ms:
            self._take_measure_of_network()
        port = pins.exit_of(packet, now)
        if packet.hops >= split.most_hops:
            port = super().next_hop(d)
        elif not port or port is came_by or not self.is_usable(port) or self._is_priced(port, d):
            choices = [
                (q + _WAITS_A_TRANSFER * one.wait, self.random.random(), one)
                for q, one in self._detours(d)
                if one is not came_by
            ]
            port = min(choices)[2] if choices else None
        port = port or split.pick(packet, now)
        review_ms = self.random.uniform(1, 3) * max(_LEAST_REVIEW_MS, _PAUSES_TO_REVIEW * pins.pause_ms)
        pins.pin(packet, port, now, now + review_ms)
        self.note_queue(port)
        return port

    def _is_priced(self, port: Port, d: int) -> bool:
        learner, y = self._learner_for(d), self.neighbours[port]
        return bool(
            learner and learner.q[learner.rows[port], d] > (y.cost + y.value[d]) * (1 + _PRICE_TO_MOVE)
        )

    def divert(self, packet: Packet, came_by: Port | None, planned: Port) -> Decision:
        """Takes the downstream exit that is quickest, given the queues as they are now."""
        d = packet.destination
        if packet.hops >= self.splits[d].most_hops and (idle := super().next_hop(d)):
            return idle
        self.note_queue(planned)
        if planned is not came_by and (self.settings.flowlet_ms or not self.dodges_queues):
            return planned
        if d not in self.detours:
            self.detours[d] = self._detours(d)
        chosen, least = planned, (True, inf)
        for q, port in self.detours[d]:
            if port is not came_by and (cost := (port.is_congested, q + port.wait)) < least:
                chosen, least = port, cost
        if chosen is not planned and planned is not came_by:
            self.meters[planned].turned_away += (
                packet.size * packet.weight * (1 if planned.is_congested else _HINT)
            )
        return chosen

    def note_queue(self, port: Port) -> None:
        if port.is_congested:
            self._wake()

    def on_route_changes(self, destinations: Iterable[int]) -> None:
        changed = set(destinations)
        for d in self.splits.keys() & changed:
            del self.splits[d]
        for d in self.detours.keys() & changed:
            del self.detours[d]
        self.pins.forget(changed)
        if self.learner:
            self.rerouted |= changed

    def release(self, destination: int | None = None) -> None:
        self.held = 0
        super().release(destination)

    def _learner_for(self, d: int) -> SplitLearner | None:
        """None if packets for d are to take the idle routes."""
        learner = self.learner
        return learner if learner and learner.is_loaded[d] and d not in self.rerouted else None

    def _split_for(self, d: int) -> Split | None:
        if not (choices := self.downstream(d)):
            return None
        if not (learner := self._learner_for(d)):
            ties = tuple(port for q, port in choices if q <= choices[0][0] * TIE)
            return self.idle_splits.get(ties) or self.idle_splits.setdefault(
                ties, Split(ties, salt=self.salt, pins=self.pins)
            )
        flowlet_ms = self.settings.flowlet_ms
        pause_ms, slack = (flowlet_ms, inf) if flowlet_ms else (_PAUSE * self.scale, _SLACK)
        split = Split(
            learner.exits,
            learner.policy[:, d].tolist(),
            pause_ms=pause_ms,
            slack=slack,
            salt=self.salt,
            pins=self.pins,
        )
        split.follow(self.learned_shares, d)
        split.most_hops = self.hop_budget - self.hops[d]
        split.most_wait_ms = _PACKETS_TO_LOOK_ROUND * self._packet_time() or inf
        return split

    def _detours(self, d: int) -> list[tuple[float, Port]]:
        """The exits to neighbours that are nearer to d than this node is, with their Q."""
        if not (learner := self._learner_for(d)):
            return self.downstream(d)
        exits = zip(learner.q[:, d].tolist(), learner.onward[:, d].tolist(), learner.exits, strict=True)
        return [(q, port) for q, onward, port in exits if onward < learner.value[d] and q < FAR]

    def _without_route(self, packet: Packet) -> Decision:
        """At high rates no buffer could hold the packets, so they take any exit that might lead on."""
        d = packet.destination
        if not self.waits_for_route(d):
            return None
        self.held += packet.weight
        if self.held > _MOST_HELD and packet.hops < self.node_count:
            offers = [y for y in self.usable if not y.is_suspect and (y.value[d] < inf or y.hops[d])]
            if offers:
                return min(offers, key=lambda y: (y.cost + y.value[d], y.cost)).port
        return HOLD

    # Learning

    def estimates(self, port: Port) -> list[float]:
        idle = super().estimates(port)
        if not (learner := self.learner) or port not in learner.rows:
            return idle
        q = learner.q[learner.rows[port]]
        estimates: list[float] = np.where(learner.is_loaded, np.where(q < FAR, q, inf), idle).tolist()
        return estimates

    def load_price(self, port: Port) -> float:
        return self.meters[port].toll

    def on_message(self, port: Port, message: Any) -> None:
        if not isinstance(message, LoadAdvert):
            super().on_message(port, message)
        elif learner := self._wake():
            learner.hear(port, message, self.now)

    def on_new_port(self, port: Port) -> None:
        super().on_new_port(port)
        if port.is_exit:
            self.meters[port] = ExitMeter(port, self.pins, self.now)
            if self.learner:
                self._start_learning()

    def on_port_gone(self, port: Port) -> None:
        super().on_port_gone(port)
        self.idle_splits.clear()
        self.advertised_at.pop(port, None)
        self.pins.forget_port(port)
        if self.meters.pop(port, None) and self.learner:
            self._start_learning()

    def on_hello_timer(self) -> None:
        if not self.learner:
            for meter in self.meters.values():
                meter.read(self.now)
                if meter.is_busy:
                    self._wake()

    def _wake(self) -> SplitLearner | None:
        if self.exits and self.learns_splits and not self.learner:
            self._start_learning()
            self.after(self.random.uniform(0.5, 1) * self._step_ms(), self._step)
        self.calm_steps = 0
        return self.learner

    def _start_learning(self) -> None:
        self.learner = SplitLearner(self)
        self.splits.clear()
        self._take_measure_of_network()

    def _take_measure_of_network(self) -> None:
        distances = [value for value in self.value if 0 < value < DRAINED_MS]
        self.scale = sum(distances) / len(distances) if distances else 1.0
        self.hop_budget = hop_budget(max(self.hops))
        self.pins.pause_ms = self.settings.flowlet_ms or _PACKETS_TO_PAUSE * self._packet_time() + self.scale

    def _step(self) -> None:
        learner, settings, meters, step_ms = (
            self.learner,
            self.settings,
            self.meters.values(),
            self._step_ms(),
        )
        assert learner
        if self.rerouted:
            learner.read_idle_routes()
            self._take_measure_of_network()
            for d in self.rerouted:
                self.splits.pop(d, None)
            self.rerouted.clear()
        pace = min(step_ms / (_LEAST_STEP_IN_SCALES * self.scale), 1)
        for meter in meters:
            meter.read(self.now)
        self.reprice(pace)
        rate = pace * settings.learning_rate * max([meter.trust for meter in meters]) ** 0.5
        self._publish(learner, learner.step([meter.toll for meter in meters], rate, self.now).tolist())
        if (is_loaded := learner.is_loaded.any()) and self.is_relay:
            self._advertise(learner, step_ms)
        is_busy = is_loaded or any(meter.is_busy or meter.price for meter in meters)
        self.calm_steps = 0 if is_busy else self.calm_steps + 1
        if self.calm_steps < _STEPS_TO_SLEEP:
            self.after(step_ms, self._step)
        else:
            self.learner = None

    @abstractmethod
    def reprice(self, pace: float) -> None:
        """Sets each meter's toll."""

    def _publish(self, learner: SplitLearner, changed: list[int]) -> None:
        self.detours.clear()
        self.learned_shares.update(learner.policy.T.ravel().data)
        self.revision += bool(changed) or bool(learner.is_loaded.any())
        in_use = [d for d in changed if d in self.splits]
        rows = zip(in_use, learner.is_loaded[in_use].tolist(), learner.policy.T[in_use].tolist(), strict=True)
        for d, is_loaded, shares in rows:
            if is_loaded and (split := self.splits[d]).pause_ms < inf:
                split.reshare(shares)
            else:
                del self.splits[d]

    def _advertise(self, learner: SplitLearner, step_ms: float) -> None:
        surcharges, now, count = as_sent(learner.surcharges), self.now, self.endpoint_count
        reliances, size, unused = learner.reliances(), advert_bytes(count), np.zeros(count, np.int8)
        for port in self.ports:
            interval = advert_interval(port, count, step_ms, self.settings.control_share)
            if (
                port.is_entry
                and port.up_inbound
                and now >= self.advertised_at.get(port, -inf) + 0.99 * interval
            ):
                self.advertised_at[port] = now
                advert = LoadAdvert(
                    surcharges, reliances.get(port.neighbour, unused), validity(interval + step_ms)
                )
                self.send(port, advert, size)

    def _step_ms(self) -> float:
        return max(self.settings.batch_ms, _PACKETS_A_STEP * self._packet_time())

    def _packet_time(self) -> float:
        """On the fastest exit."""
        return REFERENCE_SIZE * min([port.byte_time for port in self.exits])


class QMultipath(SplitRouter):
    """Q-routing that learns a split for each destination, from the prices that full links charge."""

    class Settings(QMultipathSettings):
        pass

    settings: Settings

    def reprice(self, pace: float) -> None:
        for meter in self.meters.values():
            meter.reprice(self.settings.target, pace * self.settings.price_rate, self.scale)
