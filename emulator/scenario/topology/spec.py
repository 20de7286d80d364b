"""The `topology` section, and the network that it describes."""

import math
import random
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from emulator.errors import InputError, located, spelling, unknown
from emulator.formats.history.contacts import Move, read_moves
from emulator.formats.networks.node_link import NetworkxGraph, networkx_graph
from emulator.formats.networks.sources import read_source
from emulator.network import generators
from emulator.network.draft import Defaults, Draft, DraftLink
from emulator.network.limits import MAX_NODES, check_routing_state, check_size
from emulator.network.streams import stream
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import DEFAULT_QUEUE, Topology
from emulator.network.units import BANDWIDTH, SECOND, US
from emulator.scenario import fields
from emulator.scenario.document import Document
from emulator.scenario.fields import Latency, Name
from emulator.scenario.sources import text_source
from emulator.scenario.topology.constellation import ConstellationSpec, constellation_of, in_orbit
from emulator.scenario.topology.timetable import add_moving_links, on_timetable


class LinkSpec(StrictModel):
    """A link. What it does not state comes from `defaults`."""

    source: Name = Field(alias="from", description="a node")
    target: Name = Field(alias="to", description="a node")
    id: Name | None = Field(None, description="how events name it. By default `A-B`, then `A-B#2`")
    reverse_id: Name | None = Field(None, description="a second id, which means the link from `to` to `from`")
    latency: Latency | None = Field(None, description="one way")
    bandwidth: fields.Bandwidth | None = Field(None, description="in each direction")
    queue: fields.LinkQueue | None = Field(None, description="in each direction: packets, bytes or time")
    loss: fields.Loss | None = Field(None, description="the chance that a packet or control message is lost")
    metric: fields.Metric | None = Field(
        None, description="an IGP weight, which the classical routers follow in place of cost"
    )
    one_way: bool | None = Field(None, description="by default as `directed`")
    reverse_latency: Latency | None = Field(None, description="from `to` to `from`, if that differs")
    reverse_bandwidth: fields.Bandwidth | None = Field(
        None, description="from `to` to `from`, if that differs"
    )
    reverse_metric: fields.Metric | None = Field(None, description="from `to` to `from`, if that differs")
    source_interface: Name | None = Field(
        None, alias="from_interface", description="how an outage log names the link at that end"
    )
    target_interface: Name | None = Field(None, alias="to_interface", description="the same at the other end")

    def draft(self) -> DraftLink:
        return DraftLink(**dict(self))


class NodeSpec(StrictModel):
    """A node, or just its name. With `links` it may be one that no link mentions."""

    name: Name = Field(description="always text")
    lon: float | None = Field(None, ge=-180, le=180, description="its longitude")
    lat: float | None = Field(None, ge=-90, le=90, description="its latitude")
    x: float | None = Field(None, description="its place in a drawing")
    y: float | None = Field(None, description="upwards")
    service_rate: fields.ServiceRate | None = Field(
        None, description="the most passing packets that it forwards a second"
    )
    queue: fields.Queue | None = Field(None, description="of packets that wait for that service")
    relays: bool = Field(True, description="whether other nodes' packets may pass through it")

    @model_validator(mode="after")
    def _has_one_whole_position(self) -> Self:
        given = {key for key in ("lon", "lat", "x", "y") if getattr(self, key) is not None}
        if given not in (set(), {"lon", "lat"}, {"x", "y"}):
            raise InputError("a position is either `lon` and `lat`, or `x` and `y`")
        return self


class DefaultsSpec(StrictModel):
    """For the links and nodes that do not state their own."""

    latency: Latency | None = Field(default=None, description="takes the place of latency by distance")
    bandwidth: fields.Bandwidth = Field(default=math.inf, description="of a link")
    queue: fields.LinkQueue = Field(default=DEFAULT_QUEUE, description="of a link: packets, bytes or time")
    loss: fields.Loss = Field(default=0.0, description="of a link")
    metric: fields.Metric | None = Field(default=None, description="of a link")
    service_rate: fields.ServiceRate = Field(default=math.inf, description="of a node")
    node_queue: fields.Queue = Field(default=DEFAULT_QUEUE, description="of a node")

    def defaults(self) -> Defaults:
        return Defaults(**dict(self))


