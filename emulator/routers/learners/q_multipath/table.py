"""Keeps the forwarding table: the learner's splits where there is load, and the idle routes elsewhere."""

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING, Any, Final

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
PACKETS_TO_LOOK_ROUND: Final = 16
# Under load a conversation moves after a pause of so many scales, or if its exit is so many packets ahead.
_PAUSE, _SLACK = 0.5, 2
# A transfer may change exit after a pause as long as a queue of this many packets.
_PACKETS_TO_PAUSE: Final = 100
# A node in the middle of a small network is near all others, but a detour may reach it late.
_LEAST_SPARE_HOPS: Final = 5


class SplitTable:
    def __init__(self, router: "SplitRouter", routes: IdleRoutes) -> None:
        self._router, self._routes = router, routes
        router.exit_table[:] = [None] * len(routes.value)
        # By destination: a split, or None until a packet needs one.
        self.splits: list[Any] = router.exit_table
        self.learned_shares = SharesTable()
        self.idle_splits: dict[tuple[Port, ...], Split] = {}
        self._detours: dict[int, list[tuple[float, Port]]] = {}
        self.pins = Pins(0)
        self.pins.passing = self.pins.load_on(router.processor) if router.processor else None
        self.learner: SplitLearner | None = None
        # The destinations whose idle route has changed since the last step.
        self.rerouted: set[int] = set()
        self.scale, self.hop_budget, self._is_measured = 1.0, 0, False
        self.salt = router.random.getrandbits(29)

    def _learner_for(self, d: int) -> SplitLearner | None:
        """None if packets for d are to take the idle routes."""
        learner = self.learner
        if learner is None or not learner.is_loaded(d):
            return None
        return learner if d not in self.rerouted or self._still_leads_on(learner, d) else None

    def _still_leads_on(self, learner: SplitLearner, d: int) -> bool:
        """Whether the split can stand until the next step. A lossy link's cost changes all the time."""
        for column, port in enumerate(learner.exits):
            y = self._routes.neighbours[port]
            if learner.policy.shares[d, column] and (y.is_suspect or y.cost + y.value[d] >= DRAINED_MS):
                return False
        return True

    def next_hop(self, destination: int) -> Port | None:
        if (learner := self._learner_for(destination)) is not None:
            shares = learner.policy.shares_to(destination)
            return learner.exits[shares.index(max(shares))]
        return self._routes.next_hop(destination)

    def estimates(self, port: Port) -> list[float]:
        estimates, learner = self._routes.estimates(port), self.learner
        if learner is not None and port in learner.columns:
            column = learner.columns[port]
            for d in range(len(estimates)):
                if learner.is_loaded(d):
                    estimates[d] = learner.policy.q[d, column] if learner.policy.q[d, column] < FAR else inf
        return estimates

    def split_for(self, d: int) -> Split | None:
        if not (choices := self._routes.downstream(d)):
            return None
        if not (learner := self._learner_for(d)):
            ties = tuple([port for q, port in choices if q <= choices[0][0] * TIE])
            if ties not in self.idle_splits:
                self.idle_splits[ties] = Split(ties, salt=self.salt, pins=self.pins)
            return self.idle_splits[ties]
        flowlet_ms = self._router.settings.flowlet_ms
        pause_ms, slack = (flowlet_ms, inf) if flowlet_ms else (_PAUSE * self.scale, _SLACK)
        shares = learner.policy.shares_to(d)
        split = Split(learner.exits, shares, pause_ms=pause_ms, slack=slack, salt=self.salt, pins=self.pins)
        split.follow(self.learned_shares, d)
        split.most_hops = self.hop_budget - self._routes.hops[d]
        split.most_wait_ms = PACKETS_TO_LOOK_ROUND * self.packet_time() or inf
        return split

    def detours_to(self, d: int) -> list[tuple[float, Port]]:
        """The exits to neighbours that are nearer to d than this node is, with their Q."""
        if d in self.rerouted or not (learner := self._learner_for(d)):
            return self._routes.downstream(d)
        return [
            (learner.policy.q[d, column], port)
            for column, port in enumerate(learner.exits)
            if learner.onward[d, column] < learner.value[d] and learner.policy.q[d, column] < FAR
        ]

    def quickest_exit(self, d: int, came_by: Port | None) -> Port | None:
        """Of the detours, given the queues as they are now. One that is congested comes last."""
        if d not in self._detours:
            self._detours[d] = self.detours_to(d)
        chosen, is_least_congested, least = None, True, inf
        for q, port in self._detours[d]:
            is_congested, q = port.is_congested, q + port.wait
            is_better = q < least if is_congested == is_least_congested else not is_congested
            if is_better and port is not came_by:
                chosen, is_least_congested, least = port, is_congested, q
        return chosen

    def way_round(self, d: int, came_by: Port | None, hops: int) -> Port | None:
        """For a packet that would be dropped: the best exit with room, even if it leads further away."""
        chosen, least = None, self._routes.value[d] + DRAINED_MS / 2
        for y in self._routes.usable:
            q, port = y.cost + y.value[d] + y.port.wait, y.port
            is_open = port is not came_by and not port.is_congested and not y.is_suspect
            if is_open and q < least and hops + y.hops[d] < self.hop_budget:
                chosen, least = port, q
        return chosen

    def ways_to(self, d: int, present: Port | None) -> list[tuple[float, float, Port]]:
        """For a transfer: each exit's Q, and what prices have added beyond it.

        Those that lead nearer in an idle network stay open, as a wide route may be worth its price.
        """
        learner, ways = None if d in self.rerouted else self.learner, []
        for y in self._routes.usable:
            q, onward, is_nearer = y.cost + y.value[d], y.value[d], y.value[d] < self._routes.value[d]
            if learner is not None:
                column = learner.columns[y.port]
                q, onward = learner.policy.q[d, column], learner.onward[d, column]
                is_nearer = is_nearer or onward < learner.value[d]
            if (is_nearer or y.port is present) and q < FAR and not y.is_suspect:
                ways.append((q, max(onward - y.value[d], 0.0), y.port))
        return ways

    def on_route_changes(self, destinations: Iterable[int]) -> None:
        for d in destinations:
            self._is_measured = False
            self.splits[d] = None
            self.pins.forget(d)
            if self._detours:
                self._detours.pop(d, None)
            if self.learner is not None:
                self.rerouted.add(d)

    def start_learning(self) -> None:
        self.learner = SplitLearner(self._routes, self._router.exits)
        self.splits[:] = [None] * len(self.splits)
        self.take_measure_of_network()

    def take_measure_of_network(self) -> None:
        if self._is_measured:
            return
        self._is_measured = True
        distances = [value for value in self._routes.value if 0 < value < DRAINED_MS]
        self.scale = sum(distances) / len(distances) if distances else 1.0
        # A packet that would use more hops than this takes the idle route, which has no loop.
        longest = max(self._routes.hops)
        self.hop_budget = longest + max(longest, _LEAST_SPARE_HOPS)
        long_queue_ms = _PACKETS_TO_PAUSE * self.packet_time() + self.scale
        self.pins.pause_ms = self._router.settings.flowlet_ms or long_queue_ms

    def read_idle_routes(self, learner: SplitLearner) -> None:
        if self.rerouted:
            learner.read_idle_routes()
            self.take_measure_of_network()
            for d in self.rerouted:
                self.splits[d] = None
            self.rerouted.clear()

    def publish(self, learner: SplitLearner, changed: list[int]) -> None:
        self._detours.clear()
        self.learned_shares.update(learner.policy.shares)
        if changed or learner.loaded_count:
            self._router.revision += 1
            self._router.rebalancings += 1
        for d in changed:
            if (split := self.splits[d]) is None:
                continue
            if learner.is_loaded(d) and split.pause_ms < inf:
                split.reshare(learner.policy.shares_to(d))
            else:
                self.splits[d] = None

    def packet_time(self) -> float:
        """On the fastest exit."""
        return REFERENCE_SIZE * min([port.byte_time for port in self._router.exits])
