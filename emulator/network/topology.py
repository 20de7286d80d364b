"""A complete network: every node and link has all its settings."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NamedTuple

from emulator.errors import InputError, quoted
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.schedule import FixedLinks, LinkSchedule
from emulator.network.units import MS, SECOND, Buffer, QueueLimit

DEFAULT_QUEUE = 100
# However deep a queue is, it is congested when half this many packets wait.
DEEP_QUEUE: Final = 100
# RFC 6987 calls it MaxLinkMetric. It is also within the wide metrics of IS-IS.
GREATEST_OSPF_METRIC = 65_535
# IS-IS leaves a link with this metric out of its routes (RFC 5305, section 3).
MAXIMUM_METRIC = 2**24 - 1
# The greatest wide metric of IS-IS (RFC 5305), near enough. Adding it keeps the order among drained links.
DRAINED_METRIC: Final = 2.0**24
# The way out of a LAN is free, but a metric must be above 0. So this much moves from the way in to the way
# out, and every path across the LAN costs exactly what it did.
LAN_EXIT = 0.5
# In place of a name, for the far end of a terminal.
ANY_SATELLITE = "a satellite"
# In place of an MTBF or MTTR: a file states one that is no time, or only those of a bundle's members.
UNREADABLE, OF_MEMBERS = -1, -2

Origin = Literal["stated", "distance", "default"]
# A link's index, and whether it is travelled from its source to its target.
Direction = tuple[int, bool]


@dataclass(frozen=True)
class NodeConfig:
    name: str
    position: tuple[float, float] | None = None
    service_rate: float = math.inf
    queue: float = DEFAULT_QUEUE
    relays: bool = True
    mtbf: int | None = None
    mttr: int | None = None


class TrafficClass(NamedTuple):
    name: str
    weight: float = 1.0


class DisciplineChoice(NamedTuple):
    """How a link's queue is served. `kind` holds a user's own class."""

    name: str = "fifo"
    settings: tuple[tuple[str, Any], ...] = ()
    kind: Any = None

    def __str__(self) -> str:
        settings = ", ".join(
            key if value is True else f"{key} {json.dumps(value)}" for key, value in self.settings
        )
        return f"{self.name} ({settings})" if settings else self.name


FIFO: Final = DisciplineChoice()


class Member(NamedTuple):
    """One circuit of a bundle. Its interfaces are at the bundle's source and target."""

    id: str | None
    source_interface: str | None
    target_interface: str | None
    bandwidth: float


class UnusedLink(NamedTuple):
    """A link of the network's file that carries nothing, such as a planned circuit. Its ends are names."""

    source: str
    target: str
    id: str | None
    source_interface: str | None
    target_interface: str | None


@dataclass(frozen=True)
class Link:
    """Each `reverse_` setting is for the direction from target to source, if that differs."""

    id: str
    source: int
    target: int
    latency: int
    bandwidth: float = math.inf
    queue: QueueLimit = DEFAULT_QUEUE
    loss: float = 0.0
    metric: float | None = None
    one_way: bool = False
    latency_origin: Origin = "stated"
    bandwidth_origin: Origin = "stated"
    reverse_id: str | None = None
    reverse_latency: int | None = None
    reverse_bandwidth: float | None = None
    reverse_metric: float | None = None
    source_interface: str | None = None
    target_interface: str | None = None
    # If its file lists them. The bandwidth is their sum.
    members: tuple[Member, ...] = ()
    # A link that moves is described as at time 0. A terminal's target changes between its contacts.
    moves: bool = False
    in_contact: bool = True
    is_terminal: bool = False
    discipline: DisciplineChoice = FIFO
    # Each end's own IP address on the link, as `address_in` spells it.
    source_address: str | None = None
    target_address: str | None = None
    mtbf: int | None = None
    mttr: int | None = None

    def facing(self, forward: bool) -> "Link":
        """With the latency, bandwidth and metric of one direction. Its ends stay as they are written."""
        if forward or not (self.reverse_latency or self.reverse_bandwidth or self.reverse_metric):
            return self
        return replace(
            self,
            latency=self.reverse_latency or self.latency,
            bandwidth=self.reverse_bandwidth or self.bandwidth,
            metric=self.reverse_metric or self.metric,
        )

    @property
    def cost_ms(self) -> float:
        return self.latency / MS + REFERENCE_SIZE * (byte_time(self.bandwidth) / MS)

    @property
    def metric_or_cost(self) -> float:
        return self.cost_ms if self.metric is None else self.metric

    @property
    def queue_packets(self) -> float:
        return math.inf if isinstance(self.queue, Buffer) else self.queue

    @property
    def queue_bytes(self) -> float:
        """A limit in time is a size at the configured bandwidth, which stays if the link is degraded."""
        if not isinstance(self.queue, Buffer) or self.bandwidth == math.inf:
            return math.inf
        return self.queue.size / (byte_time(self.bandwidth) if self.queue.is_time else 1)


class RiskGroup(NamedTuple):
    """The links and nodes, by index, that the network's file says fail together."""

    links: list[int]
    nodes: list[int]


class MatrixEntry(NamedTuple):
    """One entry of a traffic matrix. `unit` is the amount's, if known. `sla` is the most delay, in ns."""

    where: str
    source: str
    target: str
    amount: float
    unit: str = ""
    sla: float = math.inf
    traffic_class: str = ""
    # Of its packets, in bytes, or 0 if it states none.
    size: int = 0


