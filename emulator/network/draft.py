"""A network as its source states it, and the rules that fill in the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from emulator.errors import Caveat, InputError, quoted
from emulator.network.globe import among_neighbours, great_circle_km
from emulator.network.limits import check_size
from emulator.network.names import UniqueNames, likeness
from emulator.network.topology import (
    DEFAULT_QUEUE,
    FIFO,
    DisciplineChoice,
    Link,
    MatrixEntry,
    Member,
    NodeConfig,
    Origin,
    RiskGroup,
    Topology,
    UnusedLink,
)
from emulator.network.units import MS, US, QueueLimit

KM_PER_MS = 200
LEAST_LATENCY = 1 * US
LEAST_LATENCY_BY_DISTANCE = 50 * US
FALLBACK_LATENCY = 1 * MS
_LINK_DEFAULTS = ("latency", "bandwidth", "queue", "loss", "metric", "discipline")


@dataclass(frozen=True)
class Defaults:
    latency: int | None = None
    bandwidth: float = math.inf
    queue: QueueLimit = DEFAULT_QUEUE
    loss: float = 0.0
    service_rate: float = math.inf
    node_queue: float = DEFAULT_QUEUE
    metric: float | None = None
    discipline: DisciplineChoice | None = None
    mtbf: int | None = None
    mttr: int | None = None


@dataclass
class DraftNode:
    position: tuple[float, float] | None = None
    service_rate: float | None = None
    queue: float | None = None
    groups: tuple[str, ...] = ()
    relays: bool = True
    mtbf: int | None = None
    mttr: int | None = None


@dataclass(frozen=True)
class DraftLink:
    source: str
    target: str
    id: str | None = None
    latency: int | None = None
    bandwidth: float | None = None
    queue: QueueLimit | None = None
    loss: float | None = None
    metric: float | None = None
    one_way: bool | None = None
    distance_km: float | None = None
    reverse_id: str | None = None
    reverse_latency: int | None = None
    reverse_bandwidth: float | None = None
    reverse_metric: float | None = None
    source_interface: str | None = None
    target_interface: str | None = None
    source_address: str | None = None
    target_address: str | None = None
    groups: tuple[str, ...] = ()
    members: tuple[Member, ...] = ()
    # Of a row that is one member: its bundle's name at each end.
    bundle: tuple[str, str] | None = None
    # The settings for which its file has a placeholder, such as TBC.
    unknown: tuple[str, ...] = ()
    # Its file says that it has no metric, so that is no blank.
    is_by_cost: bool = False
    discipline: DisciplineChoice | None = None
    mtbf: int | None = None
    mttr: int | None = None


@dataclass
class Draft:
    nodes: dict[str, DraftNode] = field(default_factory=dict)
    links: list[DraftLink] = field(default_factory=list)
    directed: bool = False
    geographic: bool = False
    demands: list[MatrixEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    endpoints: list[str] | None = None
    unused: list[UnusedLink] = field(default_factory=list)
    blanks: dict[str, list[str]] = field(default_factory=dict)
    bare_bandwidths: str = ""
    aliases: dict[str, str] = field(default_factory=dict)
    is_ospf: bool = False
    # Each different discipline that its file states, and the first place and the heading where it does.
    discipline_cells: dict[str, tuple[str, str]] = field(default_factory=dict)
    _self_loops: set[str] = field(default_factory=set)
    _stated_ids: set[str] = field(default_factory=set)

    def add_node(self, name: str) -> DraftNode:
        if name not in self.nodes:
            check_size(len(self.nodes) + 1, len(self.links))
            self.nodes[name] = DraftNode()
        return self.nodes[name]

    def add_link(self, link: DraftLink) -> None:
        self.add_node(link.source)
        self.add_node(link.target)
        if link.source == link.target:
            self._self_loops.add(link.source)
            return
        if link.id in self._stated_ids:
            raise InputError(f"two links have the id {quoted(link.id)}")
        if link.id is not None:
            self._stated_ids.add(link.id)
        check_size(len(self.nodes), len(self.links) + 1)
        self.links.append(link)

    def complete(self, defaults: Defaults) -> Topology:
        if len(self.nodes) < 2:
            raise InputError("a network needs at least two nodes")
        nodes = [
            NodeConfig(
                name,
                node.position,
                _stated_or(node.service_rate, defaults.service_rate),
                _stated_or(node.queue, defaults.node_queue),
                node.relays,
                node.mtbf,
                node.mttr,
            )
            for name, node in self.nodes.items()
        ]
        topology = Topology(nodes, [], self.directed, self.geographic, self.demands, self.notes)
        topology.unused, topology.bare_bandwidths = self.unused, self.bare_bandwidths
        topology.aliases, topology.is_ospf = self.aliases, self.is_ospf
        stated = {key: [getattr(link, key) for link in self.links] for key in _LINK_DEFAULTS}
        stated["service_rate"] = [node.service_rate for node in self.nodes.values()]
        stated["node_queue"] = [node.queue for node in self.nodes.values()]
        topology.spare_defaults = frozenset(key for key, values in stated.items() if None not in values)
        is_settled = {"bandwidth": defaults.bandwidth < math.inf, "metric": defaults.metric is not None}
        topology.blanks = {key: places for key, places in self.blanks.items() if not is_settled[key]}
        topology.self_loops = [index for index, name in enumerate(self.nodes) if name in self._self_loops]
        if loops := [nodes[index].name for index in topology.self_loops]:
            others = f", nor those at {len(loops) - 1:,} more" if len(loops) > 1 else ""
            self.notes.append(f"no packet takes the link from {loops[0]} to itself{others}")
        finisher = LinkFinisher(topology, defaults, self._stated_ids)
        links = self.links if defaults.latency is not None else self._with_estimated_lengths()
        topology.links = [finisher.finish(link) for link in links]
        origins = {link.latency_origin for link in topology.links}
        topology.lacks_latencies = defaults.latency is None and origins == {"default"}
        topology.groups = self._groups({likeness(link.id) for link in topology.links})
        self.notes += _partly_stated(topology.links, defaults)
        return topology

    def _groups(self, link_ids: set[str]) -> dict[str, RiskGroup]:
        """Links and groups are often both numbered, so a group that is named like a link gets a prefix."""
        spellings: dict[str, str] = {}
        groups: dict[str, RiskGroup] = {}

        def group(name: str) -> RiskGroup:
            key = likeness(name)
            spelling = spellings.setdefault(key, f"SRLG {name}" if key in link_ids else name)
            return groups.setdefault(spelling, RiskGroup([], []))

        for index, link in enumerate(self.links):
            for name in link.groups:
                group(name).links.append(index)
        for index, node in enumerate(self.nodes.values()):
            for name in node.groups:
                group(name).nodes.append(index)
        return groups

    def _with_estimated_lengths(self) -> list[DraftLink]:
        """At the fallback latency, a junction without coordinates would be a short cut across a continent."""
        unplaced = [name for name, node in self.nodes.items() if not node.position]
        if not self.geographic or not unplaced:
            return self.links
        places = among_neighbours(
            {name: node.position for name, node in self.nodes.items()},
            [(link.source, link.target) for link in self.links],
        )
        links, estimated = list(self.links), 0
        for index, link in enumerate(links):
            here, there = places[link.source], places[link.target]
            has_length = self.nodes[link.source].position and self.nodes[link.target].position
            if here and there and not has_length and link.latency is None and link.distance_km is None:
                distance = great_circle_km(here, there)
                if distance / KM_PER_MS * MS > FALLBACK_LATENCY:
                    links[index], estimated = replace(link, distance_km=distance), estimated + 1
        self.notes.append(
            f"nodes without coordinates, which are placed among their neighbours: {len(unplaced):,}, "
            f"such as {unplaced[0]}"
        )
        if estimated:
            self.notes.append(Caveat(f"links whose length comes from such a place: {estimated:,}"))
        return links


def _partly_stated(links: list[Link], defaults: Defaults) -> Iterator[Caveat]:
    """Warns of each setting that some links have, and that no default gives to the others."""
    total, guessed = len(links), sum(link.latency_origin == "default" for link in links)
    if 0 < guessed < total and defaults.latency is None:
        yield Caveat(f"links with no latency or length, which get 1 ms: {guessed:,} of {total:,}")
    unlimited = sum(link.bandwidth_origin == "default" and link.bandwidth == math.inf for link in links)
    by_cost = sum(link.metric is None for link in links)
    outcomes = [("bandwidth", "no limit", unlimited), ("metric", "their cost in ms for one", by_cost)]
    for key, outcome, count in outcomes:
        if 0 < count < total:
            what = f"links that state no {key}, and so have {outcome}"
            yield Caveat(f"{what}: {count:,} of {total:,}; `topology.defaults.{key}` gives them one")


class LinkFinisher:
    """Gives a link an id and every setting that it does not state."""

    def __init__(self, topology: Topology, defaults: Defaults, taken_ids: set[str]) -> None:
        self._topology = topology
        self._defaults = defaults
        self._ids = UniqueNames(taken_ids)
        self._index = {node.name: index for index, node in enumerate(topology.nodes)}

    def finish(self, link: DraftLink) -> Link:
        source, target = self._index[link.source], self._index[link.target]
        latency, origin = self._latency(link, source, target)
        link_id = link.id or self._ids.claim(f"{link.source}-{link.target}")
        self._ids.taken.add(link_id)
        return Link(
            link_id,
            source,
            target,
            max(latency, LEAST_LATENCY),
            _stated_or(link.bandwidth, self._defaults.bandwidth),
            self._defaults.queue if link.queue is None else link.queue,
            _stated_or(link.loss, self._defaults.loss),
            link.metric or self._defaults.metric,
            self._topology.directed if link.one_way is None else link.one_way,
            origin,
            "default" if link.bandwidth is None else "stated",
            link.reverse_id,
            None if link.reverse_latency is None else max(link.reverse_latency, LEAST_LATENCY),
            link.reverse_bandwidth,
            link.reverse_metric,
            link.source_interface,
            link.target_interface,
            link.members,
            discipline=link.discipline or self._defaults.discipline or FIFO,
            source_address=link.source_address,
            target_address=link.target_address,
            mtbf=link.mtbf or self._defaults.mtbf,
            mttr=link.mttr or self._defaults.mttr,
        )

    def _latency(self, link: DraftLink, source: int, target: int) -> tuple[int, Origin]:
        if link.latency is not None:
            return link.latency, "stated"
        if self._defaults.latency is not None:
            return self._defaults.latency, "default"
        distance = link.distance_km
        here, there = self._topology.nodes[source].position, self._topology.nodes[target].position
        if distance is None and self._topology.geographic and here and there:
            distance = great_circle_km(here, there)
        if distance is None:
            return FALLBACK_LATENCY, "default"
        return max(round(distance / KM_PER_MS * MS), LEAST_LATENCY_BY_DISTANCE), "distance"


def _stated_or(stated: float | None, default: float) -> float:
    return default if stated is None else stated
