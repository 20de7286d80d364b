"""A node: an asyncio task that waits on its inbox, asks its router, and puts packets on links."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NoReturn

from emulator.engine.blame import OnError, blame
from emulator.engine.control_budget import ControlBudget
from emulator.engine.kernel.calendar import Inbox, LocalTime, first_order
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.wire import Envelope
from emulator.engine.measures.monitor import Monitor
from emulator.engine.node.held_packets import HeldPackets
from emulator.engine.node.route_reader import RouteReader, check_is_gone
from emulator.engine.node.service_queue import ServiceQueue
from emulator.errors import quoted
from emulator.network.best_routes import BestRoutes
from emulator.network.packet import DELIVERED, FATES, MAX_HOPS, NO_ROUTE, NODE_DOWN, QUEUE_FULL, Packet
from emulator.network.streams import stream
from emulator.planning.forecast import Forecast
from emulator.routers.interface import HOLD
from emulator.routers.port import Port
from emulator.routers.shared import SharedState
from emulator.routers.split import Split
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan


class Node(LocalTime):
    # On a large network a hop waits mostly for memory, and slots keep it close together.
    __slots__ = (
        "_budget",
        "_exit_table",
        "_forward",
        "_is_served",
        "_max_packets",
        "_monitor",
        "_order",
        "_plan",
        "_table",
        "_watches_packets",
        "blame_for_crash",
        "blaming",
        "boots",
        "channels",
        "endpoint_count",
        "exit_channels",
        "exits",
        "forecast",
        "held",
        "inbox",
        "index",
        "longest_timer",
        "map",
        "name",
        "node_count",
        "ports",
        "processor",
        "relays",
        "router",
        "routes",
        "running",
        "service",
        "shared",
        "skipped",
    )

    def __init__(self, index: int, plan: Plan, inbox: Inbox, monitor: Monitor, budget: ControlBudget) -> None:
        LocalTime.__init__(self)
        spec = plan.topology.nodes[index]
        self.index = index
        self.name = spec.name
        self.relays, self.endpoint_count = spec.relays, plan.topology.endpoint_count
        self.node_count = len(plan.topology.nodes)
        self.inbox = inbox
        self.ports: list[Port] = []
        self.exits: list[Port] = []
        self.map: BestRoutes | None = None
        # Typed as Any, or compiled code would reject a wrong answer before we could explain the mistake.
        self.router: Any
        self._forward: Any
        self._table: dict[int, Split] = {}
        self._exit_table: list[Any] = []
        self.forecast: Forecast | None = None
        self.shared: SharedState
        self.running = False
        self.blame_for_crash = NOBODY
        self.longest_timer = 0
        # The router's clock stands still while quiet time is skipped, so it is this far behind.
        self.skipped = 0
        self._plan = plan
        self._budget = budget
        self._monitor = monitor
        self._max_packets = plan.scenario.max_packets or 0
        self._order = first_order(index)
        self.boots = 0
        self.channels: dict[Port, Channel] = {}
        self.exit_channels: dict[object, Channel] = {}
        self._watches_packets = plan.router.kind.learns_from_packets
        self.held = HeldPackets(self, budget)
        self.service = ServiceQueue(self, spec.service_rate, spec.queue, monitor)
        self._is_served = self.service.gap > 0
        self.processor = self.service.port if self._is_served else None
        self.routes = RouteReader(self, plan.router.kind)
        # For calls to the router other than those of each hop, where a `with` would cost too much.
        self.blaming = OnError(self.fail)

    async def run(self) -> None:
        inbox = self.inbox
        while True:
            await inbox
            # Caught here: on its way out, a StopIteration or CancelledError would end the task in silence.
            try:
                inbox.handle_due(self)
            except BaseException as error:
                self.fail(error)

    # Events from the inbox

    def originate(self, packet: Packet) -> None:
        if self._max_packets and not self._monitor.admits(self._max_packets):
            self._monitor.drop(packet, QUEUE_FULL, self.now, self.index)
        elif not self.running:
            self._monitor.drop(packet, NODE_DOWN, self.now, self.index, self.blame_for_crash)
        else:
            self.carry_out(self.decide(packet, None), packet, None)

    def send_own(self, packet: Packet) -> None:
        """For a transport here, which must not be blamed for the router's mistakes."""
        try:
            self.originate(packet)
        except BaseException as error:
            self.fail(error)

    def receive(self, item: Any, came_by: Any) -> None:
        packet: Packet = item
        port: Port | None = came_by
        if port is None:
            self.originate(packet)
            return
        packet.hops += 1
        port.received += 1
        port.heard_at_ns = self.now
        if self._watches_packets:
            self.router.on_packet(packet, port)
        if packet.destination == self.index:
            self._monitor.end(packet, DELIVERED, self.now, NOBODY, self.index)
            if packet.recipient is not None:
                packet.recipient(packet)
        elif packet.hops >= packet.hop_limit:
            self._monitor.drop(packet, MAX_HOPS, self.now, self.index)
        elif not self.relays:
            self._monitor.drop(packet, NO_ROUTE, self.now, self.index)
        elif self._is_served:
            self.service.admit(packet, port)
        else:
            self.carry_out(self.decide(packet, port), packet, port)

    def receive_message(self, envelope: Envelope, port: Port) -> None:
        port.flight_time, port.expected = envelope.flight_time, envelope.count
        port.received += 1
        port.heard_at_ns = self.now
        self.router.on_message(port, envelope.message)
        self.routes.after_event()

    def receive_signal(self, signals: tuple[bool, bool], port: Port) -> None:
        was_up = port.up
        port.up, port.up_inbound = signals
        if port.is_gone:
            port.up = port.up_inbound = False
        elif self.running and port.up != was_up:
            self.router.on_signal(port)
            self.routes.after_event()

    def receive_metric(self, setting: tuple[float, bool], port: Port) -> None:
        port.metric, port.is_drained = setting
        if self.running and not port.is_gone:
            self.router.on_metric(port)
            self.routes.after_event()

    def receive_drift(self, news: None, port: None) -> None:
        if self.running:
            self.router.on_drift()

    def receive_map(self, news: tuple[BestRoutes, Forecast | None], port: None) -> None:
        self.map, self.forecast = news
        if self.running:
            self.router.on_map()
            self.routes.after_event()

    def note_drop(self, packet: Packet, reason: int, now: int, port: Port | None) -> None:
        """The router hears of it in an event of its own, as it may be in the middle of a call."""
        if self.running:
            self.schedule(
                now, call_router, partial(self.router.on_drop, packet, FATES[reason], port), self.routes
            )

    # What a router may ask of its node

    def send_message(self, port: Any, message: object, size: int) -> None:
        if (channel := self.channels.get(port)) is None:
            if isinstance(port, Port) and port.is_gone:
                return
            raise ValueError(f"send() takes one of this node's ports, not {quoted(port)}")
        if size < 0:
            raise ValueError(f"a message cannot have {size} bytes")
        self._budget.spend(self.now)
        self._order += 1
        channel.send_message(message, size, self.now, self._order)

    def set_timer(self, delay: int, callback: Callable[[], object]) -> None:
        if delay < 0:
            raise ValueError("a timer cannot be set in the past")
        self._budget.spend(self.now)
        if delay > self.longest_timer:
            self.longest_timer = delay
        self._order += 1
        self.inbox.put(self.now + delay, self._order, call_router, callback, self.routes)

    def release(self, destination: int | None) -> None:
        self.held.release(destination)

    # What the engine does between turns

    def unplug(self) -> None:
        """As it was before it first had a link or a router. No packet has been sent yet."""
        self.running, self.boots = False, 0
        self.ports.clear()
        self.exits.clear()
        self.channels.clear()
        self.exit_channels.clear()

    def attach(self, channel: Channel) -> None:
        port = channel.port
        port.leads_to = _every(self.node_count) if port.neighbour_relays else frozenset([port.neighbour])
        self.ports.append(port)
        self.channels[port] = channel
        if port.is_exit:
            self.exits.append(port)
            self.exit_channels[port] = port._channel = channel
        if self.running:
            with self.blaming:
                self.router.on_new_port(port)

    def detach(self, port: Port) -> None:
        port.is_gone, port.up, port.up_inbound, port._channel = True, False, False, None
        self.ports.remove(port)
        del self.channels[port]
        if self.exit_channels.pop(port, None):
            self.exits.remove(port)
        if self.running:
            with self.blaming:
                self.router.on_port_gone(port)

    def boot(self, now: int) -> None:
        self.now = now
        self.running = True
        self.boots += 1
        plan = self._plan
        rng = stream(plan.scenario.seed, "router", self.name, self.boots)
        with self.blaming:
            self.router = plan.router.kind(self, self.node_count, plan.router.settings, rng)
            self.router.start()
            self._forward, self._table = self.router.forward, self.router.forwarding_table
            self._exit_table = self.router.exit_table
            # A frozen router could not learn again what a crash has taken.
            if (tables := plan.router.tables) and (self.boots == 1 or plan.scenario.frozen):
                links = [self.channels[port].link.id for port in self.exits]
                if arrays := tables.arrays_at(self.name, links):
                    self.router.load_state(arrays)

    def crash(self, now: int) -> None:
        """Lose the queues and the timers. The router's memory goes when `boot` replaces it."""
        self.running = False
        own = self.inbox.withdraw(self.index)
        for packet in [*self.held.packets(), *(item for item in own if isinstance(item, Packet))]:
            self._monitor.drop(packet, NODE_DOWN, now, self.index, self.blame_for_crash)
        self.held.clear()
        self.service.clear()

    def skip(self, length: int) -> None:
        self.skipped += length
        self.service.skip(length)
        for packet in self.packets():
            packet.sent_at += length

    def packets(self) -> Iterator[Packet]:
        """Those that are here or on their way here."""
        yield from self.held.packets()
        yield from (item for item in self.inbox.items() if isinstance(item, Packet))

    # For the node's parts

    def decide(self, packet: Packet, came_by: Port | None) -> object:
        destination = packet.destination
        entry = self._exit_table[destination] if destination < len(self._exit_table) else None
        if type(entry) is Port:
            return entry
        if entry is None and (not self._table or (entry := self._table.get(destination)) is None):
            return self._forward(packet, came_by)
        if not isinstance(entry, Split):
            raise _wrong_entry(entry, destination)
        split: Split = entry
        return split.decide(packet, came_by, self.router, self.now, self.skipped)

    def carry_out(self, decision: object, packet: Packet, came_by: Port | None) -> None:
        port = decision if type(decision) is Port else None
        if port is not None and port._clock is self and port._channel is not None:
            channel: Channel = port._channel
            self._order += 1
            channel.send_packet(packet, self.now, self._order)
        elif decision is HOLD and self.held.has_room:
            self.held.add(packet, came_by)
        else:
            if decision is not HOLD and decision is not None:
                check_is_gone(decision)
            self._monitor.drop(packet, NO_ROUTE, self.now, self.index)

    def schedule(self, time: int, handler: Callable[..., None], first: object, second: object) -> None:
        self._order += 1
        self.inbox.put(time, self._order, handler, first, second)

    def fail(self, error: BaseException) -> NoReturn:
        """End the run, and say where in the router it went wrong."""
        router = self._plan.router
        blame(error, f"router {router.name}", router.kind, self.name, self.now)


def _wrong_entry(entry: object, destination: int) -> TypeError:
    return TypeError(
        f"its table has {quoted(entry)} for destination {destination}; `forwarding_table` takes a Split, and "
        "`exit_table` an exit, a Split or None"
    )


@cache
def _every(node_count: int) -> frozenset[int]:
    return frozenset(range(node_count))


def call_router(callback: Callable[[], object], routes: RouteReader) -> None:
    callback()
    routes.after_event()