@dataclass
class Topology:
    """Links name nodes by index. Positions are longitude and latitude if `geographic`, else a drawing's."""

    nodes: list[NodeConfig]
    links: list[Link]
    directed: bool = False
    geographic: bool = False
    demands: list[MatrixEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Nodes that the source links to themselves. No packet takes such a link, but a reward matrix prices it.
    self_loops: list[int] = field(default_factory=list)
    groups: dict[str, RiskGroup] = field(default_factory=dict)
    # How many nodes neither send nor receive. They come last.
    transit_count: int = 0
    schedule: LinkSchedule = field(default_factory=FixedLinks)
    unused: list[UnusedLink] = field(default_factory=list)
    # The keys of the defaults that no link or node took, as each has its own.
    spare_defaults: frozenset[str] = field(default=frozenset(), compare=False)
    # The heading of its table's bandwidths, if they have no unit.
    bare_bandwidths: str = ""
    # By setting, the places in the file of the links that lack it while others have it.
    blanks: dict[str, list[str]] = field(default_factory=dict)
    # Of a link-state database: the node that each system id or router id means, and its protocol.
    aliases: dict[str, str] = field(default_factory=dict, compare=False)
    is_ospf: bool = field(default=False, compare=False)
    # No link has a latency or a length, and no default gives one.
    lacks_latencies: bool = field(default=False, compare=False)

    @property
    def has_metrics(self) -> bool:
        return any(link.metric or link.reverse_metric for link in self.links)

    @property
    def has_only_metrics(self) -> bool:
        return self.lacks_latencies and self.has_metrics and not self.moving_links

    @property
    def endpoint_count(self) -> int:
        return len(self.nodes) - self.transit_count

    @property
    def endpoints(self) -> range:
        """The nodes that send and receive."""
        return range(self.endpoint_count)

    @property
    def stubs(self) -> list[int]:
        """The nodes that never relay."""
        return [index for index, node in enumerate(self.nodes) if not node.relays]

    @property
    def moving_links(self) -> list[int]:
        """The indexes of those that the schedule moves."""
        return [index for index, link in enumerate(self.links) if link.moves]

    @property
    def lans(self) -> list[int]:
        """The nodes that stand for a LAN of three or more routers."""
        ports = filter(self.is_lan_port, self.links if self.transit_count else ())
        return sorted({link.target for link in ports})

    def is_lan_port(self, link: Link) -> bool:
        """Told by its metric, so that an exported network has them too."""
        return link.target not in self.endpoints and link.facing(False).metric == LAN_EXIT

    def check_endpoint(self, node: int) -> None:
        if node not in self.endpoints:
            name = quoted(self.nodes[node].name)
            raise InputError(f"{name} is not an endpoint, so it can neither send nor receive")

    def check_plain(self, purpose: str) -> None:
        if self.transit_count or self.moving_links:
            raise InputError(f"{purpose} needs fixed links, and nodes that are all endpoints")

    def on_schedule(self, schedule: LinkSchedule) -> "Topology":
        """With its moving links as the schedule has them at time 0."""
        follower, links = schedule.follow(0), list(self.links)
        is_up, latencies = follower.contacts(0).is_up.tolist(), follower.trends(0).latencies.tolist()
        for index, in_contact, latency in zip(self.moving_links, is_up, latencies, strict=True):
            links[index] = replace(links[index], in_contact=in_contact, latency=round(latency))
        return replace(self, links=links, schedule=schedule, spare_defaults=frozenset())

    def as_it_starts(self) -> "Topology":
        """Only the links that are in contact at time 0, and fixed as they are then."""
        kept = [index for index, link in enumerate(self.links) if link.in_contact]
        links = [replace(self.links[index], moves=False, is_terminal=False) for index in kept]
        places = {old: new for new, old in enumerate(kept)}
        groups = {
            name: RiskGroup([places[link] for link in group.links if link in places], group.nodes)
            for name, group in self.groups.items()
        }
        groups = {name: group for name, group in groups.items() if any(group)}
        return replace(self, links=links, groups=groups, schedule=FixedLinks())

    def arcs(self) -> list[tuple[int, int, Link]]:
        """Each direction in which data can go, as from, to and link: all the forward ones, then the rest."""
        forward = [(link.source, link.target, link) for link in self.links if link.in_contact]
        return forward + [
            (there, here, link.facing(False)) for here, there, link in forward if not link.one_way
        ]

    def exits(self) -> list[tuple[int, int, Link]]:
        """The arcs by node, and each node's in the order of the links, as its router has them."""
        order = {link.id: index for index, link in enumerate(self.links)}
        return sorted(self.arcs(), key=lambda arc: (arc[0], order[arc[2].id]))

    def label(self, link: Link) -> str:
        """Its id, and its ends if the id does not name them."""
        ends = self.nodes[link.source].name, self.nodes[link.target].name
        names_ends = link.is_terminal or all(end in link.id for end in ends)
        return link.id if names_ends else f"{link.id} ({'-'.join(ends)})"

    def end_names(self, link: Link) -> list[str]:
        far_end = ANY_SATELLITE if link.is_terminal else self.nodes[link.target].name
        return [self.nodes[link.source].name, far_end]

    def groups_by_link(self) -> list[list[str]]:
        return _by_member({name: group.links for name, group in self.groups.items()}, len(self.links))

    def groups_by_node(self) -> list[list[str]]:
        return _by_member({name: group.nodes for name, group in self.groups.items()}, len(self.nodes))

    def degrees(self) -> list[int]:
        ends = Counter(end for link in self.links for end in (link.source, link.target))
        return [ends[node] for node in range(len(self.nodes))]


def _by_member(groups: dict[str, list[int]], count: int) -> list[list[str]]:
    names: list[list[str]] = [[] for _ in range(count)]
    for name, members in groups.items():
        for index in members:
            names[index].append(name)
    return names


def byte_time(bandwidth: float) -> float:
    """Nanoseconds to transmit one byte."""
    return 8 * SECOND / bandwidth
