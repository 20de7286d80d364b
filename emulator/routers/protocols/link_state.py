"""Link-state routing after OSPF (RFC 2328): flooding, a throttled SPF, and per-flow ECMP.

Besides what docs/routers.md names, it leaves out the refresh every 30 minutes, delayed acknowledgments, and
the limit of one packet on a retransmission. A restarted node need not learn its old sequence number. OSPF's
own hellos follow BFD's rules, so a new neighbour is answered at once, with no poll for a new interval.
"""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, ClassVar

from pydantic import Field

from emulator.network.packet import Packet
from emulator.network.topology import GREATEST_OSPF_METRIC, LAN_EXIT
from emulator.routers.declarations import NotInherited
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port
from emulator.routers.presets import Presets, PresetSettings
from emulator.routers.protocols.bfd import BFD_BYTES, Hellos
from emulator.routers.protocols.ecmp import by_hash
from emulator.routers.protocols.fast_reroute import Repairs
from emulator.routers.protocols.flooding import Advertisement, Flooding, Update, links_in
from emulator.routers.protocols.spf import Links, shortest_paths

# RFC 2328, appendix A.
HELLO_BYTES = 48


class _Job:
    """Work that many events ask for, and that is done once for them all."""

    def __init__(self, router: Router, work: Callable[[], None]) -> None:
        self._router, self._work, self.is_due = router, work, False

    def soon(self, delay: float) -> None:
        if not self.is_due:
            self.is_due = True
            self._router.after(max(delay, 0), self._run)

    def _run(self) -> None:
        self.is_due = False
        self._work()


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
                "wide_metrics": False,
            },
            # As `frr-ospf` runs it. FRR's zebra holds new routes for 10 ms before it installs them.
            "frr": {
                "bfd": False,
                "hello_ms": 1_000,
                "dead_ms": 4_000,
                "install_ms": 10,
                "retransmit_ms": 1_000,
                "wide_metrics": False,
            },
        }
        on_moving_links: ClassVar[dict[str, Any]] = {
            "hello_ms": 500,
            "dead_ms": 1_500,
            "spf_longest_hold_ms": 200,
        }
        bfd: bool = Field(True, description="hellos are BFD's, of 24 bytes, and not OSPF's, of 48")
        hello_ms: float = Field(300, ge=1, description="time between hellos, less up to a quarter")
        dead_ms: float = Field(
            900, ge=1, description="silence after which a link counts as cut; at least one hello"
        )
        spf_delay_ms: float = Field(0, ge=0, description="from a change to running Dijkstra")
        spf_hold_ms: float = Field(
            50, ge=0, description="a change within this of the last run waits, and lengthens the next hold"
        )
        spf_longest_hold_ms: float = Field(5_000, ge=0, description="the most that the hold grows to")
        install_ms: float = Field(0, ge=0, description="from running Dijkstra to forwarding by its routes")
        originate_gap_ms: float = Field(
            0, ge=0, description="the least time between a node's own advertisements"
        )
        accept_gap_ms: float = Field(0, ge=0, description="the least time between accepted versions of one")
        flood_burst: int = Field(100, ge=1, description="how often in a row a node floods with no pause")
        flood_gap_ms: float = Field(
            5, ge=0, description="the pause after that, in which advertisements gather"
        )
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
        wide_metrics: bool = Field(
            True,
            description="a drain adds to a metric. If false it sets the metric to OSPF's greatest, 65,535",
        )

        @property
        def drained_metric(self) -> float | None:
            return None if self.wide_metrics else GREATEST_OSPF_METRIC

        def advertised(self, port: Port, metric: float) -> float:
            return GREATEST_OSPF_METRIC if port.is_drained and not self.wide_metrics else metric

    settings: Settings
    follows_metrics = True
    keeps_order = True
    revision: int = 0
    _fills_exit_table = NotInherited()

    def start(self) -> None:
        self.flooding = Flooding(self.node, self.node_count, self.is_relay, self.settings.accept_gap_ms)
        for port in self.ports:
            self.flooding.add(port)
        self.stubs = self.flooding.stubs
        # The map as of the last SPF. Its routes are worked out when first needed, which most never are.
        self._spf_input: list[Advertisement | None] | None = None
        self._routes: dict[int, list[Port]] = {}
        self.booted_at, self.sequence = self.now, 0
        self.originated_at = self.spf_ran_at = self.burst_refilled_at = -inf
        self.spf_hold = self.settings.spf_hold_ms
        self.repairs = Repairs(self, self.flooding, lambda: self.routes)
        self.stopgaps = self.repairs.in_use
        self._origination, self._spf = _Job(self, self._originate), _Job(self, self._run_spf)
        self._flushing, self._retransmission = _Job(self, self._flush), _Job(self, self._retransmit)
        size = BFD_BYTES if self.settings.bfd else HELLO_BYTES
        self.hellos = Hellos(self, self.settings.hello_ms, self.settings.dead_ms, size, self._on_adjacency)
        # One advertisement after all the first handshakes and databases, and not one after each.
        handshakes = (5 * (port.latency + size * port.byte_time) for port in self.ports if port.up)
        self._origination.soon(max(handshakes, default=0))

    @property
    def routes(self) -> dict[int, list[Port]]:
        if self._spf_input is not None:
            links = links_in(self._spf_input)
            first_links = shortest_paths(links, self.node, self.stubs).first_links
            # With the database's own numbers as keys, which all the routers share.
            wanted = {d: first_links[d] for d in sorted(first_links) if d < self.endpoint_count}
            ports = {
                firsts: [port for port in self._spf_exits if port.link in firsts]
                for firsts in set(wanted.values())
            }
            self._routes, self._spf_input = {d: ports[firsts] for d, firsts in wanted.items()}, None
            _repeat_lan_ports(self, self._routes, self._spf_exits, links)
            # With fast reroute, a repair is looked for in each packet.
            if self._fills_exit_table and not self.settings.fast_reroute:
                only: dict[object, Port] = {
                    firsts: equal[0] for firsts, equal in ports.items() if len(equal) == 1 and equal[0].up
                }
                self.exit_table[:] = map(only.get, map(wanted.get, range(self.endpoint_count)))
        return self._routes

    def next_hop(self, destination: int) -> Port | None:
        only: Port | None = self.exit_table[destination] if self.exit_table else None
        if only:
            return only
        return next(iter(self._working(self.routes.get(destination, ()))), None)

    def other_next_hops(self, destination: int) -> list[Port]:
        if self.exit_table and self.exit_table[destination]:
            return []
        equal = self.routes.get(destination, ())
        return self._working(equal)[1:] if len(equal) > 1 and self.settings.ecmp else []

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if self.settings.fast_reroute and (repair := self.repairs.exit_for(packet)):
            return repair
        equal = self.routes.get(packet.destination)
        if not equal:
            return None
        if len(equal) > 1 and self.settings.ecmp:
            return self.among_equals(self._working(equal) or equal, packet)
        return equal[0] if equal[0].up and not self.repairs.failed else self.next_hop(packet.destination)

    def hashed_exit(self, packet: Packet) -> Port | None:
        return by_hash(self._working(self.routes[packet.destination]), packet, self.node)

    def among_equals(self, next_hops: list[Port], packet: Packet) -> Port:
        return by_hash(next_hops, packet, self.node)

    def metric_of(self, port: Port) -> float:
        return port.metric

    def on_metric(self, port: Port) -> None:
        self._originate_soon()

    def on_signal(self, port: Port) -> None:
        self.revision += 1
        self.exit_table.clear()
        self._protect(port)
        self.hellos.on_signal(port)
        self._originate_soon()

    def on_new_port(self, port: Port) -> None:
        self.flooding.add(port)
        self.hellos.add(port)

    def on_port_gone(self, port: Port) -> None:
        self.exit_table.clear()
        self.hellos.remove(port)
        self.flooding.remove(port)

    def on_drift(self) -> None:
        advertised = own.links if (own := self.flooding.database[self.node]) else {}
        for port in self.exits:
            _, metric = advertised.get(port.link, (None, inf))
            if (
                abs(self.settings.advertised(port, self.metric_of(port)) - metric)
                > self.settings.drift * metric
            ):
                self._originate_soon()

    def on_message(self, port: Port, message: Any) -> None:
        self.hellos.on_message(port, message)
        if isinstance(message, Update):
            flooding = self.flooding
            changes, was_full = flooding.changes, flooding.is_full(port)
            if flooding.receive(message, port, self.now):
                self._flush_soon()
            if flooding.changes > changes:
                self._spf_soon()
            if not was_full and flooding.is_full(port):
                self._originate_soon()

    def _working(self, next_hops: Sequence[Port]) -> list[Port]:
        return [port for port in next_hops if port.up and port not in self.repairs.failed]

    def _protect(self, port: Port) -> None:
        if self.settings.fast_reroute:
            self.revision += 1
            self.repairs.on_port(port, works=port.up and self.hellos.is_adjacent(port))

    def _on_adjacency(self, port: Port) -> None:
        self._protect(port)
        self.flooding.set_adjacent(port, self.hellos.is_adjacent(port))
        if self.hellos.is_adjacent(port):
            self._flush_soon()
        self._originate_soon()

    def _originate_soon(self) -> None:
        self._origination.soon(self.originated_at + self.settings.originate_gap_ms - self.now)

    def _originate(self) -> None:
        advertised = self.settings.advertised
        links = {
            port.link: (
                port.neighbour,
                advertised(port, self.metric_of(port)) if port.is_exit and port.up else inf,
            )
            for port in self.ports
            if self.flooding.is_full(port)
        }
        own = self.flooding.database[self.node]
        # A neighbour may have handed back one from before a crash, which others' copies could beat (13.4).
        if own is None or own.booted_at != self.booted_at or links != own.links:
            self.sequence, self.originated_at = self.sequence + 1, self.now
            latest = Advertisement(self.node, self.booted_at, self.sequence, links, self.is_relay)
            self.flooding.originate(latest, self.now)
            self._flush_soon()
            self._spf_soon()

    def _spf_soon(self) -> None:
        settings = self.settings
        if not self._spf.is_due:
            # A change within the hold time waits it out and lengthens the next; a quiet hold resets it.
            wait = self.spf_ran_at + self.spf_hold - self.now
            longer = min(self.spf_hold + settings.spf_hold_ms, settings.spf_longest_hold_ms)
            self.spf_hold = longer if wait > 0 else settings.spf_hold_ms
            self._spf.soon(max(wait, settings.spf_delay_ms))

    def _flush_soon(self) -> None:
        """A token bucket, or a large network's start would send each advertisement in its own packet."""
        if not self._flushing.is_due:
            now, gap = self.now, self.settings.flood_gap_ms
            self.burst_refilled_at = max(self.burst_refilled_at, now) + gap
            self._flushing.soon(self.burst_refilled_at - self.settings.flood_burst * gap - now)

    def _flush(self) -> None:
        now = self.now
        for port in self.ports:
            packets = self.flooding.take_packets(port, now)
            for packet in packets:
                self.send(port, packet, packet.size)
            if packets and packets[0].advertisements:
                self._retransmission.soon(self.settings.retransmit_ms)

    def _retransmit(self) -> None:
        interval = self.settings.retransmit_ms
        if (wait := self.flooding.flood_again(interval, self.now)) < inf:
            self._retransmission.soon(min(interval, wait))
        self._flush()

    def _run_spf(self) -> None:
        self.spf_ran_at = self.now
        found = self.flooding.database.copy(), self.exits.copy()
        if self.settings.install_ms:
            self.after(self.settings.install_ms, self._install, *found)
        else:
            self._install(*found)

    def _install(self, database: list[Advertisement | None], exits: list[Port]) -> None:
        self.revision += 1
        self.exit_table.clear()
        self._spf_input, self._spf_exits = database, exits
        if self.settings.fast_reroute:
            self.repairs.on_spf()


def _repeat_lan_ports(
    router: LinkState, routes: dict[int, list[Port]], exits: list[Port], links: Links
) -> None:
    """Each router beyond a LAN is a next hop, so where the port ties it is listed once for each."""
    for port in exits:
        back = links.get(port.neighbour, {}).get(port.link)
        if port.neighbour >= router.endpoint_count and back == (router.node, LAN_EXIT):
            beyond = shortest_paths(links, port.neighbour, router.stubs).first_links
            for destination, equal in routes.items():
                if len(equal) > 1 and port in equal:
                    routes[destination] = equal + [port] * (len(beyond.get(destination, ())) - 1)
