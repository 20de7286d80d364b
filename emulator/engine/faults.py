"""Applies changes to the running network. A channel is down while any cause holds."""

from collections import defaultdict
from itertools import count

from emulator.engine.calendar import FAULTS, first_order
from emulator.engine.monitor import NOBODY
from emulator.engine.network import Network
from emulator.network.draft import LEAST_LATENCY
from emulator.network.packet import LINK_DOWN, NODE_DOWN
from emulator.network.topology import Direction
from emulator.scenario.changes import (
    Change,
    Degradation,
    Lift,
    LinkAdded,
    LinkFailure,
    LinkRepair,
    NodeFailure,
    NodeRestart,
)
from emulator.scenario.plan import Plan


class Faults:
    def __init__(self, plan: Plan, network: Network) -> None:
        self._network = network
        self._detect_after = plan.scenario.detect_after
        self._router_sees_live_map = plan.router.kind.sees == "live map"
        # The faults in force, oldest first, each with the incident that it came from.
        self._on_link: defaultdict[Direction, dict[LinkFailure | Degradation, int]] = defaultdict(dict)
        self._on_node: defaultdict[int, dict[NodeFailure, int]] = defaultdict(dict)
        # The directions that changes have touched, for a recorder to take.
        self.touched: set[Direction] = set()
        self._orders = count(first_order(FAULTS))

    def apply(self, change: Change, incident: int) -> None:
        match change:
            case LinkFailure(_, directions) | Degradation(_, directions):
                for direction in directions:
                    self._on_link[direction][change] = incident
                self._settle(directions)
            case Lift(LinkFailure(_, directions) | Degradation(_, directions) as fault):
                for direction in directions:
                    self._on_link[direction].pop(fault, None)
                self._settle(directions)
            case LinkRepair(directions, scope):
                for direction in directions:
                    faults = self._on_link[direction]
                    self._on_link[direction] = {
                        fault: faults[fault] for fault in faults if fault.scope != scope
                    }
                self._settle(directions)
            case NodeFailure(_, node):
                self._on_node[node][change] = incident
                self._settle_node(node)
            case Lift(NodeFailure(_, node) as crash):
                self._on_node[node].pop(crash, None)
                self._settle_node(node)
            case NodeRestart(node):
                if not self._on_node[node]:
                    self.apply(NodeFailure(NOBODY, node), incident)
                self._on_node[node] = {
                    crash: by for crash, by in self._on_node[node].items() if crash.permanent
                }
                self._settle_node(node)
            case LinkAdded(link):
                self._settle(self._network.add_link(link))
            case _:
                raise NotImplementedError(f"no rule applies {change}")

    def finish_instant(self) -> None:
        """Call once all the changes of one instant are applied."""
        network = self._network
        network.refresh()
        if self._router_sees_live_map:
            for node in network.nodes:
                node.inbox.put(
                    (self._detected_at(), next(self._orders), node.receive_map, network.best_routes(), None)
                )

    def in_force(self, direction: Direction) -> set[int]:
        """The incidents whose faults now hold on a channel."""
        return {*self._causes(direction).values(), *self._on_link[direction].values()}

    def _detected_at(self) -> int:
        return self._network.calendar.now + self._detect_after

    def _settle_node(self, index: int) -> None:
        node, crashes, now = self._network.nodes[index], self._on_node[index], self._network.calendar.now
        node.blame_for_crash = next(iter(crashes.values()), NOBODY)
        if crashes and node.running:
            node.crash(now)
        self._settle([(port.link, True) for port in node.ports])
        if not crashes and not node.running:
            node.boot(now)

    def _settle(self, directions: list[Direction]) -> None:
        for link in sorted({link for link, _ in directions}):
            causes = {forward: self._causes((link, forward)) for forward in (True, False)}
            for forward in (True, False):
                self.touched.add((link, forward))
                self._set_quality((link, forward))
                self._set_state((link, forward), causes[forward], way_back_is_up=not causes[not forward])
            self._signal(link, causes)

    def _causes(self, direction: Direction) -> dict[LinkFailure | NodeFailure, int]:
        channel = self._network.channels[direction]
        crashes = [*self._on_node[channel.source].items(), *self._on_node[channel.target].items()]
        cuts = [
            (fault, by) for fault, by in self._on_link[direction].items() if isinstance(fault, LinkFailure)
        ]
        return dict([*crashes, *cuts])

    def _set_state(
        self, direction: Direction, causes: dict[LinkFailure | NodeFailure, int], way_back_is_up: bool
    ) -> None:
        channel = self._network.channels[direction]
        was = channel.up, channel.carries_control
        channel.up = not causes
        # A link known to work in one direction only is a one-way link, and control may travel against those.
        channel.carries_control = channel.up or (way_back_is_up and not any(cause.silent for cause in causes))
        if causes:
            cause, channel.blame_for_down = next(iter(causes.items()))
            channel.down_reason = NODE_DOWN if isinstance(cause, NodeFailure) else LINK_DOWN
            if (channel.up, channel.carries_control) != was:
                channel.cut(self._network.calendar.now)

    def _signal(self, link: int, causes: dict[bool, dict[LinkFailure | NodeFailure, int]]) -> None:
        """Each end is told of both directions."""
        channels = {forward: self._network.channels[link, forward] for forward in causes}
        signals = {forward: all(cause.silent for cause in causes[forward]) for forward in causes}
        if all(channel.signal_up == signals[forward] for forward, channel in channels.items()):
            return
        for forward, channel in channels.items():
            channel.signal_up = signals[forward]
            node, both = self._network.nodes[channel.source], (signals[forward], signals[not forward])
            node.inbox.put((self._detected_at(), next(self._orders), node.receive_signal, both, channel.port))

    def _set_quality(self, direction: Direction) -> None:
        """The link as configured, overlaid by each degrade in force."""
        channel = self._network.channels[direction]
        latency, bandwidth, loss = channel.link.latency, channel.link.bandwidth, channel.link.loss
        channel.blame_for_loss = NOBODY
        for fault, incident in self._on_link[direction].items():
            if isinstance(fault, Degradation):
                if fault.latency is not None:
                    latency = max(fault.latency, LEAST_LATENCY)
                if fault.bandwidth is not None:
                    bandwidth = fault.bandwidth
                if fault.loss is not None:
                    loss, channel.blame_for_loss = fault.loss, incident
        channel.set_quality(latency, bandwidth, loss, self._network.calendar.now)
