"""The nodes and channels of a run, and the best routes through them as they are now."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from emulator.engine.control_budget import ControlBudget
from emulator.engine.kernel.calendar import Calendar
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.convoy import Calling, Convoy
from emulator.engine.kernel.queue_kinds import queue_for
from emulator.engine.kernel.queues import SampledDropTail
from emulator.engine.kernel.sampled_classes import SampledClasses
from emulator.engine.measures.monitor import Monitor, PacketRecord
from emulator.engine.node import Node
from emulator.engine.shared_state_keeper import SharedStateKeeper
from emulator.engine.views import ChannelView
from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.cost_table import CostTable
from emulator.network.packet import REFERENCE_SIZE, Packet
from emulator.network.topology import DRAINED_METRIC, Link
from emulator.network.units import MS
from emulator.routers.port import Port
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import forecast_of

_SAMPLED = (SampledDropTail, SampledClasses)


class Network:
    def __init__(
        self, plan: Plan, monitor: Monitor, longest_turn: int, make_node: Callable[..., Node]
    ) -> None:
        takes_turns = plan.router.kind.Shared.takes_turns()
        if plan.scenario.instant_control or plan.scenario.max_packets or takes_turns:
            # With any of these, a node can affect another with no delay, so none may run ahead.
            longest_turn = 1
        links = plan.topology.links
        self.calendar = calendar = Calendar(len(plan.topology.nodes), longest_turn)
        self._budget = budget = ControlBudget()
        self.nodes = [
            make_node(index, plan, inbox, monitor, budget) for index, inbox in enumerate(calendar.inboxes)
        ]
        self.shared_state = SharedStateKeeper(plan, self.nodes)
        if plan.router.kind.hears_of_drops:
            monitor.on_drop = self._tell_of_drop
        self.max_hops = plan.max_hops
        self.endpoint_count, self._stubs = plan.topology.endpoint_count, plan.topology.stubs
        self.endpoints, self.schedule = plan.topology.endpoints, plan.topology.schedule
        self.is_sampled, self.noticeable_spread = plan.sampling > 1, plan.noticeable_spread
        for node in self.nodes if self.is_sampled else ():
            node.service.expect_samples(plan.scenario.seed)
        # By node: the way in for new packets.
        self.entrances = [Convoy(node.inbox, node, None) for node in self.nodes]
        self._for_messages = [Calling(node.receive_message) for node in self.nodes]
        # By `Channel.index`: each link forwards, then backwards.
        self.channel_list: list[Channel] = []
        self._plan = plan
        self._is_traced = False
        sees_demands = plan.router.kind.sees_demands
        self._forecast = forecast_of(plan, FaultState(plan.topology)) if sees_demands else None
        self._goes_by_metrics = plan.router.kind.follows_metrics and plan.has_metrics
        self._optimal_routes: BestRoutes | None = None
        self._monitor = monitor
        self._best_routes: dict[int, BestRoutes] = {}
        # By packet size, for those that have been asked for since the last change.
        self.cost_tables: dict[int, CostTable] = {}
        # The channels that carried data at the last refresh, with their latencies then.
        self._as_refreshed: list[tuple[Channel, int]] = []
        for index, link in enumerate(links):
            self.connect(index, link)
        self.refresh_lookaheads()

    @property
    def now(self) -> int:
        """The time that every node has reached. It is negative while the routers settle."""
        return self.calendar.now

    @property
    def longest_timer(self) -> int:
        """That any router has set."""
        return max(node.longest_timer for node in self.nodes)

    def boot(self, now: int, keeps_shared_state: bool = False) -> None:
        """Start every router at this time, with nothing left of an earlier boot. Only before any traffic."""
        self.calendar.start_over(now)
        self.channel_list.clear()
        for node in self.nodes:
            node.unplug()
        for index, link in enumerate(self._plan.topology.links):
            self.connect(index, link)
        self._budget.start([node.ports for node in self.nodes], now)
        if not keeps_shared_state:
            self.shared_state.start(now)
        start_up_map = self._start_up_map()
        for node in self.nodes:
            node.map, node.forecast = start_up_map, self._forecast
            node.boot(now)

    def channels_of(self, link: int) -> list[Channel]:
        return self.channel_list[2 * link : 2 * link + 2]

    def reconnect(self, index: int, link: Link) -> None:
        """The link now leads to another node, with new ports at both ends. It must be out of contact."""
        old = self.channels_of(index)
        for channel in old:
            self.nodes[channel.source].now = self.calendar.now
            self.nodes[channel.source].detach(channel.port)
        self.connect(index, link)
        for before in old:
            self.channel_list[before.index].take_over(before)

    def connect(self, index: int, link: Link) -> None:
        ends = {True: self.nodes[link.source], False: self.nodes[link.target]}
        for node in ends.values():
            node.now = self.calendar.now
        ports = {forward: Port(node, index, link, forward) for forward, node in ends.items()}
        for forward, node in ends.items():
            far, far_port = ends[not forward], ports[not forward]
            convoys = (
                Convoy(far.inbox, far, far_port),
                Convoy(far.inbox, self._for_messages[far.index], far_port),
            )
            channel = Channel(link, (ports[forward], far_port), convoys, self._monitor, self._plan.scenario)
            channel.queue = queue_for(channel, self._plan, self._monitor, node.inbox)
            channel.queue.follow_speed(channel.latency, 0)
            self.channel_list[channel.index : channel.index + 1] = [channel]
            ports[forward].neighbour_relays = far.relays
            channel.follow(self._is_traced, measures_splits=False)
            node.attach(channel)

    def trace_packets(self) -> None:
        """From now on, a packet's `trace` is called at each hop."""
        self._is_traced = True
        self.measure_splits(False)

    def measure_splits(self, is_on: bool) -> None:
        """Starts each channel's `bytes_towards` afresh, or ends it."""
        for channel in self.channel_list:
            channel.follow(self._is_traced, is_on)

    def take_destinations(self) -> list[NDArray[np.uint16]]:
        """For each channel, where the traced packets since the last call were bound."""
        taken = [np.frombuffer(channel.destinations, "<u2") for channel in self.channel_list]
        for channel in self.channel_list:
            channel.destinations = bytearray()
        return taken

    def refresh(self) -> None:
        """Call after any change to a channel."""
        self._best_routes.clear()
        self.cost_tables.clear()
        self._optimal_routes = None
        # Latencies may move with each packet, and the routes must not depend on when they are first read.
        self._as_refreshed = [(channel, channel.latency) for channel in self.carrying_data()]
        self.refresh_lookaheads()

    def refresh_lookaheads(self) -> None:
        self.calendar.set_latencies((c.source, c.target, c.wire.least_latency) for c in self.channel_list)

    def best_routes(self, size: int = REFERENCE_SIZE) -> BestRoutes:
        """By true cost, in ns, over the channels that can carry data."""
        if size not in self._best_routes:
            usable = self._as_refreshed or [(channel, channel.latency) for channel in self.carrying_data()]
            self._best_routes[size] = self._routes_over(
                (channel, latency + channel.transmitter.time_for(size)) for channel, latency in usable
            )
        return self._best_routes[size]

    def route_cost(self, channel: ChannelView) -> float:
        """The metric, if the network has them and the router follows them. Otherwise the cost in ns."""
        if channel.is_drained and (metric := self._plan.router.settings.drained_metric):
            return metric if self._goes_by_metrics else metric * MS
        if self._goes_by_metrics:
            return channel.metric
        return channel.cost(REFERENCE_SIZE) + channel.is_drained * DRAINED_METRIC * MS

    def optimal_routes(self) -> BestRoutes:
        """By `route_cost`."""
        if self._optimal_routes is None:
            if self._goes_by_metrics or any(channel.is_drained for channel in self.channel_list):
                self._optimal_routes = self._routes_over(
                    (channel, self.route_cost(channel)) for channel in self.carrying_data()
                )
            else:
                self._optimal_routes = self.best_routes()
        return self._optimal_routes

    def skip(self, length: int) -> None:
        """Move on in time with everything left as it is, routers' clocks included."""
        self.calendar.skip(length)
        for node in self.nodes:
            node.skip(length)
        for channel in self.channel_list:
            channel.skip(length)

    def packets(self) -> Iterator[Packet]:
        """Those that are under way."""
        return (packet for node in self.nodes for packet in node.packets())

    def best_costs(self, size: int) -> CostTable:
        if size not in self.cost_tables:
            self.cost_tables[size] = CostTable(self.best_routes(size), len(self.nodes))
        return self.cost_tables[size]

    def best_cost(self, source: int, destination: int, size: int) -> int:
        """Between those of the nearest powers of two, as routes for each of 1,500 sizes would be slow."""
        below = 1 << (size.bit_length() - 1)
        low, high = (self.best_costs(near).between(source, destination) for near in (below, 2 * below))
        return low + (high - low) * (size - below) // below

    def carrying_data(self) -> Iterator[Channel]:
        return (channel for channel in self.channel_list if channel.carries_data)

    def has_rough_losses(self) -> bool:
        """Whether a short queue has lost enough for the error of its formula to matter."""
        is_dealt = not self._plan.router.kind.keeps_order
        sampled = (one.queue for one in self.channel_list if isinstance(one.queue, _SAMPLED))
        return any(one.has_rough_loss(is_dealt) for one in sampled) or any(
            node.service.has_rough_loss for node in self.nodes
        )

    def _tell_of_drop(self, drop: PacketRecord) -> None:
        if drop.place < 0:
            channel = self.channel_list[~drop.place]
            self.nodes[channel.source].note_drop(drop.packet, drop.fate, drop.at, channel.port)
        else:
            self.nodes[drop.place].note_drop(drop.packet, drop.fate, drop.at, None)

    def _start_up_map(self) -> BestRoutes | None:
        match self._plan.router.kind.sees:
            case "neighbours":
                return None
            case "live map":
                return self.optimal_routes()
            case "start-up map":
                exits = (c for c in self.channel_list if c.port.is_exit and c.link.in_contact)
                return self._routes_over((channel, channel.port.metric) for channel in exits)

    def _routes_over(self, costs: Iterable[tuple[Channel, float]]) -> BestRoutes:
        arcs = (Arc(channel.source, channel.target, channel.port.link, cost) for channel, cost in costs)
        return BestRoutes(len(self.nodes), arcs, self._stubs, self.endpoint_count)