def _as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


class Generator(StrictModel):
    """Every generator takes these. Nodes are named from 0."""

    kind: str = Field(description="one of those below")
    nodes: int = Field(12, ge=3, le=MAX_NODES, description="how many")
    latency: (
        Annotated[tuple[Latency, Latency], BeforeValidator(_as_range, Latency | tuple[Latency, Latency])]
        | None
    ) = Field(None, description="a value, or `[lowest, highest]` to draw from")
    step: Latency = Field(1, description="latencies are rounded to a multiple of this")
    seed: int | None = Field(None, description="by default the scenario's")

    directed: ClassVar[bool] = False
    usual_latency: ClassVar[tuple[int, int] | None] = None
    draws_links: ClassVar[bool] = False

    @abstractmethod
    def edges(self, rng: random.Random) -> list[generators.Edge]: ...

    def node_count(self) -> int:
        return self.nodes

    def drawn_latency(self, defaults: DefaultsSpec) -> tuple[int, int] | None:
        return self.latency or (self.usual_latency if defaults.latency is None else None)

    def is_random(self, defaults: DefaultsSpec) -> bool:
        return self.draws_links or len(set(self.drawn_latency(defaults) or ())) > 1

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.latency and self.latency[0] > self.latency[1]:
            raise error_at("latency", "a range is written [lowest, highest]")
        return self


class Sparse(Generator):
    """Gilbert's directed graph, with latencies of 0.05 to 0.95 ms. It need not be connected."""

    out_degree: float = Field(
        2, ge=2, le=MAX_NODES, description="the mean of a normal draw, which is at least 2"
    )
    spread: float = Field(0, ge=0, le=MAX_NODES, description="its deviation")

    directed = True
    draws_links = True
    usual_latency = (50 * US, 950 * US)

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        return generators.sparse(self.nodes, self.out_degree, self.spread, rng)


