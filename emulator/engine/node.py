"""A node: an asyncio task that waits on its inbox, asks its router, and puts packets on links."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from emulator.engine.blame import blame
from emulator.engine.control_budget import ControlBudget
from emulator.engine.kernel.calendar import Inbox, LocalTime, first_order
from emulator.engine.kernel.channel import Channel, ControlFrame
from emulator.engine.kernel.sampled_queue import Outflow, SampledQueue
from emulator.engine.measures.monitor import Monitor, PacketRecord
from emulator.errors import quoted
from emulator.network.best_routes import BestRoutes
from emulator.network.packet import DELIVERED, FATES, MAX_HOPS, NO_ROUTE, NODE_DOWN, QUEUE_FULL, Packet
from emulator.network.streams import stream
from emulator.network.units import LONG_AGO, MS, SECOND
from emulator.planning.forecast import Forecast
from emulator.routers.interface import HOLD
from emulator.routers.port import Port
from emulator.routers.shared import SharedState
from emulator.routers.split import Split
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan

HOLD_BUFFER = 1_000
# For this long, released packets wait for room in a queue rather than overflow it.
RELEASE_PATIENCE = 1 * SECOND


class Node(LocalTime):
    # On a large network a hop waits mostly for memory, and slots keep it close together.
    __slots__ = (
        "_awaiting_service",
        "_boots",
        "_budget",
        "_channels",
        "_exit_channels",
        "_forward",
        "_held",
        "_held_count",
        "_max_packets",
        "_monitor",
        "_next_service",
        "_order",
        "_plan",
        "_sampled_queue",
        "_served_until",
        "_service_gap",
        "_service_queue",
        "_table",
        "_watches_packets",
        "blame_for_crash",
        "endpoint_count",
        "exits",
        "forecast",
        "inbox",
        "index",
        "longest_timer",
        "map",
        "name",
        "ports",
        "relays",
        "router",
        "running",
        "shared",
        "skipped",
    )

    def __init__(self, index: int, plan: Plan, inbox: Inbox, monitor: Monitor, budget: ControlBudget) -> None:
        super().__init__()
        spec = plan.topology.nodes[index]
        self.index = index
        self.name = spec.name
        self.relays, self.endpoint_count = spec.relays, plan.topology.endpoint_count
        self.inbox = inbox
        self.ports: list[Port] = []
        self.exits: list[Port] = []
        self.map: BestRoutes | None = None
        # Typed as Any, or compiled code would reject a wrong answer before we could explain the mistake.
        self.router: Any
        self._forward: Any
        self._table: dict[int, Split] = {}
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
        self._boots = 0
        self._channels: dict[Port, Channel] = {}
        self._exit_channels: dict[object, Channel] = {}
        self._watches_packets = plan.router.kind.learns_from_packets
        self._held: dict[int, deque[tuple[Packet, Port | None]]] = {}
        self._held_count = 0
        self._service_gap = SECOND / spec.service_rate
        self._sampled_queue: SampledQueue | None = None
        self._service_queue = spec.queue
        self._awaiting_service = 0
        self._next_service = self._served_until = LONG_AGO

    def expect_samples(self, outflow_of: Callable[[int], Outflow]) -> None:
        """`outflow_of` is that of any channel, by its index."""
        if self._service_gap:
            draw = stream(self._plan.scenario.seed, "node", self.name).random
            self._sampled_queue = queue = SampledQueue(self._service_queue, np.inf, outflow_of, draw)
            queue.set_speed(0.0, self._service_gap, 0.0, 0)

    async def run(self) -> None:
        inbox = self.inbox
        while True:
            await inbox
            # Caught here: on its way out, a StopIteration or CancelledError would end the task in silence.
            try:
                inbox.handle_due(self)
            except BaseException as error:
                self._fail(error)

    # Events from the inbox

    def originate(self, packet: Packet, port: None) -> None:
        if self._max_packets and not self._monitor.admits(self._max_packets):
            self._monitor.drop(packet, QUEUE_FULL, self.now, self.index)
        elif not self.running:
            self._monitor.drop(packet, NODE_DOWN, self.now, self.index, self.blame_for_crash)
        else:
            self._carry_out(self._decide(packet, None), packet, None)

    def send_own(self, packet: Packet) -> None:
        """For an endpoint here, which must not be blamed for the router's mistakes."""
        try:
            self.originate(packet, None)
        except BaseException as error:
            self._fail(error)

    def receive_packet(self, packet: Packet, port: Port) -> None:
        packet.hops += 1
        port.received += 1
        port.heard_at_ns = self.now
        if self._watches_packets:
            self.router.on_packet(packet, port)
        if packet.destination == self.index:
            self._monitor.records.append(PacketRecord(packet, DELIVERED, self.now, NOBODY, self.index))
            if packet.recipient is not None:
                packet.recipient(packet.message)
        elif packet.hops >= packet.hop_limit:
            self._monitor.drop(packet, MAX_HOPS, self.now, self.index)
        elif not self.relays:
            self._monitor.drop(packet, NO_ROUTE, self.now, self.index)
        elif self._service_gap:
            self._queue_for_service(packet, port)
        else:
            decision = self._decide(packet, port) if self._table else self._forward(packet, port)
            # The usual case of `_carry_out` is repeated here, as the call would cost a few percent.
            if (channel := self._exit_channels.get(decision)) is not None:
                self._order = order = self._order + 1
                channel.send_packet(packet, self.now, order)
            else:
                self._carry_out(decision, packet, port)

    def receive_frame(self, frame: ControlFrame, port: Port) -> None:
        message, port.flight_time, port.expected = frame
        port.received += 1
        port.heard_at_ns = self.now
        self.router.on_message(port, message)

    def receive_signal(self, signals: tuple[bool, bool], port: Port) -> None:
        was_up = port.up
        port.up, port.up_inbound = signals
        if port.is_gone:
            port.up = port.up_inbound = False
        elif self.running and port.up != was_up:
            self.router.on_signal(port)

    def receive_metric(self, setting: tuple[float, bool], port: Port) -> None:
        port.metric, port.is_drained = setting
        if self.running and not port.is_gone:
            self.router.on_metric(port)

    def receive_drift(self, news: None, port: None) -> None:
        if self.running:
            self.router.on_drift()

    def receive_map(self, news: tuple[BestRoutes, Forecast | None], port: None) -> None:
        self.map, self.forecast = news
        if self.running:
            self.router.on_map()

    def note_drop(self, packet: Packet, reason: int, now: int, port: Port | None) -> None:
        """The router hears of it in an event of its own, as it may be in the middle of a call."""
        if self.running:
            self._schedule(now, self._tell_of_drop, (packet, reason), port)

    def _tell_of_drop(self, drop: tuple[Packet, int], port: Port | None) -> None:
        self.router.on_drop(drop[0], FATES[drop[1]], port)

    # What a router may ask of its node

    def send_message(self, port: Any, message: object, size: int) -> None:
        if (channel := self._channels.get(port)) is None:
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
        self.inbox.put(self.now + delay, self._order, _call, callback, None)

    def release(self, destination: int | None) -> None:
        if not self._held:
            return
        for held_for in list(self._held) if destination is None else [destination]:
            if held_for in self._held:
                self._budget.spend(self.now)
                self._schedule(self.now, self._offer_held, held_for, self.now + RELEASE_PATIENCE)

    # What the engine does between windows

    def unplug(self) -> None:
        """As it was before it first had a link or a router. No packet has been sent yet."""
        self.running, self._boots = False, 0
        self.ports.clear()
        self.exits.clear()
        self._channels.clear()
        self._exit_channels.clear()

    def attach(self, channel: Channel) -> None:
        port = channel.port
        self.ports.append(port)
        self._channels[port] = channel
        if port.is_exit:
            self.exits.append(port)
            self._exit_channels[port] = channel
        if self.running:
            try:
                self.router.on_new_port(port)
            except BaseException as error:
                self._fail(error)

    def detach(self, port: Port) -> None:
        port.is_gone, port.up, port.up_inbound = True, False, False
        self.ports.remove(port)
        del self._channels[port]
        if self._exit_channels.pop(port, None):
            self.exits.remove(port)
        if self.running:
            try:
                self.router.on_port_gone(port)
            except BaseException as error:
                self._fail(error)

    def boot(self, now: int) -> None:
        self.now = now
        self.running = True
        self._boots += 1
        plan = self._plan
        rng = stream(plan.scenario.seed, "router", self.name, self._boots)
        try:
            self.router = plan.router.kind(self, len(plan.topology.nodes), plan.router.settings, rng)
            self.router.start()
            self._forward, self._table = self.router.forward, self.router.forwarding_table
            # A frozen router could not learn again what a crash has taken.
            if (tables := plan.router.tables) and (self._boots == 1 or plan.scenario.frozen):
                links = [self._channels[port].link.id for port in self.exits]
                if arrays := tables.arrays_at(self.name, links):
                    self.router.load_state(arrays)
        except BaseException as error:
            self._fail(error)

    def crash(self, now: int) -> None:
        """Lose the queues and the timers. The router's memory goes when `boot` replaces it."""
        self.running = False
        own = [event.item for event in self.inbox.withdraw(self.index)]
        for packet in [*self._held_packets(), *(item for item in own if isinstance(item, Packet))]:
            self._monitor.drop(packet, NODE_DOWN, now, self.index, self.blame_for_crash)
        self._held.clear()
        if self._sampled_queue:
            self._sampled_queue.empty()
            self._served_until = LONG_AGO
        self._held_count, self._awaiting_service, self._next_service = 0, 0, LONG_AGO

    def skip(self, length: int) -> None:
        self.skipped += length
        self._next_service += length
        self._served_until += length
        if self._sampled_queue:
            self._sampled_queue.skip(length)
        for packet in self.packets():
            packet.sent_at += length

    def wait(self, now: int) -> int:
        """For service."""
        return max(self._next_service - now, 0)

    @property
    def has_rough_loss(self) -> bool:
        return self._sampled_queue is not None and self._sampled_queue.is_rough

    @property
    def object_time(self) -> float:
        """How long it takes to serve a packet object."""
        return max(self._service_gap, self._sampled_queue.object_time if self._sampled_queue else 0.0)

    @property
    def revision(self) -> tuple[int, ...] | None:
        """Equal for as long as the next hops and estimates are. None if the router does not keep count."""
        revision = self.router.revision
        return None if revision is None else (self._boots, revision, self.running, len(self.ports))

    @property
    def exit_count(self) -> int:
        return len(self.exits)

    def next_channels(self, destinations: range, now: int) -> list[int]:
        """The index of the preferred channel towards each destination, or -1."""
        if not self.running:
            return [-1] * len(destinations)
        self.now = now
        indexes = {None: -1, **{port: channel.index for port, channel in self._exit_channels.items()}}
        try:
            next_hop = self.router.next_hop
            ports = [
                None if destination == self.index else next_hop(destination) for destination in destinations
            ]
            for odd in set(ports) - indexes.keys():
                if not _is_gone(odd):
                    raise _not_an_exit(odd)
            return [indexes.get(port, -1) for port in ports]
        except BaseException as error:
            self._fail(error)

    def other_channels(self, destinations: range, now: int) -> list[tuple[int, Channel]]:
        """Destinations, with each channel that shares their packets with the preferred one."""
        if not self.running or not self._plan.router.kind.has_other_next_hops:
            return []
        self.now = now
        try:
            others = self.router.other_next_hops
            shared = [
                (d, port) for d in destinations if d != self.index for port in others(d) if not _is_gone(port)
            ]
            try:
                return [(destination, self._exit_channels[port]) for destination, port in shared]
            except KeyError as error:
                raise _not_an_exit(error.args[0]) from None
        except BaseException as error:
            self._fail(error)

    def shares(self, destinations: list[int], now: int) -> list[tuple[int, int, float]]:
        """Places among the destinations, each with a channel's index and its share of the packets."""
        if not self.running:
            return []
        self.now = now
        try:
            channels, shares_to = self._exit_channels, self.router.shares_to
            return [
                (place, channels[port].index, float(share))
                for place, destination in enumerate(destinations)
                if destination != self.index
                for port, share in shares_to(destination)
            ]
        except BaseException as error:
            self._fail(error)

    def hashed_channel(self, packet: Packet) -> int:
        """The index of the one that all packets of this conversation take, or -1 if they share several."""
        try:
            port = self.router.hashed_exit(packet)
            return -1 if port is None else self._exit_channels[port].index
        except BaseException as error:
            self._fail(error)

    def estimates(self, now: int) -> dict[int, NDArray[np.float64]]:
        """The router's table, by exit channel; empty if it keeps none or has crashed."""
        if not self.running:
            return {}
        self.now = now
        try:
            rows = {self._channels[port].index: self.router.estimates(port) for port in self.exits}
            count = self.endpoint_count
            return {
                index: np.array(
                    row[:count] if len(row) == len(self._plan.topology.nodes) else row, np.float64
                ).reshape(count)
                for index, row in rows.items()
                if row is not None
            }
        except BaseException as error:
            self._fail(error)

    def prices(self) -> dict[int, float]:
        """What the router adds to each exit channel's cost because of load, if it prices them."""
        if not self.running or not self._plan.router.kind.prices_load:
            return {}
        try:
            return {self._channels[port].index: float(self.router.load_price(port)) for port in self.exits}
        except BaseException as error:
            self._fail(error)

    def packets(self) -> Iterator[Packet]:
        """Those that are here or on their way here."""
        yield from self._held_packets()
        yield from (item for item in self.inbox.items() if isinstance(item, Packet))

    # Forwarding

    def _decide(self, packet: Packet, came_by: Port | None) -> object:
        """By the forwarding table. The router is asked only if that has no answer, or a doubtful one."""
        split = self._table.get(packet.destination)
        if split is None:
            return self._forward(packet, came_by)
        if split.pins is not None and packet.is_tcp:
            now = (self.now - self.skipped) / MS
            pinned = split.pins.follow(packet, came_by, now) if packet.hops < split.most_hops else None
            return self._forward(packet, came_by) if pinned is None else pinned
        port = split.only
        if port is None:
            port = split.pick(packet, (self.now - self.skipped) / MS)
        wait = port.busy_until_ns - self.now
        is_congested = wait > port.congested_past_ns or (wait > 0 and wait > split.most_wait_ms * MS)
        if is_congested or port is came_by or not port.up or packet.hops >= split.most_hops:
            return self.router.divert(packet, came_by, port)
        return port

    def _carry_out(self, decision: object, packet: Packet, came_by: Port | None) -> None:
        if (channel := self._exit_channels.get(decision)) is not None:
            self._order += 1
            channel.send_packet(packet, self.now, self._order)
        elif decision is HOLD and self._held_count < HOLD_BUFFER:
            self._held.setdefault(packet.destination, deque()).append((packet, came_by))
            self._held_count += packet.weight
        elif decision is HOLD or decision is None or _is_gone(decision):
            self._monitor.drop(packet, NO_ROUTE, self.now, self.index)
        else:
            raise _not_an_exit(decision)

    def _offer_held(self, destination: int, patient_until: int) -> None:
        waiting = self._held.pop(destination, deque())
        while waiting:
            decision = self._decide(*waiting[0])
            channel = self._exit_channels.get(decision)
            if (
                channel
                and self.now < patient_until
                and (room_at := channel.half_empty_at(self.now)) > self.now
            ):
                self._held.setdefault(destination, deque()).extend(waiting)
                self._schedule(min(room_at, patient_until), self._offer_held, destination, patient_until)
                return
            self._held_count -= waiting[0][0].weight
            self._carry_out(decision, *waiting.popleft())

    def _queue_for_service(self, packet: Packet, came_by: Port) -> None:
        """Boyan and Littman's node: passing packets leave in order, one service gap apart."""
        now, queue = self.now, self._sampled_queue
        if queue is not None and (packet.weight > 1 or queue.slack):
            self._next_service = now + queue.admit(packet, self._next_service - now, now)
            if queue.refused and not self._monitor.thin(packet, queue.refused, QUEUE_FULL, now, self.index):
                return
            if queue.hidden_wait is not None:
                packet.hide_wait(queue.hidden_wait)
            leaves = self._served_until = max(now + queue.delay, self._served_until)
        else:
            leaves = max(now, self._next_service)
            if leaves > now and self._awaiting_service >= self._service_queue:
                self._monitor.drop(packet, QUEUE_FULL, now, self.index)
                return
            self._next_service = leaves + round(self._service_gap)
        self._awaiting_service += 1
        self._schedule(leaves, self._serve, packet, came_by)

    def _serve(self, packet: Packet, came_by: Port) -> None:
        self._awaiting_service -= 1
        self._carry_out(self._decide(packet, came_by), packet, came_by)

    def _schedule(self, time: int, handler: Callable[..., None], first: object, second: object) -> None:
        self._order += 1
        self.inbox.put(time, self._order, handler, first, second)

    def _held_packets(self) -> list[Packet]:
        return [packet for waiting in self._held.values() for packet, _ in waiting]

    def _fail(self, error: BaseException) -> NoReturn:
        """End the run, and say where in the router it went wrong."""
        router = self._plan.router
        blame(error, f"router {router.name}", router.kind, self.name, self.now)


def _call(callback: Callable[[], object], port: None) -> None:
    callback()


def _is_gone(choice: object) -> bool:
    return isinstance(choice, Port) and choice.is_gone


def _not_an_exit(choice: object) -> ValueError:
    return ValueError(f"chose {quoted(choice)}, which is not one of this node's `exits`")
