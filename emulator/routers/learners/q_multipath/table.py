"""Keeps the forwarding table: the learner's splits where there is load, and the idle routes elsewhere."""

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.interface import DRAINED_MS
from emulator.routers.learners.q_multipath.idle_routes import IdleRoutes
from emulator.routers.learners.q_multipath.learner import SplitLearner
from emulator.routers.learners.q_multipath.policy import FAR, TIE
from emulator.routers.pins import Pins
from emulator.routers.port import Port
from emulator.routers.split import SharesTable, Split

if TYPE_CHECKING:
    from emulator.routers.learners.q_multipath.router import SplitRouter

# The wait at which a packet looks for a quicker exit, in packets' transmit times.
_PACKETS_TO_LOOK_ROUND = 16
# Under load a conversation moves after a pause of so many scales, or if its exit is so many packets ahead.
_PAUSE, _SLACK = 0.5, 2
# A transfer may change exit after a pause as long as a queue of this many packets.
_PACKETS_TO_PAUSE = 100
# It leaves a path that prices have made dearer by this share.
_PRICE_TO_MOVE = 0.2


class SplitTable:
    def __init__(self, router: "SplitRouter", routes: IdleRoutes) -> None:
        self._router, self._routes = router, routes
        self.splits = router.forwarding_table
        self.learned_shares = SharesTable()
        self.idle_splits: dict[tuple[Port, ...], Split] = {}
        self.detours: dict[int, list[tuple[float, Port]]] = {}
        self.pins = Pins(0)
        self.learner: SplitLearner | None = None
        # The destinations whose idle route has changed since the last step.
        self.rerouted: set[int] = set()
        self.scale, self.hop_budget = 1.0, 0
        self.salt = router.random.getrandbits(29)

    def _learner_for(self, d: int) -> SplitLearner | None:
        """None if packets for d are to take the idle routes."""
        learner = self.learner
        return learner if learner and learner.is_loaded[d] and d not in self.rerouted else None

    def next_hop(self, destination: int) -> Port | None:
        if self.learner and (learner := self._learner_for(destination)):
            return learner.exits[int(learner.policy[:, destination].argmax())]
        return self._routes.next_hop(destination)

    def estimates(self, port: Port) -> list[float]:
        idle = self._routes.estimates(port)
        if not (learner := self.learner) or port not in learner.rows:
            return idle
        q = learner.q[learner.rows[port]]
        estimates: list[float] = np.where(learner.is_loaded, np.where(q < FAR, q, inf), idle).tolist()
        return estimates

    def split_for(self, d: int) -> Split | None:
        if not (choices := self._routes.downstream(d)):
            return None
        if not (learner := self._learner_for(d)):
            ties = tuple(port for q, port in choices if q <= choices[0][0] * TIE)
            if ties not in self.idle_splits:
                self.idle_splits[ties] = Split(ties, salt=self.salt, pins=self.pins)
            return self.idle_splits[ties]
        flowlet_ms = self._router.settings.flowlet_ms
        pause_ms, slack = (flowlet_ms, inf) if flowlet_ms else (_PAUSE * self.scale, _SLACK)
        shares = learner.policy[:, d].tolist()
        split = Split(learner.exits, shares, pause_ms=pause_ms, slack=slack, salt=self.salt, pins=self.pins)
        split.follow(self.learned_shares, d)
        split.most_hops = self.hop_budget - self._routes.hops[d]
        split.most_wait_ms = _PACKETS_TO_LOOK_ROUND * self.packet_time() or inf
        return split

    def detours_to(self, d: int) -> list[tuple[float, Port]]:
        """The exits to neighbours that are nearer to d than this node is, with their Q."""
        if not (learner := self._learner_for(d)):
            return self._routes.downstream(d)
        exits = zip(learner.q[:, d].tolist(), learner.onward[:, d].tolist(), learner.exits, strict=True)
        return [(q, port) for q, onward, port in exits if onward < learner.value[d] and q < FAR]

    def is_priced(self, port: Port, d: int) -> bool:
        learner, y = self._learner_for(d), self._routes.neighbours[port]
        highest = (y.cost + y.value[d]) * (1 + _PRICE_TO_MOVE)
        return bool(learner and learner.q[learner.rows[port], d] > highest)

    def on_route_changes(self, destinations: Iterable[int]) -> None:
        changed = set(destinations)
        for d in self.splits.keys() & changed:
            del self.splits[d]
        for d in self.detours.keys() & changed:
            del self.detours[d]
        self.pins.forget(changed)
        if self.learner:
            self.rerouted |= changed

    def start_learning(self) -> None:
        self.learner = SplitLearner(self._routes, self._router.exits)
        self.splits.clear()
        self.take_measure_of_network()

    def take_measure_of_network(self) -> None:
        distances = [value for value in self._routes.value if 0 < value < DRAINED_MS]
        self.scale = sum(distances) / len(distances) if distances else 1.0
        # A packet that would use more hops than this takes the idle route, which has no loop.
        self.hop_budget = 2 * max(self._routes.hops)
        long_queue_ms = _PACKETS_TO_PAUSE * self.packet_time() + self.scale
        self.pins.pause_ms = self._router.settings.flowlet_ms or long_queue_ms

    def read_idle_routes(self, learner: SplitLearner) -> None:
        if self.rerouted:
            learner.read_idle_routes()
            self.take_measure_of_network()
            for d in self.rerouted:
                self.splits.pop(d, None)
            self.rerouted.clear()

    def publish(self, learner: SplitLearner, changed: list[int]) -> None:
        self.detours.clear()
        self.learned_shares.update(learner.policy.T.ravel().data)
        self._router.revision += bool(changed) or bool(learner.is_loaded.any())
        in_use = [d for d in changed if d in self.splits]
        rows = zip(in_use, learner.is_loaded[in_use].tolist(), learner.policy.T[in_use].tolist(), strict=True)
        for d, is_loaded, shares in rows:
            if is_loaded and (split := self.splits[d]).pause_ms < inf:
                split.reshare(shares)
            else:
                del self.splits[d]

    def packet_time(self) -> float:
        """On the fastest exit."""
        return REFERENCE_SIZE * min([port.byte_time for port in self._router.exits])
