"""Brings the running nodes and channels into line with the faults in force, and signals the routers."""

from itertools import count

from emulator.engine.kernel.calendar import FAULTS, Handler, first_order
from emulator.engine.network import Network
from emulator.engine.node import Node
from emulator.network.packet import LINK_DOWN, NODE_DOWN
from emulator.network.topology import Direction
from emulator.network.units import LONG_AGO
from emulator.scenario.changes import (
    Change,
    Degradation,
    Draining,
    Lift,
    LinkAdded,
    LinkFailure,
    LinkRepair,
    MetricChange,
    NodeFailure,
    NodeRestart,
    Undraining,
)
from emulator.scenario.fault_state import NOBODY, DirectionState, FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import forecast_of


class Faults:
    def __init__(self, plan: Plan, network: Network) -> None:
        self.state = FaultState(plan.topology)
        # The directions that the latest instant's changes have touched.
        self.touched: frozenset[Direction] = frozenset()
        self._touching: set[Direction] = set()
        # When a router was last told of a change. Of a silent one, none is.
        self.signalled_at = LONG_AGO
        self._plan = plan
        self._network = network
        self._detect_after = plan.scenario.detect_after
        self._router_sees_live_map = plan.router.kind.sees == "live map"
        self._orders = count(first_order(FAULTS))

    def apply(self, change: Change, incident: int) -> None:
        if isinstance(change, NodeRestart) and self.state.is_running(change.node):
            self.apply(NodeFailure(NOBODY, change.node), incident)
        self.state.apply(change, incident)
        match change.fault if isinstance(change, Lift) else change:
            case Degradation(_, directions) | MetricChange(_, directions):
                self._update_links({link for link, _ in directions})
            case (
                LinkFailure(directions=directions, nodes=nodes)
                | LinkRepair(directions=directions, nodes=nodes)
                | Draining(directions=directions, nodes=nodes)
                | Undraining(directions=directions, nodes=nodes)
            ):
                self._update_links({link for link, _ in directions})
                for node in nodes:
                    self._update_node(self._network.nodes[node])
            case NodeFailure(_, node) | NodeRestart(node):
                self._update_node(self._network.nodes[node])
            case LinkAdded(link):
                self._update_links({self._network.add_link(link)})

    def finish_instant(self) -> None:
        """Call once all the changes of one instant are applied."""
        self.touched, self._touching = frozenset(self._touching), set()
        self._network.refresh()
        if self._router_sees_live_map:
            forecast = forecast_of(self._plan, self.state) if self._plan.router.kind.sees_demands else None
            for node in self._network.nodes:
                self._on_detection(node, node.receive_map, (self._network.optimal_routes(), forecast), None)

    def _update_node(self, node: Node) -> None:
        should_run = self.state.is_running(node.index)
        node.blame_for_crash = self.state.crashed_by(node.index)
        if node.running and not should_run:
            node.crash(self._network.now)
        self._update_links({port.link for port in node.ports})
        if should_run and not node.running:
            node.boot(self._network.now)

    def _update_links(self, links: set[int]) -> None:
        for link in sorted(links):
            states = {forward: self.state.of((link, forward)) for forward in (True, False)}
            for forward, state in states.items():
                self._update_channel((link, forward), state)
            self._signal(link, {forward: state.signal_up for forward, state in states.items()})

    def _update_channel(self, direction: Direction, state: DirectionState) -> None:
        self._touching.add(direction)
        channel, now = self._network.channels[direction], self._network.now
        channel.blame_for_loss = state.lossy_by
        channel.set_quality(state.latency, state.bandwidth, state.loss, now)
        if (channel.metric, channel.is_drained) != (setting := (state.metric, state.is_drained)):
            # Configuration needs no detecting.
            channel.metric, channel.is_drained = setting
            node, self.signalled_at = self._network.nodes[channel.source], now
            node.inbox.put(now, next(self._orders), node.receive_metric, setting, channel.port)
        has_changed = (channel.up, channel.carries_control) != (state.up, state.carries_control)
        channel.up, channel.carries_control = state.up, state.carries_control
        if not state.up:
            channel.blame_for_down = state.down_by
            channel.down_reason = NODE_DOWN if state.has_crashed_end else LINK_DOWN
            if has_changed:
                channel.cut(now)

    def _signal(self, link: int, signals: dict[bool, bool]) -> None:
        """Each end is told of both directions."""
        channels = {forward: self._network.channels[link, forward] for forward in signals}
        if all(channel.signal_up == signals[forward] for forward, channel in channels.items()):
            return
        for forward, channel in channels.items():
            channel.signal_up, self.signalled_at = signals[forward], self._network.now
            node, both = self._network.nodes[channel.source], (signals[forward], signals[not forward])
            self._on_detection(node, node.receive_signal, both, channel.port)

    def _on_detection(self, node: Node, handler: Handler, news: object, port: object) -> None:
        node.inbox.put(self._network.now + self._detect_after, next(self._orders), handler, news, port)
