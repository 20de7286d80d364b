"""A node's part: it reports its demands, and puts the packets that enter here into the controller's tunnels.

A packet carries its tunnel's whole path, as in segment routing, so no mix of old and new plans can loop.
"""

from bisect import bisect
from itertools import accumulate
from math import inf
from typing import Any

from pydantic import Field

from emulator.network.packet import HASHES, REFERENCE_SIZE, Packet
from emulator.network.topology import DRAINED_METRIC
from emulator.routers.interface import Decision
from emulator.routers.liveness import paced
from emulator.routers.port import Port
from emulator.routers.protocols.central_te.controller import KnownArc, KnownArcs, TEController, most_central
from emulator.routers.protocols.central_te.messages import Addressed, DemandReport, TETunnel, TunnelTable
from emulator.routers.protocols.central_te.meters import DemandMeter
from emulator.routers.protocols.fast_reroute import Segments
from emulator.routers.protocols.flooding import Advertisement, links_in
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.protocols.spf import shortest_paths

# Steps of this size round a circle spread most evenly over it.
_GOLDEN = (5**0.5 - 1) / 2
# A message goes against a one-way link only as a last resort, since one that is down that way looks alike.
_WRONG_WAY_MS = 1_000.0
_PERIODS_TO_REACT = 4


class _TunnelGroup:
    """One demand's tunnels. Packets are dealt out to match the shares, but TCP is hashed."""

    def __init__(self, tunnels: list[TETunnel], turn: float) -> None:
        self._bounds = list(accumulate(tunnel.share for tunnel in tunnels))
        self._paths, self._turn = [_segments(tunnel) for tunnel in tunnels], turn

    def path_for(self, packet: Packet) -> Segments | None:
        if packet.is_tcp:
            place = packet.conversation / HASHES
        else:
            place = self._turn = (self._turn + _GOLDEN) % 1
        return self._paths[bisect(self._bounds, place * self._bounds[-1], hi=len(self._paths) - 1)]


class CentralTE(LinkState):
    """A controller measures the demands, solves for the least delay, and installs tunnels, as in B4."""

    class Settings(LinkState.Settings):
        fast_reroute: bool = Field(True, description="as for `link-state`")
        period_ms: float = Field(1_000, ge=10, description="time between a node's reports of its demands")
        compute_ms: float = Field(50, ge=0, description="how long the controller takes over a plan")
        headroom: float = Field(
            0.03, ge=0, lt=1, description="the share of each link that a plan keeps for errors in the demands"
        )

        @property
        def reaction_ms(self) -> float:
            return _PERIODS_TO_REACT * (self.period_ms + self.compute_ms)

    settings: Settings
    follows_metrics = False
    keeps_order = False

    def start(self) -> None:
        super().start()
        period = self.settings.period_ms
        self._demand_meter = DemandMeter(self.endpoint_count, period)
        self._service_rate = self.processor.bandwidth / (8 * REFERENCE_SIZE) if self.processor else inf
        self._measured: tuple[dict[int, float], float] = {}, 0
        self._controller, self.controller_node = TEController(self, self._send_to), self.node
        self._arcs: KnownArcs = {}
        self._message_ports: dict[int, Port] = {}
        self._table = TunnelTable(self.node, -inf, {})
        self._groups: dict[int, _TunnelGroup] = {}
        self._reported_at = -inf
        # All nodes count over the same periods, so that their reports make one matrix.
        self.after(period - self.now % period, self._end_period)

    def metric_of(self, port: Port) -> float:
        return port.cost + DRAINED_METRIC * port.is_drained

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if came_by is None:
            self._demand_meter.count(packet)
            if group := self._groups.get(packet.destination):
                packet.tag = group.path_for(packet)
        # A tunnel is followed as a repair is, and left where it is broken.
        if isinstance(packet.tag, Segments) and (port := self.repairs.exit_for(packet)):
            return port
        return super().forward(packet, came_by)

    def on_message(self, port: Port, message: Any) -> None:
        super().on_message(port, message)
        if isinstance(message, Addressed):
            self._pass_on(message)

    def _install(self, database: list[Advertisement | None], exits: list[Port]) -> None:
        super()._install(database, exits)
        links, drained = links_in(database), self.settings.drained_metric or DRAINED_METRIC
        self._arcs = {
            (node, link): KnownArc(far, metric % drained, metric >= drained)
            for node, own in links.items()
            for link, (far, metric) in own.items()
            if metric < inf and link in links.get(far, ())
        }
        self._use_tunnels()
        for_messages = {
            node: {link: (far, m % drained if m < inf else _WRONG_WAY_MS) for link, (far, m) in own.items()}
            for node, own in links.items()
        }
        tree, ports = shortest_paths(for_messages, self.node, self.stubs), {p.link: p for p in self.ports}
        firsts = {node: min(equal) for node, equal in tree.first_links.items()}
        self._message_ports = {node: ports[link] for node, link in firsts.items() if link in ports}
        relays, before = sorted(tree.distances.keys() - self.stubs), self.controller_node
        self.controller_node = most_central(for_messages, relays, self.stubs) if relays else self.node
        members = tree.distances if self.controller_node == self.node else ()
        self._controller.on_map(members, self._arcs, self.stubs)
        if self.controller_node != before:
            self._report()

    def _end_period(self) -> None:
        self.after(self.settings.period_ms, self._end_period)
        self._measured = self._demand_meter.end_period()
        self._controller.on_period()
        self._report(is_periodic=True)

    def _report(self, is_periodic: bool = False) -> None:
        bandwidths = {port.link: 8_000 / port.byte_time if port.byte_time else inf for port in self.exits}
        report = DemandReport(
            self.node, self.now, *self._measured, bandwidths, self._service_rate, self._table.made_at
        )
        port = self._message_ports.get(self.controller_node)
        if not (is_periodic and port and self.now - self._reported_at < paced(0, report.size, port)):
            self._reported_at = self.now
            self._send_to(self.controller_node, report)

    def _send_to(self, node: int, content: DemandReport | TunnelTable) -> None:
        self._pass_on(Addressed(node, self.node_count, content))

    def _pass_on(self, message: Addressed) -> None:
        content = message.content
        if message.to != self.node:
            if message.hops_left and (port := self._message_ports.get(message.to)):
                self.send(port, message._replace(hops_left=message.hops_left - 1), content.size)
        elif isinstance(content, DemandReport):
            self._controller.on_report(content)
        elif content.origin == self.controller_node:
            self._table = content
            self._use_tunnels()

    def _use_tunnels(self) -> None:
        """Until the next plan, the share of one that is cut or newly drained goes to the others."""

        def works(tunnel: TETunnel) -> bool:
            arcs = [self._arcs[step] for step in tunnel.steps if step in self._arcs]
            return len(arcs) == len(tunnel.steps) and sum(arc.is_drained for arc in arcs) <= tunnel.drained

        self._groups = {
            destination: _TunnelGroup(working, self.random.random())
            for destination, tunnels in self._table.tunnels.items()
            if (working := list(filter(works, tunnels)))
        }


def _segments(tunnel: TETunnel) -> Segments | None:
    path = None
    for _, link in reversed(tunnel.steps):
        path = Segments(link, path, tunnel.drained)
    return path