class Grid(Generator):
    """A rectangle."""

    nodes: int = Field(
        36, ge=2, le=MAX_NODES, description="without `rows` and `columns`, the squarest grid of this many"
    )
    rows: int | None = Field(None, ge=1, le=MAX_NODES, description="how many")
    columns: int | None = Field(None, ge=1, le=MAX_NODES, description="how many")

    def shape(self) -> tuple[int, int]:
        if "nodes" not in self.model_fields_set and (side := self.rows or self.columns):
            return self.rows or side, self.columns or side
        squarest = max(rows for rows in range(1, math.isqrt(self.nodes) + 1) if self.nodes % rows == 0)
        rows = self.rows or (self.nodes // self.columns if self.columns else squarest) or 1
        columns = self.columns or self.nodes // rows
        if rows * columns != self.nodes:
            raise InputError(f"{self.nodes} nodes do not fill a grid of {rows} rows and {columns} columns")
        return rows, columns

    def node_count(self) -> int:
        return math.prod(self.shape())

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        check_size(self.node_count(), 0)
        return generators.grid(*self.shape())


class Ring(Generator):
    """A ring."""

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        return generators.ring(self.nodes)


class SmallWorld(Generator):
    """Watts and Strogatz's rewired ring."""

    neighbours: int = Field(4, ge=2, multiple_of=2, description="each node's, before rewiring")
    rewire: fields.Share = Field(0.1, description="the share of links that move")

    draws_links = True

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        if self.neighbours >= self.nodes:
            raise InputError("`neighbours` must be less than `nodes`")
        return generators.small_world(self.nodes, self.neighbours, self.rewire, rng)


class ScaleFree(Generator):
    """Barabási and Albert's growth by preferential attachment."""

    attach: int = Field(2, ge=1, description="the links that each new node makes")

    draws_links = True

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        if self.attach >= self.nodes:
            raise InputError("`attach` must be less than `nodes`")
        return generators.scale_free(self.nodes, self.attach, rng)


class FatTree(Generator):
    """A data centre's switches, with links of 2 µs. The first k²/2 are the edge switches."""

    nodes: int = Field(20, ge=5, le=MAX_NODES, description="follows from `k`")
    k: int = Field(4, ge=2, le=56, multiple_of=2, description="the ports of each switch")

    usual_latency = (2 * US, 2 * US)

    def node_count(self) -> int:
        count = 5 * self.k**2 // 4
        if "nodes" in self.model_fields_set and self.nodes != count:
            raise InputError(f"a fat-tree with k = {self.k} has {count} nodes; give `k` alone")
        return count

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        return generators.fat_tree(self.k)


GENERATORS: dict[str, type[Generator]] = {
    "sparse": Sparse,
    "grid": Grid,
    "ring": Ring,
    "small-world": SmallWorld,
    "scale-free": ScaleFree,
    "fat-tree": FatTree,
}


def _as_node(value: object) -> object:
    return value if isinstance(value, dict) else {"name": value}


def _or_graph(value: object, validate: Callable[[object], object]) -> object:
    return value if isinstance(value, NetworkxGraph) else validate(value)


class TopologySpec(StrictModel):
    """Give one of `source`, `links`, `generate` and `constellation`, or only a `schedule`."""

    source: Annotated[fields.FileName | None, WrapValidator(_or_graph)] = Field(
        None, description="a file, relative to this one, or a named network"
    )
    node_table: fields.FileName | None = Field(None, description="a table of nodes, for an edge list")
    scale_bandwidth: fields.Scale = Field(
        1.0, description="multiplies every bandwidth in the scenario: of links, the default and events"
    )
    links: list[LinkSpec] | None = Field(None, description="a list of links")
    generate: Annotated[Generator, BeforeValidator(fields.variant_by("kind", GENERATORS))] | None = Field(
        None, description="a generator and its settings"
    )
    constellation: ConstellationSpec | None = Field(None, description="satellites and their ground stations")
    schedule: fields.FileOrTable | None = Field(None, description="a table of how links move, come and go")
    notice: fields.Time = Field(2 * SECOND, description="how long before a contact ends its routers are told")
    endpoints: fields.Names | None = Field(
        None,
        description="the only nodes that send and receive. Routers keep state only for them. By default all",
    )
    directed: bool | None = Field(None, description="whether links carry data only from `from` to `to`")
    nodes: list[Annotated[NodeSpec, BeforeValidator(_as_node, Name | NodeSpec)]] = Field(
        default_factory=list, description="a list of nodes, for their places and settings"
    )
    defaults: DefaultsSpec = Field(
        default_factory=DefaultsSpec, description="settings for links and nodes that state none"
    )
    groups: dict[Name, Annotated[list[fields.GroupMember], Field(min_length=1)]] = Field(
        default_factory=dict,
        description="by name, lists of what shares a risk: pairs, links' ids, and nodes. "
        "Write `{node: 7}` if a link has that id too",
    )

    @property
    def scaled_defaults(self) -> DefaultsSpec:
        return self.defaults.model_copy(
            update={"bandwidth": scaled_bandwidth(self.defaults.bandwidth, self.scale_bandwidth)}
        )

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        origins = sum(one is not None for one in (self.source, self.links, self.generate, self.constellation))
        if origins > 1 or not (origins or self.schedule):
            raise InputError("give exactly one of `source`, `links`, `generate` and `constellation`")
        for key in ("schedule", "endpoints", "directed"):
            if self.constellation and getattr(self, key):
                raise error_at(
                    key, f"a constellation decides its own links and endpoints, so it takes no `{key}`"
                )
        if self.node_table and not isinstance(self.source, str):
            raise error_at("node_table", "a node table goes only with an edge list")
        return self


def build_topology(spec: TopologySpec, seed: int, folder: Path, document: Document) -> Topology:
    """A constellation must be self-contained."""
    sky, moves = None, list[Move]()
    if spec.constellation:
        with document.at("topology", "constellation"):
            sky, draft = constellation_of(spec.constellation)
    elif isinstance(spec.source, NetworkxGraph):
        draft = networkx_graph(spec.source).draft(spec.directed)
    elif spec.source is not None:
        with document.at("topology", "source"):
            draft = read_source(spec.source, folder, spec.directed, spec.node_table).draft(spec.directed)
    elif spec.generate is not None:
        with document.at("topology", "generate"):
            draft = _generate(spec.generate, spec, seed)
    else:
        draft = Draft(directed=bool(spec.directed))

    described: set[str] = set()
    for index, node in enumerate(spec.nodes):
        with document.at("topology", "nodes", index):
            if node.name in described:
                raise InputError(f"the node {node.name!r} is listed twice")
            if spec.links is None and not spec.schedule and node.name not in draft.nodes:
                raise unknown("node", node.name, draft.nodes)
            described.add(node.name)
            _describe(node, draft)
    for index, link in enumerate(spec.links or []):
        with document.at("topology", "links", index):
            draft.add_link(link.draft())
    if spec.schedule:
        with document.at("topology", "schedule"):
            moves, remarks = read_moves(
                text_source(spec.schedule, folder, document.where(("topology", "schedule")))
            )
            draft.notes += remarks
            add_moving_links(draft, moves, spec.defaults.latency)
    with document.at("topology", "endpoints"):
        endpoints = _put_first(draft.endpoints if spec.endpoints is None else spec.endpoints, draft)
    with document.at("topology", "scale_bandwidth"):
        if spec.scale_bandwidth != 1:
            draft.links = [_scaled_link(link, spec.scale_bandwidth) for link in draft.links]
        defaults = spec.scaled_defaults.defaults()
    with document.at("topology"), located(str(folder / spec.source) if isinstance(spec.source, str) else ""):
        topology = replace(draft.complete(defaults), stated_endpoints=endpoints)
        topology = in_orbit(topology, sky) if sky else on_timetable(topology, moves) if moves else topology
        check_routing_state(topology.endpoint_count, len(topology.links))
        return topology


def _put_first(endpoints: list[str] | None, draft: Draft) -> int | None:
    """Routers can then keep their tables by number. Returns how many there are."""
    if endpoints is None:
        return None
    names = {spelling("node", name, draft.nodes) for name in endpoints}
    if len(names) < 2:
        raise InputError("a network needs at least two endpoints")
    draft.nodes = dict(sorted(draft.nodes.items(), key=lambda named: named[0] not in names))
    return len(names)


def scaled_bandwidth(bandwidth: float, scale: float) -> float:
    return bandwidth if scale == 1 else BANDWIDTH.parse(f"{bandwidth * scale:.12g}")


def scaled_bandwidths(holder: object, scale: float) -> dict[str, Any]:
    """Those that a link or an event states, by their keys."""
    stated = {key: getattr(holder, key, None) for key in ("bandwidth", "reverse_bandwidth")}
    return {key: scaled_bandwidth(bandwidth, scale) for key, bandwidth in stated.items() if bandwidth}


def _scaled_link(link: DraftLink, scale: float) -> DraftLink:
    members = tuple(one._replace(bandwidth=scaled_bandwidth(one.bandwidth, scale)) for one in link.members)
    return replace(link, members=members, **scaled_bandwidths(link, scale))


def _generate(generator: Generator, spec: TopologySpec, seed: int) -> Draft:
    rng = stream(seed if generator.seed is None else generator.seed, "topology")
    latency = generator.drawn_latency(spec.defaults)
    draft = generators.draft_of(
        generator.node_count(), generator.edges(rng), latency, generator.step or 1, rng
    )
    draft.directed = generator.directed if spec.directed is None else spec.directed
    return draft


def _describe(spec: NodeSpec, draft: Draft) -> None:
    node = draft.add_node(spec.name)
    node.relays = spec.relays if "relays" in spec.model_fields_set else node.relays
    node.service_rate = spec.service_rate or node.service_rate
    node.queue = node.queue if spec.queue is None else spec.queue
    for geographic, (across, up) in ((True, (spec.lon, spec.lat)), (False, (spec.x, spec.y))):
        if across is not None and up is not None:
            if geographic != draft.geographic and any(other.position for other in draft.nodes.values()):
                raise InputError("positions cannot mix `lon` and `lat` with `x` and `y`")
            node.position, draft.geographic = (across, up), geographic
