"""What is measured of the network itself as a run goes on. The monitor measures its packets."""

from collections.abc import Callable

from emulator.engine.measures.convergence import Recovery, RouteChanges, RouteLog
from emulator.engine.measures.drains import DrainWatch
from emulator.engine.measures.link_meter import LinkMeter, Utilisation
from emulator.engine.measures.partitions import Partitions
from emulator.engine.measures.routes import broken_pairs, revisions, share_optimal
from emulator.engine.network import Network
from emulator.network.units import NEVER
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan


class NetworkMeasures:
    def __init__(self, plan: Plan, network: Network, state: FaultState) -> None:
        self.recovery = Recovery(network, plan.router.kind)
        self.route_log = RouteLog(network)
        self.route_changes = RouteChanges(network, NEVER)
        self.partitions = Partitions(state)
        self.meter = LinkMeter(network)
        self.drains = DrainWatch(network, self.meter, state)
        # Measured once the figures begin to count.
        self.utilisation: Utilisation | None = None
        # As of the scenario's end. Control is the messages and bytes sent since the warm-up.
        self.routes_optimal: float | None = None
        self.pairs_broken = 0
        self.control = (0, 0)
        self.has_revised = self.has_idle_service = False
        self._network = network
        self._control_in_warmup = (0, 0)
        self._first_revisions: list[object] = []

    def start(self) -> None:
        """Call once the routers have booted."""
        self._first_revisions = revisions(self._network)

    def leave_out_control(self) -> None:
        """All that has been sent so far."""
        self._control_in_warmup = self._all_control()

    def begin_if_due(self, plan: Plan) -> None:
        now, warmup = self._network.now, plan.scenario.warmup
        if 0 < now == warmup:
            self.leave_out_control()
        # Following every route is slow, so this is done only for a scenario that asks.
        if now == warmup and plan.expects("route_changes"):
            self.route_changes = RouteChanges(self._network, now)
        if not self.utilisation and now >= max(warmup, plan.judged_from):
            self.utilisation = Utilisation(self._network, self.meter)
            self.recovery.on_moved = self.utilisation.note_routes_moved

    def next_look(self, next_activity: Callable[[], int]) -> int:
        """At the routes."""
        return min(self.recovery.next_check(next_activity), self.route_changes.next_look)

    def look(self, is_last: bool = False) -> None:
        """For whichever measure is due."""
        if is_last or self.recovery.is_due:
            self.recovery.check()
        if self._network.now >= self.route_changes.next_look:
            self.route_changes.look()

    def end_stretch(self, plan: Plan) -> None:
        """Call just before each change to the network or the traffic."""
        self.drains.end_stretch(plan)
        if self.utilisation:
            self.utilisation.end_stretch()

    def finish(self, plan: Plan, latest_incident: int) -> None:
        """Call at the scenario's end. After it, routes would follow the fading load."""
        self.route_log.look(plan, latest_incident)
        self.drains.end_stretch(plan)
        self.routes_optimal = share_optimal(self._network)
        if plan.expects("route_changes"):
            self.route_changes.look()
        if plan.expects("pairs_broken"):
            self.pairs_broken = len({pair for some in broken_pairs(self._network) for pair in some})
        if self.utilisation:
            self.utilisation.finish()
        messages, size = self._all_control()
        self.control = messages - self._control_in_warmup[0], size - self._control_in_warmup[1]
        self.has_revised = self._first_revisions != revisions(self._network)
        served = [node.processor.offered for node in self._network.nodes if node.processor]
        self.has_idle_service = bool(served) and not any(served)

    def _all_control(self) -> tuple[int, int]:
        readings = self.meter.read()
        return round(readings.messages.sum()), round(readings.message_bytes.sum())
