"""Link-state routing after OSPF (RFC 2328): flooding, a throttled SPF, and per-flow ECMP."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from math import inf
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.bfd import BFD_BYTES, Hellos
from emulator.routers.ecmp import by_hash
from emulator.routers.fast_reroute import Repairs
from emulator.routers.interface import Decision, Router
from emulator.routers.liveness import TIMER_SLACK
from emulator.routers.port import Port
from emulator.routers.presets import Presets, PresetSettings
from emulator.routers.spf import Links, shortest_paths

# RFC 2328, appendix A. A packet's contents fit an Ethernet frame beside the IP header.
HEADER_BYTES, UPDATE_HEADER_BYTES, HELLO_BYTES = 24, 28, 48
LSA_BYTES, LINK_BYTES, ACK_BYTES = 24, 12, 20
MOST_CONTENT_BYTES = 1_480 - UPDATE_HEADER_BYTES

# When the origin booted, then its count: a restarted node's first advertisement beats all its old ones.
Sequence = tuple[float, int]


class Advertisement(NamedTuple):
    """`links` maps each link with an adjacency to its far node and metric: infinite if data cannot leave."""

    origin: int
    sequence: Sequence
    links: dict[int, tuple[int, float]]
    is_relay: bool

    @property
    def size(self) -> int:
        return LSA_BYTES + LINK_BYTES * len(self.links)


class Update(NamedTuple):
    """A Link State Update packet, a Link State Acknowledgment packet, or one of each."""

    advertisements: list[Advertisement]
    acknowledged: list[tuple[int, Sequence]]


class LinkState(Router):
    """OSPF-style flooding and shortest paths, with BFD and per-flow ECMP."""

    class Settings(PresetSettings):
        presets: ClassVar[Presets] = {
            "ospf": {
                "bfd": False,
                "hello_ms": 10_000,
                "dead_ms": 40_000,
                "originate_gap_ms": 5_000,
                "accept_gap_ms": 1_000,
                "retransmit_ms": 5_000,
            }
        }
        on_moving_links: ClassVar[dict[str, Any]] = {
            "hello_ms": 500,
            "dead_ms": 1_500,
            "spf_longest_hold_ms": 200,
        }
        bfd: bool = Field(True, description="hellos are BFD's, of 24 bytes, and not OSPF's, of 48")
        hello_ms: float = Field(300, ge=1, description="time between hellos, less up to a quarter")
        dead_ms: float = Field(900, ge=1, description="silence after which a link counts as cut")
        spf_delay_ms: float = Field(0, ge=0, description="from a change to running Dijkstra")
        spf_hold_ms: float = Field(
            50, ge=0, description="a change within this of the last run waits, and lengthens the next hold"
        )
        spf_longest_hold_ms: float = Field(5_000, ge=0, description="the most that the hold grows to")
        originate_gap_ms: float = Field(
            0, ge=0, description="the least time between a node's own advertisements"
        )
        accept_gap_ms: float = Field(0, ge=0, description="the least time between accepted versions of one")
        retransmit_ms: float = Field(
            200, ge=1, description="until an unacknowledged advertisement is sent again"
        )
        fast_reroute: bool = Field(
            False, description="sends packets round a failed link at once, on a path free of loops (TI-LFA)"
        )
        drift: float = Field(
            0.1, gt=0, description="the share by which a moving link's metric must change to be advertised"
        )
        ecmp: bool = Field(True, description="equal next hops share conversations, by their hash")

    settings: Settings
    follows_metrics = True
    revision: int = 0

    def start(self) -> None:
        self.database: dict[int, Advertisement] = {}
        self.accepted_at: dict[int, float] = {}
        self.hosts: set[int] = set()
        # The map as of the last SPF. Its routes are worked out when first needed, which most never are.
        self._spf_input: Links | None = None
        self._routes: dict[int, list[Port]] = {}
        self.sequence: Sequence = (self.now, 0)
        # By port: what to flood and acknowledge next, and when each unacknowledged origin was last sent.
        self.to_flood: defaultdict[Port, set[int]] = defaultdict(set)
        self.to_acknowledge: defaultdict[Port, list[tuple[int, Sequence]]] = defaultdict(list)
        self.unacknowledged: defaultdict[Port, dict[int, float]] = defaultdict(dict)
        self.originated_at = self.spf_ran_at = -inf
        self.spf_hold = self.settings.spf_hold_ms
        self.repairs = Repairs(self)
        self.pending: set[Callable[[], None]] = set()
        size = BFD_BYTES if self.settings.bfd else HELLO_BYTES
        self.hellos = Hellos(self, self.settings.hello_ms, self.settings.dead_ms, size, self._on_adjacency)
        # One advertisement after all the first handshakes, and not one after each.
        handshakes = (3 * (port.latency + size * port.byte_time) for port in self.ports if port.up)
        self._soon(self._originate, max(handshakes, default=0))

    @property
    def routes(self) -> dict[int, list[Port]]:
        if self._spf_input is not None:
            first_links = shortest_paths(self._spf_input, self.node, self.hosts).first_links
            wanted = {d: first_links[d] for d in range(self.endpoint_count) if d in first_links}
            ports = {
                firsts: [port for port in self._spf_exits if port.link in firsts]
                for firsts in set(wanted.values())
            }
            self._routes, self._spf_input = {d: ports[firsts] for d, firsts in wanted.items()}, None
        return self._routes

    def next_hop(self, destination: int) -> Port | None:
        return next((port for port in self.routes.get(destination, ()) if port.up), None)

    def other_next_hops(self, destination: int) -> list[Port]:
        equal = self.routes.get(destination, ())
        return [port for port in equal if port.up][1:] if len(equal) > 1 and self.settings.ecmp else []

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if self.settings.fast_reroute and (repair := self.repairs.exit_for(packet)):
            return repair
        equal = self.routes.get(packet.destination)
        if not equal:
            return None
        if len(equal) > 1 and self.settings.ecmp:
            return self.among_equals([port for port in equal if port.up] or equal, packet)
        return equal[0] if equal[0].up else self.next_hop(packet.destination)

    def among_equals(self, next_hops: list[Port], packet: Packet) -> Port:
        return by_hash(next_hops, packet)

    def metric_of(self, port: Port) -> float:
        return port.metric

    def on_metric(self, port: Port) -> None:
        self._originate_soon()

    def on_signal(self, port: Port) -> None:
        self.revision += 1
        self._protect(port, has_failed=not port.up)
        self.hellos.on_signal(port)
        self._originate_soon()

    def on_new_port(self, port: Port) -> None:
        self.hellos.add(port)

    def on_port_gone(self, port: Port) -> None:
        self.hellos.remove(port)
        for by_port in (self.to_flood, self.to_acknowledge, self.unacknowledged):
            by_port.pop(port, None)

    def on_drift(self) -> None:
        advertised = self.database[self.node].links if self.node in self.database else {}
        for port in self.exits:
            _, metric = advertised.get(port.link, (None, inf))
            if abs(self.metric_of(port) - metric) > self.settings.drift * metric:
                self._originate_soon()

    def on_message(self, port: Port, message: Any) -> None:
        self.hellos.on_message(port, message)
        if not isinstance(message, Update):
            return
        for origin, sequence in message.acknowledged:
            if origin in self.database and self.database[origin].sequence == sequence:
                self.unacknowledged[port].pop(origin, None)
        for advertisement in message.advertisements:
            self._receive(advertisement, port)

    def known_links(self) -> Links:
        return {origin: advertisement.links for origin, advertisement in self.database.items()}

    def _protect(self, port: Port, has_failed: bool) -> None:
        if self.settings.fast_reroute and has_failed:
            self.repairs.begin(port, self.known_links(), self.hosts, self.routes)

    def _on_adjacency(self, port: Port) -> None:
        self._protect(port, has_failed=port.up and not self.hellos.is_adjacent(port))
        self.unacknowledged.pop(port, None)
        if self.hellos.is_adjacent(port):
            self.to_flood[port].update(self.database if self.is_relay else self.database.keys() & {self.node})
            self._soon(self._flush, 0)
        self._originate_soon()

    def _originate_soon(self) -> None:
        self._soon(self._originate, self.originated_at + self.settings.originate_gap_ms - self.now)

    def _originate(self) -> None:
        links = {
            port.link: (port.neighbour, self.metric_of(port) if port.is_exit and port.up else inf)
            for port in self.ports
            if self.hellos.is_adjacent(port)
        }
        if self.node not in self.database or links != self.database[self.node].links:
            self.sequence, self.originated_at = (self.sequence[0], self.sequence[1] + 1), self.now
            self._install(Advertisement(self.node, self.sequence, links, self.is_relay), came_by=None)

    def _receive(self, advertisement: Advertisement, port: Port) -> None:
        """The flooding procedure of section 13."""
        origin, known = advertisement.origin, self.database.get(advertisement.origin)
        if known is None or advertisement.sequence > known.sequence:
            if self.now - self.accepted_at.get(origin, -inf) < self.settings.accept_gap_ms:
                return
            self._install(advertisement, port)
        elif advertisement.sequence < known.sequence:
            self.to_flood[port].add(origin)
            self._soon(self._flush, 0)
            return
        elif self.unacknowledged[port].pop(origin, None) is not None:
            # The two copies crossed, and each is an implied acknowledgment of the other.
            return
        self.to_acknowledge[port].append((origin, advertisement.sequence))
        self._soon(self._flush, 0)

    def _install(self, advertisement: Advertisement, came_by: Port | None) -> None:
        origin, settings = advertisement.origin, self.settings
        self.database[origin], self.accepted_at[origin] = advertisement, self.now
        if not advertisement.is_relay:
            self.hosts.add(origin)
        for port in self.ports if self.is_relay or came_by is None else ():
            self.unacknowledged[port].pop(origin, None)
            if port is not came_by and self.hellos.is_adjacent(port):
                self.to_flood[port].add(origin)
        self._soon(self._flush, 0)
        if self._run_spf not in self.pending:
            # A change within the hold time waits it out and lengthens the next; a quiet hold resets it.
            wait = self.spf_ran_at + self.spf_hold - self.now
            longer = min(self.spf_hold + settings.spf_hold_ms, settings.spf_longest_hold_ms)
            self.spf_hold = longer if wait > 0 else settings.spf_hold_ms
            self._soon(self._run_spf, max(wait, settings.spf_delay_ms))

    def _flush(self) -> None:
        for port in self.ports:
            flooded = [self.database[origin] for origin in sorted(self.to_flood.pop(port, ()))]
            acknowledged = self.to_acknowledge.pop(port, [])
            if flooded or acknowledged:
                for update, size in _packets(flooded, acknowledged):
                    self.send(port, update, size)
            if flooded:
                self.unacknowledged[port].update((one.origin, self.now) for one in flooded)
                self._soon(self._retransmit, self.settings.retransmit_ms)

    def _retransmit(self) -> None:
        waits = []
        for port, sent in self.unacknowledged.items():
            # At least a round trip and the whole database's time, or a slow link would get it over and over.
            crossing = 3 * port.flight_time + 200 * self.node_count * port.byte_time
            interval = max(self.settings.retransmit_ms, crossing)
            for origin, at in sent.items() if self.hellos.is_adjacent(port) else ():
                if (left := at + interval - self.now) > TIMER_SLACK:
                    waits.append(left)
                else:
                    self.to_flood[port].add(origin)
        if waits:
            self._soon(self._retransmit, min(self.settings.retransmit_ms, *waits))
        self._flush()

    def _run_spf(self) -> None:
        self.spf_ran_at = self.now
        self.revision += 1
        self._spf_input, self._spf_exits = self.known_links(), self.exits.copy()

    def _soon(self, job: Callable[[], None], delay: float) -> None:
        """Run a method after this delay, unless it is due already."""
        if job not in self.pending:
            self.pending.add(job)
            self.after(max(delay, 0), self._do, job)

    def _do(self, job: Callable[[], None]) -> None:
        self.pending.remove(job)
        job()


def _packets(
    advertisements: list[Advertisement], acknowledged: list[tuple[int, Sequence]]
) -> Iterator[tuple[Update, int]]:
    """As many as it takes, each with its size."""
    updates: list[list[Advertisement]] = []
    room = 0
    for advertisement in advertisements:
        if advertisement.size > room:
            updates.append([])
            room = MOST_CONTENT_BYTES
        updates[-1].append(advertisement)
        room -= advertisement.size
    most = MOST_CONTENT_BYTES // ACK_BYTES
    acks = [acknowledged[first : first + most] for first in range(0, len(acknowledged), most)]
    for update, ack in zip_longest(updates, acks):
        size = UPDATE_HEADER_BYTES + sum(one.size for one in update) if update else 0
        size += HEADER_BYTES + ACK_BYTES * len(ack) if ack else 0
        yield Update(update or [], ack or []), size
